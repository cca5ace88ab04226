//! The code of a scan: sixteen bytes at a time where the machine and the set allow, and one byte
//! at a time for the rest.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use seaway_ir::{
    Access, AliasClass, Builder, ByteSet, Graph, Hint, Kind, LaneOp, Lanes, Module, Node, Op,
    OptLevel, Scalar, Symbol, Type, Variable, Width,
};

use crate::{Machine, prune};

/// A set with more runs than this, and with more gaps too, is tested one byte at a time.
const MAX_VECTOR_RUNS: usize = 6;

const BYTE: Access = Access::raw(AliasClass::READ_ONLY, Scalar::U8, 0);

/// The bodies made so far, so that each set has one table.
#[derive(Default)]
pub(super) struct Scans(FxHashMap<ByteSet, Graph>);

impl Scans {
    /// A function of `from` and `to` that does what the scan does.
    pub(super) fn body(&mut self, set: ByteSet, module: &mut Module, machine: &Machine) -> &Graph {
        self.0.entry(set).or_insert_with(|| {
            let mut build = Builder::new(&[Type::INT; 2], OptLevel::Full);
            let at = build.variable(Kind::I64);
            build.set(at, build.param(0));
            if machine.vectors.is_some() {
                scan_vectors(&mut build, set, at);
            }
            scan_bytes(&mut build, set, at, module);
            let mut graph = build.finish();
            prune(&mut graph, OptLevel::Full);
            graph
        })
    }
}

/// Returns the end of the run, or falls through when less than a vector is left.
fn scan_vectors(build: &mut Builder, set: ByteSet, at: Variable) {
    let members = set.runs();
    let others = set.complement().runs();
    let cost = |runs: &[RangeInclusive<u8>]| runs.iter().map(|run| run.len().min(2)).sum::<usize>();
    let tests_members = cost(&members) < cost(&others);
    let runs = if tests_members { members } else { others };
    if runs.is_empty() || runs.len() > MAX_VECTOR_RUNS {
        return;
    }
    let head = build.label();
    let next = build.label();
    let tail = build.label();
    build.bind_open(head);
    let from = build.get(at);
    let after = build.op_int(Op::Add, from, 16);
    let is_short = build.below(build.param(1), after);
    let short = build.label();
    let whole = build.label();
    build.branch_hinted(is_short, Hint::Unlikely, short, whole);
    build.bind(short);
    build.goto(tail);

    build.bind(whole);
    let bytes = build.load(BYTE.with_scalar(Scalar::V128), from);
    let tests: Vec<Node> = runs.into_iter().map(|run| lanes_in(build, bytes, run)).collect();
    let any = tests[1..].iter().fold(tests[0], |a, &b| byte_lanes(build, LaneOp::Or, &[a, b]));
    let bits = byte_lanes(build, LaneOp::SignBits, &[any]);
    let stops = build.op_int(Op::Xor, bits, if tests_members { 0xffff } else { 0 });
    let found = build.label();
    build.branch(stops, found, next);
    build.bind(found);
    let length = build.op(Op::TrailingZeros, &[stops]);
    let end = build.add(from, length);
    build.ret(&[end]);

    build.bind(next);
    build.set(at, after);
    build.goto(head);
    build.seal(head);
    build.bind(tail);
}

/// All ones in the lanes whose bytes lie in the run.
fn lanes_in(build: &mut Builder, bytes: Node, run: RangeInclusive<u8>) -> Node {
    let splat = |build: &mut Builder, byte: u8| {
        let value = build.int(byte.into());
        byte_lanes(build, LaneOp::Splat, &[value])
    };
    if run.len() == 1 {
        let only = splat(build, *run.start());
        return byte_lanes(build, LaneOp::Eq, &[bytes, only]);
    }
    // The run is moved to the top of the signed bytes, where one comparison finds it.
    let distance = splat(build, 0x7f_u8.wrapping_sub(*run.end()));
    let moved = byte_lanes(build, LaneOp::Add, &[bytes, distance]);
    if run.len() == 256 {
        return byte_lanes(build, LaneOp::Eq, &[moved, moved]);
    }
    let below = splat(build, 0x7f_u8.wrapping_sub(run.len() as u8));
    byte_lanes(build, LaneOp::Lt, &[below, moved])
}

fn byte_lanes(build: &mut Builder, op: LaneOp, inputs: &[Node]) -> Node {
    build.op(Op::Lanes(Lanes { op, scalar: Scalar::I8, width: Width::V128 }), inputs)
}

fn scan_bytes(build: &mut Builder, set: ByteSet, at: Variable, module: &mut Module) {
    let head = build.label();
    let member = build.label();
    let done = build.label();
    build.bind_open(head);
    let from = build.get(at);
    let is_at_end = build.eq(from, build.param(1));
    build.goto_if(is_at_end, Hint::Even, done);
    let byte = build.load(BYTE, from);
    let mut in_run = |run: &RangeInclusive<u8>| {
        let offset = build.op_int(Op::Sub, byte, (*run.start()).into());
        build.op_int(Op::Below, offset, run.len() as i64)
    };
    match (&set.runs()[..], &set.complement().runs()[..]) {
        ([run], _) => {
            let is_member = in_run(run);
            build.branch(is_member, member, done);
        }
        (_, [gap]) => {
            let is_other = in_run(gap);
            build.branch(is_other, done, member);
        }
        _ => {
            let flags: Vec<u8> = (0..=u8::MAX).map(|byte| set.contains(byte).into()).collect();
            let table = build.address(Symbol::Data(module.add_bytes(flags)));
            let is_member = build.load_indexed(BYTE, table, byte);
            build.branch(is_member, member, done);
        }
    }
    build.bind(member);
    let next = build.op_int(Op::Add, from, 1);
    build.set(at, next);
    build.goto(head);
    build.seal(head);
    build.bind(done);
    build.ret(&[from]);
}
