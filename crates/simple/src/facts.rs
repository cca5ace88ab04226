//! Facts that must hold on every path, such as "not null" and "assigned".
//!
//! One pass cannot know what a loop's back edge brings, so a fact is a reference into the flow of
//! control that is followed once the loops are closed. It holds unless it leads to an unproven one.

use std::cell::Cell;
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashSet;
use seaway_ir::{BasicBlock, BlockGraph, ReachingDefinition};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    Proven,
    Unproven,
    /// What a track holds when a block is entered.
    OnEntry(Track, BasicBlock),
    /// Both of a pair.
    Both(u32),
    /// That one of the flags is still clear.
    Unless(u32),
}

/// What the compilation of another function may still set.
pub(crate) type Flag = Rc<Cell<bool>>;

/// A fact that changes as the code runs. It starts unproven.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Track(u32);
entity_impl!(Track);

/// The facts of one function. A block of `None` is unreachable code, where everything holds.
#[derive(Default)]
pub(crate) struct Facts {
    /// The last fact written in each block, in order.
    tracks: PrimaryMap<Track, SmallVec<[(BasicBlock, Fact); 1]>>,
    pairs: Vec<[Fact; 2]>,
    flags: Vec<Flag>,
    /// Found to hold, or being looked into.
    trusted: FxHashSet<Fact>,
    refuted: FxHashSet<Fact>,
}

impl Facts {
    pub fn track(&mut self) -> Track {
        self.tracks.push(SmallVec::new())
    }

    pub fn write(&mut self, track: Track, now: Option<BasicBlock>, fact: Fact) {
        let Some(now) = now else { return };
        let writes = &mut self.tracks[track];
        match writes.last_mut() {
            Some(last) if last.0 == now => last.1 = fact,
            None if fact == Fact::Unproven => {}
            _ => writes.push((now, fact)),
        }
    }

    pub fn read(&self, track: Track, now: Option<BasicBlock>) -> Fact {
        match (now, self.tracks[track].last()) {
            (None, _) => Fact::Proven,
            // The first round of any loop gets here with nothing written.
            (_, None) => Fact::Unproven,
            (Some(now), Some(&(last, fact))) if last == now => fact,
            (Some(now), _) => Fact::OnEntry(track, now),
        }
    }

    pub fn both(&mut self, a: Fact, b: Fact) -> Fact {
        match (a, b) {
            (Fact::Proven, only) | (only, Fact::Proven) => only,
            (Fact::Unproven, _) | (_, Fact::Unproven) => Fact::Unproven,
            _ => {
                self.pairs.push([a, b]);
                Fact::Both(self.pairs.len() as u32 - 1)
            }
        }
    }

    /// What holds unless a flag is set by the time that the loops around this place have closed.
    pub fn unless(&mut self, flag: &Flag) -> Fact {
        self.flags.push(flag.clone());
        Fact::Unless(self.flags.len() as u32 - 1)
    }

    /// Whether a fact holds. No loop around the place where it was read may still be open.
    pub fn holds(&mut self, fact: Fact, blocks: &BlockGraph) -> bool {
        // Each fact that is looked into, with the index of the one that led to it.
        let mut visited: SmallVec<[(Fact, usize); 8]> = SmallVec::new();
        let mut pending: SmallVec<[(Fact, usize); 8]> = SmallVec::from_slice(&[(fact, usize::MAX)]);
        while let Some((fact, from)) = pending.pop() {
            if fact == Fact::Unproven || self.refuted.contains(&fact) {
                visited.iter().for_each(|(fact, _)| _ = self.trusted.remove(fact));
                let chain =
                    std::iter::successors(visited.get(from), |&&(_, from)| visited.get(from));
                self.refuted.extend(chain.map(|&(fact, _)| fact));
                return false;
            }
            if fact != Fact::Proven && self.trusted.insert(fact) {
                self.grounds(fact, blocks, |ground| pending.push((ground, visited.len())));
                visited.push((fact, from));
            }
        }
        true
    }

    /// Calls `visit` with each fact that one rests on.
    fn grounds(&self, fact: Fact, blocks: &BlockGraph, mut visit: impl FnMut(Fact)) {
        match fact {
            Fact::Both(pair) => self.pairs[pair as usize].into_iter().for_each(visit),
            Fact::OnEntry(track, block) => {
                let writes = &self.tracks[track];
                let at_end = |block: BasicBlock| match writes
                    .binary_search_by_key(&block, |write| write.0)
                {
                    Ok(at) => writes[at].1,
                    Err(_) => Fact::OnEntry(track, block),
                };
                match blocks.reaching_definition(block, writes, |write| write.0) {
                    ReachingDefinition::EndOf(earlier) => visit(at_end(earlier)),
                    ReachingDefinition::Join => {
                        blocks.predecessors(block).iter().for_each(|&from| visit(at_end(from)))
                    }
                    ReachingDefinition::Nothing => visit(Fact::Unproven),
                }
            }
            Fact::Unless(flag) if self.flags[flag as usize].get() => visit(Fact::Unproven),
            Fact::Proven | Fact::Unproven | Fact::Unless(_) => {}
        }
    }
}
