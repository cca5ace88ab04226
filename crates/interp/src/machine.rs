//! The loop that carries out steps.

#![allow(unsafe_code, reason = "a graph reads and writes raw memory")]

use seaway_ir::{Access, Case, FunctionId, Kind, Scalar, TrapKind, VectorBits, context, evaluate};
use smallvec::SmallVec;

use crate::steps::{
    CONSTANT, CONTEXT, Call, Code, Slot, Step, VECTOR_SLOTS, from_vector, to_vector,
};
use crate::{FIRST_FUNCTION_ADDRESS, Program, foreign};

/// As many calls as fit on a run's native stack, in the smallest frames.
const MAX_DEPTH: usize = context::STACK_BYTES / 16;
/// A slot for each value makes frames larger than native ones, so they get more room.
const MAX_SLOTS: usize = context::STACK_BYTES;

/// A trap's kind, and a failed check's value and limit.
type Stop = (TrapKind, Option<[u64; 2]>);

/// A call in progress.
#[derive(Clone, Copy)]
struct Frame<'a> {
    code: &'a Code,
    /// Where its slots begin.
    base: usize,
    /// The next step.
    next: usize,
}

struct Machine<'a> {
    program: &'a Program,
    slots: Vec<u64>,
    frame: Frame<'a>,
    callers: Vec<(Frame<'a>, &'a Call)>,
}

impl Program {
    /// Calls a function, and gives its first result. A trap leaves its record in the context.
    ///
    /// # Safety
    ///
    /// Every address that the code reads, writes or calls must be valid for that, and `context`
    /// must be null only if the code neither uses it nor traps.
    pub unsafe fn run(&self, function: FunctionId, context: *mut u8, arguments: &[u64]) -> u64 {
        let code = &self.functions[function];
        let mut slots = vec![context.expose_provenance() as u64];
        slots.extend_from_slice(arguments);
        slots.resize(code.frame_size.max(slots.len()), 0);
        let frame = Frame { code, base: 0, next: 0 };
        let mut machine = Machine { program: self, slots, frame, callers: Vec::new() };
        // SAFETY: the caller vouches for the code.
        unsafe { machine.run() }.unwrap_or_else(|(kind, checked)| {
            let Frame { code, next, .. } = machine.frame;
            let line = Some(code.lines[next - 1].into()).filter(|&line| line != 0);
            for (field, value) in [
                (context::TRAP_KIND, Some(kind as u64)),
                (context::TRAP_LINE, line),
                (context::TRAP_VALUE, checked.map(|[value, _]| value)),
                (context::TRAP_LIMIT, checked.map(|[_, limit]| limit)),
            ] {
                let field = context.wrapping_offset(field as isize).cast::<u64>();
                // SAFETY: code that traps has a context, which begins with the header.
                value.into_iter().for_each(|value| unsafe { field.write(value) });
            }
            0
        })
    }
}

impl<'a> Machine<'a> {
    /// # Safety
    ///
    /// As for [`Program::run`].
    unsafe fn run(&mut self) -> Result<u64, Stop> {
        loop {
            let code = self.frame.code;
            self.frame.next += 1;
            match &code.steps[self.frame.next - 1] {
                &Step::Compute { op, to, a, b } => {
                    self.set(to, evaluate(op, self.get(a), self.get(b)).unwrap_or(0));
                }
                &Step::Lanes { lanes, to, inputs } => {
                    let (kinds, result) = lanes.signature();
                    let [a, b] = [0, 1].map(|at| self.get_bits(inputs[at], kinds.get(at).copied()));
                    self.set_bits(to, result, &lanes.evaluate(&a, &b));
                }
                &Step::Select { to, condition, then, otherwise } => {
                    self.set(to, self.get(if self.get(condition) != 0 { then } else { otherwise }));
                }
                // SAFETY: the caller vouches for every address.
                &Step::Load { access, to, base, index } => unsafe {
                    self.load(access.scalar, self.address(access, base, index), to);
                },
                // SAFETY: as above.
                &Step::Store { access, value, base, index } => unsafe {
                    self.store(access.scalar, self.address(access, base, index), value);
                },
                &Step::Check { kind, value, limit } => {
                    if self.get(value) >= self.get(limit) {
                        return Err((kind, Some([self.get(value), self.get(limit)])));
                    }
                }
                &Step::Scan { ref set, to, from, end } => {
                    let (from, end) = (self.get(from), self.get(end));
                    // SAFETY: as above.
                    let stops = |&at: &u64| !set.contains(unsafe { pointer(at).read() });
                    self.set(to, (from..end).find(stops).unwrap_or(end));
                }
                Step::Call(call) if call.is_foreign => {
                    let arguments: SmallVec<[_; 8]> =
                        call.arguments.iter().map(|&(slot, kind)| (self.get(slot), kind)).collect();
                    let kind = call.results[0].map(|(_, kind)| kind);
                    // SAFETY: the caller vouches for the C functions and their types.
                    let result = unsafe { foreign::call(self.get(call.target), &arguments, kind) };
                    self.deliver(call, [result, 0]);
                }
                Step::Call(call) => self.enter(call)?,
                Step::Jump { moves, target } => {
                    let values: SmallVec<[u64; 16]> = moves.iter().map(|m| self.get(m.1)).collect();
                    moves.iter().zip(values).for_each(|(&(to, _), value)| self.set(to, value));
                    self.frame.next = code.starts[*target] as usize;
                }
                &Step::Branch { condition, then, otherwise } => {
                    let target = if self.get(condition) != 0 { then } else { otherwise };
                    self.frame.next = code.starts[target] as usize;
                }
                Step::Switch { value, table } => {
                    let arm = Case::find(&table.0, self.get(*value) as i64);
                    self.frame.next = code.starts[table.1[arm as usize]] as usize;
                }
                Step::Return(results) => {
                    let results = results.map(|slot| self.get(slot));
                    let Some((caller, call)) = self.callers.pop() else { return Ok(results[0]) };
                    self.frame = caller;
                    self.deliver(call, results);
                }
                &Step::Trap(kind) => return Err((kind, None)),
            }
        }
    }

    fn enter(&mut self, call: &'a Call) -> Result<(), Stop> {
        let id = FunctionId::from_u32((self.get(call.target) - FIRST_FUNCTION_ADDRESS) as u32);
        let code = &self.program.functions[id];
        let base = self.frame.base + self.frame.code.frame_size;
        let end = base + code.frame_size.max(1 + call.arguments.len());
        if self.callers.len() == MAX_DEPTH || end > MAX_SLOTS {
            return Err((TrapKind::Stack, None));
        }
        if self.slots.len() < end {
            self.slots.resize(end, 0);
        }
        self.slots[base] = self.get(CONTEXT);
        for (at, &(argument, _)) in (base + 1..).zip(&call.arguments) {
            self.slots[at] = self.get(argument);
        }
        self.callers.push((self.frame, call));
        self.frame = Frame { code, base, next: 0 };
        Ok(())
    }

    fn deliver(&mut self, call: &Call, results: [u64; 2]) {
        for (place, value) in call.results.into_iter().zip(results) {
            place.into_iter().for_each(|(slot, _)| self.set(slot, value));
        }
    }

    #[inline]
    fn get(&self, slot: Slot) -> u64 {
        match slot.checked_sub(CONSTANT) {
            Some(index) => self.frame.code.constants[index as usize],
            None => self.slots[self.frame.base + slot as usize],
        }
    }

    #[inline]
    fn set(&mut self, slot: Slot, value: u64) {
        self.slots[self.frame.base + slot as usize] = value;
    }

    fn get_bits(&self, slot: Slot, kind: Option<Kind>) -> VectorBits {
        let count = if kind == Some(Kind::Vector) { VECTOR_SLOTS } else { 1 };
        to_vector(&(slot..slot + count).map(|part| self.get(part)).collect::<SmallVec<[_; 4]>>())
    }

    fn set_bits(&mut self, slot: Slot, kind: Kind, bits: &VectorBits) {
        let count = if kind == Kind::Vector { VECTOR_SLOTS } else { 1 };
        (slot..slot + count).zip(from_vector(bits)).for_each(|(part, word)| self.set(part, word));
    }

    fn address(&self, access: Access, base: Slot, index: Slot) -> *mut u8 {
        let indexed = self.get(base).wrapping_add(self.get(index) << access.shift);
        pointer(indexed.wrapping_add_signed(access.offset.into()))
    }

    /// # Safety
    ///
    /// The address must be valid for reading the scalar.
    unsafe fn load(&mut self, scalar: Scalar, at: *const u8, to: Slot) {
        // SAFETY: each arm reads just the scalar's bytes.
        let bits: u64 = unsafe {
            match scalar.bytes() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read_unaligned().into(),
                4 => at.cast::<u32>().read_unaligned().into(),
                8 => at.cast::<u64>().read_unaligned(),
                size => {
                    let mut bits = VectorBits::default();
                    at.copy_to(bits.as_mut_ptr(), size as usize);
                    return self.set_bits(to, Kind::Vector, &bits);
                }
            }
        };
        self.set(to, scalar.wrap(bits as i64) as u64);
    }

    /// # Safety
    ///
    /// The address must be valid for writing the scalar.
    unsafe fn store(&self, scalar: Scalar, at: *mut u8, value: Slot) {
        let bits = self.get(value);
        // SAFETY: each arm writes just the scalar's bytes.
        unsafe {
            match scalar.bytes() {
                1 => at.write(bits as u8),
                2 => at.cast::<u16>().write_unaligned(bits as u16),
                4 => at.cast::<u32>().write_unaligned(bits as u32),
                8 => at.cast::<u64>().write_unaligned(bits),
                size => {
                    at.copy_from(self.get_bits(value, Some(Kind::Vector)).as_ptr(), size as usize)
                }
            }
        }
    }
}

fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
