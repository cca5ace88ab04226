//! Vector arithmetic. One profile gives the short form (VOP1, VOP2, VOPC), the long (VOP3), the
//! packed (VOP3P), each with SDWA or DPP where the rules allow, and the halves of a dual one.

use super::lanes::{self, Dpp};
use super::{Form, Slot, Variant, bus, graphics};
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::register::EXEC;
use crate::amdgpu::operand::{Accepts, Modifier, Size, Style, Syntax, Value};
use crate::amdgpu::table::{Element, Format, Notes, Operand, Profile, Role, Type};
use crate::amdgpu::words::{Field, bit, bits};

const SRC0: Field = bits(0, 8);
const VSRC1: Field = bits(9, 16);
const VDST: Field = bits(17, 24);
pub const OP_SEL_HI: [Field; 3] = [bit(59), bit(60), bit(14)];

pub fn long_source(place: u8) -> Field {
    bits(32 + 9 * place, 40 + 9 * place)
}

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
    let has_carry = form.instruction.profile().results.len() == 2;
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
        let (instruction, set) = (self.blank.instruction, self.blank.set);
        let (format, generation) = (instruction.format, set.generation());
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
        !self.profile.results.is_empty()
    }

    /// From gfx10 on, a comparison that writes `exec` writes nothing else.
    fn results(&self) -> &'static [Operand] {
        if self.has(Notes::EXEC) && self.blank.set.is_rdna() { &[] } else { self.profile.results }
    }

    fn sources(&self) -> impl Iterator<Item = Operand> + use<> {
        self.profile.inputs.iter().copied().filter(|input| input.role != Role::Mask)
    }

    fn mask(&self, accepts: Accepts, field: Field) -> Value {
        Value::new(accepts, if self.blank.set.is_rdna() { Type::I32 } else { Type::I64 }, field)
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
            _ => room,
        };
        let reads_lds = place == 0 && !self.has(Notes::REVERSED) && !self.names_halves;
        let accepts = accepts.but(Accepts::LDS.when(!reads_lds));
        Value { is_source: true, ..Value::new(accepts, ty, field) }
    }

    fn takes_signs(&self, ty: Type, place: u8) -> bool {
        let is_last = usize::from(place) + 1 == self.profile.inputs.len();
        (ty.is_float() || self.has(Notes::SIGNS)) && !(is_last && self.has(Notes::SEXT))
    }

    /// Whether it is a dot product of eight-bit floats, which have no bits for their signs.
    fn reads_bytes(&self) -> bool {
        self.blank.instruction.format == Format::Vop3p && self.has(Notes::NOCLAMP)
    }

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

    fn short(&self, extra: Extra) -> Form {
        let mut form = self.start_short(if extra == Extra::None { 1 } else { 2 });
        for &result in self.results() {
            form.operand(match result.role {
                Role::Mask => Slot::Vcc { is_read: false, is_written: true },
                _ => self.in_short_form(self.result(result, VDST)).into(),
            });
        }
        let mut places = 0..;
        for &input in self.profile.inputs {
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

    fn add_sdwa(&self, forms: &mut Vec<Form>) {
        forms.push(self.sdwa(false));
        let is_comparison = self.blank.instruction.format == Format::Vopc;
        if is_comparison && self.blank.set >= Set::Gfx900 && !self.results().is_empty() {
            forms.push(self.sdwa(true));
        }
    }

    /// gfx9 brought scalar sources, `omod`, and comparisons that name their mask.
    fn sdwa(&self, names_mask: bool) -> Form {
        let (mut form, is_new) = (self.start_short(2), self.blank.set >= Set::Gfx900);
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
            let (low, takes_signs) = (51 + 8 * place, self.takes_signs(input.ty, place));
            form.operand(Value {
                sext: bit(low).when(!takes_signs),
                neg: bit(low + 1).when(takes_signs),
                abs: bit(low + 2).when(takes_signs),
                scalar: bit(low + 4).when(is_new),
                ..self.source(input, place, room, field)
            });
        }
        if self.profile.inputs.iter().any(|input| input.role == Role::Mask) {
            form.operand(Slot::Vcc { is_read: true, is_written: true });
        }
        if !self.has_operands() {
            return form;
        }
        let result = self.profile.results[0].ty;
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

    fn long(&self, dpp: Option<Dpp>) -> Form {
        let (set, format) = (self.blank.set, self.blank.instruction.format);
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
        for (&input, place) in self.profile.inputs.iter().zip(0..) {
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
        let (set, field) = (self.blank.set, long_source(place));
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
                    .when(set >= Set::Gfx1200 && !self.has(Notes::MIX))),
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
            abs: bit(8 + place).when(takes_signs && self.profile.results.len() < 2),

            high: self.high(input, 11 + place),
            ..value
        }
    }

    fn long_modifiers(&self, form: &mut Form, has_dpp: bool) {
        let (instruction, generation) = (form.instruction, form.generation());
        let Some(result) = self.profile.results.first().map(|result| result.ty) else { return };
        let sources = self.sources().count() as u8;
        let reads_halves = self.sources().any(|source| source.ty.is_half());
        let has_op_sel = instruction.format == Format::Vop3 && reads_halves;
        if self.has(Notes::PERMUTE) {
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
                self.profile.inputs.get(usize::from(place)).is_some_and(|input| input.ty.count > 1)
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
        } else if generation >= 9 {
            form.ignore([bits(11, 14)]);
        }
        let reads_floats = self.sources().any(|source| source.ty.is_float());
        let has_clamp = match generation {
            ..8 => result.is_float(),
            _ => instruction.ruled(result.is_float() || reads_floats, Notes::CLAMP, Notes::NOCLAMP),
        };
        form.modifier(match (generation, self.profile.results.len()) {
            (8.., _) => Modifier::flag("clamp", bit(15).when(has_clamp)),
            (_, 1) => Modifier::flag("clamp", bit(11).when(has_clamp)),
            // The second result has taken its bit, yet LLVM reads the word.
            _ => Modifier::new("clamp", bit(15).when(has_clamp), Syntax::Flag(0)),
        });
        if reads_floats && instruction.format != Format::Vopc {
            form.ignore((0..sources).flat_map(|place| [bit(8 + place), bit(61 + place)]));
        }
        omod(
            form,
            bits(59, 60).when(instruction.ruled(result.is_float(), Notes::OMOD, Notes::NOOMOD)),
        );
        form.ignore(
            (sources..3)
                .filter(|&place| self.profile.inputs.len() <= place.into())
                .map(long_source),
        );
        form.ignore([bits(11, 14).when(generation == 8)]);
    }

    fn packed_modifiers(&self, form: &mut Form) {
        let (count, is_mix) = (self.profile.inputs.len() as u8, self.has(Notes::MIX));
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
        if self.has(Notes::NOOPSEL) && self.profile.inputs[0].ty.count == 2 {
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

/// What follows a short form's word.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extra {
    None,
    Dpp(Dpp),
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

/// VOPD: an instruction as the second half, and as the first if its opcode fits there.
pub fn dual(blank: &Form) -> Vec<Form> {
    let [x, y] = [
        (Variant::DualX, [bits(22, 25), bits(56, 63), bits(0, 8), bits(9, 16)]),
        (Variant::DualY, [bits(17, 21), bits(49, 55), bits(32, 40), bits(41, 48)]),
    ];
    let half = |(variant, [opcode, result, src0, src1]): (_, [Field; 4]), other: [Field; 4]| {
        let mut form = Form { variant, ..blank.start(2, 0xc800_0000, opcode) };
        let is_second = variant == Variant::DualY;
        let result = Value::vector(Type::I32, result);
        form.operand(Value {
            shift: is_second.into(),
            opposite: bit(56).when(is_second),
            ..result
        });
        let mut sources = [(Accepts::ANY, src0), (Accepts::VECTOR, src1)].into_iter();
        for &Operand { role, ty } in blank.instruction.profile().inputs {
            form.operand(match (role != Role::Literal).then(|| sources.next()).flatten() {
                None => Slot::Literal(ty),
                Some((accepts, field)) => {
                    Value { is_source: true, ..Value::new(accepts, ty, field) }.into()
                }
            });
        }
        form.ignore(other);
        form
    };
    let fits_first = u32::from(blank.instruction.opcode) <= x.1[0].max();
    fits_first.then(|| half(x, y.1)).into_iter().chain([half(y, x.1)]).collect()
}
