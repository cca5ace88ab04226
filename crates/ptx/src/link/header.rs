//! The header of a linked module: one that every input can live under.

use seaway_source::Diagnostic;

use crate::Result;
use crate::model::{FAMILY_FEATURES, Header, Module, architecture_rank};

pub fn merge(modules: &[&Module]) -> Result<Header> {
    let rank = |module: &&&Module| architecture_rank(&module.header().architecture);
    let Some(highest) = modules.iter().rev().max_by_key(rank) else {
        return Err(Diagnostic::error("there are no modules to link"));
    };
    let first = modules[0];
    let mut merged = highest.header().clone();
    merged.architecture = architecture(modules, highest)?;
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

/// The highest architecture, if it has all the features of the others. Those of `sm_90a` are on no
/// other GPU, and those of `sm_100f` only on the later ones of its family.
fn architecture(modules: &[&Module], highest: &Module) -> Result<String> {
    let rank = |module: &Module| architecture_rank(&module.header().architecture).unwrap_or((0, 0));
    // sm_101 is a family of its own, which later versions of PTX call sm_110.
    let family = |number: u32| if number == 101 { 11 } else { number / 10 };
    let (number, features) = rank(highest);
    let mut name = highest.header().architecture.clone();
    for &module in modules {
        match rank(module) {
            (_, 0) => {}
            (own, _) if own == number => {}
            (own, FAMILY_FEATURES) if family(own) == family(number) => {
                if features == 0 && !name.ends_with('f') {
                    name.push('f');
                }
            }
            _ => {
                let own = &module.header().architecture;
                let other = &highest.header().architecture;
                let message =
                    format!("cannot link `{own}` with `{other}`, which lacks its features");
                let there = highest.text.locate(highest.header().target_span);
                let error = module.text.error(module.header().target_span, message);
                return Err(error.with_note(format!("`{other}` is here"), there));
            }
        }
    }
    Ok(name)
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
