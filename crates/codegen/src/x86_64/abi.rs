//! The System V convention for x86-64. An environment goes in `rax`, as QBE has it.

use seaway_ir::{
    AbiType, Access, Aggregate, AliasClass, Arity, Builder, Hint, Kind, Layout, Node, Op, Place,
    Scalar, Signature,
};

use super::X86;
use crate::abi::{Abi, Aggregates, Assignment, Part, Passing, Sequence, Used};

const RAX: Place = Place::Register(0);
const ARGUMENTS: Sequence =
    Sequence { ints: &[7, 6, 2, 1, 8, 9], floats: &[0, 1, 2, 3, 4, 5, 6, 7] };
const RESULTS: Sequence = Sequence { ints: &[0, 2], floats: &[0, 1] };

/// Where the general registers end in the area that a variadic function saves its arguments in,
/// and where the float ones do.
const INTS_END: i32 = 48;
const FLOATS_END: i32 = INTS_END + 16 * 8;

/// A `va_list`: the offsets of the next general and float registers in that area, the next
/// argument on the stack, and the area.
const LIST: Layout = Layout { size: 24, align: 8 };
const NEXT_INT: Access = Access::raw(AliasClass::UNTYPED, Scalar::U32, 0);
const NEXT_FLOAT: Access = Access::raw(AliasClass::UNTYPED, Scalar::U32, 4);
const NEXT_ON_STACK: Access = Access::raw(AliasClass::UNTYPED, Scalar::I64, 8);
const SAVE_AREA: Access = Access::raw(AliasClass::UNTYPED, Scalar::I64, 16);

impl Abi for X86 {
    fn assign(
        &self,
        signature: &Signature,
        aggregates: &Aggregates,
    ) -> Result<Assignment, &'static str> {
        let mut assignment = Assignment::default();
        let mut returned = Used::default();
        for &result in &signature.results {
            assignment.results.push(match result {
                AbiType::Aggregate(id) => in_registers(&aggregates[id], RESULTS, &mut returned)
                    .unwrap_or_else(|| {
                        assignment.returned_address = Some(RAX);
                        Passing::Reference(ARGUMENTS.next(&mut assignment.used, Kind::I64))
                    }),
                _ => Passing::value(result.kind(), RESULTS.next(&mut returned, result.kind())),
            });
        }
        let used = &mut assignment.used;
        for &param in &signature.params {
            assignment.params.push(match param {
                AbiType::Environment if signature.arity != Arity::Fixed => {
                    return Err("x86-64 cannot pass an environment with variable arguments");
                }
                AbiType::Environment => Passing::value(Kind::I64, RAX),
                AbiType::Aggregate(id) => in_registers(&aggregates[id], ARGUMENTS, used)
                    .unwrap_or_else(|| on_stack(aggregates[id].layout, used)),
                _ => Passing::value(param.kind(), ARGUMENTS.next(used, param.kind())),
            });
        }
        Ok(assignment)
    }

    fn variable_places(&self, named: &Assignment) -> Vec<(Kind, Place)> {
        ARGUMENTS.remaining(named.used)
    }

    fn start_list(
        &self,
        build: &mut Builder,
        named: &Assignment,
        values: &[Node],
    ) -> (Node, Layout) {
        let area = build.slot(Layout { size: FLOATS_END as u32, align: 16 });
        let first_int = 8 * named.used.ints as i32;
        let first_float = INTS_END + 16 * named.used.floats as i32;
        let offsets = (first_int..INTS_END).step_by(8).chain((first_float..FLOATS_END).step_by(16));
        for (offset, &value) in offsets.zip(values) {
            let scalar = Scalar::of(build.kind(value));
            build.store(Access::raw(AliasClass::UNTYPED, scalar, offset), area, value);
        }
        let list = build.slot(LIST);
        let fields = [
            (NEXT_INT, build.int(first_int.into())),
            (NEXT_FLOAT, build.int(first_float.into())),
            (NEXT_ON_STACK, values[values.len() - 1]),
            (SAVE_AREA, area),
        ];
        for (field, value) in fields {
            build.store(field, list, value);
        }
        (list, LIST)
    }

    fn next_argument(&self, build: &mut Builder, list: Node, kind: Kind) -> Node {
        let (next, end, step) =
            if kind.is_general() { (NEXT_INT, INTS_END, 8) } else { (NEXT_FLOAT, FLOATS_END, 16) };
        let address = build.variable(Kind::I64);
        let (on_stack, done) = (build.label(), build.label());
        let offset = build.load(next, list);
        let limit = build.int(end.into());
        let is_used_up = build.below_eq(limit, offset);
        build.goto_if(is_used_up, Hint::Even, on_stack);
        let area = build.load(SAVE_AREA, list);
        let saved = build.add(area, offset);
        build.set(address, saved);
        let after = build.op_int(Op::Add, offset, step);
        build.store(next, list, after);
        build.goto(done);
        build.bind(on_stack);
        let word = build.load(NEXT_ON_STACK, list);
        build.set(address, word);
        let after = build.op_int(Op::Add, word, 8);
        build.store(NEXT_ON_STACK, list, after);
        build.bind(done);
        let address = build.get(address);
        build
            .load(Access { kind, ..Access::raw(AliasClass::UNTYPED, Scalar::of(kind), 0) }, address)
    }
}

/// Each word goes in a float register if it has only floats. One that is all padding goes nowhere.
fn in_registers(aggregate: &Aggregate, sequence: Sequence, used: &mut Used) -> Option<Passing> {
    let fields = aggregate.fields.as_ref().filter(|_| aggregate.layout.size <= 16)?;
    let classify = |(offset, bytes): (u32, u32)| {
        let inside = fields.iter().filter(|field| field.offset / 8 == offset / 8);
        let is_float = inside.map(|field| field.scalar.kind().is_float()).reduce(|a, b| a && b)?;
        let float = if bytes == 4 { Kind::F32 } else { Kind::F64 };
        Some((offset, bytes, if is_float { float } else { Kind::I64 }))
    };
    let words = Part::words(aggregate.layout.size).filter_map(classify);
    if !sequence.has_room(*used, words.clone().map(|(.., kind)| kind)) {
        return None;
    }
    let part = |(offset, bytes, kind)| Part {
        offset,
        bytes,
        shift: 0,
        kind,
        place: sequence.next(used, kind),
    };
    Some(Passing::Parts(words.map(part).collect()))
}

fn on_stack(layout: Layout, used: &mut Used) -> Passing {
    let start = used.stack.next_multiple_of(layout.align);
    used.stack = start + layout.size.next_multiple_of(8);
    let part = |(offset, bytes)| Part {
        offset,
        bytes,
        shift: 0,
        kind: Kind::I64,
        place: Place::Stack(start + offset),
    };
    Passing::Parts(Part::words(layout.size).map(part).collect())
}
