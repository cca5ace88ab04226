//! The writable memory of a run: its [context](seaway_ir::context) and its stack.

use seaway_ir::context::{self, STACK_BYTES, STACK_GUARD, STACK_RESERVE};
use seaway_ir::{Trap, TrapCode};
use seaway_jit::Stack;

use crate::{Error, Executable};

/// What one thread needs to run an [`Executable`]. It keeps its state from call to call.
pub struct Context {
    words: Box<[u64]>,
    _stack: Option<Stack>,
}

impl Context {
    /// A context whose state is all zeros.
    pub fn new(executable: &Executable) -> Result<Self, Error> {
        let words = vec![0; executable.context_bytes().div_ceil(8)].into();
        let mut stack =
            executable.is_native().then(|| Stack::new(STACK_BYTES, STACK_GUARD)).transpose()?;
        let addresses = stack.as_mut().map_or(0..0, Stack::addresses);
        let mut context = Self { words, _stack: stack };
        context.set(context::STACK_LIMIT, addresses.start + STACK_RESERVE as u64);
        context.set(context::STACK_TOP, addresses.end);
        Ok(context)
    }

    /// The 64-bit field at an offset from the context's start, which is a multiple of eight.
    #[inline]
    pub fn get(&self, offset: i32) -> u64 {
        self.words[offset as usize / 8]
    }

    /// Changes the field that [`get`](Self::get) reads.
    #[inline]
    pub fn set(&mut self, offset: i32, value: u64) {
        self.words[offset as usize / 8] = value;
    }

    /// The address that code knows the context by. It stays the same when the context is moved.
    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.words.as_mut_ptr().cast()
    }

    /// Takes the record that a trap of machine code left.
    #[inline]
    pub(crate) fn take_trap(&mut self) -> Option<Trap> {
        let code = TrapCode(self.get(context::TRAP_KIND) as u8);
        if code.0 == 0 {
            return None;
        }
        self.set(context::TRAP_KIND, 0);
        Some(Trap {
            code,
            line: self.get(context::TRAP_LINE) as u32,
            value: self.get(context::TRAP_VALUE) as i64,
            limit: self.get(context::TRAP_LIMIT) as i64,
        })
    }
}
