//! Programs with a loop for each operation on each sort of lane, which random ones meet too rarely.

use std::fmt::Write;

use seaway::build::Emit;

use super::build;

const INTEGERS: [&str; 7] = ["i8", "u8", "i16", "u16", "i32", "u32", "int"];

/// What a round does with the elements `X` and `Y`. The array `out` and `total` are its results.
const ON_INTEGERS: [&str; 19] = [
    "out[i] = X - Y + 3",
    "out[i] = X * Y",
    "out[i] = X * 10 + i",
    "out[i] = X & Y | (X ^ 0x1234567)",
    "out[i] = X << 3",
    "out[i] = X >> 7",
    "out[i] = X >>> 1",
    "out[i] = X / 3",
    "out[i] = X / 10 + arg",
    "out[i] = X == Y",
    "out[i] = X <= Y",
    "out[i] = X < Y ? X : Y",
    "out[i] = X < Y ? Y : X",
    "out[i] = X > 9 ? Y : 77",
    "out[i] = X + Y >> 1",
    "total += X",
    "total ^= Y",
    "if (X < total) total = X",
    "if (Y > total) total = Y",
];
const ON_FLOATS: [&str; 3] =
    ["out[i] = X * Y + 0.5", "out[i] = (X - Y) / arg", "out[i] = sys.num.sqrt(X * X)"];

/// A program that does each of some rounds over arrays, and prints a checksum after each.
fn program(from: &str, to: &str, rounds: &[&str]) -> String {
    let mut text = format!(
        "{from}[] x = new {from}[arg + 70], y = new {from}[x#];
         {to}[] out = new {to}[x#];
         int seed = arg, total = 0;
         for (int i = 0; i < x#; i++) {{
             x[i] = (seed = seed * 6364136223846793005 + 1) >> (i % 5 ? i % 33 : 60);
             y[i] = i % 3 ? seed * seed >> 17 : x[i];
         }}
         val report = {{ {to}[~] all, int total ->
             for (int i = 0; i < all#; i++)
                 total = total * 31 + sys.num.trunc(all[i] / 4096) + sys.num.trunc(all[i] - all[i] / 4096 * 4096);
             sys.io.p(sys.num.text(total));
             sys.io.p(\"\\n\");
         }};\n"
    );
    for round in rounds {
        let round = round.replace('X', "x[i]").replace('Y', "y[i]");
        _ = writeln!(
            text,
            "total = 0;\nfor (int i = 0; i < x#; i++) {round};\nreport(out, total);"
        );
    }
    text
}

/// A vector that must outlive the call of a function that keeps floats in registers.
const ACROSS_A_CALL: &str = "
    val busy = { int n, flt x -> n < 2 ? x : busy(n - 1, x + 1) * x + busy(n - 2, x); };
    i16[] cells = new i16[arg + 40];
    flt sum = 0;
    for (int round = 0; round < arg + 3; round++) {
        for (int i = 0; i < cells#; i++) cells[i] += arg;
        sum += busy(round, sum);
    }
    int total = sum > 5;
    for (int i = 0; i < cells#; i++) total = total * 3 + cells[i];
    return total;";

pub fn programs() -> impl Iterator<Item = String> {
    let alike = INTEGERS.map(|ty| program(ty, ty, &ON_INTEGERS));
    let pairs = INTEGERS.into_iter().flat_map(|from| INTEGERS.map(|to| (from, to)));
    let unlike = pairs.filter(|(from, to)| from != to && !to.starts_with('u'));
    (alike.into_iter())
        .chain(unlike.map(|(from, to)| program(from, to, &["out[i] = X + 1"])))
        .chain([program("flt", "flt", &ON_FLOATS), ACROSS_A_CALL.into()])
}

#[test]
fn aarch64_does_these_loops_in_vectors() {
    let listing = |source: String| build(&source, "aarch64", Emit::Assembly, true).unwrap();
    let listings = programs().map(|source| String::from_utf8(listing(source)).unwrap());
    let all: String = listings.inspect(|listing| assert!(listing.contains("\tv"))).collect();
    let wanted = "add sub mul and orr eor bic shl sshr ushr cmeq cmgt cmhi smin smax umin umax \
                  umull2 uzp2 sxtl uxtl xtn ext dup movi ins fadd fsub fmul fdiv fsqrt";
    let is_missing = |name: &&str| !all.contains(&format!("\t{name}\tv"));
    assert_eq!(Vec::from_iter(wanted.split(' ').filter(is_missing)), [""; 0]);
}
