//! The anchors and the built-in rules, written as classes and lookaround.

pub(super) use seaway_tree::SOMETHING_ELSE;

use super::pattern::declarative_until;
use crate::class::Class;
use crate::points::Points;
use crate::program::{Anchor, Expr, Goal, Name, Reporting};
use crate::syntax::{self, Greed, Look};
use crate::unicode;

pub const NAMES: [&str; 18] = [
    "alnum", "alpha", "at", "blank", "cntrl", "digit", "graph", "ident", "lower", "print", "punct",
    "same", "space", "upper", "wb", "ws", "ww", "xdigit",
];

/// How Raku's characters are read.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub goal: Goal,
    pub points: Option<&'a Points>,
    pub is_backward: bool,
}

impl Reader<'_> {
    /// The characters that are one of `singles`, begin with one of `bases`, or are among `clusters`.
    pub fn members(self, singles: &Class, bases: &Class, clusters: &[String]) -> Class {
        self.points.map_or_else(|| singles.clone(), |points| points.of(singles, bases, clusters))
    }

    /// The characters whose first code point is in a class.
    pub fn by_base(self, class: &Class) -> Class {
        self.members(class, class, &[])
    }

    /// One of some members, where CR LF is one.
    pub fn one_of(self, members: Class) -> Expr {
        let mut expr = code_point(members.joining_crlf(), self.goal, self.is_backward);
        if let (Some(points), Expr::Class(class) | Expr::ClassBehind(class)) =
            (self.points, &mut expr)
        {
            *class = points.reading(class.clone());
        }
        expr
    }

    /// One character whose first code point is in a class.
    pub fn character(self, class: Class) -> Expr {
        self.one_of(self.by_base(&class))
    }
}

/// One member of a class. In a search by lines, none is a line's end.
pub fn code_point(class: Class, goal: Goal, is_backward: bool) -> Expr {
    let ends_line = goal == Goal::SearchLines && class.contains('\n');
    let class = if ends_line { class.minus(&Class::of(['\n'])) } else { class };
    if is_backward { Expr::ClassBehind(class) } else { Expr::Class(class) }
}

/// The expression, under the name that a failure's report gives it.
pub fn label(text: &str, expr: Expr) -> Expr {
    let name = Name { text: text.to_owned(), is_rule: false, reporting: Reporting::Name };
    Expr::Named(name, Box::new(expr))
}

pub fn look(look: Look, body: Expr) -> Expr {
    let test = Expr::Look(look, Box::new(body));
    if look.is_negated || look.is_behind { label(SOMETHING_ELSE, test) } else { test }
}

fn not(test: Expr) -> Expr {
    Expr::Look(Look { is_behind: false, is_negated: true }, Box::new(test))
}

/// Tests of the characters on either side of the position.
#[derive(Clone, Copy)]
struct Sides<'a>(Reader<'a>);

impl Sides<'_> {
    fn test(self, class: Class, is_behind: bool, is_wanted: bool) -> Expr {
        let look = Look { is_behind, is_negated: !is_wanted };
        Expr::Look(look, Box::new(Reader { is_backward: is_behind, ..self.0 }.character(class)))
    }

    /// Whether there is a word character before the position, and whether there is one after.
    fn words(self, before: bool, after: bool) -> Expr {
        let word = unicode::word;
        Expr::Sequence(vec![self.test(word(), false, after), self.test(word(), true, before)])
    }

    fn not_inside_crlf(self) -> Expr {
        let (cr, lf) = (Class::of(['\r']), Class::of(['\n']));
        not(Expr::Sequence(vec![self.test(lf, false, true), self.test(cr, true, true)]))
    }
}

pub fn anchor(anchor: syntax::Anchor, reader: Reader<'_>) -> Expr {
    let (sides, newline) = (Sides(reader), unicode::newline);
    let either = |first, second| Expr::Choice(vec![first, Expr::Sequence(second)]).atomic();
    let (start, end) = (Expr::Anchor(Anchor::Start), Expr::Anchor(Anchor::End));
    let (name, test) = match anchor {
        syntax::Anchor::Pass => return Expr::EMPTY,
        syntax::Anchor::Fail => (SOMETHING_ELSE, Expr::FAIL),
        syntax::Anchor::Start => ("the start of the text", start),
        syntax::Anchor::End => ("the end of the text", end),
        syntax::Anchor::LineStart => {
            let later = vec![sides.test(newline(), true, true), not(end), sides.not_inside_crlf()];
            ("the start of a line", either(start, later))
        }
        syntax::Anchor::LineEnd => {
            let last = Expr::Sequence(vec![end, sides.test(newline(), true, false)]);
            let earlier = vec![sides.test(newline(), false, true), sides.not_inside_crlf()];
            ("the end of a line", either(last, earlier))
        }
        syntax::Anchor::WordStart => ("the start of a word", sides.words(false, true)),
        syntax::Anchor::WordEnd => ("the end of a word", sides.words(true, false)),
    };
    label(name, test)
}

/// The built-in rule of this name that takes no argument.
pub fn rule(name: &str, reader: Reader<'_>) -> Option<Expr> {
    let is_backward = reader.is_backward;
    let sides = Sides(reader);
    let one = |class| reader.character(class);
    let run = |class, greed| Expr::repeat(one(class), 0, None, greed);
    let ordered =
        |first, second| if is_backward { vec![second, first] } else { vec![first, second] };
    let (expected, expr) = match name {
        "alpha" => return Some(one(unicode::alpha())),
        "ident" => {
            let greed = if is_backward { Greed::Greedy } else { Greed::Possessive };
            let steps = ordered(one(unicode::alpha()), run(unicode::word(), greed));
            return Some(label("an identifier", Expr::Sequence(steps)));
        }
        "ws" => {
            let steps =
                ordered(not(sides.words(true, true)), run(unicode::space(), Greed::Possessive));
            ("white space", Expr::Sequence(steps))
        }
        "ww" => ("a word character", sides.words(true, true)),
        "wb" => {
            let edges = vec![sides.words(false, true), sides.words(true, false)];
            ("the edge of a word", Expr::Choice(edges).atomic())
        }
        "same" => ("the same character again", Expr::Anchor(Anchor::Same)),
        _ => (name, one(unicode::built_in(name)?)),
    };
    Some(declarative_until(label(expected, expr)))
}
