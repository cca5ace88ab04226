//! Railroad diagrams of rules, as they were written.

use railroad::{Choice, Comment, Empty, LabeledBox, NonTerminal, Optional, Sequence, Terminal};
use rustc_hash::{FxHashMap, FxHashSet};
use seaway_source::SourceFile;

use crate::program::Program;
use crate::syntax::{Binding, Count, Declaration, Definition, Greed, Key, Kind, Node, Repeat};

/// A label is cut to this many characters.
const MAX_LABEL: usize = 48;

/// The diagram of one rule.
pub struct Diagram {
    /// The rule's name as declared.
    pub name: String,
    /// The name that it has in an [`Explanation`](crate::Explanation).
    pub reported_name: String,
    /// The file and the line that declare it.
    pub place: String,
    /// An `svg` element without styles. Calls have the class `nonterminal`.
    pub svg: String,
}

type Track = Box<dyn railroad::Node>;

impl Program {
    /// A diagram for each rule that the start can reach, in the order that they are declared.
    pub fn diagrams(&self) -> Vec<Diagram> {
        let reached: FxHashSet<_> = self.rules.values().map(|rule| rule.place).collect();
        let mut rules: Vec<_> = self.library.declarations().collect();
        rules.retain(|rule| reached.contains(&(rule.file, rule.declaration.span)));
        let mut candidates: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for Declaration { name, proto, .. } in rules.iter().map(|rule| rule.declaration) {
            proto.iter().for_each(|proto| candidates.entry(proto).or_default().push(name));
        }
        let diagrams = rules.iter().map(|rule| {
            let Declaration { name, display_name, span, definition, .. } = rule.declaration;
            let source = self.library.source(rule.file);
            let body = match definition {
                Definition::Regex(body) | Definition::Token(body) => Artist(source).track(body),
                _ => choice(candidates.get(&**name).into_iter().flatten().map(|name| call(name))),
            };
            let whole: [Track; 3] =
                [Box::new(railroad::SimpleStart), body, Box::new(railroad::SimpleEnd)];
            Diagram {
                name: name.clone(),
                reported_name: display_name.as_ref().unwrap_or(name).clone(),
                place: format!("{}:{}", source.name(), source.line_of(span.start)),
                svg: railroad::Diagram::new(sequence(whole)).to_string(),
            }
        });
        // The library recurses as deeply as a pattern nests.
        stacker::grow(64 << 20, || diagrams.collect())
    }
}

/// Draws the nodes of a file.
#[derive(Clone, Copy)]
struct Artist<'a>(&'a SourceFile<'a>);

impl Artist<'_> {
    fn track(self, node: &Node) -> Track {
        let inside = || node.children().into_iter().map(|child| self.track(child));
        let written = || self.0.text()[node.span.range()].trim();
        match &node.kind {
            Kind::Literal(text, folding) => {
                let adverb = if folding.case { ":i " } else { "" };
                Box::new(Terminal::new(label(&format!("{adverb}{}", crate::quoted(text)))))
            }
            Kind::Class(..) | Kind::Interpolation(..) | Kind::Words(_) => {
                Box::new(Terminal::new(label(written())))
            }
            Kind::Sequence(_) | Kind::Atomic(_) | Kind::Committed(_) => sequence(inside()),
            Kind::Goal(parts) => sequence(parts.iter().rev().map(|part| self.track(part))),
            Kind::Longest(_) => choice(inside()),
            Kind::Ordered(_) => framed("in order", choice(inside())),
            Kind::Conjunction(_) => framed("all of", choice(inside())),
            Kind::Repeat(repeat) => self.repeat(repeat),
            Kind::Scope(binding, body) | Kind::Span(binding, body) => {
                captured(binding, "", self.track(body))
            }
            Kind::Call(binding, called) => match called.name.as_deref() {
                // Significant white space has the span of the atom before it.
                Some("ws") if !written().starts_with("<.ws") && binding.keys.is_empty() => {
                    comment("␣")
                }
                name => captured(binding, name.unwrap_or(""), call(name.unwrap_or("~~"))),
            },
            Kind::Look(look, body) => {
                let sign = if look.is_negated { "not " } else { "" };
                let side = if look.is_behind { "after" } else { "before" };
                framed(&format!("{sign}{side}"), self.track(body))
            }
            _ => comment(written()),
        }
    }

    fn repeat(self, repeat: &Repeat) -> Track {
        let (min, count) = match repeat.count {
            Count::Optional => return Box::new(Optional::new(self.track(&repeat.atom))),
            Count::Range(min @ 0..=1, None) => (min, None),
            Count::Range(min, None) => (min, Some(format!("{min} or more"))),
            Count::Range(min, Some(max)) if min == max => (min, Some(format!("{min} times"))),
            Count::Range(min, Some(max)) => (min, Some(format!("{min} to {max}"))),
            Count::Computed(..) => (1, Some("as computed".to_owned())),
        };
        let notes = [
            count.as_deref(),
            (repeat.greed == Some(Greed::Frugal)).then_some("frugal"),
            repeat.allows_trailing.then_some("may trail"),
        ];
        let separator = repeat.separator.iter().map(|separator| self.track(separator));
        let back = sequence(separator.chain(notes.into_iter().flatten().map(comment)));
        let rounds = Box::new(railroad::Repeat::new(self.track(&repeat.atom), back));
        if min == 0 { Box::new(Optional::new(rounds)) } else { rounds }
    }
}

/// A track in a frame with the keys that it is kept under, apart from the name of its rule.
fn captured(binding: &Binding, rule: &str, track: Track) -> Track {
    let keys = binding.keys.iter().filter_map(|key| match key {
        Key::Number(number) => Some(format!("${number}")),
        Key::Name(name) => (name != rule).then(|| format!("$<{name}>")),
    });
    let keys = keys.collect::<Vec<_>>().join(" ");
    if keys.is_empty() { track } else { framed(&keys, track) }
}

fn sequence(steps: impl IntoIterator<Item = Track>) -> Track {
    match <[Track; 1]>::try_from(Vec::from_iter(steps)) {
        Ok([only]) => only,
        Err(steps) if steps.is_empty() => Box::new(Empty),
        Err(steps) => Box::new(Sequence::new(steps)),
    }
}

fn choice(branches: impl Iterator<Item = Track>) -> Track {
    Box::new(Choice::new(branches.collect()))
}

fn call(name: &str) -> Track {
    Box::new(NonTerminal::new(name.to_owned()))
}

fn framed(title: &str, track: Track) -> Track {
    Box::new(LabeledBox::new(track, comment(title)))
}

fn comment(text: &str) -> Track {
    Box::new(Comment::new(label(text)))
}

/// A text on one line, and not too long.
fn label(text: &str) -> String {
    let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_LABEL) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
