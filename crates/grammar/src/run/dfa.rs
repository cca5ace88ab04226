//! Runs a deterministic automaton that has become machine code.

#![allow(unsafe_code, reason = "generated code works on raw memory")]

use seaway_engine::{Engine, Entry, Executable};

use crate::automata::{Dfa, Hit, Request, Scan, Table};
use crate::lower::{DEAD, Settings, lower_dfa};
use crate::state::{END, Field, PAUSE, REACHED, START, STATE, TAKES_EARLIEST};
use seaway_tree::address_of;

pub struct DfaCode {
    table: Table,
    executable: Executable,
    run: Entry,
}

impl DfaCode {
    pub fn new(dfa: &Dfa, table: Table, settings: &Settings) -> Option<Self> {
        let module = lower_dfa(dfa, &table, settings);
        let executable = Executable::new(module, Engine::Native, settings.level).ok()?;
        Some(Self { table, run: executable.entry("run")?, executable })
    }

    /// Does what [`Dfa::scan`] does. The automaton must be this code's own.
    #[inline]
    pub fn scan(&self, dfa: &Dfa, text: &[u8], request: Request) -> Scan {
        let (start, body) = (address_of(text), dfa.body(text).len());
        let row = self
            .table
            .anchored
            .map_or_else(|| dfa.idle_row(text, request.from), |state| state * self.table.stride);
        let mut hit =
            Hit { floor: request.from, starts_at_floor: false, end: 0, reached: request.from };
        let (mut row, mut is_found) = (Some(row), false);
        if request.from < body {
            // The automaton's fields come first, and the code touches no others.
            let mut context = [0; word(TAKES_EARLIEST) + 1];
            context[word(END)] = start + body as u64;
            context[word(PAUSE)] = start.saturating_add(request.pause as u64);
            context[word(STATE)] = row.unwrap_or(0) as u64;
            context[word(TAKES_EARLIEST)] = request.takes_earliest.into();
            let arguments =
                [context.as_mut_ptr().expose_provenance() as u64, start + request.from as u64];
            // SAFETY: the code reads the text from the address up to `END`, and writes those fields.
            let last = unsafe { self.executable.call_c(self.run, &arguments) }.unwrap_or(0);
            let offset = |address: u64| address.wrapping_sub(start) as usize;
            is_found = last != 0;
            hit = Hit {
                floor: offset(context[word(START)]),
                starts_at_floor: last & 1 == 1,
                end: offset(last >> 1),
                reached: offset(context[word(REACHED)]),
            };
            row = Some(context[word(STATE)])
                .filter(|&row| row as i64 != DEAD)
                .map(|row| row as usize);
        }
        match row {
            Some(_) if hit.reached < body => return Scan::Paused(hit.reached),
            Some(row) => is_found |= dfa.finish(&self.table, text, row, &mut hit),
            None => {}
        }
        if is_found { Scan::Found(hit) } else { Scan::None }
    }
}

const fn word(field: Field) -> usize {
    field.0 as usize / size_of::<u64>()
}
