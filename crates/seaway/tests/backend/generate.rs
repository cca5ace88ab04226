//! Random calls of the builder, now and then a mistaken one. What is accepted ends, touches only
//! its own memory, and does not depend on the byte order or on the bits of a NaN.

use Type::{F32, F64, I8, I16, I32, I64, U8, U16};
use fastrand::Rng;
use seaway::Error;
use seaway::backend::{
    Access, AliasClass, Binary, Block, Checked, Compare, Data, Function, FunctionBuilder, Item,
    Jit, Linkage, Module, Signature, Storage, Type, Unary, Update, Value, Variable,
};

const VALUES: [Type; 4] = [I64, I32, F64, F32];
/// Each has its own 32 bytes of memory.
const SCALARS: [(Type, i64); 8] =
    [(I64, 8), (I32, 4), (F64, 8), (F32, 4), (I8, 1), (U8, 1), (I16, 2), (U16, 2)];
const NUMBERS: [i64; 12] =
    [0, 1, -1, 2, 3, 7, 64, 255, -128, 0x7fff_ffff, i64::MIN, 0x1234_5678_9abc_def1];

/// The export's result, unless the module is refused or traps. It must be the same in each engine.
#[allow(unsafe_code, reason = "it calls the code")]
pub fn check(seed: u64) -> Option<i64> {
    let module = module(seed).ok()?;
    let run = |jit: Jit| {
        let code =
            { jit }.add(&module)?.get::<unsafe extern "C" fn() -> i64>(&format!("case{seed}"))?;
        // SAFETY: all its addresses are masked into its own memory.
        unsafe { code.call(()) }
    };
    let expected = run(Jit::new().interpret(true).optimize(false)).ok()?;
    for jit in [Jit::new().interpret(true), Jit::new().optimize(false), Jit::new()] {
        match run(jit) {
            Err(error) if error.to_string().contains("a tail call needs more") => {}
            outcome => assert_eq!(outcome, Ok(expected), "seed {seed}"),
        }
    }
    Some(expected)
}

/// It exports `case` with the seed after it, which gives a digest of all that was done.
pub fn module(seed: u64) -> Result<Module, Error> {
    let mut rng = Rng::with_seed(seed);
    let mut module = Module::new();
    let [memory, fuel] =
        ["memory", "fuel"].map(|name| module.data(name, Linkage::Local, Storage::Writable));
    let mut world = World {
        memory: memory?,
        fuel: fuel?,
        classes: SCALARS.map(|_| module.alias_class()),
        functions: Vec::new(),
    };
    module.define_data(world.memory, 8, [Item::Zeros(256)])?;
    module.define_data(world.fuel, 8, [Item::Numbers(I64, vec![300])])?;
    let usual = SCALARS[rng.usize(..8)].0;
    for _ in 0..rng.usize(1..5) {
        let params = Vec::from_iter(
            (0..[1, 2, 3, 4, 11][rng.usize(..5)]).map(|_| SCALARS[rng.usize(..8)].0),
        );
        let result = if rng.u8(..4) == 0 { I64 } else { usual };
        let function =
            module.function("f", Linkage::Local, Signature::new(params.clone(), Some(result)))?;
        world.functions.push(Callee { function, params, result });
    }
    let is_careless = rng.u8(..4) == 0;
    for callee in &world.functions {
        Writer::new(module.define(callee.function), &mut rng, &world, callee, is_careless)
            .body()?;
    }
    let function =
        module.function(&format!("case{seed}"), Linkage::Export, Signature::new([], Some(I64)))?;
    let main = Callee { function, params: Vec::new(), result: I64 };
    Writer::new(module.define(function), &mut rng, &world, &main, false).digest()?;
    Ok(module)
}

struct World {
    memory: Data,
    fuel: Data,
    classes: [AliasClass; 8],
    functions: Vec<Callee>,
}

struct Callee {
    function: Function,
    params: Vec<Type>,
    result: Type,
}

struct Writer<'a> {
    f: FunctionBuilder<'a>,
    rng: &'a mut Rng,
    world: &'a World,
    own: &'a Callee,
    is_careless: bool,
    /// Those that may be used here, and all that have been made.
    values: Vec<Value>,
    all: Vec<Value>,
    variables: [Variable; 8],
    slot: Value,
}

fn widened(ty: Type) -> Type {
    if VALUES.contains(&ty) { ty } else { I32 }
}

impl<'a> Writer<'a> {
    fn new(
        mut f: FunctionBuilder<'a>,
        rng: &'a mut Rng,
        world: &'a World,
        own: &'a Callee,
        is_careless: bool,
    ) -> Self {
        let values = Vec::from_iter((0..own.params.len()).map(|index| f.param(index)));
        let variables = std::array::from_fn(|at| f.variable(VALUES[at % 4]));
        let slot = f.slot(8, 8);
        let zero = f.int(I64, 0);
        f.store(I64, slot, zero);
        Self { f, rng, world, own, is_careless, values, all: Vec::new(), variables, slot }
    }

    fn digest(mut self) -> Result<(), Error> {
        let mut digest = self.f.int(I64, 0);
        let mut parts = Vec::new();
        for callee in &self.world.functions {
            let arguments = self.arguments(callee);
            parts.push(self.f.call(callee.function, &arguments));
        }
        let memory = self.f.address(self.world.memory);
        for (region, (ty, size)) in SCALARS.into_iter().enumerate() {
            for offset in (0..32).step_by(size as usize) {
                let access = Access::new(ty).class(self.world.classes[region]);
                parts.push(self.f.load(access.offset(32 * region as i32 + offset), memory));
            }
        }
        let factor = self.f.int(I64, 0x100_0000_01b3);
        for part in parts {
            let part = self.bits(part);
            let part = self.f.convert(I64, part);
            let product = self.f.binary(Binary::Mul, digest, factor);
            digest = self.f.binary(Binary::Add, product, part);
        }
        self.f.ret(Some(digest));
        self.f.finish()
    }

    fn body(mut self) -> Result<(), Error> {
        let mut blocks = Vec::from_iter((0..self.rng.usize(1..7)).map(|_| self.f.block()));
        let exit = self.f.cold_block();
        self.steps();
        self.f.jump(blocks[0]);
        let everywhere = self.values.len();
        blocks.reverse();
        for &block in &blocks {
            self.f.switch_to(block);
            self.values.truncate(everywhere);
            self.burn_fuel(exit);
            self.steps();
            self.end(&blocks);
        }
        self.f.switch_to(exit);
        self.values.truncate(everywhere);
        let result = self.value(widened(self.own.result));
        self.f.ret(Some(result));
        self.f.finish()
    }

    fn burn_fuel(&mut self, exit: Block) {
        let fuel = self.f.address(self.world.fuel);
        let [zero, less] = [0, -1].map(|number| self.f.int(I64, number));
        let left = self.f.load(I64, fuel);
        let left = self.f.binary(Binary::Add, left, less);
        self.f.store(I64, fuel, left);
        let is_spent = self.f.compare(Compare::Lt, left, zero);
        let next = self.f.block();
        self.f.branch(is_spent, exit, next);
        self.f.switch_to(next);
        if self.rng.u8(..3) == 0 {
            let callee = &self.world.functions[self.rng.usize(..self.world.functions.len())];
            let arguments = self.arguments(callee);
            let result = self.f.call(callee.function, &arguments);
            self.values.push(result);
        }
    }

    fn end(&mut self, blocks: &[Block]) {
        let [first, second, third] = [(); 3].map(|()| blocks[self.rng.usize(..blocks.len())]);
        let ty = self.pick(&[I32, I64]);
        let tested = self.value(ty);
        let callee = &self.world.functions[self.rng.usize(..self.world.functions.len())];
        match self.rng.u8(..10) {
            _ if self.errs() => {}
            0 | 1 => self.f.jump(first),
            2..=4 => self.f.branch(tested, first, second),
            5 | 6 => {
                let far = if ty == I64 { i64::MIN } else { i32::MIN.into() };
                let cases = [
                    (0, first),
                    (1, second),
                    (2, first),
                    (3, third),
                    (5, second),
                    (far, first),
                    (!far, second),
                ];
                self.f.switch(tested, &cases[self.rng.usize(..3)..self.rng.usize(3..8)], third);
            }
            way @ (7 | 8) if callee.result == self.own.result => {
                let arguments = self.arguments(callee);
                let address = self.f.address(callee.function);
                let signature = Signature::new(callee.params.clone(), Some(callee.result));
                match way {
                    7 => self.f.tail_call(callee.function, &arguments),
                    _ => self.f.tail_call_indirect(&signature, address, &arguments),
                }
            }
            _ => {
                let result = self.value(widened(self.own.result));
                self.f.ret(Some(result));
            }
        }
    }

    fn steps(&mut self) {
        for _ in 0..self.rng.usize(..14) {
            let value = if self.rng.u8(..3) == 0 { self.access() } else { self.arithmetic() };
            self.values.push(value);
            self.all.push(value);
            if let Some(kind) = VALUES.iter().position(|&ty| Some(ty) == self.f.type_of(value))
                && self.rng.bool()
            {
                self.f.set(self.variables[kind + 4 * self.rng.usize(..2)], value);
            }
        }
    }

    fn arithmetic(&mut self) -> Value {
        use {Binary::*, Compare::*, Unary::*};
        let ty = self.pick(&[I64, I64, I32, I32, F64, F32]);
        let is_int = matches!(ty, I32 | I64) != self.errs();
        let [a, mut b] = [(); 2].map(|()| self.value(ty));
        match (self.rng.u8(..12), is_int) {
            (0..=2, true) => {
                let op = self.pick(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr, UnsignedShr, Rotate]);
                self.f.binary(op, a, b)
            }
            (3, true) => {
                if self.rng.u8(..8) > 0 {
                    let one = self.f.int(ty, 1);
                    b = self.f.binary(Or, b, one);
                }
                let op = self.pick(&[Div, Rem, UnsignedDiv, UnsignedRem]);
                self.f.binary(op, a, b)
            }
            (0..=3, false) => {
                let op = self.pick(&[Add, Sub, Mul, Div, Min, Max]);
                self.f.binary(op, a, b)
            }
            (4, true) => {
                let op = self.pick(&[Neg, Not, LeadingZeros, TrailingZeros, CountOnes, SwapBytes]);
                self.f.unary(op, a)
            }
            (4 | 5, false) => {
                let op = self.pick(&[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Nearest]);
                self.f.unary(op, a)
            }
            (5, true) => {
                use Checked::*;
                let op = self.pick(&[Add, Sub, Mul, UnsignedAdd, UnsignedSub, UnsignedMul]);
                self.f.checked(op, a, b).1
            }
            (6 | 7, _) => {
                let all = [Eq, Ne, Lt, Le, Gt, Ge, UnsignedLt, UnsignedLe, UnsignedGt, UnsignedGe];
                let comparison = self.pick(&all[..if is_int { 10 } else { 6 }]);
                self.f.compare(comparison, a, b)
            }
            (8, _) => {
                let condition = self.value(I32);
                self.f.select(condition, a, b)
            }
            (9, false) => self.bits(a),
            _ => {
                let (to, _) = self.pick(&SCALARS[..if is_int { 8 } else { 4 }]);
                if self.rng.bool() { self.f.convert(to, a) } else { self.f.convert_unsigned(to, a) }
            }
        }
    }

    fn access(&mut self) -> Value {
        let region = self.rng.usize(..8);
        let (ty, size) = SCALARS[region];
        let mut access = Access::new(ty);
        let mut address = self.slot;
        if region > 0 || self.rng.bool() {
            let index = self.value(I64);
            let [mask, start] =
                [32 - size, 32 * region as i64].map(|number| self.f.int(I64, number));
            let memory = self.f.address(self.world.memory);
            let offset = self.f.binary(Binary::And, index, mask);
            let start = self.f.binary(Binary::Add, memory, start);
            address = self.f.binary(Binary::Add, start, offset);
            access = access.class(self.world.classes[region]);
        }
        let access = self.pick(&[access, access, access, access.volatile(), access.atomic()]);
        let value = self.value(widened(ty));
        match (self.rng.u8(..12), matches!(ty, F32 | F64)) {
            (0..=2, _) => return self.f.load(access, address),
            (3, _) => self.f.fence(),
            (4 | 5, false) => {
                let update =
                    self.pick(&[Update::Swap, Update::Add, Update::And, Update::Or, Update::Xor]);
                return self.f.update(update, ty, address, value);
            }
            (6, false) => {
                let expected = if self.rng.bool() {
                    self.f.load(access, address)
                } else {
                    self.value(widened(ty))
                };
                return self.f.compare_and_swap(ty, address, expected, value);
            }
            _ => self.f.store(access, address, value),
        }
        value
    }

    /// An integer as it is, or a float's bits with zero for a NaN.
    fn bits(&mut self, value: Value) -> Value {
        let Some(ty @ (F32 | F64)) = self.f.type_of(value) else { return value };
        let zero = self.f.float(ty, 0.0);
        let is_number = self.f.compare(Compare::Eq, value, value);
        let number = self.f.select(is_number, value, zero);
        self.f.bitcast(if ty == F32 { I32 } else { I64 }, number)
    }

    fn arguments(&mut self, callee: &Callee) -> Vec<Value> {
        let count = callee.params.len() - usize::from(self.errs());
        callee.params[..count].iter().map(|&ty| self.value(widened(ty))).collect()
    }

    fn value(&mut self, ty: Type) -> Value {
        if !self.all.is_empty() && self.errs() {
            return self.all[self.rng.usize(..self.all.len())];
        }
        let fitting = Vec::from_iter(
            self.values.iter().copied().filter(|&it| self.f.type_of(it) == Some(ty)),
        );
        let number = self.pick(&NUMBERS);
        match (self.rng.u8(..6), ty) {
            (..3, _) if !fitting.is_empty() => self.pick(&fitting),
            (..5, _) if self.rng.u8(..4) > 0 => {
                let kind = VALUES.iter().position(|&it| it == ty).unwrap();
                self.f.get(self.variables[kind + 4 * self.rng.usize(..2)])
            }
            (_, F32 | F64) => self.f.float(ty, number as f64 / 2.0),
            (_, I32) => self.f.int(ty, (number as i32).into()),
            _ => self.f.int(ty, number),
        }
    }

    fn errs(&mut self) -> bool {
        self.is_careless && self.rng.u8(..150) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
