//! Writes a linked module: prototypes, then variables in order of use, then bodies, then aliases.

use rustc_hash::FxHashSet;
use seaway_source::Span;

use super::relocate::Relocations;
use super::resolve::{Names, Owner};
use crate::extract::STRING_SECTION;
use crate::model::{Declaration, Form, Header, ItemKind, Linkage, Module};
use crate::write::{Origin, Writer};

pub fn write(
    header: &Header,
    modules: &[&Module],
    names: &Names,
    relocations: &Relocations,
) -> Vec<u8> {
    let mut kept = Vec::new();
    for (input, &module) in modules.iter().enumerate() {
        let owners = module.symbols().map(|symbol| Owner { input, symbol });
        kept.extend(owners.filter(|&owner| names.provider(module, owner) == owner));
    }
    let layout = Layout { modules, names, relocations };
    kept.sort_by_key(|&owner| (owner.input, layout.principal(owner).name));

    let mut writer = Writer::default();
    writer.header(header);
    layout.directives(&mut writer);
    writer.blank_line();
    layout.prototypes(&mut writer, &kept);
    writer.blank_line();
    layout.variables(&mut writer, &kept);
    layout.definitions(&mut writer, &kept);
    layout.strings(&mut writer);
    writer.finish()
}

struct Layout<'a> {
    modules: &'a [&'a Module],
    names: &'a Names<'a>,
    relocations: &'a Relocations<'a>,
}

impl<'a> Layout<'a> {
    fn origin(&self, input: usize) -> Origin<'a> {
        Origin { module: self.modules[input], edits: &self.relocations.edits[input] }
    }

    fn principal(&self, owner: Owner) -> &'a Declaration {
        self.modules[owner.input].principal(owner.symbol)
    }

    fn name(&self, owner: Owner) -> &'a str {
        self.names.name(self.modules[owner.input], owner)
    }

    fn directives(&self, writer: &mut Writer) {
        for (index, description) in self.relocations.files.iter().enumerate() {
            if let Some(description) = description {
                writer.text(
                    [format!(".file {} ", index + 1).as_bytes(), description, b"\n"].concat(),
                );
            }
        }
        let mut pragmas = FxHashSet::default();
        for (input, module) in self.modules.iter().enumerate() {
            for item in &module.outline.items {
                if matches!(item.kind, ItemKind::Pragma) && pragmas.insert(&module.text[item.span])
                {
                    writer.line(self.origin(input), item.span);
                }
            }
        }
    }

    /// A prototype is cut from its definition where there is one, and so has the same linkage.
    fn prototypes(&self, writer: &mut Writer, kept: &[Owner]) {
        for &owner in kept {
            let declarations = self.modules[owner.input].declarations(owner.symbol);
            let functions = declarations.filter_map(Declaration::function);
            let Some(function) = functions.min_by_key(|it| it.body.is_none()) else { continue };
            if function.body.is_none() || self.relocations.used.contains(&owner) {
                writer.prototype(self.origin(owner.input), function);
            }
        }
    }

    fn variables(&self, writer: &mut Writer, kept: &[Owner]) {
        let is_variable = |owner: &Owner| self.principal(*owner).variable().is_some();
        let variables: Vec<_> = kept.iter().copied().filter(is_variable).collect();
        let mut order = self.order_of_use(&variables, is_variable);
        let mut early = self.used_early(&order);
        if !early.is_empty() {
            // Initializers name each other in a ring, and only a public name can be declared ahead.
            let is_private = |it: &Owner| !self.modules[it.input][it.symbol].is_public();
            order = self.order_of_use(&variables, |it| is_variable(it) && is_private(it));
            early = self.used_early(&order);
        }
        for owner in early {
            self.declare_ahead(writer, owner);
        }
        let statement = |owner: &Owner| (owner.input, self.principal(*owner).span);
        for list in order.chunk_by(|a, b| statement(a) == statement(b)) {
            let named = list.iter().map(|&owner| (self.principal(owner), self.name(owner)));
            writer.variables(self.origin(list[0].input), named);
        }
    }

    fn initializer(&self, variable: Owner) -> &'a [Owner] {
        self.relocations.initializers.get(&variable).map_or(&[], Vec::as_slice)
    }

    /// Puts each variable after those in its initializer that `must_precede` it.
    fn order_of_use(
        &self,
        variables: &[Owner],
        must_precede: impl Fn(&Owner) -> bool,
    ) -> Vec<Owner> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::new();
        let mut path = Vec::new();
        for &root in variables {
            if seen.insert(root) {
                path.push((root, self.initializer(root).iter()));
            }
            while let Some((variable, rest)) = path.last_mut() {
                match rest.find(|&used| must_precede(used) && seen.insert(*used)) {
                    Some(&used) => path.push((used, self.initializer(used).iter())),
                    None => {
                        order.push(*variable);
                        path.pop();
                    }
                }
            }
        }
        order
    }

    /// The variables that an initializer names before `order` has declared them.
    fn used_early(&self, order: &[Owner]) -> Vec<Owner> {
        let mut to_come: FxHashSet<_> = order.iter().collect();
        let mut early = Vec::new();
        for variable in order {
            early.extend(self.initializer(*variable).iter().filter(|used| to_come.remove(used)));
            to_come.remove(variable);
        }
        early
    }

    fn declare_ahead(&self, writer: &mut Writer, owner: Owner) {
        let Some(variable) = self.principal(owner).variable() else { return };
        let origin = self.origin(owner.input);
        let mut head = origin.module.tokens(variable.head.span);
        while Linkage::from_directive(head.spelling()).is_some() {
            head.advance();
        }
        writer.text(".extern ");
        writer.copy(origin, Span { start: head.next.span.start, end: variable.head.span.end });
        writer.text(format!(" {}", self.name(owner)));
        writer.copy(origin, variable.declarator.dimensions);
        writer.text(";\n");
    }

    fn definitions(&self, writer: &mut Writer, kept: &[Owner]) {
        let declarations = || kept.iter().map(|&it| (self.origin(it.input), self.principal(it)));
        for (origin, declaration) in declarations() {
            if declaration.function().is_some_and(|function| function.body.is_some()) {
                writer.paragraph(origin, declaration.span);
            }
        }
        for (origin, declaration) in declarations() {
            if matches!(declaration.form, Form::Alias { .. }) {
                writer.line(origin, declaration.span);
            }
        }
    }

    fn strings(&self, writer: &mut Writer) {
        for (input, module) in self.modules.iter().enumerate() {
            for item in &module.outline.items {
                if let ItemKind::Section { name, .. } = item.kind
                    && &module.text[name] == STRING_SECTION
                {
                    writer.paragraph(self.origin(input), item.span);
                }
            }
        }
    }
}
