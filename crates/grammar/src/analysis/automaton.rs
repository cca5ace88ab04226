//! A deterministic automaton that ranks an alternation's branches as it reads.
//!
//! A state is a set of the nondeterministic automaton's states, together with the ranking that
//! holds if no branch gets any further. So a run only has to find its last state.

use rustc_hash::FxHashMap;

use super::{Nfa, State};

/// Beyond these, the nondeterministic automaton is run as it is.
const MAX_STATES: usize = 8192;
const MAX_STEPS: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct Dfa {
    /// Where each stretch of code points begins, and the symbol that they all count as.
    pub alphabet: Vec<(u32, u32)>,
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
    /// When each state was last reached.
    reached: Vec<usize>,
    steps: usize,
}

impl Dfa {
    pub fn build(nfa: &Nfa) -> Option<Self> {
        if nfa.states.iter().any(|state| matches!(state, State::Call { .. })) {
            return None;
        }
        let (alphabet, symbols_of, symbol_count) = partition(nfa);
        let mut builder = Builder { nfa, reached: vec![0; nfa.states.len()], steps: 0 };
        let mut states = vec![builder.advance(&Progress::default(), nfa.starts.clone())];
        let mut numbers = FxHashMap::from_iter([(states[0].clone(), 0)]);
        let mut moves = Vec::new();
        while let Some(from) = states.get(moves.len()).cloned() {
            let mut targets = vec![Vec::new(); symbol_count];
            for &thread in &from.threads {
                if let State::Take { class, next } = nfa.states[thread as usize] {
                    symbols_of[class as usize]
                        .iter()
                        .for_each(|&symbol| targets[symbol].push(next));
                }
            }
            builder.steps += symbol_count;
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
            if states.len() > MAX_STATES || builder.steps > MAX_STEPS {
                return None;
            }
        }
        Some(Self { alphabet, moves, rankings: states.into_iter().map(|s| s.ranking).collect() })
    }
}

impl Builder<'_> {
    /// The progress after one more code point, which has led to the states in `pending`.
    fn advance(&mut self, before: &Progress, mut pending: Vec<u32>) -> Progress {
        self.steps += 1 + before.ranking.len();
        let now = self.steps;
        let (mut threads, mut ended, mut accepted) = (Vec::new(), Vec::new(), Vec::new());
        while let Some(state) = pending.pop() {
            self.steps += 1;
            match self.nfa.states[state as usize] {
                _ if std::mem::replace(&mut self.reached[state as usize], now) == now => {}
                State::Take { .. } => threads.push(state),
                State::Fork(first, second) => pending.extend([first, second]),
                State::Literal { branch, next } => {
                    ended.push(branch);
                    pending.push(next);
                }
                State::Accept(branch) => accepted.push(branch),
                State::Call { .. } | State::Return | State::Dead => {}
            }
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

/// Splits the code points into symbols that no class tells apart. Gives the alphabet, the
/// symbols of each class, and how many symbols there are.
fn partition(nfa: &Nfa) -> (Vec<(u32, u32)>, Vec<Vec<usize>>, usize) {
    let mut edges = vec![(0, None)];
    for (number, class) in nfa.classes.iter().enumerate() {
        let ends = class.ranges().flat_map(|(lo, hi)| [u32::from(lo), u32::from(hi) + 1]);
        edges.extend(ends.map(|at| (at, Some(number))));
    }
    edges.sort();
    let (mut alphabet, mut symbols_of) = (Vec::new(), vec![Vec::new(); nfa.classes.len()]);
    let mut symbols: FxHashMap<Vec<usize>, usize> = FxHashMap::default();
    let mut inside: Vec<usize> = Vec::new();
    for same_place in edges.chunk_by(|a, b| a.0 == b.0) {
        for class in same_place.iter().filter_map(|edge| edge.1) {
            match inside.binary_search(&class) {
                Ok(at) => _ = inside.remove(at),
                Err(at) => inside.insert(at, class),
            }
        }
        if !symbols.contains_key(&inside) {
            inside.iter().for_each(|&class| symbols_of[class].push(symbols.len()));
            symbols.insert(inside.clone(), symbols.len());
        }
        alphabet.push((same_place[0].0, symbols[&inside] as u32));
    }
    (alphabet, symbols_of, symbols.len())
}
