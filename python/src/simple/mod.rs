//! `compile` of `seaway.simple`, and the `Program` that it gives.

mod values;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use seaway::simple::{self, Cause, Compiler, Instance};

use crate::error::{Trap, attempt, raise, warn, work};
use crate::text::Text;

/// Compiles a program to machine code in this process.
#[pyfunction]
#[pyo3(signature = (
    source, name="<simple>", *, imports=Vec::new(), optimize=true, memory_limit=None,
    capture_output=false,
))]
pub fn compile(
    source: &Bound<PyAny>,
    name: &str,
    imports: Vec<PathBuf>,
    optimize: bool,
    memory_limit: Option<usize>,
    capture_output: bool,
) -> PyResult<Program> {
    let (py, text) = (source.py(), Text::new(source)?);
    let compiler = imports.iter().fold(Compiler::new().optimize(optimize), Compiler::import_folder);
    let code = attempt(py, true, || compiler.compile(name, text.bytes()))?;
    warn(py, code.warnings())?;
    Program::new(py, code, Settings { memory_limit, capture_output })
}

/// Compiled code with a heap of its own. Its functions are its attributes.
#[pyclass(frozen, module = "seaway.simple")]
pub struct Program {
    code: simple::Program,
    settings: Settings,
    instance: Mutex<Instance>,
}

#[derive(Clone, Copy)]
struct Settings {
    memory_limit: Option<usize>,
    capture_output: bool,
}

impl Program {
    fn new(py: Python, code: simple::Program, settings: Settings) -> PyResult<Self> {
        let mut instance = attempt(py, false, || code.instance())?;
        if let Some(bytes) = settings.memory_limit {
            instance.limit_memory(bytes);
        }
        if settings.capture_output {
            instance.capture_output();
        }
        Ok(Self { code, settings, instance: instance.into() })
    }

    /// Nothing bounds the time of a run, so other threads always go on meanwhile.
    fn enter<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&mut Instance) -> Result<T, simple::Trap> + Send,
    ) -> PyResult<T> {
        let job = || job(&mut self.instance.lock().unwrap_or_else(PoisonError::into_inner));
        work(py, true, job)?.map_err(|trap| {
            let (cause, status) = match trap.cause() {
                Cause::Call => return PyTypeError::new_err(trap.message().to_owned()),
                Cause::Exit(status) => ("exit".to_owned(), Some(status)),
                other => (format!("{other:?}").to_lowercase(), None),
            };
            raise(py, &[trap.diagnostic()], |(text, all)| Trap::new_err((text, all, cause, status)))
        })
    }

    fn function(&self, name: &str) -> PyResult<simple::Function<'_>> {
        let missing = || format!("the program offers no function '{name}'");
        self.code.function(name).ok_or_else(|| PyAttributeError::new_err(missing()))
    }
}

#[pymethods]
impl Program {
    /// Runs the top level with this `arg`, and gives what it returns.
    #[pyo3(signature = (arg=0))]
    fn run<'py>(&self, py: Python<'py>, arg: i64) -> PyResult<Option<Bound<'py, PyAny>>> {
        let result = self.enter(py, |instance| instance.run(arg))?;
        result.map(|value| values::to_python(py, value)).transpose()
    }

    /// Calls a function. What it writes to an array is copied back to the buffer or the list.
    #[pyo3(signature = (name, /, *arguments))]
    fn call<'py>(
        &self,
        name: &str,
        arguments: &Bound<'py, PyTuple>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, function) = (arguments.py(), self.function(name)?);
        let passed = arguments.iter().enumerate().map(|(index, argument)| {
            if let Some(element) = function.writable_element(index) {
                values::check_element(&argument, element)?;
            }
            values::from_python(&argument)
        });
        let mut passed: Vec<_> = passed.collect::<PyResult<_>>()?;
        let result = self.enter(py, |instance| instance.call_mut(name, &mut passed))?;
        for (index, (argument, value)) in arguments.iter().zip(passed).enumerate() {
            if function.writable_element(index).is_some() {
                values::write_back(&argument, value)?;
            }
        }
        values::to_python(py, result)
    }

    /// The same code with a new heap, so that another thread can run it at the same time.
    fn copy(&self, py: Python) -> PyResult<Self> {
        Self::new(py, self.code.clone(), self.settings)
    }

    /// Takes what has been captured of standard output, and of standard error.
    fn take_output(&self, py: Python) -> PyResult<(Vec<u8>, Vec<u8>)> {
        self.enter(py, |instance| Ok((instance.take_output(), instance.take_errors())))
    }

    fn __getattr__(slf: &Bound<Self>, name: String) -> PyResult<Function> {
        slf.get().function(&name)?;
        Ok(Function { program: slf.clone().unbind(), name })
    }
}

/// A function of a program, to be called.
#[pyclass(frozen, module = "seaway.simple")]
struct Function {
    program: Py<Program>,
    name: String,
}

#[pymethods]
impl Function {
    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        self.program.get().call(&self.name, arguments)
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("<Function {}: {}>", self.name, self.program.get().function(&self.name)?))
    }
}
