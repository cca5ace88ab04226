//! Allocating and freeing the buffers of a context.

use seaway_ir::TrapKind;

use crate::lower::code::{Code, Value};
use crate::state::{self, Buffer};

/// The first size of a buffer. Sizes stay powers of two, but for the records'.
const FIRST_BYTES: i64 = 1 << 14;
/// Room beyond the limit, for a record that begins just below it.
const SLACK: i64 = 16;
/// A parse starts with this many bytes of records for each byte of text. Few grammars need more,
/// and what is never written takes no memory.
const RECORD_BYTES_A_BYTE: i64 = 8;
/// No buffer grows once it has this size, and this much more for each byte of text.
const MAX_BYTES: i64 = 1 << 28;
const MAX_BYTES_A_BYTE: i64 = 256;
/// How many bytes backtracking may read again, and how many more for each byte of text.
const BUDGET: i64 = 1 << 16;
const BUDGET_A_BYTE: i64 = 128;

pub fn begin<'c>(
    code: &'c Code,
    used: &[(Buffer, i64)],
    is_parse: bool,
    [text, end, full]: [Value<'c>; 3],
) {
    code.set(state::TEXT, text);
    code.set(state::END, end);
    code.set(state::BUDGET, (end - text) * BUDGET_A_BYTE + BUDGET);
    for field in [state::WASTE, state::FURTHEST, state::QUIET, state::DEPTH] {
        code.set(field, 0);
    }
    for &(buffer, least) in used {
        let least = code.get(least.max(FIRST_BYTES));
        let is_sized_by_text = is_parse && buffer == state::RECORDS;
        let wanted =
            if is_sized_by_text { (end - text) * RECORD_BYTES_A_BYTE + least } else { least };
        reserve([code.context() + i64::from(buffer.base().0), least, wanted, full]);
    }
}

/// Empties the buffers that hold nothing of use to the next run on the same text.
pub fn rewind(code: &Code, used: &[(Buffer, i64)]) {
    for buffer in [state::MARKS, state::VALUES, state::PENDING] {
        if used.iter().any(|&(known, _)| known == buffer) {
            code.set(buffer.top(), buffer.base());
        }
    }
}

pub fn release(code: &Code, used: &[(Buffer, i64)]) {
    for &(buffer, _) in used {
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
                code.check(TrapKind::Memory, is_full.select(size, 0), most);
                let least = is_full.select(size * 2, size.max(least));
                let size = code.var(is_full.select(size * 4, least.max(wanted)));
                code.call_c::<0>("free", &[base.get()]);
                buffer.set_state(Buffer::BASE, 0);
                buffer.set_state(Buffer::LIMIT, 0);
                code.repeat(|done| {
                    let [memory] = code.call_c("calloc", &[size + SLACK, code.get(1)]);
                    base.set(memory);
                    code.goto_if(memory, done);
                    code.check(TrapKind::Memory, least, size);
                    size.set((size >> 1).max(least));
                });
                buffer.set_state(Buffer::BASE, base);
                buffer.set_state(Buffer::LIMIT, base + size);
            });
            buffer.set_state(Buffer::TOP, base);
        },
    );
}
