//! What a tool has to say about its input, as plain data.

use crate::Location;

/// Whether a diagnostic stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The input was refused.
    Error,
    /// The input was taken, but is probably not what its author meant.
    Warning,
}

impl Severity {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// One problem: what is wrong, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// One line that says what is wrong.
    pub message: String,
    /// The place, for problems that have one.
    pub location: Option<Box<Location>>,
    /// Further facts and places, such as an earlier definition.
    pub notes: Vec<Note>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A further fact about a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The fact.
    pub message: String,
    /// The place that it is about, if any.
    pub location: Option<Location>,
}

impl Diagnostic {
    /// An error without a place yet.
    pub fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, message, location: None, notes: Vec::new(), help: None }
    }

    /// A warning without a place yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Sets the place.
    pub fn at(self, location: Location) -> Self {
        Self { location: Some(Box::new(location)), ..self }
    }

    /// Says what to do.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Points it at the text of a line, if the file has one of that number.
    pub fn at_line(self, source: &crate::SourceFile<'_>, line: u32) -> Self {
        let Some(&start) = source.line_starts().get((line as usize).wrapping_sub(1)) else {
            return self;
        };
        let text = source.text()[start as usize..].lines().next().unwrap_or_default();
        let end = start as usize + text.len();
        self.at(source.locate(crate::Span::new(end - text.trim_start().len(), end)))
    }

    /// The same for a line that is counted through several files.
    pub fn at_line_among(self, files: &[crate::SourceFile<'_>], mut line: u32) -> Self {
        for file in files {
            match line.checked_sub(file.line_starts().len() as u32) {
                Some(rest @ 1..) => line = rest,
                _ => return self.at_line(file, line),
            }
        }
        self
    }

    /// The error for a function that no library has.
    pub fn missing_function(name: &str, location: Location) -> Self {
        Self::error(format!("There is no C function '{name}'"))
            .at(location)
            .with_help("check the spelling, or name its library with `-l`")
    }

    /// Adds a fact, with the place it is about or `None`.
    pub fn with_note(
        mut self,
        message: impl Into<String>,
        at: impl Into<Option<Location>>,
    ) -> Self {
        self.notes.push(Note { message: message.into(), location: at.into() });
        self
    }
}

/// The candidate that `name` is most likely a misspelling of, if any is close.
pub fn nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let allowed = (name.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < name.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// How many bytes two names share at their starts and at their ends. It is a quick way to
/// shorten a long list of candidates for [`nearest_name`].
pub fn shared_ends(a: &str, b: &str) -> usize {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = a.bytes().zip(b.bytes()).take_while(same).count();
    start + a.bytes().rev().zip(b.bytes().rev()).take_while(same).count()
}

#[cfg(test)]
mod tests {
    use super::nearest_name;

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(nearest_name("lenght", ["width", "length"]), Some("length"));
        assert_eq!(nearest_name("depth", ["count", "length"]), None);
        assert_eq!(nearest_name("x", ["y"]), None);
    }
}
