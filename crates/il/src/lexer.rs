//! Bytes to tokens.

use seaway_source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A keyword or an instruction's name.
    Word,
    /// `%name`
    Temporary,
    /// `@name`
    Label,
    /// `$name` or `$"name"`
    Global,
    /// `:name`
    Type,
    Integer,
    /// `s_1.5` or `d_1.5`
    Float,
    String,
    /// One of `,(){}=+`.
    Mark(u8),
    /// `...`
    Dots,
    Newline,
    End,
    /// What is no token, and why.
    Bad(&'static str),
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub at: Span,
    pub line: u32,
}

pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
}

/// For each byte, whether it can go on a name.
const IS_IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
        byte += 1;
    }
    table
};

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0, line: 1 }
    }

    pub fn next(&mut self) -> Token<'a> {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
        if self.peek() == Some(b'#') {
            let rest = &self.text[self.at..];
            self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        }
        let start = self.at;
        let line = self.line;
        let kind = self.peek().map_or(Kind::End, |first| {
            self.at += 1;
            self.after(first)
        });
        Token { kind, text: &self.text[start..self.at], at: Span::new(start, self.at), line }
    }

    fn after(&mut self, first: u8) -> Kind {
        match (first, self.peek()) {
            (b'\n', _) => {
                self.line += 1;
                Kind::Newline
            }
            (b',' | b'(' | b')' | b'{' | b'}' | b'=' | b'+', _) => Kind::Mark(first),
            (b'%', _) => self.name(Kind::Temporary),
            (b'@', _) => self.name(Kind::Label),
            (b':', _) => self.name(Kind::Type),
            (b'$', Some(b'"')) => {
                self.at += 1;
                self.quoted(Kind::Global)
            }
            (b'$', _) => self.name(Kind::Global),
            (b'"', _) => self.quoted(Kind::String),
            (b'0'..=b'9', _) | (b'-', Some(b'0'..=b'9')) => {
                self.skip(|byte| IS_IN_NAME[usize::from(byte)]);
                Kind::Integer
            }
            (b's' | b'd', Some(b'_')) => {
                self.skip(|byte| IS_IN_NAME[usize::from(byte)] || matches!(byte, b'+' | b'-'));
                Kind::Float
            }
            (b'.', _) if self.text[self.at..].starts_with(b"..") => {
                self.at += 2;
                Kind::Dots
            }
            _ if first.is_ascii_alphabetic() => {
                self.skip(|byte| IS_IN_NAME[usize::from(byte)]);
                Kind::Word
            }
            (0xfe | 0xff, Some(0xfe | 0xff)) if self.at == 1 => {
                Kind::Bad("this file is UTF-16; save it as UTF-8")
            }
            _ => {
                self.skip(|byte| byte & 0xc0 == 0x80);
                Kind::Bad("this character has no meaning here")
            }
        }
    }

    fn name(&mut self, kind: Kind) -> Kind {
        let is_well_begun =
            self.peek().is_some_and(|it| it.is_ascii_alphabetic() || matches!(it, b'.' | b'_'));
        self.skip(|byte| IS_IN_NAME[usize::from(byte)]);
        if is_well_begun { kind } else { Kind::Bad("a name begins with a letter, `.` or `_`") }
    }

    fn quoted(&mut self, kind: Kind) -> Kind {
        loop {
            self.skip(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            match self.text[self.at..] {
                [b'"', ..] => {
                    self.at += 1;
                    return kind;
                }
                [b'\\', next, ..] if next != b'\n' => self.at += 2,
                _ => return Kind::Bad("this string does not end on its line"),
            }
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at += self.text[self.at..].iter().take_while(|&&byte| is_skipped(byte)).count();
    }
}
