//! The names of registers, rounding modes and major opcodes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::syntax::Cursor;

/// The convention's names for `x0` to `x31`.
pub const INTEGERS: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
];

/// Its names for `f0` to `f31`.
pub const FLOATS: [&str; 32] = [
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2",
    "fa3", "fa4", "fa5", "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9",
    "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
];

/// By their numbers. Two are reserved.
pub const ROUNDING_MODES: [&str; 8] = ["rne", "rtz", "rdn", "rup", "rmm", "", "", "dyn"];

/// By bits 6 to 2 of an instruction.
#[rustfmt::skip]
pub const OPCODES: [&str; 32] = [
    "LOAD",   "LOAD_FP",  "CUSTOM_0", "MISC_MEM", "OP_IMM", "AUIPC", "OP_IMM_32", "",
    "STORE",  "STORE_FP", "CUSTOM_1", "AMO",      "OP",     "LUI",   "OP_32",     "",
    "MADD",   "MSUB",     "NMSUB",    "NMADD",    "OP_FP",  "OP_V",  "CUSTOM_2",  "",
    "BRANCH", "JALR",     "",         "JAL",      "SYSTEM", "OP_VE", "CUSTOM_3",  "",
];

/// Takes one of some names, and gives its place among them.
pub fn one_of(names: &[&str], text: &mut Cursor) -> Option<u8> {
    names.iter().position(|name| !name.is_empty() && text.eat_word(name)).map(|at| at as u8)
}

/// Takes an integer register, if one is next.
#[inline]
pub fn integer_register(text: &mut Cursor) -> Option<u8> {
    let Some((index, length)) = text.peek_index(1) else {
        return one_of(&INTEGERS[..5], text).or_else(|| text.eat_word("fp").then_some(8));
    };
    let number = match (text.peek().to_ascii_lowercase(), index) {
        (b'x', ..32) => index,
        (b't', ..3) => 5 + index,
        (b't', ..7) => 25 + index,
        (letter, _) => saved_or_argument(letter, index)?,
    };
    text.advance(length);
    Some(number)
}

/// Takes a float register, if one is next.
#[inline]
pub fn float_register(text: &mut Cursor) -> Option<u8> {
    if !text.peek().eq_ignore_ascii_case(&b'f') {
        return None;
    }
    let (number, length) = match (text.peek_ahead(1).to_ascii_lowercase(), text.peek_index(2)) {
        (b'0'..=b'9', _) => text.peek_index(1).filter(|&(index, _)| index < 32)?,
        (b't', Some((index @ ..8, length))) => (index, length),
        (b't', Some((index @ ..12, length))) => (20 + index, length),
        (letter, Some((index, length))) => (saved_or_argument(letter, index)?, length),
        _ => return None,
    };
    text.advance(length);
    Some(number)
}

/// Takes a vector register, if one is next.
pub fn vector_register(text: &mut Cursor) -> Option<u8> {
    let (number, length) = text.peek_index(1).filter(|&(it, _)| text.peek() == b'v' && it < 32)?;
    text.advance(length);
    Some(number)
}

/// These have the same numbers in both classes.
fn saved_or_argument(letter: u8, index: u8) -> Option<u8> {
    match (letter, index) {
        (b'a', ..8) => Some(10 + index),
        (b's', ..2) => Some(8 + index),
        (b's', ..12) => Some(16 + index),
        _ => None,
    }
}

/// Whether a register of either class is next.
pub fn is_register(mut text: Cursor) -> bool {
    integer_register(&mut text).or_else(|| float_register(&mut text)).is_some()
}

/// Control and status registers: a number, and the names of those from there on. `-` is none.
const STATUS_RUNS: &[(u16, &str)] = &[
    (0x001, "fflags frm fcsr - - - - vstart vxsat vxrm - - - - vcsr - ssp - - - seed - jvt"),
    (0x100, "sstatus - - - sie stvec scounteren - - - senvcfg"),
    (0x120, "scountinhibit"),
    (0x140, "sscratch sepc scause stval sip"),
    (0x14d, "stimecmp sctrctl sctrstatus siselect sireg sireg2 sireg3 - sireg4 sireg5 sireg6"),
    (0x15c, "stopei - - sctrdepth"),
    (0x180, "satp srmcfg"),
    (0x200, "vsstatus - - - vsie vstvec"),
    (0x240, "vsscratch vsepc vscause vstval vsip"),
    (0x24d, "vstimecmp vsctrctl - vsiselect vsireg vsireg2 vsireg3 - vsireg4 vsireg5 vsireg6"),
    (0x25c, "vstopei"),
    (0x280, "vsatp"),
    (0x300, "mstatus misa medeleg mideleg mie mtvec mcounteren - mvien mvip menvcfg"),
    (0x320, "mcountinhibit mcyclecfg minstretcfg"),
    (0x340, "mscratch mepc mcause mtval mip - - - - - mtinst mtval2 - - mctrctl"),
    (0x350, "miselect mireg mireg2 mireg3 - mireg4 mireg5 mireg6 - - - - mtopei"),
    (0x3a0, "pmpcfg0 - pmpcfg2 - pmpcfg4 - pmpcfg6 - pmpcfg8 - pmpcfg10 - pmpcfg12 - pmpcfg14"),
    (0x5a8, "scontext"),
    (0x600, "hstatus - hedeleg hideleg hie htimedelta hcounteren hgeie hvien hvictl henvcfg"),
    (0x643, "htval hip hvip hviprio1 hviprio2 - - htinst"),
    (0x680, "hgatp"),
    (0x6a8, "hcontext"),
    (0x740, "mnscratch mnepc mncause - mnstatus - - mseccfg"),
    (0x7a0, "tselect tdata1 tdata2 tdata3 tinfo tcontrol - - mcontext - mscontext"),
    (0x7b0, "dcsr dpc dscratch0 dscratch1"),
    (0xb00, "mcycle - minstret"),
    (0xc00, "cycle time instret"),
    (0xc20, "vl vtype vlenb"),
    (0xda0, "scountovf"),
    (0xdb0, "stopi"),
    (0xe12, "hgeip"),
    (0xeb0, "vstopi"),
    (0xf11, "mvendorid marchid mimpid mhartid mconfigptr"),
    (0xfb0, "mtopi"),
];

/// Those with an index: the number that index 0 has or would have, the name, and the indices.
const STATUS_ARRAYS: &[(u16, &str, std::ops::Range<u16>)] = &[
    (0x10c, "sstateen", 0..4),
    (0x30c, "mstateen", 0..4),
    (0x320, "mhpmevent", 3..32),
    (0x3b0, "pmpaddr", 0..64),
    (0x60c, "hstateen", 0..4),
    (0xb00, "mhpmcounter", 3..32),
    (0xc00, "hpmcounter", 3..32),
];

/// Names that are read and never printed: those of earlier drafts, and of the high halves of RV32.
#[rustfmt::skip]
const STATUS_SPELLINGS: &[(&str, u16)] = &[
    ("ustatus", 0x000), ("uie", 0x004), ("utvec", 0x005), ("uscratch", 0x040), ("uepc", 0x041),
    ("ucause", 0x042), ("utval", 0x043), ("ubadaddr", 0x043), ("uip", 0x044), ("sedeleg", 0x102),
    ("sideleg", 0x103), ("sbadaddr", 0x143), ("sptbr", 0x180), ("mstatush", 0x310),
    ("mbadaddr", 0x343), ("pmpcfg1", 0x3a1), ("pmpcfg3", 0x3a3), ("dscratch", 0x7b2),
    ("mcycleh", 0xb80), ("minstreth", 0xb82), ("cycleh", 0xc80), ("timeh", 0xc81), ("instreth", 0xc82),
];

/// The name of each control and status register that has one.
pub static STATUS_REGISTERS: LazyLock<BTreeMap<u16, String>> = LazyLock::new(|| {
    let runs = STATUS_RUNS.iter().flat_map(|&(first, names)| (first..).zip(names.split(' ')));
    let singles = runs.filter(|&(_, name)| name != "-").map(|(at, name)| (at, name.to_owned()));
    let arrays = STATUS_ARRAYS.iter().flat_map(|(first, name, indices)| {
        indices.clone().map(move |index| (first + index, format!("{name}{index}")))
    });
    singles.chain(arrays).collect()
});

/// Takes the name of a control and status register, if one is next.
pub fn status_register(text: &mut Cursor) -> Option<u16> {
    let word = text.peek_word();
    let printed = STATUS_REGISTERS.iter().map(|(&number, name)| (name.as_str(), number));
    let mut all = printed.chain(STATUS_SPELLINGS.iter().copied());
    let (_, number) = all.find(|(name, _)| name.eq_ignore_ascii_case(word))?;
    text.advance(word.len());
    Some(number)
}
