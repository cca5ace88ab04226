//! `regex-race CASES.json [ONLY]`: times each case whose name holds `ONLY`, and prints a line of
//! JSON for it. The haystacks are in the folder of the cases.

mod contestants;

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use contestants::{Case, Contestant, Pcre2, RustRegex, Seaway};

/// Each contestant takes this many turns of this length, and its best lap counts.
const TURNS: usize = 4;
const TURN: Duration = Duration::from_millis(25);
/// Shorter work is repeated within a lap, so that the clock does not count.
const SHORTEST_LAP: Duration = Duration::from_micros(100);
/// How much of the haystack's first line is searched after compiling.
const SHORT_LINE: usize = 80;

type Work<'a> = Box<dyn FnMut() -> Option<usize> + 'a>;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let file = Path::new(arguments.get(1).ok_or("usage: regex-race CASES.json [ONLY]")?);
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(file)?)?;
    for case in &cases {
        let text = |key: &str| case[key].as_str().unwrap_or_default();
        if !text("name").contains(arguments.get(2).map_or("", String::as_str)) {
            continue;
        }
        let haystack = std::fs::read(file.with_file_name(text("haystack")))?;
        let case = Case {
            pattern: text("pattern"),
            model: text("model"),
            is_unicode: case["unicode"] == true,
            ignores_case: case["ignore_case"] == true,
            haystack: &haystack,
        };
        let [answers, searching] =
            race([search::<Seaway>, search::<RustRegex>, search::<Pcre2>].map(|make| make(case)));
        let [_, compiling] = race([compile::<Seaway>, compile::<RustRegex>].map(|make| make(case)));
        let line = json!({ "name": text("name"), "answers": answers, "search": searching, "compile": compiling });
        println!("{line}");
    }
    Ok(())
}

fn search<'a, C: Contestant + 'a>(case: Case<'a>) -> Work<'a> {
    let mut contestant = C::new(case);
    Box::new(move || case.run(contestant.as_mut()?))
}

fn compile<'a, C: Contestant>(case: Case<'a>) -> Work<'a> {
    let line = case.haystack.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let case = Case { haystack: &line[..line.len().min(SHORT_LINE)], ..case };
    Box::new(move || case.run(&mut C::new(case)?))
}

/// The answer of each piece of work, and its best time in seconds. One that fails has neither.
fn race<const N: usize>(mut works: [Work; N]) -> [Value; 2] {
    let answers = works.each_mut().map(|work| work());
    let mut best = [f64::INFINITY; N];
    for _ in 0..TURNS {
        for ((work, best), _) in
            works.iter_mut().zip(&mut best).zip(answers).filter(|each| each.1.is_some())
        {
            let (turn, mut repeats) = (cpu_time(), 1);
            while cpu_time() - turn < TURN && !(*best > 1.0 && best.is_finite()) {
                let lap = cpu_time();
                for _ in 0..repeats {
                    black_box(work());
                }
                let time = cpu_time() - lap;
                *best = best.min(time.as_secs_f64() / f64::from(repeats));
                repeats *= if time < SHORTEST_LAP { 2 } else { 1 };
            }
        }
    }
    [json!(answers[..]), json!(best[..])]
}

#[allow(unsafe_code)]
fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
