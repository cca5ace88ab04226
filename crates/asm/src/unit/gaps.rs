//! Bytes that are asked for by their number: alignment, `.space`, `.fill` and `.org`.

use seaway_isa::syntax::{Fault, Host, NOT_KNOWN, Problem, Result};

use super::{Fill, Tail, Unit};
use crate::limits;

impl Unit<'_> {
    /// Counts bytes that a directive asks for against the limit.
    pub fn claim(&mut self, bytes: u64) -> std::result::Result<(), Problem> {
        let total = self.filled.saturating_add(bytes);
        if total > limits::CONTENTS {
            return Err(Problem::Rule("the sections would hold more than the limit of 1 GiB"));
        }
        self.filled = total;
        Ok(())
    }

    /// Appends `size` bytes of a fill. A fill that does not divide them is put at their end.
    pub fn push_fill(&self, bytes: &mut Vec<u8>, size: usize, fill: Fill, in_code: bool) {
        let start = bytes.len();
        bytes.resize(start + size, 0);
        let gap = &mut bytes[start..];
        match fill {
            Fill::Nothing if in_code => (self.pad_code)(gap),
            Fill::Nothing | Fill::Number(0, _) => {}
            Fill::Number(byte, 1) => gap.fill(byte as u8),
            Fill::Number(number, size) => {
                gap.rchunks_exact_mut(size.into()).for_each(|item| self.endian.write(item, number));
            }
        }
    }

    /// Appends a tail, at once if its size is known.
    pub fn extend(&mut self, tail: Tail, at: usize) -> Result {
        let offset = self.sections.fragment().is_first.then(|| self.sections.here().offset.into());
        let known = match tail {
            Tail::Align { to, most, fill } => {
                offset.map(|offset| (Ok(padding(offset, to, most)), fill))
            }
            Tail::Repeat(count, fill) => {
                count.as_constant().map(|count| (repeated(count, fill), fill))
            }
            Tail::Origin(to, fill) => {
                to.as_constant().zip(offset).map(|(to, offset)| (distance_on(offset, to), fill))
            }
            Tail::Leb128 { .. } | Tail::Branch(..) => None,
        };
        if let Some((size, fill)) = known {
            let size = size.map_err(|problem| problem.at(at))?;
            if !self.sections.in_zeros || !matches!(fill, Fill::Nothing | Fill::Number(0, _)) {
                self.claim(size).map_err(|problem| problem.at(at))?;
                let mut bytes = std::mem::take(self.bytes());
                let in_code = self.sections.header().is_code();
                self.push_fill(&mut bytes, size as usize, fill, in_code);
                *self.bytes() = bytes;
                return Ok(());
            }
            // Larger runs are left to the layout, whose offsets have 64 bits.
            if u64::from(self.sections.here().offset) + size <= limits::CONTENTS {
                self.sections.fragment().zeros += size as u32;
                return Ok(());
            }
        }
        if self.sections.is_absolute() {
            return Err(NOT_KNOWN.at(at));
        }
        self.sections.close(tail, self.sources.site(at));
        Ok(())
    }

    /// Pads the current section, and raises its alignment.
    pub fn align_with(&mut self, to: u64, most: u64, fill: Fill, at: usize) -> Result {
        if !to.is_power_of_two() || to > limits::ALIGNMENT {
            return Err(Fault::new(at, format!("{to} is not a power of two of at most 4 GiB")));
        }
        if !self.sections.is_absolute() {
            let header = self.sections.header();
            header.align = header.align.max(to);
        }
        if to == 1 { Ok(()) } else { self.extend(Tail::Align { to, most, fill }, at) }
    }

    /// Turns what a statement put in a section without contents into a count of zeros.
    #[inline]
    pub fn settle_zeros(&mut self, at: usize) -> Result {
        if self.sections.in_zeros { self.count_zeros(at) } else { Ok(()) }
    }

    fn count_zeros(&mut self, at: usize) -> Result {
        let is_absolute = self.sections.is_absolute();
        let current = self.sections.current;
        let fields = self.fields.len();
        while self.fields.pop_if(|field| is_absolute && field.place.fragment == current).is_some() {
        }
        let fragment = self.sections.fragment();
        let bytes = std::mem::take(&mut fragment.bytes);
        fragment.zeros = fragment.zeros.saturating_add(bytes.len() as u32);
        let is_zero = bytes.iter().all(|&byte| byte == 0) && self.fields.len() == fields;
        if is_zero { Ok(()) } else { Err(ONLY_ZEROS.at(at)) }
    }
}

pub const ONLY_ZEROS: Problem =
    Problem::Rule("a section without contents, such as `.bss`, holds only zeros");

/// The size of a [`Tail::Align`] at an offset.
pub fn padding(offset: u64, to: u64, most: u64) -> u64 {
    Some(offset.wrapping_neg() & (to - 1)).filter(|&gap| gap <= most).unwrap_or(0)
}

/// The size of a [`Tail::Repeat`].
pub fn repeated(count: i64, fill: Fill) -> std::result::Result<u64, Problem> {
    let count = u64::try_from(count).map_err(|_| Problem::Rule("the count is negative"))?;
    let size = Some(count.saturating_mul(fill.size())).filter(|&size| size <= limits::RESERVED);
    size.ok_or(Problem::Rule("this is more than the limit: 1 GiB of contents, or 1 TiB of `.bss`"))
}

/// The size of a [`Tail::Origin`] at an offset.
pub fn distance_on(offset: u64, to: i64) -> std::result::Result<u64, Problem> {
    match to.saturating_sub(offset as i64) {
        ..0 => Err(Problem::new(format!("cannot go back from offset {offset} to {to}"))),
        gap => repeated(gap, Fill::Nothing),
    }
}
