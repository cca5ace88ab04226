//! Allocating and freeing the buffers of a context.

use crate::lower::code::{Code, Value};
use crate::state::{self, Buffer};

/// The least size of a buffer. All sizes are powers of two.
const FIRST_BYTES: i64 = 1 << 14;
/// No buffer starts larger than this.
const MAX_FIRST_BYTES: i64 = 1 << 30;
/// No buffer grows once it has this size, and this much more for each byte of text.
const MAX_BYTES: i64 = 1 << 28;
const MAX_BYTES_A_BYTE: i64 = 256;
/// Faults on small pages would take longer than the parse that fills them.
const HUGE_PAGE: i64 = 2 << 20;
const MADV_HUGEPAGE: i64 = 14;

/// A buffer that some code uses.
#[derive(Clone, Copy)]
pub struct Need {
    pub buffer: Buffer,
    pub least: u64,
    /// How much it is likely to need for each byte of text. What is never written takes no memory.
    pub bytes_a_byte: i64,
}

pub fn begin<'c>(code: &'c Code, needs: &[Need], [text, end, full]: [Value<'c>; 3]) {
    code.set(state::TEXT, text);
    code.set(state::END, end);
    let explained = [state::FURTHEST, state::QUIET, state::TRIAL, state::DEPTH];
    for field in [state::WASTE, state::BUDGET].into_iter().chain(explained) {
        code.set(field, 0);
    }
    for need in needs {
        let least = code.get((need.least.next_power_of_two() as i64).max(FIRST_BYTES));
        let wanted = ((end - text) * need.bytes_a_byte).min(MAX_FIRST_BYTES).max(least);
        reserve([code.context() + i64::from(need.buffer.base().0), least, wanted, full]);
    }
}

/// Empties the buffers that hold nothing of use to the next run on the same text.
pub fn rewind(code: &Code, needs: &[Need]) {
    for buffer in [state::MARKS, state::VALUES, state::PENDING] {
        if needs.iter().any(|need| need.buffer == buffer) {
            code.set(buffer.top(), buffer.base());
        }
    }
}

pub fn release(code: &Code, needs: &[Need]) {
    for Need { buffer, .. } in needs {
        code.call_c::<0>("free", &[code.get(buffer.base())]);
        code.set(buffer.base(), 0);
        code.set(buffer.limit(), 0);
    }
}

/// Empties a buffer and gives it the size that is wanted, or less if memory is short. After a
/// buffer was full, all begin again as zeros.
fn reserve(arguments: [Value<'_>; 4]) {
    arguments[0].code().routine::<4, 0>(
        "reserve",
        arguments,
        |code, [buffer, least, wanted, full]| {
            let (base, limit) = (code.var(buffer.state(Buffer::BASE)), buffer.state(Buffer::LIMIT));
            let size = limit - base;
            code.when(size.below(wanted) | full, || {
                let is_full = limit.is(full) & full.is_not(0);
                let most = (code.get(state::END) - state::TEXT) * MAX_BYTES_A_BYTE + MAX_BYTES;
                code.check(crate::state::NO_MEMORY, is_full.select(size, 0), most);
                let least = is_full.select(size * 2, size.max(least));
                let size = code.var(is_full.select(size * 4, least));
                code.repeat(|enough| {
                    code.goto_if(size.get().at_least(wanted), enough);
                    size.set(size * 2);
                });
                code.call_c::<0>("free", &[base.get()]);
                buffer.set_state(Buffer::BASE, 0);
                buffer.set_state(Buffer::LIMIT, 0);
                code.repeat(|done| {
                    let [memory] = code.call_c("calloc", &[size.get(), code.get(1)]);
                    base.set(memory);
                    code.goto_if(memory, done);
                    code.check(crate::state::NO_MEMORY, least, size);
                    size.set(size >> 1);
                });
                code.when(size.get().at_least(4 * HUGE_PAGE), || {
                    let pages = [(base + HUGE_PAGE) & -HUGE_PAGE, (size - HUGE_PAGE) & -HUGE_PAGE];
                    code.call_c::<0>("madvise", &[pages[0], pages[1], code.get(MADV_HUGEPAGE)]);
                });
                buffer.set_state(Buffer::BASE, base);
                buffer.set_state(Buffer::LIMIT, base + size);
            });
            buffer.set_state(Buffer::TOP, base);
        },
    );
}
