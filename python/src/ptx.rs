//! The `Module` of `seaway.ptx`, with a method for each tool, and `link`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};
use seaway::ptx::{self, Call, Symbol};

use crate::error::{attempt, warn};
use crate::record;
use crate::text::{Text, read_file};

/// A module of this many bytes takes long to go through.
const LONG_MODULE: usize = 1 << 15;

/// A PTX module. It never changes, and `str` or `bytes` gives its text.
#[pyclass(frozen, module = "seaway.ptx")]
pub struct Module(ptx::Module);

impl Module {
    fn read<'a, T: Send>(
        &'a self,
        py: Python,
        job: impl FnOnce(&'a ptx::Module) -> Result<T, seaway::Error> + Send,
    ) -> PyResult<T> {
        attempt(py, self.0.as_bytes().len() >= LONG_MODULE, || job(&self.0))
    }

    fn made(py: Python, module: ptx::Module) -> PyResult<Self> {
        warn(py, module.warnings()).map(|()| Self(module))
    }
}

#[pymethods]
impl Module {
    #[new]
    #[pyo3(signature = (source, name="<ptx>"))]
    fn new(source: &Bound<PyAny>, name: &str) -> PyResult<Self> {
        let text = Text::new(source)?;
        let is_long = text.bytes().len() >= LONG_MODULE;
        attempt(source.py(), is_long, || ptx::Module::parse(name, text.bytes())).map(Self)
    }

    /// Reads a module from a file.
    #[staticmethod]
    fn from_file(py: Python, path: PathBuf) -> PyResult<Self> {
        Self::new(&read_file(py, &path)?, &path.to_string_lossy())
    }

    /// What diagnostics call it.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The major and minor number of `.version`.
    #[getter]
    fn version(&self) -> (u32, u32) {
        self.0.version()
    }

    /// The architecture in `.target`, such as `sm_90a`.
    #[getter]
    fn target(&self) -> &str {
        self.0.target()
    }

    /// The width of an address in bits.
    #[getter]
    fn address_size(&self) -> u32 {
        self.0.address_size()
    }

    /// Every module-level name, in the order of first declaration.
    fn list<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.0.symbols().map(|it| symbol(py, it)).collect()
    }

    /// The symbols that a kernel reaches, or that its own body names, sorted by name.
    #[pyo3(signature = (kernel, *, direct=false))]
    fn symbols<'py>(
        &self,
        py: Python<'py>,
        kernel: &str,
        direct: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let follow = if direct { Symbol::uses } else { Symbol::reaches };
        let reached = self.read(py, |module| follow(module.kernel(kernel)?))?;
        reached.into_iter().map(|it| symbol(py, it)).collect()
    }

    /// Every call, in the order of the text.
    fn calls<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.read(py, ptx::Module::calls)?.iter().map(|it| call(py, it)).collect()
    }

    /// The module with each old name of a mapping changed to its new one, all at once.
    fn rename(&self, names: &Bound<PyMapping>) -> PyResult<Self> {
        let pairs: Vec<(String, String)> = names.items()?.extract()?;
        let pairs = pairs.iter().map(|(old, new)| (old.as_str(), new.as_str()));
        self.read(names.py(), |module| module.rename(pairs)).map(Self)
    }

    /// A module of some kernels, the further symbols in `keep`, and all that they reach.
    #[pyo3(signature = (kernels, keep=None))]
    fn extract(&self, kernels: &Bound<PyAny>, keep: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let py = kernels.py();
        let (kernels, keep) = (names(kernels)?, keep.map(names).transpose()?.unwrap_or_default());
        let [kernels, keep] = [&kernels, &keep].map(|names| names.iter().map(String::as_str));
        Self::made(py, self.read(py, |module| module.extract(kernels, keep))?)
    }

    /// The same tokens and comments in the standard layout.
    fn format(&self, py: Python) -> PyResult<Self> {
        self.read(py, ptx::Module::format).map(Self)
    }

    /// The first line that `format` would change, if there is one.
    fn first_unformatted_line(&self, py: Python) -> PyResult<Option<u32>> {
        self.read(py, ptx::Module::first_unformatted_line)
    }

    fn __bytes__(&self) -> &[u8] {
        self.0.as_bytes()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Module {}: {}, {} symbols>", self.name(), self.target(), self.0.symbols().len())
    }

    fn __getnewargs__(&self) -> (&[u8], &str) {
        (self.0.as_bytes(), self.name())
    }
}

/// Joins modules into one.
#[pyfunction]
pub fn link(modules: &Bound<PyAny>) -> PyResult<Module> {
    let held = modules.try_iter()?.map(|module| Ok(module?.cast_into::<Module>()?));
    let held: Vec<_> = held.collect::<PyResult<_>>()?;
    let all = Vec::from_iter(held.iter().map(|module| &module.get().0));
    let is_long = all.iter().map(|module| module.as_bytes().len()).sum::<usize>() >= LONG_MODULE;
    Module::made(modules.py(), attempt(modules.py(), is_long, || ptx::link(all))?)
}

/// One name, or an iterable of them.
fn names(object: &Bound<PyAny>) -> PyResult<Vec<String>> {
    match object.is_instance_of::<PyString>() {
        true => Ok(vec![object.extract()?]),
        false => object.try_iter()?.map(|name| name?.extract()).collect(),
    }
}

fn symbol<'py>(py: Python<'py>, it: Symbol) -> PyResult<Bound<'py, PyAny>> {
    let (kind, linkage) = (it.kind().as_str(), it.linkage().as_str());
    let fields = (it.name(), kind, linkage, it.is_defined(), it.space(), it.size(), it.demangled());
    record!(py, "seaway.ptx", "Symbol", fields)
}

fn call<'py>(py: Python<'py>, it: &Call) -> PyResult<Bound<'py, PyAny>> {
    let fields = (
        it.caller().name(),
        it.line(),
        it.callee().map(Symbol::name),
        it.target(),
        Vec::from_iter(it.candidates().map(Symbol::name)),
        Vec::from_iter(it.arguments()),
        Vec::from_iter(it.returns()),
    );
    record!(py, "seaway.ptx", "Call", fields)
}
