//! Runs a grammar from its source, on a target that has no back end.

use std::sync::OnceLock;

use seaway_grammar::{Detail, Matcher, Program, Stop};
use seaway_source::SourceFile;
use seaway_tree::SOMETHING_ELSE;

use crate::{Error, Text, Tree, Words};

/// A grammar that has been checked, and is read again when it first parses.
pub struct Interpreted {
    source: &'static str,
    /// The name and the source of each module that it uses.
    modules: &'static [(&'static str, &'static str)],
    grammar: Option<&'static str>,
    rule: &'static str,
    matcher: OnceLock<Option<Matcher>>,
}

impl Interpreted {
    /// A grammar of a file, by default the last, from one of its rules on.
    pub const fn new(
        source: &'static str,
        modules: &'static [(&'static str, &'static str)],
        grammar: Option<&'static str>,
        rule: &'static str,
    ) -> Self {
        Self { source, modules, grammar, rule, matcher: OnceLock::new() }
    }

    /// Matches the whole of a text.
    pub fn parse<'t>(&self, text: &'t str) -> Result<Tree<'t>, Error> {
        let text = Text::new(text);
        let body = text.body.as_bytes();
        let matcher = self.matcher.get_or_init(|| self.read()).as_ref().ok_or(Error::Limit)?;
        let stopped = |stop| match stop {
            Stop::Died(message, offset) => Error::failed(text, offset, Vec::new(), Some(message)),
            Stop::Limit(_) => Error::Limit,
        };
        if let Some(records) = matcher.parse(body).map_err(stopped)? {
            return Ok(Tree::new(text, Words::Copied(records.words().into())));
        }
        let mut explanation = matcher.explain(body, Detail::None).map_err(stopped)?;
        explanation.expected.retain(|wanted| wanted != SOMETHING_ELSE);
        explanation.expected.sort();
        Err(Error::failed(text, explanation.offset, explanation.expected, None))
    }

    fn read(&self) -> Option<Matcher> {
        let file = |name, source| SourceFile::new(name, source).into_owned();
        let source = file("<grammar>", self.source);
        let program = Program::grammar(source, self.grammar, self.rule, &mut |wanted| {
            let &(name, source) = self.modules.iter().find(|module| module.0 == wanted)?;
            Some(file(name, source))
        });
        Some(Matcher::new(program.ok()?, Default::default(), Default::default()))
    }
}

#[test]
fn it_parses_with_the_modules_that_it_holds() {
    const MODULES: &[(&str, &str)] = &[("Base", r"grammar Base { token word { \w+ } }")];
    let source = r"use Base; grammar G is Base { token TOP { <word>+ % \s } }";
    let grammar = Interpreted::new(source, MODULES, None, "TOP");
    let tree = grammar.parse("\u{feff}é b\nc").unwrap();
    let places = tree.root().children().map(|word| (word.as_str(), word.line(), word.column()));
    assert_eq!(Vec::from_iter(places), [("é", 1, 1), ("b", 1, 3), ("c", 2, 1)]);
    assert_eq!(grammar.parse("a ?").unwrap_err().to_string(), "1:3: expected word, found '?'");
}
