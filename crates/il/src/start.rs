//! What the C library does around `main`, for a module that is run from memory.

use seaway_ir::{
    Builder, Callee, Function, Kind, Linkage, Module, Node, OptLevel, Signature, Storage, Symbol,
    Type,
};

/// The name of the entry that [`add_start`] adds. It takes `argc`, `argv` and `envp`, and gives
/// the exit status.
pub const START: &str = "seaway.start";

/// Makes a module a whole program. There is none without a function `main`.
pub fn add_start(module: &mut Module) -> Option<()> {
    let (main, function) = module.functions.iter().find(|(_, it)| it.name == "main")?;
    let signature = function.graph.signature.clone();
    let mut build = Builder::new(&[Type::INT; 3], OptLevel::Full);
    let params = [0, 1, 2].map(|at| build.param(at));
    for destructor in listed(module, ".fini_array") {
        let address = build.address(destructor);
        build.call(Callee::Import(module.import("atexit")), &[address], &[]);
    }
    for constructor in
        [".preinit_array", ".init_array"].map(|family| listed(module, family)).concat()
    {
        let inputs = [build.address(constructor), params[0], params[1], params[2]];
        build.call_with(Callee::Indirect, Signature::new([Kind::I64; 3], []), &inputs);
    }
    let zero = build.int(0);
    let given = params.into_iter().chain(std::iter::repeat(zero));
    let arguments: Vec<Node> = signature
        .params
        .iter()
        .zip(given)
        .map(|(param, value)| build.reinterpret(value, param.kind()))
        .collect();
    let status = build.call_with(Callee::Function(main), signature, &arguments).first().copied();
    let status = build.reinterpret(status.unwrap_or(zero), Kind::I64);
    build.ret(&[status]);

    for function in module.functions.values_mut() {
        function.linkage = Linkage::Local;
    }
    for data in module.data.values_mut() {
        data.is_exported = false;
        if data.storage == Storage::Common {
            data.storage = Storage::Writable;
        }
    }
    // Profiles and errors should name `main`.
    module.functions[main].is_never_inlined = true;
    module
        .functions
        .push(Function { linkage: Linkage::Entry, ..Function::new(START, build.finish()) });
    Some(())
}

/// The functions in a family of sections. Those with a priority in their names come first.
fn listed(module: &Module, family: &str) -> Vec<Symbol> {
    let mut lists: Vec<(u32, &seaway_ir::Data)> = Vec::new();
    for data in module.data.values() {
        let suffix = data.section.as_ref().and_then(|section| section.name.strip_prefix(family));
        lists.extend(
            suffix.map(|suffix| (suffix.trim_start_matches('.').parse().unwrap_or(u32::MAX), data)),
        );
    }
    lists.sort_by_key(|&(priority, _)| priority);
    lists.iter().flat_map(|(_, data)| data.addresses()).map(|(_, symbol, _)| symbol).collect()
}
