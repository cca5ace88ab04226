"""`Regex` beside `re`, and what `re` has no word on."""

import copy
import mmap
import pickle
import re
from random import Random
from typing import Any

import pytest

import seaway
from seaway import Regex

PATTERNS = [
    *["", "a", "a*", "a*?", "|a", "a|", "a|ab", "x*", ".*", ".*?", "(?s).", "^", "$", "^a", "b$"],
    *[r"\b", r"\b|\w+", r"\w+", r"\w*", r"\s+", r"(\s*)", "(?<=a)", "(?<!a)b", "(?=a)", "(?m)$"],
    *["(a)|(b)", "(a)(b)?", "((a)(b))", "(a)()", "(a())", "(?:(a)|b)*", "(a|b)+?", r"(.)\1"],
    *["(?P<first>a+)(?P<rest>[^a]*)", "(?i)A+", "é+", "[^é]", "(😀)|.", "(a)?(?(1)b|é)", "(?m)^b"],
]
TEXTS = ["", "a", "ab", "aab ba", "\nb a\n", "éaé😀ab 中", "\ufeffab", "a\ud800b\udc00", "a\r\nb"]


def seen(found: Any) -> object:
    """All that a match has to tell."""
    return found and (
        [found.regs, found.span(), found.start(), found.end(), found.pos, found.endpos],
        [found.group(), found.groups(), found.groups("-"), found.groupdict(), found.string],
        [found.lastindex, found.lastgroup, repr(found).partition(" ")[2]],
    )


def searches(regex: Any, text: str | bytes, *window: int) -> object:
    return {
        "search": seen(regex.search(text, *window)),
        "match": seen(regex.match(text, *window)),
        "fullmatch": seen(regex.fullmatch(text, *window)),
        "finditer": [seen(found) for found in regex.finditer(text, *window)],
        "findall": regex.findall(text, *window),
    }


def edits(regex: Any, text: str, count: int) -> object:
    return {
        "plain": regex.subn("-", text, count=count),
        "template": regex.sub(r"<\g<0>\1>" if regex.groups else r"<\g<0>>", text, count=count),
        "function": regex.sub(lambda found: str(found.span()), text, count=count),
        "split": regex.split(text, maxsplit=count),
    }


@pytest.mark.parametrize("pattern", PATTERNS)
def test_as_re(pattern: str) -> None:
    ours, theirs = Regex(pattern, perl=True), re.compile(pattern)
    assert (ours.groups, ours.groupindex) == (theirs.groups, theirs.groupindex)
    for text in TEXTS:
        for window in [(), (1,), (-1, 2), (1, 4), (2, 2), (99,), (0, -1), (3, 99)]:
            assert searches(ours, text, *window) == searches(theirs, text, *window), (text, window)
        for count in [0, 1, 2, -1]:
            assert edits(ours, text, count) == edits(theirs, text, count), (text, count)


def random_pattern(random: Random, depth: int = 2) -> str:
    """No loop's body can be empty: there `re` keeps other groups than PCRE2 does."""

    def atom() -> str:
        if depth == 0 or random.random() < 0.6:
            return random.choice(["a", "b", "é", ".", r"\w", "[^a]", " "])
        return f"{random.choice(['(', '(?:'])}{random_pattern(random, depth - 1)})"

    def item() -> str:
        if random.random() < 0.15:
            return random.choice(["^", "$", r"\b", "(?=a)", "(?<!b)"])
        body = atom()
        loops = [] if re.fullmatch(".*[(|)?*^$]|.*\\\\b.*", body[1:]) else ["*", "+?", "{1,2}"]
        return body + random.choice(["", "", "?", "??", *loops])

    branches = ("".join(item() for _ in range(random.randrange(4))) for _ in range(2))
    return "|".join(branches) if random.random() < 0.4 else next(branches)


def test_random_patterns_as_re() -> None:
    random = Random(1)
    for _ in range(150):
        pattern = random_pattern(random)
        ours, theirs = Regex(pattern, perl=True), re.compile(pattern)
        for _ in range(8):
            text = "".join(random.choices("aabé ", k=random.randrange(7)))
            window = sorted(random.choices(range(8), k=random.randrange(3)))
            wanted = searches(theirs, text, *window), edits(theirs, text, 0)
            assert (searches(ours, text, *window), edits(ours, text, 0)) == wanted, (pattern, text)


@pytest.mark.parametrize("pattern", [r"(\w)\w*", "中|😀", "a*", r"(?<= )\w"])
@pytest.mark.parametrize("extra", ["", "\udfff"])
def test_long_texts_as_re(pattern: str, extra: str) -> None:
    text = "".join(Random(2).choices(["a", "é", "中", "😀", " ", " ", extra], k=24_000))
    ours, theirs = Regex(pattern, perl=True), re.compile(pattern)
    assert [it.regs for it in ours.finditer(text, 70, 23_000)] == [
        it.regs for it in theirs.finditer(text, 70, 23_000)
    ]
    assert edits(ours, text, 0) == edits(theirs, text, 0)
    for pos in range(len(text), 0, -97):
        assert seen(ours.search(text, pos)) == seen(theirs.search(text, pos))
        assert seen(ours.match(text, pos, pos + 3)) == seen(theirs.match(text, pos, pos + 3))


@pytest.mark.parametrize(
    "template", [r"\2\1", r"\g<x>\g<2>0", r"\a\b\f\n\r\t\v\\", r"\0\01\101\351\08", r"$1\-\é", ""]
)
def test_templates_as_re(template: str) -> None:
    pattern = "(?P<x>a)(b)?"
    ours, theirs = Regex(pattern, perl=True), re.compile(pattern)
    assert ours.sub(template, "ab é a") == theirs.sub(template, "ab é a")
    assert next(ours.finditer("a")).expand(template) == next(theirs.finditer("a")).expand(template)
    as_bytes = re.sub(pattern.encode(), template.encode(), b"ab \xff")
    assert ours.sub(template.encode(), b"ab \xff") == as_bytes


@pytest.mark.parametrize("template", ["\\", r"\2", r"\11", r"\g", r"\g<1", r"\g<>", r"\q", r"\400"])
def test_bad_templates(template: str) -> None:
    with pytest.raises(re.error):
        re.sub("(a)", template, "a")
    with pytest.raises(seaway.Error, match="bad template"):
        Regex("(a)").sub(template, "a")


def test_groups_that_do_not_exist() -> None:
    found = next(Regex("(a)").finditer("a"))
    group: Any
    for group in [2, -1, "x", 1.0, 1 << 70]:
        with pytest.raises(IndexError, match="no such group"):
            found.group(group)
    with pytest.raises(IndexError, match="unknown group name 'x'"):
        found.expand(r"\g<x>")


def test_rakus_notation() -> None:
    regex = Regex(r"$<key>=\w+ '=' (\d+)")
    found = regex.fullmatch("größe=80")
    assert found and found.group("key", 1) == ("größe", "80") and found.span(1) == (6, 8)
    assert regex.sub(r"\1:\g<key>", "a=1 b=2") == "1:a 2:b"
    assert Regex(".").findall("e\u0301\r\nx") == ["e\u0301", "\r\n", "x"]
    assert Regex("x*").split("e\u0301xa") == ["", "e\u0301", "", "a", ""]
    with pytest.warns(seaway.SourceWarning):
        Regex("hello world")


def test_a_match_may_be_less_than_was_taken() -> None:
    assert Regex(r"a\K", perl=True).sub("-", "aaba") == "a-a-ba-"
    assert Regex("a <( b )> c").split("abcabc") == ["a", "ca", "c"]
    assert Regex(")> a").sub("-", "aa") == "-a-a"


def test_no_pattern_without_backreferences_takes_exponential_time() -> None:
    regex, text = Regex("(?=aa)(a*)*b|", perl=True), "a" * 200
    assert regex.fullmatch(text) is None
    assert seen(regex.match(text)) == seen(re.match("(b)?", text))
    assert regex.sub("", text) == text


def test_buffers() -> None:
    regex, text = Regex(r"(\w+)=(\d)?", perl=True), b"a=1 \xff b="
    assert searches(regex, text) == searches(re.compile(regex.pattern.encode()), text)
    assert regex.findall(memoryview("é=1".encode())) == [("é".encode(), b"1")]
    growing = bytearray(text)
    found = regex.match(growing)
    assert found and found.group() == b"a=1"
    del growing[1:]
    assert found.groups() == (b"a", b"")
    with mmap.mmap(-1, len(text)) as mapped:
        mapped.write(text)
        found = regex.search(mapped, 3)
        assert found and found.span() == (6, 8)


def test_wrong_types() -> None:
    regex: Any = Regex("a")
    for string in [None, 1, ["a"], memoryview(b"abab")[::2]]:
        with pytest.raises(TypeError, match="a str or a bytes-like object|not contiguous"):
            regex.search(string)
    for arguments in [(b"x", "a"), ("x", b"a"), (lambda _: 1, "a"), (None, "a")]:
        with pytest.raises(TypeError):
            regex.sub(*arguments)


def test_a_function_may_use_the_same_pattern() -> None:
    regex = Regex(r"\((.*)\)", perl=True)

    def strip(found: seaway.Match[str]) -> str:
        return regex.sub(strip, found[1]) + "."

    assert regex.sub(strip, "(((a)))") == "a..."


def test_it_is_a_value() -> None:
    regex = Regex("^a$", perl=True, ignore_case=True, multi_line=True)
    assert regex.findall("A\na") == ["A", "a"]
    assert {regex, pickle.loads(pickle.dumps(regex)), eval(repr(regex))} == {regex}
    assert regex != Regex("^a$", perl=True)
    assert seen(copy.deepcopy(regex.search("a"))) == seen(re.search("a", "a"))


def test_a_bad_pattern_has_its_place() -> None:
    with pytest.raises(seaway.Error, match="closes nothing") as caught:
        Regex("éa)", perl=True)
    assert (caught.value.file, caught.value.line, caught.value.column) == ("<pattern>", 1, 3)


def test_a_subclass_of_str() -> None:
    class Odd(str):
        def __len__(self) -> int:
            return 1

    assert searches(Regex("a"), Odd("éa"), 1) == searches(re.compile("a"), Odd("éa"), 1)
