//! Resolves a pattern in Perl's notation to the same expressions as Raku's.
//!
//! Each group that is called becomes a rule, which keeps no captures but sees those of its caller.

use rustc_hash::FxHashMap;
use seaway_source::Span;

use super::{Resolver, built_in};
use crate::class::Class;
use crate::program::{Anchor, Conversion, Expr, Goal, Inspection, Role, Rule, RuleId, Tag, Term};
use crate::syntax::perl::{self, Condition, Node, Pattern, Reference, Repeat};
use crate::syntax::{Greed, Key, Look, Parsed};
use crate::unicode::{self, Case};

/// The least and the most characters that something can match.
type Width = (u64, u64);

struct Translator<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    pattern: &'a Pattern,
    span: Span,
    /// The first body with each number.
    bodies: FxHashMap<u32, &'a Node>,
    /// The groups that a backreference or a condition reads, in order.
    read: Vec<u32>,
    rules: FxHashMap<u32, RuleId>,
    /// The groups whose rules have no body yet, and the one that is getting it.
    waiting: Vec<u32>,
    called: Option<u32>,
    widths: FxHashMap<u32, Option<Width>>,
    is_backward: bool,
}

impl<'a> Resolver<'a> {
    pub fn perl(&mut self, pattern: &'a Pattern, span: Span) -> Parsed<Expr> {
        if self.usage.is_backward {
            return Err(self.error(span, "a lookbehind cannot call a rule in Perl's notation"));
        }
        let mut translator = Translator {
            resolver: self,
            pattern,
            span,
            bodies: FxHashMap::default(),
            read: Vec::new(),
            rules: FxHashMap::default(),
            waiting: Vec::new(),
            called: None,
            widths: FxHashMap::default(),
            is_backward: false,
        };
        translator.survey()?;
        let whole = translator.body(&pattern.root)?;
        while let Some(group) = translator.waiting.pop() {
            translator.define(group)?;
        }
        Ok(whole)
    }
}

impl<'a> Translator<'_, 'a> {
    /// Finds the groups, and those that are read.
    fn survey(&mut self) -> Parsed<()> {
        if matches!(self.pattern.root, Node::Text(..)) {
            return Ok(());
        }
        self.bodies.insert(0, &self.pattern.root);
        for node in self.pattern.root.descendants() {
            match node {
                Node::Group(number, _) => _ = self.bodies.entry(*number).or_insert(node),
                Node::Backreference(reference, _)
                | Node::Conditional(Condition::IsSet(reference), _) => {
                    let groups = self.groups(reference, 1)?;
                    self.read.extend(groups);
                }
                Node::Call(reference) => _ = self.groups(reference, 0)?,
                _ => {}
            }
        }
        self.read.sort_unstable();
        self.read.dedup();
        Ok(())
    }

    /// The groups that a reference names, whose numbers start at `least`.
    fn groups(&self, reference: &Reference, least: u32) -> Parsed<Vec<u32>> {
        let found = match &reference.key {
            Key::Name(name) => self.pattern.names.get(name).cloned(),
            &Key::Number(number) => {
                (least..=self.pattern.groups.len() as u32).contains(&number).then(|| vec![number])
            }
        };
        let message = || format!("there is no group `{}`", reference.key);
        found.ok_or_else(|| self.resolver.error(reference.span, message()))
    }

    fn body(&mut self, node: &'a Node) -> Parsed<Expr> {
        let expr = self.expr(node)?;
        if self.read.is_empty() {
            return Ok(expr);
        }
        let keys = self.read.iter().copied().map(Key::Number).collect();
        let inspection = Inspection { keys, is_flat: true, is_inherited: self.called.is_some() };
        Ok(Expr::Inspected(inspection, Box::new(expr)))
    }

    fn define(&mut self, group: u32) -> Parsed<()> {
        self.called = Some(group);
        let body = self.body(self.bodies[&group])?;
        let resolver = &mut *self.resolver;
        resolver.program.rules[self.rules[&group]] = Rule {
            name: format!("(?{group})"),
            place: (resolver.current.file, self.span),
            line: resolver.line(self.span),
            body,
            cells: self.read.len() as u32,
            ..Rule::default()
        };
        Ok(())
    }

    fn expr(&mut self, node: &'a Node) -> Parsed<Expr> {
        let parts = if let Node::Text(text, _) = node { text.chars().count() } else { 1 };
        self.resolver.count_parts(parts, self.span)?;
        crate::with_stack(|| self.translate(node))
    }

    fn translate(&mut self, node: &'a Node) -> Parsed<Expr> {
        Ok(match node {
            Node::Text(text, case) => self.text(text, *case),
            Node::Class(class) => self.character(class.clone(), self.is_backward),
            Node::Anchor(anchor) => self.anchor(anchor, None, None),
            Node::Sequence(items) => self.items(items)?,
            Node::Alternation(branches) => Expr::Choice(
                branches.iter().map(|branch| self.expr(branch)).collect::<Parsed<_>>()?,
            ),
            Node::Repeat(repeat) => self.repeat(repeat)?,
            Node::Group(number, body) => self.group(*number, body)?,
            Node::Atomic(body) => self.expr(body)?.atomic(),
            Node::Look(look, body, span) => self.look(*look, body, *span)?,
            Node::Backreference(reference, case) => {
                // Of the groups with one name, it is the first that is set.
                self.groups(reference, 1)?.into_iter().rfold(Expr::FAIL, |later, group| {
                    let text = Expr::Interpolate(capture(group), *case);
                    match later {
                        Expr::Choice(none) if none.is_empty() => text,
                        _ => Expr::Choice(vec![text, Expr::Sequence(vec![is_unset(group), later])]),
                    }
                })
            }
            Node::Call(reference) => {
                let group = self.groups(reference, 0)?[0];
                let rule = *self.rules.entry(group).or_insert_with(|| {
                    self.waiting.push(group);
                    self.resolver.program.rules.push(Rule::default())
                });
                Expr::Call(rule, self.read.iter().copied().map(capture).collect())
            }
            Node::Conditional(condition, branches) => self.conditional(condition, branches)?,
            Node::Keep if self.resolver.captures.is_kept => {
                let tag = self.resolver.tag(Tag { role: Role::Start, ..Tag::default() });
                Expr::Span(tag, Box::new(Expr::EMPTY))
            }
            Node::Keep => Expr::EMPTY,
            Node::Newline => {
                let (cr, lf) = (Class::only('\r'), Class::only('\n'));
                let others = self.character(unicode::newline().minus(&cr), false);
                let rest = vec![self.character(lf.clone(), false), self.side(lf, false, false)];
                Expr::Choice(vec![
                    Expr::Sequence(vec![self.character(cr, false), Expr::Choice(rest)]),
                    others,
                ])
            }
            Node::Cluster => self.expr(perl::cluster())?,
        })
    }

    fn items(&mut self, items: &'a [Node]) -> Parsed<Expr> {
        let mut steps = Vec::new();
        for (at, item) in items.iter().enumerate() {
            steps.push(match item {
                Node::Anchor(anchor) => self.anchor(anchor, items[..at].last(), items.get(at + 1)),
                _ => self.expr(item)?,
            });
        }
        Ok(self.sequence(steps))
    }

    fn sequence(&self, mut steps: Vec<Expr>) -> Expr {
        if self.is_backward {
            steps.reverse();
        }
        Expr::Sequence(steps)
    }

    fn text(&self, text: &str, case: Case) -> Expr {
        if case == Case::Exact && !self.is_backward && self.resolver.is_plain_bytes(text) {
            return Expr::Text(text.to_owned());
        }
        let letter = |letter| self.character(case.widen(Class::only(letter)), self.is_backward);
        self.sequence(text.chars().map(letter).collect())
    }

    fn character(&self, class: Class, is_backward: bool) -> Expr {
        built_in::code_point(class, self.resolver.program.goal, is_backward)
    }

    /// Tests whether the character on one side of the position is in a class.
    fn side(&self, class: Class, is_behind: bool, is_wanted: bool) -> Expr {
        let look = Look { is_behind, is_negated: !is_wanted };
        Expr::Look(look, Box::new(self.character(class, is_behind)))
    }

    /// An anchor between two nodes, which may settle one side of a word's boundary.
    fn anchor(&self, anchor: &perl::Anchor, before: Option<&Node>, after: Option<&Node>) -> Expr {
        let is_by_lines = self.resolver.program.goal == Goal::SearchLines;
        let (start, end) = (Expr::Anchor(Anchor::Start), Expr::Anchor(Anchor::End));
        let either = |first, second| Expr::Choice(vec![first, second]).atomic();
        match anchor {
            perl::Anchor::Start => start,
            perl::Anchor::LineStart if is_by_lines => start,
            perl::Anchor::End => end,
            perl::Anchor::LastLineEnd | perl::Anchor::LineEnd if is_by_lines => end,
            perl::Anchor::LastLineEnd => Expr::Anchor(Anchor::LastLineEnd),
            perl::Anchor::SearchStart => Expr::Anchor(Anchor::SearchStart),
            perl::Anchor::LineStart => {
                let after_newline = self.side(Class::only('\n'), true, true);
                either(
                    start,
                    Expr::Sequence(vec![after_newline, self.side(Class::any(), false, true)]),
                )
            }
            perl::Anchor::LineEnd => self.side(Class::only('\n').complement(), false, false),
            perl::Anchor::Boundary(word) | perl::Anchor::NoBoundary(word) => {
                let sides_agree = matches!(anchor, perl::Anchor::NoBoundary(_));
                let side = |is_behind, is_word| self.side(word.clone(), is_behind, is_word);
                let edge = |node: Option<&Node>, is_last| edge_is_in(node?, is_last, word);
                match (edge(before, true), edge(after, false)) {
                    (_, Some(is_word)) => side(true, is_word == sides_agree),
                    (Some(is_word), _) => side(false, is_word == sides_agree),
                    _ => {
                        let both = |is_word| {
                            vec![side(false, is_word), side(true, is_word == sides_agree)]
                        };
                        either(Expr::Sequence(both(true)), Expr::Sequence(both(false)))
                    }
                }
            }
        }
    }

    fn repeat(&mut self, repeat: &'a Repeat) -> Parsed<Expr> {
        let body = self.expr(&repeat.body)?;
        let is_simple = matches!(repeat.body, Node::Class(_) | Node::Text(..));
        Ok(match (&repeat.body, repeat.greed) {
            // An assertion is tried once at most.
            (Node::Look(..), greed) => {
                Expr::repeat(body, repeat.min.min(1), Some(repeat.max.unwrap_or(1).min(1)), greed)
            }
            // Unlike Raku's ratchet, this gives back from one round to reach the least count.
            (_, Greed::Possessive) if !is_simple => {
                Expr::repeat(body, repeat.min, repeat.max, Greed::Greedy).atomic()
            }
            (_, greed) => Expr::repeat(body, repeat.min, repeat.max, greed),
        })
    }

    fn group(&mut self, number: u32, body: &'a Node) -> Parsed<Expr> {
        let mut expr = self.expr(body)?;
        if self.resolver.captures.is_capturing && self.called.is_none() {
            let keys = self.pattern.groups[number as usize - 1].clone();
            expr = Expr::Span(self.resolver.tag(Tag { keys, ..Tag::default() }), Box::new(expr));
        }
        if self.read.binary_search(&number).is_ok() {
            expr = Expr::Noted(vec![Key::Number(number)], Box::new(expr));
        }
        Ok(expr)
    }

    fn conditional(&mut self, condition: &'a Condition, [yes, no]: &'a [Node; 2]) -> Parsed<Expr> {
        let tests = match condition {
            Condition::Never => return self.expr(no),
            Condition::IsInCall(reference) => {
                let groups = reference.as_ref().map(|group| self.groups(group, 0)).transpose()?;
                let is_wanted = |called| groups.is_none_or(|groups| groups.contains(&called));
                return self.expr(if self.called.is_some_and(is_wanted) { yes } else { no });
            }
            Condition::IsSet(reference) => {
                let groups = self.groups(reference, 1)?;
                let is_set = groups.iter().map(|&group| Expr::Assert(capture(group)));
                let is_unset = groups.iter().copied().map(is_unset);
                [Expr::Choice(is_set.collect()).atomic(), Expr::Sequence(is_unset.collect())]
            }
            Condition::Look(look, body, span) => {
                let opposite = Look { is_negated: !look.is_negated, ..*look };
                [self.look(*look, body, *span)?, self.look(opposite, body, *span)?]
            }
        };
        let [holds, fails] = tests;
        let yes = Expr::Sequence(vec![holds, self.expr(yes)?]);
        Ok(Expr::Choice(vec![yes, Expr::Sequence(vec![fails, self.expr(no)?])]))
    }

    fn look(&mut self, look: Look, body: &'a Node, span: Span) -> Parsed<Expr> {
        let outer = std::mem::replace(&mut self.is_backward, false);
        let inside = match body {
            _ if !look.is_behind => self.expr(body)?,
            Node::Alternation(branches) => {
                let behind = branches.iter().map(|branch| self.behind(branch, span));
                Expr::Choice(behind.collect::<Parsed<_>>()?)
            }
            _ => self.behind(body, span)?,
        };
        self.is_backward = outer;
        Ok(Expr::Look(look, Box::new(inside)))
    }

    /// A branch of a lookbehind. It is matched from right to left, unless that could change what
    /// it finds: then it must have one length, and is matched from that far back.
    fn behind(&mut self, branch: &'a Node, span: Span) -> Parsed<Expr> {
        let is_reversible = branch.descendants().all(|node| match node {
            Node::Repeat(repeat) => repeat.greed != Greed::Possessive,
            Node::Text(..) | Node::Class(_) | Node::Anchor(_) => true,
            _ => matches!(node, Node::Sequence(_) | Node::Alternation(_)),
        });
        let width = self.width(branch);
        if is_reversible && width.is_some() {
            self.is_backward = true;
            let expr = self.expr(branch);
            self.is_backward = false;
            return expr;
        }
        let length = width.filter(|(min, max)| min == max).and_then(|(min, _)| min.try_into().ok());
        let Some(length) = length else {
            let message = "each branch of this lookbehind must match a fixed number of characters";
            return Err(self.resolver.error(span, message));
        };
        let any = self.character(Class::any(), true);
        let ahead = Look { is_behind: false, is_negated: false };
        Ok(Expr::Sequence(vec![
            Expr::repeat(any, length, Some(length), Greed::Possessive),
            Expr::Look(ahead, Box::new(self.expr(branch)?)),
        ]))
    }

    /// There is none for what has no bound.
    fn width(&mut self, node: &'a Node) -> Option<Width> {
        crate::with_stack(|| match node {
            Node::Text(text, _) => Some([text.chars().count() as u64; 2].into()),
            Node::Class(_) => Some((1, 1)),
            Node::Look(..) | Node::Conditional(Condition::Never, _) => Some((0, 0)),
            Node::Newline | Node::Cluster => None,
            Node::Alternation(branches) => self.width_of_any(branches),
            Node::Conditional(_, branches) => self.width_of_any(&**branches),
            Node::Repeat(repeat) => match self.width(&repeat.body)? {
                (0, 0) => Some((0, 0)),
                (min, max) => Some((
                    min.checked_mul(repeat.min.into())?,
                    max.checked_mul(repeat.max?.into())?,
                )),
            },
            Node::Backreference(reference, _) | Node::Call(reference) => {
                let [group] = self.groups(reference, 0).ok()?[..] else { return None };
                if let Some(&known) = self.widths.get(&group) {
                    return known;
                }
                // A group that leads back to itself finds this.
                self.widths.insert(group, None);
                let width = self.width(self.bodies[&group]);
                self.widths.insert(group, width);
                width
            }
            _ => node.children().try_fold((0, 0), |(min, max): Width, child| {
                let (least, most) = self.width(child)?;
                Some((min.checked_add(least)?, max.checked_add(most)?))
            }),
        })
    }

    fn width_of_any(&mut self, branches: &'a [Node]) -> Option<Width> {
        branches.iter().try_fold((u64::MAX, 0), |(min, max), branch| {
            let (least, most) = self.width(branch)?;
            Some((min.min(least), max.max(most)))
        })
    }
}

fn capture(group: u32) -> Term {
    Term::Capture(Key::Number(group))
}

fn is_unset(group: u32) -> Expr {
    Expr::Assert(Term::Convert(Conversion::Not, Box::new(capture(group))))
}

/// Whether the first or the last character of a node is in a class, if that is always the same.
fn edge_is_in(node: &Node, is_last: bool, class: &Class) -> Option<bool> {
    let is_inside = |members: &Class| match class.includes(members) {
        true => Some(true),
        false => (!members.meets(class)).then_some(false),
    };
    match node {
        Node::Text(text, case) => {
            let letter = if is_last { text.chars().next_back() } else { text.chars().next() };
            is_inside(&case.widen(Class::only(letter?)))
        }
        Node::Class(members) => is_inside(members),
        Node::Repeat(repeat) if repeat.min > 0 => edge_is_in(&repeat.body, is_last, class),
        Node::Group(_, body) | Node::Atomic(body) => edge_is_in(body, is_last, class),
        Node::Sequence(items) => {
            edge_is_in(if is_last { items.last() } else { items.first() }?, is_last, class)
        }
        Node::Alternation(branches) => {
            let mut edges = branches.iter().map(|branch| edge_is_in(branch, is_last, class));
            let first = edges.next()?;
            first.filter(|_| edges.all(|edge| edge == first))
        }
        _ => None,
    }
}
