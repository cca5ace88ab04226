//! Alternations of plain words, which become a trie and need no automaton.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::simplify::{character, sequence};
use crate::class::Class;
use crate::program::{Expr, Goal};

/// A word that can be spelled in more ways than this, with ligatures, is left to an automaton.
const MAX_SPELLINGS: usize = 256;

/// Matches the longest of some branches first, if each is a word.
pub fn longest_first(branches: &[Expr], goal: Goal) -> Option<Expr> {
    let mut letters = Letters::default();
    let mut words = Vec::new();
    for branch in branches {
        let mut spellings = vec![String::new()];
        letters.spell(literal(branch)?, &mut spellings)?;
        words.extend(spellings.into_iter().map(|word| (word, branch)));
    }
    letters.are_distinct().then_some(())?;
    words.sort_by(|a, b| a.0.cmp(&b.0));
    words.dedup_by(|a, b| a.0 == b.0);
    let trie = letters.trie(&words.iter().map(|word| &*word.0).collect::<Vec<_>>(), 0);
    if goal != Goal::Parse {
        // No failure of a search is explained.
        return Some(trie);
    }
    words.sort_by_key(|word| Reverse(word.0.chars().count()));
    let plain = Expr::Choice(words.into_iter().map(|word| word.1.clone()).collect());
    Some(Expr::Shortcut(Box::new([trie, plain])))
}

/// The body of a branch that is one literal and nothing else.
pub fn literal(branch: &Expr) -> Option<&Expr> {
    match branch {
        Expr::Literal(body) => Some(body),
        Expr::Sequence(steps) if steps.len() == 1 => literal(&steps[0]),
        _ => None,
    }
}

/// What each letter matches. Under `:i` that is a class, whose first member stands for it.
#[derive(Default)]
struct Letters(FxHashMap<char, Class>);

impl Letters {
    /// Adds a part of a literal to each spelling of what comes before it.
    fn spell(&mut self, part: &Expr, spellings: &mut Vec<String>) -> Option<()> {
        match part {
            Expr::Text(text) => text.chars().try_for_each(|c| self.add(&Class::only(c), spellings)),
            Expr::Class(class) => self.add(class, spellings),
            Expr::Named(..) | Expr::Sequence(_) => {
                part.children().try_for_each(|step| self.spell(step, spellings))
            }
            Expr::Either(ways) => {
                let before = std::mem::take(spellings);
                for way in ways {
                    let mut longer = before.clone();
                    self.spell(way, &mut longer)?;
                    spellings.append(&mut longer);
                }
                (spellings.len() <= MAX_SPELLINGS).then_some(())
            }
            _ => None,
        }
    }

    fn add(&mut self, class: &Class, spellings: &mut [String]) -> Option<()> {
        let (letter, _) = class.ranges().next()?;
        for word in spellings {
            word.push(letter);
        }
        (self.0.entry(letter).or_insert_with(|| class.clone()) == class).then_some(())
    }

    fn are_distinct(&self) -> bool {
        let mut ranges: Vec<_> = self.0.values().flat_map(Class::ranges).collect();
        ranges.sort_unstable();
        ranges.windows(2).all(|pair| pair[0].1 < pair[1].0)
    }

    /// Matches the longest of some sorted words first, reading what they share only once. They
    /// all agree on their first `known` bytes.
    fn trie(&self, words: &[&str], known: usize) -> Expr {
        let (first, last) = (&words[0][known..], &words[words.len() - 1][known..]);
        let shared = first.chars().zip(last.chars()).take_while(|(a, b)| a == b);
        let shared: String = shared.map(|(letter, _)| letter).collect();
        let known = known + shared.len();
        let groups = words.chunk_by(|a, b| a[known..].chars().next() == b[known..].chars().next());
        let tails = groups.rev().map(|group| match group[0].len() == known {
            true => Expr::EMPTY,
            false => crate::with_stack(|| self.trie(group, known)),
        });
        let steps = shared.chars().map(|letter| character(self.0[&letter].clone()));
        let rest = (words.len() > 1).then(|| Expr::Choice(tails.collect()));
        sequence(steps.chain(rest).collect(), true)
    }
}
