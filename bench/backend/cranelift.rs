//! The example's tree through Cranelift, at `opt_level=speed` for this CPU and without its verifier.

use std::collections::HashMap;

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Block, InstBuilder, MemFlagsData, Signature, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};

use crate::syntax::{Expression, Function, Statement, Statements};

/// All that Cranelift lets its users keep from one function to the next.
pub struct Jit {
    module: JITModule,
    context: Context,
    scratch: FunctionBuilderContext,
    calloc: FuncId,
}

fn signature(module: &JITModule, params: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); params],
        returns: vec![AbiParam::new(I64)],
        ..module.make_signature()
    }
}

impl Jit {
    pub fn new() -> Self {
        let flags =
            [("opt_level", "speed"), ("enable_verifier", "false"), ("unwind_info", "false")];
        let mut module =
            JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).unwrap());
        let calloc =
            module.declare_function("calloc", Linkage::Import, &signature(&module, 2)).unwrap();
        Self {
            context: module.make_context(),
            scratch: FunctionBuilderContext::new(),
            calloc,
            module,
        }
    }

    pub fn compile(&mut self, program: &[Function<'_>]) -> crate::Main {
        let mut functions = HashMap::from([("array", self.calloc)]);
        for function in program {
            let signature = signature(&self.module, function.params);
            functions
                .insert(function.name, self.module.declare_anonymous_function(&signature).unwrap());
        }
        for function in program {
            self.context.func.signature = signature(&self.module, function.params);
            let mut f = FunctionBuilder::new(&mut self.context.func, &mut self.scratch);
            let entry = f.create_block();
            f.append_block_params_for_function_params(entry);
            f.switch_to_block(entry);
            f.seal_block(entry);
            let variables: Vec<Variable> =
                (0..function.variables).map(|_| f.declare_var(I64)).collect();
            for (index, &variable) in variables[..function.params].iter().enumerate() {
                f.def_var(variable, f.block_params(entry)[index]);
            }
            let mut writer =
                Writer { f, module: &mut self.module, variables, functions: &functions };
            writer.statements(&function.body);
            let zero = writer.f.ins().iconst(I64, 0);
            writer.f.ins().return_(&[zero]);
            writer.f.finalize(writer.module.target_config());
            self.module.define_function(functions[function.name], &mut self.context).unwrap();
            self.module.clear_context(&mut self.context);
        }
        self.module.finalize_definitions().unwrap();
        // SAFETY: that is its type.
        unsafe { std::mem::transmute(self.module.get_finalized_function(functions["main"])) }
    }
}

struct Writer<'a> {
    f: FunctionBuilder<'a>,
    module: &'a mut JITModule,
    variables: Vec<Variable>,
    functions: &'a HashMap<&'a str, FuncId>,
}

impl Writer<'_> {
    fn statements(&mut self, statements: &Statements<'_>) {
        for (_, statement) in statements {
            match statement {
                Statement::Assign(Expression::Variable(index), value) => {
                    let value = self.value(value);
                    self.f.def_var(self.variables[*index], value);
                }
                Statement::Assign(Expression::Element(parts), value) => {
                    let address = self.element(parts);
                    let value = self.value(value);
                    self.f.ins().store(MemFlagsData::trusted(), value, address, 0);
                }
                Statement::Assign(_, value) | Statement::Evaluate(value) => _ = self.value(value),
                Statement::If(condition, then, otherwise) => {
                    let [first, second, after] = [(); 3].map(|()| self.f.create_block());
                    let condition = self.value(condition);
                    self.f.ins().brif(condition, first, &[], second, &[]);
                    self.fill(first, then, after);
                    self.fill(second, otherwise, after);
                    self.enter(after);
                }
                Statement::While(condition, body) => {
                    let [head, inside, after] = [(); 3].map(|()| self.f.create_block());
                    self.f.ins().jump(head, &[]);
                    self.f.switch_to_block(head);
                    let condition = self.value(condition);
                    self.f.ins().brif(condition, inside, &[], after, &[]);
                    self.fill(inside, body, head);
                    self.f.seal_block(head);
                    self.enter(after);
                }
                Statement::Return(value) => {
                    let value = self.value(value);
                    self.f.ins().return_(&[value]);
                    let unreachable = self.f.create_block();
                    self.enter(unreachable);
                }
            }
        }
    }

    fn enter(&mut self, block: Block) {
        self.f.switch_to_block(block);
        self.f.seal_block(block);
    }

    fn fill(&mut self, block: Block, statements: &Statements<'_>, next: Block) {
        self.enter(block);
        self.statements(statements);
        self.f.ins().jump(next, &[]);
    }

    fn value(&mut self, expression: &Expression<'_>) -> Value {
        match expression {
            Expression::Number(number) => self.f.ins().iconst(I64, *number),
            Expression::Variable(index) => self.f.use_var(self.variables[*index]),
            Expression::Element(parts) => {
                let address = self.element(parts);
                self.f.ins().load(I64, MemFlagsData::trusted(), address, 0)
            }
            Expression::Binary(mark, parts) => {
                let [a, b] = [self.value(&parts[0]), self.value(&parts[1])];
                self.operator(mark, a, b)
            }
            Expression::Call(name, arguments) => {
                let mut values: Vec<Value> = arguments.iter().map(|it| self.value(it)).collect();
                if *name == "array" {
                    values.push(self.f.ins().iconst(I64, 8));
                }
                let callee = self.module.declare_func_in_func(self.functions[name], self.f.func);
                let call = self.f.ins().call(callee, &values);
                self.f.inst_results(call)[0]
            }
        }
    }

    fn element(&mut self, [array, index]: &[Expression<'_>; 2]) -> Value {
        let [array, index] = [self.value(array), self.value(index)];
        let offset = self.f.ins().ishl_imm_u(index, 3);
        self.f.ins().iadd(array, offset)
    }

    fn operator(&mut self, mark: &str, a: Value, b: Value) -> Value {
        let ins = self.f.ins();
        let comparison = match mark {
            "+" => return ins.iadd(a, b),
            "-" => return ins.isub(a, b),
            "*" => return ins.imul(a, b),
            "/" => return ins.sdiv(a, b),
            "%" => return ins.srem(a, b),
            "&" => return ins.band(a, b),
            "|" => return ins.bor(a, b),
            "^" => return ins.bxor(a, b),
            "<<" => return ins.ishl(a, b),
            ">>" => return ins.sshr(a, b),
            "==" => IntCC::Equal,
            "!=" => IntCC::NotEqual,
            "<" => IntCC::SignedLessThan,
            "<=" => IntCC::SignedLessThanOrEqual,
            ">" => IntCC::SignedGreaterThan,
            _ => IntCC::SignedGreaterThanOrEqual,
        };
        let truth = ins.icmp(comparison, a, b);
        self.f.ins().uextend(I64, truth)
    }
}
