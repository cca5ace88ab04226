//! `Grammar`.

mod actions;
mod node;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};
use seaway::grammar::Options;

pub use node::Node;

use crate::error::{attempt, mismatch, warn, work};
use crate::text::Text;

/// A text of this many bytes takes long to parse.
const LONG_TEXT: usize = 1 << 15;

/// A grammar in Raku's notation, from one start rule on.
#[pyclass(frozen, module = "seaway")]
pub struct Grammar {
    compiled: seaway::grammar::Grammar,
    /// The first parse makes machine code, and so is long.
    has_parsed: AtomicBool,
    /// What it was made from.
    arguments: Py<PyTuple>,
}

#[pymethods]
impl Grammar {
    #[new]
    #[pyo3(signature = (source, rule="TOP", grammar=None, include=Vec::new(), name=None))]
    fn new(
        source: &Bound<PyAny>,
        rule: &str,
        grammar: Option<&str>,
        include: Vec<PathBuf>,
        name: Option<PathBuf>,
    ) -> PyResult<Self> {
        let (py, text) = (source.py(), Text::new(source)?);
        let options = grammar.into_iter().fold(Options::default().rule(rule), Options::grammar);
        let options = include.iter().fold(options, Options::include);
        let file = name.as_deref().unwrap_or("<grammar>".as_ref());
        let compiled = attempt(py, true, || {
            seaway::grammar::Grammar::with_options(file, text.bytes(), &options)
        })?;
        warn(py, &compiled.warnings())?;
        let arguments = (PyBytes::new(py, text.bytes()), rule, grammar, include, name);
        let arguments = arguments.into_pyobject(py)?.unbind();
        Ok(Self { compiled, has_parsed: AtomicBool::new(false), arguments })
    }

    /// Reads a grammar from a file. Its parents are looked for around that file.
    #[staticmethod]
    #[pyo3(signature = (path, rule="TOP", grammar=None, include=Vec::new()))]
    fn from_file(
        py: Python,
        path: PathBuf,
        rule: &str,
        grammar: Option<&str>,
        include: Vec<PathBuf>,
    ) -> PyResult<Self> {
        Self::new(&crate::text::read_file(py, &path)?, rule, grammar, include, Some(path))
    }

    /// Matches the whole text, and gives its tree, or what an object of actions makes of that.
    #[pyo3(signature = (text, actions=None))]
    fn parse<'py>(
        &self,
        text: &Bound<'py, PyString>,
        actions: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = text.py();
        let root = Node::root(Text::new(text)?, |text| {
            let string = text.as_str().unwrap_or_default();
            let is_long = string.len() >= LONG_TEXT || !self.has_parsed.load(Relaxed);
            let tree = work(py, is_long, || self.compiled.parse(string))?;
            self.has_parsed.store(true, Relaxed);
            tree.map_err(|error| mismatch(py, &error, text))
        })?;
        match actions {
            Some(actions) => root.fold(actions),
            None => Ok(Bound::new(py, root)?.into_any()),
        }
    }

    fn __getnewargs__(&self) -> &Py<PyTuple> {
        &self.arguments
    }
}
