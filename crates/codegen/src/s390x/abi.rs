//! Linux's convention for s390x.

use seaway_ir::{Builder, Kind, Layout, Node, Place, Signature};

use super::SystemZ;
use crate::abi::{Abi, Aggregates, Assignment, Sequence, assign_scalars};

const ARGUMENTS: Sequence = Sequence { ints: &[2, 3, 4, 5, 6], floats: &[0, 2, 4, 6] };
const RESULTS: Sequence = Sequence { ints: &[2, 3], floats: &[0, 2] };

impl Abi for SystemZ {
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
