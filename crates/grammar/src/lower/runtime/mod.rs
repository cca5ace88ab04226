//! The routines that rules call. They are graph code too, so a compiled grammar needs only the C
//! library, on any machine. Each is built when the first call of it is.

pub mod buffers;
pub mod characters;
pub mod clusters;
pub mod events;
pub mod growth;
mod normal_form;
pub mod numbers;
pub mod results;
pub mod threads;
