//! Modules in this process's memory, which may use the host's symbols and each other's.

#![allow(unsafe_code, reason = "compiled code is as safe as its module")]

use std::fmt;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use seaway_engine::{Engine, Executable, Libraries};
use seaway_ir::{OptLevel, TrapCode};
use seaway_source::{Diagnostic, SourceFile};

use crate::module::about;
use crate::{Error, FunctionPointer, Linkage, Module, Signature, Storage, sources, translate};

/// Compiles modules into memory. By default it optimizes, and makes machine code for this CPU.
///
/// An import is looked for among the [host's symbols](Self::symbol), then among the exports of the
/// modules that were added before and still live, the newest first, and then in the C library.
#[derive(Debug)]
pub struct Jit {
    level: OptLevel,
    engine: Engine,
    libraries: Libraries,
    symbols: FxHashMap<String, u64>,
    exporters: FxHashMap<String, Vec<Weak<Loaded>>>,
    /// How many of those there were after the last sweep of dead ones, and are now.
    swept: usize,
    noted: usize,
}

/// A module in memory. It is freed with the last of its clones, its [`Compiled`] functions, and the
/// later modules that import from it.
#[derive(Clone)]
pub struct Code(Arc<Loaded>);

struct Loaded {
    executable: Executable,
    /// The address of each, and a function's signature.
    exports: FxHashMap<String, (u64, Option<Signature>)>,
    imported: Vec<Code>,
    /// For the places of the interpreter's traps.
    sources: Vec<SourceFile<'static>>,
}

/// A function in memory whose type is known. It keeps its module there.
#[derive(Clone, Debug)]
pub struct Compiled<F> {
    pointer: F,
    code: Code,
    is_interpreted: bool,
}

impl Default for Jit {
    fn default() -> Self {
        Self::new()
    }
}

impl Jit {
    /// One with the default options, and no modules.
    pub fn new() -> Self {
        Self {
            level: OptLevel::Full,
            engine: Engine::Native,
            libraries: Libraries::standard(),
            symbols: FxHashMap::default(),
            exporters: FxHashMap::default(),
            swept: 0,
            noted: 0,
        }
    }

    /// Turns the optimizer on or off.
    pub fn optimize(self, is_on: bool) -> Self {
        Self { level: if is_on { OptLevel::Full } else { OptLevel::None }, ..self }
    }

    /// Has modules run by the interpreter, which turns a trap or a stack overflow into an error.
    pub fn interpret(self, is_on: bool) -> Self {
        Self { engine: if is_on { Engine::Interpreter } else { Engine::Native }, ..self }
    }

    /// Lets later modules import a function or data of the host.
    pub fn symbol(&mut self, name: &str, address: *const ()) {
        self.symbols.insert(name.to_owned(), address.expose_provenance() as u64);
    }

    /// Compiles a module, and lets later ones import its exports.
    pub fn add(&mut self, module: &Module) -> Result<Code, Error> {
        let mut libraries = self.libraries.clone();
        let mut imported = Vec::new();
        let mut bound = FxHashMap::default();
        for (name, signature) in declared(module, Linkage::Import) {
            let Some(address) = self.find(name, signature, &mut imported)? else { continue };
            // Under its own name, the optimizer might take it for the C library's.
            let symbol = format!("seaway.{name}");
            libraries.define(symbol.clone(), address);
            bound.insert(name, symbol);
        }
        let symbol_of = |name: &str| bound.get(name).cloned().unwrap_or_else(|| name.to_owned());
        let graphs = translate(module, self.level.into(), &symbol_of)?;
        let located = |error: seaway_engine::Error| match error.undefined() {
            Some(name) => {
                about(name)("neither the host, an earlier module nor the C library has it".into())
            }
            None => Diagnostic::error(error.to_string())
                .at_line_among(&sources(module), error.line())
                .into(),
        };
        let executable = Executable::with_libraries(graphs, self.engine, self.level, &libraries)
            .map_err(located)?;

        let addresses = FxHashMap::from_iter(
            executable.exports().iter().map(|(name, at)| (name.as_str(), *at)),
        );
        let exports = declared(module, Linkage::Export)
            .filter_map(|(name, signature)| {
                Some((name.to_owned(), (*addresses.get(name)?, signature.cloned())))
            })
            .collect();
        let quoted = module.sources.iter().filter(|_| !executable.is_native());
        let sources = quoted.map(|(file, _)| file.clone()).collect();
        let loaded = Arc::new(Loaded { executable, exports, imported, sources });
        self.note(&loaded);
        Ok(Code(loaded))
    }

    /// The address of an import that is not the C library's. Its module is added to `imported`.
    fn find(
        &self,
        name: &str,
        wanted: Option<&Signature>,
        imported: &mut Vec<Code>,
    ) -> Result<Option<u64>, Error> {
        if let Some(&address) = self.symbols.get(name) {
            return Ok(Some(address));
        }
        let newest =
            self.exporters.get(name).and_then(|all| all.iter().rev().find_map(Weak::upgrade));
        let Some(code) = newest.map(Code) else { return Ok(None) };
        let address = code.export(name, wanted)?;
        imported.push(code);
        Ok(Some(address))
    }

    fn note(&mut self, loaded: &Arc<Loaded>) {
        if self.noted > 2 * self.swept {
            self.exporters.retain(|_, all| {
                all.retain(|it| it.strong_count() > 0);
                !all.is_empty()
            });
            self.swept = self.exporters.values().map(Vec::len).sum();
            self.noted = self.swept;
        }
        self.noted += loaded.exports.len();
        for name in loaded.exports.keys() {
            self.exporters.entry(name.clone()).or_default().push(Arc::downgrade(loaded));
        }
    }
}

/// The functions and data of a linkage that have one address, with the functions' signatures.
fn declared(module: &Module, linkage: Linkage) -> impl Iterator<Item = (&str, Option<&Signature>)> {
    let functions = module.functions.iter().filter(move |it| it.linkage == linkage);
    let data =
        module.data.iter().filter(move |it| it.linkage == linkage && it.ty != Storage::ThreadLocal);
    functions
        .map(|it| (it.name.as_str(), Some(&it.ty)))
        .chain(data.map(|it| (it.name.as_str(), None)))
}

impl Code {
    /// An exported function, as a type such as `unsafe extern "C" fn(i64) -> i64`, which must be
    /// its signature's.
    pub fn get<F: FunctionPointer>(&self, name: &str) -> Result<Compiled<F>, Error> {
        let address = self.export(name, Some(&F::signature()))?;
        // SAFETY: a function of this signature is there.
        let pointer = unsafe { F::at(std::ptr::with_exposed_provenance(address as usize)) };
        Ok(Compiled { pointer, code: self.clone(), is_interpreted: !self.0.executable.is_native() })
    }

    /// The address of any export that is not thread-local: data, or a function that takes structs.
    pub fn address(&self, name: &str) -> Option<*mut ()> {
        self.0
            .exports
            .get(name)
            .map(|&(address, _)| std::ptr::with_exposed_provenance_mut(address as usize))
    }

    /// Each function's address, size and name, in the form that `perf` reads.
    pub fn perf_map(&self) -> String {
        self.0.executable.perf_map()
    }

    /// The address of a function of this signature, or of data.
    fn export(&self, name: &str, wanted: Option<&Signature>) -> Result<u64, Error> {
        let (address, found) =
            self.0.exports.get(name).ok_or_else(|| about(name)("it is not exported".into()))?;
        let agree = |a: &Signature, b: &Signature| {
            (a.params.len(), a.is_variadic) == (b.params.len(), b.is_variadic)
                && a.shape().eq(b.shape())
        };
        match (found, wanted) {
            (None, None) => Ok(*address),
            (Some(found), Some(wanted)) if agree(found, wanted) => Ok(*address),
            (found, wanted) => {
                let [found, wanted] = [found.as_ref(), wanted]
                    .map(|it| it.map_or("data".into(), Signature::to_string));
                Err(about(name)(format!("it is {found}, not {wanted}")))
            }
        }
    }

    /// The trap that has stopped the interpreter in this module, or in one that it uses.
    fn take_failure(&self) -> Option<Error> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![&self.0];
        let mut first = None;
        while let Some(loaded) = pending.pop() {
            pending.extend(
                loaded.imported.iter().map(|it| &it.0).filter(|it| seen.insert(Arc::as_ptr(it))),
            );
            let Some(trap) = loaded.executable.take_failure() else { continue };
            let message = match trap.code {
                TrapCode::DIVISION => "division by zero, or of the least integer by -1",
                TrapCode::STACK_OVERFLOW => "stack overflow",
                _ => "trap",
            };
            // What a caller does after its callee has failed is only a consequence.
            first =
                Some(Diagnostic::error(message).at_line_among(&loaded.sources, trap.line).into());
        }
        first
    }
}

impl Drop for Loaded {
    /// Each line of a REPL may use the one before, so this must not recurse.
    fn drop(&mut self) {
        while let Some(Code(next)) = self.imported.pop() {
            if let Some(mut unshared) = Arc::into_inner(next) {
                self.imported.append(&mut unshared.imported);
            }
        }
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Code").field(&self.0.exports.keys()).finish()
    }
}

impl<F: FunctionPointer> Compiled<F> {
    /// Calls it with a tuple of arguments. Only the interpreter gives an error.
    ///
    /// # Safety
    ///
    /// With these arguments, all that the code reads, writes and calls must be valid for that.
    #[inline]
    pub unsafe fn call(&self, arguments: F::Params) -> Result<F::Result, Error> {
        // SAFETY: the module is in memory, and the caller vouches for the rest.
        let result = unsafe { self.pointer.invoke(arguments) };
        if self.is_interpreted {
            self.code.take_failure().map_or(Ok(result), Err)
        } else {
            Ok(result)
        }
    }

    /// The bare pointer, which must not be called once the module is freed.
    pub fn pointer(&self) -> F {
        self.pointer
    }
}
