import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.core.errors import HubError
from memoryhub.tools.settings.jsonc import JsonDocument


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "new": 1\n}\n'),
        ('{"url": "http://a/*b*/"}', '{"url": "http://a/*b*/", "new": 1}'),
        ('{\n\t"a": 1.50 // why\n}', '{\n\t"a": 1.50, // why\n\t"new": 1\n}'),
        ('{\n    "a": [1,], /* , } */\n}', '{\n    "a": [1,], /* , } */\n    "new": 1,\n}'),
        ("// top\n{\n  // nothing yet\n}\n", '// top\n{\n  // nothing yet\n  "new": 1\n}\n'),
        ('{"new": 2, "new": null}', '{"new": 2, "new": 1}'),
    ],
)
def test_only_the_addition_changes(before, after):
    document = JsonDocument(before)
    document.set(["new"], 1)
    assert document.text == after


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1\n"b": 2}', "line 3"),
        ("[]", "top level"),
        ('{"a": 3}', "a should be an object"),
        ('{"a": {"b": "x"}}', "a.b should be a list"),
        ("[" * 100_000, "too deeply"),
    ],
    ids=range(5),
)
def test_what_cannot_be_added_to_is_named(text, cause):
    with pytest.raises(HubError, match=cause):
        JsonDocument(text).append(["a", "b"], 1)


texts = st.text('ab/*,]}"\\\n é', max_size=6)
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(texts, values, max_size=3), values, st.sampled_from([None, 0, 4, "\t"]))
def test_an_edit_means_what_it_should_and_only_inserts(data, value, indent):
    before = json.dumps(data, indent=indent)
    document = JsonDocument(before)
    document.append(["new", "list"], value)
    document.append(["new", "list"], value)
    assert json.loads(document.text) == data | {"new": {"list": [value, value]}}
    remaining = iter(document.text)
    assert all(character in remaining for character in before)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.dictionaries(texts, values, min_size=1, max_size=3), st.sampled_from([None, 0, 4]), st.integers(0, 2)
)
def test_a_removal_takes_that_value_alone(data, indent, which):
    key = list(data)[which % len(data)]
    document = JsonDocument(json.dumps(data, indent=indent))
    document.remove([key])
    assert json.loads(document.text) == {name: value for name, value in data.items() if name != key}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n  "a": 1,\n  "old": {"list": [2]}\n}', '{\n  "a": 1\n}'),
        ('{\n  "old": {"list": [2]},\n  "a": 1\n}', '{\n  "a": 1\n}'),
        ('{"a": 1, // why, then\n"old": {"list": [2]}}', '{"a": 1 // why, then\n}'),
        ('{"old": {"list": [2, 3,], "b": 4}}', '{"old": {"list": [ 3,], "b": 4}}'),
    ],
)
def test_a_removal_takes_what_it_empties_and_keeps_comments(before, after):
    document = JsonDocument(before)
    document.remove(["old", "list", 0])
    assert document.text == after
