//! Data definitions.

use seaway_ir::{Item, Scalar, Section, Storage};

use super::{MAX_SIZE, Parsed, Parser};
use crate::instructions::extended_type;
use crate::lexer::Kind;
use crate::syntax::{Data, DataItem, Definition, Linkage, Operand, Value};
use crate::{Problem, literals};

impl Parser<'_, '_> {
    pub(super) fn data(&mut self, mut linkage: Linkage, mut storage: Storage) -> Parsed<()> {
        let at = self.skip_newlines().at;
        if linkage.section.as_ref().is_some_and(is_thread_local) {
            storage = Storage::ThreadLocal;
        }
        linkage.is_exported |= storage == Storage::Common;
        let name = self.define_global(Definition::Data(storage))?;
        self.skip_newlines();
        self.expect_mark('=')?;
        let align = self.alignment()?.unwrap_or(8);
        self.skip_newlines();
        self.expect_mark('{')?;
        let mut items = Vec::new();
        while self.skip_newlines().kind != Kind::Mark(b'}') {
            self.field(&mut items)?;
            if !self.take(Kind::Mark(b',')) {
                break;
            }
        }
        self.expect_mark('}')?;
        let size = |item: &DataItem| if let DataItem::Plain(item) = item { item.size() } else { 8 };
        let total: u64 = items.iter().map(size).sum();
        if total > MAX_SIZE {
            return Err(Problem::new(at, "data must be smaller than 2 GiB"));
        }
        let in_zeros =
            linkage.section.as_ref().is_some_and(|it| is_of(it, ".bss") || is_of(it, ".tbss"));
        if items.iter().all(is_zeros) {
            items = vec![DataItem::Plain(Item::Zeros(total))];
        } else if in_zeros || storage == Storage::Common {
            return Err(Problem::new(
                at,
                "data that is `common`, or in a section of zeros, must be all zeros",
            ));
        }
        // GNU as would warn of these.
        items.retain(|item| !matches!(item, DataItem::Plain(Item::Zeros(0))));
        self.unit.data.push(Data { name, linkage, storage, align, items });
        Ok(())
    }

    /// A type and its items.
    fn field(&mut self, items: &mut Vec<DataItem>) -> Parsed<()> {
        let scalar = match extended_type(self.token.text) {
            None if self.token.text != b"z" => {
                return Err(self.expected("`b`, `h`, `w`, `l`, `s`, `d` or `z`"));
            }
            scalar => scalar,
        };
        self.advance();
        self.skip_newlines();
        loop {
            match scalar {
                Some(scalar) => self.item(scalar, items)?,
                None => items.push(DataItem::Plain(Item::Zeros(self.bounded("a size", MAX_SIZE)?))),
            }
            if !matches!(
                self.skip_newlines().kind,
                Kind::Integer | Kind::Float | Kind::String | Kind::Global
            ) {
                return Ok(());
            }
        }
    }

    fn item(&mut self, scalar: Scalar, items: &mut Vec<DataItem>) -> Parsed<()> {
        let at = self.token.at;
        match (self.token.kind, scalar.bytes()) {
            (Kind::String, 1) => {
                items.push(DataItem::Plain(Item::Bytes(literals::string(self.advance().text))))
            }
            (Kind::String, _) => return Err(Problem::new(at, "a string needs the type `b`")),
            (Kind::Global, 8) => {
                let symbol = Operand {
                    value: Value::Address(self.global()?),
                    kind: seaway_ir::Kind::I64,
                    at,
                };
                let offset = if self.take(Kind::Mark(b'+')) { self.number()? } else { 0 };
                items.push(DataItem::Address(symbol, offset as i64));
            }
            (Kind::Global, _) => return Err(Problem::new(at, "an address needs the type `l`")),
            _ => {
                let number = self.number()? as i64;
                match items.last_mut() {
                    Some(DataItem::Plain(Item::Numbers(last, numbers))) if *last == scalar => {
                        numbers.push(number)
                    }
                    _ => items.push(DataItem::Plain(Item::Numbers(scalar, vec![number]))),
                }
            }
        }
        Ok(())
    }
}

fn is_zeros(item: &DataItem) -> bool {
    match item {
        DataItem::Plain(Item::Zeros(_)) => true,
        DataItem::Plain(Item::Numbers(_, numbers)) => numbers.iter().all(|&number| number == 0),
        DataItem::Plain(Item::Bytes(bytes)) => bytes.iter().all(|&byte| byte == 0),
        _ => false,
    }
}

/// Whether a section's name is this one, or begins with it and a dot.
fn is_of(section: &Section, family: &str) -> bool {
    section.name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_thread_local(section: &Section) -> bool {
    is_of(section, ".tdata")
        || is_of(section, ".tbss")
        || section.flags.as_ref().is_some_and(|it| it.contains('T'))
}
