//! `Node`: one match in a tree. The tree stays in the library's form, and a node is made only
//! when it is asked for.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyString};
use seaway::grammar::{Key, Match, Tree};

use crate::text::Text;

self_cell::self_cell!(
    struct Parsed {
        owner: Text,
        #[covariant]
        dependent: Tree,
    }
);

/// One match in the tree of a parse. `node["name"]` gives a capture, and iterating its children.
#[pyclass(frozen, mapping, module = "seaway")]
pub struct Node {
    /// It borrows from `parsed`.
    inner: Match<'static, 'static>,
    parsed: Arc<Parsed>,
}

impl Node {
    /// The root of the tree that a function makes of a text.
    pub(super) fn root(
        text: Text,
        parse: impl for<'t> FnOnce(&'t Text) -> PyResult<Tree<'t>>,
    ) -> PyResult<Self> {
        let parsed = Arc::new(Parsed::try_new(text, parse)?);
        Ok(Self::new(&parsed, parsed.borrow_dependent().root()))
    }

    /// Another node of its tree.
    pub(super) fn at(&self, other: Match) -> Self {
        Self::new(&self.parsed, other)
    }

    #[allow(unsafe_code, reason = "a Python object can have no lifetime")]
    fn new(parsed: &Arc<Parsed>, inner: Match) -> Self {
        // SAFETY: each match in this module is of the tree in the `parsed` that it comes with. That
        // never moves or changes, the node keeps it alive, and `inner` lends it for no longer.
        let inner = unsafe { std::mem::transmute::<Match, Match<'static, 'static>>(inner) };
        Self { inner, parsed: parsed.clone() }
    }

    pub(super) fn inner(&self) -> Match<'_, '_> {
        self.inner
    }

    pub(super) fn text_of<'py>(&self, py: Python<'py>, node: Match) -> PyResult<Bound<'py, PyAny>> {
        self.parsed.borrow_owner().slice(py, node.range())
    }

    fn index(&self, byte: usize) -> usize {
        self.parsed.borrow_owner().index_of(byte)
    }

    fn list<'py, 'a>(
        &self,
        py: Python<'py>,
        nodes: impl Iterator<Item = Match<'a, 'a>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        for node in nodes {
            list.append(self.at(node))?;
        }
        Ok(list)
    }

    /// A capture, if its rule has that key.
    fn capture<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (py, key) = (key.py(), key_of(key)?);
        let Some((_, is_list)) = self.inner.shape().find(|(own, _)| *own == key) else {
            return Ok(None);
        };
        Ok(Some(match is_list {
            true => self.list(py, self.inner().all(key))?.into_any(),
            false => self.inner.get(key).map(|child| self.at(child)).into_bound_py_any(py)?,
        }))
    }
}

fn key_of<'a>(key: &'a Bound<PyAny>) -> PyResult<Key<'a>> {
    match key.cast::<PyString>() {
        Ok(name) => name.to_str().map(Key::Name),
        Err(_) => key.extract().map(|number: isize| Key::Number(number as usize)),
    }
}

#[pymethods]
impl Node {
    /// The text that it matched.
    #[getter]
    fn text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.text_of(py, self.inner)
    }

    /// The rule that made it, which for a proto is the candidate. A group has none.
    #[getter]
    fn rule(&self) -> Option<&str> {
        self.inner.rule()
    }

    /// The line where it starts, counted from 1.
    #[getter]
    fn line(&self) -> u32 {
        self.inner.line()
    }

    /// The column where it starts, counted from 1.
    #[getter]
    fn column(&self) -> u32 {
        self.inner.column()
    }

    /// All its captures, in the order that they ended.
    #[getter]
    fn children<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.list(py, self.inner().children())
    }

    /// Where it starts in the text.
    fn start(&self) -> usize {
        self.index(self.inner.range().start)
    }

    /// Where it ends in the text.
    fn end(&self) -> usize {
        self.index(self.inner.range().end)
    }

    /// Where it starts and ends.
    fn span(&self) -> (usize, usize) {
        (self.start(), self.end())
    }

    /// The names and numbers that its rule keeps captures under.
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let object = |(key, _)| match key {
            Key::Name(name) => name.into_bound_py_any(py),
            Key::Number(number) => number.into_bound_py_any(py),
        };
        self.inner.shape().map(object).collect()
    }

    /// Its first capture of a name or a number, or `None`.
    fn get(&self, key: &Bound<PyAny>) -> PyResult<Option<Self>> {
        Ok(self.inner.get(key_of(key)?).map(|child| self.at(child)))
    }

    /// Its captures of a name or a number, as a list.
    fn all<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        self.list(key.py(), self.inner().all(key_of(key)?))
    }

    /// What an object of actions makes of it, from the leaves up.
    pub(super) fn fold<'py>(&self, actions: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        super::actions::fold(self, actions)
    }

    /// An outline of it and all its captures, a line for each.
    fn pretty(&self) -> String {
        self.inner.to_string()
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.capture(key)?.ok_or_else(|| PyKeyError::new_err(key.clone().unbind()))
    }

    fn __contains__(&self, key: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.inner.get(key_of(key)?).is_some())
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.children(py)?.try_iter()
    }

    fn __eq__(&self, other: &Self) -> bool {
        let (own, theirs) = (self.inner, other.inner);
        Arc::ptr_eq(&self.parsed, &other.parsed)
            && (own.range(), own.rule()) == (theirs.range(), theirs.rule())
            && own.keys().eq(theirs.keys())
    }

    fn __hash__(&self) -> usize {
        let range = self.inner.range();
        range.start ^ range.len().rotate_right(usize::BITS / 2)
    }

    fn __str__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.text(py)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (rule, span) = (self.rule().unwrap_or("group"), self.span());
        let text = self.text(py)?.repr()?;
        Ok(format!("<seaway.Node {rule}; span={span:?}, text={:.50}>", text.to_str()?))
    }
}
