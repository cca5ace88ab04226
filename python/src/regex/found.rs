//! `Match`, with the methods of `re.Match`.

use std::ops::Range;

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use seaway::grammar::Groups;
use smallvec::SmallVec;

use super::{Pattern, Regex, Template, tuple};
use crate::text::Text;

/// The span of a group that took no part. A text that is searched is shorter than this.
const UNSET: [u32; 2] = [u32::MAX; 2];

/// The bytes that each group of a match took. It is filled in place, to spare copies.
#[derive(Default)]
pub struct Found {
    spans: SmallVec<[[u32; 2]; 4]>,
    last: Option<usize>,
}

impl Found {
    /// Takes the span of a match, and says whether there is one.
    #[inline]
    pub fn set_span(&mut self, whole: Option<Range<usize>>) -> bool {
        let Some(whole) = whole else { return false };
        self.spans.clear();
        self.spans.push(packed(whole));
        true
    }

    /// The same for its groups.
    #[inline]
    pub fn set_groups(&mut self, groups: Option<&Groups>) -> bool {
        let Some(groups) = groups else { return false };
        self.spans.clear();
        self.spans.extend(groups.iter().map(|span| span.map_or(UNSET, packed)));
        self.last = groups.last();
        true
    }

    #[inline]
    pub fn whole(&self) -> Range<usize> {
        self.get(0).unwrap_or_default()
    }

    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        let &[start, end] = self.spans.get(group).filter(|&&span| span != UNSET)?;
        Some(start as usize..end as usize)
    }

    /// The first of some groups that took part.
    pub fn first_of(&self, groups: &[usize]) -> Option<Range<usize>> {
        groups.iter().find_map(|&group| self.get(group))
    }
}

#[inline]
fn packed(span: Range<usize>) -> [u32; 2] {
    [span.start as u32, span.end as u32]
}

/// The part of a text that `pos` and `endpos` leave.
pub struct Window {
    pub bytes: Range<usize>,
    indices: Range<usize>,
}

impl Window {
    /// The text of a call with these arguments.
    #[inline(always)]
    pub fn text(string: &Bound<PyAny>, pos: isize, endpos: Option<isize>) -> PyResult<Text> {
        if pos <= 0 && endpos.is_none() { Text::new(string) } else { Text::recall(string) }
    }

    #[inline(always)]
    pub fn new(text: &Text, pos: isize, endpos: Option<isize>) -> Self {
        let clamped = |index: isize| text.length().min(index.max(0) as usize);
        let indices = clamped(pos)..endpos.map_or(text.length(), clamped);
        Self { bytes: text.byte_of(indices.start)..text.byte_of(indices.end), indices }
    }
}

/// One match of a `Regex`. A group is given by its number or its name, and 0 is the whole.
#[pyclass(frozen, generic, mapping, module = "seaway")]
pub struct Match {
    regex: Py<Regex>,
    text: Text,
    indices: Range<usize>,
    found: Found,
}

impl Match {
    #[inline(always)]
    pub(super) fn new<'py>(
        regex: &Bound<'py, Regex>,
        mut text: Text,
        window: &Window,
        found: Found,
    ) -> PyResult<Bound<'py, Self>> {
        text.release();
        let indices = window.indices.clone();
        Bound::new(regex.py(), Self { regex: regex.clone().unbind(), text, indices, found })
    }

    fn pattern(&self) -> &Pattern {
        &self.regex.get().pattern
    }

    #[inline]
    fn bytes_of(&self, group: Option<&Bound<PyAny>>) -> PyResult<Option<Range<usize>>> {
        let Some(group) = group else { return Ok(self.found.get(0)) };
        let span = match group.cast_exact::<PyString>() {
            Ok(name) => self.by_name(name),
            Err(_) => match group.extract::<usize>() {
                Ok(number) => (number <= self.pattern().groups).then(|| self.found.get(number)),
                Err(_) => group.cast::<PyString>().ok().and_then(|name| self.by_name(name)),
            },
        };
        span.ok_or_else(|| PyIndexError::new_err("no such group"))
    }

    fn by_name(&self, name: &Bound<PyString>) -> Option<Option<Range<usize>>> {
        Some(self.found.first_of(self.pattern().named(name.to_str().ok()?)?))
    }

    #[inline]
    fn text_or<'py>(
        &self,
        py: Python<'py>,
        span: Option<Range<usize>>,
        default: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match span {
            Some(span) => self.text.slice(py, span),
            None => Ok(default.cloned().unwrap_or_else(|| py.None().into_bound(py))),
        }
    }

    #[inline]
    fn index(&self, byte: usize) -> isize {
        self.text.index_of(byte) as isize
    }

    #[inline]
    fn indices_of(&self, span: Option<Range<usize>>) -> (isize, isize) {
        span.map_or((-1, -1), |span| (self.index(span.start), self.index(span.end)))
    }
}

#[pymethods]
impl Match {
    /// The text of the match or of a group, or a tuple for several groups.
    #[pyo3(signature = (group=None, /, *others), text_signature = "($self, group=0, /, *others)")]
    fn group<'py>(
        &self,
        group: Option<&Bound<'py, PyAny>>,
        others: &Bound<'py, PyTuple>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = others.py();
        let first = self.text_or(py, self.bytes_of(group)?, None);
        if others.is_empty() {
            return first;
        }
        let others = others.iter().map(|group| self.__getitem__(&group));
        Ok(tuple(py, [first].into_iter().chain(others))?.into_any())
    }

    fn __getitem__<'py>(&self, group: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.text_or(group.py(), self.bytes_of(Some(group))?, None)
    }

    /// The text of each group, or the default for one that took no part.
    #[pyo3(signature = (default=None))]
    fn groups<'py>(
        &self,
        py: Python<'py>,
        default: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let numbers = 1..self.pattern().groups + 1;
        tuple(py, numbers.map(|number| self.text_or(py, self.found.get(number), default)))
    }

    /// The same for the groups that have names.
    #[pyo3(signature = (default=None))]
    fn groupdict<'py>(
        &self,
        py: Python<'py>,
        default: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for (name, numbers) in &self.pattern().names {
            all.set_item(name, self.text_or(py, self.found.first_of(numbers), default)?)?;
        }
        Ok(all)
    }

    /// Where the match or a group starts and ends, or `(-1, -1)` if it took no part.
    #[pyo3(signature = (group=None, /), text_signature = "($self, group=0, /)")]
    fn span(&self, group: Option<&Bound<PyAny>>) -> PyResult<(isize, isize)> {
        Ok(self.indices_of(self.bytes_of(group)?))
    }

    /// Where the match or a group starts, or -1.
    #[pyo3(signature = (group=None, /), text_signature = "($self, group=0, /)")]
    fn start(&self, group: Option<&Bound<PyAny>>) -> PyResult<isize> {
        Ok(self.bytes_of(group)?.map_or(-1, |span| self.index(span.start)))
    }

    /// Where the match or a group ends, or -1.
    #[pyo3(signature = (group=None, /), text_signature = "($self, group=0, /)")]
    fn end(&self, group: Option<&Bound<PyAny>>) -> PyResult<isize> {
        Ok(self.bytes_of(group)?.map_or(-1, |span| self.index(span.end)))
    }

    /// A template with the texts of its groups filled in, as by `Regex.sub`.
    fn expand<'py>(&self, template: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut out) = (template.py(), Vec::new());
        let template = Template::new(template, self.pattern(), &self.text)?;
        self.text.with_bytes(py, |bytes| template.expand(&self.found, bytes, &mut out))?;
        self.text.like(py, &out)
    }

    /// The span of the match and of each group.
    #[getter]
    fn regs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let numbers = 0..self.pattern().groups + 1;
        PyTuple::new(py, numbers.map(|number| self.indices_of(self.found.get(number))))
    }

    /// The number of the group that ended last.
    #[getter]
    fn lastindex(&self) -> Option<usize> {
        self.found.last
    }

    /// The name of the group that ended last, if it has one.
    #[getter]
    fn lastgroup(&self) -> Option<&str> {
        let last = self.found.last?;
        Some(&self.pattern().names.iter().find(|(_, numbers)| numbers.contains(&last))?.0)
    }

    /// The pattern that matched.
    #[getter]
    fn re(&self) -> &Py<Regex> {
        &self.regex
    }

    /// The string that was searched.
    #[getter]
    fn string(&self) -> &Py<PyAny> {
        self.text.object()
    }

    /// Where the search began.
    #[getter]
    fn pos(&self) -> usize {
        self.indices.start
    }

    /// Where the string was taken to end.
    #[getter]
    fn endpos(&self) -> usize {
        self.indices.end
    }

    fn __copy__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(slf: Py<Self>, _memo: &Bound<PyAny>) -> Py<Self> {
        slf
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let text = self.text.slice(py, self.found.whole())?.repr()?;
        Ok(format!(
            "<seaway.Match object; span={:?}, match={:.50}>",
            self.span(None)?,
            text.to_str()?
        ))
    }
}
