//! The builder of one function: how a step is recorded, and how the first mistake is kept.

mod calls;
mod flow;
mod memory;
mod values;

use cranelift_entity::EntityRef;
use seaway_ir::{Kind, Position};
use seaway_source::{Diagnostic, Span};

use crate::body::{Action, BlockId, BlockInfo, Body, Step, StepId};
use crate::check::check;
use crate::handles::Owner;
use crate::{Checks, Error, Function, Module, Signature, Source, Type, Value, require};

/// Builds the body of a function, one step at a time, at the end of the current block.
///
/// No step fails by itself. The first mistake is kept, and [`finish`](Self::finish) gives it with
/// the function's name, the step's number and its position.
#[derive(Debug)]
#[must_use = "the function is defined by `finish`"]
pub struct FunctionBuilder<'a> {
    module: &'a mut Module,
    owner: Owner,
    /// The function's index, unless it is not the module's.
    index: Option<usize>,
    signature: Signature,
    body: Body,
    block: BlockId,
    position: Position,
    error: Option<Error>,
}

/// What a step does, and the kind of its value if it has one.
type Made = Checks<(Action, Option<Kind>)>;

impl<'a> FunctionBuilder<'a> {
    pub(crate) fn new(module: &'a mut Module, function: Function) -> Self {
        let index = function.index_in(module.owner);
        let declared = index.as_ref().ok().map(|&index| &module.functions[index]);
        let mut body = Body::default();
        body.steps.reserve(128);
        body.operands.reserve(128);
        body.blocks.reserve(16);
        body.successors.reserve(32);
        Self {
            owner: Owner::new(),
            signature: declared.map_or(Signature::new([], None), |it| it.ty.clone()),
            block: body.blocks.push(BlockInfo::default()),
            body,
            position: Position::default(),
            error: index.as_ref().err().map(Error::plain),
            index: index.ok(),
            module,
        }
    }

    /// Checks the function, and makes it the module's. After an error it can be defined anew.
    pub fn finish(mut self) -> Result<(), Error> {
        let Some(index) = self.index.filter(|_| self.error.is_none()) else {
            return self.error.map_or(Ok(()), Err);
        };
        let awaited =
            self.module.functions[index].awaits_definition().map_err(|reason| (None, reason));
        self.body.order = awaited.and_then(|()| check(&self.body)).map_err(|(step, reason)| {
            let position = step.map_or(self.body.position, |step| self.body.steps[step].position);
            let step = step.map(|step| (step, self.body.steps[step].name));
            self.worded(step, position, &reason)
        })?;
        self.module.functions[index].definition = Some(self.body);
        Ok(())
    }

    /// The module, for what turns out to be needed on the way: a string, an import, a closure.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// Says which byte of a source the next steps are for.
    pub fn position(&mut self, source: Source, offset: usize) {
        self.attempt("position", |it| {
            let index = source.index_in(it.module.owner)?;
            let (file, lines_before) = &it.module.sources[index];
            require(offset <= file.text().len(), "the offset lies after the end of the source")?;
            let line = file.line_of(offset as u32);
            let column = offset + 1 - file.line_starts()[line as usize - 1] as usize;
            it.position = Position {
                file: index as u16,
                line: lines_before + line,
                column: column.try_into().unwrap_or(0),
            };
            if it.body.position.line == 0 {
                it.body.position = it.position;
            }
            Ok(())
        });
    }

    /// A value's type, unless it is no value of this function.
    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.kind_of(value).ok().map(|(_, kind)| Type::of(kind))
    }

    /// Records a step. What it gives is no value if the step has none, or is a mistake.
    #[inline]
    fn step(&mut self, name: &'static str, make: impl FnOnce(&mut Self) -> Made) -> Value {
        let id = self.body.steps.next_key();
        let operands = self.body.operands.len() as u32;
        let successors = self.body.successors.len() as u32;
        self.attempt(name, |it| {
            let (action, kind) = make(it)?;
            it.record(name, action, kind, [operands, successors])
        });
        Value(self.owner.handle(if self.error.is_some() { u32::MAX as usize } else { id.index() }))
    }

    /// The step's operands and successors are those from these places on.
    fn record(
        &mut self,
        name: &'static str,
        action: Action,
        kind: Option<Kind>,
        [operands, successors]: [u32; 2],
    ) -> Checks<()> {
        let operands = operands..self.body.operands.len() as u32;
        let successors = successors..self.body.successors.len() as u32;
        let Body { steps, blocks, .. } = &mut self.body;
        let id = steps.next_key();
        let home = action.needs_block().then_some(self.block);
        if let Some(block) = home {
            let info = &mut blocks[block];
            if info.has_ended {
                return Err(format!("{block:?} has ended; switch to another"));
            }
            match info.last.expand() {
                Some(last) => steps[last].next = id.into(),
                None => info.first = id.into(),
            }
            info.last = id.into();
            info.has_ended = action.ends_block();
            info.successors = successors;
        }
        let position = self.position;
        steps.push(Step {
            name,
            action,
            operands,
            kind,
            block: home.into(),
            next: None.into(),
            position,
        });
        Ok(())
    }

    /// Does something unless there has been a mistake, and keeps its own.
    #[inline]
    fn attempt(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> Checks<()>) {
        if self.error.is_none()
            && let Err(reason) = work(self)
        {
            self.error =
                Some(self.worded(Some((self.body.steps.next_key(), name)), self.position, &reason));
        }
    }

    #[cold]
    fn worded(&self, step: Option<(StepId, &str)>, position: Position, reason: &str) -> Error {
        let function = self.index.map_or("", |index| &self.module.functions[index].name);
        let step = step.map(|(id, name)| format!(", at step {} (`{name}`)", id.index() + 1));
        let error =
            Diagnostic::error(format!("in `{function}`{}: {reason}", step.unwrap_or_default()));
        let Some((file, before)) =
            self.module.sources.get(usize::from(position.file)).filter(|_| position.line > 0)
        else {
            return error.into();
        };
        let start = file.line_starts()[(position.line - before - 1) as usize] as usize;
        let at = start + usize::from(position.column.saturating_sub(1));
        error.at(file.locate(Span::new(at, at + 1))).into()
    }

    #[inline]
    fn kind_of(&self, value: Value) -> Checks<(StepId, Kind)> {
        let index = value.index_in(self.owner)?;
        match self.body.steps.values().as_slice().get(index) {
            Some(Step { kind: Some(kind), .. }) => Ok((StepId::new(index), *kind)),
            _ => Err(format!("step {} has no value", index + 1)),
        }
    }

    /// Makes a value the next operand of the step that is being recorded, and gives its kind.
    #[inline]
    fn any(&mut self, value: Value) -> Checks<Kind> {
        let (step, kind) = self.kind_of(value)?;
        self.body.operands.push(step);
        Ok(kind)
    }

    /// The same for one that must be of a kind.
    #[inline]
    fn operand(&mut self, value: Value, wanted: Kind) -> Checks<()> {
        match self.any(value)? {
            kind if kind == wanted => Ok(()),
            kind => Err(format!("expected an {}, found an {}", wanted.name(), kind.name())),
        }
    }

    /// The same for an integer.
    fn integer(&mut self, value: Value) -> Checks<Kind> {
        match self.any(value)? {
            kind if kind.is_int() => Ok(kind),
            kind => Err(format!("expected an integer, found an {}", kind.name())),
        }
    }
}
