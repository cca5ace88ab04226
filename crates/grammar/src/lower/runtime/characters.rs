//! Characters of more than one byte. A byte that is not part of well-formed UTF-8 is a character
//! by itself, and reads as U+FFFD.

use seaway_ir::{Label, Scalar};

use crate::class::Class;
use crate::lower::code::{Code, Value};
use crate::state::{END, TEXT};
use crate::unicode;

pub const CR: i64 = b'\r' as i64;
pub const LF: i64 = b'\n' as i64;

/// Jumps if an address is the end of the text, or in a search by lines the end of a line.
pub fn goto_if_at_end(at: Value<'_>, is_by_lines: bool, label: Label) {
    let code = at.code();
    code.goto_if(at.is(END), label);
    if is_by_lines {
        code.goto_if(at.byte(0).is(LF), label);
        code.when(at.byte(0).is(CR) & (at + 1).is_not(END), || {
            code.goto_if(at.byte(1).is(LF), label)
        });
    }
}

/// The code point at an address before the end, and the address after it.
pub fn decode(at: Value<'_>) -> [Value<'_>; 2] {
    decode_until(at, at.code().get(END))
}

/// The same in a text with another end.
pub fn decode_until<'c>(at: Value<'c>, end: Value<'c>) -> [Value<'c>; 2] {
    at.code().routine("decode", [at, end], |code, [at, end]| {
        let (lead, malformed) = (at.byte(0), code.label());
        code.when(lead.below(0x80), || code.ret(&[lead, at + 1]));
        let length = lead.at_least(0xe0) + lead.at_least(0xf0) + 2;
        code.goto_if(lead.within(0xc2..=0xf4).is(0) | (at + length).above(end), malformed);
        let point = code.var(lead & (code.get(0x7f) >> length));
        code.each(1, length, 1, |index| {
            let bits = at.byte(index) ^ 0x80;
            code.goto_if(bits.above(0x3f), malformed);
            point.set(point << 6 | bits);
        });
        let point = point.get();
        let shortest = point.at_least(0x800) + point.at_least(0x1_0000) + 2;
        let is_no_character = point.within(0xd800..=0xdfff) | point.above(0x10_ffff);
        code.goto_if(shortest.is_not(length) | is_no_character, malformed);
        code.ret(&[point, at + length]);
        code.bind(malformed);
        code.ret(&[code.get(0xfffd), at + 1]);
    })
}

/// Like [`decode_joining`], with no call for a character of two bytes, or of three, if those are `common`.
pub fn decode_inline(at: Value<'_>, common: [bool; 2], is_by_lines: bool) -> [Value<'_>; 2] {
    let code = at.code();
    let (point, after, done) = (code.var(0), code.var(0), code.label());
    let forms = [(2, 0xc2..=0xdf), (3, 0xe1..=0xec)];
    for ((length, leads), _) in forms.into_iter().zip(common).filter(|form| form.1) {
        let other = code.label();
        code.rarely_goto_if((at + length).above(END), other);
        code.rarely_goto_if(at.byte(0).within(leads).is(0), other);
        let rest = (1..length).map(|index| at.byte(index) ^ 0x80);
        code.rarely_goto_if(
            rest.clone().fold(code.get(0), |all, bits| all | bits).above(0x3f),
            other,
        );
        point.set(rest.fold(at.byte(0) & (0x7f >> length), |high, bits| high << 6 | bits));
        after.set(at + length);
        code.goto(done);
        code.bind(other);
    }
    let [other, end] = decode_joining(at, is_by_lines);
    point.set(other);
    after.set(end);
    code.bind(done);
    [point.get(), after.get()]
}

/// Where the character starts that holds the byte at an address. CR LF counts as one.
pub fn start_of(at: Value<'_>) -> Value<'_> {
    let [start] = at.code().routine("start_of", [at], |code, [at]| {
        let (start, itself) = (code.var(at), code.label());
        code.goto_if(at.is(TEXT), itself);
        code.when(at.byte(0).is(LF), || code.ret(&[at - at.byte(-1).is(CR)]));
        code.repeat(|found| {
            code.goto_unless(start.get().byte(0).within(0x80..=0xbf), found);
            code.goto_if(start.get().is(TEXT) | (start + 3).is(at), itself);
            start.set(start - 1);
        });
        let [_, after] = decode(start.get());
        code.when(after.above(at), || code.ret(&[start.get()]));
        code.bind(itself);
        code.ret(&[at]);
    });
    start
}

/// The code point at an address before the end, and the address after it. CR LF is one character,
/// which reads as CR; or in a search by lines as LF, which is in no class.
pub fn decode_joining(at: Value<'_>, is_by_lines: bool) -> [Value<'_>; 2] {
    at.code().routine("decode_joining", [at], |code, [at]| {
        code.when(at.byte(0).is(CR) & (at + 1).is_not(END), || {
            let point = code.get(if is_by_lines { LF } else { CR });
            code.when(at.byte(1).is(LF), || code.ret(&[point, at + 2]));
        });
        code.ret(&decode(at));
    })
}

pub fn contains<'c>(bitmap: Value<'c>, point: Value<'c>) -> Value<'c> {
    let point = point.min(bitmap.entry(0));
    bitmap.entry((point >> 6) + 1) >> point & 1
}

/// A class as a table: the code point from which on all are alike, and a bit for each up to it.
pub fn bitmap<'c>(code: &'c Code, class: &Class) -> Value<'c> {
    code.class_table(class, || bitmap_words(class))
}

pub fn bitmap_words(class: &Class) -> Vec<i64> {
    let last = match class.ranges().next_back() {
        Some((lo, char::MAX)) => lo as usize,
        range => range.map_or(0, |(_, hi)| hi as usize + 1),
    };
    let mut words = vec![0; last / 64 + 2];
    words[0] = last as i64;
    for (lo, hi) in class.ranges().map(|(lo, hi)| (lo as usize, last.min(hi as usize))) {
        for word in lo / 64..=hi / 64 {
            let (first, last) = (lo.saturating_sub(64 * word), (hi - 64 * word).min(63));
            words[word + 1] |= (u64::MAX << first & u64::MAX >> (63 - last)) as i64;
        }
    }
    words
}

/// The address after a copy of a text in any case, or zero if there is none at an address.
pub fn skip_folded<'c>(at: Value<'c>, [from, to]: [Value<'c>; 2], is_ascii: bool) -> Value<'c> {
    let code = at.code();
    let arguments = [at, from, to, code.get(i64::from(is_ascii))];
    let [after] = code.routine("skip_folded", arguments, |code, [at, from, to, is_ascii]| {
        let (at, from, differ) = (code.var(at), code.var(from), code.label());
        code.repeat(|_| {
            code.when(from.get().at_least(to), || code.ret(&[at.get()]));
            code.goto_if(at.get().is(END), differ);
            let [found, wanted] = [at, from].map(|place| {
                let [point, after] = decode(place.get());
                place.set(after);
                fold(point, is_ascii)
            });
            code.goto_if(found.is_not(wanted), differ);
        });
        code.bind(differ);
        code.ret(&[code.get(0)]);
    });
    after
}

fn fold<'c>(point: Value<'c>, is_ascii: Value<'c>) -> Value<'c> {
    let [folded] = point.code().routine("fold", [point, is_ascii], |code, [point, is_ascii]| {
        let is_capital = point.within(i64::from(b'A')..=i64::from(b'Z'));
        code.when(point.below(0x80) | is_ascii, || code.ret(&[point + is_capital * 0x20]));
        let folds = unicode::simple_folds().iter().map(|&(from, to)| [from, to].map(u64::from));
        let [from, to] = look_up(point, folds);
        code.ret(&[from.is(point).select(to, point)]);
    });
    folded
}

/// The last of some sorted pairs that begins with at most a code point, or else the first.
pub fn look_up(point: Value<'_>, pairs: impl ExactSizeIterator<Item = [u64; 2]>) -> [Value<'_>; 2] {
    let code = point.code();
    let (lo, hi) = (code.var(0), code.var(pairs.len() as i64));
    let pairs = code.table(pairs.flatten().map(u64::cast_signed).collect(), Vec::new());
    code.repeat(|found| {
        code.goto_if((lo + 1).is(hi), found);
        let middle = (lo + hi) >> 1;
        let is_before = point.below(pairs.entry(middle * 2));
        hi.set(is_before.select(middle, hi));
        lo.set(is_before.select(lo, middle));
    });
    [0, 1].map(|half| pairs.entry(lo * 2 + half))
}

/// Whether two texts have the same bytes.
pub fn are_equal<'c>([a, b]: [Value<'c>; 2], [c, d]: [Value<'c>; 2]) -> Value<'c> {
    let [same] =
        a.code().routine("are_equal", [a, b, c, d], |code, [left, left_end, right, right_end]| {
            let differ = code.label();
            code.goto_if((left_end - left).is_not(right_end - right), differ);
            code.each(0, left_end - left, 1, |at| {
                let [x, y] = [left, right].map(|text| text.element(Scalar::U8, at));
                code.goto_if(x.is_not(y), differ);
            });
            code.ret(&[code.get(1)]);
            code.bind(differ);
            code.ret(&[code.get(0)]);
        });
    same
}
