//! The root of a run: one attempt for a parse, and for a search the loop that skips ahead to each
//! place that the pattern's [`Prefilter`] finds.

use seaway_ir::Label;

use super::Mode;
use super::bytes::is_in;
use super::code::{Value, Var};
use super::rule::Lowering;
use super::runtime::{events, growth};
use crate::analysis::{Lead, Next, Prefilter};
use crate::program::{Expr, Goal, Program};
use crate::state::{END, EVENTS, PAUSE, PAUSED, RECORDS, START};

/// Before it tries for a match that must be longer than this, a search checks that there is room.
const LONG_MATCH: i64 = 256;

impl<'c> Lowering<'c> {
    pub fn root(mut self) {
        let (code, program) = (self.code, &self.plan.program);
        let (body, failed) = (&program.rules[Program::ROOT].body, code.label());
        self.top.set(if self.plan.mode == Mode::CAREFUL { EVENTS.base() } else { RECORDS.base() });
        code.set(START, self.pos);
        match program.goal {
            Goal::Parse => self.once(body, failed),
            Goal::Search | Goal::SearchLines => self.search(body, failed),
        }
        match self.plan.mode {
            _ if !self.plan.settings.keeps_captures => {}
            Mode::CAREFUL => events::write_records(self.top.get()),
            _ => code.set(RECORDS.top(), self.top),
        }
        if self.plan.settings.keeps_captures && !self.plan.explains() {
            growth::nest(self.plan, code);
        }
        code.ret(&[self.pos.get()]);
        code.bind(failed);
        code.ret(&[code.get(0)]);
    }

    fn search(&mut self, body: &Expr, none: Label) {
        let (code, plan) = (self.code, self.plan);
        let prefilter = match plan.looks_ahead() {
            true => Prefilter::of(&plan.program, &plan.facts, &plan.settings.frequencies),
            false => Prefilter::default(),
        };
        // Matches may start from `start` to `last` for the current place of the probes.
        let (start, last) = (code.var(self.pos), code.var(0));
        let [find, attempt, failed, passed, found] = code.labels();
        self.forfeit_budget();
        if let Some(anchor) = prefilter.anchor {
            self.anchor(anchor, none);
            self.require_boundary(body, none);
            return self.once(body, none);
        }
        let place = self.find_place(&prefilter, start, [find, none]);
        last.set(place - prefilter.min_distance);
        match &prefilter.lead {
            None => start.set(last),
            Some(lead) => {
                back_up(lead, place, start);
                code.bind_open(attempt);
                code.goto_if(start.get().above(last), passed);
            }
        }

        if prefilter.min_length > LONG_MATCH {
            code.goto_if((start + prefilter.min_length).above(END), none);
        }
        let next = code.label();
        self.pos.set(start);
        self.require_boundary(body, next);
        self.guard(body, next);
        let before = self.snapshot();
        self.once(body, failed);
        code.goto(found);
        code.bind(failed);
        self.charge_for([body], start);
        self.rewind(&before);
        if let Some(run) = prefilter.leading_run {
            // A later start in the same run would only try the same ends of it.
            start.set((code.scan(run, start, END) - 1).max(start));
        }
        code.bind(next);
        start.set(start + 1);
        code.goto(if prefilter.lead.is_some() { attempt } else { passed });
        code.seal(attempt);
        code.bind(passed);
        code.when(start.get().above(PAUSE), || {
            code.set(START, start);
            code.ret(&[code.get(PAUSED)]);
        });
        code.goto(find);
        code.seal(find);
        code.bind(found);
        code.set(START, start);
    }

    /// No match starts inside a character, or in Raku between CR and LF.
    fn require_boundary(&mut self, body: &Expr, inside: Label) {
        let code = self.code;
        let newline = self.plan.program.joins_crlf.then_some(b'\n');
        let inner = if self.plan.reads_clusters() {
            Next::ALL.minus(Next::END)
        } else {
            Next::CONTINUATION
        };
        let doubtful = inner | Next::bytes(newline);
        self.known = Next::ALL;
        if self.viable(body).meets(doubtful) {
            let clear = code.label();
            self.require(doubtful, clear);
            code.goto_if(self.plan.start_of(self.pos.get()).is_not(self.pos), inside);
            code.bind(clear);
            self.known = Next::ALL;
        }
    }
}

/// Moves `start` up to the first position from which a match could reach a place.
fn back_up<'c>(lead: &Lead, place: Value<'c>, start: Var<'c>) {
    let (code, at) = (place.code(), place.code().var(place));
    for &(set, max) in lead.0.iter().rev() {
        let floor = max.map_or(start.get(), |most| at - (at - start).min(most));
        if set.bytes == Next::ALL.bytes {
            at.set(floor);
            continue;
        }
        code.repeat(|done| {
            code.goto_if(at.get().is(floor), done);
            code.goto_unless(is_in(at.get().byte(-1), set.bytes, Next::ALL.bytes), done);
            at.set(at - 1);
        });
    }
    start.set(at);
}
