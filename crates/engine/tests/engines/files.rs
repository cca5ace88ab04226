//! Runs each file of `tests/graphs` in every mode. Its comments say what to expect:
//!
//! - `# run A B -> RESULT` calls `main`; the result is an integer or a trap's name.
//! - `# has TEXT` and `# lacks TEXT` are about the text form after optimization for x86-64.

use seaway_codegen::Target;
use seaway_ir::OptLevel;

use crate::{MODES, run};

#[test]
fn graphs_do_what_their_comments_say() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/graphs")).unwrap() {
        let path = entry.unwrap().path();
        let (name, text) = (path.display(), std::fs::read_to_string(&path).unwrap());
        let module = seaway_ir::parse(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        let comments =
            |start: &'static str| text.lines().filter_map(move |line| line.strip_prefix(start));

        let (mut inputs, mut expected) = (Vec::new(), Vec::new());
        for line in comments("# run ") {
            let [a, b, "->", result] = line.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{name}: {line}")
            };
            inputs.push([a, b].map(|word| word.parse().unwrap()));
            expected.push(result);
        }
        assert!(!inputs.is_empty(), "{name} runs nothing");
        for mode in MODES {
            let shown = |outcome: Result<i64, _>| {
                outcome
                    .map_or_else(|kind: seaway_ir::TrapKind| kind.name().into(), |n| n.to_string())
            };
            let results: Vec<String> =
                run(module.clone(), mode, &inputs).into_iter().map(shown).collect();
            assert_eq!(results, expected, "{name} in {mode:?}");
        }

        let (mut optimized, machine) = (module, Target::new("x86_64", None).unwrap().machine());
        seaway_opt::optimize(&mut optimized, OptLevel::Full, &machine);
        seaway_ir::verify(&optimized).unwrap_or_else(|error| panic!("{name}: {error}"));
        let optimized = optimized.to_string();
        for (start, is_wanted) in [("# has ", true), ("# lacks ", false)] {
            for part in comments(start) {
                assert_eq!(
                    optimized.contains(part),
                    is_wanted,
                    "{name}: {start}{part}\n{optimized}"
                );
            }
        }
    }
}
