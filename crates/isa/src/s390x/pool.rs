//! Literal pools. An operand `VALUE:lit4` is the offset of that value in what the next `.ltorg` writes.

use std::collections::HashMap;

use crate::syntax::{Cursor, Expr, Fault, Host, Result, Term};

/// While an instruction is matched, the bits of a modifier from here on hold a literal's size.
const SIZE_SHIFT: u32 = 4;

/// Takes `:lit1` to `:lit8`, if one is next, and marks the value before it as a literal.
pub fn literal(value: Expr, text: &mut Cursor) -> Option<Expr> {
    let mut sizes = [(":lit1", 1), (":lit2", 2), (":lit4", 4), (":lit8", 8)].into_iter();
    let (_, size) = sizes.find(|(suffix, _)| text.eat_word(suffix))?;
    Some(Expr { modifier: value.modifier | size << SIZE_SHIFT, ..value })
}

/// The literals since the last `.ltorg`.
#[derive(Default)]
pub struct Pool {
    /// Each value with its size. None is aligned.
    entries: Vec<(Expr, u8)>,
    size: i64,
    /// The offset of each, by its term, its addend and its marked modifier.
    offsets: HashMap<(Option<Term>, i64, u8), i64>,
}

impl Pool {
    /// If an operand's value is a literal, enters it and puts its offset in its place.
    #[inline]
    pub fn enter(&mut self, value: &mut Expr, at: usize, host: &mut dyn Host) {
        if value.modifier >> SIZE_SHIFT != 0 {
            *value = self.offset(*value, at, host).into();
        }
    }

    #[cold]
    fn offset(&mut self, value: Expr, at: usize, host: &mut dyn Host) -> i64 {
        if self.entries.is_empty() {
            host.report_at_end(Some(Fault::new(at, "no `.ltorg` comes after this literal")));
        }
        *self.offsets.entry((value.term, value.addend, value.modifier)).or_insert_with(|| {
            let size = value.modifier >> SIZE_SHIFT;
            let modifier = value.modifier ^ size << SIZE_SHIFT;
            self.entries.push((Expr { modifier, ..value }, size));
            self.size += i64::from(size);
            self.size - i64::from(size)
        })
    }

    /// `.ltorg`
    pub fn write(&mut self, at: usize, host: &mut dyn Host) -> Result {
        host.report_at_end(None);
        let Self { entries, .. } = std::mem::take(self);
        entries.into_iter().try_for_each(|(value, size)| host.datum(size, value, at))
    }
}
