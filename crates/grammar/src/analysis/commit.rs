//! Takes out the choice points that backtracking could never use: those after which nothing can
//! fail, and those whose other ways cannot start with the byte that this way starts with.

use super::{Facts, First, Next};
use crate::program::{Expr, Program, Repeat};
use crate::syntax::Greed;

/// What comes after an expression, up to the end of the atomic region that it is in.
#[derive(Clone, Copy)]
struct Follow {
    first: First,
    always_matches: bool,
}

impl Follow {
    const COMMITTED: Self = Self { first: First::EMPTY, always_matches: true };
    const UNKNOWN: Self = Self { first: First::UNKNOWN, always_matches: false };
}

pub fn commit(program: &mut Program, facts: &Facts) {
    for (id, rule) in program.rules.iter_mut() {
        let follow = if id == Program::ROOT { Follow::COMMITTED } else { Follow::UNKNOWN };
        Committer(facts).visit(&mut rule.body, follow);
    }
}

#[derive(Clone, Copy)]
struct Committer<'a>(&'a Facts);

impl Committer<'_> {
    fn visit(self, expr: &mut Expr, mut follow: Follow) {
        let facts = self.0;
        crate::with_stack(|| match expr {
            Expr::Sequence(steps) => {
                for step in steps.iter_mut().rev() {
                    self.visit(step, follow);
                    follow = self.preceded_by(step, follow);
                }
            }
            Expr::Atomic(body) if matches!(**body, Expr::Call(..)) && !facts.is_resumable(body) => {
                *expr = std::mem::take(body);
            }
            Expr::Atomic(body) | Expr::Look(_, body) => match &mut **body {
                Expr::Choice(branches) | Expr::Ranked(_, branches) => {
                    branches.iter_mut().for_each(|branch| self.visit(branch, Follow::COMMITTED));
                }
                body => self.visit(body, Follow::COMMITTED),
            },
            Expr::Commit(choice) if !facts.has_resumable_branch(choice) => {
                unwrap_candidates(choice);
                *expr = std::mem::take(&mut **choice).atomic();
                self.visit(expr, follow);
            }
            // A branch that failed for what follows it would let in the next, where it must commit.
            Expr::Commit(choice) => {
                self.visit_branches(choice, Follow { first: First::UNKNOWN, ..follow })
            }
            Expr::Conjunction(operands) => {
                operands.iter_mut().for_each(|o| self.visit(o, Follow::UNKNOWN))
            }
            Expr::Repeat(repeat) => self.visit_repeat(repeat, follow),
            Expr::Choice(_) | Expr::Ranked(..) | Expr::Call(..) => {
                expr.children_mut().for_each(|branch| self.visit(branch, follow));
                let is_needless =
                    follow.always_matches || self.is_decided_by_next_byte(expr, follow);
                if is_needless && facts.is_resumable(expr) {
                    *expr = std::mem::take(expr).atomic();
                }
            }
            _ => expr.children_mut().for_each(|child| self.visit(child, follow)),
        });
    }

    fn visit_branches(self, choice: &mut Expr, follow: Follow) {
        match choice {
            Expr::Choice(all) | Expr::Ranked(_, all) => {
                all.iter_mut().for_each(|b| self.visit_branches(b, follow))
            }
            branch => self.visit(branch, follow),
        }
    }

    fn is_decided_by_next_byte(self, choice: &Expr, follow: Follow) -> bool {
        let Expr::Choice(branches) = choice else { return false };
        let (mut matched, mut passed) = (Next::NONE, false);
        branches.iter().all(|branch| {
            let first = self.0.first(branch);
            // An earlier branch that matches here, though what follows cannot, must give way.
            let is_apart = !passed && !matched.meets(first.then(follow.first).viable());
            (matched, passed) = (matched | first.takes, first.is_nullable());
            is_apart && !self.0.is_resumable(branch)
        })
    }

    fn visit_repeat(self, repeat: &mut Repeat, follow: Follow) {
        let facts = self.0;
        let round = facts.first_of_round(repeat);
        let can_always_stop = repeat.min <= 1 && repeat.computed.is_none();
        let after_body = match repeat.greed {
            Greed::Possessive => Follow::COMMITTED,
            _ => Follow {
                first: round.or(First::EMPTY).then(round.or(follow.first)),
                always_matches: follow.always_matches && can_always_stop,
            },
        };
        self.visit(&mut repeat.body, after_body);
        let before_body = self.preceded_by(&repeat.body, after_body);
        repeat.separator.iter_mut().for_each(|separator| self.visit(separator, before_body));

        repeat.follow = follow.first.viable();
        let is_plain = !repeat.parts().any(|part| facts.is_resumable(part));
        let first_round = if repeat.min == 0 { facts.first(&repeat.body) } else { First::FAIL };
        let is_decided =
            repeat.max == Some(repeat.min) || !round.or(first_round).viable().meets(repeat.follow);
        let never_gives_back = repeat.greed == Greed::Greedy
            && follow.always_matches
            && (can_always_stop || is_plain && repeat.computed.is_none());
        if never_gives_back || is_plain && is_decided {
            repeat.greed = Greed::Possessive;
        }
    }

    fn preceded_by(self, step: &Expr, follow: Follow) -> Follow {
        Follow {
            first: self.0.first(step).then(follow.first),
            always_matches: follow.always_matches && self.0.always_matches(step),
        }
    }
}

/// Makes plain branches of the candidates of a proto that will not be entered again.
fn unwrap_candidates(choice: &mut Expr) {
    match choice {
        Expr::Candidate(body) => *choice = std::mem::take(body),
        _ => choice.children_mut().for_each(unwrap_candidates),
    }
}
