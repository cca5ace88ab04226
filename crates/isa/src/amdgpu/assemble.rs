//! Assembles one statement: finds its forms, takes the first that fits, and appends its words.

use seaway_source::{nearest_name, shared_ends};

use super::draft::{Draft, Literal};
use super::form::{Form, Variant, dual, forms};
use super::gpu::{GPUS, Gpu};
use super::object::relocation;
use super::read::Reader;
use super::table::{INSTRUCTIONS, Instruction};
use crate::syntax::{Cursor, Fault, Host, Problem, Result};

/// A mnemonic, taken apart.
#[derive(Clone, Copy)]
struct Mnemonic<'a> {
    name: &'a str,
    /// The variant that its suffix asks for.
    forced: Option<Variant>,
}

impl<'a> Mnemonic<'a> {
    #[inline]
    fn new(word: &'a str) -> Self {
        let forced = match word.as_bytes() {
            [.., b'_', b'e', b'3', b'2'] => Some(Variant::E32),
            [.., b'_', b'e', b'6', b'4'] => Some(Variant::E64),
            [.., b'_', b's', b'd', b'w', b'a'] => Some(Variant::Sdwa),
            [.., b'p'] if word.ends_with("_e64_dpp") => Some(Variant::E64Dpp),
            [.., b'_', b'd', b'p', b'p'] => Some(Variant::Dpp),
            _ => None,
        };
        Self {
            name: &word[..word.len() - forced.map_or(0, |variant| variant.suffix().len())],
            forced,
        }
    }

    #[inline]
    fn forms(self, gpu: &Gpu) -> impl Iterator<Item = &'static Form> {
        let entries = Instruction::named(self.name).filter(|&index| gpu.has(&INSTRUCTIONS[index]));
        entries
            .flat_map(|index| forms(index, gpu))
            .filter(move |form| self.forced.is_none_or(|variant| form.variant == variant))
    }

    /// Says why it has no form.
    #[cold]
    fn explain(self, gpu: &Gpu) -> Problem {
        let name = self.name;
        let suffix = self.forced.map_or("", Variant::suffix);
        if (Self { forced: None, ..self }).forms(gpu).next().is_some() {
            return Problem::new(format!("`{name}` has no `{suffix}` form on {}", gpu.name));
        }
        let has = |other: &&Gpu| Instruction::named(name).any(|at| other.has(&INSTRUCTIONS[at]));
        if GPUS.iter().filter(has).any(|usual| usual.name == gpu.name) {
            return Problem::new(format!("`{name}` needs 32 lanes"));
        }
        let mut others: Vec<_> = GPUS.iter().filter(has).collect();
        others.dedup_by_key(|other| other.set);
        if !others.is_empty() {
            let others: Vec<_> = others.iter().map(|other| other.name).collect();
            let others = others.join(", ");
            return Problem::new(format!("`{name}` is not on {}, but on {others}", gpu.name));
        }
        if name.is_empty() && suffix.is_empty() {
            return Problem::Expected("an instruction, a directive or a label");
        }
        let known = INSTRUCTIONS.iter().filter(|entry| gpu.has(entry)).map(Instruction::name);
        // A file for another target has an unknown mnemonic on every line.
        let known = known.filter(|known| 3 * shared_ends(name, known) >= 2 * name.len());
        let help = nearest_name(name, known).map(|near| format!("did you mean `{near}{suffix}`?"));
        Problem::new(format!("unknown instruction `{name}{suffix}`")).with_help(help)
    }
}

/// Assembles the statement that starts with `word`. It is left in `draft`.
#[inline]
pub fn instruction(
    gpu: &Gpu,
    word: &str,
    start: usize,
    text: &mut Cursor,
    host: &mut dyn Host,
    draft: &mut Draft,
) -> Result {
    let mnemonic = Mnemonic::new(word);
    let operands = text.offset();
    let mut farthest: Option<Fault> = None;
    for form in mnemonic.forms(gpu).filter(|form| form.variant != Variant::DualY) {
        text.rewind(operands);
        draft.restart(start, form);
        let mut reader = Reader { text, host, gpu, form, draft };
        let read = if form.variant == Variant::DualX {
            both_halves(&mut reader)
        } else {
            reader.statement()
        };
        match read {
            Ok(()) => {
                (form.check)(form, draft)?;
                emit(form, draft, text, host);
                return Ok(());
            }
            Err(fault) if farthest.as_ref().is_some_and(|best| best.at >= fault.at) => {}
            Err(fault) => farthest = Some(fault),
        }
    }
    match farthest {
        Some(fault) => Err(fault),
        None if word.bytes().any(|letter| letter.is_ascii_uppercase()) => {
            instruction(gpu, &word.to_ascii_lowercase(), start, text, host, draft)
        }
        None if mnemonic.forms(gpu).next().is_some() => {
            Err(Fault::new(start, format!("`{word}` can only come after `::`")))
        }
        None => Err(mnemonic.explain(gpu).at(start)),
    }
}

/// Takes the rest of `X :: Y`.
fn both_halves(reader: &mut Reader) -> Result {
    let first = reader.form;
    reader.operands()?;
    if !reader.text.rest().starts_with(b"::") {
        return Err(reader.text.expected("`::` and a second instruction"));
    }
    reader.text.advance(2);
    let at = reader.text.offset();
    let second = Mnemonic::new(reader.text.word());
    let form = second.forms(reader.gpu).find(|form| form.variant == Variant::DualY);
    reader.form = form.ok_or(Problem::Expected("a `v_dual_` instruction of this GPU").at(at))?;
    reader.draft.words.0[0] |= reader.form.base.0[0];
    reader.statement()?;
    dual::check(first, reader.form, reader.draft)
}

#[inline]
fn emit(form: &Form, draft: &mut Draft, text: &Cursor, host: &mut dyn Host) {
    let mut size = usize::from(form.size);
    if let Some((label, at)) = draft.target {
        host.fix(0, &relocation::BRANCH, label, at);
    }
    match draft.literal {
        None => {}
        Some(Literal::Known(bits)) => draft.words.set(form.literal(), bits),
        Some(Literal::Later(value, at, end)) => {
            host.fix(4 * size, relocation::literal(value, &text.text()[at..end]), value, at);
        }
    }
    size += usize::from(draft.literal.is_some());
    let bytes = host.bytes();
    let end = bytes.len() + 4 * size;
    // All five words and a cut are quicker than a copy of unknown length.
    bytes.extend_from_slice(draft.words.0.map(u32::to_le_bytes).as_flattened());
    bytes.truncate(end);
}
