//! Reads the notes that say what an instruction does, such as `writes:rd` and `jumps@cond=8`.

use crate::read::{Format, Piece, Row, Slot};

/// One thing that a row does, if the bits under the first mask are these and those under the
/// second are not.
#[derive(Clone)]
pub struct Clause {
    pub when: (u128, u128),
    pub unless: (u128, u128),
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    /// The Rust text of an action without registers.
    Plain(&'static str),
    /// An access to a register operand, or to all from one to another.
    Operand(&'static str, Slot, Option<Slot>),
    /// An access to a register that no operand names, with its number.
    Implicit(&'static str, String, u8),
}

const PLAIN: [(&str, &str); 9] = [
    ("falls", "Flow(crate::Flow::Next)"),
    ("jumps", "Flow(crate::Flow::Jump)"),
    ("calls", "Flow(crate::Flow::Call)"),
    ("returns", "Flow(crate::Flow::Return)"),
    ("traps", "Flow(crate::Flow::Trap)"),
    ("maybe", "Conditional"),
    ("delays", "Delay"),
    ("loads", "Load"),
    ("stores", "Store"),
];

const ACCESSES: [(&str, &str); 5] = [
    ("reads", "Read"),
    ("writes", "Write"),
    ("updates", "Update"),
    ("tests", "Test"),
    ("ignores", "Ignore"),
];

pub fn is_clause(note: &str) -> bool {
    let verb = note.split([':', '@']).next();
    PLAIN.iter().chain(&ACCESSES).any(|&(known, _)| Some(known) == verb)
}

/// The clauses of a row. Each operand is read, until a note says otherwise.
pub fn clauses(notes: &[String], pieces: &[Piece], format: &Format) -> Result<Vec<Clause>, String> {
    let always = |action| Clause { when: (0, 0), unless: (0, 1), action };
    let read = |slot: &Slot| always(Action::Operand("Read", slot.clone(), None));
    let mut clauses: Vec<_> = slots(pieces).filter(|slot| !slot.tied).map(read).collect();
    let operand = |name: &str| {
        let field = format.field(name).ok()?;
        slots(pieces).find(|slot| slot.fields.first() == Some(field)).cloned()
    };
    for note in notes {
        let mut parts = note.split('@');
        let head = parts.next().unwrap_or_default();
        let mut clause = always(Action::Plain(""));
        parts.try_for_each(|condition| add_condition(&mut clause, condition, format))?;
        let (verb, names) = head.split_once(':').unwrap_or((head, ""));
        let meaning = |verbs: &[(&str, &'static str)]| {
            verbs.iter().find(|(known, _)| *known == verb).map(|&(_, meaning)| meaning)
        };
        let Some(access) = meaning(&ACCESSES) else {
            let action = meaning(&PLAIN).ok_or(format!("`{note}` is no effect"))?;
            clauses.push(Clause { action: Action::Plain(action), ..clause });
            continue;
        };
        for name in names.split(',') {
            let (first, last) = name.split_once("..").unwrap_or((name, ""));
            let action = match operand(first) {
                Some(slot) => {
                    let is_replaced = |old: &Clause| {
                        matches!(&old.action, Action::Operand(_, other, _)
                            if *other == slot || Some(other) == operand(last).as_ref())
                    };
                    clauses.retain(|old| note.contains('@') || !is_replaced(old));
                    Action::Operand(access, slot, operand(last))
                }
                // A format speaks for rows that lack some of its operands.
                None if format.field(first).is_ok() || !is_register(first) => continue,
                None => implicit(access, name)?,
            };
            clauses.push(Clause { action, ..clause.clone() });
        }
    }
    Ok(clauses)
}

/// The name of a register has a `%` or a number; that of a field which a format lacks has neither.
fn is_register(name: &str) -> bool {
    name.contains(['%', '/'])
        || name.starts_with(char::is_lowercase) && name.ends_with(char::is_numeric)
}

/// Reads `name/number`, or a name that ends in its number or has none.
fn implicit(access: &'static str, text: &str) -> Result<Action, String> {
    let digits = &text[text.trim_end_matches(char::is_numeric).len()..];
    let name = text.split_once('/').map_or(text, |(name, _)| name);
    let number = if digits.is_empty() { Ok(0) } else { digits.parse() };
    let number = number.map_err(|_| format!("`{text}` has too large a number"))?;
    Ok(Action::Implicit(access, name.to_owned(), number))
}

/// Reads `FIELD=VALUE`, `FIELD!=VALUE` or `FIELD&BITS`.
fn add_condition(clause: &mut Clause, text: &str, format: &Format) -> Result<(), String> {
    let unknown = || format!("`{text}` is no condition");
    let (name, rest) = text.split_at(text.find(['=', '!', '&']).ok_or_else(unknown)?);
    let digits = rest.trim_start_matches(['=', '!', '&']);
    let bits = format.put(name, digits.parse().map_err(|_| unknown())?)?;
    let mask = mask_of(format.field(name)?);
    match &rest[..rest.len() - digits.len()] {
        "=" => clause.when = (clause.when.0 | mask, clause.when.1 | bits),
        "!=" => clause.unless = (mask, bits),
        "&" => clause.unless = (bits, 0),
        _ => return Err(unknown()),
    }
    Ok(())
}

fn mask_of(field: &[(u32, u32)]) -> u128 {
    field.iter().fold(0, |mask, &(shift, width)| mask | ((1 << width) - 1) << shift)
}

fn slots(pieces: &[Piece]) -> impl Iterator<Item = &Slot> {
    pieces.iter().filter_map(|piece| if let Piece::Slot(slot) = piece { Some(slot) } else { None })
}

/// Gives each alias that has no notes of its own the effects of the row that it is a case of.
pub fn lend_to_aliases(rows: &mut [Row]) {
    let open = |row: &Row| {
        slots(&row.pieces).flat_map(|slot| &slot.fields).fold(0, |all, field| all | mask_of(field))
    };
    let owners = rows.iter().enumerate().filter(|(_, row)| row.status == "Primary");
    let owners: Vec<_> =
        owners.map(|(index, row)| (index, row.size, row.bits, open(row))).collect();
    for index in 0..rows.len() {
        let alias = &rows[index];
        if alias.status != "Alias" || alias.has_own_effects {
            continue;
        }
        let own = open(alias);
        let covers = |&&(_, size, bits, open): &&(usize, u32, u128, u128)| {
            size == alias.size && (alias.bits ^ bits) & !open == 0 && own & !open == 0
        };
        let nearest = owners.iter().filter(covers).min_by_key(|owner| owner.3.count_ones());
        let Some(&(owner, ..)) = nearest else { continue };
        let mut clauses = rows[owner].effects.clone();
        // The alias may know a register by a more exact name.
        for clause in &mut clauses {
            if let Action::Operand(_, slot, None) = &mut clause.action
                && let Some(exact) = slots(&alias.pieces).find(|exact| exact.fields == slot.fields)
            {
                *slot = exact.clone();
            }
        }
        rows[index].effects = clauses;
    }
}
