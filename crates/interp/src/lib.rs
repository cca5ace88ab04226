//! Runs graphs directly. This is the reference for what a graph means, and the engine on hosts
//! that have no back end.
//!
//! Loads and stores touch real memory, imports are real C functions, and C can call back, so a
//! module behaves as its machine code would. Frames live on the heap: deep recursion never strains
//! the host's stack.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::OptLevel;
//!
//! let mut module = seaway_ir::parse(
//!     "entry @double (i64)->(i64) {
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
//! assert_eq!(unsafe { program.run(double, std::ptr::null_mut(), &[21]) }, Ok(42));
//! # Ok::<(), seaway_ir::ParseError>(())
//! ```

mod atomics;
mod calls;
mod foreign;
mod machine;
mod memory;
mod steps;
mod varargs;

use std::sync::{Arc, Mutex};

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use seaway_ir::{
    Convention, Data, DataId, FunctionId, ImportId, Layout, Linkage, Module, Op, Symbol, Trap,
};

use foreign::Callback;
use memory::Allocation;

/// A module that is ready to run. Many threads may run it at once.
pub struct Program {
    functions: SecondaryMap<FunctionId, steps::Code>,
    by_address: FxHashMap<u64, FunctionId>,
    /// What stopped a function that C had called. It cannot leave through C's frames, so it
    /// stops the run when C returns.
    failure: Mutex<Option<Trap>>,
    exports: Vec<(String, u64)>,
    /// Kept for the addresses of them that the code holds.
    _data: PrimaryMap<DataId, Allocation>,
    _callbacks: Vec<Callback>,
}

/// A function that C cannot call has its number plus this as its address, which is never null.
const FIRST_FUNCTION_ADDRESS: u64 = 0x1000;

impl Program {
    /// Prepares an [optimized](seaway_opt::optimize) module that has no thread-local addresses,
    /// given the addresses of its imports.
    pub fn new(module: &Module, import: &dyn Fn(ImportId) -> u64) -> Arc<Self> {
        Arc::new_cyclic(|program| {
            let reachable = seaway_opt::reachable_functions(module);
            let mut addresses = SecondaryMap::<FunctionId, u64>::new();
            for &id in &reachable {
                addresses[id] = FIRST_FUNCTION_ADDRESS + u64::from(id.as_u32());
            }
            let mut callbacks = Vec::new();
            for id in called_back(module, &reachable) {
                let signature = &module.functions[id].graph.signature;
                let callback = Callback::new(program.clone(), id, signature, module);
                addresses[id] = callback.address();
                callbacks.push(callback);
            }
            let allocate = |data: &Data| {
                Allocation::new(Layout { size: data.size() as u32, align: data.align })
            };
            let mut data: PrimaryMap<DataId, Allocation> =
                module.data.values().map(allocate).collect();
            let starts: PrimaryMap<DataId, u64> = data.values().map(Allocation::address).collect();
            let address = |symbol| match symbol {
                Symbol::Function(id) => addresses[id],
                Symbol::Import(id) => import(id),
                Symbol::Data(id) => starts[id],
            };
            for (id, contents) in module.data.iter().filter(|(_, it)| !it.is_zeros()) {
                let mut image = contents.image(cfg!(target_endian = "big"));
                for (at, symbol, offset) in contents.addresses() {
                    let word = address(symbol).wrapping_add_signed(offset);
                    image[at as usize..][..8].copy_from_slice(&word.to_ne_bytes());
                }
                data[id].fill(&image);
            }
            let mut functions = SecondaryMap::new();
            for &id in &reachable {
                functions[id] = steps::Code::new(&module.functions[id].graph, module, &address);
            }
            let exported_code =
                module.functions.iter().filter(|(_, it)| it.linkage == Linkage::Export);
            let exported_data = module.data.iter().filter(|(_, it)| it.is_exported);
            let exports = exported_code
                .map(|(id, it)| (it.name.clone(), addresses[id]))
                .chain(exported_data.map(|(id, it)| (it.name.clone(), starts[id])));
            Self {
                exports: exports.collect(),
                functions,
                by_address: reachable.iter().map(|&id| (addresses[id], id)).collect(),
                failure: Mutex::new(None),
                _data: data,
                _callbacks: callbacks,
            }
        })
    }

    /// The name and the address of each function and datum that is exported.
    pub fn exports(&self) -> &[(String, u64)] {
        &self.exports
    }
}

/// The C functions that are exported, or whose addresses are taken.
fn called_back(module: &Module, reachable: &[FunctionId]) -> Vec<FunctionId> {
    let graphs = reachable.iter().map(|&id| &module.functions[id].graph);
    let in_code = graphs.flat_map(|graph| graph.nodes().map(|node| graph.op(node)));
    let in_data =
        module.data.values().flat_map(Data::addresses).map(|(_, symbol, _)| Op::Address(symbol));
    let function = |op| if let Op::Address(Symbol::Function(id)) = op { Some(id) } else { None };
    let mut taken: Vec<FunctionId> = in_code.chain(in_data).filter_map(function).collect();
    taken.extend(reachable.iter().filter(|&&id| module.functions[id].linkage == Linkage::Export));
    taken.retain(|&id| {
        let graph = &module.functions[id].graph;
        !graph.is_empty() && graph.signature.convention == Convention::C
    });
    taken.sort_unstable();
    taken.dedup();
    taken
}
