//! Offsets in bytes as lines, columns and counts of code points.

use std::sync::OnceLock;

/// How many bytes lie between two places that are kept.
const STRIDE: usize = 64;

/// A place in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// How many code points come before it.
    pub code_points: u32,
    /// Its line, counted from 1.
    pub line: u32,
    /// Its column in code points, counted from 1.
    pub column: u32,
}

impl Place {
    const START: Self = Self { code_points: 0, line: 1, column: 1 };

    fn after(self, bytes: &[u8]) -> Self {
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u32;
        let code_points = count(bytes);
        let newlines = bytes.iter().filter(|&&byte| byte == b'\n').count() as u32;
        let column = match newlines {
            0 => self.column + code_points,
            _ => 1 + count(bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default()),
        };
        Self { code_points: self.code_points + code_points, line: self.line + newlines, column }
    }
}

/// An index of one text, made when it is first asked. Each answer then takes constant time.
#[derive(Debug, Default)]
pub struct Places(OnceLock<Vec<Place>>);

impl Places {
    /// The place of an offset in the text.
    #[inline]
    pub fn at(&self, text: &str, offset: usize) -> Place {
        let kept = self.0.get_or_init(|| {
            let later = text.as_bytes().chunks(STRIDE).scan(Place::START, |place, chunk| {
                *place = place.after(chunk);
                Some(*place)
            });
            [Place::START].into_iter().chain(later).collect()
        });
        kept[offset / STRIDE].after(&text.as_bytes()[offset / STRIDE * STRIDE..offset])
    }
}
