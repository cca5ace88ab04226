//! Prints a match for people and as JSON. Neither printer recurses.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use seaway_grammar::Tag;

use super::{Key, Match};

/// How many characters an outline shows of a match that has captures.
const MAX_SHOWN: usize = 60;
/// An outline is indented no deeper than this; deeper lines give their depth as a number.
const MAX_INDENT: usize = 40;

/// What is still to be written of a match in JSON.
enum Part<'a, 't> {
    Text(&'static str),
    Name(&'a str),
    Match(Match<'a, 't>),
}

impl<'a, 't> Match<'a, 't> {
    /// Writes it as one line of JSON, with no newline: `from` and `to` in code points, `list` and
    /// `named` shaped as Raku shapes them, `text` if it has neither, and the `rule` that made it.
    pub fn write_json(self, out: &mut impl Write) -> io::Result<()> {
        let (text, mut pending) = (self.tree.body(), vec![Part::Match(self)]);
        while let Some(part) = pending.pop() {
            match part {
                Part::Text(text) => out.write_all(text.as_bytes())?,
                Part::Name(name) => serde_json::to_writer(&mut *out, name)?,
                Part::Match(node) => {
                    let range = node.record.range();
                    for (label, offset) in [("{\"from\":", range.start), (",\"to\":", range.end)] {
                        out.write_all(label.as_bytes())?;
                        serde_json::to_writer(
                            &mut *out,
                            &self.tree.places.at(text, offset).code_points,
                        )?;
                    }
                    if let Some(rule) = node.rule() {
                        out.write_all(b",\"rule\":")?;
                        serde_json::to_writer(&mut *out, rule)?;
                    }
                    if node.children().next().is_none() {
                        out.write_all(b",\"text\":")?;
                        serde_json::to_writer(&mut *out, node.as_str())?;
                    }
                    let height = pending.len();
                    node.list_captures(&mut pending);
                    pending[height..].reverse();
                }
            }
        }
        Ok(())
    }

    fn list_captures(self, parts: &mut Vec<Part<'a, 't>>) {
        let (mut numbered, mut has_names) = (0, false);
        for (key, is_list) in self.shape() {
            let mut matches = self.all(key).peekable();
            if !is_list && matches.peek().is_none() {
                continue;
            }
            match key {
                Key::Number(number) => {
                    parts.push(Part::Text(if numbered == 0 { ",\"list\":[" } else { "," }));
                    parts.extend((numbered..number).map(|_| Part::Text("null,")));
                    numbered = number + 1;
                }
                Key::Name(name) => {
                    parts.extend((std::mem::take(&mut numbered) > 0).then_some(Part::Text("]")));
                    let opening =
                        if std::mem::replace(&mut has_names, true) { "," } else { ",\"named\":{" };
                    parts.extend([Part::Text(opening), Part::Name(name), Part::Text(":")]);
                }
            }
            parts.extend(is_list.then_some(Part::Text("[")));
            for (index, child) in matches.take(if is_list { usize::MAX } else { 1 }).enumerate() {
                parts.extend(
                    (index > 0).then_some(Part::Text(",")).into_iter().chain([Part::Match(child)]),
                );
            }
            parts.extend(is_list.then_some(Part::Text("]")));
        }
        parts.push(Part::Text(match (has_names, numbered) {
            (true, _) => "}}",
            (false, 0) => "}",
            _ => "]}",
        }));
    }
}

impl fmt::Display for Match<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown =
            |node: Match| if node.children().next().is_some() { MAX_SHOWN } else { usize::MAX };
        Quoted(self.as_str(), shown(*self)).fmt(f)?;
        let mut open = vec![self.children()];
        while let Some(siblings) = open.last_mut() {
            let Some(node) = siblings.next() else {
                open.pop();
                continue;
            };
            let (indent, text) = (Indent(open.len()), Quoted(node.as_str(), shown(node)));
            write!(f, "\n{indent}{} => {text}", Label(node.tag()))?;
            open.push(node.children());
        }
        Ok(())
    }
}

/// The keys that a match is kept under, and the candidate that made it.
pub(super) struct Label<'a>(pub &'a Tag);

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, key) in self.0.keys.iter().enumerate() {
            write!(f, "{}{key}", if index > 0 { ", " } else { "" })?;
        }
        let rule = self.0.rule.as_deref().unwrap_or_default();
        f.write_str(rule.find(':').map_or("", |colon| &rule[colon..]))
    }
}

/// The start of a line at some depth.
pub(super) struct Indent(pub usize);

impl fmt::Display for Indent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:1$}", "", 2 * self.0.min(MAX_INDENT))?;
        if self.0 > MAX_INDENT { write!(f, "[{}] ", self.0) } else { Ok(()) }
    }
}

/// A text on one line, cut to a number of characters.
pub(super) struct Quoted<'t>(pub &'t str, pub usize);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.0.chars();
        f.write_char('｢')?;
        for character in characters.by_ref().take(self.1) {
            match character.is_control() {
                true => character.escape_debug().fmt(f)?,
                false => f.write_char(character)?,
            }
        }
        f.write_str(if characters.next().is_some() { "…｣" } else { "｣" })
    }
}
