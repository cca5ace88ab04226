//! The symbols of a module: unique, and plain enough for any assembler to read as names.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;
use seaway_ir::{DataId, FunctionId, ImportId, Linkage, Module, Symbol};

use crate::buffer::{Constant, Reference};

/// The name of the routine that starts a run, as [`Callee::Enter`](seaway_ir::Callee) does.
pub const ENTER: &str = "seaway.enter";
const TRAP: &str = "seaway.trap";

pub(crate) struct Names {
    functions: PrimaryMap<FunctionId, String>,
    imports: PrimaryMap<ImportId, String>,
    data: PrimaryMap<DataId, String>,
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let exports = module.functions.values().filter(|f| f.linkage == Linkage::Export);
        let mut taken: FxHashSet<String> = [ENTER, TRAP].map(String::from).into_iter().collect();
        taken.extend(exports.map(|f| &f.name).chain(module.imports.values()).cloned());
        let functions = module.functions.iter().map(|(id, function)| {
            if function.linkage == Linkage::Export {
                return function.name.clone();
            }
            if function.graph.is_empty() {
                return String::new();
            }
            let mut name =
                function.name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
            if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
                name.insert(0, '_');
            }
            // Some assemblers would take a name such as `r1` for a register.
            let is_register = name[1..].bytes().all(|byte| byte.is_ascii_digit());
            let suffix = format!(".{}", id.as_u32());
            name += if is_register && name.len() > 1 { &suffix } else { "" };
            while !taken.insert(name.clone()) {
                name += &suffix;
            }
            name
        });
        let data = module.data.keys().map(|id| format!(".L{id}")).collect();
        Self { functions: functions.collect(), imports: module.imports.clone(), data }
    }

    /// The name of anything but a constant.
    pub fn of(&self, reference: Reference) -> &str {
        match reference {
            Reference::Symbol(Symbol::Function(id)) => &self.functions[id],
            Reference::Symbol(Symbol::Import(id)) => &self.imports[id],
            Reference::Symbol(Symbol::Data(id)) => &self.data[id],
            Reference::Enter => ENTER,
            Reference::OffsetTable => "_GLOBAL_OFFSET_TABLE_",
            Reference::Trap | Reference::Constant(_) => TRAP,
        }
    }

    /// A constant is named for its bytes, so functions agree on it without knowing of each other.
    pub fn constant(constant: &Constant) -> String {
        let bytes = &constant.bytes[..constant.size.into()];
        bytes.iter().fold(".Lc".to_owned(), |name, byte| format!("{name}{byte:02x}"))
    }
}
