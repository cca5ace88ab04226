//! Grammars written as published modules are. The trees in `data/texts` are Rakudo's.

use std::fs::read_to_string;
use std::process::Command;

use serde_json::Value;

use super::{data_path, folder, seaway};

const MODULES: [&str; 3] = ["Settings", "Markup", "Outline"];

/// A tree without the names of its rules, which Rakudo's matches do not keep.
fn json(text: &str) -> Value {
    fn strip(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|key, field| key != "rule" || !field.is_string());
                fields.values_mut().for_each(strip);
            }
            Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    let mut tree = serde_json::from_str(text).unwrap();
    strip(&mut tree);
    tree
}

fn stored_tree(module: &str) -> Value {
    json(&read_to_string(data_path(&format!("texts/{module}.json"))).unwrap())
}

#[test]
fn modules_give_the_stored_trees() {
    for module in MODULES {
        for engine in ["native", "interp"] {
            let (grammar, text) =
                (format!("lib/Text/{module}.rakumod"), format!("texts/{module}.txt"));
            let (_, tree, errors) = seaway(
                data_path(""),
                &["parse", &grammar, &text, "--format=json", "--engine", engine],
                "",
            );
            assert_eq!(errors, "");
            assert_eq!(json(&tree), stored_tree(module), "{module} on {engine}");
        }
    }
}

#[test]
#[ignore = "needs rakudo"]
fn the_stored_trees_are_rakudos() {
    // Rakudo writes its caches beside the modules.
    let copy = tempfile::tempdir().unwrap();
    assert!(
        Command::new("cp")
            .arg("-r")
            .arg(data_path("."))
            .arg(copy.path())
            .status()
            .unwrap()
            .success()
    );
    for module in MODULES {
        let arguments =
            ["-Ilib", "tree.raku", &format!("Text::{module}"), &format!("texts/{module}.txt")];
        let output = Command::new("raku").current_dir(&copy).args(arguments).output().unwrap();
        assert_eq!(json(str::from_utf8(&output.stdout).unwrap()), stored_tree(module));
    }
}

#[test]
fn a_module_saved_on_windows_reads_the_same() {
    let windows = |name: &str| {
        let text = read_to_string(data_path(&format!("lib/Text/{name}.rakumod"))).unwrap();
        format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))
    };
    let (parent, child) = (windows("Lexical"), windows("Settings"));
    let folder = folder(&[
        ("elsewhere/Text/Lexical.pm6", parent.as_bytes()),
        ("own.raku", child.as_bytes()),
    ]);
    let text = format!("\u{feff}{}", read_to_string(data_path("texts/Settings.txt")).unwrap());
    let (_, tree, _) =
        seaway(&folder, &["parse", "own.raku", "-I", "elsewhere", "--format=json"], &*text);
    assert_eq!(json(&tree), stored_tree("Settings"));

    let (status, _, errors) = seaway(&folder, &["parse", "own.raku"], text);
    assert_eq!(status, 2);
    assert!(errors.contains("cannot find the grammar or role `Text::Lexical`"), "{errors}");
}

#[test]
fn a_method_that_dies_stops_the_parse() {
    let arguments = ["parse", "lib/Text/Settings.rakumod", "--message-format=short"];
    let (status, _, errors) = seaway(data_path(""), &arguments, "a = 1\nb = ?");
    assert_eq!((status, &*errors), (1, "<stdin>:2:5: error: a setting needs a value\n"));
}
