//! The objects that a host holds, which the collector must leave alone.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::types::Type;

/// An array, a struct or a function on the heap of one [`Instance`](super::Instance). It stays
/// alive until its last clone is dropped. Two are equal if they are the same object.
#[derive(Clone)]
pub struct Object(pub(super) Arc<Hold>);

pub(super) struct Hold {
    pub address: u64,
    pub ty: Type,
    /// The number by which the printer knows the type.
    pub descriptor: u64,
    slot: usize,
    released: Released,
}

/// The slots of the objects that were dropped, on any thread.
type Released = Arc<Mutex<Vec<usize>>>;

impl Drop for Hold {
    fn drop(&mut self) {
        if let Ok(mut released) = self.released.lock() {
            released.push(self.slot);
        }
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.0.address == other.0.address && Arc::ptr_eq(&self.0.released, &other.0.released)
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Object({:#x})", self.0.address)
    }
}

/// The oldest record in the chain of roots: no link, the negated count of slots, and the slots.
pub(super) struct Roots {
    record: Vec<u64>,
    free: Vec<usize>,
    released: Released,
}

impl Roots {
    pub fn new() -> Self {
        Self { record: vec![0, 0], free: Vec::new(), released: Released::default() }
    }

    /// It is good until the next object is held.
    pub fn address(&self) -> u64 {
        self.record.as_ptr().expose_provenance() as u64
    }

    pub fn hold(&mut self, address: u64, ty: Type, descriptor: u64) -> Object {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.record.push(0);
            self.record[1] = self.record[1].wrapping_sub(1);
            self.record.len() - 1
        });
        self.record[slot] = address;
        Object(Arc::new(Hold { address, ty, descriptor, slot, released: self.released.clone() }))
    }

    pub fn has(&self, object: &Object) -> bool {
        Arc::ptr_eq(&self.released, &object.0.released)
    }

    /// Empties the slots of the objects that have been dropped.
    pub fn let_go(&mut self) {
        let Ok(mut released) = self.released.lock() else { return };
        for slot in released.drain(..) {
            self.record[slot] = 0;
            self.free.push(slot);
        }
    }
}
