//! Finds the cycles of calls, and refuses those that can go round without taking any text.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_source::Diagnostic;

use super::Facts;
use crate::program::{Expr, Program, RuleId};

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    New,
    Open,
    Done,
}

/// Walks the rules depth first along `edges`. Gives them with callees before their callers,
/// and calls `on_cycle` with the path around each cycle that closes.
pub fn walk_calls(
    program: &Program,
    edges: impl Fn(&Expr) -> Vec<RuleId>,
    mut on_cycle: impl FnMut(&[RuleId], RuleId),
) -> Vec<RuleId> {
    let mut visits: SecondaryMap<RuleId, Visit> = SecondaryMap::new();
    let (mut order, mut path) = (Vec::new(), Vec::new());
    let mut pending = vec![program.rules.keys().rev().collect::<Vec<_>>()];
    while let Some(callees) = pending.last_mut() {
        match callees.pop().map(|rule| (rule, visits[rule])) {
            Some((rule, Visit::New)) => {
                visits[rule] = Visit::Open;
                path.push(rule);
                pending.push(edges(&program.rules[rule].body));
            }
            Some((rule, Visit::Open)) => on_cycle(&path, rule),
            Some((_, Visit::Done)) => {}
            None => {
                pending.pop();
                order.extend(path.pop().inspect(|&rule| visits[rule] = Visit::Done));
            }
        }
    }
    order
}

/// A rule of each cycle of calls that can be backtracked into, if its ends depend on its start alone.
pub fn recursive_regexes(program: &Program, facts: &Facts) -> Vec<RuleId> {
    let mut rules = Vec::new();
    walk_calls(program, |body| body.callees().collect(), |_, rule| rules.push(rule));
    rules.sort_unstable();
    rules.dedup();
    rules.retain(|&id| {
        program.rules[id].cells == 0 && facts.is_resumable(&Expr::Call(id, Vec::new()))
    });
    rules
}

/// For each rule whose family can call itself before it takes any text, a number that it shares with
/// the others on such cycles through it.
pub fn cycles_of_leading_calls(
    program: &Program,
    facts: &Facts,
) -> SecondaryMap<RuleId, Option<u32>> {
    // Kosaraju's algorithm, in which the first instance of each family stands for all.
    let mut first_of_family = FxHashMap::default();
    let mut stand_ins = SecondaryMap::with_default(Program::ROOT);
    for (id, rule) in &program.rules {
        stand_ins[id] =
            if rule.family == 0 { id } else { *first_of_family.entry(rule.family).or_insert(id) };
    }
    let leading = |body: &Expr| {
        let mut calls = Vec::new();
        leading_calls(body, facts, &mut calls);
        calls.into_iter().map(|callee| stand_ins[callee]).collect::<Vec<_>>()
    };
    let mut callers = SecondaryMap::<RuleId, Vec<RuleId>>::new();
    for (id, rule) in program.rules.iter().filter(|&(id, _)| stand_ins[id] == id) {
        leading(&rule.body).into_iter().for_each(|callee| callers[callee].push(id));
    }
    let mut cycles = SecondaryMap::new();
    let mut is_seen = SecondaryMap::<RuleId, bool>::new();
    for root in walk_calls(program, leading, |_, _| {}).into_iter().rev() {
        let mut pending = if is_seen[root] { Vec::new() } else { callers[root].clone() };
        while let Some(rule) = pending.pop() {
            if !std::mem::replace(&mut is_seen[rule], true) {
                cycles[rule] = Some(root.as_u32());
                pending.extend(&callers[rule]);
            }
        }
        is_seen[root] = true;
    }
    for id in program.rules.keys() {
        cycles[id] = cycles[stand_ins[id]];
    }
    cycles
}

pub fn refuse_left_recursion(program: &Program, facts: &Facts) -> Result<(), Diagnostic> {
    let leading = |body: &Expr| {
        let mut calls = Vec::new();
        leading_calls(body, facts, &mut calls);
        calls
    };
    let mut found: Option<Vec<RuleId>> = None;
    walk_calls(program, leading, |path, again| {
        found.get_or_insert_with(|| path.iter().copied().skip_while(|&r| r != again).collect());
    });
    let Some(cycle) = found else { return Ok(()) };
    let name = |&rule: &RuleId| match program.rules[rule].name.as_str() {
        "" => "<~~>",
        name => name,
    };
    let names: Vec<_> = cycle.iter().chain(cycle.first()).map(name).collect();
    let help = match names[0].starts_with("(?") {
        true => "a group must take some text before it is called again",
        false => {
            "a rule can begin with itself if that call comes first in its branch and something that \
             takes text follows, another branch does without it, and no code reads its captures"
        }
    };
    let error = Diagnostic::error(format!("left recursion: {}", names.join(" -> ")))
        .at(program.place(cycle[0]))
        .with_help(help);
    let note = |error: Diagnostic, &rule| {
        error.with_note("the cycle goes through here", program.place(rule))
    };
    Err(cycle[1..].iter().take(8).fold(error, note))
}

/// The calls that can be made before any text is taken.
fn leading_calls(expr: &Expr, facts: &Facts, calls: &mut Vec<RuleId>) {
    if let Expr::Call(rule, _) = expr {
        calls.push(*rule);
    }
    let is_in_turn = matches!(expr, Expr::Sequence(_) | Expr::Repeat(_));
    for child in expr.children() {
        leading_calls(child, facts, calls);
        if is_in_turn && !facts.first(child).is_nullable() {
            break;
        }
    }
}
