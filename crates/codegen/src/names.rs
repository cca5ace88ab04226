//! The symbols of a module: unique, and written so that any assembler reads them as names.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;
use seaway_ir::{DataId, FunctionId, ImportId, Linkage, Module, Position, Symbol};

use crate::buffer::{Constant, Reference};

/// The name of the routine that starts a run, as [`Callee::Enter`](seaway_ir::Callee) does.
pub const ENTER: &str = "seaway.enter";
const TRAP: &str = "seaway.trap";

pub(crate) struct Names {
    functions: PrimaryMap<FunctionId, Name>,
    imports: PrimaryMap<ImportId, Name>,
    data: PrimaryMap<DataId, Name>,
    lines_before: Vec<u32>,
}

struct Name {
    symbol: String,
    /// How assembly text has it, if that is not the symbol as it is.
    quoted: Option<String>,
    is_global: bool,
}

impl Name {
    fn global(symbol: &str) -> Self {
        let is_plain = symbol
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.')
            && symbol.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
        let quoted = (!is_plain)
            .then(|| format!("\"{}\"", symbol.replace('\\', "\\\\").replace('"', "\\\"")));
        Self { symbol: symbol.to_owned(), quoted, is_global: true }
    }

    fn local(symbol: String) -> Self {
        Self { symbol, quoted: None, is_global: false }
    }

    fn anonymous(id: DataId) -> Self {
        Self::local(format!(".L{id}"))
    }
}

impl Names {
    /// A position as a line table has it.
    pub fn in_own_file(&self, position: Position) -> Position {
        let before = self.lines_before.get(usize::from(position.file)).copied().unwrap_or(0);
        Position { line: position.line.saturating_sub(before), ..position }
    }

    pub fn new(module: &Module) -> Self {
        let functions = module.functions.values().filter(|it| it.linkage == Linkage::Export);
        let data = module.data.values().filter(|it| it.is_exported);
        let mut taken: FxHashSet<String> = [ENTER, TRAP].map(String::from).into_iter().collect();
        taken.extend(functions.map(|it| &it.name).chain(data.map(|it| &it.name)).cloned());
        taken.extend(module.imports().values().cloned());
        let mut local = |wanted: &str, number: u32| {
            let mut name = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
            if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
                name.insert(0, '_');
            }
            // Some assemblers would take a name such as `r1` for a register.
            let is_register = name[1..].bytes().all(|byte| byte.is_ascii_digit());
            let suffix = format!(".{number}");
            name += if is_register && name.len() > 1 { &suffix } else { "" };
            while !taken.insert(name.clone()) {
                name += &suffix;
            }
            Name::local(name)
        };
        let functions = module.functions.iter().map(|(id, function)| match function.linkage {
            Linkage::Export => Name::global(&function.name),
            _ if function.graph.is_empty() => Name::local(String::new()),
            _ => local(&function.name, id.as_u32()),
        });
        let functions = functions.collect();
        let data = module.data.iter().map(|(id, data)| match data.name.as_str() {
            name if data.is_exported => Name::global(name),
            name if name.is_empty() || name.starts_with(".L") => Name::anonymous(id),
            name => local(name, id.as_u32()),
        });
        let imports = module.imports().values().map(|name| Name::global(name)).collect();
        Self { functions, imports, data: data.collect(), lines_before: module.lines_before.clone() }
    }

    /// Names the module's newest data, which has no name of its own.
    pub fn add_anonymous(&mut self, id: DataId) {
        self.data.push(Name::anonymous(id));
    }

    fn entry(&self, symbol: Symbol) -> &Name {
        match symbol {
            Symbol::Function(id) => &self.functions[id],
            Symbol::Import(id) => &self.imports[id],
            Symbol::Data(id) => &self.data[id],
        }
    }

    /// Whether another module may define it, so that its address comes from the linker's table.
    pub fn is_global(&self, symbol: Symbol) -> bool {
        self.entry(symbol).is_global
    }

    /// The same for anything that an instruction names.
    pub fn is_outside(&self, reference: Reference) -> bool {
        matches!(reference, Reference::Symbol(symbol) if self.is_global(symbol))
    }

    /// The name of anything but a constant, as an object has it.
    pub fn symbol(&self, reference: Reference) -> &str {
        match reference {
            Reference::Symbol(symbol) => &self.entry(symbol).symbol,
            Reference::Enter => ENTER,
            Reference::OffsetTable => "_GLOBAL_OFFSET_TABLE_",
            Reference::Trap | Reference::Constant(_) => TRAP,
        }
    }

    /// The same as assembly text has it.
    pub fn of(&self, reference: Reference) -> &str {
        let Reference::Symbol(symbol) = reference else { return self.symbol(reference) };
        let name = self.entry(symbol);
        name.quoted.as_deref().unwrap_or(&name.symbol)
    }

    /// A constant is named for its bytes, so functions agree on it without knowing of each other.
    pub fn constant(constant: &Constant) -> String {
        let bytes = &constant.bytes[..constant.size.into()];
        bytes.iter().fold(".Lc".to_owned(), |name, byte| format!("{name}{byte:02x}"))
    }
}
