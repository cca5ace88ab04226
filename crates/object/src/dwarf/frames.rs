//! Call frame information: `.eh_frame` and `.debug_frame`.

use std::collections::HashMap;
use std::hash::Hash;

use gimli::constants::*;

use super::Out;
use crate::{Error, Object, Section, SectionId, SymbolId, Target};

/// How `.eh_frame` points at code.
const RELATIVE_32: u8 = DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0;

/// What all the frames of an architecture share.
#[derive(Clone, Copy, Debug)]
pub struct FrameConventions {
    /// What divides the size of every instruction.
    pub code_align: u8,
    /// What divides the offset of every saved register; negative if the stack grows down.
    pub data_align: i8,
    /// The DWARF number of the return address's column.
    pub return_register: u16,
    /// The rules in force on entry to a function.
    pub initial: &'static [Cfi],
}

/// One change to the unwinding rules. Registers have their DWARF numbers; offsets count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi {
    /// The frame's address (CFA) is this register plus this offset.
    DefCfa(u16, i64),
    /// The CFA is counted from this register, with the same offset.
    DefCfaRegister(u16),
    /// The CFA has this offset, from the same register.
    DefCfaOffset(i64),
    /// The register is saved at this offset from the CFA.
    Offset(u16, i64),
    /// The register's value is the CFA plus this offset.
    ValueOffset(u16, i64),
    /// The first register is saved in the second.
    Register(u16, u16),
    /// The register has its rule of the function's entry again.
    Restore(u16),
    /// The register is lost.
    Undefined(u16),
    /// The register is unchanged.
    SameValue(u16),
    /// Pushes all rules on a stack.
    RememberState,
    /// Pops them.
    RestoreState,
    /// The register window has moved.
    WindowSave,
    /// One byte of an instruction that the caller encodes itself.
    Escape(u8),
}

/// The address of a personality routine or of its data, as an unwinder reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// A set of `DW_EH_PE_*`.
    pub encoding: u8,
    /// What it points at.
    pub symbol: SymbolId,
}

impl Pointer {
    /// The size of a pointer with this encoding, if linkers can read it.
    pub fn size(encoding: u8, address_size: u8) -> Result<u8, Error> {
        match encoding & 0x67 {
            0 => Ok(address_size),
            size @ 2..=4 => Ok(1 << (size - 1)),
            _ => Err(Error::PointerEncoding(encoding)),
        }
    }

    fn write(self, out: &mut Out) -> Result<(), Error> {
        let size = Self::size(self.encoding, out.address_size())?;
        let to = (Target::Symbol(self.symbol), 0);
        out.object.push_address(out.section, to, size, self.encoding & DW_EH_PE_pcrel.0 != 0)
    }
}

/// How to unwind from anywhere in one function.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The section that holds the function.
    pub section: SectionId,
    /// The function's offset there.
    pub start: u64,
    /// The function's size.
    pub size: u64,
    /// Each change, in order, after the offset from `start` at which it takes effect.
    pub program: Vec<(u32, Cfi)>,
    /// Places in the table that have names: how many changes come before each, and its offset
    /// from `start`.
    pub labels: Vec<(usize, u32)>,
    /// The routine that handles exceptions.
    pub personality: Option<Pointer>,
    /// That routine's data about this function.
    pub lsda: Option<Pointer>,
    /// The return address's column, if not the usual one.
    pub return_register: Option<u16>,
    /// Whether a signal handler returns here.
    pub signal: bool,
    /// Whether the architecture's initial rules are left out.
    pub simple: bool,
}

impl Frame {
    /// A function that handles no exceptions.
    pub fn new(section: SectionId, start: u64, size: u64, program: Vec<(u32, Cfi)>) -> Self {
        Self {
            section,
            start,
            size,
            program,
            labels: Vec::new(),
            personality: None,
            lsda: None,
            return_register: None,
            signal: false,
            simple: false,
        }
    }

    /// What must be equal for two frames to share a common entry.
    fn common(&self) -> impl Eq + Hash + use<> {
        let lsda = self.lsda.map(|pointer| pointer.encoding);
        (self.personality, lsda, self.return_register, self.signal, self.simple)
    }
}

/// Which section frames are described in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameTable {
    /// `.eh_frame`, which is loaded with the program.
    Runtime,
    /// `.debug_frame`, which only debuggers read.
    Debug,
}

impl FrameTable {
    /// The name of its section.
    pub fn section_name(self) -> &'static str {
        match self {
            Self::Runtime => ".eh_frame",
            Self::Debug => ".debug_frame",
        }
    }
}

impl Object {
    /// Describes functions in an unwind table.
    pub fn add_frames(
        &mut self,
        table: FrameTable,
        conventions: &FrameConventions,
        frames: &[Frame],
    ) -> Result<(), Error> {
        FrameWriter::write(self, table, conventions, frames).map(drop)
    }

    /// The offset in its section that [`add_frames`](Self::add_frames) would give each label.
    pub fn frame_labels(
        &self,
        table: FrameTable,
        conventions: &FrameConventions,
        frames: &[Frame],
    ) -> Result<Vec<u64>, Error> {
        let is_table = |section: &&Section| section.name == table.section_name();
        let sections = self.sections.iter().filter(is_table).cloned().collect();
        let mut draft = Self { sections, ..Self::new(self.format) };
        FrameWriter::write(&mut draft, table, conventions, frames)
    }
}

struct FrameWriter<'a> {
    conventions: &'a FrameConventions,
    runtime: bool,
    /// The offset of each label so far.
    labels: Vec<u64>,
}

impl<'a> FrameWriter<'a> {
    fn write(
        object: &mut Object,
        table: FrameTable,
        conventions: &'a FrameConventions,
        frames: &[Frame],
    ) -> Result<Vec<u64>, Error> {
        let mut out = Out::new(object, table.section_name());
        out.object[out.section].align = out.address_size().into();
        let runtime = table == FrameTable::Runtime;
        let mut writer = Self { conventions, runtime, labels: Vec::new() };
        let mut commons = HashMap::new();
        for frame in frames {
            let at = *commons.entry(frame.common()).or_insert(out.offset());
            if at == out.offset() {
                out.counted(|out| writer.common_entry(out, frame))?;
            }
            out.counted(|out| writer.function_entry(out, frame, at))?;
        }
        Ok(writer.labels)
    }

    fn common_entry(&self, out: &mut Out, frame: &Frame) -> Result<(), Error> {
        let address_size = out.address_size();
        let column = frame.return_register.unwrap_or(self.conventions.return_register);
        if self.runtime {
            // Version 1 has one byte for the column, which is LEB128 too if it is below 128.
            out.fixed(0, 4).bytes(&[if column < 128 { 1 } else { 3 }, b'z']);
            let (personality, lsda) = (frame.personality.is_some(), frame.lsda.is_some());
            let letters = [(b'P', personality), (b'L', lsda), (b'R', true), (b'S', frame.signal)];
            out.data().extend(letters.iter().filter(|(_, on)| *on).map(|(letter, _)| letter));
            out.bytes(&[0]);
        } else {
            out.fixed(u32::MAX.into(), 4).bytes(&[4, 0, address_size, 0]);
        }
        out.unsigned(self.conventions.code_align).signed(self.conventions.data_align.into());
        out.unsigned(column);
        if self.runtime {
            let length_at = out.offset();
            out.bytes(&[0]);
            if let Some(personality) = frame.personality {
                personality.write(out.bytes(&[personality.encoding]))?;
            }
            out.data().extend(frame.lsda.map(|lsda| lsda.encoding));
            let length = out.bytes(&[RELATIVE_32]).offset() - length_at - 1;
            out.data()[length_at] = length as u8;
        }
        let initial = if frame.simple { &[] } else { self.conventions.initial };
        initial.iter().try_for_each(|&change| self.change(out, change))?;
        pad(out);
        Ok(())
    }

    fn function_entry(&mut self, out: &mut Out, frame: &Frame, common: usize) -> Result<(), Error> {
        let address_size = out.address_size();
        if self.runtime {
            out.fixed((out.offset() - common) as u64, 4);
            let start = (Target::Section(frame.section), frame.start as i64);
            out.object.push_address(out.section, start, 4, true)?;
            let size = frame.lsda.map_or(Ok(0), |lsda| Pointer::size(lsda.encoding, address_size));
            out.fixed(frame.size, 4).unsigned(size?);
            frame.lsda.map_or(Ok(()), |lsda| lsda.write(out))?;
        } else {
            out.reference(out.section, common as u64, 4)?;
            out.address(frame.section, frame.start)?;
            out.fixed(frame.size, address_size);
        }
        let mut reached = 0;
        let mut advance = |out: &mut Out, offset: u32| {
            let offset = offset / u32::from(self.conventions.code_align);
            match u64::from(offset.saturating_sub(reached)) {
                0 => out,
                step @ ..0x40 => out.bytes(&[DW_CFA_advance_loc.0 | step as u8]),
                step @ ..0x100 => out.bytes(&[DW_CFA_advance_loc1.0]).fixed(step, 1),
                step @ ..0x1_0000 => out.bytes(&[DW_CFA_advance_loc2.0]).fixed(step, 2),
                step => out.bytes(&[DW_CFA_advance_loc4.0]).fixed(step, 4),
            };
            reached = offset;
        };
        let mut labels = frame.labels.iter().peekable();
        for index in 0..=frame.program.len() {
            while let Some(&(_, offset)) = labels.next_if(|&&(before, _)| before == index) {
                advance(out, offset);
                self.labels.push(out.offset() as u64);
            }
            if let Some(&(offset, change)) = frame.program.get(index) {
                advance(out, offset);
                self.change(out, change)?;
            }
        }
        pad(out);
        Ok(())
    }

    fn change(&self, out: &mut Out, change: Cfi) -> Result<(), Error> {
        let align = self.conventions.data_align;
        let factored = |offset: i64| match offset.checked_rem(align.into()) {
            Some(0) => Ok(offset / i64::from(align)),
            _ => Err(Error::FrameOffset(offset, align.unsigned_abs())),
        };
        match change {
            Cfi::DefCfa(r, offset @ 0..) => {
                out.bytes(&[DW_CFA_def_cfa.0]).unsigned(r).unsigned(offset as u64)
            }
            Cfi::DefCfa(r, offset) => {
                out.bytes(&[DW_CFA_def_cfa_sf.0]).unsigned(r).signed(factored(offset)?)
            }
            Cfi::DefCfaRegister(r) => out.bytes(&[DW_CFA_def_cfa_register.0]).unsigned(r),
            Cfi::DefCfaOffset(offset @ 0..) => {
                out.bytes(&[DW_CFA_def_cfa_offset.0]).unsigned(offset as u64)
            }
            Cfi::DefCfaOffset(offset) => {
                out.bytes(&[DW_CFA_def_cfa_offset_sf.0]).signed(factored(offset)?)
            }
            Cfi::Offset(r, offset) => match (r, factored(offset)?) {
                (..64, offset @ 0..) => {
                    out.bytes(&[DW_CFA_offset.0 | r as u8]).unsigned(offset as u64)
                }
                (_, offset @ 0..) => {
                    out.bytes(&[DW_CFA_offset_extended.0]).unsigned(r).unsigned(offset as u64)
                }
                (_, offset) => out.bytes(&[DW_CFA_offset_extended_sf.0]).unsigned(r).signed(offset),
            },
            Cfi::ValueOffset(r, offset) => match factored(offset)? {
                offset @ 0.. => {
                    out.bytes(&[DW_CFA_val_offset.0]).unsigned(r).unsigned(offset as u64)
                }
                offset => out.bytes(&[DW_CFA_val_offset_sf.0]).unsigned(r).signed(offset),
            },
            Cfi::Register(r, holder) => {
                out.bytes(&[DW_CFA_register.0]).unsigned(r).unsigned(holder)
            }
            Cfi::Restore(r @ ..64) => out.bytes(&[DW_CFA_restore.0 | r as u8]),
            Cfi::Restore(r) => out.bytes(&[DW_CFA_restore_extended.0]).unsigned(r),
            Cfi::Undefined(r) => out.bytes(&[DW_CFA_undefined.0]).unsigned(r),
            Cfi::SameValue(r) => out.bytes(&[DW_CFA_same_value.0]).unsigned(r),
            Cfi::RememberState => out.bytes(&[DW_CFA_remember_state.0]),
            Cfi::RestoreState => out.bytes(&[DW_CFA_restore_state.0]),
            Cfi::WindowSave => out.bytes(&[DW_CFA_GNU_window_save.0]),
            Cfi::Escape(byte) => out.bytes(&[byte]),
        };
        Ok(())
    }
}

/// Ends an entry with `DW_CFA_nop`s, so that the next one is aligned.
fn pad(out: &mut Out) {
    let end = out.offset().next_multiple_of(out.address_size().into());
    out.data().resize(end, 0);
}
