//! Finds the stack slots that are plain variables: only ever loaded and stored, and whole.
//!
//! The optimizer would make values of them too. But compilers of C put every variable in a slot,
//! so most of a function's instructions are such loads and stores, and never making them a part of
//! the graph halves the time that it takes.

use cranelift_entity::{EntityRef, SecondaryMap};
use seaway_ir::{Kind, Scalar};

use crate::instructions::Operation;
use crate::syntax::{Action, BlockId, Function, Instruction, TemporaryId, Value};

/// For the temporary that holds the address of such a slot, what the slot holds.
pub(super) fn plain_variables(
    function: &Function<'_>,
) -> SecondaryMap<TemporaryId, Option<Scalar>> {
    let mut sizes = SecondaryMap::<TemporaryId, u64>::with_capacity(function.temporaries.len());
    let mut held = SecondaryMap::<TemporaryId, Option<Scalar>>::new();
    let first_block = function.blocks[BlockId::new(0)].instructions.clone();
    for Instruction { action, result, operands, .. } in &function.instructions[first_block] {
        if let (Action::Compute(Operation::Alloc(_)), Some((address, _))) = (action, *result)
            && let Value::Bits(size) = function.operands[operands.start as usize].value
            && function.temporaries[address].home.is_some()
        {
            sizes[address] = size;
        }
    }
    // How many uses of each address are not those of a variable.
    let mut other_uses = SecondaryMap::<TemporaryId, u32>::new();
    for operand in function.all_operands() {
        if let Value::Temporary(id) = operand.value
            && sizes[id] > 0
        {
            other_uses[id] += 1;
        }
    }
    for instruction in &function.instructions {
        let scalar = match (instruction.action, instruction.result) {
            (Action::Compute(Operation::Store(scalar) | Operation::Load(Some(scalar))), _) => {
                scalar
            }
            (Action::Compute(Operation::Load(None)), Some((_, kind))) => Scalar::of(kind),
            _ => continue,
        };
        let shape =
            if scalar.kind() == Kind::I64 { Scalar::unsigned(scalar.shift()) } else { scalar };
        if let Value::Temporary(id) = function.operands[instruction.operands.end as usize - 1].value
            && u64::from(scalar.bytes()) <= sizes[id]
            && *held[id].get_or_insert(shape) == shape
        {
            other_uses[id] -= 1;
        }
    }
    for (id, shape) in held.iter_mut() {
        *shape = shape.filter(|_| other_uses[id] == 0);
    }
    held
}
