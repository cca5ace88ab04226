//! A module's declarations: functions, data, structs, alias classes and source files.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashSet;
use seaway_ir::{AbiType, Aggregate, AggregateId, Arity, Scalar};
use seaway_source::{MAX_SOURCE_BYTES, SourceFile};

use crate::body::Body;
use crate::handles::Owner;
use crate::{
    AliasClass, Checks, Data, Error, Function, FunctionBuilder, Signature, Source, Struct, Symbol,
    Type, require,
};

/// No alignment is larger than a page.
const MAX_ALIGN: u32 = 4096;

/// The functions and data that are compiled together. It knows no target.
#[derive(Debug)]
pub struct Module {
    pub(crate) owner: Owner,
    pub(crate) functions: Vec<Declared<Signature, Body>>,
    pub(crate) data: Vec<Declared<Storage, (u32, Vec<Item>)>>,
    pub(crate) aggregates: PrimaryMap<AggregateId, Aggregate>,
    offsets: Vec<Vec<u32>>,
    pub(crate) classes: usize,
    /// Each file, with how many lines those before it have.
    pub(crate) sources: Vec<(SourceFile<'static>, u32)>,
    global_names: FxHashSet<String>,
}

/// A function or data, with its type and perhaps its definition.
#[derive(Debug)]
pub(crate) struct Declared<T, D> {
    pub name: String,
    pub linkage: Linkage,
    pub ty: T,
    pub definition: Option<D>,
}

impl<T, D> Declared<T, D> {
    pub fn awaits_definition(&self) -> Checks<()> {
        require(self.linkage != Linkage::Import, "an import cannot be defined")?;
        require(self.definition.is_none(), "it is defined already")
    }
}

/// Who defines a function or data, and who can name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Linkage {
    /// This module, for itself. The name is only shown by tools, and need not be unique.
    Local,
    /// This module, for others too.
    Export,
    /// Another module or a library. What has a name of the C library must behave as that does.
    Import,
}

/// What sort of memory data is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// Nothing writes it.
    Constant,
    /// Anything may.
    Writable,
    /// Each thread has a writable copy.
    ThreadLocal,
}

/// A part of some data. No padding lies between parts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// These bytes.
    Bytes(Vec<u8>),
    /// Numbers of one type, in the target's byte order. A float is given by its bits.
    Numbers(Type, Vec<i64>),
    /// So many zero bytes.
    Zeros(u32),
    /// The eight bytes of an address, with an offset from it.
    Address(Symbol, i32),
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        Self {
            owner: Owner::new(),
            functions: Vec::new(),
            data: Vec::new(),
            aggregates: PrimaryMap::new(),
            offsets: Vec::new(),
            classes: 0,
            sources: Vec::new(),
            global_names: FxHashSet::default(),
        }
    }

    /// Declares a function. Unless it is an import, it must be [defined](Self::define).
    pub fn function(
        &mut self,
        name: &str,
        linkage: Linkage,
        signature: Signature,
    ) -> Result<Function, Error> {
        self.lowered(&signature).and_then(|_| self.claim(name, linkage)).map_err(about(name))?;
        self.functions.push(Declared {
            name: name.to_owned(),
            linkage,
            ty: signature,
            definition: None,
        });
        Ok(Function(self.owner.handle(self.functions.len() - 1)))
    }

    /// Begins the body of a function, in its first block.
    pub fn define(&mut self, function: Function) -> FunctionBuilder<'_> {
        FunctionBuilder::new(self, function)
    }

    /// Declares data. Unless it is an import, it must be [defined](Self::define_data).
    pub fn data(&mut self, name: &str, linkage: Linkage, storage: Storage) -> Result<Data, Error> {
        self.claim(name, linkage).map_err(about(name))?;
        self.data.push(Declared { name: name.to_owned(), linkage, ty: storage, definition: None });
        Ok(Data(self.owner.handle(self.data.len() - 1)))
    }

    /// Gives data its alignment and its first contents.
    pub fn define_data(
        &mut self,
        data: Data,
        align: u32,
        items: impl IntoIterator<Item = Item>,
    ) -> Result<(), Error> {
        let index = data.index_in(self.owner).map_err(Error::plain)?;
        let items = Vec::from_iter(items);
        let check = || {
            self.data[index].awaits_definition()?;
            check_alignment(align)?;
            let size = items.iter().map(|item| self.size_of_item(item)).sum::<Checks<u64>>()?;
            require(size < 1 << 31, "data must be smaller than 2 GiB")
        };
        check().map_err(about(&self.data[index].name))?;
        self.data[index].definition = Some((align, items));
        Ok(())
    }

    /// Lays out a struct as C does. Each member has a type and a count, which is 1 but for an array.
    pub fn struct_type(&mut self, members: &[(Type, u32)]) -> Result<Struct, Error> {
        self.aggregate(members, false).map_err(Error::plain)
    }

    /// The same for a union.
    pub fn union_type(&mut self, members: &[(Type, u32)]) -> Result<Struct, Error> {
        self.aggregate(members, true).map_err(Error::plain)
    }

    /// A struct's size, its alignment and the offsets of its members, which all targets agree on.
    pub fn layout(&self, of: Struct) -> Result<(u32, u32, &[u32]), Error> {
        let index = of.index_in(self.owner).map_err(Error::plain)?;
        let layout = self.aggregates[AggregateId::new(index)].layout;
        Ok((layout.size, layout.align, &self.offsets[index]))
    }

    /// A new class for [accesses](crate::Access::class).
    pub fn alias_class(&mut self) -> AliasClass {
        self.classes += 1;
        AliasClass(self.owner.handle(self.classes - 1))
    }

    /// Adds a file for [positions](FunctionBuilder::position). Errors quote it, line tables name
    /// it, and the viewer shows it.
    pub fn source(&mut self, name: &str, text: &str) -> Result<Source, Error> {
        let before = self
            .sources
            .last()
            .map_or(0, |(file, before)| *before as usize + file.line_starts().len());
        let check = || {
            require(!name.contains(char::is_control), "a name has no control characters")?;
            require(
                self.sources.len() < u16::MAX.into(),
                "a module has fewer than 65,536 sources",
            )?;
            require(before + text.len() <= MAX_SOURCE_BYTES, "the sources are too large")
        };
        check().map_err(about(name))?;
        self.sources.push((SourceFile::new(name, text).into_owned(), before as u32));
        Ok(Source(self.owner.handle(self.sources.len() - 1)))
    }

    /// A signature as the graph has it.
    pub(crate) fn lowered(&self, signature: &Signature) -> Checks<seaway_ir::Signature> {
        let passed = |&ty: &Type| match ty {
            Type::Struct(id) => Ok(AbiType::Aggregate(AggregateId::new(id.index_in(self.owner)?))),
            _ if ty.scalar()?.bytes() < 4 => ty.scalar().map(AbiType::Narrow),
            _ => Ok(AbiType::Value(ty.kind())),
        };
        let named = signature.params.len() as u32;
        Ok(seaway_ir::Signature {
            params: signature.params.iter().map(passed).collect::<Checks<_>>()?,
            results: signature.result.iter().map(passed).collect::<Checks<_>>()?,
            arity: if signature.is_variadic { Arity::Variadic(named) } else { Arity::Fixed },
            ..Default::default()
        })
    }

    /// A symbol's index, and whether it is thread-local.
    pub(crate) fn find(&self, symbol: Symbol) -> Checks<(Named, bool)> {
        Ok(match symbol {
            Symbol::Function(function) => (Named::Function(function.index_in(self.owner)?), false),
            Symbol::Data(data) => {
                let index = data.index_in(self.owner)?;
                (Named::Data(index), self.data[index].ty == Storage::ThreadLocal)
            }
        })
    }

    fn claim(&mut self, name: &str, linkage: Linkage) -> Checks<()> {
        require(!name.contains(char::is_control), "a name has no control characters")?;
        if linkage == Linkage::Local {
            return Ok(());
        }
        require(!name.is_empty(), "an export or an import needs a name")?;
        let is_reserved = name.starts_with('.') || name.starts_with("seaway.");
        require(!is_reserved, "names that start with `.` or `seaway.` are reserved")?;
        require(self.global_names.insert(name.to_owned()), "it is declared already")
    }

    fn size_of_item(&self, item: &Item) -> Checks<u64> {
        Ok(match item {
            Item::Bytes(bytes) => bytes.len() as u64,
            Item::Numbers(ty, numbers) => {
                let scalar = ty.scalar()?;
                numbers.iter().try_for_each(|&number| check_fits(number, scalar))?;
                u64::from(scalar.bytes()) * numbers.len() as u64
            }
            Item::Zeros(count) => (*count).into(),
            Item::Address(symbol, _) => {
                let (_, is_thread_local) = self.find(*symbol)?;
                require(!is_thread_local, "thread-local data has no one address")?;
                8
            }
        })
    }

    fn aggregate(&mut self, members: &[(Type, u32)], is_union: bool) -> Checks<Struct> {
        let mut whole = Aggregate::empty(1);
        let mut offsets = Vec::with_capacity(members.len());
        for &(ty, count) in members {
            let member = match ty {
                Type::Struct(inner) => {
                    self.aggregates[AggregateId::new(inner.index_in(self.owner)?)].clone()
                }
                _ => Aggregate::of(ty.scalar()?),
            };
            let after = if is_union { 0 } else { whole.layout.size };
            let bytes = whole.add(&member, count, after, is_union);
            offsets.push(bytes.ok_or("a struct must be smaller than 2 GiB")?.start);
        }
        require(whole.layout.size > 0, "a struct needs a member")?;
        whole.pad();
        self.offsets.push(offsets);
        Ok(Struct(self.owner.handle(self.aggregates.push(whole).index())))
    }
}

/// A symbol that is known to be the module's, by its index.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Named {
    Function(usize),
    Data(usize),
}

pub(crate) fn check_alignment(align: u32) -> Checks<()> {
    require(
        align.is_power_of_two() && align <= MAX_ALIGN,
        "an alignment is a power of two up to 4,096",
    )
}

/// A number must fit as a signed or as an unsigned one.
pub(crate) fn check_fits(number: i64, scalar: Scalar) -> Checks<()> {
    let bits = 8 * scalar.bytes();
    match bits == 64 || (-1 << (bits - 1)..1 << bits).contains(&number) {
        true => Ok(()),
        false => Err(format!("{number} does not fit {bits} bits")),
    }
}

/// Words an error about a declaration.
pub(crate) fn about(name: &str) -> impl Fn(String) -> Error {
    move |reason| Error::plain(format!("in `{}`: {reason}", name.escape_debug()))
}
