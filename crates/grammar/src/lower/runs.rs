//! Loops over one class. They scan ahead, and backtrack by stepping back over the text.

use seaway_ir::Label;

use super::bytes::is_in;
use super::rule::Lowering;
use crate::analysis::Next;
use crate::class::Class;
use crate::program::Repeat;
use crate::state::END;
use crate::syntax::Greed;
use crate::unicode::clusters::FIRST_JOINING_LEAD;

/// Up to this many characters are matched without a loop.
const MAX_UNROLLED: u32 = 4;
/// A bounded run is scanned if it can be longer than this.
const MAX_STEPPED: u32 = 32;

impl<'c> Lowering<'c> {
    /// Lowers a loop as a run, if it is one.
    pub fn try_run(&mut self, repeat: &Repeat, fail: Label) -> Option<Label> {
        let class = repeat.class().filter(|_| repeat.greed != Greed::Frugal)?;
        // Remembering where a long run ends takes a point in each round.
        if repeat.max.is_none() && self.has_points() {
            return None;
        }
        let code = self.code;
        let floor = code.var(0);
        let mut is_floor_inside = false;
        let expected =
            || class.single().map_or_else(|| class.to_string(), |c| crate::quoted(&c.to_string()));
        self.expecting(expected, fail, |this, fail| {
            let is_quick = this.quick_bytes(&class).includes(this.known);
            // An unbounded run finds its first member by itself, and shows it by having moved.
            let must_move = repeat.min > 0 && repeat.max.is_none() && !is_quick;
            this.exactly(&class, repeat.min - u32::from(must_move), fail);
            is_floor_inside = must_move;
            floor.set(this.pos + i64::from(must_move));
            match repeat.max {
                Some(max) => this.at_most(&class, max - repeat.min),
                None => this.run(&class, repeat.min == 0),
            }
            if must_move {
                code.goto_if(this.pos.get().below(floor), fail);
            }
        });
        if repeat.greed == Greed::Possessive {
            return Some(fail);
        }

        let (offered, again) = (self.snapshot(), code.label());
        code.bind_open(again);
        offered.pos.set(self.pos);
        let give_back = code.aside(|| {
            let failed_at = code.var(self.pos);
            self.charge(offered.pos);
            self.rewind(&offered);
            let exhausted = code.label();
            code.repeat(|found| {
                code.goto_unless(self.pos.get().above(floor), exhausted);
                self.step_back(&class);
                if is_floor_inside {
                    code.goto_if(self.pos.get().below(floor), exhausted);
                } else if class.takes_crlf() {
                    // The run may have begun between the two.
                    self.pos.set(self.pos.get().max(floor));
                }
                let follows = self.follow(repeat).bytes;
                code.goto_if(is_in(self.pos.get().byte(0), follows, class.first_bytes()), found);
            });
            // What has been stepped over is wasted, whether or not a place was found.
            let go_on = |label| {
                self.count_backtrack(failed_at, self.pos);
                self.charge(offered.pos);
                code.goto(label);
            };
            go_on(again);
            code.bind(exhausted);
            go_on(fail);
        });
        let resume = self.suspend(offered.variables().chain([floor]), give_back);
        self.point(resume);
        Some(resume)
    }

    fn exactly(&mut self, class: &Class, count: u32, fail: Label) {
        let code = self.code;
        if count <= 1 || count <= MAX_UNROLLED && self.slow_bytes(class).is_empty() {
            return (0..count).for_each(|_| self.class(class, fail));
        }
        self.known = Next::ALL;
        if count > MAX_STEPPED {
            code.goto_if((code.get(END) - self.pos).below(i64::from(count)), fail);
        }
        if count > MAX_STEPPED && self.slow_bytes(class).is_empty() {
            let end = self.pos + i64::from(count);
            self.pos.set(code.scan(class.ascii_bytes(), self.pos, end));
            return code.goto_if(self.pos.get().is_not(end), fail);
        }
        code.each(0, i64::from(count), 1, |_| self.class(class, fail));
    }

    fn at_most(&mut self, class: &Class, count: u32) {
        let (code, done) = (self.code, self.code.label());
        if count > MAX_STEPPED && self.slow_bytes(class).is_empty() {
            let end = (self.pos + i64::from(count)).min(END);
            self.pos.set(code.scan(class.ascii_bytes(), self.pos, end));
        } else {
            self.exactly_or_fewer(class, count, done);
        }
        code.bind(done);
    }

    fn exactly_or_fewer(&mut self, class: &Class, count: u32, done: Label) {
        match count {
            0..=2 => (0..count).for_each(|_| self.class(class, done)),
            _ => {
                self.known = Next::ALL;
                self.code.each(0, i64::from(count), 1, |_| self.class(class, done));
            }
        }
    }

    /// Takes as many members as there are.
    fn run(&mut self, class: &Class, is_often_empty: bool) {
        let (code, pos) = (self.code, self.pos);
        if let Some(clustering) = class.clustering() {
            return self.run_of_clusters(class, &clustering.singles);
        }
        let mut passed = self.quick_bytes(class);
        if class.takes_crlf() {
            passed = passed | Next::bytes(*b"\r");
        }
        if class.contains(char::REPLACEMENT_CHARACTER) {
            // No byte matters but those that can begin a character which is not a member.
            let doubtful = Next::of(class.complement().first_bytes()).minus(Next::CONTINUATION);
            passed = passed | Next::BEYOND_ASCII.minus(doubtful);
        }
        let slow = self.slow_bytes(class).minus(passed);
        let done = code.label();
        if is_often_empty && !class.contains('e') {
            self.require(passed | slow, done);
        }
        if slow.is_empty() {
            pos.set(code.scan(passed.bytes, pos, END));
        } else {
            code.repeat(|_| {
                pos.set(code.scan(passed.bytes, pos, END));
                self.known = Next::ALL.minus(passed);
                self.require(slow, done);
                // One member of another script is usually followed by more.
                code.repeat(|plain| {
                    self.slow_member(class, done);
                    self.known = Next::ALL;
                    self.require(slow, plain);
                });
            });
        }
        code.bind(done);
    }

    /// Scans over ASCII, and reads the last letter of that again if a mark may follow it.
    fn run_of_clusters(&mut self, class: &Class, singles: &Class) {
        let code = self.code;
        let pos = self.pos;
        let passed = Next::of(singles.ascii_bytes()).minus(Next::bytes(*b"\r"));
        code.repeat(|done| {
            let start = pos.get();
            pos.set(code.scan(passed.bytes, pos, END));
            code.goto_if(pos.get().is(END), done);
            let may_join = pos.get().byte(0).at_least(i64::from(FIRST_JOINING_LEAD));
            pos.set(pos - (may_join & pos.get().is_not(start)));
            self.known = Next::ALL;
            self.class(class, done);
        });
    }

    fn step_back(&self, class: &Class) {
        let (code, pos) = (self.code, self.pos);
        pos.set(pos - 1);
        let inner = self.inner_bytes(class);
        if !inner.is_empty() {
            let is_inner = is_in(pos.get().byte(0), inner.bytes, Next::ALL.bytes);
            code.when(is_inner, || pos.set(self.start_of(class, pos.get())));
        }
    }
}
