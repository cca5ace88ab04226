//! A place in Raku text, and the steps that every part of the parser takes: names, numbers,
//! white space, comments and pod.

use seaway_source::{Diagnostic, Location, MAX_SOURCE_BYTES, SourceFile, Span};

use super::Parsed;

/// How deeply groups, blocks and expressions may nest.
pub const MAX_NESTING: usize = 250;

const BRACKETS: [(char, char); 8] = [
    ('(', ')'),
    ('[', ']'),
    ('{', '}'),
    ('<', '>'),
    ('«', '»'),
    ('「', '」'),
    ('｢', '｣'),
    ('⟨', '⟩'),
];

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    file: &'a SourceFile<'a>,
    /// The file's text, as far as this cursor may read.
    text: &'a str,
    pub at: usize,
    depth: usize,
    /// Whether its errors go without a place, which takes as long to find as its line is.
    pub is_tentative: bool,
    /// Up to where no `<`, and no `«`, begins a list of words, so that none looks ahead again.
    pub no_words_before: [usize; 2],
    /// Where the last comment began that ran to the end of its line.
    pub last_comment: Option<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a SourceFile<'a>) -> Parsed<Self> {
        if file.text().len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::error(format!("{} is over the limit of 2 GiB", file.name())));
        }
        Ok(Self {
            file,
            text: file.text(),
            at: 0,
            depth: 0,
            is_tentative: false,
            no_words_before: [0; 2],
            last_comment: None,
        })
    }

    /// A cursor over one part of the same file.
    pub fn within(&self, span: Span) -> Self {
        Self { text: &self.file.text()[..span.end as usize], at: span.start as usize, ..*self }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn before(&self) -> &'a str {
        &self.text[..self.at]
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    pub fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.at)
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn second(&self) -> Option<char> {
        self.rest().chars().nth(1)
    }

    pub fn bump(&mut self) -> Option<char> {
        self.peek().inspect(|next| self.at += next.len_utf8())
    }

    /// Takes one character, with its marks.
    pub fn cluster(&mut self) -> &'a str {
        let cluster = crate::unicode::clusters::clusters(self.rest()).next().unwrap_or_default();
        self.at += cluster.len();
        cluster
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.sees(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    /// Takes `word` unless it is only the start of a longer name.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|cursor| cursor.name().filter(|&name| name == word)).is_some()
    }

    pub fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().find(|next| !wanted(next)).unwrap_or(self.rest().len());
        self.since(start)
    }

    /// Runs `parse`, and goes back if it finds nothing.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        parse(&mut ahead).inspect(|_| *self = ahead)
    }

    /// Takes the text that closes what began at `start`.
    pub fn close(&mut self, closer: &str, start: usize) -> Parsed<()> {
        if self.eat(closer) {
            return Ok(());
        }
        let opened = (!self.is_tentative).then(|| self.file.locate(Span::new(start, start + 1)));
        Err(self.error_here(format!("expected `{closer}`")).with_note("to close this", opened))
    }

    pub fn locate(&self, span: Span) -> Location {
        self.file.locate(span)
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        let error = Diagnostic::error(message);
        if self.is_tentative { error } else { error.at(self.file.locate(span)) }
    }

    /// An error about the text from `start` up to here.
    pub fn error_from(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        self.error(self.span_from(start), message)
    }

    pub fn error_here(&self, message: impl Into<String>) -> Diagnostic {
        self.error(Span::new(self.at, self.at + self.peek().map_or(0, char::len_utf8)), message)
    }

    /// Goes one level down; [`ascend`](Self::ascend) comes back.
    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.error_here(format!("nested more than {MAX_NESTING} levels deep")));
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// An identifier, in which `-` and `'` may stand before a letter.
    pub fn identifier(&mut self) -> Option<&'a str> {
        let start = self.at;
        self.peek().filter(|&first| starts_name(first))?;
        loop {
            self.eat_while(is_word);
            if !(matches!(self.peek(), Some('-' | '\'')) && self.second().is_some_and(starts_name))
            {
                return Some(self.since(start));
            }
            self.bump();
        }
    }

    /// Identifiers joined by `::`.
    pub fn name(&mut self) -> Option<&'a str> {
        let start = self.at;
        self.identifier()?;
        while self.attempt(|cursor| cursor.eat("::").then(|| cursor.identifier())?).is_some() {}
        Some(self.since(start))
    }

    /// A Raku integer such as `12`, `1_000` or `0b10`, in the digits of any script.
    pub fn integer(&mut self) -> Option<i64> {
        let prefixes = [("0b", 2), ("0o", 8), ("0d", 10), ("0x", 16)];
        let prefixed =
            |(prefix, radix)| self.attempt(|c| c.eat(prefix).then(|| c.digits(radix))?);
        prefixes.into_iter().find_map(prefixed).or_else(|| self.digits(10))
    }

    /// A number in a radix. One that is too large stops at the largest integer.
    pub fn digits(&mut self, radix: u32) -> Option<i64> {
        let mut total = None;
        let next = |cursor: &mut Self, may_group: bool| {
            _ = may_group && cursor.eat("_");
            digit_value(cursor.bump()?, radix)
        };
        while let Some(digit) = self.attempt(|cursor| next(cursor, total.is_some())) {
            let shifted = total.unwrap_or(0_i64).saturating_mul(radix.into());
            total = Some(shifted.saturating_add(digit.into()));
        }
        total
    }

    /// Skips white space, comments and pod, and says whether there were any.
    pub fn skip_space(&mut self) -> Parsed<bool> {
        let start = self.at;
        loop {
            self.eat_while(char::is_whitespace);
            if self.sees("#") {
                self.skip_comment()?;
            } else if !self.skip_pod()? {
                return Ok(self.at > start);
            }
        }
    }

    /// The text between brackets, which may be doubled and may nest. The cursor is at the first.
    pub fn bracketed(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        let open = self.peek().unwrap_or_default();
        let opener = self.eat_while(|next| next == open);
        let closer = closer_of(open).unwrap_or(open).to_string().repeat(opener.chars().count());
        let (inside, mut depth) = (self.at, 1);
        while depth > 0 {
            if self.eat(&closer) {
                depth -= 1;
            } else if self.eat(opener) {
                depth += 1;
            } else if let Some(other) = self.bump() {
                // A run that is too short to be a bracket holds none further on.
                self.eat_while(|next| next == other);
            } else {
                self.close(&closer, start)?;
            }
        }
        Ok(&self.text[inside..self.at - closer.len()])
    }

    /// Takes the rest of the line, with its end.
    pub fn line(&mut self) -> &'a str {
        let line = self.eat_while(|next| next != '\n');
        self.bump();
        line
    }

    fn skip_comment(&mut self) -> Parsed<()> {
        let mut ahead = *self;
        ahead.bump();
        if matches!(ahead.bump(), Some('`' | '|' | '='))
            && ahead.peek().and_then(closer_of).is_some()
        {
            ahead.bracketed()?;
            *self = ahead;
        } else {
            self.last_comment = Some(self.at);
            self.eat_while(|next| next != '\n');
        }
        Ok(())
    }

    fn skip_pod(&mut self) -> Parsed<bool> {
        if !self.sees("=") || !self.second().is_some_and(char::is_alphabetic) {
            return Ok(false);
        }
        let indented = self.before().trim_end_matches([' ', '\t']);
        if !indented.is_empty() && !indented.ends_with('\n') {
            return Ok(false);
        }
        let start = self.at;
        let directive = |line: &'a str| {
            let mut words = line.split_whitespace();
            (words.next().unwrap_or_default(), words.next().unwrap_or_default())
        };
        match directive(self.line()) {
            ("=finish", _) | ("=begin", "finish") => self.at = self.text.len(),
            ("=begin", name) => {
                let mut depth = 1;
                while depth > 0 {
                    if self.rest().is_empty() {
                        let message = format!("this pod has no `=end {name}`");
                        return Err(self.error(Span::new(start, start + 6), message));
                    }
                    let found = directive(self.line());
                    depth += i32::from(found == ("=begin", name));
                    depth -= i32::from(found == ("=end", name));
                }
            }
            // A paragraph ends at an empty line or at the next directive.
            _ => {
                while !self.rest().trim_start_matches([' ', '\t']).starts_with('=')
                    && !self.line().trim().is_empty()
                {}
            }
        }
        Ok(true)
    }
}

pub fn closer_of(opener: char) -> Option<char> {
    BRACKETS.iter().find(|pair| pair.0 == opener).map(|pair| pair.1)
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn starts_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

fn digit_value(digit: char, radix: u32) -> Option<u32> {
    if digit.is_ascii() {
        return digit.to_digit(radix);
    }
    // Each script's digits run from zero to nine.
    let (zero, _) =
        crate::unicode::digit().ranges().find(|&(lo, hi)| (lo..=hi).contains(&digit))?;
    Some((u32::from(digit) - u32::from(zero)) % 10).filter(|&value| value < radix)
}
