//! Places: variables, fields, elements and lengths, with their null, access and bounds checks.

use seaway_ir::{Access, Node, Op, Position};
use seaway_source::nearest_name;

use super::expressions::Operand;
use super::variables::typeless_field;
use super::{Parsed, Parser};
use crate::places::{PathUse, Slot, Step};
use crate::problem::Problem;
use crate::runtime::TrapKind;
use crate::scope::{BindingId, Meaning};
use crate::structs::{Field, FieldDefault, Member};
use crate::token::{Bracket, Kind, Name};
use crate::types::{Shape, Type};
use crate::value::Value;

/// Something that can be read or assigned, with the token that errors point at. The boxes keep
/// all operands small enough to pass around.
pub(super) enum Place {
    Binding(BindingId, usize),
    Field {
        object: Box<Value>,
        field: Field,
        token: usize,
    },
    Element {
        array: Box<Value>,
        index: Node,
        step: Step,
        ty: Type,
        access: Access,
        token: usize,
    },
    Length {
        array: Box<Value>,
        token: usize,
    },
    /// One about which an error has been reported.
    Unknown,
}

impl Parser<'_> {
    /// `object.name`, with its arguments if it is a method.
    pub(super) fn member(&mut self, object: Value, name: Name, token: usize) -> Parsed<Operand> {
        let text = self.spelling(name);
        self.dereference(&object, text, token);
        let definition = match object.ty.shape {
            Shape::Struct(id) if self.is_defined(id, token) => Some(&self.types.structs[id]),
            _ => None,
        };
        let place = match definition.and_then(|of| Some((of, *of.members.get(&name)?))) {
            Some((of, Member::Field(index))) => {
                let field = of.fields[index];
                if field.ty.is_unknown() && matches!(field.default, FieldDefault::Unset) {
                    self.report(typeless_field(text, token));
                }
                Place::Field { object: Box::new(object), field, token }
            }
            Some((_, Member::Method(method))) => {
                return self.method_call(object, method, token).map(Operand::Value);
            }
            None => self.no_such_member(&object, text, token),
        };
        Ok(Operand::Place(place))
    }

    /// `array[index]`, from the opening bracket on.
    pub(super) fn element(&mut self, array: Value) -> Parsed<Place> {
        let token = self.advance();
        self.dereference(&array, "[]", token);
        let index = self.value_expression()?;
        if !index.ty.is_int() && !index.ty.is_unknown() {
            let message = format!("An index must be an integer, not {}", self.types.show(index.ty));
            self.report(Problem::new(token + 1..self.at, message));
        }
        self.close(Bracket::Square)?;
        let Shape::Array(id) = array.ty.shape else {
            return Ok(self.no_such_member(&array, "[]", token));
        };
        let (ty, class) = self.types.element(id);
        let step =
            index.bits().map(Step::At).or(index.path.map(Step::Indexed)).unwrap_or(Step::Anywhere);
        Ok(Place::Element {
            array: Box::new(array),
            index: index.node,
            step,
            ty,
            access: Access::element(class, ty.scalar()),
            token,
        })
    }

    pub(super) fn length(&mut self, array: Value, token: usize) -> Place {
        self.dereference(&array, "#", token);
        match array.ty.shape {
            Shape::Array(_) => Place::Length { array: Box::new(array), token },
            _ => self.no_such_member(&array, "#", token),
        }
    }

    pub(super) fn place_type(&self, place: &Place) -> Type {
        match *place {
            Place::Binding(id, _) => self.binding_type(id),
            Place::Field { field: Field { ty, .. }, .. } | Place::Element { ty, .. } => ty,
            Place::Length { .. } | Place::Unknown => Type::UNKNOWN,
        }
    }

    /// The path of a variable, so that `while (p = p.next)` tests it.
    pub(super) fn path_of(&self, place: &Place) -> Option<PathUse> {
        let &Place::Binding(id, _) = place else { return None };
        match self.scopes.bindings[id].meaning {
            Meaning::Variable(variable) if variable.owner == self.body.number => {
                Some(self.body.places.current(variable.path))
            }
            _ => {
                let own = self.body.outer.get(&self.scopes.bindings[id].declared_at)?;
                self.path_of(&Place::Binding(*own, 0))
            }
        }
    }

    pub(super) fn read(&mut self, place: &Place) -> Value {
        let (object, index, step, ty, access) = match *place {
            Place::Binding(id, token) => return self.read_binding(id, token),
            Place::Length { ref array, .. } => return Value::new(self.length_of(array), Type::INT),
            Place::Unknown => return self.unknown(),
            Place::Field { ref object, field, .. } => {
                (object, self.body.build.int(0), Step::At(0), field.ty, field.access)
            }
            Place::Element { ref array, index, step, ty, access, token } => {
                self.check_index(array, index, token);
                (array, index, step, ty, access)
            }
        };
        let ty = if object.ty.is_writable { ty } else { self.types.read_only(ty) };
        let mut value = self.load(access, object.node, index, ty);
        if ty.is_reference() {
            self.body.places.load(
                Slot { object, class: access.class, step },
                self.now(),
                &mut value,
            );
        }
        value
    }

    /// Stores a value that has been converted to the place's type. `++` and `--` are steps.
    pub(super) fn write(&mut self, place: &Place, value: Value, is_step: bool) {
        let (object, index, step, ty, access) = match *place {
            Place::Binding(id, token) => return self.write_binding(id, token, value),
            Place::Length { token, .. } => {
                return self.report(Problem::at(token, "Cannot modify final field '#'"));
            }
            Place::Unknown => return,
            Place::Field { ref object, field, token } => {
                let name = self.spelling(field.name);
                if field.is_fixed {
                    let phrase =
                        if is_step { "Cannot reassign final" } else { "Cannot modify final field" };
                    let help = format!(
                        "declare the field as `!{name}` to assign it outside a constructor"
                    );
                    return self
                        .report(Problem::at(token, format!("{phrase} '{name}'")).help(help));
                }
                self.check_writable(object, name, token);
                (object, self.body.build.int(0), Step::At(0), field.ty, field.access)
            }
            Place::Element { ref array, index, step, ty, access, token } => {
                self.check_writable(array, "[]", token);
                self.check_index(array, index, token);
                (array, index, step, ty, access)
            }
        };
        self.store(access, object.node, index, value, ty);
        if ty.is_reference() {
            self.body.stores.insert(access.class);
            self.body.places.store(Slot { object, class: access.class, step }, self.now(), &value);
        }
    }

    pub(super) fn load(&mut self, access: Access, base: Node, index: Node, ty: Type) -> Value {
        let build = &mut self.body.build;
        let node = build.load_indexed(ty.access(access), base, index);
        if ty.shape == Shape::Single {
            return Value::new(build.op(Op::Widen, &[node]), ty);
        }
        build.assume_loaded(node, ty.in_graph());
        Value::new(node, ty)
    }

    pub(super) fn store(
        &mut self,
        access: Access,
        base: Node,
        index: Node,
        value: Value,
        ty: Type,
    ) {
        let build = &mut self.body.build;
        let node = if ty.shape == Shape::Single {
            build.op(Op::Narrow, &[value.node])
        } else {
            value.node
        };
        build.store_indexed(ty.access(access), base, index, node);
    }

    fn length_of(&mut self, array: &Value) -> Node {
        match array.constant {
            Some(crate::value::Constant::String(index)) => {
                self.body.build.int(self.tokens.strings[index as usize].len() as i64)
            }
            _ => self.body.build.load(crate::runtime::LENGTH, array.node),
        }
    }

    fn check_index(&mut self, array: &Value, index: Node, token: usize) {
        self.mark(token);
        let length = self.length_of(array);
        if self.options.keeps_journal && !self.is_in_runtime(token) {
            self.name_check(token);
        }
        self.body.build.check(TrapKind::Index, index, length);
    }

    /// Tells the viewer what the index after a `[` must satisfy. A column of its own tells the check
    /// from others on its line.
    fn name_check(&mut self, open: usize) {
        let is_part = |&at: &usize| matches!(self.kind(at), Kind::Name(_) | Kind::Dot);
        let is_joined = |at: usize| {
            at + 1 == open || self.kind(at) == Kind::Dot || self.kind(at + 1) == Kind::Dot
        };
        let first =
            (0..open).rev().take_while(|at| is_part(at) && is_joined(*at)).last().unwrap_or(open);
        let source = self.files[self.file_at(open)].source.text();
        let between = |from: usize, to: usize| {
            let [start, end] = [from, to].map(|at| self.tokens.list[at].span.start as usize);
            source.get(start..end).unwrap_or_default().trim()
        };
        let array = if first == open { "…" } else { between(first, open) };
        let condition = format!("{} < {array}#", between(open + 1, self.past(open) - 1));
        let position = Position {
            column: 1 + (open % usize::from(u16::MAX)) as u16,
            ..self.position_of(open)
        };
        self.module.conditions.insert(position, condition);
        self.body.build.set_position(position);
    }

    fn check_writable(&mut self, object: &Value, member: &str, token: usize) {
        if !object.ty.is_writable {
            let help =
                format!("the reference has the read-only type {}", self.types.show(object.ty));
            self.report(
                Problem::at(token, format!("Cannot modify final field '{member}'")).help(help),
            );
        }
    }

    fn dereference(&mut self, object: &Value, member: &str, token: usize) {
        self.oblige(object.is_present, |_| {
            might_be_null(member, token).help("test the reference for null first")
        });
    }

    fn no_such_member(&mut self, object: &Value, member: &str, token: usize) -> Place {
        let shown = self.types.show(object.ty);
        let unknown = Problem::at(token, format!("Accessing unknown field '{member}' of {shown}"));
        let problem = match object.ty.shape {
            Shape::Unknown => return Place::Unknown,
            Shape::Null => might_be_null(member, token).help("its type holds nothing but null"),
            Shape::Struct(_) if self.circular_uses.contains(&token) => {
                unknown.help("a struct's members cannot be used in its own defaults")
            }
            _ if object.ty.is_number() => {
                Problem::at(token, format!("Expected reference, but found {shown}"))
            }
            Shape::Struct(id) if self.types.structs[id].defined_at.is_none() => {
                unknown.help("the struct is not defined yet")
            }
            Shape::Struct(id) => {
                let names = self.types.structs[id].members.keys().map(|&name| self.spelling(name));
                Problem {
                    help: nearest_name(member, names).map(|name| format!("did you mean '{name}'?")),
                    ..unknown
                }
            }
            Shape::Array(_) => unknown.help("an array has only its elements and its length, `#`"),
            _ => unknown,
        };
        self.report(problem);
        Place::Unknown
    }
}

fn might_be_null(member: &str, token: usize) -> Problem {
    Problem::at(token, format!("Might be null accessing '{member}'"))
}
