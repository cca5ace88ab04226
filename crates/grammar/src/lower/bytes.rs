//! Tests of the next byte, which make use of what earlier tests have shown.

use std::ops::RangeInclusive;

use seaway_ir::{ByteSet, Label};

use super::code::{Operand, Value};
use super::rule::Lowering;
use crate::analysis::Next;
use crate::program::Expr;
use crate::state::END;

/// Where to go for each thing that can come next. The sets do not overlap.
pub type Routes = Vec<(Next, Label)>;

/// Whether a byte, which is known to be `possible`, is in a set.
pub fn is_in<'c>(byte: Value<'c>, set: ByteSet, possible: ByteSet) -> Value<'c> {
    let code = byte.code();
    let members = Next::of(set) & Next::of(possible);
    let others = Next::of(possible).minus(members);
    let within =
        |run: &RangeInclusive<u8>| byte.within((*run.start()).into()..=(*run.end()).into());
    match (&covering_runs(members, others)[..], &covering_runs(others, members)[..]) {
        ([], _) => code.get(0),
        (_, []) => code.get(1),
        ([run], _) => within(run),
        (_, [gap]) => within(gap).is(0),
        ([upper, lower], _)
            if upper.len() + lower.len() == 2 && upper.start() | 0x20 == *lower.start() =>
        {
            (byte | 0x20).is(i64::from(*lower.start()))
        }
        _ => {
            let flags = (0..=u8::MAX).map(|byte| set.contains(byte).into()).collect();
            code.table(Vec::new(), flags).byte(byte)
        }
    }
}

/// The fewest runs that hold all of `wanted` and none of `unwanted`.
fn covering_runs(wanted: Next, unwanted: Next) -> Vec<RangeInclusive<u8>> {
    let mut runs: Vec<RangeInclusive<u8>> = Vec::new();
    let mut is_open = false;
    for byte in (wanted | unwanted).members() {
        let was_open = std::mem::replace(&mut is_open, wanted.bytes.contains(byte));
        match runs.last_mut() {
            Some(run) if is_open && was_open => *run = *run.start()..=byte,
            _ if is_open => runs.push(byte..=byte),
            _ => {}
        }
    }
    runs
}

impl<'c> Lowering<'c> {
    /// Goes on only if what comes next is wanted.
    pub fn require(&mut self, wanted: Next, otherwise: Label) {
        let next = self.code.label();
        self.dispatch(vec![(wanted, next)], otherwise);
        self.code.bind(next);
        self.known = self.known & wanted;
    }

    /// Where an expression is worth trying. Code that explains tries everything.
    pub fn viable(&self, expr: &Expr) -> Next {
        if self.plan.looks_ahead() { self.plan.facts.first(expr).viable() } else { Next::ALL }
    }

    /// Jumps to `miss` if an expression cannot start here. It must be lowered next.
    pub fn guard(&mut self, expr: &Expr, miss: Label) {
        match expr {
            Expr::Atomic(body) => self.guard(body, miss),
            Expr::Choice(_) => self.miss = Some(miss),
            _ => self.require(self.viable(expr), miss),
        }
    }

    /// Jumps by what comes next.
    pub fn dispatch(&self, mut routes: Routes, otherwise: Label) {
        let (code, known) = (self.code, self.known);
        let rest = routes.iter().fold(known, |rest, route| rest.minus(route.0));
        routes.push((rest, otherwise));
        routes.iter_mut().for_each(|route| route.0 = route.0 & known);
        routes.retain(|route| !route.0.is_empty());
        match routes[..] {
            [] => return code.goto(otherwise),
            [(_, only)] => return code.goto(only),
            _ => {}
        }
        if let Some(&(_, at_end)) = routes.iter().find(|route| route.0.end) {
            code.rarely_goto_if(self.pos.get().is(END), at_end);
        }
        routes.retain(|route| route.0 != Next::END);
        branch_on(self.pos.get().byte(0), &routes, known);
    }
}

/// Jumps by a byte, which is known to be on one of the routes.
pub fn branch_on(byte: Value<'_>, routes: &[(Next, Label)], known: Next) {
    let code = byte.code();
    match *routes {
        [] => {}
        [(_, only)] => code.goto(only),
        [(first, then), (_, other)] => {
            code.goto_if(is_in(byte, first.bytes, known.bytes), then);
            code.goto(other);
        }
        [(_, first), ..] => {
            let cases_of = |&(next, label): &(Next, Label)| {
                let runs = covering_runs(next, known.minus(next)).into_iter();
                runs.map(move |run| (i64::from(*run.start())..=i64::from(*run.end()), label))
            };
            let cases: Vec<_> = routes.iter().flat_map(cases_of).collect();
            let widest = routes.iter().max_by_key(|route| route.0.members().count());
            let byte = byte.node(code);
            code.build().switch(byte, &cases, widest.map_or(first, |route| route.1));
        }
    }
}
