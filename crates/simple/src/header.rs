//! The C header of a library.

use seaway_ir::Scalar;

use crate::{Number, Passed, Prototype};

/// What stands around the program's own functions, with `PREFIX` for the library's name.
const TEMPLATE: &str = include_str!("runtime/library.h");

/// What a library exports for its contexts, after its prefix. The runtime has each as `library_*`.
pub(crate) const LIBRARY_FUNCTIONS: [&str; 6] =
    ["open", "close", "trap", "trap_line", "new_array", "release"];

/// The names that every header declares, beside those of the program's functions.
pub fn own_names(prefix: &str) -> Vec<String> {
    let names = LIBRARY_FUNCTIONS.iter().chain(&["context", "length"]);
    names.map(|name| format!("{prefix}_{name}")).chain([format!("SEAWAY_{prefix}_H")]).collect()
}

/// The header for a module that was compiled as a [library](crate::Interface::Library).
pub fn header(prefix: &str, functions: &[Prototype]) -> String {
    let declaration = |function: &Prototype| {
        let params: String =
            function.params.iter().map(|&param| format!(", {}", c_type(param))).collect();
        let result = c_type(function.result);
        let gap = if result.ends_with('*') { "" } else { " " };
        format!(
            "/* {} */\n{result}{gap}{}({prefix}_context *{params});\n\n",
            function.text, function.name
        )
    };
    let (before, after) = TEMPLATE.split_once("FUNCTIONS\n").unwrap_or_default();
    let declarations: String = functions.iter().map(declaration).collect();
    before.replace("PREFIX", prefix) + &declarations + after
}

fn c_type(passed: Passed) -> String {
    match passed {
        Passed::Number(number) => c_number(number).to_owned(),
        Passed::Array { element, is_writable: true, .. } => format!("{} *", c_number(element)),
        Passed::Array { element, .. } => format!("const {} *", c_number(element)),
        Passed::Opaque { .. } => "void *".to_owned(),
    }
}

fn c_number(number: Number) -> &'static str {
    match number.scalar {
        _ if number.is_bool => "bool",
        Scalar::I8 => "int8_t",
        Scalar::U8 => "uint8_t",
        Scalar::I16 => "int16_t",
        Scalar::U16 => "uint16_t",
        Scalar::I32 => "int32_t",
        Scalar::U32 => "uint32_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        _ => "int64_t",
    }
}
