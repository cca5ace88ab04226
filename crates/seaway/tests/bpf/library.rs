//! `sys.bpf` in a process.

use std::collections::HashMap;

use seaway::simple::{Cause, Compiler, Value};

use crate::support::blocks;

#[test]
fn a_map_does_what_a_hash_map_of_its_capacity_would() {
    let source = "sys.bpf.Map map = sys.bpf.map(7);
        val has = { int key -> sys.bpf.has(map, key); }, get = { int key -> sys.bpf.get(map, key); };
        val set = { int key -> sys.bpf.set(map, key, 5); }, add = { int key -> sys.bpf.add(map, key, -2); };
        val remove = { int key -> sys.bpf.remove(map, key); };";
    let mut instance = Compiler::new().compile("a.smp", source).unwrap().instance().unwrap();
    instance.run(0).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let keys = Vec::from_iter((0..14).map(|_| random.i64(..)).chain([0]));
    let mut model = HashMap::new();
    for _ in 0..5000 {
        let key = keys[random.usize(..keys.len())];
        let name = ["has", "get", "set", "add", "remove"][random.usize(..5)];
        let old = model.get(&key).copied();
        let expected = match name {
            "has" => old.is_some().into(),
            "get" => old.unwrap_or(0),
            "remove" => model.remove(&key).is_some().into(),
            _ if old.is_none() && model.len() == 7 => 0,
            _ => {
                model.insert(key, if name == "set" { 5 } else { old.unwrap_or(0) - 2 });
                1
            }
        };
        assert_eq!(
            instance.call(name, &[key.into()]).unwrap(),
            Value::Int(expected),
            "{name} {key}"
        );
    }
}

#[test]
fn a_capacity_out_of_range_is_a_trap() {
    let program =
        Compiler::new().compile("a.smp", "return sys.bpf.set(sys.bpf.map(arg), 1, 1);").unwrap();
    let run = |capacity| program.instance().unwrap().run(capacity).map_err(|trap| trap.cause());
    assert_eq!([run(0), run(1)], [0, 1].map(|result| Ok(Some(Value::Int(result)))));
    assert_eq!([run(-1), run((1 << 24) + 1)], [Err(Cause::Length), Err(Cause::Memory)]);
}

#[test]
fn time_goes_on_and_traces_go_to_standard_error() {
    let source = r#"int start = sys.bpf.time(), bits;
        for (int i = 0; i < 99; i++) bits = bits | sys.bpf.random();
        sys.bpf.trace("%s", bits);
        return start > 0 && sys.bpf.time() >= start;"#;
    let compiler = Compiler::new().interpret(true);
    let mut instance = compiler.compile("a.smp", source).unwrap().instance().unwrap();
    instance.capture_output();
    assert_eq!(instance.run(0).unwrap(), Some(Value::Int(1)));
    assert_eq!(instance.take_errors(), b"%s 4294967295\n");
}

#[test]
fn only_the_library_makes_a_map() {
    for source in
        ["val map = new sys.bpf.Map;", "sys.bpf.get(new int[4], 1);", "sys.bpf.map(1)[0];"]
    {
        assert_eq!(
            Compiler::new().check("a.smp", source).unwrap_err().diagnostics()[0].line(),
            Some(1)
        );
    }
}

#[test]
fn the_manuals_program_runs_in_a_process_and_builds_for_the_kernel() {
    let source = blocks("docs/bpf.md", "simple");
    crate::xdp(&source).unwrap();
    let mut instance = Compiler::new().compile("a.smp", source).unwrap().instance().unwrap();
    instance.run(0).unwrap();
    let mut verdict = || instance.call("limit", &[Value::Bytes(vec![7; 60])]).unwrap();
    let verdicts = Vec::from_iter((0..101).map(|_| verdict()));
    assert_eq!(verdicts[99..], [Value::Int(2), Value::Int(1)]);
}
