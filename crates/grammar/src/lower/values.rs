//! Embedded code: variables, and the integers and texts that a run computes.
//!
//! A value is two words: an integer or the address of a [number](numbers) and nothing, or the
//! addresses of a text's ends, which are zero for one that is false. A rule's frame
//! has three words for each variable: the address of its value, which may be a caller's,
//! and room for a value of its own. As in Raku, backtracking does not undo an assignment.

use seaway_ir::{Label, Op, Scalar};

use super::code::Value;
use super::rule::Lowering;
use super::runtime::{characters, clusters, numbers};
use super::strings;
use crate::program::{Conversion, Reading, Term};
use crate::state::{END, INEXACT, VALUES};
use crate::syntax::Binary;
use crate::unicode::{Case, Casing};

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

    pub fn assign(&self, cell: u32, term: &Term, fail: Label) {
        self.guard_variables(fail);
        let (value, place) = (self.value(term), self.cell(cell));
        (0..).zip(value).for_each(|(at, word)| place.set_word(at, word));
    }

    pub fn assert(&mut self, term: &Term, fail: Label) {
        let expected = || "text that the grammar's assertion accepts".to_owned();
        self.expecting(expected, fail, |this, fail| {
            // Nothing that the test has computed outlives it.
            let top = this.code.get(VALUES.top());
            let holds = this.int(term);
            this.code.set(VALUES.top(), top);
            this.code.goto_unless(holds, fail);
        });
    }

    pub fn interpolate(&mut self, term: &Term, case: Case, fail: Label) {
        let expected = || match term {
            Term::Capture(key) => format!("the text of $<{key}>"),
            _ => "the text of a variable".to_owned(),
        };
        self.expecting(expected, fail, |this, fail| {
            let text = this.value(term);
            if let Term::Capture(_) = term {
                this.code.goto_unless(text[0], fail);
            }
            let is_perl = this.inspection.as_ref().is_some_and(|scope| scope.is_flat);
            let after = match case {
                Case::Exact if is_perl || !this.plan.reads_clusters() => {
                    return this.same_text(text, fail);
                }
                Case::Exact => clusters::skip_same(this.pos.get(), text, this.code.get(END)),
                _ if !is_perl => return this.same_when_folded(text, fail),
                _ => characters::skip_folded(this.pos.get(), text, case == Case::Ascii),
            };
            this.code.goto_unless(after, fail);
            this.pos.set(after);
        });
    }

    /// Takes whole characters until they have folded to what a text does.
    fn same_when_folded(&self, text: [Value<'c>; 2], fail: Label) {
        let (code, top) = (self.code, self.code.get(VALUES.top()));
        self.plan.needs(&[VALUES]);
        let [from, to] = strings::recased(text, Casing::Folded);
        let (at, wanted) = (code.var(self.pos), code.var(from));
        code.repeat(|done| {
            code.goto_if(wanted.get().is(to) | wanted.get().is(0), done);
            characters::goto_if_at_end(at.get(), self.plan.is_by_lines(), done);
            let [_, after] = self.plan.read(at.get());
            let found = strings::recased([at.get(), after], Casing::Folded);
            wanted.set(match self.plan.reads_clusters() {
                true => clusters::skip_same(wanted.get(), found, to),
                false => {
                    let end = (wanted + (found[1] - found[0])).min(to);
                    characters::are_equal([wanted.get(), end], found).select(end, 0)
                }
            });
            at.set(after);
        });
        code.set(VALUES.top(), top);
        code.goto_if(wanted.get().is_not(to), fail);
        self.pos.set(at);
    }

    /// An integer. A capture is not zero if it has matched.
    pub fn int(&self, term: &Term) -> Value<'c> {
        self.value(term)[0]
    }

    fn cell(&self, cell: u32) -> Value<'c> {
        (self.frame + CELL_BYTES * i64::from(cell)).word(0)
    }

    pub fn value(&self, term: &Term) -> [Value<'c>; 2] {
        let (code, zero) = (self.code, self.code.get(0));
        crate::with_stack(|| match term {
            Term::Int(number) => [code.get(*number), zero],
            Term::Text(text) if text.is_empty() => [zero; 2],
            Term::Text(text) => {
                let table = code.table(Vec::new(), text.clone().into_bytes());
                [table, table + text.len() as i64]
            }
            Term::Count(_) => [self.tally(term).map_or(zero, |count| count.get()), zero],
            Term::Joined(_) => {
                self.plan.needs(&[VALUES]);
                strings::joined(self.tally(term).map_or(zero, |last| last.get()))
            }
            Term::Choose(parts) => {
                let (result, [otherwise, done]) = ([0; 2].map(|it| code.var(it)), code.labels());
                let take = |arm| result.iter().zip(self.value(arm)).for_each(|(to, it)| to.set(it));
                code.goto_unless(self.int(&parts[0]), otherwise);
                take(&parts[1]);
                code.goto(done);
                code.bind(otherwise);
                take(&parts[2]);
                code.bind(done);
                result.map(|word| word.get())
            }
            Term::Cell(cell) => [0, 1].map(|at| self.cell(*cell).word(at)),
            Term::Capture(key) => {
                self.capture(key).map_or([zero; 2], |ends| ends.map(|end| end.get()))
            }
            Term::SoFar => {
                let start = self.inspection.as_ref().map_or(self.pos, |scope| scope.start).get();
                [start.min(self.pos), start.max(self.pos)]
            }
            Term::Convert(conversion, operand) => self.convert(*conversion, self.value(operand)),
            Term::Binary(operator, operands) => self.binary(*operator, operands),
            Term::Arithmetic(operator, operands) => {
                let sign = if *operator == Binary::Add { 1 } else { -1 };
                let sum = numbers::sum(self.int(&operands[0]), self.int(&operands[1]), sign);
                match operator {
                    Binary::Equal => [numbers::is_zero(sum), zero],
                    Binary::Less => [numbers::is_negative(sum), zero],
                    _ => [sum, zero],
                }
            }
        })
    }

    fn convert(&self, conversion: Conversion, value: [Value<'c>; 2]) -> [Value<'c>; 2] {
        let (code, [first, second]) = (self.code, value);
        let word = match conversion {
            Conversion::Chars if self.plan.reads_clusters() => {
                clusters::count(value) - count_crlfs(value)
            }
            Conversion::Chars => count_characters(value) - count_crlfs(value),
            Conversion::Not => first.is(0),
            Conversion::ToString => return value.map(|end| first.is(second).select(0, end)),
            Conversion::Read(reading) => {
                self.plan.needs(&[VALUES]);
                let number = code.var(numbers::read(value, reading));
                code.when(number.get().is(0), || {
                    self.die("the grammar's code needs a number here");
                    number.set(numbers::widen(code.get(0)));
                });
                number.get()
            }
            Conversion::IsNumber => {
                self.plan.needs(&[VALUES]);
                numbers::read(value, Reading::Compared).is_not(0)
            }
            Conversion::Spell => {
                self.plan.needs(&[VALUES]);
                return strings::spelled(first);
            }
            Conversion::Recase(casing) => {
                self.plan.needs(&[VALUES]);
                return self.convert(Conversion::ToString, strings::recased(value, casing));
            }
            Conversion::Widen => {
                self.plan.needs(&[VALUES]);
                numbers::widen(first)
            }
            Conversion::Narrow => numbers::narrow(first),
        };
        [word, code.get(0)]
    }

    fn binary(&self, operator: Binary, [left, right]: &[Term; 2]) -> [Value<'c>; 2] {
        let (code, left) = (self.code, self.value(left));
        let word = match operator {
            Binary::Concatenate => {
                self.plan.needs(&[VALUES]);
                return self
                    .convert(Conversion::ToString, strings::concatenate(left, self.value(right)));
            }
            Binary::SameText if self.plan.reads_clusters() => {
                let right = self.value(right);
                let is_empty = |[from, to]: [Value<'c>; 2]| from.is(to);
                let is_same = clusters::skip_same(left[0], right, left[1]).is(left[1]);
                is_empty(left).select(is_empty(right), is_same)
            }
            Binary::SameText => characters::are_equal(left, self.value(right)),
            Binary::Add => numbers::checked(left[0] + self.int(right)),
            Binary::Subtract => numbers::checked(left[0] - self.int(right)),
            Binary::Multiply => {
                let factors = [left[0], self.int(right)];
                let product = factors[0] * factors[1];
                let sign = code.op(Op::Sar, &[product, code.get(63)]);
                code.check(INEXACT, 0, code.op(Op::MulHigh, &factors).is(sign));
                numbers::checked(product)
            }
            Binary::Modulo => {
                let divisor = self.int(right);
                code.when(divisor.is(0), || self.die("the grammar's code divides by zero"));
                let rest = code.op(Op::Rem, &[left[0], divisor.is(0).select(1, divisor)]);
                // The result has the divisor's sign.
                (rest.is_not(0) & rest.less(0).is_not(divisor.less(0))).select(rest + divisor, rest)
            }
            Binary::Equal => left[0].is(self.int(right)),
            Binary::Less => left[0].less(self.int(right)),
            Binary::And | Binary::Or => {
                let result = code.var(left[0]);
                let is_open = left[0].is(i64::from(operator == Binary::And));
                code.when(is_open, || result.set(self.int(right)));
                result.get()
            }
        };
        [word, code.get(0)]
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

fn count_crlfs(text: [Value<'_>; 2]) -> Value<'_> {
    let [count] = text[0].code().routine("count_crlfs", text, |code, [from, to]| {
        let count = code.var(0);
        code.each(from + 1, to, 1, |at| {
            let [before, byte] = [-1, 0].map(|offset| at.element(Scalar::U8, offset));
            count.set(count + (before.is(characters::CR) & byte.is(characters::LF)));
        });
        code.ret(&[count.get()]);
    });
    count
}
