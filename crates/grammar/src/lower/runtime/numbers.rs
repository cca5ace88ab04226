//! Raku's integers and decimals, exactly.
//!
//! A number is an integer in two's complement, as words that hold 32 bits each from the lowest up,
//! and then its scale: the power of ten that divides it. Whatever does not fit stops the run.

use seaway_ir::{Label, Op};

use super::characters;
use crate::class::Class;
use crate::lower::code::{Code, Operand, Value, Var};
use crate::program::Reading;
use crate::state::{END, INEXACT, VALUES};
use crate::unicode;

/// The last limb holds only the sign, and the others 144 decimal digits.
const LIMBS: i64 = 16;
const SCALE: i64 = LIMBS;
const LIMB_MASK: i64 = (1 << 32) - 1;

/// An integer in a word stays below this on either side of zero.
const MAX_WORD: i64 = 1 << 61;
/// A floating number holds any number of so many digits as a value of its own.
const FLOAT_DIGITS: i64 = 15;
/// No larger exponent gives a number that fits.
const MAX_EXPONENT: i64 = 140;

/// The result of a sum of integers in words, which must not have grown too large.
pub fn checked(integer: Value<'_>) -> Value<'_> {
    integer.code().check(INEXACT, integer + MAX_WORD, 2 * MAX_WORD);
    integer
}

pub fn widen(integer: Value<'_>) -> Value<'_> {
    let [number] = integer.code().routine("widen", [integer], |code, [integer]| {
        let (number, rest) = (code.claim(VALUES, 8 * (LIMBS + 1)), code.var(integer));
        code.each(0, LIMBS, 1, |limb| {
            number.set_word(limb, rest & LIMB_MASK);
            rest.set(carry_of(rest.get()));
        });
        number.set_word(SCALE, 0);
        code.ret(&[number]);
    });
    number
}

pub fn narrow(number: Value<'_>) -> Value<'_> {
    let integer = checked(number.word(1) << 32 | number.word(0));
    let is_same = is_zero(sum(number, widen(integer), -1));
    number.code().check(INEXACT, 0, is_same);
    integer
}

/// `left + sign * right`
pub fn sum<'c>(left: Value<'c>, right: Value<'c>, sign: i64) -> Value<'c> {
    let arguments = [left, right, left.code().get(sign)];
    let [total] = left.code().routine("sum", arguments, |code, [left, right, sign]| {
        let scale = left.word(SCALE).max(right.word(SCALE));
        let [total, other] = [left, right].map(|operand| {
            let copy = widen(code.get(0));
            accumulate(copy, 0, operand, 1, 0);
            code.each(operand.word(SCALE), scale, 1, |_| accumulate(copy, 10, copy, 0, 0));
            copy
        });
        accumulate(total, 1, other, sign, 0);
        total.set_word(SCALE, scale);
        code.ret(&[total]);
    });
    total
}

pub fn is_negative(number: Value<'_>) -> Value<'_> {
    number.word(LIMBS - 1).is_not(0)
}

pub fn is_zero(number: Value<'_>) -> Value<'_> {
    let bits = number.code().var(0);
    number.code().each(0, LIMBS, 1, |limb| bits.set(bits | number.word(limb)));
    bits.get().is(0)
}

/// `number = number * factor + other * weight + addend`, for small multipliers.
fn accumulate<'c>(
    number: Value<'c>,
    factor: impl Operand,
    other: Value<'c>,
    weight: impl Operand,
    addend: impl Operand,
) {
    let code = number.code();
    let arguments = [number, code.get(factor), other, code.get(weight), code.get(addend)];
    code.routine::<5, 0>(
        "accumulate",
        arguments,
        |code, [number, factor, other, weight, addend]| {
            let carry = code.var(addend);
            code.each(0, LIMBS, 1, |limb| {
                let total = number.word(limb) * factor + other.word(limb) * weight + carry;
                number.set_word(limb, total & LIMB_MASK);
                carry.set(carry_of(total));
            });
            code.check(INEXACT, (number.word(LIMBS - 1) + 1) & LIMB_MASK, 2);
        },
    );
}

fn carry_of(total: Value<'_>) -> Value<'_> {
    total.code().op(Op::Sar, &[total, total.code().get(32)])
}

/// The number that a text spells, or zero if it spells none.
pub fn read([from, to]: [Value<'_>; 2], reading: Reading) -> Value<'_> {
    let arguments = [from, to, from.code().get(reading as i64)];
    let [number] = from.code().routine("read_number", arguments, |code, [from, to, reading]| {
        // Decoding reads up to the end of the text, which for now is this one.
        let end = code.get(END);
        code.set(END, to);
        let reader = Reader { code, at: code.var(from), number: widen(code.get(0)) };
        let result = code.var(0);
        let [malformed, done] = code.labels();
        reader.number(reading, malformed);
        result.set(reader.number);
        code.goto(done);
        code.bind(malformed);
        // Raku also reads `1/2`, `:16<FF>`, `2i`, `1*10**3`, `Inf`, `NaN` and `½`.
        let is_rarer = reader.sees(&Class::of("/:i*IN∞.".chars()).union(&unicode::other_number()));
        code.check(INEXACT, is_rarer & reader.may_go_on(from), 1);
        code.bind(done);
        code.set(END, end);
        code.ret(&[result.get()]);
    });
    number
}

/// Reads a number from a text that ends where the run's text seems to.
struct Reader<'c> {
    code: &'c Code,
    at: Var<'c>,
    number: Value<'c>,
}

impl<'c> Reader<'c> {
    fn number(&self, reading: Value<'c>, malformed: Label) {
        let (code, number, done) = (self.code, self.number, self.code.label());
        self.skip_space();
        code.goto_if(self.at.get().is(END), done);
        let is_negative = self.sign();
        let radix = self.radix();
        let whole = self.digits(number, radix);
        let (fraction, exponent) = (code.var(0), code.var(0));
        let is_truncated = reading.is(Reading::Truncated as i64);
        code.when(radix.is(10), || {
            code.when(self.eat("."), || {
                let dropped = widen(code.get(0));
                fraction.set(self.digits(is_truncated.select(dropped, number), radix));
                code.goto_unless(fraction.get(), malformed);
            });
        });
        code.goto_unless(whole | fraction, malformed);
        let is_floating = self.eat("eE");
        code.when(is_floating, || {
            let is_negative = self.sign();
            let power = widen(code.get(0));
            code.goto_unless(self.digits(power, radix), malformed);
            let power = narrow(power);
            code.check(INEXACT, power, MAX_EXPONENT);
            exponent.set(is_negative.select(code.get(0) - power, power));
        });
        self.skip_space();
        code.goto_if(self.at.get().is_not(END), malformed);

        let scale = code.var(is_truncated.select(0, fraction) - exponent);
        code.when(is_floating, || {
            let digits = whole + fraction;
            let is_whole = scale.get().less(1) & (digits - scale).less(FLOAT_DIGITS + 1);
            let is_exact = is_whole & is_truncated.select(fraction.get().is(0), 1);
            let is_usable = is_exact | reading.is(Reading::Compared as i64);
            code.check(INEXACT, digits, is_usable * (FLOAT_DIGITS + 1));
        });
        code.repeat(|scaled| {
            code.goto_unless(scale.get().less(0), scaled);
            accumulate(number, 10, number, 0, 0);
            scale.set(scale + 1);
        });
        number.set_word(SCALE, scale);
        code.when(is_negative, || accumulate(number, -1, number, 0, 0));
        code.bind(done);
    }

    /// Whether what stopped a number can belong to one: a `.` only does after a radix's digits.
    fn may_go_on(&self, from: Value<'c>) -> Value<'c> {
        let is_point = self.sees(&Class::only('.'));
        self.at.set(from);
        self.skip_space();
        self.sign();
        is_point.select(self.radix().is_not(10), 1)
    }

    /// Takes a sign, and says whether it was a minus.
    fn sign(&self) -> Value<'c> {
        let is_negative = self.eat("-−");
        self.code.when(is_negative.is(0), || _ = self.eat("+"));
        is_negative
    }

    fn radix(&self) -> Value<'c> {
        let (code, start) = (self.code, self.at.get());
        let (radix, done) = (code.var(10), code.label());
        code.goto_unless(self.eat("0"), done);
        for (letter, base) in [("x", 16), ("o", 8), ("b", 2), ("d", 10)] {
            code.when(self.eat(letter), || {
                radix.set(base);
                self.eat("_");
                code.goto(done);
            });
        }
        self.at.set(start);
        code.bind(done);
        radix.get()
    }

    /// Appends digits to a number, and gives how many there were. One `_` may stand between two.
    fn digits(&self, number: Value<'c>, radix: Value<'c>) -> Value<'c> {
        let (code, count) = (self.code, self.code.var(0));
        let end = code.var(self.at);
        code.repeat(|done| {
            let [point, after] = self.peek();
            let digit = digit_value(point);
            code.goto_unless(digit.below(radix), done);
            accumulate(number, radix, number, 0, digit);
            count.set(count + 1);
            end.set(after);
            self.at.set(after);
            self.eat("_");
        });
        self.at.set(end);
        count.get()
    }

    fn skip_space(&self) {
        self.code.repeat(|done| self.code.goto_unless(self.take(&unicode::space()), done));
    }

    fn eat(&self, any_of: &str) -> Value<'c> {
        self.take(&Class::of(any_of.chars()))
    }

    fn take(&self, class: &Class) -> Value<'c> {
        let [point, after] = self.peek();
        let is_there = characters::contains(characters::bitmap(self.code, class), point);
        self.at.set(is_there.select(after, self.at));
        is_there
    }

    fn sees(&self, class: &Class) -> Value<'c> {
        characters::contains(characters::bitmap(self.code, class), self.peek()[0])
    }

    /// The next code point, or at the end zero, and the address after it.
    fn peek(&self) -> [Value<'c>; 2] {
        self.code.routine("peek", [self.at.get()], |code, [at]| {
            code.when(at.is(END), || code.ret(&[code.get(0), at]));
            code.ret(&characters::decode(at));
        })
    }
}

/// The value of a digit of any script or of an ASCII letter, or else more than any radix.
fn digit_value(point: Value<'_>) -> Value<'_> {
    let [value] = point.code().routine("digit_value", [point], |code, [point]| {
        let letter = (point | 0x20) - i64::from(b'a');
        code.when(letter.below(26), || code.ret(&[letter + 10]));
        // Each script's digits run from zero to nine.
        let digits = unicode::digit();
        let zeros = digits.ranges().flat_map(|(lo, hi)| (lo..=hi).step_by(10));
        let zeros: Vec<i64> = zeros.map(|zero| u32::from(zero).into()).collect();
        let (count, zeros) = (zeros.len() as i64, code.table(zeros, Vec::new()));
        code.each(0, count, 1, |script| {
            let value = point - zeros.entry(script);
            code.when(value.less(10), || code.ret(&[value]));
        });
        code.ret(&[code.get(-1)]);
    });
    value
}
