//! Random programs in QBE's language, shaped as a C compiler's are. `SEAWAY_RANDOM_IL` gives the
//! seeds. Each program is written to `target/tmp/random.ssa` before it runs, so the one that
//! crashes or hangs is there, and `seaway run` takes it.

mod generate;

use std::path::Path;

use crate::{MODES, REFERENCE, run, seeds};
use generate::{INPUTS, program};

#[test]
fn every_mode_agrees() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random.ssa");
    for seed in seeds("SEAWAY_RANDOM_IL", 150) {
        let text = program(seed);
        std::fs::write(&path, &text).unwrap();
        let module =
            |level| seaway_il::read("random.ssa", text.as_bytes()).unwrap().module(level, false);
        let expected = run(module(REFERENCE.1), REFERENCE, &INPUTS);
        assert!(expected.iter().all(Result::is_ok), "seed {seed}: {expected:?}");
        for mode in MODES {
            assert_eq!(run(module(mode.1), mode, &INPUTS), expected, "seed {seed} in {mode:?}");
        }
    }
}
