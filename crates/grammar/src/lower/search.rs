//! The root of a run: one attempt for a parse, and for a search the loop that skips ahead to each
//! place where the pattern's [`Clue`] occurs.

use seaway_ir::{ByteSet, Label, LaneOp, Lanes, Op, Scalar, Width};

use super::Mode;
use super::bytes::is_in;
use super::code::{Value, Var};
use super::rule::Lowering;
use super::runtime::{characters, events};
use crate::analysis::{Clue, Next, Probe, Sieve};
use crate::program::{Expr, Goal, Program};
use crate::state::{END, EVENTS, ORIGIN, RECORDS, START, TEXT};

/// Before it tries for a match that must be longer than this, a search checks that there is room.
const LONG_MATCH: i64 = 256;

impl<'c> Lowering<'c> {
    pub fn root(mut self) {
        let (code, program) = (self.code, &self.plan.program);
        let (body, failed) = (&program.rules[Program::ROOT].body, code.label());
        self.top.set(if self.plan.mode == Mode::CAREFUL { EVENTS.base() } else { RECORDS.base() });
        code.set(START, self.pos);
        code.set(ORIGIN, self.pos);
        match program.goal {
            Goal::Parse => self.once(body, failed),
            Goal::Search | Goal::SearchLines => self.search(body, failed),
        }
        match self.plan.mode {
            Mode::CAREFUL => events::write_records(self.top.get()),
            _ => code.set(RECORDS.top(), self.top),
        }
        code.ret(&[self.pos.get()]);
        code.bind(failed);
        code.ret(&[code.get(0)]);
    }

    fn search(&mut self, body: &Expr, none: Label) {
        let code = self.code;
        let clue = match self.plan.looks_ahead() {
            true => Clue::of(&self.plan.program, &self.plan.facts),
            false => Clue::default(),
        };
        // Matches may start from `start` to `last` for the current place of the clue.
        let (start, last) = (code.var(self.pos), code.var(0));
        let [find, attempt, failed, passed, found] = code.labels();
        self.forfeit_budget();
        if clue.is_anchored {
            code.goto_if(start.get().is_not(TEXT), none);
            return self.once(body, none);
        }
        if let Some(sieve) = &clue.sieve {
            code.bind_open(find);
            last.set((sift(sieve, start, none) - clue.min_length).max(start));
        } else {
            let place = self.find_clue(&clue, start, [find, none]);
            last.set(place - clue.min_distance);
            match clue.is_at_fixed_distance() {
                true => start.set(last),
                false => self.back_up(&clue, place, start),
            }
        }
        if !clue.is_at_fixed_distance() {
            code.bind_open(attempt);
            code.goto_if(start.get().above(last), find);
        }

        if clue.min_length > LONG_MATCH {
            code.goto_if((start + clue.min_length).above(END), none);
        }
        self.pos.set(start);
        self.require_boundary(body, passed);
        self.guard(body, passed);
        let before = self.snapshot();
        self.once(body, failed);
        code.goto(found);
        code.bind(failed);
        self.charge_for([body], start);
        self.rewind(&before);
        if let Some(run) = clue.leading_run {
            // A later start in the same run would only try the same ends of it.
            start.set((code.scan(run, start, END) - 1).max(start));
        }
        code.bind(passed);
        start.set(start + 1);
        code.goto(if clue.is_at_fixed_distance() { find } else { attempt });
        code.seal(attempt);
        code.seal(find);
        code.bind(found);
        code.set(START, start);
    }

    /// Places the label `find`, and gives the next place of the clue that is far enough on.
    fn find_clue(&self, clue: &Clue, start: Var<'c>, [find, none]: [Label; 2]) -> Value<'c> {
        let code = self.code;
        // The bits of `mask` are the places from `base` on; `unread` is where the next begin.
        let [mask, base, unread, place] = [(); 4].map(|()| code.var(0));
        let [pick, found] = code.labels();
        let vectors = self.plan.settings.vectors.filter(|_| !clue.probes.is_empty());
        code.bind_open(find);
        if vectors.is_some() {
            code.goto_if(mask.get(), pick);
        }
        let at = code.var((start + clue.min_distance).max(unread));
        if let Some(width) = vectors {
            let bytes = i64::from(width.bytes());
            let reach =
                clue.probes.iter().map(|probe| probe.offset).max().unwrap_or(0).max(0) + bytes;
            let (end, by_bytes) = (code.get(END), code.label());
            code.rarely_goto_if(at.get().is(TEXT), by_bytes);
            code.repeat(|some| {
                code.rarely_goto_if((at + reach).above(end), by_bytes);
                mask.set(probe_all(&clue.probes, at.get(), width));
                base.set(at);
                at.set(at + bytes);
                code.goto_if(mask.get(), some);
            });
            unread.set(at);
            code.bind(pick);
            place.set(base + code.op(Op::TrailingZeros, &[mask.get()]));
            mask.set(mask & (mask - 1));
            code.goto_if(place.get().below(start + clue.min_distance), find);
            code.goto(found);
            code.bind(by_bytes);
        }
        code.goto_if(at.get().above(END), none);
        if let Some(Probe { offset, set }) =
            clue.probes.iter().copied().find(|probe| probe.offset >= 0)
        {
            code.goto_if((at + offset).at_least(END), none);
            if vectors.is_none() {
                let hit = code.scan(set.complement(), at + offset, END);
                code.goto_if(hit.is(END), none);
                at.set(hit - offset);
            }
        }
        place.set(at);
        unread.set(at + 1);
        code.bind(found);
        place.get()
    }

    /// Moves `start` up to the first position from which a match could reach the clue's place.
    fn back_up(&self, clue: &Clue, place: Value<'c>, start: Var<'c>) {
        let (code, at) = (self.code, self.code.var(place));
        let floor = clue.max_distance.map_or(start.get(), |most| place - (place - start).min(most));
        code.repeat(|done| {
            code.goto_if(at.get().is(floor), done);
            code.goto_unless(is_in(at.get().byte(-1), clue.before, Next::ALL.bytes), done);
            at.set(at - 1);
        });
        start.set(at);
    }

    /// No match starts inside a character, or in Raku between CR and LF.
    fn require_boundary(&mut self, body: &Expr, inside: Label) {
        let code = self.code;
        let doubtful =
            Next::CONTINUATION | Next::bytes(self.plan.program.joins_crlf.then_some(b'\n'));
        self.known = Next::ALL;
        if self.viable(body).meets(doubtful) {
            let clear = code.label();
            self.require(doubtful, clear);
            code.goto_if(characters::start_of(self.pos.get()).is_not(self.pos), inside);
            code.bind(clear);
            self.known = Next::ALL;
        }
    }
}

/// Reads on until a match may have ended, and gives that address. Moves `start` up to the last
/// position at which no match was under way.
fn sift<'c>(sieve: &Sieve, start: Var<'c>, none: Label) -> Value<'c> {
    let code = start.get().code();
    // A state is the offset of its row, so that one load leads to the next. The rows are in the
    // host's byte order, since a search is compiled for no other machine.
    let row = |state: u32| state * 4 * sieve.symbol_count as u32;
    let moves = code
        .table(Vec::new(), sieve.moves.iter().flat_map(|&next| row(next).to_ne_bytes()).collect());
    let symbols = code.table(Vec::new(), sieve.symbols.clone());
    let (at, state, end) = (code.var(start), code.var(0), code.get(END));
    code.repeat(|found| {
        code.rarely_goto_if(at.get().at_least(end), none);
        start.set(state.get().is(i64::from(row(Sieve::IDLE))).select(at, start));
        state.set((moves + symbols.byte(at.get().byte(0)) * 4).read(Scalar::U32, state));
        at.set(at + 1);
        code.goto_if(state.get().is(i64::from(row(Sieve::FOUND))), found);
    });
    at.get()
}

/// A bit for each place from an address on, set if the probes may all hold there.
fn probe_all<'c>(probes: &[Probe], at: Value<'c>, width: Width) -> Value<'c> {
    let vectors = Vectors { at, width };
    let tests = probes.iter().map(|probe| vectors.test(probe.offset, probe.set));
    let all = tests.reduce(|all, test| vectors.op(LaneOp::And, &[all, test]));
    vectors.op(LaneOp::SignBits, &[all.unwrap_or_else(|| vectors.splat(u8::MAX))])
}

/// Vectors of the bytes near an address.
#[derive(Clone, Copy)]
struct Vectors<'c> {
    at: Value<'c>,
    width: Width,
}

impl<'c> Vectors<'c> {
    /// The top bit of a lane is set if its byte is in the set.
    fn test(self, offset: i64, set: ByteSet) -> Value<'c> {
        let bytes = self.at.read(self.width.scalar(), offset);
        let tests = set.runs().into_iter().map(|run| match run.into_inner() {
            (0x80, 0xff) => bytes,
            (lo, hi) if lo == hi => self.op(LaneOp::Eq, &[bytes, self.splat(lo)]),
            (0, 0xff) => self.splat(u8::MAX),
            (lo, hi) => {
                // The run is moved to the top of the signed bytes, where one comparison finds it.
                let moved = self.op(LaneOp::Add, &[bytes, self.splat(0x7f_u8.wrapping_sub(hi))]);
                self.op(LaneOp::Lt, &[self.splat(0x7e_u8.wrapping_sub(hi - lo)), moved])
            }
        });
        tests.reduce(|any, test| self.op(LaneOp::Or, &[any, test])).unwrap_or_else(|| self.splat(0))
    }

    fn splat(self, byte: u8) -> Value<'c> {
        self.op(LaneOp::Splat, &[self.at.code().get(i64::from(byte))])
    }

    fn op(self, op: LaneOp, inputs: &[Value<'c>]) -> Value<'c> {
        self.at.code().op(Op::Lanes(Lanes { op, scalar: Scalar::I8, width: self.width }), inputs)
    }
}
