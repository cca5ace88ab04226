//! Random encodings, held against llvm-mc in both directions. `SEED=N` draws other ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::process::{Command, Output};

use fastrand::Rng;
use object::{Object, ObjectSection};
use seaway::asm::Disassembler;
use seaway_isa::table::{Kind, Row, Status};

use crate::tables::{self, Subject};
use crate::{assembler, encoding, hex, target, text};

const COUNT: usize = 100_000;
/// The room that each statement gets in the oracle's object.
const STRIDE: usize = 16;

/// What each side makes of some bytes.
#[derive(Debug)]
struct Case {
    bytes: Vec<u8>,
    ours: Option<String>,
    theirs: Option<String>,
    /// Whether the oracle assembles our text, and its own, to the bytes.
    takes_ours: bool,
    takes_theirs: bool,
}

pub struct Oracle(pub &'static str);

impl Oracle {
    pub fn run(&self, input: &str, options: &[&str]) -> Output {
        self.attempt(input, options).expect("llvm-mc does not crash")
    }

    /// Gives `None` if it crashes.
    pub fn attempt(&self, input: &str, options: &[&str]) -> Option<Output> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, input).unwrap();
        let (triple, cpu) = self.0.split_once('/').unwrap();
        let triple = triple.replace("amdgcn", "amdgcn-amd-amdhsa");
        let mut command = Command::new("llvm-mc-22");
        command.args([format!("-triple={triple}"), format!("-mcpu={cpu}")]).args(options);
        command.args((triple == "riscv64").then_some("-mattr=+m,+a,+f,+d,+c,+zba,+zbb,+zbs"));
        let output =
            command.stdin(file.reopen().unwrap()).output().expect("llvm-mc-22 is installed");
        matches!(output.status.code(), Some(0 | 1)).then_some(output)
    }

    /// The indices of the lines that were refused.
    pub fn refused(output: &Output) -> BTreeSet<usize> {
        let number = |line: &str| line.strip_prefix("<stdin>:")?.split(':').next()?.parse().ok();
        let is_refusal = |line: &&str| !line.contains("potentially undefined");
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .filter(is_refusal)
            .filter_map(number)
            .map(|line: usize| line - 1)
            .collect()
    }

    pub fn disassemble(&self, encodings: &[Vec<u8>]) -> Vec<Option<String>> {
        let line = |bytes: &Vec<u8>| format!("{bytes:?}\n");
        let output = self.run(&encodings.iter().map(line).collect::<String>(), &["-disassemble"]);
        let (refused, printed) =
            (Self::refused(&output), String::from_utf8(output.stdout).unwrap());
        let mut texts = printed.lines().map(|line| line.trim().replace('\t', " "));
        let texts_of = |index| (!refused.contains(&index)).then(|| texts.next().unwrap());
        let all = (0..encodings.len()).map(texts_of).collect();
        assert_eq!(texts.next(), None);
        all
    }

    /// Whether each text assembles to its encoding.
    fn takes(&self, texts: &[Option<String>], encodings: &[Vec<u8>]) -> Vec<bool> {
        // It crashes on a SPARC call of a number that is not negative.
        let crashes = |text: &String| {
            self.0.starts_with("sparc")
                && text.strip_prefix("call ").is_some_and(|rest| rest.starts_with(char::is_numeric))
        };
        let texts = texts.iter().map(|text| text.clone().filter(|text| !crashes(text))).collect();
        let results = self.assemble(texts, STRIDE).into_iter().zip(encodings);
        results.map(|(room, bytes)| room.is_some_and(|room| room.starts_with(bytes))).collect()
    }

    /// The bytes of each text that it takes, with zeros up to `stride`.
    pub fn assemble(&self, mut texts: Vec<Option<String>>, stride: usize) -> Vec<Option<Vec<u8>>> {
        let object = loop {
            let mut source = String::new();
            for (index, text) in texts.iter().enumerate() {
                writeln!(
                    source,
                    "{}; .org {}",
                    text.as_deref().unwrap_or(""),
                    (index + 1) * stride
                )
                .unwrap();
            }
            let output = self.run(&source, &["-filetype=obj"]);
            if output.status.success() {
                break output.stdout;
            }
            let dropped =
                Self::refused(&output).iter().filter_map(|&index| texts[index].take()).count();
            assert!(dropped > 0, "{}", String::from_utf8_lossy(&output.stderr));
        };
        let file = object::read::File::parse(&*object).unwrap();
        let code = file.section_by_name(".text").unwrap().data().unwrap();
        code.chunks(stride).zip(texts).map(|(room, text)| text.map(|_| room.to_vec())).collect()
    }
}

pub fn seeded() -> Rng {
    Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()))
}

/// A third are instructions, a third have one bit flipped, and the rest are noise.
pub fn encodings<K: Kind>(subject: &Subject<K>, is_usable: fn(&[u8]) -> bool) -> Vec<Vec<u8>> {
    let mut rng = seeded();
    let rows = subject.rows();
    let draw = || {
        let row = rows[rng.usize(..rows.len())];
        let word = match (rng.u8(..3), subject.instance(row, &mut rng).1) {
            (0, word) => word,
            (1, word) => word ^ 1 << rng.u8(..8 * row.size),
            _ => rng.u128(..) >> (128 - 8 * row.size),
        };
        subject.bytes(row, word)
    };
    std::iter::repeat_with(draw).filter(|bytes| is_usable(bytes)).take(COUNT).collect()
}

/// Fails unless the two sides agree on each case, or `excuse` names a fault of the oracle.
/// docs/asm.md lists those.
fn compare<K: Kind>(
    subject: &Subject<K>,
    is_usable: fn(&[u8]) -> bool,
    excuse: fn(&Case) -> Option<&'static str>,
) {
    let (oracle, assembler) = (Oracle(subject.target), assembler(subject.target));
    let disassembler = Disassembler::new(target(subject.target));
    let encodings = encodings(subject, is_usable);
    let ours: Vec<_> = encodings.iter().map(|bytes| text(&disassembler, bytes)).collect();
    let theirs = oracle.disassemble(&encodings);
    let takes = oracle.takes(&ours, &encodings).into_iter().zip(oracle.takes(&theirs, &encodings));
    let (mut counts, mut faults) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (((bytes, ours), theirs), (takes_ours, takes_theirs)) in
        encodings.into_iter().zip(ours).zip(theirs).zip(takes)
    {
        let case = Case { bytes, ours, theirs, takes_ours, takes_theirs };
        let we_take = |text: &String| encoding(&assembler, text).as_ref() == Ok(&case.bytes);
        let squeezed = |text: &String| text.replace(' ', "");
        let verdict = match (&case.ours, &case.theirs) {
            (Some(ours), _) if !we_take(ours) => None,
            (_, Some(theirs)) if case.takes_theirs && !we_take(theirs) => excuse(&case),
            (None, None) => Some("both refuse"),
            (Some(ours), Some(theirs)) if case.takes_ours && squeezed(ours) == squeezed(theirs) => {
                Some("both agree")
            }
            (Some(_), Some(_)) if case.takes_ours && !case.takes_theirs => {
                Some("it takes our text, but not its own")
            }
            _ => excuse(&case),
        };
        match verdict {
            Some(verdict) => *counts.entry(verdict).or_default() += 1,
            None => faults.push(format!("{} {case:?}", hex(&case.bytes))),
        }
    }
    println!("{}: {counts:#?}", subject.target);
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults[..faults.len().min(30)].join("\n")
    );
    assert!(counts["both agree"] > COUNT / 4);
}

/// The mnemonics of the spellings that the oracle refuses, or assembles to other bytes.
fn spellings_of_our_own<K: Kind>(subject: &Subject<K>) -> String {
    let mut rng = Rng::with_seed(3);
    let rows: Vec<_> = subject
        .rows()
        .repeat(16)
        .into_iter()
        .filter(|row| row.status == Status::Spelling)
        .collect();
    let instance = |row: &&Row| {
        let ((operands, word), mut text) = (subject.instance(row, &mut rng), String::new());
        subject.table.print(row, &operands, &mut text);
        (Some(text), subject.bytes(row, word))
    };
    let (texts, encodings): (Vec<_>, Vec<_>) = rows.iter().map(instance).unzip();
    let taken = Oracle(subject.target).takes(&texts, &encodings);
    let own = rows.iter().zip(taken).filter(|(_, taken)| !taken).map(|(row, _)| row.mnemonic());
    Vec::from_iter(BTreeSet::from_iter(own)).join(" ")
}

impl Case {
    fn ours(&self) -> &str {
        self.ours.as_deref().unwrap_or("")
    }

    fn mnemonic(&self) -> &str {
        self.ours().split(' ').next().unwrap()
    }

    /// Whether only the oracle decodes the bytes, to text that does not give them back.
    fn is_lossy(&self) -> bool {
        self.ours.is_none() && !self.takes_theirs
    }
}

const LOSSY: &str = "it decodes what it cannot assemble again";

#[test]
#[ignore = "needs llvm-mc-22"]
fn bpf() {
    for name in ["bpfel/v4", "bpfeb/v4"] {
        compare(
            &tables::bpf(name),
            |bytes| bytes.len() == 8 || bytes[0] == 0x18,
            |case| match case.mnemonic() {
                "call" if case.ours().contains('.') => Some("it prints both kinds of call alike"),
                "gotol" if case.ours == case.theirs => {
                    Some("it refuses a `gotol` of more than 16 bits")
                }
                "ld_pseudo" => Some("it drops the high half of `ld_pseudo`"),
                _ => case.is_lossy().then_some(LOSSY),
            },
        );
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn s390x() {
    let has_its_length = |bytes: &[u8]| bytes.len() == [2, 4, 4, 6][usize::from(bytes[0] >> 6)];
    for name in ["s390x/z17", "s390x/z196"] {
        compare(&tables::s390x(name), has_its_length, |case| case.is_lossy().then_some(LOSSY));
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn sparc() {
    // The oracle crashes on the reserved conditions 0 and 4 of a register.
    let is_safe = |bytes: &[u8]| {
        let word = u32::from_be_bytes(bytes.try_into().unwrap());
        let is_branch = word & 0xd7c0_0000 == 0x00c0_0000;
        let is_move = word & 0xc1f8_0c00 == 0x8178_0000;
        let is_float_move = word & 0xc1f8_2f80 == 0x81a8_0080;
        !(is_branch || is_move || is_float_move)
    };
    for name in ["sparc/gr740", "sparcv9/niagara4"] {
        compare(&tables::sparc(name), is_safe, |case| {
            let starts =
                |names: &[&str]| names.iter().any(|name| case.mnemonic().starts_with(name));
            match case.mnemonic() {
                "call" if case.ours == case.theirs => Some("it crashes on `call 8`"),
                _ if starts(&["mov", "mulx", "udivx", "sdivx"])
                    && case.takes_ours
                    && case.ours().contains('-') =>
                {
                    Some("it prints some negative numbers without their sign")
                }
                "popc" if case.theirs.is_none() => Some("it lacks `popc` of a number"),
                "rdpr" | "wrpr" if case.theirs.is_none() && case.takes_ours => {
                    Some("it cannot decode %gl and %ver")
                }
                _ if case.theirs.is_none() && starts(&["fpadds", "fpsubs", "fpsub64", "fucmp"]) => {
                    Some("it lacks some of VIS 3")
                }
                _ => case.is_lossy().then_some(LOSSY),
            }
        });
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn spellings() {
    assert_eq!(spellings_of_our_own(&tables::bpf("bpfel/v4")), "mov32");
    assert_eq!(spellings_of_our_own(&tables::s390x("s390x/z17")), "");
    // These are GNU's.
    let sparc = spellings_of_our_own(&tables::sparc("sparcv9/niagara4"));
    insta::assert_snapshot!(sparc.replace(' ', "\n"));
}
