//! Answers that are easy to get wrong in silence. Those of matches are Rakudo's.

use seaway::grammar::{Grammar, MatchError, Regex};

/// The text of the first match, `-` for none, or why there is no answer.
fn first(pattern: &str, text: &str) -> String {
    match Regex::new(pattern).map(|regex| regex.find(text)) {
        Ok(Ok(found)) => found.map_or("-", |tree| tree.root().as_str()).to_owned(),
        Ok(Err(MatchError::Failed(_))) => "dies".to_owned(),
        _ => "refused".to_owned(),
    }
}

#[test]
fn assertions_read_numbers() {
    let long = "9".repeat(200);
    let cases: [(&str, [&[&str]; 4]); 23] = [
        // Those that it accepts, rejects, dies of and refuses.
        ("0 <= $0 <= 255", [&["0", "255"], &["999", "-1"], &[], &[]]),
        (
            "$0 < 256",
            [
                &["255.9", "0xff", "0b11", "2_5_5", " 12 ", "−3", "١٢", "1e2", "2.5e-1", ".5"],
                &["18446744073709551617", "256.0", "0x100", "0o400", "٣٠٠", "1e3"],
                &["abc", "12abc", "2__5", "25_", "5.", "1.2.3", "-"],
                &["1/2", ":16<f>", "Inf", "0x1.8", &long],
            ],
        ),
        (
            "$0 <= 18446744073709551615",
            [&["18446744073709551615"], &["18446744073709551616"], &[], &[]],
        ),
        ("$0 == 2.50", [&["2.5", "25e-1"], &["2"], &[], &[]]),
        ("$0.Int == -4", [&["-4.9", "-4e0"], &["-5"], &[], &[]]),
        ("$0 + 0.1 == 0.3", [&["0.2"], &["0.21"], &[], &["0.2e0"]]),
        ("+$0", [&["7"], &["0", "0.0"], &[], &[]]),
        ("$0", [&["0"], &[], &[], &[]]),
        ("$0 eq 'x' || $0 < 3", [&["x", "2"], &["3"], &["y"], &[]]),
        ("$0 eq True", [&["True"], &["1"], &[], &[]]),
        ("($0 || 5) == 1", [&[], &[], &[], &["1"]]),
        ("$0 ~~ 1..12", [&["1", "12", "4.5"], &["0", "100", "x"], &[], &[]]),
        ("$0 !~~ (0^..^3)", [&["0", "3"], &["2"], &[], &[]]),
        ("$0 ~~ 'a'..'z'", [&[], &[], &[], &["b"]]),
        ("1 + $0 * 2 == 7", [&["3"], &["4"], &[], &["1.5", "2000000000000000000"]]),
        ("$0 % -3 == -1", [&["2", "-1"], &["1"], &[], &[]]),
        ("12 %% $0", [&["4"], &["5"], &["0"], &[]]),
        ("$0.chars > 1 ?? $0 eq 'no' !! $0 < 5", [&["no", "4"], &["5", "44"], &["x"], &[]]),
        ("$0 - 1 ~ '!' eq '-10!'", [&["-9"], &["11"], &[], &[]]),
        ("$0 < ($1 // Inf) && ($1 // 3) < $0", [&["4"], &["3"], &[], &[]]),
        ("$0.uc eq 'SSÉ-'", [&["ßé-", "sSÉ-"], &["sé-"], &[], &[]]),
        ("$0.lc eq 'σας σ'", [&["ΣΑΣ Σ"], &["σασ σ"], &[], &[]]),
        ("--$0 == 1", [&[], &[], &[], &["1"]]),
    ];
    for (code, [accepted, rejected, deadly, refused]) in cases {
        let answer = |text| first(&format!("^ (.+) $ <?{{ {code} }}>"), text);
        for text in accepted {
            assert_eq!(answer(text), *text, "{code}");
        }
        for (texts, expected) in [(rejected, "-"), (deadly, "dies"), (refused, "refused")] {
            for text in texts {
                assert_eq!(answer(text), expected, "{code} on {text}");
            }
        }
    }
}

#[test]
fn patterns_find_what_rakudo_does() {
    for (pattern, text, expected) in [
        (":r ^ [ x || b*? ] a", "bba", "bba"),
        (":r ^ [ b*? || x ] a", "bba", "-"),
        (":r ^ [ b || bb+? ] a", "bbba", "-"),
        (":r ^ a+ % [ x || b*? ]", "abba", "abba"),
        (r"^ (\d)+ $ <?{ $0 == 3 }>", "777", "777"),
        (r"(\d)+ <?{ $0.elems == 2 }>", "777", "77"),
        (r"(\d)+ <?{ $0 eq '12' }>", "12", "-"),
        (r"(\d+)+ % ',' <?{ $0 eq '1 22' }>", "1,22", "1,22"),
        (r#":i ^ (\w+) '=' {} "$0" $"#, "Maß=MASS", "Maß=MASS"),
        (r#":i ^ (\w+) '=' {} "$0" $"#, "MASS=maß", "MASS=maß"),
        (r#":i ^ (\w+) '=' {} "$0""#, "MAS=maß", "-"),
        (r#":i (\w) {} "$0""#, "qQ\u{301} E\u{301}é", "E\u{301}é"),
        (":i (a) $0", "aA", "-"),
        ("<:Age<6.0>>+", "a₹€", "₹"),
        (r"<[a\_]>+", "a_b", "a_"),
        (r":my $seen; a { $seen = False } <?{ $seen }>", "a", "-"),
        (r"\w {} x | '' \w", "fx", "fx"),
        (r"\w {} a | [ \w | a c ]", "aa", "aa"),
        (r"\w {} a | [ \w | [a] c ]", "aa", "a"),
        ("[ x? || a || aab ] ** 0..2 <?before b || $>", "aab", "aab"),
        (":i strasse", "Straße", "Straße"),
        (":i straße", "STRASSE", "STRASSE"),
        (":i < off office o >", "Oﬃce", "Oﬃce"),
        (r"\d{3}", "123", "refused"),
        (r"^ (\d)+ ':' (\d)+ $ <?{ @$0 + @$1 ≤ 3 }>", "12:3", "12:3"),
        (r"^ (\d)+ ':' (\d)+ $ <?{ @$0 + @$1 ≤ 3 }>", "12:34", "-"),
        (r"(\d+) <?{ $0 < 2 ** 16 }>", "65536", "6553"),
        (r"(\d+) <?{ $0 < 2 ** 64 }>", "18446744073709551616", "1844674407370955161"),
        (r"(\d) { $0 < 5 or die 'big' }", "4", "4"),
        (r"(\d) { $0 < 5 or die 'big' }", "5", "dies"),
        (r"(\d) { $0 < 5 or X::AdHoc.new.throw }", "4", "4"),
        (r"(\d) { $0 > 4 && X::AdHoc.new.throw }", "4", "4"),
        (r"(\d) { $0 > 4 && X::AdHoc.new.throw }", "5", "dies"),
        (r"(\d) { $0 < 5 or $0 > 7 and die 'big' }", "4", "refused"),
        (r"(\d) { $0 < 5 ?? 1 !! X::AdHoc.new.throw }", "4", "refused"),
        ("<:Cn>", "\u{10940}", "-"),
    ] {
        assert_eq!(first(pattern, text), expected, "{pattern}");
    }
}

#[test]
fn habits_from_perl_are_shown_the_raku_spelling() {
    let help = |pattern| match Regex::new(pattern) {
        Ok(regex) => regex.warnings().first().map(|warning| warning.help().unwrap().to_owned()),
        Err(error) => error.diagnostics()[0].help().map(str::to_owned),
    };
    for (pattern, spelling) in [
        (r"\d{3}", r"`\d ** 3`"),
        ("a{2,}", "`a ** 2..*`"),
        ("hello world", "`'hello world'`"),
        ("[a-z]+", "`<[a..z]>`"),
        ("[^a]", "`<-[a]>`"),
        ("gr[ae]y", "`<[ae]>`"),
        ("issue#1", "`'#'`"),
    ] {
        assert!(help(pattern).unwrap().contains(spelling), "{pattern}");
    }
    for pattern in ["[ab]+", r"\d foo", ":s hello world", "a ** 10 bc", "a # why\n b"] {
        assert_eq!(help(pattern), None, "{pattern}");
    }
}

#[test]
fn names_mean_what_they_do_in_raku() {
    let parses = |source, text| Grammar::new(source).unwrap().parse(text).is_ok();
    let hidden = r"my token w { \d }; grammar G { token TOP { <w> <.w> }; token w { <[a..z]> } }";
    assert!(parses(hidden, "1a") && !parses(hidden, "aa"));
    let proto = r#"grammar G { token TOP { <v> <v:sym<b>> }; proto token v {*}
        token v:sym("a") { <sym> }; token v:sym("b") { <sym> } }"#;
    assert!(parses(proto, "ab") && !parses(proto, "aa"));
    let dotted = "grammar G { proto token TOP {*}; token TOP:sym<a> { <.sym> } }";
    assert!(Grammar::new(dotted).unwrap().parse("a").unwrap().root().get("sym").is_some());
    assert!(parses("grammar G { token TOP { <commit> }; token commit { c } }", "c"));
    let own = Grammar::new("grammar G { token TOP { a }; method parse($t) { callwith($t) } }");
    assert!(own.unwrap().warnings()[0].message().contains("method parse"));
}

#[test]
fn a_candidates_prefix_runs_through_its_own_proto() {
    // So many candidates would pass the limit on states, if each one's prefix held them all.
    for count in [0, 1000] {
        let others = (0..count).map(|at| format!("token p:sym<a{at}> {{ 'a{at}(' <p> ')' }}\n"));
        let source = format!(
            r"grammar G {{ token TOP {{ <p> .* }}; proto token p {{*}}; {}
                token p:sym<name> {{ <[a..z]> \d* }}; token p:sym<pair> {{ '-' . }}
                token p:sym<minus> {{ '-' <p> }} }}",
            String::from_iter(others)
        );
        let grammar = Grammar::new(&source).unwrap();
        for (text, candidate) in [("-b12", "minus"), ("-b", "pair")] {
            let tree = grammar.parse(text).unwrap();
            assert_eq!(tree.root().get("p").unwrap().rule(), Some(&*format!("p:sym<{candidate}>")));
        }
    }
}

#[test]
fn a_ladder_of_operators_is_ranked_whatever_its_height() {
    for shape in ["<NEXT> [ OP <NEXT> ]*", "<NEXT> [ OP <NEXT> ]?", "[ <NEXT> OP ]* <NEXT>"] {
        let levels = (0..25).map(|level| {
            let body = shape.replace("NEXT", &format!("e{}", level + 1));
            format!("token e{level} {{ {} }}\n", body.replace("OP", &format!("'o{level}:'")))
        });
        let source = format!(
            r"grammar G {{ regex TOP {{ [ $<short>=[ <.e0> ] | $<long>=[ <e0> ';' ] ] .* }}
                {} token e25 {{ \d }} }}",
            String::from_iter(levels)
        );
        let grammar = Grammar::new(&source).unwrap();
        for (text, branch) in [("1o3:2o20:3;", "long"), ("1o3:2o20:3!;", "short")] {
            assert!(grammar.parse(text).unwrap().root().get(branch).is_some(), "{shape}");
        }
    }
}
