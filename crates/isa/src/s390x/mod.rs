//! SystemZ, from z10 to z17.

mod fixups;
mod operand;
mod pool;

use seaway_object::dwarf::{Cfi, FrameConventions};
use seaway_object::{Datum, Endian, Format, Object, System, elf};

pub use fixups::{modifier, relative_operand};
pub use operand::SystemZOperand;

use crate::syntax::{BuildAttributes, Cursor, Dialect, Fault, Host, Problem, Result};
use crate::table::{Decoder, Pending, Reader, Row, Table, Word};
use crate::{
    Architecture, DataReference, Decoded, FeatureList, Features, GnuOption, Machine, Takes,
};

/// The instructions.
pub static TABLE: Table<SystemZOperand> = {
    use SystemZOperand::*;
    const Z10: u8 = 0;
    const Z196: u8 = 1;
    const ZEC12: u8 = 2;
    const Z13: u8 = 3;
    const Z14: u8 = 4;
    const Z15: u8 = 5;
    const Z16: u8 = 6;
    const Z17: u8 = 7;
    const GNU: u8 = GNU_AS.ilog2() as u8;
    include!(concat!(env!("OUT_DIR"), "/s390x.rs"))
};

/// A constant for each row of the [`TABLE`].
pub mod rows {
    include!(concat!(env!("OUT_DIR"), "/s390x_rows.rs"));
}
static DECODER: Decoder<SystemZOperand> = Decoder::new(&TABLE);

/// The names of each CPU, from the oldest. Each has the instructions of those before it, and its
/// place here is the feature of its own.
const CPUS: [&[&str]; 8] = [
    &[
        "z10", "arch8", "generic", "z900", "z990", "z9-109", "z9-ec", "arch5", "arch6", "arch7",
        "g5", "g6", "arch3",
    ],
    &["z196", "arch9"],
    &["zEC12", "arch10"],
    &["z13", "arch11"],
    &["z14", "arch12"],
    &["z15", "arch13"],
    &["z16", "arch14"],
    &["z17", "arch15"],
];

/// Set among the features once `.machinemode`, which LLVM lacks, shows that the text is written for
/// GNU as. There `%v0` to `%v15` also name the floating-point registers, and gcc relies on it.
const GNU_DIALECT: u64 = 1 << 63;

/// Set among the features where GNU as is followed. For it a register is just its number.
const GNU_AS: u64 = 1 << 62;

// The features that only options of GNU as choose: `-m31`, and `-mzarch` rather than `-mesa`.
const MODE_31: usize = 0;
const ZARCH: usize = 1;

/// The architecture.
pub static S390X: Architecture = Architecture {
    names: &["s390x", "systemz"],
    systems: &[System::Linux, System::Bare],
    cpus: || CPUS.concat(),
    default_cpu: "z17",
    fullest_cpu: "z17",
    features: FeatureList::NONE,
    open: |settings| {
        Box::new(SystemZ {
            features: features(settings.cpu).unwrap_or(1),
            dialect: if settings.gnu { GNU_DIALECT | GNU_AS } else { 0 },
            is_31_bit: settings.features.get(MODE_31) == Some(true),
            uses_high_halves: settings.features.get(ZARCH) == Some(true),
            ..SystemZ::default()
        })
    },
    recognise: |file| (file.machine == elf::EM_S390).then_some("z17"),
    gnu_option: |option| match option {
        "-m31" | "-m64" => Some(GnuOption::Features(Features::only(MODE_31, option == "-m31"))),
        "-mzarch" | "-mesa" => {
            Some(GnuOption::Features(Features::only(ZARCH, option == "-mzarch")))
        }
        "-mregnames" | "-mno-regnames" | "-mwarn-areg-zero" => Some(GnuOption::Harmless),
        _ => option.strip_prefix("-march=").map(|cpu| match cpu.split('+').next() {
            Some("all") => GnuOption::Cpu("z17"),
            name => GnuOption::Cpu(name.unwrap_or(cpu)),
        }),
    },
};

/// SystemZ's flavour of ELF.
pub const FORMAT: Format =
    Format::new(elf::EM_S390, 8, Endian::Big, |Datum { size, relative, .. }| {
        Some(match (size, relative) {
            (1, false) => elf::R_390_8,
            (2, false) => elf::R_390_16,
            (4, false) => elf::R_390_32,
            (8, false) => elf::R_390_64,
            (2, true) => elf::R_390_PC16,
            (4, true) => elf::R_390_PC32,
            (8, true) => elf::R_390_PC64,
            _ => return None,
        })
    });

/// What its unwind tables share.
pub const FRAMES: FrameConventions = FrameConventions {
    code_align: 1,
    data_align: -8,
    return_register: 14,
    initial: &[Cfi::DefCfa(15, 160)],
};

/// The same in 31-bit code, whose frames hold registers of 32 bits.
const FRAMES_31: FrameConventions =
    FrameConventions { data_align: -4, initial: &[Cfi::DefCfa(15, 96)], ..FRAMES };

static DIALECT: Dialect = {
    let mut dialect = Dialect::new(b'#');
    dialect.square_brackets = true;
    dialect.data = &[(".word", 2)];
    dialect.suffixes = fixups::SUFFIXES;
    dialect
};

/// The features of a CPU, for [`Row::is_in`].
pub fn features(cpu: &str) -> Option<u64> {
    let is_it = |names: &&[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(cpu));
    CPUS.iter().position(is_it).map(|level| (2 << level) - 1)
}

/// Appends an instruction's bytes.
#[inline]
pub fn emit(row: &Row, word: Word, bytes: &mut Vec<u8>) {
    Endian::Big.push(bytes, word as u64, row.size.into());
}

#[derive(Default)]
struct SystemZ {
    features: u64,
    /// What `.machine push` saved.
    saved: Vec<u64>,
    /// Some of [`GNU_DIALECT`] and [`GNU_AS`].
    dialect: u64,
    is_31_bit: bool,
    /// Whether the code counts on registers of 64 bits, which a 31-bit object must say.
    uses_high_halves: bool,
    attributes: BuildAttributes,
    pending: Vec<Pending>,
    pool: pool::Pool,
}

/// For GNU as a string that is all of a `.byte` is its characters. It has no escapes, but `""`.
fn characters(text: &mut Cursor, host: &mut dyn Host) -> Result {
    loop {
        let unclosed = text.expected("a string that is closed");
        let length = text.lexeme_length();
        let [b'"', inner @ .., b'"'] = &text.rest()[..length.min(text.rest().len())] else {
            return Err(unclosed);
        };
        host.bytes().extend(inner);
        let goes_on = text.peek_ahead(length) == b'"';
        text.advance(length);
        if !goes_on {
            return Ok(());
        }
        host.bytes().push(b'"');
    }
}

impl SystemZ {
    fn is_gnu(&self) -> bool {
        self.dialect & GNU_AS != 0
    }

    /// `.insn FORMAT, OPCODE, OPERAND...`
    fn raw_instruction(&mut self, text: &mut Cursor, host: &mut dyn Host) -> Result {
        let (start, unknown) = (text.offset(), text.expected("a format such as `rre` or `rxy`"));
        let format = format!(".{}", text.word());
        TABLE.find(&format).ok_or(unknown)?;
        text.expect(b',')?;
        host.mark_instruction();
        self.instruction(&format, start, text, host)
    }

    /// `.machinemode MODE`. Each mode takes every instruction of the CPU.
    fn choose_mode(&mut self, text: &mut Cursor) -> Result {
        self.dialect |= GNU_DIALECT;
        let unknown = text.expected("`zarch`, `esa`, `push` or `pop`");
        match text.name() {
            Ok("zarch") => self.uses_high_halves = true,
            Ok("zarch_nohighgprs" | "esa" | "push" | "pop") => {}
            _ => return Err(unknown),
        }
        Ok(())
    }

    /// `.machine CPU[+FACILITY...]`, `.machine push` or `.machine pop`
    fn choose_cpu(&mut self, text: &mut Cursor) -> Result {
        let at = text.offset();
        let mut parts = text.skip_statement().trim_matches('"').split('+');
        self.features = match parts.next().unwrap_or_default() {
            "push" => {
                self.saved.push(self.features);
                self.features
            }
            "pop" => {
                self.saved.pop().ok_or_else(|| Fault::new(at, "there was no `.machine push`"))?
            }
            "all" => (1 << CPUS.len()) - 1,
            cpu => features(cpu)
                .ok_or(Problem::Expected("`push`, `pop` or a CPU from `z10` to `z17`").at(at))?,
        };
        for facility in parts {
            self.features |= match facility {
                "htm" => features("zEC12"),
                "vx" => features("z13"),
                "nohtm" | "novx" => Some(0),
                _ => None,
            }
            .ok_or_else(|| Fault::new(at, format!("unknown facility `{facility}`")))?;
        }
        Ok(())
    }
}

impl Machine for SystemZ {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn format(&self) -> Format {
        if !self.is_31_bit {
            return FORMAT;
        }
        let flags = if self.uses_high_halves { elf::EF_S390_HIGH_GPRS } else { 0 };
        Format { address_size: 4, flags, ..FORMAT }
    }

    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result {
        let mut reader = Reader::new(text, host, self.features | self.dialect, &mut self.pending);
        let (row, bits) = TABLE.parse(word, start, &mut reader)?;
        reader.revise_open(|value, at, host| self.pool.enter(value, at, host));
        reader.commit(row.size);
        emit(row, bits, host.bytes());
        Ok(())
    }

    fn directive(&mut self, name: &str, text: &mut Cursor, host: &mut dyn Host) -> Option<Result> {
        Some(match name {
            ".insn" => self.raw_instruction(text, host),
            ".machine" => self.choose_cpu(text),
            ".machinemode" => self.choose_mode(text),
            ".ltorg" => self.pool.write(text.offset(), host),
            ".byte" if text.peek() == b'"' && self.is_gnu() => characters(text, host),
            ".gnu_attribute" => self.attributes.read_gnu(text, host),
            _ => return None,
        })
    }

    fn data_relocation(&self, reference: DataReference) -> Option<(u32, Takes)> {
        reference
            .plain(FORMAT)
            .or_else(|| fixups::marked_datum(reference.datum, reference.modifier))
    }

    fn code_padding(&self) -> fn(&mut [u8]) {
        // `nopr %r7`
        |gap| gap.fill(0x07)
    }

    fn frame_conventions(&self) -> FrameConventions {
        if self.is_31_bit { FRAMES_31 } else { FRAMES }
    }

    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16> {
        // GNU as counts these straight on, against the ABI, and glibc's objects are made with it.
        let mut ahead = *text;
        if let Some((group @ (b'f' | b'v'), number)) =
            operand::register_after(0, &mut ahead).filter(|_| self.is_gnu())
        {
            *text = ahead;
            return Ok(u16::from(number) + if group == b'f' { 16 } else { 0 });
        }
        let (group, number) = operand::named_register(text)
            .or_else(|| operand::register_after(0, text))
            .or_else(|| operand::nickname(text))
            .ok_or_else(|| text.expected("a register"))?;
        // Of each eight floating-point registers, the even ones come first.
        let shuffled = number & 8 | (number & 1) << 2 | (number & 6) >> 1;
        Ok(u16::from(match group {
            b'r' => number,
            b'c' => 32 + number,
            b'a' => 48 + number,
            _ if number < 16 => 16 + shuffled,
            _ => 68 + shuffled,
        }))
    }

    fn finish(&mut self, object: &mut Object) {
        if self.is_gnu() {
            fixups::mark_distances_to_the_got(object);
        }
        self.attributes.add_as_gnu(object);
    }

    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool {
        out.size = [2, 4, 4, 6][usize::from(bytes.first().map_or(0, |first| first >> 6))];
        bytes
            .get(..out.size)
            .is_some_and(|bytes| DECODER.decode(Endian::Big.read(bytes).into(), self.features, out))
    }

    fn relocation_name(&self, kind: u32) -> Option<&'static str> {
        fixups::relocation_name(kind)
    }
}
