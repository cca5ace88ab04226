//! What writing an output keeps, and what it refuses.

use crate::comforts::shell;

/// What a script prints in a folder that has a source for each tool, and `hex` to assemble one.
fn prints(script: &str) -> String {
    let setup = r#"echo 'br %r14' >a.s; echo '.include "a.s"' >m.s; echo 'val f = { -> 1; };' >p.smp
        echo 'grammar Base { token TOP { a } }' >Base.rakumod; echo 'use Base; grammar G is Base {}' >g.raku
        hex() { seaway as --target s390x --emit hex "$@"; }
        refused() { ! "$@" 2>said && head -1 said; }"#;
    shell(tempfile::tempdir().unwrap().path(), &format!("{setup}\n{script}"))
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    assert_eq!(
        prints("echo old >o; chmod 640 o; hex a.s -o o; stat -c %a o; cat o"),
        "640\n07fe\n"
    );
    assert_eq!(prints("echo longer than that >o; ln o twin; hex a.s -o o; cat twin"), "07fe\n");
    assert_eq!(
        prints("mkdir d; ln -s later d/one; ln -s d/one two; hex a.s -o two; cat d/later"),
        "07fe\n"
    );
    assert_eq!(prints("touch p; chmod 640 p; seaway build p.smp; stat -c %a p"), "750\n");
}

#[test]
fn a_descriptor_is_written_where_it_stands() {
    for (name, number) in [("/dev/stdout", 1), ("/dev/fd/5", 5), ("/proc/self/fd/2", 2)] {
        let script = format!(
            "{{ echo before >&{number}; hex a.s -o {name}; echo after >&{number}; }} {number}>log; cat log"
        );
        assert_eq!(prints(&script), "before\n07fe\nafter\n");
    }
}

#[test]
fn a_failed_write_changes_nothing() {
    for link in ["true", "ln o twin"] {
        let script = format!(
            "echo old >o; {link}; echo '.space 9000' >big.s; trap '' XFSZ; ulimit -f 4
             ! seaway as big.s --target s390x -o o 2>said; cat o"
        );
        assert_eq!(prints(&script), "old\n");
    }
    assert_eq!(prints("echo old >d; ! hex a.s --depfile d -o nowhere/o 2>said; cat d"), "old\n");
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    for (command, phrase) in [
        ("hex m.s -o ./a.s", "output would replace the source"),
        ("hex m.s --depfile a.s", "dependency file would replace the source"),
        ("hex -o a.s <a.s", "would replace the source <stdin>"),
        ("hex a.s -o o --depfile ./o", "needs a name of its own"),
        ("seaway build g.raku -I . --emit ir -o Base.rakumod", "would replace the source"),
        ("seaway build p.smp --lib -o p.o --depfile p.h", "needs a name of its own"),
    ] {
        let said = prints(&format!("refused {command}"));
        assert!(said.contains(phrase), "{command}: {said}");
    }
}

#[test]
fn only_our_own_header_is_replaced() {
    for source in ["p.smp", "g.raku -I ."] {
        let build = format!("seaway build {source} --lib -o x.o");
        let script =
            format!("echo mine >x.h; refused {build} >&2; cat x.h; rm x.h; {build}; {build}");
        assert_eq!(prints(&script), "mine\n");
    }
}

#[test]
fn a_name_that_ends_in_so_gets_a_shared_library() {
    let script = r#"seaway build p.smp --lib -o libp.so.1; seaway build g.raku -I . --lib -o libg.so
        echo '#include "libp.h"
        #include "libg.h"
        int main(void) { return f(p_open()) + g_status(g_parse("a", 1)) != 1; }' >m.c
        cc m.c ./libp.so.1 ./libg.so; ./a.out; mkdir away; mv libg.so away; ./a.out 2>said || echo needed"#;
    assert_eq!(prints(script), "needed\n");
}
