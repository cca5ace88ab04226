//! Asks for huge pages for the heap of a large compilation, which spares it most page faults.

/// Compiling seldom takes more memory than this for each byte of a program.
const BYTES_A_BYTE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
const MAX_BYTES: usize = 1 << 30;

/// Readies the heap for a program of this size. Pages that go unused cost nothing.
#[allow(unsafe_code, reason = "only the C library can be told how to grow its heap")]
pub fn prepare(source_bytes: usize) {
    let bytes = source_bytes.saturating_mul(BYTES_A_BYTE).min(MAX_BYTES);
    if bytes < HUGE_PAGE {
        return;
    }
    // SAFETY: the advice is for pages inside a block that nothing else uses, and changes no bytes.
    unsafe {
        // The block must come from the heap, and stay part of it when it is given back.
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        let block = libc::malloc(bytes + 2 * HUGE_PAGE);
        if !block.is_null() {
            let unaligned = HUGE_PAGE - block.addr() % HUGE_PAGE;
            libc::madvise(block.add(unaligned), bytes + HUGE_PAGE, libc::MADV_HUGEPAGE);
            // What lies before the first huge page is kept, so that nothing goes there.
            std::hint::black_box(libc::realloc(block, unaligned));
        }
    }
}
