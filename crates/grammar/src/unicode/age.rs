//! The property `Age`, which ICU4X lacks.

use regex_syntax::hir::{self, HirKind};

use crate::class::Class;

/// The code points that a version of Unicode, such as `6.0`, added.
pub fn age(version: &str) -> Option<Class> {
    let (major, minor) = version.split_once('.')?;
    let version: (u8, u8) = (major.parse().ok()?, minor.parse().ok()?);
    let assigned = assigned_by(version)?;
    let versions = (1..=version.0).flat_map(|major| (0..4).map(move |minor| (major, minor)));
    let before = versions.filter(|&other| other < version).rev().find_map(assigned_by);
    Some(assigned.minus(&before.unwrap_or_else(Class::empty)))
}

fn assigned_by((major, minor): (u8, u8)) -> Option<Class> {
    match regex_syntax::parse(&format!(r"\p{{Age={major}.{minor}}}")).ok()?.kind() {
        HirKind::Class(hir::Class::Unicode(class)) => {
            Some(Class::from_ranges(class.iter().map(|range| (range.start(), range.end()))))
        }
        _ => None,
    }
}
