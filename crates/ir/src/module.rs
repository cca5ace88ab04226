//! A module: the functions, imports and data that are compiled together.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::context::HEADER_BYTES;
use crate::{Aggregate, AggregateId, Data, Graph, Position, Section};

/// Names a function in its module.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// Names a C symbol that a module uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ImportId(u32);
entity_impl!(ImportId, "import");

/// Names data in its module.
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
    /// Data of the module.
    Data(DataId),
}

/// The unit of compilation.
#[derive(Clone, Default)]
pub struct Module {
    /// The source files that [positions](crate::Position) name.
    pub files: Vec<String>,
    /// If a front end counts lines through all the files, how many come before each.
    pub lines_before: Vec<u32>,
    /// For the viewer: what the check at a position tests, in the source's words.
    pub conditions: BTreeMap<Position, String>,
    /// The functions.
    pub functions: PrimaryMap<FunctionId, Function>,

    imports: PrimaryMap<ImportId, String>,
    imports_by_name: FxHashMap<String, ImportId>,
    /// The data.
    pub data: PrimaryMap<DataId, Data>,
    /// The structs and unions that signatures name.
    pub aggregates: PrimaryMap<AggregateId, Aggregate>,
    /// How many bytes the module uses after the [header](HEADER_BYTES) of the context.
    pub state_bytes: u32,
    /// Whether memory of the front end's own [classes](crate::AliasClass) may be passed to C.
    pub passes_classes_to_c: bool,
    /// Whether only the module's own accesses store a reference in a field of its objects, or keep
    /// one that they find there. Its [allocators](crate::Callee::Allocator) then make objects that
    /// are alike, given arguments that differ only in the last.
    pub has_private_objects: bool,
}

impl Module {
    /// An empty module for one source file.
    pub fn new(file: impl Into<String>) -> Self {
        Self { files: vec![file.into()], ..Self::default() }
    }

    /// The names of the symbols that other modules define.
    pub fn imports(&self) -> &PrimaryMap<ImportId, String> {
        &self.imports
    }

    /// Adds a function whose graph is set later, so that calls can name it now.
    pub fn declare(&mut self, name: impl Into<String>) -> FunctionId {
        self.functions.push(Function::new(name, Graph::default()))
    }

    /// The import of this name, added if it is new.
    pub fn import(&mut self, name: &str) -> ImportId {
        if let Some(&known) = self.imports_by_name.get(name) {
            return known;
        }
        let id = self.imports.push(name.to_owned());
        self.imports_by_name.insert(name.to_owned(), id);
        id
    }

    /// Adds read-only bytes, aligned to 16.
    pub fn add_bytes(&mut self, bytes: impl Into<Vec<u8>>) -> DataId {
        self.data.push(Data::table(Vec::new(), bytes.into()))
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
    pub is_never_inlined: bool,
    /// If set, its calls of itself in tail position take no stack at any level, and so many of
    /// them in a row count as a stack overflow.
    pub max_tail_calls: Option<u32>,
    /// If set, it is the module's collector, and the chain of records that show it the live
    /// [references](crate::Kind::Ref) begins at this offset of the context. It moves no object.
    pub roots_at: Option<i32>,
    /// The section that its code must be in.
    pub section: Option<Section>,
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
            is_never_inlined: false,
            max_tail_calls: None,
            roots_at: None,
            section: None,
            graph,
        }
    }
}

/// Who may call a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only the module. It is dropped if nothing uses it.
    Local,
    /// Also a host that has loaded the module.
    Entry,
    /// Also other modules, by its name.
    Export,
}
