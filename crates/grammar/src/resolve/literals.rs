//! Literals, with what `:i` and `:m` overlook spelled out.

use seaway_source::Span;

use super::Resolver;
use super::built_in::label;
use crate::class::Class;
use crate::program::{Expr, Goal};
use crate::syntax::{Folding, List, Parsed, fold};
use crate::unicode;
use crate::unicode::clusters::{clusters, normalized, stands_alone};

/// The most characters that one character folds to.
const MAX_EXPANSION: usize = 3;

impl Resolver<'_> {
    pub fn literal(&mut self, text: &str, folding: Folding, span: Span) -> Parsed<Expr> {
        let normal = normalized(text);
        let is_plain = folding == Folding::default() && !self.usage.is_backward;
        let is_bytes = self.points.is_none() || normal.chars().all(stands_alone);
        if text.is_empty() || is_plain && is_bytes && self.is_plain_bytes(text) {
            return Ok(Expr::Text(normal.into_owned()));
        }
        let mut steps = Vec::new();
        let mut singles = String::new();
        for cluster in clusters(&normal) {
            if folding.marks || cluster.chars().count() == 1 {
                singles.extend(cluster.chars().next());
            } else {
                self.add_letters(&std::mem::take(&mut singles), folding, span, &mut steps)?;
                steps.push(self.cluster(cluster, folding));
            }
        }
        self.add_letters(&singles, folding, span, &mut steps)?;
        Ok(label(&crate::quoted(text), self.sequence(steps)))
    }

    /// A character of several code points.
    fn cluster(&self, cluster: &str, folding: Folding) -> Expr {
        let mut list = List::default();
        list.add(cluster, folding);
        self.reader().one_of(self.reader().members(&list.singles, &list.bases, &list.clusters))
    }

    /// Characters of one code point each.
    fn add_letters(
        &mut self,
        text: &str,
        folding: Folding,
        span: Span,
        steps: &mut Vec<Expr>,
    ) -> Parsed<()> {
        let letters: Vec<char> = match folding.case {
            true => unicode::fold_fully(text).chars().collect(),
            false => text.chars().collect(),
        };
        let mut start = 0;
        for cut in 1..=letters.len() {
            if !folding.case || ligatures_across(&letters, cut).next().is_none() {
                steps.push(self.spellings(&letters[start..cut], folding, span)?);
                start = cut;
            }
        }
        Ok(())
    }

    /// Whether a text matches just where its bytes do: it holds no line's end in a search by lines,
    /// and not the character that malformed bytes read as.
    pub fn is_plain_bytes(&self, text: &str) -> bool {
        let ends_line = self.program.goal == Goal::SearchLines && text.contains(['\r', '\n']);
        !ends_line && !text.contains(char::REPLACEMENT_CHARACTER)
    }

    /// Each way to write some folded letters: `ss` may be `ß`. Halving them keeps the expression
    /// from growing exponentially.
    fn spellings(&mut self, letters: &[char], folding: Folding, span: Span) -> Parsed<Expr> {
        match *letters {
            [] => return Ok(Expr::EMPTY),
            [only] => return Ok(self.folded(Class::only(only), folding)),
            _ => self.count_parts(2, span)?,
        }
        let cut = letters.len() / 2;
        let left = self.spellings(&letters[..cut], folding, span)?;
        let right = self.spellings(&letters[cut..], folding, span)?;
        let mut ways = vec![self.sequence(vec![left, right])];
        for (from, to, ligature) in ligatures_across(letters, cut) {
            let left = self.spellings(&letters[..from], folding, span)?;
            let right = self.spellings(&letters[to..], folding, span)?;
            let ligature = self.folded(ligature.clone(), folding);
            ways.push(self.sequence(vec![left, ligature, right]));
        }
        Ok(Expr::Either(ways))
    }

    fn folded(&mut self, class: Class, folding: Folding) -> Expr {
        let reader = self.reader();
        let members = self.letters.entry((class, folding)).or_insert_with_key(|(class, _)| {
            let singles = fold(class.clone(), folding);
            reader.members(
                &singles,
                &if folding.marks { singles.clone() } else { Class::empty() },
                &[],
            )
        });
        reader.one_of(members.clone())
    }
}

/// The stretches of letters on both sides of a cut that single characters fold to, with those.
fn ligatures_across(
    letters: &[char],
    cut: usize,
) -> impl Iterator<Item = (usize, usize, &'static Class)> {
    (cut.saturating_sub(MAX_EXPANSION - 1)..cut).flat_map(move |from| {
        let ends = cut + 1..=letters.len().min(from + MAX_EXPANSION);
        ends.filter_map(move |to| Some((from, to, unicode::folding_to(&letters[from..to])?)))
    })
}
