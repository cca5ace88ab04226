//! BPF's convention: five arguments and one result, all in registers.

use seaway_ir::{AbiType, Arity, Signature};

use super::Bpf;
use crate::abi::{Abi, Aggregates, Assignment, Sequence, Used, VaList};

const ARGUMENTS: Sequence = Sequence { ints: &[1, 2, 3, 4, 5], floats: &[] };
const RESULTS: Sequence = Sequence { ints: &[0], floats: &[] };

pub(super) const NO_VARIADICS: &str = "BPF has no variable arguments";

impl Abi for Bpf {
    const VA_LIST: VaList = VaList::pointer(ARGUMENTS);

    fn assign(&self, signature: &Signature, _: &Aggregates) -> Result<Assignment, &'static str> {
        if signature.all().any(|passed| !matches!(passed, AbiType::Value(_) | AbiType::Narrow(_))) {
            return Err("BPF passes only integers and addresses");
        }
        if matches!(signature.arity, Arity::Variadic(_)) {
            return Err(NO_VARIADICS);
        }
        let mut used = Used::default();
        let mut returned = Used::default();
        let params =
            signature.params.iter().map(|it| ARGUMENTS.pass(&mut used, it.kind())).collect();
        let results =
            signature.results.iter().map(|it| RESULTS.pass(&mut returned, it.kind())).collect();
        Ok(Assignment { params, results, returned_address: None, used })
    }
}
