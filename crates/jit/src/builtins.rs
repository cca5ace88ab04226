//! Functions that loaded code can import, though no shared library has them.

use std::cell::RefCell;
use std::collections::HashMap;

/// The import that stands in for thread-local storage, which only the system's loader can give.
/// It takes the address of some data, its size, its alignment and a number that no other module
/// has had, and gives this thread's copy. The address alone may be that of a module that is gone.
pub const THREAD_LOCAL: &str = "seaway.thread_local";

pub(crate) fn find(name: &str) -> Option<u64> {
    // The C library has the last two only in the part that is linked into each program.
    let function = match name {
        THREAD_LOCAL => thread_local as *const (),
        "atexit" => libc::atexit as *const (),
        #[cfg(target_os = "linux")]
        "pthread_atfork" => libc::pthread_atfork as *const (),
        _ => return None,
    };
    Some(function.expose_provenance() as u64)
}

/// # Safety
///
/// So many bytes must be readable at `original`.
unsafe extern "C" fn thread_local(
    original: *const u8,
    size: usize,
    align: usize,
    module: usize,
) -> *mut u8 {
    type Copies = HashMap<[usize; 2], Vec<u8>>;
    thread_local! {
        /// It is never dropped, since functions that run at a thread's end may still ask.
        static COPIES: std::mem::ManuallyDrop<RefCell<Copies>> = Default::default();
    }
    COPIES.with(|copies| {
        let mut copies = copies.borrow_mut();
        let copy = copies.entry([module, original.addr()]).or_default();
        let is_new = copy.is_empty();
        copy.resize(size + align, 0);
        let start = copy.as_mut_ptr().wrapping_add(copy.as_ptr().align_offset(align));
        if is_new {
            // SAFETY: the copy has room for so many bytes after its aligned start.
            unsafe { start.copy_from(original, size) };
        }
        start
    })
}
