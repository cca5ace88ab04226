# shellcheck shell=bash
# Regexes and grammars. Rakudo judges the trees, and a C compiler the libraries.

packages+=(rakudo)

grammar_suites() {
    conformance grammar/nqp grammar/roast grammar/properties grammar/grammars grammar/perl
    conformance grammar/clusters grammar/graphemes grammar/reported
}
