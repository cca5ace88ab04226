//! Counted loops, most of them over arrays.

use super::{Type, Value, Variable, Writer, compute, emit, is_int, size};

/// A counter stays within so much of its bias.
const MAX_COUNT: usize = 60;

/// What each iteration is given.
struct Iteration {
    counter: Variable,
    /// What the counter has beyond the index, so that it may cross the end of a range.
    bias: i64,
    /// The type of the arrays' elements, and their addresses.
    element: char,
    arrays: [Value; 3],
}

impl Writer<'_> {
    pub fn counted_loop(&mut self) {
        let ty = self.pick(&['w', 'w', 'l']);
        let greatest = if ty == 'w' { i32::MAX.into() } else { i64::MAX };
        let (bias, sign) =
            self.pick(&[(0, 's'), (0, 's'), (0, 's'), (0, 'u'), (-9, 's'), (greatest - 9, 'u')]);
        let is_over_arrays = !self.one_in(3);
        let most = if is_over_arrays { MAX_COUNT - 8 } else { 8 };
        let [lo, hi] = [2, most].map(|most| {
            let bound = match self.random.bool() {
                true => self.random.usize(..=most).to_string(),
                false => self.masked(ty, most - 1),
            };
            compute!(self, ty, "add {bound}, {}", bias + if most == 2 { 2 } else { 4 })
        });
        // So `lo` is at most `hi`, and at least 2.
        let lo = if bias == 0 && self.random.bool() { "0".into() } else { lo };
        let step = self.pick(&[1, 1, 1, 1, 2, -1, -2]);
        let is_tested_last = self.one_in(3);
        let is_exact = i32::abs(step) == 1 && !is_tested_last && self.one_in(3);
        let relation = match step {
            _ if is_exact => "ne".into(),
            1.. => format!("{sign}{}", self.pick(&["lt", "lt", "le"])),
            _ => format!("{sign}gt"),
        };
        // An unsigned counter must not pass zero.
        let lo = if step < 0 && lo == "0" { "2".into() } else { lo };
        let (first, last) = if step > 0 { (lo, hi) } else { (hi, lo) };

        let element = self.pick(&['b', 'h', 'w', 'w', 'l', 's', 's', 'd']);
        let arrays = [(); 3].map(|()| self.array(element));
        let iteration = Iteration { counter: self.declare(ty, &first), bias, element, arrays };
        let [head, body, next, end] = [(); 4].map(|()| self.label());
        let test = |this: &mut Self| {
            let more =
                compute!(this, 'w', "c{relation}{ty} {}, {last}", this.get(&iteration.counter));
            emit!(this, "jnz {more}, {body}, {end}");
        };
        if !is_tested_last {
            self.place(&head);
            test(self);
        }
        self.place(&body);
        self.counters.push(iteration.counter.clone());
        self.frequency *= most as u32;
        if self.one_in(5) {
            let target = self.pick(&[&next, &end]);
            self.only_if(|this| emit!(this, "jmp {target}"));
        }
        if is_over_arrays {
            self.array_statements(&iteration)
        } else {
            self.statements()
        }
        self.frequency /= most as u32;
        self.counters.pop();
        self.place(&next);
        let stepped = compute!(self, ty, "add {}, {step}", self.get(&iteration.counter));
        self.set(&iteration.counter, &stepped);
        if is_tested_last {
            test(self)
        } else {
            emit!(self, "jmp {head}")
        }
        self.place(&end);
        if self.one_in(3) {
            let counter = self.get(&iteration.counter);
            self.observe(ty, &counter);
        }
        if self.one_in(6) {
            self.rotating_loop();
        }
    }

    /// Phis that take each other's values.
    fn rotating_loop(&mut self) {
        let ty = self.pick(&['w', 'l', 's', 'd']);
        let firsts = [(); 3].map(|()| self.value(ty, 0));
        let count = self.masked('w', 7);
        let before = self.block.clone();
        let [head, end] = [(); 2].map(|()| self.label());
        let [a, b, c, sum, left, fewer] = [(); 6].map(|()| self.name("%p"));
        self.place(&head);
        for ((phi, next), first) in [(&a, &b), (&b, &a), (&c, &sum)].into_iter().zip(firsts) {
            emit!(self, "{phi} ={ty} phi {before} {first}, {head} {next}");
        }
        emit!(self, "{left} =w phi {head} {fewer}, {before} {count}");
        emit!(self, "{sum} ={ty} sub {a}, {c}");
        emit!(self, "{fewer} =w sub {left}, 1");
        emit!(self, "jnz {left}, {head}, {end}");
        self.place(&end);
        self.observe(ty, &b);
        self.observe(ty, &c);
    }

    fn array_statements(&mut self, iteration: &Iteration) {
        let element = iteration.element;
        let ty = if size(element) < 4 { 'w' } else { element };
        for _ in 0..self.random.usize(1..3) {
            self.cost += self.frequency;
            let value = self.lane(iteration, ty, 2);
            match self.random.u8(..8) {
                0..2 => {
                    let total = self.variable(ty);
                    let old = self.get(&total);
                    let new = match self.one_in(4) {
                        true => self.lesser_or_greater(ty, old, value),
                        false => compute!(self, ty, "{} {old}, {value}", self.operator(ty)),
                    };
                    self.set(&total, &new);
                }
                2 if self.random.bool() => self.statements(),
                2 => self.only_if(|this| {
                    emit!(this, "store{element} {value}, {}", this.element(iteration))
                }),
                _ => emit!(self, "store{element} {value}, {}", self.element(iteration)),
            }
        }
    }

    fn operator(&mut self, ty: Type) -> &'static str {
        match is_int(ty) {
            true => self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]),
            false => self.pick(&["add", "add", "sub", "mul", "div"]),
        }
    }

    /// An expression that vectors may be able to compute.
    fn lane(&mut self, iteration: &Iteration, ty: Type, depth: u32) -> Value {
        let element = iteration.element;
        match self.random.u8(..if depth == 0 { 5 } else { 14 }) {
            0 => self.value(ty, 0),
            1 if is_int(ty) && self.random.bool() => {
                let counter = self.get(&iteration.counter);
                let is_widened = (ty, iteration.counter.ty) == ('l', 'w');
                compute!(
                    self,
                    ty,
                    "{} {counter}",
                    if is_widened { self.pick(&["extsw", "extuw"]) } else { "copy" }
                )
            }
            1..5 => {
                let sign = if size(element) < 4 { self.pick(&["s", "u"]) } else { "" };
                compute!(self, ty, "load{sign}{element} {}", self.element(iteration))
            }
            5 => {
                let [a, b] = [(); 2].map(|()| self.lane(iteration, ty, depth - 1));
                self.lesser_or_greater(ty, a, b)
            }
            6 if is_int(ty) => {
                let shifted = self.lane(iteration, ty, depth - 1);
                compute!(
                    self,
                    ty,
                    "{} {shifted}, {}",
                    self.pick(&["shl", "shr", "sar"]),
                    self.random.u8(..34)
                )
            }
            _ => {
                let [a, b] = [(); 2].map(|()| self.lane(iteration, ty, depth - 1));
                compute!(self, ty, "{} {a}, {b}", self.operator(ty))
            }
        }
    }

    /// The address of an element at the counter, or just after it.
    fn element(&mut self, iteration: &Iteration) -> Value {
        let ty = iteration.counter.ty;
        let mut index = self.get(&iteration.counter);
        let offset = self.pick(&[0, 0, 0, 0, 1, 3]) - iteration.bias;
        if offset != 0 {
            index = compute!(self, ty, "add {index}, {offset}");
        }
        if ty == 'w' {
            index = compute!(self, 'l', "{} {index}", self.pick(&["extsw", "extsw", "extuw"]));
        }
        let bytes = compute!(self, 'l', "mul {index}, {}", size(iteration.element));
        compute!(self, 'l', "add {}, {bytes}", self.pick(&iteration.arrays))
    }
}
