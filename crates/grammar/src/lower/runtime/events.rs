//! Captures in code that remembers results.
//!
//! There, the start and the end of each capture are events in a list that is linked backward and
//! never cut. Any stretch of it can be used again at the cost of one event, whatever captures are
//! open at its ends. When the match is done, the list is written out as long records.

use crate::lower::code::{Value, Var};
use crate::lower::records;
use crate::program::TagId;
use crate::state::{self, EVENTS, MARKS, PENDING, RECORDS};
use seaway_tree::record;

/// An event is four words: the one before it, its kind, and two more. A kind that is not one of
/// these is twice the tag of a capture that ends, and one more if it is a parent.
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
        let end = code.get(RECORDS.limit());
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
            make_room(out, code.get(2) - (kind & 1));
            code.bind(next);
        });
        code.call_c::<0>("memmove", &[code.get(RECORDS.base()), out.get(), end - out]);
        code.set(RECORDS.top(), end - out + RECORDS.base());
    });
}

/// The second word goes into the room kept. So does the first of a leaf, while that of a parent
/// goes before all that has been written since.
fn finish_record<'c>(out: Var<'c>, start: Value<'c>) {
    let code = start.code();
    let mark = code.pop(MARKS, 4);
    let [end, kind, from, to] = [0, 1, 2, 3].map(|index| mark.word(index));
    let (last, is_parent) = (end - record::BYTES, kind & 1);
    make_room(out, is_parent);
    let first = is_parent.select(out, last - record::BYTES);
    first.set_word(0, records::first_word(last - first - record::BYTES, kind >> 1));
    last.set_word(0, records::second_word([from.select(from, start), to]));
}

fn make_room<'c>(out: Var<'c>, words: Value<'c>) {
    let code = words.code();
    out.set(out - words * record::BYTES);
    let is_full = out.get().below(RECORDS.base());
    code.check(state::FULL, is_full.select(RECORDS.limit(), 0), RECORDS.limit());
}
