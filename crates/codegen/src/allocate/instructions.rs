//! Gives each operand of one instruction its register.

use regalloc2::{Allocation, Operand, OperandConstraint, OperandKind, OperandPos, PReg, VReg};
use smallvec::SmallVec;

use super::liveness::{allocatable, fixed_register};
use super::places::{Place, Reg, Set};
use super::walk::{Held, Walk};

/// The instruction that is being given its registers.
struct Current<'a> {
    operands: &'a [Operand],
    deaths: u32,
    /// The registers that it reads, and those that it changes.
    read: Set,
    written: Set,
}

impl Current<'_> {
    fn of_kind(&self, kind: OperandKind) -> impl Iterator<Item = (usize, Operand)> + use<'_> {
        allocatable(self.operands).filter(move |(_, operand)| operand.kind() == kind)
    }

    fn dies(&self, number: usize) -> bool {
        self.deaths >> number & 1 == 1
    }
}

impl Walk<'_> {
    pub(super) fn allocate_instruction(&mut self) {
        let (operands, is_call) = self.flow.instructions[self.now as usize];
        let deaths = self.liveness.deaths[self.now as usize];
        let written = if is_call { self.caller_saved } else { Set::EMPTY };
        let mut current = Current { operands, deaths, read: Set::EMPTY, written };
        let mut registers = SmallVec::<[Reg; 16]>::new();
        for &operand in operands {
            let fixed = fixed_register(operand);
            registers.push(fixed.unwrap_or(0));
            let named = fixed.map_or(Set::EMPTY, Set::only) & self.all;
            *if operand.kind() == OperandKind::Use {
                &mut current.read
            } else {
                &mut current.written
            } |= named;
        }
        if current.read | current.written != Set::EMPTY {
            self.make_way(&current);
            self.fill_named_registers(&current);
        }
        self.place_inputs(&mut current, &mut registers);
        self.place_results(&mut current, &mut registers);
        self.operands
            .extend(registers.into_iter().map(|at| Allocation::reg(PReg::from_index(at.into()))));
    }

    /// Takes what is still needed out of the registers that the instruction names or changes.
    fn make_way(&mut self, current: &Current<'_>) {
        let named = current.read | current.written;
        self.cheap |= named & self.all;
        let mut in_the_way: SmallVec<[Reg; 16]> = (named & self.occupied).iter().collect();
        if in_the_way.len() > 1 {
            in_the_way.sort_by_cached_key(|&register| self.distance(self.holder(register)));
        }
        let is_cold = self.flow.block(self.block).is_cold;
        for register in in_the_way {
            let value = self.holder(register);
            let uses =
                || current.of_kind(OperandKind::Use).filter(|(_, operand)| operand.vreg() == value);
            let is_replaced = current.read.has(register)
                && !uses().any(|(_, operand)| fixed_register(operand) == Some(register));
            let is_needed = match uses().any(|(number, _)| current.dies(number)) {
                true => is_replaced && uses().any(|(_, operand)| fixed_register(operand).is_none()),
                false => is_replaced || current.written.has(register),
            };
            if is_needed {
                match self.choose(value, if is_cold { self.cheap } else { self.all } - named) {
                    Some(other) => self.relocate(register, other),
                    None => self.save(register),
                }
            }
        }
    }

    fn fill_named_registers(&mut self, current: &Current<'_>) {
        let (mut moves, mut replaced) = (SmallVec::<[_; 8]>::new(), Set::EMPTY);
        for (_, operand) in current.of_kind(OperandKind::Use) {
            let (Some(register), from) = (fixed_register(operand), self.place_of(operand.vreg()))
            else {
                continue;
            };
            if from != Place::register(register) {
                moves.push((from, Place::register(register)));
                replaced |= Set::only(register);
            }
        }
        let free = self.cheap - self.occupied - current.read;
        self.shuffler.shuffle(&moves, free, self.all, self.now, &mut self.moves);
        self.occupied -= replaced;
    }

    fn place_inputs(&mut self, current: &mut Current<'_>, registers: &mut [Reg]) {
        let operands = current.operands;
        let inputs = || {
            allocatable(operands).filter(|(_, input)| {
                input.kind() == OperandKind::Use && fixed_register(*input).is_none()
            })
        };
        for (_, input) in inputs() {
            current.read |= self.register_of(input.vreg()).map_or(Set::EMPTY, Set::only);
        }
        for (number, input) in inputs() {
            let value = input.vreg();
            registers[number] = self.register_of(value).unwrap_or_else(|| {
                let register = self.acquire(value, self.all - current.read - current.written);
                self.copy(self.liveness.slot(value), Place::register(register));
                self.hold(Held { value, register, is_saved: true });
                register
            });
            current.read |= Set::only(registers[number]);
        }
    }

    fn place_results(&mut self, current: &mut Current<'_>, registers: &mut [Reg]) {
        let operands = current.operands;
        let results =
            || allocatable(operands).filter(|(_, result)| result.kind() == OperandKind::Def);
        for (number, input) in current.of_kind(OperandKind::Use) {
            if let Some(register) = self.register_of(input.vreg()).filter(|_| current.dies(number))
            {
                self.occupied -= Set::only(register);
            }
        }
        self.occupied -= current.written;
        for (number, result) in results() {
            let (value, unwritten) = (result.vreg(), self.all - current.written);
            let register = match (result.constraint(), result.pos()) {
                (OperandConstraint::FixedReg(_), _) => registers[number],
                (OperandConstraint::Reuse(input), _) => {
                    if self.occupied.has(registers[input]) {
                        registers[input] =
                            self.duplicate(registers[input], value, unwritten - current.read);
                    }
                    registers[input]
                }
                (_, OperandPos::Early) => self.acquire(value, unwritten - current.read),
                (_, OperandPos::Late) => self.acquire(value, unwritten),
            };
            registers[number] = register;
            current.written |= Set::only(register);
            self.hold(Held { value, register, is_saved: false });
            if fixed_register(result).is_none() {
                self.liveness.family(value).favourite.get_or_insert(register);
            }
        }
        for (number, _) in results().filter(|&(number, _)| current.dies(number)) {
            self.occupied -= Set::only(registers[number]);
        }
    }

    /// Copies an operand that must outlive the result which overwrites it. Gives the copy that may
    /// be overwritten.
    fn duplicate(&mut self, register: Reg, result: VReg, among: Set) -> Reg {
        if self.liveness.family(result).favourite == Some(register) {
            let other = self.acquire(self.holder(register), among);
            self.relocate(register, other);
            return register;
        }
        let other = self.acquire(result, among);
        self.copy(Place::register(register), Place::register(other));
        other
    }
}
