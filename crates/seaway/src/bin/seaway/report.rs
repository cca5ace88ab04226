//! How a command ends: its diagnostics on standard error, and its exit status.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::{Diagnostic, MessageFormat};

/// What a subcommand returns: the exit status of work that was done, or why it was not.
pub type Outcome = Result<ExitCode, Failure>;

/// Why a command could not do its work.
pub enum Failure {
    /// Bad input or usage: exit status 2.
    Input(seaway::Error),
    /// A trap or a limit at run time: exit status 3.
    Trap(seaway::Error),
    /// Nobody reads the output any more, which is no fault.
    ClosedPipe,
}

impl Failure {
    /// Bad usage, or a problem with no place in a file.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Input(seaway_source::Diagnostic::error(message).into())
    }

    /// A failure of the system to do `action`, such as "read a.smp".
    pub fn io(action: &str, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::usage(format!("cannot {action}: {error}")),
        }
    }

    /// What to report and the exit status, unless there is nothing to say.
    pub fn into_report(self) -> Option<(seaway::Error, u8)> {
        match self {
            Self::Input(error) => Some((error, 2)),
            Self::Trap(error) => Some((error, 3)),
            Self::ClosedPipe => None,
        }
    }
}

impl From<seaway::Error> for Failure {
    fn from(error: seaway::Error) -> Self {
        Self::Input(error)
    }
}

/// The options that shape diagnostics, which every subcommand takes.
#[derive(Args)]
#[command(next_help_heading = "Diagnostics")]
pub struct Reporter {
    /// How to write errors and warnings
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    message_format: Format,
    /// Stop after this many errors; 0 reports all
    #[arg(long, global = true, default_value_t = 20, value_name = "N")]
    error_limit: usize,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// Quote the source under a caret
    #[default]
    Human,
    /// FILE:LINE:COL: error: MESSAGE
    Short,
    /// One object a line
    Json,
}

impl Reporter {
    /// How many errors are worth finding.
    pub fn error_limit(&self) -> usize {
        if self.error_limit == 0 { usize::MAX } else { self.error_limit }
    }

    /// Writes diagnostics to standard error, up to the limit.
    pub fn report(&self, diagnostics: &[Diagnostic]) {
        let colour = wants_colour(io::stderr());
        let (format, ending) = match self.message_format {
            Format::Human if colour => (MessageFormat::HumanColour, "\n\n"),
            Format::Human => (MessageFormat::Human, "\n\n"),
            Format::Short => (MessageFormat::Short, "\n"),
            Format::Json => (MessageFormat::Json, "\n"),
        };
        let mut text = String::new();
        let mut errors = 0;
        for diagnostic in diagnostics {
            if errors == self.error_limit() {
                if self.message_format == Format::Human {
                    text += "more errors follow; `--error-limit 0` shows them all\n";
                }
                break;
            }
            errors += usize::from(!diagnostic.is_warning());
            text += &diagnostic.render(format);
            text += ending;
        }
        // There is nowhere left to report a failure to report.
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// Says how many of a command's errors were past the limit, if any were.
    pub fn count_omitted(&self, errors: usize) {
        let message = match errors.saturating_sub(self.error_limit()) {
            0 => return,
            1 => "1 more error is not shown".to_owned(),
            omitted => format!("{omitted} more errors are not shown"),
        };
        let warning = seaway_source::Diagnostic::warning(message);
        self.report(&[warning.with_help("`--error-limit 0` shows them all").into()]);
    }

    /// Reports a command's failure, if it failed, and gives its exit status.
    pub fn conclude(&self, outcome: Outcome) -> ExitCode {
        outcome.unwrap_or_else(|failure| {
            let Some((error, status)) = failure.into_report() else { return ExitCode::SUCCESS };
            self.report(error.diagnostics());
            ExitCode::from(status)
        })
    }
}

/// Whether a stream gets colours, unless an option says otherwise.
pub fn wants_colour(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
