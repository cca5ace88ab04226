//! Selection for atomic and volatile accesses. The processor keeps all in order but a store
//! before a load.

use regalloc2::Operand;
use seaway_ir::{Atomic, AtomicOp, Node};
use seaway_isa::x86_64::{self as isa, Reg, Size};

use super::Selector;
use super::operands::{Draft, physical, size_of, tied};

impl Selector<'_> {
    pub(super) fn atomic(&mut self, node: Node, Atomic { op, scalar }: Atomic) {
        let &[_, address, ref values @ ..] = self.graph.inputs(node) else {
            return self.add(&isa::MFENCE, Size::Quad, &[]);
        };
        let size = size_of(scalar);
        let memory = self.memory(address, None, 0, 0);
        let to = self.result_register(node);
        match (op, values) {
            (_, []) => self.load(to, scalar, Size::Quad, memory),
            (_, &[expected, value]) => {
                let expected = Operand::reg_fixed_use(self.register(expected), physical(Reg::RAX));
                let mut draft = Draft::new(&isa::CMPXCHG, size, &[memory, self.reg(value)]);
                draft.operands.extend([expected, Operand::reg_fixed_def(to, physical(Reg::RAX))]);
                self.add_draft(draft);
            }
            (AtomicOp::VolatileStore | AtomicOp::Store, &[value, ..])
                if op == AtomicOp::VolatileStore || scalar.bytes() < 4 =>
            {
                let value = self.reg(value);
                self.add(&isa::MOV, size, &[memory, value]);
                if op == AtomicOp::Store {
                    self.add(&isa::MFENCE, Size::Quad, &[]);
                }
            }
            // A swap is a fence too, and a quicker one.
            (_, &[value, ..]) => {
                let value = tied(to, self.register(value));
                self.add(
                    if op == AtomicOp::Add { &isa::XADD } else { &isa::XCHG },
                    size,
                    &[memory, value],
                );
            }
        }
    }
}
