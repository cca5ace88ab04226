//! A program that lives in a kernel: its entry, its state, and `sys.bpf`.
//!
//! It is parsed as any other, with its outer variables in the context. There is none in a kernel, so
//! each then becomes exported data that holds [what the top level leaves](Image) in it.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{
    self as ir, Access, Contents, Data, DataId, Described, FunctionId, Graph, Item, Member, Node,
    Op, Rewriter, Scalar, Symbol,
};

use super::Parser;
use super::entries::Named;
use super::globals::Declaration;
use super::image::{Cells, Image, Known};
use crate::Interface;
use crate::problem::Problem;
use crate::runtime::{BPF, BPF_IN_KERNEL, MAX_MAP_ENTRIES, state};
use crate::structs::{FieldDefault, StructId};
use crate::token::Kind;
use crate::types::{Shape, Type};

/// A kernel lets a pointer move by twice this.
const MAX_STATE_BYTES: i64 = 1 << 28;
/// A loader's types have room for 16 bits of members, and 128 bytes of a name.
const MAX_MEMBERS: usize = 0xffff;
const MAX_NAME_BYTES: usize = 120;

/// What takes the place of a word of the context.
#[derive(Clone, Copy)]
enum Word {
    Number(DataId, Scalar),
    /// A reference that never changes, with the token that declares it.
    Reference(Option<(Symbol, i64)>, usize),
}

/// The state, as it is being exported.
struct State<'a> {
    top_level: &'a Graph,
    image: Image,
    names: FxHashSet<String>,
    objects: FxHashMap<Node, DataId>,
    bytes: i64,
}

impl Parser<'_> {
    pub(super) fn is_for_kernel(&self) -> bool {
        matches!(self.interface, Interface::Kernel { .. })
    }

    /// Reads `sys.bpf` if that has not been done, and gives its type of maps.
    pub(super) fn map_type(&mut self) -> StructId {
        if let Some(id) = self.runtime.map {
            return id;
        }
        if !self.is_for_kernel()
            && let Some(rest) = self.runtime.unread.take()
        {
            self.declare_runtime(rest);
        }
        self.declare_runtime(if self.is_for_kernel() { BPF_IN_KERNEL } else { BPF });
        let name = self.runtime.vocabulary.name("Map", &mut self.tokens);
        let id = self.struct_named(name, self.runtime.first_token);
        "sys.bpf.Map".clone_into(&mut self.types.structs[id].name);
        *self.runtime.map.insert(id)
    }

    /// Where `sys.bpf.Map` ends, if it begins here.
    pub(super) fn past_map_type(&self, at: usize) -> Option<usize> {
        let is_map = self.kind(at) == Kind::Name(self.words.sys)
            && (at + 1..).zip([".", "bpf", ".", "Map"]).all(|(at, text)| self.text_of(at) == text)
            && self.find(self.words.sys, at).is_none();
        is_map.then_some(at + 5)
    }

    /// The function of this name, or else the only one that takes a packet and gives a verdict.
    pub(super) fn kernel_entry(
        &mut self,
        mut functions: Vec<Named>,
        wanted: Option<&str>,
    ) -> Result<Named, Problem> {
        const SHAPE: &str = "an entry is a `val` of the top level, of the type `{u8[] -> int}`";
        let packet = self.types.array_of(Type::BYTE, true);
        let fits = |(_, id): &Named| {
            let callable = &self.callables[*id];
            matches!(callable.params[..], [only] if self.types.is_subtype(packet, only))
                && callable.summary.result.is_int()
        };
        let at = |(_, id): &Named, message| Problem::at(self.callables[*id].token, message);
        functions.retain(|function| wanted.map_or_else(|| fits(function), |it| it == function.0));
        match (&functions[..], wanted) {
            ([only], _) if only.0.len() > MAX_NAME_BYTES => {
                Err(at(only, format!("An entry's name has at most {MAX_NAME_BYTES} characters")))
            }
            ([only], _) if fits(only) => Ok(only.clone()),
            ([only], _) => Err(at(only, format!("'{}' cannot be the entry", only.0)).help(SHAPE)),
            ([first, second, ..], _) => {
                let message = format!("Both '{}' and '{}' could be the entry", first.0, second.0);
                Err(at(second, message).help("name one with `--entry`"))
            }
            ([], _) => {
                let message = match wanted {
                    Some(name) => format!("There is no function '{name}' to be the entry"),
                    None => "No function can be the entry".to_owned(),
                };
                Err(Problem::at(self.files[self.main_file()].tokens.start, message).help(SHAPE))
            }
        }
    }

    /// Moves the outer variables out of the context.
    pub(super) fn export_state(&mut self, program: FunctionId, entry: &str) -> Result<(), Problem> {
        if let Some(&function) = self.foreign.c.first() {
            return Err(Problem::at(self.callables[function].token, "A kernel has no C functions"));
        }
        let top_level = &std::mem::take(&mut self.module.functions[program].graph);
        let image = Image::of(top_level, &self.module).map_err(|node| {
            let message = match top_level.op(node) {
                Op::Check(_) => "This traps, and so leaves the program without a state",
                _ => "The top level does not run in a kernel, so it can only store constants",
            };
            let help = "give variables and arrays constant values, and set others from user space";
            Problem::at(self.token_on(top_level.line(node)), message).help(help)
        })?;
        let names = FxHashSet::from_iter([entry.to_owned()]);
        let mut state = State { top_level, image, names, objects: FxHashMap::default(), bytes: 0 };

        let mut words = FxHashMap::default();
        for (declaration, offset) in self.kept_words() {
            let known = state.image.read(state.image.context, offset.into());
            let word = self.export(&mut state, declaration, known);
            let refusal = |reason: String| {
                let name = self.spelling(declaration.name);
                Problem::at(declaration.token, format!("A kernel cannot keep '{name}': {reason}"))
            };
            words.insert(offset, word.map_err(refusal)?);
        }
        let mut functions = self.module.functions.values_mut();
        let outcome = functions.try_for_each(|it| redirect(&mut it.graph, &words, &state.image));
        outcome.map_err(|Reassignment { line, declared }| {
            let message = "In a kernel, a function cannot assign an outer array, struct or map";
            Problem::at(self.token_on(line), message).note("it is declared here", declared)
        })
    }

    fn token_on(&self, line: u32) -> usize {
        let own = &self.tokens.list[..self.runtime.first_token];
        own.iter().position(|token| token.line == line).unwrap_or(0)
    }

    /// The variables that functions use, and the structs' computed defaults, with their offsets.
    fn kept_words(&self) -> Vec<(Declaration, i32)> {
        let defaults = self.types.structs.values().flat_map(|of| {
            of.fields.iter().filter_map(|field| {
                let FieldDefault::Kept { access, .. } = field.default else { return None };
                let token = of.defined_at?;
                Some((Declaration { name: field.name, token, ty: field.ty }, access.offset))
            })
        });
        self.globals.used().chain(defaults).collect()
    }

    /// Gives what stands for a variable with this value, or why nothing can.
    fn export(
        &mut self,
        state: &mut State<'_>,
        of: Declaration,
        known: Known,
    ) -> Result<Word, String> {
        let Declaration { token, ty, .. } = of;
        if ty.is_int() {
            let cells = Cells::from([(0, (ty.scalar(), known))]);
            let bytes = ty.scalar().bytes().into();
            let contents = Contents::Number(ty.scalar());
            let data = self.add_variable(state, of, contents, items(Some(&cells), bytes))?;
            return Ok(Word::Number(data, ty.scalar()));
        }
        let Some(memory) = known.memory else {
            // Its bits are a float, or else null.
            return match ty.is_reference() {
                true => Ok(Word::Reference(None, token)),
                false => Err(self.unsuited(ty)),
            };
        };
        if let Op::Address(symbol) = state.top_level.op(memory) {
            return Ok(Word::Reference(Some((symbol, known.bits)), token));
        }
        if !state.objects.contains_key(&memory) {
            let size = state.image.sizes.get(&memory).copied().unwrap_or(0);
            let (contents, bytes) = self.contents(ty, size)?;
            let items = items(state.image.memories.get(&memory), bytes);
            let data = self.add_variable(state, of, contents, items)?;
            state.objects.insert(memory, data);
        }
        Ok(Word::Reference(Some((Symbol::Data(state.objects[&memory]), 0)), token))
    }

    /// What an object holds, and in how many bytes.
    fn contents(&self, ty: Type, size: i64) -> Result<(Contents, i64), String> {
        match ty.shape {
            _ if size <= 0 => Err("it has room for nothing".into()),
            Shape::Struct(id) if self.runtime.map == Some(id) => match size {
                ..=MAX_MAP_ENTRIES => Ok((Contents::Map(size as u32), 0)),
                _ => Err(format!("a map has at most {MAX_MAP_ENTRIES} entries")),
            },
            Shape::Array(id) if self.types.element(id).0.is_int() => {
                let scalar = self.types.element(id).0.scalar();
                Ok((Contents::Array(scalar, size as u32), size << scalar.shift()))
            }
            Shape::Struct(id) => {
                let of = &self.types.structs[id];
                if of.fields.len() > MAX_MEMBERS || !of.fields.iter().all(|it| it.ty.is_int()) {
                    return Err(self.unsuited(ty));
                }
                let mut members = Vec::from_iter(of.fields.iter().map(|field| Member {
                    name: identifier(self.spelling(field.name)),
                    scalar: field.access.scalar,
                    offset: field.access.offset as u32,
                }));
                members.sort_by_key(|member| member.offset);
                Ok((Contents::Struct(identifier(&of.name), members), size))
            }
            _ => Err(self.unsuited(ty)),
        }
    }

    fn unsuited(&self, ty: Type) -> String {
        let shown = self.types.show(ty.nullable(false));
        format!("its state is integers, arrays and structs of integers, and maps, but not {shown}")
    }

    fn add_variable(
        &mut self,
        state: &mut State<'_>,
        of: Declaration,
        contents: Contents,
        items: Vec<Item>,
    ) -> Result<DataId, String> {
        let wanted = identifier(&self.full_name(of.name, of.token));
        let mut name = wanted.clone();
        let mut number = state.names.len();
        while !state.names.insert(name.clone()) {
            name = format!("{wanted}_{number}");
            number += 1;
        }
        let data = Data {
            name,
            is_exported: true,
            storage: ir::Storage::Writable,
            align: if let Contents::Number(scalar) = contents { scalar.bytes() } else { 8 },
            items,
            ..Data::table(Vec::new(), Vec::new())
        };
        state.bytes += data.size() as i64;
        if state.bytes > MAX_STATE_BYTES || self.exported.len() == MAX_MEMBERS {
            let most = MAX_STATE_BYTES >> 20;
            return Err(format!("its state has at most {most} MiB, in {MAX_MEMBERS} variables"));
        }
        let data = self.module.data.push(data);
        self.exported.push(Described { data, contents });
        Ok(data)
    }
}

/// The nearest name that C could have.
fn identifier(name: &str) -> String {
    let lead = name.starts_with(|first: char| first.is_ascii_digit()).then_some('_');
    let letters = name.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    lead.into_iter().chain(letters).take(MAX_NAME_BYTES).collect()
}

/// So many bytes, which are zeros but for some cells.
fn items(cells: Option<&Cells>, bytes: i64) -> Vec<Item> {
    let mut items = Vec::new();
    let mut end = 0;
    for (&offset, &(scalar, known)) in cells.into_iter().flatten() {
        if known.bits == 0 {
            continue;
        }
        match items.last_mut() {
            Some(Item::Numbers(same, numbers)) if (offset, *same) == (end, scalar) => {
                numbers.push(known.bits)
            }
            _ => items.extend([
                Item::Zeros((offset - end) as u64),
                Item::Numbers(scalar, vec![known.bits]),
            ]),
        }
        end = offset + i64::from(scalar.bytes());
    }
    items.push(Item::Zeros((bytes - end) as u64));
    items.retain(|item| item.size() > 0);
    items
}

/// A store to an outer variable that is a reference.
struct Reassignment {
    line: u32,
    /// The token that declares the variable.
    declared: usize,
}

/// Rewrites a function's uses of the program's part of the context.
fn redirect(
    graph: &mut Graph,
    words: &FxHashMap<i32, Word>,
    image: &Image,
) -> Result<(), Reassignment> {
    let mut rewriter = Rewriter::new(graph);
    for node in rewriter.graph.nodes() {
        let graph = &mut *rewriter.graph;
        let op @ (Op::Load(access) | Op::Store(access)) = graph.op(node) else { continue };
        if graph.op(graph.input(node, 1)) != Op::Context || access.offset < state::END {
            continue;
        }
        graph.place_at(node);
        let value = match (words.get(&access.offset), op.is_control()) {
            (Some(&Word::Number(data, scalar)), is_store) => {
                let access = Access { scalar, offset: 0, ..access };
                let address = graph.make(Op::Address(Symbol::Data(data)), &[]);
                graph.set_op(node, if is_store { Op::Store(access) } else { Op::Load(access) });
                graph.set_input(node, 1, address);
                continue;
            }
            (Some(&Word::Reference(_, declared)), true) => {
                return Err(Reassignment { line: graph.line(node), declared });
            }
            (Some(&Word::Reference(Some((symbol, offset)), _)), false) => {
                let address = graph.make(Op::Address(symbol), &[]);
                let address = graph.make_with_int(Op::Add, address, offset);
                graph.reinterpret(address, ir::Kind::Ref)
            }
            // The other words say that something has its value, as it now has from the start.
            (_, true) => graph.input(node, 0),
            (_, false) => {
                let bits = image.read(image.context, access.offset.into()).bits;
                graph.constant(access.kind, bits as u64)
            }
        };
        rewriter.replace(node, value);
    }
    Ok(())
}
