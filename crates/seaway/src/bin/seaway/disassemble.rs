//! `seaway dis`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use seaway::asm::{Disassembler, Target, list_elf};
use seaway_source::{Diagnostic, SourceFile, Span};

use crate::assemble::parse_number;
use crate::files;
use crate::report::{Failure, Outcome};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway dis filter.o
  seaway dis boot.bin --target sparc --base 0x4000
  echo 07fe | seaway dis --hex - --target s390x")]
pub struct Disassemble {
    /// An ELF object or executable, unless an option says otherwise
    file: PathBuf,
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
        let (name, bytes) = (files::input_name(&self.file), files::read(&self.file)?);
        let target = self.target.as_deref().map(Target::new).transpose()?;
        let features = self.features.join(",");
        let listing = match target.filter(|_| self.hex || self.raw || self.base.is_some()) {
            None => {
                let id = format!("{}:{features}", self.cpu.unwrap_or_default());
                list_elf(&name, &bytes, Some(&id))?
            }
            Some(target) => {
                let target = self.cpu.map_or(Ok(target), |cpu| target.with_cpu(&cpu))?;
                let disassembler = Disassembler::new(target.with_features(&features)?);
                match self.hex {
                    true => decode_lines(&disassembler, &SourceFile::decode(name, &bytes))?,
                    false => disassembler.listing(&bytes, self.base.unwrap_or(0)),
                }
            }
        };
        files::print(listing.as_bytes()).map(|()| ExitCode::SUCCESS)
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
