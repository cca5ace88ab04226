//! Decides what the registers hold at the start of a block.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use regalloc2::{RegClass, VReg};
use seaway_opt::{Block, Loop};
use smallvec::SmallVec;

use super::liveness::FAR;
use super::places::{Reg, Set};
use super::walk::{Held, Walk};

/// A value that may get a register at a loop's header.
#[derive(Clone, Copy)]
struct Candidate {
    value: VReg,
    /// The register that it, or for a phi its input, comes in.
    comes_in: Option<Reg>,
    is_saved: bool,
    is_phi: bool,
    /// How often the loop uses it.
    uses: usize,
}

impl Walk<'_> {
    pub(super) fn enter_block(&mut self) {
        let block = self.block;
        let cfg = self.flow.cfg;
        let info = &cfg.blocks[block];
        self.mark_live_in(block);
        self.occupied = Set::EMPTY;
        if let ([from], []) = (&info.predecessors[..], &self.flow.block(block).params[..]) {
            return self.inherit(*from, |_, _| true);
        }
        let earlier = || info.predecessors.iter().copied().filter(|&from| from < block);
        let mut likely: SmallVec<[Block; 4]> =
            earlier().filter(|&from| !cfg.blocks[from].is_cold).collect();
        if likely.is_empty() {
            likely.extend(earlier());
        }
        // The way in that has kept the most is the one to follow.
        let Some(&main) = likely.iter().max_by_key(|from| self.exits[from.index()].len()) else {
            return;
        };
        match cfg.loop_headed_by(block) {
            Some(id) => self.enter_loop(id, main),
            None => self.enter_join(main, &likely),
        }
        self.entries[block.index()] = self.snapshot();
    }

    /// Takes over the registers of an earlier block, for the values that still live and are wanted.
    fn inherit(&mut self, from: Block, mut is_wanted: impl FnMut(&mut Self, &mut Held) -> bool) {
        for at in self.exits[from.index()].clone() {
            let mut held = self.held[at];
            if self.lives_at(held.value, self.block) && is_wanted(self, &mut held) {
                self.hold(held);
            }
        }
    }

    fn at_end(&self, block: Block, value: VReg) -> Option<Held> {
        let exit = &self.held[self.exits[block.index()].clone()];
        exit.iter().copied().find(|held| held.value == value)
    }

    fn enter_join(&mut self, main: Block, likely: &[Block]) {
        let block = self.block;
        self.inherit(main, |walk, held| {
            let mut count = 1;
            for other in likely
                .iter()
                .filter(|&&from| from != main)
                .filter_map(|&from| walk.at_end(from, held.value))
            {
                count += 1;
                held.is_saved &= other.is_saved;
            }
            let is_kept = count == likely.len()
                || 2 * count >= likely.len() && walk.distance(held.value) < FAR / 8;
            if !is_kept && !held.is_saved {
                walk.save_before_loops(held.value, block);
            }
            is_kept
        });

        let mut waiting = SmallVec::<[VReg; 8]>::new();
        for (number, &value) in self.flow.block(block).params.iter().enumerate() {
            let ways = [main].into_iter().chain(likely.iter().copied());
            let mut inputs = ways
                .filter_map(|from| self.at_end(from, self.flow.block(from).arguments[number]))
                .peekable();
            // If all its inputs are in memory, so is the phi.
            if inputs.peek().is_some() {
                match inputs
                    .map(|input| input.register)
                    .find(|&register| !self.occupied.has(register))
                {
                    Some(register) => self.hold_phi(value, register),
                    None => waiting.push(value),
                }
            }
        }
        for value in waiting {
            let is_less_needed = |walk: &Self, &register: &Reg| {
                walk.distance(walk.holder(register)) > walk.distance(value)
            };
            let register = self.choose(value, self.all).or_else(|| {
                self.least_needed(self.all.of_class(value.class()))
                    .filter(|register| is_less_needed(self, register))
            });
            register.into_iter().for_each(|register| self.hold_phi(value, register));
        }
    }

    fn hold_phi(&mut self, value: VReg, register: Reg) {
        self.hold(Held { value, register, is_saved: false });
        // What a loop's header has chosen holds for the whole loop.
        let around = self.flow.cfg.blocks[self.block].in_loop;
        let favourite = &mut self.liveness.family(value).favourite;
        if !around.zip(*favourite).is_some_and(|(id, known)| self.reserved[id].has(known)) {
            *favourite = Some(register);
        }
    }

    fn enter_loop(&mut self, id: Loop, from: Block) {
        for class in [RegClass::Int, RegClass::Float] {
            let chosen = self.choose_for_loop(id, from, class);
            self.seat(id, chosen);
        }
        self.reserved[id] = self.occupied;
        for at in self.exits[from.index()].clone() {
            let Held { value, is_saved, .. } = self.held[at];
            if !is_saved && self.lives_at(value, self.block) && self.register_of(value).is_none() {
                self.save_before_loops(value, from);
            }
        }
    }

    /// The phis, and as many other values as the loop can do without the registers of. The most
    /// used come first.
    fn choose_for_loop(&self, id: Loop, from: Block, class: RegClass) -> Vec<Candidate> {
        let span = self.flow.span(self.block, self.flow.cfg.loops[id].last);
        let candidate = |value: VReg, input: VReg| {
            let held = self.at_end(from, input);
            let is_phi = value != input;
            let uses = self.liveness.use_count(value, &span);
            let is_saved = !is_phi && held.is_none_or(|held| held.is_saved);
            Candidate { value, comes_in: held.map(|held| held.register), is_saved, is_phi, uses }
        };
        let phis = self.flow.block(self.block).params.iter().zip(&self.flow.block(from).arguments);
        let others =
            self.liveness.live_in(self.block).iter().filter(|value| value.class() == class);
        let room = self.all.of_class(class).len();
        let spare = (room + others.clone().count())
            .saturating_sub(self.liveness.demands[id].pressure[class as usize]);

        let mut chosen: Vec<_> = others.map(|&value| candidate(value, value)).collect();
        chosen.retain(|candidate| candidate.uses > 0 || candidate.comes_in.is_some());
        chosen.sort_by_cached_key(|candidate| {
            (Reverse(candidate.uses), self.distance(candidate.value))
        });
        let used = chosen.partition_point(|candidate| candidate.uses > 0);
        chosen.truncate(spare.max(used.min(room / 4)));
        chosen.extend(
            phis.filter(|(phi, _)| phi.class() == class)
                .map(|(&phi, &input)| candidate(phi, input)),
        );
        // A phi that is not in a register costs a store as well as a load.
        chosen.sort_by_key(|candidate| Reverse(candidate.uses + 2 * usize::from(candidate.is_phi)));
        chosen.truncate(room.saturating_sub(1));
        chosen
    }

    /// Leaves values where they are, but gives the registers that the loop's instructions spare to
    /// those that must live across them.
    fn seat(&mut self, id: Loop, mut chosen: Vec<Candidate>) {
        let Some(class) = chosen.first().map(|first| first.value.class()) else { return };
        let all = self.all.of_class(class);
        let destroyed = self.liveness.demands[id].destroyed;
        let wanted = chosen
            .iter()
            .filter_map(|candidate| candidate.comes_in)
            .fold(Set::EMPTY, |set, register| set | Set::only(register));
        let is_exposed = |candidate: &mut Candidate| {
            candidate.uses > 0 && self.liveness.shunned(candidate.value) & destroyed != Set::EMPTY
        };
        let mut exposed: Vec<_> = chosen.extract_if(.., is_exposed).collect();
        let safe = all - destroyed;
        chosen.splice(..0, exposed.split_off(exposed.len().min(safe.len())));
        for (mut group, among) in [(exposed, safe), (chosen, all)] {
            let usable = |candidate: &Candidate| {
                if candidate.uses > 0 || candidate.is_phi { among } else { safe }
            };
            group.retain(|candidate| {
                let register = candidate
                    .comes_in
                    .filter(|&register| (usable(candidate) - self.occupied).has(register));
                register.inspect(|&register| self.seat_one(candidate, register)).is_none()
            });
            for candidate in group {
                let among = usable(&candidate);
                let register = self
                    .choose(candidate.value, among - wanted)
                    .or_else(|| self.choose(candidate.value, among));
                register.into_iter().for_each(|register| self.seat_one(&candidate, register));
            }
        }
    }

    fn seat_one(&mut self, &Candidate { value, is_saved, is_phi, .. }: &Candidate, register: Reg) {
        self.hold(Held { value, register, is_saved });
        if is_phi {
            self.liveness.family(value).favourite = Some(register);
        }
    }
}
