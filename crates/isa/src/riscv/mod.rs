//! RISC-V: RV64GC, with Zba, Zbb and Zbs.
//!
//! The assembler settles every size itself, and marks nothing for a linker to relax. So the distance
//! between two labels of a section is a number, as on any other machine.

mod attributes;
mod branches;
mod compressed;
mod constants;
pub mod extensions;
pub mod fixups;
mod immediate;
mod listing;
mod names;
mod operand;
mod options;
mod statements;
mod value;

use seaway_object::dwarf::{Cfi, FrameConventions};
use seaway_object::{Endian, Format, Object, System, elf};

pub use attributes::Attributes;
pub use branches::forms as branch_forms;
pub use compressed::compress;
pub use constants::Recipe;
use extensions::{D, F, FLOAT_ABI, FULLEST, GNU, PIC, ZCA, has};
pub use immediate::{Immediate, high_part, low_part};
pub use operand::{Class, DYNAMIC, NEAREST, RiscVOperand, TOWARD_ZERO};
use options::Options;
use statements::Statement;

use crate::syntax::{Cursor, Dialect, Host, Problem, Result};
use crate::table::{Decoder, Pending, Reader, Row, Table, Word};
use crate::{Architecture, Decoded, FeatureList, Fixup, Halves, Machine, Settings};

/// The instructions.
pub static TABLE: Table<RiscVOperand> = {
    use Class::*;
    use RiscVOperand::*;
    use extensions::*;
    use fixups::Reach::*;
    use immediate::{signed, unsigned};
    include!(concat!(env!("OUT_DIR"), "/riscv.rs"))
};

/// A constant for each row of the [`TABLE`].
pub mod rows {
    include!(concat!(env!("OUT_DIR"), "/riscv_rows.rs"));
}
static DECODER: Decoder<RiscVOperand> = Decoder::new(&TABLE);

/// RISC-V with registers of 64 bits.
pub static RISCV64: Architecture = Architecture {
    names: &["riscv64", "riscv64gc", "rv64"],
    systems: &[System::Linux, System::Bare],
    cpus: || extensions::CPUS.iter().map(|&(name, _)| name).collect(),
    default_cpu: FULLEST,
    fullest_cpu: FULLEST,
    features: FeatureList { names: extensions::NAMES, objection: |_, _| None },
    open: |settings| Box::new(RiscV::new(settings)),
    recognise: |file| (file.machine == elf::EM_RISCV && file.address_size == 8).then_some(FULLEST),
    gnu_option: options::gnu_option,
};

/// The flavour of ELF, without its flags.
pub const FORMAT: Format = Format::new(elf::EM_RISCV, 8, Endian::Little, fixups::datum);

/// What its unwind tables share.
pub const FRAMES: FrameConventions = FrameConventions {
    code_align: 1,
    data_align: -4,
    return_register: 1,
    initial: &[Cfi::DefCfa(STACK_POINTER as u16, 0)],
};

/// The number of `sp`.
pub const STACK_POINTER: u8 = 2;

/// Marks a function that keeps more registers than the convention asks, so that no stub may use them.
const STO_RISCV_VARIANT_CC: u8 = 0x80;

const BAD_STRING: Problem = Problem::Expected("the extensions of an RV64, such as `rv64gc_zba`");

static DIALECT: Dialect = {
    let mut dialect = Dialect::new(b'#');
    dialect.align_exponents = true;
    dialect.square_brackets = true;
    dialect.data = &[(".half", 2), (".word", 4), (".dword", 8)];
    dialect.suffixes = &[("plt", 1)];
    dialect
};

/// Appends an instruction's bytes.
#[inline]
pub fn emit(row: &Row, word: Word, bytes: &mut Vec<u8>) {
    Endian::Little.push(bytes, word as u64, row.size.into());
}

/// The `auipc` that comes before the row of a pseudo-instruction such as `call`, and sets its `rs1`.
pub fn auipc_before(word: Word) -> Word {
    rows::AUIPC.bits | (word >> 15 & 31) << 7
}

/// Fills a gap that holds zeros with instructions that do nothing.
pub fn pad(gap: &mut [u8]) {
    let (start, words) = gap.as_rchunks_mut::<4>();
    words.fill((rows::NOP.bits as u32).to_le_bytes());
    if let Some(half) = start.last_chunk_mut() {
        *half = (rows::C_NOP.bits as u16).to_le_bytes();
    }
}

/// The size of the instruction that starts with this byte, if it is at most 8.
fn size_of(first: u8) -> Option<usize> {
    match first.trailing_ones() {
        ..2 => Some(2),
        2..5 => Some(4),
        5 => Some(6),
        6 => Some(8),
        _ => None,
    }
}

struct RiscV {
    options: Options,
    saved: Vec<Options>,
    /// `e_flags`.
    flags: u32,
    attributes: Attributes,
    pending: Vec<Pending>,
    labels: u64,
}

impl RiscV {
    fn new(Settings { cpu, is_named, features, position_independent, gnu }: Settings) -> Self {
        let cpu = if gnu && !is_named { "rv64g" } else { cpu };
        let set = extensions::adjusted(extensions::of_cpu(cpu).unwrap_or(0), features);
        let given = |bit: u8| features.get(bit.into());
        let mut options = Options { features: set | u64::from(gnu) << GNU, is_exact: false };
        options.set_position_independent(given(PIC).unwrap_or(position_independent));
        let flags = if given(FLOAT_ABI + 1).unwrap_or(has(set, D)) {
            elf::EF_RISCV_FLOAT_ABI_DOUBLE
        } else if given(FLOAT_ABI).unwrap_or(has(set, F)) {
            elf::EF_RISCV_FLOAT_ABI_SINGLE
        } else {
            elf::EF_RISCV_FLOAT_ABI_SOFT
        };
        let attributes = if gnu { Attributes::of(set) } else { Attributes::default() };
        let mut it =
            Self { options, saved: Vec::new(), flags, attributes, pending: Vec::new(), labels: 0 };
        it.note_compression();
        it
    }

    /// The flag says that some of the code may be compressed.
    fn note_compression(&mut self) {
        if has(self.options.features, ZCA) {
            self.flags |= elf::EF_RISCV_RVC;
        }
    }

    /// The instruction of `size` bytes that some start with, and its size. In place of a compressed
    /// one, that is the one that it stands for.
    fn full_form(&self, bytes: &[u8], size: usize) -> Option<(Word, usize)> {
        let word = Endian::Little.read(bytes.get(..size)?).into();
        let short = if size == 2 { DECODER.row(word, 2, self.options.features) } else { None };
        Some(short.and_then(|row| compressed::expand(row, word)).map_or((word, size), |it| (it, 4)))
    }

    #[inline]
    fn assemble(
        &mut self,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
        read: impl FnOnce(&mut Statement) -> Result,
    ) -> Result {
        let Options { features, is_exact } = self.options;
        let reader = &mut Reader::new(text, host, features, &mut self.pending);
        read(&mut Statement { reader, start, is_exact, labels: &mut self.labels })
    }
}

/// Takes a symbol's offset in its module's thread-local data, as debug information has it.
fn thread_offset(
    fixup: &'static Fixup,
    size: u8,
    text: &mut Cursor,
    host: &mut dyn Host,
) -> Result {
    let at = text.offset();
    let value = text.expression(host)?;
    host.fix(0, fixup, value, at);
    host.datum(size, 0.into(), at)
}

impl Machine for RiscV {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn format(&self) -> Format {
        Format { flags: self.flags, ..FORMAT }
    }

    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result {
        self.assemble(start, text, host, |statement| statement.instruction(word))
    }

    fn directive(&mut self, name: &str, text: &mut Cursor, host: &mut dyn Host) -> Option<Result> {
        let result = match name {
            ".option" => self.options.read(&mut self.saved, text),
            ".attribute" => self.attributes.read(text, host).map(|set| {
                set.into_iter().for_each(|set| self.options.set_extensions(set));
            }),
            ".insn" => self
                .assemble(text.offset(), text, host, |statement| statement.by_format())
                .map(|()| host.mark_instruction()),
            ".dtprelword" => thread_offset(&fixups::DTPREL32, 4, text, host),
            ".dtpreldword" => thread_offset(&fixups::DTPREL64, 8, text, host),
            ".variant_cc" => {
                text.name().map(|name| host.attributes(name).visibility |= STO_RISCV_VARIANT_CC)
            }
            _ => return None,
        };
        self.note_compression();
        Some(result)
    }

    fn difference_relocations(&self, size: u8) -> Option<[u32; 2]> {
        Some(fixups::difference(size))
    }

    fn code_padding(&self) -> fn(&mut [u8]) {
        pad
    }

    fn frame_conventions(&self) -> FrameConventions {
        FRAMES
    }

    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16> {
        let other = names::float_register(text)
            .map(|number| 32 + u16::from(number))
            .or_else(|| names::vector_register(text).map(|number| 96 + u16::from(number)))
            .or_else(|| names::status_register(text).map(|number| 4096 + number));
        other.map_or_else(|| operand::register(Class::Integer, text).map(u16::from), Ok)
    }

    fn finish(&mut self, object: &mut Object) {
        // Linkers search the relocations by their offsets, and those of branches came last.
        for section in &mut object.sections {
            section.relocations.sort_by_key(|relocation| relocation.offset);
        }
        fixups::name_subtracted_places(object);
        self.attributes.add_to(object);
    }

    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool {
        let size = bytes.first().and_then(|&first| size_of(first)).unwrap_or(2);
        let is_known = self.full_form(bytes, size).is_some_and(|(word, size)| {
            out.size = size;
            DECODER.decode(word, self.options.features, out)
        });
        out.size = size;
        is_known
    }

    fn follow(&self, bytes: &[u8], at: u64, halves: &mut Halves, out: &mut Decoded) -> Option<u64> {
        let (word, _) = self.full_form(bytes, out.size).filter(|&(_, size)| size == 4)?;
        listing::follow(word, at, halves)
    }

    fn relocation_name(&self, kind: u32) -> Option<&'static str> {
        fixups::relocation_name(kind)
    }
}
