//! Finds the end of a braced block without cutting it into tokens.
//!
//! Nearly all of a module lies in bodies and initializers, so this loop sets the speed of parsing.

use super::{Lexer, Token, TokenKind};

const CHUNK: usize = 32;

impl Lexer<'_> {
    /// From just after a `{`, gives its matching `}`, or the end or flaw that comes first.
    pub(super) fn skim_block(&mut self) -> Token {
        let mut depth = 1usize;
        loop {
            self.at += distance_to_landmark(&self.bytes[self.at..]);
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

/// A brace, or the start of a comment or string that could hide one.
fn is_landmark(byte: u8) -> bool {
    (byte == b'{') | (byte == b'}') | (byte == b'/') | (byte == b'"')
}

fn distance_to_landmark(bytes: &[u8]) -> usize {
    // With no early exit, the test of a chunk compiles to a few vector instructions.
    let is_plain = |chunk: &&[u8; CHUNK]| !chunk.iter().fold(false, |any, &b| any | is_landmark(b));
    let plain = bytes.as_chunks::<CHUNK>().0.iter().take_while(is_plain).count() * CHUNK;
    plain + bytes[plain..].iter().take_while(|&&byte| !is_landmark(byte)).count()
}
