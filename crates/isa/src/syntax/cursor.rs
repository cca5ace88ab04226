//! A place in assembly text, which never rests on white space or a comment.

use super::dialect::{COMMENT, END, NAME, NAME_START, SPACE};
use super::{Dialect, Fault, Problem, Result};

/// Reads a text from left to right. To go back, keep a copy or an [`offset`](Self::offset).
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    pub(super) text: &'a str,
    pub(super) at: usize,
    pub(super) dialect: &'a Dialect,
}

impl<'a> Cursor<'a> {
    /// Stands on the first thing at or after an offset.
    pub fn new(text: &'a str, offset: usize, dialect: &'a Dialect) -> Self {
        let mut cursor = Self { text, at: offset, dialect };
        cursor.advance(0);
        cursor
    }

    /// The whole text.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The text from here on, with all later lines.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Where the cursor stands.
    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Goes back to where the cursor once stood.
    #[inline]
    pub fn rewind(&mut self, offset: usize) {
        self.at = offset;
    }

    /// The next byte. Past the end of the text it is a newline.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_ahead(0)
    }

    /// The byte so far after the next, be it white space or not.
    #[inline]
    pub fn peek_ahead(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.at + distance).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn is(&self, distance: usize, class: u8) -> bool {
        self.dialect.classes[usize::from(self.peek_ahead(distance))] & class != 0
    }

    /// Whether the byte so far after the next could be part of a name.
    #[inline]
    pub fn name_continues(&self, distance: usize) -> bool {
        self.is(distance, NAME)
    }

    /// Whether a name starts here.
    #[inline]
    pub fn at_name(&self) -> bool {
        self.is(0, NAME_START)
    }

    /// Whether the statement has ended.
    #[inline]
    pub fn at_end(&self) -> bool {
        self.is(0, END)
    }

    /// Whether the text has ended.
    #[inline]
    pub fn is_exhausted(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Steps over some bytes, and over the white space and comments after them.
    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        if self.is(0, SPACE | COMMENT) {
            while self.is(0, SPACE) {
                self.at += 1;
            }
            if self.is(0, COMMENT) {
                self.skip_comments();
            }
        }
    }

    #[inline(never)]
    fn skip_comments(&mut self) {
        loop {
            match self.rest() {
                // An open comment is left for the parser to stumble on.
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(length) => self.at += length + 4,
                    None => return,
                },
                [b'/', b'/', ..] => return self.skip_line(),
                [b'/', ..] => return,
                _ if self.is(0, COMMENT) => return self.skip_line(),
                _ if self.is(0, SPACE) => self.at += 1,
                _ => return,
            }
        }
    }

    /// Goes to the end of the line, whatever it holds.
    pub fn skip_line(&mut self) {
        let rest = self.rest();
        self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
    }

    /// Goes to the end of the statement, and gives its text without the comment after it.
    pub fn skip_statement(&mut self) -> &'a str {
        let (start, mut end) = (self.at, self.at);
        while !self.at_end() {
            end = self.at + self.lexeme_length();
            self.advance(end - self.at);
        }
        self.text.get(start..end).unwrap_or_default()
    }

    /// The length of the string, character constant, word or other character that starts here.
    pub fn lexeme_length(&self) -> usize {
        match self.rest() {
            [b'"', ..] => {
                let mut length = 1;
                loop {
                    match self.peek_ahead(length) {
                        b'"' => return length + 1,
                        b'\n' | b'\r' => return length,
                        b'\\' if self.peek_ahead(length + 1) != b'\n' => length += 2,
                        _ => length += 1,
                    }
                }
            }
            [b'\'', b'\\', b' '..=b'~', b'\'', ..] => 4,
            [b'\'', b' '..=b'~', b'\'', ..] => 3,
            _ => self.word_length().max(1),
        }
    }

    /// From the end of one statement, goes to the start of the next that is not empty.
    #[inline]
    pub fn next_statement(&mut self) {
        loop {
            if self.peek() == b'#' {
                self.skip_line();
            }
            if !self.at_end() || self.is_exhausted() {
                return;
            }
            self.advance(1);
        }
    }

    /// Takes this byte if it is next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    /// Takes this byte, which must be next.
    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(quoted(byte))) }
    }

    /// Checks that the statement has ended.
    #[inline]
    pub fn expect_end(&self) -> Result {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    #[inline]
    fn word_length(&self) -> usize {
        let rest = self.rest();
        let classes = &self.dialect.classes;
        rest.iter().position(|&byte| classes[usize::from(byte)] & NAME == 0).unwrap_or(rest.len())
    }

    /// The run of letters, digits, `_`, `.` and `$` that starts here, which may be empty.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        self.text.get(self.at..self.at + self.word_length()).unwrap_or_default()
    }

    /// Takes the run that [`peek_word`](Self::peek_word) gives.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.advance(word.len());
        word
    }

    /// Takes this word, in either case, if it is next.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let same = |next: &[u8]| next.eq_ignore_ascii_case(word.as_bytes());
        let found = self.rest().get(..word.len()).is_some_and(same) && !self.is(word.len(), NAME);
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Takes a comma and this word, if they are next.
    #[inline]
    pub fn eat_option(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.eat_word(word);
        if found {
            *self = ahead;
        }
        found
    }

    /// Takes a symbol's name, bare or between quotes.
    #[inline]
    pub fn name(&mut self) -> Result<&'a str> {
        if self.at_name() {
            return Ok(self.word());
        }
        let lexeme = self.text.get(self.at..self.at + self.lexeme_length()).unwrap_or_default();
        match lexeme.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(name) if !name.is_empty() && !name.contains('\0') => {
                self.advance(lexeme.len());
                Ok(name)
            }
            _ => Err(self.expected("a name")),
        }
    }

    /// The number of one or two digits that starts `distance` bytes ahead and ends a word, with
    /// the distance to its end. This is how most registers are named.
    #[inline(always)]
    pub fn peek_index(&self, distance: usize) -> Option<(u8, usize)> {
        let first = self.peek_ahead(distance).wrapping_sub(b'0');
        let second = self.peek_ahead(distance + 1).wrapping_sub(b'0');
        let (number, end) = match (first, second) {
            (1..=9, 0..=9) => (first * 10 + second, distance + 2),
            (0..=9, _) => (first, distance + 1),
            _ => return None,
        };
        (!self.is(end, NAME)).then_some((number, end))
    }

    /// The fault of finding something else here than `what`.
    #[inline]
    pub fn expected(&self, what: &'static str) -> Fault {
        Problem::Expected(what).at(self.at)
    }
}

/// A punctuation character as messages quote it.
#[cold]
fn quoted(byte: u8) -> &'static str {
    const ALL: &str = "`,``(``)``[``]``{``}``:``=``+``-``*``/``%``&``|``^``<``>``!``@``#`";
    let place = ALL.as_bytes().chunks(3).position(|quote| quote[1] == byte);
    place.map_or("other punctuation", |place| &ALL[3 * place..][..3])
}
