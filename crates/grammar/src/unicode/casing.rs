//! The changes of case that embedded code can ask for.

use super::fold_fully;

/// `.lc`, `.uc` or `.fc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Casing {
    Lower,
    Upper,
    Folded,
}

impl Casing {
    pub fn apply(self, text: &str) -> String {
        match self {
            Self::Lower => text.to_lowercase(),
            Self::Upper => text.to_uppercase(),
            Self::Folded => fold_fully(text).into_owned(),
        }
    }

    /// Each character that it changes, in order, with what it becomes.
    pub fn changes(self) -> impl Iterator<Item = (char, String)> {
        let mapped = super::case::cased().map(move |from| (from, self.apply(&from.to_string())));
        mapped.filter(|(from, to)| to.chars().ne([*from]))
    }
}
