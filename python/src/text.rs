//! A `str` or a buffer as bytes that the library can read, nearly always with no copy.

#![allow(unsafe_code, reason = "the bytes belong to Python")]

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PyString};

use crate::offsets::{self, Index};

/// How many texts [`Text::recall`] keeps.
const RECALLED: usize = 4;

/// A Python object with its bytes. It is a few plain words, since each call and each match has one.
pub struct Text {
    object: Py<PyAny>,
    /// They belong to `object` or to `extra`.
    bytes: &'static [u8],
    /// Its length, as Python counts.
    length: usize,
    kind: Kind,
    extra: Option<Arc<Extra>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Str,
    Bytes,
    Buffer,
    /// A buffer that its owner is free to resize or close. Its bytes must be asked for again.
    Released,
}

enum Extra {
    /// Of a long `str` that is not ASCII.
    Index(Index),
    /// Of a `str` that has no UTF-8. Either form gives a surrogate three bytes.
    Surrogates {
        index: Index,
        exact: Vec<u8>,
        replaced: String,
    },
    Buffer(PyUntypedBuffer),
}

impl Text {
    #[inline(always)]
    pub fn new(object: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(string) = object.cast_exact::<PyString>()
            && let Ok(text) = string.to_str()
        {
            return Ok(Self::of_str(object, text, string.len()?));
        }
        Self::of_other(object)
    }

    #[inline(always)]
    fn of_str(object: &Bound<PyAny>, text: &str, length: usize) -> Self {
        let needs_index = text.len() != length && text.len() > offsets::SHORT;
        let extra = needs_index.then(|| Arc::new(Extra::Index(Index::default())));
        // SAFETY: a `str` keeps its UTF-8 unchanged for as long as it lives.
        unsafe { Self::around(object, text.as_bytes(), length, Kind::Str, extra) }
    }

    #[inline(never)]
    fn of_other(object: &Bound<PyAny>) -> PyResult<Self> {
        let Ok(string) = object.cast::<PyString>() else {
            return Self::of_buffer(object, "a str or ");
        };
        // A subclass may have other methods of these names.
        let class = object.py().get_type::<PyString>();
        let length = class.call_method1("__len__", (string,))?.extract()?;
        if let Ok(text) = string.to_str() {
            return Ok(Self::of_str(object, text, length));
        }
        let exact = class.call_method1("encode", (string, "utf-8", "surrogatepass"))?;
        let exact = exact.cast::<PyBytes>()?.as_bytes().to_vec();
        let mut replaced = exact.clone();
        for at in memchr::memchr_iter(0xed, &exact).filter(|at| exact[at + 1] >= 0xa0) {
            replaced[at..at + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
        let (index, replaced) = (Index::default(), String::from_utf8_lossy(&replaced).into_owned());
        let extra = Arc::new(Extra::Surrogates { index, exact, replaced });
        // SAFETY: the bytes are the extra's, which nothing changes.
        Ok(unsafe { Self::around(object, extra.bytes(), length, Kind::Str, Some(extra.clone())) })
    }

    /// Refuses a `str`.
    #[inline]
    pub fn of_bytes(object: &Bound<PyAny>) -> PyResult<Self> {
        Self::of_buffer(object, "")
    }

    /// A refusal also names what else would have done.
    #[inline]
    fn of_buffer(object: &Bound<PyAny>, others: &str) -> PyResult<Self> {
        if let Ok(bytes) = object.cast::<PyBytes>().map(|bytes| bytes.as_bytes()) {
            // SAFETY: they are the object's, which never changes.
            return Ok(unsafe { Self::around(object, bytes, bytes.len(), Kind::Bytes, None) });
        }
        let buffer = match buffer_of(object) {
            Err(error) if error.is_instance_of::<PyTypeError>(object.py()) => {
                let found = object.get_type().name()?;
                let message = format!("expected {others}a bytes-like object, not '{found}'");
                return Err(PyTypeError::new_err(message));
            }
            buffer => buffer?,
        };
        if !buffer.is_c_contiguous() {
            return Err(PyTypeError::new_err("the buffer is not contiguous"));
        }
        let extra = Arc::new(Extra::Buffer(buffer));
        let bytes = extra.bytes();
        // SAFETY: the bytes are the extra's.
        Ok(unsafe { Self::around(object, bytes, bytes.len(), Kind::Buffer, Some(extra.clone())) })
    }

    /// # Safety
    ///
    /// The bytes must last as long as the object and the extra, and for a `str` be UTF-8.
    #[inline(always)]
    unsafe fn around(
        object: &Bound<PyAny>,
        bytes: &[u8],
        length: usize,
        kind: Kind,
        extra: Option<Arc<Extra>>,
    ) -> Self {
        // SAFETY: it holds their owners, and lends them for no longer than it lives.
        let bytes = unsafe { &*std::ptr::from_ref(bytes) };
        Self { object: object.clone().unbind(), bytes, length, kind, extra }
    }

    /// Like `new`, for a caller that may come again with the same text, as a lexer does for each
    /// token. The last few that have an index are kept, or that would take quadratic time.
    pub fn recall(object: &Bound<PyAny>) -> PyResult<Self> {
        static RECENT: Mutex<Vec<Text>> = Mutex::new(Vec::new());
        let lock = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().iter().find(|known| known.object.is(object)) {
            return Ok(known.copy(object.py()));
        }
        let text = Self::new(object)?;
        if text.index().is_some() {
            let mut recent = lock();
            recent.insert(0, text.copy(object.py()));
            let oldest = (recent.len() > RECALLED).then(|| recent.pop());
            // Dropping a text can run Python's code, which may come back here.
            drop(recent);
            drop(oldest);
        }
        Ok(text)
    }

    #[inline(always)]
    pub fn copy(&self, py: Python) -> Self {
        Self { object: self.object.clone_ref(py), extra: self.extra.clone(), ..*self }
    }

    /// Lets go of a buffer, which only [`with_bytes`](Self::with_bytes) can then read.
    #[inline(always)]
    pub fn release(&mut self) {
        if self.kind == Kind::Buffer {
            (self.bytes, self.length, self.kind) = (&[], 0, Kind::Released);
            self.extra = None;
        }
    }

    pub fn object(&self) -> &Py<PyAny> {
        &self.object
    }

    #[inline]
    pub fn length(&self) -> usize {
        self.length
    }

    /// What the library reads, in which a surrogate is U+FFFD.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// The same, if it is a `str`.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        // SAFETY: the bytes of that kind are UTF-8.
        (self.kind == Kind::Str).then(|| unsafe { str::from_utf8_unchecked(self.bytes) })
    }

    /// Python's index of an offset in its bytes.
    #[inline]
    pub fn index_of(&self, byte: usize) -> usize {
        match self.length == self.bytes.len() {
            true => byte,
            false => offsets::characters_before(self.bytes, self.index(), byte),
        }
    }

    /// The offset in its bytes of an index that is at most its length.
    #[inline]
    pub fn byte_of(&self, index: usize) -> usize {
        match index {
            _ if index == 0 || self.length == self.bytes.len() => index,
            _ if index == self.length => self.bytes.len(),
            _ => offsets::start_of(self.bytes, self.index(), index),
        }
    }

    fn index(&self) -> Option<&Index> {
        match self.extra.as_deref()? {
            Extra::Index(index) | Extra::Surrogates { index, .. } => Some(index),
            Extra::Buffer(_) => None,
        }
    }

    /// Gives the bytes that results are cut from.
    #[inline(always)]
    pub fn with_bytes<T>(&self, py: Python, read: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
        let again;
        Ok(read(match self.extra.as_deref() {
            Some(Extra::Surrogates { exact, .. }) => exact,
            None if self.kind == Kind::Released => {
                again = Self::of_bytes(self.object.bind(py))?;
                again.bytes
            }
            _ => self.bytes,
        }))
    }

    /// A part of it, as a `str` or as `bytes`.
    #[inline]
    pub fn slice<'py>(&self, py: Python<'py>, range: Range<usize>) -> PyResult<Bound<'py, PyAny>> {
        self.with_bytes(py, |bytes| self.like(py, part(bytes, range)))?
    }

    /// Some bytes as an object of its kind.
    #[inline]
    pub fn like<'py>(&self, py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        if self.as_str().is_none() {
            return Ok(PyBytes::new(py, bytes).into_any());
        }
        let string = PyString::from_bytes(py, bytes).or_else(|_| {
            PyString::from_encoded_object(&PyBytes::new(py, bytes), None, Some(c"surrogatepass"))
        });
        string.map(Bound::into_any)
    }

    /// Another text, which must be of its kind.
    pub fn same_kind(&self, object: &Bound<PyAny>) -> PyResult<Self> {
        match self.as_str() {
            Some(_) => Self::new(object.cast::<PyString>()?),
            None => Self::of_bytes(object),
        }
    }
}

/// A range of some bytes, as far as they reach: a buffer may have shrunk.
#[inline]
pub fn part(bytes: &[u8], range: Range<usize>) -> &[u8] {
    bytes.get(range.start..range.end.min(bytes.len())).unwrap_or_default()
}

/// A file's bytes. Python reads them, so that an error is its usual one.
pub fn read_file<'py>(py: Python<'py>, path: &Path) -> PyResult<Bound<'py, PyAny>> {
    path.into_pyobject(py)?.call_method0("read_bytes")
}

/// An object's buffer. A `memoryview` fills in the strides that some exporters leave out.
pub fn buffer_of(object: &Bound<PyAny>) -> PyResult<PyUntypedBuffer> {
    PyUntypedBuffer::get(PyMemoryView::from(object)?.as_any())
}

impl Extra {
    /// The bytes that the library reads, if they are not the object's own.
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Surrogates { replaced, .. } => replaced.as_bytes(),
            // SAFETY: the buffer is contiguous, and stays in place while it is held. As with the
            // functions of Python's own library, its owner must not write to it during a call.
            Self::Buffer(buffer) if buffer.len_bytes() > 0 => unsafe {
                std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes())
            },
            _ => &[],
        }
    }
}
