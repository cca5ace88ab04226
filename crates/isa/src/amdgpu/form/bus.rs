//! What vector arithmetic can read at once: the constant bus, and the banks of a dual instruction.

use super::Form;
use crate::amdgpu::operand::Accepts;
use crate::amdgpu::operand::register::{self, V0, VCC};
use crate::amdgpu::read::{Draft, Written};
use crate::amdgpu::table::Notes;
use crate::syntax::{Problem, Result};

/// Scalar registers and the literal reach the vector unit over one bus.
pub fn check(form: &Form, draft: &Draft) -> Result {
    check_together(&[form], draft)
}

#[inline]
fn check_together(forms: &[&Form], draft: &Draft) -> Result {
    let (set, has) = (forms[0].set, |note| forms.iter().any(|form| form.has(note)));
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

/// The halves of `X :: Y` cannot use one bank of vector registers for the same purpose.
pub fn check_dual(x: &Form, y: &Form, draft: &Draft) -> Result {
    let (first, second) = draft.written.split_at(x.slots.len());
    let operand = |form: &Form, written: &[Written], place: usize| {
        let accumulated = written.first().filter(|_| form.has(Notes::ACCUMULATES));
        written.get(place).or(accumulated).copied().filter(|operand| operand.code >= V0)
    };
    // gfx12 takes the second of two moves through the port of the last source.
    let are_moves = x.generation() >= 12 && first.len() == 2 && second.len() == 2;
    for (place, banks, rule) in [
        (0, 2, "one result must be an even register, and the other an odd one"),
        (1, 4, "the first sources must differ in their remainders by four"),
        (2, 4, "the second sources must differ in their remainders by four"),
        (3, 2, "one addend must be an even register, and the other an odd one"),
    ] {
        if let (Some(a), Some(b)) = (operand(x, first, place), operand(y, second, place))
            && a.code % banks == b.code % banks
            && !(are_moves && place == 1)
        {
            return Err(Problem::Rule(rule).at(b.at));
        }
    }
    check_together(&[x, y], draft)
}
