# shellcheck shell=bash
# Regexes and grammars. Rakudo judges the trees, and a C compiler the libraries.

packages+=(rakudo)

grammar_setup() {
    cargo fmt --manifest-path examples/calculator/Cargo.toml --check
    cargo fmt --manifest-path bench/grammar/ahead/Cargo.toml --check
}

grammar_suites() {
    cargo test --quiet --manifest-path examples/calculator/Cargo.toml --target-dir target
    conformance grammar/nqp grammar/roast grammar/properties grammar/grammars grammar/perl
    conformance grammar/clusters grammar/graphemes grammar/reported
}
