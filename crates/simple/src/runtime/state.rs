//! The words of a run's [context] that the runtime keeps, by their offsets.

use seaway_ir::context::{self, HEADER_BYTES};

const fn word(index: i32) -> i32 {
    HEADER_BYTES + 8 * index
}

/// The most bytes that the heap may have, or zero for any number.
pub const MEMORY_LIMIT: i32 = word(4);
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

/// Room for the text of a number or of a trap.
pub const TEXT: i32 = word(13);
pub const TEXT_BYTES: i32 = 160;
pub const END: i32 = TEXT + TEXT_BYTES;

/// The names by which the runtime knows the words.
pub const VARIABLES: [(&str, i32); 16] = [
    ("trap_kind", context::TRAP_KIND),
    ("trap_line", context::TRAP_LINE),
    ("trap_value", context::TRAP_VALUE),
    ("trap_limit", context::TRAP_LIMIT),
    ("heap_next", word(0)),
    ("heap_end", word(1)),
    ("heap_bytes", word(2)),
    ("newest_chunk", word(3)),
    ("memory_limit", MEMORY_LIMIT),
    ("result_type", RESULT_TYPE),
    ("hook", HOOK),
    ("host", HOST),
    ("redirected", REDIRECTED),
    ("argument_count", ARGUMENT_COUNT),
    ("arguments", ARGUMENTS),
    ("input_buffer", word(12)),
];
