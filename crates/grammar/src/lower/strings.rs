//! The texts that embedded code makes. Each is the addresses of its ends, among the run's values.

use seaway_ir::{Op, Scalar};

use super::code::{Operand, Value, Var};
use super::runtime::characters;
use crate::state::VALUES;
use crate::unicode::{self, Casing};

/// How many bytes one can become when its case changes.
const MAX_GROWTH: i64 = 3;
/// Room for the digits and the sign of any integer.
const INTEGER_BYTES: i64 = 24;

pub fn concatenate<'c>([a, b]: [Value<'c>; 2], [c, d]: [Value<'c>; 2]) -> [Value<'c>; 2] {
    a.code().routine("concatenate", [a, b, c, d], |code, [left, left_end, right, right_end]| {
        let (first, second) = (left_end - left, right_end - right);
        let joined = code.claim(VALUES, (first + second + 7) & -8);
        code.call_c::<0>("memcpy", &[joined, left, first]);
        code.call_c::<0>("memcpy", &[joined + first, right, second]);
        code.ret(&[joined, joined + first + second]);
    })
}

/// Adds a text to a chain of them, whose last link is zero while it is empty.
pub fn link<'c>(last: Value<'c>, [from, to]: [Value<'c>; 2]) -> Value<'c> {
    let link = last.code().claim(VALUES, 24);
    (0..).zip([last, from, to - from]).for_each(|(at, word)| link.set_word(at, word));
    link
}

/// The texts of a chain, with a space between each two.
pub fn joined(last: Value<'_>) -> [Value<'_>; 2] {
    last.code().routine("joined", [last], |code, [last]| {
        let each_link = |body: &dyn Fn(Value)| {
            let link = code.var(last);
            code.repeat(|done| {
                code.goto_unless(link.get(), done);
                body(link.get());
                link.set(link.get().word(0));
            });
        };
        let length = code.var(0);
        each_link(&|link| length.set(length + link.word(2) + 1));
        let end = code.claim(VALUES, (length + 7) & -8) + length;
        let at = code.var(end);
        each_link(&|link| {
            at.set(at - link.word(2));
            code.call_c::<0>("memcpy", &[at.get(), link.word(1), link.word(2)]);
            prepend(at, i64::from(b' '));
        });
        code.ret(&[(at + 1).min(end), end]);
    })
}

/// The decimal digits of an integer, with its sign.
pub fn spelled(integer: Value<'_>) -> [Value<'_>; 2] {
    integer.code().routine("spelled", [integer], |code, [integer]| {
        let end = code.claim(VALUES, INTEGER_BYTES) + INTEGER_BYTES;
        let (at, is_negative) = (code.var(end), integer.less(0));
        let rest = code.var(is_negative.select(code.get(0) - integer, integer));
        code.repeat(|done| {
            let higher = code.op(Op::UDiv, &[rest.get(), code.get(10)]);
            prepend(at, rest - higher * 10 + i64::from(b'0'));
            rest.set(higher);
            code.goto_unless(higher, done);
        });
        code.when(is_negative, || prepend(at, i64::from(b'-')));
        code.ret(&[at.get(), end]);
    })
}

pub fn recased(text: [Value<'_>; 2], casing: Casing) -> [Value<'_>; 2] {
    let name = match casing {
        Casing::Lower => "lowered",
        Casing::Upper => "uppered",
        Casing::Folded => "folded",
    };
    text[0].code().routine(name, text, |code, [from, to]| {
        let start = code.claim(VALUES, ((to - from) * MAX_GROWTH + 7) & -8);
        let (at, end, previous) = (code.var(from), code.var(start), code.var(0));
        let append = |byte| {
            end.get().set_element(Scalar::U8, 0, byte);
            end.set(end + 1);
        };
        code.repeat(|done| {
            code.goto_if(at.get().at_least(to), done);
            let [point, after] = characters::decode_until(at.get(), to);
            let changes = casing.changes().map(|(from, to)| [from.into(), packed(&to)]);
            let [changed, bytes] = characters::look_up(point, Vec::from_iter(changes).into_iter());
            let bytes = code.var(changed.is(point).select(bytes, 0));
            if casing == Casing::Lower {
                code.when(point.is('Σ' as i64) & is_letter(previous.get()), || {
                    let next = code.var(0);
                    code.when(after.below(to), || next.set(characters::decode_until(after, to)[0]));
                    bytes.set(is_letter(next.get()).select(bytes, packed("ς").cast_signed()));
                });
            }
            code.when(bytes.get().is(0), || {
                code.each(at, after, 1, |byte| append(byte.element(Scalar::U8, 0)));
            });
            code.repeat(|written| {
                code.goto_unless(bytes.get(), written);
                append(bytes & 0xff);
                bytes.set(bytes.get() >> 8);
            });
            previous.set(point);
            at.set(after);
        });
        code.ret(&[start, end.get()]);
    })
}

/// The few bytes of a text as a word, from the lowest up.
fn packed(text: &str) -> u64 {
    text.bytes().rfold(0, |word, byte| word << 8 | u64::from(byte))
}

fn is_letter(point: Value<'_>) -> Value<'_> {
    let letters = unicode::alpha().minus(&crate::class::Class::only('_'));
    characters::contains(characters::bitmap(point.code(), &letters), point)
}

fn prepend(at: Var<'_>, byte: impl Operand) {
    at.set(at - 1);
    at.get().set_element(Scalar::U8, 0, byte);
}
