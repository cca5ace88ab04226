//! Tests of the PTX tools, through the library and the command.

#![cfg(feature = "ptx")]

mod bad_input;
#[cfg(feature = "cli")]
mod commands;
mod generate;
mod limits;
mod linking;
#[cfg(feature = "cli")]
mod manual;
mod properties;
mod ptxas;
mod reading;
mod rewriting;

use std::path::{Path, PathBuf};

use seaway::ptx::{Module, Symbol};

const HEADER: &str = ".version 8.0 .target sm_80 .address_size 64\n";

fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ptx/data").join(name)
}

fn data(name: &str) -> Module {
    Module::parse(name, std::fs::read(data_path(name)).unwrap()).unwrap()
}

/// A module of `statements`, which start on line 2.
fn module(statements: &str) -> Module {
    Module::parse("m.ptx", format!("{HEADER}{statements}")).unwrap()
}

fn names<'a>(symbols: impl IntoIterator<Item = Symbol<'a>>) -> Vec<&'a str> {
    symbols.into_iter().map(Symbol::name).collect()
}
