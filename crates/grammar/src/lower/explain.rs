//! The account of failures, the trace and the counts, which only their own compilations keep.

use seaway_ir::Label;

use super::Detail;
use super::code::{Value, Var};
use super::rule::Lowering;
use crate::program::{Expr, Name, Reporting};
use crate::state::{
    COUNTS, DEPTH, EXPECTED, Event, FAILURES, FURTHEST, INSIDE, QUIET, TRACE, count,
};

/// A named part that is being matched.
#[derive(Clone, Copy)]
struct Visit<'c, 'e> {
    name: &'e Name,
    number: i64,
    start: Var<'c>,
    /// What these fields held when it was entered.
    quiet: Var<'c>,
    failures: Var<'c>,
}

impl<'c> Lowering<'c> {
    /// Emits a test, whose failure is reported as wanting what `expected` says.
    pub fn expecting(
        &mut self,
        expected: impl FnOnce() -> String,
        fail: Label,
        test: impl FnOnce(&mut Self, Label),
    ) {
        if !self.plan.explains() {
            return test(self, fail);
        }
        let (code, [failed, done]) = (self.code, self.code.labels());
        test(self, failed);
        code.goto(done);
        code.bind(failed);
        note_failure(self.pos.get(), self.plan.number(&expected()));
        code.goto(fail);
        code.bind(done);
    }

    pub fn named(&mut self, name: &Name, body: &Expr, fail: Label) -> Label {
        let (code, [failed, done]) = (self.code, self.code.labels());
        let number = self.plan.number(&name.text);
        let visit = Visit {
            name,
            number,
            start: code.var(self.pos),
            quiet: code.var(0),
            failures: code.var(0),
        };
        self.enter(visit, Event::Enter);
        let outer = self.named_rule;
        self.named_rule = name.is_rule.then_some(number).or(outer);
        let inner = self.lower(body, failed);
        self.named_rule = outer;
        self.leave(visit, Event::Match);
        code.goto(done);

        code.bind(failed);
        self.leave(visit, Event::Fail);
        if name.reporting != Reporting::Body {
            note_failure(visit.start.get(), number);
        }
        code.goto(fail);
        code.bind(done);
        if inner == failed {
            return fail;
        }
        let retry = code.aside(|| {
            self.enter(visit, Event::Retry);
            code.goto(inner);
        });
        self.suspend([visit.start], retry)
    }

    /// Counts it against the innermost rule, if backtracking goes back over any text.
    pub fn count_backtrack(&self, from: Var<'c>, back_to: Var<'c>) {
        if let Some(rule) = self.named_rule.filter(|_| self.keeps(Detail::Counts)) {
            let arguments = [self.code.get(rule), from - back_to];
            self.code.routine::<2, 0>("count_backtrack", arguments, |code, [rule, distance]| {
                code.when(code.get(0).less(distance), || {
                    let counts = counts_of(rule);
                    code.when(counts.word(count::FAILURES).is_not(FAILURES), || {
                        counts.set_word(count::FAILURES, code.get(FAILURES));
                        counts.set_word(count::EARLIER_BACKTRACKS, counts.word(count::BACKTRACKS));
                        counts.set_word(count::EARLIER_GIVEN_BACK, counts.word(count::GIVEN_BACK));
                    });
                    add(rule, count::BACKTRACKS, code.get(1));
                    add(rule, count::GIVEN_BACK, distance);
                });
            });
        }
    }

    fn keeps(&self, detail: Detail) -> bool {
        self.plan.mode.explains == Some(detail)
    }

    fn enter(&self, visit: Visit<'c, '_>, event: Event) {
        let code = self.code;
        visit.quiet.set(QUIET);
        visit.failures.set(FAILURES);
        match visit.name.reporting {
            Reporting::Body => {}
            Reporting::NameAtStart => code.set(QUIET, visit.start.get().max(QUIET)),
            Reporting::Name => code.set(QUIET, -1),
        }
        if visit.name.is_rule && self.keeps(Detail::Steps) {
            trace(event, visit.number, visit.start.get());
            code.set(DEPTH, code.get(DEPTH) + 1);
        } else if visit.name.is_rule && self.keeps(Detail::Counts) && event == Event::Enter {
            let arguments = [code.get(visit.number), visit.start.get()];
            code.routine::<2, 0>("count_call", arguments, |code, [rule, at]| {
                add(rule, count::CALLS, code.get(1));
                let counts = counts_of(rule);
                counts.set_word(count::LAST_CALL, at.max(counts.word(count::LAST_CALL)));
            });
        }
    }

    fn leave(&self, visit: Visit<'c, '_>, event: Event) {
        let code = self.code;
        if visit.name.reporting != Reporting::Body {
            code.set(QUIET, visit.quiet);
        }
        if visit.name.is_rule {
            let arguments = [code.get(visit.number), visit.start.get(), visit.failures.get()];
            code.routine::<3, 0>("leave_rule", arguments, |code, [name, start, failures]| {
                code.when(failures.is_not(FAILURES), || _ = code.push(INSIDE, &[name, start]));
            });
        }
        if visit.name.is_rule && self.keeps(Detail::Steps) {
            code.set(DEPTH, code.get(DEPTH) - 1);
            let at = if event == Event::Match { self.pos } else { visit.start };
            trace(event, visit.number, at.get());
        } else if visit.name.is_rule && self.keeps(Detail::Counts) && event == Event::Match {
            add(code.get(visit.number), count::MATCHES, code.get(1));
        }
    }
}

fn counts_of(rule: Value<'_>) -> Value<'_> {
    rule * (8 * count::WORDS) + COUNTS.base()
}

fn add<'c>(rule: Value<'c>, word: i64, amount: Value<'c>) {
    let counts = counts_of(rule);
    counts.set_word(word, counts.word(word) + amount);
}

fn note_failure(at: Value<'_>, expected: i64) {
    let arguments = [at, at.code().get(expected)];
    at.code().routine::<2, 0>("note_failure", arguments, |code, [at, expected]| {
        code.when(at.above(QUIET) & at.at_least(FURTHEST), || {
            code.set(FURTHEST, at);
            code.get(EXPECTED.base()).set_word(expected, at);
            code.set(FAILURES, code.get(FAILURES) + 1);
            code.set(INSIDE.top(), INSIDE.base());
        });
    });
}

fn trace(event: Event, name: i64, at: Value<'_>) {
    let arguments = [at.code().get(event as i64), at.code().get(name), at];
    at.code().routine::<3, 0>("trace", arguments, |code, [event, name, at]| {
        code.push(TRACE, &[event, name, code.get(DEPTH), at]);
    });
}
