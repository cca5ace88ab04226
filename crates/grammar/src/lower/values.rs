//! Embedded code: variables, and the integers and texts that a run computes.
//!
//! A value is two words: an integer and nothing, or the addresses of a text's ends. A rule's
//! frame has three words for each variable: the address of its value, which may be a caller's,
//! and room for a value of its own. As in Raku, backtracking does not undo an assignment.

use seaway_ir::{Label, Scalar};

use super::code::Value;
use super::rule::Lowering;
use crate::program::Term;
use crate::state::VALUES;
use crate::syntax::{Binary, Unary};

const CELL_BYTES: i64 = 24;

impl<'c> Lowering<'c> {
    /// The frame for a call, whose first variables are the arguments.
    pub fn new_frame(&self, cells: u32, arguments: &[Term]) -> Value<'c> {
        if cells == 0 {
            return self.code.get(0);
        }
        self.plan.needs(&[VALUES]);
        let frame = self.code.claim(VALUES, CELL_BYTES * i64::from(cells));
        for index in 0..cells {
            let cell = frame + CELL_BYTES * i64::from(index);
            match arguments.get(index as usize) {
                Some(&Term::Cell(shared)) => cell.set_word(0, self.cell(shared)),
                argument => {
                    let [first, second] = self.value(argument.unwrap_or(&Term::Int(0)));
                    (0..)
                        .zip([cell + 8, first, second])
                        .for_each(|(at, word)| cell.set_word(at, word));
                }
            }
        }
        frame
    }

    pub fn assign(&self, cell: u32, term: &Term) {
        let (value, place) = (self.value(term), self.cell(cell));
        (0..).zip(value).for_each(|(at, word)| place.set_word(at, word));
    }

    pub fn assert(&mut self, term: &Term, fail: Label) {
        let expected = || "text that the grammar's assertion accepts".to_owned();
        self.expecting(expected, fail, |this, fail| this.code.goto_unless(this.int(term), fail));
    }

    pub fn interpolate(&mut self, term: &Term, fail: Label) {
        let expected = || match term {
            Term::Capture(key) => format!("the text of $<{key}>"),
            _ => "the text of a variable".to_owned(),
        };
        self.expecting(expected, fail, |this, fail| {
            let text = this.value(term);
            if let Term::Capture(_) = term {
                this.code.goto_unless(text[0], fail);
            }
            this.same_text(text, fail);
        });
    }

    /// An integer. A capture is not zero if it has matched.
    pub fn int(&self, term: &Term) -> Value<'c> {
        self.value(term)[0]
    }

    fn cell(&self, cell: u32) -> Value<'c> {
        (self.frame + CELL_BYTES * i64::from(cell)).word(0)
    }

    fn value(&self, term: &Term) -> [Value<'c>; 2] {
        let (code, zero) = (self.code, self.code.get(0));
        crate::with_stack(|| match term {
            Term::Int(number) => [code.get(*number), zero],
            Term::Text(text) => {
                let table = code.table(Vec::new(), text.clone().into_bytes());
                [table, table + text.len() as i64]
            }
            Term::Cell(cell) => [0, 1].map(|at| self.cell(*cell).word(at)),
            Term::Capture(key) => {
                self.capture(key).map_or([zero; 2], |ends| ends.map(|end| end.get()))
            }
            Term::SoFar => {
                let start = self.inspection.as_ref().map_or(self.pos, |scope| scope.start).get();
                [start.min(self.pos), start.max(self.pos)]
            }
            Term::Unary(operator, operand) => match (operator, self.value(operand)) {
                (Unary::Chars, text) => [count_characters(text), zero],
                (Unary::ToInt, text) => [read_integer(text), zero],
                (Unary::Not, [number, _]) => [number.is(0), zero],
                (Unary::ToText, text) => text,
            },
            Term::Binary(operator, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                let number = match operator {
                    Binary::Concatenate => {
                        self.plan.needs(&[VALUES]);
                        return concatenate(left, right);
                    }
                    Binary::SameText => are_equal(left, right),
                    Binary::Add => left[0] + right[0],
                    Binary::Subtract => left[0] - right[0],
                    Binary::Equal => left[0].is(right[0]),
                    Binary::Less => left[0].less(right[0]),
                    Binary::And => left[0] & right[0],
                    Binary::Or => left[0] | right[0],
                };
                [number, zero]
            }
        })
    }
}

pub fn count_characters(text: [Value<'_>; 2]) -> Value<'_> {
    let [count] = text[0].code().routine("count_characters", text, |code, [from, to]| {
        let count = code.var(0);
        code.each(from, to, 1, |at| {
            count.set(count + (at.element(Scalar::U8, 0) & 0xc0).is_not(0x80))
        });
        code.ret(&[count.get()]);
    });
    count
}

/// The number that a text's decimal digits make, with its sign.
fn read_integer(text: [Value<'_>; 2]) -> Value<'_> {
    let [number] = text[0].code().routine("read_integer", text, |code, [from, to]| {
        let (number, sign) = (code.var(0), code.var(1));
        code.each(from, to, 1, |at| {
            let byte = at.element(Scalar::U8, 0);
            sign.set(byte.is(i64::from(b'-')).select(-1, sign));
            let digit = byte - i64::from(b'0');
            number.set(digit.below(10).select(number * 10 + digit, number));
        });
        code.ret(&[number * sign]);
    });
    number
}

fn are_equal<'c>([a, b]: [Value<'c>; 2], [c, d]: [Value<'c>; 2]) -> Value<'c> {
    let [same] =
        a.code().routine("are_equal", [a, b, c, d], |code, [left, left_end, right, right_end]| {
            let differ = code.label();
            code.goto_if((left_end - left).is_not(right_end - right), differ);
            code.each(0, left_end - left, 1, |at| {
                code.goto_if(
                    left.element(Scalar::U8, at).is_not(right.element(Scalar::U8, at)),
                    differ,
                );
            });
            code.ret(&[code.get(1)]);
            code.bind(differ);
            code.ret(&[code.get(0)]);
        });
    same
}

fn concatenate<'c>([a, b]: [Value<'c>; 2], [c, d]: [Value<'c>; 2]) -> [Value<'c>; 2] {
    a.code().routine("concatenate", [a, b, c, d], |code, [left, left_end, right, right_end]| {
        let (first, second) = (left_end - left, right_end - right);
        let joined = code.claim(VALUES, (first + second + 7) & -8);
        code.call_c::<0>("memcpy", &[joined, left, first]);
        code.call_c::<0>("memcpy", &[joined + first, right, second]);
        code.ret(&[joined, joined + first + second]);
    })
}
