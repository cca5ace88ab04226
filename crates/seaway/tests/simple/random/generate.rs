//! Writes random programs that are valid and that end: their outline, statements and loops.
//!
//! Most indexes are in bounds, and a few are not, so that traps come in the middle of things.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Subset {
    /// No functions but the one that reads the memory afterwards.
    TopLevel,
    Everything,
    /// That, with outer variables and closures, and many objects that soon become garbage.
    Garbage,
    /// What BPF can run: a function `f` of two byte arrays and an integer, and one that it calls.
    Bare,
}

pub const INT_TYPES: [&str; 9] = ["int", "int", "int", "i32", "u32", "i16", "u16", "i8", "u8"];
const CELL: &str = "struct Cell { int n; i32 w; u8 b; flt x; f32 s; !Cell? !next;";
const METHODS: &str = "val bump = { int by -> n += by; self; }; val sum = { -> n + w + b; };";

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Int,
    /// An integer that only its loop changes.
    Counter,
    Float,
    Array(&'static str),
    Cell,
    /// A cell, or null.
    Link,
    /// Takes a depth, two integers, a float, a cell and two arrays.
    Function,
}

pub struct Generator {
    pub random: Rng,
    pub subset: Subset,
    pub scope: Vec<(String, Sort)>,
    /// The element types of the two arrays that functions take.
    pub passed: [&'static str; 2],
    pub loops: usize,
    /// The first and the last value of the innermost loop over arrays, or near them.
    pub ends: [String; 2],
    pub in_function: bool,
    text: String,
    pub indent: usize,
    names: usize,
}

pub fn program(seed: u64, subset: Subset) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        subset,
        scope: Vec::new(),
        passed: ["int"; 2],
        loops: 0,
        ends: Default::default(),
        in_function: false,
        text: String::new(),
        indent: 0,
        names: 0,
    };
    if subset == Subset::Bare {
        generator.bare_outline()
    } else {
        generator.outline()
    }
    generator.text
}

impl Generator {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub fn find(&mut self, is_wanted: impl Fn(Sort) -> bool) -> Option<(String, Sort)> {
        let wanted: Vec<_> =
            self.scope.iter().filter(|(_, sort)| is_wanted(*sort)).cloned().collect();
        self.random.choice(wanted)
    }

    /// A variable of a sort that is always in scope.
    pub fn variable(&mut self, sort: Sort) -> String {
        self.find(|other| other == sort).unwrap().0
    }

    pub fn has_functions(&self) -> bool {
        matches!(self.subset, Subset::Everything | Subset::Garbage)
    }

    pub fn declare(&mut self, sort: Sort) -> String {
        self.names += 1;
        self.scope.push((format!("v{}", self.names), sort));
        format!("v{}", self.names)
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.indent), text.as_ref());
    }

    fn element_type(&mut self) -> &'static str {
        let rare = self.pick(&["flt", "flt", "f32", "bool"]);
        if self.one_in(5) { rare } else { self.pick(&INT_TYPES) }
    }

    fn outline(&mut self) {
        self.line(format!("{CELL} {} }};", if self.has_functions() { METHODS } else { "" }));
        let first = self.element_type();
        self.passed = [first, if self.one_in(2) { first } else { self.element_type() }];
        if self.subset == Subset::Garbage {
            self.outer_variables();
        }
        if self.has_functions() {
            (0..self.random.usize(1..4)).for_each(|_| self.function());
        }
        self.scope.push(("arg".into(), Sort::Int));
        self.line(
            "int seed = arg; flt real = 0.75; !Cell cell = new Cell { n = arg; next = new Cell; };",
        );
        self.scope.extend([
            ("seed".into(), Sort::Int),
            ("real".into(), Sort::Float),
            ("cell".into(), Sort::Cell),
        ]);

        let (mut kept, mut sums) = (String::new(), String::new());
        for element in [self.passed[0], self.passed[1], self.element_type(), first] {
            let (name, length) = (
                self.declare(Sort::Array(element)),
                self.pick(&["16", "70", "131", "(arg & 63) + 90", "100"]),
            );
            let shift = self.pick(&[20, 33, 56, 61]);
            self.line(format!("{element}[] !{name} = new {element}[{length}];"));
            self.line(format!("for (int i = 0; i < {name}#; i++) {name}[i] = (seed = seed * 6364136223846793005 + 12345) >> {shift};"));
            kept += &format!(" {element}[] {name} = {name};");
            let value = if element.starts_with('f') {
                format!("sys.num.trunc(k.{name}[i] * 16)")
            } else {
                format!("k.{name}[i]")
            };
            sums += &format!(" for (int i = 0; i < k.{name}#; i++) h = h * 31 + {value};");
        }
        self.line(format!("struct Kept {{ Cell cell = cell;{kept} }};"));
        self.line(format!("val digest = {{ -> val k = new Kept; int h = k.cell.n + k.cell.w + k.cell.b;{sums} h; }};"));
        let count = self.random.usize(3..12);
        (0..count).for_each(|_| self.statement());
        let total = self.total();
        self.line(format!(
            "return {total} + digest() + sys.num.trunc((real + cell.x + cell.s) * 64);"
        ));
    }

    fn bare_outline(&mut self) {
        for name in ["g", "f"] {
            self.line(format!("val {name} = {{ u8[] !xs, u8[] !ys, int p ->"));
            let params = [("p", Sort::Int), ("xs", Sort::Array("u8")), ("ys", Sort::Array("u8"))];
            self.scope = params.map(|(name, sort)| (name.into(), sort)).into();
            (self.indent, self.in_function) = (1, true);
            for _ in 0..if name == "f" { self.random.usize(3..9) } else { 2 } {
                self.statement();
                if name == "f" && self.one_in(5) {
                    let ([a, b], value) =
                        ([(); 2].map(|()| self.variable(Sort::Array("u8"))), self.int(1));
                    self.line(format!("p += g({a}, {b}, {value});"));
                }
            }
            self.line(format!("int h = {};", self.total()));
            self.line("for (int i = 0; i < xs#; i++) h = h * 31 + xs[i] - ys[i % ys#];");
            self.line("h; };");
            self.indent = 0;
        }
    }

    /// One of the choices, some of which the bare subset lacks.
    pub fn choice(&mut self, choices: std::ops::Range<u32>, not_bare: &[u32]) -> u32 {
        loop {
            let choice = self.random.u32(choices.clone());
            if self.subset != Subset::Bare || !not_bare.contains(&choice) {
                return choice;
            }
        }
    }

    fn total(&self) -> String {
        let ints = self.scope.iter().filter(|(_, sort)| *sort == Sort::Int);
        ints.fold("0".into(), |sum, (name, _)| format!("({sum}) * 33 + {name}"))
    }

    fn function(&mut self) {
        let (name, outer, [first, second]) =
            (self.declare(Sort::Function), self.scope.len(), self.passed);
        let narrow = self.pick(&INT_TYPES);
        self.line(format!("val {name} = {{ int depth, int p, {narrow} q, flt real, !Cell cell, {first}[] !xs, {second}[] !ys ->"));
        let params = [
            ("p", Sort::Int),
            ("q", Sort::Int),
            ("real", Sort::Float),
            ("cell", Sort::Cell),
            ("xs", Sort::Array(first)),
            ("ys", Sort::Array(second)),
        ];
        self.scope.extend(params.map(|(name, sort)| (name.into(), sort)));
        (self.indent, self.in_function) = (1, true);
        self.line("if (depth <= 0) return p - q;");
        (0..self.random.usize(..4)).for_each(|_| self.statement());
        let result = if self.one_in(4) { self.call(1) } else { self.total() };
        self.line(format!("{result};"));
        (self.indent, self.in_function) = (0, false);
        self.line("};");
        self.scope.truncate(outer);
    }

    /// Writes `head {`, what `fill` writes, and no closing brace.
    pub fn open(&mut self, head: &str, fill: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        self.line(format!("{head} {{"));
        self.indent += 1;
        fill(self);
        self.indent -= 1;
        self.scope.truncate(outer);
    }

    pub fn statements(&mut self) {
        (0..self.random.usize(1..4)).for_each(|_| self.statement());
    }

    fn statement(&mut self) {
        if self.subset == Subset::Garbage && self.one_in(3) {
            return self.garbage_statement();
        }
        match self.choice(if self.indent > 3 { 8 } else { 0 }..22, &[7, 12]) {
            0..=2 if self.loops < 2 => self.array_loop(),
            3 | 4 if self.loops < 2 => self.general_loop(),
            0..=6 => self.branches(),
            7 => self.link_test(),
            8..=10 => self.declaration(),
            11 => self.jump(),
            12 if self.one_in(2) => {
                let value = self.int(2);
                self.line(format!("sys.io.p(sys.num.text({value}));"));
            }
            13 => self.reference_assignment(),
            _ => {
                let assignment = self.assignment();
                self.line(format!("{assignment};"));
            }
        }
    }

    fn declaration(&mut self) {
        let (ty, sort, value) = match self.choice(0..8, &[0, 1, 2, 3]) {
            0 => (self.pick(&["flt", "f32"]).to_owned(), Sort::Float, self.float(2)),
            1 => (
                "!Cell".into(),
                Sort::Cell,
                format!("new Cell {{ n = {}; b = {}; }}", self.int(1), self.int(1)),
            ),
            2 => ("!Cell?".into(), Sort::Link, self.link()),
            3 if self.loops == 0 => {
                let element = self.element_type();
                (
                    format!("{element}[]"),
                    Sort::Array(element),
                    format!("new {element}[{}]", self.pick(&["16", "17", "40"])),
                )
            }
            _ => (self.pick(&INT_TYPES).to_owned(), Sort::Int, self.int(3)),
        };
        let name = self.declare(sort);
        self.line(format!("{ty} {}{name} = {value};", if sort == Sort::Cell { "" } else { "!" }));
    }

    pub fn link(&mut self) -> String {
        let (cell, test) = (self.variable(Sort::Cell), self.test(1));
        [format!("{cell}.next"), format!("{test} ? {cell}"), "null".into(), cell]
            [self.random.usize(..4)]
        .clone()
    }

    /// Makes two names for one object, or for one array.
    fn reference_assignment(&mut self) {
        let line = match self
            .find(|sort| matches!(sort, Sort::Array(_) | Sort::Cell | Sort::Link))
            .unwrap()
        {
            (name, Sort::Cell) => format!("{name}.next = {};", self.link()),
            (name, Sort::Link) => format!("{name} = {};", self.link()),
            (name, sort) => format!("{name} = {};", self.variable(sort)),
        };
        self.line(line);
    }

    fn link_test(&mut self) {
        let (link, name) = (self.link(), self.declare(Sort::Link));
        self.line(format!("!Cell? !{name} = {link};"));
        self.open(&format!("if ({name})"), |this| {
            let cell = this.declare(Sort::Cell);
            this.line(format!("!Cell {cell} = {name};"));
            this.statements();
        });
        self.line("}");
    }

    fn jump(&mut self) {
        let test = self.test(2);
        let jump = match self.random.u32(..3) {
            0 if self.loops > 0 => "break".into(),
            1 if self.loops > 0 => "continue".into(),
            _ if self.in_function || self.one_in(8) => format!("return {}", self.int(1)),
            _ => self.assignment(),
        };
        self.line(format!("if ({test}) {jump};"));
    }

    fn branches(&mut self) {
        let is_switch = self.one_in(5);
        let (value, name) = (self.int(1), self.declare(Sort::Int));
        self.line(format!("int {name} = ({value}) % 7;"));
        for arm in 0..if is_switch { 6 } else { self.random.i32(1..3) } {
            let test = if is_switch {
                format!("{name} == {}", arm - 1 + 20 * i32::from(self.one_in(6)))
            } else {
                self.test(2)
            };
            let head = format!("{}if ({test})", if arm > 0 { "} else " } else { "" });
            self.open(&head, if is_switch { Self::simple_statement } else { Self::statements });
        }
        if self.one_in(2) {
            self.open("} else", Self::statements);
        }
        self.line("}");
    }

    fn simple_statement(&mut self) {
        let assignment = self.assignment();
        self.line(format!("{assignment};"));
    }

    fn repeat(
        &mut self,
        head: impl FnOnce(&mut Self, &str) -> String,
        fill: impl FnOnce(&mut Self, &str),
    ) {
        let outer = self.scope.len();
        let counter = self.declare(Sort::Counter);
        self.scope.truncate(outer);
        let head = head(self, &counter);
        self.loops += 1;
        self.open(&format!("for ({head})"), |this| {
            this.scope.push((counter.clone(), Sort::Counter));
            fill(this, &counter);
        });
        self.loops -= 1;
        self.line("}");
    }

    fn general_loop(&mut self) {
        let head = |this: &mut Self, i: &str| {
            let count = if this.one_in(2) {
                this.random.u32(..12).to_string()
            } else {
                format!("({}) & 15", this.int(1))
            };
            match this.random.u32(..7) {
                0 => format!("int {i} = {count}; {i}; {i}--"),
                1 => format!("int {i} = {count}; {i} >= 0; {i} -= 2"),
                2 => format!("int {i} = 0, {i}n = {count}; {i} != {i}n; {i}++"),
                3 => format!("int {i} = 0, {i}n = {count}; {i} < {i}n--; {i}++"),
                4 => format!("int {i} = 0, {i}n = 1 + ({count}); {i} <= 15; {i} += {i}n"),
                5 => format!("int {i} = 0x7ffffffffffffff0 + ({count}); {i} > 0; {i} += 3"),
                _ => format!("int {i} = 0, {i}n = {count}; {i} < {i}n; {i}++"),
            }
        };
        self.repeat(head, |this, _| this.statements());
    }

    /// A loop of the sort that is done in vectors, or without checks.
    fn array_loop(&mut self) {
        let arrays: Vec<(String, Sort)> = (0..self.random.usize(1..4))
            .map(|_| self.find(|sort| matches!(sort, Sort::Array(_))).unwrap())
            .collect();
        let shortest = arrays.iter().fold("200".to_owned(), |least, (name, _)| {
            format!("({name}# < {least} ? {name}# : {least})")
        });
        let head = |this: &mut Self, i: &str| {
            let (start, margin) = (
                this.pick(&[2, 2, 2, 3, 9]),
                if this.one_in(25) { -3 } else { this.pick(&[2, 2, 5]) },
            );
            let end = if this.one_in(12) { format!("{}#", arrays[0].0) } else { shortest.clone() };
            let form = this.random.u32(..8);
            this.ends =
                [start.to_string(), if form == 0 { "9".into() } else { format!("{i}n - 1") }];
            match form {
                0 => format!("int {i} = {end} - 1 - {margin}; {i} >= {start}; {i}--"),
                1 => format!("int {i} = {start}, {i}n = {end} - {margin}; {i} < {i}n; {i} += 3"),
                2 => format!("int {i} = {start}, {i}n = {end} - {margin}; {i} + 1 <= {i}n; {i}++"),
                _ => format!("int {i} = {start}, {i}n = {end} - {margin}; {i} < {i}n; {i}++"),
            }
        };
        self.repeat(head, |this, i| {
            let ends = this.ends.clone();
            for _ in 0..this.random.usize(1..3) {
                this.ends.clone_from(&ends);
                if this.one_in(8) {
                    this.statement();
                } else {
                    let line = this.lane_statement(&arrays, i);
                    this.line(line);
                }
            }
        });
    }
}
