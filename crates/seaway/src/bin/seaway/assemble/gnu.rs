//! The command line of GNU as, which gcc passes to a program named `TRIPLE-as`.

use std::ffi::OsString;
use std::path::Path;

use seaway::asm::Assembler;

/// The options of `seaway as` itself. Each takes a value.
const OWN: &[&str] = &[
    "-o",
    "-I",
    "--target",
    "--cpu",
    "--features",
    "--emit",
    "--base",
    "--defsym",
    "--depfile",
    "--MD",
    "--message-format",
    "--error-limit",
];

/// Options of GNU as that change nothing here.
const HARMLESS: &[&str] = &[
    "-v",
    "-V",
    "-Qy",
    "-Qn",
    "-k",
    "--traditional-format",
    "--warn",
    "--debug-prefix-map",
    "--nocompress-debug-sections",
    "--compress-debug-sections",
    "-D",
    "-f",
    "-J",
    "-w",
    "-X",
    "--gdwarf-cie-version",
    "--gdwarf-sections",
    "--hash-size",
    "--listing-cont-lines",
    "--listing-lhs-width",
    "--listing-lhs-width2",
    "--listing-rhs-width",
    "--multibyte-handling",
    "--no-pad-sections",
    "--reduce-memory-overheads",
    "--size-check",
    "--statistics",
];

/// What a stand-in says of itself. The builds of Linux and glibc want these first words, and take
/// the last for the release whose language it reads.
pub const VERSION: &str =
    concat!("GNU assembler stand-in (Seaway ", env!("CARGO_PKG_VERSION"), ") 2.40\n");

/// How many `@FILE`s are read, so that one which names itself comes to an end.
const MOST_OPTION_FILES: usize = 2000;

/// Stands among the options for a program that was called by the name of GNU as.
const STAND_IN: &str = "stand-in";

/// What the options of GNU as ask for.
#[derive(Default)]
pub struct Options<'a> {
    /// Those that only the target can read, such as `-march=z15`.
    pub of_target: Vec<&'a str>,
    pub hides_warnings: bool,
    pub warnings_are_fatal: bool,
    pub shows_version: bool,
    /// Where the listing goes.
    pub listing: Option<&'a Path>,
    keeps_locals: bool,
    alternate_macros: bool,
    stands_in: bool,
    position_independent: bool,
    executable_stack: Option<bool>,
    describes_text: bool,
    dwarf_version: Option<u16>,
}

impl<'a> Options<'a> {
    pub fn new(written: &'a [String]) -> Self {
        let mut options = Self::default();
        for option in written {
            match option.split('=').next().unwrap_or(option) {
                STAND_IN => options.stands_in = true,
                "-KPIC" | "-Kpic" => options.position_independent = true,
                "--noexecstack" => options.executable_stack = Some(false),
                "--execstack" => options.executable_stack = Some(true),
                "-g" | "--gen-debug" => options.describes_text = true,
                "-W" | "--no-warn" => options.hides_warnings = true,
                "--fatal-warnings" => options.warnings_are_fatal = true,
                "--version" => options.shows_version = true,
                "--alternate" => options.alternate_macros = true,
                "-L" | "--keep-locals" => options.keeps_locals = true,
                "--generate-missing-build-notes" | "--elf-stt-common"
                    if option.ends_with("=no") => {}
                name if is_listing(name) => {
                    options.listing =
                        Some(Path::new(option.split_once('=').map_or("-", |it| it.1)));
                }
                name if HARMLESS.contains(&name) => {}
                name => match dwarf_version(name) {
                    None => options.of_target.push(option),
                    version => (options.describes_text, options.dwarf_version) = (true, version),
                },
            }
        }
        options
    }

    pub fn apply(&self, mut assembler: Assembler) -> Assembler {
        if let Some(needed) = self.executable_stack {
            assembler = assembler.executable_stack(needed);
        }
        if self.describes_text {
            assembler = assembler.debug_lines(&std::env::current_dir().unwrap_or_default());
        }
        if let Some(version) = self.dwarf_version {
            assembler = assembler.dwarf_version(version);
        }
        assembler
            .gnu_dialect(self.stands_in || !self.of_target.is_empty())
            .position_independent(self.position_independent)
            .alternate_macros(self.alternate_macros)
            .keep_locals(self.keeps_locals)
            .list_source(self.listing.is_some())
    }
}

/// Whether an option is `-a`, with any of the letters that shape a listing.
fn is_listing(option: &str) -> bool {
    option.strip_prefix("-a").is_some_and(|rest| rest.chars().all(|it| "cdghilmns".contains(it)))
}

/// Puts the words of each `@FILE` in its place. One that cannot be read stays a file's name.
fn read_option_files(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut waiting: Vec<_> = arguments.collect();
    waiting.reverse();
    let (mut done, mut count) = (Vec::new(), 0);
    while let Some(argument) = waiting.pop() {
        let name = argument.to_str().and_then(|text| text.strip_prefix('@'));
        match name.filter(|_| count < MOST_OPTION_FILES).map(std::fs::read_to_string) {
            Some(Ok(text)) => {
                count += 1;
                waiting.extend(words(&text).into_iter().rev().map(OsString::from));
            }
            _ => done.push(argument),
        }
    }
    done
}

/// Parts a text at white space, but for that between quotes or after a backslash.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.trim_start_matches('\u{feff}').chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

/// The number in `--gdwarf-5` or `-gdwarf2`.
fn dwarf_version(option: &str) -> Option<u16> {
    option.trim_start_matches('-').strip_prefix("gdwarf")?.trim_start_matches('-').parse().ok()
}

/// Makes a command line for GNU as one that clap can read. A program named `TRIPLE-as` becomes
/// `seaway as --target TRIPLE`, and each option that is not this command's own goes to `--gnu`.
pub fn translate_gnu_arguments(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut translated = Vec::from_iter(arguments.next());
    let program = translated.first().and_then(|path| Path::new(path).file_name()?.to_str());
    if let Some(triple) = program.and_then(|name| name.strip_suffix("-as")).map(str::to_owned) {
        translated =
            ["seaway", "as", "--target", &triple, "--gnu", STAND_IN].map(OsString::from).into();
    } else {
        translated.extend(arguments.next());
    }
    if translated.get(1).is_none_or(|command| command != "as") {
        return translated.into_iter().chain(arguments).collect();
    }
    let stands_in = translated.len() > 2;
    let mut arguments = read_option_files(arguments).into_iter();
    while let Some(argument) = arguments.next() {
        let option = argument.to_str().filter(|text| text.starts_with('-')).unwrap_or("-");
        let mut value = || arguments.next().unwrap_or_default();
        match option {
            "--" if stands_in => translated.push("-".into()),
            "--" => {
                translated.push(argument);
                break;
            }
            "--version" if !stands_in => return vec!["seaway".into(), argument],
            "-K" | "-A" => translated.push(format!("--gnu={option}{}", value().display()).into()),
            "--debug-prefix-map" => drop(value()),
            _ if OWN.contains(&option) => {
                translated.extend([Some(argument), arguments.next()].into_iter().flatten())
            }
            "-" | "-h" | "--help" => translated.push(argument),
            _ if OWN.iter().any(|own| option.starts_with(own)) => translated.push(argument),
            _ => translated.push(format!("--gnu={option}").into()),
        }
    }
    translated.extend(arguments);
    translated
}
