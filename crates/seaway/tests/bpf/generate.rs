//! Random packet filters, which lean toward what a verifier finds hard: computed offsets, more values
//! than registers, loops, many paths, and bounds that only arithmetic proves.

use fastrand::Rng;

const PRELUDE: &str = r#"int seen, total = 7;
u32 low; i16 signed = -3; u8 small = 200;
int[] counts = new int[16];
u16[] halves = new u16[] { 1, 2, 3, 500, 65535, 6, 7 };
i8[] tiny = new i8[300];
struct Totals { int sum; u32 odd = 1; };
val totals = new Totals;
struct Cursor { u8[~] bytes; int at; val next = { -> bytes[at++]; }; };
val flows = sys.bpf.map(5), marks = sys.bpf.map(64);
val half = { u8[~] bytes, int at -> bytes[at] << 8 | bytes[at + 1]; };
val word = { u8[~] bytes, int at -> half(bytes, at) << 16 | half(bytes, at + 2); };
val little = { u8[~] bytes, int at -> bytes[at] | bytes[at + 1] << 8; };
val bump = { sys.bpf.Map map, int key -> sys.bpf.add(map, key & 15, 1); };
"#;

const SCALARS: [&str; 7] = ["seen", "total", "low", "signed", "small", "totals.sum", "totals.odd"];
const ARRAYS: [(&str, u32); 5] =
    [("counts", 16), ("halves", 7), ("tiny", 300), ("words", 4), ("local", 11)];

/// A filter, which changes its packet only if it may.
pub fn filter(seed: u64, may_write: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let count = if random.u8(..4) == 0 { random.usize(10..24) } else { random.usize(1..6) };
    let mut writer = Writer { random, may_write, variables: Vec::new(), counters: Vec::new() };
    let mut body = "int[] words = new int[4];\nu8[] local = new u8[11];\n".to_owned();
    for number in 0..count {
        let ty = writer.pick(&["int", "int", "int", "int", "u8", "i32", "u32", "i16"]);
        body += &format!("{ty} v{number} = {};\n", writer.value(1));
        writer.variables.push(format!("v{number}"));
    }
    for _ in 0..writer.random.usize(1..12) {
        body += &writer.statement(3);
    }
    let verdict = writer.variables.join(" + 3 * ");
    format!("{PRELUDE}val filter = {{ u8[] p ->\n{body}return {verdict};\n}};\n")
}

/// A frame that is whole, or cut short. Small bytes keep most computed offsets inside it.
pub fn frame(random: &mut Rng) -> Vec<u8> {
    let length = if random.u8(..3) == 0 { random.usize(15..70) } else { random.usize(70..340) };
    let most = [3, 15, 255, 255][random.usize(..4)];
    let mut bytes = Vec::from_iter((0..length).map(|_| random.u8(..=most)));
    // The kernel makes no socket buffer for a test of an IP packet whose header is cut.
    if length < 54 && matches!(bytes[12..14], [0x08, 0x00] | [0x86, 0xdd]) {
        bytes[13] += 1;
    }
    bytes
}

struct Writer {
    random: Rng,
    may_write: bool,
    variables: Vec<String>,
    /// Those of the loops around this place.
    counters: Vec<String>,
}

impl Writer {
    fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.random.usize(..all.len())].clone()
    }

    fn constant(&mut self) -> String {
        match self.random.u8(..12) {
            0 => self
                .pick(&[
                    "-1",
                    "-70",
                    "65535",
                    "65536",
                    "0x7fffffff",
                    "0xffffffff",
                    "1 << 40",
                    "1 << 63",
                ])
                .into(),
            1..4 => self.random.u8(..).to_string(),
            _ => self.random.u8(..24).to_string(),
        }
    }

    fn variable(&mut self) -> String {
        let all =
            [&self.variables[..], &self.counters, &self.counters, &["p#".to_owned()]].concat();
        self.pick(&all)
    }

    /// Mostly below a length, and now and then anything.
    fn index(&mut self, length: u32, depth: u32) -> String {
        let mask = (1 << length.ilog2()) - 1;
        match self.random.u8(..40) {
            0 => self.value(depth),
            1 => format!("({} & {mask}) - 1", self.value(depth)),
            2..8 if !self.counters.is_empty() => {
                format!("{} % {length}", self.pick(&self.counters.clone()))
            }
            2..12 => format!("{} & {mask}", self.value(depth)),
            12..16 => format!("({} >>> 1) % {length}", self.value(depth)),
            16..19 => format!("sys.num.min(sys.num.max({}, 0), {})", self.value(depth), length - 1),
            _ => self.random.u32(..length).to_string(),
        }
    }

    fn offset(&mut self, depth: u32) -> String {
        match self.random.u8(..12) {
            0 => format!("p# - {}", self.random.u8(4..9)),
            1 => format!("14 + 4 * (p[{}] & 15) + {}", self.random.u8(..20), self.random.u8(..9)),
            2..6 if !self.counters.is_empty() => {
                format!("{} + {}", self.pick(&self.counters.clone()), self.random.u8(..9))
            }
            _ => self.index(60, depth),
        }
    }

    fn element(&mut self, depth: u32) -> String {
        let (array, length) = self.pick(&ARRAYS);
        format!("{array}[{}]", self.index(length, depth))
    }

    fn value(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.random.u8(..8) {
                0..2 => format!("({})", self.constant()),
                2..4 => format!("p[{}]", self.random.u8(..40)),
                _ => self.variable(),
            };
        };
        match self.random.u8(..30) {
            0..4 => format!("p[{}]", self.offset(depth)),
            4..7 => format!(
                "{}(p, {})",
                self.pick(&["half", "half", "word", "little"]),
                self.offset(depth)
            ),
            7..10 => self.element(depth),
            10 => self.pick(&SCALARS).into(),
            11 => format!("\"verifier\"[{}]", self.index(8, depth)),
            12 => {
                let function = self.pick(&["get", "has", "remove"]);
                format!(
                    "sys.bpf.{function}({}, {} & 15)",
                    self.pick(&["flows", "marks"]),
                    self.value(depth)
                )
            }
            13 => format!(
                "({} ? {} : {})",
                self.condition(depth),
                self.value(depth),
                self.value(depth)
            ),
            14 => format!("({})", self.condition(depth)),
            15 => {
                let (at, end) = (self.variable(), self.random.u8(..9));
                format!("({at} >= 0 && {at} + {end} < p# ? p[{at} + {end}] : 1)")
            }
            16 => format!(
                "sys.num.{}({})",
                self.pick(&["countOnes", "leadingZeros"]),
                self.value(depth)
            ),
            17..21 => self.value(0),
            _ => {
                let operator = self
                    .pick(&["+", "+", "-", "*", "&", "&", "|", "^", "<<", ">>", ">>>", "/", "%"]);
                format!("({} {operator} {})", self.value(depth), self.value(depth))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let relation = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.u8(..10) {
            0 => format!("p# {relation} {}", self.random.u8(..100)),
            1..3 if depth > 0 => {
                let operator = self.pick(&["&&", "||"]);
                format!("({} {operator} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            1..6 => format!("{} {relation} ({})", self.value(depth), self.constant()),
            _ => format!("{} {relation} {}", self.value(depth), self.value(depth)),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        format!(
            "{{\n{}}}\n",
            String::from_iter((0..self.random.u8(1..4)).map(|_| self.statement(depth)))
        )
    }

    fn statement(&mut self, depth: u32) -> String {
        let assigned = self.pick(&self.variables.clone());
        let update = self.pick(&["=", "=", "+=", "+=", "-=", "*="]);
        match self.random.u8(if depth == 0 { 0..16 } else { 0..25 }) {
            0..5 => format!("{assigned} {update} {};\n", self.value(3)),
            5..7 => format!("{} {update} {};\n", self.pick(&SCALARS), self.value(2)),
            7..10 => format!("{} {update} {};\n", self.element(1), self.value(2)),
            10 if self.may_write => format!("p[{}] {update} {};\n", self.offset(1), self.value(2)),
            10 | 11 => format!("if ({}) {assigned} += {};\n", self.condition(1), self.constant()),
            12 if self.random.bool() => format!("bump(flows, {});\n", self.value(1)),
            12 => {
                let map = self.pick(&["flows", "marks"]);
                format!(
                    "{assigned} += sys.bpf.set({map}, {} & 15, {});\n",
                    self.value(1),
                    self.value(1)
                )
            }
            13 => format!(
                "{{ val c = new Cursor {{ bytes = p; at = {}; }}; {assigned} = c.next() - c.next(); }}\n",
                self.offset(1)
            ),
            14 | 15 if !self.counters.is_empty() => {
                format!("if ({}) {};\n", self.condition(1), self.pick(&["break", "continue"]))
            }
            14 => format!("if ({}) return {};\n", self.condition(1), self.value(1)),
            15 => "seen++;\n".into(),
            16..19 => format!("if ({}) {}", self.condition(2), self.block(depth - 1)),
            19..21 => format!(
                "if ({}) {}else {}",
                self.condition(2),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            _ => self.repetition(depth - 1),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let i = format!("i{}", self.counters.len());
        let most = match self.random.u8(..12) {
            0 if self.counters.is_empty() => self.random.u32(20..500),
            _ => self.random.u32(1..16),
        };
        let (value, step) = (self.value(1), self.random.u8(1..4));
        let head = match self.random.u8(..11) {
            0..3 => format!("int {i} = 0; {i} < {most}; {i} += {step}"),
            3 => format!("int {i} = {most}; {i} >= 0; {i} -= {step}"),
            4 => format!("int {i} = 0; {i} < p# && {i} < {most}; {i}++"),
            5 => format!("int {i} = 0; {i} < ({value} & 15); {i}++"),
            6 => format!("int {i} = {value} & 63, end = {i} + {most}; {i} < end; {i}++"),
            7 => format!("int {i} = {value} & 7; {i} != 0; {i}--"),
            8 => format!("int {i} = 14; {i} < 14 + {most}; {i} += 1 + (p[{i}] & 3)"),
            9 if self.counters.is_empty() => format!("int {i} = {value} & 63; {i}; {i} >>= 1"),
            _ => format!("u8 {i} = 1; {i} <= {}; {i}++", most.min(100)),
        };
        self.counters.push(i);
        let body = self.block(depth);
        self.counters.pop();
        format!("for ({head}) {body}")
    }
}
