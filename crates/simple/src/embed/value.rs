//! The values that pass between a host and a program, and how a program's memory holds them.

#![allow(unsafe_code, reason = "arrays are read from and written to the program's heap")]

use crate::{Number, Passed};
use seaway_ir::Scalar;

/// An argument or a result. Numbers are converted as stores convert them, and arrays are copied.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A null reference.
    Null,
    /// Any integer.
    Int(i64),
    /// Any float.
    Float(f64),
    /// An array of `u8`, such as a string.
    Bytes(Vec<u8>),
    /// An array of any other integers.
    Ints(Vec<i64>),
    /// An array of floats.
    Floats(Vec<f64>),
    /// A result of any other type, as `seaway run` prints it. It cannot be an argument.
    Json(String),
    /// A reference that the host [holds](super::Instance::call_and_hold). It is passed as it is.
    Object(super::Object),
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Bytes(text.into())
    }
}

/// A value that has been found to suit a type.
pub(super) enum Encoded {
    /// The bits of a number.
    Word(u64),
    Null,
    /// The elements as memory holds them, and the size of one.
    Array(Vec<u8>, usize),
}

pub(super) fn is_float(number: Number) -> bool {
    matches!(number.scalar, Scalar::F32 | Scalar::F64)
}

impl Value {
    /// The value as one of a type, if it converts to that.
    pub(super) fn encode(&self, ty: Passed) -> Option<Encoded> {
        Some(match (self, ty) {
            (&Self::Int(value), Passed::Number(number)) if !is_float(number) => {
                Encoded::Word(value as u64)
            }
            (&Self::Int(value), Passed::Number(_)) => Encoded::Word((value as f64).to_bits()),
            (Self::Float(value), Passed::Number(number)) if is_float(number) => {
                Encoded::Word(value.to_bits())
            }
            (
                Self::Null,
                Passed::Array { is_nullable: true, .. } | Passed::Opaque { is_nullable: true },
            ) => Encoded::Null,
            (_, Passed::Array { element, .. }) => {
                Encoded::Array(self.elements(element)?, element.scalar.bytes() as usize)
            }
            _ => return None,
        })
    }

    fn elements(&self, element: Number) -> Option<Vec<u8>> {
        let mask = if element.is_bool { 1 } else { -1 };
        Some(match (self, element.scalar) {
            (Self::Bytes(bytes), Scalar::U8) => {
                bytes.iter().map(|byte| byte & mask as u8).collect()
            }
            (Self::Floats(all), Scalar::F32) => {
                all.iter().flat_map(|&x| (x as f32).to_ne_bytes()).collect()
            }
            (Self::Floats(all), Scalar::F64) => all.iter().flat_map(|x| x.to_ne_bytes()).collect(),
            (Self::Ints(all), Scalar::F32 | Scalar::F64) => {
                Self::Floats(all.iter().map(|&n| n as f64).collect()).elements(element)?
            }
            (Self::Ints(all), Scalar::I8 | Scalar::U8) => {
                all.iter().map(|n| (n & mask) as u8).collect()
            }
            (Self::Ints(all), Scalar::I16 | Scalar::U16) => {
                all.iter().flat_map(|&n| (n as u16).to_ne_bytes()).collect()
            }
            (Self::Ints(all), Scalar::I32 | Scalar::U32) => {
                all.iter().flat_map(|&n| (n as u32).to_ne_bytes()).collect()
            }
            (Self::Ints(all), Scalar::I64) => all.iter().flat_map(|n| n.to_ne_bytes()).collect(),
            _ => return None,
        })
    }

    /// The value in a word, unless only the printer can make sense of it.
    ///
    /// # Safety
    ///
    /// If the type is an array, the word must be null or such an array in a live heap.
    pub(super) unsafe fn decode(word: u64, ty: Passed) -> Option<Self> {
        let element = match ty {
            Passed::Number(number) if is_float(number) => {
                return Some(Self::Float(f64::from_bits(word)));
            }
            Passed::Number(_) => return Some(Self::Int(word as i64)),
            _ if word == 0 => return Some(Self::Null),
            Passed::Opaque { .. } => return None,
            Passed::Array { element, .. } => element,
        };
        let start = std::ptr::with_exposed_provenance::<u8>(word as usize);
        let scalar = element.scalar;
        // SAFETY: an array's length stands in the word before its elements.
        let bytes = unsafe {
            std::slice::from_raw_parts(start, start.cast::<usize>().sub(1).read() << scalar.shift())
        };
        let ints =
            |all: &mut dyn Iterator<Item = i64>| Self::Ints(all.map(|n| scalar.wrap(n)).collect());
        Some(match scalar {
            Scalar::U8 if !element.is_bool => Self::Bytes(bytes.into()),
            Scalar::F32 => Self::Floats(chunks(bytes, f32::from_ne_bytes).map(f64::from).collect()),
            Scalar::F64 => Self::Floats(chunks(bytes, f64::from_ne_bytes).collect()),
            Scalar::I8 | Scalar::U8 => ints(&mut bytes.iter().map(|&n| n.into())),
            Scalar::I16 | Scalar::U16 => {
                ints(&mut chunks(bytes, u16::from_ne_bytes).map(i64::from))
            }
            Scalar::I32 | Scalar::U32 => {
                ints(&mut chunks(bytes, u32::from_ne_bytes).map(i64::from))
            }
            _ => ints(&mut chunks(bytes, i64::from_ne_bytes)),
        })
    }
}

fn chunks<const N: usize, T>(bytes: &[u8], read: fn([u8; N]) -> T) -> impl Iterator<Item = T> {
    bytes.as_chunks().0.iter().copied().map(read)
}
