//! What the shared assembler and disassembler ask of an architecture.

use std::ops::Range;

use seaway_object::dwarf::FrameConventions;
use seaway_object::{Datum, Format, Object, System};

use crate::syntax::{Cursor, Dialect, Expr, Host, Result};
use crate::{FeatureList, Features, Takes};

/// A target that users can name.
#[derive(Debug)]
pub struct Architecture {
    /// Its name, and then other first parts of its triples.
    pub names: &'static [&'static str],
    /// The systems that its triples may name.
    pub systems: &'static [System],
    /// The names of its CPUs.
    pub cpus: fn() -> Vec<&'static str>,
    /// The CPU that is assembled for when none is named.
    pub default_cpu: &'static str,
    /// The CPU with the most instructions, which is disassembled for when none is named.
    pub fullest_cpu: &'static str,
    /// What may be turned on or off beside the CPU.
    pub features: FeatureList,
    /// Sets up for one of `cpus`.
    pub open: fn(Settings) -> Box<dyn Machine>,
    /// The CPU to read an ELF file for, if the file is this architecture's. One that is not among
    /// `cpus` is still named, for the error.
    pub recognise: fn(&Format) -> Option<&'static str>,
    /// What an option of this architecture's GNU as means, if it is one.
    pub gnu_option: fn(&str) -> Option<GnuOption<'_>>,
}

/// How a [`Machine`] is set up.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// One of the architecture's CPUs.
    pub cpu: &'static str,
    /// Whether it was named, and is not just the default.
    pub is_named: bool,
    /// What was turned on or off, among the architecture's features.
    pub features: Features,
    /// Whether plain references to symbols go through the GOT and the PLT, as with `-K PIC`.
    pub position_independent: bool,
    /// Whether GNU as is followed where it differs from llvm-mc.
    pub gnu: bool,
}

/// The meaning of an option of GNU as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GnuOption<'a> {
    /// It names a CPU.
    Cpu(&'a str),
    /// It turns features on or off, among them perhaps some that have no names.
    Features(Features),
    /// It names a CPU that stands unless a later one was named, and perhaps an architecture.
    AtLeast(&'a str, Option<&'static str>),
    /// It chooses the architecture of this name.
    Target(&'static str),
    /// It changes nothing here.
    Harmless,
    /// It asks for something that is not supported, named here.
    Unsupported(&'static str),
}

/// One CPU's assembler and disassembler, for the length of one file.
pub trait Machine: Send + Sync {
    /// Its lexical rules.
    fn dialect(&self) -> &'static Dialect;

    /// Its flavour of ELF. This is asked again at the end of the file.
    fn format(&self) -> Format;

    /// Assembles one instruction. `word` is the statement's first word, which may be empty; it
    /// starts at `start`, and `text` stands after it and must be left at the statement's end.
    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result;

    /// Runs a directive, if it is one of the architecture's own. It is asked before the shared
    /// ones, with `text` after the name. It may read further lines.
    fn directive(
        &mut self,
        _name: &str,
        _text: &mut Cursor,
        _host: &mut dyn Host,
    ) -> Option<Result> {
        None
    }

    /// Takes one item of a data directive.
    fn data_item(&self, text: &mut Cursor, host: &mut dyn Host) -> Result<Expr> {
        text.expression(host)
    }

    /// The relocation for an address in data, and what it takes.
    fn data_relocation(&self, reference: DataReference) -> Option<(u32, Takes)> {
        reference.plain(self.format())
    }

    /// The relocations that add an address to a datum of this size, and that subtract one.
    fn difference_relocations(&self, _size: u8) -> Option<[u32; 2]> {
        None
    }

    /// What fills a gap in code, which holds zeros, with instructions that do nothing.
    fn code_padding(&self) -> fn(&mut [u8]) {
        |_| {}
    }

    /// What its unwind tables share.
    fn frame_conventions(&self) -> FrameConventions;

    /// Takes a register's name in a `.cfi_` directive, and gives its DWARF number.
    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16>;

    /// Runs before the first statement.
    fn start(&mut self, _host: &mut dyn Host) {}

    /// Has the last word on the object.
    fn finish(&mut self, _object: &mut Object) {}

    /// Decodes the instruction that `bytes` starts with into an empty `out`. If there is none, it
    /// gives `false`, and `out.size` is how many bytes to skip.
    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool;

    /// Follows the instruction that was just decoded for a listing, at an address. If it completes
    /// an address that an earlier one began, this gives that. It may respell `out`.
    fn follow(&self, _bytes: &[u8], _at: u64, _: &mut Halves, _out: &mut Decoded) -> Option<u64> {
        None
    }

    /// The name of a relocation type.
    fn relocation_name(&self, kind: u32) -> Option<&'static str>;

    /// Sees a data symbol before any code is listed, since some say how code is to be read.
    fn preview_data(&mut self, _symbol: &str, _bytes: &[u8]) {}

    /// The directives that make a data symbol's bytes, for those that a listing should show.
    fn describe_data(&self, _symbol: &str, _bytes: &[u8]) -> Option<String> {
        None
    }
}

/// The high halves of addresses that registers hold, as far as a listing has come.
#[derive(Clone, Debug, Default)]
pub struct Halves {
    /// What each integer register holds.
    pub registers: [Option<u64>; 32],
    /// Whether the last instruction was a call that has not happened yet.
    pub is_calling: bool,
}

/// An address in a data directive.
#[derive(Clone, Copy, Debug)]
pub struct DataReference {
    /// The bytes that hold it.
    pub datum: Datum,
    /// Its [`Expr::modifier`].
    pub modifier: u8,
    /// Whether its symbol stays out of the symbol table.
    pub private: bool,
    /// The flags of its symbol's section, or 0.
    pub section_flags: u32,
}

impl DataReference {
    /// The format's relocation for it, if it has no modifier.
    pub fn plain(self, format: Format) -> Option<(u32, Takes)> {
        let takes = if self.datum.relative { Takes::Distance } else { Takes::Address };
        Some(((format.data_relocation)(self.datum).filter(|_| self.modifier == 0)?, takes))
    }
}

/// A decoded instruction. One is cleared and used again for a whole listing.
#[derive(Clone, Debug, Default)]
pub struct Decoded {
    /// Its size in bytes.
    pub size: usize,
    /// Its mnemonic.
    pub mnemonic: String,
    /// Its assembly text.
    pub text: String,
    /// Its operands, each with its part of the text.
    pub operands: Vec<(Operand, Range<usize>)>,
    /// Its row, if it was decoded with a table.
    pub entry: Option<crate::table::Entry>,
}

impl Decoded {
    /// Empties it.
    pub fn clear(&mut self) {
        self.mnemonic.clear();
        self.text.clear();
        self.operands.clear();
    }

    /// Spells its targets from `.`, for code whose address is known. There a number is an address.
    pub fn spell_targets_from_here(&mut self, dialect: &Dialect) {
        let mut growth = 0;
        for (operand, range) in &mut self.operands {
            *range = range.start.wrapping_add_signed(growth)..range.end.wrapping_add_signed(growth);
            if let Operand::Target(distance) = *operand
                && !dialect.signed_distances
            {
                let spelling = format!(".{distance:+}");
                self.text.replace_range(range.clone(), &spelling);
                growth += spelling.len() as isize - range.len() as isize;
                range.end = range.start + spelling.len();
            }
        }
    }
}

/// An operand as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A register, by its number in its class.
    Register(u8),
    /// An immediate, a mask or a flag.
    Number(i64),
    /// A place, by its distance in bytes from the start of the instruction.
    Target(i64),
    /// An address in memory.
    Address(Address),
}

/// An address that an instruction computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// The base register.
    pub base: u8,
    /// A second register.
    pub index: Option<u8>,
    /// The number added.
    pub offset: i32,
    /// How many bytes lie there, if the instruction says so; else 0.
    pub length: u16,
}

impl Operand {
    /// The address `base + offset`.
    pub fn offset(base: u8, offset: i32) -> Self {
        Self::Address(Address { base, offset, ..Address::default() })
    }

    /// The address `base + index + offset`.
    pub fn indexed(base: u8, index: u8, offset: i32) -> Self {
        Self::Address(Address { base, index: Some(index), offset, length: 0 })
    }
}
