//! How much one run may ask for. docs/limits.md states these too.

#![allow(unexpected_cfgs, reason = "cargo-fuzz sets `fuzzing`")]

/// A fuzzer gets less, or it would spend its time on inputs that rightly take long.
const SHRINK: u32 = if cfg!(fuzzing) { 10 } else { 0 };

/// How deep macros, repeats and included files may nest.
pub const NESTING: usize = 256;

/// How many bytes of text macros, repeats and included files may give in all.
pub const EXPANSION: u64 = 1 << (28 - SHRINK);

/// How many symbols of `.eqv` may each lead to the next.
pub const DEFERRED_NESTING: usize = 16;

/// What each use of one counts as against [`EXPANSION`], beyond its text.
pub const COST_OF_DEFERRED: u64 = 16;

/// How many bytes the sections may hold in all.
pub const CONTENTS: u64 = 1 << (30 - SHRINK);

/// How many bytes one directive may reserve in a section without contents, such as `.bss`.
pub const RESERVED: u64 = 1 << 40;

/// The largest alignment.
pub const ALIGNMENT: u64 = 1 << 32;

/// The largest number that `.file` may give a file.
pub const FILE_NUMBER: u32 = 1 << 20;

/// How many sizes may each wait for the next. Each takes one more round of the layout.
pub const CHAIN_OF_SIZES: usize = 100;
