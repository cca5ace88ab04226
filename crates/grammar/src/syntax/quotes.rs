//! Quoted strings, and the escapes that name characters.

use super::cursor::{Cursor, is_word, starts_name};
use super::{Binary, Key, Parsed, Unary, Value};

/// What the text between two quotes may hold.
#[derive(Clone, Copy, PartialEq)]
enum Escapes {
    None,
    /// A backslash before itself or a quote.
    Quotes,
    /// Every escape, and variables.
    All,
}

fn quoting(opener: char) -> Option<(&'static str, Escapes)> {
    Some(match opener {
        '\'' => ("'", Escapes::Quotes),
        '‘' => ("’", Escapes::Quotes),
        '‚' | '’' => ("’‘", Escapes::Quotes),
        '"' => ("\"", Escapes::All),
        '“' => ("”", Escapes::All),
        '„' | '”' => ("”“", Escapes::All),
        '｢' => ("｣", Escapes::None),
        _ => return None,
    })
}

impl Cursor<'_> {
    pub fn sees_quote(&self) -> bool {
        self.peek().and_then(quoting).is_some()
    }

    /// If a string that can hold code starts here, the characters that end it.
    pub fn interpolating_closers(&self) -> Option<&'static str> {
        let (closers, escapes) = quoting(self.peek()?)?;
        (escapes == Escapes::All).then_some(closers)
    }

    /// The string that starts here: a [`Value::Text`] unless it interpolates.
    pub fn string(&mut self) -> Parsed<Value> {
        let start = self.at;
        let Some((closers, escapes)) = self.bump().and_then(quoting) else {
            return Err(self.error_from(start, "expected a string"));
        };
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            if escapes == Escapes::All
                && let Some(value) = self.interpolated()?
            {
                parts.extend([Value::Text(std::mem::take(&mut text)), value]);
                continue;
            }
            match self.bump() {
                None => return Err(self.error_from(start, "this string never ends")),
                Some(next) if closers.contains(next) => break,
                Some('\\') if escapes == Escapes::All => text += &self.string_escape()?,
                Some('\\') if escapes == Escapes::Quotes => {
                    let is_escaped = |&next: &char| next == '\\' || closers.contains(next);
                    text.push(self.attempt(|c| c.bump().filter(is_escaped)).unwrap_or('\\'));
                }
                // A file's line ends are not part of its meaning.
                Some('\r') if self.sees("\n") => {}
                Some(next) => text.push(next),
            }
        }
        parts.push(Value::Text(text));
        Ok(concatenation(parts))
    }

    /// A variable or a capture, with the cursor at its `$`.
    pub fn variable(&mut self) -> Option<Value> {
        self.attempt(|cursor| {
            let start = cursor.at;
            cursor.eat("$").then_some(())?;
            if let Some(key) = cursor.key() {
                return Some(Value::Capture(key));
            } else if cursor.eat("/") {
                return Some(cursor.named_key().map_or(Value::SoFar, Value::Capture));
            }
            cursor.eat("*");
            cursor.name()?;
            Some(Value::Variable(cursor.since(start).to_owned()))
        })
    }

    /// The `0` of `$0` or the `<name>` of `$<name>`.
    pub fn key(&mut self) -> Option<Key> {
        let number = |number| Key::Number(u32::try_from(number).unwrap_or(u32::MAX));
        self.digits(10).map(number).or_else(|| self.named_key())
    }

    fn named_key(&mut self) -> Option<Key> {
        self.attempt(|cursor| {
            cursor.eat("<").then_some(())?;
            let name = cursor.eat_while(|next| next != '>' && !next.is_whitespace());
            (!name.is_empty() && cursor.eat(">")).then(|| Key::Name(name.to_owned()))
        })
    }

    /// The characters of `\x`, `\o` or `\c`, with the cursor after that letter.
    pub fn numbered_characters(&mut self, letter: char) -> Parsed<String> {
        let start = self.at;
        if !self.eat("[") {
            return self.numbered_character(letter, false).map(String::from);
        }
        let mut text = String::new();
        loop {
            self.eat_while(char::is_whitespace);
            text.push(self.numbered_character(letter, true)?);
            self.eat_while(char::is_whitespace);
            if !self.eat(",") {
                return self.close("]", start).map(|()| text);
            }
        }
    }

    fn numbered_character(&mut self, letter: char, is_bracketed: bool) -> Parsed<char> {
        let start = self.at;
        let number = match letter {
            'x' => self.digits(16),
            'o' => self.digits(8),
            _ if is_bracketed && self.peek().is_some_and(starts_name) => {
                let name = self.eat_while(|next| next != ',' && next != ']').trim();
                let unknown = || self.error_from(start, format!("no character is named `{name}`"));
                return unicode_names2::character(name).ok_or_else(unknown);
            }
            _ => self.integer().or_else(|| {
                let control = self.attempt(|c| c.bump().filter(|next| ('?'..='Z').contains(next)));
                control.map(|letter| i64::from(letter as u8 ^ 0x40))
            }),
        };
        let number = number.ok_or_else(|| self.error_here("expected the number of a character"))?;
        let character = u32::try_from(number).ok().and_then(char::from_u32);
        character.ok_or_else(|| self.error_from(start, "no character has this number"))
    }

    fn string_escape(&mut self) -> Parsed<String> {
        let start = self.at - 1;
        let letter = self.bump();
        match (letter, letter.and_then(control_character)) {
            (Some(letter @ ('x' | 'o' | 'c')), _) => self.numbered_characters(letter),
            (_, Some(control)) => Ok(control.into()),
            (Some(other), _) if !is_word(other) => Ok(other.into()),
            _ => Err(self.error_from(start, format!("unknown escape `{}`", self.since(start)))),
        }
    }

    fn interpolated(&mut self) -> Parsed<Option<Value>> {
        if self.sees("{") {
            return self.block_value().map(Some);
        }
        let Some(variable) = self.variable() else { return Ok(None) };
        let mut ahead = *self;
        let is_call = ahead.eat(".") && ahead.identifier().is_some() && ahead.sees("(");
        let is_subscript = matches!(self.peek(), Some('[' | '(' | '<' | '{'));
        Ok(Some(if is_call || is_subscript { Value::Raku } else { variable }))
    }
}

/// The character that a backslash and this letter stand for.
pub fn control_character(letter: char) -> Option<char> {
    let at = "0abefnrt".find(letter)?;
    Some(b"\0\x07\x08\x1b\x0c\n\r\t"[at].into())
}

/// Joins the parts of a string as a balanced tree, so that many parts do not nest deeply.
fn concatenation(mut parts: Vec<Value>) -> Value {
    if parts.len() > 1 {
        let right = parts.split_off(parts.len() / 2);
        return Value::binary(Binary::Concatenate, concatenation(parts), concatenation(right));
    }
    match parts.pop() {
        Some(text @ Value::Text(_)) => text,
        other => Value::unary(Unary::ToText, other.unwrap_or(Value::Raku)),
    }
}
