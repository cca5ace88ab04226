//! The table from a name to its symbol, which every name in a walked body is looked up in.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::model::{Symbol, SymbolId};

/// Holds each symbol's hash, not its name: mangled names are long to copy and to hash again.
#[derive(Clone, Debug, Default)]
pub struct NameTable(HashTable<(u64, SymbolId)>);

impl NameTable {
    pub fn find(&self, name: &[u8], symbols: &[Symbol]) -> Option<SymbolId> {
        let hash = FxBuildHasher.hash_one(name);
        let is_name =
            |it: &(u64, SymbolId)| it.0 == hash && symbols[it.1.index()].name.as_bytes() == name;
        self.0.find(hash, is_name).map(|&(_, symbol)| symbol)
    }

    /// Adds a symbol whose name is not yet in the table.
    pub fn add(&mut self, symbol: Symbol, symbols: &mut Vec<Symbol>) -> SymbolId {
        let (hash, id) =
            (FxBuildHasher.hash_one(symbol.name.as_bytes()), SymbolId(symbols.len() as u32));
        self.0.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        symbols.push(symbol);
        id
    }
}
