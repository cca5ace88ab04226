//! The procedure call standard for AArch64. An environment goes in `x9`, as QBE has it.

use seaway_ir::{AbiType, Aggregate, Field, Kind, Layout, Place, Scalar, Signature};

use super::AArch64;
use crate::abi::{
    Abi, Aggregates, Assignment, Part, Passing, SaveArea, Saved, Sequence, Used, VaList,
};

/// Results take the registers that they would have as the first arguments.
const REGISTERS: Sequence =
    Sequence { ints: &[0, 1, 2, 3, 4, 5, 6, 7], floats: &[0, 1, 2, 3, 4, 5, 6, 7] };
const RESULT_ADDRESS: Place = Place::Register(8);
const ENVIRONMENT: Place = Place::Register(9);

impl Abi for AArch64 {
    /// Its cursors are negative offsets from the ends of the two parts of the area.
    const VA_LIST: VaList = {
        let ints = Saved {
            cursor: (Scalar::I32, 24),
            first: -64,
            step: 8,
            shift: 0,
            base: (8, 64),
            offset: 0,
        };
        let floats =
            Saved { cursor: (Scalar::I32, 28), first: -128, step: 16, base: (16, 192), ..ints };
        let area = Some(SaveArea { size: 192, ints, floats });
        VaList { size: 32, area, ..VaList::pointer(REGISTERS) }
    };

    fn assign(
        &self,
        signature: &Signature,
        aggregates: &Aggregates,
    ) -> Result<Assignment, &'static str> {
        let by_value = |passed: AbiType, used: &mut Used| match passed {
            AbiType::Environment => Some(Passing::value(Kind::I64, ENVIRONMENT)),
            AbiType::Aggregate(id) => in_parts(&aggregates[id], used),
            _ => Some(REGISTERS.pass(used, passed.kind())),
        };
        let mut assignment = Assignment::default();
        let mut returned = Used::default();
        for &result in &signature.results {
            let passing = by_value(result, &mut returned);
            assignment.results.push(passing.unwrap_or(Passing::Reference(RESULT_ADDRESS)));
        }
        let used = &mut assignment.used;
        for &param in &signature.params {
            let passing = by_value(param, used)
                .unwrap_or_else(|| Passing::Reference(REGISTERS.next(used, Kind::I64)));
            assignment.params.push(passing);
        }
        Ok(assignment)
    }
}

/// An aggregate that is passed by value goes wholly in registers, or wholly on the stack. After the
/// latter no register of its class is used again.
fn in_parts(aggregate: &Aggregate, used: &mut Used) -> Option<Passing> {
    let Layout { size, align } = aggregate.layout;
    let (kind, unit, taken) = match homogeneous_float(aggregate) {
        Some(float) => (float.kind(), float.bytes(), &mut used.floats),
        None if size <= 16 => (Kind::I64, 8, &mut used.ints),
        None => return None,
    };
    if kind == Kind::I64 && (size, align) == (16, 16) {
        *taken = taken.next_multiple_of(2);
    }
    if *taken + size.div_ceil(unit) as usize > REGISTERS.ints.len() {
        *taken = REGISTERS.ints.len();
        return Some(Passing::on_stack(Layout { size, align: align.min(16) }, used));
    }
    let part =
        |offset| Part::new(offset, unit.min(size - offset), kind, REGISTERS.next(used, kind));
    Some(Passing::Parts((0..size).step_by(unit as usize).map(part).collect()))
}

/// The float of which an aggregate is one to four, with no padding.
fn homogeneous_float(Aggregate { layout, fields }: &Aggregate) -> Option<Scalar> {
    let fields = fields.as_ref()?;
    let scalar = fields.first()?.scalar;
    let is_homogeneous = scalar.kind().is_float()
        && layout.size <= 4 * scalar.bytes()
        && fields.iter().all(|field| field.scalar == scalar && !field.is_in_padded)
        && Field::fill(fields, layout.size);
    is_homogeneous.then_some(scalar)
}
