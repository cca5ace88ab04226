//! One web page that shows a module's source, its graphs after each pass, and its assembly.
//!
//! The graphs come from their [journals](seaway_ir::Graph::keep_journal). They are laid out here,
//! so the page's script only draws and links them, and the page needs nothing from outside.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::{Builder, Function, Linkage, Module, OptLevel, Type};
//!
//! let options = seaway_ir::BuildOptions { level: OptLevel::Full, keeps_journal: true };
//! let mut build = Builder::new(&[Type::INT], options);
//! build.set_line(1);
//! let (x, four) = (build.param(0), build.int(4));
//! let product = build.mul(x, four);
//! build.ret(&[product]);
//!
//! let mut module = Module::default();
//! let function = Function::new("times_four", build.finish());
//! module.functions.push(Function { linkage: Linkage::Entry, ..function });
//! seaway_opt::optimize(&mut module, OptLevel::Full, &seaway_opt::Machine::PLAIN);
//!
//! let page = seaway_viewer::Page { module: &module, sources: &["x * 4"], target: "none", listing: "" };
//! assert!(page.html().contains("x * 2^n = x"));
//! ```

mod assembly;
mod document;
mod drawing;
mod findings;
mod history;
mod label;
mod layout;

use seaway_ir::{Module, Names};
use serde_json::json;

pub use document::Document;

/// What a page shows.
pub struct Page<'a> {
    /// The module as the code generator left it.
    pub module: &'a Module,
    /// The texts of its files, through which the nodes' lines are counted.
    pub sources: &'a [&'a str],
    /// The name of the architecture.
    pub target: &'a str,
    /// Assembly text, with the comments that name the origins of its instructions.
    pub listing: &'a str,
}

impl Page<'_> {
    /// The whole page.
    pub fn html(&self) -> String {
        let names = Names::new(self.module);
        let mut layouts = layout::Cache::default();
        let mut code = assembly::split(self.listing);
        let shown = self.module.functions.iter().filter(|(_, f)| !f.graph.passes().is_empty());
        let functions = shown.map(|(id, function)| {
            let code = code.remove(id.to_string().as_str()).unwrap_or_default();
            history::describe(self.module, function, &code, &names, &mut layouts)
        });
        let whole = self.sources.join("\n");
        let lines_before = self.module.lines_before.iter().chain([&0]);
        let data = json!({
            "files": self.module.files.iter().zip(lines_before).collect::<Vec<_>>(),
            "target": self.target,
            "source": whole.lines().collect::<Vec<_>>(),
            "functions": functions.collect::<Vec<_>>(),
        });
        let body = include_str!("../page/page.html");
        let style = include_str!("../page/page.css");
        let script = concat!(include_str!("../page/graph.js"), include_str!("../page/page.js"));
        Document { body, style, script, data }.html()
    }
}
