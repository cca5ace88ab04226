//! Cache policies: bits such as `glc` and `slc`, and on gfx12 a hint and a scope.

use super::Form;
use crate::amdgpu::draft::Draft;
use crate::amdgpu::gpu::Set;
use crate::amdgpu::operand::{Modifier, Packed, Syntax};
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::amdgpu::table::{Format, Notes, Profile, Role};
use crate::amdgpu::words::{Field, bit, bits};
use crate::syntax::{Problem, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Atomic,
}

impl Access {
    pub fn of(profile: &Profile) -> Self {
        let takes_data =
            profile.inputs().iter().any(|input| matches!(input.role, Role::Any | Role::Lds));
        match (profile.results().is_empty(), takes_data) {
            (true, _) if !profile.inputs().is_empty() => Self::Store,
            (false, true) => Self::Atomic,
            _ => Self::Load,
        }
    }
}

/// Where a format has its bits before gfx12. Those that a GPU lacks are dropped.
pub struct Bits {
    pub glc: u8,
    pub slc: u8,
    pub dlc: u8,
    pub scc: u8,
}

/// The bit that makes an atomic operation return the old value.
pub const RETURNS_ON_GFX12: Field = bit(52);

pub fn vector(form: &mut Form, places: Bits, access: Access) {
    let names = match form.set {
        Set::Gfx1200 => return hints(form, bits(50, 51), bits(52, 54), access),
        Set::Gfx942 | Set::Gfx950 => ["sc0", "nt", "sc1"],
        _ => ["glc", "slc", "scc"],
    };
    for (name, field) in [
        (names[0], bit(places.glc)),
        (names[1], bit(places.slc)),
        ("dlc", bit(places.dlc).when(form.set.is_rdna())),
        (names[2], bit(places.scc).when(form.set.is_cdna())),
    ] {
        // Some instructions lack a bit, yet LLVM reads the word.
        let is_dropped = match name {
            "dlc" => {
                (form.generation(), form.instruction.format, access)
                    == (10, Format::Mubuf, Access::Atomic)
            }
            "scc" => form.has(Notes::NOSCC),
            _ => name == "nt" && form.has(Notes::POLICY),
        };
        form.modifier(Modifier::new(name, field, Syntax::Flag((!is_dropped).into())).unordered());
    }
}

pub fn scalar(form: &mut Form, access: Access) {
    let (glc, dlc) = match form.generation() {
        ..8 => return,
        8 | 9 => (bit(16), Field::NONE),
        10 => (bit(16), bit(14)),
        11 => (bit(14), bit(13)),
        _ => return hints(form, bits(21, 22), bits(23, 24), access),
    };
    form.modifier(Modifier::flag("glc", glc).unordered());
    form.modifier(Modifier::flag("dlc", dlc).unordered());
}

const SCOPES: &[&str] = &["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
const SYSTEM: u32 = 3;
/// This hint is `BYPASS` in the system's scope, and has another name in the others.
const BYPASS: u32 = 3;

fn hints(form: &mut Form, scope: Field, hint: Field, access: Access) {
    static HINTS: [Packed; 3] = [
        Packed {
            read: |r| read_hint(r, Access::Load),
            print: |p, th| print_hint(p, th, Access::Load),
        },
        Packed {
            read: |r| read_hint(r, Access::Store),
            print: |p, th| print_hint(p, th, Access::Store),
        },
        Packed {
            read: |r| read_hint(r, Access::Atomic),
            print: |p, th| print_hint(p, th, Access::Atomic),
        },
    ];
    form.modifier(Modifier::new("th", hint, Syntax::Packed(&HINTS[access as usize])).unordered());
    form.modifier(Modifier::new("scope", scope, Syntax::Names(SCOPES)).unordered());
    form.check = check;
}

fn hint_names(access: Access) -> (&'static str, [&'static str; 8]) {
    match access {
        Access::Load => ("TH_LOAD_", ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""]),
        Access::Store => {
            ("TH_STORE_", ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
        }
        Access::Atomic => {
            ("TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
        }
    }
}

fn field_of(form: &Form, name: &str) -> Field {
    form.modifiers
        .iter()
        .find(|modifier| modifier.name == name)
        .map_or(Field::NONE, |found| found.field)
}

fn read_hint(reader: &mut Reader, access: Access) -> Result<u32> {
    let (at, word) = (reader.text.offset(), reader.text.word());
    let (prefix, names) = hint_names(access);
    let hint = match word.strip_prefix(prefix) {
        None if word == "TH_DEFAULT" => Some(0),
        None | Some("") => None,
        Some("RT_RETURN") if access == Access::Atomic => Some(1),
        Some("BYPASS") if access != Access::Atomic => {
            reader.draft.bypasses = true;
            Some(BYPASS)
        }
        Some(name) => names.iter().position(|&known| known == name).map(|place| place as u32),
    };
    let hint = hint.filter(|&hint| hint <= field_of(reader.form, "th").max());
    hint.ok_or_else(|| {
        Problem::new(format!("expected a hint `{prefix}...` of this instruction")).at(at)
    })
}

fn print_hint(printer: &mut Printer, hint: u32, access: Access) -> Option<()> {
    let (prefix, names) = hint_names(access);
    let scope = printer.words.get(field_of(printer.form, "scope"));
    let bypasses = access != Access::Atomic && (hint, scope) == (BYPASS, SYSTEM);
    let name = if bypasses { "BYPASS" } else { names[hint as usize] };
    (!name.is_empty()).then(|| write!(printer, "{prefix}{name}"))
}

pub fn check(form: &Form, draft: &Draft) -> Result {
    let [hint, scope] = ["th", "scope"].map(|name| draft.words.get(field_of(form, name)));
    let agrees = hint != BYPASS || draft.bypasses == (scope == SYSTEM);
    draft.require(
        agrees,
        "the hint of this value must be `BYPASS` with `SCOPE_SYS`, and not otherwise",
    )
}
