//! The short forms of vector arithmetic, VOP1, VOP2 and VOPC: alone, with DPP, or with SDWA.

use super::{Deriver, omod};
use crate::amdgpu::form::lanes::{self, Dpp};
use crate::amdgpu::form::{Form, Slot, Variant, bus};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Size, Value};
use crate::amdgpu::table::{Element, Format, Notes, Operand, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};

const SRC0: Field = bits(0, 8);
const VSRC1: Field = bits(9, 16);
const VDST: Field = bits(17, 24);

/// What follows a short form's word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    None,
    Dpp(Dpp),
}

impl Deriver<'_> {
    fn is_wide(&self) -> bool {
        self.blank.set.is_cdna()
            && self.profile.operands().any(|operand| operand.ty.registers() > 1)
    }

    fn start_short(&self, size: u8) -> Form {
        let mut form = match self.blank.instruction.format {
            Format::Vop1 => self.blank.start(size, 0x7e00_0000, bits(9, 16)),
            Format::Vopc => self.blank.start(size, 0x7c00_0000, bits(17, 24)),
            _ => self.blank.start(size, 0, bits(25, 30)),
        };
        form.check = bus::check;
        form
    }

    fn in_short_form(&self, value: Value) -> Value {
        let is_low = self.blank.set >= Set::Gfx1100 && value.ty.is_half();
        if is_low { value.in_low_registers(self.names_halves) } else { value }
    }

    pub fn short(&self, extra: Extra) -> Form {
        let mut form = self.start_short(if extra == Extra::None { 1 } else { 2 });
        for &result in self.results() {
            form.operand(match result.role {
                Role::Mask => Slot::Vcc { is_read: false, is_written: true },
                _ => self.in_short_form(self.result(result, VDST)).into(),
            });
        }
        let mut places = 0..;
        for &input in self.profile.inputs() {
            form.operand(match input.role {
                Role::Mask => Slot::Vcc { is_read: true, is_written: true },
                Role::Literal => Slot::Literal(input.ty),
                _ => self.short_source(input, places.next().unwrap_or_default(), extra).into(),
            });
        }
        if let Extra::Dpp(dpp) = extra {
            form.variant = Variant::Dpp;
            form.shows_suffix = self.has_operands() && form.instruction.format != Format::Vopc;
            dpp.add(&mut form, SRC0, self.is_wide());
        }
        form
    }

    fn short_source(&self, input: Operand, place: u8, extra: Extra) -> Value {
        let input =
            if self.has(Notes::TWIN) { input.role.of(Type::new(Element::Twin, 2)) } else { input };
        let value = match (place, extra) {
            (0, Extra::None) => self.source(input, 0, Accepts::ANY, SRC0),
            (0, _) => self.source(input, 0, Accepts::VECTOR, bits(32, 39)),
            _ => self.source(input, 1, Accepts::VECTOR, VSRC1),
        };
        let has_bits = extra == Extra::Dpp(Dpp::Rows) && self.takes_signs(input.ty, place);
        // On CDNA, LLVM does not tell the sizes of these floats apart.
        let may_be_pair = has_bits && self.blank.set.is_cdna();
        self.in_short_form(Value {
            size: if may_be_pair { Size::OneOrTwo } else { Size::OfType },
            folds_sign: input.ty.is_float() && input.ty.count == 1,
            neg: bit(52 + 2 * place).when(has_bits),
            abs: bit(53 + 2 * place).when(has_bits),
            ..value
        })
    }

    pub fn add_sdwa(&self, forms: &mut Vec<Form>) {
        forms.push(self.sdwa(false));
        let is_comparison = self.blank.instruction.format == Format::Vopc;
        if is_comparison && self.blank.set >= Set::Gfx900 && !self.results().is_empty() {
            forms.push(self.sdwa(true));
        }
    }

    /// gfx9 brought scalar sources, `omod`, and comparisons that name their mask.
    fn sdwa(&self, names_mask: bool) -> Form {
        let mut form = self.start_short(2);
        let is_new = self.blank.set >= Set::Gfx900;
        let is_comparison = form.instruction.format == Format::Vopc;
        form.variant = Variant::Sdwa;
        form.shows_suffix = self.has_operands() && (is_new || !is_comparison);
        form.base.set(SRC0, lanes::SDWA);
        form.base.set(bit(47), names_mask.into());
        for &result in self.results() {
            form.operand(match result.role {
                Role::Mask if names_mask => self.mask(Accepts::SCALAR, bits(40, 46)).into(),
                Role::Mask => Slot::Vcc { is_read: false, is_written: true },
                _ => self.result(result, VDST).into(),
            });
        }
        let room = Accepts::VECTOR.or(Accepts::SCALAR.or(Accepts::INLINE).when(is_new));
        for (input, (place, field)) in self.sources().zip([(0, bits(32, 39)), (1, VSRC1)]) {
            let low = 51 + 8 * place;
            let takes_signs = self.takes_signs(input.ty, place);
            form.operand(Value {
                sext: bit(low).when(!takes_signs),
                neg: bit(low + 1).when(takes_signs),
                abs: bit(low + 2).when(takes_signs),
                scalar: bit(low + 4).when(is_new),
                ..self.source(input, place, room, field)
            });
        }
        if self.profile.inputs().iter().any(|input| input.role == Role::Mask) {
            form.operand(Slot::Vcc { is_read: true, is_written: true });
        }
        if !self.has_operands() {
            return form;
        }
        let result = self.profile.results()[0].ty;
        form.flag("clamp", bit(45).when(!is_comparison || !is_new));
        omod(&mut form, bits(46, 47).when(is_new && result.is_float()));
        let has_parts = !is_comparison && !self.has(Notes::WHOLE);
        form.base.set(bits(40, 42).when(!is_comparison), lanes::DWORD);
        lanes::sdwa(&mut form, has_parts, self.sources().count());
        form.ignore([
            bits(40, 44).when(is_comparison),
            bit(46).when(is_comparison || !is_new),
            bit(47).when(!is_new),
        ]);
        form.ignore([bit(45).when(is_comparison), bit(55).when(!is_new), bit(63).when(!is_new)]);
        if self.has(Notes::ACCUMULATES) && !is_new {
            form.check = |form, draft| {
                draft.require(
                    draft.words.get(bits(40, 42)) == lanes::DWORD,
                    "`dst_sel` must be `DWORD` here",
                )?;
                bus::check(form, draft)
            };
        }
        form
    }
}
