//! `Regex`, with the methods of `re.Pattern`.

mod found;
mod pattern;
mod scanner;
mod template;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use seaway::grammar::Options;

pub use found::Match;

use crate::error::{attempt, mismatch, warn, work};
use crate::text::{Text, part};
use found::{Found, Window};
use pattern::{Mode, Pattern};
use scanner::Scanner;
use template::Template;

/// A pattern of this many bytes takes long to compile, and a text of this many to search.
const LONG_PATTERN: usize = 1 << 8;
const LONG_TEXT: usize = 1 << 15;

/// A compiled pattern, in Raku's notation or with `perl=True` in Perl's.
#[pyclass(frozen, module = "seaway")]
pub struct Regex {
    pattern: Pattern,
    perl: bool,
    ignore_case: bool,
    multi_line: bool,
    /// Whether the last search from the middle of a long text had its answer soon.
    was_quick: AtomicBool,
}

#[pymethods]
impl Regex {
    #[new]
    #[pyo3(signature = (pattern, perl=false, ignore_case=false, multi_line=false))]
    fn new(
        py: Python,
        pattern: &str,
        perl: bool,
        ignore_case: bool,
        multi_line: bool,
    ) -> PyResult<Self> {
        let options = Options::default().perl(perl).ignore_case(ignore_case).multi_line(multi_line);
        let pattern =
            attempt(py, pattern.len() >= LONG_PATTERN, || Pattern::new(pattern, options))?;
        warn(py, &pattern.searching().warnings())?;
        Ok(Self { pattern, perl, ignore_case, multi_line, was_quick: AtomicBool::new(false) })
    }

    /// The text that it was compiled from.
    #[getter]
    fn pattern(&self) -> &str {
        &self.pattern.source
    }

    /// How many groups it has.
    #[getter]
    fn groups(&self) -> usize {
        self.pattern.groups
    }

    /// The number of each group that has a name.
    #[getter]
    fn groupindex<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let index = PyDict::new(py);
        for (name, numbers) in &self.pattern.names {
            index.set_item(name, numbers[0])?;
        }
        Ok(index)
    }

    /// The first match anywhere in the string, or `None`.
    #[pyo3(signature = (string, pos=0, endpos=None))]
    fn search<'py>(
        slf: &Bound<'py, Self>,
        string: &Bound<PyAny>,
        pos: isize,
        endpos: Option<isize>,
    ) -> PyResult<Option<Bound<'py, Match>>> {
        find(slf, Mode::Search, string, pos, endpos)
    }

    /// The match at the start of the string, or `None`.
    #[pyo3(name = "match", signature = (string, pos=0, endpos=None))]
    fn match_prefix<'py>(
        slf: &Bound<'py, Self>,
        string: &Bound<PyAny>,
        pos: isize,
        endpos: Option<isize>,
    ) -> PyResult<Option<Bound<'py, Match>>> {
        find(slf, Mode::Prefix, string, pos, endpos)
    }

    /// The match of the whole string, or `None`.
    #[pyo3(signature = (string, pos=0, endpos=None))]
    fn fullmatch<'py>(
        slf: &Bound<'py, Self>,
        string: &Bound<PyAny>,
        pos: isize,
        endpos: Option<isize>,
    ) -> PyResult<Option<Bound<'py, Match>>> {
        find(slf, Mode::Whole, string, pos, endpos)
    }

    /// An iterator over the matches that do not overlap.
    #[pyo3(signature = (string, pos=0, endpos=None))]
    fn finditer(
        slf: &Bound<Self>,
        string: &Bound<PyAny>,
        pos: isize,
        endpos: Option<isize>,
    ) -> PyResult<Matches> {
        let text = Window::text(string, pos, endpos)?;
        let window = Window::new(&text, pos, endpos);
        let scan = Scan::new((slf.clone().unbind(), text, window), |(regex, text, window)| {
            Scanner::new(&regex.get().pattern, text, window.bytes.clone()).sparing()
        });
        Ok(Matches(Mutex::new(scan)))
    }

    /// For each match, its text, that of its only group, or a tuple of those of its groups.
    #[pyo3(signature = (string, pos=0, endpos=None))]
    fn findall<'py>(
        &self,
        string: &Bound<'py, PyAny>,
        pos: isize,
        endpos: Option<isize>,
    ) -> PyResult<Bound<'py, PyList>> {
        let py = string.py();
        let text = Window::text(string, pos, endpos)?;
        let window = Window::new(&text, pos, endpos);
        let mut scanner = Scanner::new(&self.pattern, &text, window.bytes);
        let all = PyList::empty(py);
        let mut found = Found::default();
        while scanner.next(py, &mut found)? {
            let group = |number| text.slice(py, found.get(number).unwrap_or_default());
            all.append(match self.pattern.groups {
                only @ (0 | 1) => group(only)?,
                many => tuple(py, (1..many + 1).map(group))?.into_any(),
            })?;
        }
        Ok(all)
    }

    /// The string with its matches replaced, by a template or by a function of the match.
    #[pyo3(signature = (repl, string, count=0))]
    fn sub<'py>(
        slf: &Bound<'py, Self>,
        repl: &Bound<'py, PyAny>,
        string: &Bound<'py, PyAny>,
        count: isize,
    ) -> PyResult<Bound<'py, PyAny>> {
        Ok(Self::subn(slf, repl, string, count)?.0)
    }

    /// What `sub` gives, and the number of replacements.
    #[pyo3(signature = (repl, string, count=0))]
    fn subn<'py>(
        slf: &Bound<'py, Self>,
        repl: &Bound<'py, PyAny>,
        string: &Bound<'py, PyAny>,
        count: isize,
    ) -> PyResult<(Bound<'py, PyAny>, usize)> {
        let (py, pattern) = (slf.py(), &slf.get().pattern);
        let text = Text::new(string)?;
        let window = Window::new(&text, 0, None);
        let template = (!repl.is_callable()).then(|| Template::new(repl, pattern, &text));
        let template = template.transpose()?;
        let mut scanner = Scanner::new(pattern, &text, window.bytes.clone()).at_most(count);
        if template.as_ref().is_some_and(|template| !template.reads_groups()) {
            scanner = scanner.without_groups();
        }
        let (mut out, mut copied, mut replaced) = (Vec::new(), 0, 0);
        let mut found = Found::default();
        while scanner.next(py, &mut found)? {
            let whole = found.whole();
            if replaced == 0 {
                out.reserve(window.bytes.end);
            }
            text.with_bytes(py, |bytes| out.extend_from_slice(part(bytes, copied..whole.start)))?;
            (copied, replaced) = (whole.end.max(copied), replaced + 1);
            if let Some(template) = &template {
                text.with_bytes(py, |bytes| template.expand(&found, bytes, &mut out))?;
                continue;
            }
            let made =
                repl.call1(
                    (Match::new(slf, text.copy(py), &window, std::mem::take(&mut found))?,),
                )?;
            if !made.is_none() {
                text.same_kind(&made)?.with_bytes(py, |bytes| out.extend_from_slice(bytes))?;
            }
        }
        if replaced == 0 && string.is_exact_instance_of::<PyString>() {
            return Ok((string.clone(), 0));
        }
        text.with_bytes(py, |bytes| out.extend_from_slice(&bytes[copied..]))?;
        Ok((text.like(py, &out)?, replaced))
    }

    /// The parts of the string between its matches, and between those the texts of the groups.
    #[pyo3(signature = (string, maxsplit=0))]
    fn split<'py>(
        &self,
        string: &Bound<'py, PyAny>,
        maxsplit: isize,
    ) -> PyResult<Bound<'py, PyList>> {
        let (py, text) = (string.py(), Text::new(string)?);
        let end = text.bytes().len();
        let mut scanner = Scanner::new(&self.pattern, &text, 0..end).at_most(maxsplit);
        let (parts, mut start) = (PyList::empty(py), 0);
        let mut found = Found::default();
        while scanner.next(py, &mut found)? {
            parts.append(text.slice(py, start..found.whole().start)?)?;
            for number in 1..=self.pattern.groups {
                parts.append(found.get(number).map(|span| text.slice(py, span)).transpose()?)?;
            }
            start = found.whole().end.max(start);
        }
        parts.append(text.slice(py, start..end)?)?;
        Ok(parts)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (source, perl, ignore_case, multi_line) = self.__getnewargs__();
        let flags = [("perl", perl), ("ignore_case", ignore_case), ("multi_line", multi_line)];
        let flags = flags.iter().filter(|flag| flag.1).map(|flag| format!(", {}=True", flag.0));
        let source = source.into_pyobject(py)?.repr()?;
        Ok(format!("seaway.Regex({source}{})", String::from_iter(flags)))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.__getnewargs__() == other.__getnewargs__()
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.__getnewargs__().into_pyobject(py)?.hash()
    }

    fn __getnewargs__(&self) -> (&str, bool, bool, bool) {
        (&self.pattern.source, self.perl, self.ignore_case, self.multi_line)
    }
}

/// One search.
///
/// Nothing tells beforehand whether one in a long text will take long. A loop that steps through
/// the text with `pos` is taken to go on as it did last time.
#[inline(always)]
fn find<'py>(
    slf: &Bound<'py, Regex>,
    mode: Mode,
    string: &Bound<PyAny>,
    pos: isize,
    endpos: Option<isize>,
) -> PyResult<Option<Bound<'py, Match>>> {
    let (py, regex) = (slf.py(), slf.get());
    let text = Window::text(string, pos, endpos)?;
    let window = Window::new(&text, pos, endpos);
    let (bytes, start) = (&text.bytes()[..window.bytes.end], window.bytes.start);
    let has_far_to_go = window.bytes.len() >= LONG_TEXT;
    let is_step = has_far_to_go && start > 0;
    let is_long = has_far_to_go && !(is_step && regex.was_quick.load(Relaxed));
    let mut found = Found::default();
    let is_found = work(py, is_long, || regex.pattern.find(mode, bytes, start, &mut found))?;
    let is_found = is_found.map_err(|error| mismatch(py, &error, &text))?;
    if is_step {
        let is_near = found.whole().end < start + LONG_TEXT;
        regex.was_quick.store(if is_found { is_near } else { mode == Mode::Prefix }, Relaxed);
    }
    if is_found { Match::new(slf, text, &window, found).map(Some) } else { Ok(None) }
}

fn tuple<'py>(
    py: Python<'py>,
    items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
) -> PyResult<Bound<'py, PyTuple>> {
    let mut all = smallvec::SmallVec::<[_; 16]>::new();
    for item in items {
        all.push(item?);
    }
    PyTuple::new(py, all.drain(..))
}

self_cell::self_cell!(
    struct Scan {
        owner: (Py<Regex>, Text, Window),
        #[not_covariant]
        dependent: Scanner,
    }
);

/// The iterator that `Regex.finditer` gives.
#[pyclass(frozen, module = "seaway")]
struct Matches(Mutex<Scan>);

#[pymethods]
impl Matches {
    fn __iter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, Match>>> {
        let busy = |_| PyValueError::new_err("another thread is using this iterator");
        self.0.try_lock().map_err(busy)?.with_dependent_mut(|(regex, text, window), scanner| {
            let mut found = Found::default();
            if !scanner.next(py, &mut found)? {
                return Ok(None);
            }
            Match::new(regex.bind(py), text.copy(py), window, found).map(Some)
        })
    }
}
