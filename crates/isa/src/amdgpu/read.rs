//! Reads a statement's operands as one form wants them.

use super::draft::{Draft, Literal, Written};
use super::form::{Form, Slot};
use super::gpu::Gpu;
use super::operand::constant::{Constant, LITERAL, Typed};
use super::operand::register::{A0, Register, V0, VCC};
use super::operand::{Modifier, Number, Size, Value, format};
use super::table::Type;
use super::words::Field;
use crate::syntax::{Cursor, Expr, Fault, Host, NOT_KNOWN, Problem, Result};

const TOO_FEW: Problem = Problem::Rule("too few operands");

pub struct Reader<'a, 't> {
    pub text: &'a mut Cursor<'t>,
    pub host: &'a mut dyn Host,
    pub gpu: &'a Gpu,
    pub form: &'static Form,
    pub draft: &'a mut Draft,
}

impl Reader<'_, '_> {
    /// Takes all the operands and modifiers of the form.
    #[inline]
    pub fn statement(&mut self) -> Result {
        self.operands()?;
        if !self.text.at_end() {
            self.modifiers()?;
        }
        for demand in &self.form.demands {
            let value = self.draft.words.get(demand.field);
            if !demand.value.map_or(self.draft.given.has(demand.field), |wanted| value == wanted) {
                return Err(Problem::Rule(demand.message).at(self.text.offset()));
            }
        }
        self.check_sizes()
    }

    #[inline]
    pub fn operands(&mut self) -> Result {
        for slot in &self.form.slots {
            let at = self.text.offset();
            if self.text.at_end() || self.at_modifier(slot) {
                match slot {
                    Slot::Vcc { is_written: false, .. } | Slot::EarlyFormat(_) => {}
                    Slot::Number(_, Number { is_optional: true, .. }) => continue,
                    _ => return Err(TOO_FEW.at(at)),
                }
            }
            self.slot(slot, at)?;
            if self.text.offset() != at {
                self.text.eat(b',');
            }
        }
        Ok(())
    }

    /// Whether the next word is one of the form's modifiers, and so no symbol.
    #[inline]
    fn at_modifier(&self, slot: &Slot) -> bool {
        // No modifier has a digit or a bracket there, and nearly all registers do.
        if !self.text.peek_ahead(1).is_ascii_lowercase() || matches!(slot, Slot::Target(_)) {
            return false;
        }
        let word = self.text.peek_word();
        self.form.modifiers.iter().any(|modifier| modifier.is_named(word))
    }

    #[inline]
    fn slot(&mut self, slot: &Slot, at: usize) -> Result {
        match *slot {
            Slot::Value(ref value) => return self.value(value),
            Slot::Vcc { is_read, is_written } => self.vcc(is_read, is_written, at)?,
            Slot::Echo(ref value) => {
                let words = self.draft.words;
                self.value(value)?;
                self.draft.words = words;
            }
            Slot::Off if self.eat("off") => {}
            Slot::Off => return Err(self.text.expected("`off`")),
            Slot::Literal(ty) => self.literal(ty, at)?,
            Slot::Number(field, number) => {
                let value = number.read(self)?;
                self.draft.words.set(field, value);
            }
            Slot::Packed(field, packed) => {
                let value = (packed.read)(self)?;
                self.draft.words.set(field, value);
            }
            Slot::Target(field) => self.target(field, at)?,
            Slot::List(ref values) => self.scattered(values)?,
            Slot::EarlyFormat(field) => format::read_early(self, field)?,
        }
        Ok(())
    }

    fn vcc(&mut self, is_source: bool, is_written: bool, at: usize) -> Result {
        let count = if self.form.has_32_lanes { 1 } else { 2 };
        if is_written && self.register()? != Some(Register { code: VCC, count, half: None }) {
            let wanted = match count {
                1 => "`vcc_lo`, or for `vcc` the feature `+wavefrontsize64`",
                _ => "`vcc`",
            };
            return Err(Problem::Expected(wanted).at(at));
        }
        self.draft.note(Written { at, code: VCC, count, is_source });
        Ok(())
    }

    fn literal(&mut self, ty: Type, at: usize) -> Result {
        self.expect_no_register()?;
        self.draft.note(Written { at, code: LITERAL, count: 1, is_source: true });
        let wrapped = self.eat_call("lit");
        let typed = match self.written_constant(false)? {
            // A negative number fills the word, though the operand may have only half of it.
            Constant::Integer(number) | Constant::Distance(number) => {
                Typed::integer(number, ty).and(Typed::integer(number, Type::I32))
            }
            Constant::Float(number) => Typed::float(number, ty),
            Constant::Later(_) => Err(NOT_KNOWN),
        };
        self.known_literal(typed.and_then(Typed::literal).map_err(|problem| problem.at(at))?, at)?;
        if wrapped { self.text.expect(b')') } else { Ok(()) }
    }

    fn target(&mut self, field: Field, at: usize) -> Result {
        self.expect_no_register()?;
        let value = self.text.expression(self.host)?;
        match self.host.distance(value) {
            Some(words) => {
                let bits =
                    crate::syntax::fit_either(words, 16).map_err(|problem| problem.at(at))?;
                self.draft.words.set(field, bits as u32);
            }
            None if value.modifier == 0 => {
                // Until it is filled in, it branches to itself.
                self.draft.words.mark(field);
                self.draft.target = Some((value, at));
            }
            None => return Err(Problem::Expected("a label").at(at)),
        }
        Ok(())
    }

    fn expect_no_register(&mut self) -> Result {
        let at = self.text.offset();
        self.register()?.map_or(Ok(()), |_| Err(Problem::Rule("no register can stand here").at(at)))
    }

    /// `[v1, v7, v[4:6]]`, whose length is checked later.
    fn scattered(&mut self, values: &[Value]) -> Result {
        self.text.expect(b'[')?;
        for (index, value) in values.iter().enumerate() {
            self.value(value)?;
            if !self.text.eat(b',') {
                let at = self.text.offset();
                let absent =
                    values[index + 1..].iter().map(|_| Written { at, ..Written::default() });
                self.draft.written.extend(absent);
                return self.text.expect(b']');
            }
        }
        Err(Problem::Rule("this list is too long").at(self.text.offset()))
    }

    fn modifiers(&mut self) -> Result {
        let modifiers = &self.form.modifiers[..];
        let mut next = 0;
        while !self.text.at_end() {
            let (at, word) = (self.text.offset(), self.text.peek_word());
            let Some(index) = modifiers.iter().position(|modifier| modifier.is_named(word)) else {
                let is_name = self.text.at_name() && self.register() == Ok(None);
                let rule = "this instruction has no such modifier on this GPU";
                return Err(Problem::Rule(if is_name { rule } else { "too many operands" }).at(at));
            };
            let modifier = &modifiers[index];
            let given = |field| self.draft.given.has(field);
            if modifier.fields().any(given) {
                return Err(Fault::new(at + 1, format!("`{}` is given twice", modifier.name)));
            }
            let in_one_group = |run: &[Modifier]| run.iter().all(|other| other.is_unordered);
            if index < next && !in_one_group(&modifiers[index..next]) {
                let later = modifiers[next - 1].name;
                return Err(Fault::new(at + 1, format!("`{word}` must come before `{later}`")));
            }
            next = next.max(index + 1);
            self.modifier(modifier)?;
            modifier.fields().for_each(|field| self.draft.given.mark(field));
            self.text.eat(b',');
        }
        Ok(())
    }

    /// Checks the operands whose sizes depend on modifiers.
    #[inline]
    fn check_sizes(&self) -> Result {
        if !self.form.has_dependent_sizes {
            return Ok(());
        }
        let values = self.form.slots.iter().flat_map(|slot| match slot {
            Slot::Value(value) => std::slice::from_ref(value),
            Slot::List(values) => values,
            _ => &[],
        });
        for (value, written) in values.zip(&self.draft.written) {
            let sizes = value.sizes(self.form, &self.draft.words);
            if matches!(value.size, Size::Depends(_)) && sizes >> written.count & 1 == 0 {
                let message = match (sizes & !1).trailing_zeros() {
                    _ if sizes == 1 => {
                        "with these modifiers, this operand has no register".to_owned()
                    }
                    1 => "with these modifiers, this operand is one register".to_owned(),
                    64 => "no operand has the size that these modifiers ask for".to_owned(),
                    count => format!("with these modifiers, this operand is {count} registers"),
                };
                return Err(Fault::new(written.at, message));
            }
        }
        Ok(())
    }

    pub fn known_literal(&mut self, bits: u32, at: usize) -> Result {
        self.set_literal(Literal::Known(bits), at)
    }

    pub fn later_literal(&mut self, expression: Expr, at: usize) -> Result {
        let is_register =
            |text: Cursor| matches!(text.peek(), b'v' | b's') && text.peek_index(1).is_some();
        self.text.refuse_registers(at, is_register)?;
        self.set_literal(Literal::Later(expression, at, self.text.offset()), at)
    }

    fn set_literal(&mut self, literal: Literal, at: usize) -> Result {
        if *self.draft.literal.get_or_insert(literal) == literal {
            return Ok(());
        }
        Err(Problem::Rule("an instruction has room for only one literal").at(at))
    }

    #[inline]
    pub fn note_use(&mut self, Register { code, count, .. }: Register) {
        let (kind, end) = match code {
            V0..A0 => (1, code - V0 + u16::from(count)),
            _ if code < self.gpu.set.scalar_registers() => (0, code + u16::from(count)),
            _ => return,
        };
        self.draft.next_free[kind] = self.draft.next_free[kind].max(end);
    }

    /// Takes this word if it is next.
    #[inline]
    pub fn eat(&mut self, word: &str) -> bool {
        let found =
            self.text.rest().starts_with(word.as_bytes()) && !self.text.name_continues(word.len());
        if found {
            self.text.advance(word.len());
        }
        found
    }

    /// Takes this word and an opening bracket, if they are next.
    #[inline]
    pub fn eat_call(&mut self, word: &str) -> bool {
        let start = self.text.offset();
        let found = self.eat(word) && self.text.eat(b'(');
        if !found {
            self.text.rewind(start);
        }
        found
    }

    /// Takes one of some names, and gives its place among them.
    pub fn choice(&mut self, names: &[&str], what: &'static str) -> Result<u32> {
        let place = names.iter().position(|name| !name.is_empty() && self.eat(name));
        place.map(|place| place as u32).ok_or_else(|| self.text.expected(what))
    }

    #[inline]
    pub fn constant_in(&mut self, min: i64, max: i64) -> Result<i64> {
        self.text.constant_in(self.host, min, max)
    }

    /// Takes a number that fills 16 bits, in place of a symbolic operand.
    pub fn raw16(&mut self) -> Result<u32> {
        Number::unsigned(16).read(self)
    }
}
