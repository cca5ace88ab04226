//! The file tests of `tests/passes`: graphs as text (`.ir`), or QBE's language (`.ssa`). Comments
//! say what to do with each:
//!
//! - `# passes NAME...` runs just these for x86-64. The whole result is in the `.snap` beside it.
//!   After `--`, the passes before it only prepare the graph, and those after it must change it.
//! - `# run A B -> RESULT` calls `test` in every mode, and after those passes. The result is an
//!   integer, or `trap CODE`.
//!
//! `INSTA_UPDATE=always cargo test -p seaway-engine files` writes the snapshots anew.

use std::fs;
use std::path::{Path, PathBuf};

use seaway_codegen::{Options, Target};
use seaway_ir::{Module, OptLevel, TrapCode};
use seaway_opt::{Pass, run_passes};

use crate::{MODES, Outcomes, REFERENCE, run};

#[test]
fn passes_give_their_snapshots() {
    for file in files("passes") {
        let (preparing, tested) = file.passes();
        let after = |passes: &[Pass]| {
            let mut module = file.module(OptLevel::Full);
            run_passes(&mut module, passes, &Target::new("x86_64", None).unwrap().machine());
            module
        };
        let result = after(&[&preparing[..], &tested].concat());
        let before =
            if tested == [Pass::Prune] { file.module(OptLevel::Full) } else { after(&preparing) };
        assert_ne!(result.to_string(), before.to_string(), "{}: nothing changes", file.name);
        file.assert_snapshot(&file.name, &without_positions(&result));
        let (inputs, expected) = file.runs();
        assert_eq!(run(result, REFERENCE, &inputs), expected, "{}", file.name);
    }
}

#[test]
fn every_mode_gives_the_results() {
    for file in files("passes").chain(files("targets")) {
        let (inputs, expected) = file.runs();
        for mode in MODES.into_iter().chain([REFERENCE]) {
            assert_eq!(run(file.module(mode.1), mode, &inputs), expected, "{} {mode:?}", file.name);
        }
    }
}

#[test]
fn every_pass_has_a_file() {
    let tested: Vec<Pass> = files("passes").flat_map(|file| file.passes().1).collect();
    let untested: Vec<_> = Pass::NAMES.iter().filter(|row| !tested.contains(&row.0)).collect();
    assert!(untested.is_empty(), "no file of tests/passes names {untested:?}");
}

/// The files of `tests/targets` say `# targets NAME...` in place of passes.
#[test]
fn targets_give_their_assembly() {
    for file in files("targets") {
        for name in file.comments("# targets ").flat_map(str::split_whitespace) {
            let options = Options { listing: true, ..Options::default() };
            let output =
                Target::new(name, None).unwrap().compile(file.module(OptLevel::Full), &options);
            file.assert_snapshot(
                &format!("{}-{name}", file.name),
                &output.unwrap().listing.unwrap(),
            );
        }
    }
}

struct File {
    path: PathBuf,
    name: String,
    text: String,
}

fn files(folder: &str) -> impl Iterator<Item = File> + use<> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "ir" || it == "ssa")).map(|path| {
        File {
            name: path.file_stem().unwrap().to_str().unwrap().to_owned(),
            text: fs::read_to_string(&path).unwrap(),
            path,
        }
    })
}

impl File {
    fn module(&self, level: OptLevel) -> Module {
        let Self { path, name, text } = self;
        if path.extension() == Some("ir".as_ref()) {
            return seaway_ir::parse(text).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
        let unit = seaway_il::read(name, text.as_bytes());
        unit.unwrap_or_else(|errors| panic!("{name}: {errors:#?}")).module(level, false)
    }

    fn comments(&self, start: &str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix(start))
    }

    /// Those that prepare, and those that are tested.
    fn passes(&self) -> (Vec<Pass>, Vec<Pass>) {
        let line = self.comments("# passes ").next();
        let line = line.unwrap_or_else(|| panic!("{} names no passes", self.name));
        let named = |name| match Pass::NAMES.iter().find(|row| row.1 == name) {
            Some(&(pass, _)) => pass,
            None => panic!("{}: there is no pass {name}", self.name),
        };
        let (preparing, tested) = line.split_once("--").unwrap_or(("", line));
        [preparing, tested].map(|names| names.split_whitespace().map(named).collect()).into()
    }

    fn runs(&self) -> (Vec<[i64; 2]>, Outcomes) {
        assert!(self.comments("# run ").count() > 0, "{} runs nothing", self.name);
        let parse = |line: &str| {
            let (a, b, outcome) = match line.split(' ').collect::<Vec<_>>()[..] {
                [a, b, "->", "trap", code] => (a, b, Err(TrapCode(code.parse().unwrap()))),
                [a, b, "->", result] => (a, b, Ok(result.parse().unwrap())),
                _ => panic!("{}: {line}", self.name),
            };
            ([a, b].map(|word| word.parse::<i64>().unwrap()), outcome)
        };
        self.comments("# run ").map(parse).unzip()
    }

    fn assert_snapshot(&self, name: &str, text: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(self.path.parent().unwrap());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}

/// A new comment in a file must not change its snapshot.
fn without_positions(module: &Module) -> String {
    let text = module.to_string();
    let lines = text.lines().filter(|line| !line.starts_with("file "));
    lines.flat_map(|line| [line.split(" line ").next().unwrap(), "\n"]).collect()
}
