//! A module that has been optimized and made ready for one of the engines.

#![allow(unsafe_code, reason = "running a module is as safe as the module")]

use seaway_ir::{FunctionId, Linkage, Module, OptLevel, Trap};
use seaway_opt::Machine;

use crate::{Context, Error, Libraries};

/// What runs the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Machine code, or the interpreter on a host that has no back end.
    #[default]
    Native,
    /// The interpreter.
    Interpreter,
}

/// A function that the host may call.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    function: FunctionId,
}

/// A module that is ready to run. Many threads may run it at once, each with its own [`Context`].
pub struct Executable {
    code: seaway_interp::Program,
    entries: Vec<(String, Entry)>,
    context_bytes: usize,
}

impl Executable {
    /// Optimizes and compiles a module whose imports are in the C library.
    pub fn new(module: Module, engine: Engine, level: OptLevel) -> Result<Self, Error> {
        Self::with_libraries(module, engine, level, &Libraries::standard())
    }

    /// Optimizes and compiles a module whose imports are in these libraries.
    pub fn with_libraries(
        mut module: Module,
        _engine: Engine,
        level: OptLevel,
        libraries: &Libraries,
    ) -> Result<Self, Error> {
        seaway_opt::optimize(&mut module, level, &Machine::PLAIN);
        let find =
            |name: &String| libraries.find(name).ok_or(seaway_jit::Error::Undefined(name.clone()));
        let imports = module.imports.values().map(find).collect::<Result<Vec<_>, _>>()?;
        let code = seaway_interp::Program::new(&module, &|id| imports[id.as_u32() as usize]);
        let entries = module.functions.iter().filter(|(_, f)| f.linkage == Linkage::Entry);
        let entries = entries.map(|(function, f)| (f.name.clone(), Entry { function })).collect();
        Ok(Self { code, entries, context_bytes: module.context_bytes() })
    }

    /// The function of this name whose linkage is [`Linkage::Entry`].
    pub fn entry(&self, name: &str) -> Option<Entry> {
        self.entries.iter().find(|(known, _)| known == name).map(|&(_, entry)| entry)
    }

    /// Calls an entry with at most four integers, and gives its first result.
    ///
    /// # Safety
    ///
    /// The entry and the context must be this executable's, and with these arguments and this
    /// state every address that the code reads, writes or calls must be valid for that.
    #[inline]
    pub unsafe fn call(
        &self,
        context: &mut Context,
        entry: Entry,
        arguments: &[u64],
    ) -> Result<u64, Trap> {
        // SAFETY: the caller vouches for the code.
        let result = unsafe { self.code.run(entry.function, context.as_mut_ptr(), arguments) }?;
        context.take_trap().map_or(Ok(result), Err)
    }

    pub(crate) fn context_bytes(&self) -> usize {
        self.context_bytes
    }

    pub(crate) fn is_native(&self) -> bool {
        false
    }
}
