//! Keeps what one phase of a compilation frees for the next, which spares it many page faults.
//!
//! It asks for no huge pages. A virtual machine may hand free ones back to its host, and fetching
//! one again then takes as long as compiling a thousand lines.

/// The heap grows by at least this much at a time. Pages that go unused cost nothing.
const STEP_BYTES: i32 = 4 << 20;

/// Has all memory come from one heap, which never shrinks.
#[allow(unsafe_code, reason = "only the C library can be told how to grow its heap")]
pub fn prepare() {
    let settings =
        [(libc::M_MMAP_MAX, 0), (libc::M_TRIM_THRESHOLD, i32::MAX), (libc::M_TOP_PAD, STEP_BYTES)];
    for (setting, value) in settings {
        // SAFETY: these take any value, and no other thread runs yet.
        unsafe { libc::mallopt(setting, value) };
    }
}
