//! The moves at the end of each block that jumps to a join.

use cranelift_entity::EntityRef;
use seaway_opt::Block;

use super::places::{Place, Set};
use super::walk::Walk;

impl Walk<'_> {
    pub(super) fn mend_edges(&mut self) {
        let mut moves = Vec::new();
        for (join, info) in &self.flow.cfg.blocks {
            if info.predecessors.len() > 1 || !self.flow.block(join).params.is_empty() {
                self.mark_live_in(join);
                info.predecessors.iter().for_each(|&from| self.mend_edge(from, join, &mut moves));
            }
        }
    }

    fn mend_edge(&mut self, from: Block, join: Block, moves: &mut Vec<(Place, Place)>) {
        let (exit, entry) = (
            std::mem::take(&mut self.exits[from.index()]),
            std::mem::take(&mut self.entries[join.index()]),
        );
        let phis = self.flow.block(join).params.iter().zip(&self.flow.block(from).arguments);

        self.occupied = Set::EMPTY;
        entry.iter().for_each(|&held| self.hold(held));
        let filled = self.occupied;
        moves.clear();
        for held in exit.iter().filter(|held| !held.is_saved && self.lives_at(held.value, join)) {
            let is_expected =
                self.register_of(held.value).is_none_or(|register| self.saved.has(register));
            if is_expected && !self.is_saved_before(held.value, from) {
                moves.push((Place::register(held.register), self.liveness.slot(held.value)));
            }
        }
        // Until the registers are as `from` leaves them, a move's source is only a stand-in.
        let stores = moves.len();
        moves.extend(phis.clone().map(|(&phi, _)| self.place_of(phi)).map(|to| (to, to)));

        self.occupied = Set::EMPTY;
        exit.iter().for_each(|&held| self.hold(held));
        for ((source, to), (_, &input)) in moves[stores..].iter_mut().zip(phis) {
            let is_there = *to == self.liveness.slot(input)
                && self.register_of(input).is_none_or(|register| self.saved.has(register));
            *source = if is_there { *to } else { self.place_of(input) };
        }
        let through = entry.iter().filter(|held| self.lives_at(held.value, join));
        moves.extend(
            through.map(|held| (self.place_of(held.value), Place::register(held.register))),
        );

        moves.retain(|(source, to)| source != to);
        let before = self.flow.span(from, from).end - 1;
        self.shuffler.shuffle(
            moves,
            self.cheap - self.occupied - filled,
            self.cheap,
            before,
            &mut self.moves,
        );
        self.entries[join.index()] = entry;
    }
}
