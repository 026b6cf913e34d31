import re
from collections import Counter
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.core.markup.render import outline, render_document
from memoryhub.core.text import read_lines
from tests.samples import SAMPLES, needs_samples

VOID_TAGS = {"br", "hr", "input"}
TAGS = {*VOID_TAGS, "h2", "h3", "h4", "h5", "h6", "p", "div", "span", "blockquote", "pre", "code", "a"}
TAGS |= {"strong", "em", "del", "ul", "ol", "li", "dl", "dt", "dd"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
ATTRIBUTES = {"class", "id", "data-lines", "href", "rel", "tabindex", "value"}
ATTRIBUTES |= {"type", "disabled", "checked", "aria-label"}
WORD = re.compile(r"[^\W_]+")
# `2+|`, `.1+^.^|` and `a|` are punctuation, although they hold a digit or a letter.
CELL_PREFIX = re.compile(r"(?<!\S)(?:\d?(?:\.\d)?[+*])?[<^>]?(?:\.[<^>])?[adehlmsv]?(?=\|)")


class Reading(HTMLParser):
    """What a reader sees, and on which lines. Fails on anything but balanced, harmless HTML."""

    def __init__(self, html):
        super().__init__()
        self.open, self.words, self.places = [], Counter(), []
        self.feed(html)
        self.close()
        assert self.open == []

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag in TAGS
        assert set(attrs) <= ATTRIBUTES
        assert attrs.get("href", "https://").lower().startswith(("http://", "https://", "mailto:"))
        self.words.update(WORD.findall(attrs.get("value", "") + (" x X" if "checked" in attrs else "")))
        if tag not in VOID_TAGS:
            self.open.append((tag, attrs.get("data-lines")))

    def handle_endtag(self, tag):
        assert self.open.pop()[0] == tag

    def handle_data(self, data):
        if words := WORD.findall(data):
            self.words.update(words)
            span = next(span for _, span in reversed(self.open) if span)
            self.places.append((words, *map(int, span.split("-"))))


def assert_faithful(path, lines, start=1, end=None):
    reading = Reading(render_document(path, lines, start, end))
    written = Counter(WORD.findall(CELL_PREFIX.sub("", "\n".join(lines[start - 1 : end]))))
    assert written - reading.words == {}, path
    if end is None:
        for words, first, last in reading.places:
            source = "\n".join(lines[first - 1 : last])
            assert all(word in source for word in words), (path, first, last)


def render(text, path="notes.md", *bounds):
    """Without line numbers and layout, which have tests of their own."""
    html = render_document(path, text.split("\n"), *bounds, anchors=False)
    return re.sub(r' (data-lines|tabindex|rel)="[^"]*"|\n', "", html)


@needs_samples
def test_every_word_of_every_sample_is_shown_on_its_own_lines():
    files = [file for file in SAMPLES.rglob("*") if file.is_file()]
    assert len(files) > 500
    for file in files:
        assert_faithful(str(file), read_lines(file.read_bytes()))


PIECES = [
    *("\n", "\n", "\n", "\n\n", " ", " ", "    ", "\t", "mot", "été", "用户", "42", "007", "snake_case"),
    *("# ", "== ", "* ", "** ", "- ", ". ", "1. ", "075. ", "[x] ", "[ ] ", "> ", "+", " +", "\\", "//"),
    *("|", "| ", "|===", "|---|", " 240+|", "```", "```py x", "----", "....", "++++", "////", "====", "____"),
    *("--", "---", "[NOTE]", "[!TIP]", "NOTE: ", "[source,sh]", ":key: ", "[[id]]", "term:: ", ".Title"),
    *("*", "**", "_", "__", "~~", "`", "++", "[", "]", "(", ")", "![", "](", "<<", ">>", ",", '"', "&amp;"),
    *("link:", "image::", "include::", "pass:", "https://example.org/a", "javascript:"),
    *("<script>", "<img src=y>", "<!--", "-->"),
]


@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=60), st.sampled_from(["a.adoc", "a.md", "a.log"]), st.data()
)
def test_any_text_gives_harmless_html_with_all_its_words(pieces, path, data):
    lines = "".join(pieces).split("\n")
    assert_faithful(path, lines)
    start = data.draw(st.integers(1, len(lines)))
    assert_faithful(path, lines, start, data.draw(st.integers(start, len(lines))))


@pytest.mark.parametrize(
    ("path", "text", "html"),
    [
        ("a.md", "*a* **b** ~~c~~ `*d*`", "<em>a</em> <strong>b</strong> <del>c</del> <code>*d*</code>"),
        ("a.adoc", "*a* _b_ `+{c}+`", "<strong>a</strong> <em>b</em> <code>{c}</code>"),
        ("a.md", "**a `b` _c_**", "<strong>a <code>b</code> <em>c</em></strong>"),
        (
            "a.md",
            "MAX_HOT_LINES, __init__.py, 2 * 3 * 4, *.py",
            "MAX_HOT_LINES, __init__.py, 2 * 3 * 4, *.py",
        ),
        ("a.adoc", "C++ and C++, a++_++b", "C++ and C++, a_b"),
        (
            "a.md",
            "(see https://example.org/a_b).",
            '(see <a href="https://example.org/a_b">https://example.org/a_b</a>).',
        ),
        (
            "a.md",
            "[docs](https://example.org)",
            '<a href="https://example.org">docs</a> <span class="doc-target">https://example.org</span>',
        ),
        ("a.adoc", "link:AGENT.adoc[rules]", 'rules <span class="doc-target">link:AGENT.adoc</span>'),
        ("a.md", "[tides.md](tides.md)", 'tides.md <span class="doc-target">tides.md</span>'),
        ("a.adoc", "<<tides,tides>>", 'tides <span class="doc-target">tides</span>'),
        ("a.md", "[go](javascript:alert(1))", 'go <span class="doc-target">javascript:alert(1)</span>'),
        (
            "a.md",
            "![map](https://example.org/m)",
            '<span class="doc-image">map <span class="doc-target">https://example.org/m</span></span>',
        ),
        ("a.md", "<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
        ("a.adoc", "include::secrets.adoc[] pass:[<b>]", "include::secrets.adoc[] pass:[&lt;b&gt;]"),
        ("a.adoc", "one +\ntwo", "one<br>two"),
        ("a.md", f"{'long ' * 14}line\nwrapped", f"{'long ' * 14}line wrapped"),
        (
            "a.md",
            f"{'long ' * 14}line\n**Status**: done",
            f"{'long ' * 14}line<br><strong>Status</strong>: done",
        ),
    ],
)
def test_inline_markup(path, text, html):
    assert render(text, path) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    ("path", "text", "html"),
    [
        ("a.md", "- a\n  - b\n\n- c", "<ul><li>a<ul><li>b</li></ul></li><li>c</li></ul>"),
        (
            "a.adoc",
            ". a\n* b\n** c\n. d",
            "<ol><li>a<ul><li>b<ul><li>c</li></ul></li></ul></li><li>d</li></ol>",
        ),
        ("a.md", "3. a\n\n   more\n\nafter", '<ol><li value="3">a<p>more</p></li></ol><p>after</p>'),
        ("a.adoc", "* a\n+\nmore\n* b", "<ul><li>a<p>more</p></li><li>b</li></ul>"),
        (
            "a.md",
            "- [x] a",
            '<ul><li class="doc-task doc-done">'
            '<input type="checkbox" disabled checked aria-label="Done"> a</li></ul>',
        ),
        (
            "a.adoc",
            "Hot:: always\nCold::\n  never",
            "<dl><dt>Hot</dt><dd>always</dd><dt>Cold</dt><dd>never</dd></dl>",
        ),
        ("a.md", "> a\n> > b", "<blockquote><p>a</p><blockquote><p>b</p></blockquote></blockquote>"),
        ("a.adoc", "____\na\n____", "<blockquote><p>a</p></blockquote>"),
        ("a.md", "---\ntitle: a\n---", '<div class="doc-meta">---title: a---</div>'),
        (
            "a.adoc",
            "[source,sh]\n----\n*a*\n----",
            '<div class="doc-code"><div class="doc-language">source · sh</div>'
            "<pre><code><span>*a*</span></code></pre></div>",
        ),
        (
            "a.adoc",
            "++++\n<b>\n++++",
            '<div class="doc-code"><pre><code><span>&lt;b&gt;</span></code></pre></div>',
        ),
        ("a.log", "# *a*", '<pre class="doc-plain"><span># *a*</span></pre>'),
    ],
)
def test_blocks(path, text, html):
    assert render(text, path) == html


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.adoc", "TIP: a"),
        ("a.adoc", "[TIP]\na"),
        ("a.adoc", "[TIP]\n====\na\n===="),
        ("a.md", "> [!TIP]\n> a"),
    ],
)
def test_admonitions(path, text):
    assert (
        render(text, path)
        == '<div class="doc-admonition doc-tip"><div class="doc-label">TIP</div><p>a</p></div>'
    )


TABLE = "|===\n| # | Topic\n| 1 | one\n| 2 | two | extra\n|===\n\n| 3 | stranded"


def test_a_broken_table_keeps_its_extra_cells_and_stranded_rows():
    html = render(TABLE, "a.adoc")
    assert "<thead><tr><th>#</th> <th>Topic</th></tr></thead>" in html
    assert "<td>two</td> <td>extra</td>" in html
    assert "<table><tbody><tr><td>3</td> <td>stranded</td></tr>" in html


def test_one_row_comes_with_its_header_and_cites_only_its_own_line():
    html = render_document("a.adoc", TABLE.split("\n"), 3, 3)
    assert re.findall(r"<t[hd]>(.*?)</t", html) == ["#", "Topic", "1", "one"]
    assert set(re.findall(r'data-lines="(.*?)"', html)) == {"3-3"}


def test_a_range_inside_code_is_code():
    assert "<code><span># two</span></code>" in render("```\none\n# two\nthree\n```", "a.md", 3, 3)


def test_items_and_quoted_blocks_carry_their_lines_in_the_file():
    html = render_document("a.md", ["- a", "  wrapped", "- b", "", "> c", ">", "> d"])
    assert re.findall(r'<(\w+) data-lines="(.*?)"', html) == [
        ("li", "1-2"),
        ("li", "3-3"),
        ("blockquote", "5-7"),
        ("p", "5-5"),
        ("p", "7-7"),
    ]


def test_the_outline_names_the_headings_and_skips_no_level():
    lines = ["== **One**", "==== Two", "----", "== code", "----", "== Three"]
    headings = outline("a.adoc", lines)
    assert [(heading.level, heading.text) for heading in headings] == [(1, "One"), (2, "Two"), (1, "Three")]
    shown = re.findall(r'<h(\d) id="(.*?)"', render_document("a.adoc", lines))
    assert shown == [(str(heading.level + 1), heading.id) for heading in headings]


@pytest.mark.parametrize("lines", [[">" * 5000 + " deep"], [" " * 2 * n + "- deep" for n in range(1200)]])
def test_deep_nesting_does_not_overflow(lines):
    assert_faithful("a.md", lines)


def test_nothing_to_show_is_an_empty_string():
    assert render_document("a.md", []) == render_document("a.log", ["a"], 5, 9) == ""
