//! From text to bytes.

use std::path::{Path, PathBuf};

use seaway_asm::{Assembly, Finished, Options, Product};
use seaway_source::SourceFile;

use super::Target;
use super::input::Input;
use crate::{Diagnostic, Error};

/// Assembles text for one target. It keeps nothing from one text to the next.
///
/// A source is UTF-8, or UTF-16 with a byte-order mark.
#[derive(Clone, Debug)]
pub struct Assembler {
    target: Target,
    file_name: String,
    options: Options,
}

impl Assembler {
    /// An assembler that reads no files: `.include` and `.incbin` are errors.
    pub fn new(target: Target) -> Self {
        Self { target, file_name: "<text>".to_owned(), options: Options::default() }
    }

    /// Sets the name that diagnostics give the source.
    pub fn file_name(mut self, name: impl Into<String>) -> Self {
        self.file_name = name.into();
        self
    }

    /// Lets `.include` and `.incbin` read any file. A relative name is looked for in the working
    /// folder, then in these, then beside the including file.
    pub fn read_files(mut self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        self.options.include_folders.get_or_insert_default().extend(folders);
        self
    }

    /// Reads another source first, as if the two were one text. Several are read in their order.
    pub fn preceded_by(mut self, file_name: impl Into<String>, source: impl Into<Vec<u8>>) -> Self {
        self.options.earlier_sources.push((file_name.into(), source.into()));
        self
    }

    /// Starts as if after `.altmacro`.
    pub fn alternate_macros(mut self, on: bool) -> Self {
        self.options.alternate_macros = on;
        self
    }

    /// Puts `.L` labels into an object's symbol table too.
    pub fn keep_locals(mut self, on: bool) -> Self {
        self.options.keeps_locals = on;
        self
    }

    /// Makes [`Output::listing`] with an object.
    pub fn list_source(mut self, on: bool) -> Self {
        self.options.lists_source = on;
        self
    }

    /// Sets a symbol before the first line.
    pub fn define(mut self, name: impl Into<String>, value: i64) -> Self {
        self.options.definitions.push((name.into(), value));
        self
    }

    /// On SPARC, sends `%hi`, `%lo` and `call` through the GOT and the PLT, as `-K PIC` does.
    pub fn position_independent(mut self, on: bool) -> Self {
        self.options.position_independent = on;
        self
    }

    /// Follows GNU as where that differs from llvm-mc.
    pub fn gnu_dialect(mut self, on: bool) -> Self {
        self.options.gnu = on;
        self
    }

    /// Sets the DWARF version of the line table, which is kept between 2 and 5. The default is
    /// 4, or 5 for a source with `.file 0`.
    pub fn dwarf_version(mut self, version: u16) -> Self {
        self.options.dwarf_version = version.clamp(2, 5);
        self
    }

    /// Adds debug information about the assembly text itself, unless the text has its own. A
    /// debugger looks for the source in `folder`.
    pub fn debug_lines(mut self, folder: &Path) -> Self {
        self.options.debug_folder = Some(folder.display().to_string());
        self
    }

    /// Tells the linker whether the code needs an executable stack.
    pub fn executable_stack(mut self, needed: bool) -> Self {
        self.options.executable_stack = Some(needed);
        self
    }

    /// Stops reading once there are more errors than this. By default every bad line is reported.
    pub fn error_limit(mut self, limit: usize) -> Self {
        self.options.error_limit = limit;
        self
    }

    /// An ELF relocatable object.
    pub fn object(&self, source: impl AsRef<[u8]>) -> Result<Output, Error> {
        Self::finish_object(self.read(source.as_ref(), &self.options))
    }

    /// The same from a file. Little of a large one is in memory at once, as it is mapped.
    ///
    /// # Safety
    ///
    /// The file must not change meanwhile.
    #[allow(unsafe_code, reason = "a file is mapped")]
    pub unsafe fn object_of_file(&self, path: impl AsRef<Path>) -> Result<Output, Error> {
        let path = path.as_ref();
        // SAFETY: the caller vouches for the file.
        let input = unsafe { Input::open(path) }.map_err(|error| {
            seaway_source::Diagnostic::error(format!("cannot read {}: {error}", path.display()))
        })?;
        let name = path.display().to_string();
        let release = |end| input.release(end);
        Self::finish_object(seaway_asm::assemble_with_progress(
            input.source(&name),
            &release,
            self.target.0,
            &self.options,
        ))
    }

    fn finish_object(assembly: Assembly) -> Result<Output, Error> {
        let (object, rest) = Output::around(assembly.into_object()?);
        let bytes = object
            .into_elf()
            .map_err(|error| seaway_source::Diagnostic::error(error.to_string()))?;
        Ok(Output { bytes, ..rest })
    }

    /// The bytes as they lie in memory from `address` on: `.text`, and then the other loaded
    /// sections in the order of the source. Every symbol that is used must be defined, and a
    /// number as a branch's target is an address.
    pub fn image(&self, source: impl AsRef<[u8]>, address: u64) -> Result<Output, Error> {
        self.image_with(source, address, |_| None)
    }

    /// Like [`image`](Self::image), asking `outside` for the symbols that the source lacks.
    pub fn image_with(
        &self,
        source: impl AsRef<[u8]>,
        address: u64,
        mut outside: impl FnMut(&str) -> Option<u64>,
    ) -> Result<Output, Error> {
        let options = Options { product: Product::Image, ..self.options.clone() };
        let assembly = self.read(source.as_ref(), &options);
        let (image, rest) = Output::around(assembly.into_image(address, &mut outside)?);
        Ok(Output { bytes: image.bytes, symbols: image.symbols, ..rest })
    }

    /// The instructions alone, for [`Output::statements`]. What a linker would fill in is zero.
    pub fn encodings(&self, source: impl AsRef<[u8]>) -> Result<Output, Error> {
        let options = Options { product: Product::Statements, ..self.options.clone() };
        let (statements, rest) =
            Output::around(self.read(source.as_ref(), &options).into_statements()?);
        let sizes = statements.iter().map(Vec::len).collect();
        Ok(Output { bytes: statements.concat(), sizes, ..rest })
    }

    fn read<'a>(&self, source: &'a [u8], options: &'a Options) -> Assembly<'a> {
        seaway_asm::assemble(SourceFile::decode(&self.file_name, source), self.target.0, options)
    }
}

/// What an [`Assembler`] made.
#[derive(Clone, Debug)]
pub struct Output {
    bytes: Vec<u8>,
    warnings: Vec<Diagnostic>,
    files_read: Vec<PathBuf>,
    printed: String,
    listing: String,
    symbols: Vec<(String, u64)>,
    sizes: Vec<usize>,
}

impl Output {
    /// Parts what was made from an output that has all but that.
    fn around<T>(finished: Finished<T>) -> (T, Self) {
        let Finished { value, warnings, files_read, printed, listing } = finished;
        let warnings = warnings.into_iter().map(Diagnostic::from).collect();
        let (bytes, symbols, sizes) = Default::default();
        (value, Self { bytes, warnings, files_read, printed, listing, symbols, sizes })
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The bytes, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// What was odd about the source.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// What `.print` wrote, a line each.
    pub fn printed(&self) -> &str {
        &self.printed
    }

    /// After [`Assembler::list_source`], each line beside its bytes, and then the symbols.
    pub fn listing(&self) -> &str {
        &self.listing
    }

    /// The files that `.include` and `.incbin` read, each once. A build depends on them too.
    pub fn files_read(&self) -> impl Iterator<Item = &Path> {
        self.files_read.iter().map(PathBuf::as_path)
    }

    /// For an image, each symbol that the source defines and its value, but for `.L` labels.
    pub fn symbols(&self) -> impl Iterator<Item = (&str, u64)> {
        self.symbols.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// For [`Assembler::encodings`], the bytes of each instruction statement.
    pub fn statements(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = self.bytes();
        self.sizes.iter().filter_map(move |&size| rest.split_off(..size))
    }
}
