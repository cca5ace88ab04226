//! What the matches of each rule and group hold.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::program::{Expr, Program, RuleId, Tag};
use crate::syntax::Key;

/// A type's place in its schema.
pub type TypeId = usize;

pub struct Schema {
    pub types: Vec<Type>,
    pub root: Option<TypeId>,
    ids: FxHashMap<Owner, TypeId>,
}

/// What a type is made for. Instances of a rule, and rules of one name, share theirs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    Rule(String),
    Proto(String),
    /// The groups that the matches of a type keep under a key.
    Group(TypeId, Key),
}

pub struct Type {
    pub owner: Owner,
    /// Unset until a pattern of it has been read.
    pub fields: Option<Fields>,
    pub candidates: Vec<TypeId>,
}

pub type Fields = BTreeMap<Key, Field>;

#[derive(Clone, Copy)]
pub struct Field {
    pub count: Count,
    /// Unset for a match without captures, and where matches of several types share the key.
    pub kind: Option<TypeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    One,
    Optional,
    Many,
}

impl Schema {
    pub fn of(program: &Program) -> Self {
        let mut schema = Self { types: Vec::new(), root: None, ids: FxHashMap::default() };
        let start = calls(&program.rules[Program::ROOT].body).next();
        schema.root = start.and_then(|start| schema.type_of(program, start));
        for (id, rule) in program.rules.iter().filter(|(_, rule)| rule.keys.is_some()) {
            let Some(own) = schema.type_of(program, id) else { continue };
            if rule.is_proto {
                for candidate in calls(&rule.body) {
                    let candidate = schema.id(Owner::Rule(program.rules[candidate].name.clone()));
                    schema.types[own].candidates.push(candidate);
                }
                schema.types[own].candidates.sort_unstable();
                schema.types[own].candidates.dedup();
            } else if let Some((tag, body)) = outermost_scope(&rule.body, program) {
                schema.add_pattern(program, own, tag, body);
            }
        }
        schema
    }

    fn id(&mut self, owner: Owner) -> TypeId {
        *self.ids.entry(owner).or_insert_with_key(|owner| {
            self.types.push(Type { owner: owner.clone(), fields: None, candidates: Vec::new() });
            self.types.len() - 1
        })
    }

    /// A proto without candidates never matches, and has no type.
    fn type_of(&mut self, program: &Program, rule: RuleId) -> Option<TypeId> {
        let rule = &program.rules[rule];
        let name = rule.name.clone();
        match rule.is_proto {
            true => calls(&rule.body).next().map(|_| self.id(Owner::Proto(name))),
            false => Some(self.id(Owner::Rule(name))),
        }
    }

    /// Widens a type to hold the matches of a pattern.
    fn add_pattern(&mut self, program: &Program, own: TypeId, tag: &Tag, body: &Expr) {
        let mut fields = self.captures(program, own, body);
        for (key, is_list) in &tag.shape.0 {
            let absent = Field { count: Count::Optional, kind: None };
            let field = fields.entry(key.clone()).or_insert(absent);
            if *is_list {
                field.count = Count::Many;
            }
        }
        let known = self.types[own].fields.take();
        self.types[own].fields = known.into_iter().chain([fields]).reduce(either);
    }

    /// What an expression in a pattern of the type `own` captures. Lists are not yet known as such.
    fn captures(&mut self, program: &Program, own: TypeId, expr: &Expr) -> Fields {
        let under = |keys: &[Key], kind| -> Fields {
            keys.iter().map(|key| (key.clone(), Field { count: Count::One, kind })).collect()
        };
        let mut inside = |expr| crate::with_stack(|| self.captures(program, own, expr));
        match expr {
            Expr::Call(rule, _) => match &program.rules[*rule].keys {
                Some(keys) => under(keys, self.type_of(program, *rule)),
                None => Fields::new(),
            },
            Expr::Scope(scope, body) => {
                let tag = &program.tags[scope.tag.0 as usize];
                let key = tag.keys.last().filter(|_| !tag.shape.0.is_empty());
                let kind = key.map(|key| self.id(Owner::Group(own, key.clone())));
                if let Some(group) = kind {
                    self.add_pattern(program, group, tag, body);
                }
                under(&tag.keys, kind)
            }
            Expr::Span(tag, body) => {
                both(under(&program.tags[tag.0 as usize].keys, None), inside(body))
            }
            Expr::Choice(branches) | Expr::Longest(branches) | Expr::Either(branches) => {
                let branches = branches.iter().filter(|branch| !dies(branch));
                branches.map(inside).reduce(either).unwrap_or_default()
            }
            Expr::Repeat(repeat) => {
                let separator = repeat.separator.as_ref().map(&mut inside).unwrap_or_default();
                let round = both(inside(&repeat.body), either(separator, Fields::new()));
                match repeat.min == 0 || repeat.computed.is_some() {
                    true => either(round, Fields::new()),
                    false => round,
                }
            }
            _ => expr.children().map(inside).fold(Fields::new(), both),
        }
    }
}

fn calls(expr: &Expr) -> impl Iterator<Item = RuleId> {
    expr.descendants().filter_map(|part| match part {
        Expr::Call(rule, _) => Some(*rule),
        _ => None,
    })
}

fn outermost_scope<'a>(expr: &'a Expr, program: &'a Program) -> Option<(&'a Tag, &'a Expr)> {
    match expr {
        Expr::Scope(scope, body) => Some((&program.tags[scope.tag.0 as usize], body)),
        _ => expr.children().find_map(|child| outermost_scope(child, program)),
    }
}

/// Whether an expression never matches, since it ends the run.
fn dies(expr: &Expr) -> bool {
    match expr {
        Expr::Die(_) => true,
        Expr::Sequence(_) | Expr::Atomic(_) | Expr::Named(..) | Expr::StandsFor(_) => {
            expr.children().any(dies)
        }
        _ => false,
    }
}

/// The captures of two expressions that both match.
fn both(mut fields: Fields, more: Fields) -> Fields {
    for (key, field) in more {
        let known = fields.entry(key).or_insert(field);
        *known = joined(*known, field, known.count.min(field.count));
    }
    fields
}

/// The captures of two expressions of which one matches.
fn either(mut fields: Fields, mut others: Fields) -> Fields {
    for (key, field) in &mut fields {
        let other = others.remove(key).unwrap_or(Field { count: Count::Optional, ..*field });
        *field = joined(*field, other, field.count.max(other.count));
    }
    for (key, field) in others {
        fields.insert(key, Field { count: field.count.max(Count::Optional), ..field });
    }
    fields
}

fn joined(one: Field, other: Field, count: Count) -> Field {
    Field { count, kind: one.kind.filter(|_| one.kind == other.kind) }
}
