//! The types of exported data, for a loader that lets other programs use it by name.

use crate::{DataId, Scalar};

/// Exported data, with what it holds.
#[derive(Clone, Debug)]
pub struct Described {
    /// The data, whose name is the variable's.
    pub data: DataId,
    /// What it holds.
    pub contents: Contents,
}

/// What some data holds. Each scalar is an integer.
#[derive(Clone, Debug)]
pub enum Contents {
    /// One number.
    Number(Scalar),
    /// So many numbers, with no length before them.
    Array(Scalar, u32),
    /// A struct of this name.
    Struct(String, Vec<Member>),
    /// Nothing: it stands for a hash map of so many 64-bit keys and values, which the loader makes.
    Map(u32),
}

/// A field of a struct.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub scalar: Scalar,
    /// Where it is, in bytes.
    pub offset: u32,
}
