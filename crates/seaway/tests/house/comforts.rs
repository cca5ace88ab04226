//! Help, manual pages, completions, dependency files and the progress bar.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::output;

const SEAWAY: &str = env!("CARGO_BIN_EXE_seaway");

/// Runs a script, with `seaway` on its path.
pub fn shell(folder: &Path, script: &str) -> String {
    let bin = Path::new(SEAWAY).parent().unwrap().display();
    let path = format!("{bin}:{}", std::env::var("PATH").unwrap());
    output(Command::new("bash").args(["-ec", script]).env("PATH", path).current_dir(folder))
}

/// The words and the help of a command, and of all that lie below it.
fn helps(words: &[&str]) -> Vec<(String, String)> {
    let help = output(Command::new(SEAWAY).args(&words[1..]).arg("--help"));
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = rows.map_while(|row| row.split_whitespace().next()).filter(|&name| name != "help");
    let below: Vec<_> = names.flat_map(|name| helps(&[words, &[name]].concat())).collect();
    [vec![(words.join(" "), help)], below].concat()
}

#[test]
fn each_command_has_examples_a_version_and_a_manual_page() {
    let folder = tempfile::tempdir().unwrap();
    assert!(shell(folder.path(), "seaway man man1; seaway man").contains(".TH seaway 1"));
    let helps = helps(&["seaway"]);
    assert!(helps.iter().any(|(command, _)| command == "seaway ptx link"));
    for (command, help) in helps {
        let (_, examples) = help.split_once("\nExample").expect(&command);
        assert!(examples.contains(&format!("  {command} ")), "{command}");
        let version = shell(folder.path(), &format!("{command} --version"));
        assert!(version.ends_with(concat!(" ", env!("CARGO_PKG_VERSION"), "\n")), "{command}");
        let page = folder.path().join(format!("man1/{}.1", command.replace(' ', "-")));
        let page = fs::read_to_string(page).unwrap().replace("\\-", "-");
        let options = help.split([' ', '\n', '[']).filter(|word| word.starts_with("--"));
        let names = options.map(|word| word.trim_end_matches(|last: char| !last.is_alphabetic()));
        for part in names.chain(["Example"]) {
            assert!(page.contains(part), "{command}: {part}");
        }
    }
}

#[test]
fn a_command_is_described_alike_in_its_help_and_in_the_list_of_commands() {
    let helps = helps(&["seaway"]);
    for (command, help) in &helps[1..] {
        let (parent, _) = command.rsplit_once(' ').unwrap();
        let (_, list) = helps.iter().find(|(other, _)| other == parent).unwrap();
        assert!(list.contains(help.lines().next().unwrap()), "{command}");
    }
}

#[test]
fn bash_completes_commands_and_values() {
    let complete = |line: &str| {
        let script = format!(
            "source <(seaway completions bash); COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _seaway seaway ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[*]}}"
        );
        shell(Path::new("."), &script)
    };
    assert_eq!(complete("seaway ptx li"), "list link\n");
    assert_eq!(complete("seaway build --emit h"), "html\n");
}

fn grammar_with_a_parent() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("my $ #1")).unwrap();
    write("my $ #1/Base.rakumod", "grammar Base { token word { a } }");
    write("top.raku", "use Base; grammar Top is Base { token TOP { <word> } }");
    folder
}

#[test]
fn make_builds_a_grammar_again_when_its_parent_changes() {
    let script = "printf 'top.ir: top.raku\n\tseaway build $< --emit ir -I my* --depfile top.d\n-include top.d\n' >Makefile
        state() { make --question && echo fresh || echo stale; }
        make --silent; state
        touch --date tomorrow my*/*; state";
    assert_eq!(shell(grammar_with_a_parent().path(), script), "fresh\nstale\n");
}

#[test]
#[ignore = "needs ninja"]
fn ninja_reads_a_dependency_file() {
    let script = "printf 'rule r\n command = seaway build $in --emit ir -I my* --depfile top.d\n depfile = top.d\n deps = gcc\nbuild top.ir: r top.raku\n' >build.ninja
        ninja >log; ninja -t deps | sed 1d; ninja";
    let expected = "    top.raku\n    my $ #1/Base.rakumod\n\nninja: no work to do.\n";
    assert_eq!(shell(grammar_with_a_parent().path(), script), expected);
}

/// What a terminal is sent while the command runs with these arguments.
fn on_a_terminal(folder: &Path, arguments: &str) -> String {
    shell(folder, &format!("TERM=xterm script -qec 'seaway {arguments}' /dev/null"))
}

#[test]
#[ignore = "needs util-linux's script"]
fn progress_keeps_out_of_the_way_of_results() {
    let folder = grammar_with_a_parent();
    shell(folder.path(), "printf a >a");
    assert!(on_a_terminal(folder.path(), "grep Base . >/dev/null").contains(" files"));
    for command in ["grep a a a", "grep Base . | cat", "parse top.raku -I my* a a | cat"] {
        let screen = on_a_terminal(folder.path(), command);
        assert!(!screen.is_empty() && !screen.contains(" files"), "{screen:?}");
    }
}

#[test]
#[ignore = "needs util-linux's script"]
fn only_a_terminal_shows_progress() {
    let folder = grammar_with_a_parent();
    shell(folder.path(), "printf a >a; printf '.version 8.0\n.target sm_80\n' >a.ptx");
    for command in [
        "parse top.raku -I my* --format none a a a",
        "grep a a a a >found",
        "ptx link a.ptx a.ptx a.ptx -o b.ptx",
    ] {
        assert_eq!(shell(folder.path(), &format!("exec 2>&1; seaway {command}")), "");
        let screen = on_a_terminal(folder.path(), command);
        assert!(screen.contains("/3 files") && screen.ends_with("\x1b[2K"), "{screen:?}");
    }
}
