//! What the fuzz targets do with an input. Each check panics if it finds a fault.

// The tests' generators are used as they are, and find `Choices` under the name that they ask for.
extern crate self as fastrand;

pub mod builder;
mod choices;
pub mod matcher;
pub mod optimizer;
pub mod readers;

use choices::Choices as Rng;
