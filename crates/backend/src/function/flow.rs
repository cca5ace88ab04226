//! Blocks, and the steps that end them.

use cranelift_entity::EntityRef;
use seaway_ir::Scalar;

use super::FunctionBuilder;
use crate::body::{Action, BlockId, BlockInfo};
use crate::module::check_fits;
use crate::{Block, Checks, Value};

/// The flow of control. Blocks can be filled in any order and can jump anywhere. One that nothing
/// leads to is dropped, and needs no end.
impl FunctionBuilder<'_> {
    /// Declares a block. Errors count these from 1, after the function's first.
    pub fn block(&mut self) -> Block {
        Block(self.owner.handle(self.body.blocks.push(BlockInfo::default()).index()))
    }

    /// Declares one that hardly ever runs, such as a failed check's.
    pub fn cold_block(&mut self) -> Block {
        let info = BlockInfo { is_cold: true, ..BlockInfo::default() };
        Block(self.owner.handle(self.body.blocks.push(info).index()))
    }

    /// Makes a block the current one.
    pub fn switch_to(&mut self, block: Block) {
        self.attempt("switch_to", |it| {
            it.block = BlockId::new(block.index_in(it.owner)?);
            Ok(())
        });
    }

    /// Goes to a block.
    pub fn jump(&mut self, to: Block) {
        self.step("jump", |it| it.successor(to).map(|()| (Action::Jump, None)));
    }

    /// Goes to `then` if an integer is not zero, and else to `otherwise`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.step("branch", |it| {
            it.integer(condition)?;
            it.successor(then)?;
            it.successor(otherwise)?;
            Ok((Action::Branch, None))
        });
    }

    /// Goes to the block of an integer's case, or else to `default`.
    pub fn switch(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        self.step("switch", |it| {
            let kind = it.integer(value)?;
            it.successor(default)?;
            for &(case, block) in cases {
                check_fits(case, Scalar::of(kind))?;
                it.successor(block)?;
            }
            let values: Box<[i64]> = cases.iter().map(|&(case, _)| kind.wrap(case)).collect();
            let mut sorted = values.clone();
            sorted.sort_unstable();
            match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
                Some(pair) => Err(format!("{} has two cases", pair[0])),
                None => Ok((Action::Switch(values), None)),
            }
        });
    }

    /// Returns, with a result just if the signature has one.
    pub fn ret(&mut self, result: Option<Value>) {
        self.step("ret", |it| {
            match (result, it.signature.result) {
                (Some(value), Some(ty)) => it.operand(value, ty.kind())?,
                (None, None) => {}
                (None, Some(_)) => return Err("the function must give a result".into()),
                (Some(_), None) => return Err("the function has no result".into()),
            }
            Ok((Action::Return, None))
        });
    }

    /// Stops the program: machine code by an illegal instruction, the interpreter with an error.
    pub fn trap(&mut self) {
        self.step("trap", |_| Ok((Action::Trap, None)));
    }

    fn successor(&mut self, block: Block) -> Checks<()> {
        self.body.successors.push(BlockId::new(block.index_in(self.owner)?));
        Ok(())
    }
}
