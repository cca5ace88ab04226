//! The commonest operand: a register or a constant, with `-x`, `|x|` or `sext(x)` around it.

use super::Accepts;
use super::constant::{self, Constant, LITERAL, Typed};
use super::register::{A0, Register, V0};
use crate::Operand;
use crate::amdgpu::draft::Written;
use crate::amdgpu::form::Form;
use crate::amdgpu::print::Printer;
use crate::amdgpu::read::Reader;
use crate::amdgpu::table::Type;
use crate::amdgpu::words::{Field, Words, bit};
use crate::syntax::{NOT_KNOWN, Problem, Result};

/// How many registers an operand has.
#[derive(Clone, Copy)]
pub enum Size {
    /// As many as its type fills.
    OfType,
    /// The same, but either one or two may be written. Only the first counts.
    OneOrTwo,
    /// That depends on modifiers. Bit `n` of the result allows `n` registers, and bit 0 `off`.
    Depends(fn(&Form, &Words) -> u64),
}

/// What an operand may be, and where each part of it goes. Most of the fields are missing.
#[derive(Clone, Copy)]
pub struct Value {
    pub accepts: Accepts,
    pub ty: Type,
    pub size: Size,
    /// With nine bits this holds a code; with fewer, the number of the register.
    pub field: Field,
    /// How many low bits of the number are left out.
    pub shift: u8,
    /// The one bit that is left out is the opposite of this.
    pub opposite: Field,
    /// Whether the instruction reads it, as a source of vector arithmetic.
    pub is_source: bool,
    pub neg: Field,
    pub abs: Field,
    pub sext: Field,
    /// Whether `-x` and `|x|` are applied to a constant, for want of bits.
    pub folds_sign: bool,
    /// Set for `.h`. If this exists, a vector register must name its half.
    pub high: Field,
    /// Whether only the first 128 vector registers can be named.
    pub is_low: bool,
    /// Set for an accumulation register. Operands that share this bit must agree.
    pub accumulator: Field,
    /// Set for anything but a vector register.
    pub scalar: Field,
    /// All set unless the operand is `off`, which it may be if this exists.
    pub present: Field,
}

impl Value {
    pub const fn new(accepts: Accepts, ty: Type, field: Field) -> Self {
        Self {
            accepts,
            ty,
            size: Size::OfType,
            field,
            shift: 0,
            opposite: Field::NONE,
            is_source: false,
            neg: Field::NONE,
            abs: Field::NONE,
            sext: Field::NONE,
            folds_sign: false,
            high: Field::NONE,
            is_low: false,
            accumulator: Field::NONE,
            scalar: Field::NONE,
            present: Field::NONE,
        }
    }

    pub const fn vector(ty: Type, field: Field) -> Self {
        Self::new(Accepts::VECTOR, ty, field)
    }

    /// Vector registers, or accumulation registers if there is a bit for that.
    pub fn data(ty: Type, field: Field, accumulator: Field) -> Self {
        let accepts = Accepts::VECTOR.or(Accepts::ACCUMULATOR.when(accumulator.exists()));
        Self { accumulator, ..Self::new(accepts, ty, field) }
    }

    /// The same in a short form of gfx11 on, where the eighth bit of a 16-bit operand is its half.
    pub fn in_low_registers(self, names_half: bool) -> Self {
        Self { is_low: true, high: bit(self.field.low + 7).when(names_half), ..self }
    }

    /// Whether its literal may wait for a symbol.
    fn takes_symbol(&self) -> bool {
        self.ty.bits() == 32 && self.ty.count == 1 && !self.neg.exists()
    }

    pub fn fields(&self) -> [Field; 8] {
        let Self { field, neg, abs, sext, high, accumulator, scalar, present, .. } = *self;
        [field, neg, abs, sext, high, accumulator, scalar, present]
    }

    /// The sizes that it may have, as [`Size::Depends`] gives them.
    pub fn sizes(&self, form: &Form, words: &Words) -> u64 {
        match self.size {
            Size::OfType | Size::OneOrTwo => 1 << self.ty.registers(),
            Size::Depends(rule) => rule(form, words),
        }
    }
}

/// What is written around a source.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Wrapping {
    neg: bool,
    abs: bool,
    sext: bool,
    /// `lit(x)` asks for the literal even where an inline constant would do.
    lit: bool,
}

enum Core {
    Register(Register),
    Constant(Constant),
}

impl Reader<'_, '_> {
    #[inline]
    pub fn value(&mut self, value: &Value) -> Result {
        let at = self.text.offset();
        let may_be_off = value.present.exists() || matches!(value.size, Size::Depends(_));
        if may_be_off && self.eat("off") {
            self.draft.note(Written { at, ..Written::default() });
            return Ok(());
        }
        let (core, wrapping) = match self.register()? {
            Some(register) => (Core::Register(register), Wrapping::default()),
            None => self.wrapped(value.ty)?,
        };
        // A fault past the start of the operand outranks one from a form that wants another kind.
        let (code, count) = match core {
            Core::Register(register) => {
                (self.put_register(value, register, wrapping, at)?, register.count)
            }
            Core::Constant(constant) => match self.put_constant(value, constant, wrapping, at)? {
                LITERAL => (LITERAL, 1 + u8::from(value.ty.bits() == 64)),
                inline => (inline, 0),
            },
        };
        self.draft.words.mark(value.present);
        self.draft.note(Written { at, code, count, is_source: value.is_source });
        Ok(())
    }

    fn wrapped(&mut self, ty: Type) -> Result<(Core, Wrapping)> {
        let sext = self.eat_call("sext");
        let neg_call = !sext && self.eat_call("neg");
        let neg = neg_call || !sext && self.eat_negation(ty)?;
        let abs_call = !sext && self.eat_call("abs");
        let bars = !sext && !abs_call && self.text.eat(b'|');
        let lit = self.eat_call("lit");
        if matches!(self.text.peek_word(), "neg" | "abs" | "sext") {
            return Err(self.text.expected("a register or a constant"));
        }
        let core = match if lit { None } else { self.register()? } {
            Some(register) => Core::Register(register),
            None => Core::Constant(self.written_constant(bars && !lit)?),
        };
        for (opened, closer) in
            [(lit, b')'), (bars, b'|'), (abs_call, b')'), (neg_call || sext, b')')]
        {
            if opened {
                self.text.expect(closer)?;
            }
        }
        Ok((core, Wrapping { neg, abs: abs_call || bars, sext, lit }))
    }

    /// Takes a `-` that is a modifier, and not the sign of a number.
    fn eat_negation(&mut self, ty: Type) -> Result<bool> {
        let start = self.text.offset();
        if !self.text.eat(b'-') {
            return Ok(false);
        }
        let after = self.text.offset();
        if self.text.peek() == b'-' && ty.is_float() {
            return Err(Problem::Rule("write `neg(-1)` to negate a negative number").at(start));
        }
        let is_modifier =
            self.text.peek() == b'|' || self.eat_call("abs") || self.register()?.is_some();
        self.text.rewind(if is_modifier { after } else { start });
        Ok(is_modifier)
    }

    #[inline]
    fn put_wrapping(&mut self, value: &Value, wrapping: Wrapping, at: usize) -> Result {
        if wrapping == Wrapping::default() {
            return Ok(());
        }
        for (written, field, rule) in [
            (wrapping.neg, value.neg, "this operand cannot be negated"),
            (wrapping.abs, value.abs, "this operand cannot take `|x|`"),
            (wrapping.sext, value.sext, "this operand cannot take `sext`"),
        ] {
            if written && !field.exists() {
                return Err(Problem::Rule(rule).at(at));
            }
            self.draft.words.mark(field.when(written));
        }
        Ok(())
    }

    #[inline]
    fn put_register(
        &mut self,
        value: &Value,
        register: Register,
        wrapping: Wrapping,
        at: usize,
    ) -> Result<u16> {
        let Register { code, count, half } = register;
        let kind = Accepts::of(code, self.gpu.set);
        let is_vector = code >= V0;
        if !value.accepts.has(kind) || kind == Accepts::STATE && value.field.width < 8 {
            return Err(match kind {
                Accepts::VECTOR | Accepts::PLAIN => Problem::Expected(value.accepts.describe()),
                _ => Problem::Rule("this register cannot be used here"),
            }
            .at(at));
        }
        let wanted = value.ty.registers();
        let fits = match value.size {
            Size::OfType => count == wanted || count == 0,
            Size::OneOrTwo => count <= 2,
            Size::Depends(_) => true,
        };
        if !fits {
            return Err(Problem::Expected(registers(wanted)).at(at));
        }
        if half.is_some() != (is_vector && value.high.exists()) {
            let rule = match half {
                Some(_) => "this operand is a whole register",
                None => "name the half of each 16-bit register, or of none",
            };
            return Err(Problem::Rule(rule).at(at));
        }
        if value.is_low && code >= V0 + 128 {
            return Err(Problem::Rule("a short form reaches 16 bits only in v0 to v127").at(at));
        }
        self.put_wrapping(value, wrapping, at)?;
        if is_vector && !self.draft.agree(value.accumulator, (code >= A0).into()) {
            return Err(Problem::Rule("these must all be `v` or all be `a` registers").at(at));
        }
        let words = &mut self.draft.words;
        words.set(
            value.field,
            u32::from(if is_vector { V0 | code & 255 } else { code }) >> value.shift,
        );
        words.mark(value.scalar.when(!is_vector));
        words.mark(value.high.when(half == Some(true)));
        self.draft.halves.mark(value.high.when(half.is_some()));
        Ok(code)
    }

    fn put_constant(
        &mut self,
        value: &Value,
        constant: Constant,
        mut wrapping: Wrapping,
        at: usize,
    ) -> Result<u16> {
        if !value.accepts.has(Accepts::CONSTANT) {
            return Err(Problem::Expected(value.accepts.describe()).at(at));
        }
        let no_literal = Problem::Rule("this operand takes an inline constant, but no literal");
        let typed = match constant {
            Constant::Integer(number) => Typed::integer(number, value.ty),
            Constant::Distance(number) => {
                // A branch ahead has the same size as one back, which compilers count on.
                wrapping.lit |= value.accepts.has(Accepts::LITERAL) && value.takes_symbol();
                Typed::integer(number, value.ty)
            }
            Constant::Float(number) => Typed::float(number, value.ty),
            Constant::Later(_) if !value.accepts.has(Accepts::LITERAL) => Err(no_literal.clone()),
            Constant::Later(_)
                if !value.takes_symbol() || wrapping.neg || wrapping.abs || wrapping.sext =>
            {
                Err(NOT_KNOWN)
            }
            Constant::Later(expression) => {
                self.later_literal(expression, at)?;
                self.draft.words.set(value.field, LITERAL.into());
                return Ok(LITERAL);
            }
        };
        let mut typed = typed.map_err(|problem| problem.at(at))?;
        // An integer is the high half of a double, but the whole of an inline one.
        let is_ambiguous = value.ty.bits() == 64 && !matches!(constant, Constant::Float(_));
        if value.folds_sign && !is_ambiguous {
            typed = typed.with_sign(wrapping.abs, wrapping.neg);
            (wrapping.abs, wrapping.neg) = (false, false);
        }
        if wrapping.sext && value.ty.is_float() {
            return Err(Problem::Rule("a constant cannot take `sext` here").at(at));
        }
        // A constant has all its bits already.
        wrapping.sext &= value.sext.exists() || !value.is_source;
        self.put_wrapping(value, wrapping, at)?;
        let code = match typed.inline_code(self.gpu.set) {
            Some(code) if !wrapping.lit => code,
            _ if !value.accepts.has(Accepts::LITERAL) => return Err(no_literal.at(at)),
            _ if is_ambiguous && (wrapping.neg || wrapping.abs) => {
                return Err(Problem::Rule("write a float, for its sign to be changed").at(at));
            }
            _ => {
                self.known_literal(typed.literal().map_err(|problem| problem.at(at))?, at)?;
                LITERAL
            }
        };
        self.draft.words.set(value.field, code.into());
        self.draft.words.mark(value.scalar);
        Ok(code)
    }
}

fn registers(count: u8) -> &'static str {
    match count {
        1 => "one register",
        2 => "two registers",
        3 => "three registers",
        4 => "four registers",
        6 => "six registers",
        8 => "eight registers",
        10 => "ten registers",
        16 => "sixteen registers",
        32 => "32 registers",
        _ => "another number of registers",
    }
}

impl Printer<'_> {
    pub fn value(&mut self, value: &Value) -> Option<Operand> {
        let words = self.words;
        let set = self.gpu.set;
        let sizes = value.sizes(self.form, &words);
        if sizes == 1 || value.present.exists() && !words.has(value.present) {
            self.write("off");
            return Some(Operand::Number(0));
        }
        let count = (sizes != 0 && words.get(value.present) == value.present.max())
            .then(|| (sizes & !1).trailing_zeros())?;
        let mut code = (words.get(value.field) << value.shift) as u16;
        code |= u16::from(value.opposite.exists() && !words.has(value.opposite));
        let vectors = Accepts::VECTOR.or(Accepts::ACCUMULATOR);
        if value.field.width < 9 && value.accepts.has(vectors) && !words.has(value.scalar) {
            code += V0;
        }
        let mut half = None;
        if code >= V0 {
            half = value.high.exists().then(|| words.has(value.high));
            if value.is_low && code >= V0 + 128 {
                code -= half.map(|_| 128)?;
            }
            if words.has(value.accumulator) || !value.accepts.has(Accepts::VECTOR) {
                code += A0 - V0;
            }
        }
        let kind = Accepts::of(code, set);
        if !value.accepts.has(kind) {
            return None;
        }
        let abs = words.has(value.abs);
        let (open, close) = match (words.has(value.neg), abs) {
            _ if words.has(value.sext) => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (true, false) if kind.has(Accepts::CONSTANT) => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, true) => ("|", "|"),
            (false, false) => ("", ""),
        };
        self.write(open);
        let operand = match kind {
            Accepts::INLINE => {
                Operand::Number(constant::print_inline(code, value.ty, set, self.out)?)
            }
            Accepts::LITERAL => {
                let literal = self.literal();
                constant::print_literal(literal, value.ty, set, self.out);
                Operand::Number(literal.into())
            }
            _ => {
                let register = Register { code, count: count as u8, half };
                register.print(self.gpu, self.form, self.out)?;
                Operand::Register(register.number())
            }
        };
        self.write(close);
        Some(operand)
    }
}
