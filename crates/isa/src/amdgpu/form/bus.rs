//! The constant bus, which bounds how many scalars vector arithmetic can read at once.

use super::Form;
use crate::amdgpu::draft::Draft;
use crate::amdgpu::operand::Accepts;
use crate::amdgpu::operand::register::{self, VCC};
use crate::amdgpu::table::Notes;
use crate::syntax::{Problem, Result};

/// Scalar registers and the literal reach the vector unit over one bus.
pub fn check(form: &Form, draft: &Draft) -> Result {
    check_together(&[form], draft)
}

/// The same for instructions that are issued together.
#[inline]
pub fn check_together(forms: &[&Form], draft: &Draft) -> Result {
    let set = forms[0].set;
    let has = |note| forms.iter().any(|form| form.has(note));
    let m0 = (register::m0(set), 1);
    let implied = if has(Notes::M0) { Some(m0) } else { has(Notes::VCC).then_some((VCC, 2)) };
    let mut carried = [implied, None];
    let room = if set.is_rdna() && !has(Notes::NARROWBUS) { 2 } else { 1 };
    let on_bus = Accepts::SCALAR.but(Accepts::NULL).or(Accepts::LITERAL);
    for (place, source) in draft.sources().enumerate() {
        let load = Some((source.code, source.count));
        // The lane to write may come from `m0` by another way.
        let is_lane = has(Notes::LANE) && place == 1 && load == Some(m0);
        if !on_bus.has(Accepts::of(source.code, set)) || is_lane {
            continue;
        }
        match carried[..room].iter_mut().find(|seat| seat.is_none() || **seat == load) {
            Some(seat) => *seat = load,
            None if room == 1 => return Err(ONE.at(source.at)),
            None => return Err(TWO.at(source.at)),
        }
    }
    Ok(())
}

const ONE: Problem = Problem::Rule("the constant bus carries only one scalar register or literal");
const TWO: Problem =
    Problem::Rule("the constant bus carries only two scalar registers or literals");
