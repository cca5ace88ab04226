//! The calls in a module.

use std::fmt;

use seaway_ptx as internal;

use super::Symbol;

/// One `call` instruction. Its operands are given as written, less white space.
#[derive(Clone)]
pub struct Call<'a> {
    module: &'a internal::Module,
    call: internal::Call,
}

impl<'a> Call<'a> {
    pub(super) fn new(module: &'a internal::Module, call: internal::Call) -> Self {
        Self { module, call }
    }

    /// The kernel or function that makes the call.
    pub fn caller(&self) -> Symbol<'a> {
        Symbol::new(self.module, self.call.caller)
    }

    /// The function called, or `None` for an indirect call.
    pub fn callee(&self) -> Option<Symbol<'a>> {
        self.call.callee.map(|id| Symbol::new(self.module, id))
    }

    /// The operand that gives the function: its name, or the register that holds its address.
    pub fn target(&self) -> &str {
        &self.call.target
    }

    /// The functions that an indirect call's `.calltargets` or table allows, if it has either.
    pub fn candidates(&self) -> impl ExactSizeIterator<Item = Symbol<'a>> {
        self.call.candidates.iter().map(|&id| Symbol::new(self.module, id))
    }

    /// The operands passed.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = &str> {
        self.call.arguments.iter().map(String::as_str)
    }

    /// The operands that receive the results.
    pub fn returns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.call.returns.iter().map(String::as_str)
    }

    /// The line on which the instruction starts, counted from 1.
    pub fn line(&self) -> u32 {
        self.call.line
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Call");
        fields.field("caller", &self.caller()).field("target", &self.target());
        fields.field("line", &self.line()).finish_non_exhaustive()
    }
}
