//! Finds instructions that an input's own header allows, and the linked module's does not.

use memchr::memmem;
use seaway_source::Span;

use super::resolve::{Names, Owner};
use crate::Result;
use crate::model::{Header, Module, architecture_rank};
use crate::syntax::TokenKind;
use crate::walk::{Event, Statement};

/// Some forms of instructions, and the headers under which there are none.
struct Withdrawal {
    applies: fn(&Header) -> bool,
    opcodes: [&'static [u8]; 2],
    /// The modifier of the forms that remain, if any do.
    unless: Option<&'static [u8]>,
    reason: &'static str,
}

const WITHDRAWALS: [Withdrawal; 2] = [
    Withdrawal {
        applies: |header| {
            header.version >= (6, 4) && architecture_rank(&header.architecture) >= Some((70, 0))
        },
        opcodes: [b"shfl", b"vote"],
        unless: Some(b".sync"),
        reason: "from `.version 6.4` and `sm_70` on it needs `.sync`",
    },
    Withdrawal {
        applies: |header| header.options.iter().any(|option| option == "texmode_independent"),
        opcodes: [b"tex", b"tld4"],
        unless: None,
        reason: "another input's `texmode_independent` gives it other operands",
    },
];

pub fn check(header: &Header, modules: &[&Module], names: &Names) -> Result<()> {
    for withdrawal in WITHDRAWALS.iter().filter(|it| (it.applies)(header)) {
        for (input, module) in modules.iter().enumerate() {
            if !(withdrawal.applies)(module.header()) {
                withdrawal.check(input, module, names)?;
            }
        }
    }
    Ok(())
}

impl Withdrawal {
    fn check(&self, input: usize, module: &Module, names: &Names) -> Result<()> {
        let finders = self.opcodes.map(memmem::Finder::new);
        let owners = module.symbols().map(|symbol| Owner { input, symbol });
        for owner in owners.filter(|&owner| names.provider(module, owner) == owner) {
            let declaration = module.principal(owner.symbol);
            let Some(body) = declaration.function().and_then(|it| it.body) else { continue };
            if finders.iter().all(|finder| finder.find(&module.text[body]).is_none()) {
                continue;
            }
            let mut found = None;
            module.walk(declaration, |event, _| {
                if let Event::Statement(Statement::Instruction, span) = event {
                    found = found.or_else(|| self.opcode_in(module, span));
                }
            })?;
            if let Some(opcode) = found {
                let word = module.text.word(opcode);
                let message = format!("this `{word}` cannot be linked: {}", self.reason);
                return Err(module.text.error(opcode, message));
            }
        }
        Ok(())
    }

    /// The opcode of an instruction, if it is one of the withdrawn forms.
    fn opcode_in(&self, module: &Module, instruction: Span) -> Option<Span> {
        let mut tokens = module.tokens(instruction);
        if tokens.eat(b'@') {
            tokens.eat(b'!');
            tokens.advance();
        }
        let opcode = tokens.advance().span;
        let mut modifiers = std::iter::from_fn(|| tokens.take(TokenKind::Directive));
        let is_withdrawn = self.opcodes.contains(&&module.text[opcode])
            && !modifiers.any(|modifier| Some(&module.text[modifier]) == self.unless);
        is_withdrawn.then_some(opcode)
    }
}
