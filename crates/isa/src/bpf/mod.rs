//! BPF, versions 1 to 4, in both byte orders.

mod gnu;
mod operand;

use seaway_object::dwarf::FrameConventions;
use seaway_object::elf::{self, R_BPF_64_32, R_BPF_64_64, R_BPF_NONE};
use seaway_object::{Datum, Format, System};

pub use operand::{BpfOperand, CONSTANT};
pub use seaway_object::Endian;

use crate::syntax::{Cursor, Dialect, Host, Problem, Result};
use crate::table::{Decoder, Pending, Reader, Row, Table, Word};
use crate::{
    Architecture, DataReference, Decoded, FeatureList, Features, GnuOption, Machine, Settings,
    Takes, relocation_name,
};

/// The instructions.
pub static TABLE: Table<BpfOperand> = {
    use BpfOperand::*;
    const ANY: u8 = 0;
    include!(concat!(env!("OUT_DIR"), "/bpf.rs"))
};

/// A constant for each row of the [`TABLE`].
pub mod rows {
    include!(concat!(env!("OUT_DIR"), "/bpf_rows.rs"));
}
static DECODER: Decoder<BpfOperand> = Decoder::new(&TABLE);

/// Little-endian BPF.
pub static LITTLE: Architecture = Architecture {
    names: &["bpfel", "bpf"],
    systems: &[System::Linux, System::Bare],
    cpus: || vec!["v1", "v2", "v3", "v4", "generic"],
    default_cpu: "v4",
    fullest_cpu: "v4",
    features: FeatureList::NONE,
    open: |settings| Box::new(Bpf::new(settings, Endian::Little)),
    recognise: |file| {
        (file.machine == elf::EM_BPF && file.endian == Endian::Little).then_some("v4")
    },
    gnu_option: |option| match option {
        "-EL" => Some(GnuOption::Target("bpfel")),
        "-EB" => Some(GnuOption::Target("bpfeb")),
        "-mdialect=pseudoc" | "-mdialect=normal" => {
            Some(GnuOption::Features(Features::only(PSEUDO_C, option.ends_with('c'))))
        }
        "-mno-relax" => Some(GnuOption::Harmless),
        _ => option.strip_prefix("-misa-spec=").map(GnuOption::Cpu),
    },
};

/// Big-endian BPF.
pub static BIG: Architecture = Architecture {
    names: &["bpfeb"],
    open: |settings| Box::new(Bpf::new(settings, Endian::Big)),
    recognise: |file| (file.machine == elf::EM_BPF && file.endian == Endian::Big).then_some("v4"),
    ..LITTLE
};

const R_BPF_64_ABS64: u32 = 2;
const R_BPF_64_ABS32: u32 = 3;
const R_BPF_64_NODYLD32: u32 = 4;

/// The unnamed feature of `-mdialect=pseudoc`.
const PSEUDO_C: usize = 0;

static DIALECT: Dialect = dialect();
/// For GNU as `;` starts a comment.
static GNU_DIALECT: Dialect = dialect().with_comment(b';');

const fn dialect() -> Dialect {
    let mut dialect = Dialect::new(b'#');
    dialect.data = &[(".half", 2), (".word", 4), (".dword", 8)];
    dialect.assignments = false;
    dialect.signed_distances = true;
    dialect
}

/// BPF's flavour of ELF.
pub fn format(endian: Endian) -> Format {
    let data_relocation = |datum| match datum {
        Datum { size: 8, relative: false, .. } => Some(R_BPF_64_ABS64),
        Datum { size: 4, relative: false, .. } => Some(R_BPF_64_ABS32),
        _ => None,
    };
    Format { explicit_addends: false, ..Format::new(elf::EM_BPF, 8, endian, data_relocation) }
}

/// Appends an instruction's bytes.
#[inline]
pub fn emit(row: &Row, word: Word, endian: Endian, bytes: &mut Vec<u8>) {
    if row.size == 16 {
        bytes.extend_from_slice(&reorder((word >> 64) as u64, endian).to_be_bytes());
    }
    bytes.extend_from_slice(&reorder(word as u64, endian).to_be_bytes());
}

/// Turns eight bytes from the table's big-endian order into `endian`, or back.
#[inline]
fn reorder(bits: u64, endian: Endian) -> u64 {
    let [op, registers, a, b, c, d, e, f] = bits.to_be_bytes();
    match endian {
        Endian::Big => bits,
        Endian::Little => u64::from_be_bytes([op, registers.rotate_left(4), b, a, f, e, d, c]),
    }
}

struct Bpf {
    endian: Endian,
    /// Whether `;` starts a comment.
    is_gnu: bool,
    /// Whether a statement has shown that the text is written in the kernel's way.
    is_kernels: bool,
    pending: Vec<Pending>,
}

impl Bpf {
    fn new(settings: Settings, endian: Endian) -> Self {
        let is_gnu = settings.gnu && settings.features.get(PSEUDO_C) != Some(true);
        Self { endian, is_gnu, is_kernels: false, pending: Vec::new() }
    }
}

/// Goes back to the statement after a `;` that was skipped as a comment, if there is one since
/// `start`. In the kernel's way of writing it never starts one.
fn resume_after_semicolon(start: usize, text: &mut Cursor) {
    let mut plain = Cursor::new(text.text(), start, &DIALECT);
    plain.skip_statement();
    if plain.peek() == b';' {
        text.rewind(plain.offset());
        text.advance(1);
    }
}

impl Machine for Bpf {
    fn dialect(&self) -> &'static Dialect {
        if self.is_gnu { &GNU_DIALECT } else { &DIALECT }
    }

    fn format(&self) -> Format {
        format(self.endian)
    }

    fn instruction(
        &mut self,
        word: &str,
        start: usize,
        text: &mut Cursor,
        host: &mut dyn Host,
    ) -> Result {
        // The kernel's statements mostly start with a register or with `*`.
        if word.len() > 1
            && !word.as_bytes()[1].is_ascii_digit()
            && let forms @ [_, ..] = gnu::forms(word, *text)
        {
            let mut reader = Reader::new(text, host, 1 | gnu::OPERANDS, &mut self.pending);
            let (row, bits) = gnu::parse(word, forms, &mut reader)?;
            reader.commit(row.size);
            emit(row, bits, self.endian, host.bytes());
            return Ok(());
        }
        text.rewind(start);
        let mut reader = Reader::new(text, host, 1, &mut self.pending);
        let (row, bits) = TABLE.parse_from(0, start, &mut reader).map_err(|fault| {
            let is_about_the_start =
                fault.at == start && fault.problem.to_string().starts_with("expected");
            if is_about_the_start { unknown_start(word).at(start) } else { fault }
        })?;
        reader.commit(row.size);
        emit(row, bits, self.endian, host.bytes());
        self.is_kernels |= !matches!(word, "call" | "exit");
        if self.is_gnu && self.is_kernels {
            resume_after_semicolon(start, text);
        }
        Ok(())
    }

    fn data_relocation(&self, reference: DataReference) -> Option<(u32, Takes)> {
        // BTF names code and variables by their offsets, which a loader must leave alone.
        let wanted =
            elf::SHF_ALLOC | if reference.private { elf::SHF_EXECINSTR } else { elf::SHF_WRITE };
        match reference.plain(self.format())? {
            (R_BPF_64_ABS32, takes) if reference.section_flags & wanted == wanted => {
                Some((R_BPF_64_NODYLD32, takes))
            }
            plain => Some(plain),
        }
    }

    fn code_padding(&self) -> fn(&mut [u8]) {
        // `goto +0`
        |gap| gap.rchunks_exact_mut(8).for_each(|instruction| instruction[0] = 0x05)
    }

    fn frame_conventions(&self) -> FrameConventions {
        FrameConventions { code_align: 8, data_align: -4, return_register: 11, initial: &[] }
    }

    fn dwarf_register(&self, text: &mut Cursor) -> Result<u16> {
        operand::register(text, b'r').or_else(|_| gnu::register(text)).map(u16::from)
    }

    fn decode(&self, bytes: &[u8], out: &mut Decoded) -> bool {
        let (halves, _) = bytes.as_chunks::<8>();
        let half = |bytes: &[u8; 8]| Word::from(reorder(u64::from_be_bytes(*bytes), self.endian));
        if let [first @ [0x18, ..], second, ..] = halves {
            out.size = 16;
            if DECODER.decode(half(first) << 64 | half(second), 1, out) {
                return true;
            }
        }
        out.size = 8;
        halves.first().is_some_and(|first| DECODER.decode(half(first), 1, out))
    }

    fn relocation_name(&self, kind: u32) -> Option<&'static str> {
        relocation_name!(kind; R_BPF_NONE R_BPF_64_64 R_BPF_64_ABS64 R_BPF_64_ABS32 R_BPF_64_NODYLD32 R_BPF_64_32)
    }
}

fn unknown_start(word: &str) -> Problem {
    let keywords = "if goto gotol gotox may_goto call callx exit lock store_release ld_pseudo";
    let help = match seaway_source::nearest_name(word, keywords.split(' ')) {
        Some(keyword) => format!("did you mean `{keyword}`?"),
        None => format!("a statement starts with a register, with `*` or with one of: {keywords}"),
    };
    let message = if word.is_empty() {
        "expected an instruction".to_owned()
    } else {
        format!("`{word}` is neither a register nor a keyword")
    };
    Problem::new(message).with_help(help)
}
