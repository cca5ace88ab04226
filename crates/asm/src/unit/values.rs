//! Expressions that were put off, and their values.

use std::num::NonZeroU32;

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_isa::syntax::{Expr, Function, Operator, Problem, Term};

use super::{Definition, Place, SymbolId, Unit};

/// How deep evaluation recurses before it sets the rest aside, to be done first.
const MAX_DEPTH: u32 = 100;

/// What a [`Term`] stands for, if not for a symbol.
pub enum Node {
    Place(Place),
    Binary(Operator, Expr, Expr),
    Call(Box<(Function, Vec<Expr>)>),
}

/// A term is an index into the symbols or into the nodes, and a bit that says which.
pub enum Meaning {
    Symbol(SymbolId),
    Node(usize),
}

impl Meaning {
    #[inline]
    pub fn of(term: Term) -> Self {
        let index = (term.0.get() >> 1) - 1;
        if term.0.get() & 1 == 0 {
            Self::Symbol(SymbolId(index))
        } else {
            Self::Node(index as usize)
        }
    }

    #[inline]
    pub fn expr(self) -> Expr {
        let bits = match self {
            Self::Symbol(id) => (id.0 + 1) << 1,
            Self::Node(index) => (index as u32 + 1) << 1 | 1,
        };
        Expr { term: NonZeroU32::new(bits).map(Term), ..Expr::default() }
    }
}

/// An address that is not a number yet.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    /// The symbol that names it.
    pub symbol: Option<SymbolId>,
    /// Its section, or its fragment before the layout, and its offset there.
    pub spot: Option<(u32, i64)>,
    /// Whether it was reached through `.weakref`.
    pub weakly: bool,
}

/// `plus - minus + number`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Value {
    pub plus: Option<Anchor>,
    pub minus: Option<Anchor>,
    pub number: i64,
}

impl Value {
    pub fn as_number(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.number)
    }

    fn number(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    pub fn at(symbol: Option<SymbolId>, spot: Option<(u32, i64)>) -> Self {
        Self { plus: Some(Anchor { symbol, spot, weakly: false }), ..Self::default() }
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg() }
    }

    /// The sum, if all but one address of each sign cancel out.
    fn add(self, other: Self) -> Option<Self> {
        let (mut plus, mut minus) = ([self.plus, other.plus], [self.minus, other.minus]);
        let mut number = self.number.wrapping_add(other.number);
        for (p, m) in [(0, 1), (1, 0), (0, 0), (1, 1)] {
            let (Some(added), Some(taken)) = (plus[p], minus[m]) else { continue };
            number = number.wrapping_add(match (added.spot, taken.spot) {
                (Some((home, to)), Some((same, from))) if home == same => to.wrapping_sub(from),
                (None, None) if added.symbol == taken.symbol => 0,
                _ => continue,
            });
            (plus[p], minus[m]) = (None, None);
        }
        let only = |[a, b]: [Option<Anchor>; 2]| a.and(b).is_none().then_some(a.or(b));
        Some(Self { plus: only(plus)?, minus: only(minus)?, number })
    }
}

/// How much is known about places.
pub enum Stage<'a> {
    /// Only offsets within a fragment.
    Reading,
    /// The same, but two addresses whose distance is not known count as different.
    Comparing,
    /// Offsets within a section.
    LaidOut,
    /// The address of each section, and of each outside symbol that the function knows.
    Placed(&'a [u64], &'a mut dyn FnMut(&str) -> Option<u64>),
}

/// Finds the values of expressions, remembering those of symbols.
pub struct Evaluator<'a> {
    stage: Stage<'a>,
    known: FxHashMap<Term, Result<Value, Problem>>,
    /// The values that no later statement can change.
    settled: Settled,
}

/// Values of symbols that are kept while the text is read, so that a chain is followed once.
pub type Settled = FxHashMap<Term, Value>;

enum Stop {
    Bad(Problem),
    TooDeep(Term),
}

impl<'a> Evaluator<'a> {
    pub fn new(stage: Stage<'a>) -> Self {
        Self { stage, known: FxHashMap::default(), settled: Settled::default() }
    }

    /// The value of an expression, leaving its modifier aside.
    #[inline]
    pub fn value(&mut self, unit: &Unit, expr: Expr) -> Result<Value, Problem> {
        match self.sum(unit, expr, 0) {
            Ok(value) => Ok(value),
            Err(Stop::Bad(problem)) => Err(problem),
            Err(Stop::TooDeep(term)) => self.deep_value(unit, expr, term),
        }
    }

    /// The value of an expression that must be a number.
    pub fn number(&mut self, unit: &Unit, expr: Expr) -> Result<i64, Problem> {
        let value = self.value(unit, expr)?;
        value.as_number().filter(|_| expr.modifier == 0).ok_or_else(|| unit.not_a_number(&value))
    }

    /// Works through a long chain of definitions from its far end, with a stack on the heap.
    #[cold]
    fn deep_value(&mut self, unit: &Unit, expr: Expr, term: Term) -> Result<Value, Problem> {
        let mut stack = vec![term];
        let mut waiting = FxHashSet::from_iter([term]);
        loop {
            let result = match self.sum(unit, stack.last().map_or(expr, |&term| term.into()), 0) {
                Ok(value) => Ok(value),
                Err(Stop::Bad(problem)) => Err(problem),
                Err(Stop::TooDeep(deeper)) if waiting.insert(deeper) => {
                    stack.push(deeper);
                    continue;
                }
                Err(Stop::TooDeep(_)) => {
                    Err(Problem::Rule("this value is defined in terms of itself"))
                }
            };
            match stack.pop() {
                Some(term) => self.known.insert(term, result),
                None => return result,
            };
        }
    }

    #[inline]
    fn sum(&mut self, unit: &Unit, expr: Expr, depth: u32) -> Result<Value, Stop> {
        let mut value = match expr.term {
            None => Value::default(),
            Some(term) => match unit.plain_place(term) {
                Some((symbol, place)) => self.place(unit, symbol, place),
                None => self.term(unit, term, depth)?,
            },
        };
        value.number = value.number.wrapping_add(expr.addend);
        Ok(value)
    }

    #[inline]
    fn place(&self, unit: &Unit, symbol: Option<SymbolId>, place: Place) -> Value {
        let (section, offset) = unit.sections.resolve(place);
        match self.stage {
            Stage::Reading | Stage::Comparing => {
                Value::at(symbol, Some((place.fragment, place.offset.into())))
            }
            Stage::LaidOut => Value::at(symbol, Some((section, offset as i64))),
            Stage::Placed(addresses, _) => {
                Value::number(addresses[section as usize].wrapping_add(offset) as i64)
            }
        }
    }

    fn term(&mut self, unit: &Unit, term: Term, depth: u32) -> Result<Value, Stop> {
        if let Some(&value) = self.settled.get(&term) {
            return Ok(value);
        }
        if let Some(known) = self.known.get(&term) {
            return known.clone().map_err(Stop::Bad);
        }
        if depth > MAX_DEPTH {
            return Err(Stop::TooDeep(term));
        }
        match Meaning::of(term) {
            Meaning::Symbol(id) => self.symbol(unit, term, id, depth + 1),
            Meaning::Node(index) => self.node(unit, &unit.nodes[index], depth + 1),
        }
    }

    fn symbol(&mut self, unit: &Unit, term: Term, id: SymbolId, depth: u32) -> Result<Value, Stop> {
        let symbol = &unit.symbols[id];
        let value = match (symbol.definition, &mut self.stage) {
            (Definition::Value(expr), _) => match self.sum(unit, expr, depth)? {
                // An alias is a symbol of its own: a local one stays here though another object
                // replaces its original, and an exported one may itself be replaced.
                Value {
                    plus: Some(Anchor { spot: Some((home, offset)), .. }),
                    minus: None,
                    number,
                } => Value::at(Some(id), Some((home, offset.wrapping_add(number)))),
                value => value,
            },
            (Definition::WeakReference(target), _) => {
                let value = self.sum(unit, Meaning::Symbol(target).expr(), depth)?;
                Value { plus: value.plus.map(|anchor| Anchor { weakly: true, ..anchor }), ..value }
            }
            (Definition::Undefined, Stage::Placed(_, outside)) if !symbol.private => {
                let address = outside(unit.symbols.name(id));
                address.map_or(Value::at(Some(id), None), |address| Value::number(address as i64))
            }
            _ => return Ok(Value::at(Some(id), None)),
        };
        if [value.plus, value.minus].iter().flatten().all(|anchor| anchor.spot.is_some()) {
            self.settled.insert(term, value);
        } else {
            self.known.insert(term, Ok(value));
        }
        Ok(value)
    }

    fn node(&mut self, unit: &Unit, node: &Node, depth: u32) -> Result<Value, Stop> {
        let number =
            |value: Value| value.as_number().ok_or_else(|| Stop::Bad(unit.not_a_number(&value)));
        match *node {
            Node::Place(place) => Ok(self.place(unit, None, place)),
            Node::Binary(operator, left, right) => {
                let (left, right) = (self.sum(unit, left, depth)?, self.sum(unit, right, depth)?);
                let too_many = Stop::Bad(Problem::Rule("addresses cannot be added to each other"));
                let (left, right) = match (operator, left.add(right.negated())) {
                    (Operator::Add, _) => return left.add(right).ok_or(too_many),
                    (Operator::Subtract, difference) => return difference.ok_or(too_many),
                    (Operator::Equal | Operator::NotEqual, difference)
                        if matches!(self.stage, Stage::Comparing)
                            && difference.and_then(|it| it.as_number()).is_none() =>
                    {
                        (Value::number(1), Value::default())
                    }
                    // Two addresses in one section can be compared.
                    (_, Some(difference)) if operator.compares() && left.plus.is_some() => {
                        (difference, Value::default())
                    }
                    _ => (left, right),
                };
                operator.apply(number(left)?, number(right)?).map(Value::number).map_err(Stop::Bad)
            }
            Node::Call(ref call) => {
                let arguments =
                    call.1.iter().map(|&argument| number(self.sum(unit, argument, depth)?));
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                unit.apply(&call.0, &arguments).map(Value::number).map_err(Stop::Bad)
            }
        }
    }
}

impl Unit<'_> {
    /// The value of an expression, if the text so far makes it a number.
    pub fn number_so_far(&mut self, expr: Expr) -> Option<i64> {
        let settled = std::mem::take(&mut self.settled);
        let mut evaluator = Evaluator { settled, ..Evaluator::new(Stage::Reading) };
        let value = evaluator.value(self, expr);
        self.settled = evaluator.settled;
        value.ok()?.as_number().filter(|_| expr.modifier == 0)
    }

    /// The place of a term that is a label or `.`, with the label.
    #[inline]
    pub fn plain_place(&self, term: Term) -> Option<(Option<SymbolId>, Place)> {
        match Meaning::of(term) {
            Meaning::Symbol(id) => match self.symbols[id].definition {
                Definition::Label(place) => Some((Some(id), place)),
                _ => None,
            },
            Meaning::Node(index) => match self.nodes[index] {
                Node::Place(place) => Some((None, place)),
                _ => None,
            },
        }
    }

    pub fn apply(&self, function: &Function, arguments: &[i64]) -> Result<i64, Problem> {
        let refused = || Problem::new(format!("`{}` does not take these arguments", function.name));
        (function.apply)(self.cpu, arguments).ok_or_else(refused)
    }

    /// Says why a value is not a number.
    pub fn not_a_number(&self, value: &Value) -> Problem {
        let anchors = || [value.plus, value.minus].into_iter().flatten();
        match anchors().find(|anchor| anchor.spot.is_none()).and_then(|anchor| anchor.symbol) {
            Some(id) => self.undefined(id),
            None if anchors().count() == 2 => {
                Problem::Rule("the distance between two sections is not known before linking")
            }
            None => {
                Problem::Rule("this needs a number, and an address is not known before linking")
            }
        }
    }

    pub fn undefined(&self, id: SymbolId) -> Problem {
        let name = self.symbols.name(id);
        if name.parse::<u64>().is_ok() {
            return Problem::new(format!("no `{name}:` comes after"));
        }
        Problem::new(format!("`{name}` is not defined in this file"))
    }
}
