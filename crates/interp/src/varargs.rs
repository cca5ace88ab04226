//! The host's `va_list`, so that lists can pass between the interpreter and C.
//!
//! The interpreter keeps variable arguments as one word each, and starts a list as one whose
//! registers are used up. Those that come from C are found where they are.

#![allow(unsafe_code, reason = "a list is raw memory")]

use seaway_ir::Kind;

use crate::memory::{read, write};

/// On Windows and on Apple's processors a list is only the address of the next argument.
const IS_X86_64: bool = cfg!(all(target_arch = "x86_64", unix));
const IS_AARCH64: bool = cfg!(all(target_arch = "aarch64", unix, not(target_vendor = "apple")));

/// Where a list has the address of the next argument on the stack.
const NEXT_ON_STACK: u64 = if IS_X86_64 { 8 } else { 0 };

/// How a list tracks the saved registers of one class: the offset of its 32-bit cursor, the value
/// at which that is used up, its step, and the offset of the address that it counts from.
struct Saved {
    cursor: u64,
    end: i32,
    step: i32,
    base: u64,
}

/// For general registers, and for floats.
const SAVED: &[Saved] = if IS_X86_64 {
    &[
        Saved { cursor: 0, end: 48, step: 8, base: 16 },
        Saved { cursor: 4, end: 176, step: 16, base: 16 },
    ]
} else if IS_AARCH64 {
    &[
        Saved { cursor: 24, end: 0, step: 8, base: 8 },
        Saved { cursor: 28, end: 0, step: 16, base: 16 },
    ]
} else {
    &[]
};

/// # Safety
///
/// `list` must be the address of a `va_list`.
pub(crate) unsafe fn start(list: u64, arguments: u64) {
    // SAFETY: these are its fields.
    unsafe {
        write(list + NEXT_ON_STACK, 8, arguments);
        for saved in SAVED {
            write(list + saved.cursor, 4, saved.end as u64);
        }
    }
}

/// # Safety
///
/// `list` must be the address of a `va_list` that has an argument of this kind left.
pub(crate) unsafe fn next(list: u64, kind: Kind) -> u64 {
    // SAFETY: these are its fields, and what they point at.
    let word = unsafe {
        let saved = SAVED.get(usize::from(kind.is_float()));
        match saved.map(|saved| (saved, read(list + saved.cursor, 4) as i32)) {
            Some((saved, cursor)) if cursor < saved.end => {
                write(list + saved.cursor, 4, (cursor + saved.step) as u64);
                read(read(list + saved.base, 8).wrapping_add_signed(cursor.into()), 8)
            }
            _ => {
                let address = read(list + NEXT_ON_STACK, 8);
                write(list + NEXT_ON_STACK, 8, address + 8);
                read(address, 8)
            }
        }
    };
    kind.wrap(word as i64) as u64
}

/// No host has more registers of a class for arguments.
const REGISTERS: usize = 8;

/// The variable arguments of a call from C.
pub(crate) struct Incoming {
    /// Saved general registers and then float ones, each at the end of its part.
    area: [u64; 3 * REGISTERS],
    /// How many of each class there are.
    counts: [usize; 2],
    stack: u64,
}

impl Incoming {
    /// Whether the host's lists are known well enough to make one.
    pub const IS_SUPPORTED: bool = !SAVED.is_empty();

    /// Where the two parts of the area end, in words.
    const ENDS: [usize; 2] = [REGISTERS, 3 * REGISTERS];

    /// More parameters, which take every register that is left and then a word of the stack.
    pub fn probes() -> impl Iterator<Item = Kind> {
        [[Kind::I64; REGISTERS], [Kind::F64; REGISTERS]].into_iter().flatten().chain([Kind::I64])
    }

    /// # Safety
    ///
    /// The addresses must be those that libffi gives for the [probes](Self::probes).
    pub unsafe fn new(addresses: &[u64]) -> Self {
        let mut incoming =
            Self { area: [0; 3 * REGISTERS], counts: [0; 2], stack: addresses[2 * REGISTERS] };
        for (class, saved) in SAVED.iter().enumerate().rev() {
            // Those that found no register lie in a row before the last.
            let mut in_registers = &addresses[class * REGISTERS..][..REGISTERS];
            while let [rest @ .., last] = in_registers
                && last + 8 == incoming.stack
            {
                incoming.stack = *last;
                in_registers = rest;
            }
            incoming.counts[class] = in_registers.len();
            for (back, &address) in (1..).zip(in_registers.iter().rev()) {
                // SAFETY: libffi has saved the register there.
                incoming.area[Self::ENDS[class] - back * saved.step as usize / 8] =
                    unsafe { read(address, 8) };
            }
        }
        incoming
    }

    /// # Safety
    ///
    /// `list` must be the address of a `va_list`.
    pub unsafe fn start(&self, list: u64) {
        let area = self.area.as_ptr().expose_provenance() as u64;
        // SAFETY: these are its fields.
        unsafe {
            write(list + NEXT_ON_STACK, 8, self.stack);
            for ((saved, count), end) in SAVED.iter().zip(self.counts).zip(Self::ENDS) {
                write(list + saved.cursor, 4, (saved.end - saved.step * count as i32) as u64);
                write(list + saved.base, 8, area + 8 * end as u64 - saved.end as u64);
            }
        }
    }
}
