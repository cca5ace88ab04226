//! Builds a grammar in a build script: its machine code, and a module with the types of its trees.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use seaway_grammar::Program;
use seaway_source::{Diagnostic, SourceFile};

use super::Options;
use crate::Error;
use crate::build::{Build, Emit, plain};

/// Makes a module of Rust's from a grammar's file. Call it in a build script, and include the module
/// with `seaway_parser::include_grammar!`, which takes the file's name without its ending.
///
/// As build scripts do, it prints Cargo's instructions, with any warning or error. So an error
/// fails the build even if it is not passed on.
pub fn generate(path: impl AsRef<Path>, options: &Options) -> Result<(), Error> {
    write_module(path.as_ref(), options).inspect_err(|error| tell("error", error))
}

fn write_module(path: &Path, options: &Options) -> Result<(), Error> {
    let folder = env::var_os("OUT_DIR").map(PathBuf::from);
    let folder = folder.ok_or_else(|| plain("a grammar's module is made in a build script"))?;
    tell("rerun-if-changed", path.display());
    let source = super::read_source(path)?;
    let source = SourceFile::decode(path.display().to_string(), &source).into_owned();
    let text = source.text().to_owned();
    let mut modules = Vec::new();
    let program =
        Program::grammar(source, options.grammar.as_deref(), options.start(), &mut |name| {
            options.find_module(name, path).inspect(|module| {
                tell("rerun-if-changed", module.name());
                modules.push((name.to_owned(), module.text().to_owned()));
            })
        })?;
    if let Some(unknown) = program.unknown_rule() {
        return Err(unknown.into());
    } else if program.has_flat_captures() {
        return Err(plain("a module cannot keep the groups of a rule in Perl's notation"));
    }
    super::warnings(&program).iter().for_each(|warning| tell("warning", warning));

    let module = folder.join(path.file_name().unwrap_or_default()).with_extension("rs");
    let parse = match target() {
        Some(target) => link(&program, options, target, &module)?,
        None => format!(
            "static GRAMMAR: ::seaway_parser::Interpreted =
        ::seaway_parser::Interpreted::new({text:?}, &{modules:?}, ::core::option::Option::{:?}, {:?});
    GRAMMAR.parse(text)",
            options.grammar,
            options.start()
        ),
    };
    write(&module, seaway_grammar::rust_types(&program, &parse)?.as_bytes())
}

/// Has the grammar's machine code linked into the crate, and gives the expression that calls it.
fn link(
    program: &Program,
    options: &Options,
    target: &str,
    module: &Path,
) -> Result<String, Error> {
    // Each module of each crate in a program has its own path.
    let mut hasher = DefaultHasher::new();
    module.hash(&mut hasher);
    let prefix = format!("grammar_{:016x}", hasher.finish());
    let build = Build::new(Emit::Object).target(target).line_table(false).library(&prefix);
    let level = options.level;
    let library =
        seaway_grammar::library_for_rust(&program.for_clusters()?, &prefix, build.front_end(level));
    let object = module.with_extension("o");
    write(&object, &build.compile(&build.checked_target()?, library, level, &[])?)?;
    cc::Build::new().object(&object).try_compile(&prefix).map_err(plain)?;
    Ok(format!("::seaway_parser::parse_with!({prefix:?}, text)"))
}

/// The back end for the crate that is being built. The crate `seaway-parser` has the same list.
fn target() -> Option<&'static str> {
    let setting = |name| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let target = match (&*setting("ARCH"), &*setting("ENDIAN")) {
        ("x86_64", _) => "x86_64",
        ("aarch64", "little") => "aarch64",
        ("riscv64", "little") => "riscv64",
        ("s390x", _) => "s390x",
        ("sparc64", _) => "sparcv9",
        _ => return None,
    };
    (setting("OS") == "linux" && setting("POINTER_WIDTH") == "64").then_some(target)
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let unwritable = |error| Diagnostic::error(format!("cannot write {}: {error}", path.display()));
    Ok(fs::write(path, bytes).map_err(unwritable)?)
}

/// Gives Cargo an instruction for each line of a text.
fn tell(instruction: &str, text: impl ToString) {
    text.to_string().lines().for_each(|line| println!("cargo::{instruction}={line}"));
}
