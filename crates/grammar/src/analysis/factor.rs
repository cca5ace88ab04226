//! Turns an ordered alternation into a trie: `ab|cd|ae` becomes `a[b|e]|cd`. A branch only moves
//! past those that cannot start as it does, so the order of matches stays.

use rustc_hash::FxHashMap;

use super::simplify::{character, joined_choice, sequence};
use crate::class::Class;
use crate::program::Expr;

/// A trie forks no more often than this on the way to any word, so that it does not nest deeply.
const MAX_DEPTH: usize = 32;

/// What is left of a branch.
struct Rest {
    /// The next one last.
    steps: Vec<Expr>,
    /// How many bytes of the next step have been taken, if it is a text.
    taken: usize,
}

pub fn factor(branches: Vec<Expr>) -> Expr {
    trie(branches.into_iter().map(Rest::new).collect(), 0)
}

fn trie(branches: Vec<Rest>, depth: usize) -> Expr {
    let mut groups: Vec<Vec<Rest>> = Vec::new();
    // The groups that a branch may still join, by their first character. No two of these meet.
    let mut open: FxHashMap<Class, usize> = FxHashMap::default();
    let mut has_classes = false;
    for branch in branches {
        let first = branch.first().filter(|_| depth < MAX_DEPTH);
        if let Some(&group) = first.as_ref().and_then(|first| open.get(first)) {
            groups[group].push(branch);
            continue;
        }
        has_classes |= first.as_ref().is_some_and(|first| first.single().is_none());
        if first
            .as_ref()
            .is_none_or(|first| has_classes && open.keys().any(|known| first.meets(known)))
        {
            open.clear();
        }
        open.extend(first.map(|first| (first, groups.len())));
        groups.push(vec![branch]);
    }
    joined_choice(groups.into_iter().map(|group| shared(group, depth)).collect())
}

/// Matches once what all of some branches start with.
fn shared(mut group: Vec<Rest>, depth: usize) -> Expr {
    if group.len() == 1 {
        return group.remove(0).finish();
    }
    let mut steps = Vec::new();
    while let Some(first) = group[0].first()
        && group.iter().all(|branch| branch.first().as_ref() == Some(&first))
    {
        group.iter_mut().for_each(Rest::advance);
        steps.push(character(first));
    }
    steps.push(trie(group, depth + 1));
    sequence(steps, true)
}

impl Rest {
    fn new(branch: Expr) -> Self {
        let mut steps = if let Expr::Sequence(steps) = branch { steps } else { vec![branch] };
        steps.reverse();
        Self { steps, taken: 0 }
    }

    fn first(&self) -> Option<Class> {
        match self.steps.last()? {
            Expr::Text(text) => text[self.taken..].chars().next().map(Class::only),
            Expr::Class(class) => Some(class.clone()),
            _ => None,
        }
    }

    fn advance(&mut self) {
        if let Some(Expr::Text(text)) = self.steps.last() {
            self.taken = text.ceil_char_boundary(self.taken + 1);
            if self.taken < text.len() {
                return;
            }
        }
        self.steps.pop();
        self.taken = 0;
    }

    fn finish(mut self) -> Expr {
        if let Some(Expr::Text(text)) = self.steps.last_mut() {
            text.drain(..self.taken);
        }
        self.steps.reverse();
        sequence(self.steps, true)
    }
}
