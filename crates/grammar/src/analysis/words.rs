//! Alternations of plain words, which become a trie and need no automaton.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::class::Class;
use crate::program::Expr;

/// Matches the longest of some branches first, if each is a word.
pub fn longest_first(branches: &[Expr]) -> Option<Expr> {
    let mut letters = Letters::default();
    let mut words = Vec::new();
    for branch in branches {
        let mut word = String::new();
        letters.spell(branch, &mut word)?;
        words.push((word, branch));
    }
    letters.are_distinct().then_some(())?;
    words.sort_by(|a, b| a.0.cmp(&b.0));
    words.dedup_by(|a, b| a.0 == b.0);
    let trie = letters.trie(&words.iter().map(|word| &*word.0).collect::<Vec<_>>(), 0);
    words.sort_by_key(|word| Reverse(word.0.len()));
    let plain = Expr::Choice(words.into_iter().map(|word| word.1.clone()).collect());
    Some(Expr::Shortcut(Box::new([trie, plain])))
}

/// What each letter matches. Under `:i` that is a class, whose first member stands for it.
#[derive(Default)]
struct Letters(BTreeMap<char, Class>);

impl Letters {
    /// Adds the letters of a word. Anything but one literal gives nothing.
    fn spell(&mut self, branch: &Expr, word: &mut String) -> Option<()> {
        match branch {
            Expr::Text(text) => text.chars().try_for_each(|letter| self.add(letter, None, word)),
            Expr::Literal(body) => match &**body {
                Expr::Named(_, steps) => steps.children().try_for_each(|step| match step {
                    Expr::Class(class) => self.add(class.ranges().next()?.0, Some(class), word),
                    _ => None,
                }),
                text => self.spell(text, word),
            },
            Expr::Sequence(steps) if steps.len() == 1 => self.spell(&steps[0], word),
            _ => None,
        }
    }

    fn add(&mut self, letter: char, class: Option<&Class>, word: &mut String) -> Option<()> {
        word.push(letter);
        let new = || class.cloned().unwrap_or_else(|| Class::of([letter]));
        let known = self.0.entry(letter).or_insert_with(new);
        class.map_or(known.single().is_some(), |class| class == known).then_some(())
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
        let steps = shared.chars().map(|letter| Expr::Class(self.0[&letter].clone()));
        Expr::Sequence(steps.chain([Expr::Choice(tails.collect())]).collect())
    }
}
