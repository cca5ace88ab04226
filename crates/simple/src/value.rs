//! The value of an expression: its node in the graph, and all that the front end knows of it.
//!
//! Whether a program is accepted must not depend on the optimizer, so none of this knowledge is
//! read off the graph.

use seaway_ir::Node;

use crate::callable::CallableId;
use crate::facts::Fact;
use crate::places::{Identity, PathUse};
use crate::types::Type;

#[derive(Clone, Copy)]
pub(crate) struct Value {
    pub node: Node,
    /// A number's is `int` or `flt`.
    pub ty: Type,
    pub constant: Option<Constant>,
    /// That it is not null.
    pub is_present: Fact,
    /// Whether it may be meant as 0 or 1. Only warnings go by this.
    pub may_be_truth: bool,
    /// The variable or member that it was read from.
    pub path: Option<PathUse>,
    /// For a truth value: a path that is not null if the value is this true.
    pub proves: Option<(PathUse, bool)>,
    /// Which object it is, if it is a reference.
    pub identity: Option<Identity>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Constant {
    /// The bits of an integer or a float; also null.
    Bits(u64),
    /// An index into the lexer's strings.
    String(u32),
    Function(CallableId),
}

impl Value {
    /// A value of which only the type is known.
    pub fn new(node: Node, ty: Type) -> Self {
        let is_present = if ty.is_nullable { Fact::Unproven } else { Fact::Proven };
        Self {
            node,
            ty: ty.widened(),
            constant: None,
            is_present,
            may_be_truth: ty.is_bool() || ty.is_unknown(),
            path: None,
            proves: None,
            identity: None,
        }
    }

    pub fn bits(&self) -> Option<u64> {
        if let Constant::Bits(bits) = self.constant? { Some(bits) } else { None }
    }

    /// Whether a test of the value always goes one way, and which.
    pub fn truth(&self) -> Option<bool> {
        Some(match self.constant? {
            Constant::Bits(bits) if self.ty.is_float() => f64::from_bits(bits) != 0.0,
            Constant::Bits(bits) => bits != 0,
            _ => true,
        })
    }

    /// The path that a test of the value says is not null, and on which outcome.
    pub fn guard(&self) -> Option<(PathUse, bool)> {
        if self.ty.is_reference() { self.path.map(|path| (path, true)) } else { self.proves }
    }
}
