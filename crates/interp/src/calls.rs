//! Entering and leaving functions, and the C library's jumps between them.

#![allow(unsafe_code, reason = "arguments and results may be copied through raw addresses")]

use seaway_ir::{Layout, TrapCode, context};
use smallvec::SmallVec;

use crate::machine::{Frame, Machine, Stop};
use crate::memory::{self, Allocation};
use crate::steps::{CONTEXT, Call, Code, ENVIRONMENT, FIRST_PARAM, Role, VARIABLE_ARGUMENTS};

/// As many calls as fit on a run's native stack, in the smallest frames.
const MAX_DEPTH: usize = context::STACK_BYTES / 16;
/// A slot for each value makes frames larger than native ones, so they get more room.
const MAX_SLOTS: usize = context::STACK_BYTES;
const MAX_ALLOCATED: u64 = 1 << 30;

const OVERFLOW: Stop = (TrapCode::STACK_OVERFLOW, None);

/// Where `setjmp` was called.
#[derive(Clone, Copy)]
pub(crate) struct Landing<'a> {
    frame: Frame<'a>,
    call: &'a Call,
    depth: usize,
    allocations: usize,
}

impl<'a> Machine<'a> {
    /// Gives memory that lasts until the current function returns.
    pub fn allocate(&mut self, layout: Layout) -> Result<u64, Stop> {
        self.allocated += u64::from(layout.size);
        if self.allocated > MAX_ALLOCATED {
            return Err(OVERFLOW);
        }
        let allocation = Allocation::new(layout);
        let address = allocation.address();
        self.allocations.push(allocation);
        Ok(address)
    }

    fn free_from(&mut self, first: usize) {
        self.allocated -=
            self.allocations.drain(first..).map(|it| u64::from(it.size())).sum::<u64>();
    }

    /// # Safety
    ///
    /// As for [`Program::run`](crate::Program::run).
    pub unsafe fn call(&mut self, call: &'a Call) -> Result<(), Stop> {
        let mut arguments: SmallVec<[u64; 8]> =
            call.arguments.iter().map(|&slot| self.get(slot)).collect();
        let address = self.get(call.target);
        let program = self.program;
        let result = match (call.role, program.by_address.get(&address), &call.interface) {
            (_, Some(&function), _) => {
                for &(at, copy, size) in &call.copies {
                    // SAFETY: the argument is an aggregate of this size, and so is the copy.
                    unsafe { memory::copy(self.get(copy), arguments[at], size) };
                    arguments[at] = self.get(copy);
                }
                let hidden = [self.get(CONTEXT), call.environment.map_or(0, |slot| self.get(slot))];
                if call.is_tail {
                    self.free_from(self.frame.allocations);
                    return self.enter(
                        &program.functions[function],
                        self.frame.base,
                        hidden,
                        &arguments,
                    );
                }
                if self.callers.len() == MAX_DEPTH {
                    return Err(OVERFLOW);
                }
                let caller = self.frame;
                self.enter(
                    &program.functions[function],
                    caller.base + caller.code.frame_size,
                    hidden,
                    &arguments,
                )?;
                self.callers.push((caller, call));
                return Ok(());
            }
            (Role::SetJump, ..) => {
                let landing = Landing {
                    frame: self.frame,
                    call,
                    depth: self.callers.len(),
                    allocations: self.allocations.len(),
                };
                self.landings.extend(arguments.first().map(|&buffer| (buffer, landing)));
                0
            }
            (Role::LongJump, ..) => return self.long_jump(&arguments),
            (_, _, None) => return Err((TrapCode::UNREACHABLE, None)),
            (_, _, Some(interface)) if !interface.is_supported => {
                return Err((TrapCode::FOREIGN_CALL, None));
            }
            (_, _, Some(interface)) => {
                let room = call.result_room.map_or(0, |(slot, _)| self.get(slot));
                // SAFETY: the caller vouches for the C functions and their types.
                let result = unsafe { interface.call(address, &arguments, room) };
                if let Some(trap) = program.take_failure() {
                    self.failure = Some(trap);
                    return Err((trap.code, None));
                }
                result
            }
        };
        self.deliver(call, &[result]);
        Ok(())
    }

    /// Makes a frame, given the context and the environment.
    pub fn enter(
        &mut self,
        code: &'a Code,
        base: usize,
        hidden: [u64; 2],
        arguments: &[u64],
    ) -> Result<(), Stop> {
        let end = base + code.frame_size;
        if end > MAX_SLOTS {
            return Err(OVERFLOW);
        }
        if self.slots.len() < end {
            self.slots.resize(end, 0);
        }
        let frame = Frame { code, base, next: 0, allocations: self.allocations.len() };
        let (named, variable) = arguments.split_at(code.params.len().min(arguments.len()));
        self.slots[base + CONTEXT as usize] = hidden[0];
        self.slots[base + ENVIRONMENT as usize] = hidden[1];
        // A caller that is wrong about the kinds must not give a value that its kind cannot have.
        for (at, kind) in code.params.iter().enumerate() {
            let word = named.get(at).copied().unwrap_or(0);
            self.slots[base + FIRST_PARAM as usize + at] = kind.wrap(word as i64) as u64;
        }
        if code.is_variadic {
            let words = self.allocate(Layout { size: 8 * variable.len() as u32, align: 16 })?;
            let bytes: Vec<u8> = variable.iter().flat_map(|word| word.to_ne_bytes()).collect();
            self.allocations[frame.allocations].fill(&bytes);
            self.slots[base + VARIABLE_ARGUMENTS as usize] = words;
        }
        self.frame = frame;
        Ok(())
    }

    /// Returns to the caller, unless that is the host.
    ///
    /// # Safety
    ///
    /// If the call expects an aggregate, the first result must be the address of one.
    pub unsafe fn leave(&mut self, results: &mut [u64]) -> Option<()> {
        let (caller, call) = self.callers.pop()?;
        let callee = std::mem::replace(&mut self.frame, caller);
        if let (Some((room, size)), [address, ..]) = (call.result_room, &mut *results) {
            // SAFETY: the room has this size too.
            unsafe { memory::copy(self.get(room), *address, size) };
            *address = self.get(room);
        }
        self.free_from(callee.allocations);
        self.deliver(call, results);
        Some(())
    }

    /// A jump out of a function that C has called finds no landing.
    fn long_jump(&mut self, arguments: &[u64]) -> Result<(), Stop> {
        let landing = arguments.first().and_then(|buffer| self.landings.get(buffer)).copied();
        let is_active = |it: &Landing<'_>| {
            it.depth <= self.callers.len() && it.allocations <= self.allocations.len()
        };
        let landing = landing.filter(is_active).ok_or((TrapCode::UNREACHABLE, None))?;
        self.callers.truncate(landing.depth);
        self.free_from(landing.allocations);
        self.frame = landing.frame;
        self.deliver(
            landing.call,
            &[arguments.get(1).copied().filter(|&value| value != 0).unwrap_or(1)],
        );
        Ok(())
    }

    fn deliver(&mut self, call: &Call, results: &[u64]) {
        for &(number, slot, kind) in &call.results {
            self.set(slot, kind.wrap(results.get(number).copied().unwrap_or(0) as i64) as u64);
        }
    }
}
