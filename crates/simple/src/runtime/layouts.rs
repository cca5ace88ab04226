//! The headers of objects, and the table from which the collector learns where their references are.
//!
//! The word before a struct or a closure is its header, which is negative and names a row of the
//! table. Before an array stands its length, and before that its header. A row is the object's size
//! with its header, its number of references, and their offsets. The table's first word says where
//! the row of the context is.

use rustc_hash::FxHashMap;
use seaway_ir::{DataId, Module};

use crate::types::Type;

/// The bits of any header that hold the number of the last collection that reached it.
pub(super) const MARK: i64 = 255;
/// Where a struct's header has the complement of its row's place, in words.
pub(super) const LAYOUT_AT: i64 = 8;
/// Where an array's header has the logarithm of its elements' size.
pub(super) const SHIFT_AT: i64 = 8;
pub(super) const HAS_REFERENCES: i64 = 1 << 10;
/// Where an array's header has the next element that the marker is to follow.
pub(super) const NEXT_AT: i64 = 11;

pub(crate) fn array_header(element: Type) -> i64 {
    let references = if element.is_reference() { HAS_REFERENCES } else { 0 };
    i64::from(element.scalar().shift()) << SHIFT_AT | references
}

#[derive(Default)]
pub(crate) struct Layouts {
    rows: Vec<i64>,
    places: FxHashMap<Vec<i64>, i64>,
    /// The offsets of the references in the context.
    pub in_context: Vec<i32>,
    data: Option<DataId>,
}

impl Layouts {
    /// The header for an object of so many bytes, with references at these offsets.
    pub fn header(&mut self, bytes: i64, references: impl Iterator<Item = i32>) -> i64 {
        !self.place(bytes, references) << LAYOUT_AT
    }

    /// The table, which stays empty until the program is [finished](Self::finish).
    pub fn data(&mut self, module: &mut Module) -> DataId {
        *self.data.get_or_insert_with(|| module.add_bytes([]))
    }

    pub fn finish(&mut self, module: &mut Module) {
        let references = std::mem::take(&mut self.in_context);
        let context = self.place(0, references.into_iter());
        if let Some(id) = self.data {
            module.data[id] =
                seaway_ir::Data::table([&[context], &self.rows[..]].concat(), Vec::new());
        }
    }

    fn place(&mut self, bytes: i64, references: impl Iterator<Item = i32>) -> i64 {
        let mut row: Vec<i64> =
            [bytes + 8, 0].into_iter().chain(references.map(i64::from)).collect();
        row[1] = row.len() as i64 - 2;
        *self.places.entry(row).or_insert_with_key(|row| {
            self.rows.extend(row);
            (1 + self.rows.len() - row.len()) as i64
        })
    }
}
