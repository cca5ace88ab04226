//! Loops whose rounds are any expression. Counts are variables, never copies of the body.
//!
//! A round that takes no text ends an unbounded loop, where Rakudo would go on for ever.

use seaway_ir::Label;

use super::code::{Value, Var};
use super::marks::Snapshot;
use super::remember::Digit;
use super::rule::Lowering;
use crate::analysis::Next;
use crate::program::Repeat;
use crate::state::END;
use crate::syntax::Greed;

/// A loop that is being lowered.
struct Loop<'c, 'e> {
    repeat: &'e Repeat,
    /// How many rounds are done.
    count: Var<'c>,
    /// The bounds, if only a run can tell them.
    computed: Option<[Var<'c>; 2]>,
    can_be_empty: bool,
    has_effects: bool,
    is_resumable: bool,
}

impl<'c> Loop<'c, '_> {
    fn variables(&self) -> impl Iterator<Item = Var<'c>> {
        self.computed.into_iter().flatten().chain([self.count])
    }

    fn needs_more(&self) -> Value<'c> {
        match self.computed {
            Some([min, _]) => self.count.get().less(min),
            None if self.repeat.min == 0 => self.count.get().code().get(0),
            None => self.count.get().below(i64::from(self.repeat.min)),
        }
    }

    fn is_full(&self) -> Value<'c> {
        match (self.computed, self.repeat.max) {
            (Some([_, max]), _) => self.count.get().less(max).is(0),
            (None, Some(max)) => self.count.get().is(i64::from(max)),
            (None, None) => self.count.get().code().get(0),
        }
    }

    /// Whether the round that has just been counted took no text, and nor would the next.
    fn is_stuck(&self, start: Var<'c>, pos: Var<'c>) -> Value<'c> {
        match &self.repeat.separator {
            _ if !self.can_be_empty => pos.get().code().get(0),
            Some(_) => pos.get().is(start) & self.count.get().above(1),
            None => pos.get().is(start),
        }
    }
}

impl<'c> Lowering<'c> {
    pub fn repeat(&mut self, repeat: &Repeat, fail: Label) -> Label {
        if let Some(resume) = self.try_run(repeat, fail) {
            return resume;
        }
        let (code, facts) = (self.code, &self.plan.facts);
        let computed = repeat.computed.as_ref().map(|(min, max)| {
            let max = max.as_ref().map_or(code.get(i64::MAX), |max| self.int(max));
            [code.var(self.int(min)), code.var(max)]
        });

        // With a bound, empty rounds end by themselves. They are all run if that can matter: if
        // they change the captures, or use up rounds before the body tries anything longer.
        let has_effects = repeat.parts().any(|part| facts.has_effects(part));
        let is_in_order = repeat.greed == Greed::Possessive
            || repeat.parts().all(|part| facts.tries_empty_last(part));
        let is_counted_out = repeat.max.is_some() && (has_effects || !is_in_order);
        let this = Loop {
            repeat,
            count: code.var(0),
            computed,
            can_be_empty: facts.first_of_round(repeat).is_nullable() && !is_counted_out,
            has_effects,
            is_resumable: repeat.parts().any(|part| facts.is_resumable(part)),
        };
        self.known = Next::ALL;
        let resume = match repeat.greed {
            Greed::Possessive => {
                self.atomic(repeat.parts(), |lowering| lowering.possessive(&this, fail));
                return fail;
            }
            Greed::Greedy => self.greedy(&this, fail),
            Greed::Frugal => self.frugal(&this, fail),
        };
        self.point(resume);
        resume
    }

    fn possessive(&mut self, this: &Loop<'c, '_>, fail: Label) {
        let code = self.code;
        let [head, failed, stop, done] = code.labels();
        code.bind_open(head);
        self.loop_point(this, fail);
        code.goto_if(this.is_full(), stop);
        self.scan_rounds(this);
        let before = self.snapshot();
        self.atomic(this.repeat.parts(), |lowering| _ = lowering.round(this, stop, failed));
        this.count.set(this.count + 1);
        let is_stuck = this.is_stuck(before.pos, self.pos);
        code.goto_if(
            if this.has_effects { is_stuck & this.needs_more().is(0) } else { is_stuck },
            done,
        );
        code.goto(head);
        code.seal(head);

        code.bind(failed);
        self.charge_for(this.repeat.parts(), before.pos);
        self.backtrack(&before);
        code.bind(stop);
        code.goto_if(this.needs_more(), fail);
        code.bind(done);
    }

    /// Takes at once the rounds that are one byte each, as most are in `[ <-["]> | '""' ]*`.
    fn scan_rounds(&mut self, this: &Loop<'c, '_>) {
        let Repeat { body, separator: None, max: None, computed: None, .. } = this.repeat else {
            return;
        };
        let bytes = self.plan.facts.takes_one(body);
        // A run of bytes that holds no letter is seldom long enough to pay for a scan.
        if bytes.bytes.contains(b'e') && self.plan.looks_ahead() && !self.has_points() {
            let end = self.code.scan(bytes.bytes, self.pos, END);
            this.count.set(this.count + (end - self.pos));
            self.pos.set(end);
        }
    }

    fn greedy(&mut self, this: &Loop<'c, '_>, fail: Label) -> Label {
        let code = self.code;
        let [head, failed, stop, undo] = code.labels();
        code.bind_open(head);
        self.loop_point(this, undo);
        code.goto_if(this.is_full(), stop);
        let before = self.snapshot();
        let resume = self.reentrant_round(this, &before, stop, failed);
        let mark: Vec<Var> = before.variables().collect();
        self.push_mark(&mark);
        this.count.set(this.count + 1);
        code.goto_if(this.is_stuck(before.pos, self.pos) & this.needs_more().is(0), stop);
        code.goto(head);
        code.seal(head);

        code.bind_open(failed);
        self.charge(before.pos);
        self.backtrack(&before);
        code.bind(stop);
        code.goto_if(this.needs_more(), undo);
        self.undo_round(this, &mark, [undo, resume, fail]);
        self.suspend(this.variables(), undo)
    }

    fn frugal(&mut self, this: &Loop<'c, '_>, fail: Label) -> Label {
        let code = self.code;
        let [head, offer, more, done] = code.labels();
        let undo = if this.is_resumable { code.label() } else { fail };
        code.bind_open(head);
        self.loop_point(this, undo);
        // After a round that took nothing, the loop only offers to stop.
        let is_last = code.var(0);
        code.goto_if(this.needs_more(), more);
        code.bind_open(offer);
        self.skip_to_follow(this.repeat);
        let offered = self.snapshot();
        self.require(self.follow(this.repeat), more);
        code.goto(done);

        let declined = code.label();
        code.bind_open(declined);
        if !this.can_be_empty {
            is_last.set(0);
        }
        self.charge(offered.pos);
        self.backtrack(&offered);
        code.bind(more);
        self.known = Next::ALL;
        code.goto_if(this.is_full() | is_last, undo);
        let before = self.snapshot();
        let resume = self.reentrant_round(this, &before, undo, undo);
        let mark = [before.pos];
        if this.is_resumable {
            self.push_mark(&mark);
        }
        this.count.set(this.count + 1);
        is_last.set(this.is_stuck(before.pos, self.pos) & this.needs_more().is(0));
        if !this.has_effects {
            // That offer has been made already, unless this round was needed.
            let was_optional = this.count.get().above(i64::from(this.repeat.min));
            code.goto_if(is_last & was_optional & i64::from(this.computed.is_none()), undo);
        }
        code.goto_if(is_last.get(), offer);
        code.goto(head);
        code.seal(offer);
        code.seal(head);
        if this.is_resumable {
            self.undo_round(this, &mark, [undo, resume, fail]);
        }
        code.bind(done);
        let held = this.variables().chain(offered.variables());
        self.suspend(held.chain(this.can_be_empty.then_some(is_last)), declined)
    }

    /// Places the label `undo`, which asks the last round for another match.
    fn undo_round(&self, this: &Loop<'c, '_>, mark: &[Var<'c>], [undo, resume, fail]: [Label; 3]) {
        let (code, after) = (self.code, self.code.label());
        code.goto(after);
        code.bind_open(undo);
        code.goto_unless(this.count.get(), fail);
        this.count.set(this.count - 1);
        self.pop_mark(mark);
        code.goto(resume);
        code.bind(after);
    }

    fn reentrant_round(
        &mut self,
        this: &Loop<'c, '_>,
        before: &Snapshot<'c>,
        miss: Label,
        fail: Label,
    ) -> Label {
        let outer = (std::mem::replace(&mut self.is_reentrant, true), self.region.digits.len());
        self.region.digits.push(count_digit(this));
        self.region.digits.extend(this.can_be_empty.then_some(Digit::HasMoved(before.pos)));
        let resume = self.round(this, miss, fail);
        self.is_reentrant = outer.0;
        self.region.digits.truncate(outer.1);
        resume
    }

    /// The separator, unless this is the first round, and the body. Jumps to `miss` if the next
    /// byte shows that they cannot match.
    fn round(&mut self, this: &Loop<'c, '_>, miss: Label, fail: Label) -> Label {
        let (code, body) = (self.code, &this.repeat.body);
        self.known = Next::ALL;
        let Some(separator) = &this.repeat.separator else {
            self.guard(body, miss);
            return self.lower(body, fail);
        };
        let [first, separated] = code.labels();
        code.goto_unless(this.count.get(), first);
        self.guard(separator, miss);
        let mut resume = self.lower(separator, fail);
        if resume != fail {
            resume = code.aside(|| code.switch(this.count.get(), &[fail, resume]));
        }
        code.goto(separated);
        code.bind(first);
        if this.repeat.min == 0 {
            self.require(self.viable(body), miss);
        }
        code.bind(separated);
        self.known = Next::ALL;
        self.lower(body, resume)
    }

    fn loop_point(&mut self, this: &Loop<'c, '_>, fail: Label) {
        self.region.digits.push(count_digit(this));
        if this.is_resumable && this.repeat.greed != Greed::Possessive {
            self.point_of_ambiguous_loop(fail);
        } else if this.repeat.max.is_none() {
            self.point(fail);
        }
        self.region.digits.pop();
    }

    /// Takes a frugal loop over a class straight to where what follows it can start.
    fn skip_to_follow(&mut self, repeat: &Repeat) {
        if let Some(class) = repeat.class().filter(|_| repeat.max.is_none() && !self.has_points()) {
            let passed = self.quick_bytes(&class).minus(self.follow(repeat));
            if !passed.is_empty() {
                self.pos.set(self.code.scan(passed.bytes, self.pos, END));
            }
        }
    }

    pub fn follow(&self, repeat: &Repeat) -> Next {
        if self.plan.looks_ahead() { repeat.follow } else { Next::ALL }
    }
}

/// As much of a loop's count as decides what the loop does next.
fn count_digit<'c>(this: &Loop<'c, '_>) -> Digit<'c> {
    let Repeat { min, max, separator, .. } = this.repeat;
    Digit::Count(this.count, max.unwrap_or((*min).max(separator.is_some().into())).into())
}
