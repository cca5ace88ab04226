//! The limit on a frame for BPF, whose edge has to be searched for.

use seaway::build::{Build, Emit};
use seaway::simple::Compiler;

/// The assembly of a function that keeps so many values at once.
fn keeping(values: usize) -> Result<String, seaway::Error> {
    let defined = (0..values).map(|at| format!("int v{at} = x = x * 31 + (x >>> 9);\n"));
    let used = (0..values).map(|at| format!("x = x * 3 ^ v{at};\n"));
    let source = format!("val f = {{ int x ->\n{}x; }};", String::from_iter(defined.chain(used)));
    let artifact =
        Compiler::new().build("f.smp", source, &Build::new(Emit::Assembly).target("bpfel"))?;
    Ok(String::from_utf8_lossy(artifact.bytes()).into_owned())
}

#[test]
fn a_frame_for_bpf_has_512_bytes() {
    let too_many = (60..90).find(|&values| keeping(values).is_err()).unwrap();
    assert!(keeping(too_many - 1).unwrap().contains("r10 - 512"));
    assert!(keeping(too_many).unwrap_err().to_string().contains("allows 512"));
}
