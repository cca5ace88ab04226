//! The path from a module to an object, for any backend.

use cranelift_entity::EntityRef;
use seaway_ir::{Callee, Convention, Data, FunctionId, Graph, Module, Op, OptLevel, Symbol};
use seaway_object::Endian;
use seaway_opt::map_in_parallel;

use crate::abi::lower_signatures;
use crate::allocate::allocate;
use crate::backend::Backend;
use crate::buffer::{Buffer, Label, Reference, Routine};
use crate::emit::{Allocated, Frame, emit};
use crate::link::{Routines, link};
use crate::listing::listing;
use crate::names::Names;
use crate::select::select;
use crate::{Error, Options, Output, pages};

/// Readies a front end's module for the machine, and optimizes it.
pub(crate) fn optimize<B: Backend>(
    backend: &B,
    module: &mut Module,
    level: OptLevel,
) -> Result<(), Error> {
    seaway_opt::check_module(module);
    let machine = backend.machine();
    backend.prepare(module)?;
    lower_signatures(backend, &machine, module)?;
    seaway_opt::optimize(module, level, &machine);
    Ok(())
}

pub(crate) fn compile<B: Backend>(
    backend: &B,
    mut module: Module,
    options: &Options,
) -> Result<Output, Error> {
    optimize(backend, &mut module, options.level)?;
    let mut functions = seaway_opt::expand(&mut module, options.level, &backend.machine());
    functions.sort_by_key(|&id| (module.functions[id].is_cold, id));
    let mut names = Names::new(&module);
    let take_graph = |id| (id, std::mem::take(&mut module.functions[id].graph));
    let graphs: Vec<(FunctionId, Graph)> = functions.into_iter().map(take_graph).collect();
    let has_runs = graphs.iter().any(|(_, graph)| is_part_of_a_run(graph));
    let minds_pages = B::MINDS_PAGES && pages::is_program(&module);
    let compiler = Compiler { backend, module: &module, names: &names, options, minds_pages };
    let compile = |(id, graph)| (id, compiler.function(id, graph));
    let mut all = Vec::with_capacity(graphs.len() + 1);
    let mut unchecked = Vec::new();
    for (id, compiled) in map_in_parallel(graphs, |(_, graph)| graph.capacity(), compile) {
        let Compiled { routine, graph, is_checked } = compiled?;
        module.functions[id].graph = graph;
        unchecked.extend((!is_checked).then_some(id));
        all.push((Reference::Symbol(Symbol::Function(id)), routine));
    }
    if has_runs {
        let mut buffer = Buffer::new(&names, module.functions.len() as u32, 1, options.listing);
        backend.entry_routine(&mut buffer, Label::new(0));
        if !buffer.text.bytes.is_empty() {
            all.push((Reference::Enter, buffer.finish(backend)));
        }
    }
    for (section, bytes) in backend.describe(&module, &all)? {
        let data = Data { section: Some(section), align: 4, ..Data::table(Vec::new(), bytes) };
        names.add_anonymous(module.data.push(data));
    }
    let routines = Routines { all, names };
    let mut output = link(backend, &module, &routines, options)?;
    let is_big_endian = backend.format().endian == Endian::Big;
    let text = || backend.preamble() + &listing(&module, &routines, options, is_big_endian);
    output.listing = options.listing.then(text);
    output.module = options.origins.then_some(module);
    output.unchecked = unchecked;
    Ok(output)
}

/// Whether a function needs the routine that starts and ends a run.
fn is_part_of_a_run(graph: &Graph) -> bool {
    graph.signature.convention == Convention::Context
        || graph.controls().iter().any(|&node| matches!(graph.op(node), Op::Call(Callee::Enter, _)))
}

struct Compiled {
    routine: Routine,
    /// The lowered graph, which is empty unless the caller wants to see it.
    graph: Graph,
    /// Whether its allocation has been proved right.
    is_checked: bool,
}

struct Compiler<'a, B> {
    backend: &'a B,
    module: &'a Module,
    names: &'a Names,
    options: &'a Options,
    minds_pages: bool,
}

impl<B: Backend> Compiler<'_, B> {
    fn function(&self, id: FunctionId, mut graph: Graph) -> Result<Compiled, Error> {
        let backend = self.backend;
        let name = &self.module.functions[id].name;
        let schedule = backend.lower(self.module, &mut graph, name, self.options.level)?;
        let code = select(backend, &graph, &schedule, self.names);
        let is_hot = self.minds_pages
            && !self.module.functions[id].is_cold
            && pages::repeats(id, &graph, &schedule.cfg);
        if !self.options.origins {
            // The allocator can use the memory.
            graph = Graph::default();
        }

        let has_vectors = code.float_bytes > 8;
        let mut registers =
            *if has_vectors { backend.registers_with_vectors() } else { backend.registers() };
        if let (Convention::C, Some(context)) = (code.signature.convention, registers.context) {
            registers.allocatable.add(context);
        }
        if let (true, Some(frame_pointer)) = (code.has_alloca, registers.frame_pointer) {
            registers.allocatable.remove(frame_pointer);
        }
        let allocation = &allocate(&code, &schedule.cfg, &registers);
        #[cfg(feature = "checker")]
        let is_checked = crate::allocate::check(&code, &schedule.cfg, allocation, &registers)
            .map_err(|faults| Error::Allocation(name.clone(), faults))?;
        #[cfg(not(feature = "checker"))]
        let is_checked = false;
        let frame = Frame::new(backend, &code, allocation);
        let line = code.position.line;
        if frame.bytes > Frame::MAX_BYTES {
            let message = format!("the frame of `{name}` is larger than 1 GiB");
            return Err(Error::Unsupported { line, message });
        }
        backend.accept_frame(&frame).map_err(|message| Error::Unsupported { line, message })?;
        let mut buffer =
            Buffer::new(self.names, id.as_u32(), code.blocks.len(), self.options.listing);
        buffer.reserve(code.instructions.len());
        buffer.lists_origins = self.options.origins;
        buffer.origin(id);
        let allocated = Allocated { cfg: &schedule.cfg, code: &code, allocation, frame };
        let records_lines = self.options.debug_directory.is_some() || backend.needs_lines();
        let mut buffer = emit(backend, allocated, buffer, records_lines);
        if let Some((hop, reach)) = backend.hop() {
            let message = "this function has too many far jumps for this CPU; choose a later one";
            let too_many = |_| Error::Unsupported { line, message: message.into() };
            buffer.add_islands(hop, reach).map_err(too_many)?;
        }
        let mut routine = buffer.finish(backend);
        routine.stays_in_page = is_hot && routine.text.bytes.len() <= pages::PAGE;
        Ok(Compiled { routine, graph, is_checked })
    }
}
