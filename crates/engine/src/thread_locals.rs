//! Thread-local data for code in memory: each function asks for its addresses when it starts.

use std::sync::atomic::{AtomicI64, Ordering};

use seaway_ir::{Callee, Graph, Kind, Module, Node, Op, Signature, Storage, Symbol, Type, Use};

use crate::{Error, Libraries};

pub(crate) fn emulate(module: &mut Module, libraries: &Libraries) -> Result<(), Error> {
    static MODULES: AtomicI64 = AtomicI64::new(0);
    let serial = MODULES.fetch_add(1, Ordering::Relaxed);
    for id in module.functions.keys() {
        let mut graph = std::mem::take(&mut module.functions[id].graph);
        for node in graph.nodes() {
            if let Op::ThreadAddress(symbol) = graph.op(node) {
                let address = ask(module, &mut graph, symbol, serial, libraries)?;
                graph.replace(node, address);
            }
        }
        module.functions[id].graph = graph;
    }
    for data in module.data.values_mut().filter(|data| data.storage == Storage::ThreadLocal) {
        data.storage = Storage::ReadOnly;
        data.section = None;
    }
    Ok(())
}

/// Puts a call first in a function, and gives its result.
fn ask(
    module: &mut Module,
    graph: &mut Graph,
    symbol: Symbol,
    serial: i64,
    libraries: &Libraries,
) -> Result<Node, Error> {
    let (name, arguments) = match symbol {
        Symbol::Data(id) => {
            let data = &module.data[id];
            let original = graph.make(Op::Address(symbol), &[]);
            let numbers = [data.size() as i64, data.align.into(), serial].map(|it| graph.int(it));
            (seaway_jit::THREAD_LOCAL, [&[original], &numbers[..]].concat())
        }
        // The system gives each thread its own address of a library's variable.
        _ => {
            let name = if let Symbol::Import(id) = symbol { &module.imports()[id] } else { "" };
            let undefined = || seaway_jit::Error::Undefined(name.to_owned());
            let handle = libraries.handle_for(name).ok_or_else(undefined)?;
            let name = module.add_bytes([name, "\0"].concat());
            (
                "dlsym",
                vec![graph.int(handle as i64), graph.make(Op::Address(Symbol::Data(name)), &[])],
            )
        }
    };
    let signature =
        graph.add_signature(Signature::new(arguments.iter().map(|_| Kind::I64), [Kind::I64]));
    let is_later = |edge: &Use| !matches!(graph.op(edge.user), Op::Param(_));
    let later: Vec<Use> = graph.uses(Graph::START).filter(is_later).collect();
    let inputs = [&[Graph::START], &arguments[..]].concat();
    let call = graph.add_control(Op::Call(Callee::Import(module.import(name)), signature), &inputs);
    for Use { user, index } in later {
        graph.set_input(user, index, call);
    }
    Ok(graph.add_typed(Op::Result(0), &[call], Type::NON_NULL))
}
