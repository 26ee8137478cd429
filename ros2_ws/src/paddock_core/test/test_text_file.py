"""A text means the same, and is refused in the same words, whichever parser takes it."""

import re
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from paddock_core import text_file
from paddock_core.errors import InputError
from paddock_core.text_file import parse_yaml, read_text

PIECES = [
    *"a1:-,[]{}\"'#?|>\\%@`~=!+é😀\0\t\r\n \ufeff\x85\u2028\ud800",
    *(": ", "- ", "? ", " #", "\n  ", "\r\n", "---", "...", "<<", "&a", "*a", "010", "1:30", ".5"),
    *("\\u00e9", "\\ud800", "%YAML 1.1", "2025-01-01", "null", "yes"),
]


def outcome(text):
    try:
        return repr(parse_yaml(text))
    except InputError as error:
        return f"refused: {error}"


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("a:\t1")
@example("a: >#\n b")
@example("[a?b]")
@example("a: 1\n\ufeffb: 2")
@example("%YAML 1.1#\n--- a")
@example('"\\ud800"')
def test_libyaml_changes_no_value_and_no_refusal(text):
    with patch.object(text_file, "_DISPUTED", re.compile("")):
        without_libyaml = outcome(text)
    assert outcome(text) == without_libyaml


def test_an_ordinary_file_needs_only_libyaml_and_keeps_its_numbers_and_dates():
    text = "# 5% | more\nwhen: 2025-01-01\nlap: 1:30\nids: [010, 2.5]\nwhy: 'done: 8 of 8'\n"
    with patch.object(text_file, "_StrictLoader", None):
        read = parse_yaml(text)
    assert read == {"when": "2025-01-01", "lap": "1:30", "ids": [10, 2.5], "why": "done: 8 of 8"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "nested more than 32 deep"),
        ("a: &x 1\nb: *x", r"line 2: the alias \*x"),
        ("a: 1\na: 2", "'a' is given twice"),
        ("é: [1\nb: 2", "line 2, column 2: not valid YAML: expected ',' or ']', but got ':'"),
    ],
    ids=["deep", "alias", "repeated", "syntax"],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_yaml(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_with_a_byte_order_mark_reads_as_one_without(tmp_path, encoding):
    (file := tmp_path / "file").write_bytes("\ufeffangle: 5°".encode(encoding))
    assert read_text(file) == "angle: 5°"
