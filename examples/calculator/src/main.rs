//! `calculator FORMULA` prints its value.

use std::process::ExitCode;

mod formula {
    seaway_parser::include_grammar!("formula");
}

use formula::{Product, Sum, Term};

type Value = Result<f64, String>;

fn sum(node: Sum) -> Value {
    let right = product(node.product())?;
    Ok(match (node.left(), node.sign().map(|sign| sign.as_str())) {
        (Some(left), Some("+")) => sum(left)? + right,
        (Some(left), _) => sum(left)? - right,
        (None, _) => right,
    })
}

fn product(node: Product) -> Value {
    let right = term(node.term())?;
    Ok(match (node.left(), node.sign().map(|sign| sign.as_str())) {
        (Some(left), Some("*")) => product(left)? * right,
        (Some(left), _) => product(left)? / right,
        (None, _) => right,
    })
}

fn term(node: Term) -> Value {
    let unknown = |what| format!("{}:{}: unknown {what}", node.line(), node.column());
    match node {
        Term::Number(number) => number.digits().as_str().parse().map_err(|_| unknown("digits")),
        Term::Group(group) => sum(group.sum()),
        Term::HyphenMinus(negation) => Ok(-term(negation.term())?),
        Term::Call(call) => {
            let pick = match call.name().as_str() {
                "min" => f64::min,
                "max" => f64::max,
                _ => return Err(unknown("function")),
            };
            call.sum().try_fold(f64::NAN, |best, argument| Ok(pick(best, sum(argument)?)))
        }
    }
}

fn evaluate(text: &str) -> Value {
    let tree = formula::parse(text).map_err(|error| error.to_string())?;
    sum(tree.root().sum())
}

fn main() -> ExitCode {
    match evaluate(&std::env::args().nth(1).unwrap_or_default()) {
        Ok(value) => println!("{value}"),
        Err(message) => {
            eprintln!("{message}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

#[test]
fn formulas_have_values_or_errors() {
    let long = format!("max({}2)", "1, ".repeat(50_000));
    for _ in 0..2 {
        assert_eq!(evaluate("\u{feff} 8 - 2 - max(1, 3) * -(1 / 2)"), Ok(7.5));
        assert_eq!(evaluate(&long), Ok(2.0));
        assert_eq!(evaluate("1 +\n  é(2)").unwrap_err(), "2:3: unknown function");
        assert!(evaluate("(1").unwrap_err().starts_with("1:3: expected ')'"));
        assert!(evaluate("").unwrap_err().starts_with("1:1: expected"));
        assert!(evaluate(&"(".repeat(10_000_000)).unwrap_err().contains("too deep"));
    }
}
