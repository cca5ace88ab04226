//! The symbol table.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use seaway_isa::syntax::{Attributes, Expr};
use seaway_object::{Binding, elf};

use super::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    /// The start and the length of its name.
    name: (u32, u32),
    pub definition: Definition,
    pub attributes: Attributes,
    /// Whether an expression holds its id, so that setting it again must make a new symbol.
    pub referenced: bool,
    /// Whether it stays out of the object, unless a relocation needs it.
    pub private: bool,
    /// Whether `.eqv` set it.
    pub is_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Definition {
    Undefined,
    Label(Place),
    Value(Expr),
    /// Another name for a symbol, which does not oblige a linker to find that.
    WeakReference(SymbolId),
    /// Space that the linker sets aside: a section index, such as that of commons, and an alignment.
    Reserved(u16, u64),
}

impl Symbol {
    /// Whether another object can see it.
    pub fn is_exported(&self) -> bool {
        self.attributes.binding.is_some_and(|binding| binding != Binding::Local)
    }
}

/// Of two types for one symbol, the one that says more.
pub fn stronger_kind(a: u8, b: u8) -> u8 {
    let order = [elf::STT_TLS, elf::STT_GNU_IFUNC, elf::STT_FUNC, elf::STT_OBJECT];
    order.into_iter().find(|&kind| kind == a || kind == b).unwrap_or(elf::STT_NOTYPE)
}

#[derive(Default)]
pub struct Symbols {
    list: Vec<Symbol>,
    names: String,
    /// The symbol that each name means now, with its hash so that growing reads no names.
    by_name: HashTable<(u32, SymbolId)>,
    /// For each number, the last label `N:` and the next.
    pub numbered: FxHashMap<u64, [Option<SymbolId>; 2]>,
}

/// Spreads a 32-bit hash over the bits that the table reads.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Symbols {
    #[inline]
    fn find_hashed(&self, hash: u32, name: &str) -> Option<SymbolId> {
        let is_it = |&(known, id): &(u32, SymbolId)| known == hash && self.name(id) == name;
        self.by_name.find(widen(hash), is_it).map(|&(_, id)| id)
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.find_hashed(FxBuildHasher.hash_one(name) as u32, name)
    }

    /// The symbol of this name, which is made if there is none.
    #[inline]
    pub fn named(&mut self, name: &str) -> SymbolId {
        let hash = FxBuildHasher.hash_one(name) as u32;
        self.find_hashed(hash, name).unwrap_or_else(|| {
            let id = self.unlisted(name);
            self[id].private = name.starts_with(".L");
            self.by_name.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
            id
        })
    }

    /// A private symbol that its name does not find.
    pub fn unlisted(&mut self, name: &str) -> SymbolId {
        self.list.push(Symbol {
            name: (self.names.len() as u32, name.len() as u32),
            definition: Definition::Undefined,
            attributes: Attributes::default(),
            referenced: false,
            private: true,
            is_deferred: false,
        });
        self.names.push_str(name);
        SymbolId(self.list.len() as u32 - 1)
    }

    /// Moves a symbol's name and attributes to a new symbol. Expressions keep the old one.
    pub fn supersede(&mut self, old: SymbolId) -> SymbolId {
        let new = SymbolId(self.list.len() as u32);
        self.list.push(Symbol { referenced: false, ..self[old] });
        (self[old].private, self[old].attributes.binding) = (true, None);
        let hash = widen(FxBuildHasher.hash_one(self.name(old)) as u32);
        if let Some((_, id)) = self.by_name.find_mut(hash, |&(_, id)| id == old) {
            *id = new;
        }
        new
    }

    #[inline]
    pub fn name(&self, id: SymbolId) -> &str {
        let (start, length) = self[id].name;
        &self.names[start as usize..(start + length) as usize]
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<> {
        (0..self.list.len() as u32).map(SymbolId)
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.list[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.list[id.0 as usize]
    }
}
