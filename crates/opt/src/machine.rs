//! What the optimizer needs to know about the machine that code is for.

use seaway_ir::{Access, Lanes, Width};

/// The abilities of a target.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// Whether `MulHigh` is quicker than a division.
    pub has_mul_high: bool,
    /// Whether `Div` and `Rem` may be given 0 and -1 as divisors.
    pub has_total_division: bool,
    /// Whether a `Switch` can be a jump through a table.
    pub has_jump_tables: bool,
    /// Whether `Select` needs no branch.
    pub has_select: bool,
    /// Whether loops may be copied to make them quicker.
    pub copies_loops: bool,
    /// Whether one instruction can make an access, with an index or without.
    pub can_address: fn(Access, bool) -> bool,
    /// The widest vectors, if there are any. They load and store at any alignment.
    pub vectors: Option<Width>,
    /// Whether a vector operation is available.
    pub has_lanes: fn(Lanes) -> bool,
}

impl Machine {
    /// A machine without vectors.
    pub const PLAIN: Self = Self {
        has_mul_high: true,
        has_total_division: false,
        has_jump_tables: true,
        has_select: true,
        copies_loops: true,
        can_address: |_, _| true,
        vectors: None,
        has_lanes: |_| false,
    };
}
