//! What an instruction does, from the notes of its row and its format.

use std::fmt::Debug;

use super::{Kind, Row, Slot, Table, Word};
use crate::Operand;

/// What an instruction does to the flow of control, to memory and to registers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Where control goes.
    pub flow: Flow,
    /// Whether it may go on to the next instruction instead.
    pub is_conditional: bool,
    /// Whether the next instruction runs before control goes there.
    pub has_delay_slot: bool,
    /// Whether it reads memory.
    pub loads: bool,
    /// Whether it writes memory.
    pub stores: bool,
    /// The registers that it reads, each once.
    pub reads: Vec<NamedRegister>,
    /// The registers that it writes, each once.
    pub writes: Vec<NamedRegister>,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    /// To the next one.
    #[default]
    Next,
    /// Elsewhere in the function.
    Jump,
    /// To a function.
    Call,
    /// Back from a function or from a trap.
    Return,
    /// To the system.
    Trap,
}

/// A register of any kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedRegister {
    /// Its number among those of its kind.
    pub number: u8,
    /// Its name in assembly text.
    pub name: String,
}

impl NamedRegister {
    /// The register of a number, as an operand's kind prints it.
    pub fn printed<K: Kind>(slot: &Slot<K>, number: u8) -> Self {
        let mut name = String::new();
        K::print(slot, Operand::Register(number), &mut name);
        Self { number, name }
    }
}

/// One thing that a row does. Each pair is a mask, and the bits under it.
#[derive(Debug)]
pub(crate) struct Clause {
    pub when: (Word, Word),
    pub unless: (Word, Word),
    pub action: Action,
}

#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "not every table has each")]
pub(crate) enum Action {
    Flow(Flow),
    Conditional,
    Delay,
    Load,
    Store,
    /// The registers of a slot.
    Operand(Access, u16),
    /// All from the register of one slot to that of another, going round after the last.
    Range(Access, u16, u16),
    /// A register by its word and its number.
    Implicit(Access, u8, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "not every table has each")]
pub(crate) enum Access {
    Read,
    Write,
    Update,
    /// Read, if the flow of control depends on a condition.
    Test,
    Ignore,
}

/// A decoded instruction's place in its table, from which its effects are found on request.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub(super) table: &'static dyn AnyTable,
    pub(super) row: &'static Row,
    pub(super) word: Word,
}

impl Entry {
    /// What the instruction does, if its table says.
    pub fn effects(&self) -> Option<Effects> {
        self.table.effects(self.row, self.word)
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        (self.row, self.word) == (other.row, other.word)
    }
}

impl Eq for Entry {}

pub(super) trait AnyTable: Sync + std::panic::RefUnwindSafe {
    fn effects(&self, row: &Row, word: Word) -> Option<Effects>;
}

impl Debug for dyn AnyTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Table")
    }
}

impl<K: Kind> AnyTable for Table<K> {
    fn effects(&self, row: &Row, word: Word) -> Option<Effects> {
        self.clauses.first()?;
        let clauses = &self.clauses[row.effects.0.into()..][..row.effects.1.into()];
        let holds = |Clause { when, unless, .. }: &&Clause| {
            word & when.0 == when.1 && word & unless.0 != unless.1
        };
        let actions = || clauses.iter().filter(holds).map(|clause| clause.action);
        let mut effects = Effects::default();
        for action in actions() {
            match action {
                Action::Flow(flow) => effects.flow = flow,
                Action::Conditional => effects.is_conditional = true,
                Action::Delay => effects.has_delay_slot = true,
                Action::Load => effects.loads = true,
                Action::Store => effects.stores = true,
                _ => {}
            }
        }
        effects.is_conditional &= effects.flow != Flow::Next;
        effects.has_delay_slot &= effects.flow != Flow::Next;
        for (access, registers) in actions().filter_map(|action| self.registers(action, word)) {
            let is_read = matches!(access, Access::Read | Access::Update)
                || access == Access::Test && effects.is_conditional;
            let is_written = matches!(access, Access::Write | Access::Update);
            for register in registers {
                let lists = [(is_read, &mut effects.reads), (is_written, &mut effects.writes)];
                for (_, list) in lists.into_iter().filter(|(is_wanted, _)| *is_wanted) {
                    if !list.contains(&register) {
                        list.push(register.clone());
                    }
                }
            }
        }
        Some(effects)
    }
}

impl<K: Kind> Table<K> {
    fn registers(&self, action: Action, word: Word) -> Option<(Access, Vec<NamedRegister>)> {
        let slot = |index: u16| &self.slots[usize::from(index)];
        Some(match action {
            Action::Operand(access, index) => {
                let operand = K::decode(slot(index), word);
                let is_address = matches!(operand, Operand::Address(_));
                (if is_address { Access::Read } else { access }, K::registers(slot(index), operand))
            }
            Action::Range(access, first, last) => {
                let field = slot(first).fields[0];
                let mask = (1 << field.width()) - 1;
                let start = field.get(word);
                let more = slot(last).fields[0].get(word).wrapping_sub(start) & mask;
                let named = |number| NamedRegister::printed(slot(first), (number & mask) as u8);
                (access, (start..=start + more).map(named).collect())
            }
            Action::Implicit(access, name, number) => {
                let name = self.words[usize::from(name)].to_owned();
                (access, vec![NamedRegister { number, name }])
            }
            _ => return None,
        })
    }
}
