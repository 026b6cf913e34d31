"""Reads a checkpoint's sections from the shapes in which agents send them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from memoryhub.agents.mcp.repair import as_text, parsed
from memoryhub.core.errors import UsageError
from memoryhub.core.markup.blocks import BlockKind, scan_passage
from memoryhub.core.text import fold_name, name_as_words
from memoryhub.formats.working.topics import Topic, topic_of

_SHAPE = 'Send each text under its name: {"sections": {"task": "Add login", "pending": "- [ ] Test it"}}.'
_TITLE_KEYS = {"title", "name", "heading", "section"}
_TEXT_KEYS = {"text", "content", "body", "items", "value"}
# Besides the topics. Any other name beside `sections` may be a misspelt or an invented option.
_USUAL_TITLES = {"task", "currenttask", "goal", "context", "notes", "progress", "status", "summary"}
_ITEM_KINDS = {BlockKind.PARAGRAPH, BlockKind.LIST_ITEM, BlockKind.BLANK, BlockKind.CAPTION}
_LINE_END_IN_ITEM = re.compile(r"\n(?=.)")


def with_sections(given: dict[str, Any]) -> dict[str, Any]:
    """Gather the sections, wherever they were given, into one mapping of titles to texts."""
    rest = {name: value for name, value in given.items() if name not in ("sections", "append")}
    options = {"append": given["append"]} if "append" in given else {}
    pairs = list(_pairs(given.get("sections", {})))
    if single := _titled(rest):
        pairs.append(single)
    else:
        for name, value in rest.items():
            if _is_title(name):
                pairs.append((name, value))
            elif value is not None:
                raise UsageError(f"Nothing was saved: {name[:50]!r} is not an argument. {_SHAPE}")

    sections: dict[str, str | None] = {}
    for title, value in pairs:
        if title == "append" and str(value).casefold() in ("true", "false"):
            if str(options.setdefault("append", value)).casefold() != str(value).casefold():
                raise UsageError("`append` was given twice. Send it once, beside `sections`.")
        elif value is None:
            sections.setdefault(title, None)
        else:
            sections[title] = "\n".join(filter(None, [sections.get(title), _body(title, value)]))
    if all(text is None for text in sections.values()):
        raise UsageError(f"A checkpoint needs at least one section. {_SHAPE}")
    return {"sections": sections, **options}


def _is_title(name: str) -> bool:
    return fold_name(name) in _USUAL_TITLES or topic_of(name_as_words(name)) is not Topic.OTHER


def _pairs(sections: Any) -> Iterator[tuple[str, Any]]:
    match parsed(sections):
        case dict(mapping):
            single = _titled(mapping)
            yield from [single] if single else mapping.items()
        case list(several):
            for one in several:
                yield from _pairs(one)
        case str(document):
            yield from _under_headings(document)
        case _:
            raise UsageError(f"Nothing was saved. {_SHAPE}")


def _titled(mapping: Mapping[str, Any]) -> tuple[str, Any] | None:
    """Read an object such as {"title": ..., "text": ...} as one section."""
    titles = [value for name, value in mapping.items() if fold_name(name) in _TITLE_KEYS]
    texts = [value for name, value in mapping.items() if fold_name(name) in _TEXT_KEYS]
    if not (titles and texts):
        return None
    if len(mapping) > 2 or not isinstance(titles[0], str):
        raise UsageError(f"Nothing was saved: a section has one title and one text, and no more. {_SHAPE}")
    return titles[0], texts[0]


def _under_headings(document: str) -> Iterator[tuple[str, str]]:
    """Cut a text that starts with a section's heading into its sections."""
    lines = document.strip().split("\n")
    headings = [block for block in scan_passage(document.strip()) if block.kind is BlockKind.HEADING]
    if not headings or headings[0].start > 1 or (headings[0].level == 1 and not _is_title(headings[0].text)):
        raise UsageError(f"Nothing was saved: `sections` is neither JSON nor text under headings. {_SHAPE}")
    tops = [block for block in headings if block.level <= headings[0].level]
    for heading, end in zip(tops, [*(block.start - 1 for block in tops[1:]), len(lines)], strict=True):
        yield heading.text, "\n".join(lines[heading.end : end])


def _body(title: str, value: Any) -> str:
    match parsed(value):
        case dict(mapping) if len(mapping) == 1 and fold_name(next(iter(mapping))) in _TEXT_KEYS:
            return _body(title, *mapping.values())
        case list(items) if all(isinstance(item, str) for item in items):
            return _as_list(items)
    if not isinstance(text := as_text(value), str):
        raise UsageError(f"Nothing was saved: {title[:50]!r} must be text or a list of texts. {_SHAPE}")
    return text


def _as_list(items: list[str]) -> str:
    """Give each item a bullet, unless the items are lines that have their own markup."""
    kinds = [scan_passage(item)[0].kind for item in items]
    if not _ITEM_KINDS.issuperset(kinds):
        return "\n".join(items)
    return "\n".join(
        item if kind is BlockKind.LIST_ITEM else "- " + _LINE_END_IN_ITEM.sub("\n  ", item.strip())
        for item, kind in zip(items, kinds, strict=True)
        if item.strip()
    )
