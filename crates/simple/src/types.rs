//! Simple's types: what they are, which convert to which, and how memory holds them.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use seaway_ir::{self as ir, AliasClass, Range, Scalar};

use crate::structs::{Struct, StructId};
use crate::token::PRIMITIVES;

/// The size and sign of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    U1,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
}

/// A type, apart from nullness and access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Int(Width),
    Double,
    Single,
    /// That of `null`.
    Null,
    Struct(StructId),
    Array(ElementId),
    Function(SignatureId),
    /// That of a wrong expression, or of a recursive call before any exit has been seen. It suits
    /// every use, so that nothing more is reported.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub shape: Shape,
    pub is_nullable: bool,
    /// The elements of an array that is not writable are not writable either.
    pub is_writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ElementId(u32);
entity_impl!(ElementId, "element");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub params: Vec<Type>,
    pub result: Type,
}

impl Type {
    pub const INT: Self = Self::of(Shape::Int(Width::I64));
    pub const BYTE: Self = Self::of(Shape::Int(Width::U8));
    pub const FLT: Self = Self::of(Shape::Double);
    pub const NULL: Self = Self::of(Shape::Null).nullable(true);
    pub const UNKNOWN: Self = Self::of(Shape::Unknown);

    pub const fn of(shape: Shape) -> Self {
        Self { shape, is_nullable: false, is_writable: false }
    }

    pub const fn nullable(self, is_nullable: bool) -> Self {
        Self { is_nullable, ..self }
    }

    pub fn is_int(self) -> bool {
        matches!(self.shape, Shape::Int(_))
    }

    pub fn is_bool(self) -> bool {
        self.shape == Shape::Int(Width::U1)
    }

    pub fn is_float(self) -> bool {
        matches!(self.shape, Shape::Double | Shape::Single)
    }

    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn is_reference(self) -> bool {
        !self.is_number() && !self.is_unknown()
    }

    pub fn is_unknown(self) -> bool {
        self.shape == Shape::Unknown
    }

    /// The type in which expressions compute with a value of this one.
    pub fn widened(self) -> Self {
        match self.shape {
            Shape::Int(_) => Self::INT,
            Shape::Single => Self::FLT,
            _ => self,
        }
    }

    /// How memory holds a value.
    pub fn scalar(self) -> Scalar {
        match self.shape {
            Shape::Int(Width::U1 | Width::U8) => Scalar::U8,
            Shape::Int(Width::I8) => Scalar::I8,
            Shape::Int(Width::I16) => Scalar::I16,
            Shape::Int(Width::U16) => Scalar::U16,
            Shape::Int(Width::I32) => Scalar::I32,
            Shape::Int(Width::U32) => Scalar::U32,
            Shape::Double => Scalar::F64,
            Shape::Single => Scalar::F32,
            _ => Scalar::I64,
        }
    }

    /// What the graph knows of a value. Outside memory, a single is held as the equal double.
    pub fn in_graph(self) -> ir::Type {
        match self.shape {
            Shape::Int(Width::U1) => ir::Type::int(Range::new(0, 1)),
            _ if self.is_float() => ir::Type::FLOAT,
            _ if self.is_reference() => ir::Type::new(
                ir::Kind::Ref,
                if self.is_nullable { Range::ALL } else { Range::NONZERO },
            ),
            _ => self.scalar().ty(),
        }
    }

    pub fn kind(self) -> ir::Kind {
        match self.shape {
            Shape::Int(_) | Shape::Unknown => ir::Kind::I64,
            Shape::Double | Shape::Single => ir::Kind::F64,
            _ => ir::Kind::Ref,
        }
    }

    /// An access that loads or stores a value of this type.
    pub fn access(self, access: ir::Access) -> ir::Access {
        if self.is_reference() { ir::Access { kind: ir::Kind::Ref, ..access } } else { access }
    }
}

/// The types of one program.
#[derive(Default)]
pub(crate) struct Types {
    pub structs: PrimaryMap<StructId, Struct>,
    elements: PrimaryMap<ElementId, Element>,
    element_ids: FxHashMap<Type, ElementId>,
    signatures: PrimaryMap<SignatureId, Signature>,
    signature_ids: FxHashMap<Signature, SignatureId>,
    class_count: u32,
}

#[derive(Clone, Copy)]
struct Element {
    ty: Type,
    /// The same elements, as a read-only array has them.
    read_only: ElementId,
    class: AliasClass,
}

impl Types {
    /// A class of memory that nothing else is in.
    pub fn new_class(&mut self) -> AliasClass {
        self.class_count += 1;
        AliasClass(AliasClass::FIRST_FREE.0 + self.class_count - 1)
    }

    pub fn array_of(&mut self, element: Type, is_writable: bool) -> Type {
        let id = self.element_id(element);
        let id = if is_writable { id } else { self.elements[id].read_only };
        Type { shape: Shape::Array(id), is_nullable: false, is_writable }
    }

    fn element_id(&mut self, ty: Type) -> ElementId {
        if let Some(&id) = self.element_ids.get(&ty) {
            return id;
        }
        let viewed = self.read_only(ty);
        let (read_only, class) = if viewed == ty {
            (self.elements.next_key(), self.new_class())
        } else {
            let id = self.element_id(viewed);
            (id, self.elements[id].class)
        };
        self.element_ids.insert(ty, self.elements.next_key());
        self.elements.push(Element { ty, read_only, class })
    }

    /// The type of an array's elements, and the class of their memory.
    pub fn element(&self, id: ElementId) -> (Type, AliasClass) {
        (self.elements[id].ty, self.elements[id].class)
    }

    pub fn function(&mut self, signature: Signature) -> Type {
        let id = self
            .signature_ids
            .entry(signature)
            .or_insert_with_key(|new| self.signatures.push(new.clone()));
        Type::of(Shape::Function(*id))
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id]
    }

    pub fn read_only(&self, ty: Type) -> Type {
        let shape = if let Shape::Array(id) = ty.shape {
            Shape::Array(self.elements[id].read_only)
        } else {
            ty.shape
        };
        Type { shape, is_writable: false, ..ty }
    }

    /// Whether a reference can be used as another type as it is, if it is not null.
    pub fn is_view(&self, from: Type, to: Type) -> bool {
        match (from.shape, to.shape) {
            (Shape::Unknown, _) | (_, Shape::Unknown) => true,
            (Shape::Null, _) => to.is_reference(),
            (Shape::Function(from), Shape::Function(to)) => {
                let from = self.signature(from);
                let to = self.signature(to);
                from.params.len() == to.params.len()
                    && (to.params.iter().zip(&from.params))
                        .all(|(&given, &taken)| self.is_subtype(given, taken))
                    && self.is_subtype(from.result, to.result)
            }
            _ if to.is_writable => from.is_writable && from.shape == to.shape,
            _ => self.read_only(from).shape == to.shape,
        }
    }

    /// Whether every value of one type is, as it stands, a value of another.
    pub fn is_subtype(&self, from: Type, to: Type) -> bool {
        match (from.shape, to.shape) {
            (Shape::Int(_), Shape::Int(_)) => to.in_graph().includes(from.in_graph()),
            (Shape::Single, Shape::Double) => true,
            _ => self.is_view(from, to) && (to.is_nullable || !from.is_nullable || to.is_unknown()),
        }
    }

    /// The type of a `?:` with arms of these types.
    pub fn join(&self, a: Type, b: Type) -> Option<Type> {
        let joined = match (a.shape, b.shape) {
            (Shape::Unknown, _) => b,
            (_, Shape::Unknown) => a,
            _ if a.is_int() && b.is_int() => Type::INT,
            _ if a.is_number() && b.is_number() => Type::FLT,
            _ if a.is_number() || b.is_number() => return None,
            _ if self.is_view(a, b) => b,
            _ if self.is_view(b, a) => a,
            _ => Some(self.read_only(a)).filter(|&view| self.is_view(b, view))?,
        };
        Some(joined.nullable(a.is_nullable || b.is_nullable))
    }

    /// A type as a program would write it.
    pub fn show(&self, ty: Type) -> String {
        let text = match ty.shape {
            Shape::Null => return "null".into(),
            Shape::Unknown => return "?".into(),
            Shape::Struct(id) => {
                format!("{}{}", if ty.is_writable { "!" } else { "" }, self.structs[id].name)
            }
            Shape::Array(id) => {
                self.show(self.elements[id].ty) + if ty.is_writable { "[]" } else { "[~]" }
            }
            Shape::Function(id) => {
                let Signature { params, result } = self.signature(id);
                let params: String = params.iter().map(|&param| self.show(param) + " ").collect();
                format!(
                    "{{{params}{}{}}}",
                    if params.is_empty() { "" } else { "-> " },
                    self.show(*result)
                )
            }
            number => PRIMITIVES.iter().find(|row| row.1 == number).map_or("", |row| row.0).into(),
        };
        text + if ty.is_nullable { "?" } else { "" }
    }

    /// How many function types lie within one another in a type's result.
    pub fn depth(&self, ty: Type) -> usize {
        let result = |ty: &Type| match ty.shape {
            Shape::Function(id) => Some(self.signature(id).result),
            _ => None,
        };
        std::iter::successors(Some(ty), result).count()
    }
}
