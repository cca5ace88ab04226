//! The function of one rule, and the walk over its expressions.
//!
//! Each expression is lowered with a label to jump to if it fails, and falls through if it
//! matches. It gives back the label to jump to if what follows it fails: the same one, unless it
//! can match in another way. So backtracking is made of direct jumps, and a `token` has none.

use seaway_ir::{Callee, Label};

use super::Plan;
use super::captures::Readable;
use super::code::{Code, Value, Var};
use super::remember::Region;
use crate::analysis::Next;
use crate::program::{Expr, RuleId, Term};
use crate::state;
use crate::syntax::Look;

pub struct Lowering<'c> {
    pub plan: &'c Plan<'c>,
    pub code: &'c Code,
    /// The line of the grammar that new nodes belong to.
    line: u32,
    /// The position in the text. After a failure it is wherever the failure was.
    pub pos: Var<'c>,
    /// Where the next record goes. It is never zero.
    pub top: Var<'c>,
    /// The address of the rule's variables.
    pub frame: Var<'c>,
    /// The variables that backtracking restores, apart from the position.
    pub restored: Vec<Var<'c>>,
    /// What may come next in the text, as far as the code has tested.
    pub known: Next,
    /// Where the alternation that comes next jumps if no branch can start.
    pub miss: Option<Label>,

    /// Whether code may run again while backtracking can still return to its last run.
    pub is_reentrant: bool,
    /// How many choices are kept in variables, and how many places push marks.
    pub held_choices: usize,
    pub pushes: usize,
    /// Where the innermost proto fails.
    pub proto_failed: Option<Label>,
    /// The edges of the innermost scope that has markers.
    pub edges: Option<[Var<'c>; 2]>,
    pub inspection: Option<Readable<'c>>,
    pub region: Region<'c>,
    /// The number of the innermost rule's name, in code that explains.
    pub named_rule: Option<i64>,
    /// Whether this is the copy of a branch for its [trial](super::dropped).
    pub is_in_trial: bool,
}

/// The parameters that a rule's function takes after the position. Its results are the position,
/// and the top of the records or zero for a failure.
#[derive(Clone, Copy)]
pub struct Signature {
    pub top: bool,
    frame: bool,
    /// What tells its callers apart, for remembering failures that depend on them.
    caller: bool,
    /// Whether to take up its last match again.
    resume: bool,
}

impl Signature {
    pub fn of(plan: &Plan, rule: RuleId) -> Self {
        let call = Expr::Call(rule, Vec::new());
        let (resume, frame) = (plan.facts.is_resumable(&call), plan.program.rules[rule].cells > 0);
        Self { top: plan.records(&call), frame, caller: resume && plan.remembers(), resume }
    }

    pub fn count(self) -> usize {
        self.select([(); 5]).count()
    }

    pub fn select<T>(self, all: [T; 5]) -> impl Iterator<Item = T> {
        let is_taken = [true, self.top, self.frame, self.caller, self.resume];
        all.into_iter().zip(is_taken).filter_map(|(item, is_taken)| is_taken.then_some(item))
    }
}

impl<'c> Lowering<'c> {
    pub fn new(plan: &'c Plan<'c>, code: &'c Code, rule: RuleId) -> Self {
        let rule = &plan.program.rules[rule];
        code.build().set_line(rule.line);
        let top = code.var(1);
        Self {
            plan,
            code,
            line: rule.line,
            pos: code.var(code.parameter(0)),
            top,
            frame: code.var(0),
            restored: plan.records(&rule.body).then_some(top).into_iter().collect(),
            known: Next::ALL,
            miss: None,
            is_reentrant: false,
            held_choices: 0,
            pushes: 0,
            proto_failed: None,
            edges: None,
            inspection: None,
            region: Region::opaque(code),
            named_rule: None,
            is_in_trial: false,
        }
    }

    pub fn rule(mut self, id: RuleId) {
        let (code, body) = (self.code, &self.plan.program.rules[id].body);
        let signature = Signature::of(self.plan, id);
        let [caller, is_resumed] = [(); 2].map(|()| code.var(0));
        let parameters = signature.select([self.pos, self.top, self.frame, caller, is_resumed]);
        parameters.enumerate().for_each(|(at, variable)| variable.set(code.parameter(at)));

        let [failed, resumed] = code.labels();
        let resume = if signature.resume {
            code.goto_if(is_resumed.get(), resumed);
            self.is_reentrant = true;
            self.region = self.region_of_callers(body, caller.get());
            self.lower(body, failed)
        } else {
            self.atomic([body], |this| {
                this.point(failed);
                this.lower(body, failed);
            });
            failed
        };
        code.ret(&[self.pos.get(), self.top.get()]);
        code.bind(resumed);
        code.goto(resume);
        code.bind(failed);
        code.ret(&[self.pos.get(), code.get(0)]);
    }

    /// Emits the code of an expression, and gives the label that asks it for another match.
    pub fn lower(&mut self, expr: &Expr, fail: Label) -> Label {
        let outer = self.line;
        self.set_line(expr.line().unwrap_or(outer));
        let resume = crate::with_stack(|| self.lower_by_kind(expr, fail));
        self.set_line(outer);
        self.known = Next::ALL;
        resume
    }

    fn set_line(&mut self, line: u32) {
        self.line = line;
        self.code.build().set_line(line);
    }

    fn lower_by_kind(&mut self, expr: &Expr, fail: Label) -> Label {
        match expr {
            Expr::Sequence(steps) => {
                return steps.iter().fold(fail, |fail, step| self.lower(step, fail));
            }
            Expr::Choice(_) | Expr::Ranked(..) => return self.choice(expr, false, fail),
            Expr::Commit(choice) => return self.proto(choice, fail),
            Expr::Candidate(body) => return self.candidate(body, fail),
            Expr::Conjunction(operands) => return self.conjunction(operands, fail),
            Expr::Repeat(repeat) => return self.repeat(repeat, fail),
            Expr::Scope(scope, body) => return self.scope(*scope, body, fail),
            Expr::Span(tag, body) => return self.span(*tag, body, fail),
            Expr::Inspected(read, body) => return self.inspected(read, body, fail),
            Expr::Noted(keys, body) => return self.noted(keys, body, fail),
            Expr::Call(rule, arguments) => return self.call(*rule, arguments, fail),
            Expr::Named(name, body) => return self.named(name, body, fail),

            Expr::Text(text) => {
                self.expecting(|| crate::quoted(text), fail, |this, fail| this.text(text, fail))
            }
            Expr::Class(class) => {
                self.expecting(|| class.to_string(), fail, |this, fail| this.class(class, fail))
            }
            Expr::ClassBehind(class) => self.class_behind(class, fail),
            Expr::Anchor(anchor) => self.anchor(*anchor, fail),
            Expr::Atomic(body) => self.once(body, fail),
            Expr::Look(look, body) => self.look(*look, body, fail),
            Expr::Marker(edge) => self.marker(*edge),
            Expr::Interpolate(term, case) => self.interpolate(term, *case, fail),
            Expr::Assert(term) => self.assert(term, fail),
            Expr::Assign(cell, term) => self.assign(*cell, term, fail),
            Expr::Die(message) => {
                self.die(message);
                self.code.goto(fail);
            }
            Expr::Longest(_)
            | Expr::Either(_)
            | Expr::Literal(_)
            | Expr::StandsFor(_)
            | Expr::Shortcut(_)
            | Expr::PrefixEnd => {
                unreachable!("ranking and simplifying leave none of these")
            }
        }
        fail
    }

    /// Lowers an expression that is never asked for a second match.
    pub fn once(&mut self, expr: &Expr, fail: Label) {
        match expr {
            Expr::Choice(_) | Expr::Ranked(..) => _ = self.choice(expr, true, fail),
            _ => self.atomic([expr], |this| _ = this.lower(expr, fail)),
        }
        self.known = Next::ALL;
    }

    fn call(&mut self, rule: RuleId, arguments: &[Term], fail: Label) -> Label {
        if let Some(&point) = self.plan.tabled.get(&rule) {
            return self.tabled_call(rule, point, fail);
        }
        let (code, signature) = (self.code, Signature::of(self.plan, rule));
        let callee = Callee::Function(self.plan.function(code, rule));
        let frame = code.var(self.new_frame(self.plan.program.rules[rule].cells, arguments));
        let caller = code.var(if signature.caller { self.caller() } else { code.get(0) });
        let (pos, top) = (self.pos, self.top);
        let invoke = |is_resumed: Value| {
            let all = [pos.get(), top.get(), frame.get(), caller.get(), is_resumed];
            let [reached, new_top] = code.call(callee, &signature.select(all).collect::<Vec<_>>());
            pos.set(reached);
            code.goto_unless(new_top, fail);
            if signature.top {
                top.set(new_top);
            }
        };
        if !signature.resume {
            // Most calls of a rule such as `ws` would find nothing to do.
            let after = code.label();
            if self.plan.looks_ahead() {
                let idle = self.plan.facts.idles(&self.plan.program.rules[rule].body);
                self.require(Next::ALL.minus(idle), after);
            }
            invoke(code.get(0));
            code.bind(after);
            return fail;
        }
        let (before, is_resumed, again) = (self.snapshot(), code.var(0), code.label());
        code.bind_open(again);
        invoke(is_resumed.get());
        self.pushes += 1;
        let retry = code.aside(|| {
            before.restore_captures();
            is_resumed.set(1);
            code.goto(again);
        });
        let held = before.variables().chain([frame, caller]);
        let resume = self.suspend(held, retry);
        self.point(resume);
        resume
    }

    fn look(&mut self, look: Look, body: &Expr, fail: Label) {
        let (code, before) = (self.code, self.snapshot());
        let [missed, done] = code.labels();
        self.once(body, if look.is_negated { missed } else { fail });
        self.charge_for([body], before.pos);
        self.pos.set(before.pos);
        code.goto(if look.is_negated { fail } else { done });
        code.bind(missed);
        self.charge_for([body], before.pos);
        self.rewind(&before);
        code.bind(done);
    }

    fn conjunction(&mut self, operands: &[Expr], fail: Label) -> Label {
        let code = self.code;
        let (start, end) = (code.var(self.pos), code.var(0));
        let resume = self.depending_on([start], |this| {
            let first = this.lower(&operands[0], fail);
            end.set(this.pos);
            operands[1..].iter().fold(first, |fail, operand| {
                this.charge(start);
                this.pos.set(start);
                let resume = this.depending_on([end], |this| this.lower(operand, fail));
                code.goto_if(this.pos.get().is_not(end), resume);
                resume
            })
        });
        self.hold([start, end], resume, fail)
    }

    /// Ends the run, unless this is a trial.
    pub fn die(&self, message: &str) {
        self.code.when(self.is_trial().is(0), || {
            self.code.set(state::DEATH, self.plan.number(message));
            self.code.set(state::FURTHEST, self.pos);
            self.code.build().trap(state::DIED);
        });
    }
}
