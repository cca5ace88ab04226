//! The runtime as it is on macOS and Windows: interpreted, with stand-ins for Linux's C library.

use seaway_engine::{Engine, Libraries};
use seaway_simple::embed::{Loader, Value};
use seaway_source::SourceFile;

fn run(source: &str) -> Value {
    let c_libraries = Some(Libraries::with_stand_ins());
    let loader = Loader { engine: Engine::Interpreter, c_libraries, ..Loader::default() };
    let program = loader.load(SourceFile::decode("test.smp", source.as_bytes())).unwrap();
    program.instance().unwrap().run(0).unwrap().unwrap()
}

#[test]
fn the_heap_grows_and_is_collected() {
    let source = "struct Link { Link? next; int[] filling; };
        Link? !list = null;
        for (int i = 0; i < 3000; i++)
            list = new Link { next = i % 1000 ? list; filling = new int[100]; };
        int count = 0;
        for (; list; list = list.next)
            count++;
        return count;";
    assert_eq!(run(source), Value::Int(1000));
}

#[test]
fn floats_are_read_and_written() {
    let source = r#"return sys.num.fixed(sys.num.parseFloat("2.5e1") + sys.num.exp(0.0), 2);"#;
    assert_eq!(run(source), Value::Bytes(b"26.00".into()));
}

#[test]
fn a_file_is_made_and_shortened() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/stand-ins.txt");
    let _ = std::fs::remove_file(path);
    let source = format!(
        r#"val path = {path:?};
        return sys.io.write(path, "longer") && sys.io.write(path, "new") ? sys.io.read(path);"#
    );
    assert_eq!(run(&source), Value::Bytes(b"new".into()));
}

#[test]
fn the_clocks_are_told_apart() {
    assert_eq!(run("return sys.os.clock() < 1e6 && sys.os.time() > 1e9;"), Value::Int(1));
}
