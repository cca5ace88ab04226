//! Notices a Raku pattern that was written as if it were Perl's, and gives the Raku spelling.

use seaway_source::{Diagnostic, Span};

use super::cursor::is_word;
use super::pattern::Parser;
use super::{Kind, Node, Parsed};

/// How many warnings one pattern gets.
const MAX_WARNINGS: usize = 3;

impl Parser<'_> {
    /// Refuses a `{3}` or a `{2,5}` after an atom, which Raku would run as code.
    pub fn refuse_perl_count(&mut self, atom: &Node) -> Parsed<()> {
        let mut ahead = self.cursor;
        let is_spaced = !ahead.eat_while(|next| next == ' ').is_empty();
        let start = ahead.at;
        if !ahead.eat("{") || matches!(atom.kind, Kind::Block(_)) {
            return Ok(());
        }
        let inside = ahead.eat_while(|next| next.is_ascii_digit() || next == ',');
        if !ahead.eat("}") || !inside.contains(|c: char| c.is_ascii_digit()) {
            return Ok(());
        }
        let count = match inside.split_once(',') {
            None => inside.to_owned(),
            Some(("", max)) => format!("0..{max}"),
            Some((min, "")) => format!("{min}..*"),
            Some((min, max)) => format!("{min}..{max}"),
        };
        let written = self.cursor.within(atom.span).rest();
        let message = format!("`{{{inside}}}` is a block of code, not a count");
        let help = format!("Raku writes this as `{written} ** {count}`");
        if is_spaced && !inside.contains(',') {
            self.warn(ahead.span_from(start), message, help);
            return Ok(());
        }
        Err(ahead.error_from(start, message).with_help(help))
    }

    /// Warns of the one space between two bare words, such as `hello world`.
    pub fn check_space(&mut self, start: usize) {
        let before = self.cursor.before();
        let earlier = before[..start].trim_end_matches(is_word);
        let is_bare = earlier.len() < start && !earlier.ends_with(['\\', ':', '$', '.', '^']);
        let first = &before[earlier.len()..start];
        let second = self.cursor.rest().split(|next| !is_word(next)).next().unwrap_or_default();
        let is_count = earlier.trim_end_matches([' ', '?', '!', ':']).ends_with("**");
        // Single letters stand apart for legibility, as in `a b*`.
        let is_prose = first.chars().count().max(second.chars().count()) > 1;
        if is_bare && is_prose && !is_count && !second.is_empty() && &before[start..] == " " {
            let help = format!("to match one, write `'{first} {second}'`; else leave it out");
            self.warn(self.cursor.span_from(start), "a space in a pattern matches nothing", help);
        }
    }

    /// Warns of a group that looks like a class: `[^a]`, or `[ae]` with nothing to group for.
    pub fn check_group(&mut self, start: usize) {
        let group = self.cursor.since(start);
        let inside = &group[1..group.len() - 1];
        let follows = self.cursor.rest().trim_start();
        let is_needed = follows.starts_with(['*', '+', '?', ':'])
            || self.cursor.before()[..start].trim_end().ends_with(['=', '%', '~']);
        let class = match inside.strip_prefix('^') {
            Some(members) if members.is_empty() || members.starts_with('^') => return,
            Some(members) if members.contains([' ', '|']) => return,
            Some(members) => format!("<-[{members}]>"),
            None if is_needed || !inside.chars().all(is_word) => return,
            None if inside.chars().count() < 2 => return,
            None => format!("<[{inside}]>"),
        };
        let help = format!("Raku writes a class as `{class}`");
        self.warn(self.cursor.span_from(start), "square brackets only group", help);
    }

    /// Warns of a comment that takes the end of a pattern of one line. The cursor is at the end.
    pub fn check_comment(&mut self, pattern: usize) {
        if let Some(start) = self.cursor.last_comment
            && !self.cursor.since(pattern).contains('\n')
        {
            let message = "`#` makes a comment of the rest of the pattern";
            self.warn(self.cursor.span_from(start), message, "to match it, write `'#'`".into());
        }
    }

    /// What to write instead, if the sign at the cursor belongs to a construct of Perl's.
    pub fn perl_spelling(&self) -> Option<String> {
        let before = self.cursor.before();
        if before.ends_with('(') && self.cursor.sees("?") {
            return Some("this is Perl's notation, which `-P` or `:Perl5` reads".to_owned());
        }
        // A class has no white space, so the search ends there.
        let word = before.rsplit(char::is_whitespace).next().filter(|_| self.closer == "]")?;
        let (_, inside) = word.rsplit_once('[')?;
        let (rest, _) = self.cursor.rest().split(char::is_whitespace).next()?.split_once(']')?;
        let members = format!("{inside}{rest}");
        let (sign, members) = members.strip_prefix('^').map_or(("", &*members), |m| ("-", m));
        let ends = members.trim_matches('-');
        let hyphen = if ends.len() < members.len() { r"\-" } else { "" };
        Some(format!("Raku writes a class as `<{sign}[{}{hyphen}]>`", ends.replace('-', "..")))
    }

    fn warn(&mut self, span: Span, message: impl Into<String>, help: String) {
        if let Some(warnings) = self.warnings.as_mut().filter(|all| all.len() < MAX_WARNINGS) {
            let place = self.cursor.locate(span);
            warnings.push(Diagnostic::warning(message).at(place).with_help(help));
        }
    }
}
