"""Daily logs: a file or more for each day, which stay where their tools look for them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby
from typing import TYPE_CHECKING

from memoryhub.core.layout import NOTES_FOLDER, NOTES_PATH, Markup, Tier, lies_within, markup_of, stem_of
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.formats.base import Files, Format, SessionText, Stray
from memoryhub.formats.kinds import Kind, MemoryFile, Sessions
from memoryhub.formats.names import day_in_name

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material
    from memoryhub.formats.checklist import Checklist

LOG = Kind(
    "log",
    "Daily log",
    "Daily logs",
    load_order=7,
    sessions=Sessions.ONE,
    authority=3,
    grows=True,
    starts_project=True,
)

_SHELF = re.compile(r"archived?|archives|old", re.IGNORECASE)
# Folders that only file the logs. Any other name says that its dated files are something else.
_FILING = re.compile(
    rf"{_SHELF.pattern}|{NOTES_FOLDER}|\.agents|memory|sessions|daily|days|logs?|journal|notes|[0-9w_.-]+",
    re.IGNORECASE,
)
_ONE_DAY = timedelta(days=1)


class DailyLogs(Format):
    kinds = (LOG,)
    folders = ("memory",)

    def classify(self, folders: Sequence[str], name: str) -> MemoryFile | None:
        match folders:
            case [".agents", "sessions" | "memory", *_]:
                return _log(name)
            case [".agents", folder] if folder == NOTES_FOLDER:
                return _log(name)
            case ["memory", *below] if markup_of(name) is not Markup.PLAIN:
                # `2026/03/13.md` or `2026-03/13.md`
                return _log(name) or (
                    _log("-".join([*below, name])) if name.partition(".")[0].isdigit() else None
                )
        return None

    def classify_sealed(self, wave: str, path: str) -> MemoryFile | None:
        return _log(path.rpartition("/")[2])

    def sessions(self, path: str, file: MemoryFile, lines: Sequence[str]) -> Iterator[SessionText]:
        from memoryhub.formats.facts import describe_session_file

        facts = replace(describe_session_file(path, lines), date=file.day)
        yield SessionText(str(file.day), str(file.day), 1, max(len(lines), 1), facts)

    def strays(self, files: Files) -> Iterator[Stray]:
        from memoryhub.formats.briefing.dating import is_future

        own = own_logs(files.found)
        newest = max((day for day in own.values() if not is_future(day, files.today)), default=None)
        newest = newest or max(own.values(), default=date.max)
        later = ((path, file) for path, file in files.found.items() if file.day and file.day > newest)
        for path, file in sorted(later):
            if file.kind is LOG and file.tier is not Tier.COLD:
                message = f"{path} is dated in the future, so it is not taken for the latest log"
                notice = Notice.about(NoticeKind.STRAY, path, message, "If that is a slip, rename it")
                yield Stray(str(file.day), notice if path in own else None)

    def brief(self, files: Files, material: "Material") -> None:
        from memoryhub.formats.briefing.days import compaction_of, open_in_logs, read_day
        from memoryhub.formats.briefing.text import BriefedText

        days, yesterday = own_logs(files.found), files.today - _ONE_DAY
        paths = material.logs = _newest_first(days, files.today)
        material.future.update(days.keys() - set(paths))
        logs: list[BriefedText] = []
        for day, of_day in groupby(paths, days.__getitem__):
            logs += (read := read_day(day, list(of_day), material))
            # After a pause, the last day of work stands in for yesterday, even once today has a first note.
            if read and day <= yesterday:
                break
        # Beside other sessions, logs are mere notes: those before yesterday come last, unless they are newer.
        others = max((text.day or yesterday for text in material.latest), default=date.min)
        recent = [log for log in logs if days[log.path] >= yesterday or days[log.path] > others]
        material.sessions[:] = [*recent, *material.sessions, *logs[len(recent) :]]
        told = [log for log in recent if not all(map(compaction_of, log.pieces))]
        material.latest[:0] = told[:1]
        material.tasks_in_sessions += open_in_logs(told)

    def check(self, files: Files) -> "Checklist | None":
        from memoryhub.formats.checklist import Checklist, check_written

        # One note does not commit a project to a log for every day.
        days = own_logs(files.found)
        if all(lies_within(path, [NOTES_PATH]) for path in days):
            return None
        folder = _newest_first(days, files.today)[0].rpartition("/")[0]
        todays = [path for path, day in days.items() if day == files.today]
        return Checklist(
            str(files.today), [check_written("Today's log", todays, files, f"{folder}/{files.today}.md")]
        )


def own_logs(found: Mapping[str, MemoryFile]) -> dict[str, date]:
    """Give the day of each of the agent's logs. Dated reports in folders below those are left out."""
    days = {path: file.day for path, file in sorted(found.items()) if file.day and not file.wave}
    folders = {path: path.rpartition("/")[0] for path in days}
    depths = {
        folder: sum(not _FILING.fullmatch(name) for name in folder.split("/") if name)
        for folder in set(folders.values())
    }
    top = min(depths.values(), default=0)
    return {path: day for path, day in days.items() if depths[folders[path]] == top}


def next_log(found: Mapping[str, MemoryFile], day: date) -> str | None:
    """Return that day's log, or else the path of a new one beside the newest."""
    logs = own_logs({path: file for path, file in found.items() if markup_of(path) is not Markup.PLAIN})
    paths = sorted(logs, key=lambda path: (len(path), path))
    # A day may also have files on one topic each, such as 2026-03-13-api.md.
    if own := [path for path in paths if logs[path] == day and stem_of(path)[-1].isdigit()]:
        return own[0]
    if not (newest := max(paths, key=logs.__getitem__, default=None)):
        return None
    renamed = {f"{logs[newest]:{form}}": f"{day:{form}}" for form in ("%Y", "%m", "%Y-%m", "%F")}
    folders = [renamed.get(name, name) for name in newest.split("/")[:-1] if not _SHELF.fullmatch(name)]
    return "/".join([*folders, f"{day}.{newest.rpartition('.')[2]}"])


def _log(name: str) -> MemoryFile | None:
    return MemoryFile(LOG, Tier.WARM, day=day) if (day := day_in_name(name)) else None


def _newest_first(days: Mapping[str, date], today: date) -> list[str]:
    from memoryhub.formats.briefing.dating import is_future

    paths = sorted(days, key=lambda path: (days[path], stem_of(path)), reverse=True)
    return [path for path in paths if not is_future(days[path], today)] or paths
