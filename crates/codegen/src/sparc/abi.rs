//! Linux's convention for SPARC V9. An environment goes in `%g5`, as a static chain does.
//!
//! Each argument has its words on the stack. The first six of those travel in general registers,
//! and floats among the first sixteen in the float register of their word.

use seaway_ir::{AbiType, Aggregate, Arity, Field, Kind, Place, Signature};
use smallvec::smallvec;

use super::{ENVIRONMENT, IN, OUT, Sparc};
use crate::abi::{Abi, Aggregates, Assignment, Part, Passing, Sequence, Used, VaList, widened};

const GENERAL_WORDS: u32 = 6;
const FLOAT_WORDS: u32 = 16;
const MAX_PASSED_BYTES: u32 = 16;
const MAX_RETURNED_BYTES: u32 = 32;

impl Abi for Sparc {
    const VA_LIST: VaList =
        VaList::pointer(Sequence { ints: &[8, 9, 10, 11, 12, 13], floats: &[] });
    const LEAST_ARGUMENT_BYTES: u32 = 8 * GENERAL_WORDS;

    fn assign(
        &self,
        signature: &Signature,
        aggregates: &Aggregates,
    ) -> Result<Assignment, &'static str> {
        let mut assignment = Assignment::default();
        let mut words = Words(0);
        let mut returned = Words(0);
        for &result in &signature.results {
            let kind = widened(result.kind());
            assignment.results.push(match result {
                AbiType::Aggregate(id) if aggregates[id].layout.size > MAX_RETURNED_BYTES => {
                    Passing::Reference(general(words.take()))
                }
                AbiType::Aggregate(id) => returned.aggregate(&aggregates[id], true, false),
                _ if kind.is_general() => Passing::value(kind, general(returned.take())),
                _ => Passing::value(kind, Place::Register(2 * returned.take() as u8)),
            });
        }
        let is_unknown = signature.arity == Arity::Unprototyped;
        for (index, &param) in (0..).zip(&signature.params) {
            let is_named = !matches!(signature.arity, Arity::Variadic(named) if index >= named);
            assignment.params.push(match param {
                AbiType::Environment => Passing::value(Kind::I64, Place::Register(ENVIRONMENT)),
                AbiType::Aggregate(id) if aggregates[id].layout.size > MAX_PASSED_BYTES => {
                    Passing::Reference(general(words.take()))
                }
                AbiType::Aggregate(id) => words.aggregate(&aggregates[id], is_named, is_unknown),
                _ => {
                    // A single is the low half of its word, which is the odd one of its registers.
                    let word = words.take();
                    match float(word).filter(|_| is_named && param.kind().is_float()) {
                        Some(register) if is_unknown => Passing::Value(smallvec![
                            (Kind::F64, register),
                            (Kind::I64, general(word))
                        ]),
                        Some(register) => Passing::value(Kind::F64, register),
                        None if param.kind() == Kind::Ref => {
                            Passing::value(Kind::Ref, general(word))
                        }
                        None => Passing::value(Kind::I64, general(word)),
                    }
                }
            });
        }
        let ints = words.0.min(GENERAL_WORDS) as usize;
        assignment.used = Used { ints, stack: 8 * words.0, ..Used::default() };
        Ok(assignment)
    }

    fn as_callee(register: u8) -> u8 {
        if register < OUT { register } else { register - OUT + IN }
    }

    /// A callee may keep any argument in its word.
    fn room_for(kind: Kind, register: u8) -> u32 {
        if kind.is_general() { 0 } else { 4 * u32::from(register) + 8 }
    }
}

fn general(word: u32) -> Place {
    if word < GENERAL_WORDS { Place::Register(OUT + word as u8) } else { Place::Stack(8 * word) }
}

fn float(word: u32) -> Option<Place> {
    (word < FLOAT_WORDS).then(|| Place::Register(2 * word as u8))
}

/// Whether an aggregate has an integer's size and alignment, has only members of such sizes, and is
/// not just one float. Past the general registers gcc
/// passes that on the stack, whatever it holds.
fn is_like_integer(Aggregate { layout, fields }: &Aggregate) -> bool {
    let is_one_scalar =
        matches!(fields.as_deref(), Some([only]) if only.scalar.bytes() == layout.size);
    let has_odd_member = fields.iter().flatten().any(|field| field.is_in_odd);
    layout.align == layout.size && !is_one_scalar && !has_odd_member
}

/// How many words have been handed out.
struct Words(u32);

impl Words {
    fn take(&mut self) -> u32 {
        self.0 += 1;
        self.0 - 1
    }

    /// An aggregate begins at the top of its first word. Even an empty one has a word. The floats
    /// of structs may go in float registers, and then perhaps where integers would too.
    fn aggregate(&mut self, aggregate: &Aggregate, uses_floats: bool, is_twice: bool) -> Passing {
        let first = self.0.next_multiple_of(if aggregate.layout.align >= 16 { 2 } else { 1 });
        self.0 = first + aggregate.layout.size.div_ceil(8).max(1);
        let uses_floats = uses_floats && (first < GENERAL_WORDS || !is_like_integer(aggregate));
        let mut parts = Vec::new();
        for (offset, bytes) in Part::words(aggregate.layout.size) {
            let word = first + offset / 8;
            let part = |start: u32, end: u32, kind, place| Part {
                shift: 8 * (offset + 8 - end),
                ..Part::new(start, end - start, kind, place)
            };
            let register = float(word).filter(|_| uses_floats);
            let is_float = |field: &&Field| register.is_some() && field.is_plain_float();
            let inside = aggregate.fields.iter().flatten().filter(|it| it.offset / 8 == offset / 8);
            let floats = inside.clone().filter(is_float);
            let span = floats.map(|it| (it.offset, it.offset + it.scalar.bytes()));
            let span = span.reduce(|(start, _), (_, end)| (start, end));
            if span.is_none() || is_twice || !inside.clone().all(|field| is_float(&field)) {
                parts.push(part(offset, offset + bytes, Kind::I64, general(word)));
            }
            if let Some(((start, end), register)) = span.zip(register) {
                parts.push(part(start, end, Kind::F64, register));
            }
        }
        Passing::Parts(parts)
    }
}
