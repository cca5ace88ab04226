//! Atomic and volatile accesses to real memory.

#![allow(unsafe_code, reason = "a graph reads and writes raw memory")]

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, fence};

use seaway_ir::{Atomic, AtomicOp};

use crate::memory::pointer;

/// Makes an access, given its operands, and gives its result or else zero.
///
/// # Safety
///
/// Unless it is a fence, the address must be valid and aligned for it.
pub(crate) unsafe fn access(atomic: Atomic, [address, a, b]: [u64; 3]) -> u64 {
    macro_rules! on {
        ($int:ty, $cell:ty) => {{
            let at = pointer(address).cast::<$int>();
            // SAFETY: the caller vouches for the address.
            let cell = || unsafe { <$cell>::from_ptr(at) };
            let mut old = 0;
            match atomic.op {
                AtomicOp::Fence => fence(SeqCst),
                AtomicOp::Load => old = cell().load(SeqCst),
                // SAFETY: as above.
                AtomicOp::VolatileLoad => old = unsafe { at.read_volatile() },
                AtomicOp::Store => cell().store(a as $int, SeqCst),
                // SAFETY: as above.
                AtomicOp::VolatileStore => unsafe { at.write_volatile(a as $int) },
                AtomicOp::Swap => old = cell().swap(a as $int, SeqCst),
                AtomicOp::Add => old = cell().fetch_add(a as $int, SeqCst),
                AtomicOp::And => old = cell().fetch_and(a as $int, SeqCst),
                AtomicOp::Or => old = cell().fetch_or(a as $int, SeqCst),
                AtomicOp::Xor => old = cell().fetch_xor(a as $int, SeqCst),
                AtomicOp::CompareSwap => {
                    let outcome = cell().compare_exchange(a as $int, b as $int, SeqCst, SeqCst);
                    old = outcome.unwrap_or_else(|found| found);
                }
            }
            old as u64
        }};
    }
    let bits = match atomic.scalar.bytes() {
        1 => on!(u8, AtomicU8),
        2 => on!(u16, AtomicU16),
        4 => on!(u32, AtomicU32),
        _ => on!(u64, AtomicU64),
    };
    atomic.kind().wrap(bits as i64) as u64
}
