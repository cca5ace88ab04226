//! The words of a run's [context] that the runtime keeps, by their offsets.

use seaway_ir::context::{self, HEADER_BYTES};

const fn word(index: usize) -> i32 {
    HEADER_BYTES + 8 * index as i32
}

/// The most bytes that live objects may take, or zero for any number.
pub const MEMORY_LIMIT: i32 = word(2);
/// How many more bytes may be allocated before the next collection.
pub const ALLOWANCE: i32 = word(3);
/// The newest record of roots. A trap leaves it stale, so each entry must set it.
pub const ROOTS: i32 = word(4);
/// The bits of the result.
pub const RESULT: i32 = word(5);
/// The number of the result's type, or zero while there is no result.
pub const RESULT_TYPE: i32 = word(6);
/// A C function that takes [`HOST`], a [request](crate::request) and three more integers.
pub const HOOK: i32 = word(7);
/// Whatever the hook needs.
pub const HOST: i32 = word(8);
/// Bit `n` says that the standard stream `n` goes through the hook.
pub const REDIRECTED: i32 = word(9);
/// How many further arguments the command line has.
pub const ARGUMENT_COUNT: i32 = word(10);
/// The address of an array of C strings that holds them.
pub const ARGUMENTS: i32 = word(11);
/// The record of what a library's caller holds.
pub const HOLDS: i32 = word(12);
/// A root, for the result while it is printed.
pub const PRINTED: i32 = word(13);

const SHARED: [(&str, i32); 17] = [
    ("trap_kind", context::TRAP_KIND),
    ("trap_line", context::TRAP_LINE),
    ("trap_value", context::TRAP_VALUE),
    ("trap_limit", context::TRAP_LIMIT),
    ("heap_next", word(0)),
    ("heap_end", word(1)),
    ("memory_limit", MEMORY_LIMIT),
    ("allowance", ALLOWANCE),
    ("roots", ROOTS),
    ("result_type", RESULT_TYPE),
    ("hook", HOOK),
    ("host", HOST),
    ("redirected", REDIRECTED),
    ("argument_count", ARGUMENT_COUNT),
    ("arguments", ARGUMENTS),
    ("holds", HOLDS),
    ("printed_object", PRINTED),
];

/// The words that only the runtime's own text uses. They follow those above.
const PRIVATE: [&str; 20] = [
    "chunks",
    "chunk_count",
    "fresh_next",
    "fresh_end",
    "sweep_chunk",
    "sweep_line",
    "sweeps_fresh_chunk",
    "unswept_chunks",
    "blocks",
    "block_count",
    "epoch",
    "finished_epoch",
    "live_bytes",
    "heap_index",
    "heap_index_bytes",
    "mark_stack",
    "mark_room",
    "hold_count",
    "input_buffer",
    "input_room",
];
const FIRST_PRIVATE: usize = 14;

/// Room for the text of a number or of a trap.
pub const TEXT: i32 = word(FIRST_PRIVATE + PRIVATE.len());
pub const TEXT_BYTES: i32 = 160;
/// Where the program's own part begins.
pub const END: i32 = TEXT + TEXT_BYTES;

/// The names by which the runtime knows the words.
pub fn variables() -> impl Iterator<Item = (&'static str, i32)> {
    SHARED.into_iter().chain(PRIVATE.into_iter().zip((FIRST_PRIVATE..).map(word)))
}
