//! The forms of a branch, from the shortest to the one that reaches farthest.

use super::compressed::{compress, expand};
use super::extensions::{GNU, has};
use super::{fixups, rows};
use crate::syntax::{BranchForm, BranchForms};
use crate::table::Word;

const OPCODE: Word = 0x7f;
/// The bit that turns a condition into its opposite.
const NEGATION: Word = 1 << 12;
/// A branch's distance of 8, and a compressed one's of 6: each is to the end of the next `j`.
const OVER_JUMP: (Word, Word) = (0x400, 0x18);

/// The forms of a `jal` or a conditional branch, given with a distance of zero.
pub fn forms(word: Word, extensions: u64) -> BranchForms {
    let form = |bits: Word, size, field, reach| BranchForm {
        bits: bits as u64,
        size,
        field,
        reach,
        fixup: fixups::of_label(reach),
    };
    let short = |word| compress(word, extensions).map(|(_, bits)| bits);
    // As in llvm-mc, a `zero` that the short form has moved to the second place stays there.
    let word = compress(word, extensions).and_then(|(row, bits)| expand(row, bits)).unwrap_or(word);
    if word & OPCODE == rows::J.bits {
        let full = form(word, 4, 0, 21);
        return [short(word).map_or(full, |bits| form(bits, 2, 0, 12)), full, full, full];
    }
    let full = form(word, 4, 0, 13);
    let longest = form(word ^ NEGATION | OVER_JUMP.0 | rows::J.bits << 32, 8, 4, 21);
    let far = short(word ^ NEGATION)
        .map_or(longest, |opposite| form(opposite | OVER_JUMP.1 | rows::J.bits << 16, 6, 2, 21));
    // GNU as compresses nothing on the way to a target that a linker places.
    let outside = if has(extensions, GNU) { longest } else { far };
    [short(word).map_or(full, |bits| form(bits, 2, 0, 9)), full, far, outside]
}
