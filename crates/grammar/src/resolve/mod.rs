//! Syntax trees to a [`Program`] whose alternations are still to be ranked: from the start rule
//! on, finds what each name means.
//!
//! Calls are virtual, but the grammar being run is known, so each becomes a direct call. A rule
//! gets an instance for each way it is used: constant arguments are folded into it, and so are
//! the names that its match is kept under. A call that keeps nothing records nothing.

mod built_in;
mod calls;
mod constants;
mod library;
mod literals;
mod methods;
mod pattern;
mod perl;
mod terms;
mod values;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use seaway_source::{Diagnostic, SourceFile, Span};

pub use library::{Library, Loader};

use crate::class::Class;
use crate::points::Points;
use crate::program::{Anchor, Expr, Goal, Name, Program, Reporting, Rule, RuleId, Tag, TagId};
use crate::syntax::{
    self, Bounds, Declaration, Definition, Dialect, Folding, Key, Kind, Look, Node, Parsed, Shape,
};
use built_in::Reader;
use library::{Declared, Methods, PackageId};
use values::{Assignments, Variable};

/// How many instances of rules a program may have, besides its root.
const MAX_RULES: usize = 100_000;

/// How many parts the patterns of all those instances may have. Each becomes machine code.
const MAX_PARTS: usize = 1_000_000;
/// A search may have more, since a long list of words never does.
const MAX_PATTERN_PARTS: usize = 4_000_000;

/// Where a program's resolution begins.
pub enum Origin {
    Pattern(Declaration),
    /// A grammar, and the name of its first rule.
    Grammar(PackageId, String),
}

/// One way in which a rule is used.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Usage {
    grammar: Option<PackageId>,
    /// The keys that its match is kept under, if it is kept at all.
    keys: Option<Vec<Key>>,
    /// Whether the captures inside it are kept.
    is_capturing: bool,
    /// Whether it is matched from right to left, in a lookbehind.
    is_backward: bool,
    arguments: Vec<Variable>,
    /// The names of the last arguments.
    names: Vec<String>,
    dynamics: Vec<(String, Variable)>,
}

impl Usage {
    /// How many of the arguments have no name.
    fn positionals(&self) -> usize {
        self.arguments.len() - self.names.len()
    }
}

/// What is known inside the scope whose pattern is being resolved.
#[derive(Default)]
struct Captures {
    /// Whether the scope's own match is kept.
    is_kept: bool,
    is_capturing: bool,
    /// The captures that the scope reads.
    read: Vec<Key>,
    /// Which of its captures are lists, if it reads any.
    shape: Shape,
}

struct Resolver<'a> {
    library: &'a Library,
    program: Program,
    /// Set for a program that reads clusters.
    points: Option<&'a Points>,
    families: FxHashMap<(*const Declaration, Usage), u32>,
    /// What each letter of a literal matches, under some adverbs.
    letters: FxHashMap<(Class, Folding), Class>,
    methods: FxHashMap<PackageId, Rc<Methods<'a>>>,
    instances: FxHashMap<(*const Declaration, Usage), RuleId>,
    pending: VecDeque<(RuleId, Declared<'a>, Usage)>,
    tags: FxHashMap<Tag, TagId>,
    /// How many parts the patterns have had so far.
    parts: usize,
    /// The built-in `ws`.
    space: Option<RuleId>,
    assignments: FxHashMap<&'a str, Assignments>,
    /// The unknown rules that have been warned of.
    unknown: FxHashSet<String>,

    // The rule that is being resolved.
    current: Declared<'a>,
    usage: Usage,
    captures: Captures,
    variables: Vec<(String, Variable)>,
    cells: u32,
}

pub fn patterns(patterns: &[&str], goal: Goal, dialect: Dialect) -> Parsed<Program> {
    // Each is a line of one file, whose own mark keeps a pattern's from being taken for one.
    let text = format!("\u{feff}{}", patterns.join("\n"));
    let source = SourceFile::new("<pattern>", &text).into_owned();
    let spans = patterns.iter().scan(0, |start, pattern| {
        let span = Span::new(*start, *start + pattern.len());
        *start += pattern.len() + 1;
        Some(span)
    });
    let (body, warnings) = syntax::parse_search(&source, &Vec::from_iter(spans), dialect)?;
    let declaration = Declaration {
        name: String::new(),
        proto: None,
        display_name: None,
        span: body.span,
        parameters: Vec::new(),
        definition: Definition::Regex(body),
    };
    let library = Arc::new(Library::of_pattern(source));
    let start = Declared { file: 0, declaration: &declaration };
    let is_perl = declaration.nodes().any(|node| matches!(node.kind, Kind::Perl(_)));
    let joins_crlf = !is_perl || goal == Goal::SearchLines;
    let program = Resolver::new(&library, start, goal, None).run(None, dialect.bounds)?;
    let origin = (!is_perl).then(|| Arc::new(Origin::Pattern(declaration)));
    Ok(Program { warnings, joins_crlf, origin, ..program })
}

pub fn for_clusters(plain: &Program, origin: &Origin) -> Parsed<Program> {
    let library = &plain.library;
    let (start, grammar) = match origin {
        Origin::Pattern(declaration) => (Declared { file: 0, declaration }, None),
        Origin::Grammar(id, rule) => (library.methods(*id)?.by_name[rule.as_str()], Some(*id)),
    };
    let mut points = Points::default();
    loop {
        let resolver = Resolver::new(library, start, plain.goal, Some(&points));
        let program = resolver.run(grammar, plain.bounds)?;
        let wanted = points.wanted.take();
        if wanted.len() == points.named.len() {
            return Ok(Program { clusters: Some(points.named.into()), ..program });
        }
        points = Points::new(wanted.into_iter().collect());
    }
}

pub fn grammar(
    source: SourceFile<'static>,
    name: Option<&str>,
    rule: &str,
    loader: &mut Loader,
) -> Parsed<Program> {
    let library = Arc::new(Library::load(source, loader)?);
    let grammar = library.grammar(name)?;
    let methods = library.methods(grammar)?;
    let Some(&start) = methods.by_name.get(rule) else {
        let package = library.package(grammar);
        let error =
            Diagnostic::error(format!("the grammar `{}` has no rule `{rule}`", package.name));
        let error = error.at(library.locate(grammar.file, package.span));
        return Err(calls::suggest(error, rule, methods.by_name.keys().copied()));
    };
    let mut warnings = Vec::from_iter(methods.by_name.get("parse").and_then(|&own| {
        let Definition::Method(_) = own.declaration.definition else { return None };
        let warning = Diagnostic::warning("the grammar's own `method parse` is not run")
            .at(library.locate(own.file, own.declaration.span))
            .with_help(format!("the parse starts from `{rule}`; `--rule` names another"));
        Some(warning)
    }));
    let whole = Bounds { reaches_end: true, ..Bounds::default() };
    let mut program =
        Resolver::new(&library, start, Goal::Parse, None).run(Some(grammar), whole)?;
    warnings.append(&mut program.warnings);
    let origin = Some(Arc::new(Origin::Grammar(grammar, rule.to_owned())));
    Ok(Program { warnings, origin, ..program })
}

impl<'a> Resolver<'a> {
    fn new(
        library: &'a Arc<Library>,
        start: Declared<'a>,
        goal: Goal,
        points: Option<&'a Points>,
    ) -> Self {
        let rules = library.declarations().chain([start]);
        Self {
            library,
            program: Program {
                goal,
                bounds: Bounds::default(),
                library: library.clone(),
                rules: PrimaryMap::new(),
                tags: Vec::new(),
                joins_crlf: true,
                origin: None,
                clusters: None,
                warnings: Vec::new(),
            },
            points,
            families: FxHashMap::default(),
            letters: FxHashMap::default(),
            methods: FxHashMap::default(),
            instances: FxHashMap::default(),
            pending: VecDeque::new(),
            tags: FxHashMap::default(),
            parts: 0,
            space: None,
            assignments: Assignments::of(rules.map(|rule| rule.declaration)),
            unknown: FxHashSet::default(),
            current: start,
            usage: Usage::default(),
            captures: Captures::default(),
            variables: Vec::new(),
            cells: 0,
        }
    }

    fn run(mut self, grammar: Option<PackageId>, bounds: Bounds) -> Parsed<Program> {
        let root = self.program.rules.push(Rule::default());
        let usage =
            Usage { grammar, keys: Some(Vec::new()), is_capturing: true, ..Usage::default() };
        let start = self.instance(self.current, usage, self.current.declaration.span)?;
        let origin = || Expr::Anchor(Anchor::SearchStart);
        let mut steps = Vec::from_iter(bounds.is_anchored.then(origin));
        steps.push(Expr::Call(start, Vec::new()));
        if bounds.advances {
            steps.push(Expr::Look(Look { is_behind: false, is_negated: true }, Box::new(origin())));
        }
        if bounds.reaches_end {
            steps.push(built_in::label("the end of the text", Expr::Anchor(Anchor::End)));
        }
        self.program.bounds = bounds;
        self.program.rules[root].body = Expr::Sequence(steps);
        while let Some((id, declared, usage)) = self.pending.pop_front() {
            (self.current, self.usage) = (declared, usage);
            self.program.rules[id] = self.rule()?;
        }
        Ok(self.program)
    }

    /// The instance of a rule for this usage, which is resolved later if it is new.
    fn instance(&mut self, declared: Declared<'a>, usage: Usage, call: Span) -> Parsed<RuleId> {
        let key = (std::ptr::from_ref(declared.declaration), usage);
        if let Some(&known) = self.instances.get(&key) {
            return Ok(known);
        }
        let Declaration { name, parameters, .. } = declared.declaration;
        if parameters.iter().any(|parameter| parameter.is_constrained) {
            return Err(
                self.refusal(call, &format!("a parameter of `{name}` has a `where` clause"))
            );
        }
        let positional = || parameters.iter().filter(|parameter| parameter.key.is_none());
        let required = positional().filter(|parameter| parameter.default.is_none()).count();
        let (given, most) = (key.1.positionals(), positional().count());
        let takes_any = matches!(declared.declaration.definition, Definition::Proto);
        if !takes_any && !(required..=most).contains(&given) {
            let wanted = given.clamp(required, most);
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(
                self.error(call, format!("`{name}` takes {wanted} argument{plural}, not {given}"))
            );
        } else if self.program.rules.len() > MAX_RULES {
            let message =
                format!("the rules and their arguments make over {MAX_RULES} combinations");
            return Err(self.error(call, message));
        }
        let id = self.program.rules.push(Rule::default());
        self.pending.push_back((id, declared, key.1.clone()));
        self.instances.insert(key, id);
        Ok(id)
    }

    fn rule(&mut self) -> Parsed<Rule> {
        let declaration = self.current.declaration;
        let parameters =
            self.usage.arguments.iter().chain(self.usage.dynamics.iter().map(|d| &d.1));
        let parameters = parameters.filter(|variable| variable.cell().is_some()).count() as u32;
        (self.variables, self.cells) = (self.usage.dynamics.clone(), parameters);
        let body = match &declaration.definition {
            Definition::Regex(body) => self.rule_body(body, false)?,
            Definition::Token(body) => self.rule_body(body, true)?,
            Definition::Proto => self.candidates()?,
            Definition::Method(_) => return Err(self.refusal(declaration.span, "this is a method")),
        };
        let unkept = Usage { keys: None, is_capturing: false, ..self.usage.clone() };
        let count = self.families.len() as u32;
        Ok(Rule {
            family: *self
                .families
                .entry((std::ptr::from_ref(declaration), unkept))
                .or_insert(count + 1),
            keys: self.usage.keys.clone(),
            name: declaration.name.clone(),
            place: (self.current.file, declaration.span),
            line: self.line(declaration.span),
            is_proto: matches!(declaration.definition, Definition::Proto),
            body: Expr::Named(report_name(declaration), Box::new(body)),
            cells: self.cells,
        })
    }

    fn rule_body(&mut self, body: &'a Node, is_atomic: bool) -> Parsed<Expr> {
        let mut steps = self.bind_parameters()?;
        let name = Some(self.current.declaration.name.clone()).filter(|name| !name.is_empty());
        let (keys, is_capturing) = (self.usage.keys.clone(), self.usage.is_capturing);
        let mut scope = self.scope(body, keys, is_capturing, name)?;
        if is_atomic {
            let inside = if let Expr::Scope(_, inside) = &mut scope { inside } else { &mut scope };
            *inside = std::mem::take(inside).atomic();
        }
        steps.push(scope);
        Ok(Expr::Sequence(steps))
    }

    fn reader(&self) -> Reader<'a> {
        Reader { goal: self.program.goal, points: self.points, is_backward: self.usage.is_backward }
    }

    fn count_parts(&mut self, parts: usize, span: Span) -> Parsed<()> {
        self.parts += parts;
        let (whole, most) = match self.program.goal {
            Goal::Parse => ("grammar", MAX_PARTS),
            _ => ("pattern", MAX_PATTERN_PARTS),
        };
        if self.parts > most {
            let message = format!("a {whole} has at most {most} parts");
            let help = "each character of a literal is one; match any word, and look it up after";
            return Err(self.error(span, message).with_help(help));
        }
        Ok(())
    }

    fn tag(&mut self, tag: Tag) -> TagId {
        *self.tags.entry(tag).or_insert_with_key(|tag| {
            self.program.tags.push(tag.clone());
            TagId(self.program.tags.len() as u32 - 1)
        })
    }

    /// The line that a span starts on, or zero in another file than the grammar's own.
    fn line(&self, span: Span) -> u32 {
        if self.current.file == 0 { self.library.source(0).line_of(span.start) } else { 0 }
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.library.locate(self.current.file, span))
    }

    fn refusal(&self, span: Span, reason: &str) -> Diagnostic {
        self.error(span, format!("{reason}, and Seaway runs no Raku"))
    }
}

fn report_name(declaration: &Declaration) -> Name {
    let calls_rule =
        |node: &Node| matches!(&node.kind, Kind::Call(binding, _) if !binding.keys.is_empty());
    let is_spelled_out = declaration.nodes().all(|node| {
        !matches!(
            node.kind,
            Kind::Class(..)
                | Kind::Call(..)
                | Kind::Interpolation(..)
                | Kind::Words(_)
                | Kind::Perl(_)
        )
    });
    let is_word_like =
        !is_spelled_out && declaration.proto.is_none() && !declaration.nodes().any(calls_rule);
    let reporting = match declaration.name.as_str() {
        "ws" => Reporting::Name,
        _ if declaration.display_name.is_some() => Reporting::NameAtStart,
        "" | "TOP" => Reporting::Body,
        _ if is_word_like => Reporting::NameAtStart,
        _ => Reporting::Body,
    };
    let text = declaration.display_name.as_ref().unwrap_or(&declaration.name).clone();
    Name { is_rule: !text.is_empty(), text, reporting }
}
