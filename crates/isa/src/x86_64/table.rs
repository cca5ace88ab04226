//! The instructions. A vector row serves both its SSE form and its AVX form.

use super::Size;

/// One instruction.
#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    /// The mnemonic, without a size, a condition or a leading `v`.
    pub name: &'static str,
    /// Its operands and how they are encoded.
    pub format: Format,
    /// The mandatory prefix, or zero.
    pub prefix: u8,
    /// The opcode after its escape bytes, as in `0x0f38_40`.
    pub opcode: u32,
}

/// The operands of an instruction, destination first. `r` is a general register, `x` a vector
/// register, `m` memory and `i` a constant. A number in a variant goes in the ModRM byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// No operands.
    Bare,
    /// `r, r/m` or `m, r` or `r/m, i`
    Arithmetic(u8),
    /// As `Arithmetic`, and a register takes any 64-bit constant.
    Move,
    /// `r/m, r` or `r/m, i`
    Test,
    /// `r/m`
    Unary(u8),
    /// `r/m`, a call's or a jump's target.
    Indirect(u8),
    /// `r`, in the opcode.
    Stack,
    /// `r`, in the opcode, of 32 or 64 bits.
    Swap,
    /// `r/m, i` or `r/m, cl`
    Shift(u8),
    /// `r, r/m, r`, in the VEX encoding.
    ShiftBy,
    /// `r, r/m` and perhaps `i`
    Load,
    /// `r/m, r`
    Store,
    /// `r, r/m`, where the source has this size.
    Extend(Size),
    /// `r, r/m`, with a condition.
    MoveIf,
    /// `r/m`, with a condition.
    SetIf,
    /// `x, x, x/m`; in SSE the first two are one register.
    Binary,
    /// As `Binary`, with this predicate after it.
    Compare(u8),
    /// `x, x/m` and perhaps `i`
    Vector,
    /// `x, x/m`, where the source has at most 128 bits.
    Spread,
    /// `x/m, x` and perhaps `i`, where the destination has at most 128 bits if there is an `i`.
    VectorStore,
    /// `x, x, i`
    VectorShift(u8),
    /// `x, r`, of 64 bits.
    FromGeneral,
    /// `x, x, r`, of 64 bits.
    Convert,
    /// `r, x`, of 64 bits, with the general register in the place of `m`.
    ToGeneral,
    /// `r, x`, of 64 bits.
    Truncate,
    /// `r, x`, of 32 bits.
    Mask,
    /// `x, x/m, i`, with the W bit set.
    Permute,
}

macro_rules! table {
    ($($constant:ident $name:literal $prefix:literal $opcode:literal $format:expr;)*) => {
        $(
            #[doc = concat!("`", $name, "`")]
            pub static $constant: Row = {
                #[allow(unused_imports)]
                use {Format::*, Size::*};
                Row { name: $name, format: $format, prefix: $prefix, opcode: $opcode }
            };
        )*

        /// Every row.
        pub static ROWS: &[&Row] = &[$(&$constant),*];
    };
}

table! {
    ADD         "add"        0x00 0x00     Arithmetic(0);
    OR          "or"         0x00 0x08     Arithmetic(1);
    AND         "and"        0x00 0x20     Arithmetic(4);
    SUB         "sub"        0x00 0x28     Arithmetic(5);
    XOR         "xor"        0x00 0x30     Arithmetic(6);
    CMP         "cmp"        0x00 0x38     Arithmetic(7);
    MOV         "mov"        0x00 0x88     Move;
    TEST        "test"       0x00 0x84     Test;
    LEA         "lea"        0x00 0x8d     Load;
    IMUL        "imul"       0x00 0x0faf   Load;
    IMUL_BY     "imul"       0x00 0x69     Load;
    BSF         "bsf"        0x00 0x0fbc   Load;
    TZCNT       "tzcnt"      0xf3 0x0fbc   Load;
    LZCNT       "lzcnt"      0xf3 0x0fbd   Load;
    POPCNT      "popcnt"     0xf3 0x0fb8   Load;
    MOV_THREAD  "mov"        0x64 0x8b     Load;
    BSWAP       "bswap"      0x00 0x0fc8   Swap;
    BT          "bt"         0x00 0x0fa3   Store;
    XCHG        "xchg"       0x00 0x87     Store;
    XADD        "lock xadd"  0xf0 0x0fc1   Store;
    CMPXCHG     "lock cmpxchg" 0xf0 0x0fb1 Store;
    MFENCE      "mfence"     0x00 0x0faef0 Bare;
    NOT         "not"        0x00 0xf7     Unary(2);
    NEG         "neg"        0x00 0xf7     Unary(3);
    IMUL_WIDE   "imul"       0x00 0xf7     Unary(5);
    MUL_WIDE    "mul"        0x00 0xf7     Unary(4);
    DIV         "div"        0x00 0xf7     Unary(6);
    IDIV        "idiv"       0x00 0xf7     Unary(7);
    ROL         "rol"        0x00 0xc1     Shift(0);
    SHL         "shl"        0x00 0xc1     Shift(4);
    SHR         "shr"        0x00 0xc1     Shift(5);
    SAR         "sar"        0x00 0xc1     Shift(7);
    SHLX        "shlx"       0x66 0x0f38f7 ShiftBy;
    SHRX        "shrx"       0xf2 0x0f38f7 ShiftBy;
    SARX        "sarx"       0xf3 0x0f38f7 ShiftBy;
    MOVZB       "movzb"      0x00 0x0fb6   Extend(Byte);
    MOVZW       "movzw"      0x00 0x0fb7   Extend(Word);
    MOVSB       "movsb"      0x00 0x0fbe   Extend(Byte);
    MOVSW       "movsw"      0x00 0x0fbf   Extend(Word);
    MOVSL       "movsl"      0x00 0x63     Extend(Long);
    CMOV        "cmov"       0x00 0x0f40   MoveIf;
    SET         "set"        0x00 0x0f90   SetIf;
    PUSH        "push"       0x00 0x50     Stack;
    POP         "pop"        0x00 0x58     Stack;
    CALL        "call"       0x00 0xff     Indirect(2);
    JMP         "jmp"        0x00 0xff     Indirect(4);
    RET         "ret"        0x00 0xc3     Bare;
    UD2         "ud2"        0x00 0x0f0b   Bare;
    CLTD        "cltd"       0x00 0x99     Bare;
    CQTO        "cqto"       0x00 0x4899   Bare;
    VZEROUPPER  "vzeroupper" 0x00 0xc5f877 Bare;

    MOVSS       "movss"      0xf3 0x0f10   Vector;
    MOVSD       "movsd"      0xf2 0x0f10   Vector;
    MOVUPS      "movups"     0x00 0x0f10   Vector;
    MOVAPS      "movaps"     0x00 0x0f28   Vector;
    MOVSS_TO    "movss"      0xf3 0x0f11   VectorStore;
    MOVSD_TO    "movsd"      0xf2 0x0f11   VectorStore;
    MOVUPS_TO   "movups"     0x00 0x0f11   VectorStore;
    MOVQ_IN     "movq"       0x66 0x0f6e   FromGeneral;
    MOVQ_OUT    "movq"       0x66 0x0f7e   ToGeneral;
    ADDSD       "addsd"      0xf2 0x0f58   Binary;
    MULSD       "mulsd"      0xf2 0x0f59   Binary;
    SUBSD       "subsd"      0xf2 0x0f5c   Binary;
    DIVSD       "divsd"      0xf2 0x0f5e   Binary;
    SQRTSD      "sqrtsd"     0xf2 0x0f51   Binary;
    UCOMISD     "ucomisd"    0x66 0x0f2e   Vector;
    MINSD       "minsd"      0xf2 0x0f5d   Binary;
    MAXSD       "maxsd"      0xf2 0x0f5f   Binary;
    CMPEQSD     "cmpeqsd"    0xf2 0x0fc2   Compare(0);
    CMPLTSD     "cmpltsd"    0xf2 0x0fc2   Compare(1);
    CMPLESD     "cmplesd"    0xf2 0x0fc2   Compare(2);
    CMPNEQSD    "cmpneqsd"   0xf2 0x0fc2   Compare(4);
    ADDSS       "addss"      0xf3 0x0f58   Binary;
    MULSS       "mulss"      0xf3 0x0f59   Binary;
    SUBSS       "subss"      0xf3 0x0f5c   Binary;
    DIVSS       "divss"      0xf3 0x0f5e   Binary;
    SQRTSS      "sqrtss"     0xf3 0x0f51   Binary;
    UCOMISS     "ucomiss"    0x00 0x0f2e   Vector;
    MINSS       "minss"      0xf3 0x0f5d   Binary;
    MAXSS       "maxss"      0xf3 0x0f5f   Binary;
    CMPEQSS     "cmpeqss"    0xf3 0x0fc2   Compare(0);
    CMPLTSS     "cmpltss"    0xf3 0x0fc2   Compare(1);
    CMPLESS     "cmpless"    0xf3 0x0fc2   Compare(2);
    CMPNEQSS    "cmpneqss"   0xf3 0x0fc2   Compare(4);
    CVTSI2SS    "cvtsi2ss"   0xf3 0x0f2a   Convert;
    CVTTSS2SI   "cvttss2si"  0xf3 0x0f2c   Truncate;
    CVTSD2SS    "cvtsd2ss"   0xf2 0x0f5a   Binary;
    CVTSS2SD    "cvtss2sd"   0xf3 0x0f5a   Binary;
    CVTSI2SD    "cvtsi2sd"   0xf2 0x0f2a   Convert;
    CVTTSD2SI   "cvttsd2si"  0xf2 0x0f2c   Truncate;

    ADDPD       "addpd"      0x66 0x0f58   Binary;
    MULPD       "mulpd"      0x66 0x0f59   Binary;
    SUBPD       "subpd"      0x66 0x0f5c   Binary;
    DIVPD       "divpd"      0x66 0x0f5e   Binary;
    SQRTPD      "sqrtpd"     0x66 0x0f51   Vector;
    MINPD       "minpd"      0x66 0x0f5d   Binary;
    MAXPD       "maxpd"      0x66 0x0f5f   Binary;
    CMPEQPD     "cmpeqpd"    0x66 0x0fc2   Compare(0);
    CMPLTPD     "cmpltpd"    0x66 0x0fc2   Compare(1);
    ROUNDPD     "roundpd"    0x66 0x0f3a09 Vector;
    ADDPS       "addps"      0x00 0x0f58   Binary;
    MULPS       "mulps"      0x00 0x0f59   Binary;
    SUBPS       "subps"      0x00 0x0f5c   Binary;
    DIVPS       "divps"      0x00 0x0f5e   Binary;
    SQRTPS      "sqrtps"     0x00 0x0f51   Vector;
    MINPS       "minps"      0x00 0x0f5d   Binary;
    MAXPS       "maxps"      0x00 0x0f5f   Binary;
    CMPEQPS     "cmpeqps"    0x00 0x0fc2   Compare(0);
    CMPLTPS     "cmpltps"    0x00 0x0fc2   Compare(1);
    ROUNDPS     "roundps"    0x66 0x0f3a08 Vector;
    ANDPS       "andps"      0x00 0x0f54   Binary;
    ANDNPS      "andnps"     0x00 0x0f55   Binary;
    ORPS        "orps"       0x00 0x0f56   Binary;
    XORPS       "xorps"      0x00 0x0f57   Binary;
    PAND        "pand"       0x66 0x0fdb   Binary;
    PANDN       "pandn"      0x66 0x0fdf   Binary;
    POR         "por"        0x66 0x0feb   Binary;
    PXOR        "pxor"       0x66 0x0fef   Binary;
    PADDB       "paddb"      0x66 0x0ffc   Binary;
    PADDW       "paddw"      0x66 0x0ffd   Binary;
    PADDD       "paddd"      0x66 0x0ffe   Binary;
    PADDQ       "paddq"      0x66 0x0fd4   Binary;
    PSUBB       "psubb"      0x66 0x0ff8   Binary;
    PSUBW       "psubw"      0x66 0x0ff9   Binary;
    PSUBD       "psubd"      0x66 0x0ffa   Binary;
    PSUBQ       "psubq"      0x66 0x0ffb   Binary;
    PMULLW      "pmullw"     0x66 0x0fd5   Binary;
    PMULLD      "pmulld"     0x66 0x0f3840 Binary;
    PMULHW      "pmulhw"     0x66 0x0fe5   Binary;
    PMULHUW     "pmulhuw"    0x66 0x0fe4   Binary;
    PCMPEQB     "pcmpeqb"    0x66 0x0f74   Binary;
    PCMPEQW     "pcmpeqw"    0x66 0x0f75   Binary;
    PCMPEQD     "pcmpeqd"    0x66 0x0f76   Binary;
    PCMPEQQ     "pcmpeqq"    0x66 0x0f3829 Binary;
    PCMPGTB     "pcmpgtb"    0x66 0x0f64   Binary;
    PCMPGTW     "pcmpgtw"    0x66 0x0f65   Binary;
    PCMPGTD     "pcmpgtd"    0x66 0x0f66   Binary;
    PCMPGTQ     "pcmpgtq"    0x66 0x0f3837 Binary;
    PMINSB      "pminsb"     0x66 0x0f3838 Binary;
    PMINUB      "pminub"     0x66 0x0fda   Binary;
    PMINSW      "pminsw"     0x66 0x0fea   Binary;
    PMINUW      "pminuw"     0x66 0x0f383a Binary;
    PMINSD      "pminsd"     0x66 0x0f3839 Binary;
    PMINUD      "pminud"     0x66 0x0f383b Binary;
    PMAXSB      "pmaxsb"     0x66 0x0f383c Binary;
    PMAXUB      "pmaxub"     0x66 0x0fde   Binary;
    PMAXSW      "pmaxsw"     0x66 0x0fee   Binary;
    PMAXUW      "pmaxuw"     0x66 0x0f383e Binary;
    PMAXSD      "pmaxsd"     0x66 0x0f383d Binary;
    PMAXUD      "pmaxud"     0x66 0x0f383f Binary;
    PSRLW       "psrlw"      0x66 0x0f71   VectorShift(2);
    PSRAW       "psraw"      0x66 0x0f71   VectorShift(4);
    PSLLW       "psllw"      0x66 0x0f71   VectorShift(6);
    PSRLD       "psrld"      0x66 0x0f72   VectorShift(2);
    PSRAD       "psrad"      0x66 0x0f72   VectorShift(4);
    PSLLD       "pslld"      0x66 0x0f72   VectorShift(6);
    PSRLQ       "psrlq"      0x66 0x0f73   VectorShift(2);
    PSRLDQ      "psrldq"     0x66 0x0f73   VectorShift(3);
    PSLLQ       "psllq"      0x66 0x0f73   VectorShift(6);
    PUNPCKLBW   "punpcklbw"  0x66 0x0f60   Binary;
    PUNPCKLWD   "punpcklwd"  0x66 0x0f61   Binary;
    PUNPCKLDQ   "punpckldq"  0x66 0x0f62   Binary;
    PUNPCKLQDQ  "punpcklqdq" 0x66 0x0f6c   Binary;
    PACKUSWB    "packuswb"   0x66 0x0f67   Binary;
    PACKSSDW    "packssdw"   0x66 0x0f6b   Binary;
    PSHUFB      "pshufb"     0x66 0x0f3800 Binary;
    PSHUFD      "pshufd"     0x66 0x0f70   Vector;
    PMOVMSKB    "pmovmskb"   0x66 0x0fd7   Mask;
    PMOVSXBW    "pmovsxbw"   0x66 0x0f3820 Spread;
    PMOVSXBD    "pmovsxbd"   0x66 0x0f3821 Spread;
    PMOVSXBQ    "pmovsxbq"   0x66 0x0f3822 Spread;
    PMOVSXWD    "pmovsxwd"   0x66 0x0f3823 Spread;
    PMOVSXWQ    "pmovsxwq"   0x66 0x0f3824 Spread;
    PMOVSXDQ    "pmovsxdq"   0x66 0x0f3825 Spread;
    PMOVZXBW    "pmovzxbw"   0x66 0x0f3830 Spread;
    PMOVZXBD    "pmovzxbd"   0x66 0x0f3831 Spread;
    PMOVZXBQ    "pmovzxbq"   0x66 0x0f3832 Spread;
    PMOVZXWD    "pmovzxwd"   0x66 0x0f3833 Spread;
    PMOVZXWQ    "pmovzxwq"   0x66 0x0f3834 Spread;
    PMOVZXDQ    "pmovzxdq"   0x66 0x0f3835 Spread;

    // These have only an AVX form.
    PBROADCASTB "pbroadcastb" 0x66 0x0f3878 Spread;
    PBROADCASTW "pbroadcastw" 0x66 0x0f3879 Spread;
    PBROADCASTD "pbroadcastd" 0x66 0x0f3858 Spread;
    PBROADCASTQ "pbroadcastq" 0x66 0x0f3859 Spread;
    PERMQ       "permq"       0x66 0x0f3a00 Permute;
    EXTRACTI128 "extracti128" 0x66 0x0f3a39 VectorStore;
}
