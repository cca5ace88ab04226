//! Forms: the ways to encode an instruction, which follow by rule from its format and its profile.
//!
//! A form says which bits are fixed, and where each operand and each modifier goes. The assembler
//! and the disassembler both walk it, so neither knows of any format.

mod buffer;
mod bus;
mod cache;
pub mod dual;
mod flat;
mod graphics;
mod image;
mod lanes;
mod matrix;
mod scalar;
mod share;
mod vector;

use std::sync::OnceLock;

use super::draft::Draft;
use super::gpu::{Gpu, Set};
use super::operand::{Modifier, Number, Packed, Size, Syntax, Value};
use super::table::{Element, Format, INSTRUCTIONS, Instruction, Notes, Type};
use super::words::{Field, Words, bits};
use crate::syntax::Result;

/// The forms of an entry of the table, shortest first. They are made when first asked for.
#[inline]
pub fn forms(index: usize, gpu: &Gpu) -> &'static [Form] {
    type Cache = Box<[OnceLock<Box<[Form]>>]>;
    static CACHES: [OnceLock<Cache>; Gpu::MODES] = [const { OnceLock::new() }; Gpu::MODES];
    let cache =
        CACHES[gpu.mode()].get_or_init(|| INSTRUCTIONS.iter().map(|_| OnceLock::new()).collect());
    cache[index].get_or_init(|| derive(&Form::blank(&INSTRUCTIONS[index], gpu)).into())
}

fn derive(blank: &Form) -> Vec<Form> {
    use Format::*;
    match blank.instruction.format {
        Sop1 | Sop2 | Sopc | Sopk | Sopp => vec![scalar::arithmetic(blank)],
        Smem => scalar::memory(blank),
        Vop1 | Vop2 | Vopc | Vop3 | Vop3p => vector::forms(blank),
        Vopd => dual::forms(blank),
        Mfma => vec![matrix::mfma(blank)],
        Wmma => vec![matrix::wmma(blank)],
        Vintrp => graphics::interpolation(blank),
        Vinterp => graphics::register_interpolation(blank),
        Ldsdir => vec![graphics::parameter_load(blank)],
        Exp => graphics::export(blank),
        Ds => vec![share::form(blank)],
        Mubuf | Mtbuf => buffer::forms(blank),
        Flat => flat::forms(blank),
        Mimg => image::forms(blank),
    }
}

/// One encoding of one instruction.
#[derive(Clone)]
pub struct Form {
    pub instruction: &'static Instruction,
    pub set: Set,
    pub has_32_lanes: bool,
    pub variant: Variant,
    /// Whether the disassembler uses it, or it is only another spelling.
    pub is_printed: bool,
    /// Whether the variant's suffix is printed.
    pub shows_suffix: bool,
    /// Its size in words, without a literal.
    pub size: u8,
    /// The fixed bits, and what each modifier holds when it is left out.
    pub base: Words,
    /// The bits that are not fixed: those of operands and modifiers, and those that do not matter.
    pub free: Words,
    pub slots: Vec<Slot>,
    /// In the order in which they are written.
    pub modifiers: Vec<Modifier>,
    pub demands: Vec<Demand>,
    /// Whether the size of an operand depends on modifiers.
    pub has_dependent_sizes: bool,
    /// The rules that bind operands to each other.
    pub check: fn(&Form, &Draft) -> Result,
}

/// What a mnemonic's suffix chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
    /// A half of `X :: Y`.
    DualX,
    DualY,
}

impl Variant {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::E32 => "_e32",
            Self::E64 => "_e64",
            Self::Sdwa => "_sdwa",
            Self::Dpp => "_dpp",
            Self::E64Dpp => "_e64_dpp",
            Self::DualX | Self::DualY => "",
        }
    }
}

/// An operand.
#[derive(Clone)]
pub enum Slot {
    Value(Value),
    /// `vcc`, where the encoding leaves no choice. One spelling leaves it out of the text.
    Vcc {
        is_read: bool,
        is_written: bool,
    },
    /// An operand that is printed, but is only the repetition of another.
    Echo(Value),
    Off,
    /// A constant that is always the literal.
    Literal(Type),
    Number(Field, Number),
    Packed(Field, &'static Packed),
    /// A label, or a count of words.
    Target(Field),
    /// Registers in brackets, each in a field of its own.
    List(Vec<Value>),
    /// The place where a typed buffer's format once stood, and still may.
    EarlyFormat(Field),
}

/// A modifier that a form cannot do without.
#[derive(Clone, Copy)]
pub struct Demand {
    pub field: Field,
    /// What the field must hold, if it is not enough that it is given.
    pub value: Option<u32>,
    pub message: &'static str,
}

impl Form {
    fn blank(instruction: &'static Instruction, gpu: &Gpu) -> Self {
        Self {
            instruction,
            set: gpu.set,
            has_32_lanes: gpu.has_32_lanes(),
            variant: Variant::E32,
            is_printed: !instruction.has(Notes::ALIAS),
            shows_suffix: false,
            size: 1,
            base: Words::default(),
            free: Words::default(),
            slots: Vec::new(),
            modifiers: Vec::new(),
            demands: Vec::new(),
            has_dependent_sizes: false,
            check: |_, _| Ok(()),
        }
    }

    /// A form of `size` words, the first of which starts from `prefix`.
    fn start(&self, size: u8, prefix: u32, opcode: Field) -> Self {
        let mut form = Self { size, ..self.clone() };
        form.base.0[0] = prefix;
        form.base.set(opcode, self.instruction.opcode.into());
        form
    }

    pub fn generation(&self) -> u8 {
        self.set.generation()
    }

    pub fn has(&self, note: Notes) -> bool {
        self.instruction.has(note)
    }

    /// Whether a range of vector registers must start at an even one.
    #[inline]
    pub fn aligns_vectors(&self) -> bool {
        self.set.is_cdna() && !self.has(Notes::UNALIGNED)
    }

    /// A lane's share of a matrix, which the table gives for 32 lanes.
    fn spread(&self, ty: Type) -> Type {
        match ty.element {
            _ if self.has_32_lanes => ty,
            Element::I64 => Type::I32,
            element => Type::new(element, ty.count.div_ceil(2)),
        }
    }

    /// The word after the instruction's own.
    pub fn literal(&self) -> Field {
        bits(32 * self.size, 32 * self.size + 31)
    }

    fn operand(&mut self, slot: impl Into<Slot>) {
        let slot = slot.into();
        self.has_dependent_sizes |=
            matches!(slot, Slot::List(_) | Slot::Value(Value { size: Size::Depends(_), .. }));
        match &slot {
            Slot::Value(value) => self.ignore(value.fields()),
            Slot::List(values) => self.ignore(values.iter().flat_map(Value::fields)),
            Slot::Number(field, _) | Slot::Packed(field, _) | Slot::Target(field) => {
                self.free.mark(*field);
            }
            Slot::Vcc { .. }
            | Slot::Echo(_)
            | Slot::Off
            | Slot::Literal(_)
            | Slot::EarlyFormat(_) => {}
        }
        self.slots.push(slot);
    }

    /// Adds a modifier, unless its field is missing.
    fn modifier(&mut self, modifier: Modifier) {
        if modifier.field.exists() || matches!(modifier.syntax, Syntax::Bits(..) | Syntax::Split(_))
        {
            self.ignore(modifier.fields());
            self.modifiers.push(modifier);
        }
    }

    fn flag(&mut self, name: &'static str, field: Field) {
        self.modifier(Modifier::flag(name, field));
    }

    fn demand(&mut self, field: Field, value: Option<u32>, message: &'static str) {
        self.demands.push(Demand { field, value, message });
    }

    /// Lets these bits be anything when decoding.
    fn ignore(&mut self, fields: impl IntoIterator<Item = Field>) {
        fields.into_iter().for_each(|field| self.free.mark(field));
    }
}

impl From<Value> for Slot {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}
