"""How `rotate`, `sync` and `export` print what the job did."""

import os
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from memoryhub.core.notices import Severity, name_some
from memoryhub.core.text import count
from memoryhub.formats.plan import Fate, OutlineItem
from memoryhub.management.base import HubCommand
from memoryhub.rotation.result import Result

if TYPE_CHECKING:
    from memoryhub.folders.conversations import Gathered

# Where `serve` answers, unless it is told otherwise.
LOCAL_ADDRESS = "http://127.0.0.1:8000"
_FATES = {Fate.STANDS: "standing", Fate.STAYS: "stays", Fate.LEAVES: "leaves"}
_TITLE_CHARACTERS = 44


def named_paths(names: Iterable[str]) -> set[Path]:
    return {Path(os.path.realpath(os.path.expanduser(name))) for name in names if "\0" not in name}


def name_of(result: Result) -> str:
    if not result.slug:
        return str(result.root)
    return result.slug if result.is_primary else f"{result.slug} ({result.root})"


def print_diff(command: HubCommand, result: Result) -> None:
    if diff := result.diff:
        # The paths in a diff are the same in every project.
        command.say("\n".join([f"# {name_of(result)}, in {result.root}", *diff, "\n"]))
    # Last, so that a long diff does not push it off the screen.
    for logbook, plan in result.plans.items():
        if plan.outline:
            command.say(
                "\n".join([f"How {logbook} was read:", *map(_describe_stretch, plan.stretches()), ""])
            )


def _describe_stretch(items: Sequence[OutlineItem]) -> str:
    first, last = items[0], items[-1]
    titles = [item.title[:_TITLE_CHARACTERS] for item in items]
    if first.fate is Fate.STANDS:
        what = name_some([title or "(no heading)" for title in titles])
    else:
        what = f"{count(len(items), 'entry', 'entries')}: {' … '.join(titles[:1] + titles[1:][-1:])}"
    lines = f"lines {first.start}-{last.end}"
    return f"  {_FATES[first.fate]:<9}{lines:<17} {what}" + (f" ({first.held_by})" if first.held_by else "")


def review_reminder(due_on: date, slug: str, hub: str) -> str:
    return f"a review has been due since {due_on}: {hub}/review/?{urlencode({'project': slug})}"


def print_aftermath(command: HubCommand, name: str, result: Result, *, in_full: bool, hub: str) -> None:
    """Print exports, commits, notices and the error. Unless `in_full`, only the notices that are new."""
    for path in result.chosen:
        command.say(f"{name}: `rotate` in cron now keeps {path} small. The project's Settings can stop that")
    for sealing in result.sealings:
        if sealing.logbook and result.rotated:
            query = urlencode({"project": result.slug, "wave": sealing.wave})
            boxes = count(sealing.open_tasks, "unticked checkbox", "unticked checkboxes")
            what = f"what left, with its {boxes}" if sealing.open_tasks else "what left"
            command.say(f"{name}: review {what}: {hub}/review/?{query}")
    for path in result.exported:
        command.say(f"{name}: exported memory to {path}")
    for commit in result.commits:
        command.say(f"{name}: committed {commit}")
    if result.review_due_on and (in_full or result.reminds_of_review):
        command.say(f"{name}: {review_reminder(result.review_due_on, result.slug or '', hub)}")
    for notice in result.notices if in_full else result.news:
        if notice.severity is Severity.NOTE:
            command.say(f"{name}: {notice}")
        else:
            command.warn(f"{name}: warning: {notice}")
    if result.error:
        command.warn(f"{name}: error: {result.error}")


def print_gathered(command: HubCommand, name: str, gathered: "Gathered", *, in_full: bool) -> None:
    """Tell what came of keeping conversations. Cron hears only of a failure, or of a problem that is new."""
    if in_full and not gathered.has_failed:
        command.say(f"{name}: {gathered}")
    for problem in gathered.problems if in_full or gathered.has_failed else gathered.news:
        command.warn(f"{name}: conversations: {problem}")
