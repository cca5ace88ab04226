//! Gives jumps and padding their sizes, and each label its offset.

use cranelift_entity::EntityRef;
use seaway_object::{Fragments, relax};

use super::{Buffer, Item, ItemKind};
use crate::backend::Backend;

/// After this many rounds every jump gets its longest form, so that the work stays linear.
const MAX_ROUNDS: usize = 12;
const FAR: i64 = 1 << 30;

impl<B: Backend> Buffer<'_, B> {
    /// The offset of each label.
    pub(super) fn relax(&mut self) -> Vec<u32> {
        let mut layout = Layout {
            offsets: vec![0; self.items.len()],
            items: &mut self.items,
            labels: vec![0; self.label_count],
            spans: vec![0; self.label_count],
            is_all_far: false,
        };
        while relax(&mut layout, MAX_ROUNDS).is_err() {
            layout.is_all_far = true;
        }
        layout.labels
    }
}

/// Each item is the tail of a fragment.
struct Layout<'a, B: Backend> {
    items: &'a mut [Item<B>],
    offsets: Vec<u32>,
    labels: Vec<u32>,
    /// For each label, how far it is to the end of the last short jump back to it.
    spans: Vec<i64>,
    is_all_far: bool,
}

impl<B: Backend> Fragments for Layout<'_, B> {
    fn count(&self) -> usize {
        self.items.len()
    }

    fn fixed_size(&self, index: usize) -> u64 {
        let before = index.checked_sub(1).map_or(0, |last| self.items[last].after.0);
        (self.items[index].after.0 - before).into()
    }

    fn place(&mut self, index: usize, offset: u64) -> u64 {
        let item = &mut self.items[index];
        self.offsets[index] = offset as u32;
        if let ItemKind::LoopTop(top, log2) = &mut item.kind {
            let usual = B::ALIGNMENTS.1;
            *log2 = usual + u8::from((self.spans[top.index()] - 1) >> usual == 1);
        }
        match item.kind {
            ItemKind::Label(label) => self.labels[label.index()] = offset as u32,
            ItemKind::Align(log2) | ItemKind::LoopTop(_, log2) => {
                item.size = (offset.wrapping_neg() % (1 << log2)) as u8;
            }
            _ => {}
        }
        item.size.into()
    }

    /// A jump never shrinks, which is why the rounds end.
    fn revise(&mut self, index: usize) -> bool {
        let item = &mut self.items[index];
        let ItemKind::Jump(jump, label) = item.kind else { return false };
        let distance = i64::from(self.labels[label.index()]) - i64::from(self.offsets[index]);
        let size = B::jump_size(jump, if self.is_all_far { FAR } else { distance });
        let has_grown = size > item.size;
        item.size = item.size.max(size);
        let span = i64::from(item.size) - distance;
        let is_short_loop = distance <= 0 && span <= 2 << B::ALIGNMENTS.1;
        let is_new_loop =
            is_short_loop && std::mem::replace(&mut self.spans[label.index()], span) == 0;
        has_grown || is_new_loop
    }
}
