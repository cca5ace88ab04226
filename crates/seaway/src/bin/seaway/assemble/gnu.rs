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
];

/// Stands among the options for a program that was called by the name of GNU as.
const STAND_IN: &str = "stand-in";

/// What the options of GNU as ask for.
#[derive(Default)]
pub struct Options<'a> {
    /// Those that only the target can read, such as `-march=z15`.
    pub of_target: Vec<&'a str>,
    pub hides_warnings: bool,
    pub warnings_are_fatal: bool,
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
    }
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
    while translated.get(1).is_some_and(|command| command == "as")
        && let Some(argument) = arguments.next()
    {
        let option = argument.to_str().filter(|text| text.starts_with('-')).unwrap_or("-");
        let mut value = || arguments.next().unwrap_or_default();
        match option {
            "--" => {
                translated.push(argument);
                break;
            }
            "--version" => return vec!["seaway".into(), argument],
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
