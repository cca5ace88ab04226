//! Captures in code that remembers results.
//!
//! There, the start and the end of each capture are events in a list that is linked backward and
//! never cut. Any stretch of it can be used again at the cost of one event, whatever captures are
//! open at its ends. When the match is done, the list is written out as records.

use seaway_ir::Scalar;

use crate::lower::code::{Value, Var};
use crate::program::TagId;
use crate::state::{self, EVENTS, MARKS, PENDING, RECORDS, record};

/// An event is four words: the one before it, its kind, and two more. A kind that is not one of
/// these is the tag word of a record that ends.
const OPEN: i64 = -1;
const LINK: i64 = -2;

pub fn open<'c>(last: Value<'c>, at: Value<'c>) -> Value<'c> {
    add([last, at.code().get(OPEN), at, at])
}

/// Ends a capture. Unless `from` is zero, it overrides where the capture began.
pub fn close<'c>(
    last: Value<'c>,
    tag: TagId,
    is_parent: bool,
    [from, to]: [Value<'c>; 2],
) -> Value<'c> {
    add([last, last.code().get(2 * i64::from(tag.0) + i64::from(is_parent)), from, to])
}

/// Repeats the events after `stop`, up to `newest`.
pub fn link<'c>(last: Value<'c>, stop: Value<'c>, newest: Value<'c>) -> Value<'c> {
    add([last, last.code().get(LINK), stop, newest])
}

fn add(words: [Value<'_>; 4]) -> Value<'_> {
    // An event is known by its end, so that the buffer's base can stand for none.
    let [event] = words[0].code().routine("add_event", words, |code, words| {
        code.ret(&[code.push(EVENTS, &words) + 32]);
    });
    event
}

/// Writes the records from the last to the first, and then moves them to the buffer's base.
pub fn write_records(newest: Value<'_>) {
    newest.code().routine::<1, 0>("write_records", [newest], |code, [newest]| {
        let (event, stop) = (code.var(newest), code.var(EVENTS.base()));
        let end = code.get(RECORDS.limit()) & -4;
        let out = code.var(end);
        // Links that are being followed wait among the pending points, and open captures as marks.
        code.repeat(|done| {
            let next = code.label();
            code.when(event.get().is(stop), || {
                code.goto_if(code.get(PENDING.top()).is(PENDING.base()), done);
                let link = code.pop(PENDING, 2);
                event.set(link.word(0));
                stop.set(link.word(1));
                code.goto(next);
            });
            let [before, kind, first, second] =
                [-4, -3, -2, -1].map(|index| event.get().word(index));
            event.set(before);
            code.when(kind.is(LINK), || {
                code.push(PENDING, &[before, stop.get()]);
                stop.set(first);
                event.set(second);
                code.goto(next);
            });
            code.when(kind.is(OPEN), || {
                finish_record(out, first);
                code.goto(next);
            });
            code.push(MARKS, &[out.get(), kind, first, second]);
            code.when((kind & 1).is(0), || make_room(out, record::LEAF_WORDS));
            code.bind(next);
        });
        code.call_c::<0>("memmove", &[code.get(RECORDS.base()), out.get(), end - out]);
        code.set(RECORDS.top(), end - out + RECORDS.base());
    });
}

/// A parent goes before all that has been written since its end, and a leaf into the room kept.
fn finish_record<'c>(out: Var<'c>, start: Value<'c>) {
    let code = start.code();
    let mark = code.pop(MARKS, 4);
    let [end, tag, from, to] = [0, 1, 2, 3].map(|index| mark.word(index));
    let at = code.var(end - 4 * record::LEAF_WORDS);
    code.when(tag & 1, || {
        make_room(out, record::PARENT_WORDS);
        at.set(out);
        at.get().set_element(Scalar::U32, record::SIZE, (end - out) >> 2);
    });
    for (word, value) in
        [(record::TAG, tag), (record::FROM, from.select(from, start)), (record::TO, to)]
    {
        at.get().set_element(Scalar::U32, word, value);
    }
}

fn make_room(out: Var<'_>, words: i64) {
    let code = out.get().code();
    out.set(out - 4 * words);
    let is_full = out.get().below(RECORDS.base());
    code.check(state::FULL, is_full.select(RECORDS.limit(), 0), RECORDS.limit());
}
