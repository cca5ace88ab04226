//! Errors that show Simple's way to those who write what C has.

use super::Parser;
use crate::problem::{Problem, Sort};
use crate::token::{Bracket, Kind};

impl Parser<'_> {
    /// Rewords the syntax error of the statement that began at a token, if that is one of C's.
    pub(super) fn explain_habit(&mut self, start: usize) {
        let word = match self.kind(start) {
            Kind::Name(name) => self.spelling(name),
            _ => "",
        };
        let has_body = |open: usize| {
            self.opens(open, Bracket::Round) && self.opens(self.past(open), Bracket::Curly)
        };
        let after_name = self.past_type(start, 0).and_then(|at| self.past_binding_name(at));
        let (message, help) = match (word, self.kind(start + 1)) {
            ("switch", _) if has_body(start + 1) => (
                "Simple has no 'switch'",
                "write `if (x == 1) ... else if (x == 2) ...`, which becomes a jump table too"
                    .into(),
            ),
            ("do", Kind::Open(Bracket::Curly, _) | Kind::Name(_)) => {
                ("Simple has no 'do'", "write `for (;;) { ... if (!test) break; }`".into())
            }
            ("enum", Kind::Open(Bracket::Curly, _) | Kind::Name(_)) => {
                ("Simple has no 'enum'", "write `val RED = 0, GREEN = 1, BLUE = 2;`".into())
            }
            ("import", Kind::Name(_) | Kind::String(_)) => (
                "This is no import",
                "write `import a.b;` at a file's top level, for `a/b.smp`".into(),
            ),
            _ => match after_name {
                Some(open)
                    if has_body(open) || open == self.at && self.opens(open, Bracket::Round) =>
                {
                    (
                        "A function is declared as a value",
                        format!(
                            "write `val {} = {{ int a, int b -> ... }};`",
                            self.text_of(open - 1)
                        ),
                    )
                }
                _ => return,
            },
        };
        self.body
            .problems
            .retain(|problem| problem.tokens.start < start && problem.sort != Sort::Syntax);
        self.report(Problem { sort: Sort::Syntax, ..Problem::at(start, message).help(help) });
    }
}

/// What to write for a type that other languages have.
pub(super) fn help_for_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "u64" | "uint64_t" | "size_t" | "usize" | "unsigned" => {
            "write `int`: sums and products have the same bits, and `>>>` shifts in zeros"
        }
        "float" | "double" => "write `flt` for 64 bits, or `f32`",
        "import" => "an import stands only at a file's top level",
        _ => return None,
    })
}
