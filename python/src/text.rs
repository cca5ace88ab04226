//! A `str` or a buffer as bytes that the library can read, nearly always with no copy.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyMemoryView, PyString};

use crate::offsets::Offsets;

/// How many texts [`Text::recall`] keeps.
const RECALLED: usize = 4;

/// A Python object with its bytes.
pub struct Text {
    object: Py<PyAny>,
    store: Store,
    offsets: Offsets,
    length: usize,
}

enum Store {
    Str(PyBackedStr),
    Surrogates(Arc<Surrogates>),
    Bytes(PyBackedBytes),
    Buffer(PyUntypedBuffer),
    /// A buffer that its owner is free to resize or close.
    Released,
}

/// A `str` that has no UTF-8. Either form gives a surrogate three bytes.
struct Surrogates {
    exact: Vec<u8>,
    replaced: String,
}

impl Text {
    #[inline]
    pub fn new(object: &Bound<PyAny>) -> PyResult<Self> {
        let Ok(string) = object.cast::<PyString>() else { return Self::of_bytes(object) };
        let store = match PyBackedStr::try_from(string.clone()) {
            Ok(text) => Store::Str(text),
            Err(_) => Store::Surrogates(Surrogates::of(string)?.into()),
        };
        let length = string.code_point_len()?;
        let offsets = Offsets::new(store.bytes().len(), length);
        Ok(Self { object: object.clone().unbind(), store, offsets, length })
    }

    /// Refuses a `str`.
    pub fn of_bytes(object: &Bound<PyAny>) -> PyResult<Self> {
        let store = match object.cast::<PyBytes>() {
            Ok(bytes) => Store::Bytes(bytes.clone().into()),
            Err(_) => match buffer_of(object)? {
                buffer if buffer.is_c_contiguous() => Store::Buffer(buffer),
                _ => return Err(PyTypeError::new_err("the buffer is not contiguous")),
            },
        };
        let length = store.bytes().len();
        Ok(Self { object: object.clone().unbind(), store, offsets: Offsets::Same, length })
    }

    /// Like `new`, for a caller that may come again with the same text, as a lexer does for each
    /// token. The last few that need an index are kept, or that would take quadratic time.
    pub fn recall(object: &Bound<PyAny>) -> PyResult<Self> {
        static RECENT: Mutex<Vec<Text>> = Mutex::new(Vec::new());
        let lock = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().iter().find(|known| known.object.is(object)) {
            return Ok(known.keep(object.py()));
        }
        let text = Self::new(object)?;
        if let Offsets::Indexed(_) = text.offsets {
            let mut recent = lock();
            recent.insert(0, text.keep(object.py()));
            let oldest = (recent.len() > RECALLED).then(|| recent.pop());
            // Dropping a text can run Python's code, which may come back here.
            drop(recent);
            drop(oldest);
        }
        Ok(text)
    }

    /// Lets go of a buffer, which only [`with_bytes`](Self::with_bytes) can then read.
    #[inline]
    pub fn released(mut self) -> Self {
        if let Store::Buffer(_) = self.store {
            self.store = Store::Released;
        }
        self
    }

    /// A copy that is [released](Self::released).
    #[inline]
    pub fn keep(&self, py: Python) -> Self {
        let store = match &self.store {
            Store::Str(text) => Store::Str(text.clone_ref(py)),
            Store::Surrogates(text) => Store::Surrogates(text.clone()),
            Store::Bytes(bytes) => Store::Bytes(bytes.clone_ref(py)),
            Store::Buffer(_) | Store::Released => Store::Released,
        };
        let (offsets, length) = (self.offsets.clone(), self.length);
        Self { object: self.object.clone_ref(py), store, offsets, length }
    }

    pub fn object(&self) -> &Py<PyAny> {
        &self.object
    }

    pub fn offsets(&self) -> &Offsets {
        &self.offsets
    }

    /// Its length, as Python counts.
    pub fn length(&self) -> usize {
        self.length
    }

    /// What the library reads, in which a surrogate is U+FFFD.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.store.bytes()
    }

    /// The same, if it is a `str`.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        match &self.store {
            Store::Str(text) => Some(text),
            Store::Surrogates(text) => Some(&text.replaced),
            _ => None,
        }
    }

    /// Gives the bytes that results are cut from.
    #[inline]
    pub fn with_bytes<T>(&self, py: Python, read: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
        Ok(match &self.store {
            Store::Surrogates(text) => read(&text.exact),
            Store::Released => read(Self::of_bytes(self.object.bind(py))?.bytes()),
            other => read(other.bytes()),
        })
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
    match PyMemoryView::from(object) {
        Ok(view) => PyUntypedBuffer::get(&view),
        Err(error) if error.is_instance_of::<PyTypeError>(object.py()) => {
            Err(PyTypeError::new_err(format!("cannot read a {} here", object.get_type().name()?)))
        }
        Err(error) => Err(error),
    }
}

impl Store {
    #[inline]
    #[allow(unsafe_code, reason = "a buffer is an address and a length")]
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Str(text) => text.as_bytes(),
            Self::Surrogates(text) => text.replaced.as_bytes(),
            Self::Bytes(bytes) => bytes,
            // SAFETY: the buffer is contiguous, and stays in place while it is held. As with the
            // functions of Python's own library, its owner must not write to it during a call.
            Self::Buffer(buffer) if buffer.len_bytes() > 0 => unsafe {
                std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes())
            },
            Self::Buffer(_) | Self::Released => &[],
        }
    }
}

impl Surrogates {
    #[cold]
    fn of(string: &Bound<PyString>) -> PyResult<Self> {
        let class = string.py().get_type::<PyString>();
        let exact: Vec<u8> =
            class.call_method1("encode", (string, "utf-8", "surrogatepass"))?.extract()?;
        let mut replaced = exact.clone();
        for at in memchr::memchr_iter(0xed, &exact).filter(|at| exact[at + 1] >= 0xa0) {
            replaced[at..at + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
        Ok(Self { exact, replaced: String::from_utf8(replaced)? })
    }
}
