//! The convention LP64D. An environment goes in `t5`, as QBE has it.

use seaway_ir::{
    AbiType, Aggregate, Arity, Callee, Field, Kind, Layout, Module, Op, Place, Signature,
};

use super::{ENVIRONMENT, RiscV};
use crate::abi::{Abi, Aggregates, Assignment, Part, Passing, Sequence, Used, VaList, widened};

const EIGHT: &[u8] = &[10, 11, 12, 13, 14, 15, 16, 17];
/// Results take the registers that they would have as the first arguments.
const REGISTERS: Sequence = Sequence { ints: EIGHT, floats: EIGHT };

/// The room that a variadic function makes for registers, just below its arguments on the stack.
pub(super) const SAVE_AREA_BYTES: i32 = 8 * EIGHT.len() as i32;

impl Abi for RiscV {
    const VA_LIST: VaList =
        VaList { is_room_own: true, ..VaList::pointer(Sequence { ints: EIGHT, floats: &[] }) };

    fn assign(
        &self,
        signature: &Signature,
        aggregates: &Aggregates,
    ) -> Result<Assignment, &'static str> {
        let mut assignment = Assignment::default();
        let used = &mut assignment.used;
        let mut returned = Used::default();
        for &result in &signature.results {
            let passing = by_value(result, aggregates, true, &mut returned);
            assignment.results.push(passing.unwrap_or_else(|| by_reference(used)));
        }
        for (index, &param) in (0..).zip(&signature.params) {
            let is_named = !matches!(signature.arity, Arity::Variadic(named) if index >= named);
            let passing = by_value(param, aggregates, is_named, used);
            assignment.params.push(passing.unwrap_or_else(|| by_reference(used)));
        }
        if signature.arity == Arity::Unprototyped {
            repeat_last_doubles(&mut assignment);
        }
        // No variable argument comes in a float register.
        assignment.used.floats = 0;
        Ok(assignment)
    }
}

fn by_reference(used: &mut Used) -> Passing {
    Passing::Reference(REGISTERS.next(used, Kind::I64))
}

fn by_value(
    passed: AbiType,
    aggregates: &Aggregates,
    is_named: bool,
    used: &mut Used,
) -> Option<Passing> {
    let kind = passed.kind();
    match passed {
        AbiType::Environment => Some(Passing::value(kind, Place::Register(ENVIRONMENT))),
        AbiType::Aggregate(id) => {
            let aggregate = &aggregates[id];
            let flat = if is_named { by_fields(aggregate, used) } else { None };
            flat.or_else(|| by_words(aggregate.layout, is_named, used))
        }
        // A float without a register of its own class goes as an integer would.
        _ if kind.is_float() && !(is_named && used.floats < EIGHT.len()) => {
            Some(REGISTERS.pass(used, Kind::I64))
        }
        _ => Some(REGISTERS.pass(used, widened(kind))),
    }
}

/// A struct of one or two scalars, of which one is a float, has a register for each if any are left.
fn by_fields(aggregate: &Aggregate, used: &mut Used) -> Option<Passing> {
    let fields = aggregate.fields.as_ref().filter(|fields| fields.len() <= 2)?;
    let kinds = || fields.iter().map(|field| field.scalar.kind());
    let is_flat = kinds().any(Kind::is_float) && !fields.iter().any(|field| field.is_in_union);
    (is_flat && REGISTERS.has_room(*used, kinds())).then(|| {
        let part = |&Field { offset, scalar, .. }: &Field| {
            Part::new(offset, scalar.bytes(), scalar.kind(), REGISTERS.next(used, scalar.kind()))
        };
        Passing::Parts(fields.iter().map(part).collect())
    })
}

/// Any other of up to two words goes as those, even if only the first finds a register.
fn by_words(Layout { size, align }: Layout, is_named: bool, used: &mut Used) -> Option<Passing> {
    if size > 16 {
        return None;
    }
    if align > 8 && size > 0 {
        if !is_named {
            used.ints = used.ints.next_multiple_of(2);
        }
        used.stack = used.stack.next_multiple_of(16);
    }
    let part =
        |(offset, bytes)| Part::new(offset, bytes, Kind::I64, REGISTERS.next(used, Kind::I64));
    Some(Passing::Parts(Part::words(size).map(part).collect()))
}

/// Puts the doubles that end a call where a variadic function would look for them too. For a double
/// before an integer that cannot be done, since the integer has taken its place.
fn repeat_last_doubles(Assignment { params, used, .. }: &mut Assignment) {
    let is_double = |it: &Passing| matches!(it, Passing::Value(places) if places[0].0 == Kind::F64);
    let start = params.iter().rposition(|it| !is_double(it)).map_or(0, |last| last + 1);
    for passing in &mut params[start..] {
        if let Passing::Value(places) = passing {
            places.push((Kind::I64, REGISTERS.next(used, Kind::I64)));
        }
    }
}

/// The functions of the C library that can take a double among their variable arguments, by how many
/// arguments come before those.
const VARIADIC: [&[&str]; 3] = [
    &["printf", "wprintf", "warn", "warnx"],
    &["fprintf", "dprintf", "sprintf", "asprintf", "fwprintf", "syslog", "err", "errx"],
    &["snprintf", "swprintf", "strfmon", "error"],
];

/// No way of passing suits both sorts of callee here, so a call without a prototype gets the one
/// that the C library has for the name, as it does from a C compiler.
pub(super) fn recognise_variadic_calls(module: &mut Module) {
    let named_count = |name: &String| VARIADIC.iter().position(|it| it.contains(&name.as_str()));
    let counts = Vec::from_iter(module.imports().values().map(named_count));
    for function in module.functions.values_mut() {
        let graph = &mut function.graph;
        for at in 0..graph.controls().len() {
            let call = graph.controls()[at];
            if let Op::Call(callee @ Callee::Import(import), id) = graph.op(call)
                && let Some(count) = counts[import.as_u32() as usize]
                && graph.signatures[id].arity == Arity::Unprototyped
                && graph.signatures[id].params.len() > count
            {
                let arity = Arity::Variadic(count as u32 + 1);
                let signature = Signature { arity, ..graph.signatures[id].clone() };
                let id = graph.signatures.push(signature);
                graph.set_op(call, Op::Call(callee, id));
            }
        }
    }
}
