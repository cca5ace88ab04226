//! The builder's calls, and what else needs a frame: slots and variable arguments.

use smallvec::SmallVec;

use super::Builder;
use crate::{Arity, Callee, Kind, Layout, Node, Op, Signature, Type};

/// What every target's stack is aligned to.
const STACK_ALIGN: u32 = 16;

/// The results of a call.
type Results = SmallVec<[Node; 2]>;

/// Whether a function of the C library may return twice, so that its caller must
/// [allow that](Builder::allow_second_returns).
pub fn returns_twice(name: &str) -> bool {
    matches!(
        name.trim_start_matches('_'),
        "setjmp" | "sigsetjmp" | "savectx" | "vfork" | "getcontext" | "swapcontext"
    )
}

impl Builder {
    /// Calls a function with plain values, and gives results of these types. An import is taken
    /// for a C function without a prototype, and any other callee for one of this convention.
    pub fn call(&mut self, callee: Callee, inputs: &[Node], results: &[Type]) -> Results {
        let mut signature = self.plain_signature(callee, inputs, results);
        match callee {
            Callee::Import(_) => signature.arity = Arity::Unprototyped,
            Callee::Enter => {}
            _ => signature.convention = self.graph.signature.convention,
        }
        self.call_typed(callee, signature, inputs, results)
    }

    /// Calls the C function whose address is the first input, without a prototype.
    pub fn call_c(&mut self, inputs: &[Node], results: &[Type]) -> Results {
        let mut signature = self.plain_signature(Callee::Indirect, inputs, results);
        signature.arity = Arity::Unprototyped;
        self.call_typed(Callee::Indirect, signature, inputs, results)
    }

    /// Calls a function by a signature. An indirect callee's address is the first input.
    pub fn call_with(&mut self, callee: Callee, signature: Signature, inputs: &[Node]) -> Results {
        let results: SmallVec<[Type; 2]> =
            signature.results.iter().map(|result| Type::any(result.kind())).collect();
        self.call_typed(callee, signature, inputs, &results)
    }

    /// Leaves the function for another, whose results are this one's.
    pub fn tail_call(&mut self, callee: Callee, signature: Signature, inputs: &[Node]) {
        let signature = self.graph.add_signature(signature);
        self.effect(Op::TailCall(callee, signature), inputs);
        self.cursor = None;
    }

    /// Says that some call of this function may return twice.
    pub fn allow_second_returns(&mut self) {
        self.graph.has_second_returns = true;
    }

    /// The address of a new stack slot.
    pub fn slot(&mut self, Layout { size, align }: Layout) -> Node {
        let slack = align.saturating_sub(STACK_ALIGN);
        let layout = Layout { size: size.saturating_add(slack), align: align.min(STACK_ALIGN) };
        let slot = self.graph.slots.push(layout);
        let address = self.op(Op::Slot(slot), &[]);
        if slack == 0 {
            return address;
        }
        let raised = self.op_int(Op::Add, address, slack.into());
        self.op_int(Op::And, raised, -i64::from(align))
    }

    /// The address of so many bytes more of the stack.
    pub fn alloca(&mut self, size: Node) -> Node {
        let alloca = self.effect(Op::Alloca, &[size]);
        self.result(alloca, 0, Type::NON_NULL)
    }

    /// Points a `va_list` at the first variable argument.
    pub fn va_start(&mut self, list: Node) {
        self.effect(Op::VaStart, &[list]);
    }

    /// Takes the next argument of a `va_list`.
    pub fn va_arg(&mut self, kind: Kind, list: Node) -> Node {
        let taken = self.effect(Op::VaArg(kind), &[list]);
        self.result(taken, 0, Type::any(kind))
    }

    fn plain_signature(&self, callee: Callee, inputs: &[Node], results: &[Type]) -> Signature {
        let arguments = inputs.iter().skip(usize::from(callee == Callee::Indirect));
        let params = arguments.map(|&argument| self.kind(argument));
        Signature::new(params, results.iter().filter_map(|result| result.kind()))
    }

    fn call_typed(
        &mut self,
        callee: Callee,
        signature: Signature,
        inputs: &[Node],
        results: &[Type],
    ) -> Results {
        let signature = self.graph.add_signature(signature);
        let call = self.effect(Op::Call(callee, signature), inputs);
        (0..).zip(results).map(|(number, &ty)| self.result(call, number, ty)).collect()
    }
}
