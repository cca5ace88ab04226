//! A source file's bytes, of which few need be in memory at once.
//!
//! A large source is most of the memory that assembling takes. It is read once from start to end,
//! and only an error looks back. So it is mapped, and its pages are given up behind the cursor;
//! the system brings one back if it is touched again.

#![allow(unsafe_code, reason = "a file is mapped")]

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use memmap2::Mmap;
use seaway_asm::WINDOW;
use seaway_source::SourceFile;

/// The contents of a source file.
#[derive(Debug)]
pub struct Input(Contents);

#[derive(Debug)]
enum Contents {
    Read(Vec<u8>),
    /// It is UTF-8.
    Mapped(Mmap),
}

impl Input {
    /// Opens a file of any kind.
    ///
    /// # Safety
    ///
    /// The file must not change while this lasts.
    pub unsafe fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() > WINDOW as u64 {
            // SAFETY: the caller vouches for the file.
            if let Some(map) = unsafe { Mmap::map(&file) }.ok().filter(is_utf8) {
                return Ok(Self(Contents::Mapped(map)));
            }
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map(|_| Self(Contents::Read(bytes)))
    }

    pub fn source(&self, name: &str) -> SourceFile<'_> {
        match &self.0 {
            Contents::Read(bytes) => SourceFile::decode(name, bytes),
            Contents::Mapped(map) => {
                // SAFETY: `open` has checked the bytes.
                SourceFile::new(name, unsafe { str::from_utf8_unchecked(map) })
            }
        }
    }

    /// Gives up the pages before an offset.
    pub fn release(&self, end: usize) {
        if let Contents::Mapped(map) = &self.0 {
            release(map, end);
        }
    }
}

#[cfg(unix)]
fn release(map: &Mmap, end: usize) {
    let advice = memmap2::UncheckedAdvice::DontNeed;
    // SAFETY: nothing was written to the mapping, so a page that comes back has the same bytes.
    let _ = unsafe { map.unchecked_advise_range(advice, 0, end.min(map.len())) };
}

#[cfg(not(unix))]
fn release(_: &Mmap, _: usize) {}

fn is_utf8(map: &Mmap) -> bool {
    let mut checked = 0;
    while checked < map.len() {
        let window = &map[checked..map.len().min(checked + WINDOW)];
        checked += match str::from_utf8(window) {
            Ok(_) => window.len(),
            // The window may end inside a character.
            Err(error) if error.valid_up_to() > 0 => error.valid_up_to(),
            Err(_) => return false,
        };
        release(map, checked);
    }
    true
}
