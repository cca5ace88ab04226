//! What the library's types promise without saying so: a private field could take it away.

use std::fmt::Debug;

use seaway::{Diagnostic, Error, asm, build, grammar, ptx, simple};

const fn is_shared<T: Debug + Send + Sync>() {}
const fn is_sent<T: Debug + Send>() {}
const fn is_error<T: std::error::Error + Send + Sync + 'static>() {}

const _: () = {
    is_error::<Error>();
    is_error::<grammar::MatchError>();
    is_error::<simple::Trap>();
    is_shared::<Diagnostic>();
    is_shared::<(asm::Assembler, asm::Output, asm::Target, asm::Instruction)>();
    is_shared::<asm::Disassembler>();
    is_shared::<(build::Build, build::Artifact)>();
    is_shared::<(grammar::Grammar, grammar::Regex, grammar::LineRegex, grammar::Options)>();
    is_shared::<(grammar::Tree, grammar::Match, grammar::Trace)>();
    is_sent::<(grammar::Matches, grammar::LineMatches)>();
    is_shared::<(ptx::Module, ptx::Symbol, ptx::Call)>();
    is_shared::<(simple::Compiler, simple::Program, simple::Value)>();
    is_sent::<simple::Instance>();
};
