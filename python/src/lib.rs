//! The compiled part of the Python package: a thin layer over the crate `seaway`.
//!
//! Exceptions and plain records are defined in Python, beside the stubs.

mod asm;
mod error;
mod grammar;
mod offsets;
mod ptx;
mod regex;
mod simple;
mod text;

/// The compiled part of `seaway`. Import from that package, not from here.
#[pyo3::pymodule]
mod _seaway {
    #[pymodule_export]
    use crate::{
        asm::{Instruction, assemble, assemble_object, disassemble, targets},
        error::_panic,
        grammar::{Grammar, Node},
        ptx::{Module, link},
        regex::{Match, Regex},
        simple::{Program, compile},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Makes an instance of a record that is defined in Python, from a tuple of its fields.
macro_rules! record {
    ($py:expr, $module:literal, $name:literal, $fields:expr) => {{
        static CLASS: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        CLASS.import($py, $module, $name)?.call1($fields)
    }};
}
use record;
