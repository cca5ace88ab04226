//! Chooses the symbols of an object, and its section groups.

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{Attributes, Problem};
use seaway_object::{self as object, Binding, Group, Object, Place, SectionId, Symbol, elf};

use crate::unit::{
    Anchor, Definition, Evaluator, Meaning, Original, SymbolId, Unit, Value, Version, stronger_kind,
};

/// The object's id for each of the unit's symbols that it has.
pub struct Table {
    ids: Vec<Option<object::SymbolId>>,
}

impl Table {
    /// Adds each symbol that is not private and is defined or described.
    pub fn new(unit: &mut Unit, evaluator: &mut Evaluator, object: &mut Object) -> Self {
        for name in &unit.file_names {
            object.add_symbol(Symbol {
                kind: elf::STT_FILE,
                ..Symbol::new(name, Place::Absolute, 0)
            });
        }
        check_assignments(unit, evaluator);
        let mut sizes = sizes(unit, evaluator);
        inherit(unit, evaluator, &mut sizes);
        let mut table = Self { ids: vec![None; unit.symbols.ids().len()] };
        for id in unit.symbols.ids() {
            let symbol = &unit.symbols[id];
            let is_kept = unit.options.keeps_locals
                && matches!(symbol.definition, Definition::Label(_))
                && unit.symbols.name(id).starts_with(".L");
            if symbol.private && !symbol.is_exported() && !is_kept {
                continue;
            }
            let (place, value) = match symbol.definition {
                Definition::Undefined if symbol.attributes == Attributes::default() => continue,
                // GNU as writes such a symbol only once a relocation names it.
                Definition::Undefined
                    if unit.options.gnu
                        && symbol.attributes.binding == Some(Binding::Weak)
                        && !symbol.referenced =>
                {
                    continue;
                }
                Definition::Undefined => (Place::Undefined, 0),
                Definition::WeakReference(_) => continue,
                Definition::Reserved(elf::SHN_COMMON, align) => (Place::Common, align),
                Definition::Reserved(index, align) => (Place::Reserved(index), align),
                Definition::Label(place) => in_section(unit.sections.resolve(place)),
                Definition::Value(expr) => match evaluator.value(unit, expr) {
                    Ok(Value { plus: None, minus: None, number }) => {
                        (Place::Absolute, number as u64)
                    }
                    Ok(Value {
                        plus: Some(Anchor { spot: Some((section, offset)), .. }),
                        minus: None,
                        number,
                    }) => in_section((section, offset.wrapping_add(number) as u64)),
                    _ => continue,
                },
            };
            table.add(unit, id, (place, value), object);
        }
        for (id, size) in sizes {
            table.get(id).into_iter().for_each(|id| object[id].size = size);
        }
        table
    }

    fn get(&self, id: SymbolId) -> Option<object::SymbolId> {
        self.ids[id.0 as usize]
    }

    fn add(
        &mut self,
        unit: &Unit,
        id: SymbolId,
        (place, value): (Place, u64),
        object: &mut Object,
    ) -> object::SymbolId {
        let Attributes { binding, mut kind, visibility } = unit.symbols[id].attributes;
        if matches!(place, Place::Section(section) if object[section].flags & elf::SHF_TLS != 0) {
            kind = elf::STT_TLS;
        }
        let binding = match place {
            Place::Undefined | Place::Common => {
                binding.filter(|&binding| binding != Binding::Local).unwrap_or(Binding::Global)
            }
            _ => binding.unwrap_or(Binding::Local),
        };
        let added = object.add_symbol(Symbol {
            binding,
            kind,
            visibility,
            ..Symbol::new(unit.symbols.name(id), place, value)
        });
        *self.ids[id.0 as usize].insert(added)
    }

    /// The symbol that a relocation names, which is added if it is not there yet.
    pub fn refer(
        &mut self,
        unit: &Unit,
        anchor: Anchor,
        object: &mut Object,
    ) -> Result<object::SymbolId, Problem> {
        let id = anchor.symbol.ok_or(Problem::Rule("this needs a named symbol"))?;
        let symbol = &unit.symbols[id];
        let known = self.get(id);
        let place = anchor.spot.map(|(section, offset)| in_section((section, offset as u64)));
        // GNU as leaves a `.L` name to the linker too.
        let is_outside =
            !symbol.private || unit.options.gnu && unit.symbols.name(id).starts_with(".L");
        if known.is_none() && place.is_none() && !is_outside {
            return Err(unit.undefined(id));
        }
        let added = known
            .unwrap_or_else(|| self.add(unit, id, place.unwrap_or((Place::Undefined, 0)), object));
        // An outside symbol is weak if only `.weakref` leads to it.
        if place.is_none()
            && symbol.attributes.binding.is_none()
            && (known.is_none() || !anchor.weakly)
        {
            object[added].binding = if anchor.weakly { Binding::Weak } else { Binding::Global };
        }
        Ok(added)
    }

    /// Puts sections in their groups, and links those that follow another's order.
    pub fn add_groups(&mut self, unit: &Unit, object: &mut Object) {
        let mut groups = FxHashMap::default();
        let place_of = |id: SymbolId| match unit.symbols[id].definition {
            Definition::Label(place) => Some(unit.sections.resolve(place)),
            _ => None,
        };
        for (index, section) in unit.sections.list.iter().enumerate() {
            object.sections[index].link =
                section.identity.linked.and_then(place_of).map(|(section, _)| SectionId(section));
            let Some((id, comdat)) = section.identity.group else { continue };
            let group = groups.entry((id, comdat)).or_insert_with(|| {
                let signature = self.get(id).unwrap_or_else(|| match place_of(id) {
                    Some(place) => self.add(unit, id, in_section(place), object),
                    None => {
                        let symbol = Symbol::new(unit.symbols.name(id), Place::Undefined, 0);
                        *self.ids[id.0 as usize].insert(object.add_symbol(symbol))
                    }
                });
                object.add_group(Group { signature, comdat })
            });
            object.sections[index].group = Some(*group);
        }
    }

    /// Gives a defined symbol a second name with its version, and renames an outside one.
    pub fn add_versions(&mut self, unit: &Unit, evaluator: &mut Evaluator, object: &mut Object) {
        let mut kept = Vec::new();
        for Version { symbol, name, original } in &unit.versions {
            let plain = self.get(*symbol).or_else(|| {
                let anchor = evaluator.value(unit, Meaning::Symbol(*symbol).expr()).ok()?.plus?;
                anchor.spot.and_then(|_| self.refer(unit, anchor, object).ok())
            });
            let Some(plain) = plain else { continue };
            let is_defined = object[plain].place != Place::Undefined;
            let name = name.replace("@@@", if is_defined { "@@" } else { "@" });
            if !is_defined || *original == Original::Removed || unit.symbols[*symbol].private {
                object[plain].name = name;
                continue;
            }
            object.add_symbol(Symbol { name, ..object[plain].clone() });
            kept.push((plain, original));
        }
        // Each version is a copy of the symbol as it was declared.
        for (plain, original) in kept {
            match original {
                Original::Local => object[plain].binding = Binding::Local,
                Original::Hidden => object[plain].visibility = elf::STV_HIDDEN,
                Original::Kept | Original::Removed => {}
            }
        }
    }
}

/// The size that `.size` gave each symbol.
fn sizes(unit: &mut Unit, evaluator: &mut Evaluator) -> FxHashMap<SymbolId, u64> {
    let mut sizes = FxHashMap::default();
    for (id, size, site) in std::mem::take(&mut unit.sizes) {
        match evaluator.number(unit, size) {
            Ok(size) => drop(sizes.insert(id, size as u64)),
            Err(problem) => unit.sources.error(site, problem),
        }
    }
    sizes
}

/// Gives each alias the type of its original, and its size unless it has one of its own.
fn inherit(unit: &mut Unit, evaluator: &mut Evaluator, sizes: &mut FxHashMap<SymbolId, u64>) {
    let mut original_of = |alias: SymbolId| {
        let Definition::Value(expr) = unit.symbols[alias].definition else { return None };
        let value = evaluator.value(unit, expr).ok().filter(has_place)?;
        Some((alias, value.plus?.symbol?))
    };
    let mut originals: FxHashMap<_, _> = unit.symbols.ids().filter_map(&mut original_of).collect();
    let mut chain = Vec::new();
    for mut alias in unit.symbols.ids() {
        // An original may be an alias too, and so a chain is settled from its far end.
        while let Some(original) = originals.remove(&alias) {
            chain.push((alias, original));
            alias = original;
        }
        while let Some((alias, original)) = chain.pop() {
            let inherited = unit.symbols[original].attributes.kind;
            let kind = &mut unit.symbols[alias].attributes.kind;
            *kind = stronger_kind(*kind, inherited);
            if let Some(&size) = sizes.get(&original) {
                sizes.entry(alias).or_insert(size);
            }
        }
    }
}

fn in_section((section, offset): (u32, u64)) -> (Place, u64) {
    (Place::Section(SectionId(section)), offset)
}

/// Reports each symbol that was set to something that has no value.
fn check_assignments(unit: &mut Unit, evaluator: &mut Evaluator) {
    for (id, site) in std::mem::take(&mut unit.assignments) {
        let problem = match evaluator.value(unit, Meaning::Symbol(id).expr()) {
            // GNU as drops an alias of an outside symbol, even an exported one.
            Ok(Value { minus: None, .. }) if unit.options.gnu => continue,
            Ok(value) if unit.symbols[id].is_exported() && !has_place(&value) => {
                unit.not_a_number(&value)
            }
            Ok(_) => continue,
            Err(problem) => problem,
        };
        unit.sources.error(site, problem);
    }
}

fn has_place(value: &Value) -> bool {
    value.minus.is_none() && value.plus.is_none_or(|anchor| anchor.spot.is_some())
}

/// The value of each symbol of a flat image that is not private.
pub fn values(unit: &mut Unit, evaluator: &mut Evaluator) -> Vec<(String, u64)> {
    check_assignments(unit, evaluator);
    let is_listed = |&id: &SymbolId| {
        !unit.symbols[id].private && unit.symbols[id].definition != Definition::Undefined
    };
    let valued = |id| {
        Some((
            unit.symbols.name(id).to_owned(),
            evaluator.number(unit, Meaning::Symbol(id).expr()).ok()? as u64,
        ))
    };
    unit.symbols.ids().filter(is_listed).filter_map(valued).collect()
}
