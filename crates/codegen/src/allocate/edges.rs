//! The moves at the end of each block that jumps to a join.

use cranelift_entity::EntityRef;
use seaway_opt::Block;

use super::places::{Place, REGISTERS};
use super::walk::Walk;

impl Walk<'_> {
    pub(super) fn mend_edges(&mut self) {
        let mut moves = Vec::with_capacity(REGISTERS);
        for (join, info) in &self.flow.cfg.blocks {
            if info.predecessors.len() > 1 || !self.flow.block(join).params.is_empty() {
                self.mark_live_in(join);
                info.predecessors.iter().for_each(|&from| self.mend_edge(from, join, &mut moves));
            }
        }
    }

    fn mend_edge(&mut self, from: Block, join: Block, moves: &mut Vec<(Place, Place)>) {
        let exit = self.exits[from.index()].clone();
        let entry = self.entries[join.index()].clone();
        let phis = self.flow.block(join).params.iter().zip(&self.flow.block(from).arguments);

        self.restore(entry.clone());
        let filled = self.occupied;
        moves.clear();
        let unsaved = self.held[exit.clone()].iter().filter(|held| !held.is_saved);
        for held in unsaved.filter(|held| self.lives_at(held.value, join)) {
            let is_expected =
                self.register_of(held.value).is_none_or(|register| self.saved.has(register));
            if is_expected && !self.is_saved_before(held.value, from) {
                moves.push((Place::register(held.register), self.liveness.slot(held.value)));
            }
        }
        // Until the registers are as `from` leaves them, a move's source is only a stand-in.
        let stores = moves.len();
        moves.extend(phis.clone().map(|(&phi, _)| self.place_of(phi)).map(|to| (to, to)));

        self.restore(exit);
        for ((source, to), (_, &input)) in moves[stores..].iter_mut().zip(phis) {
            let is_there = *to == self.liveness.slot(input)
                && self.register_of(input).is_none_or(|register| self.saved.has(register));
            *source = if is_there { *to } else { self.place_of(input) };
        }
        let through = self.held[entry].iter().filter(|held| self.lives_at(held.value, join));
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
    }
}
