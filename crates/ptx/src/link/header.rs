//! The header of a linked module: one that every input can live under.

use seaway_source::Diagnostic;

use crate::Result;
use crate::model::{Header, Module, architecture_rank};

pub fn merge(modules: &[&Module]) -> Result<Header> {
    let rank = |module: &&&Module| architecture_rank(&module.header().architecture);
    let Some(highest) = modules.iter().rev().max_by_key(rank) else {
        return Err(Diagnostic::error("there are no modules to link"));
    };
    let first = modules[0];
    let mut merged = highest.header().clone();
    let mut texture_mode: Option<(&String, &Module)> = None;
    for &module in modules {
        let header = module.header();
        if header.address_size() != first.header().address_size() {
            return Err(address_sizes_differ(first, module));
        }
        merged.version = merged.version.max(header.version);
        merged.stated_address_size = merged.stated_address_size.or(header.stated_address_size);
        for mode in header.options.iter().filter(|option| option.starts_with("texmode_")) {
            let (agreed, source) = *texture_mode.get_or_insert((mode, module));
            if mode != agreed {
                let message = format!("cannot link `{mode}` with `{agreed}`");
                let other = source.text.locate(source.header().target_span);
                let error = module.text.error(header.target_span, message);
                return Err(error.with_note(format!("`{agreed}` is here"), other));
            }
            if !merged.options.contains(mode) {
                merged.options.push(mode.clone());
            }
        }
    }
    Ok(merged)
}

fn address_sizes_differ(first: &Module, second: &Module) -> Diagnostic {
    let describe = |module: &Module| {
        let (name, header) = (module.name(), module.header());
        let (why, span) = match header.stated_address_size {
            Some((_, span)) => ("", span),
            None => (", having no `.address_size`", header.target_span),
        };
        let bits = header.address_size();
        (format!("{name} has {bits}-bit addresses{why}"), module.text.locate(span))
    };
    let ((earlier, there), (later, here)) = (describe(first), describe(second));
    Diagnostic::error(format!("address sizes differ: {later}")).at(here).with_note(earlier, there)
}
