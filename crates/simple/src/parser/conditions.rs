//! Tests, and the operators that branch: `?:`, `&&` and `||`.
//!
//! Whether `a && b` is a test or a value shows only after it has been parsed. So it is kept as a
//! [`Chain`] of open paths, which a test sends on to its targets and a value joins.

use seaway_ir::Label;

use super::expressions::Operand;
use super::{Parsed, Parser};
use crate::facts::Fact;
use crate::problem::Problem;
use crate::token::Kind;
use crate::types::Type;
use crate::value::Value;

/// A path that waits at a label, with the value that it carries.
type Waiting = (Label, Value);

pub(super) struct Chain {
    /// The paths that an operand has decided: those where it was false, and those where it was true.
    decided: [Vec<Waiting>; 2],
    /// The last operand, which the current path holds.
    last: Value,
    ty: Type,
}

impl Parser<'_> {
    /// Parses a test. Goes on where it holds, and else goes to the label.
    pub(super) fn test(&mut self, otherwise: Label) -> Parsed<()> {
        let condition = self.expression()?;
        self.go_on_if(condition, otherwise);
        Ok(())
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Parsed<Operand> {
        let first = self.binary();
        match self.peek() {
            Kind::AndAnd | Kind::OrOr | Kind::Question => self.conditional_from(first?),
            _ => first,
        }
    }

    fn conditional_from(&mut self, first: Operand) -> Parsed<Operand> {
        let condition = self.logical(Kind::AndAnd, first)?;
        let condition = self.logical(Kind::OrOr, condition)?;
        if self.peek() != Kind::Question {
            return Ok(condition);
        }
        let token = self.advance();
        let otherwise = self.body.build.label();
        self.go_on_if(condition, otherwise);
        let a = self.enclosed(Self::value_expression)?;
        let a_ends_run = self.is_after_exit();
        let first = self.wait(a);
        self.body.build.bind(otherwise);
        let b = match self.eat(Kind::Colon) {
            true => self.enclosed(Self::value_expression)?,
            false => self.zero(a.ty),
        };
        let b_ends_run = self.is_after_exit();
        let second = self.wait(b);
        // An arm that ends the run suits any other.
        let survivor = if a_ends_run { Some(b.ty) } else { b_ends_run.then_some(a.ty) };
        let ty = self.types.join(a.ty, b.ty).or(survivor).unwrap_or_else(|| {
            let a = self.types.show(a.ty);
            let b = self.types.show(b.ty);
            self.wrong(Problem::at(
                token,
                format!("The arms of '?:' have the unrelated types {a} and {b}"),
            ))
            .ty
        });
        Ok(Operand::Value(self.merge([first, second], ty)))
    }

    /// The value of `!` on an operand.
    pub(super) fn invert(&mut self, operand: Operand) -> Operand {
        let Operand::Chain(mut chain) = operand else {
            let value = self.value(operand);
            return Operand::Value(self.has_truth(value, false));
        };
        chain.decided.reverse();
        self.keep_only_truth(&mut chain.decided);
        chain.last = self.has_truth(chain.last, false);
        chain.ty = Type::INT;
        Operand::Chain(chain)
    }

    pub(super) fn chain_value(&mut self, chain: Chain) -> Value {
        let Chain { decided: [when_false, when_true], last, ty } = chain;
        let last = self.wait(last);
        self.merge(when_false.into_iter().chain(when_true).chain([last]), ty)
    }

    /// The rest of a run of `||`, or of `&&`.
    fn logical(&mut self, operator: Kind, mut left: Operand) -> Parsed<Operand> {
        let deciding = operator == Kind::OrOr;
        let operand = |parser: &mut Self| {
            let first = parser.binary()?;
            if deciding { parser.logical(Kind::AndAnd, first) } else { Ok(first) }
        };
        while self.eat(operator) {
            let Chain { mut decided, last, ty } = self.chain(left);
            let label = self.body.build.label();
            self.branch(last, !deciding, label);
            decided[usize::from(deciding)].push((
                label,
                Value { is_present: if deciding { Fact::Proven } else { last.is_present }, ..last },
            ));
            self.admit(std::mem::take(&mut decided[usize::from(!deciding)]));

            let right = self.enclosed(operand)?;
            let mut right = self.chain(right);
            decided.iter_mut().zip(&mut right.decided).for_each(|(all, more)| all.append(more));
            // Beside a float, an unknown operand may yet be a reference, and guesses only widen.
            let is_open = [ty, right.ty].iter().any(|ty| ty.is_unknown());
            let joined = self.types.join(ty, right.ty).filter(|ty| !(is_open && ty.is_float()));
            let ty = joined.unwrap_or_else(|| {
                self.keep_only_truth(&mut decided);
                right.last = self.has_truth(right.last, true);
                Type::INT
            });
            left = Operand::Chain(Box::new(Chain { decided, last: right.last, ty }));
        }
        Ok(left)
    }

    fn chain(&mut self, operand: Operand) -> Chain {
        if let Operand::Chain(chain) = operand {
            return *chain;
        }
        let last = self.value(operand);
        Chain { decided: Default::default(), last, ty: last.ty }
    }

    fn keep_only_truth(&mut self, decided: &mut [Vec<Waiting>; 2]) {
        for (truth, paths) in (0..).zip(decided) {
            let truth = self.int(truth);
            paths.iter_mut().for_each(|(_, value)| *value = truth);
        }
    }

    fn go_on_if(&mut self, condition: Operand, otherwise: Label) {
        let Chain { decided: [when_false, when_true], last, .. } = self.chain(condition);
        self.branch(last, true, otherwise);
        if !when_false.is_empty() {
            let resume = self.wait(last);
            self.admit(when_false);
            self.body.build.goto(otherwise);
            self.body.build.bind(resume.0);
        }
        self.admit(when_true);
    }

    /// Goes on if a test of the value has this outcome, and else goes to the label.
    fn branch(&mut self, value: Value, outcome: bool, otherwise: Label) {
        match value.truth() {
            Some(known) if known == outcome => return,
            Some(_) => return self.body.build.goto(otherwise),
            None => {}
        }
        let condition =
            if value.ty.is_float() { self.has_truth(value, true).node } else { value.node };
        let guard = value.guard();
        let proven_away = guard.filter(|&(_, truth)| truth != outcome);
        let build = &mut self.body.build;
        let onward = build.label();
        let away = if proven_away.is_some() { build.label() } else { otherwise };
        let (then, other) = if outcome { (onward, away) } else { (away, onward) };
        build.branch(condition, then, other);
        if let Some((path, _)) = proven_away {
            build.bind(away);
            self.body.places.prove(path, build.current_block());
            build.goto(otherwise);
        }
        build.bind(onward);
        if let Some((path, _)) = guard.filter(|&(_, truth)| truth == outcome) {
            self.body.places.prove(path, build.current_block());
        }
    }

    /// Sets the current path aside.
    fn wait(&mut self, value: Value) -> Waiting {
        let label = self.body.build.label();
        self.body.build.goto(label);
        (label, value)
    }

    /// Joins waiting paths to the current one, and forgets their values.
    fn admit(&mut self, paths: Vec<Waiting>) {
        if paths.is_empty() {
            return;
        }
        let build = &mut self.body.build;
        let join = build.label();
        for (label, _) in paths {
            build.goto(join);
            build.bind(label);
        }
        build.bind(join);
    }

    /// Joins waiting paths whose values have types that join to `ty`.
    fn merge(&mut self, paths: impl IntoIterator<Item = Waiting>, ty: Type) -> Value {
        let variable = self.body.build.variable(ty.kind());
        let join = self.body.build.label();
        let mut count = 0;
        let mut only = None;
        let mut is_present = Fact::Proven;
        let mut may_be_truth = true;
        for (label, mut value) in paths {
            self.body.build.bind(label);
            if self.now().is_some() {
                if ty.is_float() && value.ty.is_int() {
                    value = self.convert_number(value, ty);
                }
                self.body.build.set(variable, value.node);
                is_present = self.body.places.facts.both(is_present, value.is_present);
                may_be_truth &= value.may_be_truth;
                count += 1;
                only = Some(value);
                self.body.build.goto(join);
            }
        }
        self.body.build.bind(join);
        let constant =
            only.filter(|_| count == 1 && !ty.is_unknown()).and_then(|value| value.constant);
        Value {
            constant,
            is_present,
            may_be_truth,
            ..Value::new(self.body.build.get(variable), ty)
        }
    }
}
