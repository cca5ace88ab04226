//! Running a program in this process: loading it, its instances, and what passes in and out.

mod host;
mod instance;
mod objects;
mod program;
mod trap;
mod value;

pub use instance::Instance;
pub use objects::Object;
pub use program::{Function, Loader, Program};
pub use trap::{Cause, Trap};
pub use value::Value;
