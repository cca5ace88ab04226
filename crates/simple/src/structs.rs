//! What is known of a struct: its fields, their defaults and their places in memory.

use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;
use seaway_ir::{Access, AliasClass};

use crate::callable::Method;
use crate::scope::PreviewId;
use crate::token::Name;
use crate::types::Type;
use crate::value::Constant;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StructId(u32);
entity_impl!(StructId, "struct");

#[derive(Default)]
pub(crate) struct Struct {
    pub name: String,
    /// The file that has it, or is to.
    pub file: usize,
    pub first_named_at: usize,
    /// The token at which its definition starts, once that is complete.
    pub defined_at: Option<usize>,
    /// Its definition, if that was found ahead of the parser.
    pub preview: Option<PreviewId>,
    /// Those of its fields. They outlast a definition that is retracted, as guesses name them.
    pub classes: Vec<AliasClass>,
    /// In the order of the source.
    pub fields: Vec<Field>,
    pub members: FxHashMap<Name, Member>,
    /// A multiple of eight, and never zero, so that each object has an address of its own.
    pub bytes: i64,
    /// The word of the context that becomes 1 when the defaults there have been computed.
    pub ready_flag: Option<Access>,
}

#[derive(Clone, Copy)]
pub(crate) enum Member {
    Field(usize),
    Method(Method),
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub name: Name,
    pub ty: Type,
    pub is_fixed: bool,
    pub access: Access,
    pub default: FieldDefault,
}

#[derive(Clone, Copy)]
pub(crate) enum FieldDefault {
    /// A constructor must assign the field.
    Unset,
    Constant(Constant),
    /// It was computed when the struct's body ran, and is kept in the context.
    Kept {
        access: Access,
        is_never_null: bool,
    },
}

impl Struct {
    /// Forgets a definition that rested on a wrong guess.
    pub fn undefine(&mut self) {
        self.defined_at = None;
        self.fields.clear();
        self.members.clear();
    }

    /// Gives the fields their offsets, the widest first so that none needs padding.
    pub fn lay_out(&mut self) {
        let mut offset = 0;
        for size in [8, 4, 2, 1] {
            for field in self.fields.iter_mut().filter(|field| field.access.scalar.bytes() == size)
            {
                field.access.offset = offset as i32;
                offset += size;
            }
        }
        self.bytes = offset.max(1).next_multiple_of(8).into();
    }
}
