//! Characters of several code points.

use seaway::grammar::{Grammar, Options, Regex};

fn matches<'t>(regex: &Regex, text: &'t str) -> Vec<&'t str> {
    regex.find_iter(text).map(|tree| tree.unwrap().root().as_str()).collect()
}

#[test]
fn patterns_take_whole_clusters() {
    let family = "👩\u{200d}👩\u{200d}👧";
    let cases: [(&str, &str, &[&str]); 13] = [
        (r"\w+", "नमस्ते दुनिया", &["नमस्ते", "दुनिया"]),
        (".", family, &[family]),
        (".", "🇩🇰🇫🇮", &["🇩🇰", "🇫🇮"]),
        ("e", "e\u{301}e", &["e"]),
        ("é", "e\u{301} é", &["e\u{301}", "é"]),
        (r"e \x301", "é e", &["é"]),
        (r"a q \x301 b", "aq\u{301}b", &["aq\u{301}b"]),
        ("<[a..z]>", "q\u{301}x", &["x"]),
        ("<-[a..z]>", "q\u{301}x", &["q\u{301}"]),
        (":m q", "q\u{301}", &["q\u{301}"]),
        ("(.) $0", "e\u{301}é", &["e\u{301}é"]),
        ("한", "\u{1112}\u{1161}\u{11ab}", &["\u{1112}\u{1161}\u{11ab}"]),
        ("','", ",\u{301}", &[","]),
    ];
    for (pattern, text, expected) in cases {
        assert_eq!(matches(&Regex::new(pattern).unwrap(), text), expected, "{pattern}");
    }
}

#[test]
fn a_cluster_far_into_a_text_is_seen() {
    let text = "a ".repeat(100_000) + "e\u{301} e";
    let spans: Vec<_> = Regex::new("e").unwrap().spans(&text).map(Result::unwrap).collect();
    assert_eq!(spans, [const { 200_004..200_005 }]);
}

#[test]
fn a_cluster_that_a_class_lists_is_found_in_a_long_text() {
    let text = "x ".repeat(1000) + "q\u{301}a";
    assert_eq!(matches(&Regex::new("<[b q\u{301}]> a").unwrap(), &text), ["q\u{301}a"]);
}

#[test]
fn perls_notation_reads_code_points() {
    let regex = Regex::with_options(".", &Options::default().perl(true)).unwrap();
    assert_eq!(matches(&regex, "e\u{301}"), ["e", "\u{301}"]);
}

#[test]
fn a_mark_after_a_quote_is_data() {
    assert!(Grammar::new(super::JSON).unwrap().parse("[\"\u{301}\", \"q\u{301}\"]").is_ok());
}
