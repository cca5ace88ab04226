//! What every machine with vectors asks: the bytes of literals, and which parts of vectors need not
//! pass through an integer register.

use seaway_ir::{LaneOp, Lanes, Node, Op, Scalar, VectorBits};

use super::Selector;
use crate::backend::Backend;

/// The float that is as wide as a scalar. It moves the start of a vector register.
pub(crate) fn float_like(scalar: Scalar) -> Option<Scalar> {
    [Scalar::F32, Scalar::F64].into_iter().find(|float| float.bytes() == scalar.bytes())
}

impl<B: Backend> Selector<'_, B> {
    /// The bytes of a vector that is a [literal](seaway_opt::is_literal).
    pub fn literal_vector(&self, node: Node) -> VectorBits {
        let mut input = VectorBits::default();
        let graph = self.graph;
        let bits = match graph.inputs(node).first().map(|&input| graph.op(input)) {
            Some(Op::Int(_, value)) => value as u64,
            Some(Op::Float(_, bits)) => bits,
            _ => 0,
        };
        input[..8].copy_from_slice(&bits.to_le_bytes());
        let Op::Lanes(lanes) = graph.op(node) else { return input };
        lanes.evaluate(&input, &input)
    }

    /// If a stored value is the start of a vector: the float to store it as, and the vector.
    pub fn first_lane(&self, value: Node, stored: Scalar) -> Option<(Scalar, Node)> {
        match self.graph.op(value) {
            Op::Lanes(Lanes { op: LaneOp::First, scalar, .. })
                if scalar.bytes() == stored.bytes() =>
            {
                Some((float_like(stored)?, self.graph.input(value, 0)))
            }
            _ => None,
        }
    }

    /// What holds the first bytes of a vector. Fewer bytes than a vector come as a splat of one
    /// integer, and then it is that integer.
    pub fn start_of(&self, vector: Node, bytes: u32) -> Node {
        match self.graph.op(vector) {
            Op::Lanes(Lanes { op: LaneOp::Splat, scalar, .. })
                if scalar.bytes() >= bytes && self.can_fold(vector) =>
            {
                self.graph.input(vector, 0)
            }
            _ => vector,
        }
    }
}
