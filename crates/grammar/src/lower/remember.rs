//! Where results are remembered, so that no work is done over and over.
//!
//! A *point* stands at the start of each rule, at the head of each loop, and where the ways of a
//! choice meet. Its result is how the rest of its *region*, the innermost atomic construct, went
//! from there: it failed, or it ended at some position with some captures.
//!
//! Where that also depends on captures, on a conjunction's ends or on huge counts, there are far more
//! results. Then only failures are kept, and only at the loops that could take exponential time.

use seaway_ir::Label;

use super::code::{Code, Value, Var};
use super::rule::Lowering;
use super::runtime::results::{self, ANY_CALLER};
use crate::program::{Expr, Term};
use crate::state::{self, PENDING, TEXT};

/// A point stands for at most this many combinations of counts.
const MAX_COMBINATIONS: i64 = 1 << 24;
/// Points are numbered below this.
const MAX_POINTS: i64 = 1 << 32;

pub struct Region<'c> {
    /// Whether results depend on more than a point can tell apart, such as the captures.
    is_opaque: bool,
    /// Whether the digits, with the addresses among them, are all that results depend on.
    is_described: bool,
    /// Where a remembered success leads. Without it, only failures are remembered.
    end: Option<Label>,
    /// Zero if successes are remembered, and else a number for the calls that led here.
    caller: Value<'c>,
    /// What a result depends on, apart from the point and the position.
    pub digits: Vec<Digit<'c>>,
    is_used: bool,
}

#[derive(Clone, Copy)]
pub enum Digit<'c> {
    /// A loop's count, up to a greatest value that matters.
    Count(Var<'c>, i64),
    /// Whether the position has left the start of a round.
    HasMoved(Var<'c>),
    /// An address in the text, or zero. It matters only in an opaque region.
    Address(Var<'c>),
}

impl<'c> Region<'c> {
    pub fn opaque(code: &'c Code) -> Self {
        Self {
            is_opaque: true,
            is_described: false,
            end: None,
            caller: code.get(0),
            digits: Vec::new(),
            is_used: false,
        }
    }
}

impl<'c> Lowering<'c> {
    pub fn has_points(&self) -> bool {
        !self.region.is_opaque
    }

    /// The region of a rule that can be entered again, which ends somewhere in its callers.
    pub fn region_of_callers(&self, body: &Expr, caller: Value<'c>) -> Region<'c> {
        let is_opaque = !self.plan.remembers() || body.descendants().any(Expr::has_state);
        let is_described = self.plan.remembers() && body.descendants().all(is_describable);
        Region { is_opaque, is_described, caller, ..Region::opaque(self.code) }
    }

    pub fn in_region<'e>(
        &mut self,
        inside: impl IntoIterator<Item = &'e Expr>,
        emit: impl FnOnce(&mut Self),
    ) {
        if !self.plan.remembers() {
            return emit(self);
        }
        let code = self.code;
        let parts: Vec<&Expr> = inside.into_iter().flat_map(Expr::descendants).collect();
        let has_markers = parts.iter().any(|part| matches!(part, Expr::Marker(_)));
        let (end, pending) = (code.label(), code.get(PENDING.top()));
        let explained = [state::QUIET, state::DEPTH].map(|field| (field, code.get(field)));
        let is_opaque = parts.iter().any(|part| part.has_state());
        let captures =
            self.inspection.iter().filter(|_| is_opaque).flat_map(|scope| &scope.captures);
        let inner = Region {
            is_opaque,
            is_described: parts.into_iter().all(is_describable),
            digits: captures.flat_map(|capture| capture.1.map(Digit::Address)).collect(),
            end: (!has_markers).then_some(end),
            caller: code.get(if has_markers { ANY_CALLER } else { 0 }),
            ..Region::opaque(code)
        };
        let outer = std::mem::replace(&mut self.region, inner);
        emit(self);
        code.bind(end);
        if std::mem::replace(&mut self.region, outer).is_used {
            results::settle(pending, self.pos.get(), self.top.get());
            if self.plan.explains() {
                explained.into_iter().for_each(|(field, value)| code.set(field, value));
            }
        }
    }

    /// Emits code whose results depend on what the code around it has done.
    pub fn opaquely<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let was_described = std::mem::replace(&mut self.region.is_described, false);
        let result = self.depending_on([], emit);
        self.region.is_described = was_described;
        result
    }

    /// Emits code whose results depend on some addresses in the text.
    pub fn depending_on<T>(
        &mut self,
        addresses: impl IntoIterator<Item = Var<'c>>,
        emit: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let was_opaque = std::mem::replace(&mut self.region.is_opaque, true);
        let height = self.region.digits.len();
        self.region.digits.extend(addresses.into_iter().map(Digit::Address));
        let result = emit(self);
        self.region.is_opaque = was_opaque;
        self.region.digits.truncate(height);
        result
    }

    /// The point of a loop whose rounds can match in several ways. It stands where others cannot.
    pub fn point_of_ambiguous_loop(&mut self, fail: Label) {
        if !self.region.is_described || self.has_points() && self.offset_of_digits().is_some() {
            return self.point(fail);
        }
        let Some(first) = self.new_points(1 + self.region.digits.len() as i64) else { return };
        let code = self.code;
        let mut caller = self.region.caller;
        for (point, &digit) in (first + 1..).zip(&self.region.digits) {
            caller = results::name_caller(code.get(point), self.read_digit(digit).0, caller);
        }
        let [result, _] = results::recall(code.get(first), caller, self.pos.get(), self.top.get());
        code.goto_if(result.is(results::FAILED), fail);
        self.region.is_used = true;
    }

    /// Takes the remembered result of going on from here, if there is one.
    pub fn point(&mut self, fail: Label) {
        let Some(point) = self.number_point() else { return };
        let (code, unknown) = (self.code, self.code.label());
        let [result, top] =
            results::recall(point, self.region.caller, self.pos.get(), self.top.get());
        code.goto_if(result.is(results::UNKNOWN), unknown);
        if let Some(end) = self.region.end {
            code.goto_if(result.is(results::FAILED), fail);
            self.pos.set(result);
            self.top.set(top);
            code.goto(end);
        }
        code.goto(fail);
        code.bind(unknown);
    }

    /// The number by which a rule that can be entered again knows this call of it.
    pub fn caller(&mut self) -> Value<'c> {
        self.region.is_used = true;
        match self.number_point() {
            Some(point) => results::name_caller(point, self.code.get(0), self.region.caller),
            None => results::new_caller(self.code),
        }
    }

    fn number_point(&mut self) -> Option<Value<'c>> {
        if self.region.is_opaque {
            return None;
        }
        let (offset, combinations) = self.offset_of_digits()?;
        let first = self.new_points(combinations)?;
        self.region.is_used = true;
        Some(offset + first)
    }

    /// The digits as one number, and how many of those there are, unless they are too many.
    fn offset_of_digits(&self) -> Option<(Value<'c>, i64)> {
        let mut offset = self.code.get(0);
        let mut combinations = 1;
        for &digit in &self.region.digits {
            let (value, greatest) = self.read_digit(digit);
            offset = offset + value * combinations;
            combinations =
                Some(combinations * (greatest + 1)).filter(|&all| all <= MAX_COMBINATIONS)?;
        }
        Some((offset, combinations))
    }

    /// A digit's value, and the greatest that it can have.
    fn read_digit(&self, digit: Digit<'c>) -> (Value<'c>, i64) {
        match digit {
            Digit::Count(count, greatest) => (count.get().min(greatest), greatest),
            Digit::HasMoved(start) => (self.pos.get().is_not(start), 1),
            Digit::Address(at) => (at.get().select(at - TEXT + 1, 0), u32::MAX.into()),
        }
    }

    /// The first of some numbers that no point has yet.
    pub fn new_points(&self, count: i64) -> Option<i64> {
        let next = &self.plan.next_point;
        (next.get() + count < MAX_POINTS).then(|| next.replace(next.get() + count))
    }
}

/// Whether an expression's own code depends on no more than where the captures lie.
fn is_describable(expr: &Expr) -> bool {
    !expr.has_state() || matches!(expr, Expr::Noted(..) | Expr::Interpolate(Term::Capture(_), _))
}
