//! Normal form C of one cluster, as UAX 15 defines it.

use super::characters::{self, look_up};
use super::clusters::look_up_page;
use crate::lower::code::{Code, Value, Var};
use crate::unicode::tables::{COMBINING_CLASSES, DECOMPOSITIONS, SYLLABLES, compositions};

/// A cluster of more code points than this, once they are decomposed, equals only its own bytes.
pub const MAX_POINTS: i64 = 64;
/// The most code points that one decomposes to.
const MAX_PARTS: i64 = 4;

const FIRST_SYLLABLE: i64 = *SYLLABLES.start() as i64;
const LEADING: std::ops::RangeInclusive<i64> = 0x1100..=0x1112;
const VOWELS: std::ops::RangeInclusive<i64> = 0x1161..=0x1175;
const TRAILING: std::ops::RangeInclusive<i64> = 0x11a8..=0x11c2;
/// How many syllables begin with one consonant and one vowel, and how many vowels there are.
const ENDINGS: i64 = 28;
const VOWEL_COUNT: i64 = 21;

/// Room on the stack for the code points of a cluster.
pub fn buffer(code: &Code) -> Value<'_> {
    code.slot(8 * (MAX_POINTS + MAX_PARTS) as u32)
}

/// Fills a buffer from the cluster between two addresses, and says with how many code points.
pub fn compose<'c>(buffer: Value<'c>, from: Value<'c>, to: Value<'c>) -> Value<'c> {
    let [count] =
        buffer.code().routine("compose", [buffer, from, to], |code, [buffer, from, to]| {
            let count = decompose(buffer, from, to);
            code.when(count.above(MAX_POINTS), || code.ret(&[count]));
            let kept = code.var(1);
            // The last code point that others can join, and the class of the last one kept after it.
            let starter = code.var(0);
            let blocking = code.var(combining_class(buffer.word(0)).select(256, -1));
            code.each(1, count, 1, |at| {
                let point = buffer.word(at);
                let class = combining_class(point);
                let next = code.label();
                code.when(blocking.get().less(class), || {
                    let both = composite(buffer.word(starter), point);
                    code.when(both, || {
                        buffer.set_word(starter, both);
                        code.goto(next);
                    });
                });
                starter.set(class.select(starter, kept));
                blocking.set(class.select(class, -1));
                buffer.set_word(kept, point);
                kept.set(kept + 1);
                code.bind(next);
            });
            code.ret(&[kept.get()]);
        });
    count
}

fn decompose<'c>(buffer: Value<'c>, from: Value<'c>, to: Value<'c>) -> Value<'c> {
    let code = buffer.code();
    // For each code point that has parts, their number and then they.
    let mut words = Vec::new();
    let mut offsets = Vec::new();
    for (point, parts) in DECOMPOSITIONS.iter() {
        offsets.push([u64::from(*point), words.len() as u64]);
        words.push(parts.len() as i64);
        words.extend(parts.iter().map(|&part| i64::from(u32::from(part))));
    }
    let words = code.table(words, Vec::new());
    let count = code.var(0);
    let at = code.var(from);
    code.repeat(|done| {
        code.goto_if(at.get().at_least(to) | count.get().above(MAX_POINTS), done);
        let [point, after] = characters::decode_until(at.get(), to);
        at.set(after);
        let [known, offset] = look_up(point, offsets.iter().copied());
        let has_parts = known.is(point);
        code.each(0, has_parts.select(words.entry(offset), 1), 1, |nth| {
            insert(buffer, count, has_parts.select(words.entry(offset + nth + 1), point));
        });
    });
    count.get()
}

/// Adds a code point, before the marks of a higher class.
fn insert<'c>(buffer: Value<'c>, count: Var<'c>, point: Value<'c>) {
    let code = buffer.code();
    let class = combining_class(point);
    let place = code.var(count);
    code.repeat(|found| {
        code.goto_if(place.get().is(0) | class.is(0), found);
        let before = buffer.word(place - 1);
        code.goto_unless(combining_class(before).above(class), found);
        buffer.set_word(place, before);
        place.set(place - 1);
    });
    buffer.set_word(place, point);
    count.set(count + 1);
}

fn combining_class(point: Value<'_>) -> Value<'_> {
    look_up_page(&COMBINING_CLASSES, point)
}

/// What two code points compose to, or zero.
fn composite<'c>(first: Value<'c>, second: Value<'c>) -> Value<'c> {
    let [both] = first.code().routine("composite", [first, second], |code, [first, second]| {
        code.when(first.within(LEADING) & second.within(VOWELS), || {
            let row = (first - *LEADING.start()) * VOWEL_COUNT + second - *VOWELS.start();
            code.ret(&[row * ENDINGS + FIRST_SYLLABLE]);
        });
        let is_syllable = first.within(FIRST_SYLLABLE..=*SYLLABLES.end() as i64);
        code.when(is_syllable & second.within(TRAILING), || {
            let ending = code.op(seaway_ir::Op::URem, &[first - FIRST_SYLLABLE, code.get(ENDINGS)]);
            code.ret(&[ending.select(0, first + second - *TRAILING.start() + 1)]);
        });
        let pairs = compositions().into_iter();
        let pairs = pairs.map(|([a, b], both)| [u64::from(a) << 32 | u64::from(b), both.into()]);
        let key = first << 32 | second;
        let [known, both] = look_up(key, pairs);
        code.ret(&[known.is(key).select(both, 0)]);
    });
    both
}
