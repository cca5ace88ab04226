//! BPF, run in the virtual machine `rbpf`. That is little-endian, so big-endian code is held
//! against little-endian code by its disassembly.

use std::fs;

use object::{Object, ObjectSection, ObjectSymbol};
use rbpf::ebpf;
use seaway::build::{Build, Emit};
use seaway::simple::{Compiler, Value};

use super::{build, far_jumps, many_values};
use crate::in_repository;
use crate::random::{ARGS, Subset, try_programs};

/// The code of one function.
fn code(object: &[u8], name: &str) -> Vec<u8> {
    let file = object::File::parse(object).unwrap();
    let symbol = file.symbol_by_name(name).unwrap();
    file.section_by_name(".text")
        .unwrap()
        .data_range(symbol.address(), symbol.size())
        .unwrap()
        .unwrap()
        .to_vec()
}

/// Calls a function whose arguments are some arrays, and then perhaps an integer.
fn run(code: &[u8], arrays: &[&[u8]], last: i64) -> i64 {
    let (mut setup, mut offset) = ("mov r0, r1\n".to_owned(), 0);
    for (register, array) in (1..).step_by(2).zip(arrays) {
        setup += &format!(
            "mov r{register}, r0\nadd r{register}, {offset}\nmov r{}, {}\n",
            register + 1,
            array.len()
        );
        offset += array.len();
    }
    setup += &format!("mov r{}, {last}", 2 * arrays.len() + 1);
    let program = [&rbpf::assembler::assemble(&setup).unwrap(), code].concat();
    let mut memory = arrays.concat();
    if program.len() >= 8 << 15 {
        return run_long(&program);
    }
    rbpf::EbpfVmRaw::new(Some(&program)).unwrap().execute_program(&mut memory).unwrap() as i64
}

/// `rbpf` counts instructions in 16 bits. This runs the few that [`far_jumps`] needs.
fn run_long(program: &[u8]) -> i64 {
    let (mut registers, mut at) = ([0_i64; 11], 0);
    let mut frame = std::collections::HashMap::new();
    loop {
        let now = ebpf::get_insn(program, at);
        let (to, from) = (usize::from(now.dst), usize::from(now.src));
        let (a, b) = (
            registers[to],
            if now.opc & ebpf::BPF_X == 0 { now.imm.into() } else { registers[from] },
        );
        let mut jump_if = |holds: bool, distance: i32| {
            at = at.wrapping_add_signed(if holds { distance as isize } else { 0 })
        };
        match (now.opc & 7, now.opc & 0xf0) {
            (ebpf::BPF_JMP, ebpf::BPF_EXIT) => return registers[0],
            (ebpf::BPF_JMP32, ebpf::BPF_JA) => jump_if(true, now.imm),
            (ebpf::BPF_JMP, test) => {
                let holds = match test {
                    ebpf::BPF_JA => true,
                    ebpf::BPF_JEQ => a == b,
                    ebpf::BPF_JNE => a != b,
                    ebpf::BPF_JSLT => a < b,
                    ebpf::BPF_JSGE => a >= b,
                    _ => panic!("{now:?}"),
                };
                jump_if(holds, now.off.into());
            }
            (ebpf::BPF_STX, _) => _ = frame.insert(now.off, registers[from]),
            (ebpf::BPF_LDX, _) => registers[to] = frame[&now.off],
            (ebpf::BPF_LD, _) => {
                at += 1;
                registers[to] =
                    i64::from(ebpf::get_insn(program, at).imm) << 32 | i64::from(now.imm as u32);
            }
            (ebpf::BPF_ALU64, operation) => {
                registers[to] = match operation {
                    ebpf::BPF_MOV => b,
                    ebpf::BPF_ADD => a.wrapping_add(b),
                    ebpf::BPF_SUB => a.wrapping_sub(b),
                    ebpf::BPF_MUL => a.wrapping_mul(b),
                    ebpf::BPF_AND => a & b,
                    ebpf::BPF_RSH => (a as u64 >> b) as i64,
                    _ => panic!("{now:?}"),
                }
            }
            _ => panic!("{now:?}"),
        }
        at = at.wrapping_add(1);
    }
}

/// Whether `f` does anything else in the machine than in the interpreter. A trap gives zero.
fn differs(source: &str, arrays: &[&[u8]]) -> Result<bool, seaway::Error> {
    let mut instance =
        Compiler::new().optimize(false).interpret(true).compile("case.smp", source)?.instance()?;
    let expected = ARGS.map(|arg| {
        let arguments: Vec<Value> =
            arrays.iter().map(|array| Value::Bytes(array.to_vec())).chain([arg.into()]).collect();
        instance.call("f", &arguments).unwrap_or(Value::Int(0))
    });
    let differs_at = |is_optimized| {
        let code = code(&build(source, "bpfel", Emit::Object, is_optimized)?, "f");
        Ok::<_, seaway::Error>(ARGS.map(|arg| Value::Int(run(&code, arrays, arg))) != expected)
    };
    Ok(differs_at(false)? || differs_at(true)?)
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<u8> = (0..110).map(|_| random.u8(..)).collect();
    try_programs(Subset::Bare, 100, |source| differs(source, &[&bytes[..70], &bytes[70..]]));
}

#[test]
#[cfg(feature = "asm")]
fn the_byte_orders_have_the_same_instructions() {
    use seaway::asm::{Disassembler, Target};

    try_programs(Subset::Bare, 20, |source| {
        let listing = |target: &str| {
            let code = code(&build(source, target, Emit::Object, true)?, "f");
            let disassembler = Disassembler::new(Target::new(target)?);
            let lines = disassembler.instructions(&code, 0).map(|line| line.to_string());
            Ok::<_, seaway::Error>(lines.collect::<Vec<_>>())
        };
        Ok(listing("bpfel")? != listing("bpfeb")?)
    });
}

#[test]
fn jumps_may_be_beyond_sixteen_bits() {
    let source = format!("val f = {{ int x ->\n{}x; }};", far_jumps(20_000));
    assert_eq!(differs(&source, &[]), Ok(false));
    let for_v4 = Build::new(Emit::Object).target("bpfel").cpu("v4");
    let later = code(Compiler::new().build("far.smp", &source, &for_v4).unwrap().bytes(), "f");
    let usual = code(&build(&source, "bpfel", Emit::Object, true).unwrap(), "f");
    assert_eq!(ARGS.map(|arg| run(&later, &[], arg)), ARGS.map(|arg| run(&usual, &[], arg)));
    let has_long_jump = |code: &[u8]| code.chunks(8).any(|word| word[0] == ebpf::BPF_JMP32);
    assert!(has_long_jump(&later) && !has_long_jump(&usual));
}

#[test]
fn what_the_machine_lacks_is_a_located_error() {
    let crowded = format!("val f = {{ int x ->\n{}x; }};", many_values(90));
    for (source, line, phrase) in [
        ("val f = { int x ->\n  flt y = x * 0.5;\n  y < 3; };", 2, "no floating point"),
        ("val f = { int x ->\n  u8[] !a = new u8[x];\n  a[1]; };", 2, "no heap"),
        (
            "val f = { int x ->\n  if (x < 2) return x;\n  f(x - 1) + f(x - 2); };",
            3,
            "no recursion",
        ),
        ("val f = { int x ->\n  sys.io.p(\"x\");\n  x; };", 2, "no C library"),
        ("\nval f = { u8[] a, u8[] b, u8[] c -> a# + b# + c#; };", 2, "five arguments"),
        (&crowded, 1, "allows 512"),
    ] {
        let error = build(source, "bpfel", Emit::Object, true).unwrap_err();
        let first = &error.diagnostics()[0];
        assert!(first.line() == Some(line) && first.message().contains(phrase), "{error}");
    }
    assert_eq!(differs(&format!("val f = {{ int x ->\n{}x; }};", many_values(60)), &[]), Ok(false));
}

#[test]
fn the_packet_filter_keeps_what_goes_to_its_port() {
    let source = fs::read_to_string(in_repository("examples/simple/filter.smp")).unwrap();
    let code = code(&build(&source, "bpfel", Emit::Object, true).unwrap(), "filter");
    let packet = |protocol: u8, port: u16, length: usize| {
        let mut bytes = [0; 60];
        (bytes[12], bytes[14], bytes[23]) = (8, 0x46, protocol);
        bytes[40..42].copy_from_slice(&port.to_be_bytes());
        run(&code, &[&bytes[..length]], 0)
    };
    assert_eq!(
        [packet(6, 443, 60), packet(6, 80, 60), packet(17, 443, 60), packet(6, 443, 41)],
        [60, 0, 0, 0]
    );
}
