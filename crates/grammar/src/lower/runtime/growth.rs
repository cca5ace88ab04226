//! Nests the matches that left recursion has [grown](crate::program::Growth), in one pass over the tree.
//!
//! A parent's record comes before its children's, so nesting each as it grew would move them all again.

use rustc_hash::FxHashMap;

use crate::lower::Plan;
use crate::lower::code::Code;
use crate::lower::records::{self, Record};
use crate::program::{Growth, Role, Tag};
use crate::state::{MARKS, RECORDS, VALUES};
use seaway_tree::record;

/// A tag's entry is some of these, under the tag that it stands for or a hole's row of new tags.
const IS_LEADING: i64 = 1;
const IS_CHAIN: i64 = 2;
const IS_HOLE: i64 = 4;
const FLAG_BITS: i64 = 3;

/// A link of a chain: a match, the link before it, and where the chain starts.
const MATCH: i64 = 0;
const EARLIER: i64 = 1;
const START: i64 = 2;

/// Rewrites the records, if the program has left recursion.
pub fn nest(plan: &Plan<'_>, code: &Code) {
    let tags = &plan.program.tags;
    if !tags.iter().any(|tag| matches!(tag.role, Role::Growth(_))) {
        return;
    }
    plan.needs(&[MARKS, VALUES]);
    code.routine::<0, 0>("nest", [], |code, []| {
        let table = code.table(table(tags), Vec::new());
        let copy = code.get(RECORDS.top());
        let top = code.var(copy);
        let floor = code.get(MARKS.top());
        let at = code.var(RECORDS.base());
        let link = code.var(0);
        code.repeat(|done| {
            // A chain stands for its last match, and a hole for the one before.
            let row = code.var(0);
            code.repeat(|found| {
                let entry = table.entry(Record(at.get()).tag());
                code.goto_unless(entry & (IS_CHAIN | IS_HOLE), found);
                code.when(entry & IS_HOLE, || row.set(row.get().select(row, entry >> FLAG_BITS)));
                code.when(entry & IS_CHAIN, || {
                    let chain = Record(at.get());
                    let start = code.var(chain.edges(code.get(0))[0]);
                    code.when(entry & IS_LEADING, || start.set(link.get().word(START)));
                    let child = code.var(chain.first_child());
                    code.repeat(|linked| {
                        code.goto_if(child.get().is(chain.children_end()), linked);
                        link.set(code.push(VALUES, &[child.get(), link.get(), start.get()]));
                        child.set(Record(child.get()).next_sibling());
                    });
                });
                at.set(link.get().word(MATCH));
                link.set(link.get().word(EARLIER));
            });

            let found = Record(at.get());
            let entry = table.entry(found.tag());
            let [from, to] = found.edges(code.get(0)).map(|edge| code.var(edge));
            code.when(entry & IS_LEADING, || from.set(link.get().word(START)));
            let tag = row.get().select(table.entry(row + (entry >> FLAG_BITS)), entry >> FLAG_BITS);
            let edges = records::second_word([from.get(), to.get()]);
            let head = records::claim(top);
            code.push(
                MARKS,
                &[found.first_child(), found.children_end(), link.get(), head, tag, edges],
            );

            // Finishes the matches that have no more children, and goes on with the next child.
            code.repeat(|next| {
                code.goto_if(floor.is(MARKS.top()), done);
                let open = code.get(MARKS.top()) - 6 * 8;
                let [child, end, outer, head, tag, edges] =
                    [0, 1, 2, 3, 4, 5].map(|nth| open.word(nth));
                code.when(child.is_not(end), || {
                    open.set_word(0, Record(child).next_sibling());
                    at.set(child);
                    link.set(outer);
                    code.goto(next);
                });
                head.set_word(0, records::first_word(top - head - record::BYTES, tag));
                records::claim(top).set_word(0, edges);
                code.set(MARKS.top(), open);
            });
        });
        code.call_c::<0>("memmove", &[code.get(RECORDS.base()), copy, top - copy]);
        code.set(RECORDS.top(), top - copy + RECORDS.base());
    });
}

/// An entry for each tag, and then for each hole what each tag becomes under the hole's keys.
fn table(tags: &[Tag]) -> Vec<i64> {
    let numbers: FxHashMap<&Tag, i64> = tags.iter().zip(0..).collect();
    let mut table = vec![0; tags.len()];
    for (number, tag) in tags.iter().enumerate() {
        table[number] = match tag.role {
            Role::Growth(Growth::Chain) => IS_CHAIN,
            Role::Growth(Growth::LeadingChain) => IS_CHAIN | IS_LEADING,
            Role::Growth(Growth::Leading(own)) => i64::from(own) << FLAG_BITS | IS_LEADING,
            Role::Growth(Growth::Hole) => {
                let renamed = |other: &Tag| {
                    numbers.get(&Tag { keys: tag.keys.clone(), ..other.clone() }).copied()
                };
                let row = table.len() as i64;
                table.extend(tags.iter().map(|other| renamed(other).unwrap_or(0)));
                row << FLAG_BITS | IS_HOLE
            }
            _ => (number as i64) << FLAG_BITS,
        };
    }
    table
}
