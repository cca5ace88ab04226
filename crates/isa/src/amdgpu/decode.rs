//! Finds the form that some bytes have.

use std::cmp::Reverse;
use std::sync::OnceLock;

use super::form::{Form, Variant, forms};
use super::gpu::Gpu;
use super::print::Printer;
use super::table::{INSTRUCTIONS, Notes};
use super::words::Words;
use crate::Decoded;

/// So many top bits of the first word tell all formats apart.
const PREFIX_BITS: u32 = 9;

/// The forms that allow one value of the top bits.
#[derive(Default)]
struct Bucket {
    /// The bits of the first word that all of them fix, which hold most of the opcode.
    key: u32,
    /// Sorted by those bits, and then longest first: one instruction may start with another.
    forms: Vec<&'static Form>,
}

fn buckets(gpu: &Gpu) -> &'static [Bucket] {
    static BUCKETS: [OnceLock<Vec<Bucket>>; Gpu::MODES] = [const { OnceLock::new() }; Gpu::MODES];
    BUCKETS[gpu.mode()].get_or_init(|| {
        let mut buckets: Vec<_> = (0..1 << PREFIX_BITS).map(|_| Bucket::default()).collect();
        let entries = INSTRUCTIONS.iter().enumerate();
        let own = entries.filter(|(_, entry)| entry.is_in(gpu.set) && !entry.has(Notes::ALIAS));
        for form in own.flat_map(|(index, _)| forms(index, gpu)).filter(|form| form.is_printed) {
            // The free bits of a prefix are its lowest.
            let base = prefix(form.base.0[0]);
            let free = prefix(form.free.0[0]);
            buckets[base & !free..=base | free]
                .iter_mut()
                .for_each(|bucket| bucket.forms.push(form));
        }
        for bucket in &mut buckets {
            bucket.key = bucket.forms.iter().fold(!0, |key, form| key & !form.free.0[0]);
            bucket.forms.sort_by_key(|form| (form.base.0[0] & bucket.key, Reverse(form.size)));
        }
        buckets
    })
}

fn prefix(word: u32) -> usize {
    (word >> (32 - PREFIX_BITS)) as usize
}

/// The forms whose fixed bits and demands these words meet.
fn candidates(words: Words, gpu: &Gpu) -> impl Iterator<Item = &'static Form> {
    let Bucket { key, forms } = &buckets(gpu)[prefix(words.0[0])];
    let first = forms.partition_point(|form| form.base.0[0] & key < words.0[0] & key);
    let near =
        forms[first..].iter().take_while(move |form| (form.base.0[0] ^ words.0[0]) & key == 0);
    near.copied().filter(move |form| {
        let is_fixed = |at: usize| (words.0[at] ^ form.base.0[at]) & !form.free.0[at] == 0;
        let mut demands = form.demands.iter();
        (0..form.size.into()).all(is_fixed)
            && gpu.has(form.instruction)
            && demands
                .all(|demand| demand.value.is_none_or(|value| words.get(demand.field) == value))
    })
}

/// Decodes the instruction that `bytes` starts with.
pub fn instruction(gpu: &Gpu, bytes: &[u8], out: &mut Decoded) -> bool {
    let mut words = Words::default();
    for (word, &bytes) in words.0.iter_mut().zip(bytes.as_chunks().0) {
        *word = u32::from_le_bytes(bytes);
    }
    for form in candidates(words, gpu).filter(|form| form.variant != Variant::DualY) {
        let Decoded { text, operands, .. } = out;
        let mut printer = Printer { gpu, form, words, out: text, operands, has_literal: false };
        let mut printed = printer.instruction();
        if form.variant == Variant::DualX {
            let second = candidates(words, gpu).find(|form| form.variant == Variant::DualY);
            printed = printed.and(second).and_then(|second| {
                printer.write(" :: ");
                printer.form = second;
                printer.instruction()
            });
        }
        out.size = 4 * (usize::from(form.size) + usize::from(printer.has_literal));
        if printed.is_some() && out.size <= bytes.len() {
            out.mnemonic.extend(out.text.split(' ').next());
            return true;
        }
        out.clear();
    }
    out.size = 4;
    false
}
