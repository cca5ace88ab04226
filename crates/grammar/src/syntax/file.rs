//! Finds the grammars, roles and rules in a file of Raku, and steps over everything else.

use rustc_hash::FxHashMap;
use seaway_source::{SourceFile, Span};

use super::cursor::Cursor;
use super::header::{header, skip_adverbs, traits};
use super::pattern::{Adverbs, Parser};
use super::skip::Lexer;
use super::{Call, Kind, Node, Parsed, Value};

/// How many bytes the name of a package may have, with those of the packages around it.
const MAX_FULL_NAME: usize = 500;

/// What a file declares.
#[derive(Debug, Default)]
pub struct File {
    pub packages: Vec<Package>,
    /// Rules declared with `my`, or outside any grammar.
    lexical_rules: Vec<Declaration>,
    /// Those with each name, and where the block around each opens.
    lexical_places: FxHashMap<String, Vec<(usize, Option<usize>)>>,
    /// The declarations of each constant and variable outside the rules.
    variables: FxHashMap<String, Vec<Variable>>,
    /// How often code names each variable. What only its declarations name cannot change.
    mentions: FxHashMap<String, usize>,
    /// Where each block closes, by where it opens.
    block_ends: FxHashMap<usize, usize>,
    /// The modules that `use` names.
    pub imports: Vec<String>,
}

/// A declaration with `my` or `constant`.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// Where its name ends.
    pub after_name: usize,
    pub is_constant: bool,
    /// Where the block around it opens.
    block: Option<usize>,
}

/// A grammar or a role.
#[derive(Debug, Default)]
pub struct Package {
    pub name: String,
    /// The name, after those of the modules and classes around it.
    pub full_name: String,
    pub is_role: bool,
    pub span: Span,
    pub parents: Vec<(String, Span)>,
    pub roles: Vec<(String, Span)>,
    pub rules: Vec<Declaration>,
}

#[derive(Debug)]
pub struct Declaration {
    /// The name as declared, with a candidate's `:sym<...>`.
    pub name: String,
    /// The proto that this is a candidate of.
    pub proto: Option<String>,
    /// The name that `:dba` gave it.
    pub display_name: Option<String>,
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub definition: Definition,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    /// What a call names it by, unless it is positional.
    pub key: Option<String>,
    pub default: Option<Value>,
    /// Whether it has a `where` clause.
    pub is_constrained: bool,
}

#[derive(Debug)]
pub enum Definition {
    /// A `regex`, which backtracking can enter again.
    Regex(Node),
    /// A `token` or a `rule`.
    Token(Node),
    Proto,
    Method(Method),
}

/// What a method can do to a match.
#[derive(Debug)]
pub enum Method {
    /// It always dies, with this message unless its caller gives one.
    Dies(String),
    /// It ends by calling another.
    Calls(Call),
    /// It only computes a value.
    Computes,
    Other,
}

impl File {
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.packages.iter().flat_map(|package| &package.rules).chain(&self.lexical_rules)
    }

    pub fn lexical_rule(&self, name: &str) -> Option<&Declaration> {
        self.lexical_places.get(name).map(|places| &self.lexical_rules[places[0].0])
    }

    /// The innermost lexical rule of a name that is in scope at an offset.
    pub fn rule_in_scope(&self, name: &str, at: u32) -> Option<&Declaration> {
        let places = self.lexical_places.get(name)?.iter();
        let open = places.filter(|(_, block)| self.is_open(*block, at));
        open.map(|&(place, _)| &self.lexical_rules[place]).rfind(|rule| rule.span.start < at)
    }

    /// The innermost variable of a name that is in scope at an offset, unless code may change it.
    pub fn variable_in_scope(&self, name: &str, at: u32) -> Option<Variable> {
        let all = self.variables.get(name)?;
        let is_visible =
            |it: &&Variable| it.after_name <= at as usize && self.is_open(it.block, at);
        let is_fixed =
            |it: &Variable| it.is_constant || self.mentions.get(name) == Some(&all.len());
        all.iter().rfind(is_visible).copied().filter(is_fixed)
    }

    fn is_open(&self, block: Option<usize>, at: u32) -> bool {
        block.is_none_or(|block| self.block_ends[&block] > at as usize)
    }

    fn note_mention(&mut self, token: &str) {
        if token.starts_with(['$', '@']) {
            *self.mentions.entry(token.to_owned()).or_default() += 1;
        }
    }

    /// Notes the variables in a piece of code that is otherwise skipped.
    fn note_mentions(&mut self, code: Cursor) -> Parsed<()> {
        let mut lexer = Lexer::new(code);
        while let Some(token) = lexer.token()? {
            self.note_mention(token.text);
        }
        Ok(())
    }

    /// The packages that it names as parents, as roles, or in `<Grammar::rule>`.
    pub fn named_packages(&self) -> Vec<String> {
        let bases = self.packages.iter().flat_map(|p| p.parents.iter().chain(&p.roles));
        let called = self.declarations().flat_map(Declaration::nodes).filter_map(|node| {
            let Kind::Call(_, call) = &node.kind else { return None };
            Some(call.name.as_ref()?.rsplit_once("::")?.0.to_owned())
        });
        bases.map(|(name, _)| name.clone()).chain(called).collect()
    }
}

impl Declaration {
    /// Every node of its pattern.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        let mut pending = match &self.definition {
            Definition::Regex(body) | Definition::Token(body) => vec![body],
            Definition::Proto | Definition::Method(_) => Vec::new(),
        };
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.children())))
    }
}

/// A package whose braces are open.
struct Open {
    full_name: String,
    /// How many braces are open in its body.
    depth: usize,
    /// Its place in the file's packages, unless it is a class or a module.
    index: Option<usize>,
}

struct Reader<'a> {
    lexer: Lexer<'a>,
    file: File,
    open: Vec<Open>,
    /// Where each open brace is.
    braces: Vec<usize>,
    /// The place of each rule in its package, by the package and its name.
    places: FxHashMap<(usize, String), usize>,
}

pub fn parse_file(source: &SourceFile) -> Parsed<File> {
    let lexer = Lexer::new(Cursor::new(source)?);
    let (file, open, braces, places) = Default::default();
    let mut reader = Reader { lexer, file, open, braces, places };
    let mut previous = "";
    while let Some(token) = reader.lexer.token()? {
        match token.text {
            "{" => reader.braces.push(token.span.start as usize),
            "}" => {
                let Some(opened) = reader.braces.pop() else {
                    return Err(reader.lexer.cursor.error(token.span, "this `}` closes nothing"));
                };
                reader.file.block_ends.insert(opened, token.span.start as usize);
                reader.open.pop_if(|open| open.depth > reader.braces.len());
            }
            word if token.is_bare_word => reader.keyword(word, previous)?,
            other => reader.file.note_mention(other),
        }
        previous = token.text;
    }
    match reader.braces.pop() {
        Some(brace) => reader.lexer.cursor.close("}", brace).map(|()| reader.file),
        None => Ok(reader.file),
    }
}

impl<'a> Reader<'a> {
    fn keyword(&mut self, word: &str, previous: &str) -> Parsed<()> {
        match word {
            "grammar" | "role" | "class" | "module" | "package" => self.package(word),
            "token" | "rule" | "regex" => self.rule(word, previous),
            "method" => self.method(previous),
            "my" | "constant" => {
                self.variable(word == "constant");
                Ok(())
            }
            "also" => self.current().map_or(Ok(()), |index| {
                traits(&mut self.lexer.cursor, &mut self.file.packages[index])
            }),
            "use" | "need" => {
                self.lexer.cursor.skip_space()?;
                self.file.imports.extend(self.lexer.cursor.name().map(str::to_owned));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn variable(&mut self, is_constant: bool) {
        let mut cursor = self.lexer.cursor;
        if let Some(name) = cursor.declared_name(is_constant) {
            let block = self.braces.last().copied();
            let variable = Variable { after_name: cursor.at, is_constant, block };
            self.file.variables.entry(name.to_owned()).or_default().push(variable);
        }
    }

    /// The grammar or role in whose own body the reader stands.
    fn current(&self) -> Option<usize> {
        self.open.last().filter(|open| open.depth == self.braces.len())?.index
    }

    fn package(&mut self, keyword: &str) -> Parsed<()> {
        let mut cursor = self.lexer.cursor;
        cursor.skip_space()?;
        let start = cursor.at;
        let name = cursor.name().unwrap_or_default();
        let outer = self.open.last().map(|open| format!("{}::", open.full_name));
        let mut package = Package {
            name: name.to_owned(),
            full_name: outer.unwrap_or_default() + name,
            is_role: keyword == "role",
            span: cursor.span_from(start),
            ..Package::default()
        };
        skip_adverbs(&mut cursor)?;
        traits(&mut cursor, &mut package)?;
        let is_wanted = matches!(keyword, "grammar" | "role");
        if cursor.attempt(placeholder_body).is_none() {
            if cursor.eat("{") {
                self.braces.push(cursor.at - 1);
            } else if !cursor.eat(";") {
                return self.no_body(cursor, is_wanted && !name.is_empty());
            }
            if package.full_name.len() > MAX_FULL_NAME {
                let message =
                    format!("the full name of a package has at most {MAX_FULL_NAME} bytes");
                return Err(cursor.error(package.span, message));
            }
            let index = is_wanted.then_some(self.file.packages.len());
            self.open.push(Open {
                full_name: package.full_name.clone(),
                depth: self.braces.len(),
                index,
            });
            self.file.packages.extend(is_wanted.then_some(package));
        }
        self.lexer = Lexer::new(cursor);
        Ok(())
    }

    fn rule(&mut self, keyword: &str, previous: &str) -> Parsed<()> {
        let owner = self.current().filter(|_| previous != "my");
        let mut cursor = self.lexer.cursor;
        let (mut declaration, symbol) = header(&mut cursor)?;
        let start = cursor.at;
        if !cursor.sees("{") {
            return self.no_body(cursor, owner.is_some() && !declaration.name.is_empty());
        }
        if previous != "proto" || cursor.attempt(placeholder_body).is_none() {
            cursor.bump();
            let (ratchet, sigspace) = (keyword != "regex", keyword == "rule");
            let mut parser =
                Parser::new(cursor, Adverbs { ratchet, sigspace, ..Adverbs::default() });
            parser.symbol = symbol;
            parser.cursor.is_tentative = owner.is_none();
            let parsed =
                parser.body("}").and_then(|body| parser.cursor.close("}", start).map(|()| body));
            let mut body = match parsed {
                Ok(body) => {
                    cursor = parser.cursor;
                    cursor.is_tentative = false;
                    body
                }
                Err(error) if owner.is_some() => return Err(error),
                // A regex in the code around the grammars is no concern until a rule calls it.
                Err(error) => {
                    cursor.skip_regex('}', start)?;
                    Node { kind: Kind::Unsupported(error.message), span: declaration.span }
                }
            };
            if previous == "proto" {
                body.kind = Kind::Unsupported("a proto's body must be `{*}`".into());
            }
            declaration.display_name = parser.display_name;
            declaration.definition =
                if ratchet { Definition::Token(body) } else { Definition::Regex(body) };
        }
        for block in declaration.nodes().filter(|node| matches!(node.kind, Kind::Block(_))) {
            self.file.note_mentions(cursor.within(block.span))?;
        }
        self.lexer = Lexer::new(cursor);
        self.declare(owner, declaration, previous == "multi")
    }

    fn method(&mut self, previous: &str) -> Parsed<()> {
        let Some(owner) = self.current() else { return Ok(()) };
        let mut cursor = self.lexer.cursor;
        let (mut declaration, _) = header(&mut cursor)?;
        if !cursor.sees("{") {
            return self.no_body(cursor, false);
        }
        // A role may demand a rule with `method name {...}`.
        let is_demand = cursor.attempt(placeholder_body).is_some();
        if !is_demand {
            let body = cursor.skip_code()?;
            declaration.definition = Definition::Method(cursor.within(body).method_body()?);
            self.file.note_mentions(cursor.within(body))?;
            self.declare(Some(owner), declaration, previous == "multi")?;
        }
        self.lexer = Lexer::new(cursor);
        Ok(())
    }

    /// Goes on after a header that no body follows, unless it must have one.
    fn no_body(&mut self, after_header: Cursor<'a>, is_declaration: bool) -> Parsed<()> {
        if is_declaration {
            return Err(after_header.error_here("expected `{`"));
        }
        self.lexer.pass_term(after_header);
        Ok(())
    }

    fn declare(&mut self, owner: Option<usize>, new: Declaration, is_multi: bool) -> Parsed<()> {
        let Some(owner) = owner else {
            let place = (self.file.lexical_rules.len(), self.braces.last().copied());
            self.file.lexical_places.entry(new.name.clone()).or_default().push(place);
            self.file.lexical_rules.push(new);
            return Ok(());
        };
        let rules = &mut self.file.packages[owner].rules;
        let place = *self.places.entry((owner, new.name.clone())).or_insert(rules.len());
        match rules.get_mut(place).filter(|_| !new.name.is_empty()) {
            None => rules.push(new),
            Some(known) if is_multi && new.proto.is_none() => {
                let both_die = [&known.definition, &new.definition]
                    .iter()
                    .all(|definition| matches!(definition, Definition::Method(Method::Dies(_))));
                if !both_die {
                    let kind = Kind::Raku("these rules differ in their signatures".into());
                    known.definition = Definition::Token(Node { kind, span: new.span });
                }
            }
            Some(_) => {
                let message = format!("`{}` is declared twice", new.name);
                return Err(self.lexer.cursor.error(new.span, message));
            }
        }
        Ok(())
    }
}

/// Takes a body that only stands for one: `{*}`, `{...}` or `{ <...> }`.
fn placeholder_body(cursor: &mut Cursor) -> Option<()> {
    cursor.eat("{").then_some(())?;
    cursor.skip_space().ok()?;
    ["*", "...", "<...>", "<*>", "{*}"].into_iter().find(|placeholder| cursor.eat(placeholder))?;
    cursor.skip_space().ok()?;
    cursor.eat("}").then_some(())
}
