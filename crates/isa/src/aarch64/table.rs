//! The rows. Most are for 64-bit integers and doubles, and [`Row::on_words`] and
//! [`Row::on_singles`] give their narrower forms.

#![allow(missing_docs, reason = "each row is its own description")]

use super::Field::{self, *};
use super::Row;

const XD: Field = Register('x', 0);
const XN: Field = Register('x', 5);
const XM: Field = Register('x', 16);
const XA: Field = Register('x', 10);
const WD: Field = Register('w', 0);
const WN: Field = Register('w', 5);
const WM: Field = Register('w', 16);
const DD: Field = Register('d', 0);
const DN: Field = Register('d', 5);
const DM: Field = Register('d', 16);
const BD: Field = Vector { at: 0, size: 0, bytes: 16 };
const BN: Field = Vector { at: 5, size: 0, bytes: 16 };
const BM: Field = Vector { at: 16, size: 0, bytes: 16 };
const FD: Field = Vector { at: 0, size: 3, bytes: 16 };
const FN: Field = Vector { at: 5, size: 3, bytes: 16 };
const FM: Field = Vector { at: 16, size: 3, bytes: 16 };
const VD: Field = Register('v', 0);
const VN: Field = Register('v', 5);
const QD: Field = Register('q', 0);
const AMOUNT: Field = Unsigned { at: 10, width: 6, scale: 0 };
const IMM12: Field = Unsigned { at: 10, width: 12, scale: 0 };
const IMM16: Field = Unsigned { at: 5, width: 16, scale: 0 };
const HALF: Field = Unsigned { at: 21, width: 2, scale: 4 };
const RIGHT_COUNT: Field = Unsigned { at: 16, width: 6, scale: 0 };
const WORD_COUNT: Field = Unsigned { at: 16, width: 5, scale: 0 };
const PAIR_OFFSET: Field = Signed { at: 15, width: 7, scale: 3 };
const NEAR: Field = Label { at: 5, width: 19 };
const FAR: Field = Label { at: 0, width: 26 };

pub(super) const fn row(
    name: &'static str,
    syntax: &'static str,
    bits: u32,
    given: &[Field],
) -> Row {
    let mut fields = [None; 5];
    fields.split_at_mut(given.len()).0.copy_from_slice(given);
    Row { name, syntax, bits, fields }
}

macro_rules! rows {
    ($all:ident: $($constant:ident $bits:literal $name:literal $syntax:literal [$($field:expr),*];)*) => {
        $(pub const $constant: Row = row($name, $syntax, $bits, &[$($field),*]);)*
        #[cfg(test)]
        pub(super) const $all: &[Row] = &[$($constant),*];
    };
}

// Those that have a form on words.
rows! { INTEGERS:
    ADD              0x8b000000 "add"    "%, %, %, % #%"     [XD, XN, XM, Shift, AMOUNT];
    SUB              0xcb000000 "sub"    "%, %, %, % #%"     [XD, XN, XM, Shift, AMOUNT];
    AND              0x8a000000 "and"    "%, %, %, % #%"     [XD, XN, XM, Shift, AMOUNT];
    ORR              0xaa000000 "orr"    "%, %, %, % #%"     [XD, XN, XM, Shift, AMOUNT];
    EOR              0xca000000 "eor"    "%, %, %, % #%"     [XD, XN, XM, Shift, AMOUNT];
    ADD_IMMEDIATE    0x91000000 "add"    "%, %, #%"          [Pointer(0), Pointer(5), IMM12];
    SUB_IMMEDIATE    0xd1000000 "sub"    "%, %, #%"          [Pointer(0), Pointer(5), IMM12];
    ADD_PAGES        0x91400000 "add"    "%, %, #%, lsl #12" [Pointer(0), Pointer(5), IMM12];
    SUB_PAGES        0xd1400000 "sub"    "%, %, #%, lsl #12" [Pointer(0), Pointer(5), IMM12];
    AND_PATTERN      0x92000000 "and"    "%, %, #%"          [Pointer(0), XN, Pattern];
    ORR_PATTERN      0xb2000000 "orr"    "%, %, #%"          [Pointer(0), XN, Pattern];
    EOR_PATTERN      0xd2000000 "eor"    "%, %, #%"          [Pointer(0), XN, Pattern];
    MOV              0xaa0003e0 "mov"    "%, %"              [XD, XM];
    MOVZ             0xd2800000 "movz"   "%, #%, lsl #%"     [XD, IMM16, HALF];
    MOVN             0x92800000 "movn"   "%, #%, lsl #%"     [XD, IMM16, HALF];
    MOVK             0xf2800000 "movk"   "%, #%, lsl #%"     [XD, IMM16, HALF];
    MUL              0x9b007c00 "mul"    "%, %, %"           [XD, XN, XM];
    MSUB             0x9b008000 "msub"   "%, %, %, %"        [XD, XN, XM, XA];
    SDIV             0x9ac00c00 "sdiv"   "%, %, %"           [XD, XN, XM];
    UDIV             0x9ac00800 "udiv"   "%, %, %"           [XD, XN, XM];
    LSL              0x9ac02000 "lsl"    "%, %, %"           [XD, XN, XM];
    LSR              0x9ac02400 "lsr"    "%, %, %"           [XD, XN, XM];
    ASR              0x9ac02800 "asr"    "%, %, %"           [XD, XN, XM];
    ROR              0x9ac02c00 "ror"    "%, %, %"           [XD, XN, XM];
    RBIT             0xdac00000 "rbit"   "%, %"              [XD, XN];
    CLZ              0xdac01000 "clz"    "%, %"              [XD, XN];
    CMP              0xeb00001f "cmp"    "%, %"              [XN, XM];
    CMP_IMMEDIATE    0xf100001f "cmp"    "%, #%"             [Pointer(5), IMM12];
    CMN_IMMEDIATE    0xb100001f "cmn"    "%, #%"             [Pointer(5), IMM12];
    CSEL             0x9a800000 "csel"   "%, %, %, %"        [XD, XN, XM, Condition(12)];
    CSINC            0x9a800400 "csinc"  "%, %, %, %"        [XD, XN, XM, Condition(12)];
    CBZ              0xb4000000 "cbz"    "%, %"              [XD, NEAR];
    CBNZ             0xb5000000 "cbnz"   "%, %"              [XD, NEAR];
}

// Those that have a form on singles.
rows! { FLOATS:
    FADD             0x1e602800 "fadd"   "%, %, %"           [DD, DN, DM];
    FSUB             0x1e603800 "fsub"   "%, %, %"           [DD, DN, DM];
    FMUL             0x1e600800 "fmul"   "%, %, %"           [DD, DN, DM];
    FDIV             0x1e601800 "fdiv"   "%, %, %"           [DD, DN, DM];
    FNEG             0x1e614000 "fneg"   "%, %"              [DD, DN];
    FABS             0x1e60c000 "fabs"   "%, %"              [DD, DN];
    FSQRT            0x1e61c000 "fsqrt"  "%, %"              [DD, DN];
    FRINTN           0x1e644000 "frintn" "%, %"              [DD, DN];
    FRINTP           0x1e64c000 "frintp" "%, %"              [DD, DN];
    FRINTM           0x1e654000 "frintm" "%, %"              [DD, DN];
    FRINTZ           0x1e65c000 "frintz" "%, %"              [DD, DN];
    FMOV             0x1e604000 "fmov"   "%, %"              [DD, DN];
    FCMP             0x1e602000 "fcmp"   "%, %"              [DN, DM];
    FCSEL            0x1e600c00 "fcsel"  "%, %, %, %"        [DD, DN, DM, Condition(12)];
    FADD_VECTORS     0x4e60d400 "fadd"   "%, %, %"           [FD, FN, FM];
    FSUB_VECTORS     0x4ee0d400 "fsub"   "%, %, %"           [FD, FN, FM];
    FMUL_VECTORS     0x6e60dc00 "fmul"   "%, %, %"           [FD, FN, FM];
    FDIV_VECTORS     0x6e60fc00 "fdiv"   "%, %, %"           [FD, FN, FM];
    FSQRT_VECTOR     0x6ee1f800 "fsqrt"  "%, %"              [FD, FN];
    FCMEQ_VECTORS    0x4e60e400 "fcmeq"  "%, %, %"           [FD, FN, FM];
    FCMGT_VECTORS    0x6ee0e400 "fcmgt"  "%, %, %"           [FD, FN, FM];
}

// Those that have either form, and both at once.
rows! { CONVERSIONS:
    SCVTF            0x9e620000 "scvtf"  "%, %"              [DD, XN];
    UCVTF            0x9e630000 "ucvtf"  "%, %"              [DD, XN];
    FCVTZS           0x9e780000 "fcvtzs" "%, %"              [XD, DN];
    FCVTZU           0x9e790000 "fcvtzu" "%, %"              [XD, DN];
}

// Those that have only both at once.
rows! { CASTS:
    FMOV_BITS        0x9e670000 "fmov"   "%, %"              [DD, XN];
    FMOV_OUT         0x9e660000 "fmov"   "%, %"              [XD, DN];
}

// The rest.
rows! { OTHERS:
    ADD_TO_POINTER   0x8b206000 "add"    "%, %, %, uxtx"     [Pointer(0), Pointer(5), XM];
    SUB_FROM_POINTER 0xcb206000 "sub"    "%, %, %, uxtx"     [Pointer(0), Pointer(5), XM];
    CMP_POINTER      0xeb20601f "cmp"    "%, %, uxtx"        [Pointer(5), XM];
    SMULH            0x9b407c00 "smulh"  "%, %, %"           [XD, XN, XM];
    UMULH            0x9bc07c00 "umulh"  "%, %, %"           [XD, XN, XM];
    LSL_IMMEDIATE    0xd3400000 "lsl"    "%, %, #%"          [XD, XN, LeftCount(6)];
    LSR_IMMEDIATE    0xd340fc00 "lsr"    "%, %, #%"          [XD, XN, RIGHT_COUNT];
    ASR_IMMEDIATE    0x9340fc00 "asr"    "%, %, #%"          [XD, XN, RIGHT_COUNT];
    LSL_WORD         0x53000000 "lsl"    "%, %, #%"          [WD, WN, LeftCount(5)];
    LSR_WORD         0x53007c00 "lsr"    "%, %, #%"          [WD, WN, WORD_COUNT];
    ASR_WORD         0x13007c00 "asr"    "%, %, #%"          [WD, WN, WORD_COUNT];
    EXTR             0x93c00000 "extr"   "%, %, %, #%"       [XD, XN, XM, AMOUNT];
    EXTR_WORD        0x13800000 "extr"   "%, %, %, #%"       [WD, WN, WM, Unsigned { at: 10, width: 5, scale: 0 }];
    SXTB             0x93401c00 "sxtb"   "%, %"              [XD, WN];
    SXTH             0x93403c00 "sxth"   "%, %"              [XD, WN];
    SXTW             0x93407c00 "sxtw"   "%, %"              [XD, WN];
    SXTB_WORD        0x13001c00 "sxtb"   "%, %"              [WD, WN];
    SXTH_WORD        0x13003c00 "sxth"   "%, %"              [WD, WN];
    REV              0xdac00c00 "rev"    "%, %"              [XD, XN];
    REV_WORD         0x5ac00800 "rev"    "%, %"              [WD, WN];

    B                0x14000000 "b"      "%"                 [FAR];
    BL               0x94000000 "bl"     "%"                 [FAR];
    B_IF             0x54000000 "b."     "%\t%"              [Condition(0), NEAR];
    BR               0xd61f0000 "br"     "%"                 [XN];
    BLR              0xd63f0000 "blr"    "%"                 [XN];
    RET              0xd65f03c0 "ret"    ""                  [];
    NOP              0xd503201f "nop"    ""                  [];
    DMB              0xd5033bbf "dmb"    "ish"               [];
    LDAXR            0xc85ffc00 "ldaxr"  "%, [%]"            [XD, Pointer(5)];
    LDAXR_WORD       0x885ffc00 "ldaxr"  "%, [%]"            [WD, Pointer(5)];
    STLXR            0xc800fc00 "stlxr"  "%, %, [%]"         [WM, XD, Pointer(5)];
    STLXR_WORD       0x8800fc00 "stlxr"  "%, %, [%]"         [WM, WD, Pointer(5)];
    UDF              0x00000000 "udf"    "#%"                [Unsigned { at: 0, width: 16, scale: 0 }];

    ADR              0x10000000 "adr"    "%, %"              [XD, Split];
    ADRP             0x90000000 "adrp"   "%, %"              [XD, Linked];
    ADRP_GOT         0x90000000 "adrp"   "%, :got:%"         [XD, Linked];
    ADRP_THREAD      0x90000000 "adrp"   "%, :gottprel:%"    [XD, Linked];
    ADD_LOW          0x91000000 "add"    "%, %, :lo12:%"     [XD, XN, Linked];
    LDR_GOT          0xf9400000 "ldr"    "%, [%, :got_lo12:%]" [XD, XN, Linked];
    LDR_THREAD       0xf9400000 "ldr"    "%, [%, :gottprel_lo12:%]" [XD, XN, Linked];
    MRS_THREAD       0xd53bd040 "mrs"    "%, tpidr_el0"      [XD];
    PUSH_PAIR        0xa9800000 "stp"    "%, %, [%, #%]!"    [XD, XA, Pointer(5), PAIR_OFFSET];
    POP_PAIR         0xa8c00000 "ldp"    "%, %, [%], #%"     [XD, XA, Pointer(5), PAIR_OFFSET];
    PUSH_FLOATS      0x6d800000 "stp"    "%, %, [%, #%]!"    [DD, Register('d', 10), Pointer(5), PAIR_OFFSET];
    POP_FLOATS       0x6cc00000 "ldp"    "%, %, [%], #%"     [DD, Register('d', 10), Pointer(5), PAIR_OFFSET];

    FCVT_NARROW      0x1e624000 "fcvt"   "%, %"              [Register('s', 0), DN];
    FCVT_WIDEN       0x1e22c000 "fcvt"   "%, %"              [DD, Register('s', 5)];
    AND_VECTORS      0x4e201c00 "and"    "%, %, %"           [BD, BN, BM];
    BIC_VECTORS      0x4e601c00 "bic"    "%, %, %"           [BD, BN, BM];
    ORR_VECTORS      0x4ea01c00 "orr"    "%, %, %"           [BD, BN, BM];
    EOR_VECTORS      0x6e201c00 "eor"    "%, %, %"           [BD, BN, BM];
    BSL_VECTORS      0x6e601c00 "bsl"    "%, %, %"           [BD, BN, BM];
    TBL              0x4e000000 "tbl"    "%, {%}, %"         [BD, BN, BM];
    EXT              0x6e000000 "ext"    "%, %, %, #%"       [BD, BN, BM, Unsigned { at: 11, width: 4, scale: 0 }];
    CNT              0x0e205800 "cnt"    "%.8b, %.8b"        [VD, VN];
    ADDV             0x0e31b800 "addv"   "%, %.8b"           [Register('b', 0), VN];
    MOVI             0x4f00e400 "movi"   "%, #%"             [BD, Byte];
    INS_NINTH_BYTE   0x6e034400 "ins"    "%.b[1], %.b[8]"    [VD, VN];
    INS_HIGH_HALF    0x4e181c00 "ins"    "%.d[1], %"         [VD, XN];
    DUP_FLOAT        0x4e080400 "dup"    "%, %.d[0]"         [FD, VN];
    DUP_SINGLE       0x4e040400 "dup"    "%.4s, %.s[0]"      [VD, VN];
}

/// A load or a store, in each way of addressing.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// A base, and an offset that is a multiple of the size.
    pub scaled: Row,
    /// A base and a small offset.
    pub unscaled: Row,
    /// A base and an index.
    pub indexed: Row,
    /// A base, and an index that counts elements.
    pub shifted: Row,
}

/// The top two bits are the base-2 logarithm of the size, but for a vector.
const fn transfer(
    name: &'static str,
    unscaled: &'static str,
    bits: u32,
    register: Field,
) -> Transfer {
    let scale = if matches!(register, Register('q', _)) { 4 } else { (bits >> 30) as u8 };
    let by_size = [
        "%, [%, %, lsl #0]",
        "%, [%, %, lsl #1]",
        "%, [%, %, lsl #2]",
        "%, [%, %, lsl #3]",
        "%, [%, %, lsl #4]",
    ];
    Transfer {
        scaled: row(
            name,
            "%, [%, #%]",
            bits | 0x0100_0000,
            &[register, Pointer(5), Unsigned { at: 10, width: 12, scale }],
        ),
        unscaled: row(
            unscaled,
            "%, [%, #%]",
            bits,
            &[register, Pointer(5), Signed { at: 12, width: 9, scale: 0 }],
        ),
        indexed: row(name, "%, [%, %]", bits | 0x0020_6800, &[register, Pointer(5), XM]),
        shifted: row(
            name,
            by_size[scale as usize],
            bits | 0x0020_7800,
            &[register, Pointer(5), XM],
        ),
    }
}

/// For a signed and an unsigned byte, half and word, a doubleword, a single, a double and a vector.
pub static LOADS: [Transfer; 10] = [
    transfer("ldrsb", "ldursb", 0x38800000, XD),
    transfer("ldrb", "ldurb", 0x38400000, WD),
    transfer("ldrsh", "ldursh", 0x78800000, XD),
    transfer("ldrh", "ldurh", 0x78400000, WD),
    transfer("ldrsw", "ldursw", 0xb8800000, XD),
    transfer("ldr", "ldur", 0xb8400000, WD),
    transfer("ldr", "ldur", 0xf8400000, XD),
    transfer("ldr", "ldur", 0xbc400000, Register('s', 0)),
    transfer("ldr", "ldur", 0xfc400000, DD),
    transfer("ldr", "ldur", 0x3cc00000, QD),
];

/// For a signed byte and a signed half, into a word.
pub static SIGNED_WORD_LOADS: [Transfer; 2] =
    [transfer("ldrsb", "ldursb", 0x38c00000, WD), transfer("ldrsh", "ldursh", 0x78c00000, WD)];

/// For a byte, a half, a word, a doubleword, a single, a double and a vector.
pub static STORES: [Transfer; 7] = [
    transfer("strb", "sturb", 0x38000000, WD),
    transfer("strh", "sturh", 0x78000000, WD),
    transfer("str", "stur", 0xb8000000, WD),
    transfer("str", "stur", 0xf8000000, XD),
    transfer("str", "stur", 0xbc000000, Register('s', 0)),
    transfer("str", "stur", 0xfc000000, DD),
    transfer("str", "stur", 0x3c800000, QD),
];
