//! The text of one input file, and the way from byte offsets to lines and columns.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// The largest text whose offsets fit a [`Span`]. Readers refuse anything longer.
pub const MAX_SOURCE_BYTES: usize = i32::MAX as usize;

/// How many bytes of a line a [`Location`] quotes on each side of its start.
const QUOTE_REACH: usize = 240;

/// A range of bytes in one source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// The bytes `start..end` of a text no longer than [`MAX_SOURCE_BYTES`].
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The span as a range for slicing.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A named text without its byte-order mark. Line ends stay as they were saved.
#[derive(Clone, Debug)]
pub struct SourceFile<'a> {
    name: String,
    text: Cow<'a, str>,
    /// Made on first use, since most runs report nothing.
    line_starts: OnceLock<Vec<u32>>,
}

impl<'a> SourceFile<'a> {
    /// Borrows a text.
    pub fn new(name: impl Into<String>, text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// Decodes a file as its byte-order mark says, or else as UTF-8. Malformed bytes become U+FFFD.
    pub fn decode(name: impl Into<String>, bytes: &'a [u8]) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        Self { name: name.into(), text, line_starts: OnceLock::new() }
    }

    /// The same file, with its own copy of the text.
    pub fn into_owned(self) -> SourceFile<'static> {
        let Self { name, text, line_starts } = self;
        SourceFile { name, text: text.into_owned().into(), line_starts }
    }

    /// The name that messages give the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset at which each line starts.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            std::iter::once(0).chain(after_newlines).map(|at| at as u32).collect()
        })
    }

    /// The line, counted from 1, that holds this offset.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// Resolves a span to a place that can be reported without the file.
    pub fn locate(&self, span: Span) -> Location {
        let text = self.text();
        let start = text.floor_char_boundary(span.start as usize);
        let line = self.line_of(start as u32);
        let starts = self.line_starts();
        let line_start = starts[line as usize - 1] as usize;
        let next_line = starts.get(line as usize).map_or(text.len(), |&at| at as usize);
        let line_end =
            line_start + text[line_start..next_line].trim_end_matches(['\n', '\r']).len();

        let start = start.min(line_end);
        let from = text.floor_char_boundary(start.saturating_sub(QUOTE_REACH)).max(line_start);
        let to = text.floor_char_boundary(start + QUOTE_REACH).min(line_end);
        let end = text.floor_char_boundary(span.end as usize).clamp(start, to);
        Location {
            file: self.name.clone(),
            line,
            column: text[line_start..start].chars().count() as u32 + 1,
            quote: text[from..to].to_owned(),
            marked: start - from..end - from,
        }
    }
}

/// A place in a file, with enough of its line to quote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column in code points, counted from 1.
    pub column: u32,
    /// The line's text, or the part of a very long line that is near the place.
    pub quote: String,
    /// The bytes of `quote` to underline.
    pub marked: Range<usize>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_code_points_and_skip_the_byte_order_mark() {
        let file = SourceFile::decode("f", "\u{feff}a\r\né = b\r\n".as_bytes());
        let place = file.locate(Span::new(8, 9));
        assert_eq!((place.line, place.column), (2, 5));
        assert_eq!(place.quote, "é = b");
        assert_eq!(&place.quote[place.marked], "b");
    }

    #[test]
    fn a_long_line_is_quoted_near_the_place() {
        let text = "x".repeat(10_000) + "?" + &"x".repeat(10_000);
        let place = SourceFile::new("f", &text).locate(Span::new(10_000, 10_001));
        assert_eq!(place.quote.len(), 2 * QUOTE_REACH);
        assert_eq!(&place.quote[place.marked], "?");
    }

    #[test]
    fn a_span_past_the_end_points_at_the_end() {
        let place = SourceFile::new("f", "ab").locate(Span::new(7, 9));
        assert_eq!((place.line, place.column), (1, 3));
    }
}
