//! Unwind rules, line numbers and stabs, as they are gathered before the layout.

use seaway_object::dwarf::{Cfi, FrameTable, LineFile, LineRow};

use super::{Place, SymbolId};
use crate::sources::Site;

pub struct Frames {
    pub closed: Vec<OpenFrame>,
    /// Each subsection may have one that is open.
    pub open: Vec<OpenFrame>,
    /// The tables that are made. Labels lie in the first.
    pub tables: Vec<FrameTable>,
}

impl Default for Frames {
    fn default() -> Self {
        Self { closed: Vec::new(), open: Vec::new(), tables: vec![FrameTable::Runtime] }
    }
}

/// What lies between `.cfi_startproc` and `.cfi_endproc`.
pub struct OpenFrame {
    pub site: Site,
    pub start: Place,
    pub end: Place,
    pub program: Vec<(Place, Cfi)>,
    pub labels: Vec<FrameLabel>,
    /// The offset of the CFA, and those that `.cfi_remember_state` saved.
    pub offset: i64,
    pub remembered: Vec<i64>,
    /// Each with its encoding.
    pub personality: Option<(u8, SymbolId)>,
    pub lsda: Option<(u8, SymbolId)>,
    pub return_register: Option<u16>,
    pub signal: bool,
    pub simple: bool,
}

/// What a `.cfi_label` says.
pub struct FrameLabel {
    /// How many rules come before it.
    pub rules_before: usize,
    /// The place in the code.
    pub place: Place,
    /// The empty fragment at which its symbol is defined.
    pub fragment: u32,
}

/// The stab that starts a table and counts the others.
pub struct StabHeader {
    pub place: Place,
    pub entries: u64,
}

#[derive(Default)]
pub struct Lines {
    /// The files that `.file` numbered.
    pub files: Vec<Option<LineFile>>,
    /// The rows, whose offsets count from the fragment given.
    pub rows: Vec<(u32, LineRow)>,
    /// A `.loc` that waits for the code that it describes.
    pub pending: Option<LineRow>,
    /// Whether `is_stmt 0` is in force.
    pub not_statement: bool,
    /// The last row's number among those at its address.
    pub view: i64,
    /// The start of each instruction and where it was written, if the text itself is described.
    pub own: Vec<(Place, Site)>,
}

impl Lines {
    /// Gives the waiting row, if there is one, its place.
    #[inline]
    pub fn settle(&mut self, place: Place) {
        if self.pending.is_some() {
            self.add_pending_row(place);
        }
    }

    fn add_pending_row(&mut self, place: Place) {
        if let Some(row) = self.pending.take() {
            self.view = if self.has_row_at(place) { self.view + 1 } else { 0 };
            self.rows.push((place.fragment, LineRow { offset: place.offset.into(), ..row }));
        }
    }

    fn has_row_at(&self, place: Place) -> bool {
        let is_here = |(fragment, row): &(u32, LineRow)| {
            (*fragment, row.offset) == (place.fragment, place.offset.into())
        };
        self.rows.last().is_some_and(is_here)
    }
}
