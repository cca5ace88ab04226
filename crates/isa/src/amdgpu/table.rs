//! The instruction table, which the build script makes from `opcodes/*.txt`.

use super::gpu::Set;
use super::hash::hash;

include!(concat!(env!("OUT_DIR"), "/amdgpu.rs"));

/// One name of one operation, in the instruction sets that agree on it.
#[derive(Debug)]
pub struct Instruction {
    name_at: u32,
    name_length: u8,
    pub format: Format,
    pub opcode: u16,
    profile: u16,
    sets: u16,
    notes: Notes,
}

impl Instruction {
    /// Where the entries of this name lie in [`INSTRUCTIONS`].
    #[inline]
    pub fn named(name: &str) -> impl Iterator<Item = usize> + Clone + use<> {
        let slots = (hash(name.as_bytes())..).map(|slot| SLOTS[slot % SLOTS.len()]);
        let first = slots.map(usize::from).find(|&index| {
            INSTRUCTIONS.get(index).is_none_or(|entry| entry.name_bytes() == name.as_bytes())
        });
        let first = first.unwrap_or(usize::MAX).min(INSTRUCTIONS.len());
        (first..INSTRUCTIONS.len())
            .take_while(move |&index| INSTRUCTIONS[index].name_at == INSTRUCTIONS[first].name_at)
    }

    pub fn name(&self) -> &'static str {
        &NAMES[self.name_at as usize..][..self.name_length.into()]
    }

    #[inline]
    fn name_bytes(&self) -> &'static [u8] {
        &NAMES.as_bytes()[self.name_at as usize..][..self.name_length.into()]
    }

    pub fn profile(&self) -> &'static Profile {
        &PROFILES[usize::from(self.profile)]
    }

    #[inline]
    pub fn is_in(&self, set: Set) -> bool {
        self.sets >> set as u8 & 1 != 0
    }

    #[inline]
    pub fn has(&self, note: Notes) -> bool {
        self.notes.0 & note.0 != 0
    }

    /// What a rule says, unless one of two notes overrules it.
    pub fn ruled(&self, rule: bool, yes: Notes, no: Notes) -> bool {
        (rule || self.has(yes)) && !self.has(no)
    }
}

/// The encoding that an opcode belongs to, as AMD's manuals name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Mfma,
    Wmma,
    Vintrp,
    Vinterp,
    Ds,
    Ldsdir,
    Mubuf,
    Mtbuf,
    Flat,
    Mimg,
    Exp,
}

/// What a row says beyond the rules of its format.
#[derive(Clone, Copy, Debug)]
pub struct Notes(u64);

impl Notes {
    pub const NONE: Self = Self(0);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

macro_rules! notes {
    ($($(#[$doc:meta])* $name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($name),* }

        impl Notes {
            $($(#[$doc])* pub const $name: Self = Self(1 << Place::$name as u8);)*
        }
    };
}

notes! {
    /// The name is read, and never printed.
    ALIAS

    // The groups that some GPUs of a set lack.
    DOT FMAMIX MADMIX FP8 XF32
    /// It needs 32 lanes.
    WAVE32

    // A modifier or a form that the rules would not give, or would.
    CLAMP NOCLAMP OMOD NOOMOD OPSEL NOOPSEL DPP NODPP SDWA NOSDWA
    /// It has no VOP3 form.
    SHORT
    /// Its integer sources take `-x` and `|x|`.
    SIGNS
    /// Its float sources take neither.
    NOSIGNS
    /// Its last source takes `sext(x)`, and no signs.
    SEXT
    /// It takes `byte_sel`.
    BYTESEL
    /// Its `op_sel` ends in two bits that choose a byte of the result.
    BYTES
    /// Its SDWA form writes the whole result.
    WHOLE
    /// Its 16-bit registers must name their halves.
    HALVES
    /// Its index fills the register, so there is no `index_key`.
    NOKEY
    /// An inline float stands for both halves of its first source.
    TWIN
    /// Each source is a single or a half, as `op_sel_hi` says.
    MIX
    /// Its result is also its last source.
    ACCUMULATES
    /// It swaps its sources, so `lds_direct` cannot be the first.
    REVERSED
    /// It moves a value between one lane and a scalar register.
    LANE
    /// It moves values between lanes, and `op_sel` holds two flags for that.
    PERMUTE
    /// It exchanges lanes of its two operands, and has those flags as `fi` and `bound_ctrl`.
    EXCHANGE
    /// It takes a truth table, `bitop3`.
    TRUTH
    /// It scales small floats, and `op_sel` chooses among the bytes of any operand.
    SCALED
    /// `cbsz` and `blgp` are the formats of its factors, from which their sizes follow.
    FORMATS
    /// It reads one scalar at most, even where others read two.
    NARROWBUS
    /// It reads `m0` without naming it.
    M0
    /// It reads `vcc` without naming it.
    VCC
    /// It writes `exec`, and from gfx10 on nothing else.
    EXEC

    /// It has two offsets.
    PAIR
    /// Its offset is a pattern of lanes.
    SWIZZLE
    /// It must, or cannot, have `gds`.
    GDS NOGDS
    /// It can load into LDS in place of a register.
    LDS
    /// Its address comes from the lane's number.
    ADDTID
    /// It cannot return the old value.
    NORETURN
    /// Its result may start at an odd register.
    UNALIGNED
    /// Its result is spread over the lanes, so with 64 it has half the registers.
    SPREAD
    /// It has no bit for `scc`.
    NOSCC
    /// It moves no data, yet takes a cache policy.
    POLICY

    /// It takes a sampler.
    SAMPLER
    /// It fetches one channel of four texels.
    GATHER
    /// It reads the samples of one texel.
    MSAA
    /// It has no `d16`.
    NOD16
    /// It intersects a ray.
    RAY
}

/// The operands of an operation, whatever its encoding. They are a run of [`OPERANDS`], results
/// first: pointers would have to be relocated each time that the program starts.
#[derive(Debug)]
pub struct Profile {
    start: u16,
    first_input: u16,
    end: u16,
}

impl Profile {
    pub fn results(&self) -> &'static [Operand] {
        &OPERANDS[self.start.into()..self.first_input.into()]
    }

    pub fn inputs(&self) -> &'static [Operand] {
        &OPERANDS[self.first_input.into()..self.end.into()]
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> + Clone + use<> {
        OPERANDS[self.start.into()..self.end.into()].iter().copied()
    }

    pub fn has(&self, role: Role) -> bool {
        self.operands().any(|operand| operand.role == role)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub role: Role,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    // Values. The table marks all but the first with a letter: `v.f32`.
    /// Whatever the encoding has room for.
    Any,
    /// `v`: a vector register.
    Vector,
    /// `a`: an accumulation register.
    Accumulator,
    /// `s`: a scalar register, or as an input a constant.
    Scalar,
    /// `r`: a scalar register, never a constant.
    Register,
    /// `c`: a scalar register or an inline constant.
    Inline,
    /// `k`: the literal.
    Literal,
    /// A bit for each lane.
    Mask,
    /// Where a sparse matrix has its elements.
    Index,
    Null,
    Barrier,

    // Immediates.
    Label,
    Number,
    Bits,
    Unsigned,
    Code,
    Length,
    Counters,
    Dependencies,
    Delay,
    Hwreg,
    Message,
    Indexing,
    Version,
    Attribute,
    Parameter,

    // Memory.
    Address,
    Buffer,
    Lds,
    Texels,
    Offset,
    Bias,
    Compare,
    Slopes,
    Slopes16,
    Position,
    Level,
}

impl Role {
    pub const fn of(self, ty: Type) -> Operand {
        Operand { role: self, ty }
    }
}

/// Some elements of one kind. It decides the number of registers, and how constants are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub element: Element,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    I16,
    I32,
    I64,
    F16,
    Bf16,
    /// A half, in a pair that an inline float fills with its value twice.
    Twin,
    F32,
    F64,
}

impl Type {
    pub const I32: Self = Self::new(Element::I32, 1);
    pub const I64: Self = Self::new(Element::I64, 1);

    pub const fn new(element: Element, count: u8) -> Self {
        Self { element, count }
    }

    /// The size of one element.
    pub fn bits(self) -> u32 {
        match self.element {
            Element::I16 | Element::F16 | Element::Bf16 | Element::Twin => 16,
            Element::I32 | Element::F32 => 32,
            Element::I64 | Element::F64 => 64,
        }
    }

    pub fn registers(self) -> u8 {
        (self.bits() * u32::from(self.count)).div_ceil(32) as u8
    }

    /// Whether it fills half a register.
    pub fn is_half(self) -> bool {
        self.bits() == 16 && self.count == 1
    }

    pub fn is_float(self) -> bool {
        !matches!(self.element, Element::I16 | Element::I32 | Element::I64)
    }
}
