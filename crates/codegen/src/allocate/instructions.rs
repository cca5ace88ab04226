//! Gives each operand of one instruction its register.

use regalloc2::VReg;
use smallvec::SmallVec;

use super::flow::{Need, Operand, named};
use super::places::{Place, Reg, Set, index, physical};
use super::walk::{Held, Walk};

/// The registers that the current instruction reads, and those that it changes.
#[derive(Clone, Copy, Default)]
struct Touched {
    read: Set,
    written: Set,
}

impl Walk<'_> {
    pub(super) fn allocate_instruction(&mut self) {
        let instruction = &self.flow.instructions[self.now as usize];
        let (inputs, results) = self.flow.operands_of(self.now);
        let mut touched = Touched::default();
        if instruction.names_registers {
            let by_callee = if instruction.is_call { self.caller_saved } else { Set::EMPTY };
            touched = Touched { read: named(inputs), written: named(results) | by_callee };
            self.make_way(inputs, touched);
            self.fill_named_registers(inputs, touched);
        }
        self.place_inputs(inputs, &mut touched);
        self.place_results(results, touched);
    }

    fn dies(&self, operand: &Operand) -> bool {
        self.liveness.dies[operand.number as usize]
    }

    fn assign(&mut self, number: u32, register: Reg) {
        self.operands[number as usize] = physical(register);
    }

    fn assigned(&self, number: u32) -> Reg {
        index(self.operands[number as usize])
    }

    /// Takes what is still needed out of the registers that the instruction names or changes.
    fn make_way(&mut self, inputs: &[Operand], Touched { read, written }: Touched) {
        self.cheap |= (read | written) & self.all;
        let usable = if self.flow.block(self.block).is_cold { self.cheap } else { self.all }
            - read
            - written;
        let mut in_the_way: SmallVec<[Reg; 16]> =
            ((read | written) & self.occupied).iter().collect();
        if in_the_way.len() > 1 && usable - self.occupied != Set::EMPTY {
            in_the_way.sort_by_cached_key(|&register| self.distance(self.holder(register)));
        }
        for register in in_the_way {
            let value = self.holder(register);
            let uses = || inputs.iter().filter(|input| input.value == value);
            let is_replaced =
                read.has(register) && !uses().any(|input| input.need == Need::Named(register));
            let is_needed = match uses().any(|input| self.dies(input)) {
                true => is_replaced && uses().any(|input| input.need == Need::Any),
                false => is_replaced || written.has(register),
            };
            if is_needed {
                match self.choose(value, usable) {
                    Some(other) => self.relocate(register, other),
                    None => self.save(register),
                }
            }
        }
    }

    fn fill_named_registers(&mut self, inputs: &[Operand], touched: Touched) {
        let mut moves = SmallVec::<[_; 8]>::new();
        let mut replaced = Set::EMPTY;
        for input in inputs {
            let (Need::Named(register), from) = (input.need, self.place_of(input.value)) else {
                continue;
            };
            self.assign(input.number, register);
            if from != Place::register(register) {
                moves.push((from, Place::register(register)));
                replaced |= Set::only(register);
            }
        }
        let free = self.cheap - self.occupied - touched.read;
        self.shuffler.shuffle(&moves, free, self.all, self.now, &mut self.moves);
        self.occupied -= replaced;
    }

    fn place_inputs(&mut self, inputs: &[Operand], touched: &mut Touched) {
        let mut is_any_missing = false;
        let mut freed = touched.written;
        for may_load in [false, true] {
            for input in inputs {
                let register = match (self.register_of(input.value), input.need) {
                    (Some(register), _) => register,
                    (None, Need::Any) if may_load => {
                        self.load(input.value, self.all - touched.read - touched.written)
                    }
                    (None, need) => {
                        is_any_missing |= need == Need::Any;
                        continue;
                    }
                };
                if input.need == Need::Any {
                    self.assign(input.number, register);
                }
                touched.read |= Set::only(register);
                if self.dies(input) {
                    freed |= Set::only(register);
                }
            }
            if !is_any_missing {
                break;
            }
        }
        self.occupied -= freed;
    }

    fn load(&mut self, value: VReg, among: Set) -> Reg {
        let register = self.acquire(value, among);
        self.copy(self.liveness.slot(value), Place::register(register));
        self.hold(Held { value, register, is_saved: true });
        register
    }

    fn place_results(&mut self, results: &[Operand], Touched { read, mut written }: Touched) {
        let mut unused = Set::EMPTY;
        for result @ &Operand { value, number, need, .. } in results {
            let unwritten = self.all - written;
            let register = match (need, result.tied_input()) {
                (Need::Named(register), _) => register,
                (_, Some(input)) => {
                    if self.occupied.has(self.assigned(input)) {
                        let copy = self.duplicate(self.assigned(input), value, unwritten - read);
                        self.assign(input, copy);
                    }
                    self.assigned(input)
                }
                (Need::Apart, _) => self.acquire(value, unwritten - read),
                _ => self.acquire(value, unwritten),
            };
            self.assign(number, register);
            written |= Set::only(register);
            self.hold(Held { value, register, is_saved: false });
            if !matches!(need, Need::Named(_)) {
                self.liveness.family(value).favourite.get_or_insert(register);
            }
            if self.dies(result) {
                unused |= Set::only(register);
            }
        }
        self.occupied -= unused;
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
