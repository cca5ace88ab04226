//! Reads the characters of a text in both directions. A byte that is not part of well-formed UTF-8
//! is a character by itself, and reads as U+FFFD. In a search by lines, CR LF reads as LF.

use super::assertion::Side;

/// The code point at an offset before the end, and its length.
#[inline]
pub fn decode(text: &[u8], at: usize, is_by_lines: bool) -> (u32, usize) {
    let bits = |byte: u8, mask: u8| u32::from(byte & mask);
    match text[at..] {
        [lead @ 0xc2..=0xdf, last @ 0x80..=0xbf, ..] => {
            (bits(lead, 0x1f) << 6 | bits(last, 0x3f), 2)
        }
        [lead @ (0xe1..=0xec | 0xee | 0xef), second @ 0x80..=0xbf, last @ 0x80..=0xbf, ..] => {
            (bits(lead, 0xf) << 12 | bits(second, 0x3f) << 6 | bits(last, 0x3f), 3)
        }
        [b'\r', b'\n', ..] if is_by_lines => (b'\n'.into(), 2),
        [ascii @ ..0x80, ..] => (ascii.into(), 1),
        _ => decode_rare(&text[at..text.len().min(at + 4)]),
    }
}

fn decode_rare(bytes: &[u8]) -> (u32, usize) {
    match bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
        Some(character) => (character.into(), character.len_utf8()),
        None => (char::REPLACEMENT_CHARACTER.into(), 1),
    }
}

/// Where the character starts that holds the byte at an offset.
#[inline]
pub fn start_of(text: &[u8], at: usize, is_by_lines: bool) -> usize {
    let lead = match text[at] {
        0x80..=0xbf => (at.saturating_sub(3)..at).rfind(|&start| text[start] >= 0xc0),
        b'\n' if is_by_lines => at.checked_sub(1),
        _ => None,
    };
    lead.filter(|&lead| lead + decode(text, lead, is_by_lines).1 > at).unwrap_or(at)
}

/// The first offset from one on that is not inside a character.
#[inline]
pub fn align(text: &[u8], at: usize, is_by_lines: bool) -> usize {
    match text.get(at) {
        Some(0x80..=0xbf | b'\n') => match start_of(text, at, is_by_lines) {
            start if start < at => start + decode(text, start, is_by_lines).1,
            _ => at,
        },
        _ => at,
    }
}

/// What follows an offset, and its length.
pub fn side_after(text: &[u8], at: usize, is_by_lines: bool) -> (Side, usize) {
    match text[at..] {
        [] => (Side::Edge, 0),
        [b'\n'] => (Side::LastNewline, 1),
        _ => {
            let (point, length) = decode(text, at, is_by_lines);
            (Side::Character(char::from_u32(point).unwrap_or_default()), length)
        }
    }
}

pub fn side_before(text: &[u8], at: usize, is_by_lines: bool) -> Side {
    match at.checked_sub(1) {
        Some(last) => side_after(text, start_of(text, last, is_by_lines), is_by_lines).0,
        None => Side::Edge,
    }
}
