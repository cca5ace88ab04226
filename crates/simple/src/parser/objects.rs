//! Struct definitions, constructors and new arrays.

use seaway_ir::{self as ir, Access, AliasClass, Callee, Node, Scalar};

use super::previews::needed_too_early;
use super::{Parsed, Parser, Role};
use crate::facts::Fact;
use crate::places::{Slot, Step};
use crate::problem::Problem;
use crate::runtime::{TrapKind, array_header};
use crate::scope::{BindingId, Meaning, ScopeId, Variable};
use crate::structs::{Field, FieldDefault, Member, StructId};
use crate::token::{Bracket, Kind};
use crate::types::{Shape, Type};
use crate::value::{Constant, Value};

/// No memory holds an array this long, and the optimizer counts on it.
const TOO_LONG: i64 = 1 << 48;

/// Definitions.
impl Parser<'_> {
    pub(super) fn struct_statement(&mut self) -> Parsed<()> {
        let keyword = self.advance();
        let token = self.at;
        let name = self.name()?;
        let id = self.struct_named(name, token);
        if self.body.enclosures > 0 || matches!(self.body.role, Role::Function(_)) {
            return self.stop(Problem::at(
                keyword,
                "struct declarations can only appear in top level scope",
            ));
        }
        let earlier = self.types.structs[id].defined_at.filter(|&at| at != token);
        if let Some(earlier) = earlier {
            let message = format!("struct '{}' cannot be redefined", self.spelling(name));
            self.report(Problem::at(token, message).note("it is first defined here", earlier));
        }
        self.scoped(Some(id), |parser, scope| {
            parser.enclosed(|parser| parser.braced(false))?;
            if earlier.is_none() {
                if parser.may_define(id, keyword) {
                    parser.define(id, token, scope);
                }
                if parser.body.role == Role::TopLevel {
                    parser.keep_defaults(id, scope);
                    parser.note_functions(id, scope);
                }
            }
            Ok(())
        })?;
        self.end_of_statement()
    }

    fn define(&mut self, id: StructId, token: usize, scope: ScopeId) {
        for binding in self.scopes.scopes[scope].bindings.clone() {
            let name = self.scopes.bindings[binding].name;
            let member = match self.scopes.bindings[binding].meaning {
                Meaning::Variable(variable) => {
                    let access = Access::field(self.next_class(id), variable.ty.scalar(), 0)
                        .with(ir::Facts::TYPED);
                    let default = self.default_of(binding, &variable);
                    let fields = &mut self.types.structs[id].fields;
                    fields.push(Field {
                        name,
                        ty: variable.ty,
                        is_fixed: variable.is_fixed,
                        access,
                        default,
                    });
                    Member::Field(fields.len() - 1)
                }
                Meaning::Method(method) => Member::Method(method),
                _ => continue,
            };
            self.types.structs[id].members.insert(name, member);
        }
        let is_kept = |field: &Field| matches!(field.default, FieldDefault::Kept { .. });
        let ready_flag = self.types.structs[id]
            .fields
            .iter()
            .any(is_kept)
            .then(|| self.reserve_state(Scalar::I64));
        let definition = &mut self.types.structs[id];
        definition.defined_at = Some(token);
        definition.ready_flag = ready_flag;
        definition.lay_out();
    }

    /// The class of memory for a struct's next field.
    fn next_class(&mut self, id: StructId) -> AliasClass {
        let index = self.types.structs[id].fields.len();
        if index == self.types.structs[id].classes.len() {
            let class = self.types.new_class();
            self.types.structs[id].classes.push(class);
        }
        self.types.structs[id].classes[index]
    }

    /// Sees to it that the definition's functions are checked, which may be those of a preview.
    fn note_functions(&mut self, id: StructId, scope: ScopeId) {
        let definition = &self.types.structs[id];
        for &binding in &self.scopes.scopes[scope].bindings {
            let member = definition.members.get(&self.scopes.bindings[binding].name);
            if let Some(&Member::Method(method)) = member {
                self.methods.push(method);
            }
        }
        for field in &definition.fields {
            if let FieldDefault::Constant(Constant::Function(function)) = field.default {
                self.body.uses.push(function);
            }
        }
    }

    fn default_of(&mut self, binding: BindingId, variable: &Variable) -> FieldDefault {
        if let Some(constant) = variable.initial {
            return FieldDefault::Constant(constant);
        }
        if variable.ty.is_unknown() && variable.unset.is_some()
            || !self.body.holds(self.is_assigned(variable))
        {
            return FieldDefault::Unset;
        }
        let is_present = self.load_variable(binding).is_present;
        let is_never_null = self.body.holds(is_present);
        let access = self.reserve_state(variable.ty.scalar());
        if variable.ty.is_reference() {
            self.runtime.layouts.in_context.push(access.offset);
        }
        FieldDefault::Kept { access, is_never_null }
    }

    /// Puts the defaults that are not constants where constructors find them.
    fn keep_defaults(&mut self, id: StructId, scope: ScopeId) {
        let context = self.body.build.context();
        let zero = self.body.build.int(0);
        for field in self.types.structs[id].fields.clone() {
            let Some(binding) = self.scopes.local(scope, field.name) else { continue };
            if self.binding_type(binding) != field.ty {
                self.report(needed_too_early(self.scopes.bindings[binding].declared_at, "field"));
            } else if let FieldDefault::Kept { access, .. } = field.default {
                let value = self.load_variable(binding);
                self.store(access, context, zero, value, field.ty);
            }
        }
        if let Some(flag) = self.types.structs[id].ready_flag {
            let one = self.body.build.int(1);
            self.body.build.store(flag, context, one);
        }
    }
}

/// `new`.
impl Parser<'_> {
    pub(super) fn new_expression(&mut self) -> Parsed<Value> {
        let keyword = self.advance();
        let start = self.at;
        let after_name = start + if self.imported_struct(start).is_some() { 3 } else { 1 };
        let bracket = after_name + usize::from(self.kind(after_name) == Kind::Question);
        if matches!(self.peek(), Kind::Name(_)) && !self.opens(bracket, Bracket::Square) {
            return self.new_object(keyword);
        }
        let element = self.parse_type()?;
        if let (Shape::Array(id), false) = (element.shape, element.is_nullable)
            && self.opens(self.at, Bracket::Curly)
        {
            return self.array_literal(element, id, keyword);
        }
        if !self.opens(self.at, Bracket::Square) {
            let problem = Problem::new(
                start..self.at,
                format!("Cannot allocate a {}", self.types.show(element)),
            );
            return Ok(self.wrong(
                problem.help("`new` takes the name of a struct, or a type and a length in `[]`"),
            ));
        }
        let ty = self.array_type(element, true, start);
        let open = self.advance();
        let length = self.value_expression()?;
        if !length.ty.is_int() && !length.ty.is_unknown() {
            let message =
                format!("Cannot allocate an array with length {}", self.types.show(length.ty));
            self.report(Problem::new(open + 1..self.at, message));
        }
        self.close(Bracket::Square)?;
        self.mark(keyword);
        Ok(self.new_array(ty, element, length.node, keyword))
    }

    pub(super) fn new_array(
        &mut self,
        ty: Type,
        element: Type,
        length: Node,
        token: usize,
    ) -> Value {
        let build = &mut self.body.build;
        let [negative, too_long, header] =
            [i64::MIN, TOO_LONG, array_header(element)].map(|n| build.int(n));
        build.check(TrapKind::Length, length, negative);
        build.check(TrapKind::Memory, length, too_long);
        self.allocate("allocate_array", &[length, header], ty, token)
    }

    fn new_object(&mut self, keyword: usize) -> Parsed<Value> {
        let id = self.struct_type()?;
        let token = self.at - 1;
        if !self.is_defined(id, token) || self.types.structs[id].defined_at > Some(token) {
            if self.opens(self.at, Bracket::Curly) {
                self.at = self.past(self.at);
            }
            let problem = Problem::at(
                token,
                format!("Unknown struct type '{}'", self.types.structs[id].name),
            );
            return Ok(self.wrong(problem.help("a struct must be defined before any `new` of it")));
        }
        self.mark(keyword);
        let fields = self.types.structs[id].fields.clone();
        let values = self.construct(id, &fields, token)?;

        self.mark(keyword);
        let zero = self.body.build.int(0);
        let references = fields.iter().filter(|it| it.ty.is_reference()).map(|it| it.access.offset);
        let ty = Type { is_writable: true, ..Type::of(Shape::Struct(id)) };
        let object = self.allocate_object(self.types.structs[id].bytes, references, ty, keyword);
        for (field, value) in fields.iter().zip(values) {
            if value.bits() != Some(0) {
                self.store(field.access, object.node, zero, value, field.ty);
            }
            if field.ty.is_reference() {
                let slot = Slot { object: &object, class: field.access.class, step: Step::At(0) };
                self.body.places.initialize(slot, self.now(), &value);
            }
        }
        Ok(object)
    }

    /// Runs the constructor, which may be missing, and gives the values of the fields.
    fn construct(&mut self, id: StructId, fields: &[Field], token: usize) -> Parsed<Vec<Value>> {
        // A function can be called before the struct's body has run.
        if let (Some(flag), Role::Function(_)) = (self.types.structs[id].ready_flag, self.body.role)
        {
            let context = self.body.build.context();
            let zero = self.body.build.int(0);
            let is_ready = self.body.build.load(flag, context);
            self.body.build.check(TrapKind::Unset, zero, is_ready);
        }
        self.scoped(None, |parser, _| {
            let declare = |field: &Field| {
                let default = parser.default_value(field);
                parser.declare(field.name, token, field.ty, false, default)
            };
            let variables: Vec<BindingId> = fields.iter().map(declare).collect();
            if parser.opens(parser.at, Bracket::Curly) {
                parser.scoped(None, |parser, _| parser.braced(false))?;
            }
            Ok(variables
                .into_iter()
                .map(|variable| parser.final_value(variable, id, token))
                .collect())
        })
    }

    fn default_value(&mut self, field: &Field) -> Option<Value> {
        match field.default {
            FieldDefault::Unset => None,
            FieldDefault::Constant(constant) => Some(self.constant(constant, field.ty)),
            FieldDefault::Kept { access, is_never_null } => {
                let context = self.body.build.context();
                let zero = self.body.build.int(0);
                let ty = field.ty.nullable(field.ty.is_nullable && !is_never_null);
                Some(self.load(access, context, zero, ty))
            }
        }
    }

    fn final_value(&mut self, binding: BindingId, of: StructId, token: usize) -> Value {
        let Meaning::Variable(variable) = self.scopes.bindings[binding].meaning else {
            return self.unknown();
        };
        let has_no_type = variable.ty.is_unknown() && variable.unset.is_some();
        self.oblige(
            if has_no_type { Fact::Unproven } else { self.is_assigned(&variable) },
            |parser| {
                let name = &parser.types.structs[of].name;
                let field = parser.spelling(parser.scopes.bindings[binding].name);
                let of_type = match has_no_type {
                    true => String::new(),
                    false => format!(" of type {}", parser.types.show(variable.ty)),
                };
                let help = match has_no_type {
                    true => {
                        "a `var` or `val` field needs a default to take its type from".to_owned()
                    }
                    false => {
                        format!("assign it on every path, as in `new {name} {{ {field} = ...; }}`")
                    }
                };
                Problem::at(
                    token,
                    format!(
                        "'{name}' is not fully initialized, field '{field}'{of_type} is not set"
                    ),
                )
                .help(help)
            },
        );
        Value { constant: variable.initial, ..self.load_variable(binding) }
    }

    /// A struct or a closure of so many bytes, with references at these offsets.
    pub(super) fn allocate_object(
        &mut self,
        bytes: i64,
        references: impl Iterator<Item = i32>,
        ty: Type,
        token: usize,
    ) -> Value {
        let header = self.runtime.layouts.header(bytes, references);
        let arguments = [bytes, header].map(|number| self.body.build.int(number));
        self.allocate("allocate", &arguments, ty, token)
    }

    /// Calls an allocator of the runtime, whose last argument is the line to blame.
    fn allocate(&mut self, allocator: &str, arguments: &[Node], ty: Type, token: usize) -> Value {
        let function = self.runtime_function(allocator);
        let line = self.body.build.int(self.tokens.list[token].line.into());
        let results = self.body.build.call(
            Callee::Allocator(function),
            &[arguments, &[line]].concat(),
            &[Type::NULL.nullable(false).in_graph()],
        );
        Value { identity: Some(self.body.places.identity(true)), ..Value::new(results[0], ty) }
    }
}
