//! Standard output, which the threads share a file at a time.

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Write};
use std::sync::Mutex;

use termcolor::{Ansi, NoColor, WriteColor};

pub struct Output {
    pub has_colour: bool,
    /// What stands between the lines of two files.
    gap: &'static str,
    has_printed: Mutex<bool>,
}

/// What has been printed of one input, and has not gone out yet.
pub struct Spool<'a> {
    output: &'a Output,
    bytes: RefCell<Vec<u8>>,
    has_begun: Cell<bool>,
}

/// An input whose lines go out before more of it is waited for.
pub struct Streamed<'a, R>(pub R, pub &'a Spool<'a>);

impl Output {
    pub fn new(has_colour: bool, gap: &'static str) -> Self {
        Self { has_colour, gap, has_printed: false.into() }
    }

    pub fn spool(&self) -> Spool<'_> {
        Spool { output: self, bytes: RefCell::default(), has_begun: false.into() }
    }
}

impl Spool<'_> {
    pub fn writer(&self) -> Box<dyn WriteColor + '_> {
        if self.output.has_colour {
            Box::new(Ansi::new(self))
        } else {
            Box::new(NoColor::new(self))
        }
    }

    /// Sends out all that it holds.
    pub fn drain(&self) -> io::Result<()> {
        let mut bytes = self.bytes.borrow_mut();
        if bytes.is_empty() {
            return Ok(());
        }
        let mut has_printed = self.output.has_printed.lock().expect("no thread panics");
        let mut out = io::stdout().lock();
        if !self.has_begun.replace(true) && std::mem::replace(&mut *has_printed, true) {
            out.write_all(self.output.gap.as_bytes())?;
        }
        let written = out.write_all(&bytes).and_then(|()| out.flush());
        bytes.clear();
        written
    }
}

impl Write for &Spool<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<R: Read> Read for Streamed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The failure of a write is told from that of a read by being wrapped.
        self.1.drain().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}
