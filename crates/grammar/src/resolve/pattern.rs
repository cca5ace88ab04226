//! Resolves the nodes of one pattern, and marks how far each declarative prefix runs.

use super::built_in;
use super::{Captures, Resolver};
use crate::analysis::Next;
use crate::class::Class;
use crate::program::{Edge, Expr, Inspection, Repeat, Role, Scope, Tag, Term};
use crate::syntax::{self, Binding, ClassTerm, Count, Folding, Greed, Key, Kind, Look, Members};
use crate::syntax::{Node, Parsed, Shape, Value};

impl<'a> Resolver<'a> {
    /// A rule's body or a `( ... )`. It leaves a record if it has `keys`.
    pub fn scope(
        &mut self,
        body: &'a Node,
        keys: Option<Vec<Key>>,
        is_capturing: bool,
        rule: Option<String>,
    ) -> Parsed<Expr> {
        let own = own_nodes(body);
        let parts = || own.iter().flat_map(|node| node.values()).flat_map(Value::parts);
        let read = parts().filter_map(|part| match part {
            Value::Capture(key) => Some(key.clone()),
            _ => None,
        });
        let mut read: Vec<Key> = read.collect();
        read.sort();
        read.dedup();
        let is_inspected = !read.is_empty() || parts().any(|part| *part == Value::SoFar);
        let has_markers = own.iter().any(|node| matches!(node.kind, Kind::From | Kind::To));

        let shape = if read.is_empty() { Shape::default() } else { Shape::of(body) };
        let inner = Captures { is_kept: keys.is_some(), is_capturing, read, shape };
        let outer = (std::mem::replace(&mut self.captures, inner), self.variables.len());
        let mut expr = self.expr(body)?;
        let inner = std::mem::replace(&mut self.captures, outer.0);
        self.variables.truncate(outer.1);
        if is_inspected {
            expr = Expr::Inspected(
                Inspection { keys: inner.read, is_flat: false, is_inherited: false },
                Box::new(expr),
            );
        }
        let Some(keys) = keys else { return Ok(expr) };
        let has_perl = own.iter().any(|node| matches!(node.kind, Kind::Perl(_)));
        let role = if has_perl { Role::Flat } else { Role::Match };
        let shape = if is_capturing { Shape::of(body) } else { Shape::default() };
        let tag = self.tag(Tag { keys, rule, shape, role });
        Ok(Expr::Scope(Scope { tag, has_markers, line: self.line(body.span) }, Box::new(expr)))
    }

    /// The keys to record a capture under, unless no tree will hold it.
    pub fn kept(&self, binding: &Binding) -> Option<Vec<Key>> {
        (self.captures.is_capturing && !binding.keys.is_empty()).then(|| binding.keys.clone())
    }

    /// Makes a capture known to the code of its scope that reads it.
    fn noted(&self, binding: &Binding, capture: Expr) -> Expr {
        let is_read = |key: &&Key| self.captures.read.contains(key);
        let keys: Vec<Key> = binding.keys.iter().filter(is_read).cloned().collect();
        if keys.is_empty() { capture } else { Expr::Noted(keys, Box::new(capture)) }
    }

    /// Captures the text that `body` matches.
    pub fn span(&mut self, binding: &Binding, rule: Option<&str>, body: Expr) -> Expr {
        let Some(keys) = self.kept(binding) else { return body };
        let tag = self.tag(Tag { keys, rule: rule.map(str::to_owned), ..Tag::default() });
        Expr::Span(tag, Box::new(body))
    }

    fn expr(&mut self, node: &'a Node) -> Parsed<Expr> {
        let parts = match &node.kind {
            Kind::Literal(text, _) => text.chars().count().max(1),
            Kind::Sequence(_) | Kind::Atomic(_) | Kind::Perl(_) => 0,
            _ => 1,
        };
        self.count_parts(parts, node.span)?;
        crate::with_stack(|| self.translate(node))
    }

    fn translate(&mut self, node: &'a Node) -> Parsed<Expr> {
        Ok(match &node.kind {
            Kind::Literal(text, folding) => {
                Expr::Literal(Box::new(self.literal(text, *folding, node.span)?))
            }
            Kind::Class(terms, folding) => self.class_of_terms(terms, *folding, node)?,
            Kind::Anchor(anchor) => {
                stands_for(Expr::EMPTY, built_in::anchor(*anchor, self.reader()))
            }
            Kind::Sequence(items) => {
                let items = self.each(items)?;
                self.sequence(items)
            }
            Kind::Longest(branches) if !self.usage.is_backward => {
                Expr::Longest(self.each(branches)?)
            }
            Kind::Longest(branches) | Kind::Ordered(branches) => Expr::Choice(self.each(branches)?),
            Kind::Conjunction(operands) => {
                declarative_until(Expr::Conjunction(self.each(operands)?))
            }
            Kind::Repeat(repeat) => self.repeat(repeat, node)?,
            Kind::Atomic(body) => self.expr(body)?.atomic(),
            Kind::Committed(choice) => {
                let branches = choice.children();
                let mut candidates = Vec::new();
                for (count, branch) in (1..).zip(&branches) {
                    let body = self.expr(branch)?;
                    let body = if count < branches.len() { body.atomic() } else { body };
                    candidates.push(Expr::Candidate(Box::new(body)));
                }
                Expr::Commit(Box::new(Expr::Choice(candidates)))
            }
            Kind::Goal(parts) => {
                let [close, inner] = &**parts;
                let (inner, close) = (self.expr(inner)?, self.expr(close)?);
                let close = self.or_fail_goal(close)?;
                self.sequence(vec![Expr::PrefixEnd, inner, close])
            }
            Kind::Scope(binding, body) => {
                let scope =
                    self.scope(body, self.kept(binding), self.captures.is_capturing, None)?;
                not_leading(self.noted(binding, scope))
            }
            Kind::Span(binding, body) => {
                let body = self.expr(body)?;
                let span = self.span(binding, None, body);
                not_leading(self.noted(binding, span))
            }
            Kind::Call(binding, call) => {
                let call = self.call(binding, call, node.span)?;
                self.noted(binding, call)
            }
            Kind::Look(look, body) => self.look(*look, body)?,
            Kind::From | Kind::To if !self.captures.is_kept => Expr::PrefixEnd,
            Kind::From => declarative_until(Expr::Marker(Edge::From)),
            Kind::To => declarative_until(Expr::Marker(Edge::To)),
            Kind::Interpolation(value, folding) => {
                self.interpolation(value, *folding, node.span)?
            }
            Kind::Words(list) => self.words(list, node.span)?,
            Kind::Assertion(value) => {
                stands_for(Expr::EMPTY, assertion(self.truth(value, node.span)?))
            }
            Kind::Block(statements) => declarative_until(self.block(statements, node.span)?),
            Kind::Declare(name, value) => {
                stands_for(Expr::EMPTY, self.declare(name, value.as_ref(), node.span))
            }
            Kind::Perl(pattern) => declarative_until(self.perl(pattern, node.span)?),
            Kind::Raku(reason) => return Err(self.refusal(node.span, reason)),
            Kind::Unsupported(message) => return Err(self.error(node.span, message)),
        })
    }

    fn each(&mut self, nodes: &'a [Node]) -> Parsed<Vec<Expr>> {
        nodes.iter().map(|node| self.expr(node)).collect()
    }

    /// Steps that follow one another in the text, in the order that they are matched.
    pub fn sequence(&self, mut steps: Vec<Expr>) -> Expr {
        if self.usage.is_backward {
            steps.reverse();
        }
        Expr::Sequence(steps)
    }

    /// Adds up a class. Rules that a grammar defines itself are called, and not merged into it.
    fn class_of_terms(
        &mut self,
        terms: &[ClassTerm],
        folding: Folding,
        node: &Node,
    ) -> Parsed<Expr> {
        let reader = self.reader();
        let is_negated = terms.first().is_some_and(|term| term.is_subtracted);
        let mut set = if is_negated { Class::any() } else { Class::empty() };
        // Once a rule has joined in, the class so far is this and no longer `set`.
        let mut general: Option<Expr> = None;
        let mut prefixes = Vec::new();
        for term in terms {
            let (members, is_declarative) = match &term.members {
                Members::Listed(list) => {
                    let bases = if folding.marks { &list.singles } else { &list.bases };
                    let members = reader.members(&list.singles, bases, &list.clusters);
                    (Ok(members), !is_negated || list.pieces <= 1)
                }
                Members::Property(class) => (Ok(reader.by_base(class)), false),
                Members::Rule(name) => {
                    (self.rule_in_class(name, node.span)?, name == "alpha" && !is_negated)
                }
            };
            let expr = members.clone().map_or_else(|call| call, |class| reader.one_of(class));
            let stays_declarative = is_declarative || members.is_err() && !is_negated;
            prefixes.push(if stays_declarative { expr.clone() } else { Expr::PrefixEnd });
            match members {
                Ok(class) if general.is_none() && term.is_subtracted => set = set.minus(&class),
                Ok(class) if general.is_none() => set = set.union(&class),
                _ => {
                    let so_far = general.take().unwrap_or_else(|| reader.one_of(set.clone()));
                    let excluded = Look { is_behind: self.usage.is_backward, is_negated: true };
                    general = Some(match term.is_subtracted {
                        true => Expr::Sequence(vec![built_in::look(excluded, expr), so_far]),
                        false if self.usage.is_backward => {
                            Expr::Choice(vec![so_far, expr]).atomic()
                        }
                        false => Expr::Longest(vec![so_far, expr]).atomic(),
                    });
                }
            }
        }
        let class = general.unwrap_or_else(|| reader.one_of(set));
        let subtracts = terms.len() > 1 && terms.iter().any(|term| term.is_subtracted);
        Ok(match prefixes[..] {
            _ if subtracts => declarative_until(class),
            _ if prefixes.iter().any(|prefix| matches!(prefix, Expr::PrefixEnd)) => {
                stands_for(Expr::Longest(prefixes), class)
            }
            _ => class,
        })
    }

    fn look(&mut self, look: Look, body: &'a Node) -> Parsed<Expr> {
        let outer = std::mem::replace(&mut self.usage.is_backward, look.is_behind);
        let inside = self.scope(body, None, false, None)?;
        self.usage.is_backward = outer;
        let prefix = match (&body.kind, &inside) {
            (Kind::Class(..), Expr::Class(class)) if look.is_negated => {
                Some(class.complement().joining_crlf())
            }
            _ => None,
        };
        let look = built_in::look(look, inside);
        Ok(match prefix {
            Some(class) => {
                stands_for(Expr::Sequence(vec![Expr::Class(class), Expr::PrefixEnd]), look)
            }
            None => look,
        })
    }

    fn repeat(&mut self, written: &'a syntax::Repeat, node: &Node) -> Parsed<Expr> {
        let body = self.expr(&written.atom)?;
        let separator = written.separator.as_ref().map(|node| self.expr(node)).transpose()?;
        let trailing = separator.clone().filter(|_| written.allows_trailing);
        let greed = written.greed.unwrap_or(Greed::Greedy);
        let (follow, line) = (Next::ALL, self.line(node.span));
        let mut repeat =
            Repeat { body, separator, min: 0, max: None, computed: None, greed, follow, line };
        let mut steps = Vec::new();
        match &written.count {
            Count::Optional => repeat.max = Some(1),
            &Count::Range(min, max) => {
                (repeat.min, repeat.max) = (min, max);
                steps.extend((max == Some(min) && min <= 1).then_some(Expr::PrefixEnd));
            }
            Count::Computed(min, max) => {
                let min = self.int(min, node.span)?;
                let max = max.as_ref().map(|max| self.int(max, node.span)).transpose()?;
                let constant = |term: &Term| match *term {
                    Term::Int(count) => u32::try_from(count.max(0)).ok(),
                    _ => None,
                };
                match (constant(&min), max.as_ref().map(constant)) {
                    (Some(min), Some(Some(max))) if max < min => {
                        return Err(self.error(node.span, "this range of counts is empty"));
                    }
                    (Some(min), max @ (None | Some(Some(_)))) => {
                        (repeat.min, repeat.max) = (min, max.flatten())
                    }
                    _ => repeat.computed = Some((min, max)),
                }
                steps.push(Expr::PrefixEnd);
            }
        }
        steps.push(Expr::Repeat(Box::new(repeat)));
        steps.extend(trailing.map(|separator| Expr::repeat(separator, 0, Some(1), Greed::Greedy)));
        Ok(self.sequence(steps))
    }
}

/// The nodes of a scope, without those of the scopes inside it.
fn own_nodes(body: &Node) -> Vec<&Node> {
    let mut nodes = vec![body];
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        if !matches!(node.kind, Kind::Scope(..) | Kind::Look(..)) {
            nodes.extend(node.children());
        }
        next += 1;
    }
    nodes
}

pub fn assertion(test: Term) -> Expr {
    match test {
        Term::Int(0) => Expr::FAIL,
        Term::Int(_) => Expr::EMPTY,
        test => Expr::Assert(test),
    }
}

/// The expression, with the declarative prefix ending before it.
pub fn declarative_until(expr: Expr) -> Expr {
    Expr::Sequence(vec![Expr::PrefixEnd, expr])
}

fn stands_for(prefix: Expr, expr: Expr) -> Expr {
    Expr::StandsFor(Box::new([prefix, expr]))
}

/// The expression, with no literal in it or after it counting as leading.
pub fn not_leading(expr: Expr) -> Expr {
    Expr::Sequence(vec![stands_for(Expr::EMPTY, Expr::EMPTY), expr])
}
