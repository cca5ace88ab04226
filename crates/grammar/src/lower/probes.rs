//! Finds the places where the probes of a [`Prefilter`] all hold, many at a time.

use seaway_ir::{ByteSet, Label, LaneOp, Lanes, Op, Scalar, Width};

use super::code::{Value, Var};
use super::rule::Lowering;
use crate::analysis::{Next, Prefilter, Probe};
use crate::state::{END, TEXT};

impl<'c> Lowering<'c> {
    /// Places the label `find`, and gives the next place that is far enough on from `start`.
    pub fn find_place(
        &self,
        prefilter: &Prefilter,
        start: Var<'c>,
        [find, none]: [Label; 2],
    ) -> Value<'c> {
        let (code, probes) = (self.code, &prefilter.probes[..]);
        // The bits of `mask` are the places from `base` on; `unread` is where the next begin.
        let [mask, base, unread, place] = [(); 4].map(|()| code.var(0));
        let [pick, by_bytes, found] = code.labels();
        let vectors = self.plan.settings.vectors.filter(|_| !probes.is_empty());
        code.bind_open(find);
        if vectors.is_some() {
            code.goto_if(mask.get(), pick);
        }
        let at = code.var((start + prefilter.min_distance).max(unread));
        if let Some(width) = vectors {
            let (bytes, end) = (i64::from(width.bytes()), code.get(END));
            let reach = probes.iter().map(|probe| probe.offset).max().unwrap_or(0).max(0);
            let behind = i64::from(probes.iter().any(|probe| probe.offset < 0));
            let [near_end, some] = code.labels();
            if behind > 0 {
                code.rarely_goto_if(at.get().is(TEXT), by_bytes);
            }
            code.repeat(|_| {
                code.goto_if((at + (reach + 2 * bytes)).above(end), near_end);
                let [low, high] = [0, bytes].map(|offset| probe_all(probes, at + offset, width));
                mask.set(high << bytes | low);
                base.set(at);
                at.set(at + 2 * bytes);
                code.goto_if(mask.get(), some);
            });

            // The last vector overlaps the one before it, and its old places are shifted out.
            code.bind(near_end);
            let last = end - (reach + 16);
            code.goto_if((end - TEXT).below(reach + 16 + behind), by_bytes);
            code.repeat(|_| {
                code.goto_if((at + reach).at_least(end), by_bytes);
                let from = at.get().min(last);
                mask.set(probe_all(probes, from, Width::V128) >> (at - from));
                base.set(at);
                at.set(from + 16);
                code.goto_if(mask.get(), some);
            });

            code.bind(some);
            unread.set(at);
            code.bind(pick);
            place.set(base + code.op(Op::TrailingZeros, &[mask.get()]));
            mask.set(mask & (mask - 1));
            code.goto_if(place.get().below(start + prefilter.min_distance), find);
            code.goto(found);
        }
        code.bind(by_bytes);
        let room = (prefilter.min_length - prefilter.min_distance).max(0);
        code.goto_if((at + room).above(END), none);
        if let Some(&Probe { offset, set }) = probes.iter().find(|probe| probe.offset >= 0) {
            code.goto_if((at + offset).at_least(END), none);
            let is_tested = code.label();
            if vectors.is_some() && probes.iter().any(|probe| probe.offset < 0) {
                code.goto_if(at.get().is(TEXT), is_tested);
            }
            let hit = code.scan(set.complement(), at + offset, END);
            code.goto_if(hit.is(END), none);
            at.set(hit - offset);
            code.bind(is_tested);
        }
        place.set(at);
        unread.set(at + 1);
        code.bind(found);
        place.get()
    }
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
    fn test(self, offset: i64, mut set: ByteSet) -> Value<'c> {
        let mut bytes = self.at.read(self.width.scalar(), offset);
        // Both cases of a letter are one test.
        const CASE: u8 = 0x20;
        if Next::of(set).members().all(|byte| set.contains(byte ^ CASE)) && set.runs().len() > 1 {
            bytes = self.op(LaneOp::Or, &[bytes, self.splat(CASE)]);
            set = Next::of(set).members().filter(|byte| byte & CASE != 0).collect();
        }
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
