//! Adds the unwind tables to an object.

use seaway_isa::Machine;
use seaway_isa::syntax::Problem;
use seaway_object::dwarf::{Frame, Pointer};
use seaway_object::{self as object, Error, Object, SectionId};

use super::symbols::Table;
use crate::unit::{Anchor, Evaluator, Meaning, OpenFrame, Place, Stage, SymbolId, Unit};

/// Gives each `.cfi_label` its offset, which the symbol table needs before the tables are written.
/// What is wrong with a frame is left for [`add`] to report.
pub fn place_labels(unit: &mut Unit, machine: &dyn Machine, object: &Object) {
    let closed = &unit.frames.closed;
    let Some(&table) = unit.frames.tables.first() else { return };
    if closed.iter().all(|frame| frame.labels.is_empty()) {
        return;
    }
    // Offsets depend only on which frames name the same symbol, so any numbering will do.
    let mut number = |anchor: Anchor| Ok(object::SymbolId(anchor.symbol.map_or(0, |id| id.0)));
    let frames: Vec<_> = closed.iter().flat_map(|frame| close(unit, frame, &mut number)).collect();
    let offsets = object.frame_labels(table, &machine.frame_conventions(), &frames);
    let labels = closed.iter().flat_map(|frame| &frame.labels);
    for (label, offset) in labels.zip(offsets.unwrap_or_default()) {
        unit.sections.fragments[label.fragment as usize].start = offset;
    }
}

pub fn add(
    unit: &mut Unit,
    machine: &dyn Machine,
    table: &mut Table,
    object: &mut Object,
) -> Result<(), Error> {
    for open in std::mem::take(&mut unit.frames.open) {
        unit.sources.error(open.site, Problem::Rule("this `.cfi_startproc` has no `.cfi_endproc`"));
    }
    let mut frames = Vec::with_capacity(unit.frames.closed.len());
    for open in std::mem::take(&mut unit.frames.closed) {
        match close(unit, &open, &mut |anchor| table.refer(unit, anchor, object)) {
            Ok(frame) => frames.push(frame),
            Err(problem) => unit.sources.error(open.site, problem),
        }
    }
    if frames.is_empty() {
        return Ok(());
    }
    let conventions = machine.frame_conventions();
    unit.frames.tables.iter().try_for_each(|&kind| object.add_frames(kind, &conventions, &frames))
}

/// A frame at its final offsets. `refer` gives the object's symbol for an address.
fn close(
    unit: &Unit,
    open: &OpenFrame,
    refer: &mut dyn FnMut(Anchor) -> Result<object::SymbolId, Problem>,
) -> Result<Frame, Problem> {
    let (section, start) = unit.sections.resolve(open.start);
    let distance = |place: Place| unit.sections.resolve(place).1.saturating_sub(start);
    let program = open.program.iter().map(|&(place, rule)| (distance(place) as u32, rule));
    let labels = open.labels.iter().map(|label| (label.rules_before, distance(label.place) as u32));
    let mut pointer = |(encoding, id): (u8, SymbolId)| {
        let value = Evaluator::new(Stage::LaidOut).value(unit, Meaning::Symbol(id).expr())?;
        let anchor = value
            .plus
            .filter(|_| value.number == 0)
            .ok_or(Problem::Rule("a frame can point only at a label"))?;
        Ok(Pointer { encoding, symbol: refer(anchor)? })
    };
    Ok(Frame {
        labels: labels.collect(),
        personality: open.personality.map(&mut pointer).transpose()?,
        lsda: open.lsda.map(&mut pointer).transpose()?,
        return_register: open.return_register,
        signal: open.signal,
        simple: open.simple,
        ..Frame::new(SectionId(section), start, distance(open.end), program.collect())
    })
}
