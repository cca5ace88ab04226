//! The numbers of positional captures, and the shape of a scope's match.

use std::collections::BTreeMap;

use super::{Binding, Count, Key, Kind, Node};

/// The keys that a scope's match may have, in order, and whether each holds a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape(pub Vec<(Key, bool)>);

impl Shape {
    /// The shape of the scope whose pattern is `body`.
    pub(crate) fn of(body: &Node) -> Self {
        Self(lists(body).into_iter().map(|(key, is_list)| (key.clone(), is_list)).collect())
    }

    /// Whether the key holds a list, if the scope has it at all.
    pub fn is_list(&self, key: &Key) -> Option<bool> {
        self.0.binary_search_by(|(known, _)| known.cmp(key)).ok().map(|at| self.0[at].1)
    }
}

fn lists(node: &Node) -> BTreeMap<&Key, bool> {
    fn own(binding: &Binding) -> BTreeMap<&Key, bool> {
        binding.keys.iter().map(|key| (key, binding.is_list)).collect()
    }
    let mut found = match &node.kind {
        Kind::Scope(binding, _) | Kind::Call(binding, _) => return own(binding),
        Kind::Look(..) => return BTreeMap::new(),
        Kind::Perl(pattern) => {
            return pattern.groups.iter().flatten().map(|k| (k, false)).collect();
        }
        Kind::Span(binding, _) => own(binding),
        _ => BTreeMap::new(),
    };
    let is_choice = matches!(node.kind, Kind::Longest(_) | Kind::Ordered(_));
    let repeats = matches!(&node.kind, Kind::Repeat(r) if !matches!(r.count, Count::Optional));
    for (key, is_list) in node.children().into_iter().flat_map(lists) {
        found
            .entry(key)
            .and_modify(|known| *known |= is_list || !is_choice)
            .or_insert(is_list || repeats);
    }
    found
}

/// Gives each `( ... )` without a name the next number in its scope.
pub fn number(node: &mut Node, next: &mut u32) {
    match &mut node.kind {
        Kind::Scope(binding, body) => {
            if binding.keys.is_empty() {
                binding.keys.push(Key::Number(*next));
            }
            continue_after(binding, next);
            number(body, &mut 0);
        }
        Kind::Call(binding, _) => continue_after(binding, next),
        Kind::Span(binding, body) => {
            continue_after(binding, next);
            number(body, next);
        }
        Kind::Longest(branches) | Kind::Ordered(branches) => {
            let first = *next;
            for branch in branches {
                let mut own = first;
                number(branch, &mut own);
                *next = own.max(*next);
            }
        }
        Kind::Sequence(all) | Kind::Conjunction(all) => {
            all.iter_mut().for_each(|n| number(n, next))
        }
        Kind::Goal(parts) => parts.iter_mut().for_each(|part| number(part, next)),
        Kind::Repeat(repeat) => {
            number(&mut repeat.atom, next);
            repeat.separator.iter_mut().for_each(|separator| number(separator, next));
        }
        Kind::Atomic(body) | Kind::Committed(body) => number(body, next),
        _ => {}
    }
}

fn continue_after(binding: &Binding, next: &mut u32) {
    if let Some(Key::Number(number)) = binding.keys.last() {
        *next = number + 1;
    }
}
