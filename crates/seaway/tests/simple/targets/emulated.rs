//! Programs under qemu, which must do what the interpreter does.

use std::fmt::Write;
use std::fs;

use seaway::build::Emit;
use seaway::simple::{Cause, Compiler};

use super::{COLLECTING, build, far_jumps, many_values, vectors};
use crate::programs::cases;
use crate::random::{ARGS, Subset, program, seeds, shrink};
use crate::tools::{LIBRARY_OUTPUT, stdout, tool};
use crate::{folder_with, in_repository, seaway};

/// As qemu and the GNU tools call them. Code that is built for x86-64 has other vectors than code
/// that is run from memory.
const CPUS: [&str; 5] = ["aarch64", "riscv64", "s390x", "sparc64", "x86_64"];
const PROGRAMS_PER_EMULATOR: usize = 50;

/// A source, and the arguments to run it with.
type Case = (String, Vec<i64>);

fn emulator(cpu: &str) -> String {
    if cpu == std::env::consts::ARCH {
        String::new()
    } else {
        format!("qemu-{cpu} -L /usr/{cpu}-linux-gnu")
    }
}

fn interpreted((source, args): &Case) -> Result<Vec<String>, seaway::Error> {
    let program = Compiler::new().optimize(false).interpret(true).compile("case.smp", source)?;
    let run = |&arg| {
        let mut instance = program.instance()?;
        instance.capture_output();
        let ending = instance.run_and_print(arg).map_or_else(
            |trap| {
                if let Cause::Exit(status) = trap.cause() {
                    return format!("status {status}\n");
                }
                format!(
                    "case.smp:{}: error: {}\nstatus 3\n",
                    trap.line().unwrap_or(0),
                    trap.message()
                )
            },
            |()| "status 0\n".to_owned(),
        );
        Ok(String::from_utf8_lossy(&instance.take_output()).into_owned() + &ending)
    };
    args.iter().map(run).collect()
}

/// The number of the first case that does not do as expected, with what it does.
fn first_difference(
    cpu: &str,
    cases: &[Case],
    expected: &[Vec<String>],
) -> Option<(usize, String)> {
    let folder = folder_with("driver.c", include_str!("driver.c"));
    let (mut runs, mut wanted) = (String::new(), Vec::new());
    for (number, (source, args)) in cases.iter().enumerate() {
        for is_optimized in [false, true] {
            let name = format!("case{number}_{is_optimized}");
            fs::write(
                folder.path().join(format!("{name}.o")),
                build(source, cpu, Emit::Object, is_optimized).unwrap(),
            )
            .unwrap();
            args.iter().for_each(|arg| _ = writeln!(runs, "{{ RUN({name}, {arg}) }}"));
            wanted.extend(expected[number].iter().map(|text| (number, text)));
        }
    }
    fs::write(folder.path().join("runs.h"), runs).unwrap();
    let script = format!(
        "for o in *.o; do {cpu}-linux-gnu-objcopy --redefine-sym main=${{o%.o}} $o; done
         {cpu}-linux-gnu-gcc -Wl,-z,now driver.c *.o -lm && {} ./a.out",
        emulator(cpu)
    );
    let output = stdout(&mut tool(&folder, &script));
    let outcomes: Vec<&str> = output.split_terminator('\x0c').collect();
    assert_eq!(outcomes.len(), wanted.len());
    let mut pairs = wanted.into_iter().zip(outcomes);
    pairs
        .find(|((_, text), outcome)| text != outcome)
        .map(|((number, text), outcome)| (number, format!("{outcome:?} and not {text:?}")))
}

fn hold_against_the_interpreter(cases: &[Case], shrinks: bool) {
    for cases in cases.chunks(PROGRAMS_PER_EMULATOR) {
        let expected: Vec<_> = cases.iter().map(|case| interpreted(case).unwrap()).collect();
        for cpu in CPUS {
            let Some((number, what)) = first_difference(cpu, cases, &expected) else { continue };
            let (source, args) = &cases[number];
            let differs = |source: &str| {
                let case = (source.to_owned(), args.clone());
                interpreted(&case)
                    .is_ok_and(|expected| first_difference(cpu, &[case], &[expected]).is_some())
            };
            let source =
                if shrinks { shrink(source, differs) } else { source.chars().take(2000).collect() };
            panic!("{cpu} gives {what} for\n{source}");
        }
    }
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn random_programs_agree_with_the_interpreter() {
    let case = |seed| {
        (program(seed, [Subset::TopLevel, Subset::Everything][seed as usize % 2]), ARGS.to_vec())
    };
    hold_against_the_interpreter(&seeds(40).map(case).collect::<Vec<_>>(), true);
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn collecting_always_agrees_with_the_interpreter() {
    let case = |seed| (format!("{COLLECTING}{}", program(seed, Subset::Garbage)), ARGS.to_vec());
    hold_against_the_interpreter(&seeds(10).map(case).collect::<Vec<_>>(), true);
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn written_cases_agree_with_the_interpreter() {
    let args = |source: &str| {
        source
            .lines()
            .filter_map(|line| line.strip_prefix("// run ")?.split(' ').next()?.parse().ok())
            .collect()
    };
    let runnable = cases()
        .into_iter()
        .map(|(_, source)| (args(&source), source))
        .filter(|(args, _): &(Vec<i64>, _)| !args.is_empty());
    hold_against_the_interpreter(
        &runnable.map(|(args, source)| (source, args)).collect::<Vec<_>>(),
        false,
    );
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn each_operation_on_lanes_agrees_with_the_interpreter() {
    let cases: Vec<_> = vectors::programs().map(|source| (source, vec![1, 7])).collect();
    hold_against_the_interpreter(&cases, false);
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn branches_and_frames_may_be_beyond_short_offsets() {
    let case = |body: String| (format!("int x = arg;\n{body}return x;"), vec![2, 7]);
    hold_against_the_interpreter(&[far_jumps(50_000), many_values(4500)].map(case), false);
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn calls_with_c_follow_the_convention() {
    let kinds = "i8 flt f32 int u16 f32 flt i32 flt u8 f32 int flt flt f32 flt u32 f32 i16 flt";
    let c_type = |ty: &str| match ty {
        "flt" => "double".to_owned(),
        "f32" => "float".to_owned(),
        "int" => "int64_t".to_owned(),
        _ => format!("{}int{}_t", ty[..1].replace('i', ""), &ty[1..]),
    };
    let list = |item: &dyn Fn(usize, &str) -> String, gap| {
        kinds.split(' ').enumerate().map(|(at, ty)| item(at, ty)).collect::<Vec<_>>().join(gap)
    };
    let (names, sum) = (
        list(&|at, _| format!("a{at}"), ", "),
        list(&|at, _| format!("a{at} * {}.0", 1 << at), " + "),
    );
    let simple = format!(
        "{{{kinds} -> f32}} inner = \"C\";\nval outer = {{ {} -> inner({names}) + {sum}; }};",
        list(&|at, ty| format!("{ty} a{at}"), ", ")
    );
    let (params, values) = (
        list(&|at, ty| format!("{} a{at}", c_type(ty)), ", "),
        list(&|at, _| format!("{}", at as i32 % 7 - 3), ", "),
    );
    let c = format!(
        "#include \"both.h\"
         static double sum({params}) {{ return {sum}; }}
         float inner({params}) {{ return sum({names}); }}
         int main(void) {{ return outer(both_open(), {values}) != inner({values}) + sum({values}); }}"
    );
    let folder = folder_with("both.smp", simple);
    fs::write(folder.path().join("caller.c"), c).unwrap();
    let example = in_repository("examples/simple/library");
    for cpu in CPUS {
        let run = |c: &str, object: &str| {
            let emulator = emulator(cpu);
            stdout(&mut tool(
                &folder,
                &format!("{cpu}-linux-gnu-gcc -O1 -I. {c} {object} -lm && {emulator} ./a.out"),
            ))
        };
        for source in [folder.path().join("both.smp"), example.join("stats.smp")] {
            seaway(&folder)
                .arg("build")
                .arg(source)
                .args(["--lib", "--target", cpu])
                .assert()
                .success();
        }
        assert_eq!(run("caller.c", "both.o"), "");
        assert_eq!(run(&example.join("main.c").display().to_string(), "stats.o"), LIBRARY_OUTPUT);
    }
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn a_variadic_function_finds_its_floats() {
    let source = r#"{u8[] int u8[~] flt int flt -> i32} snprintf = "C";
        return snprintf(new u8[99], 99, "%.0f %d %.0f", 1e9, arg, 1e20);"#;
    let case = (source.to_owned(), vec![7]);
    for cpu in CPUS {
        let expected = [vec!["34\nstatus 0\n".to_owned()]];
        assert_eq!(first_difference(cpu, std::slice::from_ref(&case), &expected), None, "{cpu}");
    }
}
