//! `seaway match` and `seaway parse`.

use super::{JSON, folder, seaway};

fn parse(arguments: &[&str], input: &[u8]) -> (i32, String, String) {
    let folder =
        folder(&[("json.raku", JSON.as_bytes()), ("good.json", b"[true]"), ("bad.json", b"[tru]")]);
    seaway(&folder, &[&["parse", "json.raku"], arguments].concat(), input)
}

#[test]
fn matches_print_as_json_with_offsets_in_code_points() {
    let arguments =
        ["match", "--all", "--format=json", r#"(x)? ('"') $<n>=\d*"#, "--text", "é\"1 \""];
    let (status, output, _) = seaway(".", &arguments, "");
    assert_eq!(status, 0);
    insta::assert_snapshot!(output);
    assert_eq!(seaway(".", &["match", "b"], "a"), (1, String::new(), String::new()));
}

#[test]
fn a_tree_prints_as_an_outline() {
    insta::assert_snapshot!(parse(&[], b"{\"a\": [1,\n null]}").1);
}

#[test]
fn a_failed_parse_says_where_and_why() {
    let (status, output, errors) = parse(&["--trace"], b"[1 x]");
    assert_eq!((status, &*output), (1, ""));
    insta::assert_snapshot!(errors);
}

#[test]
fn every_file_is_parsed_and_the_worst_status_is_kept() {
    let (status, output, errors) = parse(&["bad.json", "good.json", "--message-format=short"], b"");
    assert_eq!((status, output.lines().next()), (1, Some("good.json:")));
    assert!(errors.starts_with("bad.json:1:2: error: expected"), "{errors}");
    assert_eq!(parse(&["missing.json", "bad.json"], b"").0, 2);
    assert_eq!(
        parse(&["--rule", "number", "--format=none"], b"1.5"),
        (0, String::new(), String::new())
    );
}

#[test]
fn several_files_give_a_line_of_json_each() {
    insta::assert_snapshot!(parse(&["bad.json", "good.json", "--format=json"], b"").1);
}

#[test]
fn text_that_is_not_utf8_is_refused_with_the_offset() {
    for (status, _, errors) in
        [parse(&[], b"[\"a\xff\"]"), seaway(".", &["match", "a"], b"abc\xe9")]
    {
        assert_eq!(status, 2);
        assert!(errors.contains("is not UTF-8") && errors.contains("offset 3"), "{errors}");
    }
}

#[test]
fn utf16_with_a_mark_reads_as_utf8_does() {
    let text = "[\"é😀\"]";
    let expected = parse(&["--format=json"], text.as_bytes());
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
        assert_eq!(parse(&["--format=json"], &wide), expected);
        assert_eq!(seaway(".", &["match", "é ."], wide).1, "｢é😀｣\n");
    }
}

#[test]
fn a_limit_has_its_own_status() {
    let (status, _, errors) = parse(&[], &[b'['; 10_000_000]);
    assert_eq!(status, 3);
    assert!(errors.contains("nests too deeply"), "{errors}");
}
