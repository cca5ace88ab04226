//! The loop that carries out steps.

#![allow(unsafe_code, reason = "a graph reads and writes raw memory")]

use rustc_hash::FxHashMap;
use seaway_ir::{
    Access, Case, FunctionId, Kind, Layout, Trap, TrapCode, VectorBits, context, evaluate,
};
use smallvec::SmallVec;

use crate::Program;
use crate::calls::Landing;
use crate::memory::{self, Allocation, pointer};
use crate::steps::{
    CONSTANT, Call, Code, Slot, Step, VARIABLE_ARGUMENTS, VECTOR_SLOTS, from_vector, to_vector,
};
use crate::varargs::{self, Incoming};

/// A trap's code, and a failed check's value and limit.
pub(crate) type Stop = (TrapCode, Option<[u64; 2]>);

/// A call in progress.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub code: &'a Code,
    /// Where its slots begin, and where its allocations do.
    pub base: usize,
    pub allocations: usize,
    /// The next step.
    pub next: usize,
}

pub(crate) struct Machine<'a> {
    pub program: &'a Program,
    pub slots: Vec<u64>,
    pub frame: Frame<'a>,
    pub callers: Vec<(Frame<'a>, &'a Call)>,
    /// The stack's memory, and how many bytes it has.
    pub allocations: Vec<Allocation>,
    pub allocated: u64,
    /// By the address of each `jmp_buf`.
    pub landings: FxHashMap<u64, Landing<'a>>,
    /// A trap in a function that C had called.
    pub failure: Option<Trap>,
    /// The variable arguments of the first function, if C has called it.
    incoming: Option<&'a Incoming>,
}

impl Program {
    /// Calls a function, and gives its first result. A trap also leaves its record in the context.
    ///
    /// # Safety
    ///
    /// Every address that the code reads, writes or calls must be valid for that, and `context`
    /// must be null or a context.
    pub unsafe fn run(
        &self,
        function: FunctionId,
        context: *mut u8,
        arguments: &[u64],
    ) -> Result<u64, Trap> {
        // SAFETY: the caller vouches for the code.
        unsafe { Machine::new(self, function).start(context.expose_provenance() as u64, arguments) }
    }

    /// The same for a call from C. An aggregate result goes to an address, with so many bytes.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    pub(crate) unsafe fn call_back(
        &self,
        function: FunctionId,
        arguments: &[u64],
        incoming: Option<&Incoming>,
        room: Option<(u64, u32)>,
    ) -> u64 {
        let mut machine = Machine { incoming, ..Machine::new(self, function) };
        // SAFETY: the caller vouches for the code and for the room, and the machine's memory lives.
        let outcome = unsafe {
            machine.start(0, arguments).inspect(|&result| {
                room.inspect(|&(room, size)| memory::copy(room, result, size));
            })
        };
        outcome.inspect_err(|&trap| self.fail(trap)).unwrap_or(0)
    }

    /// Keeps a trap until C returns to the interpreter.
    pub(crate) fn fail(&self, trap: Trap) {
        if let Ok(mut failure) = self.failure.lock() {
            failure.get_or_insert(trap);
        }
    }

    /// The trap that has stopped a function which C or the host had called through its address.
    pub fn take_failure(&self) -> Option<Trap> {
        self.failure.lock().ok()?.take()
    }
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program, function: FunctionId) -> Self {
        Self {
            program,
            slots: Vec::new(),
            frame: Frame { code: &program.functions[function], base: 0, allocations: 0, next: 0 },
            callers: Vec::new(),
            allocations: Vec::new(),
            allocated: 0,
            landings: FxHashMap::default(),
            failure: None,
            incoming: None,
        }
    }

    /// # Safety
    ///
    /// As for [`Program::run`].
    unsafe fn start(&mut self, context: u64, arguments: &[u64]) -> Result<u64, Trap> {
        let entered = self.enter(self.frame.code, 0, [context, 0], arguments);
        // SAFETY: the caller vouches for the code.
        let (code, checked) = match entered.and_then(|()| unsafe { self.run() }) {
            Ok(result) => return Ok(result),
            Err(stop) => stop,
        };
        let line = self.frame.code.lines[self.frame.next.saturating_sub(1)];
        let [value, limit] = checked.unwrap_or_default();
        let record = [
            (context::TRAP_KIND, code.0.into(), true),
            (context::TRAP_LINE, line.into(), line != 0),
            (context::TRAP_VALUE, value, checked.is_some()),
            (context::TRAP_LIMIT, limit, checked.is_some()),
        ];
        for (field, word, _) in record.into_iter().filter(|&(.., is_set)| is_set && context != 0) {
            // SAFETY: a context begins with the header.
            unsafe { memory::write(context + field as u64, 8, word) };
        }
        Err(self.failure.unwrap_or(Trap { code, line, value: value as i64, limit: limit as i64 }))
    }

    /// # Safety
    ///
    /// As for [`Program::run`].
    unsafe fn run(&mut self) -> Result<u64, Stop> {
        loop {
            let code = self.frame.code;
            self.frame.next += 1;
            match &code.steps[self.frame.next - 1] {
                &Step::Compute { op, kind, to, a, b } => {
                    let result = evaluate(op, kind, self.get(a), self.get(b));
                    self.set(to, result.ok_or((TrapCode::DIVISION, None))?);
                }
                &Step::Allocate { to, size, align } => {
                    let size = self.get(size).try_into().unwrap_or(u32::MAX);
                    let address = self.allocate(Layout { size, align })?;
                    self.set(to, address);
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
                    self.load(access, self.address(access, base, index), to);
                },
                // SAFETY: as above.
                &Step::Store { access, value, base, index } => unsafe {
                    self.store(access, self.address(access, base, index), value);
                },
                // SAFETY: as above.
                &Step::VaStart(list) => unsafe {
                    match self.incoming.filter(|_| self.callers.is_empty()) {
                        Some(incoming) => incoming.start(self.get(list)),
                        None => varargs::start(self.get(list), self.get(VARIABLE_ARGUMENTS)),
                    }
                },
                // SAFETY: as above.
                &Step::VaArg { kind, to, list } => unsafe {
                    self.set(to, varargs::next(self.get(list), kind))
                },
                // SAFETY: as above.
                &Step::Atomic { atomic, to, operands } => unsafe {
                    self.set(to, crate::atomics::access(atomic, operands.map(|it| self.get(it))))
                },
                &Step::Check { code, value, limit } => {
                    if self.get(value) >= self.get(limit) {
                        return Err((code, Some([self.get(value), self.get(limit)])));
                    }
                }
                &Step::Scan { ref set, to, from, end } => {
                    let from = self.get(from);
                    let end = self.get(end);
                    // SAFETY: as above.
                    let stops = |&at: &u64| !set.contains(unsafe { pointer(at).read() });
                    self.set(to, (from..end).find(stops).unwrap_or(end));
                }
                // SAFETY: as above.
                Step::Call(call) => unsafe { self.call(call) }?,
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
                    let mut results: SmallVec<[u64; 2]> =
                        results.iter().map(|&slot| self.get(slot)).collect();
                    // SAFETY: as above.
                    if unsafe { self.leave(&mut results) }.is_none() {
                        return Ok(results.first().copied().unwrap_or(0));
                    }
                }
                &Step::Trap(code) => return Err((code, None)),
            }
        }
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> u64 {
        match slot.checked_sub(CONSTANT) {
            Some(index) => self.frame.code.constants[index as usize],
            None => self.slots[self.frame.base + slot as usize],
        }
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: u64) {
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

    fn address(&self, access: Access, base: Slot, index: Slot) -> u64 {
        let indexed = self.get(base).wrapping_add(self.get(index) << access.shift);
        indexed.wrapping_add_signed(access.offset.into())
    }

    /// # Safety
    ///
    /// The address must be valid for reading the scalar.
    unsafe fn load(&mut self, Access { scalar, kind, .. }: Access, at: u64, to: Slot) {
        if kind == Kind::Vector {
            let mut bits = VectorBits::default();
            // SAFETY: a vector has room for the scalar's bytes.
            unsafe { pointer(at).copy_to(bits.as_mut_ptr(), scalar.bytes() as usize) };
            return self.set_bits(to, kind, &bits);
        }
        // SAFETY: the caller vouches for it.
        let bits = unsafe { memory::read(at, scalar.bytes()) };
        self.set(to, kind.wrap(scalar.wrap(bits as i64)) as u64);
    }

    /// # Safety
    ///
    /// The address must be valid for writing the scalar.
    unsafe fn store(&self, Access { scalar, kind, .. }: Access, at: u64, value: Slot) {
        // SAFETY: each arm writes just the scalar's bytes.
        unsafe {
            match kind {
                Kind::Vector => pointer(at)
                    .copy_from(self.get_bits(value, Some(kind)).as_ptr(), scalar.bytes() as usize),
                _ => memory::write(at, scalar.bytes(), self.get(value)),
            }
        }
    }
}
