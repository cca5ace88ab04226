//! Joins modules into one.
//!
//! [`resolve`] picks a definition for each public name and a free name for each private one,
//! [`relocate`] finds the edits that this asks of each input, and [`layout`] writes the pieces in
//! an order that declares every name before its use.

mod header;
mod layout;
mod relocate;
mod resolve;
mod signature;
mod withdrawn;

use seaway_source::Diagnostic;

use crate::model::Module;

/// The text of one module that holds all of `modules`, or every conflict between them.
pub fn link(modules: &[&Module]) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let header = header::merge(modules).map_err(|error| vec![error])?;
    let mut names = resolve::resolve(modules)?;
    withdrawn::check(&header, modules, &names).map_err(|error| vec![error])?;
    let relocations = relocate::relocate(modules, &mut names).map_err(|error| vec![error])?;
    Ok(layout::write(&header, modules, &names, &relocations))
}
