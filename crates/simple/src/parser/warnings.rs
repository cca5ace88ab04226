//! Warnings of the rules that surprise a C programmer.

use std::ops::Range;

use super::Parser;
use crate::problem::Problem;
use crate::token::{Kind, Operator};
use crate::value::Value;

impl Parser<'_> {
    /// A value is about to become a `bool`.
    pub(super) fn warn_of_lost_bits(&mut self, value: &Value, tokens: Range<usize>) {
        if !value.may_be_truth {
            let problem = Problem::new(tokens, "A bool keeps only the lowest bit of this number");
            self.warn(problem.help("to test it, write `(...) != 0`; for that bit, `(...) & 1`"));
        }
    }

    /// Two operators of one level follow each other, and so group to the left.
    pub(super) fn warn_of_grouping(&mut self, first: Operator, second: Operator, token: usize) {
        use Operator::*;
        let is_tighter_in_c = matches!(
            (first, second),
            (Or, Xor | And)
                | (Xor, And)
                | (Equal | NotEqual, Less | LessEqual | Greater | GreaterEqual)
        );
        if is_tighter_in_c {
            let first = first.text();
            let second = second.text();
            let problem =
                Problem::at(token, format!("'{first}' is applied before '{second}', unlike in C"));
            self.warn(problem.help(format!(
                "write `(a {first} b) {second} c`, or for what C does, `a {first} (b {second} c)`"
            )));
        }
    }

    /// The operator at this token compares two references.
    pub(super) fn warn_of_string_identity(&mut self, operands: [&Value; 2], token: usize) {
        let is_literal = |value: &Value, at: usize| {
            value.constant.is_some() && matches!(self.kind(at), Kind::String(_))
        };
        let [a, b] = operands;
        let has_literal = is_literal(a, token - 1) || is_literal(b, token + 1);
        if has_literal && a.bits().is_none() && b.bits().is_none() {
            let operator = self.text_of(token);
            let message = format!("'{operator}' compares where strings are, not what they hold");
            let help = format!("write `sys.ary.compare(a, b) {operator} 0`");
            self.warn(Problem::at(token, message).help(help));
        }
    }

    fn warn(&mut self, problem: Problem) {
        if !self.is_in_runtime(problem.tokens.start) {
            self.warnings.push(problem);
        }
    }
}
