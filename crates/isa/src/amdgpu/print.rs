//! Prints an instruction's words as one form reads them.

use std::fmt::{self, Write};

use super::form::{Form, Slot};
use super::gpu::Gpu;
use super::operand::{Modifier, Size, constant, shader};
use super::words::Words;
use crate::Operand;

pub struct Printer<'a> {
    pub gpu: &'a Gpu,
    pub form: &'static Form,
    pub words: Words,
    pub out: &'a mut String,
    pub operands: &'a mut Vec<(Operand, std::ops::Range<usize>)>,
    pub has_literal: bool,
}

impl Printer<'_> {
    /// Appends the whole instruction. Gives `None`, after any text, if a field makes no sense.
    pub fn instruction(&mut self) -> Option<()> {
        let form = self.form;
        self.write(form.instruction.name());
        if form.shows_suffix {
            self.write(form.variant.suffix());
        }
        let mut separator = " ";
        for slot in &form.slots {
            let is_left_out = match *slot {
                Slot::EarlyFormat(_) => true,
                // An offset of zero is still shown after its base.
                Slot::Number(field, number) => {
                    number.is_optional && !self.words.has(field) && form.slots.len() == 1
                }
                _ => false,
            };
            if is_left_out {
                continue;
            }
            self.write(separator);
            let start = self.out.len();
            let operand = self.slot(slot)?;
            self.operands.push((operand, start..self.out.len()));
            let is_export =
                matches!(slot, Slot::Packed(_, packed) if std::ptr::eq(*packed, &shader::TARGET));
            separator = if is_export { " " } else { ", " };
        }
        self.modifiers()
    }

    fn slot(&mut self, slot: &Slot) -> Option<Operand> {
        let number = match *slot {
            Slot::Value(ref value) | Slot::Echo(ref value) => return self.value(value),
            Slot::Vcc { .. } => {
                self.write(if self.form.has_32_lanes { "vcc_lo" } else { "vcc" });
                return Some(Operand::Register(super::operand::register::VCC as u8));
            }
            Slot::Off | Slot::EarlyFormat(_) => {
                self.write("off");
                0
            }
            Slot::Literal(ty) => {
                let literal = self.literal();
                let set = self.gpu.set;
                match constant::inline_code(literal.into(), ty, set) {
                    Some(code) if !ty.is_float() => {
                        _ = constant::print_inline(code, ty, set, self.out)
                    }
                    _ if !ty.is_half() => write!(self, "{literal:#x}"),
                    _ if literal >= 0xffff_8000 => write!(self, "{}", literal as i32),
                    _ => write!(self, "{:#x}", literal as u16),
                }
                literal.into()
            }
            Slot::Number(field, number) => {
                let value = number.decode(field, self.words.get(field))?;
                number.print(value, self);
                value
            }
            Slot::Packed(field, packed) => {
                (packed.print)(self, self.words.get(field))?;
                self.words.get(field).into()
            }
            Slot::Target(field) => {
                let count = self.words.get(field);
                write!(self, "{count}");
                return Some(Operand::Target(4 + 4 * i64::from(count as i16)));
            }
            Slot::List(ref values) => {
                let form = self.form;
                let words = self.words;
                let mut first = None;
                let is_absent =
                    |size| matches!(size, Size::Depends(rule) if rule(form, &words) == 1);
                for value in values {
                    if is_absent(value.size) {
                        if words.has(value.field) && form.generation() >= 12 {
                            return None;
                        }
                        continue;
                    }
                    self.write(if first.is_none() { "[" } else { ", " });
                    first.get_or_insert(self.value(value)?);
                }
                self.write("]");
                return first;
            }
        };
        Some(Operand::Number(number))
    }

    /// Prints each field that is not at its default by the first modifier that can.
    fn modifiers(&mut self) -> Option<()> {
        let form = self.form;
        let words = self.words;
        let mut shown = Words::default();
        let is_due = |modifier: &&Modifier| {
            modifier.is_always_shown
                || modifier.fields().any(|field| words.get(field) != form.base.get(field))
        };
        for modifier in form.modifiers.iter().filter(is_due) {
            let length = self.out.len();
            match (!shown.has(modifier.field)).then(|| self.modifier(modifier)) {
                Some(Some(())) => shown.mark(modifier.field),
                _ => self.out.truncate(length),
            }
        }
        let is_shown = |modifier: &Modifier| !modifier.field.exists() || shown.has(modifier.field);
        form.modifiers.iter().filter(is_due).all(is_shown).then_some(())
    }

    /// Takes the literal, which makes the instruction a word longer.
    pub fn literal(&mut self) -> u32 {
        self.has_literal = true;
        self.words.get(self.form.literal())
    }

    pub fn write(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// For `write!`, which cannot fail here.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        let _ = self.out.write_fmt(arguments);
    }
}
