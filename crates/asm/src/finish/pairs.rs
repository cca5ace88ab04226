//! Values that take two instructions, of which the second names the first and not the target.

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{Problem, Product};
use seaway_isa::{Pair, Takes};

use super::fields::place_in_file;
use crate::unit::{Evaluator, OpenField, Shape, Stage, Unit};

/// Where the first of a pair needs no linker, gives the second the same distance.
pub fn join(unit: &mut Unit) {
    let part = |field: &OpenField| match field.shape {
        Shape::Instruction(fixup) => (fixup.pair, fixup.takes),
        Shape::Datum { .. } => (Pair::Neither, Takes::Address),
    };
    let mut evaluator = Evaluator::new(Stage::LaidOut);
    let mut leaders = FxHashMap::default();
    for field in &unit.fields {
        let (Pair::Leads, takes) = part(field) else { continue };
        let (section, offset) = unit.sections.resolve(field.place);
        let target = evaluator.value(unit, field.value).ok();
        let target = target.and_then(|it| place_in_file(unit, it, Takes::Distance));
        let is_near = target.is_some_and(|(home, _)| home == section);
        let is_known =
            takes == Takes::Distance && (is_near || unit.options.product == Product::Image);
        leaders.insert((section, offset), is_known.then_some(field.value));
    }
    for index in 0..unit.fields.len() {
        let field = &unit.fields[index];
        let (Pair::Follows(fixup), _) = part(field) else { continue };
        let (section, offset) = unit.sections.resolve(field.place);
        let named = evaluator.value(unit, field.value).ok().filter(|label| label.number == 0);
        let spot = named.and_then(|label| label.plus?.spot).filter(|spot| spot.0 == section);
        match spot.and_then(|(_, first)| Some((first, *leaders.get(&(section, first as u64))?))) {
            Some((first, Some(target))) => {
                let field = &mut unit.fields[index];
                field.shape = Shape::Instruction(fixup);
                field.value = target.plus(offset as i64 - first);
            }
            Some((_, None)) => {}
            None => {
                let rule = "this must be the label, in this section, of the instruction that takes \
                            the high part";
                unit.sources.error(field.site, Problem::Rule(rule));
            }
        }
    }
}
