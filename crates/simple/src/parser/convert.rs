//! Constants, and the conversion of values to declared types.

use std::ops::Range;

use seaway_ir::{Data, DataId, Kind, Op, Symbol, evaluate};

use super::division;

use super::Parser;
use crate::facts::Fact;
use crate::problem::Problem;
use crate::types::{Shape, Type, Width};
use crate::value::{Constant, Value};

impl Parser<'_> {
    #[inline]
    pub(super) fn int(&mut self, value: i64) -> Value {
        let constant = Some(Constant::Bits(value as u64));
        let may_be_truth = matches!(value, 0 | 1);
        Value { constant, may_be_truth, ..Value::new(self.body.build.int(value), Type::INT) }
    }

    /// Zero or null.
    pub(super) fn zero(&mut self, ty: Type) -> Value {
        self.constant(Constant::Bits(0), ty.nullable(ty.is_reference()))
    }

    pub(super) fn constant(&mut self, constant: Constant, ty: Type) -> Value {
        let node = match constant {
            Constant::Bits(bits) => self.body.build.constant(ty.kind(), bits),
            Constant::String(index) => {
                let length = Symbol::Data(self.string_data(index));
                let length = self.body.build.address(length);
                let text = self.body.build.op_int(Op::Add, length, 8);
                self.body.build.reinterpret(text, Kind::Ref)
            }
            Constant::Function(id) => {
                let address =
                    self.body.build.address(Symbol::Function(self.callables[id].function));
                self.body.build.reinterpret(address, Kind::Ref)
            }
        };
        let is_null = ty.is_reference() && constant == Constant::Bits(0);
        let is_present = if is_null { Fact::Unproven } else { Fact::Proven };
        let may_be_truth = matches!(constant, Constant::Bits(0 | 1));
        Value { constant: Some(constant), is_present, may_be_truth, ..Value::new(node, ty) }
    }

    /// A string's length stands before it, as any array's does, and a zero follows for the sake of C.
    pub(super) fn string_data(&mut self, index: u32) -> DataId {
        *self.strings.entry(index).or_insert_with(|| {
            let text = &self.tokens.strings[index as usize];
            self.module.data.push(Data::table(vec![text.len() as i64], [text, &[0][..]].concat()))
        })
    }

    /// A number computed from one or two others, which is a constant if they are.
    #[inline(always)]
    pub(super) fn compute(&mut self, op: Op, operands: &[&Value], ty: Type) -> Value {
        let a = operands[0];
        let b = operands[operands.len() - 1];
        let build = &mut self.body.build;
        let kind = build.kind(a.node);
        let constants = a.bits().zip(b.bits());
        let (node, bits) = match b.bits().map(|divisor| divisor as i64) {
            None | Some(0 | -1) if op.divides() => (
                division::divide(build, op, a.node, b.node),
                constants.map(|(a, b)| division::quotient(op, a, b)),
            ),
            _ => (
                build.op(op, &[a.node, b.node][..operands.len()]),
                constants.and_then(|(a, b)| evaluate(op, kind, a, b)),
            ),
        };
        let may_be_truth = ty.is_bool() || op.compares_ints() || op.compares_floats();
        Value { constant: bits.map(Constant::Bits), may_be_truth, ..Value::new(node, ty) }
    }

    /// The value as a variable of this type holds it. An error points at the tokens.
    pub(super) fn convert(&mut self, value: Value, to: Type, tokens: Range<usize>) -> Value {
        if to.is_unknown() {
            return value;
        }
        if value.ty.is_int() && to.is_int() || value.ty.is_number() && to.is_float() {
            if to.is_bool() {
                self.warn_of_lost_bits(&value, tokens);
            }
            return self.convert_number(value, to);
        }
        let mismatch = |parser: &Self| {
            let from = parser.types.show(value.ty);
            let to = parser.types.show(to);
            Problem::new(tokens.clone(), format!("Type {from} is not of declared type {to}"))
        };
        if value.ty.is_reference() && to.is_reference() {
            let viewed = Some(value).filter(|_| self.types.is_view(value.ty, to));
            if let Some(viewed) = viewed.or_else(|| self.adapt(value, to, tokens.start)) {
                if to.is_nullable {
                    return Value { ty: to, ..viewed };
                }
                self.oblige(value.is_present, |parser| {
                    mismatch(parser).help("test it for null first")
                });
                return Value { ty: to, is_present: Fact::Proven, ..viewed };
            }
        }
        if !value.ty.is_unknown() {
            self.report(Problem {
                help: self.conversion_help(value.ty, to).map(Into::into),
                ..mismatch(self)
            });
        }
        Value { constant: None, is_present: Fact::Proven, ..self.zero(to) }
    }

    /// Converts an integer to any number, or a float to a float.
    pub(super) fn convert_number(&mut self, mut value: Value, to: Type) -> Value {
        if to.is_float() && value.ty.is_int() {
            value = self.compute(Op::ToFloat(Kind::F64), &[&value], Type::FLT);
        }
        match to.shape {
            Shape::Int(Width::I64) | Shape::Double => value,
            Shape::Int(Width::U1) => {
                let one = self.int(1);
                self.compute(Op::And, &[&value, &one], to)
            }
            Shape::Single => {
                let single = self.compute(Op::Narrow, &[&value], to);
                self.compute(Op::Widen, &[&single], to)
            }
            _ => self.compute(Op::Extend(to.scalar()), &[&value], to),
        }
    }

    fn conversion_help(&self, from: Type, to: Type) -> Option<&'static str> {
        if from.is_float() && to.is_int() {
            return Some("`sys.num.trunc` makes an integer of a float");
        }
        let differs_in_access = from.is_reference()
            && !from.is_writable
            && self.types.is_view(from, self.types.read_only(to));
        differs_in_access.then_some("a read-only reference never becomes a writable one")
    }
}
