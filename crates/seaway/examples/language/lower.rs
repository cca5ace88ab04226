//! The tree as a module. This is all that the language needs to know of Seaway.

use std::collections::HashMap;

use seaway::Error;
use seaway::backend::{
    Binary, Block, Compare, Function, FunctionBuilder, Item, Linkage, Module, Signature, Source,
    Storage, Type, Value, Variable,
};

use super::syntax::{self, Expression, Statement, Statements};

const WORD: Type = Type::I64;

pub fn module(name: &str, text: &str, program: &[syntax::Function<'_>]) -> Result<Module, Error> {
    let mut module = Module::new();
    let source = module.source(name, text)?;
    let mut functions = HashMap::new();
    for function in program {
        let signature = Signature::new(vec![WORD; function.params], Some(WORD));
        let linkage = if function.name == "main" { Linkage::Export } else { Linkage::Local };
        functions.insert(function.name, module.function(function.name, linkage, signature)?);
    }
    for function in program {
        let mut f = module.define(functions[function.name]);
        let variables: Vec<Variable> = (0..function.variables).map(|_| f.variable(WORD)).collect();
        for (index, &variable) in variables[..function.params].iter().enumerate() {
            let argument = f.param(index);
            f.set(variable, argument);
        }
        let mut writer = Writer { f, source, variables, functions: &mut functions };
        writer.statements(&function.body)?;
        let zero = writer.f.int(WORD, 0);
        writer.f.ret(Some(zero));
        writer.f.finish()?;
    }
    Ok(module)
}

struct Writer<'a, 'text> {
    f: FunctionBuilder<'a>,
    source: Source,
    variables: Vec<Variable>,
    functions: &'a mut HashMap<&'text str, Function>,
}

impl<'text> Writer<'_, 'text> {
    fn statements(&mut self, statements: &Statements<'text>) -> Result<(), Error> {
        for (offset, statement) in statements {
            self.f.position(self.source, *offset);
            match statement {
                Statement::Assign(Expression::Variable(index), value) => {
                    let value = self.value(value)?;
                    self.f.set(self.variables[*index], value);
                }
                Statement::Assign(Expression::Element(parts), value) => {
                    let address = self.element(parts)?;
                    let value = self.value(value)?;
                    self.f.store(WORD, address, value);
                }
                Statement::Assign(_, value) | Statement::Evaluate(value) => {
                    _ = self.value(value)?
                }
                Statement::If(condition, then, otherwise) => {
                    let [first, second, after] = [(); 3].map(|()| self.f.block());
                    let condition = self.value(condition)?;
                    self.f.branch(condition, first, second);
                    self.fill(first, then, after)?;
                    self.fill(second, otherwise, after)?;
                    self.f.switch_to(after);
                }
                Statement::While(condition, body) => {
                    let [head, inside, after] = [(); 3].map(|()| self.f.block());
                    self.f.jump(head);
                    self.f.switch_to(head);
                    let condition = self.value(condition)?;
                    self.f.branch(condition, inside, after);
                    self.fill(inside, body, head)?;
                    self.f.switch_to(after);
                }
                Statement::Return(value) => {
                    let value = self.value(value)?;
                    self.f.ret(Some(value));
                    let unreachable = self.f.block();
                    self.f.switch_to(unreachable);
                }
            }
        }
        Ok(())
    }

    fn fill(
        &mut self,
        block: Block,
        statements: &Statements<'text>,
        next: Block,
    ) -> Result<(), Error> {
        self.f.switch_to(block);
        self.statements(statements)?;
        self.f.jump(next);
        Ok(())
    }

    fn value(&mut self, expression: &Expression<'text>) -> Result<Value, Error> {
        Ok(match expression {
            Expression::Number(number) => self.f.int(WORD, *number),
            Expression::Variable(index) => self.f.get(self.variables[*index]),
            Expression::Element(parts) => {
                let address = self.element(parts)?;
                self.f.load(WORD, address)
            }
            Expression::Binary(mark, parts) => {
                let [a, b] = [self.value(&parts[0])?, self.value(&parts[1])?];
                self.operator(mark, a, b)
            }
            Expression::Call(name, arguments) => {
                let values = arguments.iter().map(|argument| self.value(argument));
                let values = values.collect::<Result<_, _>>()?;
                self.call(name, values)?
            }
        })
    }

    fn element(&mut self, [array, index]: &[Expression<'text>; 2]) -> Result<Value, Error> {
        let [array, index] = [self.value(array)?, self.value(index)?];
        let size = self.f.int(WORD, 8);
        let offset = self.f.binary(Binary::Mul, index, size);
        Ok(self.f.binary(Binary::Add, array, offset))
    }

    fn operator(&mut self, mark: &str, a: Value, b: Value) -> Value {
        use {Binary::*, Compare::*};
        let operations = [
            ("+", Add),
            ("-", Sub),
            ("*", Mul),
            ("/", Div),
            ("%", Rem),
            ("&", And),
            ("|", Or),
            ("^", Xor),
            ("<<", Shl),
            (">>", Shr),
        ];
        if let Some(&(_, op)) = operations.iter().find(|row| row.0 == mark) {
            return self.f.binary(op, a, b);
        }
        let comparisons = [("!=", Ne), ("<", Lt), ("<=", Le), (">", Gt), (">=", Ge)];
        let comparison = comparisons.iter().find(|row| row.0 == mark).map_or(Eq, |row| row.1);
        let truth = self.f.compare(comparison, a, b);
        self.f.convert(WORD, truth)
    }

    /// A name that the program does not define is a function of the C library.
    fn call(&mut self, name: &'text str, mut arguments: Vec<Value>) -> Result<Value, Error> {
        let mut signature = Signature::new(vec![WORD; arguments.len()], Some(WORD));
        let name = match name {
            "array" => {
                arguments.push(self.f.int(WORD, 8));
                signature = Signature::new([WORD; 2], Some(WORD));
                "calloc"
            }
            "print" => {
                let format = self.f.module().data("format", Linkage::Local, Storage::Constant)?;
                self.f.module().define_data(format, 1, [Item::Bytes(b"%ld\n\0".into())])?;
                arguments.insert(0, self.f.address(format));
                signature = Signature::new([WORD], Some(Type::I32)).variadic();
                "printf"
            }
            _ => name,
        };
        if !self.functions.contains_key(name) {
            self.functions
                .insert(name, self.f.module().function(name, Linkage::Import, signature)?);
        }
        let result = self.f.call(self.functions[name], &arguments);
        Ok(self.f.convert(WORD, result))
    }
}
