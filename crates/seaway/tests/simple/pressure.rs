//! Long functions must not keep more values alive than their source does.

use seaway::build::{Build, Emit};
use seaway::simple::Compiler;

const REPEATS: usize = 1500;

/// How many instructions touch the frame because each of the lines is there many times over.
fn spills(before: &str, lines: &[&str], after: &str) -> usize {
    let [without, with] = [0, REPEATS].map(|count| {
        let numbered =
            |line: &&str| (0..count).map(|at| line.replace('K', &at.to_string())).collect();
        let lines = lines.iter().map(numbered).collect::<Vec<String>>().concat();
        let build = Build::new(Emit::Assembly).target("x86_64");
        let built = Compiler::new().build("long.smp", [before, &lines, after].concat(), &build);
        String::from_utf8_lossy(built.unwrap().bytes()).matches("(%rsp)").count()
    });
    with.saturating_sub(without)
}

#[test]
fn tests_of_a_pure_chain_are_not_all_computed_first() {
    let line = "if ((s < K) & (s * s > K) & (s != 7)) a[0]++; s = s * 3 + 1;";
    assert!(spills("var a = new int[arg]; int s = arg;", &[line], "return s;") < 20);
}

#[test]
fn the_terms_of_a_long_sum_do_not_wait_for_its_end() {
    let line = "s += a[K]; if (arg == K) a[K + 1]++;";
    assert!(spills("var a = new int[arg]; int s = 0;", &[line], "return s;") < 20);
}

#[test]
fn what_a_huge_loop_does_not_change_stays_in_it() {
    let before = "var a = new int[arg]; for (int i = 0; i < arg; i++) {";
    assert!(spills(before, &["if (a[i] == arg + K) a[0]++;"], "} return a[0];") < 20);
}

#[test]
fn distant_lines_share_neither_sums_nor_loads() {
    let lines = ["if (a[K] == x * 3 + K) b[0]++;", "if (a[K] < x * 3 + K) b[1]++;"];
    let after = "0; }; f(new int[arg], new u8[2], arg); f(new int[9], new u8[arg], 2);";
    assert!(spills("val f = { int[] a, u8[] b, int x ->", &lines, after) < 20);
}
