//! The three forms of a diagnostic: for people, for editors, and for programs.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::{Diagnostic, Location, Severity};

impl Diagnostic {
    /// Several lines that quote the source under a caret, with no final newline.
    pub fn human(&self, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut main = Group::with_title(level.primary_title(&self.message));
        if let Some(location) = &self.location {
            main = main.element(quote(location));
        }
        let notes = self.notes.iter().map(|note| (Level::NOTE, &note.message, &note.location));
        let help = self.help.iter().map(|help| (Level::HELP, help, &None));
        let mut elsewhere = Vec::new();
        for (level, text, location) in notes.chain(help) {
            let text = printable(text);
            match location {
                Some(at) => elsewhere.push(level.secondary_title(text).element(quote(at))),
                None if self.location.is_some() => main = main.element(level.message(text)),
                // With no quote there is no margin for it to hang from.
                None => elsewhere.push(Group::with_title(level.secondary_title(text))),
            }
        }
        let groups: Vec<_> = std::iter::once(main).chain(elsewhere).collect();
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        // Groups that are rendered together are joined by a margin.
        let together = if self.location.is_some() { groups.len() } else { 1 };
        let text = Vec::from_iter(groups.chunks(together).map(|groups| renderer.render(groups)))
            .join("\n");
        let noted = self.notes.iter().filter_map(|note| note.location.as_ref());
        self.location.as_deref().into_iter().chain(noted).fold(text, with_true_column)
    }

    /// One line, `FILE:LINE:COL: error: MESSAGE`.
    pub fn short(&self) -> String {
        let place = match &self.location {
            Some(at) => format!("{}:{}:{}", at.file, at.line, at.column),
            None => "seaway".to_owned(),
        };
        printable(&format!("{place}: {}: {}", self.severity.name(), self.message))
    }

    /// One line of JSON.
    pub fn json(&self) -> String {
        let notes: Vec<_> =
            self.notes.iter().map(|note| placed(&note.message, note.location.as_ref())).collect();
        let mut object = placed(&self.message, self.location.as_deref());
        object["severity"] = json!(self.severity.name());
        object["help"] = json!(self.help);
        object["notes"] = json!(notes);
        object.to_string()
    }
}

fn quote(location: &Location) -> Snippet<'_, Annotation<'_>> {
    Snippet::source(&location.quote)
        .path(&location.file)
        .line_start(location.line as usize)
        .annotation(AnnotationKind::Primary.span(location.marked.clone()))
}

/// The renderer counts columns in the quote, which of a very long line is only a part.
fn with_true_column(text: String, at: &Location) -> String {
    let counted = at.quote[..at.marked.start].chars().count() as u32 + 1;
    let [shown, meant] = [counted, at.column].map(|column| format!(":{}:{column}\n", at.line));
    text.replacen(&shown, &meant, 1)
}

fn placed(message: &str, location: Option<&Location>) -> Value {
    json!({
        "message": message,
        "file": location.map(|at| &at.file),
        "line": location.map(|at| at.line),
        "column": location.map(|at| at.column),
    })
}

/// Escapes control characters, so that a user's text cannot break a line or drive a terminal.
fn printable(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            result.extend(character.escape_default());
        } else {
            result.push(character);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, SourceFile, Span};

    fn sample() -> Diagnostic {
        let file = SourceFile::new("a.smp", "int x;\nint x;\n");
        Diagnostic::error("Redefining name 'x'")
            .at(file.locate(Span::new(11, 12)))
            .with_help("choose another name")
    }

    #[test]
    fn a_place_far_along_a_line_keeps_its_column() {
        let text = "x ".repeat(5000);
        let place = SourceFile::new("long", &text).locate(Span::new(9000, 9001));
        for colour in [false, true] {
            let shown = Diagnostic::error("here").at(place.clone()).human(colour);
            assert!(shown.contains("long:1:9001\n"), "{shown}");
        }
    }

    #[test]
    fn human_form_points_at_the_place() {
        let expected = "\
error: Redefining name 'x'
 --> a.smp:2:5
  |
2 | int x;
  |     ^
  |
  = help: choose another name";
        assert_eq!(sample().human(false), expected);
    }

    #[test]
    fn human_form_has_no_margin_without_a_place() {
        let error = Diagnostic::error("no target").with_note("why", None).with_help("name one");
        assert_eq!(error.human(false), "error: no target\nnote: why\nhelp: name one");
    }

    #[test]
    fn json_form_carries_the_place_and_the_help() {
        let value: serde_json::Value = serde_json::from_str(&sample().json()).unwrap();
        assert_eq!((&value["line"], &value["column"]), (&2.into(), &5.into()));
        assert_eq!(value["help"], "choose another name");
    }

    #[test]
    fn short_form_stays_on_one_line() {
        assert_eq!(Diagnostic::error("a\nb").short(), "seaway: error: a\\nb");
    }
}
