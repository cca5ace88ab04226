//! The collector: what it frees, what it keeps, and what the optimizer does not allocate at all.

use seaway::build::{Build, Emit};
use seaway::simple::{Cause, Compiler, Instance, Value};

use crate::system::prints;
use crate::{in_repository, modes};

fn limited(compiler: &Compiler, source: &str, bytes: usize) -> Instance {
    let mut instance = compiler.compile("test.smp", source).unwrap().instance().unwrap();
    instance.limit_memory(bytes);
    instance
}

#[test]
fn the_limit_counts_live_data() {
    let source = "
        struct Link { Link? next; u8[] load; };
        Link? !kept;
        val churn = { int n, int every ->
            for (int i = 0; i < n; i++) kept = new Link { next = i % every ? kept; load = new u8[i % 1500]; };
            0;
        };";
    for compiler in modes() {
        let mut instance = limited(&compiler, source, 1 << 20);
        instance.run(0).unwrap();
        let mut churn = |every: i64| instance.call("churn", &[20_000.into(), every.into()]);
        assert_eq!(churn(500), Ok(0.into()));
        let trap = churn(5000).unwrap_err();
        assert_eq!((trap.cause(), trap.line()), (Cause::Memory, Some(5)));
        instance.run(0).unwrap();
        assert_eq!(instance.call("churn", &[20_000.into(), 500.into()]), Ok(0.into()));
    }
}

#[test]
fn long_lists_wide_arrays_and_deep_stacks_survive() {
    let source = "
        struct Node { Node? next; int n; };
        val deep = { int n -> val mine = new Node { n = 1; }; n ? deep(n - 1) + mine.n + sys.num.text(n)# * 0; };
        Node? !list;
        Node?[] wide = new Node?[arg / 10];
        for (int i = 0; i < arg; i++) {
            list = new Node { next = list; n = i; };
            wide[i % wide#] = new Node { n = 1; };
        }
        int sum = deep(arg / 50);
        for (; list; list = list.next) sum += list.n;
        for (int i = 0; i < wide#; i++) { val it = wide[i]; if (it) sum += it.n; }
        return sum;";
    let count = 10_000_000;
    let mut instance = limited(&Compiler::new(), source, 400 << 20);
    assert_eq!(
        instance.run(count),
        Ok(Some((count * (count - 1) / 2 + count / 10 + count / 50).into()))
    );
}

/// Objects of all sizes die at random, so that new ones lie in the holes between the old.
#[test]
fn memory_that_is_used_again_is_zero_and_unshared() {
    let source = "
        u8[]?[] slots = new u8[]?[3000];
        int seed = 1, faults;
        for (int i = 0; i < arg; i++) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            int at = (seed >>> 40) % slots#;
            val old = slots[at], fresh = new u8[(seed >>> 20 & 0xfff) >> (seed >>> 60)];
            for (int k = 0; old && k < old#; k++) faults += old[k] != (at | 1) % 256;
            for (int k = 0; k < fresh#; k++) { faults += fresh[k]; fresh[k] = at | 1; }
            slots[at] = fresh;
        }
        return faults;";
    assert_eq!(limited(&Compiler::new(), source, 3 << 20).run(300_000), Ok(Some(0.into())));
}

#[test]
fn a_function_may_hold_any_number_of_references() {
    let made =
        String::from_iter((0..200).map(|n| format!("val v{n} = sys.num.text(arg + {n});\n")));
    let used = String::from_iter((0..200).map(|n| format!(" + sys.num.parse(v{n}, 0)")));
    for compiler in modes() {
        let source = format!("{made}return 0{used};");
        assert_eq!(
            limited(&compiler.collect_always(true), &source, 1 << 20).run(1),
            Ok(Some(20_100.into()))
        );
    }
}

#[test]
fn a_trap_within_the_collector_harms_nothing() {
    let source = "
        struct Node { Node? next; };
        val kept = sys.num.text(12345);
        val deep = { int n, Node? above -> deep(n + 1, new Node) + (above != null); };
        val sink = { int n -> n ? sink(n - 1) + 1 : deep(0, null); };
        val text = { -> sys.ary.join(kept, sys.num.text(6)); };";
    let mut instance = limited(&Compiler::new(), source, 1 << 30);
    instance.run(0).unwrap();
    for offset in 0..3 {
        assert_eq!(instance.call("sink", &[offset.into()]).unwrap_err().cause(), Cause::Stack);
        assert_eq!(instance.call("text", &[]), Ok("123456".into()));
    }
}

#[test]
fn a_host_holds_objects_and_sees_writes() {
    let source = "
        struct Counter { int n; u8[] name; };
        val make = { u8[] text -> new Counter { name = text; }; };
        val view = { Counter it -> it; };
        val bump = { !Counter it, i16[] log, u8[~] more -> log[0] = it.n += more#; };";
    for compiler in modes() {
        let program = compiler.collect_always(true).compile("test.smp", source).unwrap();
        let mut instance = program.instance().unwrap();
        let counter = instance.call_and_hold("make", &["a".into()]).unwrap();
        let mut arguments = [counter.clone(), Value::Ints(vec![0, 7]), "abc".into()];
        assert_eq!(instance.call_mut("bump", &mut arguments), Ok(3.into()));
        assert_eq!(arguments, [counter.clone(), Value::Ints(vec![3, 7]), "abc".into()]);
        let Value::Object(object) = &counter else { panic!("{counter:?}") };
        assert_eq!(instance.read(object), Ok(Value::Json(r#"{"n":3,"name":[97]}"#.into())));

        let mut stranger = program.instance().unwrap();
        assert_eq!(stranger.call("bump", &arguments).unwrap_err().cause(), Cause::Call);
        assert_eq!(stranger.read(object).unwrap_err().cause(), Cause::Call);
        assert_eq!(instance.call("make", &arguments[..1]).unwrap_err().cause(), Cause::Call);
        arguments[0] = instance.call_and_hold("view", &arguments[..1]).unwrap();
        assert_eq!(arguments[0], counter);
        assert_eq!(instance.call("bump", &arguments).unwrap_err().cause(), Cause::Call);
    }
}

#[test]
fn many_calls_take_constant_memory() {
    let source = "val twice = { u8[~] text -> sys.ary.join(text, text); };";
    let mut instance = limited(&Compiler::new(), source, 64 << 10);
    for _ in 0..100_000 {
        instance.call_and_hold("twice", &["some text".into()]).unwrap();
    }
    let held = (0..100_000).map(|_| instance.call_and_hold("twice", &["some text".into()]));
    assert_eq!(held.collect::<Result<Vec<_>, _>>().unwrap_err().cause(), Cause::Memory);
}

#[test]
fn the_examples_that_allocate_all_the_time_need_little() {
    for (path, arg, expected) in [("lisp/main.smp", 18, "2584\n"), ("rays.smp", 40, "P2\n40 40\n")]
    {
        let path = in_repository("examples/simple").join(path);
        let source = std::fs::read(&path).unwrap();
        let program = Compiler::new().compile(path.to_str().unwrap(), source).unwrap();
        let mut instance = program.instance().unwrap();
        instance.limit_memory(64 << 10);
        instance.capture_output();
        instance.set_input("");
        instance.run_and_print(arg).unwrap();
        assert!(instance.take_output().starts_with(expected.as_bytes()), "{path:?}");
    }
}

#[test]
fn short_lived_objects_are_not_allocated() {
    let start =
        "struct V { int x, y; }; val add = { V a, int k -> new V { x = a.x + k; y = a.y ^ k; }; };";
    for (body, count) in [
        ("V !sum = new V; for (int i = 0; i < n; i++) sum = add(sum, i); sum.x * sum.y;", 0),
        ("V !sum = v; for (int i = 0; i < n; i++) sum = add(sum, i); sum.x * sum.y;", 0),
        ("V !sum = new V; for (int i = 0; i < n; i++) sum = add(sum, i); sum;", 1),
        ("val it = n & 1 ? new V { x = n; } : new V { y = v.y; }; it.x - it.y;", 0),
        (
            "int[] seen = new int[10]; for (int i = 0; i < n; i++) seen[i % 10] += i; seen[n & 7];",
            0,
        ),
        ("val k = n; val times = { int x -> x * k; }; times(3) + times(v.x);", 0),
    ] {
        let source = format!("{start} val f = {{ V v, int n -> {body} }};");
        let built =
            Compiler::new().build("a.smp", source, &Build::new(Emit::Ir).library("a")).unwrap();
        let text = String::from_utf8_lossy(built.bytes());
        let is_of_f =
            |function: &&str| function.lines().next().is_some_and(|it| it.contains("f context"));
        let functions =
            text.split("\n}\n").map(|it| it.rsplit_once("function @").unwrap_or(("", it)).1);
        let code: String = functions.filter(is_of_f).collect();
        assert!(!code.is_empty());
        assert_eq!(code.matches("allocator").count(), count, "{body}\n{code}");
    }
}

#[test]
fn an_object_that_only_its_field_knows_is_overwritten() {
    let program = |statements: &str| {
        format!(
            "struct V {{ int x, y; }}; struct P {{ V !at; }}; V? !kept;
            val a = new P {{ at = new V {{ y = 1; }}; }}, b = new P {{ at = new V; }};
            val step = {{ !P p -> p.at = new V {{ x = p.at.x + p.at.y + 1; }}; 0; }};
            int sum;
            for (int i = 0; i < arg; i++) {{ val p = i & 1 ? a : b; {statements} }}
            return sum + a.at.x + (kept ? kept.x);"
        )
    };
    let has_pass = |source: String| {
        let page = Compiler::new().build("a.smp", source, &Build::new(Emit::Html)).unwrap();
        String::from_utf8_lossy(page.bytes()).contains("reuse-objects")
    };
    let is_reused = |statements: &str| {
        let source = program(statements);
        let [reference, others @ ..] = modes().map(|mode| limited(&mode, &source, 1 << 20).run(99));
        assert!(reference.is_ok() && others.iter().all(|it| *it == reference), "{statements}");
        has_pass(source)
    };
    assert!(is_reused("step(p);"));
    assert!(is_reused("sum += p.at.x; step(p); sum += p.at.x;"));
    assert!(!has_pass(program(r#"{P? -> int} free = "C"; free(null); step(p);"#)));
    for sharing in [
        "kept = p.at; step(p);",
        "val old = a.at; step(p); sum += old.x;",
        "val old = p.at; for (int k = 0; k < i; k++) { sum += old.x; step(p); }",
        "val old = a.at; step(p); sum += old == p.at;",
        "if (i == 9) a.at = p.at; step(p);",
        "val one = new V; if (i == 9) for (int k = 0; k < i; k++) { val q = k & 1 ? a : b; q.at = one; } step(p);",
    ] {
        assert!(!is_reused(sharing), "{sharing}");
    }
}

#[test]
fn lines_and_blocks_stream() {
    let source = r#"
        u8[] head = new u8[2];
        sys.io.p(sys.ary.slice(head, 0, sys.io.block(head)));
        for (var line = sys.io.line(); line; line = sys.io.line()) { sys.io.p("["); sys.io.p(line); sys.io.p("]"); }"#;
    let expected = "ab[c][][d\r][last]";
    assert_eq!(prints(source, r"printf 'abc\r\n\nd\r\r\nlast' | p"), expected);
    let waiting = format!(r#"{{i32 i32 i32 -> i32}} fcntl = "C"; fcntl(0, 4, 0x800); {source}"#);
    let script =
        r"{ printf a; sleep 0.2; printf 'bc\r'; sleep 0.2; printf '\n\nd\r\r\nlast'; } | p";
    assert_eq!(prints(&waiting, script), expected);
    let mut instance = limited(&Compiler::new(), source, 1 << 20);
    instance.set_input("abc\r\n\nd\r\r\nlast");
    instance.capture_output();
    instance.run(0).unwrap();
    assert_eq!(instance.take_output(), expected.as_bytes());
}

#[test]
fn sorting_agrees_with_rust() {
    let source = "val sort = { i32[] all -> sys.ary.sort(all); };";
    let mut instance = limited(&Compiler::new(), source, 1 << 20);
    let mut random = fastrand::Rng::with_seed(1);
    for length in (0..60).chain([1000, 20_000]) {
        for spread in [1, 3, 1 << 30] {
            let mut all: Vec<i64> = (0..length).map(|_| random.i64(-spread..spread)).collect();
            let sorted = instance.call("sort", &[Value::Ints(all.clone())]);
            all.sort_unstable();
            assert_eq!(sorted, Ok(Value::Ints(all)));
        }
    }
}

#[test]
fn the_environment_and_the_clocks() {
    let source = r#"sys.io.p(sys.os.env("WORD") || "none");
        val start = sys.os.clock();
        return sys.os.clock() >= start && sys.os.time() > 1e9;"#;
    assert_eq!(prints(source, "p; WORD=yes p"), "none1\nyes1\n");
}

#[test]
#[ignore = "needs cc"]
fn c_holds_what_it_is_given_until_it_lets_go() {
    let source = "struct Box { u8[] text; };
        val box = { u8[] bytes -> new Box { text = sys.ary.join(bytes, bytes); }; };
        val same = { Box it -> it; };
        val last = { Box it -> it.text[it.text# - 1]; };";
    let c = r#"#include "p.h"
        #include <sys/resource.h>
        int main(void) {
            p_context *c = p_open();
            uint8_t *bytes = p_new_array(c, 500, 1);
            static void *kept[1000];
            for (int i = 0; i < 1000000; i++) {
                bytes[499] = i / 1000;
                void *it = box(c, bytes);
                if (i % 1000 == 0) kept[i / 1000] = same(c, it);
                p_release(c, it);
            }
            for (int i = 0; i < 1000; i++) if (last(c, kept[i]) != i % 256) return 1;
            struct rusage usage;
            getrusage(RUSAGE_SELF, &usage);
            p_close(c);
            return usage.ru_maxrss > 64 << 10;
        }"#;
    let folder = crate::folder_with("p.smp", source);
    std::fs::write(folder.path().join("main.c"), c).unwrap();
    // As the last command it would replace the shell, and inherit this test's peak of memory.
    crate::system::shell(
        folder,
        "seaway build p.smp --lib; cc -Wall -Werror main.c p.o -lm; ./a.out; true",
    );
}
