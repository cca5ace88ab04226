//! Calls, tail calls and variable arguments.

use seaway_ir::{AbiType, Arity, Kind, returns_twice};

use super::{FunctionBuilder, Made};
use crate::body::Action;
use crate::{Checks, Function, Linkage, Signature, Type, Value, require};

/// Calls. If the callee has no result, using what a call gives is a mistake. If it has a struct,
/// that is the address of a copy, which lasts until the call runs again or the function returns.
impl FunctionBuilder<'_> {
    /// Calls a function.
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        self.step("call", |it| {
            let (index, signature) = it.named(function)?;
            it.plain_call(Some(index), signature, arguments)
        })
    }

    /// Calls the function at an address.
    pub fn call_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        arguments: &[Value],
    ) -> Value {
        self.step("call_indirect", |it| {
            it.operand(address, Kind::I64)?;
            it.plain_call(None, it.module.lowered(signature)?, arguments)
        })
    }

    /// Ends the block by giving up the frame and going on in a function with the same result. Any
    /// number of these in a row take no more stack than one.
    ///
    /// Neither function is variadic, no struct is passed, and no argument points into the frame.
    /// A build is refused if the callee needs more stack for its arguments than this function
    /// got, and on s390x if it has more than four integers.
    pub fn tail_call(&mut self, function: Function, arguments: &[Value]) {
        self.step("tail_call", |it| {
            let (index, signature) = it.named(function)?;
            it.last_call(Some(index), signature, arguments)
        });
    }

    /// The same for the function at an address.
    pub fn tail_call_indirect(
        &mut self,
        signature: &Signature,
        address: Value,
        arguments: &[Value],
    ) {
        self.step("tail_call_indirect", |it| {
            it.operand(address, Kind::I64)?;
            it.last_call(None, it.module.lowered(signature)?, arguments)
        });
    }

    /// The address of a C `va_list` that starts at this function's first variable argument.
    pub fn va_start(&mut self) -> Value {
        self.step("va_start", |it| {
            require(it.signature.is_variadic, "the function is not variadic")?;
            Ok((Action::VaStart, Some(Kind::I64)))
        })
    }

    /// Takes the next argument of such a list: an `I32`, an `I64` or an `F64`.
    pub fn va_arg(&mut self, ty: Type, list: Value) -> Value {
        self.step("va_arg", |it| {
            it.operand(list, Kind::I64)?;
            Ok((Action::VaArg, Some(promoted(ty.value_kind()?)?)))
        })
    }

    fn named(&mut self, function: Function) -> Checks<(usize, seaway_ir::Signature)> {
        let index = function.index_in(self.module.owner)?;
        let callee = &self.module.functions[index];
        self.body.has_second_returns |=
            callee.linkage == Linkage::Import && returns_twice(&callee.name);
        Ok((index, self.module.lowered(&callee.ty)?))
    }

    fn plain_call(
        &mut self,
        callee: Option<usize>,
        mut signature: seaway_ir::Signature,
        arguments: &[Value],
    ) -> Made {
        self.pass(&mut signature, arguments)?;
        let kind = signature.results.first().map(|result| result.kind());
        Ok((Action::Call(callee, Box::new(signature)), kind))
    }

    fn last_call(
        &mut self,
        callee: Option<usize>,
        mut signature: seaway_ir::Signature,
        arguments: &[Value],
    ) -> Made {
        self.pass(&mut signature, arguments)?;
        let own = self.module.lowered(&self.signature)?;
        require(signature.results == own.results, "the callee's result is not this function's")?;
        require(
            [own.arity, signature.arity] == [Arity::Fixed; 2],
            "a variadic function takes no part in a tail call",
        )?;
        require(
            !signature.all().any(|it| matches!(it, AbiType::Aggregate(_))),
            "a tail call passes no struct",
        )?;
        Ok((Action::TailCall(callee, Box::new(signature)), None))
    }

    /// Takes the arguments as operands, and adds the variable ones to the signature.
    fn pass(&mut self, signature: &mut seaway_ir::Signature, arguments: &[Value]) -> Checks<()> {
        let named = signature.params.len();
        if arguments.len() < named || arguments.len() > named && signature.arity == Arity::Fixed {
            return Err(format!("the callee takes {named} arguments, not {}", arguments.len()));
        }
        for (at, &argument) in arguments.iter().enumerate() {
            let outcome = match signature.params.get(at) {
                Some(param) => self.operand(argument, param.kind()),
                None => self
                    .any(argument)
                    .and_then(promoted)
                    .map(|kind| signature.params.push(AbiType::Value(kind))),
            };
            outcome.map_err(|reason| format!("for argument {at}, {reason}"))?;
        }
        Ok(())
    }
}

fn promoted(kind: Kind) -> Checks<Kind> {
    require(kind != Kind::F32, "C passes no f32 among variable arguments; convert it to an f64")?;
    Ok(kind)
}
