//! What a machine's parsers may ask of the unit.

use seaway_isa::Fixup;
use seaway_isa::syntax::{
    Attributes, BranchForms, Expr, Fault, Function, Host, Operator, Problem, Product, Result, Term,
    fit_either,
};
use seaway_object::{Binding, Section, elf};

use super::values::Node;
use super::{Definition, Fill, Meaning, OpenField, Shape, Tail, Unit};

impl Host for Unit<'_> {
    #[inline]
    fn symbol(&mut self, name: &str) -> Expr {
        let id = self.symbols.named(name);
        let symbol = &mut self.symbols[id];
        match symbol.definition {
            _ if symbol.is_deferred => self.deferred_value(id),
            Definition::Value(value) if value.term.is_none() || value.modifier != 0 => value,
            _ => {
                symbol.referenced = true;
                Meaning::Symbol(id).expr()
            }
        }
    }

    fn numbered_label(&mut self, number: u64, ahead: bool) -> Option<Expr> {
        let [last, mut next] = self.symbols.numbered.get(&number).copied().unwrap_or_default();
        if ahead && next.is_none() {
            next = Some(self.symbols.unlisted(&number.to_string()));
            self.symbols.numbered.insert(number, [last, next]);
        }
        (if ahead { next } else { last }).map(|id| Meaning::Symbol(id).expr())
    }

    fn here(&mut self) -> Expr {
        match self.label_here() {
            Definition::Value(number) => number,
            _ => self.add_node(Node::Place(self.sections.here())),
        }
    }

    fn binary(&mut self, operator: Operator, left: Expr, right: Expr) -> Expr {
        let place = |expr: Expr| Some(self.plain_place(expr.term?)?.1);
        if operator == Operator::Subtract
            && let (Some(to), Some(from)) = (place(left), place(right))
            && to.fragment == from.fragment
        {
            let distance = i64::from(to.offset) - i64::from(from.offset);
            let distance = Expr { measured: true, ..distance.into() };
            return distance.plus(left.addend.wrapping_sub(right.addend));
        }
        self.add_node(Node::Binary(operator, left, right))
    }

    fn call(
        &mut self,
        function: &Function,
        arguments: &[Expr],
    ) -> std::result::Result<Expr, Problem> {
        if arguments.iter().any(|argument| argument.modifier != 0) {
            return Err(Problem::Rule("a symbol with a modifier can only be added to"));
        }
        match arguments.iter().map(|argument| argument.as_constant()).collect::<Option<Vec<_>>>() {
            Some(numbers) => Ok(Expr {
                measured: arguments.iter().any(|argument| argument.measured),
                ..self.apply(function, &numbers)?.into()
            }),
            None => Ok(self.add_node(Node::Call(Box::new((*function, arguments.to_vec()))))),
        }
    }

    fn constant(&mut self, value: Expr) -> Option<i64> {
        self.number_so_far(value)
    }

    #[inline]
    fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.sections.fragment().bytes
    }

    fn fix(&mut self, offset: usize, fixup: &'static Fixup, value: Expr, at: usize) {
        let mut place = self.sections.here();
        let site = self.sources.site(at);
        place.offset = place.offset.wrapping_add(offset as u32);
        self.fields.push(OpenField { place, shape: Shape::Instruction(fixup), value, site });
    }

    fn branch(&mut self, forms: BranchForms, target: Expr, at: usize) -> Result {
        self.extend(Tail::Branch(target, forms), at)
    }

    #[inline]
    fn datum(&mut self, size: u8, value: Expr, at: usize) -> Result {
        self.push_datum(size, false, value, at)
    }

    fn align(&mut self, bytes: u64, at: usize) -> Result {
        self.align_with(bytes, u64::MAX, Fill::Nothing, at)
    }

    fn mark_instruction(&mut self) {
        self.statement_is_instruction = true;
    }

    fn push_section(&mut self, section: Section) {
        self.sections.push();
        self.sections.enter(section, 0);
    }

    fn pop_section(&mut self) {
        self.sections.pop();
    }

    #[inline]
    fn label(&mut self, name: &str, at: usize) -> Result {
        let mut id = self.symbols.named(name);
        // For GNU as a symbol that was set may become a label.
        if self.options.gnu
            && matches!(self.symbols[id].definition, Definition::Value(_))
            && !self.symbols[id].is_deferred
        {
            id = self.symbols.supersede(id);
            self.symbols[id].definition = Definition::Undefined;
        }
        self.define(id, self.label_here(), at)
    }

    fn assign(&mut self, name: &str, mut value: Expr, at: usize) -> Result {
        if name == "." {
            return self.extend(Tail::Origin(value, Fill::Number(0, 1)), at);
        }
        let mut id = self.symbols.named(name);
        if let Definition::Value(old) = self.symbols[id].definition
            && !self.symbols[id].is_deferred
        {
            // A counter that steps along from a label needs no chain of old values.
            if value.term == Meaning::Symbol(id).expr().term && value.modifier == 0 {
                value = old.plus(value.addend);
            }
            if self.symbols[id].referenced {
                id = self.symbols.supersede(id);
            }
            self.symbols[id].private &= id.0 >= self.predefined;
            self.symbols[id].definition = Definition::Undefined;
        }
        if value.term.is_some() {
            self.assignments.push((id, self.sources.site(at)));
        }
        self.define(id, Definition::Value(value), at)
    }

    fn predefine(&mut self, name: &str, value: i64) -> Term {
        let id = self.symbols.named(name);
        (self.symbols[id].definition, self.symbols[id].private) =
            (Definition::Value(value.into()), true);
        self.predefined = self.predefined.max(id.0 + 1);
        Meaning::Symbol(id).expr().term.expect("a symbol is a term")
    }

    #[inline]
    fn raise(&mut self, symbol: Term, least: i64) {
        if let Meaning::Symbol(id) = Meaning::of(symbol)
            && let Definition::Value(Expr { term: None, addend, .. }) =
                &mut self.symbols[id].definition
        {
            *addend = least.max(*addend);
        }
    }

    fn is_defined(&self, name: &str) -> bool {
        self.symbols
            .find(name)
            .is_some_and(|id| self.symbols[id].definition != Definition::Undefined)
    }

    fn reserve(&mut self, name: &str, index: u16, size: u64, align: u64, at: usize) -> Result {
        let id = self.symbols.named(name);
        let definition = Definition::Reserved(index, align);
        if self.symbols[id].definition != definition {
            self.define(id, definition, at)?;
        }
        let attributes = &mut self.symbols[id].attributes;
        attributes.binding.get_or_insert(Binding::Global);
        if attributes.kind == elf::STT_NOTYPE {
            attributes.kind = elf::STT_OBJECT;
        }
        self.set_size(name, (size as i64).into(), at);
        Ok(())
    }

    fn attributes(&mut self, name: &str) -> &mut Attributes {
        let id = self.symbols.named(name);
        &mut self.symbols[id].attributes
    }

    fn set_size(&mut self, name: &str, size: Expr, at: usize) {
        self.sizes.push((self.symbols.named(name), size, self.sources.site(at)));
    }

    fn report(&mut self, fault: Fault) {
        self.sources.fault(fault);
    }

    fn report_at_end(&mut self, fault: Option<Fault>) {
        self.unfinished = fault.map(|fault| (self.sources.site(fault.at), fault.problem));
    }

    fn warn(&mut self, at: usize, message: &str) {
        self.sources.warn(at, message);
    }

    fn tolerate(&mut self, fault: Fault) -> Result {
        if !self.options.gnu {
            return Err(fault);
        }
        self.sources.warn(fault.at, fault.problem.to_string());
        Ok(())
    }

    fn product(&self) -> Product {
        self.options.product
    }
}

impl Unit<'_> {
    #[inline]
    pub fn push_datum(&mut self, size: u8, is_packed: bool, value: Expr, at: usize) -> Result {
        let bits = match value.as_constant() {
            Some(number) => self.fit(number, size, at)?,
            None => {
                let place = self.sections.here();
                let site = self.sources.site(at);
                self.fields.push(OpenField {
                    place,
                    shape: Shape::Datum { size, is_packed },
                    value,
                    site,
                });
                0
            }
        };
        self.endian.push(self.bytes(), bits, size.into());
        Ok(())
    }

    /// The bits of a number in so many bytes. GNU as cuts one down that does not fit.
    #[inline]
    pub fn fit(&mut self, number: i64, size: u8, at: usize) -> Result<u64> {
        let bits = 8 * u32::from(size);
        fit_either(number, bits).or_else(|problem| self.cut(number, bits, problem.at(at)))
    }

    #[cold]
    fn cut(&mut self, number: i64, bits: u32, fault: Fault) -> Result<u64> {
        // It is silent about one whose negative would fit, such as `~0x80` in a byte.
        if !self.options.gnu || number >> bits != -1 {
            self.tolerate(fault)?;
        }
        Ok(number as u64 & ((1 << bits) - 1))
    }

    fn add_node(&mut self, node: Node) -> Expr {
        self.nodes.push(node);
        Meaning::Node(self.nodes.len() - 1).expr()
    }
}
