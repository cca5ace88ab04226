//! The System V convention for x86-64. An environment goes in `rax`, as QBE has it.

use seaway_ir::{AbiType, Aggregate, Arity, Kind, Place, Scalar, Signature};

use super::X86;
use crate::abi::{
    Abi, Aggregates, Assignment, Part, Passing, SaveArea, Saved, Sequence, Used, VaList,
};

const RAX: Place = Place::Register(0);
const ARGUMENTS: Sequence =
    Sequence { ints: &[7, 6, 2, 1, 8, 9], floats: &[0, 1, 2, 3, 4, 5, 6, 7] };
const RESULTS: Sequence = Sequence { ints: &[0, 2], floats: &[0, 1] };

/// Each word on the stack is an argument of its own, and this is a thread's usual stack.
const MAX_STACK_BYTES: u32 = 8 << 20;

impl Abi for X86 {
    /// Its cursors are offsets from the start of the area.
    const VA_LIST: VaList = {
        let ints = Saved {
            cursor: (Scalar::U32, 0),
            first: 0,
            step: 8,
            shift: 0,
            base: (16, 0),
            offset: 0,
        };
        let floats = Saved { cursor: (Scalar::U32, 4), first: 48, step: 16, ..ints };
        let area = Some(SaveArea { size: 176, ints, floats });
        VaList { size: 24, next_on_stack: 8, area, ..VaList::pointer(ARGUMENTS) }
    };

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
                _ => RESULTS.pass(&mut returned, result.kind()),
            });
        }
        let used = &mut assignment.used;
        for &param in &signature.params {
            assignment.params.push(match param {
                AbiType::Environment if signature.arity != Arity::Fixed => {
                    return Err("x86-64 cannot pass an environment with variable arguments");
                }
                AbiType::Environment => Passing::value(Kind::I64, RAX),
                AbiType::Aggregate(id)
                    if used.stack + aggregates[id].layout.size > MAX_STACK_BYTES =>
                {
                    return Err("the arguments take more than 8 MiB of the stack");
                }
                AbiType::Aggregate(id) => in_registers(&aggregates[id], ARGUMENTS, used)
                    .unwrap_or_else(|| Passing::on_stack(aggregates[id].layout, used)),
                _ => ARGUMENTS.pass(used, param.kind()),
            });
        }
        Ok(assignment)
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
    let part = |(offset, bytes, kind)| Part::new(offset, bytes, kind, sequence.next(used, kind));
    Some(Passing::Parts(words.map(part).collect()))
}
