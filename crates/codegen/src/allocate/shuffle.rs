//! Turns copies that are meant to happen at once into copies one after another.

use super::places::{Move, Place, Set};

/// Both tables are by the numbers of places, and are blank between shuffles.
#[derive(Default)]
pub(super) struct Shuffler {
    /// Where each place is still to be filled from.
    sources: Vec<Option<Place>>,
    /// How many copies from it are still to come.
    readers: Vec<u32>,
}

impl Shuffler {
    /// No place may be filled twice. It may change the `free` registers, and borrow any of `usable`.
    pub fn shuffle(
        &mut self,
        moves: &[(Place, Place)],
        free: Set,
        usable: Set,
        before: u32,
        out: &mut Vec<Move>,
    ) {
        for &(from, to) in moves {
            let size = from.number().max(to.number()) + 1;
            if size > self.readers.len() {
                self.sources.resize(size.next_multiple_of(256), None);
                self.readers.resize(self.sources.len(), 0);
            }
            self.sources[to.number()] = Some(from);
            self.readers[from.number()] += 1;
        }
        let mut copy = |from: Place, to: Place, free: Set| {
            let mut push = |from, to| out.push(Move { before, from, to });
            if from.as_register().or(to.as_register()).is_some() {
                return push(from, to);
            }
            let class = to.class();
            let kept = Place::spare(0, to.class());
            let unused = free.of_class(class).first();
            let through = Place::register(unused.or(usable.of_class(class).first()).unwrap_or(0));
            let steps = [(through, kept), (from, through), (through, to), (kept, through)];
            steps[if unused.is_some() { 1..3 } else { 0..4 }]
                .iter()
                .for_each(|&(from, to)| push(from, to));
        };

        for &(_, mut to) in moves {
            while self.readers[to.number()] == 0
                && let Some(from) = self.sources[to.number()].take()
            {
                copy(from, to, free);
                self.readers[from.number()] -= 1;
                to = from;
            }
        }
        // All that is left is cycles.
        for &(_, start) in moves {
            if self.sources[start.number()].is_none() {
                continue;
            }
            let unused = free.of_class(start.class()).first();
            let kept = unused.map_or(Place::spare(1, start.class()), Place::register);
            let free = free - unused.map_or(Set::EMPTY, Set::only);
            copy(start, kept, free);
            let mut to = start;
            while let Some(from) = self.sources[to.number()].take() {
                self.readers[from.number()] = 0;
                copy(if from == start { kept } else { from }, to, free);
                to = from;
            }
        }
    }
}
