//! All that needs a real kernel, which is booted once.

use std::fmt::Write;
use std::{env, fs};

use fastrand::Rng;
use seaway::build::{BpfKind, BpfProgram, Verdict};

use crate::case::Case;
use crate::generate::{filter, frame};
use crate::linux::Linux;
use crate::support::{blocks, in_repository};
use crate::{build, firewall};

const KINDS: [(BpfKind, i32); 3] = [(BpfKind::Xdp, 1), (BpfKind::Tc, 2), (BpfKind::Socket, 0)];
const BLOCKED: [u8; 4] = [192, 0, 2, 7];

#[test]
#[ignore = "needs qemu-system-x86_64, busybox, bpftool, cpio and a kernel in SEAWAY_LINUX"]
fn linux_loads_programs_and_agrees_with_the_interpreter() {
    let cases = Vec::from_iter([example()].into_iter().chain(written()).chain(random()));
    let linux = Linux::new();
    let mut script = String::new();
    for (number, case) in cases.iter().enumerate() {
        case.prepare(&linux, &format!("c{number}"));
        writeln!(
            script,
            "bpftool -j batch file c{number}/batch >/out/c{number} 2>/out/c{number}.log"
        )
        .unwrap();
    }
    linux.add("tracer.o", build(TRACER, BpfProgram::new(BpfKind::Xdp)).unwrap());
    linux.add("firewall.o", &cases[0].object);
    linux.add("frame", &cases[0].frames[5]);
    let manual = blocks("docs/bpf.md", "sh").replace("eth0", "lo");
    linux.add("manual", manual.split_once('\n').expect("the first line builds the example").1);
    linux.run(&(script + SESSION));

    let mut faults = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        if let Err(fault) = case.judge(&linux.output(&format!("c{number}"))) {
            let log = linux.output(&format!("c{number}.log"));
            let end = &log[log.ceil_char_boundary(log.len().saturating_sub(2000))..];
            faults.push(format!("{:?}\n{}\n{fault}\n{end}", case.kind, case.source));
        }
    }
    assert!(
        faults.is_empty(),
        "{} of {} fail:\n{}",
        faults.len(),
        cases.len(),
        faults.join("\n\n")
    );
    assert!(linux.output("verifier").contains("; sys.bpf.trace(\"100% of %s\", -packet#);"));
    assert!(linux.output("trace").contains("100% of %s -"));
    let manual = linux.output("manual");
    let shows = ["Return value: 1,", "\"dropped\": 1", "; packets++;", "finished"];
    assert!(shows.iter().all(|text| manual.contains(text)), "{manual}");
    assert!(linux.output("verdict").contains("Return value: 1,"));
}

/// It gives 1 if the time has gone on, and random numbers differ.
const TRACER: &str = r#"val filter = { u8[] packet ->
    int start = sys.bpf.time(), first = sys.bpf.random();
    sys.bpf.trace("100% of %s", -packet#);
    return start > 0 && sys.bpf.time() >= start && (sys.bpf.random() != first || sys.bpf.random() != first);
};"#;

const SESSION: &str = "
bpftool -d prog load tracer.o /sys/fs/bpf/tracer 2>/out/verifier
bpftool prog run pinned /sys/fs/bpf/tracer data_in c0/0 >/out/verdict
cat /sys/kernel/tracing/trace >/out/trace
(sh -e manual && echo finished) >/out/manual 2>&1
";

/// The firewall, on frames of each sort: whole, cut at each field, and with random bytes.
fn example() -> Case {
    let packet = |protocol: u8, source: [u8; 4], header_words: u8, port: u16| {
        let ports = 14 + 4 * usize::from(header_words);
        let mut bytes = vec![0; ports + 20];
        (bytes[12], bytes[14], bytes[23]) = (8, 0x40 | header_words, protocol);
        bytes[26..30].copy_from_slice(&source);
        bytes[ports + 2..ports + 4].copy_from_slice(&port.to_be_bytes());
        bytes
    };
    let open = [198, 51, 100, 1];
    let mut frames = vec![
        packet(6, open, 5, 23),
        packet(6, open, 5, 443),
        packet(17, open, 15, 23),
        packet(17, open, 6, 1024 + 23),
        packet(1, open, 5, 23),
        packet(6, BLOCKED, 5, 443),
    ];
    frames.extend((14..40).map(|length| packet(6, open, 5, 443)[..length].to_vec()));
    let mut random = Rng::with_seed(1);
    for _ in 0..40 {
        let mut changed = frames[random.usize(..6)].clone();
        (0..4).for_each(|_| changed[random.usize(12..40)] = random.u8(..));
        frames.extend([changed, frame(&mut random)]);
    }
    Case {
        kind: BpfKind::Xdp,
        source: firewall(),
        object: build(&firewall(), BpfProgram::new(BpfKind::Xdp)).unwrap(),
        trap_verdict: 1,
        frames,
        preset: Some(("blocked", u32::from_be_bytes(BLOCKED).into())),
    }
}

/// The programs beside these tests, each as all the kinds in turn, and passing what traps.
fn written() -> Vec<Case> {
    let folder = fs::read_dir(in_repository("crates/seaway/tests/bpf/programs")).unwrap();
    let mut paths = Vec::from_iter(folder.map(|file| file.unwrap().path()));
    paths.sort();
    let mut random = Rng::with_seed(2);
    let mut cases = Vec::new();
    for path in paths {
        let source = fs::read_to_string(&path).unwrap();
        for (kind, trap_verdict) in [(BpfKind::Xdp, 2), (BpfKind::Tc, 0), (BpfKind::Socket, -1)] {
            let program = BpfProgram::new(kind).entry("filter").on_trap(Verdict::Pass);
            let object =
                build(&source, program).unwrap_or_else(|it| panic!("{}: {it}", path.display()));
            let frames = (0..8).map(|_| frame(&mut random)).collect();
            cases.push(Case {
                kind,
                source: source.clone(),
                object,
                trap_verdict,
                frames,
                preset: None,
            });
        }
    }
    cases
}

/// So many filters that Seaway accepts, or those among some seeds such as `17..18`.
fn random() -> Vec<Case> {
    let wanted = env::var("SEAWAY_FILTERS").unwrap_or("30".into());
    let number = |text: &str| text.parse::<u64>().unwrap();
    let (seeds, count) = match wanted.split_once("..") {
        Some((first, end)) => (number(first)..number(end), usize::MAX),
        None => (0..2 * number(&wanted), number(&wanted) as usize),
    };
    let case = |seed: u64| {
        let (kind, trap_verdict) = KINDS[seed as usize % KINDS.len()];
        let source = format!("// Seed {seed}.\n{}", filter(seed, kind != BpfKind::Socket));
        let object = build(&source, BpfProgram::new(kind)).inspect_err(|error| {
            let message = error.diagnostics()[0].message();
            println!("seed {seed} is refused: {message}");
            let limits = ["too many", "needs a bound", "allows 512"];
            assert!(limits.iter().any(|limit| message.contains(limit)), "{source}{error}");
        });
        let mut random = Rng::with_seed(seed);
        let frames = (0..6).map(|_| frame(&mut random)).collect();
        Some(Case { kind, source, object: object.ok()?, trap_verdict, frames, preset: None })
    };
    let cases = Vec::from_iter(seeds.filter_map(case).take(count));
    assert!(count == usize::MAX || cases.len() == count, "most filters are refused");
    cases
}
