"""A demo project as a file in stories/ tells it, and the writes with which an agent would end each session.

A story has the `files` that the folder starts with, its `sessions`, and the `forms` in which every session
is recorded: a row, an entry, a file. Paths and forms take `$name` fields from the session. A session may
also have `writes` of its own, be followed by a rotation (`rotate`), or be the source of a memory `entry`.
Its `logbooks` are chosen at its first rotation.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from string import Template
from typing import Any

from django.utils.text import slugify

STORIES = Path(__file__).with_name("stories")


@dataclass(frozen=True)
class Step:
    """A session that has just been written to the folder."""

    at: datetime
    path: str
    ends_with_rotation: bool
    entry: dict[str, Any] | None


@dataclass(frozen=True)
class Story:
    name: str
    data: dict[str, Any]

    @property
    def policy(self) -> dict[str, int]:
        return dict(self.data.get("policy", {}))

    def play(self, root: Path, now: datetime) -> Iterator[Step]:
        """Write the story to a folder, one more session each time that the iterator is advanced."""
        sessions = self.data["sessions"]
        moments = [now - timedelta(days=session["days_ago"]) for session in sessions]
        goals = [*(session["title"] for session in sessions[1:]), self.data.get("next", "")]
        common = {"period": f"{moments[0]:%Y-%m}"}
        [notes_path] = [Template(form["path"]) for form in self.data["forms"] if "$notes" in form["text"]]
        write_files(root, self.data["files"], common)
        for number, (session, at, goal) in enumerate(zip(sessions, moments, goals, strict=True), 1):
            fields = {
                **common,
                **session,
                "number": f"{number:03}",
                "date": at.date(),
                "slug": slugify(session["title"].replace("'", " ")),
                "done": "\n".join(f"{self.data['bullet']} {task}" for task in session.get("done", [])),
                "next_number": f"{number + 1:03}",
                "next": goal,
            }
            for form in self.data["forms"]:
                _fill_form(root, form, fields)
            write_files(root, session.get("writes", {}), fields)
            yield Step(at, notes_path.substitute(fields), session.get("rotate", False), session.get("entry"))


def read_stories() -> list[Story]:
    return [
        Story(file.stem, tomllib.loads(file.read_text("utf-8"))) for file in sorted(STORIES.glob("*.toml"))
    ]


def _fill_form(root: Path, form: dict[str, Any], fields: dict[str, Any]) -> None:
    """Fill in a form's template, and write it.

    The text goes at the end of its file, unless it is to `replace` it or go `under` a line.
    """
    file = root / Template(form["path"]).substitute(fields)
    text = Template(form["text"]).substitute(fields)
    existing = file.read_text("utf-8") if file.exists() and not form.get("replace") else ""
    if under := form.get("under"):
        _write(file, existing.replace(f"{under}\n", f"{under}\n{text}", 1))
    else:
        _write(file, existing + text)


def write_files(root: Path, files: dict[str, str], fields: dict[str, Any]) -> None:
    for path, text in files.items():
        _write(root / Template(path).substitute(fields), text)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
