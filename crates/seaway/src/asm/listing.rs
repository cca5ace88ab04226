//! Listings of files and of raw bytes.

use seaway_asm::Selection;

use super::Target;
use crate::Error;

/// Lists code with its addresses, bytes, labels and relocations, as objdump does.
///
/// ```
/// use seaway::asm::{Assembler, Listing, Target};
///
/// let object = Assembler::new(Target::new("s390x")?).object("first: nopr; second: br %r14")?;
/// let text = Listing::new().symbol("second").text("t.o", object.bytes())?;
/// assert!(text.contains("br %r14") && !text.contains("nopr"));
/// # Ok::<(), seaway::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Listing(Selection);

impl Listing {
    /// A listing of all the code.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads files for this CPU, and not for the one that their headers name.
    pub fn cpu(mut self, cpu: &str) -> Self {
        self.0.cpu = Some(cpu.to_owned());
        self
    }

    /// Lists only this symbol, and others that are named so. It is an error if a file lacks it.
    pub fn symbol(mut self, name: &str) -> Self {
        self.0.symbols.push(name.to_owned());
        self
    }

    /// Lists only this section, and others that are named so. It is an error if a file lacks it.
    pub fn section(mut self, name: &str) -> Self {
        self.0.sections.push(name.to_owned());
        self
    }

    /// Starts at this address.
    pub fn start_address(mut self, address: u64) -> Self {
        self.0.start = address;
        self
    }

    /// Stops before this address.
    pub fn stop_address(mut self, address: u64) -> Self {
        self.0.stop = Some(address);
        self
    }

    /// Shows the file and the line that code came from, where DWARF says so.
    pub fn line_numbers(mut self) -> Self {
        self.0.lines = true;
        self
    }

    /// Shows the text of those lines too. For that it reads any plain file that DWARF names.
    pub fn source(mut self) -> Self {
        self.0.source = true;
        self.line_numbers()
    }

    /// The listing of an ELF object, executable or shared library, or of an archive of them.
    pub fn text(&self, file_name: &str, bytes: &[u8]) -> Result<String, Error> {
        let mut text = String::new();
        self.stream(file_name, bytes, |part| {
            text.push_str(part);
            true
        })?;
        Ok(text)
    }

    /// Hands that listing to `take` in parts, for as long as that gives `true`.
    pub fn stream(
        &self,
        file_name: &str,
        bytes: &[u8],
        mut take: impl FnMut(&str) -> bool,
    ) -> Result<(), Error> {
        Ok(seaway_asm::list_file(file_name, bytes, &self.0, &mut take)?)
    }

    /// The same for raw bytes that lie at an address. Only the two addresses select among them.
    pub fn stream_raw(
        &self,
        target: Target,
        bytes: &[u8],
        address: u64,
        mut take: impl FnMut(&str) -> bool,
    ) {
        seaway_asm::list_raw(bytes, address, target.0, &self.0, &mut take);
    }
}
