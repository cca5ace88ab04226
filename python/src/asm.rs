//! The functions of `seaway.asm`, and its `Instruction`.

use std::collections::HashMap;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use seaway::asm::{Assembler, Disassembler, Operand, Output, Register, Target};
use smallvec::SmallVec;

use crate::error::{Error, attempt, warn};
use crate::record;
use crate::text::Text;

/// So many bytes of text take long to assemble, and so many of code to decode.
const LONG_SOURCE: usize = 1 << 13;
const LONG_CODE: usize = 1 << 11;

/// The bytes of some assembly text, as they lie in memory from an address on.
#[pyfunction]
#[pyo3(signature = (text, target, address=0, *, cpu=None, features=None, symbols=None))]
pub fn assemble<'py>(
    text: &Bound<'py, PyAny>,
    target: &str,
    address: u64,
    cpu: Option<&str>,
    features: Option<&str>,
    symbols: Option<HashMap<String, u64>>,
) -> PyResult<Bound<'py, PyBytes>> {
    output(text, |source| {
        let outside = |name: &str| symbols.as_ref()?.get(name).copied();
        Assembler::new(target_of(target, cpu, features)?).image_with(source, address, outside)
    })
}

/// An ELF relocatable object of some assembly text.
#[pyfunction]
#[pyo3(signature = (text, target, *, cpu=None, features=None))]
pub fn assemble_object<'py>(
    text: &Bound<'py, PyAny>,
    target: &str,
    cpu: Option<&str>,
    features: Option<&str>,
) -> PyResult<Bound<'py, PyBytes>> {
    output(text, |source| Assembler::new(target_of(target, cpu, features)?).object(source))
}

fn output<'py>(
    text: &Bound<'py, PyAny>,
    assemble: impl FnOnce(&[u8]) -> Result<Output, seaway::Error> + Send,
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, text) = (text.py(), Text::new(text)?);
    let output = attempt(py, text.bytes().len() >= LONG_SOURCE, || assemble(text.bytes()))?;
    warn(py, output.warnings())?;
    Ok(PyBytes::new(py, output.bytes()))
}

/// The instructions in some bytes that lie at an address, or the first `count` of them.
///
/// Bytes that are no instruction are an error. With `partial=True` they end the list.
#[pyfunction]
#[pyo3(signature = (code, target, address=0, *, cpu=None, features=None, count=None, partial=false))]
pub fn disassemble(
    code: &Bound<PyAny>,
    target: &str,
    address: u64,
    cpu: Option<&str>,
    features: Option<&str>,
    count: Option<usize>,
    partial: bool,
) -> PyResult<Vec<Instruction>> {
    let (py, code, count) = (code.py(), Text::of_bytes(code)?, count.unwrap_or(usize::MAX));
    let (code, mut rest) = (code.bytes(), code.bytes());
    let all = attempt(py, code.len().min(count.saturating_mul(4)) >= LONG_CODE, || {
        let disassembler = Disassembler::new(target_of(target, cpu, features)?);
        let all = disassembler.instructions(code, address).take(count).map(|inner| {
            let bytes = rest.split_off(..inner.size()).unwrap_or_default().into();
            Instruction { inner, bytes }
        });
        Ok(Vec::from_iter(all))
    })?;
    if !rest.is_empty() && all.len() < count && !partial {
        let at = address.wrapping_add((code.len() - rest.len()) as u64);
        return Err(Error::new_err(format!("the bytes at {at:#x} are no instruction of {target}")));
    }
    Ok(all)
}

/// The name of each architecture, with those of its CPUs.
#[pyfunction]
pub fn targets(py: Python) -> PyResult<Bound<PyDict>> {
    let all = PyDict::new(py);
    Target::all().try_for_each(|it| all.set_item(it.name(), Vec::from_iter(it.cpus())))?;
    Ok(all)
}

fn target_of(
    name: &str,
    cpu: Option<&str>,
    features: Option<&str>,
) -> Result<Target, seaway::Error> {
    let target = cpu.into_iter().try_fold(Target::new(name)?, Target::with_cpu)?;
    features.into_iter().try_fold(target, Target::with_features)
}

/// One instruction. Its `text`, which `str` gives too, assembles to the same bytes.
#[pyclass(frozen, eq, module = "seaway.asm")]
#[derive(PartialEq)]
pub struct Instruction {
    inner: seaway::asm::Instruction,
    bytes: SmallVec<[u8; 16]>,
}

#[pymethods]
impl Instruction {
    /// Where it lies.
    #[getter]
    fn address(&self) -> u64 {
        self.inner.address()
    }

    /// How many bytes it has.
    #[getter]
    fn size(&self) -> usize {
        self.inner.size()
    }

    /// Its encoding.
    #[getter]
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its mnemonic. BPF's text has none, so there it is a name such as `add32`.
    #[getter]
    fn mnemonic(&self) -> &str {
        self.inner.mnemonic()
    }

    /// Its assembly text.
    #[getter]
    fn text(&self) -> &str {
        self.inner.text()
    }

    /// The text of its operands, or all its text if that starts with no mnemonic.
    #[getter]
    fn op_str(&self) -> &str {
        match self.text().strip_prefix(self.mnemonic()) {
            Some(rest) => rest.split_once(' ').map_or("", |(_, operands)| operands),
            None => self.text(),
        }
    }

    /// Its operands, in the order of its text.
    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let records = self.inner.operands().iter().map(|operand| match operand {
            Operand::Register(it) => register(py, it),
            Operand::Immediate(value) => record!(py, "seaway.asm", "Immediate", (value,)),
            Operand::Target(address) => record!(py, "seaway.asm", "Target", (address,)),
            Operand::Memory(it) => {
                let fields = (it.base(), it.index(), it.displacement(), it.length());
                record!(py, "seaway.asm", "Memory", fields)
            }
            other => Err(Error::new_err(format!("Python has no type for the operand {other:?}"))),
        });
        PyTuple::new(py, records.collect::<PyResult<Vec<_>>>()?)
    }

    /// What it does to the flow of control, to memory and to registers. AMDGPU's do not say.
    #[getter]
    fn effects<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(it) = self.inner.effects() else { return Ok(None) };
        let registers = |all: &[Register]| {
            PyTuple::new(py, all.iter().map(|it| register(py, it)).collect::<PyResult<Vec<_>>>()?)
        };
        let fields = (
            it.branches(),
            it.calls(),
            it.returns(),
            it.traps(),
            it.is_conditional(),
            it.has_delay_slot(),
            it.target(),
            it.loads(),
            it.stores(),
            registers(it.reads())?,
            registers(it.writes())?,
        );
        record!(py, "seaway.asm", "Effects", fields).map(Some)
    }

    fn __hash__(&self) -> u64 {
        self.address()
    }

    fn __str__(&self) -> &str {
        self.text()
    }

    fn __repr__(&self) -> String {
        format!("<Instruction {:#x}: {}>", self.address(), self.text())
    }
}

fn register<'py>(py: Python<'py>, register: &Register) -> PyResult<Bound<'py, PyAny>> {
    record!(py, "seaway.asm", "Register", (register.name(), register.number()))
}
