//! Functions: their parameters, blocks and instructions.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;
use seaway_ir::Kind::{self as Type, I32, I64};
use seaway_ir::{AbiType, Arity, Position, Signature};
use seaway_source::Span;

use super::{MAX_SIZE, Parsed, Parser, shown, twice};
use crate::instructions::{Operation, letter};
use crate::lexer::{Kind, Token};
use crate::syntax::{
    Action, Block, BlockId, Definition, Function, Instruction, Jump, Linkage, Operand, Phi, Place,
    Temporary, TemporaryId, Value,
};
use crate::{MAX_PROBLEMS, Problem};

struct Body<'a, 'p, 'b> {
    parser: &'b mut Parser<'a, 'p>,
    function: Function<'a>,
    temporaries: FxHashMap<&'a [u8], TemporaryId>,
    labels: FxHashMap<&'a [u8], BlockId>,
    /// The block that has begun and not ended.
    current: Option<BlockId>,
    stated: Position,
}

impl Parser<'_, '_> {
    pub(super) fn function(&mut self, linkage: Linkage) -> Parsed<()> {
        let place = Place { line: self.token.line, stated: Position::default() };
        let mut signature = Signature::default();
        if self.token.kind != Kind::Global {
            signature.results.push(self.abi_type()?);
        }
        let function = Function {
            name: self.define_global(Definition::Function)?,
            linkage,
            place,
            signature,
            params: Vec::new(),
            temporaries: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            instructions: Vec::new(),
            operands: Vec::new(),
            calls: Vec::new(),
        };
        let (temporaries, labels) = Default::default();
        Body { parser: self, function, temporaries, labels, current: None, stated: place.stated }
            .parse()
    }
}

impl<'a> Body<'a, '_, '_> {
    fn parse(mut self) -> Parsed<()> {
        let known_problems = self.parser.problems.len();
        let mut signature = std::mem::take(&mut self.function.signature);
        self.list(&mut signature, Self::param)?;
        self.function.signature = signature;
        self.parser.skip_newlines();
        self.parser.expect_mark('{')?;
        while self.parser.skip_newlines().kind != Kind::Mark(b'}') {
            if self.parser.token.kind == Kind::End || self.parser.problems.len() >= MAX_PROBLEMS {
                return Err(self.parser.expected("`}`"));
            }
            if let Err(problem) = self.line() {
                self.parser.problems.push(problem);
                self.parser.skip_line();
            }
        }
        let at = self.parser.advance().at;
        // What a faulty line would have defined would be missed all over.
        if self.parser.problems.len() > known_problems {
            return Ok(());
        }
        if self.current.is_some() || self.function.blocks.is_empty() {
            return Err(Problem::new(at, "a function ends with `ret`, `jmp`, `jnz` or `hlt`"));
        }
        self.parser.unit.functions.push(self.function);
        Ok(())
    }

    /// Parameters or arguments in their brackets.
    fn list(
        &mut self,
        signature: &mut Signature,
        item: fn(&mut Self, Type, Arity) -> Parsed<()>,
    ) -> Parsed<()> {
        self.parser.expect_mark('(')?;
        while self.parser.token.kind != Kind::Mark(b')') {
            let at = self.parser.token.at;
            if signature.arity == Arity::Fixed && self.parser.take(Kind::Dots) {
                signature.arity = Arity::Variadic(signature.params.len() as u32);
            } else {
                let passed = if self.parser.take_word("env") {
                    AbiType::Environment
                } else {
                    self.parser.abi_type()?
                };
                if passed == AbiType::Environment && signature.params.contains(&passed) {
                    return Err(Problem::new(at, "there can be only one `env`"));
                }
                signature.params.push(passed);
                item(self, passed.kind(), signature.arity)?;
            }
            if !self.parser.take(Kind::Mark(b',')) {
                break;
            }
        }
        self.parser.expect_mark(')')
    }

    fn param(&mut self, kind: Type, arity: Arity) -> Parsed<()> {
        let name = self.parser.expect(Kind::Temporary, "a parameter's name")?;
        if arity != Arity::Fixed {
            return Err(Problem::new(name.at, "no parameter can follow `...`"));
        }
        if self.temporaries.contains_key(name.text) {
            return Err(twice(name));
        }
        let param = self.assign(name, kind, Some(BlockId::new(0)))?;
        self.function.params.push(param);
        Ok(())
    }

    fn line(&mut self) -> Parsed<()> {
        let first = self.parser.token;
        let place = Place { line: first.line, stated: self.stated };
        match (first.kind, self.current) {
            (Kind::Label, _) => self.begin_block(place)?,
            (_, None) => return Err(self.parser.expected("a label")),
            (Kind::Temporary, Some(block)) => self.assignment(block, place)?,
            (Kind::Word, _) => match first.text {
                b"jmp" | b"jnz" | b"ret" | b"hlt" => {
                    let jump = self.jump();
                    self.end_block(*jump.as_ref().unwrap_or(&Jump::Halt), place);
                    jump?;
                }
                b"dbgloc" => self.debug_location()?,
                b"nop" => _ = self.parser.advance(),
                _ => self.instruction(None, place)?,
            },
            _ => return Err(self.parser.expected("a label, an instruction or a jump")),
        }
        self.parser.expect(Kind::Newline, "the end of the line").map(drop)
    }

    fn begin_block(&mut self, place: Place) -> Parsed<()> {
        let name = self.parser.token;
        let block = self.label()?;
        self.end_block(Jump::Goto(block), place);
        self.current = Some(block);
        let start = self.function.instructions.len();
        let block = &mut self.function.blocks[block];
        block.instructions = start..start;
        if block.jump.is_some() { Err(twice(name)) } else { Ok(()) }
    }

    fn end_block(&mut self, jump: Jump, place: Place) {
        if let Some(block) = self.current.take() {
            let block = &mut self.function.blocks[block];
            block.instructions.end = self.function.instructions.len();
            block.jump = Some((jump, place));
        }
    }

    fn label(&mut self) -> Parsed<BlockId> {
        let Token { text: name, at, .. } = self.parser.expect(Kind::Label, "a label")?;
        let block = Block { name, first_use: at, phis: Vec::new(), instructions: 0..0, jump: None };
        Ok(*self.labels.entry(name).or_insert_with(|| self.function.blocks.push(block)))
    }

    fn target(&mut self) -> Parsed<BlockId> {
        let at = self.parser.token.at;
        let block = self.label()?;
        if block.index() == 0 {
            Err(Problem::new(at, "nothing can jump to the first block"))
        } else {
            Ok(block)
        }
    }

    fn jump(&mut self) -> Parsed<Jump> {
        let result = self.function.signature.results.first().copied();
        Ok(match (self.parser.advance().text, result) {
            (b"jmp", _) => Jump::Goto(self.target()?),
            (b"jnz", _) => {
                let condition = self.operand(I32, self.current)?;
                self.parser.expect_mark(',')?;
                let then = self.target()?;
                self.parser.expect_mark(',')?;
                Jump::Branch(condition, then, self.target()?)
            }
            (b"ret", _) if self.parser.token.kind == Kind::Newline => Jump::Return(None),
            (b"ret", Some(result)) => {
                Jump::Return(Some(self.operand(result.kind(), self.current)?))
            }
            (b"ret", None) => {
                return Err(Problem::new(self.parser.token.at, "this function has no result"));
            }
            _ => Jump::Halt,
        })
    }

    fn debug_location(&mut self) -> Parsed<()> {
        self.parser.advance();
        let line = self.parser.bounded("a line", MAX_SIZE)? as u32;
        let column = if self.parser.take(Kind::Mark(b',')) {
            self.parser.bounded("a column", MAX_SIZE)?
        } else {
            0
        };
        self.stated =
            Position { file: self.parser.file, line, column: column.try_into().unwrap_or(0) };
        if self.function.place.stated.line == 0 {
            self.function.place.stated = self.stated;
        }
        Ok(())
    }

    fn assignment(&mut self, block: BlockId, place: Place) -> Parsed<()> {
        let name = self.parser.advance();
        self.parser.expect_mark('=')?;
        let at = self.parser.token.at;
        let passed = self.parser.abi_type()?;
        if self.parser.token.text != b"call" && !matches!(passed, AbiType::Value(_)) {
            return Err(Problem::new(at, "only a call's result can have this type"));
        }
        if self.parser.token.text == b"phi" {
            return self.phi(block, name, passed.kind());
        }
        self.instruction(Some((name, passed)), place)
    }

    fn phi(&mut self, block: BlockId, name: Token<'a>, kind: Type) -> Parsed<()> {
        let at = self.parser.advance().at;
        if block.index() == 0
            || self.function.blocks[block].instructions.start < self.function.instructions.len()
        {
            return Err(Problem::new(
                at,
                "a `phi` comes first in its block, which is not the function's first",
            ));
        }
        let mut inputs = Vec::new();
        while self.parser.token.kind != Kind::Newline {
            if !inputs.is_empty() {
                self.parser.expect_mark(',')?;
            }
            let from = self.label()?;
            inputs.push((from, self.operand(kind, Some(from))?));
        }
        let result = self.assign(name, kind, Some(block))?;
        self.function.blocks[block].phis.push(Phi { result, kind, at, inputs });
        Ok(())
    }

    fn instruction(&mut self, result: Option<(Token<'a>, AbiType)>, place: Place) -> Parsed<()> {
        let name = self.parser.expect(Kind::Word, "an instruction")?;
        let start = self.function.operands.len() as u32;
        let action = match name.text {
            b"call" => self.call(result.map(|(_, passed)| passed))?,
            _ => Action::Compute(self.operation(name, result.map(|(_, passed)| passed.kind()))?),
        };
        let result = match result {
            Some((name, passed)) => {
                Some((self.assign(name, passed.kind(), self.current)?, passed.kind()))
            }
            None => None,
        };
        let operands = start..self.function.operands.len() as u32;
        self.function.instructions.push(Instruction { action, result, operands, place });
        Ok(())
    }

    fn call(&mut self, result: Option<AbiType>) -> Parsed<Action> {
        let mut signature =
            Signature { results: result.into_iter().collect(), ..Signature::default() };
        self.push_operand(I64)?;
        self.list(&mut signature, |body, kind, _| body.push_operand(kind).map(drop))?;
        self.function.calls.push(signature);
        Ok(Action::Call(self.function.calls.len() as u32 - 1))
    }

    fn operation(&mut self, name: Token<'_>, result: Option<Type>) -> Parsed<Operation> {
        let fault = |what: &str| Problem::new(name.at, format!("`{}` {what}", shown(name.text)));
        let operation =
            Operation::named(name.text).ok_or_else(|| fault("is not an instruction"))?;
        let kinds = operation.operands(result).ok_or_else(|| match result {
            Some(kind) => fault(&format!("has no result of type `{}`", letter(kind))),
            None => fault("needs a temporary for its result"),
        })?;
        let mut last = Value::Bits(0);
        for (at, &kind) in kinds.iter().enumerate() {
            if at > 0 {
                self.parser.expect_mark(',')?;
            }
            last = self.push_operand(kind)?;
        }
        match (operation, last) {
            (Operation::Blit, Value::Bits(0..=MAX_SIZE)) => Ok(operation),
            (Operation::Blit, _) => Err(fault("needs a constant size below 2 GiB")),
            (Operation::Alloc(_), Value::Bits(size)) if size > MAX_SIZE => {
                Err(fault("needs a size below 2 GiB"))
            }
            (Operation::VaStart, _) if self.function.signature.arity == Arity::Fixed => {
                Err(fault("needs a function with `...`"))
            }
            _ => Ok(operation),
        }
    }

    fn push_operand(&mut self, kind: Type) -> Parsed<Value> {
        let operand = self.operand(kind, self.current)?;
        self.function.operands.push(operand);
        Ok(operand.value)
    }

    /// A value that is used in a block.
    fn operand(&mut self, kind: Type, block: Option<BlockId>) -> Parsed<Operand> {
        let first = self.parser.token;
        let mut at: Span = first.at;
        let value = match first.kind {
            Kind::Temporary => {
                self.parser.advance();
                let id = self.temporary(first);
                let temporary = &mut self.function.temporaries[id];
                temporary.is_known = true;
                temporary.home =
                    temporary.home.filter(|&home| Some(home) == block || home.index() == 0);
                Value::Temporary(id)
            }
            Kind::Integer | Kind::Float => Value::Bits(self.parser.number()?),
            Kind::Global | Kind::Word => {
                // Every global that another file may define is reached through the linker's table.
                let mut is_thread_local = false;
                while matches!(self.parser.token.text, b"extern" | b"thread") {
                    is_thread_local |= self.parser.advance().text == b"thread";
                }
                if self.parser.token.kind != Kind::Global {
                    return Err(self.parser.expected("a value"));
                }
                at = self.parser.token.at;
                let global = self.parser.global()?;
                if is_thread_local { Value::ThreadAddress(global) } else { Value::Address(global) }
            }
            _ => return Err(self.parser.expected("a value")),
        };
        Ok(Operand { value, kind, at })
    }

    fn temporary(&mut self, name: Token<'a>) -> TemporaryId {
        let new = Temporary { name: name.text, kind: None, home: None, is_known: false };
        *self.temporaries.entry(name.text).or_insert_with(|| self.function.temporaries.push(new))
    }

    /// One that is assigned both a word and a long is a word.
    fn assign(
        &mut self,
        name: Token<'a>,
        kind: Type,
        block: Option<BlockId>,
    ) -> Parsed<TemporaryId> {
        let id = self.temporary(name);
        let temporary = &mut self.function.temporaries[id];
        temporary.home = block.filter(|_| !std::mem::replace(&mut temporary.is_known, true));
        temporary.kind = match temporary.kind {
            Some(earlier) if earlier.is_int() && kind.is_int() && earlier != kind => Some(I32),
            Some(earlier) if earlier != kind => {
                let message =
                    format!("`{}` has the type `{}` elsewhere", shown(name.text), letter(earlier));
                return Err(Problem::new(name.at, message));
            }
            _ => Some(kind),
        };
        Ok(id)
    }
}
