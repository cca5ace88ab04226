//! Vector arithmetic. One profile gives the short form (VOP1, VOP2, VOPC) and the long (VOP3) or
//! the packed (VOP3P), each with SDWA or DPP where the rules allow. This file says which there are.

mod long;
mod short;

pub use long::{OP_SEL_HI, long_source, omod, start_long, start_packed};
use short::Extra;

use super::lanes::Dpp;
use super::{Form, Slot, Variant, graphics};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Accepts, Value};
use crate::amdgpu::table::{Format, Notes, Operand, Profile, Role, Type};
use crate::amdgpu::words::Field;

pub fn forms(blank: &Form) -> Vec<Form> {
    let profile = blank.instruction.profile();
    if profile.has(Role::Attribute) {
        return vec![graphics::long_interpolation(blank, 0)];
    }
    let is_vector_half = |operand: Operand| operand.ty.is_half() && operand.role != Role::Scalar;
    let has_halves = blank.set.names_halves()
        && blank.instruction.format != Format::Vop3p
        && profile.operands().any(is_vector_half);
    let mut forms = Vec::new();
    if has_halves {
        Deriver { blank, profile, names_halves: true }.add_all(&mut forms);
    }
    if !blank.has(Notes::HALVES) {
        Deriver { blank, profile, names_halves: false }.add_all(&mut forms);
    }
    forms.sort_by_key(|form| form.variant as u8);
    // LLVM reads halves on gfx12 only in short comparisons.
    if blank.set == Set::Gfx1200
        && blank.instruction.format == Format::Vopc
        && profile.operands().any(is_vector_half)
    {
        forms.push(Form {
            is_printed: false,
            ..Deriver { blank, profile, names_halves: true }.short(Extra::None)
        });
    }
    forms.extend(forms.iter().filter_map(without_vcc).collect::<Vec<_>>());
    forms
}

/// The spelling of a form that leaves `vcc` out, where there is one.
fn without_vcc(form: &Form) -> Option<Form> {
    let mentions = form.slots.iter().filter(|slot| matches!(slot, Slot::Vcc { .. })).count();
    let has_carry = form.instruction.profile().results().len() == 2;
    let is_allowed = match form.variant {
        Variant::Sdwa if form.instruction.format == Format::Vopc => false,
        _ if form.set.is_rdna() => mentions > 0,
        variant => {
            variant == Variant::E32 && mentions == 1 && (!has_carry || form.generation() == 9)
        }
    };
    let mut form = is_allowed.then(|| Form { is_printed: false, ..form.clone() })?;
    for slot in &mut form.slots {
        if let Slot::Vcc { is_written, .. } = slot {
            *is_written = false;
        }
    }
    Some(form)
}

/// The rules, for one instruction.
struct Deriver<'a> {
    blank: &'a Form,
    profile: &'static Profile,
    /// Whether 16-bit registers are written as `v1.l` and `v1.h`.
    names_halves: bool,
}

impl Deriver<'_> {
    fn add_all(&self, forms: &mut Vec<Form>) {
        let instruction = self.blank.instruction;
        let set = self.blank.set;
        let format = instruction.format;
        let generation = set.generation();
        let has_short = matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc);
        let has_long = !self.has(Notes::SHORT) && !self.profile.has(Role::Literal);
        let is_narrow = self.profile.operands().all(|operand| operand.ty.registers() == 1);
        let is_per_lane = !self.profile.has(Role::Scalar);
        if has_short {
            forms.push(Form {
                shows_suffix: has_long && self.has_operands(),
                ..self.short(Extra::None)
            });
        }
        if has_long {
            let shows_suffix = has_short && self.has_operands();
            forms.push(Form { shows_suffix, ..self.long(None) });
        }
        let has_sdwa = is_narrow && has_long && (generation == 8 || !self.has(Notes::ACCUMULATES));
        if has_short
            && matches!(generation, 8..=10)
            && instruction.ruled(has_sdwa, Notes::SDWA, Notes::NOSDWA)
        {
            self.add_sdwa(forms);
        }
        let has_dpp = match format {
            Format::Vop3p => false,
            Format::Vopc | Format::Vop3 => is_narrow && is_per_lane && generation >= 11,
            _ => (is_narrow || set.is_cdna()) && (has_long || self.has(Notes::ACCUMULATES)),
        };
        if generation >= 8 && instruction.ruled(has_dpp, Notes::DPP, Notes::NODPP) {
            for &dpp in Dpp::all(set) {
                forms.extend(has_short.then(|| self.short(Extra::Dpp(dpp))));
                forms.extend((has_long && generation >= 11).then(|| self.long(Some(dpp))));
            }
        }
    }

    fn has(&self, note: Notes) -> bool {
        self.blank.has(note)
    }

    fn has_operands(&self) -> bool {
        !self.profile.results().is_empty()
    }

    /// From gfx10 on, a comparison that writes `exec` writes nothing else.
    fn results(&self) -> &'static [Operand] {
        if self.has(Notes::EXEC) && self.blank.set.is_rdna() { &[] } else { self.profile.results() }
    }

    fn sources(&self) -> impl Iterator<Item = Operand> + use<> {
        self.profile.inputs().iter().copied().filter(|input| input.role != Role::Mask)
    }

    fn mask(&self, accepts: Accepts, field: Field) -> Value {
        Value::new(accepts, if self.blank.has_32_lanes { Type::I32 } else { Type::I64 }, field)
    }

    fn result(&self, Operand { role, ty }: Operand, field: Field) -> Value {
        let accepts = match role {
            Role::Scalar if self.has(Notes::LANE) => Accepts::SCALAR.but(Accepts::M0),
            Role::Scalar => Accepts::SCALAR.but(Accepts::EXEC),
            Role::Accumulator => Accepts::ACCUMULATOR,
            _ => Accepts::VECTOR,
        };
        Value::new(accepts, ty, field)
    }

    /// A source, in a field that has room for `room`.
    fn source(
        &self,
        Operand { role, ty }: Operand,
        place: u8,
        room: Accepts,
        field: Field,
    ) -> Value {
        let is_lane = self.has(Notes::LANE);
        let accepts = match role {
            Role::Vector => Accepts::VECTOR.or(Accepts::LDS.when(is_lane)),
            Role::Accumulator => Accepts::ACCUMULATOR,
            Role::Scalar if is_lane && place == 1 => Accepts::SCALAR.or(Accepts::INLINE),
            Role::Scalar => Accepts::ANY.but(Accepts::VECTOR).and(room),
            _ if self.blank.set == Set::Gfx908 && self.profile.has(Role::Accumulator) => {
                Accepts::VECTOR.or(Accepts::INLINE)
            }
            _ => room,
        };
        let reads_lds = place == 0 && !self.has(Notes::REVERSED) && !self.names_halves;
        let accepts = accepts.but(Accepts::LDS.when(!reads_lds));
        Value { is_source: true, ..Value::new(accepts, ty, field) }
    }

    fn takes_signs(&self, ty: Type, place: u8) -> bool {
        let is_last = usize::from(place) + 1 == self.profile.inputs().len();
        self.blank.instruction.ruled(ty.is_float(), Notes::SIGNS, Notes::NOSIGNS)
            && !(is_last && self.has(Notes::SEXT))
    }

    /// Whether it is a dot product of eight-bit floats, which have no bits for their signs.
    fn reads_bytes(&self) -> bool {
        self.blank.instruction.format == Format::Vop3p && self.has(Notes::NOCLAMP)
    }
}
