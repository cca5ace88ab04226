//! Linux's convention for s390x. An environment goes in `r7`, which every callee keeps.

use seaway_ir::{AbiType, Aggregate, Kind, Place, Scalar, Signature};

use super::SystemZ;
use crate::abi::{
    Abi, Aggregates, Assignment, Part, Passing, SaveArea, Saved, Sequence, Used, VaList, widened,
};

const ARGUMENTS: Sequence = Sequence { ints: &[2, 3, 4, 5, 6], floats: &[0, 2, 4, 6] };
const RESULTS: Sequence = Sequence { ints: &[2, 3], floats: &[0, 2] };
const ENVIRONMENT: Place = Place::Register(7);

impl Abi for SystemZ {
    /// Its cursors count registers.
    const VA_LIST: VaList = {
        let ints = Saved {
            cursor: (Scalar::I64, 0),
            first: 0,
            step: 1,
            shift: 3,
            base: (24, 0),
            offset: 16,
        };
        let floats = Saved { cursor: (Scalar::I64, 8), offset: 128, ..ints };
        let area = Some(SaveArea { size: 160, ints, floats });
        VaList { size: 32, next_on_stack: 16, area, ..VaList::pointer(ARGUMENTS) }
    };

    const PRESERVED_ARGUMENTS: u32 = 1 << 6;

    fn assign(
        &self,
        signature: &Signature,
        aggregates: &Aggregates,
    ) -> Result<Assignment, &'static str> {
        let mut assignment = Assignment::default();
        let used = &mut assignment.used;
        let mut returned = Used::default();
        for &result in &signature.results {
            assignment.results.push(match result {
                AbiType::Aggregate(_) => Passing::Reference(ARGUMENTS.next(used, Kind::I64)),
                _ => RESULTS.pass(&mut returned, widened(result.kind())),
            });
        }
        for &param in &signature.params {
            assignment.params.push(match param {
                AbiType::Environment => Passing::value(Kind::I64, ENVIRONMENT),
                AbiType::Aggregate(id) => pass_aggregate(&aggregates[id], used),
                _ => ARGUMENTS.pass(used, widened(param.kind())),
            });
        }
        Ok(assignment)
    }
}

/// One that is as large as some integer goes as that, unless it only wraps a float.
fn pass_aggregate(aggregate: &Aggregate, used: &mut Used) -> Passing {
    let size = aggregate.layout.size;
    let wraps_float = matches!(aggregate.fields.as_deref(), Some([only])
        if only.is_plain_float());
    let kind = match size {
        4 if wraps_float => Kind::F32,
        8 if wraps_float => Kind::F64,
        1 | 2 | 4 | 8 => Kind::I64,
        _ => return Passing::Reference(ARGUMENTS.next(used, Kind::I64)),
    };
    Passing::Parts(vec![Part::new(0, size, kind, ARGUMENTS.next(used, kind))])
}
