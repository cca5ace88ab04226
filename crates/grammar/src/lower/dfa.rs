//! A deterministic automaton as code. Each state is a place in it, and one that most bytes lead
//! back to scans for the others with vectors.
//!
//! The plain entry `run(context, from)` starts in the row that [`STATE`] holds, and leaves its last there. It gives
//! twice the end of the preferred match so far, and one more if that began at [`START`], where it was
//! last idle; or zero. What happens at the end of the text is left to the host.

use std::cell::OnceCell;

use seaway_ir::{Label, Linkage, Module, Scalar};

use super::Settings;
use super::bytes::{Routes, branch_on};
use super::code::{Code, Unit, Value, Var};
use super::runtime::characters;
use crate::analysis::Next;
use crate::automata::{Dfa, Table, Transition};
use crate::state::{END, PAUSE, REACHED, START, STATE, TAKES_EARLIEST};

/// What [`STATE`] holds when no thread is left.
pub const DEAD: i64 = -1;
/// A state scans if this share of a text's bytes lead back to it.
const MIN_SCANNED_SHARE: f32 = 0.25;

struct Emitter<'c> {
    code: &'c Code,
    dfa: &'c Dfa,
    table: &'c Table,
    settings: &'c Settings,
    states: Vec<Label>,
    /// Where a run ends, in the state that `stopped` holds.
    exit: Label,
    stopped: Var<'c>,
    at: Var<'c>,
    floor: Var<'c>,
    last: Var<'c>,
    near_symbols: OnceCell<Value<'c>>,
}

pub fn lower_dfa(dfa: &Dfa, table: &Table, settings: &Settings) -> Module {
    let unit = Unit::new("<pattern>", settings.level);
    let define = || {
        unit.function("run", Linkage::Entry, |code, [from]| {
            let emitter = Emitter {
                code,
                dfa,
                table,
                settings,
                states: table.is_seeking.iter().map(|_| code.label()).collect(),
                exit: code.label(),
                stopped: code.var(0),
                at: code.var(from),
                floor: code.var(from),
                last: code.var(0),
                near_symbols: OnceCell::new(),
            };
            emitter.run();
        })
    };
    unit.plainly(true, define);
    unit.finish()
}

impl<'c> Emitter<'c> {
    fn run(&self) {
        let code = self.code;
        match self.table.anchored {
            Some(first) => code.goto(self.states[first]),
            None => {
                for state in 1..self.table.idle_states {
                    let row = (state * self.table.stride) as i64;
                    code.goto_if(code.get(STATE).is(row), self.states[state]);
                }
                code.goto(self.states[0]);
            }
        }
        let first = self.table.anchored.unwrap_or(0);
        for state in first..self.states.len() {
            code.bind_open(self.states[state]);
            self.state(state);
        }
        self.states[first..].iter().for_each(|&label| code.seal(label));
        code.bind(self.exit);
        code.set(STATE, self.stopped);
        code.set(START, self.floor);
        code.set(REACHED, self.at);
        code.ret(&[self.last.get()]);
    }

    fn state(&self, state: usize) {
        let (code, row) = (self.code, &self.table.transitions[state * self.table.stride..]);
        let wide = self.dfa.alphabet.wide_symbols();
        let mut moves: Vec<(Transition, Next, Label)> = Vec::new();
        let mut route = |transition: Transition, bytes: Next| {
            let known = moves.iter().position(|known| known.0 == transition);
            let known = known.unwrap_or_else(|| {
                moves.push((transition, Next::NONE, code.label()));
                moves.len() - 1
            });
            moves[known].1 = moves[known].1 | bytes;
            moves[known].2
        };
        let minds_cr = Next::bytes(self.dfa.is_by_lines.then_some(b'\r'));
        let targets: Vec<Label> =
            (0..self.dfa.alphabet.members.len()).map(|s| route(row[s], Next::NONE)).collect();
        for byte in Next::bytes(0..0x80).minus(minds_cr).members() {
            route(row[self.dfa.alphabet.symbol_of(byte.into()) as usize], Next::bytes([byte]));
        }

        let is_idle = state < self.table.idle_states;
        self.stopped.set((state * self.table.stride) as i64);
        if is_idle {
            code.rarely_goto_if(self.at.get().above(PAUSE), self.exit);
        }
        let loops = |transition: Transition| {
            !transition.is_dead() && transition.row() == state * self.table.stride
        };
        if let Some(&(looping, bytes, _)) = moves.iter().find(|known| loops(known.0)) {
            // A match's end is the start of a character, which a scan knows only of ASCII.
            let ends_anyway = row[..self.table.stride].iter().all(|other| other.is_match());
            let takes_wide = wide.iter().all(|&symbol| row[symbol as usize] == looping)
                && (ends_anyway || !looping.is_match());
            self.scan(looping, if takes_wide { bytes | Next::BEYOND_ASCII } else { bytes });
        }
        if is_idle {
            self.floor.set(self.at);
        }
        code.rarely_goto_if(self.at.get().is(END), self.exit);

        let (after, other) = (code.var(self.at + 1), code.label());
        let mut routes: Routes = moves.iter().map(|&(_, bytes, label)| (bytes, label)).collect();
        routes.push((Next::BEYOND_ASCII | minds_cr, other));
        routes.retain(|route| !route.0.is_empty());
        branch_on(self.at.get().byte(0), &routes, Next::ALL.minus(Next::END));
        code.bind(other);
        let is_uniform =
            minds_cr.is_empty() && wide.iter().all(|&s| row[s as usize] == row[wide[0] as usize]);
        let [point, end] = self.decode();
        after.set(end);
        match is_uniform {
            true => code.goto(targets[wide[0] as usize]),
            false => code.switch(self.symbol_of(point), &targets),
        }

        for (transition, _, label) in moves {
            code.bind(label);
            self.stopped.set(DEAD);
            if transition.is_match() {
                self.last.set(self.at * 2 + i64::from(transition.is_from_idle()));
                if self.table.is_seeking[state] {
                    code.goto_if(code.get(TAKES_EARLIEST), self.exit);
                }
            }
            self.at.set(after);
            let next = self.states[transition.row() / self.table.stride];
            code.goto(if transition.is_dead() { self.exit } else { next });
        }
    }

    /// Passes the bytes that take a transition which loops.
    fn scan(&self, looping: Transition, bytes: Next) {
        if self.settings.frequencies.of_set(bytes) < MIN_SCANNED_SHARE {
            return;
        }
        let end = self.code.scan(bytes.bytes, self.at, END);
        if looping.is_match() {
            let mark = (end - 1) * 2 + i64::from(looping.is_from_idle());
            self.last.set(end.is(self.at).select(self.last, mark));
        }
        self.at.set(end);
    }

    /// The code point at the position, which is not plain ASCII, and the address after it.
    fn decode(&self) -> [Value<'c>; 2] {
        let common = self.settings.frequencies.common_widths();
        characters::decode_inline(self.at.get(), common, self.dfa.is_by_lines)
    }

    fn symbol_of(&self, point: Value<'c>) -> Value<'c> {
        let (code, alphabet) = (self.code, &self.dfa.alphabet);
        let bound = if self.settings.frequencies.common_widths()[1] { 0x1_0000 } else { 0x800 };
        let (symbol, [far, done]) = (code.var(0), code.labels());
        code.rarely_goto_if(point.at_least(i64::from(bound)), far);
        // The table is in the host's byte order, since a search is compiled for no other machine.
        let near = self.near_symbols.get_or_init(|| {
            let symbols = alphabet.symbols_below(bound).into_iter();
            code.table(Vec::new(), symbols.flat_map(|s| (s as u16).to_ne_bytes()).collect())
        });
        symbol.set(near.read(Scalar::U16, point * 2));
        code.goto(done);
        code.bind(far);
        let [found] = code.routine("far_symbol", [point], |code, [point]| {
            code.ret(&[characters::look_up(
                point,
                alphabet.stretches.iter().map(|it| it.map(u64::from)),
            )[1]]);
        });
        symbol.set(found);
        code.bind(done);
        symbol.get()
    }
}
