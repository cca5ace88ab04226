//! Statements: branches, switches, and gotos that make any flow of control.

use super::{MAX_COST, TYPES, Type, Value, Writer, compute, emit};

/// How many gotos a call may take.
const FUEL: u32 = 5;

impl Writer<'_> {
    pub fn statements_with_gotos(&mut self) {
        if self.budget > 3 && self.random.bool() {
            self.labels = (0..self.random.usize(1..5)).map(|_| self.label()).collect();
            self.frequency = FUEL + 1;
            emit!(self, "%fuel =w copy {FUEL}");
        }
        while self.budget > 0 {
            self.statement();
        }
        for label in &self.labels.clone()[self.placed..] {
            self.place(label);
        }
    }

    pub fn statements(&mut self) {
        for _ in 0..self.random.usize(1..4) {
            self.statement();
        }
    }

    /// Whether something may run so many times here.
    pub fn affords(&self, cost: u32) -> bool {
        self.cost + self.frequency * cost < MAX_COST
    }

    fn statement(&mut self) {
        let ty = self.pick(&TYPES);
        let choice = self.random.u8(..if self.budget == 0 { 13 } else { 34 });
        self.budget = self.budget.saturating_sub(1);
        self.cost += self.frequency;
        // No goto enters a counted loop.
        if self.counters.is_empty() && self.placed < self.labels.len() && self.one_in(4) {
            self.placed += 1;
            self.place(&self.labels[self.placed - 1].clone());
        }
        match choice {
            0..4 => self.store(ty),
            4..6 => {
                let value = self.temporary(ty, 2);
                self.observe(ty, &value);
            }
            13..17 => self.branch(),
            17 | 18 => self.switch(),
            19..22 if !self.labels.is_empty() => self.goto(),
            22..26 if self.affords(64) => self.counted_loop(),
            26..30 => self.call(),
            30..33 => self.bulk_statement(),
            33 if self.random.bool() => self.only_if(|this| {
                this.leave();
                let unreachable = this.label();
                this.place(&unreachable);
            }),
            33 => self.move_pointer(),
            _ => {
                let value = self.value(ty, 3);
                self.assign(ty, &value);
            }
        }
    }

    pub fn condition(&mut self, depth: u32) -> Value {
        match self.random.u8(..8) {
            // Of a long, only the low half counts.
            0 => {
                let ty = self.pick(&['w', 'l']);
                self.temporary(ty, depth)
            }
            1 => self.masked('w', 1),
            2 if depth > 0 => {
                let first = self.condition(depth - 1);
                self.either('w', &first, |this| this.comparison('w', 0), |_| "0".into())
            }
            3 if depth > 0 => {
                let first = self.condition(depth - 1);
                self.either('w', &first, |_| "1".into(), |this| this.comparison('w', 0))
            }
            4 if self.one_in(4) => {
                compute!(self, 'w', "ceql {}, {}", self.pointer(), self.pointer())
            }
            _ => self.comparison('w', depth.min(1)),
        }
    }

    pub fn only_if(&mut self, then: impl FnOnce(&mut Self)) {
        let condition = self.condition(2);
        self.when(&condition, then);
    }

    pub fn when(&mut self, condition: &str, then: impl FnOnce(&mut Self)) {
        let [yes, join] = [(); 2].map(|()| self.label());
        emit!(self, "jnz {condition}, {yes}, {join}");
        self.place(&yes);
        then(self);
        self.place(&join);
    }

    fn branch(&mut self) {
        if self.random.bool() {
            return self.only_if(Self::statements);
        }
        let condition = self.condition(2);
        let arm = |this: &mut Self| {
            this.statements();
            if this.random.bool() { this.constant('w') } else { this.value('w', 0) }
        };
        let flag = self.either('w', &condition, arm, arm);
        if self.random.bool() {
            self.assign('w', &flag)
        } else {
            self.when(&flag, Self::statements)
        }
    }

    fn goto(&mut self) {
        let target = self.pick(&self.labels.clone());
        self.only_if(|this| {
            let has_fuel = compute!(this, 'w', "csgtw %fuel, 0");
            this.when(&has_fuel, |this| {
                emit!(this, "%fuel =w sub %fuel, 1");
                emit!(this, "jmp {target}");
            });
        });
    }

    fn switch(&mut self) {
        let ty = self.pick(&['w', 'w', 'l']);
        let first = self.pick(&[0, 0, 0, 1, -4, 100, i64::from(i32::MAX) - 3]);
        let stride = self.pick(&[1, 1, 1, 3, 1000]);
        let value = match self.one_in(4) {
            true => self.value(ty, 1),
            false => compute!(self, ty, "add {}, {first}", self.masked(ty, 15)),
        };
        let arms: Vec<String> = (0..self.random.usize(2..7)).map(|_| self.label()).collect();
        let mut cases = Vec::new();
        let mut next = first;
        for _ in 0..self.random.usize(1..14) {
            cases.push((
                if ty == 'w' { (next as u32).into() } else { next as u64 },
                self.pick(&arms),
            ));
            next += self.random.i64(1..=stride) + i64::from(self.one_in(4));
        }
        let sign = self.pick(&['u', 'u', 's']);
        cases.sort_by_key(|&(case, _)| match (sign, ty) {
            ('u', _) => i128::from(case),
            (_, 'w') => (case as i32).into(),
            _ => (case as i64).into(),
        });
        let end = self.label();
        let default = if self.random.bool() { &end } else { &arms[0] };
        self.search(ty, sign, &value, &cases, default);
        for arm in &arms {
            self.place(arm);
            self.statement();
            if !self.one_in(4) {
                emit!(self, "jmp {end}");
            }
        }
        self.place(&end);
    }

    /// A tree of comparisons, which may lean so far that it is a chain.
    fn search(
        &mut self,
        ty: Type,
        sign: char,
        value: &str,
        cases: &[(u64, String)],
        default: &str,
    ) {
        if cases.is_empty() {
            return emit!(self, "jmp {default}");
        }
        let middle = if self.one_in(4) { 0 } else { cases.len() / 2 };
        let (case, arm) = &cases[middle];
        let [unequal, below, above] = [(); 3].map(|()| self.label());
        let is_equal = compute!(self, 'w', "ceq{ty} {value}, {case}");
        emit!(self, "jnz {is_equal}, {arm}, {unequal}");
        self.place(&unequal);
        if middle > 0 || self.random.bool() {
            let is_below = compute!(self, 'w', "c{sign}lt{ty} {value}, {case}");
            emit!(self, "jnz {is_below}, {below}, {above}");
            self.place(&below);
            self.search(ty, sign, value, &cases[..middle], default);
            self.place(&above);
        }
        self.search(ty, sign, value, &cases[middle + 1..], default);
    }
}
