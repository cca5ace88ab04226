//! Calls into the library, and its errors, warnings and panics as Python's.

use std::any::Any;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::import_exception;
use pyo3::prelude::*;
use seaway::grammar::MatchError;
use seaway::{Diagnostic, MessageFormat};

use crate::record;
use crate::text::Text;

import_exception!(seaway.errors, Error);
import_exception!(seaway.errors, InternalError);
import_exception!(seaway.errors, LimitError);
import_exception!(seaway.errors, ParseError);
import_exception!(seaway.errors, SourceWarning);
import_exception!(seaway.errors, Trap);

/// An exception's text shows this many diagnostics.
const MAX_SHOWN: usize = 10;

/// Runs a job of the library, and lets other threads run meanwhile if it may take long.
///
/// A short job keeps the interpreter's lock, since a busy thread takes milliseconds to return it.
#[inline(always)]
pub fn work<T: Send>(py: Python, is_long: bool, job: impl FnOnce() -> T + Send) -> PyResult<T> {
    let job = || catch_unwind(AssertUnwindSafe(job));
    if is_long { py.detach(job) } else { job() }.map_err(fault)
}

#[cold]
fn fault(panic: Box<dyn Any + Send>) -> PyErr {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    InternalError::new_err(format!("a fault in Seaway: {message}"))
}

/// The same for a job that may refuse its input.
#[inline]
pub fn attempt<T: Send>(
    py: Python,
    is_long: bool,
    job: impl FnOnce() -> Result<T, seaway::Error> + Send,
) -> PyResult<T> {
    work(py, is_long, job)?.map_err(|error| raise(py, error.diagnostics(), Error::new_err))
}

/// Panics, to show what becomes of that.
#[pyfunction]
pub fn _panic(py: Python) -> PyResult<()> {
    work(py, true, || panic!("it was asked for"))
}

/// The exception for a text that could not be matched.
#[cold]
pub fn mismatch(py: Python, error: &MatchError, text: &Text) -> PyErr {
    match error {
        MatchError::Failed(failure) => {
            let offset = text.index_of(failure.offset());
            let (expected, rules) = (failure.expected().to_vec(), failure.rules().to_vec());
            raise(py, error.in_file("<text>").diagnostics(), |(message, all)| {
                ParseError::new_err((message, all, offset, expected, rules))
            })
        }
        MatchError::Limit(message) => LimitError::new_err(message.clone()),
        other => Error::new_err(other.to_string()),
    }
}

/// Makes an exception from the text and the records of some diagnostics.
#[cold]
pub fn raise(
    py: Python,
    diagnostics: &[Diagnostic],
    exception: impl FnOnce((String, Vec<Py<PyAny>>)) -> PyErr,
) -> PyErr {
    let mut shown = Vec::from_iter(diagnostics.iter().take(MAX_SHOWN).map(render));
    if diagnostics.len() > MAX_SHOWN {
        shown.push(format!("and {} more", diagnostics.len() - MAX_SHOWN));
    }
    let records = diagnostics.iter().map(|it| {
        let fields = (it.message(), it.file(), it.line(), it.column(), it.help(), it.is_warning());
        record!(py, "seaway.errors", "Diagnostic", fields).map(Bound::unbind)
    });
    match records.collect() {
        Ok(records) => exception((shown.join("\n"), records)),
        Err(error) => error,
    }
}

/// Gives diagnostics to Python's `warnings`, which may raise one.
#[inline]
pub fn warn(py: Python, diagnostics: &[Diagnostic]) -> PyResult<()> {
    diagnostics.iter().try_for_each(|diagnostic| {
        let text = CString::new(render(diagnostic).replace('\0', "\u{2400}"))?;
        PyErr::warn(py, &py.get_type::<SourceWarning>(), &text, 1)
    })
}

/// The name of the exception or the warning takes the place of the first word.
fn render(diagnostic: &Diagnostic) -> String {
    let text = diagnostic.render(MessageFormat::Human);
    text.split_once(": ").map_or(&*text, |(_, rest)| rest).to_owned()
}
