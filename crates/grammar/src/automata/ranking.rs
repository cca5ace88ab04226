//! A deterministic automaton that ranks an alternation's branches as it reads.
//!
//! A state is a set of the nondeterministic automaton's states, together with the ranking that
//! holds if no branch gets any further. So a run only has to find its last state.

use rustc_hash::FxHashMap;

use super::closure::{Closure, Thread};
use super::{Alphabet, Nfa, State};

/// Beyond these, the nondeterministic automaton is run as it is.
const MAX_STATES: usize = 8192;
const MAX_STEPS: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct RankingDfa {
    pub alphabet: Alphabet,
    /// For each state, the next for each symbol. There is none where the ranking is settled.
    pub moves: Vec<Vec<Option<u32>>>,
    /// For each state, the branches to try, in order.
    pub rankings: Vec<Vec<u32>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Progress {
    /// The states that wait for a code point, in order.
    threads: Vec<u32>,
    /// Live branches in groups, by where their last leading literal ended: the furthest first.
    literals: Vec<Vec<u32>>,
    ranking: Vec<u32>,
}

struct Builder<'a> {
    nfa: &'a Nfa,
    closure: Closure,
}

impl RankingDfa {
    /// Gives nothing if it would be too large, or if a ranking depends on a rule that is left out.
    pub fn build(nfa: &Nfa) -> Option<Self> {
        if nfa.states.iter().any(|state| matches!(state, State::Call { .. })) {
            return None;
        }
        let alphabet = Alphabet::of(&nfa.classes);
        let symbols_of: Vec<_> =
            nfa.classes.iter().map(|class| alphabet.symbols_in(class)).collect();
        let symbol_count = alphabet.members.len();
        let mut builder = Builder { nfa, closure: Closure::new(nfa) };
        let mut states = vec![builder.advance(&Progress::default(), nfa.starts.clone())];
        let mut numbers = FxHashMap::from_iter([(states[0].clone(), 0)]);
        let mut moves = Vec::new();
        while let Some(from) = states.get(moves.len()).cloned() {
            let mut targets = vec![Vec::new(); symbol_count];
            for &thread in &from.threads {
                let State::Take { class, next } = nfa.states[thread as usize] else { return None };
                symbols_of[class as usize].iter().for_each(|&symbol| targets[symbol].push(next));
            }
            builder.closure.steps += symbol_count;
            let mut known: FxHashMap<Vec<u32>, u32> = FxHashMap::default();
            let mut step = |entered: &Vec<u32>| {
                *numbers.entry(builder.advance(&from, entered.clone())).or_insert_with_key(|new| {
                    states.push(new.clone());
                    states.len() as u32 - 1
                })
            };
            let row = targets.into_iter().map(|entered| {
                (!entered.is_empty()).then(|| *known.entry(entered).or_insert_with_key(&mut step))
            });
            moves.push(row.collect());
            if states.len() > MAX_STATES || builder.closure.steps > MAX_STEPS {
                return None;
            }
        }
        Some(Self { alphabet, moves, rankings: states.into_iter().map(|s| s.ranking).collect() })
    }
}

impl Builder<'_> {
    /// The progress after one more code point, which has led to the states `entered`.
    fn advance(&mut self, before: &Progress, entered: Vec<u32>) -> Progress {
        self.closure.steps += 1 + before.ranking.len();
        self.closure.begin();
        let (mut threads, mut ended, mut accepted) = (Vec::new(), Vec::new(), Vec::new());
        for first in entered {
            self.closure.follow(
                self.nfa,
                (Thread(first), ()),
                None,
                |thread, state, ()| match state {
                    State::Literal { branch, .. } => ended.push(branch),
                    State::Accept(branch) => accepted.push(branch),
                    _ => threads.push(thread.state()),
                },
            );
        }
        for list in [&mut threads, &mut ended, &mut accepted] {
            list.sort_unstable();
            list.dedup();
        }
        let mut literals = before.literals.clone();
        literals.iter_mut().for_each(|group| group.retain(|branch| !has(&ended, branch)));
        literals.insert(0, ended);

        let older = before.ranking.iter().filter(|branch| !has(&accepted, branch));
        let mut ranking = accepted.clone();
        ranking
            .sort_by_cached_key(|branch| literals.iter().take_while(|g| !has(g, branch)).count());
        ranking.extend(older);

        let mut live: Vec<u32> = threads.iter().map(|&thread| self.nfa.branch_of(thread)).collect();
        live.dedup();
        literals.iter_mut().for_each(|group| group.retain(|branch| has(&live, branch)));
        literals.retain(|group| !group.is_empty());

        // The last branch alive will come first if it matches at all, so it can just be tried.
        if let [last] = live[..]
            && self.nfa.is_exact[last as usize]
            && !ranking.iter().skip(1).any(|&ranked| ranked == last)
        {
            ranking.retain(|&ranked| ranked != last);
            ranking.insert(0, last);
            return Progress { ranking, ..Progress::default() };
        }
        Progress { threads, literals, ranking }
    }
}

fn has(sorted: &[u32], member: &u32) -> bool {
    sorted.binary_search(member).is_ok()
}
