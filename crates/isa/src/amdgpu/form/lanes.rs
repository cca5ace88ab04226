//! The word that SDWA and DPP add to a vector instruction, to choose parts of registers and
//! other lanes. The first source moves there, and its own field says which kind of word it is.

use super::Form;
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Modifier, Number, Style, Syntax};
use crate::amdgpu::words::{Field, bit, bits};

pub const SDWA: u32 = 0xf9;
const DPP16: u32 = 0xfa;
const DPP8: u32 = 0xe9;
const DPP8_FETCHING_INACTIVE: u32 = 0xea;

const PARTS: &[&str] = &["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub const DWORD: u32 = 6;
const UNUSED: &[&str] = &["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];

/// Adds the modifiers that choose a part of the result, if it has any, and of so many sources.
pub fn sdwa(form: &mut Form, has_result: bool, sources: usize) {
    let choices = [
        ("dst_sel", bits(40, 42).when(has_result), PARTS),
        ("dst_unused", bits(43, 44).when(has_result), UNUSED),
        ("src0_sel", bits(48, 50), PARTS),
        ("src1_sel", bits(56, 58), PARTS),
    ];
    for &(name, field, names) in &choices[..2 + sources] {
        form.base.set(field, names.len() as u32 - 1);
        form.modifier(Modifier::new(name, field, Syntax::Names(names)).always_shown());
    }
    form.ignore([bit(54), bit(62)]);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dpp {
    /// A pattern within rows of 16 lanes.
    Rows,
    /// Any lane of each eight, from gfx10 on.
    Eights,
}

impl Dpp {
    pub fn all(set: Set) -> &'static [Self] {
        if set.is_rdna() { &[Self::Rows, Self::Eights] } else { &[Self::Rows] }
    }

    /// Adds the modifiers of the form's last word. `marker` is the first source's own field.
    pub fn add(self, form: &mut Form, marker: Field, is_wide: bool) {
        let low = 32 * (form.size - 1);
        if self == Self::Eights {
            let lanes = bits(low + 8, low + 31);
            form.base.set(marker, DPP8);
            form.modifier(Modifier::new("dpp8", lanes, Syntax::Lanes(8)).always_shown());
            form.demand(lanes, None, "a pattern of lanes is missing");
            let fetch = Syntax::Map(&[(0, DPP8), (1, DPP8_FETCHING_INACTIVE)]);
            return form.modifier(Modifier::new("fi", marker, fetch));
        }
        let set = form.set;
        let control = bits(low + 8, low + 16);
        form.base.set(marker, DPP16);
        let steps = |min, bias| Syntax::Number(Number { bias, ..Number::range(min, 15) });
        let is_old = !set.is_rdna() && !is_wide;
        let is_new = set.is_rdna();
        for (name, syntax, exists) in [
            ("quad_perm", Syntax::Lanes(4), !is_wide),
            ("row_shl", steps(1, 0x100), !is_wide),
            ("row_shr", steps(1, 0x110), !is_wide),
            ("row_ror", steps(1, 0x120), !is_wide),
            ("wave_shl", Syntax::Map(&[(1, 0x130)]), is_old),
            ("wave_rol", Syntax::Map(&[(1, 0x134)]), is_old),
            ("wave_shr", Syntax::Map(&[(1, 0x138)]), is_old),
            ("wave_ror", Syntax::Map(&[(1, 0x13c)]), is_old),
            ("row_mirror", Syntax::Flag(0x140), !is_wide),
            ("row_half_mirror", Syntax::Flag(0x141), !is_wide),
            ("row_bcast", Syntax::Map(&[(15, 0x142), (31, 0x143)]), is_old),
            ("row_newbcast", steps(0, 0x150), set.is_cdna()),
            ("row_share", steps(0, 0x150), is_new),
            ("row_xmask", steps(0, 0x160), is_new),
        ] {
            form.modifier(Modifier::new(name, control.when(exists), syntax).always_shown());
        }
        form.demand(control, None, "a pattern of lanes is missing");
        for (name, field) in
            [("row_mask", bits(low + 28, low + 31)), ("bank_mask", bits(low + 24, low + 27))]
        {
            form.base.mark(field);
            form.modifier(Modifier::number(name, field, Style::Hexadecimal).always_shown());
        }
        // Before gfx11, 0 turns it on too.
        let bound: &[_] = if set < Set::Gfx1100 { &[(1, 1), (0, 1)] } else { &[(1, 1), (0, 0)] };
        form.modifier(Modifier::new("bound_ctrl", bit(low + 19), Syntax::Map(bound)));
        form.modifier(Modifier::number("fi", bit(low + 18).when(is_new), Style::Decimal));
        form.ignore([bits(low + 17, low + 18)]);
    }
}
