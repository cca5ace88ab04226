//! A cursor over tokens with one of lookahead, and the errors for tokens that do not fit.

use seaway_source::{Diagnostic, Span};

use super::lexer::Flaw;
use super::{Lexer, Token, TokenKind};
use crate::Result;
use crate::text::Text;

/// The tokens in one span of a text, without the comments.
#[derive(Clone)]
pub struct Tokens<'a> {
    pub text: &'a Text,
    lexer: Lexer<'a>,
    /// The token that [`Self::advance`] will give.
    pub next: Token,
    /// The span of the token that it gave last.
    pub previous: Span,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a Text, span: Span) -> Self {
        let start = Span { start: span.start, end: span.start };
        let next = Token { kind: TokenKind::End, span: start };
        let mut tokens = Self { text, lexer: Lexer::new(&text.bytes, span), next, previous: start };
        tokens.advance();
        tokens
    }

    pub fn advance(&mut self) -> Token {
        let token = self.next;
        self.previous = token.span;
        loop {
            self.next = self.lexer.token();
            if !self.next.is_comment() {
                return token;
            }
        }
    }

    /// The bytes of the next token.
    pub fn spelling(&self) -> &'a [u8] {
        &self.text[self.next.span]
    }

    /// From the start of `first` to the end of the token taken last.
    pub fn since(&self, first: Span) -> Span {
        first.to(self.previous)
    }

    pub fn at(&self, kind: TokenKind) -> bool {
        self.next.kind == kind
    }

    pub fn take(&mut self, kind: TokenKind) -> Option<Span> {
        self.at(kind).then(|| self.advance().span)
    }

    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.take(TokenKind::Punctuation(punctuation)).is_some()
    }

    pub fn expect(&mut self, kind: TokenKind, wanted: &str) -> Result<Span> {
        self.take(kind).ok_or_else(|| self.unexpected(wanted))
    }

    pub fn require(&mut self, punctuation: u8) -> Result<Span> {
        let span = self.take(TokenKind::Punctuation(punctuation));
        span.ok_or_else(|| self.unexpected(&format!("`{}`", char::from(punctuation))))
    }

    pub fn integer(&mut self, wanted: &str) -> Result<u64> {
        let value = integer_value(self.text.word(self.next.span));
        let value = value.ok_or_else(|| self.unexpected(wanted))?;
        self.advance();
        Ok(value)
    }

    /// Skips `{…}` without reading the statements in it.
    pub fn block(&mut self) -> Result<Span> {
        let open = self.next.span;
        if !self.next.is(b'{') {
            return Err(self.unexpected("`{`"));
        }
        self.next = self.lexer.skim_block();
        if self.at(TokenKind::End) {
            let end = self.text.locate(self.next.span);
            let error = self.text.error(open, "this `{` is never closed");
            return Err(error.with_note("the module ends here, and may have been cut short", end));
        }
        Ok(open.to(self.require(b'}')?))
    }

    /// Skips `(…)` or `[…]`, if one opens here with `open`.
    pub fn group(&mut self, open: u8, close: u8) -> Result<Option<Span>> {
        let Some(first) = self.take(TokenKind::Punctuation(open)) else { return Ok(None) };
        let mut depth = 1usize;
        while depth > 0 {
            match self.next.kind {
                TokenKind::Punctuation(byte) if byte == open => depth += 1,
                TokenKind::Punctuation(byte) if byte == close => depth -= 1,
                TokenKind::Punctuation(b';' | b'{' | b'}')
                | TokenKind::Invalid(_)
                | TokenKind::End => return Err(self.unexpected(&format!("`{}`", close as char))),
                _ => {}
            }
            self.advance();
        }
        Ok(Some(self.since(first)))
    }

    /// The error for a next token that is not `wanted`.
    #[cold]
    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let error = |message: &str| self.text.error(self.next.span, message);
        let found = String::from_utf8_lossy(self.spelling());
        let found = &found[..found.floor_char_boundary(60)];
        match self.next.kind {
            TokenKind::Invalid(Flaw::UnclosedComment) => error("this comment is never closed"),
            TokenKind::Invalid(Flaw::UnclosedString) => error("this string is never closed"),
            TokenKind::Invalid(Flaw::Preprocessor) => error("a preprocessor line is not PTX")
                .with_help("run the file through `cpp -P` first"),
            TokenKind::Invalid(Flaw::StrayByte) => {
                let code = found.chars().next().map_or(0, u32::from);
                error(&format!("the character U+{code:04X} may stand only in a comment or string"))
            }
            TokenKind::End => error(&format!("expected {wanted}, but the module ends here")),
            _ => error(&format!("expected {wanted}, found `{found}`")),
        }
    }
}

/// The value of an integer literal, which is written as in C.
fn integer_value(word: &str) -> Option<u64> {
    let word = word.strip_suffix('U').unwrap_or(word);
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}
