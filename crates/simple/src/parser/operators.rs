//! What the operators do to values.

use seaway_ir::Op;

use super::Parser;
use crate::problem::Problem;
use crate::token::Operator;
use crate::types::{Shape, Type};
use crate::value::{Constant, Value};

/// The operation for integers, the one for floats, and whether the operands change places.
fn operations(operator: Operator) -> (Op, Option<Op>, bool) {
    match operator {
        Operator::And => (Op::And, None, false),
        Operator::Or => (Op::Or, None, false),
        Operator::Xor => (Op::Xor, None, false),
        Operator::Equal => (Op::Eq, Some(Op::FEq), false),
        Operator::NotEqual => (Op::Ne, Some(Op::FNe), false),
        Operator::Less => (Op::Lt, Some(Op::FLt), false),
        Operator::LessEqual => (Op::Le, Some(Op::FLe), false),
        Operator::Greater => (Op::Lt, Some(Op::FLt), true),
        Operator::GreaterEqual => (Op::Le, Some(Op::FLe), true),
        Operator::ShiftLeft => (Op::Shl, None, false),
        Operator::ShiftRight => (Op::Sar, None, false),
        Operator::ShiftRightZeros => (Op::Shr, None, false),
        Operator::Plus => (Op::Add, Some(Op::FAdd), false),
        Operator::Minus => (Op::Sub, Some(Op::FSub), false),
        Operator::Times => (Op::Mul, Some(Op::FMul), false),
        Operator::Divide => (Op::Div, Some(Op::FDiv), false),
        Operator::Remainder => (Op::Rem, None, false),
    }
}

impl Parser<'_> {
    /// Leaves the result in the left operand.
    #[inline]
    pub(super) fn operate(&mut self, operator: Operator, a: &mut Value, b: &Value, token: usize) {
        self.mark(token);
        if a.ty.is_int() && b.ty.is_int() {
            let (op, _, is_swapped) = operations(operator);
            let may_be_truth = match operator {
                Operator::And => a.may_be_truth || b.may_be_truth,
                Operator::Or | Operator::Xor | Operator::Times => a.may_be_truth && b.may_be_truth,
                Operator::Remainder => b.bits() == Some(2),
                _ => false,
            };
            *a = self.compute(op, &if is_swapped { [b, a] } else { [a, b] }, Type::INT);
            a.may_be_truth |= may_be_truth;
        } else {
            *a = self.operate_beyond_ints(operator, a, b, token);
        }
    }

    fn operate_beyond_ints(
        &mut self,
        operator: Operator,
        a: &Value,
        b: &Value,
        token: usize,
    ) -> Value {
        let (int_op, float_op, is_swapped) = operations(operator);
        let operands = if is_swapped { [b, a] } else { [a, b] };
        if let Some(op) = float_op.filter(|_| a.ty.is_number() && b.ty.is_number()) {
            let operands = operands.map(|operand| self.convert_number(*operand, Type::FLT));
            return self.compute(
                op,
                &operands.each_ref(),
                if op.compares_floats() { Type::INT } else { Type::FLT },
            );
        }
        if a.ty.is_unknown() || b.ty.is_unknown() {
            // The other operand is the best guess at what a recursive call gives.
            let is_always_int = int_op.compares_ints() || float_op.is_none();
            let number = [a.ty, b.ty].into_iter().find(|ty| ty.is_number());
            let ty = if is_always_int { Type::INT } else { number.unwrap_or(Type::UNKNOWN) };
            return Value { constant: None, may_be_truth: true, ..self.zero(ty) };
        }
        if matches!(int_op, Op::Eq | Op::Ne) && self.types.join(a.ty, b.ty).is_some() {
            self.warn_of_string_identity([a, b], token);
            let may_keep = |value: &Value| {
                matches!(value.ty.shape, Shape::Function(_)) && value.constant.is_none()
            };
            if may_keep(a) && may_keep(b) {
                let is_same = self.call_runtime("is_same_function", &[a.node, b.node]);
                return self.has_truth(Value::new(is_same, Type::INT), int_op == Op::Eq);
            }
            let tested = if a.ty.shape == Shape::Null {
                b.path
            } else {
                a.path.filter(|_| b.ty.shape == Shape::Null)
            };
            let proves = tested.map(|path| (path, int_op == Op::Ne));
            return Value { proves, ..self.compute(int_op, &operands, Type::INT) };
        }
        let a = self.types.show(a.ty);
        let b = self.types.show(b.ty);
        self.wrong(Problem::at(token, format!("Cannot '{}' {a} and {b}", operator.text())))
    }

    pub(super) fn negate(&mut self, value: Value, token: usize) -> Value {
        if value.ty.is_float() {
            return self.compute(Op::FNeg, &[&value], Type::FLT);
        }
        if value.ty.is_reference() {
            return self
                .wrong(Problem::at(token, format!("Cannot '-' {}", self.types.show(value.ty))));
        }
        let mut difference = self.int(0);
        self.operate(Operator::Minus, &mut difference, &value, token);
        difference
    }

    /// 1 if a test of the value has this outcome, else 0.
    pub(super) fn has_truth(&mut self, value: Value, truth: bool) -> Value {
        let op = match (value.ty.is_float(), truth) {
            (false, false) => Op::Eq,
            (false, true) => Op::Ne,
            (true, false) => Op::FEq,
            (true, true) => Op::FNe,
        };
        let zero = self.zero(value.ty);
        Value {
            constant: value.truth().map(|known| Constant::Bits((known == truth).into())),
            proves: value.guard().map(|(path, outcome)| (path, outcome == truth)),
            ..self.compute(op, &[&value, &zero], Type::INT)
        }
    }
}
