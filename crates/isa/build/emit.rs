//! Writes rows as the Rust expression of a `Table`.

use std::collections::HashMap;
use std::hash::Hash;

use crate::effects::{Action, Clause};
use crate::hash::hash;
use crate::read::{Piece, Row, Slot};

/// A list in which each item, or each run of items, stands once.
struct Pool<K> {
    places: HashMap<K, usize>,
    items: Vec<String>,
}

impl<K: Hash + Eq> Pool<K> {
    fn new() -> Self {
        Self { places: HashMap::new(), items: Vec::new() }
    }

    fn add(&mut self, key: K, items: Vec<String>) -> usize {
        *self.places.entry(key).or_insert_with(|| {
            self.items.extend_from_slice(&items);
            self.items.len() - items.len()
        })
    }

    fn list(&self) -> String {
        format!("&[{}]", self.items.join(",\n"))
    }
}

struct Writer {
    slots: Pool<Slot>,
    words: Pool<String>,
}

/// A node of a tree, as the table's type of this name has it.
struct Branch {
    symbol: Option<char>,
    piece: String,
    other: usize,
}

impl Branch {
    fn new(piece: String) -> Self {
        Self { symbol: None, piece, other: 0 }
    }
}

/// What is left of a row's pieces, and the row's distance from its mnemonic's first.
type Path<'a> = (&'a [&'a Piece], usize);

impl Writer {
    fn piece(&mut self, piece: &Piece) -> String {
        match piece {
            Piece::Space => "Piece::Space".to_owned(),
            Piece::Symbol(symbol) => format!("Piece::Symbol(b{symbol:?})"),
            Piece::Word(word) => format!("Piece::Word({})", self.word(word)),
            Piece::Slot(slot) => format!("Piece::Slot({})", self.slot(slot)),
        }
    }

    fn word(&mut self, word: &str) -> usize {
        self.words.add(word.to_owned(), vec![format!("{word:?}")])
    }

    fn slot(&mut self, slot: &Slot) -> usize {
        let Slot { name, kind, fields, tied } = slot;
        let run = |field: usize, part: usize| {
            fields.get(field).and_then(|runs| runs.get(part)).copied().unwrap_or((0, 0))
        };
        let field = |n| format!("Field {{ low: {:?}, high: {:?} }}", run(n, 0), run(n, 1));
        let fields = [0, 1, 2].map(field).join(", ");
        let text =
            format!("Slot {{ name: {name:?}, kind: {kind}, fields: [{fields}], tied: {tied} }}");
        self.slots.add(slot.clone(), vec![text])
    }

    fn clause(&mut self, Clause { when, unless, action }: &Clause) -> String {
        let action = match action {
            Action::Plain(text) => text.to_string(),
            Action::Operand(access, slot, None) => {
                format!("Operand(Access::{access}, {})", self.slot(slot))
            }
            Action::Operand(access, first, Some(last)) => {
                format!("Range(Access::{access}, {}, {})", self.slot(first), self.slot(last))
            }
            Action::Implicit(access, name, number) => {
                format!("Implicit(Access::{access}, {}, {number})", self.word(name))
            }
        };
        format!("Clause {{ when: {when:?}, unless: {unless:?}, action: Action::{action} }}")
    }

    /// The nodes of the tree of some paths, each before its children.
    fn tree(&mut self, paths: &[Path]) -> Vec<Branch> {
        let mut children: Vec<(Option<&Piece>, Vec<Path>)> = Vec::new();
        for &(pieces, row) in paths {
            let (head, rest) = (pieces.first().copied(), pieces.get(1..).unwrap_or_default());
            match children.iter_mut().find(|(known, _)| head.is_some() && *known == head) {
                Some((_, group)) => group.push((rest, row)),
                None => children.push((head, vec![(rest, row)])),
            }
        }
        let mut nodes = Vec::new();
        for (index, (head, group)) in children.iter().enumerate() {
            let mut branch = match head {
                Some(piece) => {
                    let below = self.tree(group);
                    self.branch(piece, below)
                }
                None => vec![Branch::new(format!("Piece::End({})", group[0].1))],
            };
            if index + 1 < children.len() {
                branch[0].other = branch.len();
            }
            nodes.extend(branch);
        }
        nodes
    }

    /// The nodes of a piece and what follows it. A symbol before an only child needs none of its own.
    fn branch(&mut self, piece: &Piece, mut below: Vec<Branch>) -> Vec<Branch> {
        match (piece, &mut below[0]) {
            (&Piece::Symbol(symbol), Branch { symbol: own @ None, other: 0, .. }) => {
                *own = Some(symbol);
            }
            _ => below.insert(0, Branch::new(self.piece(piece))),
        }
        below
    }

    fn tree_of(&mut self, rows: &[Row]) -> Vec<String> {
        let solid =
            |row| Vec::from_iter(<&Vec<Piece>>::into_iter(row).filter(|&p| *p != Piece::Space));
        let pieces: Vec<_> = rows.iter().map(|row| solid(&row.pieces)).collect();
        let paths: Vec<_> = pieces.iter().map(Vec::as_slice).zip(0..).collect();
        let text = |Branch { symbol, piece, other }| {
            let symbol = symbol.map_or(0, u32::from);
            format!("Branch {{ symbol: {symbol}, piece: {piece}, other: {other} }}")
        };
        self.tree(&paths).into_iter().map(text).collect()
    }
}

/// Without `mnemonics`, one tree holds all the rows, and the first row has it.
pub fn table(rows: &[Row], mnemonics: bool) -> String {
    let groups = || rows.chunk_by(|a, b| a.mnemonic == b.mnemonic);
    let mut writer = Writer { slots: Pool::new(), words: Pool::new() };
    let (mut pieces, mut branches) = (Pool::new(), Pool::new());
    let mut index = vec![0; (groups().count() * 3).next_power_of_two()];
    let mut clauses = Pool::new();
    let mut lines = Vec::new();
    for group in groups() {
        let mut name = [0; 16];
        name[..group[0].mnemonic.len()].copy_from_slice(group[0].mnemonic.as_bytes());
        let buckets = (hash(u128::from_le_bytes(name))..).map(|bucket| bucket % index.len());
        let free = buckets.into_iter().find(|&bucket| index[bucket] == 0).expect("most are free");
        index[free] = lines.len() + 1;

        let nodes = match (mnemonics, lines.is_empty()) {
            (true, _) => writer.tree_of(group),
            (false, true) => writer.tree_of(rows),
            (false, false) => Vec::new(),
        };
        let tree = branches.add(nodes.clone(), nodes);
        for row in group {
            // A modifier such as `,a` follows its mnemonic without a gap.
            let glued = |piece: &Piece| matches!(piece, Piece::Slot(s) if s.name.starts_with(','));
            let gap = row.pieces.first().filter(|first| mnemonics && !glued(first));
            let all = gap.map(|_| &Piece::Space).into_iter().chain(&row.pieces);
            let run: Vec<_> = all.map(|piece| writer.piece(piece)).collect();
            let length = run.len();
            let start = pieces.add(run.clone(), run);
            let does: Vec<_> = row.effects.iter().map(|clause| writer.clause(clause)).collect();
            let effects = (clauses.add(does.clone(), does), row.effects.len());
            let Row { bits, size, feature, status, .. } = row;
            lines.push(format!(
                "Row {{ name: *b\"{}\", bits: {bits:#x}, size: {size}, feature: {feature}, \
                 status: Status::{status}, pieces: ({start}, {length}), tree: {tree}, \
                 effects: {effects:?} }}",
                name.escape_ascii()
            ));
        }
    }
    format!(
        "{{ #[allow(unused_imports)]\n\
         use crate::table::{{Access, Action, Branch, Clause, Field, Piece, Row, Slot, Status, Table}};\n\
         Table {{ rows: &[{}], slots: {}, words: {}, pieces: {}, branches: {}, clauses: {}, \
         index: &{index:?} }} }}",
        lines.join(",\n"),
        writer.slots.list(),
        writer.words.list(),
        pieces.list(),
        branches.list(),
        clauses.list(),
    )
}
