//! Where a packet is, by what the kernel passes to a program.

use seaway_ir::{
    Access, AliasClass, Graph, Hint, Kind, Module, Node, Op, Scalar, Signature, TrapCode, Type,
};
use seaway_opt::fork;

use super::{Helper, Hook, PACKET_LENGTH, opaque};

/// The offsets of `data` and `data_end` in a `struct xdp_md`, and in a `struct __sk_buff`.
const XDP_ENDS: [i32; 2] = [0, 4];
const BUFFER_ENDS: [i32; 2] = [76, 80];
/// That of `len` in the latter.
const BUFFER_LENGTH: i32 = 0;

/// The nodes that find a packet.
#[derive(Clone, Copy)]
pub(super) struct Packet {
    /// What the kernel passes.
    pub context: Node,
    pub length: Node,
    /// The address of its first byte, and the one after its last. A socket filter has neither.
    pub ends: Option<[Node; 2]>,
    /// If only so many bytes are sure to lie between those, what stands for that number.
    reach: Option<Node>,
}

impl Packet {
    /// Begins the function with the code that finds the packet.
    pub fn open(graph: &mut Graph, module: &Module, hook: Hook) -> Self {
        graph.place_at(Graph::START);
        let context = graph.add_typed(Op::Param(0), &[Graph::START], Type::NON_NULL);
        let ends_at = |graph: &mut Graph, control, offsets: [i32; 2]| {
            offsets.map(|offset| field(graph, control, context, offset))
        };
        if hook == Hook::Xdp {
            let ends @ [start, end] = ends_at(graph, Graph::START, XDP_ENDS);
            let length = graph.add(Op::Sub, &[end, start]);
            return Self { context, length, ends: Some(ends), reach: None };
        }
        let length = field(graph, Graph::START, context, BUFFER_LENGTH);
        if hook == Hook::Socket {
            return Self { context, length, ends: None, reach: None };
        }

        // A socket buffer may be in pieces, and then the part that the program uses is gathered.
        let rest = graph.successor(Graph::START);
        let [zero, one] = [0, 1].map(|value| graph.int(value));
        let reach = opaque(graph, zero);
        let is_short = graph.add(Op::Below, &[length, reach]);
        let needed = graph.add(Op::Select, &[is_short, length, reach]);
        let [start, end] = ends_at(graph, Graph::START, BUFFER_ENDS);
        let present = graph.add(Op::Sub, &[end, start]);
        let is_lacking = graph.add(Op::Below, &[present, needed]);
        let mut control = Graph::START;
        let whole = fork(graph, &mut control, is_lacking, Hint::Unlikely);
        let pull = Helper::PullData.call(graph, module, &[context, needed]);
        let call = graph.add_control(pull, &[control, context, needed]);
        let error = graph.add_typed(Op::Result(0), &[call], Type::INT);
        let pulled = graph.add_control(Op::Check(TrapCode::UNREACHABLE), &[call, error, one]);
        let join = graph.add_control(Op::Region, &[whole, pulled]);
        if let Some(rest) = rest {
            graph.set_input(rest.user, rest.index, join);
        }
        Self { context, length, ends: Some(ends_at(graph, join, BUFFER_ENDS)), reach: Some(reach) }
    }

    /// Leaves the context as the only parameter, once all that the program reaches is known.
    pub fn close(self, graph: &mut Graph, reach: i64) {
        let reach = graph.int(reach);
        if let Some(stand_in) = self.reach {
            graph.replace(stand_in, reach);
        }
        for param in Vec::from_iter(graph.users(Graph::START)) {
            if graph.op(param) == PACKET_LENGTH {
                graph.replace(param, self.length);
            }
        }
        graph.signature.params = Signature::new([Kind::I64], []).params;
    }
}

/// The kernel rewrites the load, so that one of an address gives all its 64 bits.
fn field(graph: &mut Graph, control: Node, context: Node, offset: i32) -> Node {
    let load = Op::Load(Access::raw(AliasClass::UNTYPED, Scalar::U32, offset));
    let zero = graph.int(0);
    graph.add_typed(load, &[control, context, zero], Type::INT)
}
