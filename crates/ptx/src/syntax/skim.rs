//! Finds the end of a braced block without cutting it into tokens.
//!
//! Nearly all of a module lies in bodies and initializers, so this loop sets the speed of parsing.

use memchr::{memchr, memchr3};

use super::{Lexer, Token, TokenKind};

impl Lexer<'_> {
    /// From just after a `{`, gives its matching `}`, or the end or flaw that comes first.
    pub(super) fn skim_block(&mut self) -> Token {
        let mut depth = 1usize;
        // The next brace or slash, which stays good while the strings before it are passed.
        let mut landmark = 0;
        loop {
            if landmark < self.at {
                let rest = &self.bytes[self.at..];
                landmark = self.at + memchr3(b'{', b'}', b'/', rest).unwrap_or(rest.len());
            }
            let before = &self.bytes[self.at..landmark];
            self.at += memchr(b'"', before).unwrap_or(before.len());
            let token = self.token();
            match token.kind {
                TokenKind::Punctuation(b'{') => depth += 1,
                TokenKind::Punctuation(b'}') if depth > 1 => depth -= 1,
                TokenKind::Punctuation(b'}') | TokenKind::Invalid(_) | TokenKind::End => {
                    return token;
                }
                _ => {}
            }
        }
    }
}
