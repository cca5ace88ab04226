//! BPF's convention: five arguments and one result, all in registers.

use seaway_ir::{Builder, Kind, Layout, Node, Place, Signature};

use super::Bpf;
use crate::abi::{Abi, Aggregates, Assignment, Sequence, assign_scalars};

const ARGUMENTS: Sequence = Sequence { ints: &[1, 2, 3, 4, 5], floats: &[] };
const RESULTS: Sequence = Sequence { ints: &[0], floats: &[] };

impl Abi for Bpf {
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
