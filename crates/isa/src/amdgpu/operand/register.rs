//! Registers: their names, and the codes by which a source field names them.

use std::fmt::Write;

use crate::amdgpu::form::Form;
use crate::amdgpu::gpu::{Feature, Gpu, Set};
use crate::amdgpu::read::Reader;
use crate::syntax::{Fault, Problem, Result};

pub const VCC: u16 = 106;
pub const EXEC: u16 = 126;
pub const LDS_DIRECT: u16 = 254;
pub const V0: u16 = 256;
/// No field holds this: a bit elsewhere makes a vector register an accumulation register.
pub const A0: u16 = 512;
/// The end of the trap handler's registers.
const TTMP_END: u16 = 124;

pub fn m0(set: Set) -> u16 {
    if set >= Set::Gfx1100 { 125 } else { 124 }
}

pub fn null(set: Set) -> u16 {
    if set >= Set::Gfx1100 { 124 } else { 125 }
}

fn ttmp0(set: Set) -> u16 {
    if set >= Set::Gfx900 { 108 } else { 112 }
}

/// One register, or several in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Register {
    pub code: u16,
    /// It is 0 for those that are as wide as their use, such as `null` and `src_scc`.
    pub count: u8,
    /// For `.l` and `.h`, whether it is the latter.
    pub half: Option<bool>,
}

/// The registers with names of their own that a GPU has, each with its code and its count.
/// A pair's halves are named with `_lo` and `_hi`, and `src_` may be left out.
fn named(gpu: &Gpu) -> impl Iterator<Item = (&'static str, u16, u8)> {
    let set = gpu.set;
    let generation = gpu.set.generation();
    [
        ("vcc", VCC, 2, true),
        ("exec", EXEC, 2, true),
        ("m0", m0(set), 1, true),
        ("null", null(set), 0, generation >= 10),
        ("flat_scratch", if generation == 7 { 104 } else { 102 }, 2, matches!(generation, 7..=9)),
        ("xnack_mask", 104, 2, matches!(generation, 8 | 9) && gpu.offers(Feature::Xnack)),
        ("tba", 108, 2, generation < 9),
        ("tma", 110, 2, generation < 9),
        ("src_shared_base", 235, 0, generation >= 9),
        ("src_shared_limit", 236, 0, generation >= 9),
        ("src_private_base", 237, 0, generation >= 9),
        ("src_private_limit", 238, 0, generation >= 9),
        ("src_pops_exiting_wave_id", 239, 0, matches!(generation, 9 | 10)),
        ("src_vccz", 251, 0, generation < 11),
        ("src_execz", 252, 0, generation < 11),
        ("src_scc", 253, 0, true),
        ("src_lds_direct", LDS_DIRECT, 1, generation < 11 && !set.is_cdna()),
        ("src_flat_scratch_base", 230, 2, false),
    ]
    .into_iter()
    .map(|(name, code, count, exists)| (name, if exists { code } else { ABSENT }, count))
}

/// The code of a register that a GPU lacks.
const ABSENT: u16 = u16::MAX - 1;

/// The numbered registers of one kind.
#[derive(Clone, Copy)]
struct File {
    prefix: &'static str,
    first: u16,
    end: u16,
}

impl File {
    const VECTOR: Self = Self { prefix: "v", first: V0, end: A0 };
    const ACCUMULATION: Self = Self { prefix: "a", first: A0, end: A0 + 256 };

    fn scalar(set: Set) -> Self {
        Self { prefix: "s", first: 0, end: set.scalar_registers() }
    }

    fn trap(set: Set) -> Self {
        Self { prefix: "ttmp", first: ttmp0(set), end: TTMP_END }
    }

    fn holding(code: u16, set: Set) -> Option<Self> {
        let files = [Self::VECTOR, Self::scalar(set), Self::ACCUMULATION, Self::trap(set)];
        files.into_iter().find(|file| (file.first..file.end).contains(&code))
    }

    /// What the number of the first of some registers must be a multiple of.
    #[inline]
    fn alignment(self, count: i64, form: &Form) -> i64 {
        match (self.first >= V0, count) {
            (_, 1) => 1,
            (true, _) => 1 + i64::from(form.aligns_vectors()),
            (false, 2) => 2,
            (false, _) => 4,
        }
    }

    #[inline]
    fn range(self, index: i64, count: i64, form: &Form) -> std::result::Result<Register, Problem> {
        let rule = match count {
            ..1 => "the range of registers ends before it starts",
            13..=15 | 17..=31 | 33.. => "no operand has this many registers",
            _ if index < 0 || index + count > i64::from(self.end - self.first) => {
                "this GPU has no register with this number"
            }
            _ => match self.alignment(count, form) {
                2 if index & 1 != 0 => "this range must start at an even register",
                4 if index & 3 != 0 => "this range must start at a multiple of four",
                _ => {
                    let code = self.first + index as u16;
                    return Ok(Register { code, count: count as u8, half: None });
                }
            },
        };
        Err(Problem::Rule(rule))
    }
}

impl Register {
    /// Its number among the registers of its kind.
    pub fn number(self) -> u8 {
        self.code as u8
    }

    /// Appends its name, if the GPU has it.
    pub fn print(self, gpu: &Gpu, form: &Form, out: &mut String) -> Option<()> {
        let Some(file) = File::holding(self.code, gpu.set) else {
            return self.print_named(gpu, out);
        };
        let mut index = i64::from(self.code - file.first);
        let count = i64::from(self.count);
        if file.first < V0 {
            // The hardware does not look at the low bits.
            index &= -file.alignment(count, form);
        }
        file.range(index, count, form).ok()?;
        let _ = match (count, self.half) {
            (1, None) => write!(out, "{}{index}", file.prefix),
            (1, Some(high)) => write!(out, "v{index}.{}", if high { 'h' } else { 'l' }),
            _ => write!(out, "{}[{index}:{}]", file.prefix, index + count - 1),
        };
        Some(())
    }

    fn print_named(self, gpu: &Gpu, out: &mut String) -> Option<()> {
        let (name, suffix) = named(gpu).find_map(|(name, code, count)| {
            match (self.code.checked_sub(code)?, count, self.count) {
                (0, 2, 1) => Some((name, "_lo")),
                (1, 2, 1) => Some((name, "_hi")),
                (0, ..) if count == 0 || count == self.count => Some((name, "")),
                _ => None,
            }
        })?;
        out.extend([name, suffix]);
        Some(())
    }
}

impl Reader<'_, '_> {
    /// Takes a register, a range or a list, if one is next.
    #[inline]
    pub fn register(&mut self) -> Result<Option<Register>> {
        let register = if self.text.peek() == b'[' { self.list()? } else { self.unlisted()? };
        if let Some(register) = register {
            self.note_use(register);
        }
        Ok(register)
    }

    #[inline]
    fn unlisted(&mut self) -> Result<Option<Register>> {
        let (at, set) = (self.text.offset(), self.gpu.set);
        let (file, skip) = match self.text.rest() {
            [b'v', ..] => (File::VECTOR, 1),
            [b's', ..] => (File::scalar(set), 1),
            [b'a', b'c', b'c', ..] => (File::ACCUMULATION, 3),
            [b'a', ..] => (File::ACCUMULATION, 1),
            [b't', b't', b'm', b'p', ..] => (File::trap(set), 4),
            [b'a'..=b'z', ..] => return self.named_register(),
            _ => return Ok(None),
        };
        let (mut index, mut length) = (0i64, skip);
        while let digit @ b'0'..=b'9' = self.text.peek_ahead(length) {
            index = (index * 10 + i64::from(digit - b'0')).min(1 << 16);
            length += 1;
        }
        let (mut count, mut half) = (1, None);
        if length == skip {
            let mut ahead = *self.text;
            ahead.advance(skip);
            if !ahead.eat(b'[') {
                return self.named_register();
            }
            *self.text = ahead;
            index = self.constant_in(0, u32::MAX.into())?;
            if self.text.eat(b':') {
                count += self.constant_in(0, u32::MAX.into())? - index;
            }
            self.text.expect(b']')?;
        } else {
            if self.text.peek_ahead(length) == b'.'
                && let letter @ (b'l' | b'h') = self.text.peek_ahead(length + 1)
            {
                half = Some(letter == b'h');
                length += 2;
            }
            if self.text.name_continues(length) {
                return Ok(None);
            }
            self.text.advance(length);
        }
        let register = file.range(index, count, self.form).map_err(|problem| problem.at(at))?;
        Ok(Some(Register { half, ..register }))
    }

    fn named_register(&mut self) -> Result<Option<Register>> {
        let word = self.text.peek_word();
        let (stem, part) = match word.as_bytes() {
            [.., b'_', b'l', b'o'] => (&word[..word.len() - 3], Some(0)),
            [.., b'_', b'h', b'i'] => (&word[..word.len() - 3], Some(1)),
            _ => (word, None),
        };
        let found = named(self.gpu).find(|&(name, _, count)| {
            (name == stem || name.strip_prefix("src_") == Some(stem))
                && (part.is_none() || count == 2)
        });
        let Some((_, code, count)) = found else { return Ok(None) };
        if code == ABSENT {
            let message = format!("{} has no register `{word}`", self.gpu.name);
            return Err(Fault::new(self.text.offset(), message));
        }
        self.text.advance(word.len());
        let (code, count) = part.map_or((code, count), |part| (code + part, 1));
        Ok(Some(Register { code, count, half: None }))
    }

    /// `[s2, s3]`
    fn list(&mut self) -> Result<Option<Register>> {
        let (start, set) = (self.text.offset(), self.gpu.set);
        self.text.advance(1);
        let (mut first, mut count) = (None, 0);
        loop {
            let at = self.text.offset();
            let item = self.unlisted()?.filter(|item| item.count <= 1 && item.half.is_none());
            let item = item.ok_or(Problem::Expected("a single register").at(at))?;
            if i64::from(item.code) != i64::from(first.get_or_insert(item).code) + count {
                return Err(Problem::Rule("the registers of a list must be in a row").at(at));
            }
            count += 1;
            if !self.text.eat(b',') {
                break;
            }
        }
        self.text.expect(b']')?;
        let Some(Register { code, .. }) = first.filter(|_| count > 1) else { return Ok(first) };
        let register = match File::holding(code, set) {
            Some(file) => file.range((code - file.first).into(), count, self.form),
            None if named(self.gpu).any(|pair| (pair.1, pair.2.into()) == (code, count)) => {
                Ok(Register { code, count: 2, half: None })
            }
            None => Err(Problem::Rule("these registers do not make a pair")),
        };
        register.map(Some).map_err(|problem| problem.at(start))
    }
}
