import pytest

from memoryhub.core.found_items import read_items
from memoryhub.core.layout import Markup


def offered(text, markup=Markup.MARKDOWN):
    return [item.text for item in read_items(text.split("\n"), markup) if not item.problem]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Memory\n## Never do\n- Force-push\n## Git\n- Rebase", ["Never do: Force-push", "Git: Rebase"]),
        ("# Never do\n## In production\n- Drop a table", ["Never do: In production: Drop a table"]),
        ("## Facts\n- It rains", ["It rains"]),
        (
            "**Never**\n\n- Shout\n\nSwear\n\n**Always:**\n- Ask",
            ["Never: Shout", "Never: Swear", "Always: Ask"],
        ),
        (
            "Avoid these:\n\n- npm\n- yarn\n\nWe ship daily.",
            ["Avoid these: npm", "Avoid these: yarn", "We ship daily."],
        ),
        ("These are banned.\n- npm", ["These are banned.", "These are banned. npm"]),
        ("Never say:\n\n> It works for me", ["Never say: It works for me"]),
        ("- Never\n  - in CI\n    - retry\n  - guess\n- Ask", ["Never: in CI: retry", "Never: guess", "Ask"]),
        ("- Never:\n- shout\n- swear\n- Always:\n- ask", ["Never: shout", "Never: swear", "Always: ask"]),
        ("- Use pnpm\n\n  Except in CI.\n- Ask", ["Use pnpm: Except in CI.", "Ask"]),
        ("- Skip *test* and __init__, *as a rule*", ["Skip *test* and __init__, **as a rule**"]),
        ("- A line that\n  is wrapped", ["A line that is wrapped"]),
        ("## Release\n1. Tag\n2. Push", ["Release: 1. Tag", "Release: 2. Push"]),
        ("Never run:\n```sh\nrm -rf *\n```", ["Never run: `rm -rf *`"]),
        ("- Build with\n  ```\n  cd x\n  make\n  ```\n\n```\nls\n```", []),
        ("| Tool | Allowed |\n|---|---|\n| npm | no |", ["Tool: npm; Allowed: no"]),
        ("| npm | no |\n| pnpm | yes |", []),
        ("- [ ] Ask Ada\n  - about tabs\n- ~~Use tabs~~\n- See:", []),
        (
            r"- **Never** touch build/**/*.js, \_x or C:\.git",
            [r"**Never** touch build/**/*.js, _x or C:\.git"],
        ),
    ],
)
def test_an_item_keeps_what_gives_it_its_meaning_or_is_not_offered(text, expected):
    assert offered(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("= Memory\n\n== Never\n\n* In CI\n** retry\n* guess", ["Never: In CI: retry", "Never: guess"]),
        ("* Never\n- shout\n- swear\n* Ask", ["Never: shout", "Never: swear", "Ask"]),
        (".Banned\n* npm", ["Banned: npm"]),
        ("* Never run\n+\n[source,sh]\n----\nmake clean\n----\n* Ask", ["Never run: `make clean`", "Ask"]),
        ("|===\n|Tool |Allowed\n\n|npm |no\n|===", ["Tool: npm; Allowed: no"]),
        ("* *Never* run `rm *a*` _on its own_", ["**Never** run `rm *a*` **on its own**"]),
        ("* Skip `+*.js+` in C++", ["Skip `*.js` in C++"]),
    ],
)
def test_so_it_does_in_asciidoc(text, expected):
    assert offered(text, Markup.ASCIIDOC) == expected


def test_a_heading_that_names_a_kind_gives_the_kind():
    assert [item.kind for item in read_items(["## Decisions", "- Tabs"], Markup.MARKDOWN)] == ["decision"]
