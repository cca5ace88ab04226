//! Programs of several files.

use std::fs;

use crate::system::shell;

/// What a script prints, in a folder that holds these files.
fn among(files: &[(&str, &str)], script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    shell(folder, &format!("exec 2>&1; {script}"))
}

const SHAPES: &str = "import count;
sys.io.p(\"shapes \");
struct Point { int x; val twice = { -> 2 * x; }; };
val _scale = new int[] { 10 };
val make = { int n -> count.made++; new Point { x = _scale[n]; }; };
";
const COUNT: &str = "\u{feff}sys.io.p(\"count \");\r\nint made = arg;\r\n";
const MAIN: &str = "sys.io.p(\"main \");
if (arg == 9) early();
import geometry.shapes;
import count;
struct Point { flt other; };
val early = { -> shapes.make(0).x; };
val sum = { shapes.Point shapes, !shapes.Point?[] more -> shapes.twice() + more#; };
shapes.Point p = shapes.make(arg);
count.made += 100;
return sum(new shapes.Point { x = p.x + count.made; }, new !shapes.Point?[1]);
";
const FILES: [(&str, &str); 3] =
    [("main.smp", MAIN), ("geometry/shapes.smp", SHAPES), ("lib/count.smp", COUNT)];

#[test]
fn each_file_runs_once_and_traps_name_their_file() {
    let script = "seaway build main.smp -I lib --depfile main.d; cat main.d
        for n in 0 1 9; do ./main $n || true; done
        for n in 0 1; do seaway run main.smp -I lib $n --message-format short || true; done";
    let bounds = "error: index 1 is out of bounds for an array of length 1";
    let expected = format!(
        "main: main.smp geometry/shapes.smp lib/count.smp\ngeometry/shapes.smp:\nlib/count.smp:
main count shapes 223\nmain count shapes geometry/shapes.smp:5: {bounds}
main geometry/shapes.smp:5: error: a variable is used before it has been given a value
main count shapes 223\nmain count shapes geometry/shapes.smp:5:1: {bounds}\n"
    );
    assert_eq!(among(&FILES, script), expected);
}

#[test]
fn line_tables_and_the_page_have_each_file() {
    let listing = among(&FILES, "seaway build main.smp -I lib -g -O0 --emit asm -o -");
    assert!(
        listing.contains(".file\t3 \"lib/count.smp\"") && listing.contains(".loc\t3 2 "),
        "{listing}"
    );
    let page = among(&FILES, "seaway build main.smp -I lib --emit html -o -");
    assert!(page.contains("shapes.smp\",11]") && page.contains("int made = arg;"));
}

#[test]
fn errors_have_their_file() {
    let error = |main: &str, other: &str| {
        let files = [("a.smp", main), ("b.smp", other)];
        among(&files, "seaway check a.smp --message-format short || test $? = 2")
    };
    for (main, other, expected) in [
        ("\nimport x.y;", "", "a.smp:2:1: error: Cannot find 'x/y.smp' to import"),
        (
            "import b;",
            "1;\nimport a;",
            "b.smp:2:1: error: The imports form a cycle: a.smp -> b.smp -> a.smp",
        ),
        ("import b;", "\nint x = y;", "b.smp:2:9: error: Undefined name 'y'"),
        ("import b;", "int x", "b.smp:1:6: error: Expected ';', but found the end of the file"),
        ("import b; b._x;", "int _x;", "a.smp:1:13: error: The name '_x' is private to its file"),
        (
            "import b; new b._S;",
            "struct _S {};",
            "a.smp:1:17: error: The name '_S' is private to its file",
        ),
        ("import b; b.y;", "int x;", "a.smp:1:13: error: Undefined name 'y' in b.smp"),
        ("import b; x;", "int x;", "a.smp:1:11: error: Undefined name 'x'"),
        ("int x; import b;", "x;", "b.smp:1:1: error: Undefined name 'x'"),
        ("import b; int b;", "", "a.smp:1:15: error: Redefining name 'b'"),
        ("{ import b.c; }", "", "a.smp:1:3: error: This is no import"),
        (
            "import b; struct S {}; S s = new b.S;",
            "struct S {};",
            "a.smp:1:30: error: Type !b.S is not of declared type S",
        ),
    ] {
        assert_eq!(error(main, other).lines().next(), Some(expected), "{main}");
    }
}
