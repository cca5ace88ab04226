//! The operands that name a wave's state and what it sends: `hwreg`, `sendmsg`, `gpr_idx`, and
//! the version of `s_version`.

use std::ops::RangeInclusive;

use super::{Number, Packed};
use crate::amdgpu::gpu::Set::{self, *};
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::amdgpu::words::{Field, bits};
use crate::syntax::{Fault, Problem, Result};

/// Names after a common prefix, each with its number and the instruction sets that have it.
/// The first that fits a number is printed.
struct Names(&'static str, &'static [(&'static str, u32, RangeInclusive<Set>)]);

impl Names {
    fn of(&self, number: u32, set: Set) -> Option<String> {
        let entry = self.1.iter().find(|entry| entry.1 == number && entry.2.contains(&set))?;
        Some([self.0, entry.0].concat())
    }

    /// Takes one of the names, if one is next.
    fn read(&self, reader: &mut Reader) -> Result<Option<u32>> {
        let word = reader.text.peek_word();
        let mut entries = self.1.iter().filter(|entry| word.strip_prefix(self.0) == Some(entry.0));
        if let Some(entry) = entries.clone().find(|entry| entry.2.contains(&reader.gpu.set)) {
            reader.text.advance(word.len());
            return Ok(Some(entry.1));
        }
        let missing =
            || Fault::new(reader.text.offset(), format!("{} has no `{word}`", reader.gpu.name));
        entries.next().map_or(Ok(None), |_| Err(missing()))
    }

    /// Takes a name, or a number that fits a field.
    fn read_or_number(&self, reader: &mut Reader, field: Field) -> Result<u32> {
        self.read(reader)?.map_or_else(|| Number::unsigned(field.width).read(reader), Ok)
    }
}

#[rustfmt::skip]
const REGISTERS: Names = Names("HW_REG_", &[
    ("WAVE_MODE",              1,  Gfx1200..=Gfx1200),
    ("MODE",                   1,  Gfx600..=Gfx1200),
    ("WAVE_STATUS",            2,  Gfx1200..=Gfx1200),
    ("STATUS",                 2,  Gfx600..=Gfx1200),
    ("TRAPSTS",                3,  Gfx600..=Gfx1150),
    ("HW_ID",                  4,  Gfx600..=Gfx950),
    ("WAVE_STATE_PRIV",        4,  Gfx1200..=Gfx1200),
    ("STATE_PRIV",             4,  Gfx1200..=Gfx1200),
    ("WAVE_GPR_ALLOC",         5,  Gfx1200..=Gfx1200),
    ("GPR_ALLOC",              5,  Gfx600..=Gfx1200),
    ("WAVE_LDS_ALLOC",         6,  Gfx1200..=Gfx1200),
    ("LDS_ALLOC",              6,  Gfx600..=Gfx1200),
    ("IB_STS",                 7,  Gfx600..=Gfx1200),
    ("PERF_SNAPSHOT_DATA",     10, Gfx1200..=Gfx1200),
    ("PERF_SNAPSHOT_PC_LO",    11, Gfx1200..=Gfx1200),
    ("PERF_SNAPSHOT_PC_HI",    12, Gfx1200..=Gfx1200),
    ("SH_MEM_BASES",           15, Gfx900..=Gfx1150),
    ("PERF_SNAPSHOT_DATA1",    15, Gfx1200..=Gfx1200),
    ("TBA_LO",                 16, Gfx900..=Gfx1030),
    ("PERF_SNAPSHOT_DATA2",    16, Gfx1200..=Gfx1200),
    ("TBA_HI",                 17, Gfx900..=Gfx1030),
    ("WAVE_EXCP_FLAG_PRIV",    17, Gfx1200..=Gfx1200),
    ("EXCP_FLAG_PRIV",         17, Gfx1200..=Gfx1200),
    ("TMA_LO",                 18, Gfx900..=Gfx1030),
    ("PERF_SNAPSHOT_PC_LO",    18, Gfx1100..=Gfx1150),
    ("WAVE_EXCP_FLAG_USER",    18, Gfx1200..=Gfx1200),
    ("EXCP_FLAG_USER",         18, Gfx1200..=Gfx1200),
    ("TMA_HI",                 19, Gfx900..=Gfx1030),
    ("PERF_SNAPSHOT_PC_HI",    19, Gfx1100..=Gfx1150),
    ("WAVE_TRAP_CTRL",         19, Gfx1200..=Gfx1200),
    ("TRAP_CTRL",              19, Gfx1200..=Gfx1200),
    ("XCC_ID",                 20, Gfx942..=Gfx950),
    ("FLAT_SCR_LO",            20, Gfx1010..=Gfx1150),
    ("WAVE_SCRATCH_BASE_LO",   20, Gfx1200..=Gfx1200),
    ("SCRATCH_BASE_LO",        20, Gfx1200..=Gfx1200),
    ("SQ_PERF_SNAPSHOT_DATA",  21, Gfx942..=Gfx950),
    ("FLAT_SCR_HI",            21, Gfx1010..=Gfx1150),
    ("WAVE_SCRATCH_BASE_HI",   21, Gfx1200..=Gfx1200),
    ("SCRATCH_BASE_HI",        21, Gfx1200..=Gfx1200),
    ("SQ_PERF_SNAPSHOT_DATA1", 22, Gfx942..=Gfx950),
    ("XNACK_MASK",             22, Gfx1010..=Gfx1010),
    ("SQ_PERF_SNAPSHOT_PC_LO", 23, Gfx942..=Gfx950),
    ("WAVE_HW_ID1",            23, Gfx1200..=Gfx1200),
    ("HW_ID1",                 23, Gfx1010..=Gfx1200),
    ("HW_ID",                  23, Gfx1010..=Gfx1030),
    ("SQ_PERF_SNAPSHOT_PC_HI", 24, Gfx942..=Gfx950),
    ("WAVE_HW_ID2",            24, Gfx1200..=Gfx1200),
    ("HW_ID2",                 24, Gfx1010..=Gfx1200),
    ("POPS_PACKER",            25, Gfx1010..=Gfx1030),
    ("WAVE_SCHED_MODE",        26, Gfx1200..=Gfx1200),
    ("PERF_SNAPSHOT_DATA",     27, Gfx1100..=Gfx1150),
    ("SHADER_CYCLES",          29, Gfx1030..=Gfx1150),
    ("SHADER_CYCLES_LO",       29, Gfx1200..=Gfx1200),
    ("SHADER_CYCLES_HI",       30, Gfx1200..=Gfx1200),
    ("WAVE_DVGPR_ALLOC_LO",    31, Gfx1200..=Gfx1200),
    ("DVGPR_ALLOC_LO",         31, Gfx1200..=Gfx1200),
    ("WAVE_DVGPR_ALLOC_HI",    32, Gfx1200..=Gfx1200),
    ("DVGPR_ALLOC_HI",         32, Gfx1200..=Gfx1200),
]);

const REGISTER: Field = bits(0, 5);
const OFFSET: Field = bits(6, 10);
/// It holds one less than the number of bits.
const WIDTH: Field = bits(11, 15);

/// `hwreg(HW_REG_MODE, 4, 2)`, or `{id: HW_REG_MODE, offset: 4, size: 2}`.
pub static HWREG: Packed = Packed { read: read_hwreg, print: print_hwreg };

fn read_hwreg(reader: &mut Reader) -> Result<u32> {
    let (register, mut offset, mut width);
    (offset, width) = (0, 32);
    if reader.eat_call("hwreg") {
        register = REGISTERS.read_or_number(reader, REGISTER)?;
        if reader.text.eat(b',') {
            offset = reader.constant_in(0, 31)?;
            reader.text.expect(b',')?;
            width = reader.constant_in(1, 32)?;
        }
        reader.text.expect(b')')?;
    } else if reader.text.eat(b'{') {
        let mut id = None;
        while id.is_none() || reader.text.eat(b',') {
            let part = reader.choice(&["id", "offset", "size"], "`id`, `offset` or `size`")?;
            reader.text.expect(b':')?;
            id = id.or(Some(0));
            match part {
                0 => id = Some(REGISTERS.read_or_number(reader, REGISTER)?),
                1 => offset = reader.constant_in(0, 31)?,
                _ => width = reader.constant_in(1, 32)?,
            }
        }
        reader.text.expect(b'}')?;
        register = id.unwrap_or_default();
    } else {
        return reader.raw16();
    }
    Ok(WIDTH.put(OFFSET.put(register, offset as u32), width as u32 - 1))
}

fn print_hwreg(printer: &mut Printer, word: u32) -> Option<()> {
    let number = REGISTER.get(word);
    let name = REGISTERS.of(number, printer.gpu.set).unwrap_or_else(|| number.to_string());
    match (OFFSET.get(word), WIDTH.get(word) + 1) {
        (0, 32) => write!(printer, "hwreg({name})"),
        (offset, width) => write!(printer, "hwreg({name}, {offset}, {width})"),
    }
    Some(())
}

#[rustfmt::skip]
const MESSAGES: Names = Names("MSG_", &[
    ("INTERRUPT",          1,   Gfx600..=Gfx1200),
    ("GS",                 GS,  Gfx600..=Gfx1030),
    ("HS_TESSFACTOR",      2,   Gfx1100..=Gfx1200),
    ("GS_DONE",            GS_DONE, Gfx600..=Gfx1030),
    ("DEALLOC_VGPRS",      3,   Gfx1100..=Gfx1200),
    ("SAVEWAVE",           4,   Gfx803..=Gfx1030),
    ("STALL_WAVE_GEN",     5,   Gfx900..=Gfx1150),
    ("HALT_WAVES",         6,   Gfx900..=Gfx1150),
    ("ORDERED_PS_DONE",    7,   Gfx900..=Gfx1030),
    ("EARLY_PRIM_DEALLOC", 8,   Gfx900..=Gfx1030),
    ("GS_ALLOC_REQ",       9,   Gfx900..=Gfx1200),
    ("GET_DOORBELL",       10,  Gfx900..=Gfx1030),
    ("GET_DDID",           11,  Gfx1010..=Gfx1030),
    ("SYSMSG",             SYSTEM, Gfx600..=Gfx1200),
    ("RTN_GET_DOORBELL",   128, Gfx1100..=Gfx1200),
    ("RTN_GET_DDID",       129, Gfx1100..=Gfx1200),
    ("RTN_GET_TMA",        130, Gfx1100..=Gfx1200),
    ("RTN_GET_REALTIME",   131, Gfx1100..=Gfx1200),
    ("RTN_SAVE_WAVE",      132, Gfx1100..=Gfx1200),
    ("RTN_GET_TBA",        133, Gfx1100..=Gfx1200),
    ("RTN_GET_TBA_TO_PC",  134, Gfx1100..=Gfx1200),
    ("RTN_GET_SE_AID_ID",  135, Gfx1200..=Gfx1200),
]);
const GS: u32 = 2;
const GS_DONE: u32 = 3;
const SYSTEM: u32 = 15;

#[rustfmt::skip]
const GEOMETRY_OPERATIONS: Names = Names("GS_OP_", &[
    ("NOP",      0, Gfx600..=Gfx1030),
    ("CUT",      1, Gfx600..=Gfx1030),
    ("EMIT",     2, Gfx600..=Gfx1030),
    ("EMIT_CUT", 3, Gfx600..=Gfx1030),
]);

#[rustfmt::skip]
const SYSTEM_OPERATIONS: Names = Names("SYSMSG_OP_", &[
    ("ECC_ERR_INTERRUPT", 1, Gfx600..=Gfx1200),
    ("REG_RD",            2, Gfx600..=Gfx1200),
    ("HOST_TRAP_ACK",     3, Gfx600..=Gfx803),
    ("TTRACE_PC",         4, Gfx600..=Gfx1200),
]);

/// `sendmsg(MSG_GS, GS_OP_EMIT, 1)`
pub static MESSAGE: Packed = Packed { read: read_message, print: print_message };

/// The fields of a message, its operation and its stream. From gfx11 on the first has it all.
fn message_fields(set: Set) -> [Field; 3] {
    if set < Gfx1100 {
        [bits(0, 3), bits(4, 6), bits(8, 9)]
    } else {
        [bits(0, 7), Field::NONE, Field::NONE]
    }
}

fn operations(message: u32, set: Set) -> Option<&'static Names> {
    match message {
        GS | GS_DONE if set < Gfx1100 => Some(&GEOMETRY_OPERATIONS),
        SYSTEM => Some(&SYSTEM_OPERATIONS),
        _ => None,
    }
}

fn operation_name(message: u32, operation: u32, set: Set) -> Option<String> {
    operations(message, set)?.of(operation, set).filter(|_| (message, operation) != (GS, 0))
}

fn has_streams(message: u32, operation: u32) -> bool {
    message != SYSTEM && operation != 0
}

fn read_message(reader: &mut Reader) -> Result<u32> {
    if !reader.eat_call("sendmsg") {
        return reader.raw16();
    }
    let set = reader.gpu.set;
    let at = reader.text.offset();
    let named = MESSAGES.read(reader)?;
    let id = message_fields(set)[0];
    let message = named.map_or_else(|| Number::unsigned(id.width).read(reader), Ok)?;
    let (mut operation, mut stream) = (None, None);
    if reader.text.eat(b',') {
        let names = operations(message, set).unwrap_or(&Names("", &[]));
        operation = Some(names.read_or_number(reader, bits(4, 6))?);
        if reader.text.eat(b',') {
            stream = Some(Number::unsigned(2).read(reader)?);
        }
    }
    reader.text.expect(b')')?;
    // A message that is given by its number is taken on trust.
    let rule = match (operations(message, set), operation) {
        _ if named.is_none() => None,
        (Some(_), None) => Some("this message needs an operation"),
        (None, Some(_)) => Some("this message takes no operation"),
        (_, Some(operation)) if operation_name(message, operation, set).is_none() => {
            Some("this message has no such operation")
        }
        (_, Some(operation)) if stream.is_some() && !has_streams(message, operation) => {
            Some("this operation takes no stream")
        }
        _ => None,
    };
    let word = message | operation.unwrap_or(0) << 4 | stream.unwrap_or(0) << 8;
    rule.map_or(Ok(word), |rule| Err(Problem::Rule(rule).at(at)))
}

fn print_message(printer: &mut Printer, word: u32) -> Option<()> {
    let set = printer.gpu.set;
    let fields = message_fields(printer.gpu.set);
    let [message, operation, stream] = fields.map(|field| field.get(word));
    match (MESSAGES.of(message, set), operation_name(message, operation, set)) {
        (Some(name), Some(what)) if has_streams(message, operation) => {
            write!(printer, "sendmsg({name}, {what}, {stream})");
        }
        (Some(name), Some(what)) if stream == 0 => write!(printer, "sendmsg({name}, {what})"),
        (Some(name), None) if operations(message, set).is_none() && operation | stream == 0 => {
            write!(printer, "sendmsg({name})");
        }
        _ if fields.iter().fold(word, |rest, field| field.put(rest, 0)) == 0 => {
            write!(printer, "sendmsg({message}, {operation}, {stream})");
        }
        _ => write!(printer, "{word}"),
    }
    Some(())
}

const INDEXED: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

/// `gpr_idx(SRC0, DST)`
pub static INDEXING: Packed = Packed {
    read: |reader| {
        if !reader.eat_call("gpr_idx") {
            return Number::unsigned(4).read(reader);
        }
        let mut modes = 0;
        while !reader.text.eat(b')') {
            if modes != 0 {
                reader.text.expect(b',')?;
            }
            let at = reader.text.offset();
            let mode = 1 << reader.choice(&INDEXED, "`SRC0`, `SRC1`, `SRC2` or `DST`")?;
            if modes & mode != 0 {
                return Err(Problem::Rule("this operand is named twice").at(at));
            }
            modes |= mode;
        }
        Ok(modes)
    },
    print: |printer, modes| {
        let names = (0..4).filter(|place| modes >> place & 1 != 0).map(|place| INDEXED[place]);
        (modes < 16).then(|| write!(printer, "gpr_idx({})", names.collect::<Vec<_>>().join(",")))
    },
};

/// The symbols that `s_version` is written with: four versions, and three flags.
pub const VERSION_SYMBOLS: [(&str, u32); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// `UC_VERSION_GFX11 | UC_VERSION_W32_BIT`
pub static VERSION: Packed = Packed {
    read: |reader| Number::either(16).read(reader),
    print: |printer, word| {
        if word & 0x1f00 != 0 {
            write!(printer, "{word:#x}");
            return Some(());
        }
        let (versions, flags) = VERSION_SYMBOLS.split_at(4);
        let version = versions.iter().find(|version| version.1 == word & 0xff);
        let mut text =
            version.map_or_else(|| (word & 0xff).to_string(), |version| version.0.into());
        for (index, (flag, _)) in flags.iter().filter(|flag| word & flag.1 != 0).enumerate() {
            text = if index == 0 { format!("{text}|{flag}") } else { format!("({text})|{flag}") };
        }
        printer.write(&text);
        Some(())
    },
};
