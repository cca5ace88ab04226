"""Grammars, their trees and their actions."""

import gc
import json
import pickle
from pathlib import Path
from typing import Any

import pytest

import seaway
from seaway import Grammar, Node

ROOT = Path(__file__).parents[2]
JSON = Grammar.from_file(ROOT / "bench/grammar/json.raku")
PAIRS = Grammar(
    r"""grammar Pairs {
        rule  TOP       { <key-value>* % ',' }
        rule  key-value { <key=.word> [ (<[=:]>) <word> ]? }
        token word      { <-[,=:\s]>+ }
    }"""
)


def test_captures_have_the_shape_of_their_rule() -> None:
    root = PAIRS.parse("a = 1, b")
    first, second = root["key-value"]
    assert (root.rule, first.rule, first[0].rule) == ("TOP", "key-value", None)
    assert [first["key"].text, first[0].text, str(first["word"])] == ["a", "=", "1"]
    assert second["word"] is None and "word" not in second and "key" in second
    assert second.keys() == [0, "key", "word"]
    assert list(root) == root.children == root.all("key-value") == [first, second]
    assert root.get("key-value") in {first} and root.get("other") is None
    assert PAIRS.parse("")["key-value"] == []
    with pytest.raises(KeyError, match="other"):
        root["other"]


@pytest.mark.parametrize("word", ["é😀", "\ud800x", "e\u0301", "plain"])
def test_offsets_index_the_text(word: str) -> None:
    text = "\ufeff" + ",\n".join(f"{word}{n}={word}" for n in range(300))
    pairs = PAIRS.parse(text).children
    for node in reversed([child for pair in pairs for child in pair]):
        assert text[slice(*node.span())] == node.text
    assert (pairs[-1]["word"].line, pairs[-1]["word"].column) == (300, len(word) + 5)


def test_a_node_outlives_its_root_its_text_and_its_grammar() -> None:
    node = Grammar(r"grammar G { token TOP { (\d)+ } }").parse(str(12345))[0][2]
    gc.collect()
    assert repr(node) == "<seaway.Node group; span=(2, 3), text='3'>"


class Json:
    def value_object(self, _: Node, members: list[Any]) -> object:
        return dict(members)

    def value(self, node: Node, values: list[Any]) -> object:
        return values if node.rule == "value:sym<array>" else json.loads(node.text)

    def string(self, node: Node, _: list[Any]) -> object:
        return json.loads(node.text)


def test_actions_build_a_value() -> None:
    value: object = {"é": [1, -2.5, True, None, [], {}], "b": {"c": ["\n"]}}
    text = json.dumps(value, ensure_ascii=False)
    assert JSON.parse(text, Json()) == value == JSON.parse(text).fold(Json())


def test_a_rule_without_an_action() -> None:
    assert PAIRS.parse("a = 1, b", actions=object()) == [["a", "=", "1"], "b"]
    assert PAIRS.parse("b", actions=object()) == ["b"]


def test_an_action_may_raise() -> None:
    class Refusing:
        def key_value(self, node: Node, _: list[Any]) -> None:
            raise LookupError(node.text)

    with pytest.raises(LookupError, match="^a$"):
        PAIRS.parse("a, b", Refusing())


def test_depth_does_not_strain_the_stack() -> None:
    class Depth:
        def value(self, _: Node, values: list[int]) -> int:
            return 1 + sum(values)

    assert JSON.parse("[" * 20_000 + "]" * 20_000, Depth()) == 20_000
    with pytest.raises(seaway.LimitError, match="nests too deeply"):
        JSON.parse("[" * 30_000_000)


def test_a_failed_parse_has_its_place() -> None:
    with pytest.raises(seaway.ParseError, match="expected ',' or ']'") as caught:
        JSON.parse('["é",\n "😀" 2]')
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert (error.line, error.column, error.offset) == (2, 6, 11)
        assert (error.expected, error.rules[0]) == (["','", "']'"], "TOP")


def test_a_bad_grammar_has_its_place() -> None:
    with pytest.raises(seaway.Error) as caught:
        Grammar("grammar G {\n token TOP { a ** }\n}", name="g.raku")
    assert (caught.value.file, caught.value.line) == ("g.raku", 2)
    with pytest.warns(seaway.SourceWarning, match="unknown rule"):
        grammar = Grammar("grammar G { token TOP { <lost> } }")
    with pytest.raises(seaway.Error, match="unknown rule"):
        grammar.parse("")
    with pytest.raises(FileNotFoundError):
        Grammar.from_file("missing.raku")


def test_a_rule_and_a_parent_are_chosen(tmp_path: Path) -> None:
    (tmp_path / "Base.rakumod").write_text(r"grammar Base { token digits { \d+ } }")
    source = "grammar A is Base { }; grammar B { }"
    grammar = Grammar(source, rule="digits", grammar="A", include=[tmp_path])
    assert pickle.loads(pickle.dumps(grammar)).parse("12").rule == "digits"
