//! What can be checked only when a whole function, or the whole file, has been read.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use seaway_ir::{Kind, Storage};

use crate::Problem;
use crate::instructions::letter;
use crate::parse::shown;
use crate::syntax::{
    BlockId, DataItem, Definition, Function, Global, GlobalId, Operand, Unit, Value,
};

pub(crate) fn check(unit: &Unit<'_>, problems: &mut Vec<Problem>) {
    let mut globals = Globals { all: &unit.globals, is_thread_local: SecondaryMap::new() };
    for item in unit.data.iter().flat_map(|data| &data.items) {
        if let DataItem::Address(symbol, _) = item {
            problems.extend(globals.fault(symbol));
        }
    }
    for function in &unit.functions {
        check_labels(function, problems);
        let mut is_reported = SecondaryMap::<_, bool>::new();
        for operand in function.all_operands() {
            problems.extend(match operand.value {
                Value::Temporary(id) => type_fault(function, operand)
                    .filter(|_| !std::mem::replace(&mut is_reported[id], true)),
                _ => globals.fault(operand),
            });
        }
    }
}

fn type_fault(function: &Function<'_>, operand: &Operand) -> Option<Problem> {
    let Value::Temporary(id) = operand.value else { return None };
    let temporary = &function.temporaries[id];
    let fault = match (temporary.kind, operand.kind) {
        (Some(Kind::I64), Kind::I32) => return None,
        (Some(kind), wanted) if kind == wanted => return None,
        (Some(kind), wanted) => {
            format!("has the type `{}`, but `{}` is needed here", letter(kind), letter(wanted))
        }
        (None, _) => "is never assigned".to_owned(),
    };
    Some(Problem::new(operand.at, format!("`{}` {fault}", shown(temporary.name))))
}

fn check_labels(function: &Function<'_>, problems: &mut Vec<Problem>) {
    let mut predecessors = SecondaryMap::<BlockId, Vec<BlockId>>::new();
    for (id, block) in &function.blocks {
        if block.jump.is_none() {
            problems.push(Problem::new(
                block.first_use,
                format!("the label `{}` is not defined", shown(block.name)),
            ));
        }
        for next in block.successors().filter(|&next| !function.blocks[next].phis.is_empty()) {
            predecessors[next].push(id);
        }
    }
    for (id, block) in &function.blocks {
        for phi in &block.phis {
            let mut named: Vec<BlockId> = phi.inputs.iter().map(|&(from, _)| from).collect();
            named.sort_unstable();
            if named != predecessors[id] {
                let names =
                    predecessors[id].iter().take(8).map(|&from| shown(function.blocks[from].name));
                let names: Vec<_> = names.collect();
                let message = format!(
                    "a `phi` needs one value for each block that leads to its own: {}",
                    names.join(", ")
                );
                problems.push(Problem::new(phi.at, message.trim_end_matches([':', ' '])));
            }
        }
    }
}

struct Globals<'a> {
    all: &'a PrimaryMap<GlobalId, Global<'a>>,
    /// What the first use of each undefined one took it for.
    is_thread_local: SecondaryMap<GlobalId, Option<bool>>,
}

impl Globals<'_> {
    fn fault(&mut self, operand: &Operand) -> Option<Problem> {
        let (id, is_used_so) = match operand.value {
            Value::Address(id) => (id, false),
            Value::ThreadAddress(id) => (id, true),
            _ => return None,
        };
        let is_thread_local = match self.all[id].definition {
            Some(definition) => definition == Definition::Data(Storage::ThreadLocal),
            None => *self.is_thread_local[id].get_or_insert(is_used_so),
        };
        let fault = if is_thread_local {
            "is thread-local, and needs `thread`"
        } else {
            "is not thread-local"
        };
        (is_thread_local != is_used_so)
            .then(|| Problem::new(operand.at, format!("`${}` {fault}", self.all[id].name)))
    }
}
