//! The long forms of vector arithmetic, VOP3 and the packed VOP3P, and their modifiers.

use super::Deriver;
use crate::amdgpu::form::lanes::Dpp;
use crate::amdgpu::form::{Form, Variant, bus};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::register::EXEC;
use crate::amdgpu::operand::{Accepts, Modifier, Style, Syntax, Value};
use crate::amdgpu::table::{Element, Format, Notes, Operand, Role};
use crate::amdgpu::words::{Field, bit, bits};

pub const OP_SEL_HI: [Field; 3] = [bit(59), bit(60), bit(14)];

pub fn long_source(place: u8) -> Field {
    bits(32 + 9 * place, 40 + 9 * place)
}

impl Deriver<'_> {
    pub fn long(&self, dpp: Option<Dpp>) -> Form {
        let set = self.blank.set;
        let format = self.blank.instruction.format;
        let mut form = match format {
            Format::Vop3p => start_packed(self.blank),
            Format::Vop1 if matches!(set.generation(), 8 | 9) => start_long(self.blank, 0x140),
            Format::Vop1 => start_long(self.blank, 0x180),
            Format::Vop2 => start_long(self.blank, 0x100),
            _ => start_long(self.blank, 0),
        };
        form.check = bus::check;
        if self.has(Notes::LANE) {
            form.variant = Variant::E32;
        }
        for (&result, field) in self.results().iter().zip([bits(0, 7), bits(8, 14)]) {
            form.operand(match result.role {
                Role::Mask => self.mask(Accepts::SCALAR, field),
                _ => Value { high: self.high(result, 14), ..self.result(result, field) },
            });
        }
        if self.has(Notes::EXEC) && set.is_rdna() {
            form.base.set(bits(0, 7), EXEC.into());
            form.ignore([bits(0, 7)]);
        }
        for (&input, place) in self.profile.inputs().iter().zip(0..) {
            form.operand(self.long_source(input, place, dpp.is_some()));
        }
        match format {
            Format::Vop3p => self.packed_modifiers(&mut form),
            _ => self.long_modifiers(&mut form, dpp.is_some()),
        }
        if let Some(dpp) = dpp {
            (form.size, form.variant, form.shows_suffix) = (3, Variant::E64Dpp, true);
            dpp.add(&mut form, long_source(0), false);
            form.ignore([bits(84, 87).when(dpp == Dpp::Rows)]);
        }
        form
    }

    fn high(&self, operand: Operand, place: u8) -> Field {
        bit(place).when(self.names_halves && operand.ty.is_half())
    }

    fn long_source(&self, input: Operand, place: u8, has_dpp: bool) -> Value {
        let set = self.blank.set;
        let field = long_source(place);
        if input.role == Role::Mask {
            return Value {
                is_source: true,
                ..self.mask(Accepts::SCALAR.but(Accepts::EXEC), field)
            };
        }
        let constants = match set.generation() {
            ..8 if input.ty.is_half() => Accepts::NOTHING,
            10.. if !has_dpp => Accepts::CONSTANT,
            _ => Accepts::INLINE,
        };
        let value = match place {
            0 if has_dpp => self.source(input, 0, Accepts::VECTOR, bits(64, 71)),
            _ if has_dpp && self.reads_bytes() => self.source(input, place, Accepts::VECTOR, field),
            1 if has_dpp => self.source(
                input,
                1,
                Accepts::VECTOR.or(Accepts::SCALAR
                    .or(Accepts::INLINE)
                    .when(set >= Set::Gfx1150 && !self.has(Notes::MIX))),
                field,
            ),
            _ => {
                self.source(input, place, Accepts::ANY.but(Accepts::CONSTANT).or(constants), field)
            }
        };
        let is_packed = self.blank.instruction.format == Format::Vop3p && !self.has(Notes::MIX);
        let takes_signs = self.takes_signs(input.ty, place) && !is_packed;
        Value {
            neg: bit(61 + place).when(takes_signs),
            // A second result lies where these bits would.
            abs: bit(8 + place).when(takes_signs && self.profile.results().len() < 2),

            high: self.high(input, 11 + place),
            ..value
        }
    }

    fn long_modifiers(&self, form: &mut Form, has_dpp: bool) {
        let instruction = form.instruction;
        let generation = form.generation();
        let Some(result) = self.profile.results().first().map(|result| result.ty) else { return };
        let sources = self.sources().count() as u8;
        let reads_halves = self.sources().any(|source| source.ty.is_half());
        let has_op_sel = instruction.format == Format::Vop3 && reads_halves;
        if self.has(Notes::TRUTH) {
            let parts = [bits(61, 63), bits(8, 10), bits(59, 60), Field::NONE];
            form.modifier(Modifier::new("bitop3", Field::NONE, Syntax::Split(parts)));
        }
        if self.has(Notes::EXCHANGE) {
            form.modifier(Modifier::new("bound_ctrl", bit(12), Syntax::Map(&[(1, 1), (0, 1)])));
            form.modifier(Modifier::number("fi", bit(11), Style::Decimal));
        } else if self.has(Notes::PERMUTE) {
            form.modifier(Modifier::bits("op_sel", [11, 12]));
        } else if self.has(Notes::BYTESEL) && sources == 1 {
            let swapped = Syntax::Map(&[(0, 0), (1, 2), (2, 1), (3, 3)]);
            form.modifier(Modifier::new("byte_sel", bits(11, 12), swapped));
        } else if self.has(Notes::BYTESEL) {
            form.modifier(Modifier::number("byte_sel", bits(13, 14), Style::Decimal));
        } else if self.names_halves && !self.has(Notes::SIGNS)
            || generation >= 9 && instruction.ruled(has_op_sel, Notes::OPSEL, Notes::NOOPSEL)
        {
            // A pair has no half to choose.
            let is_pair = |place: u8| {
                self.profile
                    .inputs()
                    .get(usize::from(place))
                    .is_some_and(|input| input.ty.count > 1 && !self.has(Notes::SCALED))
            };
            let places = 0..if self.has(Notes::BYTES) { 3 } else { sources };
            form.ignore(places.clone().map(|place| bit(11 + place)));
            let of_sources = places.map(|place| bit(11 + place).when(!is_pair(place)));
            let is_tied_pair = self.has(Notes::ACCUMULATES) && result.count > 1;
            let tied = self.has(Notes::ACCUMULATES).then_some(Field::NONE);
            let has_result =
                instruction.format != Format::Vopc || !has_dpp && !self.results().is_empty();
            let list = of_sources.chain(tied.filter(|_| self.names_halves)).chain(
                has_result
                    .then_some(bit(14).when(instruction.format != Format::Vopc && !is_tied_pair)),
            );
            form.modifier(Modifier::some_bits("op_sel", list));
        } else if generation >= 9 && !self.has(Notes::TRUTH) {
            form.ignore([bits(11, 12), bit(13).when(result.element != Element::Bf16), bit(14)]);
        }
        let reads_floats = self.sources().any(|source| source.ty.is_float());
        let has_clamp = match generation {
            ..8 => result.is_float(),
            _ => instruction.ruled(result.is_float() || reads_floats, Notes::CLAMP, Notes::NOCLAMP),
        };
        form.modifier(match (generation, self.profile.results().len()) {
            (8.., _) => Modifier::flag("clamp", bit(15).when(has_clamp)),
            (_, 1) => Modifier::flag("clamp", bit(11).when(has_clamp)),
            // The second result has taken its bit, yet LLVM reads the word.
            _ => Modifier::new("clamp", bit(15).when(has_clamp), Syntax::Flag(0)),
        });
        if reads_floats && instruction.format != Format::Vopc && !self.has(Notes::NOSIGNS) {
            form.ignore((0..sources).flat_map(|place| [bit(8 + place), bit(61 + place)]));
        }
        omod(
            form,
            bits(59, 60).when(instruction.ruled(result.is_float(), Notes::OMOD, Notes::NOOMOD)),
        );
        form.ignore(
            (sources..3)
                .filter(|&place| self.profile.inputs().len() <= place.into())
                .map(long_source),
        );
        form.ignore([bits(11, 14).when(generation == 8)]);
    }

    fn packed_modifiers(&self, form: &mut Form) {
        let count = self.profile.inputs().len() as u8;
        let is_mix = self.has(Notes::MIX);
        if !is_mix {
            OP_SEL_HI.into_iter().for_each(|field| form.base.mark(field));
        }
        if self.profile.has(Role::Accumulator) {
            return;
        }
        if !self.has(Notes::NOOPSEL) {
            form.modifier(Modifier::bits("op_sel", 11..11 + count));
            form.modifier(Modifier::some_bits(
                "op_sel_hi",
                OP_SEL_HI.into_iter().take(count.into()),
            ));
        }
        if self.has(Notes::NOOPSEL) && self.profile.inputs()[0].ty.count == 2 {
            form.modifier(Modifier::some_bits("op_sel", [Field::NONE; 3]));
        }
        form.ignore([OP_SEL_HI[2].when(count < 3), long_source(2)]);
        form.ignore(
            OP_SEL_HI.map(|field| field.when(self.has(Notes::NOOPSEL) && !self.reads_bytes())),
        );
        if !is_mix {
            let first = if self.reads_bytes() { 2 } else { 0 };
            for (name, low) in [("neg_lo", 61), ("neg_hi", 8)] {
                form.modifier(Modifier::some_bits(
                    name,
                    (0..count).map(|place| bit(low + place).when(place >= first)),
                ));
            }
        }
        form.flag("clamp", bit(15).when(!self.has(Notes::NOCLAMP)));
    }
}

/// VOP3 has the opcodes of each short format from some base on.
pub fn start_long(blank: &Form, opcode_base: u16) -> Form {
    let (prefix, opcode) = match blank.generation() {
        ..8 => (0xd000_0000, bits(17, 25)),
        8 | 9 => (0xd000_0000, bits(16, 25)),
        _ => (0xd400_0000, bits(16, 25)),
    };
    let mut form = Form { variant: Variant::E64, ..blank.start(2, prefix, opcode) };
    form.base.set(opcode, (opcode_base + blank.instruction.opcode).into());
    form
}

pub fn start_packed(blank: &Form) -> Form {
    let prefix = if blank.set.is_rdna() { 0xcc00_0000 } else { 0xd380_0000 };
    Form { variant: Variant::E64, ..blank.start(2, prefix, bits(16, 22)) }
}

/// Adds the modifiers that scale a result.
pub fn omod(form: &mut Form, field: Field) {
    form.modifier(Modifier::new("mul", field, Syntax::Map(&[(1, 0), (2, 1), (4, 2)])));
    form.modifier(Modifier::new("div", field, Syntax::Map(&[(1, 0), (2, 3)])));
}
