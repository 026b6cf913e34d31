"""What is published reads as it was typed, and reads back as the same entry."""

import random
import re
import subprocess
from html import unescape
from importlib import import_module

import pytest
from markdown_it import MarkdownIt

from memoryhub.core.layout import Markup
from memoryhub.core.markup.render_inline import render_inline
from memoryhub.core.memory_block import find_block, items_inside, write_block
from memoryhub.core.memory_items import fingerprint, one_line, read_text, write_item
from memoryhub.core.statements.parts import as_html
from memoryhub.core.text import read_lines, sha256
from memoryhub.folders.memory_export import Item, Publication, plan_file
from tests.support.programs import require_program

MARKUPS = [Markup.MARKDOWN, Markup.ASCIIDOC]
SIGNS = [
    *"\\@<>{}[]()*_+~#^&$|!:;'\"-.=/",
    *("__", "++", "--", "word", "b1", "é", "build/**/*.js", "__init__.py", "*.tmp", "&amp;", "{set:a}"),
    *("pass:[x]", "C++", "->", "...", "(C)", "<!--", "<b>", r"C:\dir", r"\.js", "~/x", "$HOME", "::"),
    *("footnote:[a]", "[[x]]"),
]
TAGS = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")


def typed_and_shown(chance):
    """Make up a statement, and what a reader should show of it, with code and bold in angle quotes."""

    def signs():
        # Without what would be bold or a link.
        text = "".join(chance.choices(SIGNS, k=chance.randint(1, 4)))
        return text.replace("](", "]x(").replace("**", "x**x")

    words = [("Say", "Say")]
    for _ in range(chance.randint(1, 5)):
        text = signs()
        code = (f"`{text} x`", f"‹code›{text} x‹/code›")
        special = [code, code, ("**so**", "‹strong›so‹/strong›"), ("``a`b``", "‹code›a`b‹/code›")]
        words.append(chance.choice(special) if chance.random() < 0.35 else (text, text))
    words += [("`@x", "`@x")] * (chance.random() < 0.2)
    return tuple(" ".join(side) for side in zip(*words, strict=True))


def made_up(seed):
    chance = random.Random(seed)
    return [typed_and_shown(chance) for _ in range(400)]


def seen_in(html):
    """Any tag but a link's shows, and so fails a comparison. A curled apostrophe is still one."""
    tagged = re.sub(r"<(/?\w+)[^>]*>", r"‹\1›", re.sub(r"</?a\b[^>]*>", "", html))
    return unescape(tagged).replace("’", "'")


@pytest.mark.parametrize("seed", range(3))
def test_markdown_and_our_own_pages_show_what_was_typed(seed):
    reader = MarkdownIt().enable("strikethrough")
    for typed, shown in made_up(seed):
        assert seen_in(as_html(typed)) == shown
        assert seen_in(reader.renderInline(write_item("rule", typed, Markup.MARKDOWN)[8:])) == shown
        for markup in MARKUPS:
            written = write_item("rule", typed, markup)[8:]
            assert seen_in(render_inline(written, asciidoc=markup is Markup.ASCIIDOC)) == shown


def test_asciidoctor_shows_what_was_typed():
    typed, shown = zip(*made_up(0), strict=True)
    block = write_block(
        [write_item("rule", text, Markup.ASCIIDOC) for text in typed], "ours", Markup.ASCIIDOC
    )
    command = [require_program("asciidoctor"), "--embedded", "--out-file", "-", "-"]
    html = subprocess.run(
        command, input="\n".join(block).encode(), capture_output=True, check=True, timeout=60
    )
    assert tuple(map(seen_in, re.findall(r"<p>Rule: (.*?)</p>", html.stdout.decode()))) == shown


@pytest.mark.parametrize("markup", MARKUPS)
@pytest.mark.parametrize("seed", range(3))
def test_a_block_reads_back_as_its_entries(seed, markup):
    typed = [text for text, _ in made_up(seed)]
    lines = [write_item("rule", text, markup) for text in typed]
    assert [item.text for item in items_inside(write_block(lines, "ours", markup), markup)] == typed
    assert list(map(fingerprint, lines)) == list(map(fingerprint, typed))


@pytest.mark.parametrize(
    ("typed", "markdown", "asciidoc"),
    [
        ("Run `a_b --x` as [told](https://e.org/a_b), in C++ on ~/x: **now**", None, None),
        ("Skip build/**/*.js", r"Skip build/\*\*/\*.js", "Skip ++build/**/*.js++"),
        ("Rate it A++++", None, "Rate it A" + "{plus}" * 4),
        ("Keep `__init__.py`", None, "Keep `++__init__.py++`"),
        ("See https://e.org/_a_/b.", "See <https://e.org/_a_/b>.", "See ++https://e.org/_a_/b.++"),
        ("Not ![x](https://e.org/x.png)", r"Not ![x]\(https://e.org/x.png)", None),
    ],
)
def test_agents_get_no_escape_that_is_not_needed(typed, markdown, asciidoc):
    assert [write_item("rule", typed, markup)[8:] for markup in MARKUPS] == [
        markdown or typed,
        asciidoc or typed,
    ]


# Prettier 3 with `--prose-wrap always`, on the block of FORMATTED_ENTRIES.
FORMATTED_ENTRIES = [
    "Skip *.tmp and *.bak, keep __init__.py empty, and never build anything outside of build/**/*.js",
    "Compute a * b with ``mul`` as [told](https://e.org/a_b), **always**",
]
FORMATTED = r"""<!-- memoryhub:begin format=1 hub=ours hash=cc9b9df2e8f985b5 -->

Curated in memoryhub. Write your own notes outside this block.

- Rule: Skip \*.tmp and \*.bak, keep \_\_init\_\_.py empty, and never build
  anything outside of build/\*\*/\*.js
- Rule: Compute a * b with `mul` as [told](https://e.org/a_b), **always**

<!-- memoryhub:end -->
"""


@pytest.mark.parametrize(
    "before",
    [FORMATTED, FORMATTED.replace("\n- ", "\n*   "), FORMATTED.replace("a * b", r"a \* b")],
    ids=["wrapped", "other bullets", "other escapes"],
)
def test_a_formatted_block_is_still_ours_and_is_not_written_back(before):
    def plan(content, *texts):
        items = [Item(number, "rule", text) for number, text in enumerate(texts)]
        return plan_file("MEMORY.md", content.encode(), items, Publication("ours", items, 200, 20_000))

    same = plan(before, *FORMATTED_ENTRIES)
    assert (same.hold, same.changes) == (None, False)
    assert b"Shut the door" in plan(before, *FORMATTED_ENTRIES, "Shut the door").after
    read = [item.text for item in items_inside(read_lines(before.encode()), Markup.MARKDOWN)]
    assert list(map(fingerprint, read)) == list(map(fingerprint, FORMATTED_ENTRIES))
    assert find_block(before.replace("empty", "full").splitlines()).is_edited


def test_no_formatter_hides_text_in_a_line_and_a_lost_escape_is_put_back():
    items = [Item(1, "rule", "Ask @ada")]
    publication = Publication("ours", items, 200, 20_000)
    written = plan_file("MEMORY.md", None, items, publication).after
    assert find_block(written.decode().replace("Ask", f"Ask{TAGS}").splitlines()).is_edited
    assert plan_file("MEMORY.md", written.replace(b"\\@", b"@"), items, publication).after == written


@pytest.mark.parametrize(
    ("stored", "markup", "typed"),
    [
        (r"Run \`x\` as [told](u), not \@a or \<b>", Markup.MARKDOWN, "Run `x` as [told](u), not @a or <b>"),
        (r"Skip *.a, __b__, \.c and \\host\\\@d", Markup.MARKDOWN, r"Skip *.a, __b__, \.c and \\host\@d"),
        (r"Set `\{a}` and \{b}, \@c, *d* \+++", Markup.ASCIIDOC, "Set `{a}` and {b}, @c, *d* +++"),
    ],
)
def test_a_line_as_the_first_release_wrote_it_is_read_as_typed(stored, markup, typed):
    assert read_text(stored, markup) == typed


DIFFERENT = [
    ("git branch -D", "git branch -d"),
    ("Set `CI`", "Set `ci`"),
    ("Read README.md", "Read readme.md"),
    ("Press G", "Press g"),
    ("Send userId", "Send userid"),
    ("Delete *.log", "Delete .log"),
    ("Call _save", "Call save"),
    (r"Match \d", "Match d"),
    ("Run git add .", "Run git add"),
    ("Pass [a]", "Pass a"),
    ("~~Use tabs~~", "Use tabs"),
]
SAME = [
    ("Use RS256.", "use  rs256"),
    ("Never use `npm`", "- Rule: **NEVER** use npm!"),
    ("Use tabs", "- Use tabs"),
    ("Use tabs", f"Use{TAGS} ta\u200bbs"),
]
NEEDED = [
    "👩\u200d💻 🏳\ufe0f\u200d🌈 👍🏽 ❤\ufe0f 1\ufe0f\u20e3",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "می\u200cخواهم क्\u200dष 葛\U000e0100 שלום\u200f",
]
HIDDEN = [
    TAGS,
    "\u200b",
    "\u2060\u2062",
    "\xad",
    "\u200d\u200c",
    "\ufe01\ufe0f",
    "\U000e0101",
    "\u3164",
    "\u200e",
]


@pytest.mark.parametrize(("one", "other"), DIFFERENT + SAME)
def test_statements_are_the_same_only_if_they_say_the_same(one, other):
    assert (fingerprint(one) == fingerprint(other)) == ((one, other) in SAME)


@pytest.mark.parametrize("hidden", HIDDEN)
def test_what_cannot_be_seen_is_removed(hidden):
    assert one_line(f"a{hidden}b {hidden}") == "ab"


@pytest.mark.parametrize("text", NEEDED)
def test_what_scripts_and_emoji_need_stays_but_carries_nothing_more(text):
    assert one_line(text) == one_line(f"{text}{TAGS}\u200d\u200d") == text


def test_the_migration_hashes_stored_wordings_as_new_ones_are():
    exact = import_module("memoryhub.distill.migrations.0006_exact_fingerprints").exact
    for text in [*(text for pair in DIFFERENT + SAME for text in pair), *NEEDED, *dict(made_up(0))]:
        assert sha256(exact(text).encode()) == fingerprint(text), text
