//! Writes random programs whose types must be guessed: functions that are used before they stand,
//! aliases of them, cycles whose exits differ in type, and structs that their own defaults need.
//!
//! Many are wrong on purpose, in ways that only the final types show. All end, since each call
//! passes on a smaller `n`.

use fastrand::Rng;

/// Types that can be exits of one function.
#[derive(Clone, Copy, PartialEq)]
enum Family {
    /// `int` and `flt`.
    Number,
    /// Writable and read-only bytes, and null.
    Bytes,
    /// The struct `T`, writable or not, and null.
    Object,
    /// The functions of the first family, and null.
    Function,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Function,
    /// A constant that holds this function.
    Alias(usize),
    Constant,
    Struct,
    /// A call that never runs, but makes its function be compiled there.
    EarlyCall,
}

struct Definition {
    sort: Sort,
    family: Family,
    text: String,
    /// The definitions that must stand before it.
    needs: Vec<usize>,
}

struct Generator {
    random: Rng,
    /// Each is named `d` and its index. They are written in this order.
    definitions: Vec<Definition>,
    current: usize,
}

/// One program as it was written, twice reordered, and with no use of an alias.
pub fn arrangements(seed: u64) -> [String; 4] {
    let mut generator = Generator::new(seed);
    let written: Vec<usize> = (0..generator.definitions.len()).collect();
    for &index in &written {
        generator.current = index;
        generator.definitions[index].text = generator.definition();
    }
    let ending = generator.ending();
    let orders = [written, generator.order(), generator.order(), generator.order()];
    let mut texts = orders.map(|order| {
        let lines = order.iter().map(|&index| generator.definitions[index].text.as_str());
        let start = "struct T { int v = 7; }; val view = { T t -> t; };";
        format!("{start}\n{}\n{ending}", lines.collect::<Vec<_>>().join("\n"))
    });
    for (index, definition) in generator.definitions.iter().enumerate() {
        if let Sort::Alias(function) = definition.sort {
            texts[3] = texts[3].replace(&format!("d{index}("), &format!("d{function}("));
        }
    }
    texts
}

/// Which definitions there are, and their order.
impl Generator {
    fn new(seed: u64) -> Self {
        use Family::{Bytes, Number, Object};
        let mut this = Self { random: Rng::with_seed(seed), definitions: Vec::new(), current: 0 };
        let count = this.random.usize(3..12);
        for index in 0..count {
            let sort = this.pick(&[
                Sort::Function,
                Sort::Function,
                Sort::Function,
                Sort::Alias(0),
                Sort::Alias(0),
                Sort::Constant,
                Sort::Struct,
                Sort::EarlyCall,
            ]);
            let family = this.pick(&[Number, Number, Bytes, Object, Family::Function]);
            // There is always a function of numbers.
            let (sort, family) =
                if index == count - 1 { (Sort::Function, Number) } else { (sort, family) };
            this.definitions.push(Definition {
                sort,
                family,
                text: String::new(),
                needs: Vec::new(),
            });
        }
        let functions = this.all(|definition| definition.sort == Sort::Function);
        for index in this.all(|definition| definition.sort == Sort::Alias(0)) {
            let function = this.pick(&functions);
            this.definitions[index].sort = Sort::Alias(function);
            this.definitions[index].family = this.definitions[function].family;
        }
        this
    }

    /// A random order in which each definition follows those that it needs.
    fn order(&mut self) -> Vec<usize> {
        let mut order = Vec::new();
        while order.len() < self.definitions.len() {
            let mut ready = self.all(|next| next.needs.iter().all(|need| order.contains(need)));
            ready.retain(|index| !order.contains(index));
            order.push(self.pick(&ready));
        }
        order
    }

    fn all(&self, is_wanted: impl Fn(&Definition) -> bool) -> Vec<usize> {
        (0..self.definitions.len()).filter(|&index| is_wanted(&self.definitions[index])).collect()
    }

    /// A definition that the current one can name. Only functions can be named before they stand.
    fn name(&mut self, is_wanted: impl Fn(&Definition) -> bool) -> Option<usize> {
        let is_function = |index: usize| self.definitions[index].sort == Sort::Function;
        let mut visible = self.all(is_wanted);
        visible.retain(|&index| index < self.current || is_function(index));
        let index = self.random.choice(visible)?;
        if self.definitions[index].sort != Sort::Function {
            self.definitions[self.current].needs.push(index);
        }
        Some(index)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }
}

/// Their text.
impl Generator {
    fn definition(&mut self) -> String {
        let index = self.current;
        match self.definitions[index].sort {
            Sort::Function => format!("val d{index} = {{ int n -> {} }};", self.body()),
            Sort::Alias(function) => {
                let other = self.name(|other| other.sort == Sort::Alias(function));
                format!("val d{index} = d{};", other.unwrap_or(function))
            }
            Sort::Constant => {
                let call = self.call(Family::Number, "0").unwrap();
                format!("val d{index} = true ? {} : {call};", self.random.u32(1..9))
            }
            Sort::Struct => self.struct_definition(),
            Sort::EarlyCall => format!("if (arg == 99) {};", self.any_call("0").0),
        }
    }

    fn struct_definition(&mut self) -> String {
        let index = self.current;
        let family = self.definitions[index].family;
        // Defaults are computed where they stand, so structs keep their order.
        let earlier = self.all(|other| other.sort == Sort::Struct).into_iter();
        self.definitions[index].needs.extend(earlier.filter(|&other| other < index));
        let depth = self.pick(&["0", "0", "0", "2"]);
        let default = self.call(family, depth).unwrap_or_else(|| self.leaf(family));
        let more = match self.random.u32(..24) {
            0 => format!("var again = new d{index}.x;"),
            1..8 => format!("var get = {{ d{index} other -> other.x; }};"),
            8..12 => format!("var make = {{ -> new d{index}; }};"),
            12..20 => {
                let [y, z] = [(); 2].map(|()| self.any_call("0").0);
                format!("var y = {y}; var z = {z};")
            }
            _ => String::new(),
        };
        let other = self.call(family, "n - 1").unwrap_or_else(|| self.leaf(family));
        let method = format!("val m = {{ int n -> n <= 0 ? x : n & 1 ? m(n - 1) : {other}; }};");
        format!("struct d{index} {{ var x = {default}; {more} {method} }};")
    }

    fn body(&mut self) -> String {
        let family = self.definitions[self.current].family;
        let mut text = String::new();
        if self.one_in(4) {
            text += &format!("if (n == 3) {}; ", self.any_call("n - 1").0);
        }
        text += &format!("if (n <= 0) return {}; ", self.leaf(family));
        for step in 0..self.random.u32(..3) {
            text += &match self.random.u32(..6) {
                0 => format!("if (n == {}) return {}; ", step + 1, self.value(family)),
                1 => {
                    // The same shapes within a function, where each round makes them anew.
                    let function = self.callee(family).unwrap();
                    format!(
                        "if (n == {}) {{ if (n == 99) inner(0); val alias = d{function}; \
                         val inner = {{ int k -> k ? inner(k - 1) : alias(0); }}; return inner(n); }} ",
                        step + 2
                    )
                }
                _ => {
                    let (call, family) = self.any_call("n - 1");
                    self.usage(&call, family)
                }
            };
        }
        text + &format!("return {};", self.value(family))
    }

    /// A statement that is safe only if the value is as the compiler thinks.
    fn usage(&mut self, value: &str, family: Family) -> String {
        let test = if self.one_in(5) { "" } else { "if (v) " };
        let show = |number: &str| format!("sys.io.p(sys.num.floatText({number}));");
        let statement = match (family, self.random.u32(..12)) {
            (Family::Number, 0) => format!("{{ int whole = v; {} }}", show("whole")),
            (Family::Number, _) => show("v / 2"),
            (Family::Bytes, 0) => "{ int[] wide = v; wide[1] = -1; }".to_owned(),
            (Family::Bytes, 1..4) => "v[0] = 88;".to_owned(),
            (Family::Bytes, _) => show("v# + v[0]"),
            (Family::Object, 0..4) => "v.v++;".to_owned(),
            (Family::Object, _) => show("v.v"),
            (Family::Function, _) => show("v(0) / 2"),
        };
        format!("{{ val v = {value}; {test}{statement} }} ")
    }

    fn value(&mut self, family: Family) -> String {
        let is_holder = |other: &Definition| other.sort == Sort::Struct && other.family == family;
        let found = match self.random.u32(..8) {
            0 | 1 => self.name(is_holder).map(|index| format!("new d{index}.x")),
            2 => self.name(is_holder).map(|index| format!("new d{index}.m(n - 1)")),
            3..6 => self.call(family, "n - 1"),
            _ => None,
        };
        let value = found.unwrap_or_else(|| self.leaf(family));
        if family == Family::Number && self.one_in(2) {
            format!("({value} + n) / 2")
        } else {
            value
        }
    }

    /// A value that calls nothing that could call back.
    fn leaf(&mut self, family: Family) -> String {
        let text = match family {
            Family::Number => match self.name(|other| other.sort == Sort::Constant) {
                Some(constant) if self.random.bool() => return format!("d{constant} / 2"),
                _ => self.pick(&["1", "3", "5", "2.5"]),
            },
            Family::Bytes => self.pick(&["new u8[8]", "new u8[3]", "\"abc\"", "null"]),
            Family::Object => self.pick(&["new T", "new T { v = 2; }", "view(new T)", "null"]),
            Family::Function if self.one_in(4) => "null",
            Family::Function => return format!("d{}", self.callee(Family::Number).unwrap()),
        };
        text.to_owned()
    }

    fn callee(&mut self, family: Family) -> Option<usize> {
        self.name(|other| {
            matches!(other.sort, Sort::Function | Sort::Alias(_)) && other.family == family
        })
    }

    fn call(&mut self, family: Family, argument: &str) -> Option<String> {
        self.callee(family).map(|index| format!("d{index}({argument})"))
    }

    fn any_call(&mut self, argument: &str) -> (String, Family) {
        let index =
            self.name(|other| matches!(other.sort, Sort::Function | Sort::Alias(_))).unwrap();
        (format!("d{index}({argument})"), self.definitions[index].family)
    }

    /// Uses each function and alias, once all have their final types.
    fn ending(&mut self) -> String {
        let mut text = String::new();
        for index in self.all(|other| matches!(other.sort, Sort::Function | Sort::Alias(_))) {
            if self.random.bool() {
                text += &self.usage(&format!("d{index}(arg)"), self.definitions[index].family);
            }
        }
        text + &format!("return d{}(arg);", self.definitions.len() - 1)
    }
}
