//! Calls of a recursive `regex` in code that remembers, which try each of its ends only once.
//!
//! What a point inside such a rule remembers holds for one chain of callers, and there can be
//! exponentially many. So the first call at a position lists the ends as it is asked for them. Once
//! it has no more, later calls there go through that list.

use seaway_ir::{Callee, Label};

use super::rule::{Lowering, Signature};
use super::runtime::{events, results};
use crate::program::RuleId;
use crate::state::EVENTS;

/// The words of an item: the next item, an end, and the events after one up to another.
const NEXT: i64 = 0;
const END: i64 = 1;
const AFTER: i64 = 2;
const UNTIL: i64 = 3;

impl Lowering<'_> {
    /// The rule has no variables, and the point stands for it.
    pub fn tabled_call(&mut self, rule: RuleId, point: i64, fail: Label) -> Label {
        let code = self.code;
        let signature = Signature::of(self.plan, rule);
        let callee = Callee::Function(self.plan.function(code, rule));
        let before = self.snapshot();
        let zero = code.get(0);
        let list = code.var(results::listed_ends(point, self.pos.get()));
        let caller = code.var(0);
        code.when(list.get().is(0), || {
            caller.set(results::new_caller(code));
            list.set(code.push(EVENTS, &[zero; 4]));
        });
        let item = code.var(list);
        let [again, replay, exhausted, matched] = code.labels();
        code.bind_open(again);
        let first_event = self.top.get();
        code.goto_unless(caller.get(), replay);

        let all = [self.pos.get(), first_event, zero, caller.get(), item.get().is_not(list)];
        let [end, last_event] = code.call(callee, &signature.select(all).collect::<Vec<_>>());
        self.pos.set(end);
        code.goto_unless(last_event, exhausted);
        let last_event = if signature.top { last_event } else { first_event };
        let added = code.push(EVENTS, &[zero, end, first_event, last_event]);
        item.get().set_word(NEXT, added);
        item.set(added);
        self.top.set(last_event);
        code.goto(matched);

        code.bind(exhausted);
        results::keep_ends(point, before.pos.get(), list.get());
        code.goto(fail);

        code.bind(replay);
        item.set(item.get().word(NEXT));
        code.goto_unless(item.get(), fail);
        self.pos.set(item.get().word(END));
        if signature.top {
            let [after, until] = [AFTER, UNTIL].map(|word| item.get().word(word));
            code.when(after.is_not(until), || {
                self.top.set(events::link(first_event, after, until))
            });
        }

        code.bind(matched);
        self.pushes += 1;
        let retry = code.aside(|| {
            before.restore_captures();
            code.goto(again);
        });
        let resume = self.suspend(before.variables().chain([list, item, caller]), retry);
        self.point(resume);
        resume
    }
}
