//! For a machine whose jumps do not reach across a large function.
//!
//! The code is cut into stretches, with an island of jumps after each. A jump to a stretch that is
//! not a neighbour goes to the next island, and hops on from there.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Buffer, Item, ItemKind};
use crate::backend::Backend;

/// More labels are jumped to across one place than an island can serve.
pub(crate) struct Overcrowded;

impl<B: Backend> Buffer<'_, B> {
    /// Marks a place between two instructions, where an island may go.
    pub fn allow_island(&mut self) {
        self.add(0, ItemKind::Gap);
    }

    /// Lets no jump be longer than `reach`. `hop` is the jump without a condition.
    pub fn add_islands(&mut self, hop: B::Jump, reach: u32) -> Result<(), Overcrowded> {
        let mut stretch_of_label = vec![0; self.label_count];
        let (mut stretches, mut inserted, mut start) = (vec![Vec::new()], 0, 0);
        for item in std::mem::take(&mut self.items) {
            let offset = item.after.0 + inserted;
            inserted += u32::from(item.size);
            match item.kind {
                ItemKind::Gap if offset - start > reach / 4 => {
                    start = offset;
                    stretches.push(Vec::new());
                }
                ItemKind::Label(label) => stretch_of_label[label.index()] = stretches.len() - 1,
                _ => {}
            }
            let last = stretches.len() - 1;
            stretches[last].push(item);
        }

        // An island has the number of the stretch that follows it, and a start and a goal per hop.
        let mut islands = vec![Vec::new(); stretches.len()];
        let mut hops = FxHashMap::default();
        for (here, stretch) in stretches.iter_mut().enumerate() {
            for item in stretch {
                let ItemKind::Jump(_, to) = &mut item.kind else { continue };
                let (goal, there) = (*to, stretch_of_label[to.index()]);
                // From the goal outward, and without the island that borders on its stretch.
                for distance in 1..here.abs_diff(there) {
                    let island = if here < there { there - distance } else { there + distance + 1 };
                    *to = *hops.entry((island, goal)).or_insert_with(|| {
                        let label = self.label();
                        islands[island].push((label, *to));
                        label
                    });
                }
            }
        }

        let size = B::jump_size(hop, 0);
        for (island, stretch) in islands.into_iter().zip(stretches) {
            if island.len() * usize::from(size) > reach as usize / 5 {
                return Err(Overcrowded);
            }
            if let (Some(&Item { after, .. }), false) = (stretch.first(), island.is_empty()) {
                let shore = self.label();
                let jump = |to| Item { after, size, kind: ItemKind::Jump(hop, to) };
                let bind = |label| Item { after, size: 0, kind: ItemKind::Label(label) };
                self.items.push(jump(shore));
                self.items.extend(island.into_iter().flat_map(|(at, to)| [bind(at), jump(to)]));
                self.items.push(bind(shore));
            }
            self.items.extend(stretch);
        }
        Ok(())
    }
}
