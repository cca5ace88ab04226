//! A module that has been optimized and made ready for one of the engines.

#![allow(unsafe_code, reason = "running a module is as safe as the module")]

use std::sync::Arc;

use seaway_codegen::{Options, Target};
use seaway_interp::Program;
use seaway_ir::{FunctionId, Linkage, Module, OptLevel, Trap};
use seaway_jit::{Image, LoadedFunction};
use seaway_opt::Machine;

use crate::{Context, Error, Libraries};

/// What runs the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Machine code, or the interpreter on a host that has no back end.
    #[default]
    Native,
    /// The same, without the extensions that this CPU has beyond its architecture's baseline.
    Baseline,
    /// The interpreter.
    Interpreter,
}

impl Engine {
    /// The widest vectors that its code can use.
    pub fn vectors(self) -> Option<seaway_ir::Width> {
        self.target()?.machine().vectors
    }

    /// What its code is for, unless it interprets.
    pub fn target(self) -> Option<Target> {
        let native = Target::new("host", Some("native")).ok().filter(Target::is_host)?;
        match self {
            Self::Native => Some(native),
            Self::Baseline => Target::new(native.name(), None).ok(),
            Self::Interpreter => None,
        }
    }
}

/// A function that the host may call.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    function: FunctionId,
    address: u64,
}

/// A module that is ready to run. Many threads may run it at once, each with its own [`Context`].
pub struct Executable {
    code: Code,
    entries: Vec<(String, Entry)>,
    context_bytes: usize,
}

enum Code {
    Native { image: Image, enter: u64, unchecked: Vec<FunctionId> },
    Interpreted(Arc<Program>),
}

/// The type of the routine that starts a run.
type Enter = unsafe extern "C" fn(*mut u8, u64, u64, u64, u64, u64) -> u64;

/// The type of an entry without a context.
type Plain = unsafe extern "C" fn(u64, u64, u64, u64) -> u64;

fn interpreted(
    mut module: Module,
    level: OptLevel,
    libraries: &Libraries,
) -> Result<Arc<Program>, Error> {
    seaway_opt::check_module(&module);
    seaway_opt::optimize(&mut module, level, &Machine::PLAIN);
    seaway_opt::record_roots(&mut module);
    // As with machine code, only an import that is still used must exist.
    let missing = std::cell::Cell::new(None);
    let find = |id| {
        libraries.find(&module.imports()[id]).unwrap_or_else(|| {
            missing.set(Some(id));
            0
        })
    };
    let program = Program::new(&module, &find);
    match missing.get() {
        Some(id) => Err(seaway_jit::Error::Undefined(module.imports()[id].clone()).into()),
        None => Ok(program),
    }
}

impl Executable {
    /// Optimizes and compiles a module whose imports are in the C library.
    pub fn new(module: Module, engine: Engine, level: OptLevel) -> Result<Self, Error> {
        Self::with_libraries(module, engine, level, &Libraries::standard())
    }

    /// Optimizes and compiles a module whose imports are in these libraries.
    pub fn with_libraries(
        mut module: Module,
        engine: Engine,
        level: OptLevel,
        libraries: &Libraries,
    ) -> Result<Self, Error> {
        crate::thread_locals::emulate(&mut module, libraries)?;
        let context_bytes = module.context_bytes();
        let entries = module.functions.iter().filter(|(_, f)| f.linkage == Linkage::Entry);
        let mut entries: Vec<_> =
            entries.map(|(function, f)| (f.name.clone(), Entry { function, address: 0 })).collect();

        let Some(target) = engine.target() else {
            let program = interpreted(module, level, libraries)?;
            return Ok(Self { code: Code::Interpreted(program), entries, context_bytes });
        };
        let output = target.compile(module, &Options { level, ..Options::default() })?;
        let image = Image::load(&output.object, libraries)?;
        for (_, entry) in &mut entries {
            entry.address =
                output.functions[entry.function].map_or(0, |symbol| image.address(symbol));
        }
        let enter =
            image.functions().iter().find(|function| function.name == seaway_codegen::ENTER);
        let enter = enter.map_or(0, |function| function.address);
        let code = Code::Native { image, enter, unchecked: output.unchecked };
        Ok(Self { code, entries, context_bytes })
    }

    /// The functions whose machine code has [not been checked](seaway_codegen::Output::unchecked).
    pub fn unchecked(&self) -> &[FunctionId] {
        if let Code::Native { unchecked, .. } = &self.code { unchecked } else { &[] }
    }

    /// Where each function's machine code is, if there is any, in the form that `perf` reads.
    pub fn perf_map(&self) -> String {
        let Code::Native { image, .. } = &self.code else { return String::new() };
        let line = |it: &LoadedFunction| format!("{:x} {:x} {}\n", it.address, it.size, it.name);
        image.functions().iter().map(line).collect()
    }

    /// The name and the address of each export. C can call a function there under either engine.
    pub fn exports(&self) -> &[(String, u64)] {
        match &self.code {
            Code::Native { image, .. } => image.exports(),
            Code::Interpreted(program) => program.exports(),
        }
    }

    /// The trap that has stopped such a call in the interpreter, if one has.
    pub fn take_failure(&self) -> Option<Trap> {
        if let Code::Interpreted(program) = &self.code { program.take_failure() } else { None }
    }

    /// The function of this name whose linkage is [`Linkage::Entry`].
    pub fn entry(&self, name: &str) -> Option<Entry> {
        self.entries.iter().find(|(known, _)| known == name).map(|&(_, entry)| entry)
    }

    /// All such functions, with their names.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Entry)> {
        self.entries.iter().map(|(name, entry)| (name.as_str(), *entry))
    }

    /// Calls an entry that is a plain C function with at most four integers, and gives its result.
    /// Only the interpreter reports a trap: machine code stops the process.
    ///
    /// # Safety
    ///
    /// The entry must be this executable's, and with these arguments every address that the code
    /// reads, writes or calls must be valid for that.
    pub unsafe fn call_c(&self, entry: Entry, arguments: &[u64]) -> Result<u64, Trap> {
        let [a, b, c, d] = std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0));
        let address = std::ptr::with_exposed_provenance::<()>(entry.address as usize);
        // SAFETY: the caller vouches for the code, and C lets a callee ignore arguments.
        unsafe {
            match &self.code {
                Code::Interpreted(program) => {
                    program.run(entry.function, std::ptr::null_mut(), arguments)
                }
                Code::Native { .. } => {
                    Ok(std::mem::transmute::<*const (), Plain>(address)(a, b, c, d))
                }
            }
        }
    }

    /// Calls an entry that has a context with at most four integers, and gives its first result.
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
        let result = match &self.code {
            // SAFETY: the caller vouches for the code.
            Code::Interpreted(program) => unsafe {
                program.run(entry.function, context.as_mut_ptr(), arguments).unwrap_or(0)
            },
            Code::Native { enter, .. } => {
                let [a, b, c, d] =
                    std::array::from_fn(|at| arguments.get(at).copied().unwrap_or(0));
                let enter = std::ptr::with_exposed_provenance::<()>(*enter as usize);
                // SAFETY: the entry routine has this type, and the caller vouches for the rest.
                unsafe {
                    std::mem::transmute::<*const (), Enter>(enter)(
                        context.as_mut_ptr(),
                        entry.address,
                        a,
                        b,
                        c,
                        d,
                    )
                }
            }
        };
        context.take_trap().map_or(Ok(result), Err)
    }

    pub(crate) fn context_bytes(&self) -> usize {
        self.context_bytes
    }

    /// Whether it is machine code.
    pub fn is_native(&self) -> bool {
        matches!(self.code, Code::Native { .. })
    }
}
