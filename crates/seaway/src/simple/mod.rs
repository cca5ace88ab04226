//! The Simple compiler, to embed.
//!
//! A [`Compiler`] makes a [`Program`], which many threads may share. Each runs it in an
//! [`Instance`] of its own, which has the heap and the stack. A [`Trap`] ends a run, not the host.
//!
//! ```
//! use seaway::simple::{Cause, Compiler, Value};
//!
//! let source = r#"
//!     {int -> int} scale = "host";
//!     val pick = { int[~] all, int index -> scale(all[index]); };
//! "#;
//! let compiler = Compiler::new().host_function("scale", |arguments| match arguments {
//!     [Value::Int(n)] => Ok(Value::Int(n * 100)),
//!     _ => Err("expected one integer".into()),
//! });
//! let mut instance = compiler.compile("pick.smp", source)?.instance()?;
//!
//! let numbers = Value::Ints(vec![4, 5, 6]);
//! assert_eq!(instance.call("pick", &[numbers.clone(), 1.into()])?, Value::Int(500));
//! let trap = instance.call("pick", &[numbers, 3.into()]).unwrap_err();
//! assert_eq!((trap.cause(), trap.line()), (Cause::Index, Some(3)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;

pub use compiler::Compiler;
#[doc(inline)]
pub use seaway_simple::embed::{Cause, Function, Instance, Object, Program, Trap, Value};
