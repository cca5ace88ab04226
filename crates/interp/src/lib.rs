//! Runs graphs directly. This is the reference for what a graph means, and the engine on hosts
//! that have no back end.
//!
//! Loads and stores touch real memory, and imports are real C functions, so a module behaves as
//! its machine code would. Frames live on the heap: deep recursion never strains the host's stack.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::OptLevel;
//!
//! let mut module = seaway_ir::parse(
//!     "entry @double int {
//!          %0 = start
//!          %1 = param 0 %0
//!          %2 = add %1 %1
//!          %3 = return %0 %2
//!      }",
//! )?;
//! seaway_opt::optimize(&mut module, OptLevel::None, &seaway_opt::Machine::PLAIN);
//! let double = module.functions.keys().next().unwrap();
//! let program = seaway_interp::Program::new(&module, &|_| 0);
//! // SAFETY: the function touches no memory.
//! assert_eq!(unsafe { program.run(double, std::ptr::null_mut(), &[21]) }, 42);
//! # Ok::<(), seaway_ir::ParseError>(())
//! ```

mod foreign;
mod machine;
mod steps;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use seaway_ir::{DataId, FunctionId, ImportId, Module, Symbol};

/// A module that is ready to run. Many threads may run it at once.
pub struct Program {
    functions: SecondaryMap<FunctionId, steps::Code>,
    /// Kept for the addresses of it that the code holds.
    _data: PrimaryMap<DataId, Box<[Aligned]>>,
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Aligned([u8; 16]);

/// A function's address is its number plus this, so that it is never null.
const FIRST_FUNCTION_ADDRESS: u64 = 0x1000;

impl Program {
    /// Prepares an [optimized](seaway_opt::optimize) module, given the addresses of its imports.
    pub fn new(module: &Module, import: &dyn Fn(ImportId) -> u64) -> Self {
        let aligned = |bytes: &[u8]| {
            let mut chunk = Aligned([0; 16]);
            chunk.0[..bytes.len()].copy_from_slice(bytes);
            chunk
        };
        let images = module.data.values().map(|data| data.image(cfg!(target_endian = "big")));
        let data: PrimaryMap<DataId, Box<[Aligned]>> =
            images.map(|image| image.chunks(16).map(aligned).collect()).collect();
        let address = |symbol| match symbol {
            Symbol::Function(id) => FIRST_FUNCTION_ADDRESS + u64::from(id.as_u32()),
            Symbol::Import(id) => import(id),
            Symbol::Data(id) => data[id].as_ptr().expose_provenance() as u64,
        };
        let mut functions = SecondaryMap::new();
        for id in seaway_opt::reachable_functions(module) {
            functions[id] = steps::Code::new(&module.functions[id].graph, &address);
        }
        Self { functions, _data: data }
    }
}
