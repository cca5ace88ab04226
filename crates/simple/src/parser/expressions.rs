//! The grammar of expressions, from assignment down to literals.

use super::conditions::Chain;
use super::members::Place;
use super::{Parsed, Parser};
use crate::problem::Problem;
use crate::scope::{BindingId, Meaning};
use crate::structs::StructId;
use crate::token::{Bracket, Keyword, Kind, Name, Operator};
use crate::types::{Shape, Type};
use crate::value::{Constant, Value};

/// An expression whose use is not known yet. It must be used before anything else is parsed.
pub(super) enum Operand {
    Value(Value),
    Place(Place),
    Chain(Box<Chain>),
}

/// An operand of one token that cannot be wrong. Most are, and they take a short way.
enum Plain {
    Int(i64),
    Variable(BindingId),
}

impl Parser<'_> {
    pub(super) fn value_expression(&mut self) -> Parsed<Value> {
        let operand = self.expression()?;
        Ok(self.value(operand))
    }

    #[inline]
    pub(super) fn value(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Value(value) => value,
            Operand::Place(place) => self.read(&place),
            Operand::Chain(chain) => self.chain_value(*chain),
        }
    }

    pub(super) fn expression(&mut self) -> Parsed<Operand> {
        self.nested(|parser| {
            let (Kind::Name(name), Kind::Assign) = (parser.peek(), parser.kind(parser.at + 1))
            else {
                return parser.conditional();
            };
            match parser.named(name)? {
                Operand::Place(place) => parser.assignment(&place).map(Operand::Value),
                _ => parser.unexpected("an operator"),
            }
        })
    }

    /// Operands joined by operators.
    pub(super) fn binary(&mut self) -> Parsed<Operand> {
        let mut left = if let Some(plain) = self.plain() {
            self.plain_value(plain)
        } else {
            let first = self.unary();
            if !matches!(self.peek(), Kind::Binary(_)) {
                return first;
            }
            self.value(first?)
        };
        self.apply_operators(&mut left, 0)?;
        Ok(Operand::Value(left))
    }

    /// Applies the operators that follow a value, as long as they have at least this precedence.
    fn apply_operators(&mut self, left: &mut Value, precedence: u8) -> Parsed<()> {
        let mut previous = None;
        while let Kind::Binary(operator) = self.peek()
            && operator.precedence() >= precedence
        {
            let token = self.advance();
            if let Some(previous) = previous.replace(operator) {
                self.warn_of_grouping(previous, operator, token);
            }
            let mut right = match self.plain() {
                Some(plain) => self.plain_value(plain),
                None => {
                    let operand = self.unary()?;
                    self.value(operand)
                }
            };
            if matches!(self.peek(), Kind::Binary(_)) {
                self.apply_operators(&mut right, operator.precedence() + 1)?;
            }
            self.operate(operator, left, &right, token);
        }
        Ok(())
    }

    /// The next operand, if it is plain.
    #[inline(always)]
    fn plain(&self) -> Option<Plain> {
        let ends = || match self.kind(self.at + 1) {
            Kind::Binary(_) => self.doubled_sign(self.at + 1).is_none(),
            next => matches!(next, Kind::Close(_) | Kind::Semicolon | Kind::Comma),
        };
        match self.peek() {
            Kind::Int(at) if ends() => Some(Plain::Int(self.tokens.numbers[at as usize] as i64)),
            Kind::Name(name) if ends() => self.own_variable(name).map(Plain::Variable),
            _ => None,
        }
    }

    #[inline(always)]
    fn plain_value(&mut self, plain: Plain) -> Value {
        self.advance();
        match plain {
            Plain::Int(value) => self.int(value),
            Plain::Variable(id) => self.load_variable(id),
        }
    }

    fn unary(&mut self) -> Parsed<Operand> {
        let start = self.at;
        let is_before_name = matches!(self.kind(start + 2), Kind::Name(_));
        if let Some(operator) =
            self.doubled_sign(start).filter(|&sign| sign == Operator::Plus || is_before_name)
        {
            self.at += 2;
            let Operand::Place(place) = self.nested(Self::postfix)? else {
                return self.stop(Problem::new(
                    start..self.at,
                    "Expected a variable, field or element to change",
                ));
            };
            return Ok(Operand::Value(self.step(&place, operator, start).1));
        }
        if self.eat(Kind::Binary(Operator::Minus)) {
            let operand = self.nested(Self::unary)?;
            let value = self.value(operand);
            return Ok(Operand::Value(self.negate(value, start)));
        }
        if self.eat(Kind::Bang) {
            let operand = self.nested(Self::unary)?;
            return Ok(self.invert(operand));
        }

        let operand = self.postfix();
        let Ok(Operand::Place(place)) = &operand else { return operand };
        let value = match (self.peek(), self.postfix_sign(self.at)) {
            (Kind::Update(operator), _) => self.update(place, operator)?,
            (Kind::Assign, _) if self.at > start + 1 => self.assignment(place)?,
            (_, Some(operator)) => {
                self.at += 2;
                self.step(place, operator, self.at - 2).0
            }
            _ => return operand,
        };
        Ok(Operand::Value(value))
    }

    /// `place = e` yields `e` unconverted.
    fn assignment(&mut self, place: &Place) -> Parsed<Value> {
        let start = self.advance() + 1;
        let value = self.value_expression()?;
        let stored = self.convert(value, self.place_type(place), start..self.at);
        self.write(place, stored, false);
        Ok(Value {
            constant: None,
            path: self.path_of(place).filter(|_| value.ty.is_reference()),
            ..value
        })
    }

    fn update(&mut self, place: &Place, operator: Operator) -> Parsed<Value> {
        let mut value = self.read(place);
        let token = self.advance();
        let operand = self.value_expression()?;
        self.operate(operator, &mut value, &operand, token);
        let stored = self.convert(value, self.place_type(place), token..self.at);
        self.write(place, stored, false);
        Ok(stored)
    }

    /// Adds or takes one, and gives the old and the new value.
    fn step(&mut self, place: &Place, operator: Operator, token: usize) -> (Value, Value) {
        let old = self.read(place);
        let one = self.int(1);
        let mut new = old;
        self.operate(operator, &mut new, &one, token);
        let stored = self.convert(new, self.place_type(place), token..token + 2);
        self.write(place, stored, true);
        (old, stored)
    }

    fn postfix(&mut self) -> Parsed<Operand> {
        if let (Kind::Name(name), Kind::Dot | Kind::Open(Bracket::Square, _)) =
            (self.peek(), self.kind(self.at + 1))
            && let Some(id) = self.own_variable(name)
        {
            let object = self.plain_value(Plain::Variable(id));
            return self.with_suffixes(object);
        }
        let first = self.primary();
        if !self.has_suffix() {
            return first;
        }
        let value = self.value(first?);
        self.with_suffixes(value)
    }

    fn has_suffix(&self) -> bool {
        use Bracket::{Round, Square};
        matches!(self.peek(), Kind::Dot | Kind::Hash | Kind::Open(Square | Round, _))
    }

    /// Applies one suffix to a value, and then as many more as there are.
    fn with_suffixes(&mut self, mut value: Value) -> Parsed<Operand> {
        loop {
            let token = self.at;
            let operand = match self.peek() {
                Kind::Open(Bracket::Round, _) => self.call(value).map(Operand::Value),
                Kind::Open(..) => self.element(value).map(Operand::Place),
                Kind::Hash => {
                    self.advance();
                    Ok(Operand::Place(self.length(value, token)))
                }
                _ => {
                    self.advance();
                    let name = self.name()?;
                    self.member(value, name, token + 1)
                }
            };
            if !self.has_suffix() {
                return operand;
            }
            value = self.value(operand?);
        }
    }

    fn primary(&mut self) -> Parsed<Operand> {
        let (constant, ty) = match self.peek() {
            Kind::Name(name) => return self.named(name),
            Kind::Int(at) => (Constant::Bits(self.tokens.numbers[at as usize]), Type::INT),
            Kind::Float(at) => (Constant::Bits(self.tokens.numbers[at as usize]), Type::FLT),
            Kind::String(index) => {
                (Constant::String(index), self.types.array_of(Type::BYTE, false))
            }
            Kind::Keyword(Keyword::Null) => (Constant::Bits(0), Type::NULL),
            Kind::Keyword(Keyword::New) => return self.new_expression().map(Operand::Value),
            Kind::Open(Bracket::Curly, _) => return Ok(Operand::Value(self.function_literal())),
            Kind::Open(Bracket::Round, _) => {
                self.advance();
                let inner = match self.expression()? {
                    Operand::Place(place) => Operand::Value(self.read(&place)),
                    other => other,
                };
                return self.close(Bracket::Round).map(|()| inner);
            }
            _ => return self.unexpected("an expression"),
        };
        self.advance();
        Ok(Operand::Value(self.constant(constant, ty)))
    }

    fn named(&mut self, name: Name) -> Parsed<Operand> {
        let token = self.advance();
        let Some(mut id) = self.find(name, token) else {
            if name == self.words.sys && self.peek() == Kind::Dot {
                return self.system_function().map(Operand::Value);
            }
            if let Some(object) = self.kept_receiver(name, None, token) {
                return self.member(object, name, token);
            }
            self.undefined(name, token);
            return Ok(Operand::Place(Place::Unknown));
        };
        if let Meaning::File(file) = self.scopes.bindings[id].meaning {
            let Some(imported) = self.imported_binding(file)? else {
                return Ok(Operand::Place(Place::Unknown));
            };
            id = imported;
        }
        let Some(id) = self.resolve(id) else { return Ok(Operand::Place(Place::Unknown)) };
        let binding = &self.scopes.bindings[id];
        match (binding.meaning, self.body.receiver) {
            (Meaning::Intrinsic(intrinsic), _) => self.intrinsic(intrinsic, token),
            (_, Some((of, this))) if self.scopes.scopes[binding.scope].of_struct == Some(of) => {
                let object = self.read_binding(this, token);
                self.member(object, name, token)
            }
            _ => {
                let of = self.scopes.scopes[binding.scope].of_struct;
                match of.and_then(|of| self.kept_receiver(name, Some(of), token)) {
                    Some(object) => self.member(object, name, token),
                    None => Ok(Operand::Place(Place::Binding(id, self.at - 1))),
                }
            }
        }
    }

    /// In a function within a method, `self`, if the name is one of its members.
    fn kept_receiver(&mut self, name: Name, of: Option<StructId>, token: usize) -> Option<Value> {
        let this = self.find(self.words.this, token)?;
        let Shape::Struct(id) = self.binding_type(this).shape else { return None };
        let is_receiver = self.opens(self.scopes.bindings[this].declared_at, Bracket::Curly);
        (is_receiver
            && of.is_none_or(|of| of == id)
            && self.types.structs[id].members.contains_key(&name))
        .then(|| self.read_binding(this, token))
    }
}
