//! Places in a file's bytes, as places in the text that messages show.

use seaway_source::Span;

/// Strings may be in any encoding. Where one is not UTF-8, the text has U+FFFD, which is longer.
#[derive(Default)]
pub(crate) struct Places {
    /// The end of each malformed sequence, and how much longer the text is from there on.
    growth: Vec<(usize, usize)>,
}

impl Places {
    pub fn new(bytes: &[u8]) -> Self {
        let mut growth = Vec::new();
        if str::from_utf8(bytes).is_err() {
            let mut end = 0;
            let mut total = 0;
            for chunk in bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()) {
                end += chunk.valid().len() + chunk.invalid().len();
                total += char::REPLACEMENT_CHARACTER.len_utf8() - chunk.invalid().len();
                growth.push((end, total));
            }
        }
        Self { growth }
    }

    pub fn in_text(&self, span: Span) -> Span {
        let moved = |offset: usize| {
            let before = self.growth.partition_point(|&(end, _)| end <= offset);
            offset + self.growth[..before].last().map_or(0, |&(_, total)| total)
        };
        Span::new(moved(span.start as usize), moved(span.end as usize))
    }
}
