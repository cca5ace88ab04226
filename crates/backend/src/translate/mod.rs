//! A checked module as a module of graphs.

mod arithmetic;
mod function;

use seaway_ir::{self as ir, BuildOptions, DataId, Symbol};
use seaway_source::SourceFile;

use crate::module::{Declared, Named, about};
use crate::{Checks, Error, Item, Linkage, Module, Storage};

/// The graph's symbol for each function and each datum.
struct Symbols {
    functions: Vec<Symbol>,
    data: Vec<Symbol>,
}

impl Symbols {
    fn of(&self, named: Named) -> Symbol {
        match named {
            Named::Function(index) => self.functions[index],
            Named::Data(index) => self.data[index],
        }
    }
}

/// The module's sources, through which its lines are counted.
pub fn sources(module: &Module) -> Vec<SourceFile<'_>> {
    module.sources.iter().map(|(file, _)| SourceFile::new(file.name(), file.text())).collect()
}

/// Builds the graphs. `symbol_of` gives the symbol that stands for an import's name.
pub fn translate(
    module: &Module,
    options: BuildOptions,
    symbol_of: &dyn Fn(&str) -> String,
) -> Result<ir::Module, Error> {
    let mut graphs = ir::Module::default();
    graphs.files = module.sources.iter().map(|(file, _)| file.name().to_owned()).collect();
    graphs.lines_before = module.sources.iter().map(|&(_, before)| before).collect();
    graphs.aggregates = module.aggregates.clone();
    graphs.passes_classes_to_c = module.classes > 0;
    let mut symbols = Symbols { functions: Vec::new(), data: Vec::new() };
    for declared in &module.functions {
        symbols.functions.push(match definition(declared)? {
            Some(_) => Symbol::Function(graphs.declare(&declared.name)),
            None => Symbol::Import(graphs.import(&symbol_of(&declared.name))),
        });
    }
    let mut defined = (0..).map(DataId::from_u32);
    for declared in &module.data {
        symbols.data.push(match definition(declared)?.and_then(|_| defined.next()) {
            Some(id) => Symbol::Data(id),
            None => Symbol::Import(graphs.import(&symbol_of(&declared.name))),
        });
    }
    for declared in &module.data {
        let Some((align, items)) = &declared.definition else { continue };
        let items = items.iter().map(|it| item(module, &symbols, it)).collect::<Checks<_>>();
        graphs.data.push(ir::Data {
            name: declared.name.clone(),
            is_exported: declared.linkage == Linkage::Export,
            is_mergeable: false,
            storage: match declared.ty {
                Storage::Constant => ir::Storage::ReadOnly,
                Storage::Writable => ir::Storage::Writable,
                Storage::ThreadLocal => ir::Storage::ThreadLocal,
            },
            section: None,
            align: *align,
            items: items.map_err(about(&declared.name))?,
        });
    }
    for (declared, &symbol) in module.functions.iter().zip(&symbols.functions) {
        let (Some(body), Symbol::Function(id)) = (&declared.definition, symbol) else { continue };
        let signature = module.lowered(&declared.ty).map_err(about(&declared.name))?;
        graphs.functions[id].graph = function::graph(body, signature, &symbols, options);
        if declared.linkage == Linkage::Export {
            graphs.functions[id].linkage = ir::Linkage::Export;
        }
    }
    Ok(graphs)
}

/// A definition, unless it is an import's.
fn definition<T, D>(declared: &Declared<T, D>) -> Result<Option<&D>, Error> {
    match &declared.definition {
        None if declared.linkage != Linkage::Import => {
            Err(about(&declared.name)("it is declared, but never defined".into()))
        }
        definition => Ok(definition.as_ref()),
    }
}

fn item(module: &Module, symbols: &Symbols, item: &Item) -> Checks<ir::Item> {
    Ok(match *item {
        Item::Bytes(ref bytes) => ir::Item::Bytes(bytes.clone()),
        Item::Numbers(ty, ref numbers) => {
            ir::Item::Numbers(ir::Scalar::unsigned(ty.scalar()?.shift()), numbers.clone())
        }
        Item::Zeros(count) => ir::Item::Zeros(count.into()),
        Item::Address(symbol, offset) => {
            ir::Item::Address(symbols.of(module.find(symbol)?.0), offset.into())
        }
    })
}
