//! Finds the stubs of a procedure linkage table, which have no symbols, by the slots that they use.

use rustc_hash::FxHashMap;
use seaway_isa::{Decoded, Halves, Machine, Operand};

use super::code::Label;

/// A label `name@plt` for each stub in a table at an address. `slots` has the name of the function
/// that the dynamic linker writes to each address.
pub fn labels(
    bytes: &[u8],
    start: u64,
    slots: &FxHashMap<u64, String>,
    machine: &dyn Machine,
) -> Vec<Label> {
    let mut labels = Vec::new();
    let mut decoded = Decoded::default();
    let mut halves = Halves::default();
    let mut offset = 0;
    let mut previous = start;
    while let Some(rest @ [_, ..]) = bytes.get(offset..) {
        let address = start.wrapping_add(offset as u64);
        // A stub is itself the slot, or names it in its first instruction or in its first two.
        let mut candidates = vec![(address, address)];
        decoded.clear();
        if machine.decode(rest, &mut decoded) {
            candidates.extend(decoded.operands.iter().filter_map(|(operand, _)| match operand {
                Operand::Target(distance) => {
                    Some((address, address.wrapping_add_signed(*distance)))
                }
                _ => None,
            }));
            let built = machine.follow(rest, address, &mut halves, &mut decoded);
            candidates.extend(built.map(|slot| (previous, slot)));
        }
        labels.extend(candidates.into_iter().find_map(|(address, slot)| {
            let name = format!("{}@plt", slots.get(&slot)?);
            Some(Label { address, name, size: 0, is_data: false })
        }));
        previous = address;
        offset += decoded.size.max(1);
    }
    labels
}
