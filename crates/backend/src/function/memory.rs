//! Addresses, loads, stores and atomic updates.

use seaway_ir::{self as ir, Atomic, AtomicOp, Kind, Layout, Scalar};

use super::FunctionBuilder;
use crate::body::Action;
use crate::module::check_alignment;
use crate::types::Order;
use crate::{Access, Checks, Symbol, Type, Update, Value, require};

/// Memory. An address is an `I64`. As in C, a sum with the address of a slot or of data must stay
/// within that. The addresses of those can be used in any block.
impl FunctionBuilder<'_> {
    /// The address of a function or of data. For thread-local data it is this thread's.
    pub fn address(&mut self, of: impl Into<Symbol>) -> Value {
        self.step("address", |it| {
            let (named, is_thread_local) = it.module.find(of.into())?;
            Ok((Action::Address(named, is_thread_local), Some(Kind::I64)))
        })
    }

    /// The address of new room in the frame, whose contents are unspecified at first. If it is only
    /// loaded and stored, it becomes values.
    pub fn slot(&mut self, size: u32, align: u32) -> Value {
        self.step("slot", |_| {
            check_alignment(align)?;
            require(size < 1 << 30, "a frame must be smaller than 1 GiB")?;
            Ok((Action::Slot(Layout { size, align }), Some(Kind::I64)))
        })
    }

    /// The address of so many bytes more of the stack, aligned to 16, until the function returns.
    pub fn alloca(&mut self, size: Value) -> Value {
        self.step("alloca", |it| {
            it.operand(size, Kind::I64).map(|()| (Action::Alloca, Some(Kind::I64)))
        })
    }

    /// Reads memory.
    pub fn load(&mut self, access: impl Into<Access>, address: Value) -> Value {
        let access = access.into();
        self.step("load", |it| {
            let lowered = it.access(access, address)?;
            let action = match access.order {
                Order::Plain => Action::Load(lowered),
                Order::Volatile => atomic(AtomicOp::VolatileLoad, lowered),
                Order::Atomic => atomic(AtomicOp::Load, lowered),
            };
            Ok((action, Some(lowered.kind)))
        })
    }

    /// Writes memory, with as many of a value's low bits as fit.
    pub fn store(&mut self, access: impl Into<Access>, address: Value, value: Value) {
        let access = access.into();
        self.step("store", |it| {
            let lowered = it.access(access, address)?;
            it.operand(value, lowered.kind)?;
            let action = match access.order {
                Order::Plain => Action::Store(lowered),
                Order::Volatile => atomic(AtomicOp::VolatileStore, lowered),
                Order::Atomic => atomic(AtomicOp::Store, lowered),
            };
            Ok((action, None))
        });
    }

    /// Copies bytes between places that are the same or do not overlap.
    pub fn copy(&mut self, to: Value, from: Value, size: u32) {
        self.step("copy", |it| {
            require(size < 1 << 31, "a copy must be smaller than 2 GiB")?;
            it.operand(to, Kind::I64)?;
            it.operand(from, Kind::I64)?;
            Ok((Action::Copy(size), None))
        });
    }

    /// Changes an integer in memory, and gives what it was. Like the next two this is atomic and
    /// sequentially consistent.
    pub fn update(&mut self, update: Update, ty: Type, address: Value, value: Value) -> Value {
        self.exchange("update", update.op(), ty, address, &[value])
    }

    /// Stores `new` if an integer in memory is `expected`, and gives what it was.
    pub fn compare_and_swap(
        &mut self,
        ty: Type,
        address: Value,
        expected: Value,
        new: Value,
    ) -> Value {
        self.exchange("compare_and_swap", AtomicOp::CompareSwap, ty, address, &[expected, new])
    }

    /// Orders all accesses before it with all after it.
    pub fn fence(&mut self) {
        let unused = ir::Access::raw(ir::AliasClass::UNTYPED, Scalar::I64, 0);
        self.step("fence", |_| Ok((atomic(AtomicOp::Fence, unused), None)));
    }

    fn exchange(
        &mut self,
        name: &'static str,
        op: AtomicOp,
        ty: Type,
        address: Value,
        values: &[Value],
    ) -> Value {
        self.step(name, |it| {
            let lowered = it.access(ty.into(), address)?;
            require(lowered.kind.is_int(), "expected an integer's type")?;
            values.iter().try_for_each(|&value| it.operand(value, lowered.kind))?;
            Ok((atomic(op, lowered), Some(lowered.kind)))
        })
    }

    fn access(&mut self, access: Access, address: Value) -> Checks<ir::Access> {
        self.operand(address, Kind::I64)?;
        let class = match access.class {
            Some(class) => {
                // Far more than are told apart anyway. Classes that share a number may alias.
                const DISTINCT: usize = 1 << 20;
                let number = class.index_in(self.module.owner)? % DISTINCT;
                ir::AliasClass(ir::AliasClass::FIRST_FREE.0 + number as u32)
            }
            None => ir::AliasClass::UNTYPED,
        };
        Ok(ir::Access {
            kind: access.ty.kind(),
            ..ir::Access::raw(class, access.ty.scalar()?, access.offset)
        })
    }
}

fn atomic(op: AtomicOp, access: ir::Access) -> Action {
    Action::Atomic(Atomic { op, scalar: Scalar::unsigned(access.scalar.shift()) }, access)
}
