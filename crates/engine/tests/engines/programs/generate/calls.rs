//! Signatures, and both sides of a call.

use std::fmt::Write;

use fastrand::Rng;

use super::{TYPES, Type, Value, Writer, compute, emit, size};

/// A struct or a union, by its scalars and their offsets. Padding need not be passed.
pub struct Aggregate {
    fields: Vec<(usize, char)>,
    size: usize,
}

pub fn aggregates(random: &mut Rng, text: &mut String) -> Vec<Aggregate> {
    let define = |number| {
        let mut aggregate = Aggregate { fields: Vec::new(), size: 0 };
        let mut variants = Vec::new();
        for _ in 0..random.choice([1, 1, 1, 2]).unwrap() {
            let mut members = String::from("{ ");
            let mut end = 0_usize;
            for _ in 0..random.usize(1..4) {
                let ty = random.choice(['b', 'h', 'w', 'l', 's', 's', 'd']).unwrap();
                let count = random.choice([1, 1, 1, 2, 3]).unwrap();
                write!(members, "{ty} {count}, ").unwrap();
                for _ in 0..count {
                    end = end.next_multiple_of(size(ty));
                    aggregate.fields.push((end, ty));
                    end += size(ty);
                }
            }
            aggregate.size = aggregate.size.max(end.next_multiple_of(8));
            variants.push(members + "}");
        }
        let body = if let [only] = &variants[..] {
            only.clone()
        } else {
            format!("{{ {} }}", variants.join(" "))
        };
        writeln!(text, "type :t{number} = {body}").unwrap();
        aggregate
    };
    (0..3).map(define).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Value(Type),
    Narrow(&'static str),
    Pointer,
    Aggregate(usize),
    Environment,
    /// How much deeper the function may call itself.
    Depth,
}

impl std::fmt::Display for Passed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Value(ty) => write!(f, "{ty}"),
            Self::Narrow(name) => f.write_str(name),
            Self::Pointer => f.write_str("l"),
            Self::Aggregate(number) => write!(f, ":t{number}"),
            Self::Environment => f.write_str("env"),
            Self::Depth => f.write_str("w"),
        }
    }
}

#[derive(Clone)]
pub struct Signature {
    pub(super) name: String,
    pub(super) cost: u32,
    pub(super) shape: Shape,
}

#[derive(Clone, Default)]
pub struct Shape {
    params: Vec<Passed>,
    /// What every call of it passes after `...`.
    variable: Option<Vec<Type>>,
    result: Option<Passed>,
}

impl Signature {
    pub fn of_test() -> Self {
        let long = Passed::Value('l');
        let shape = Shape { params: vec![long; 2], variable: None, result: Some(long) };
        Self { name: "$test".into(), cost: 0, shape }
    }

    pub fn random(random: &mut Rng, number: usize, aggregates: usize) -> Self {
        let any = |random: &mut Rng| match random.u8(..8) {
            0 => Passed::Narrow(random.choice(["sb", "ub", "sh", "uh"]).unwrap()),
            1 => Passed::Aggregate(random.usize(..aggregates)),
            _ => Passed::Value(random.choice(TYPES).unwrap()),
        };
        let mut shape = Shape::default();
        match random.u8(..8) {
            0 => shape.params.push(Passed::Environment),
            1 => shape.params.push(Passed::Depth),
            2 => {
                shape.variable = Some(
                    (0..random.usize(..16))
                        .map(|_| random.choice(['w', 'l', 'd', 'd']).unwrap())
                        .collect(),
                )
            }
            _ => {}
        }
        for _ in 0..random.choice([1, 1, 2, 3, 5, 18]).unwrap() {
            shape.params.push(if random.u8(..4) == 0 { Passed::Pointer } else { any(random) });
        }
        shape.result = (random.u8(..6) > 0).then(|| any(random));
        Self { name: format!("$f{number}"), cost: 0, shape }
    }
}

impl Writer<'_> {
    /// Takes the parameters, and gives the function's first line.
    pub fn receive(&mut self) -> String {
        let Signature { name, shape, .. } = self.signature.clone();
        let mut params = Vec::new();
        for &passed in &shape.params {
            let param = if passed == Passed::Depth { "%depth".into() } else { self.name("%a") };
            self.take(passed, &param);
            params.push(format!("{passed} {param}"));
        }
        if let Some(variable) = shape.variable {
            params.push("...".into());
            let list = self.slot(32, 8);
            emit!(self, "vastart {list}");
            for ty in variable {
                let argument = match ty == 'l' && self.random.bool() {
                    true => compute!(self, ty, "call $next_long(l {list})"),
                    false => compute!(self, ty, "vaarg {list}"),
                };
                self.take(Passed::Value(ty), &argument);
            }
        }
        let linkage = if name == "$test" || self.one_in(4) { "export " } else { "" };
        let result = shape.result.map(|result| format!("{result} ")).unwrap_or_default();
        format!(
            "data {name}.address = {{ l {name} }}\n{linkage}function {result}{name}({})",
            params.join(", ")
        )
    }

    /// Puts a parameter or a call's result to use.
    fn take(&mut self, passed: Passed, value: &str) {
        match passed {
            Passed::Value(ty) => {
                self.assign(ty, value);
                if self.random.bool() {
                    self.observe(ty, value);
                }
            }
            Passed::Narrow(name) => {
                let extended = compute!(self, 'w', "ext{name} {value}");
                self.take(Passed::Value('w'), &extended);
            }
            Passed::Pointer => {
                let pointer = self.pick(&self.pointers.clone());
                self.set(&pointer, value);
            }
            Passed::Aggregate(number) => {
                for &(offset, field) in &self.aggregates[number].fields {
                    let (ty, sign) = if size(field) < 4 { ('w', "u") } else { (field, "") };
                    let loaded =
                        compute!(self, ty, "load{sign}{field} {}", self.offset(value, offset));
                    self.observe(ty, &loaded);
                }
                // It is a copy, so no one else may see this.
                emit!(self, "storeb 99, {value}");
            }
            Passed::Environment => self.take(Passed::Value('l'), value),
            Passed::Depth => {}
        }
    }

    fn give(&mut self, passed: Passed) -> Value {
        match passed {
            Passed::Value(ty) => self.value(ty, 1),
            Passed::Narrow(_) => self.value('w', 1),
            Passed::Environment => self.value('l', 1),
            Passed::Depth => self.masked('w', 3),
            Passed::Aggregate(number) => {
                let suitable = self.structs.iter().find(|it| it.1 >= self.aggregates[number].size);
                suitable.map(|it| it.0.clone()).unwrap_or_else(|| self.pointer())
            }
            Passed::Pointer => self.pointer(),
        }
    }

    pub fn call(&mut self) {
        let callee = self.random.choice(self.callees);
        let Some(callee) = callee.filter(|it| self.affords(4 * it.cost)) else {
            return self.bulk_statement();
        };
        self.cost += self.frequency
            * callee.cost
            * if callee.shape.params[0] == Passed::Depth { 4 } else { 1 };
        let address = match self.random.u8(..6) {
            0 => compute!(self, 'l', "loadl {}.address", callee.name),
            1 => compute!(self, 'l', "copy {}", callee.name),
            _ => callee.name.clone(),
        };
        if let Some(result) = self.call_at(&address, &callee.shape, None) {
            self.take(callee.shape.result.unwrap(), &result);
        }
    }

    fn call_at(&mut self, address: &str, shape: &Shape, depth: Option<&str>) -> Option<Value> {
        let mut arguments = Vec::new();
        for &passed in &shape.params {
            let depth = depth.filter(|_| passed == Passed::Depth);
            arguments
                .push(format!("{passed} {}", depth.map_or_else(|| self.give(passed), Value::from)));
        }
        if let Some(variable) = &shape.variable {
            arguments.push("...".into());
            arguments.extend(variable.iter().map(|&ty| format!("{ty} {}", self.value(ty, 0))));
        }
        let call = format!("call {address}({})", arguments.join(", "));
        let Some(result) = shape.result else {
            self.line(&call);
            return None;
        };
        Some(self.compute(result, &call))
    }

    /// Returns, perhaps with a last call of the function itself.
    pub fn leave(&mut self) {
        let Signature { name, shape, .. } = self.signature.clone();
        for variable in self.variables.clone() {
            if !self.one_in(3) {
                let value = self.get(&variable);
                self.observe(variable.ty, &value);
            }
        }
        self.observe_slots();
        if let Some(saved) = self.saved_cell.clone() {
            emit!(self, "storel {saved}, $cell");
        }
        if name == "$test" {
            let globals = compute!(self, 'l', "call $digest_globals()");
            self.observe('l', &globals);
        }
        // Either the result has the checksum, or `$total` gets it.
        let returns_sum = matches!(shape.result, Some(Passed::Value('l')));
        let is_recursive = shape.params[0] == Passed::Depth;
        if !returns_sum || is_recursive {
            let total = compute!(self, 'l', "mul {}, 33", compute!(self, 'l', "loadl $total"));
            emit!(self, "storel {}, $total", compute!(self, 'l', "add {total}, %sum"));
        }
        if is_recursive {
            self.when("%depth", |this| {
                let depth = compute!(this, 'w', "sub %depth, 1");
                let mut result = this.call_at(&name, &shape, Some(&depth)).unwrap_or_default();
                if returns_sum && this.random.bool() {
                    result = compute!(this, 'l', "add {result}, %sum");
                }
                emit!(this, "ret {result}");
            });
        }
        let result =
            if returns_sum { Some("%sum".into()) } else { shape.result.map(|it| self.give(it)) };
        emit!(self, "ret {}", result.unwrap_or_default());
    }
}
