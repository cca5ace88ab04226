//! Functions of random signatures, called from the IL in C and from C in the IL. Each side checks
//! what it gets, and prints the numbers of the signature and of the value if that is wrong.

use std::fmt::Write;
use std::process::Output;

use fastrand::Rng;

use crate::Bench;
use crate::types::{SCALARS, Scalar, Shape, Types};

const PER_PROGRAM: u64 = 250;
const INTERPRET: &str = "$SEAWAY run cases.ssa -O0 --engine interp -L. -lcases";

/// `SEAWAY_SIGNATURES` is a count, or seeds such as `17..18`.
pub fn check(cpu: &'static str, is_interpreted: bool) {
    let wanted = std::env::var("SEAWAY_SIGNATURES").unwrap_or("100".into());
    let (start, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    let [start, end]: [u64; 2] = [start, end].map(|seed| seed.parse().unwrap());
    for first in (start..end).step_by(PER_PROGRAM as usize) {
        let mut program = Program::default();
        // There gcc counts an empty struct among the registers and not on the stack, which its own
        // `va_arg` does not follow.
        program.types.allows_empty = cpu != "sparc64";
        program.types.allows_wide = !is_interpreted;
        (first..end.min(first + PER_PROGRAM)).for_each(|seed| program.add(seed, cpu));
        let Program { types, c, il, main, descriptions } = program;
        let c = [include_str!("signatures.c"), &types.c, &c].concat();
        let head = "export function w $main() {\n@start\ncall $begin()";
        let il = format!("{}{il}{head}\n{main}ret 0\n}}\n", types.il);
        let bench = Bench::new(cpu, &[("cases.c", &c), ("cases.ssa", &il)]);
        // Only optimized code counts on its callers to extend narrow integers.
        bench.printed("$CC -O1 -fPIC -shared cases.c -o libcases.so");
        let built = |level| format!("$BUILD cases.ssa {level} -L. -lcases && $RUN ./cases");
        let lines = if is_interpreted {
            vec![INTERPRET.to_owned()]
        } else {
            vec![built("-O0"), built("-O2")]
        };
        for line in lines {
            let Output { status, stdout, stderr } =
                bench.run(&format!("export LD_LIBRARY_PATH=.; {line}"));
            let [wrong, said] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
            let describe = |line: &str| {
                let (seed, value) = line.split_once(' ').unwrap();
                let description = &descriptions[(seed.parse::<u64>().unwrap() - first) as usize];
                format!("value {value} of\n{description}\n")
            };
            let first = wrong.lines().next().map(describe).unwrap_or_default();
            assert!(status.success() && wrong.is_empty(), "{line}: {status}\n{said}{first}");
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn the_interpreter_agrees_with_gcc() {
    check(std::env::consts::ARCH, true);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_interpreter_refuses_what_it_would_pass_wrongly() {
    let text = "type :t = align 32 { l }\ndata $t = align 32 { z 32 }\n\
        export function w $main() {\n@start\ncall $getpid(:t $t)\nret 0\n}\n";
    let bench = Bench::new("x86_64", &[("a.ssa", text)]);
    let said = String::from_utf8(bench.run("$SEAWAY run a.ssa --engine interp").stderr).unwrap();
    assert!(said.contains("a.ssa:5") && said.contains("of this alignment"), "{said}");
}

/// An argument or a result. Results have the number 0.
struct Value {
    /// Its signature's number and its own, as the first two arguments of a check.
    numbers: (u64, usize),
    contents: Contents,
}

enum Contents {
    Scalar(Scalar, i64),
    /// It lies at this offset of the pool.
    Aggregate(Shape, usize),
}

#[derive(Default)]
struct Program {
    types: Types,
    c: String,
    il: String,
    main: String,
    descriptions: Vec<String>,
}

impl Program {
    fn add(&mut self, seed: u64, cpu: &str) {
        let random = &mut Rng::with_seed(seed);
        let known_types = self.types.c.len();
        let named_count = random.usize(1..random.clone().choice([4, 10, 24]).unwrap());
        let is_variadic = random.u32(..3) == 0;
        let count = named_count + if is_variadic { random.usize(..16) } else { 0 };
        let aggregates = random.choice([10, 40, 80]).unwrap();
        let scalars = random.choice([0..8, 0..8, 2..4]).unwrap();
        let values = Vec::from_iter((0..=count).map(|number| {
            let contents = if random.u32(..100) < aggregates {
                let shape = self.types.aggregate(random);
                let offset = 64 * random.usize(..64);
                // There gcc's `va_arg` may read two saved registers as if they were aligned to 16.
                let faults_in_gcc = cpu == "x86_64"
                    && number > named_count
                    && shape.align == 16
                    && shape.mask.len() == 16;
                if faults_in_gcc {
                    Contents::Scalar(SCALARS[0], 0)
                } else {
                    Contents::Aggregate(shape, offset)
                }
            } else {
                let choices = if number > named_count { 0..3 } else { scalars.clone() };
                Contents::Scalar(SCALARS[random.usize(choices)], random.i64(..))
            };
            Value { numbers: (seed, number), contents }
        }));
        for value in &values {
            if let Contents::Aggregate(shape, _) = &value.contents {
                let mask = String::from_utf8_lossy(&shape.mask);
                writeln!(self.il, "data {} = {{ b \"{mask}\", b 0 }}", value.mask()).unwrap();
            }
        }
        let (named, variable) = values[1..].split_at(named_count);
        let variable = is_variadic.then_some(variable);
        let signature = Signature { seed, result: &values[0], named, variable };
        signature.define_in_c(&mut self.c);
        signature.call_from_il(&mut self.il, !is_variadic && random.u32(..8) == 0);
        signature.define_in_il(&mut self.il);
        signature.call_from_c(&mut self.c);
        writeln!(self.main, "call $il_caller{seed}()\ncall $c_caller{seed}(l $il{seed})").unwrap();
        let types = joined(variable.unwrap_or_default(), Value::c_type);
        let head = signature.c_head(&format!("c{seed}"));
        self.descriptions.push(format!("{}{head} with {types}", &self.types.c[known_types..]));
    }
}

struct Signature<'a> {
    seed: u64,
    result: &'a Value,
    named: &'a [Value],
    variable: Option<&'a [Value]>,
}

fn joined<'a>(values: impl IntoIterator<Item = &'a Value>, text: fn(&Value) -> String) -> String {
    Vec::from_iter(values.into_iter().map(text)).join(", ")
}

impl Signature<'_> {
    fn dots(&self) -> &'static str {
        if self.variable.is_some() { ", ..." } else { "" }
    }

    /// The variable arguments that the IL can take.
    fn variable_scalars(&self) -> impl Iterator<Item = &Value> {
        let all = self.variable.unwrap_or_default().iter();
        all.filter(|value| matches!(value.contents, Contents::Scalar(..)))
    }

    fn c_head(&self, name: &str) -> String {
        let params = joined(self.named, |value| format!("{} {}", value.c_type(), value.name()));
        format!("{} {name}({params}{})", self.result.c_type(), self.dots())
    }

    fn define_in_c(&self, out: &mut String) {
        writeln!(out, "{} {{", self.c_head(&format!("c{}", self.seed))).unwrap();
        out.extend(self.named.iter().map(Value::c_check));
        if let Some(variable) = self.variable {
            writeln!(out, "va_list list;\nva_start(list, v{});", self.named.len()).unwrap();
            for value in variable {
                writeln!(out, "{0} {1} = va_arg(list, {0});", value.c_type(), value.name())
                    .unwrap();
                *out += &value.c_check();
            }
        }
        writeln!(out, "return {};\n}}", self.result.c_value()).unwrap();
    }

    fn call_from_c(&self, out: &mut String) {
        let arguments = joined(self.named.iter().chain(self.variable_scalars()), Value::c_value);
        writeln!(out, "void c_caller{}({}) {{", self.seed, self.c_head("(*callee)")).unwrap();
        writeln!(out, "{} v0 = callee({arguments});", self.result.c_type()).unwrap();
        writeln!(out, "{}}}", self.result.c_check()).unwrap();
    }

    fn define_in_il(&self, out: &mut String) {
        let result = self.result;
        let params = joined(self.named, Value::il_typed);
        writeln!(out, "function {} $il{}({params}{}) {{", result.il_type(), self.seed, self.dots())
            .unwrap();
        *out += "@start\n%list =l alloc8 32\n";
        out.extend(self.named.iter().map(Value::il_check));
        out.extend(self.variable.map(|_| "vastart %list\n"));
        for value in self.variable_scalars() {
            writeln!(out, "%{} ={} vaarg %list", value.name(), value.il_type()).unwrap();
            *out += &value.il_check();
        }
        writeln!(out, "{}ret %v0\n}}", result.il_definition()).unwrap();
    }

    fn call_from_il(&self, out: &mut String, has_environment: bool) {
        let seed = self.seed;
        let variable = self.variable.unwrap_or_default();
        writeln!(out, "function $il_caller{seed}() {{\n@start").unwrap();
        out.extend(self.named.iter().chain(variable).map(Value::il_definition));
        let mut arguments = if has_environment { "env 7, " } else { "" }.to_owned();
        arguments += &(joined(self.named, Value::il_typed) + self.dots());
        arguments.extend(variable.iter().map(|value| format!(", {}", value.il_typed())));
        writeln!(out, "%v0 ={} call $c{seed}({arguments})", self.result.il_type()).unwrap();
        writeln!(out, "{}ret\n}}", self.result.il_check()).unwrap();
    }
}

/// The number that some random bits stand for in a scalar.
fn number(scalar: Scalar, bits: i64) -> String {
    let spare = 64 - 8 * scalar.size;
    match scalar.il {
        "s" | "d" => format!("{}.5", bits >> (spare + 12)),
        "ub" | "uh" => ((bits << spare) as u64 >> spare).to_string(),
        _ => (bits << spare >> spare).to_string(),
    }
}

impl Value {
    fn name(&self) -> String {
        format!("v{}", self.numbers.1)
    }

    fn mask(&self) -> String {
        format!("$mask{}.{}", self.numbers.0, self.numbers.1)
    }

    fn c_type(&self) -> String {
        match &self.contents {
            Contents::Scalar(scalar, _) => scalar.c.to_owned(),
            Contents::Aggregate(shape, _) => shape.c.clone(),
        }
    }

    fn c_value(&self) -> String {
        match &self.contents {
            &Contents::Scalar(scalar, bits) => format!("({}){}", scalar.c, number(scalar, bits)),
            Contents::Aggregate(shape, offset) => format!("*({} *)(pool + {offset})", shape.c),
        }
    }

    fn c_check(&self) -> String {
        let (seed, at) = self.numbers;
        match &self.contents {
            Contents::Scalar(scalar, _) => {
                let wide = if scalar.is_float() { "double" } else { "long" };
                format!("is_{wide}({seed}, {at}, v{at}, {});\n", self.c_value())
            }
            Contents::Aggregate(shape, offset) => {
                let mask = String::from_utf8_lossy(&shape.mask);
                format!("are_bytes({seed}, {at}, &v{at}, {offset}, \"{mask}\");\n")
            }
        }
    }

    fn il_type(&self) -> &str {
        match &self.contents {
            Contents::Scalar(scalar, _) => scalar.il,
            Contents::Aggregate(shape, _) => &shape.il,
        }
    }

    fn il_typed(&self) -> String {
        format!("{} %{}", self.il_type(), self.name())
    }

    /// An integer keeps random bits above those that count.
    fn il_definition(&self) -> String {
        let name = self.name();
        match self.contents {
            Contents::Scalar(scalar @ Scalar { il, .. }, bits) if scalar.is_float() => {
                format!("%{name} ={il} copy {il}_{}\n", number(scalar, bits))
            }
            Contents::Scalar(_, bits) => format!("%{name} =l copy {bits}\n"),
            Contents::Aggregate(_, offset) => format!("%{name} =l add $pool, {offset}\n"),
        }
    }

    fn il_check(&self) -> String {
        let (seed, at) = self.numbers;
        let (scalar, sent) = match self.contents {
            Contents::Scalar(scalar, bits) => (scalar, number(scalar, bits)),
            Contents::Aggregate(_, offset) => {
                let mask = self.mask();
                return format!(
                    "call $are_bytes(l {seed}, l {at}, l %v{at}, l {offset}, l {mask})\n"
                );
            }
        };
        let widening = match scalar.il {
            "l" | "d" => "copy".to_owned(),
            "w" => "extsw".to_owned(),
            narrow => format!("ext{narrow}"),
        };
        let (check, wide, prefix) =
            if scalar.is_float() { ("double", "d", "d_") } else { ("long", "l", "") };
        let arguments = format!("l {seed}, l {at}, {wide} %wide{at}, {wide} {prefix}{sent}");
        format!("%wide{at} ={wide} {widening} %v{at}\ncall $is_{check}({arguments})\n")
    }
}
