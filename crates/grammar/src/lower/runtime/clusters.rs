//! Characters of several code points, each of which reads as one [point](crate::points).

use super::characters::{self, LF, decode};
use super::normal_form::{self, MAX_POINTS};
use crate::class::Clustering;
use crate::lower::code::Value;
use crate::points::{BY_BASE, NAMED, UNASSIGNED};
use crate::state::{END, TEXT};
use crate::unicode::clusters::{FIRST_JOINING_LEAD, Kind};
use crate::unicode::tables::{KINDS, Pages, UNSTABLE};

/// In the table of states, that a new cluster begins.
const BREAK: u8 = u8::MAX;
const KIND_MASK: i64 = UNSTABLE as i64 - 1;
/// Mixes the code points of a cluster into the key by which it is looked up.
const MIXER: i64 = 0x0100_0000_01b3;

/// The point at an address before the end, and the address after it. CR and LF are two.
pub fn read<'c>(at: Value<'c>, named: &[String]) -> [Value<'c>; 2] {
    let code = at.code();
    let point = code.var(at.byte(0));
    let after = code.var(at + 1);
    let [other, done] = code.labels();
    code.goto_if(at.byte(0).at_least(0x80) | (at + 1).is(END), other);
    code.goto_if(at.byte(1).below(i64::from(FIRST_JOINING_LEAD)), done);
    code.bind(other);
    let [found, end] = code.routine("read_cluster", [at], |code, [at]| {
        let end = end_of(at, code.get(END));
        let [first, next] = decode(at);
        let point = code.var(first);
        code.when(next.is_not(end) | (kind_of(first) & i64::from(UNSTABLE)), || {
            let buffer = normal_form::buffer(code);
            let count = normal_form::compose(buffer, at, end);
            point.set(buffer.word(0));
            code.when(count.is_not(1), || {
                find_named(buffer, count, named, end);
                let base = i64::from(BY_BASE);
                code.ret(&[point.get().min(base - 1) + base, end]);
            });
        });
        let unassigned = i64::from(u32::from(UNASSIGNED));
        let is_borrowed = point.get().within(i64::from(BY_BASE)..=unassigned);
        code.ret(&[is_borrowed.select(unassigned, point), end]);
    });
    point.set(found);
    after.set(end);
    code.bind(done);
    [point.get(), after.get()]
}

/// Returns the point of a cluster in normal form, and its end, if the program names it.
fn find_named<'c>(buffer: Value<'c>, count: Value<'c>, named: &[String], end: Value<'c>) {
    if named.is_empty() {
        return;
    }
    let code = buffer.code();
    // For each cluster its point, its length and its code points.
    let mut words = Vec::new();
    let mut keys = Vec::new();
    for (point, cluster) in (NAMED..).zip(named) {
        let points = cluster.chars().map(|point| i64::from(u32::from(point)));
        keys.push([
            points.clone().fold(0, |key: i64, it| (key ^ it).wrapping_mul(MIXER)) as u64,
            words.len() as u64,
        ]);
        words.extend([point.into(), points.clone().count() as i64].into_iter().chain(points));
    }
    keys.sort_unstable();
    let key = code.var(0);
    code.each(0, count, 1, |at| key.set((key ^ buffer.word(at)) * MIXER));
    let [_, offset] = characters::look_up(key.get(), keys.into_iter());
    let entry = code.table(words, Vec::new()) + offset * 8;
    let differs = code.label();
    code.goto_if(entry.entry(1).is_not(count), differs);
    code.each(0, count, 1, |at| code.goto_if(entry.entry(at + 2).is_not(buffer.word(at)), differs));
    code.ret(&[entry.entry(0), end]);
    code.bind(differs);
}

/// Whether a point is in a class.
pub fn contains<'c>(class: &Clustering, point: Value<'c>) -> Value<'c> {
    let code = point.code();
    let table = code.var(characters::bitmap(code, &class.singles));
    let index = code.var(point);
    code.when(point.within(i64::from(BY_BASE)..=i64::from(u32::from(UNASSIGNED)) - 1), || {
        let is_named = point.at_least(i64::from(NAMED));
        let [named, bases] = [&class.named, &class.bases].map(|it| characters::bitmap(code, it));
        table.set(is_named.select(named, bases));
        index.set(point - is_named.select(i64::from(NAMED), i64::from(BY_BASE)));
    });
    characters::contains(table.get(), index.get())
}

pub fn look_up_page<'c>(pages: &Pages, point: Value<'c>) -> Value<'c> {
    let table = point.code().table(Vec::new(), pages.0.clone());
    table.byte((table.byte(point >> 8) << 8) + (point & 0xff) + Pages::BLOCKS as i64)
}

fn kind_of(point: Value<'_>) -> Value<'_> {
    let [kind] = point.code().routine("cluster_kind", [point], |code, [point]| {
        code.ret(&[look_up_page(&KINDS, point)]);
    });
    kind
}

/// What a function of two kinds gives.
fn by_kinds<'c>(first: Value<'c>, second: Value<'c>, value: fn(Kind, Kind) -> u8) -> Value<'c> {
    let table = Kind::ALL.iter().flat_map(|&a| Kind::ALL.map(|b| value(a, b))).collect();
    let index = (first & KIND_MASK) * Kind::ALL.len() as i64 + (second & KIND_MASK);
    first.code().table(Vec::new(), table).byte(index)
}

/// The end of the cluster that begins at an address, in a text that ends later.
fn end_of<'c>(at: Value<'c>, limit: Value<'c>) -> Value<'c> {
    let [end] = at.code().routine("end_of_cluster", [at, limit], |code, [at, limit]| {
        let [first, next] = characters::decode_until(at, limit);
        let state = code.var(kind_of(first));
        let end = code.var(next);
        code.repeat(|done| {
            code.goto_if(end.get().at_least(limit), done);
            let [point, after] = characters::decode_until(end.get(), limit);
            let step = |state: Kind, next| state.then(next).map_or(BREAK, |state| state as u8);
            state.set(by_kinds(state.get(), kind_of(point), step));
            code.goto_if(state.get().is(i64::from(BREAK)), done);
            end.set(after);
        });
        code.ret(&[end.get()]);
    });
    end
}

/// Where the character starts that holds the byte at an address. CR LF counts as one.
pub fn start_of(at: Value<'_>) -> Value<'_> {
    let code = at.code();
    let start = code.var(at);
    let [other, done] = code.labels();
    code.goto_if(at.is(TEXT), done);
    code.goto_if((at.byte(0) | at.byte(-1)).at_least(0x80), other);
    code.goto_if(at.byte(0).is_not(LF), done);
    code.bind(other);
    let [found] = code.routine("start_of_cluster", [at], |code, [at]| {
        let start = code.var(characters::start_of(at));
        code.when(at.byte(0).is(LF), || code.ret(&[start.get()]));
        // Back to a place where a cluster surely begins, and forward from there.
        code.repeat(|sure| {
            code.goto_if(start.get().is(TEXT), sure);
            let before = characters::start_of(start - 1);
            let [first, second] = [before, start.get()].map(|at| kind_of(decode(at)[0]));
            code.goto_unless(by_kinds(first, second, |a, b| a.may_precede(b).into()), sure);
            start.set(before);
        });
        code.repeat(|_| {
            let end = end_of(start.get(), code.get(END));
            code.when(end.above(at), || code.ret(&[start.get()]));
            start.set(end);
        });
    });
    start.set(found);
    code.bind(done);
    start.get()
}

/// How many clusters a text has, where CR and LF are two.
pub fn count([from, to]: [Value<'_>; 2]) -> Value<'_> {
    let [count] = from.code().routine("count_clusters", [from, to], |code, [from, to]| {
        let count = code.var(0);
        let at = code.var(from);
        code.repeat(|done| {
            code.goto_if(at.get().at_least(to), done);
            at.set(end_of(at.get(), to));
            count.set(count + 1);
        });
        code.ret(&[count.get()]);
    });
    count
}

/// The address after the same characters as those of a text, or zero if they are not at an address.
pub fn skip_same<'c>(at: Value<'c>, [from, to]: [Value<'c>; 2], limit: Value<'c>) -> Value<'c> {
    let arguments = [at, limit, from, to];
    let [after] = at.code().routine("skip_same", arguments, |code, [at, limit, from, to]| {
        let at = code.var(at);
        let from = code.var(from);
        let differ = code.label();
        let buffers = [(); 2].map(|()| normal_form::buffer(code));
        code.repeat(|_| {
            code.when(from.get().at_least(to), || code.ret(&[at.get()]));
            code.goto_if(at.get().is(limit), differ);
            let found = [at.get(), end_of(at.get(), limit)];
            let wanted = [from.get(), end_of(from.get(), to)];
            at.set(found[1]);
            from.set(wanted[1]);
            code.when(characters::are_equal(found, wanted).is(0), || {
                let count = normal_form::compose(buffers[0], found[0], found[1]);
                let other = normal_form::compose(buffers[1], wanted[0], wanted[1]);
                code.goto_if(count.is_not(other) | count.above(MAX_POINTS), differ);
                code.each(0, count, 1, |at| {
                    code.goto_if(buffers[0].word(at).is_not(buffers[1].word(at)), differ);
                });
            });
        });
        code.bind(differ);
        code.ret(&[code.get(0)]);
    });
    after
}
