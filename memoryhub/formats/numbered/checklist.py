"""The steps that end a numbered session."""

import re
from collections.abc import Callable, Iterable, Sequence

from memoryhub.core.layout import AGENTS_FOLDER
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.base import Files
from memoryhub.formats.checklist import Checklist, State, Step, check_written
from memoryhub.formats.common import REFERENCE
from memoryhub.formats.kinds import SessionLabel
from memoryhub.formats.mentions import find_mention
from memoryhub.formats.numbered.kinds import HANDOFF, HISTORY, INDEX, TASKS
from memoryhub.formats.numbered.ledgers.model import LedgerEntry
from memoryhub.formats.numbered.sessions import LiveSessions

Reader = Callable[[str], Sequence[str]]

_COVERAGE_FILE = re.compile(rf"{re.escape(AGENTS_FOLDER)}/test[_-]coverage[^/]*", re.IGNORECASE)
_FINISHED = re.compile(r"termin|fini|done|complet|closed|cl.tur|✅", re.IGNORECASE)
_LEDGERS = {HISTORY: "SESSIONS_HISTORY", INDEX: "INDEX", TASKS: "COMPLETED_TASKS_ARCHIVE"}
_SUFFIX_ORDER = {"bis": "b", "ter": "c", "quater": "d"}


def check_steps(files: Files) -> Checklist | None:
    live, read = LiveSessions(files), files.lines
    labels = [*live.labels.values()]
    labels += (
        SessionLabel(e.number, e.suffix, e.label) for entries in live.entries.values() for e in entries
    )
    if not (labels or files.of(HANDOFF, TASKS)):
        return None

    latest = max(labels, key=_rank, default=SessionLabel(1, "", "001"))
    own_files = [path for path, label in live.labels.items() if _is(label, latest)]
    history, index, tasks = (
        _check_ledger(name, {path: live.entries[path] for path in files.of(kind)}, latest)
        for kind, name in _LEDGERS.items()
    )
    steps = [
        check_written("Session file", own_files, files, f"{AGENTS_FOLDER}/sessions/{latest.written}-*"),
        _check_handoff(files.of(HANDOFF), read, latest),
        history,
        index if index.state is State.DONE else _status_line(files.of(INDEX), read, latest) or index,
        _check_coverage(list(filter(_COVERAGE_FILE.fullmatch, files.of(REFERENCE))), read, latest),
        tasks,
    ]
    return Checklist(latest.written, steps)


def _rank(label: SessionLabel | LedgerEntry) -> tuple[int, str]:
    return label.number, _SUFFIX_ORDER.get(label.suffix, label.suffix)


def _is(label: SessionLabel | LedgerEntry, latest: SessionLabel) -> bool:
    return _rank(label) == _rank(latest)


def _check_ledger(name: str, ledgers: dict[str, list[LedgerEntry]], latest: SessionLabel) -> Step:
    for path, entries in ledgers.items():
        if entry := next((entry for entry in entries if _is(entry, latest)), None):
            return Step(name, State.DONE, f"{path}:{entry.start}")
    if not ledgers:
        return Step(name, State.MISSING, "there is no such file")
    return Step(name, State.MISSING, f"no entry for session {latest.written} in {' or '.join(ledgers)}")


def _status_line(paths: Iterable[str], read: Reader, latest: SessionLabel) -> Step | None:
    """Find a status line that says that the latest session is finished.

    Some procedures keep INDEX current with a line such as `_Session terminée_ : 075`, and add no row.
    """
    says_finished = re.compile(
        r"\W*(?:session (?:termin.e|completed)|derni.re session|last session) ?: ?"
        rf"0*{latest.number}{latest.suffix}\b",
        re.IGNORECASE,
    )
    for path in paths:
        for number, line in enumerate(read(path), 1):
            if says_finished.match(strip_markup(line)):
                return Step("INDEX", State.DONE, f"{path}:{number}, a status line; it has no entry")
    return None


def _check_handoff(paths: list[str], read: Reader, latest: SessionLabel) -> Step:
    name, following = "PROMPT_REPRISE", str(latest.number + 1).zfill(len(latest.written) - len(latest.suffix))
    if current := [path for path in paths if _hands_over(read(path), latest.number)]:
        behind = "".join(f"; {path} is behind" for path in paths if path not in current)
        return Step(name, State.DONE, current[0] + behind)
    if not paths:
        return Step(name, State.MISSING, "there is no such file")
    return Step(name, State.MISSING, f"{' and '.join(paths)}: not written for session {following}")


def _hands_over(lines: Sequence[str], number: int) -> bool:
    """Tell whether a brief hands over to a session after this one.

    An old brief may well plan further ahead, so the session in its title counts first.
    """
    texts = [strip_markup(line) for line in lines if line.strip()]
    if texts and (title := find_mention(texts[0])):
        if title.label.number > number:
            return True
        if title.label.number < number or not _FINISHED.search(title.after):
            return False
    announces = re.compile(
        rf"\b(?:session|mission|next|suivante)\W{{1,6}}(?:n[°o]\W?)?0*{number + 1}(?![\w/-])", re.IGNORECASE
    )
    return any(map(announces.search, texts))


def _check_coverage(paths: list[str], read: Reader, latest: SessionLabel) -> Step:
    name = "Test coverage"
    if not paths:
        return Step(name, State.SKIPPED, "this project keeps no such file")
    names_it = re.compile(rf"\bsession\W{{1,4}}(?:\d+[-–])?0*{latest.number}{latest.suffix}\b", re.IGNORECASE)
    starts_row = re.compile(rf"\| ?0*{latest.number}{latest.suffix} ?\|")
    for path in paths:
        in_session_table = False
        for number, text in enumerate(map(strip_markup, read(path)), 1):
            if names_it.search(text) or (in_session_table and starts_row.match(text)):
                return Step(name, State.DONE, f"{path}:{number}")
            if text.strip():
                in_session_table = text.startswith("|") and (
                    in_session_table or bool(re.match(r"\| ?session ?\|", text, re.IGNORECASE))
                )
    return Step(name, State.MISSING, f"{paths[0]} does not name session {latest.written}")
