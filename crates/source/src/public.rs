//! The one way in which every tool refuses its input, as the users of the crate `seaway` see it.

use std::fmt;

use crate as source;

/// Why an input was refused: one or more diagnostics, in the order of the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An error without a place.
    #[doc(hidden)]
    pub fn plain(message: impl ToString) -> Self {
        source::Diagnostic::error(message.to_string()).into()
    }

    /// Everything that was found wrong.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Vec<source::Diagnostic>> for Error {
    fn from(diagnostics: Vec<source::Diagnostic>) -> Self {
        Self { diagnostics: diagnostics.into_iter().map(Diagnostic).collect() }
    }
}

#[doc(hidden)]
impl From<source::Diagnostic> for Error {
    fn from(diagnostic: source::Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

/// One problem with an input. It displays in the [`MessageFormat::Short`] form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(source::Diagnostic);

impl Diagnostic {
    /// One line that says what is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Whether the input was taken in spite of this.
    pub fn is_warning(&self) -> bool {
        self.0.severity == source::Severity::Warning
    }

    /// The name of the file, for a problem that has a place.
    pub fn file(&self) -> Option<&str> {
        self.0.location.as_ref().map(|at| at.file.as_str())
    }

    /// The line, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.location.as_ref().map(|at| at.line)
    }

    /// The column in code points, counted from 1.
    pub fn column(&self) -> Option<u32> {
        self.0.location.as_ref().map(|at| at.column)
    }

    /// The diagnostic as text, with no final newline.
    pub fn render(&self, format: MessageFormat) -> String {
        match format {
            MessageFormat::Human => self.0.human(false),
            MessageFormat::HumanColour => self.0.human(true),
            MessageFormat::Short => self.0.short(),
            MessageFormat::Json => self.0.json(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.short())
    }
}

#[doc(hidden)]
impl From<source::Diagnostic> for Diagnostic {
    fn from(diagnostic: source::Diagnostic) -> Self {
        Self(diagnostic)
    }
}

/// The forms in which a [`Diagnostic`] can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MessageFormat {
    /// Several lines that quote the source under a caret.
    Human,
    /// The same, with a terminal's colour codes.
    HumanColour,
    /// `FILE:LINE:COL: error: MESSAGE`.
    Short,
    /// One line of JSON.
    Json,
}
