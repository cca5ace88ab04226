//! `run`, `build` and `qbe` on right programs.

use std::fs;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::{blocks, replay};
use crate::{ECHO, folder_with, printed, seaway};

#[test]
fn the_manual_shows_what_is_printed() {
    let folder = folder_with(&[("hello.ssa", &blocks("docs/il.md", "ssa"))]);
    replay(&blocks("docs/il.md", "console"), folder.path());
}

#[test]
fn main_gets_the_arguments_and_gives_the_status() {
    let folder = folder_with(&[("a.ssa", ECHO)]);
    for options in ["-O0", "-O2", "--engine=interp"] {
        seaway(&folder, &format!("run a.ssa {options} one two")).assert().code(3).stdout("one\n");
    }
}

#[test]
fn several_files_link_into_one_program() {
    let other = "export function $show(l %text) {\n@start\ncall $puts(l %text)\nret\n}\n";
    let folder = folder_with(&[("a.ssa", &ECHO.replace("puts", "show")), ("b.ssa", other)]);
    seaway(&folder, "build a.ssa b.ssa -o both").assert().success();
    assert_eq!(Command::new(folder.path().join("both")).arg("x").output().unwrap().stdout, b"x\n");
    seaway(&folder, "build a.ssa b.ssa --emit obj").assert().code(2);
}

#[test]
fn a_line_table_follows_the_text_or_its_dbgloc() {
    let located = format!("dbgfile \"echo.c\"\n{}", ECHO.replace("\tcall", "\tdbgloc 77\n\tcall"));
    let folder = folder_with(&[("a.ssa", ECHO), ("b.ssa", &located)]);
    let lines = |line: &str| {
        let bytes = seaway(&folder, line).assert().success().get_output().stdout.clone();
        let file = object::File::parse(&bytes[..]).unwrap();
        let table = file.section_by_name(".debug_line");
        table.map(|it| String::from_utf8_lossy(it.data().unwrap()).into_owned())
    };
    assert_eq!(lines("build a.ssa --emit obj -o -"), None);
    assert!(lines("build a.ssa -g --emit obj -o -").unwrap().contains("a.ssa"));
    assert!(lines("build b.ssa --emit obj -o -").unwrap().contains("echo.c"));
    assert!(printed(&mut seaway(&folder, "qbe b.ssa")).contains(" 77"));

    // The system's tools must find the line of the call.
    for (line, place) in
        [("build a.ssa -g -o p", ["a.ssa", "5"]), ("build b.ssa -o p", ["echo.c", "77"])]
    {
        seaway(&folder, line).assert().success();
        let mut objdump = assert_cmd::Command::new("objdump");
        let rows = printed(objdump.current_dir(&folder).args(["--dwarf=decodedline", "p"]));
        assert!(rows.lines().any(|row| row.split_whitespace().take(2).eq(place)), "{rows}");
    }
}

#[test]
fn the_page_has_the_source_its_passes_and_its_code() {
    let folder = folder_with(&[(
        "a.ssa",
        &format!(
            "# </script>\n{}",
            ECHO.replace("ret %count", "%less =w add %count, 0\nret %less")
        ),
    )]);
    let page = printed(&mut seaway(&folder, "build a.ssa --emit html -o -"));
    let data = page.split_once("type=\"application/json\">").unwrap().1;
    let data: serde_json::Value =
        serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
    let main = &data["functions"][0];
    assert_eq!(main["name"], "main");
    assert_ne!(main["passes"].as_array().unwrap().len(), 0);
    assert!(main["code"].to_string().contains("puts"));
    assert!(data.to_string().contains("%word =l loadl %at"));
}

#[test]
fn qbe_takes_its_flags() {
    let folder = folder_with(&[("a.ssa", ECHO), ("b.ssa", "export data $b = { w 1 }")]);
    let plain = printed(&mut seaway(&folder, "qbe -t amd64_sysv a.ssa"));
    assert!(plain.contains("puts") && plain.contains("%rdi"));
    for line in ["qbe -t amd64_sysv", "qbe -tamd64_sysv -", "qbe -t arm64 -t amd64_sysv -o -"] {
        let piped = printed(seaway(&folder, line).write_stdin(ECHO));
        assert_eq!(piped.replace("<stdin>", "a.ssa"), plain, "{line}");
    }
    seaway(&folder, "qbe -t amd64_sysv -o a.s a.ssa").assert().success().stdout("");
    assert_eq!(fs::read_to_string(folder.path().join("a.s")).unwrap(), plain);

    let both = printed(&mut seaway(&folder, "qbe a.ssa b.ssa"));
    assert!(both.contains("main:") && both.contains("b:"));
    assert!(["amd64_sysv\n", "arm64\n"].contains(&&*printed(&mut seaway(&folder, "qbe -t ?"))));
    for line in ["qbe -t amd64_apple a.ssa", "qbe -o a.ssa a.ssa", "qbe missing.ssa"] {
        seaway(&folder, line).assert().code(2);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn what_qbe_writes_links_quietly_with_its_data_past_2_gib() {
    let text = "export data $\"a b\" = { w 7, z 0 }
        export data $empty = { z 0 }
        export function w $main() {
        @start
            %seven =w loadw $\"a b\"
            call $exit(w %seven)
            hlt
        }";
    let start = ".globl _start, exit\n_start: call main\nexit: movl $60, %eax\nsyscall\n";
    let folder = folder_with(&[("a.ssa", text), ("start.s", start)]);
    seaway(&folder, "qbe -o a.s a.ssa").assert().success();
    let line = "-nostdlib -static -z noexecstack -Wl,-Tdata=0x80000000 a.s start.s -o a";
    let mut link = assert_cmd::Command::new("cc");
    link.current_dir(&folder).args(line.split(' ')).assert().success().stderr("");
    assert_eq!(Command::new(folder.path().join("a")).status().unwrap().code(), Some(7));
}

#[test]
fn a_shared_library_serves_run_and_build() {
    let library = "export thread data $calls = { w 5 }
        export data $greeting = { b \"hello\", b 0 }
        export function $show(l %text) {
        @start
            call $puts(l $greeting)
            call $puts(l %text)
            %calls =w loadw thread $calls
            %calls =w add %calls, 1
            storew %calls, thread $calls
            ret
        }";
    let program = ECHO
        .replace("call $puts", "storeb 106, extern $greeting\n\tcall $show")
        .replace("ret %count", "%calls =w loadw extern thread $calls\n\tret %calls");
    let folder = folder_with(&[("a.ssa", &program), ("show.ssa", library)]);
    seaway(&folder, "build show.ssa -o libshow.so").assert().success();
    for options in ["-O2", "--engine=interp"] {
        seaway(&folder, &format!("run a.ssa -L . -l show {options} x"))
            .assert()
            .code(6)
            .stdout("jello\nx\n");
    }
    seaway(&folder, "build a.ssa -L . -l show").assert().success();
    let mut built = assert_cmd::Command::new(folder.path().join("a"));
    built.env("LD_LIBRARY_PATH", folder.path()).arg("x").assert().code(6).stdout("jello\nx\n");
}

#[test]
fn setjmp_is_known_in_a_namespace() {
    let text = include_str!("programs/setjmp.ssa").replace("$_setjmp", "$rt.setjmp");
    let folder = folder_with(&[("a.ssa", &text)]);
    seaway(&folder, "build a.ssa --emit obj").assert().success();
    let mut rename = assert_cmd::Command::new("objcopy");
    rename
        .current_dir(&folder)
        .args(["--redefine-sym=rt.setjmp=_setjmp", "a.o"])
        .assert()
        .success();
    assert_cmd::Command::new("cc").current_dir(&folder).args(["a.o", "-o", "a"]).assert().success();
    assert_cmd::Command::new(folder.path().join("a")).assert().stdout("0 0\n1 10\n2 20\n");
}

#[test]
fn common_data_is_one_object_in_all_files() {
    let set = "common data $n = { z 4 }\nexport function $set() {\n@start\nstorew 9, $n\nret\n}";
    let main = "common data $n = { z 8 }\nexport function w $main() {\n@start\ncall $set()\n%n =w loadw $n\nret %n\n}";
    let folder = folder_with(&[("a.ssa", main), ("b.ssa", set)]);
    seaway(&folder, "build a.ssa b.ssa").assert().success();
    assert_eq!(Command::new(folder.path().join("a")).status().unwrap().code(), Some(9));
}

#[test]
fn symbols_are_in_the_sections_that_they_name() {
    let folder = folder_with(&[("a.ssa", include_str!("programs/data.ssa"))]);
    seaway(&folder, "build a.ssa -O0 --emit obj").assert().success();
    let bytes = fs::read(folder.path().join("a.o")).unwrap();
    let file = object::File::parse(&bytes[..]).unwrap();
    let symbol = |name| file.symbol_by_name(name).unwrap();
    let section = |name| file.section_by_index(symbol(name).section_index().unwrap()).unwrap();
    assert_eq!(section("x+1 y").name(), Ok(".data.mine"));
    assert_eq!(section("get_it").name(), Ok(".text.mine"));
    assert!(
        symbol("x+1 y").is_global() && symbol("get_it").is_local() && symbol("shared").is_common()
    );
}
