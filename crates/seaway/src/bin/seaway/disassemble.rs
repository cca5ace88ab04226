//! `seaway dis`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use seaway::asm::{Disassembler, Listing, Target};
use seaway_source::{Diagnostic, SourceFile, Span};

use crate::assemble::parse_number;
use crate::files;
use crate::report::{Failure, Outcome};

/// The options that say that the input is no ELF file.
const RAW: [&str; 3] = ["hex", "raw", "base"];

#[derive(Args)]
#[command(after_help = "Examples:
  seaway dis filter.o
  seaway dis libm.a --symbol cbrt --source
  seaway dis boot.bin --target sparc --base 0x4000
  echo 07fe | seaway dis --hex - --target s390x")]
pub struct Disassemble {
    /// ELF files or archives of them, unless an option says otherwise
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List only this symbol
    #[arg(long, value_name = "NAME", aliases = ["disassemble", "disassemble-symbols"], conflicts_with_all = RAW)]
    symbol: Vec<String>,
    /// List only this section
    #[arg(short = 'j', long, value_name = "NAME", conflicts_with_all = RAW)]
    section: Vec<String>,
    /// Start at this address
    #[arg(long, value_name = "ADDRESS", value_parser = parse_number, conflicts_with = "hex")]
    start_address: Option<u64>,
    /// Stop before this address
    #[arg(long, value_name = "ADDRESS", value_parser = parse_number, conflicts_with = "hex")]
    stop_address: Option<u64>,
    /// Show the file and the line that code came from
    #[arg(short, long, conflicts_with_all = RAW)]
    line_numbers: bool,
    /// Show the text of those lines too
    #[arg(short = 'S', long, conflicts_with_all = RAW)]
    source: bool,
    /// What objdump needs to be told, and this command always does
    #[arg(short = 'd', short_alias = 'r', hide = true, action = clap::ArgAction::Count)]
    as_objdump: u8,
    /// Read lines of hexadecimal bytes, and write one line of assembly for each
    #[arg(long, requires = "target", conflicts_with_all = ["raw", "base"])]
    hex: bool,
    /// Read raw bytes
    #[arg(long, requires = "target")]
    raw: bool,
    /// Read raw bytes that lie at this address
    #[arg(long, requires = "target", value_name = "ADDRESS", value_parser = parse_number)]
    base: Option<u64>,
    /// The architecture, for bytes that are not an ELF file
    #[arg(long)]
    target: Option<String>,
    /// The CPU; without it, the one with the most instructions
    #[arg(long)]
    cpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Vec<String>,
}

impl Disassemble {
    pub fn execute(self) -> Outcome {
        if self.start_address.zip(self.stop_address).is_some_and(|(start, stop)| start >= stop) {
            return Err(Failure::usage("`--stop-address` must lie after `--start-address`"));
        }
        let (listing, target) = (self.listing(), self.raw_target()?);
        for (index, file) in self.files.iter().enumerate() {
            let (name, bytes) = (files::input_name(file), files::read(file)?);
            let mut printed = files::print(if index > 0 && !self.hex { b"\n" } else { b"" });
            let mut print = |part: &str| {
                printed = files::print(part.as_bytes());
                printed.is_ok()
            };
            match target {
                None => listing.stream(&name, &bytes, print)?,
                Some(target) if self.hex => {
                    print(&decode_lines(
                        &Disassembler::new(target),
                        &SourceFile::decode(name, &bytes),
                    )?);
                }
                Some(target) => listing.stream_raw(target, &bytes, self.base.unwrap_or(0), print),
            }
            printed?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The target of input that is no ELF file.
    fn raw_target(&self) -> Result<Option<Target>, Failure> {
        let target = self.target.as_deref().map(Target::new).transpose()?;
        let Some(target) = target.filter(|_| self.hex || self.raw || self.base.is_some()) else {
            return Ok(None);
        };
        let target = self.cpu.as_ref().map_or(Ok(target), |cpu| target.with_cpu(cpu))?;
        Ok(Some(target.with_features(&self.features.join(","))?))
    }

    fn listing(&self) -> Listing {
        let cpu = self.cpu.as_deref().unwrap_or_default();
        let mut listing = Listing::new().cpu(&format!("{cpu}:{}", self.features.join(",")));
        listing = self.symbol.iter().map(String::as_str).fold(listing, Listing::symbol);
        listing = self.section.iter().map(String::as_str).fold(listing, Listing::section);
        listing = self.start_address.into_iter().fold(listing, Listing::start_address);
        listing = self.stop_address.into_iter().fold(listing, Listing::stop_address);
        match (self.source, self.line_numbers) {
            (true, _) => listing.source(),
            (false, true) => listing.line_numbers(),
            (false, false) => listing,
        }
    }
}

/// One line of assembly for each line of bytes. Several instructions are parted by `;`.
fn decode_lines(disassembler: &Disassembler, file: &SourceFile) -> Result<String, Failure> {
    let (mut listing, mut errors, mut start) = (String::new(), Vec::new(), 0);
    for line in file.text().split_inclusive('\n') {
        let bytes = parse_bytes(line).unwrap_or_else(|| {
            let place = file.locate(Span::new(start, start + line.len()));
            errors.push(Diagnostic::error("expected pairs of hexadecimal digits").at(place));
            Vec::new()
        });
        let (sizes, texts): (Vec<_>, Vec<_>) = disassembler
            .instructions(&bytes, 0)
            .map(|instruction| (instruction.size(), instruction.object_text().to_owned()))
            .unzip();
        listing += &if sizes.iter().sum::<usize>() == bytes.len() {
            texts.join("; ")
        } else {
            "<invalid>".to_owned()
        };
        listing.push('\n');
        start += line.len();
    }
    if errors.is_empty() { Ok(listing) } else { Err(Failure::Input(errors.into())) }
}

/// Reads `e310f008`, `e3 10 f0 08` or `[0xe3,0x10,0xf0,0x08]`.
fn parse_bytes(line: &str) -> Option<Vec<u8>> {
    let groups = line.split(|c: char| c.is_whitespace() || ",[]".contains(c));
    let pairs =
        groups.flat_map(|group| group.strip_prefix("0x").unwrap_or(group).as_bytes().chunks(2));
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
    pairs.map(|pair| Some(digit(pair[0])? << 4 | digit(*pair.get(1)?)?)).collect()
}
