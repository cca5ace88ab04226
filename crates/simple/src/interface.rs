//! How a compiled program meets the world: who starts it, and the types of what crosses over.

use seaway_ir::{Described, Module, Scalar};
use seaway_source::{Diagnostic, Span};

use crate::types::{Shape, Signature, Type, Types, Width};

/// What a module is made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interface {
    /// A host in this process, which uses the [entries](crate::entry).
    Hosted {
        /// Whether each top-level function gets an entry too.
        has_functions: bool,
    },
    /// A program with a `main`.
    Executable,
    /// An object that C code links with.
    Library {
        /// What the names of the functions that manage a context begin with.
        prefix: String,
    },
    /// Only the top-level functions, with no context and no runtime. Each takes an array as an
    /// address and a length.
    Bare,
    /// One such function, which a kernel calls for each packet. The outer variables are exported
    /// data, and `sys.bpf` calls the kernel.
    Kernel {
        /// Its name, unless it is the only one that fits.
        entry: Option<String>,
    },
}

/// A program's graphs, and what is needed to call them.
pub struct Compiled {
    /// The graphs, not yet optimized.
    pub module: Module,
    /// The top-level functions, if the interface offers them.
    pub functions: Vec<Prototype>,
    /// The outer variables, if the interface exports them.
    pub variables: Vec<Described>,
    /// The functions bound with `"C"`.
    pub c_functions: Vec<Prototype>,
    /// The functions bound with `"host"`, in the order of their numbers.
    pub host_functions: Vec<Prototype>,
    /// The type of a result, for each number that [`RESULT_TYPE`](crate::state::RESULT_TYPE) holds.
    pub result_types: Vec<Passed>,
    /// Whether the program asks for the further arguments of its command line.
    pub takes_arguments: bool,
    /// Whether an integer at the start of its command line is `arg`, and not one of those.
    pub takes_number: bool,
    /// What is valid, but probably not what was meant.
    pub warnings: Vec<Diagnostic>,
    pub(crate) types: Types,
}

/// The name and type of a function that is called from outside, or lives there.
#[derive(Clone)]
pub struct Prototype {
    /// Its name.
    pub name: String,
    /// The number of the file that declares it, and where.
    pub place: (usize, Span),
    /// Its parameters.
    pub params: Vec<Passed>,
    /// Its result.
    pub result: Passed,
    /// Its type, as a program would write it.
    pub text: String,
    pub(crate) signature: Signature,
}

/// A type, as far as other languages can make use of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// A number.
    Number(Number),
    /// An array of numbers: the address of its first element, with its length in the word before.
    Array {
        /// What it holds.
        element: Number,
        /// Whether it may be null.
        is_nullable: bool,
        /// Whether the elements may be changed.
        is_writable: bool,
    },
    /// Any other reference.
    Opaque {
        /// Whether it may be null.
        is_nullable: bool,
    },
}

/// A numeric type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// How memory holds it.
    pub scalar: Scalar,
    /// Whether it is only ever 0 or 1.
    pub is_bool: bool,
}

impl Passed {
    pub(crate) fn of(ty: Type, types: &Types) -> Self {
        let number =
            |ty: Type| Number { scalar: ty.scalar(), is_bool: ty.shape == Shape::Int(Width::U1) };
        let Type { is_nullable, is_writable, .. } = ty;
        match ty.shape {
            _ if ty.is_number() => Self::Number(number(ty)),
            Shape::Array(id) if types.element(id).0.is_number() => {
                Self::Array { element: number(types.element(id).0), is_nullable, is_writable }
            }
            _ => Self::Opaque { is_nullable },
        }
    }
}
