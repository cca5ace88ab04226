//! Between Python's objects and the values that a program takes and gives.

use pyo3::IntoPyObjectExt;
use pyo3::buffer::{Element, ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyMemoryView, PyString, PyTuple};
use seaway::simple::Value;

use crate::text::buffer_of;

pub fn from_python(object: &Bound<PyAny>) -> PyResult<Value> {
    if object.is_none() {
        Ok(Value::Null)
    } else if object.is_instance_of::<PyInt>() {
        object.extract().map(Value::Int)
    } else if object.is_instance_of::<PyFloat>() {
        object.extract().map(Value::Float)
    } else if let Ok(text) = object.cast::<PyString>() {
        Ok(text.to_str()?.into())
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let ints = object.extract().map(Value::Ints);
        let is_other = |error: &PyErr| error.is_instance_of::<PyTypeError>(object.py());
        ints.or_else(|error| {
            if is_other(&error) { object.extract().map(Value::Floats) } else { Err(error) }
        })
    } else if buffer_of(object).is_ok_and(|buffer| buffer.dimensions() > 0) {
        read(object.py(), &numbers_of(object)?)
    } else {
        // A number of another library, such as NumPy's.
        object.extract().map(Value::Int).or_else(|_| object.extract().map(Value::Float))
    }
}

pub fn to_python(py: Python, value: Value) -> PyResult<Bound<PyAny>> {
    match value {
        Value::Int(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Bytes(bytes) => bytes.into_bound_py_any(py),
        Value::Ints(all) => all.into_bound_py_any(py),
        Value::Floats(all) => all.into_bound_py_any(py),
        Value::Json(text) => py.import("json")?.call_method1("loads", (text,)),
        _ => Ok(py.None().into_bound(py)),
    }
}

/// Refuses a buffer that would come back changed by the mere conversion of its elements.
pub fn check_element(object: &Bound<PyAny>, (size, is_float): (usize, bool)) -> PyResult<()> {
    let Some(buffer) = writable(object) else { return Ok(()) };
    let has_floats = matches!(ElementType::from_format(buffer.format()), ElementType::Float { .. });
    if (buffer.item_size(), has_floats) == (size, is_float) {
        return Ok(());
    }
    let (bits, kind) = (8 * size, if is_float { "floats" } else { "integers" });
    Err(PyTypeError::new_err(format!(
        "the function may change an array of {bits}-bit {kind}, but the buffer's format is '{}'",
        buffer.format().to_string_lossy()
    )))
}

/// Gives an argument the elements that its copy now has, if it can be changed.
pub fn write_back(object: &Bound<PyAny>, value: Value) -> PyResult<()> {
    let py = object.py();
    if let Ok(list) = object.cast::<PyList>() {
        return list.set_slice(0, list.len(), &to_python(py, value)?);
    }
    writable(object).map_or(Ok(()), |buffer| write(py, &buffer, value))
}

fn writable(object: &Bound<PyAny>) -> Option<PyUntypedBuffer> {
    numbers_of(object).ok().filter(|buffer| !buffer.readonly() && buffer.item_count() > 0)
}

/// A buffer whose format names no byte order, since it is the machine's.
fn numbers_of(object: &Bound<PyAny>) -> PyResult<PyUntypedBuffer> {
    const NATIVE: char = if cfg!(target_endian = "little") { '<' } else { '>' };
    let buffer = buffer_of(object)?;
    let format = buffer.format().to_string_lossy();
    let plain = match format.strip_prefix(NATIVE).unwrap_or(&format) {
        "?" => "B",
        ordered if ordered.starts_with(['<', '>', '!']) => return Err(unsuitable(&buffer)),
        same if same == format => return Ok(buffer),
        plain => plain,
    };
    let view = PyMemoryView::from(object)?.call_method1("cast", ("B",))?;
    buffer_of(&view.call_method1("cast", (plain,))?)
}

/// Evaluates an expression with `$T` as the type of a buffer's elements.
macro_rules! by_element {
    ($buffer:expr, $T:ident, integers => $integers:expr, floats => $floats:expr) => {
        by_element!($buffer, $T:
            SignedInteger 1 i8 $integers, SignedInteger 2 i16 $integers,
            SignedInteger 4 i32 $integers, SignedInteger 8 i64 $integers,
            UnsignedInteger 1 u8 $integers, UnsignedInteger 2 u16 $integers,
            UnsignedInteger 4 u32 $integers, UnsignedInteger 8 u64 $integers,
            Float 4 f32 $floats, Float 8 f64 $floats)
    };
    ($buffer:expr, $T:ident: $($kind:ident $bytes:literal $element:ident $then:expr),*) => {
        match ElementType::from_format($buffer.format()) {
            $(ElementType::$kind { bytes: $bytes } => {
                type $T = $element;
                $then
            })*
            _ => Err(unsuitable($buffer)),
        }
    };
}

#[allow(clippy::unnecessary_cast, reason = "one cast serves every type")]
fn read(py: Python, buffer: &PyUntypedBuffer) -> PyResult<Value> {
    fn all<T: Element, U>(
        py: Python,
        buffer: &PyUntypedBuffer,
        widen: impl Fn(T) -> U,
    ) -> PyResult<Vec<U>> {
        Ok(buffer.as_typed::<T>()?.to_vec(py)?.into_iter().map(widen).collect())
    }
    // An empty buffer may lie at any address, which the typed views would refuse.
    if buffer.item_count() == 0 {
        return Ok(Value::Ints(Vec::new()));
    } else if let Ok(bytes) = buffer.as_typed::<u8>() {
        return bytes.to_vec(py).map(Value::Bytes);
    }
    by_element!(buffer, T,
        integers => all(py, buffer, |n: T| n as i64).map(Value::Ints),
        floats => all(py, buffer, |x: T| x as f64).map(Value::Floats))
}

fn write(py: Python, buffer: &PyUntypedBuffer, value: Value) -> PyResult<()> {
    fn all<T: Element, U>(
        py: Python,
        buffer: &PyUntypedBuffer,
        items: Vec<U>,
        narrow: impl Fn(U) -> T,
    ) -> PyResult<()> {
        buffer.as_typed()?.copy_from_slice(py, &Vec::from_iter(items.into_iter().map(narrow)))
    }
    by_element!(buffer, T,
    integers => match value {
        Value::Bytes(bytes) => all(py, buffer, bytes, |n| n as T),
        Value::Ints(ints) => all(py, buffer, ints, |n| n as T),
        _ => Err(unsuitable(buffer)),
    },
    floats => match value {
        Value::Floats(floats) => all(py, buffer, floats, |x| x as T),
        _ => Err(unsuitable(buffer)),
    })
}

fn unsuitable(buffer: &PyUntypedBuffer) -> PyErr {
    let format = buffer.format().to_string_lossy();
    PyTypeError::new_err(format!("Simple has no array for a buffer of format '{format}'"))
}
