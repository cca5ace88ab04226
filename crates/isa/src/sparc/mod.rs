//! SPARC V8 and V9, with LEON, VIS and the Niagaras.

mod cpus;
mod fixups;
mod listing;
mod names;
mod operand;
mod synthetic;
mod value;

use seaway_object::dwarf::{Cfi, FrameConventions};
use seaway_object::{Endian, Format, Object, System, elf};

use cpus::{GNU, GNU9, LATER, PIC, UA2005, V9, V9_OPERAND, VIS, VIS2, VIS4, WIDE, has};
pub use cpus::{features, printed};
pub use fixups::{Modifier, call_fixup, modifier};
pub use operand::SparcOperand;

use crate::syntax::{BuildAttributes, Cursor, Dialect, Expr, Host, Product, Result};
use crate::table::{Decoder, Pending, Reader, Table, Word};
use crate::{
    Architecture, DataReference, Decoded, FeatureList, GnuOption, Halves, Machine, Operand,
    Settings, Takes,
};

/// The instructions.
pub static TABLE: Table<SparcOperand> = {
    use SparcOperand::*;
    use cpus::*;
    include!(concat!(env!("OUT_DIR"), "/sparc.rs"))
};

/// A constant for each row of the [`TABLE`].
pub mod rows {
    include!(concat!(env!("OUT_DIR"), "/sparc_rows.rs"));
}
static DECODER: Decoder<SparcOperand> = Decoder::new(&TABLE);

/// `%xcc`, the condition codes of 64 bits.
pub const XCC: Operand = Operand::Register(2);
/// The same for 32 bits.
pub const ICC: Operand = Operand::Register(0);

/// SPARC with addresses of 32 bits.
pub static SPARC32: Architecture = Architecture {
    names: &["sparc"],
    systems: &[System::Linux, System::Bare],
    cpus: || cpus::CPUS.iter().flat_map(|(_, names)| names.iter().copied()).collect(),
    default_cpu: "v8",
    fullest_cpu: "gr740",
    features: FeatureList::NONE,
    open: |settings| Box::new(Sparc::new(settings, false)),
    recognise: |file| match file.machine {
        elf::EM_SPARC => Some("gr740"),
        elf::EM_SPARC32PLUS => Some("niagara7"),
        _ => None,
    },
    gnu_option: |option| match option {
        "-32" | "--32" => Some(GnuOption::Target("sparc")),
        "-64" | "--64" => Some(GnuOption::Target("sparcv9")),
        "-s"
        | "-sq"
        | "-q"
        | "-relax"
        | "-no-relax"
        | "-undeclared-regs"
        | "-no-undeclared-regs"
        | "--undeclared-regs"
        | "--no-undeclared-regs"
        | "--relax"
        | "--no-relax"
        | "-sparc"
        | "-bump"
        | "-EB"
        | "-TSO"
        | "-PSO"
        | "-RMO"
        | "--enforce-aligned-data"
        | "--dcti-couples-detect" => Some(GnuOption::Harmless),
        "-EL" | "--little-endian-data" => Some(GnuOption::Unsupported("little-endian SPARC")),
        _ => match option.trim_start_matches('-').strip_prefix("xarch=") {
            Some(cpu) if cpu.starts_with("v9") => Some(GnuOption::AtLeast(cpu, Some("sparcv9"))),
            Some(cpu) if cpu.starts_with('v') => Some(GnuOption::AtLeast(cpu, Some("sparc"))),
            cpu => cpu.or(option.strip_prefix("-A")).map(|cpu| GnuOption::AtLeast(cpu, None)),
        },
    },
};

/// SPARC with addresses of 64 bits.
pub static SPARC64: Architecture = Architecture {
    names: &["sparcv9", "sparc64"],
    default_cpu: "v9",
    fullest_cpu: "niagara7",
    features: FeatureList::NONE,
    open: |settings| Box::new(Sparc::new(settings, true)),
    recognise: |file| (file.machine == elf::EM_SPARCV9).then_some("niagara7"),
    ..SPARC32
};

/// The flavour of ELF of 64-bit SPARC.
pub const FORMAT: Format = Format::new(elf::EM_SPARCV9, 8, Endian::Big, fixups::datum);

/// What its unwind tables share. The stack pointer lies 2047 bytes below the stack.
pub const FRAMES: FrameConventions = FrameConventions {
    code_align: 1,
    data_align: -8,
    return_register: 15,
    initial: &[Cfi::DefCfa(14, 2047)],
};

const NOP: u32 = 0x0100_0000;

const fn dialect(data: &'static [(&'static str, u8)]) -> Dialect {
    let mut dialect = Dialect::new(b'!');
    dialect.data = data;
    dialect
}

#[rustfmt::skip]
static DIALECTS: [Dialect; 2] = [
    dialect(&[(".word", 4), (".half", 2), (".xword", 8), (".uaword", 4), (".uahalf", 2), (".uaxword", 8), (".nword", 4)]),
    dialect(&[(".word", 4), (".half", 2), (".xword", 8), (".uaword", 4), (".uahalf", 2), (".uaxword", 8), (".nword", 8)]),
];

/// Appends an instruction's bytes.
#[inline]
pub fn emit(word: Word, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(&(word as u32).to_be_bytes());
}

struct Sparc {
    features: u64,
    /// The features of the instructions so far. GNU as marks an object with these alone.
    used: u64,
    /// Whether a CPU was named.
    is_named: bool,
    attributes: BuildAttributes,
    pending: Vec<Pending>,
    /// Whether the last instruction compared floats on V8, where no branch on that may follow at once.
    has_just_compared: bool,
}

impl Sparc {
    fn new(
        Settings { cpu, is_named, position_independent, gnu, .. }: Settings,
        is_wide: bool,
    ) -> Self {
        // Without a CPU, GNU as takes whatever the text has.
        let cpu = if gnu && !is_named { "niagara7" } else { cpu };
        let least = features(if is_wide { "v9" } else { "v8" });
        let features = features(cpu).unwrap_or(0) | least.unwrap_or(0);
        let switches = u64::from(is_wide) << WIDE
            | u64::from(position_independent) << PIC
            | u64::from(gnu) << GNU;
        // GNU as has the window instructions of UltraSPARC 2005 on every V9.
        let of_gnu = if gnu && has(features, V9) { 1 << GNU9 | 1 << UA2005 } else { 0 };
        Self {
            features: features | switches | of_gnu,
            used: if gnu { 0 } else { features },
            is_named,
            attributes: BuildAttributes::default(),
            pending: Vec::new(),
            has_just_compared: false,
        }
    }

    /// Whether the code may run on a V8: the CPU is one, or nothing so far has asked for more.
    fn may_be_v8(&self) -> bool {
        !self.has(V9) || !self.is_named && self.format().machine == elf::EM_SPARC
    }

    fn has(&self, feature: u8) -> bool {
        has(self.features, feature)
    }
}

fn is_float_comparison(word: Word) -> bool {
    const OP_AND_OP3: Word = 0xc1f8_0000;
    word & OP_AND_OP3 == rows::FCMPS.bits & OP_AND_OP3
}

fn is_float_branch(word: Word) -> bool {
    const OP_AND_OP2: Word = 0xc1c0_0000;
    word & OP_AND_OP2 == rows::FBE_LABEL22.bits & OP_AND_OP2
}

fn wait_for_comparison(at: usize, host: &mut dyn Host) {
    host.warn(at, "V8 cannot branch right after comparing floats, so a `nop` was put between");
    emit(NOP.into(), host.bytes());
}

/// `.register %gN, #scratch`, `#ignore` or a name. Linkers do without the symbol that it stands for.
fn declare_register(text: &mut Cursor) -> Result {
    let unknown = text.expected("`%g2`, `%g3`, `%g6` or `%g7`");
    names::integer_register(text)
        .filter(|number| matches!(number, 2 | 3 | 6 | 7))
        .ok_or(unknown)?;
    text.expect(b',')?;
    if text.eat_word("#scratch") || text.eat_word("#ignore") {
        Ok(())
    } else {
        text.name().map(drop)
    }
}

impl Machine for Sparc {
    fn dialect(&self) -> &'static Dialect {
        &DIALECTS[usize::from(self.has(WIDE))]
    }

    fn format(&self) -> Format {
        // Each of these features implies those before it.
        let later = self.used & !(1 << UA2005) & ((2 << VIS4) - 1);
        let is_used = |feature: u8| later >> feature != 0;
        let needs_v9 = [UA2005, LATER, V9_OPERAND, GNU9].map(|it| has(self.used, it));
        let is_v9 = is_used(V9) || self.has(V9) && needs_v9.contains(&true);
        let flag = |feature, flag| if is_used(feature) { flag } else { 0 };
        let flags = flag(VIS, elf::EF_SPARC_SUN_US1) | flag(VIS2, elf::EF_SPARC_SUN_US3);
        let narrow = Format { machine: elf::EM_SPARC, address_size: 4, ..FORMAT };
        match (self.has(WIDE), is_v9) {
            (true, _) => Format { flags, ..FORMAT },
            (false, true) => Format {
                machine: elf::EM_SPARC32PLUS,
                flags: flags | elf::EF_SPARC_32PLUS,
                ..narrow
            },
            (false, false) => narrow,
        }
    }

    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result {
        let follows_comparison = std::mem::take(&mut self.has_just_compared);
        let is_gnu = self.has(GNU);
        let size = 1 + usize::from(self.has(WIDE));
        let natural = || {
            let names = synthetic::NATURAL.iter().find(|names| names[0].eq_ignore_ascii_case(word));
            TABLE.find(names?[size])
        };
        let mut reader = Reader::new(text, host, self.features, &mut self.pending);
        let Some(first) = TABLE.find(word).or_else(natural) else {
            self.used |= u64::from(!word.eq_ignore_ascii_case("set")) << V9_OPERAND;
            return match synthetic::MNEMONICS.iter().find(|known| known.eq_ignore_ascii_case(word))
            {
                Some(mnemonic) => synthetic::assemble(mnemonic, start, &mut reader),
                None => Err(TABLE.unknown(word, synthetic::MNEMONICS).at(start)),
            };
        };
        let must_wait = follows_comparison && is_float_branch(TABLE.rows[first].bits);
        // For GNU as, a `.` in the branch's target is the place of the `nop`.
        if must_wait && !is_gnu {
            wait_for_comparison(start, reader.host);
        }
        let (row, bits) = TABLE.parse_from(first, start, &mut reader)?;
        self.used |= 1 << row.feature | reader.features & 1 << V9_OPERAND;
        if must_wait && is_gnu {
            wait_for_comparison(start, reader.host);
        }
        reader.commit(4);
        emit(bits, host.bytes());
        self.has_just_compared =
            is_float_comparison(bits) && self.may_be_v8() && host.product() != Product::Statements;
        Ok(())
    }

    fn directive(&mut self, name: &str, text: &mut Cursor, host: &mut dyn Host) -> Option<Result> {
        match name {
            ".gnu_attribute" => Some(self.attributes.read_gnu(text, host)),
            ".register" => Some(declare_register(text)),
            // These are hints to Sun's optimizing assembler.
            ".proc" | ".empty" | ".optim" => {
                text.skip_statement();
                Some(Ok(()))
            }
            _ => None,
        }
    }

    fn data_item(&self, text: &mut Cursor, host: &mut dyn Host) -> Result<Expr> {
        if text.peek() != b'%' {
            return text.expression(host);
        }
        match fixups::DATA_MODIFIERS.iter().position(|(name, ..)| text.eat_word(name)) {
            Some(index) => value::bracketed(index as u8 + 1, text, host),
            None => Err(text.expected("an expression, or a modifier such as `%r_disp32`")),
        }
    }

    fn data_relocation(&self, reference: DataReference) -> Option<(u32, Takes)> {
        let Some(index) = usize::from(reference.modifier).checked_sub(1) else {
            return reference.plain(FORMAT);
        };
        let &(_, size, relocation, takes) = fixups::DATA_MODIFIERS.get(index)?;
        (size == reference.datum.size && !reference.datum.relative).then_some((relocation, takes))
    }

    fn code_padding(&self) -> fn(&mut [u8]) {
        |gap| gap.rchunks_exact_mut(4).for_each(|word| word.copy_from_slice(&NOP.to_be_bytes()))
    }

    fn frame_conventions(&self) -> FrameConventions {
        match self.has(WIDE) {
            true => FRAMES,
            false => FrameConventions { data_align: -4, initial: &[Cfi::DefCfa(14, 0)], ..FRAMES },
        }
    }

    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16> {
        // Here the `%` may be left out.
        let marked = format!("%{}", text.peek_word());
        if let Some(number) = names::integer_register(&mut Cursor::new(&marked, 0, self.dialect()))
        {
            text.word();
            return Ok(number.into());
        }
        match names::numbered_register("%f", 64, text) {
            Some(number @ ..32) => Ok(32 + u16::from(number)),
            Some(number) => Ok(56 + u16::from(number) / 2),
            None => value::register(text).map(u16::from),
        }
    }

    fn finish(&mut self, object: &mut Object) {
        self.attributes.add_as_gnu(object);
        fixups::move_offsets(object);
        if self.has(GNU) {
            fixups::reach_locals_directly(object, self.has(PIC));
        }
    }

    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool {
        out.size = 4;
        let features = printed(self.features);
        bytes
            .first_chunk()
            .is_some_and(|&word| DECODER.decode(u32::from_be_bytes(word).into(), features, out))
    }

    fn follow(&self, bytes: &[u8], _: u64, halves: &mut Halves, out: &mut Decoded) -> Option<u64> {
        listing::follow(u32::from_be_bytes(*bytes.first_chunk()?), halves, out)
    }

    fn relocation_name(&self, kind: u32) -> Option<&'static str> {
        fixups::relocation_name(kind)
    }
}
