//! A module that has been optimized and made ready for one of the engines.

#![allow(unsafe_code, reason = "running a module is as safe as the module")]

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
    /// The interpreter.
    Interpreter,
}

impl Engine {
    /// The widest vectors that its code can use.
    pub fn vectors(self) -> Option<seaway_ir::Width> {
        self.target()?.machine().vectors
    }

    fn target(self) -> Option<Target> {
        Target::new("host", Some("native")).ok().filter(|_| self == Self::Native)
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
    Native { image: Image, enter: u64 },
    Interpreted(Program),
}

/// The type of the routine that starts a run.
type Enter = unsafe extern "C" fn(*mut u8, u64, u64, u64, u64, u64) -> u64;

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
        let target = engine.target();
        seaway_opt::optimize(
            &mut module,
            level,
            &target.as_ref().map_or(Machine::PLAIN, Target::machine),
        );
        let context_bytes = module.context_bytes();
        let entries = module.functions.iter().filter(|(_, f)| f.linkage == Linkage::Entry);
        let mut entries: Vec<_> =
            entries.map(|(function, f)| (f.name.clone(), Entry { function, address: 0 })).collect();

        let Some(target) = target else {
            let find = |name: &String| {
                libraries.find(name).ok_or(seaway_jit::Error::Undefined(name.clone()))
            };
            let imports = module.imports.values().map(find).collect::<Result<Vec<_>, _>>()?;
            let program = Program::new(&module, &|id| imports[id.as_u32() as usize]);
            return Ok(Self { code: Code::Interpreted(program), entries, context_bytes });
        };
        let output = target.compile(module, &Options { level, ..Options::default() })?;
        let image = Image::load(&output.object, libraries)?;
        for (_, entry) in &mut entries {
            entry.address = image.start() + output.functions[entry.function].unwrap_or(0);
        }
        let enter =
            image.functions().iter().find(|function| function.name == seaway_codegen::ENTER);
        let enter =
            enter.ok_or(seaway_jit::Error::Undefined(seaway_codegen::ENTER.into()))?.address;
        Ok(Self { code: Code::Native { image, enter }, entries, context_bytes })
    }

    /// Where each function's machine code is, if there is any.
    pub fn functions(&self) -> &[LoadedFunction] {
        match &self.code {
            Code::Native { image, .. } => image.functions(),
            Code::Interpreted(_) => &[],
        }
    }

    /// The function of this name whose linkage is [`Linkage::Entry`].
    pub fn entry(&self, name: &str) -> Option<Entry> {
        self.entries.iter().find(|(known, _)| known == name).map(|&(_, entry)| entry)
    }

    /// All such functions, with their names.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Entry)> {
        self.entries.iter().map(|(name, entry)| (name.as_str(), *entry))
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
        let result = match &self.code {
            // SAFETY: the caller vouches for the code.
            Code::Interpreted(program) => unsafe {
                program.run(entry.function, context.as_mut_ptr(), arguments)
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

    pub(crate) fn is_native(&self) -> bool {
        matches!(self.code, Code::Native { .. })
    }
}
