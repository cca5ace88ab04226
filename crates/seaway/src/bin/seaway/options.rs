//! The options that the commands for Simple and for grammars share.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};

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
    /// Look for C functions in this library too
    #[arg(short = 'l', value_name = "NAME")]
    pub libraries: Vec<String>,
    /// Look for libraries in this folder too
    #[arg(short = 'L', value_name = "FOLDER")]
    pub library_folders: Vec<PathBuf>,
}

impl Compiling {
    pub fn optimizes(&self) -> bool {
        self.level > 0
    }
}
