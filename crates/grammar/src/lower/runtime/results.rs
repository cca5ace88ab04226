//! The table of remembered results.
//!
//! A point that is passed becomes pending, until backtracking returns to before it or its region
//! ends. Its result is kept only if it took some work, so most points never get an entry, and one
//! without an entry is cheap to do again.

use seaway_ir::Scalar;

use super::events;
use crate::lower::code::{Code, Value};
use crate::state::{PENDING, RESULTS, SERIAL, TEXT, WORK};

/// What [`recall`] gives, if not the position where the region ended.
pub const FAILED: i64 = 0;
pub const UNKNOWN: i64 = 1;
/// The caller of a region that remembers only failures, and has no need to tell callers apart.
pub const ANY_CALLER: i64 = 1;

/// A result is kept if this many points were passed to find it.
const MIN_WORK: i64 = 12;

/// An entry: the point and the position; two halves; and the stretch of events that it added.
const ENTRY_BYTES: i64 = 32;
const KEY: i64 = 0;
const CALLER_HALF: i64 = 2;
/// One more than the offset where the region ended, or zero.
const END_HALF: i64 = 3;
const EVENTS_AFTER: i64 = 2;
const EVENTS_UNTIL: i64 = 3;

/// The result of a point, and the newest event with the result's added.
pub fn recall<'c>(
    point: Value<'c>,
    caller: Value<'c>,
    at: Value<'c>,
    event: Value<'c>,
) -> [Value<'c>; 2] {
    at.code().routine("recall", [point, caller, at, event], |code, [point, caller, at, event]| {
        let key = point << 32 | (at - TEXT);
        let entry = find(key, caller);
        code.set(WORK, code.get(WORK) + 1);
        code.when(entry.word(KEY).is(0), || {
            code.push(PENDING, &[key, caller, event, code.get(WORK)]);
            code.ret(&[code.get(UNKNOWN), event]);
        });
        let end = entry.element(Scalar::U32, END_HALF);
        code.when(end.is(0), || code.ret(&[code.get(FAILED), event]));
        let (after, until, event) =
            (entry.word(EVENTS_AFTER), entry.word(EVENTS_UNTIL), code.var(event));
        code.when(after.is_not(until), || event.set(events::link(event.get(), after, until)));
        code.ret(&[end - 1 + TEXT, event.get()]);
    })
}

/// Gives the points that are pending above `floor` their result: an end, or zero for a failure.
pub fn settle<'c>(floor: Value<'c>, end: Value<'c>, event: Value<'c>) {
    floor.code().routine::<3, 0>("settle", [floor, end, event], |code, [floor, end, event]| {
        code.repeat(|done| {
            code.goto_unless(floor.below(PENDING.top()), done);
            let point = code.pop(PENDING, 4);
            let [key, caller, before, work] = [0, 1, 2, 3].map(|index| point.word(index));
            let is_of_use = end.is(FAILED) | caller.is(0);
            code.when(is_of_use & code.get(WORK).at_least(work + MIN_WORK), || {
                code.set(WORK, work);
                let entry = insert(key, caller, end.select(end - TEXT + 1, 0));
                entry.set_word(EVENTS_AFTER, before);
                entry.set_word(EVENTS_UNTIL, event);
            });
        });
    });
}

/// A number that stands for a call at this point, or for a value of 32 bits there, under that caller.
pub fn name_caller<'c>(point: Value<'c>, value: Value<'c>, outer: Value<'c>) -> Value<'c> {
    let key = point << 32 | value;
    let [name] = point.code().routine("name_caller", [key, outer], |code, [key, outer]| {
        let entry = code.var(find(key, outer));
        code.when(entry.get().word(KEY).is(0), || entry.set(insert(key, outer, new_caller(code))));
        code.ret(&[entry.get().element(Scalar::U32, END_HALF)]);
    });
    name
}

/// The list of all the ends of a rule at an address, or zero. The rule has a point of its own.
pub fn listed_ends<'c>(point: i64, at: Value<'c>) -> Value<'c> {
    find((at - TEXT) | point << 32, at.code().get(0)).word(EVENTS_AFTER)
}

/// Notes that a list has all the ends of a rule at an address.
pub fn keep_ends<'c>(point: i64, at: Value<'c>, list: Value<'c>) {
    let zero = at.code().get(0);
    insert((at - TEXT) | point << 32, zero, zero).set_word(EVENTS_AFTER, list);
}

/// A number that no other call has.
pub fn new_caller(code: &Code) -> Value<'_> {
    code.set(SERIAL, code.get(SERIAL) + 1);
    let caller = code.get(SERIAL) + ANY_CALLER;
    code.check(crate::state::NO_MEMORY, caller, 1 << 32);
    caller
}

fn insert<'c>(key: Value<'c>, caller: Value<'c>, end: Value<'c>) -> Value<'c> {
    // The top of the buffer only counts the entries, and keeps the table half empty.
    key.code().claim(RESULTS, 2 * ENTRY_BYTES);
    let entry = find(key, caller);
    entry.set_word(KEY, key);
    entry.set_element(Scalar::U32, CALLER_HALF, caller);
    entry.set_element(Scalar::U32, END_HALF, end);
    entry
}

/// The entry of a key, or the empty one where it belongs.
fn find<'c>(key: Value<'c>, caller: Value<'c>) -> Value<'c> {
    const GOLDEN_RATIO: i64 = 0x9e37_79b9_7f4a_7c15_u64 as i64;
    let [entry] = key.code().routine("find_result", [key, caller], |code, [key, caller]| {
        let (base, mask) =
            (code.get(RESULTS.base()), code.get(RESULTS.limit()) - RESULTS.base() - ENTRY_BYTES);
        let mixed = (key + (caller << 20)) * GOLDEN_RATIO;
        let offset = code.var(((mixed ^ mixed >> 32) * GOLDEN_RATIO) >> 24);
        code.repeat(|_| {
            let entry = base + (offset & mask);
            let is_same =
                entry.word(KEY).is(key) & entry.element(Scalar::U32, CALLER_HALF).is(caller);
            code.when(is_same | entry.word(KEY).is(0), || code.ret(&[entry]));
            offset.set(offset + ENTRY_BYTES);
        });
    });
    entry
}
