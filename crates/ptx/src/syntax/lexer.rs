//! Cuts PTX into tokens. It never fails: what it cannot read becomes a token that no rule takes.

use memchr::{memchr2, memmem};
use seaway_source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An opcode, a register, a label, a symbol, or the placeholder `_`.
    Name,
    /// A word after a dot, with the dot: a directive, a modifier or a field.
    Directive,
    Number,
    String,
    Punctuation(u8),
    /// `==`, `!=`, `<=` or `>=`.
    Comparison,
    LineComment,
    BlockComment,
    Invalid(Flaw),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    UnclosedComment,
    UnclosedString,
    Preprocessor,
    StrayByte,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

impl Token {
    pub fn is(self, punctuation: u8) -> bool {
        self.kind == TokenKind::Punctuation(punctuation)
    }

    pub fn is_comment(self) -> bool {
        matches!(self.kind, TokenKind::LineComment | TokenKind::BlockComment)
    }
}

/// The bytes that may follow the first of a name.
static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

fn in_word(byte: u8) -> bool {
    IN_WORD[usize::from(byte)]
}

/// Whether a symbol may be called `word`.
pub fn is_name(word: &str) -> bool {
    match word.as_bytes() {
        [b'_' | b'$' | b'%'] => false,
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'%', rest @ ..] => {
            rest.iter().copied().all(in_word)
        }
        _ => false,
    }
}

/// The tokens and comments in one span of a text.
#[derive(Clone)]
pub struct Lexer<'a> {
    /// The text up to the span's end.
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8], span: Span) -> Self {
        Self { bytes: &bytes[..span.end as usize], at: span.start as usize }
    }

    #[inline]
    pub fn token(&mut self) -> Token {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r'));
        let start = self.at;
        let Some(&first) = self.bytes.get(start) else {
            return Token { kind: TokenKind::End, span: Span::new(start, start) };
        };
        self.at += 1;
        let kind = match (first, self.ahead(0)) {
            (b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', _) => self.name(),
            (b'%', next) if in_word(next) => self.name(),
            (b'.', next) if in_word(next) => self.directive(),
            (b'0'..=b'9', _) => self.number(),
            (b'"', _) => self.string(),
            (b'/', b'/') => self.line_comment(),
            (b'/', b'*') => self.block_comment(),
            // Compilers of PTX 1 and 2 pass debugging data through in `@@DWARF` lines.
            (b'@', b'@') => self.line_comment(),
            (b'=' | b'!' | b'<' | b'>', b'=') => {
                self.at += 1;
                TokenKind::Comparison
            }
            (b'#', _) if self.at_line_marker() => self.line_comment(),
            (b'#', _) => TokenKind::Invalid(Flaw::Preprocessor),
            (b'!'..=b'~', _) => TokenKind::Punctuation(first),
            _ => {
                self.skip_while(|byte| !byte.is_ascii());
                TokenKind::Invalid(Flaw::StrayByte)
            }
        };
        Token { kind, span: Span::new(start, self.at) }
    }

    fn ahead(&self, distance: usize) -> u8 {
        self.bytes.get(self.at + distance).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.bytes[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    /// Whether the `#` that was just taken starts `# 1 "a.ptx"` or `#line 1`, which ptxas reads.
    fn at_line_marker(&self) -> bool {
        let rest = &self.bytes[self.at..];
        let mut words =
            rest.split(|&byte| byte == b' ' || byte == b'\t').filter(|it| !it.is_empty());
        words.find(|&word| word != b"line").is_some_and(|word| word[0].is_ascii_digit())
    }

    fn name(&mut self) -> TokenKind {
        self.skip_while(in_word);
        TokenKind::Name
    }

    fn directive(&mut self) -> TokenKind {
        self.skip_while(in_word);
        while self.ahead(0) == b':' && self.ahead(1) == b':' && in_word(self.ahead(2)) {
            self.at += 2;
            self.skip_while(in_word);
        }
        TokenKind::Directive
    }

    /// The sign of an exponent is left as punctuation: no tool needs the value of a float.
    fn number(&mut self) -> TokenKind {
        self.skip_while(|byte| byte.is_ascii_digit());
        // The dot of `.align 4.b8` belongs to the type.
        let is_fraction = matches!(self.ahead(1), b'e' | b'E')
            && !self.ahead(2).is_ascii_alphabetic()
            || !self.ahead(1).is_ascii_alphabetic();
        if self.ahead(0) == b'.' && is_fraction {
            self.at += 1;
        }
        self.skip_while(in_word);
        TokenKind::Number
    }

    fn string(&mut self) -> TokenKind {
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            match self.bytes[self.at..] {
                [b'\\', _, ..] => self.at += 2,
                [b'"', ..] => {
                    self.at += 1;
                    return TokenKind::String;
                }
                _ => return TokenKind::Invalid(Flaw::UnclosedString),
            }
        }
    }

    fn line_comment(&mut self) -> TokenKind {
        let rest = &self.bytes[self.at..];
        self.at += memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        TokenKind::LineComment
    }

    fn block_comment(&mut self) -> TokenKind {
        self.at += 1;
        match memmem::find(&self.bytes[self.at..], b"*/") {
            Some(length) => {
                self.at += length + 2;
                TokenKind::BlockComment
            }
            None => TokenKind::Invalid(Flaw::UnclosedComment),
        }
    }
}
