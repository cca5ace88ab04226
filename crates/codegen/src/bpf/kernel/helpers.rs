//! The kernel's functions. A front end calls them by name and passes plain values.

use seaway_ir::{
    Access, AliasClass, Callee, Data, Graph, Kind, Layout, Module, Node, Op, Scalar, Signature,
    Symbol,
};

use super::{insert_after, refusal};
use crate::Error;
use crate::bpf::NO_LIBRARY;

/// The licences under which the kernel lets a program trace.
const LIKE_GPL: [&str; 6] =
    ["GPL", "GPL v2", "GPL and additional rights", "Dual BSD/GPL", "Dual MIT/GPL", "Dual MPL/GPL"];
/// A label is an argument, so that a `%` in it stays text.
const TRACE_FORMAT: (&str, &[u8]) = ("trace.format", b"%s %lld\0");

/// Each has the kernel's number. Brackets list what a front end passes.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::bpf) enum Helper {
    /// `[map, key]`
    Lookup = 1,
    /// `[map, key, value, flags]`
    Update = 2,
    /// `[map, key]`
    Delete = 3,
    Time = 5,
    /// `[label, value]`
    Trace = 6,
    Random = 7,
    PullData = 39,
}

impl Helper {
    const NAMES: [(Self, &str); 7] = [
        (Self::Lookup, "bpf_map_lookup_elem"),
        (Self::Update, "bpf_map_update_elem"),
        (Self::Delete, "bpf_map_delete_elem"),
        (Self::Time, "bpf_ktime_get_ns"),
        (Self::Trace, "bpf_trace_printk"),
        (Self::Random, "bpf_get_prandom_u32"),
        (Self::PullData, "bpf_skb_pull_data"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub(super) fn called_by(graph: &Graph, node: Node, module: &Module) -> Option<Self> {
        let Op::Call(Callee::Import(id), _) = graph.op(node) else { return None };
        Self::named(&module.imports()[id])
    }

    /// A call with these arguments, in a module that has [declared](declare) the helpers.
    pub(super) fn call(self, graph: &mut Graph, module: &Module, arguments: &[Node]) -> Op {
        let import = module.imports().iter().find(|(_, name)| Self::named(name) == Some(self));
        let (id, _) = import.unwrap_or_else(|| unreachable!("the helpers are declared"));
        let signature = Signature::new(arguments.iter().map(|&it| graph.kind(it)), [Kind::I64]);
        Op::Call(Callee::Import(id), graph.add_signature(signature))
    }
}

/// Adds what lowering may need, which cannot change the module.
pub(super) fn declare(module: &mut Module) {
    Helper::NAMES.iter().for_each(|row| _ = module.import(row.1));
    let (name, format) = TRACE_FORMAT;
    module.data.push(Data { name: name.into(), ..Data::table(Vec::new(), format.into()) });
}

pub(super) fn refuse_other_calls(
    graph: &Graph,
    module: &Module,
    license: &str,
) -> Result<(), Error> {
    for &call in graph.controls().iter().filter(|&&it| matches!(graph.op(it), Op::Call(..))) {
        match Helper::called_by(graph, call, module) {
            None => return Err(refusal(graph, call, NO_LIBRARY)),
            Some(Helper::Trace) if !LIKE_GPL.contains(&license) => {
                let known = LIKE_GPL.join("`, `");
                let message = format!(
                    "the kernel lets a program trace only under one of the licences `{known}`"
                );
                return Err(refusal(graph, call, message));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// Gives each call the arguments that the kernel wants. All share one slot for keys, and one for values.
pub(super) fn pass_in_memory(graph: &mut Graph, module: &Module) {
    let slots = [(); 2].map(|()| graph.slots.push(Layout { size: 8, align: 8 }));
    for call in graph.controls().to_vec() {
        let Some(helper) = Helper::called_by(graph, call, module) else { continue };
        graph.place_at(call);
        let mut control = graph.input(call, 0);
        let mut arguments = graph.inputs(call)[1..].to_vec();
        match helper {
            Helper::Lookup | Helper::Update | Helper::Delete => {
                for (argument, slot) in arguments[1..].iter_mut().zip(slots) {
                    let address = graph.make(Op::Slot(slot), &[]);
                    let store = Op::Store(Access::raw(AliasClass::UNTYPED, Scalar::I64, 0));
                    let operands = [address, graph.int(0), std::mem::replace(argument, address)];
                    control = insert_after(graph, control, store, &operands);
                }
            }
            Helper::Trace => {
                let (name, format) = TRACE_FORMAT;
                let data = module.data.iter().rev().find(|(_, data)| data.name == name);
                let (id, _) = data.unwrap_or_else(|| unreachable!("the format is declared"));
                let address = graph.make(Op::Address(Symbol::Data(id)), &[]);
                arguments.splice(..0, [address, graph.int(format.len() as i64)]);
            }
            _ => continue,
        }
        let op = helper.call(graph, module, &arguments);
        graph.set_op(call, op);
        graph.set_inputs(call, &[&[control], &arguments[..]].concat());
    }
}
