//! The statements that give the collector work: outer variables, closures, and objects that are
//! made while others are in use.

use super::generate::{Generator, Sort};

impl Generator {
    /// Declares variables that all the functions after them use.
    pub fn outer_variables(&mut self) {
        let element = self.passed[0];
        let numbers =
            String::from_iter((0..16).map(|n| format!("{} + (arg & {}), ", n * n, n / 15)));
        self.line(format!("{element}[] !table = new {element}[] {{ {numbers}}};"));
        self.line(
            "int shared = arg; i16 narrow; flt ratio = 1.5; !Cell !held = new Cell; !Cell? !chain;",
        );
        self.line("!Cell?[] shelf = new !Cell?[300]; {int -> int} !action = { int k -> k; };");
        self.line("val first = { Cell? it -> it ? it.n + (it.next ? it.next.b); };");
        let variables = [
            ("table", Sort::Array(element)),
            ("shared", Sort::Int),
            ("narrow", Sort::Int),
            ("ratio", Sort::Float),
            ("held", Sort::Cell),
            ("chain", Sort::Link),
        ];
        self.scope.extend(variables.map(|(name, sort)| (name.into(), sort)));
    }

    pub fn garbage_statement(&mut self) {
        let cell = self.variable(Sort::Cell);
        let total = self.variable(Sort::Int);
        let value = self.int(1);
        let link = self.link();
        let fresh = format!("new Cell {{ n = {value}; next = {link}; }}");
        let (array, sort) = self.find(|sort| matches!(sort, Sort::Array(_))).unwrap();
        let line = match self.random.u32(..12) {
            0 => format!("{cell}.next = {fresh};"),
            1 => format!("held = {fresh};"),
            2 => format!("shelf[({value}) & 7 | 292 * ({total} & 1)] = {fresh};"),
            3 => format!(
                "{total} += first(shelf[({value}) & 7 | 292]) + first(chain) + first({link});"
            ),
            4 => format!("{} = sys.ary.slice({array}, 0, {array}#);", self.variable(sort)),
            5 => format!("{total} += sys.num.text({value})[0];"),
            6 => format!("{total} += action({value});"),
            7 | 8 => self.closure(&fresh, &array),
            9 => self.carried_object(&cell, &total),
            10 if self.indent < 4 => return self.scratch_array(),
            _ => format!("chain = {} ? {fresh} : {cell};", self.test(1)),
        };
        self.line(line);
    }

    fn closure(&mut self, fresh: &str, array: &str) -> String {
        let number = self.int(1);
        let total = self.variable(Sort::Int);
        let kept = format!(
            "val own = {fresh}; val by = {number}; val all = {array}; val half = by * 0.5;"
        );
        let body = "shared += by; own.w += k + sys.num.text(k)# + sys.num.trunc(all[k & 15] + half) + first(own)";
        match self.random.u32(..3) {
            0 => format!("{{ {kept} action = {{ int k -> {body}; }}; }}"),
            1 => format!("{{ {kept} val f = {{ int k -> {body}; }}; {total} += f(1) * f(by); }}"),
            _ => format!(
                "{{ {kept} val f = {{ int k -> k > 0 ? g(k - 1) + by : 0; }}; \
                 val g = {{ int k -> own.n ^= f(k / 2); {body}; }}; {total} += f(3); action = {{ int k -> g(k & 3); }}; }}"
            ),
        }
    }

    /// A loop that makes its object anew in some rounds, and may change the one that it began with.
    fn carried_object(&mut self, cell: &str, total: &str) -> String {
        let start = self.pick(&[cell, cell, "new Cell { b = 3; }", "null"]);
        let test = self.pick(&["true", "i & 1", "!at || at.n & 2"]);
        let change = format!("{cell}.n += i;");
        let change = self.pick(&["", "", &change, "shared += action(i);", "chain = at;"]);
        let count = self.int(0);
        format!(
            "{{ !Cell? !at = {start}; for (int i = 0, rounds = {count} & 7; i < rounds; i++) {{ {change} \
             if ({test}) at = new Cell {{ n = at ? at.n * 3 + i; b = at ? at.b + 1; }}; }} \
             if (at) {total} += at.n + at.b; }}"
        )
    }

    fn scratch_array(&mut self) {
        let element = self.passed[0];
        self.open("", |this| {
            let name = this.declare(Sort::Array(element));
            this.line(format!("{element}[] !{name} = new {element}[17];"));
            this.statements();
        });
        self.line("}");
    }
}
