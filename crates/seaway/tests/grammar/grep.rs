//! `seaway grep`.

use super::{folder, seaway};

const LINES: &str = "one\ntwo two\r\nthree\nfour\nfive\nsix\nseven two";

fn grep(arguments: &str, input: impl Into<Vec<u8>>) -> String {
    seaway(".", &["grep"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>(), input).1
}

#[test]
fn options_select_and_count_as_in_grep() {
    for (arguments, expected) in [
        ("two$", "two two\r\nseven two\n"),
        ("-n -i TWO", "2:two two\r\n7:seven two\n"),
        ("-no t.o", "2:two\n2:two\n7:two\n"),
        ("-v o", "three\nfive\nsix\n"),
        ("-c two", "2\n"),
        ("-cv two", "5\n"),
        ("--count-matches two", "3\n"),
        ("-c nothing", "0\n"),
        ("-m1 -A1 two", "two two\r\nthree\n"),
        ("-nC1 two", "1-one\n2:two two\r\n3-three\n--\n6-six\n7:seven two\n"),
        ("-l two", "<stdin>\n"),
        ("-L two", ""),
        ("-q two", ""),
        ("--color=always hr", "t\x1b[0m\x1b[1m\x1b[31mhr\x1b[0mee\n"),
        ("--color six", "six\n"),
        ("-n -n -N -n six", "6:six\n"),
        ("-F t.o", ""),
        ("-wc e", "0\n"),
        ("-Px t.*e", "three\n"),
        ("-e one -e six", "one\nsix\n"),
        ("-Sc TWO", "0\n"),
        ("-Sc -P \\Sne", "1\n"),
        ("-UP e\\nf", "three\nfour\n"),
        ("-bo six", "29:six\n"),
        ("-l0 six", "<stdin>\0"),
        ("-P s(i)x -r <$1>", "<i>\n"),
        ("--column ix", "6:2:six\n"),
        ("--vimgrep -m1 two", "<stdin>:2:1:two two\r\n<stdin>:2:5:two two\r\n"),
    ] {
        assert_eq!(grep(arguments, LINES), expected, "{arguments}");
    }
}

#[test]
fn patterns_come_from_a_file_and_matches_go_out_as_json() {
    let folder = folder(&[("patterns", "\u{feff}si+x\r\nten".as_bytes())]);
    let output = seaway(&folder, &["grep", "-Pf", "patterns", "--json"], LINES).1;
    let events: Vec<serde_json::Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = events.iter().map(|event| &event["type"]).collect();
    assert_eq!(kinds, ["begin", "match", "end", "summary"]);
    assert_eq!(events[1]["data"]["submatches"][0]["match"]["text"], "six");
}

#[test]
fn the_status_says_whether_a_line_was_selected() {
    let status = |arguments: &[&str]| seaway(".", &[&["grep"], arguments].concat(), LINES).0;
    assert_eq!(
        [status(&["six"]), status(&["ten"]), status(&["a-z"]), status(&["six", "-", "absent"])],
        [0, 1, 2, 2]
    );
}

#[test]
fn files_are_still_searched_past_the_limit_on_errors() {
    let arguments =
        ["grep", "six", "a", "b", "c", "-", "--error-limit=2", "--message-format=short"];
    let (status, output, errors) = seaway(folder(&[]), &arguments, LINES);
    assert_eq!((status, &*output, errors.lines().count()), (2, "<stdin>:six\n", 3));
    assert!(errors.contains("1 more error is not shown"), "{errors}");
}

#[test]
fn lines_and_context_cross_blocks() {
    let line = |number: usize| {
        format!("{number}{}", if number == 77_777 { "x".repeat(400_000) } else { String::new() })
    };
    let text: String = (1..=200_000).map(|number| line(number) + "\n").collect();
    let near = (1..=200_000).filter(|number| matches!(number % 10, 4..=8));
    let shown = near.map(|number| {
        let (gap, mark) = (
            if number % 10 == 4 && number > 4 { "--\n" } else { "" },
            if number % 10 == 7 { ':' } else { '-' },
        );
        format!("{gap}{number}{mark}{}\n", line(number))
    });
    assert!(grep("-n -B3 -A1 7x*$", text) == shown.collect::<String>());
}

#[test]
fn any_saved_text_is_searched() {
    let wide: Vec<u8> = "\u{feff}né\nno\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(grep("^né$", wide), "né\n");
    assert_eq!(grep("^a", "\u{feff}a\n"), "a\n");
    assert_eq!(grep("-c ^caf.$", *b"caf\xe9\n"), "1\n");
    assert!(grep("a", "a\0\n").starts_with("binary file matches"));
    assert_eq!(grep("-a a", "a\0\n"), "a\0\n");
}

#[test]
fn folders_are_walked_past_what_is_ignored() {
    let names = ["a.txt", "sub/b.rs", "sub/c.log", "target/d", ".hidden"];
    let mut files: Vec<(&str, &[u8])> = names.map(|name| (name, &b"needle\n"[..])).into();
    files.extend([
        (".gitignore", &b"target/\n"[..]),
        ("sub/.ignore", b"*.log\n"),
        ("binary", b"needle\0"),
    ]);
    let folder = folder(&files);
    let listed = |options: &[&str]| {
        let output = seaway(&folder, &[&["grep", "needle", "."], options].concat(), "").1;
        let mut lines: Vec<_> = output.lines().collect();
        lines.sort_unstable();
        lines.join(" ")
    };
    assert_eq!(listed(&["-n"]), "a.txt:1:needle sub/b.rs:1:needle");
    assert_eq!(listed(&["-c", "--sort"]), "a.txt:1 sub/b.rs:1");
    assert_eq!(listed(&["-l", "-g", "*.rs"]), "sub/b.rs");
    assert_eq!(listed(&["-l", "-t", "rust"]), "sub/b.rs");
    assert_eq!(listed(&["-lu", "-T", "rust", "-T", "txt"]), "sub/c.log target/d");
    assert_eq!(seaway(&folder, &["grep", "--files", "--sort"], "").1, "a.txt\nbinary\nsub/b.rs\n");
    assert_eq!(
        listed(&["-l", "--hidden", "--no-ignore"]),
        ".hidden a.txt sub/b.rs sub/c.log target/d"
    );
}

#[test]
fn a_repository_is_searched_as_git_sees_it() {
    let files: [(&str, &[u8]); 3] =
        [(".gitignore", b"*\n"), ("project/.git/HEAD", b""), ("project/src/a.rs", b"needle\n")];
    let folder = folder(&files);
    let arguments = ["grep", "-l", "-g", "src/*.rs", "needle", "src"];
    assert_eq!(seaway(folder.path().join("project"), &arguments, "").1, "src/a.rs\n");
    assert_eq!(seaway(&folder, &["grep", "-l", "needle", "project"], "").1, "project/src/a.rs\n");
}

#[test]
fn names_are_printed_as_they_are_and_the_output_is_no_input() {
    use std::os::unix::ffi::OsStrExt;

    let folder = folder(&[("out", b"")]);
    std::fs::write(folder.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "a\n").unwrap();
    let out = std::fs::File::create(folder.path().join("out")).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_seaway"));
    let run = command.current_dir(&folder).args(["grep", "a", ".", "out"]).stdout(out);
    assert!(String::from_utf8_lossy(&run.output().unwrap().stderr).contains("also the output"));
    assert_eq!(std::fs::read(folder.path().join("out")).unwrap(), b"caf\xe9:a\n");
}
