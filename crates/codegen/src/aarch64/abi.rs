//! The procedure call standard for AArch64.

use seaway_ir::{Builder, Kind, Layout, Node, Place, Signature};

use super::AArch64;
use crate::abi::{Abi, Aggregates, Assignment, Sequence, assign_scalars};

const ARGUMENTS: Sequence =
    Sequence { ints: &[0, 1, 2, 3, 4, 5, 6, 7], floats: &[0, 1, 2, 3, 4, 5, 6, 7] };
const RESULTS: Sequence = Sequence { ints: &[0, 1], floats: &[0, 1] };

impl Abi for AArch64 {
    fn assign(&self, signature: &Signature, _: &Aggregates) -> Result<Assignment, &'static str> {
        assign_scalars(signature, ARGUMENTS, RESULTS)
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
