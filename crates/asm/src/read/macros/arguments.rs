//! The arguments of a macro call or an `.irp`, which GNU as and llvm-mc part in different places.
//!
//! Both drop most white space from an argument, and `.ifc` or a string can tell which.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};

/// Whose rules hold.
#[derive(Clone, Copy)]
pub struct Rules {
    pub gnu: bool,
    /// Whether `.altmacro` is in force.
    pub alternate: bool,
}

impl Rules {
    /// Takes one argument, but not the comma after it.
    pub fn argument(self, text: &mut Cursor, host: &mut dyn Host) -> Result<String> {
        match text.peek() {
            b'%' if self.alternate => {
                text.advance(1);
                Ok(text.constant(host)?.to_string())
            }
            b'<' if self.alternate && self.gnu => gnu_bracketed(text),
            b'<' if self.alternate => Ok(llvm_bracketed(text).unwrap_or_else(|| llvm_plain(text))),
            b'"' if self.gnu => Ok(gnu_string(text, self.alternate)),
            _ if self.gnu => Ok(gnu_plain(text, self.alternate)),
            _ => Ok(llvm_plain(text)),
        }
    }

    /// Takes the `name=` before an argument, if there is one.
    pub fn keyword<'t>(self, text: &mut Cursor<'t>) -> Option<&'t str> {
        let mut ahead = *text;
        let name = ahead.word();
        let is_keyword = !name.is_empty() && ahead.peek_ahead(1) != b'=' && ahead.eat(b'=');
        if !is_keyword || self.gnu && self.alternate {
            return None;
        }
        *text = ahead;
        Some(name)
    }

    /// Takes the text up to the end of the statement, or with `to_comma` up to a comma before that.
    pub fn rest(self, to_comma: bool, text: &mut Cursor) -> String {
        let mut lexemes = Lexemes::new(text);
        while !(lexemes.text.at_end() || to_comma && lexemes.text.peek() == b',') {
            lexemes.take(if self.gnu { lexemes.gnu_gap() } else { lexemes.gap() });
        }
        lexemes.value
    }
}

/// Gathers lexemes into a value.
struct Lexemes<'c, 't> {
    text: &'c mut Cursor<'t>,
    value: String,
    /// The last lexeme, and where it ends.
    last: &'t str,
    end: usize,
}

impl<'c, 't> Lexemes<'c, 't> {
    fn new(text: &'c mut Cursor<'t>) -> Self {
        Self { value: String::new(), last: "", end: text.offset(), text }
    }

    fn skip(&mut self) -> &'t str {
        let whole = self.text.text();
        let start = self.text.offset();
        self.end = whole.ceil_char_boundary(start + self.text.lexeme_length());
        self.last = &whole[start..self.end];
        self.text.advance(self.end - start);
        self.last
    }

    fn take(&mut self, gap: &str) {
        let lexeme = self.skip();
        self.value.extend([gap, lexeme]);
    }

    /// The white space and comments before the next lexeme.
    fn gap(&self) -> &'t str {
        &self.text.text()[self.end..self.text.offset()]
    }

    /// What GNU as leaves of that: one space, where two words or strings would run together.
    fn gnu_gap(&self) -> &'static str {
        let is_wordy =
            |byte: u8| byte.is_ascii_alphanumeric() || byte >= 0x80 || b"_.$\"'".contains(&byte);
        let is_kept = self.text.offset() > self.end
            && self.last.bytes().next().is_some_and(is_wordy)
            && (is_wordy(self.text.peek()) || self.text.peek() == b'\\');
        if is_kept { " " } else { "" }
    }
}

fn unquoted(lexeme: &str) -> &str {
    lexeme.strip_prefix('"').map_or(lexeme, |rest| rest.strip_suffix('"').unwrap_or(rest))
}

/// Outside round brackets it ends at a comma, or at a gap with no operator beside it. Strings lose
/// their quotes.
fn llvm_plain(text: &mut Cursor) -> String {
    let is_operator =
        |lexeme: &[u8]| lexeme.first().is_some_and(|byte| b"+-*/&|^<>=!~".contains(byte));
    let mut lexemes = Lexemes::new(text);
    let mut depth = 0usize;
    while !lexemes.text.at_end() {
        let gap = lexemes.gap();
        let is_joined = || is_operator(lexemes.last.as_bytes()) || is_operator(lexemes.text.rest());
        if depth == 0 && (lexemes.text.peek() == b',' || !gap.is_empty() && !is_joined()) {
            break;
        }
        let lexeme = lexemes.skip();
        lexemes.value.extend([if depth > 0 { gap } else { "" }, unquoted(lexeme)]);
        match lexeme {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    lexemes.value
}

/// `<text>`, up to the first `>` of the line that no `!` protects.
fn llvm_bracketed(text: &mut Cursor) -> Option<String> {
    let mut value = String::new();
    let mut characters = text.text()[text.offset()..].char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\n' | '\r') => return None,
            (_, '!') => value.push(characters.next()?.1),
            (at, '>') => {
                text.advance(at + 1);
                return Some(value);
            }
            (_, character) => value.push(character),
        }
    }
}

/// It ends at any comma, or outside brackets at a gap that is kept.
fn gnu_plain(text: &mut Cursor, alternate: bool) -> String {
    let mut lexemes = Lexemes::new(text);
    let mut depth = 0usize;
    while !lexemes.text.at_end() {
        let gap = lexemes.gnu_gap();
        match lexemes.text.peek() {
            b',' => break,
            b'<' if alternate => break,
            _ if depth == 0 && !gap.is_empty() => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        lexemes.take(gap);
    }
    lexemes.value
}

/// A string, in which `""` is a quote. After `.altmacro` it keeps its quotes, and `!` protects
/// the next character.
fn gnu_string(text: &mut Cursor, alternate: bool) -> String {
    let mut lexemes = Lexemes::new(text);
    let mut value = unquoted(lexemes.skip()).to_owned();
    while lexemes.text.peek() == b'"' && lexemes.gap().is_empty() {
        value.extend(["\"", unquoted(lexemes.skip())]);
    }
    if !alternate {
        return value;
    }
    let mut characters = value.chars();
    let unprotected = std::iter::from_fn(|| match characters.next()? {
        '!' => characters.next(),
        character => Some(character),
    });
    format!("\"{}\"", unprotected.collect::<String>())
}

/// `<text>`, in which brackets nest unless `!` protects them. Several in a row are joined.
fn gnu_bracketed(text: &mut Cursor) -> Result<String> {
    let start = text.offset();
    let mut lexemes = Lexemes::new(text);
    let mut depth = 0usize;
    while depth > 0 || lexemes.text.peek() == b'<' {
        if lexemes.text.at_end() {
            return Err(Fault::new(start, "this `<` has no `>`"));
        }
        let gap = lexemes.gnu_gap();
        let lexeme = lexemes.skip();
        depth = depth + usize::from(lexeme == "<") - usize::from(lexeme == ">");
        match (lexeme, depth) {
            ("<", 1) | (">", 0) => {}
            ("!", _) if !lexemes.text.at_end() => lexemes.take(""),
            _ => lexemes.value.extend([gap, lexeme]),
        }
    }
    Ok(lexemes.value)
}
