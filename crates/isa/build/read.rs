//! Reads a table's declarations, and expands its families into rows.

use std::collections::HashMap;

use crate::effects::{self, Clause};

type Result<T> = std::result::Result<T, String>;

/// One form of one instruction.
pub struct Row {
    pub mnemonic: String,
    pub bits: u128,
    pub size: u32,
    pub feature: String,
    pub status: &'static str,
    pub pieces: Vec<Piece>,
    /// What it does. A spelling is never decoded, and has none.
    pub effects: Vec<Clause>,
    pub has_own_effects: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Piece {
    Space,
    Symbol(char),
    Word(String),
    Slot(Slot),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    pub name: String,
    pub kind: String,
    pub fields: Vec<Field>,
    pub tied: bool,
}

/// The shift and width of each run of a field, from the value's low bits up.
pub type Field = Vec<(u32, u32)>;

#[derive(Default)]
pub struct Format {
    bits: u128,
    size: u32,
    fields: HashMap<String, Field>,
}

#[derive(Clone)]
struct Member {
    text: String,
    value: u128,
    printed: bool,
}

#[derive(Default)]
struct Reader {
    formats: HashMap<String, Format>,
    /// Each operand's name, then its kind and its fields. The longest names come first.
    operands: Vec<Vec<String>>,
    families: HashMap<String, Vec<Member>>,
    /// The notes that each format implies, or that another name stands for.
    effects: HashMap<String, Vec<String>>,
    feature: String,
    rows: Vec<Row>,
}

/// The rows of a table, with those of one mnemonic together, or the number of a bad line and what
/// is wrong with it.
pub fn rows(text: &str) -> std::result::Result<Vec<Row>, (usize, String)> {
    let mut reader = Reader::default();
    for (index, line) in text.lines().enumerate() {
        let line = line.split_once("# ").map_or(line, |(code, _)| code).trim();
        if !line.is_empty() && line != "#" {
            reader.line(line).map_err(|message| (index + 1, message))?;
        }
    }
    let mut order = HashMap::new();
    for (index, row) in reader.rows.iter().enumerate() {
        order.entry(row.mnemonic.clone()).or_insert(index);
    }
    reader.rows.sort_by_key(|row| order[&row.mnemonic]);
    effects::lend_to_aliases(&mut reader.rows);
    Ok(reader.rows)
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<()> {
        match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["format", name, runs @ ..] => {
                drop(self.formats.insert(name.to_string(), format(runs)?))
            }
            ["family", name, members @ ..] => {
                let members: Result<Vec<_>> = members.iter().map(|text| member(text)).collect();
                self.families.entry(name.to_string()).or_default().extend(members?);
            }
            ["operand", words @ ..] => {
                let numbers = if words[0].contains('$') { 1..=6 } else { 1..=1 };
                for number in numbers {
                    let numbered = |word: &&str| word.replace('$', &number.to_string());
                    self.operands.push(words.iter().map(numbered).collect());
                }
                self.operands.sort_by_key(|words| std::cmp::Reverse(words[0].len()));
            }
            ["effect", words @ ..] => {
                let middle = words.iter().position(|word| *word == "=");
                let (names, notes) = words.split_at(middle.ok_or("an effect is `NAME = NOTE`")?);
                let notes: Vec<_> =
                    notes[1..].iter().flat_map(|note| self.spelled_out(note)).collect();
                for name in names {
                    self.effects.entry(name.to_string()).or_default().extend_from_slice(&notes);
                }
            }
            ["needs", feature] => self.feature = feature.to_string(),
            _ => self.expand(line, &mut Vec::new())?,
        }
        Ok(())
    }

    fn spelled_out(&self, note: &str) -> Vec<String> {
        self.effects.get(note).cloned().unwrap_or_else(|| vec![note.to_owned()])
    }

    /// Makes a row for each choice of members from the families that a line names.
    fn expand(&mut self, line: &str, chosen: &mut Vec<(String, Member)>) -> Result<()> {
        let Some((name, _)) = line.split_once('{').and_then(|(_, rest)| rest.split_once('}'))
        else {
            return self.row(line, chosen);
        };
        let name = name.trim_end_matches('\'');
        for member in self.families.get(name).ok_or(format!("no family `{name}`"))?.clone() {
            // An empty member must not open a gap between columns.
            let text = if member.text.is_empty() { "\0" } else { &member.text };
            let (first, second) = text.split_once(':').unwrap_or((text, text));
            let line = line.replace(&format!("{{{name}}}"), first);
            let line = line.replace(&format!("{{{name}'}}"), second);
            chosen.push((name.to_owned(), member));
            self.expand(&line, chosen)?;
            chosen.pop();
        }
        Ok(())
    }

    fn row(&mut self, line: &str, chosen: &[(String, Member)]) -> Result<()> {
        let columns = line.split("  ").map(str::trim).filter(|column| !column.is_empty());
        let columns: Vec<_> = columns.map(|column| column.replace('\0', "")).collect();
        let [mnemonic, format, opcode, operands, notes @ ..] = columns.as_slice() else {
            return Err("a row has a mnemonic, a format, an opcode and operands".into());
        };
        let mut does = self.effects.get(format).cloned().unwrap_or_default();
        let implied = does.len();
        let format = self.formats.get(format).ok_or(format!("no format `{format}`"))?;
        let value = |text: &str, radix| -> Result<u128> {
            text.split('+').try_fold(0, |sum, term| {
                let member = chosen.iter().find(|(name, _)| name == term);
                Ok(sum
                    + member.map_or_else(|| number(term, radix), |(_, member)| Ok(member.value))?)
            })
        };
        let mut bits = format.bits;
        if opcode != "-" {
            bits |= format.put("op", value(opcode, 16)?)?;
        }
        let mut status = "Primary";
        let mut feature = self.feature.clone();
        let mut shown = false;
        for note in notes.iter().flat_map(|column| column.split_whitespace()) {
            match (note, note.split_once('=')) {
                _ if effects::is_clause(note) || self.effects.contains_key(note) => {
                    does.extend(self.spelled_out(note));
                }
                (_, Some((field, text))) => bits |= format.put(field, value(text, 10)?)?,
                ("alias", _) => status = "Alias",
                ("shown", _) => shown = true,
                ("spelling", _) => status = "Spelling",
                _ => feature = note.to_owned(),
            }
        }
        if chosen.iter().any(|(_, member)| !member.printed) {
            status = "Spelling";
        }
        let size = format.size / 8;
        let mut forms = vec![(self.pieces(operands.trim_end_matches('?'), format)?, status)];
        if operands.ends_with('?') {
            let without = operands.rsplit_once(", ").map_or("-", |(most, _)| most);
            let status = if status == "Spelling" || shown { "Spelling" } else { "Alias" };
            forms.insert(0, (self.pieces(without, format)?, status));
        }
        for (pieces, status) in forms {
            let mnemonic = mnemonic.clone();
            let feature = feature.to_uppercase();
            let effects = match status != "Spelling" && !self.effects.is_empty() {
                true => effects::clauses(&does, &pieces, format)?,
                false => Vec::new(),
            };
            let has_own_effects = does.len() > implied;
            self.rows.push(Row {
                mnemonic,
                bits,
                size,
                feature,
                status,
                pieces,
                effects,
                has_own_effects,
            });
        }
        Ok(())
    }

    fn pieces(&self, mut text: &str, format: &Format) -> Result<Vec<Piece>> {
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let mut pieces = Vec::new();
        if text == "-" {
            return Ok(pieces);
        }
        while let Some(first) = text.chars().next() {
            let is_next = |words: &&Vec<String>| {
                let rest = text.strip_prefix(&words[0]);
                rest.is_some_and(|rest| !(rest.starts_with(in_word) && words[0].ends_with(in_word)))
            };
            let (piece, length) = if let Some(words) = self.operands.iter().find(is_next) {
                let fields = words[2..].iter().map(|name| format.field(name).cloned());
                let fields = fields.collect::<Result<Vec<_>>>()?;
                let tied = pieces.iter().any(|p| matches!(p, Piece::Slot(s) if s.fields == fields));
                let name = words[0].clone();
                let kind = words[1].clone();
                (Piece::Slot(Slot { name, kind, fields, tied }), words[0].len())
            } else if in_word(first) || first == '%' && text[1..].starts_with(in_word) {
                let length = text[1..].find(|c| !in_word(c)).map_or(text.len(), |rest| rest + 1);
                (Piece::Word(text[..length].to_owned()), length)
            } else {
                (if first == ' ' { Piece::Space } else { Piece::Symbol(first) }, 1)
            };
            pieces.push(piece);
            text = &text[length..];
        }
        Ok(pieces)
    }
}

impl Format {
    pub fn field(&self, name: &str) -> Result<&Field> {
        self.fields.get(name).ok_or(format!("the format has no field `{name}`"))
    }

    pub fn put(&self, name: &str, value: u128) -> Result<u128> {
        let mut bits = 0;
        let mut rest = value;
        for &(shift, width) in self.field(name)? {
            bits |= (rest & ((1 << width) - 1)) << shift;
            rest >>= width;
        }
        if rest == 0 { Ok(bits) } else { Err(format!("{value:#x} does not fit `{name}`")) }
    }
}

/// Reads a format's runs of bits, which are written from the most significant down: `name:width`
/// or literal bits. A run may have several names, parted by `/`. Of two runs of one name, the
/// earlier holds the high bits, unless the later is marked with `^`.
fn format(runs: &[&str]) -> Result<Format> {
    let mut format = Format::default();
    let mut high_runs = Vec::new();
    for run in runs.iter().rev() {
        let Some((names, width)) = run.split_once(':') else {
            format.bits |= number(run, 2)? << format.size;
            format.size += run.len() as u32;
            continue;
        };
        let place = (format.size, number(width, 10)? as u32);
        if place.0 / 64 != (place.0 + place.1 - 1) / 64 {
            return Err(format!("`{run}` crosses a multiple of 64 bits"));
        }
        format.size += place.1;
        for name in names.split('/') {
            match name.strip_prefix('^') {
                Some(name) => high_runs.push((name, place)),
                None => format.fields.entry(name.to_owned()).or_default().push(place),
            }
        }
    }
    for (name, place) in high_runs {
        format.fields.entry(name.to_owned()).or_default().push(place);
    }
    format.fields.insert("all".to_owned(), vec![(0, format.size)]);
    if format.size % 8 == 0 { Ok(format) } else { Err(format!("it has {} bits", format.size)) }
}

/// Reads `text=value`, or `text:other=value` for a member with two texts. A `~` before it marks a
/// spelling that is never printed.
fn member(text: &str) -> Result<Member> {
    let (text, value) = text.rsplit_once('=').ok_or("a member is `text=value`")?;
    let (printed, value) = (!text.starts_with('~'), number(value, 10)?);
    Ok(Member { text: text.trim_start_matches('~').to_owned(), value, printed })
}

fn number(text: &str, radix: u32) -> Result<u128> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, radix), |digits| (digits, 16));
    u128::from_str_radix(digits, radix).map_err(|_| format!("`{text}` is not a number"))
}
