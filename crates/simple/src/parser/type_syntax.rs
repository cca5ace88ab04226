//! Types, as they are written.

use rustc_hash::FxHashSet;
use seaway_source::nearest_name;

use super::habits::help_for_type;
use super::{Parsed, Parser};
use crate::problem::{MAX_ERRORS, Problem, Sort};
use crate::structs::{Struct, StructId};
use crate::token::{Bracket, Keyword, Kind, Name, PRIMITIVES};
use crate::types::{Shape, Signature, Type};

/// How many array and function types may lie within one another.
pub(super) const MAX_TYPE_NESTING: usize = 100;

/// A struct's name without that of its file.
fn own_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Parser<'_> {
    pub(super) fn parse_type(&mut self) -> Parsed<Type> {
        self.type_within(0)
    }

    /// The struct of a name in the file of a token. It may be defined later or never.
    pub(super) fn struct_named(&mut self, name: Name, token: usize) -> StructId {
        self.struct_in(self.file_at(token), name, token)
    }

    /// Parses `Name`, `b.Name` or `sys.bpf.Map`.
    pub(super) fn struct_type(&mut self) -> Parsed<StructId> {
        if let Some(end) = self.past_map_type(self.at) {
            self.at = end;
            return Ok(self.map_type());
        }
        let Some((file, name)) = self.imported_struct(self.at) else {
            let name = self.name()?;
            return Ok(self.struct_named(name, self.at - 1));
        };
        self.at += 3;
        self.refuse_private(name, self.at - 1);
        Ok(self.struct_in(file, name, self.at - 1))
    }

    fn struct_in(&mut self, file: usize, name: Name, token: usize) -> StructId {
        let id = self.struct_names.get(&(file, name)).copied().unwrap_or_else(|| {
            let text = self.full_name(name, self.files[file].tokens.start);
            let new = Struct { name: text, file, first_named_at: token, ..Struct::default() };
            *self.struct_names.entry((file, name)).or_insert(self.types.structs.push(new))
        });
        let first = &mut self.types.structs[id].first_named_at;
        *first = token.min(*first);
        id
    }

    /// A problem for each wanted type that is defined nowhere. Such a name is a valid reference to
    /// a struct, but more often a mistake.
    pub(super) fn unknown_types(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Problem> {
        let mut unknown: Vec<&Struct> = self.types.structs.values().collect();
        unknown.retain(|of| of.defined_at.is_none() && is_wanted(own_name(&of.name)));
        if unknown.is_empty() {
            return Vec::new();
        }
        // A syntax error may have kept the parser from a definition.
        let definition = |at| match (self.kind(at), self.kind(at + 1)) {
            (Kind::Keyword(Keyword::Struct), Kind::Name(name)) => Some(self.spelling(name)),
            _ => None,
        };
        let defined: FxHashSet<&str> =
            (0..self.runtime.first_token).filter_map(definition).collect();
        unknown.retain(|of| {
            let mut own = self.files[of.file].tokens.clone().filter_map(definition);
            !defined.contains(own_name(&of.name)) || !own.any(|name| name == own_name(&of.name))
        });
        let problem = |Struct { name, first_named_at, .. }: &Struct| {
            let name = own_name(name);
            let help = match (help_for_type(name), nearest_name(name, defined.iter().copied())) {
                (Some(help), _) => help.to_owned(),
                (_, Some(nearest)) if nearest == name => {
                    format!("for another file's struct, import that and write `file.{name}`")
                }
                (_, Some(nearest)) => format!("did you mean '{nearest}'?"),
                _ => format!(
                    "numbers are `int`, `flt`, `bool`, `i8` to `i64`, `u8` to `u32` and `f32`, and \
                     text is `u8[~]`; for a pointer of C's, define `struct {name} {{}};`"
                ),
            };
            let problem = Problem::at(*first_named_at, format!("Unknown type '{name}'"));
            Problem { sort: Sort::UnknownType, ..problem.help(help) }
        };
        unknown.into_iter().take(MAX_ERRORS).map(problem).collect()
    }

    /// The unknown types that these errors show, and so are likely to have caused.
    pub(super) fn unknown_types_behind(&self, errors: &[Problem]) -> Vec<Problem> {
        let is_gap = |next: char| !next.is_ascii_alphanumeric() && next != '_' && next != '\'';
        let shown: FxHashSet<&str> =
            errors.iter().flat_map(|error| error.message.split(is_gap)).collect();
        self.unknown_types(|name| shown.contains(name))
    }

    /// The array of an element type that was written from `start` on.
    pub(super) fn array_type(&mut self, element: Type, is_writable: bool, start: usize) -> Type {
        if element.is_reference() && !element.is_nullable {
            let shown = self.types.show(element);
            let message =
                format!("Arrays of reference types must always be nullable, but {shown} is not");
            let help = format!("elements start as null, so write `{shown}?`");
            self.report(Problem::new(start..self.at, message).help(help));
        }
        self.types.array_of(element.nullable(element.is_reference()), is_writable)
    }

    fn type_within(&mut self, mut depth: usize) -> Parsed<Type> {
        let start = self.at;
        self.check_type_depth(depth)?;
        let mut ty = self.base_type(depth)?;
        loop {
            if let Some((end, is_writable)) = self.past_array_suffix(self.at) {
                depth += 1;
                self.check_type_depth(depth)?;
                ty = self.array_type(ty, is_writable, start);
                self.at = end;
            } else if self.eat(Kind::Question) {
                if ty.is_number() || ty.is_nullable {
                    let reason =
                        if ty.is_number() { "cannot be null" } else { "already allows null" };
                    self.report(Problem::new(
                        start..self.at,
                        format!("Type {} {reason}", self.types.show(ty)),
                    ));
                }
                ty = ty.nullable(ty.is_reference());
            } else {
                return Ok(ty);
            }
        }
    }

    fn base_type(&mut self, depth: usize) -> Parsed<Type> {
        if self.eat_open(Bracket::Curly) {
            return self.function_type(depth + 1);
        }
        let start = self.at;
        let is_writable = self.peek() == Kind::Bang;
        self.at = self.past_mark(start);
        let ty = match self.peek() {
            Kind::Name(_) => {
                return Ok(Type { is_writable, ..Type::of(Shape::Struct(self.struct_type()?)) });
            }
            Kind::Primitive(row) => Type::of(PRIMITIVES[usize::from(row)].1),
            _ => return self.unexpected("a type"),
        };
        if self.advance() != start {
            let problem = Problem::at(start, "A number takes no access mark");
            self.report(
                problem.help("the mark of a binding stands before its name, as in `int ~x`"),
            );
        }
        Ok(ty)
    }

    fn function_type(&mut self, depth: usize) -> Parsed<Type> {
        let mut params = Vec::new();
        let mut result = self.type_within(depth)?;
        if !self.eat(Kind::Close(Bracket::Curly)) {
            params.push(result);
            while !self.eat(Kind::Arrow) {
                params.push(self.type_within(depth)?);
            }
            result = self.type_within(depth)?;
            self.close(Bracket::Curly)?;
        }
        Ok(self.types.function(Signature { params, result }))
    }

    fn check_type_depth(&mut self, depth: usize) -> Parsed<()> {
        if depth <= MAX_TYPE_NESTING {
            return Ok(());
        }
        self.stop(Problem::at(
            self.at,
            format!("The type is nested more than {MAX_TYPE_NESTING} levels deep"),
        ))
    }
}
