//! Random expressions. Each is complete in itself, with brackets where it could be misread.

use super::generate::{Generator, Sort, Subset};

const CONSTANTS: [i64; 20] = [
    0,
    1,
    1,
    2,
    3,
    4,
    5,
    7,
    8,
    10,
    31,
    63,
    64,
    255,
    256,
    4095,
    65521,
    1 << 31,
    (1 << 32) + 5,
    i64::MAX,
];
const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const OPERATORS: [&str; 14] =
    ["+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"];

fn is_float(sort: Sort) -> bool {
    matches!(sort, Sort::Array("flt" | "f32"))
}

impl Generator {
    fn constant(&mut self) -> String {
        let value = self.pick(&CONSTANTS);
        if self.one_in(6) {
            format!("(-{value} - {})", self.random.u8(..2))
        } else {
            value.to_string()
        }
    }

    fn element(&mut self, array: &str, depth: u32) -> String {
        let counter = self.find(|sort| sort == Sort::Counter).filter(|_| self.one_in(3));
        let index = match (counter, self.random.u32(..60)) {
            (Some((counter, _)), 0..=3) => counter,
            (_, 0) => format!("{} % 40", self.int(depth)),
            (_, 1..=15) => self.random.u32(..16).to_string(),
            (_, 16..=22) => format!("({} >>> 1) % {array}#", self.int(depth)),
            (_, 23..=26) => format!("{array}# - {}", self.random.u32(1..9)),
            _ => format!("{} & 15", self.int(depth)),
        };
        format!("{array}[{index}]")
    }

    fn int_place(&mut self, depth: u32) -> String {
        let array = self.find(|sort| matches!(sort, Sort::Array(_)) && !is_float(sort));
        match (self.choice(0..4, &[1]), array) {
            (0, Some((array, _))) => self.element(&array, depth),
            (1, _) => format!("{}.{}", self.variable(Sort::Cell), self.pick(&["n", "n", "w", "b"])),
            _ => self.variable(Sort::Int),
        }
    }

    fn float_place(&mut self, depth: u32) -> String {
        match (self.random.u32(..3), self.find(is_float)) {
            (0, Some((array, _))) => self.element(&array, depth),
            (1, _) => format!("{}.{}", self.variable(Sort::Cell), self.pick(&["x", "s"])),
            _ => self.variable(Sort::Float),
        }
    }

    pub fn assignment(&mut self) -> String {
        match self.choice(0..8, &[0]) {
            0 => format!(
                "{} {}= {}",
                self.float_place(1),
                self.pick(&["", "+", "*", "-"]),
                self.float(2)
            ),
            1 => format!("{}{}", self.int_place(1), self.pick(&["++", "--"])),
            2..=4 => format!("{} {}= {}", self.int_place(1), self.pick(&OPERATORS), self.int(2)),
            _ => format!("{} = {}", self.int_place(1), self.int(3)),
        }
    }

    pub fn int(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            let variable = self.find(|sort| matches!(sort, Sort::Int | Sort::Counter)).unwrap().0;
            return if self.one_in(3) { self.constant() } else { variable };
        };
        let has_functions = self.has_functions();
        match self.random.u32(..24) {
            0..=4 => self.int_place(less),
            5 => format!("({} ? {} : {})", self.test(less), self.int(less), self.int(less)),
            6 => self.test(depth),
            7 => format!("(- {})", self.int(less)),
            8 if self.one_in(2) => format!("({}++ )", self.int_place(less)),
            8 => format!("({} = {})", self.int_place(less), self.int(less)),
            9 if self.subset != Subset::Bare && self.one_in(2) => {
                format!("sys.num.trunc({})", self.float(less))
            }
            9 => format!("({} {} {})", self.int(less), self.pick(&["&&", "||"]), self.int(less)),
            10 | 11 if has_functions && self.loops < 2 => self.call(less),
            12 if has_functions => {
                format!("{}.bump({}).sum()", self.variable(Sort::Cell), self.int(less))
            }
            13..=16 => {
                format!("({} {} {})", self.int(less), self.pick(&OPERATORS), self.constant())
            }
            _ => format!("({} {} {})", self.int(less), self.pick(&OPERATORS), self.int(less)),
        }
    }

    pub fn call(&mut self, depth: u32) -> String {
        let mut function = self.variable(Sort::Function);
        if self.one_in(6) {
            function = format!("({} ? {function} : {function})", self.test(0));
        }
        let levels = if !self.in_function {
            self.pick(&["1", "2"])
        } else if self.loops > 0 {
            "0"
        } else {
            "depth - 1"
        };
        let [first, second] = self.passed.map(|element| self.variable(Sort::Array(element)));
        let (p, q, real, cell) =
            (self.int(depth), self.int(0), self.float(0), self.variable(Sort::Cell));
        format!("{function}({levels}, {p}, {q}, {real}, {cell}, {first}, {second})")
    }

    pub fn float(&mut self, depth: u32) -> String {
        match (self.random.u32(..9), depth.checked_sub(1)) {
            (0, _) => self.pick(&["0.0", "0.5", "2.0", "3.25", "1e300", "(-0.0)", "0.1"]).into(),
            (_, None) => self.variable(Sort::Float),
            (1 | 2, Some(less)) => self.float_place(less),
            (3, Some(less)) => format!("({} * 0.25)", self.int(less)),
            (4, Some(less)) => {
                format!("({} ? {} : {})", self.test(less), self.float(less), self.int(less))
            }
            (5, Some(less)) => {
                format!("{}({})", self.pick(&["-", "sys.num.sqrt"]), self.float(less))
            }
            (_, Some(less)) => format!(
                "({} {} {})",
                self.float(less),
                self.pick(&["+", "-", "*", "/"]),
                self.float(less)
            ),
        }
    }

    pub fn test(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.choice(if depth == 0 { 3 } else { 0 }..10, &[3]) {
            0 | 1 => format!(
                "({} {} {})",
                self.test(less),
                self.pick(&["&&", "||", "&", "|"]),
                self.test(less)
            ),
            2 => format!("!{}", self.test(less)),
            3 => format!("({} {} {})", self.float(less), self.pick(&COMPARISONS), self.float(less)),
            4 => format!("({} & {})", self.int(less), self.pick(&[1, 4, 6, 256])),
            _ => format!("({} {} {})", self.int(less), self.pick(&COMPARISONS), self.int(less)),
        }
    }
}

/// What a round does that is the same in each lane of a vector.
impl Generator {
    pub fn lane_statement(&mut self, arrays: &[(String, Sort)], counter: &str) -> String {
        let (array, sort) = self.random.choice(arrays).unwrap();
        let (value, total) =
            (self.lane(arrays, counter, is_float(*sort), 3), self.variable(Sort::Int));
        let (term, other) =
            (self.lane(arrays, counter, false, 1), self.lane(arrays, counter, false, 1));
        match self.random.u32(..11) {
            10 => self.merge_step(arrays, counter),
            0 | 1 => format!("{total} {}= {term};", self.pick(&["+", "+", "-", "^", "|", "&"])),
            2 => format!(
                "if ({term} {} {total}) {total} = {term};",
                self.pick(&["<", ">", "<=", ">="])
            ),
            3 => format!(
                "if ({term} {} {other}) {total} += {};",
                self.pick(&COMPARISONS),
                self.pick(&["1", &term])
            ),
            _ => format!(
                "{} {}= {value};",
                self.neighbour(array, counter),
                self.pick(&["", "", "+"])
            ),
        }
    }

    /// A test of two elements, whose arms each store one of them to the same place.
    fn merge_step(&mut self, arrays: &[(String, Sort)], counter: &str) -> String {
        let ints: Vec<_> = arrays.iter().filter(|(_, sort)| !is_float(*sort)).collect();
        if ints.is_empty() {
            return ";".into();
        }
        let [a, b, to] = [(); 3].map(|()| {
            let (array, _) = self.random.choice(&ints).unwrap();
            self.neighbour(array, counter)
        });
        let either = if self.one_in(3) { format!("{} || ", self.test(0)) } else { String::new() };
        let [more, other] = [(); 2].map(|()| match self.random.u32(..3) {
            0 => format!("{}++;", self.variable(Sort::Int)),
            1 => format!("{} = {b};", self.variable(Sort::Int)),
            _ => String::new(),
        });
        let (relation, gap) = (self.pick(&COMPARISONS), self.pick(&[" ", "\n"]));
        let arms = format!("{{ {to} = {a}; {more} }}{gap}else {{ {other} {to} = {b} + 1; }}");
        format!("if ({either}{a} {relation} {b}) {arms}")
    }

    /// Whether this is the round that the loop begins or ends with.
    fn end_test(&mut self, counter: &str) -> String {
        let end = self.ends[self.random.usize(..2)].clone();
        format!("({counter} {} {end})", self.pick(&COMPARISONS))
    }

    fn neighbour(&mut self, array: &str, counter: &str) -> String {
        match self.random.u32(..26) {
            24 | 25 => {
                let (test, offset) = (self.end_test(counter), self.pick(&["- 1", "+ 1"]));
                format!("{array}[{test} ? {} : {counter} {offset}]", self.pick(&["1", counter]))
            }
            0 => format!("{array}[3]"),
            1 => format!("{array}[{array}# - 1 - {counter}]"),
            2 => format!("{array}[{counter} + ({} & 1)]", self.variable(Sort::Int)),
            _ => format!(
                "{array}[{counter}{}]",
                self.pick(&["", "", "", "", " + 1", " - 1", " + 2", " - 2"])
            ),
        }
    }

    fn lane(
        &mut self,
        arrays: &[(String, Sort)],
        counter: &str,
        wants_float: bool,
        depth: u32,
    ) -> String {
        let array = self.random.choice(arrays).filter(|(_, sort)| is_float(*sort) == wants_float);
        let small = self.pick(&[1, 2, 3, 3, 4, 5, 7, 9, 10, 100, 127, 200, 255]);
        if depth == 0 || self.one_in(4) {
            return match (array, self.random.u32(..10)) {
                (Some((array, _)), 3..) => self.neighbour(array, counter),
                _ if wants_float => self.float(0),
                (_, 0) => counter.into(),
                (_, 1) => self.int(0),
                (_, 2) if self.one_in(2) => self.end_test(counter),
                _ => small.to_string(),
            };
        }
        let [a, b] = [(); 2].map(|()| self.lane(arrays, counter, wants_float, depth - 1));
        match self.random.u32(..10) {
            _ if wants_float => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/"])),
            0 | 1 => format!("({a} {} {small})", self.pick(&["*", "/", "&"])),
            2 => format!("({a} {} {})", self.pick(&["<<", ">>", ">>>"]), small % 9),
            3 => format!("({a} {} {b})", self.pick(&COMPARISONS)),
            4 => format!(
                "({a} {} {b} ? {a} : {})",
                self.pick(&COMPARISONS),
                if self.one_in(2) { b.clone() } else { small.to_string() }
            ),
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "+", "-", "*", "&", "|", "^"])),
        }
    }
}
