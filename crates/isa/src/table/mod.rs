//! Instruction tables, and the encoder, printer, parser and decoder that work from them.
//!
//! The build script turns an architecture's `opcodes.txt` into a [`Table`]. The architecture adds
//! an enum that implements [`Kind`], which says how each kind of operand is written and encoded.
//!
//! A code generator names a row by its constant in the architecture's `rows`, and encodes it
//! from numbers:
//!
//! ```
//! # #[cfg(feature = "s390x")] {
//! use seaway_isa::Operand::{self, Register};
//! use seaway_isa::s390x::{TABLE, emit, rows};
//!
//! let operands = [Register(1), Operand::offset(15, 8)];
//! let mut code = Vec::new();
//! emit(rows::LG, TABLE.encode(rows::LG, &operands).unwrap(), &mut code);
//! assert_eq!(code, [0xe3, 0x10, 0xf0, 8, 0, 4]);
//!
//! let mut text = String::new();
//! TABLE.print(rows::LG, &operands, &mut text);
//! assert_eq!(text, "lg %r1, 8(%r15)");
//! # }
//! ```

mod decoder;
mod effects;
mod explain;
mod hash;
mod matcher;

use std::fmt::Debug;

pub use decoder::Decoder;
pub(crate) use effects::{Access, Action, Clause};
pub use effects::{Effects, Entry, Flow, NamedRegister};
pub use matcher::{Matched, Pending, Reader};

use crate::syntax::{Cursor, Problem, Result};
use crate::{Address, Decoded, Operand};

/// The bits of an instruction, with its last bit at the bottom.
pub type Word = u128;

/// What an encoder gives.
pub type Encoded<T = Word> = std::result::Result<T, Problem>;

/// A kind of operand.
pub trait Kind: Copy + Debug + Sync + std::panic::RefUnwindSafe + 'static {
    /// Whether an instruction's text starts with its mnemonic.
    const MNEMONICS: bool = true;

    /// Takes the operand from the text.
    fn parse(slot: &Slot<Self>, reader: &mut Reader) -> Result<Operand>;
    /// A short cut for the commonest operand. It takes a register whose number is all that the
    /// operand encodes, in its first field, and leaves all else to [`parse`](Self::parse).
    #[inline]
    fn plain_register(_slot: &Slot<Self>, _text: &mut Cursor) -> Option<u8> {
        None
    }
    /// The operand's bits.
    fn encode(slot: &Slot<Self>, operand: Operand) -> Encoded;
    /// The operand in an instruction. The decoder checks it by encoding it again.
    fn decode(slot: &Slot<Self>, word: Word) -> Operand;
    /// Appends the operand's text.
    fn print(slot: &Slot<Self>, operand: Operand, out: &mut String);
    /// The registers that the operand names: its own, or those of its address.
    fn registers(slot: &Slot<Self>, operand: Operand) -> Vec<NamedRegister> {
        let numbers = match operand {
            Operand::Register(number) => [Some(number), None],
            Operand::Address(Address { base, index, .. }) => [Some(base), index],
            Operand::Number(_) | Operand::Target(_) => [None, None],
        };
        numbers.into_iter().flatten().map(|number| NamedRegister::printed(slot, number)).collect()
    }
    /// Says which CPUs have a feature, to end "`lg` needs ...".
    fn describe_feature(_feature: u8) -> String {
        "another CPU".to_owned()
    }
}

/// What [`Kind::encode`] gives for an operand of the wrong variant.
pub const WRONG_OPERAND: Problem = Problem::Rule("the operand is of another kind");

/// All the instructions of an architecture.
#[derive(Debug)]
pub struct Table<K: 'static> {
    /// The rows. Those of one mnemonic are neighbours.
    pub rows: &'static [Row],
    pub(crate) slots: &'static [Slot<K>],
    pub(crate) words: &'static [&'static str],
    /// The rows' operand syntax, for printing.
    pub(crate) pieces: &'static [Piece],
    /// The same for parsing: for each mnemonic a tree, in which rows share their common start.
    pub(crate) branches: &'static [Branch],
    /// What the rows do. It is empty if the table does not say.
    pub(crate) clauses: &'static [Clause],
    /// An open hash table of the first row of each mnemonic, counted from 1.
    pub(crate) index: &'static [u16],
}

/// One form of one instruction.
#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    pub(crate) name: [u8; 16],
    /// Its bits when all operands are zero.
    pub bits: Word,
    /// Its size in bytes.
    pub size: u8,
    /// The number of the bit that a CPU's features must have.
    pub feature: u8,
    /// Whether another row has its encodings too.
    pub status: Status,
    pub(crate) pieces: (u16, u8),
    pub(crate) tree: u16,
    pub(crate) effects: (u16, u8),
}

/// Whether a row owns its encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It does.
    Primary,
    /// It is a special case of another row, and is printed in that row's place.
    Alias,
    /// It is another spelling, which is never printed.
    Spelling,
}

/// An operand's place in an instruction.
#[derive(Debug)]
pub struct Slot<K> {
    /// Its name in the table.
    pub name: &'static str,
    /// Its kind.
    pub kind: K,
    /// Its fields; those that it lacks are empty.
    pub fields: [Field; 3],
    /// Whether an earlier operand has the same fields, so that the two must agree.
    pub(crate) tied: bool,
}

/// Some bits of an instruction, in one run or two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The shift and the width of the low part of the value.
    pub low: (u8, u8),
    /// The shift and the width of the rest.
    pub high: (u8, u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Piece {
    Space,
    Symbol(u8),
    #[allow(dead_code, reason = "not every table has words")]
    Word(u8),
    Slot(u16),
    /// In a tree, the row so far after the mnemonic's first.
    End(u16),
}

/// A node of a tree. Its first child is the next node, and `other` is the distance to its next
/// sibling, or 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    /// Punctuation that comes before the piece, or 0.
    pub symbol: u8,
    pub piece: Piece,
    pub other: u16,
}

impl Field {
    /// How many bits it has.
    #[inline]
    pub fn width(self) -> u32 {
        u32::from(self.low.1 + self.high.1)
    }

    /// The number of its highest bit in an instruction.
    pub(crate) fn top_bit(self) -> u8 {
        (self.low.0 + self.low.1).max(self.high.0 + self.high.1) - 1
    }

    /// The low bits of a value, in their places.
    #[inline]
    pub fn put(self, value: u64) -> Word {
        // No run crosses the middle of a word, and so the shifts need only 64 bits.
        let part = |value: u64, (shift, width): (u8, u8)| {
            let half = Word::from((value & ((1 << width) - 1)) << (shift & 63));
            if shift < 64 { half } else { half << 64 }
        };
        let low = part(value, self.low);
        if self.high.1 == 0 { low } else { low | part(value >> self.low.1, self.high) }
    }

    /// Its bits in an instruction.
    #[inline]
    pub fn get(self, word: Word) -> u64 {
        let part = |(shift, width): (u8, u8)| (word >> shift) as u64 & ((1 << width) - 1);
        part(self.low) | part(self.high) << self.low.1
    }

    /// Its bits in an instruction, as a signed number.
    pub fn get_signed(self, word: Word) -> i64 {
        let unused = 64 - self.width();
        (self.get(word) << unused) as i64 >> unused
    }
}

impl<K> Slot<K> {
    /// All the bits that the operand fills.
    pub fn mask(&self) -> Word {
        self.fields.iter().fold(0, |mask, field| mask | field.put(u64::MAX))
    }
}

impl Row {
    /// Its mnemonic.
    pub fn mnemonic(&self) -> &str {
        str::from_utf8(&self.name).unwrap_or_default().trim_end_matches('\0')
    }

    /// Whether a CPU with these features has it.
    #[inline]
    pub fn is_in(&self, features: u64) -> bool {
        features >> self.feature & 1 != 0
    }
}

impl<K: Kind> Table<K> {
    /// The row with this mnemonic and these operands, written as in the table.
    pub fn row(&self, mnemonic: &str, operands: &str) -> Option<&'static Row> {
        self.forms(mnemonic).iter().find(|row| self.syntax(row) == operands)
    }

    /// All the rows of a mnemonic, in the table's order.
    pub fn forms(&self, mnemonic: &str) -> &'static [Row] {
        let rows = self.find(mnemonic).map_or(&[][..], |first| &self.rows[first..]);
        &rows[..rows.iter().take_while(|row| row.name == rows[0].name).count()]
    }

    /// The index of the first row of a mnemonic, which may be in either case.
    #[inline]
    pub fn find(&self, mnemonic: &str) -> Option<usize> {
        if mnemonic.len() > 16 {
            return None;
        }
        // The table has no capitals, so they are looked for only after a miss.
        self.find_exactly(mnemonic.as_bytes()).or_else(|| self.find_in_lower_case(mnemonic))
    }

    #[cold]
    fn find_in_lower_case(&self, mnemonic: &str) -> Option<usize> {
        let mut lower = [0; 16];
        lower
            .iter_mut()
            .zip(mnemonic.bytes())
            .for_each(|(to, from)| *to = from.to_ascii_lowercase());
        self.find_exactly(&lower)
    }

    #[inline]
    fn find_exactly(&self, mnemonic: &[u8]) -> Option<usize> {
        let (low, high) = mnemonic.split_at(mnemonic.len().min(8));
        let key = u128::from(packed(low)) | u128::from(packed(high)) << 64;
        let mut bucket = hash::hash(key);
        loop {
            bucket &= self.index.len() - 1;
            let first = usize::from(self.index[bucket]).checked_sub(1)?;
            if u128::from_le_bytes(self.rows[first].name) == key {
                return Some(first);
            }
            bucket += 1;
        }
    }

    fn pieces(&self, row: &Row) -> &'static [Piece] {
        &self.pieces[row.pieces.0.into()..][..row.pieces.1.into()]
    }

    /// The operands of a row, in the order of its text.
    pub fn slots(&self, row: &Row) -> impl Iterator<Item = &'static Slot<K>> + use<K> {
        let slots = self.slots;
        self.pieces(row).iter().filter_map(move |piece| match *piece {
            Piece::Slot(index) => Some(&slots[usize::from(index)]),
            _ => None,
        })
    }

    /// The bits of a row with these operands, which are in the order of its text.
    pub fn encode(&self, row: &Row, operands: &[Operand]) -> Encoded {
        let mut word = row.bits;
        let mut slots = self.slots(row);
        for &operand in operands {
            let slot = slots.next().ok_or(Problem::Rule("there are too many operands"))?;
            word = add_operand(word, slot, operand)?;
        }
        slots.next().map_or(Ok(word), |_| Err(Problem::Rule("there are too few operands")))
    }

    /// Appends the text of a row with these operands. `write` may write an operand itself, such
    /// as a label for a target, and give `true`.
    pub fn print_with(
        &self,
        row: &Row,
        operands: &[Operand],
        out: &mut String,
        mut write: impl FnMut(usize, &mut String) -> bool,
    ) {
        if K::MNEMONICS {
            out.push_str(row.mnemonic());
        }
        let mut operands = operands.iter().enumerate();
        self.spell(row, out, |slot, out| match operands.next() {
            Some((index, &operand)) if !write(index, out) => K::print(slot, operand, out),
            _ => {}
        });
    }

    /// Appends the text of a row with these operands.
    pub fn print(&self, row: &Row, operands: &[Operand], out: &mut String) {
        self.print_with(row, operands, out, |_, _| false);
    }

    /// A row's operands, written as in the table.
    pub fn syntax(&self, row: &Row) -> String {
        let mut text = String::new();
        self.spell(row, &mut text, |slot, out| out.push_str(slot.name));
        text.trim_start().to_owned()
    }

    fn spell(&self, row: &Row, out: &mut String, mut operand: impl FnMut(&Slot<K>, &mut String)) {
        for piece in self.pieces(row) {
            match *piece {
                Piece::Space => out.push(' '),
                Piece::Symbol(byte) => out.push(byte.into()),
                Piece::Word(index) => out.push_str(self.words[usize::from(index)]),
                Piece::Slot(index) => operand(&self.slots[usize::from(index)], out),
                Piece::End(_) => {}
            }
        }
    }

    /// Fills `out` with the instruction `word`, which the row matches.
    fn describe(&self, row: &Row, word: Word, out: &mut Decoded) {
        let Decoded { mnemonic, text, operands, .. } = out;
        mnemonic.push_str(row.mnemonic());
        if K::MNEMONICS {
            text.push_str(mnemonic);
        }
        self.spell(row, text, |slot, text| {
            let start = text.len();
            let operand = K::decode(slot, word & !row.bits);
            K::print(slot, operand, text);
            if text.len() > start {
                operands.push((operand, start..text.len()));
            }
        });
    }
}

/// Up to eight bytes as a little-endian number. Loads that overlap take the place of a loop.
#[inline(always)]
fn packed(bytes: &[u8]) -> u64 {
    let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
    let word = |four: &[u8; 4]| u64::from(u32::from_le_bytes(*four));
    match (bytes.first_chunk(), bytes.last_chunk(), bytes.len()) {
        (Some(first), Some(last), length) => word(first) | word(last) << (8 * (length - 4)),
        (.., 0) => 0,
        (.., length) => byte(0) | byte(length / 2) | byte(length - 1),
    }
}

#[inline(always)]
fn add_operand<K: Kind>(word: Word, slot: &Slot<K>, operand: Operand) -> Encoded {
    let bits = K::encode(slot, operand)?;
    if slot.tied && word & slot.mask() != bits {
        return Err(Problem::Rule("this must be the same register as before"));
    }
    Ok(word | bits)
}

/// Appends formatted text to a string, which cannot fail.
macro_rules! append {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt($out, format_args!($($format)*));
    }};
}
pub(crate) use append;
