//! The options that the commands which compile share.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};

use crate::report::Failure;

/// What a file is written in, by its extension.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Simple,
    Il,
    Grammar,
}

impl Language {
    pub fn of(file: &Path) -> Self {
        match file.extension().and_then(OsStr::to_str) {
            Some("raku" | "rakumod" | "pm6" | "pm") => Self::Grammar,
            Some("ssa" | "qbe") => Self::Il,
            _ => Self::Simple,
        }
    }

    /// The error for a command that was built without it.
    pub fn missing(self, file: &Path) -> Failure {
        let feature = ["simple", "il", "grammar"][self as usize];
        Failure::usage(format!(
            "to compile {}, install Seaway with the feature `{feature}`",
            file.display()
        ))
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Engine {
    /// Machine code
    #[default]
    Native,
    /// The interpreter of graphs
    Interp,
}

#[derive(Args)]
pub struct Compiling {
    /// 0 turns the optimizer off
    #[arg(short = 'O', default_value_t = 2, value_name = "LEVEL", overrides_with = "level")]
    #[arg(value_parser = value_parser!(u8).range(0..=3))]
    level: u8,
    #[command(flatten)]
    pub imports: Imports,
    /// Look for C functions in this library too
    #[arg(short = 'l', value_name = "NAME")]
    pub libraries: Vec<String>,
    /// Look for libraries in this folder too
    #[arg(short = 'L', value_name = "FOLDER")]
    pub library_folders: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Imports {
    /// Also look for a program's imports, or a grammar's parents and roles, in this folder
    #[arg(short = 'I', long = "include", value_name = "FOLDER")]
    pub folders: Vec<PathBuf>,
}

impl Imports {
    #[cfg(feature = "simple")]
    pub fn compiler(&self) -> seaway::simple::Compiler {
        self.folders
            .iter()
            .fold(seaway::simple::Compiler::new(), |it, folder| it.import_folder(folder))
    }
}

impl Compiling {
    pub fn optimizes(&self) -> bool {
        self.level > 0
    }
}
