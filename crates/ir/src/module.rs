//! A module: the functions, imports and read-only data that are compiled together.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::Graph;
use crate::context::HEADER_BYTES;

/// Names a function in its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// Names a C symbol that a module uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImportId(u32);
entity_impl!(ImportId, "import");

/// Names read-only data in its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DataId(u32);
entity_impl!(DataId, "data");

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function of the module.
    Function(FunctionId),
    /// A C function or variable.
    Import(ImportId),
    /// Read-only data.
    Data(DataId),
}

/// The unit of compilation.
#[derive(Clone, Default)]
pub struct Module {
    /// The source file that the nodes' lines are in.
    pub source_name: String,
    /// The functions.
    pub functions: PrimaryMap<FunctionId, Function>,
    /// The names of the C symbols.
    pub imports: PrimaryMap<ImportId, String>,
    /// The read-only data.
    pub data: PrimaryMap<DataId, Data>,
    /// How many bytes the module uses after the [header](HEADER_BYTES) of the context.
    pub state_bytes: u32,
}

impl Module {
    /// Adds a function whose graph is set later, so that calls can name it now.
    pub fn declare(&mut self, name: impl Into<String>) -> FunctionId {
        self.functions.push(Function::new(name, Graph::default()))
    }

    /// The import of this name, added if it is new.
    pub fn import(&mut self, name: &str) -> ImportId {
        let known = self.imports.iter().find(|(_, import)| *import == name).map(|(id, _)| id);
        known.unwrap_or_else(|| self.imports.push(name.to_owned()))
    }

    /// Adds read-only bytes, aligned to 16.
    pub fn add_bytes(&mut self, bytes: impl Into<Vec<u8>>) -> DataId {
        self.data.push(Data { words: Vec::new(), bytes: bytes.into() })
    }

    /// The size of a context for this module.
    pub fn context_bytes(&self) -> usize {
        HEADER_BYTES as usize + self.state_bytes as usize
    }
}

/// One function.
#[derive(Clone)]
pub struct Function {
    /// The name that tools show. Only exported names must be unique.
    pub name: String,
    /// Who may call it.
    pub linkage: Linkage,
    /// Whether calls of it are rare, so that it is never inlined and its callers move it aside.
    pub is_cold: bool,
    /// Whether the front end has decided against inlining it.
    pub stays_apart: bool,
    /// The body.
    pub graph: Graph,
}

impl Function {
    /// A function that only its own module calls.
    pub fn new(name: impl Into<String>, graph: Graph) -> Self {
        Self {
            name: name.into(),
            linkage: Linkage::Local,
            is_cold: false,
            stays_apart: false,
            graph,
        }
    }
}

/// Who may call a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only the module. It is dropped if nothing uses it.
    Local,
    /// Also a host, which enters it with a context.
    Entry,
    /// C code, by its name. It has no context, so it cannot trap, and it calls only C functions
    /// and [`Callee::Enter`](crate::Callee::Enter).
    Export,
}

/// Read-only memory, aligned to 16: first the words in the target's byte order, then the bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data {
    /// 64-bit integers.
    pub words: Vec<i64>,
    /// Bytes.
    pub bytes: Vec<u8>,
}

impl Data {
    /// The memory as a machine of this byte order holds it.
    pub fn image(&self, big_endian: bool) -> Vec<u8> {
        let encode = if big_endian { i64::to_be_bytes } else { i64::to_le_bytes };
        let mut image: Vec<u8> = self.words.iter().copied().flat_map(encode).collect();
        image.extend_from_slice(&self.bytes);
        image
    }
}
