//! Linux's convention for SPARC V9.

use seaway_ir::{Builder, Kind, Layout, Node, Place, Signature};

use super::Sparc;
use crate::abi::{Abi, Aggregates, Assignment, Sequence, assign_scalars};

const ARGUMENTS: Sequence = Sequence { ints: &[8, 9, 10, 11, 12, 13], floats: &[] };
const RESULTS: Sequence = Sequence { ints: &[8, 9], floats: &[0, 2] };

impl Abi for Sparc {
    fn assign(&self, signature: &Signature, _: &Aggregates) -> Result<Assignment, &'static str> {
        let mut assignment = assign_scalars(signature, ARGUMENTS, RESULTS)?;
        let place = |(index, passed): (u32, &seaway_ir::AbiType)| {
            let place = match passed.kind().is_general() {
                true if index < 6 => Place::Register(super::OUT + index as u8),
                false if index < 16 => Place::Register(2 * index as u8),
                _ => Place::Stack(8 * index),
            };
            crate::abi::Passing::value(passed.kind(), place)
        };
        assignment.params = (0..).zip(&signature.params).map(place).collect();
        Ok(assignment)
    }

    fn as_callee(register: u8) -> u8 {
        register - super::OUT + super::IN
    }

    fn least_argument_bytes(count: usize) -> u32 {
        8 * count.max(6) as u32
    }

    fn variable_places(&self, named: &Assignment) -> Vec<(Kind, Place)> {
        ARGUMENTS.remaining(named.used)
    }

    fn start_list(&self, _: &mut Builder, _: &Assignment, _: &[Node]) -> (Node, Layout) {
        unimplemented!()
    }

    fn next_argument(&self, _: &mut Builder, _: Node, _: Kind) -> Node {
        unimplemented!()
    }
}
