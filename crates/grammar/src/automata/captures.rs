//! Finds the captures of a match whose start is known, by running all of an automaton's threads
//! side by side. It is slower than machine code but needs no compiler, and is always linear.

use super::closure::{Closure, Thread};
use super::reader::{side_after, side_before};
use super::{Nfa, State};
use crate::program::TagId;
use crate::run::{Records, TreeWriter};

/// What reaching a state costs, in bytes that a deterministic automaton could read.
const STEP_COST: usize = 6;
/// Events that no thread leads to are dropped when there are this many, and twice as many as last.
const MIN_SWEPT_EVENTS: usize = 1 << 16;

/// The beginning or the end of a capture. Each thread has a list of them, linked backward.
#[derive(Clone, Copy)]
struct Event {
    earlier: Option<u32>,
    at: u32,
    /// The tag of a capture that ends, and whether it is a parent.
    closes: Option<(TagId, bool)>,
}

pub struct Simulation {
    closure: Closure<Option<u32>>,
    events: Vec<Event>,
    threads: [Vec<(Thread, Option<u32>)>; 2],
}

impl Simulation {
    pub fn new(nfa: &Nfa) -> Self {
        Self { closure: Closure::new(nfa), events: Vec::new(), threads: Default::default() }
    }

    /// What its runs have cost since the last call.
    pub fn take_work(&mut self) -> usize {
        STEP_COST * std::mem::take(&mut self.closure.steps)
    }

    /// The tree of the preferred match from `start`, which is known to stop at `end`.
    pub fn run(
        &mut self,
        nfa: &Nfa,
        text: &[u8],
        [start, end]: [usize; 2],
        is_by_lines: bool,
    ) -> Records {
        self.events.clear();
        self.threads[0].clear();
        self.threads[0].push((Thread(nfa.starts[0]), None));
        let (mut at, mut before) = (start, side_before(text, start, is_by_lines));
        let (mut accepted, mut swept) = (None, MIN_SWEPT_EVENTS);
        loop {
            let (after, length) = side_after(text, at, is_by_lines);
            let ([current, next], events) = (&mut self.threads, &mut self.events);
            let mut is_settled = false;
            self.closure.begin();
            for thread in current.drain(..) {
                self.closure.follow(nfa, thread, Some([before, after]), |_, state, earlier| {
                    let closes = match state {
                        _ if is_settled => return earlier,
                        State::Open(_) => None,
                        State::Close { tag, is_parent, .. } => Some((tag, is_parent)),
                        State::Take { class, next: target } => {
                            if after.is_in(&nfa.classes[class as usize]) {
                                next.push((Thread(target), earlier));
                            }
                            return earlier;
                        }
                        _ => {
                            (accepted, is_settled) = (earlier, true);
                            return earlier;
                        }
                    };
                    events.push(Event { earlier, at: at as u32, closes });
                    Some(events.len() as u32 - 1)
                });
            }
            self.threads.swap(0, 1);
            if at >= end {
                return self.tree(accepted, text);
            } else if self.events.len() > swept {
                self.sweep();
                swept = MIN_SWEPT_EVENTS.max(2 * self.events.len());
            }
            (at, before) = (at + length, after);
        }
    }

    fn sweep(&mut self) {
        let mut is_live = vec![false; self.events.len()];
        for newest in self.threads[0].iter().filter_map(|thread| thread.1) {
            is_live[newest as usize] = true;
        }
        for (at, event) in self.events.iter().enumerate().rev() {
            if let (true, Some(earlier)) = (is_live[at], event.earlier) {
                is_live[earlier as usize] = true;
            }
        }
        let (mut places, mut kept) = (Vec::with_capacity(is_live.len()), 0);
        for (at, is_live) in is_live.into_iter().enumerate() {
            places.push(kept);
            if is_live {
                let earlier = self.events[at].earlier.map(|old| places[old as usize]);
                self.events[kept as usize] = Event { earlier, ..self.events[at] };
                kept += 1;
            }
        }
        self.events.truncate(kept as usize);
        for (_, newest) in &mut self.threads[0] {
            *newest = newest.map(|old| places[old as usize]);
        }
    }

    fn tree(&self, newest: Option<u32>, text: &[u8]) -> Records {
        // Going backward, each beginning learns of its end.
        let (mut marks, mut ends) = (Vec::new(), Vec::new());
        let event = |place: Option<u32>| place.map(|place| self.events[place as usize]);
        for event in std::iter::successors(event(newest), |later| event(later.earlier)) {
            if event.closes.is_some() {
                ends.push(event);
            }
            let end = if event.closes.is_some() { None } else { ends.pop() };
            marks.push((event, end));
        }
        let (mut tree, mut starts) = (TreeWriter::of(text), Vec::new());
        for (event, end) in marks.into_iter().rev() {
            let at = event.at as usize;
            match (event.closes, end) {
                (None, Some(Event { closes: Some((tag, true)), at: end, .. })) => {
                    tree.open(tag.0 as usize, at..end as usize);
                }
                (None, _) => starts.push(at),
                (Some((_, true)), _) => tree.close(),
                (Some((tag, false)), _) => {
                    tree.open(tag.0 as usize, starts.pop().unwrap_or(at)..at);
                    tree.close();
                }
            }
        }
        tree.finish()
    }
}
