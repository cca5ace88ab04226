//! What follows a backslash.

use super::{Anchor, Node, Parser, Reference, classes, number};
use crate::class::Class;
use crate::syntax::{Key, Parsed};

/// One item of a pattern, before any quantifier.
pub enum Escape {
    Character(char),
    Class(Class),
    Atom(Node),
    /// What takes no quantifier.
    Assertion(Node),
}

impl Parser<'_> {
    /// The rest of the sequence whose backslash is at `start`, outside a class.
    pub(super) fn escape(&mut self, start: usize) -> Parsed<Escape> {
        if let Some(reference) = self.cursor.attempt(|cursor| {
            let is_decimal = cursor.sees("8") || cursor.sees("9");
            let number = (!cursor.sees("0")).then(|| number(cursor))??;
            // Any other number is a character in octal.
            (number < 10 || is_decimal || number <= self.last_group)
                .then(|| Reference { key: Key::Number(number), span: cursor.span_from(start) })
        }) {
            return Ok(Escape::Atom(Node::Backreference(reference, self.flags.case())));
        }
        let before = self.cursor;
        let anchor = |anchor| Escape::Assertion(Node::Anchor(anchor));
        Ok(match self.cursor.bump() {
            Some('A') => anchor(Anchor::Start),
            Some('z') => anchor(Anchor::End),
            Some('Z') => anchor(Anchor::LastLineEnd),
            Some('G') => anchor(Anchor::SearchStart),
            Some('b') => anchor(Anchor::Boundary(classes::word(self.flags.ascii))),
            Some('B') => anchor(Anchor::NoBoundary(classes::word(self.flags.ascii))),
            Some('K') if self.looks > 0 => {
                return Err(self.cursor.error_from(start, "`\\K` cannot stand in a lookaround"));
            }
            Some('K') => Escape::Assertion(Node::Keep),
            Some('R') => Escape::Atom(Node::Newline),
            Some('X') => Escape::Atom(Node::Cluster),
            Some('N') if !self.cursor.sees("{") || self.sees_counts() => {
                Escape::Class(classes::not_newline())
            }
            Some('g') => Escape::Atom(self.after_g(start)?),
            Some('k') => {
                let closer = self.name_opener(&[("<", ">"), ("'", "'"), ("{", "}")]);
                let closer = closer.ok_or_else(|| self.cursor.error_here("expected `<name>`"))?;
                let reference = self.named_reference(closer, start)?;
                Escape::Atom(Node::Backreference(reference, self.flags.case()))
            }
            _ => {
                self.cursor = before;
                self.member_escape(start)?
            }
        })
    }

    /// A sequence that means the same inside a class: a character or a class.
    pub(super) fn member_escape(&mut self, start: usize) -> Parsed<Escape> {
        if self.cursor.peek().is_some_and(|first| first.is_digit(8)) {
            return self.numbered_character(8, 3, start);
        }
        let Some(letter) = self.cursor.bump() else {
            return Err(self.cursor.error_from(start, "nothing follows this backslash"));
        };
        if let Some(class) = classes::named(letter.to_ascii_lowercase(), self.flags.ascii) {
            return Ok(Escape::Class(if letter.is_lowercase() {
                class
            } else {
                class.complement()
            }));
        }
        Ok(Escape::Character(match letter {
            'a' => '\x07',
            'e' => '\x1b',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'p' | 'P' => return self.property(letter == 'P', start).map(Escape::Class),
            'x' if self.cursor.eat("{") => return self.braced_character(16, start),
            'x' => return self.numbered_character(16, 2, start),
            'o' if self.cursor.eat("{") => return self.braced_character(8, start),
            'N' if self.cursor.eat("{U+") => return self.braced_character(16, start),
            'c' => match self.cursor.bump() {
                Some(key @ ' '..='~') => (key.to_ascii_uppercase() as u8 ^ 0x40).into(),
                _ => return Err(self.cursor.error_from(start, "`\\c` takes an ASCII character")),
            },
            'C' => {
                let message = "`\\C`, which would split a character, is not supported";
                return Err(self.cursor.error_from(start, message));
            }
            'A' | 'B' | 'G' | 'K' | 'N' | 'R' | 'X' | 'Z' | 'k' | 'o' | 'z' => {
                return Err(self
                    .cursor
                    .error_from(start, format!("`\\{letter}` means nothing here")));
            }
            _ if letter.is_ascii_alphabetic() => {
                return Err(self.cursor.error_from(start, format!("unknown escape `\\{letter}`")));
            }
            _ => letter,
        }))
    }

    fn sees_counts(&self) -> bool {
        self.cursor.second().is_some_and(|next| next.is_ascii_digit())
    }

    /// `\g1`, `\g{-1}` and `\g{name}` refer back; `\g<1>` and `\g'name'` call.
    fn after_g(&mut self, start: usize) -> Parsed<Node> {
        let closer = self.name_opener(&[("{", "}"), ("<", ">"), ("'", "'")]);
        let reference = match (self.numbered_reference(start)?, closer) {
            (Some(numbered), closer) => {
                self.cursor.close(closer.unwrap_or_default(), start).map(|()| numbered)?
            }
            (None, Some(closer)) => self.named_reference(closer, start)?,
            (None, None) => return Err(self.cursor.error_here("expected a group after `\\g`")),
        };
        Ok(match closer {
            Some(">" | "'") => Node::Call(reference),
            _ => Node::Backreference(reference, self.flags.case()),
        })
    }

    fn braced_character(&mut self, radix: u32, start: usize) -> Parsed<Escape> {
        if !self.cursor.peek().is_some_and(|first| first.is_digit(radix)) {
            return Err(self.cursor.error_here("expected the number of a character"));
        }
        let character = self.numbered_character(radix, usize::MAX, start)?;
        self.cursor.close("}", start).map(|()| character)
    }

    fn numbered_character(&mut self, radix: u32, most: usize, start: usize) -> Parsed<Escape> {
        let digit = || self.cursor.attempt(|cursor| cursor.bump()?.to_digit(radix));
        let number = std::iter::from_fn(digit)
            .take(most)
            .fold(0_u32, |total, digit| total.saturating_mul(radix).saturating_add(digit));
        match char::from_u32(number) {
            Some(character) => Ok(self.spelled(character)),
            None => Err(self.cursor.error_from(start, "no character has this number")),
        }
    }

    /// The rest of `\pL` or `\p{^Greek}`.
    fn property(&mut self, is_negated: bool, start: usize) -> Parsed<Class> {
        let name = if self.cursor.eat("{") {
            let name = self.cursor.eat_while(|next| next != '}');
            self.cursor.close("}", start).map(|()| name.trim())?
        } else {
            let letter = self.cursor.at;
            self.cursor.bump();
            self.cursor.since(letter)
        };
        let Some(class) = classes::property(name.trim_start_matches('^')) else {
            return Err(self
                .cursor
                .error_from(start, format!("unknown Unicode property `{name}`")));
        };
        let class = if self.flags.ignore_case { classes::in_any_case(class) } else { class };
        Ok(if is_negated == name.starts_with('^') { class } else { class.complement() })
    }
}
