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
        self.line("struct Part { int a; flt b; i16 c; Cell? link; };");
        self.line("struct Owner { !Part !main; !Part? !spare; };");
        self.line("val left = new Owner { main = new Part; }, right = new Owner { main = new Part { c = 5; }; };");
        self.line("val weigh = { Part? it -> it ? it.a + it.c + sys.num.text(it.a)# + (it.b > 1) + (it.link != null); };");
        self.line("val renew = { int k -> if (k & 2) renew(k - 2 & 3); val it = k & 1 ? left : right; it.main = new Part { a = k; }; k; };");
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
        let line = match self.random.u32(..15) {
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
            12.. => self.owned_object(&fresh, &total),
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

    /// Replaces the object in a field. Mostly nothing else knows of that one, or of the new one.
    fn owned_object(&mut self, cell: &str, total: &str) -> String {
        let [x, y] = [(); 2].map(|()| format!("({}) & 1 ? left : right", self.int(0)));
        let field = self.pick(&["main", "main", "spare"]);
        let cell = format!("link = {cell};");
        let [first, second] = [(); 2].map(|()| {
            self.pick(&[
                "a = y.main.a + 3;",
                "a = weigh(y.spare);",
                "b = x.main.b + 0.75;",
                "c = 7;",
                &cell,
            ])
        });
        let fresh = format!("new Part {{ {first} {second} }}");
        let replace = format!("x.{field} = {fresh};");
        let action = match self.random.u32(..24) {
            0 => format!("val old = y.{field}; {replace} {total} += weigh(old);"),
            1 => format!("val old = y.main; renew({total}); {total} += old.a;"),
            2 => format!(
                "val old = y.main; for (int i = 0; i < 3; i++) {{ {total} += old.a; {replace} }}"
            ),
            3 => format!("x.{field} = y.main; {replace}"),
            4 => format!("val both = {fresh}; x.main = both; y.{field} = both; {replace}"),
            5 => format!(
                "val one = {fresh}; for (int i = 0; i < 2; i++) {{ val it = i ? left : right; it.{field} = one; }} {replace}"
            ),
            6 => format!(
                "val it = {fresh}; x.{field} = it; y.{field} = new Part; it.c += 9; {total} += it.a;"
            ),
            7 => format!("val old = y.{field}; {replace} {total} += old == x.{field};"),
            8..11 => format!("{replace} y.spare = null;"),
            11..14 => format!("y.main.c += 2; y.main.b = 4; {replace}"),
            14..17 => format!("val it = {fresh}; it.c = renew(2); it.a++; x.{field} = it; it.c++;"),
            17..21 => format!(
                "for (int i = 0; i < 5; i++) {{ {replace} y.main = new Part {{ a = x.main.a + i; }}; }}"
            ),
            _ => replace,
        };
        let sum = "weigh(x.main) + 3 * weigh(y.main) + 5 * weigh(x.spare) + 7 * weigh(y.spare)";
        format!("{{ val x = {x}, y = {y}; {action} {total} += {sum}; }}")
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
