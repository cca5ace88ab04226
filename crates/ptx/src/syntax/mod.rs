//! From bytes to tokens, and from tokens to a module's outline.

mod lexer;
mod outline;
mod skim;
mod tokens;
mod variable;

pub use lexer::{Lexer, Token, TokenKind, is_name};
pub(crate) use outline::outline;
pub use tokens::Tokens;
pub use variable::{Declarator, VariableHead, starts_variable};
