//! Constants, variables and arithmetic.

use seaway_ir::{Kind, Op, Scalar};

use super::FunctionBuilder;
use crate::body::Action;
use crate::module::check_fits;
use crate::{Binary, Checked, Compare, Type, Unary, Value, Variable, require};

/// Values. Parameters and constants can be used in any block.
impl FunctionBuilder<'_> {
    /// A parameter, counted from 0.
    pub fn param(&mut self, index: usize) -> Value {
        self.step("param", |it| {
            let ty = it
                .signature
                .params
                .get(index)
                .ok_or_else(|| format!("there is no parameter {index}"))?;
            Ok((Action::Param(index), Some(ty.kind())))
        })
    }

    /// An `I32` or an `I64`. The number must fit, as a signed or as an unsigned one.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.step("int", |_| {
            require(ty.value_kind()?.is_int(), "expected an integer's type")?;
            check_fits(number, ty.scalar()?)?;
            Ok((Action::Constant(number as u64), Some(ty.kind())))
        })
    }

    /// The nearest `F32` or `F64`.
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.step("float", |_| {
            require(ty.value_kind()?.is_float(), "expected a float's type")?;
            let bits =
                if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
            Ok((Action::Constant(bits), Some(ty.kind())))
        })
    }

    /// Declares a variable. Those that need it become phis, so nothing has to be sealed.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.attempt("variable", |_| ty.value_kind().map(drop));
        self.body.variables.push(ty.kind());
        Variable(self.owner.handle(self.body.variables.len() - 1))
    }

    /// What a variable holds here.
    pub fn get(&mut self, variable: Variable) -> Value {
        self.step("get", |it| {
            let index = variable.index_in(it.owner)?;
            Ok((Action::Get(index), Some(it.body.variables[index])))
        })
    }

    /// Assigns a variable.
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.step("set", |it| {
            let index = variable.index_in(it.owner)?;
            it.operand(value, it.body.variables[index])?;
            Ok((Action::Set(index), None))
        });
    }

    /// An operation on one value.
    pub fn unary(&mut self, op: Unary, value: Value) -> Value {
        self.step("unary", |it| {
            let kind = it.any(value)?;
            Ok((Action::Compute(op.on(kind)?), Some(kind)))
        })
    }

    /// An operation on two.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.step("binary", |it| {
            let kind = it.any(a)?;
            let op = op.on(kind)?;
            if op.shifts() { it.integer(b).map(drop) } else { it.operand(b, kind) }?;
            Ok((Action::Compute(op), Some(kind)))
        })
    }

    /// The wrapped result, and an `I32` that is 1 if that is not the true one, and else 0.
    pub fn checked(&mut self, op: Checked, a: Value, b: Value) -> (Value, Value) {
        let result = self.step("checked", |it| {
            let kind = it.any(a)?;
            it.operand(b, kind)?;
            Ok((Action::Compute(op.on(kind)?), Some(kind)))
        });
        let has_overflowed = self.step("checked", |it| {
            [a, b, result].into_iter().try_for_each(|value| it.any(value).map(drop))?;
            Ok((Action::Overflows(op), Some(Kind::I32)))
        });
        (result, has_overflowed)
    }

    /// An `I32` that is 1 if a comparison holds, and else 0.
    pub fn compare(&mut self, comparison: Compare, a: Value, b: Value) -> Value {
        self.step("compare", |it| {
            let kind = it.any(a)?;
            it.operand(b, kind)?;
            if let (true, [.., a, b]) = (comparison.is_mirrored(), &mut it.body.operands[..]) {
                std::mem::swap(a, b);
            }
            Ok((Action::Compute(comparison.on(kind)?), Some(Kind::I32)))
        })
    }

    /// `then` if an integer is not zero, and else `otherwise`.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.step("select", |it| {
            it.integer(condition)?;
            let kind = it.any(then)?;
            it.operand(otherwise, kind)?;
            Ok((Action::Compute(Op::Select), Some(kind)))
        })
    }

    /// Converts as Rust's `as` does, with `I32` and `I64` taken as signed. So a float that is out
    /// of range gives the nearest integer, and a NaN gives 0.
    pub fn convert(&mut self, to: Type, value: Value) -> Value {
        self.conversion("convert", to, value, true)
    }

    /// The same with them taken as unsigned.
    pub fn convert_unsigned(&mut self, to: Type, value: Value) -> Value {
        self.conversion("convert_unsigned", to, value, false)
    }

    /// The same bits as another type of that width.
    pub fn bitcast(&mut self, to: Type, value: Value) -> Value {
        self.step("bitcast", |it| {
            let kind = to.value_kind()?;
            let from = it.any(value)?;
            require(from.bits() == kind.bits(), "the widths differ")?;
            let action = if from == kind {
                Action::Convert(Scalar::of(kind), true)
            } else {
                Action::Compute(Op::Bitcast(kind))
            };
            Ok((action, Some(kind)))
        })
    }

    fn conversion(&mut self, name: &'static str, to: Type, value: Value, is_signed: bool) -> Value {
        self.step(name, |it| {
            if it.any(value)?.is_float() {
                to.value_kind()?;
            }
            Ok((Action::Convert(to.scalar()?, is_signed), Some(to.kind())))
        })
    }
}
