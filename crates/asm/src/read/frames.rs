//! The `.cfi_` directives, which say how to unwind the stack.

use seaway_isa::syntax::{Cursor, Fault, Product, Result};
use seaway_object::Section;
use seaway_object::dwarf::{Cfi, FrameTable, Pointer};

use super::{Reader, each_item};
use crate::unit::{Definition, FrameLabel, Identity, OpenFrame, SymbolId};

/// `DW_EH_PE_omit`
const NO_POINTER: u8 = 0xff;

impl Reader<'_> {
    /// `.cfi_startproc [simple]`
    pub(super) fn start_frame(&mut self, at: usize, text: &mut Cursor) -> Result {
        if self.frame_here().is_some() || !self.options.gnu && !self.unit.frames.open.is_empty() {
            return Err(Fault::new(at, "the last `.cfi_startproc` has no `.cfi_endproc` yet"));
        }
        let simple = text.eat_word("simple");
        let start = self.unit.sections.here();
        let offset = match self.machine.frame_conventions().initial {
            [Cfi::DefCfa(_, offset), ..] if !simple => *offset,
            _ => 0,
        };
        self.unit.frames.open.push(OpenFrame {
            site: self.unit.sources.site(at),
            start,
            end: start,
            program: Vec::new(),
            labels: Vec::new(),
            offset,
            remembered: Vec::new(),
            personality: None,
            lsda: None,
            return_register: None,
            signal: false,
            simple,
        });
        Ok(())
    }

    /// The place among the open frames of the current subsection's.
    fn frame_here(&self) -> Option<usize> {
        let sections = &self.unit.sections;
        let is_here = |frame: &OpenFrame| sections.position_of(frame.start) == sections.position();
        self.unit.frames.open.iter().rposition(is_here)
    }

    /// `.cfi_sections .eh_frame, .debug_frame`. After the first frame it can only add a table.
    pub(super) fn frame_tables(&mut self, text: &mut Cursor) -> Result {
        let frames = &mut self.unit.frames;
        if !self.options.gnu || frames.open.is_empty() && frames.closed.is_empty() {
            frames.tables.clear();
        }
        each_item(text, |text| {
            let unknown = text.expected("`.eh_frame` or `.debug_frame`");
            let mut known = [FrameTable::Runtime, FrameTable::Debug].into_iter();
            let table = known.find(|table| text.eat_word(table.section_name())).ok_or(unknown)?;
            if !frames.tables.contains(&table) {
                frames.tables.push(table);
            }
            Ok(())
        })
    }

    /// Any directive inside a frame, by its name after `.cfi_`.
    pub(super) fn frame_rule(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        let outside = || Fault::new(at, "this must come after a `.cfi_startproc`");
        let index = self.frame_here().or(self.unit.frames.open.len().checked_sub(1));
        let mut frame = self.unit.frames.open.swap_remove(index.ok_or_else(outside)?);
        let sections = &self.unit.sections;
        frame.end = sections.here();
        let moved = sections.resolve(frame.end).0 != sections.resolve(frame.start).0;
        let result = match name {
            _ if moved => {
                Err(Fault::new(at, "this must be in the section of its `.cfi_startproc`"))
            }
            "endproc" => Ok(()),
            _ => self.add_rule(name, &mut frame, at, text),
        };
        match name {
            "endproc" => self.unit.frames.closed.push(frame),
            _ => self.unit.frames.open.push(frame),
        }
        result
    }

    fn add_rule(
        &mut self,
        name: &str,
        frame: &mut OpenFrame,
        at: usize,
        text: &mut Cursor,
    ) -> Result {
        let rule = match name {
            "offset" => Cfi::Offset(self.register(text)?, self.saved_at(0, text)?),
            "rel_offset" => Cfi::Offset(self.register(text)?, self.saved_at(frame.offset, text)?),
            "val_offset" => Cfi::ValueOffset(self.register(text)?, self.saved_at(0, text)?),
            "restore" | "undefined" => loop {
                let register = self.register(text)?;
                let rule = if name == "restore" {
                    Cfi::Restore(register)
                } else {
                    Cfi::Undefined(register)
                };
                if !text.eat(b',') {
                    break rule;
                }
                frame.program.push((frame.end, rule));
            },
            "same_value" => Cfi::SameValue(self.register(text)?),
            "register" => Cfi::Register(
                self.register(text)?,
                text.expect(b',').and_then(|()| self.register(text))?,
            ),
            "def_cfa" => Cfi::DefCfa(
                self.register(text)?,
                text.expect(b',').and_then(|()| text.constant(&mut self.unit))?,
            ),
            "def_cfa_register" => Cfi::DefCfaRegister(self.register(text)?),
            "def_cfa_offset" => Cfi::DefCfaOffset(text.constant(&mut self.unit)?),
            "adjust_cfa_offset" => {
                Cfi::DefCfaOffset(frame.offset.wrapping_add(text.constant(&mut self.unit)?))
            }
            "window_save" => Cfi::WindowSave,
            "remember_state" => {
                frame.remembered.push(frame.offset);
                Cfi::RememberState
            }
            "restore_state" => {
                let unmatched = || Fault::new(at, "there was no `.cfi_remember_state`");
                frame.offset = frame.remembered.pop().ok_or_else(unmatched)?;
                Cfi::RestoreState
            }
            _ => return self.describe_frame(name, frame, text),
        };
        if let Cfi::DefCfa(_, offset) | Cfi::DefCfaOffset(offset) = rule {
            frame.offset = offset;
        }
        frame.program.push((frame.end, rule));
        Ok(())
    }

    fn describe_frame(&mut self, name: &str, frame: &mut OpenFrame, text: &mut Cursor) -> Result {
        match name {
            "personality" => frame.personality = self.pointer(text)?,
            "lsda" => frame.lsda = self.pointer(text)?,
            "return_column" => frame.return_register = Some(self.register(text)?),
            "signal_frame" => frame.signal = true,
            "label" => self.frame_label(frame, text)?,
            _ => each_item(text, |text| {
                let byte = text.constant_in(&mut self.unit, -128, 255)?;
                frame.program.push((frame.end, Cfi::Escape(byte as u8)));
                Ok(())
            })?,
        }
        Ok(())
    }

    /// Takes the name of the place in the table where the next rule goes. An image has no table.
    fn frame_label(&mut self, frame: &mut OpenFrame, text: &mut Cursor) -> Result {
        let (at, name) = (text.offset(), text.name()?);
        let table = self.unit.frames.tables.first();
        let Some(table) = table.filter(|_| self.options.product != Product::Image) else {
            return Ok(());
        };
        let sections = &mut self.unit.sections;
        let section =
            sections.find_or_add(Section::named(table.section_name()), Identity::default());
        let place = sections.add_loose_fragment(section);
        let rules_before = frame.program.len();
        frame.labels.push(FrameLabel { rules_before, place: frame.end, fragment: place.fragment });
        let id = self.unit.symbols.named(name);
        self.unit.define(id, Definition::Label(place), at)
    }

    fn register(&mut self, text: &mut Cursor) -> Result<u16> {
        let start = *text;
        if !text.peek().is_ascii_digit()
            && let Ok(number) = self.machine.dwarf_register(text)
        {
            return Ok(number);
        }
        *text = start;
        let number = text.constant_in(&mut self.unit, 0, u16::MAX.into());
        number
            .map(|number| number as u16)
            .map_err(|_| start.expected("a register, or its DWARF number"))
    }

    /// Takes `, OFFSET`, and counts it from the CFA, which lies at `origin`.
    fn saved_at(&mut self, origin: i64, text: &mut Cursor) -> Result<i64> {
        text.expect(b',')?;
        Ok(text.constant(&mut self.unit)?.wrapping_sub(origin))
    }

    /// Takes `ENCODING[, SYMBOL]`.
    fn pointer(&mut self, text: &mut Cursor) -> Result<Option<(u8, SymbolId)>> {
        let (at, encoding) = (text.offset(), text.constant_in(&mut self.unit, 0, 255)? as u8);
        if encoding == NO_POINTER {
            return Ok(None);
        }
        Pointer::size(encoding, 8).map_err(|error| Fault::new(at, error.to_string()))?;
        text.expect(b',')?;
        Ok(Some((encoding, self.unit.symbols.named(text.name()?))))
    }
}
