//! A checked file as a module.

mod function;
mod locals;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use seaway_ir::{BuildOptions, Data, Item, Linkage, Module, Symbol};

use crate::syntax::{DataItem, GlobalId, Unit, Value};

impl Unit<'_> {
    /// Builds the module. Positions are lines of this file, or else those that `dbgloc` states.
    pub fn module(self, options: impl Into<BuildOptions>, follows_dbgloc: bool) -> Module {
        let options = options.into();
        let follows_dbgloc = follows_dbgloc && self.has_debug_files();
        let Self { files, globals, aggregates, data, functions, .. } = self;
        let mut module = Module::default();
        module.files = files;
        module.aggregates = aggregates;
        let mut defined = SecondaryMap::<GlobalId, Option<Symbol>>::new();
        for function in &functions {
            let id = module.declare(&*globals[function.name].name);
            let declared = &mut module.functions[id];
            declared.linkage =
                if function.linkage.is_exported { Linkage::Export } else { Linkage::Local };
            declared.section.clone_from(&function.linkage.section);
            defined[function.name] = Some(Symbol::Function(id));
        }
        for (number, datum) in (0..).zip(&data) {
            defined[datum.name] = Some(Symbol::Data(seaway_ir::DataId::from_u32(number)));
        }
        let symbols: PrimaryMap<GlobalId, Symbol> = (globals.iter())
            .map(|(id, global)| {
                defined[id].unwrap_or_else(|| Symbol::Import(module.import(&global.name)))
            })
            .collect();
        for datum in data {
            let item = |item| match item {
                DataItem::Plain(item) => Some(item),
                DataItem::Address(symbol, offset) => {
                    let Value::Address(id) = symbol.value else { return None };
                    Some(Item::Address(symbols[id], offset))
                }
            };
            module.data.push(Data {
                name: globals[datum.name].name.to_string(),
                is_exported: datum.linkage.is_exported,
                is_mergeable: false,
                storage: datum.storage,
                section: datum.linkage.section,
                align: datum.align,
                items: datum.items.into_iter().filter_map(item).collect(),
            });
        }
        for (id, function) in module.functions.keys().zip(functions) {
            let context =
                function::Context { module: &module, symbols: &symbols, options, follows_dbgloc };
            module.functions[id].graph = function::build(&function, context);
        }
        module
    }
}
