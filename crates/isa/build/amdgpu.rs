//! Turns AMDGPU's `opcodes/*.txt` into static data: an entry for each name of each row, shared by
//! the instruction sets in which nothing about it differs. docs/internals/amdgpu.md describes them.

#[path = "../src/amdgpu/hash.rs"]
mod hash;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

/// The instruction sets in the order of `Set`, each with its generation.
const SETS: [(&str, usize); 14] = [
    ("600", 6),
    ("700", 7),
    ("803", 8),
    ("900", 9),
    ("906", 9),
    ("908", 9),
    ("90a", 9),
    ("942", 9),
    ("950", 9),
    ("1010", 10),
    ("1030", 10),
    ("1100", 11),
    ("1150", 11),
    ("1200", 12),
];
const FIRST_GENERATION: usize = SETS[0].1;
const COLUMNS: usize = SETS[SETS.len() - 1].1 - FIRST_GENERATION + 1;
const HASH_SLOTS: usize = 8192;

type Result<T> = std::result::Result<T, String>;

/// The Rust for each result, and for each input.
type Profile = [Vec<String>; 2];

/// What a name means in some instruction sets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: String,
    format: String,
    opcode: u16,
    profile: Profile,
    notes: Vec<String>,
}

/// Each entry, with a bit for each set that has it.
type Entries = BTreeMap<Entry, u16>;

/// The Rust source of the table.
pub fn table() -> String {
    let mut entries = Entries::new();
    for file in ["scalar", "vector", "memory", "image"] {
        let path = format!("src/amdgpu/opcodes/{file}.txt");
        println!("cargo::rerun-if-changed={path}");
        let text = fs::read_to_string(&path).expect("the table is readable");
        let mut reader = Reader::default();
        for (index, line) in text.lines().enumerate() {
            if let Err(message) = reader.line(line, &mut entries) {
                println!("cargo::error={path}:{}: {message}", index + 1);
            }
        }
    }
    emit(&entries)
}

#[derive(Default)]
struct Reader<'a> {
    format: &'a str,
    /// The notes of the `format` line, which count for each row below it.
    notes: Vec<&'a str>,
    families: BTreeMap<String, Vec<(&'a str, u16)>>,
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str, entries: &mut Entries) -> Result<()> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["#", ..] => {}
            ["format", format, ref notes @ ..] => {
                (self.format, self.notes) = (format, notes.into())
            }
            ["family", name, ref members @ ..] => {
                let members = members.iter().map(|member| {
                    let (text, value) = member.split_once('=').ok_or("expected `text=value`")?;
                    Ok((text, hexadecimal(value)?))
                });
                self.families.insert(format!("{{{name}}}"), members.collect::<Result<_>>()?);
            }
            _ => match self.families.iter().find(|(name, _)| line.contains(*name)) {
                None => self.row(line, 0, entries)?,
                Some((name, members)) => {
                    for &(text, value) in members {
                        self.row(&line.replace(name, text), value, entries)?;
                    }
                }
            },
        }
        Ok(())
    }

    fn row(&self, line: &str, member: u16, entries: &mut Entries) -> Result<()> {
        let words: Vec<_> = line.split_whitespace().collect();
        let (cells, rest) = words[1..].split_at_checked(COLUMNS).ok_or("too few opcodes")?;
        // The profile runs to the first two spaces.
        let rest = rest.first().ok_or("no profile")?;
        let rest = &line[rest.as_ptr().addr() - line.as_ptr().addr()..];
        let (written_profile, notes) = rest.split_once("  ").unwrap_or((rest, ""));
        let notes: Vec<_> = self.notes.iter().copied().chain(notes.split_whitespace()).collect();
        for (set, &(_, generation)) in SETS.iter().enumerate() {
            let cell = cells[generation - FIRST_GENERATION];
            let meaning = Meaning::of(words[0], &notes, set)?;
            // A row of FLAT stands for three segments, two of which came with gfx9.
            let is_segment = words[0].starts_with("global_") || words[0].starts_with("scratch_");
            let too_old = generation < 9 && is_segment;
            if cell == "-" || too_old || !meaning.exists {
                continue;
            }
            let promoted = self.format.starts_with("VOP") && cell.len() == 3;
            let aliases = meaning.aliases.iter().map(|&name| (name, Some("ALIAS".to_owned())));
            for (name, alias) in aliases.chain([(meaning.name, None)]) {
                let entry = Entry {
                    name: name.to_owned(),
                    format: capitalised(if promoted { "VOP3" } else { self.format }),
                    opcode: hexadecimal(cell)? + member,
                    profile: profile(written_profile)?,
                    notes: meaning.flags.iter().cloned().chain(alias).collect(),
                };
                *entries.entry(entry).or_default() |= 1 << set;
            }
        }
        Ok(())
    }
}

/// What a row's notes say about one instruction set.
struct Meaning<'a> {
    name: &'a str,
    aliases: Vec<&'a str>,
    flags: Vec<String>,
    exists: bool,
}

impl<'a> Meaning<'a> {
    fn of(name: &'a str, notes: &[&'a str], set: usize) -> Result<Self> {
        let mut meaning = Self { name, aliases: Vec::new(), flags: Vec::new(), exists: true };
        for &note in notes {
            if let Some((generation, span)) =
                note.strip_prefix("gfx").and_then(|rest| rest.split_once('='))
            {
                if covers(generation, set)? {
                    meaning.exists = covers(span, set)?;
                }
            } else if let Some((since, new_name)) = note.split_once([':', '!']) {
                if covers(&format!("{since}+"), set)? {
                    let old_name = std::mem::replace(&mut meaning.name, new_name);
                    meaning.aliases.extend(note.contains(':').then_some(old_name));
                }
            } else {
                let (word, span) = note.split_once('@').unwrap_or((note, "6+"));
                match word.strip_prefix('~') {
                    _ if !covers(span, set)? => {}
                    Some(alias) => meaning.aliases.push(alias),
                    None => meaning.flags.push(word.to_uppercase()),
                }
            }
        }
        Ok(meaning)
    }
}

/// Whether a span such as `8-906,10+` holds a set. Each end is a generation or a set.
fn covers(span: &str, set: usize) -> Result<bool> {
    let mut covered = false;
    for part in span.split(',') {
        let (first, last) = match part.strip_suffix('+') {
            Some(first) => (first, SETS[SETS.len() - 1].0),
            None => part.split_once('-').unwrap_or((part, part)),
        };
        let is = |end: &str, set: &(&str, usize)| end == set.0 || end.parse() == Ok(set.1);
        let first = SETS.iter().position(|set| is(first, set));
        let ends = first.zip(SETS.iter().rposition(|set| is(last, set)));
        let (first, last) = ends.ok_or(format!("`{part}` is not a span of instruction sets"))?;
        covered |= (first..=last).contains(&set);
    }
    Ok(covered)
}

/// Reads `f32, mask = f32, v.f16x2`.
fn profile(text: &str) -> Result<Profile> {
    let (results, inputs) = text.split_once('=').unwrap_or(("", text));
    let list = |text: &str| -> Result<_> {
        text.split([',', ' ']).filter(|word| !matches!(*word, "" | "-")).map(operand).collect()
    };
    Ok([list(results)?, list(inputs)?])
}

fn operand(word: &str) -> Result<String> {
    let (class, shape) = word.split_once('.').unwrap_or(("", word));
    let (element, count) = shape.split_once('x').unwrap_or((shape, "1"));
    if !["i16", "i32", "i64", "f16", "bf16", "f32", "f64"].contains(&element) {
        return Ok(format!("Role::{}.of(Type::I32)", capitalised(word)));
    }
    let role = match class {
        "" => "Any",
        "v" => "Vector",
        "a" => "Accumulator",
        "s" => "Scalar",
        "r" => "Register",
        "c" => "Inline",
        "k" => "Literal",
        _ => return Err(format!("unknown class `{class}`")),
    };
    Ok(format!("Role::{role}.of(Type::new(Element::{}, {count}))", capitalised(element)))
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..].to_lowercase()
}

fn hexadecimal(text: &str) -> Result<u16> {
    u16::from_str_radix(text, 16).map_err(|_| format!("`{text}` is not hexadecimal"))
}

/// Entries are sorted by name, and the hash table leads to the first of each name.
fn emit(entries: &Entries) -> String {
    let mut names = String::new();
    let mut rows = String::new();
    let mut profiles = Vec::new();
    let (mut slots, mut last) = (vec![u16::MAX; HASH_SLOTS], "");
    for (index, (entry, sets)) in entries.iter().enumerate() {
        let Entry { name, format, opcode, profile, notes } = entry;
        if name != std::mem::replace(&mut last, name) {
            names += name;
            let start = hash::hash(name.as_bytes());
            let free = (start..).map(|slot| slot % HASH_SLOTS).find(|&at| slots[at] == u16::MAX);
            slots[free.expect("the hash table has room")] = index as u16;
        }
        let profile = profiles.iter().position(|&known| known == profile).unwrap_or_else(|| {
            profiles.push(profile);
            profiles.len() - 1
        });
        let (name_at, name_length) = (names.len() - name.len(), name.len());
        let notes: String = notes.iter().map(|note| format!("|Notes::{note}.0")).collect();
        let _ = writeln!(
            rows,
            "Instruction {{ name_at: {name_at}, name_length: {name_length}, \
             format: Format::{format}, opcode: {opcode}, profile: {profile}, sets: {sets}, \
             notes: Notes(0{notes}) }},"
        );
    }
    let mut operands = Vec::new();
    let mut runs = Vec::new();
    for [results, inputs] in profiles {
        let start = operands.len();
        let first_input = operands.len() + results.len();
        operands.extend(results.iter().chain(inputs).map(String::as_str));
        let end = operands.len();
        runs.push(format!("Profile {{ start: {start}, first_input: {first_input}, end: {end} }}"));
    }
    format!(
        "static NAMES: &str = {names:?};\n\
         static SLOTS: [u16; {HASH_SLOTS}] = {slots:?};\n\
         static OPERANDS: [Operand; {}] = [{}];\n\
         static PROFILES: [Profile; {}] = [{}];\n\
         #[allow(clippy::identity_op)]\n\
         pub static INSTRUCTIONS: [Instruction; {}] = [{rows}];\n",
        operands.len(),
        operands.join(",\n"),
        runs.len(),
        runs.join(",\n"),
        entries.len(),
    )
}
