//! Writes a schema as a module of Rust's. Paths in it are absolute, since a rule may have any name.

use rustc_hash::FxHashMap;

use super::names::{Names, camel, rule_words, words};
use super::schema::{Count, Field, Owner, Schema, TypeId};
use crate::program::Tag;
use crate::syntax::Key;

const NODE: &str = "::seaway_parser::Node<'a>";
/// A program seldom reads every capture, and rules keep their own spelling.
const ALLOWANCES: &str = "#[allow(dead_code, nonstandard_style, clippy::all)]";

struct Writer<'a> {
    schema: &'a Schema,
    names: Vec<String>,
    /// The numbers of the tags that have each key, and of those that each rule makes.
    by_key: FxHashMap<&'a Key, Vec<String>>,
    by_rule: FxHashMap<&'a str, Vec<String>>,
}

pub fn module(schema: &Schema, tags: &[Tag], parse: &str) -> String {
    let mut writer = Writer {
        schema,
        names: type_names(schema),
        by_key: FxHashMap::default(),
        by_rule: FxHashMap::default(),
    };
    for (number, tag) in tags.iter().enumerate() {
        for key in &tag.keys {
            writer.by_key.entry(key).or_default().push(number.to_string());
        }
        if let Some(rule) = &tag.rule {
            writer.by_rule.entry(rule).or_default().push(number.to_string());
        }
    }
    let (root, wrap) = writer.kind(schema.root);
    let head = format!(
        "/// Matches the whole of a text, apart from its byte-order mark.
{ALLOWANCES}
pub fn parse(text: &str) -> ::core::result::Result<Tree<'_>, ::seaway_parser::Error> {{
    {parse}.map(Tree)
}}

/// The matches in a whole text.
#[derive(Debug)]
{ALLOWANCES}
pub struct Tree<'t>(::seaway_parser::Tree<'t>);

{ALLOWANCES}
impl Tree<'_> {{
    /// The match of the start rule.
    pub fn root<'a>(&'a self) -> {root} {{
        {wrap}(self.0.root())
    }}
}}
"
    );
    (0..schema.types.len()).fold(head, |module, id| module + &writer.definition(id))
}

fn type_names(schema: &Schema) -> Vec<String> {
    let mut taken = Names::without(&["Tree"]);
    let mut names: Vec<String> = Vec::new();
    for kind in &schema.types {
        names.push(taken.claim(match &kind.owner {
            Owner::Rule(name) | Owner::Proto(name) => camel(&rule_words(name).concat()),
            Owner::Group(parent, key) => names[*parent].clone() + &camel(&words(&key.to_string())),
        }));
    }
    names
}

impl Writer<'_> {
    /// How to write a type, and the function that makes one of a node.
    fn kind(&self, id: Option<TypeId>) -> (String, String) {
        match id.map(|id| &self.names[id]) {
            Some(name) => (format!("{name}<'a>"), format!("{name}::__of")),
            None => (NODE.to_owned(), "::core::convert::identity".to_owned()),
        }
    }

    fn definition(&self, id: TypeId) -> String {
        let name = &self.names[id];
        let (about, [declaration, of, node, methods]) = match &self.schema.types[id].owner {
            Owner::Proto(rule) => {
                (format!("A match of a candidate of `{rule}`."), self.variants(id))
            }
            Owner::Rule(rule) => (format!("A match of `{rule}`."), self.fields(id)),
            Owner::Group(_, key) => (format!("A match of the group `{key}`."), self.fields(id)),
        };
        format!(
            "
#[doc = {about:?}]
#[derive(Clone, Copy, Debug)]
{ALLOWANCES}
pub {declaration}

{ALLOWANCES}
impl<'a> {name}<'a> {{
    #[inline]
    fn __of(node: {NODE}) -> Self {{
        {of}
    }}
{methods}}}

impl<'a> ::core::ops::Deref for {name}<'a> {{
    type Target = {NODE};

    #[inline]
    fn deref(&self) -> &Self::Target {{
        {node}
    }}
}}
"
        )
    }

    fn fields(&self, id: TypeId) -> [String; 4] {
        let mut taken = Names::without(&[]);
        let fields = self.schema.types[id].fields.iter().flatten();
        let methods = fields.map(|(key, field)| {
            self.accessor(&taken.claim(words(&key.to_string()).join("_")), key, *field)
        });
        let declaration = format!("struct {}<'a>({NODE});", self.names[id]);
        [declaration, "Self(node)".to_owned(), "&self.0".to_owned(), methods.collect()]
    }

    fn accessor(&self, name: &str, key: &Key, field: Field) -> String {
        let (kind, wrap) = self.kind(field.kind);
        let (result, ending) = match field.count {
            Count::One => (kind, ".next().expect(\"every match has this capture\")"),
            Count::Optional => (format!("::core::option::Option<{kind}>"), ".next()"),
            Count::Many => (
                format!(
                    "impl ::core::iter::Iterator<Item = {kind}> + ::core::clone::Clone + use<'a>"
                ),
                "",
            ),
        };
        let about = format!("The capture `{key}`.");
        let test = test(self.by_key.get(key));
        format!(
            "
    #[doc = {about:?}]
    #[inline]
    pub fn r#{name}(&self) -> {result} {{
        self.0.children().filter(|node| {test}).map({wrap}){ending}
    }}
"
        )
    }

    fn variants(&self, id: TypeId) -> [String; 4] {
        let mut taken = Names::without(&[]);
        let mut declaration = format!("enum {}<'a> {{\n", self.names[id]);
        let mut of = String::new();
        let mut node = "match self {\n".to_owned();
        let candidates = &self.schema.types[id].candidates;
        for &candidate in candidates {
            let Owner::Rule(rule) = &self.schema.types[candidate].owner else { continue };
            let variant = taken.claim(camel(&rule_words(rule)[1]));
            let (kind, wrap) = self.kind(Some(candidate));
            let about = format!("`{rule}`");
            declaration += &format!("    #[doc = {about:?}]\n    {variant}({kind}),\n");
            let made = format!("Self::{variant}({wrap}(node))");
            of += &match Some(&candidate) == candidates.last() {
                true => made,
                false => {
                    let test = test(self.by_rule.get(rule.as_str()));
                    format!("if {test} {{\n            return {made};\n        }}\n        ")
                }
            };
            node += &format!("            Self::{variant}(it) => &it.0,\n");
        }
        [declaration + "}", of, node + "        }", String::new()]
    }
}

/// Tests whether `node` has one of some tags.
fn test(tags: Option<&Vec<String>>) -> String {
    match tags {
        Some(tags) => format!("matches!(node.tag(), {})", tags.join(" | ")),
        None => "node.tag() == usize::MAX".to_owned(),
    }
}
