//! Values: every instruction that has a result, and the idioms that C has for others.

use super::{TYPES, Type, Value, Writer, compute, emit, is_int, size};

impl Writer<'_> {
    pub fn value(&mut self, ty: Type, depth: u32) -> Value {
        let value = match self.random.u8(..if depth == 0 { 5 } else { 24 }) {
            0 => return self.constant(ty),
            1 => {
                let known = self.recent.iter().filter(|it| it.0 == ty).map(|it| it.1.clone());
                return self
                    .random
                    .choice(known.collect::<Vec<_>>())
                    .unwrap_or_else(|| self.value(ty, 0));
            }
            2..5 => {
                let counter = self.random.choice(&self.counters).filter(|it| it.ty == ty).cloned();
                let variable =
                    counter.filter(|_| self.random.bool()).unwrap_or_else(|| self.variable(ty));
                self.get(&variable)
            }
            5..8 => self.load(ty),
            8 => self.choice(ty, depth - 1),
            9 => self.extreme(ty, depth - 1),
            _ if is_int(ty) => self.integer(ty, depth - 1),
            _ => self.float(ty, depth - 1),
        };
        self.recent.push((ty, value.clone()));
        value
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        let any = self.random.i64(..);
        let near = self.pick(&[
            0,
            0,
            0,
            2,
            5,
            8,
            16,
            32,
            64,
            128,
            255,
            65535,
            1 << 31,
            1 << 32,
            i64::MAX,
            any,
        ]);
        let int =
            near.wrapping_add(self.random.i64(-1..=1)).wrapping_mul(self.pick(&[1, 1, 1, -1]));
        match ty {
            'w' if self.random.bool() => (int as u32).to_string(),
            'w' => (int as i32).to_string(),
            'l' => int.to_string(),
            _ => format!("{ty}_{:e}", int as f64 * self.pick(&[1.0, 1.0, 0.5, -0.25, 0.3, 1e-9])),
        }
    }

    /// A value that is no constant, for an instruction that may be folded by its type.
    pub fn temporary(&mut self, ty: Type, depth: u32) -> Value {
        let value = self.value(ty, depth);
        if value.starts_with('%') { value } else { compute!(self, ty, "copy {value}") }
    }

    /// A number from 0 to the mask.
    pub fn masked(&mut self, ty: Type, mask: usize) -> Value {
        compute!(self, ty, "and {}, {mask}", self.value(ty, 1))
    }

    pub fn comparison(&mut self, result: Type, depth: u32) -> Value {
        let ty = self.pick(&TYPES);
        let relation = match is_int(ty) {
            true => {
                self.pick(&["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"])
            }
            false => self.pick(&["eq", "ne", "lt", "le", "gt", "ge", "o", "uo"]),
        };
        let left = self.value(ty, depth);
        let right = if self.one_in(3) { self.constant(ty) } else { self.value(ty, depth) };
        compute!(self, result, "c{relation}{ty} {left}, {right}")
    }

    /// `condition ? then() : otherwise()`
    pub fn either(
        &mut self,
        ty: Type,
        condition: &str,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let [yes, no, join] = [(); 3].map(|()| self.label());
        emit!(self, "jnz {condition}, {yes}, {no}");
        self.place(&yes);
        let first = then(self);
        let first = format!("{} {first}", self.block);
        emit!(self, "jmp {join}");
        self.place(&no);
        let second = otherwise(self);
        let second = format!("{} {second}", self.block);
        self.place(&join);
        compute!(self, ty, "phi {first}, {second}")
    }

    fn choice(&mut self, ty: Type, depth: u32) -> Value {
        let condition = self.condition(depth.min(1));
        self.either(ty, &condition, |this| this.value(ty, depth), |this| this.value(ty, 0))
    }

    fn extreme(&mut self, ty: Type, depth: u32) -> Value {
        let [a, b] = [(); 2].map(|()| self.value(ty, depth));
        self.lesser_or_greater(ty, a, b)
    }

    pub fn lesser_or_greater(&mut self, ty: Type, a: Value, b: Value) -> Value {
        let sign = if is_int(ty) { self.pick(&["s", "u"]) } else { "" };
        let condition =
            compute!(self, 'w', "c{sign}{}{ty} {a}, {b}", self.pick(&["lt", "gt", "le", "ge"]));
        self.either(ty, &condition, |_| a, |_| b)
    }

    /// The bits of a float, with zero for a NaN.
    pub fn bits(&mut self, ty: Type, float: &str) -> Value {
        let int = if ty == 's' { 'w' } else { 'l' };
        let bits = compute!(self, int, "cast {float}");
        let is_number = compute!(self, int, "co{ty} {float}, {float}");
        compute!(self, int, "mul {bits}, {is_number}")
    }

    fn integer(&mut self, ty: Type, depth: u32) -> Value {
        let width = 8 * size(ty);
        let a = self.value(ty, depth);
        match self.random.u8(..28) {
            0..3 => {
                let count = match self.random.bool() {
                    true => self.random.usize(..width + 4).to_string(),
                    false => self.value('w', depth),
                };
                compute!(self, ty, "{} {a}, {count}", self.pick(&["shl", "shr", "sar"]))
            }
            3 | 4 => self.division(ty, &a, depth),
            5 | 6 => self.comparison(ty, depth),
            7..10 => {
                let extensions =
                    ["extsb", "extub", "extsh", "extuh", "extsw", "extuw", "extsw", "extuw"];
                let extension = self.pick(&extensions[..size(ty)]);
                compute!(self, ty, "{extension} {}", self.value('w', depth))
            }
            10 => compute!(self, ty, "copy {}", self.value('l', depth)),
            11 => compute!(self, ty, "neg {a}"),
            12 => self.float_to_int(ty, depth),
            13 => {
                let float = if ty == 'w' { 's' } else { 'd' };
                let value = self.temporary(float, depth);
                self.bits(float, &value)
            }
            14 => {
                let count = if self.random.bool() {
                    self.random.usize(1..width).to_string()
                } else {
                    self.value('w', 0)
                };
                let rest = compute!(self, 'w', "sub {}, {count}", self.pick(&[0, width]));
                let high = compute!(self, ty, "shl {a}, {count}");
                let low = compute!(self, ty, "{} {a}, {rest}", self.pick(&["shr", "shr", "sar"]));
                compute!(self, ty, "{} {high}, {low}", self.pick(&["or", "or", "xor", "add"]))
            }
            15 => self.word_from_bytes(ty),
            16 if self.random.bool() => {
                compute!(self, ty, "call ${}({ty} {a})", if ty == 'w' { "abs" } else { "labs" })
            }
            _ => {
                let b = if self.one_in(3) { self.constant(ty) } else { self.value(ty, depth) };
                compute!(
                    self,
                    ty,
                    "{} {a}, {b}",
                    self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"])
                )
            }
        }
    }

    /// One that may fault stands behind a branch, and would if it were lifted.
    fn division(&mut self, ty: Type, dividend: &str, depth: u32) -> Value {
        let name = self.pick(&["div", "rem", "udiv", "urem"]);
        if self.random.bool() {
            let divisor =
                self.pick(&[1, 2, 3, 7, 8, 10, 255, 1000, 65521, i32::MAX, i32::MIN, -2, -5]);
            return compute!(self, ty, "{name} {dividend}, {divisor}");
        }
        let divisor = self.value(ty, depth);
        let next = compute!(self, ty, "add {divisor}, 1");
        let is_safe = compute!(self, 'w', "cugt{ty} {next}, 1");
        let divide = |this: &mut Self| compute!(this, ty, "{name} {dividend}, {divisor}");
        self.either(ty, &is_safe, divide, |_| dividend.into())
    }

    fn float_to_int(&mut self, ty: Type, depth: u32) -> Value {
        let float = self.pick(&['s', 'd']);
        let sign = self.pick(&['s', 'u']);
        let half = 2_f64.powi(8 * size(ty) as i32 - 1);
        let [lo, hi] = if sign == 's' { [-half, half] } else { [-1.0, 2.0 * half] };
        let value = self.temporary(float, depth);
        let is_above = compute!(self, 'w', "cgt{float} {value}, {float}_{lo:e}");
        let is_below = compute!(self, 'w', "clt{float} {value}, {float}_{hi:e}");
        let is_inside = compute!(self, 'w', "and {is_above}, {is_below}");
        let convert = |this: &mut Self| compute!(this, ty, "{float}to{sign}i {value}");
        self.either(ty, &is_inside, convert, |_| "5".into())
    }

    fn float(&mut self, ty: Type, depth: u32) -> Value {
        let suffix = if ty == 's' { "f" } else { "" };
        let a = self.value(ty, depth);
        match self.random.u8(..14) {
            0 => compute!(self, ty, "neg {a}"),
            1 | 2 => {
                let int = self.pick(&['w', 'l']);
                compute!(self, ty, "{}{int}tof {}", self.pick(&['s', 'u']), self.value(int, depth))
            }
            3 if ty == 's' => compute!(self, ty, "truncd {}", self.value('d', depth)),
            3 => compute!(self, ty, "exts {}", self.value('s', depth)),
            4 => {
                compute!(self, ty, "cast {}", self.value(if ty == 's' { 'w' } else { 'l' }, depth))
            }
            5 => {
                let name = self.pick(&["fabs", "floor", "ceil", "trunc", "sqrt"]);
                compute!(self, ty, "call ${name}{suffix}({ty} {a})")
            }
            6 => {
                // C leaves the order of the zeros open, and what a signalling NaN does.
                let [a, b] = [a, self.value(ty, depth)].map(|float| {
                    let is_ordinary = compute!(self, 'w', "cgt{ty} {float}, {ty}_0");
                    let other = self.pick(&["nan", "-2.5"]);
                    self.either(ty, &is_ordinary, |_| float, |_| format!("{ty}_{other}"))
                });
                compute!(
                    self,
                    ty,
                    "call ${}{suffix}({ty} {a}, {ty} {b})",
                    self.pick(&["fmin", "fmax"])
                )
            }
            _ => {
                let b = self.value(ty, depth);
                compute!(self, ty, "{} {a}, {b}", self.pick(&["add", "sub", "mul", "div"]))
            }
        }
    }
}
