//! The path from a module to an object, for any backend.

use cranelift_entity::EntityRef;
use seaway_ir::{FunctionId, Graph, Module, Symbol};
use seaway_object::Endian;
use seaway_opt::{Schedule, map_in_parallel};

use crate::allocate::allocate;
use crate::backend::Backend;
use crate::buffer::{Buffer, Label, Reference, Routine};
use crate::emit::{Allocated, Frame, emit};
use crate::link::{Routines, link};
use crate::listing::listing;
use crate::names::Names;
use crate::select::select;
use crate::{Error, Options, Output};

pub(crate) fn compile<B: Backend>(
    backend: &B,
    mut module: Module,
    options: &Options,
) -> Result<Output, Error> {
    let mut functions = seaway_opt::expand(&mut module, options.level, &backend.machine());
    functions.sort_by_key(|&id| (module.functions[id].is_cold, id));
    let names = Names::new(&module);

    let take_graph = |id| (id, std::mem::take(&mut module.functions[id].graph));
    // The last ones are most likely to be in the cache.
    let graphs: Vec<(FunctionId, Graph)> = functions.into_iter().rev().map(take_graph).collect();
    let compiler = Compiler { backend, module: &module, names: &names, options };
    let compile = |(id, graph)| (id, compiler.function(id, graph));
    let mut all = Vec::with_capacity(graphs.len() + 1);
    for (id, compiled) in
        map_in_parallel(graphs, |(_, graph)| graph.capacity(), compile).into_iter().rev()
    {
        let routine;
        (routine, module.functions[id].graph) = compiled?;
        all.push((Reference::Symbol(Symbol::Function(id)), routine));
    }
    let mut buffer = Buffer::new(&names, module.functions.len() as u32, 1, options.listing);
    backend.entry_routine(&mut buffer, Label::new(0));
    if !buffer.text.bytes.is_empty() {
        all.push((Reference::Enter, buffer.finish(backend)));
    }

    let routines = Routines { all, names };
    let mut output = link(backend, &module, &routines, options)?;
    let is_big_endian = backend.format().endian == Endian::Big;
    output.listing = options.listing.then(|| listing(&module, &routines, options, is_big_endian));
    output.module = options.origins.then_some(module);
    Ok(output)
}

struct Compiler<'a, B> {
    backend: &'a B,
    module: &'a Module,
    names: &'a Names,
    options: &'a Options,
}

impl<B: Backend> Compiler<'_, B> {
    /// Also gives the lowered graph, which is empty unless the caller wants to see it.
    fn function(&self, id: FunctionId, mut graph: Graph) -> Result<(Routine, Graph), Error> {
        let (backend, function) = (self.backend, &self.module.functions[id]);
        graph.warm_up();
        seaway_opt::lower(&mut graph, self.options.level, &backend.machine());
        backend.accept(&graph)?;
        let schedule = Schedule::new(&graph);
        let code = select(backend, &graph, &schedule);
        if !self.options.origins {
            // The allocator can use the memory.
            graph = Graph::default();
        }

        let has_vectors = code.float_bytes > 8;
        let registers =
            if has_vectors { backend.registers_with_vectors() } else { backend.registers() };
        let allocation = &allocate(&code, &schedule.cfg, registers);
        #[cfg(feature = "checker")]
        crate::allocate::check(&code, &schedule.cfg, allocation, registers)
            .map_err(|faults| Error::Allocation(function.name.clone(), faults))?;

        let frame = Frame::new(backend, &code, allocation);
        let line = code.line;
        backend.accept_frame(&frame).map_err(|message| Error::Unsupported { line, message })?;
        let mut buffer =
            Buffer::new(self.names, id.as_u32(), code.blocks.len(), self.options.listing);
        buffer.reserve(code.instructions.len());
        buffer.lists_origins = self.options.origins;
        buffer.origin(id);
        let allocated = Allocated { function, cfg: &schedule.cfg, code: &code, allocation, frame };
        let mut buffer = emit(backend, allocated, buffer, self.options.debug_directory.is_some());
        if let Some((hop, reach)) = backend.hop() {
            let message = "this function has too many far jumps for this CPU; choose a later one";
            let too_many = |_| Error::Unsupported { line, message: message.into() };
            buffer.add_islands(hop, reach).map_err(too_many)?;
        }
        Ok((buffer.finish(backend), graph))
    }
}
