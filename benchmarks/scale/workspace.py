"""Six projects, grown one session a day and rotated on the way, as a team that uses the hub has them."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import repeat
from pathlib import Path

from benchmarks.scale.prose import Prose
from memoryhub.core.checksums import wave_digest
from memoryhub.core.text import sha256
from memoryhub.formats.numbered.rotation.planner import plan_rotation
from memoryhub.formats.plan import Surroundings
from memoryhub.formats.policy import Policy

LEDGER_PROJECT, LOG_PROJECT = "atlas", "ember"
# Sessions. Fewer are written sooner than processes start.
_PARALLEL_FROM = 100


@dataclass(frozen=True)
class _Markup:
    extension: str
    heading: str
    fence: str
    table_head: str
    row_end: str
    table_end: str


_COLUMNS = "| # | Date | Type | Subject | Score"
_ASCIIDOC = _Markup("adoc", "=", "----", f"|===\n{_COLUMNS}\n", "\n", "|===\n")
_MARKDOWN = _Markup("md", "#", "```", f"{_COLUMNS} |\n|---|---|---|---|---|\n", " |\n", "")


class Project:
    """Its text depends on the seed alone, and its dates on `first_day`."""

    def __init__(self, root: Path, markup: _Markup, seed: int, first_day: date) -> None:
        self.root, self.markup, self.first_day = root, markup, first_day
        self.prose = Prose(f"{seed} {root.name}")
        self.sessions = 0

    def add_session(self) -> None:
        raise NotImplementedError

    def _next_day(self) -> date:
        self.sessions += 1
        self.prose.change_subject()
        return self.first_day + timedelta(days=self.sessions - 1)

    def _heading(self, level: int, text: str) -> str:
        return f"{self.markup.heading * level} {text}\n\n"

    def _sections(self, count: int) -> str:
        text = ""
        for _ in range(count):
            if self.prose.random.random() < 0.3:
                self.prose.change_subject()
            text += self._heading(2, self.prose.say("heading")) + self._paragraph() + self._detail()
        return text

    def _paragraph(self) -> str:
        return " ".join(self.prose.sentence() for _ in range(self.prose.random.randint(2, 5))) + "\n\n"

    def _detail(self) -> str:
        chance, fence = self.prose.random.random(), self.markup.fence
        if chance < 0.15:
            return "\n".join([fence, *self.prose.several("code", 6), fence, "\n"])
        if chance < 0.3:
            return self._tasks()
        return "".join(f"- {self.prose.sentence()}\n" for _ in range(self.prose.random.randint(1, 4))) + "\n"

    def _tasks(self, mark: str = "x") -> str:
        return "".join(f"- [{mark}] {task}\n" for task in self.prose.several("task", 6)) + "\n"

    def _write(self, path: str, content: bytes) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content)


class DailyLogs(Project):
    def add_session(self) -> None:
        if not self.sessions:
            for name in ("MEMORY", "TOOLS", "WORKING_MEMORY"):
                self._write(f"{name}.md", (self._heading(1, name.title()) + self._sections(3)).encode())
        day = self._next_day()
        log = self._heading(1, str(day)) + self._sections(self.prose.random.randint(4, 15))
        self._write(f"memory/{day}.md", log.encode())


class _LongLogs(Project):
    def add_session(self) -> None:
        day = self._next_day()
        log = self._heading(1, str(day))
        for _ in range(30):
            self.prose.change_subject()
            section = self._heading(2, self.prose.say("heading")) + self._paragraph()
            while len(section) < 620:
                detail = self._detail()
                section += detail if len(section + detail) < 760 else f"{self.prose.sentence()}\n\n"
            log += section
        self._write(f"memory/{day}.md", log.encode())


class AgentsFolder(Project):
    """Each session is told in INDEX, the history, the task archive and a file of its own."""

    def __init__(self, root: Path, markup: _Markup, seed: int, first_day: date) -> None:
        super().__init__(root, markup, seed, first_day)
        self._live: dict[str, bytes] = {}
        self._waves: dict[str, str] = {}

    def add_session(self) -> None:
        day, markup, prose = self._next_day(), self.markup, self.prose
        title = prose.say("title")
        named, dated = f"Session {self.sessions} — {title}", f"**Date**: {day}\n\n"
        kind = prose.random.choice(["feature", "fix", "refactor", "docs"])
        row = (
            f"| {self.sessions} | {day} | {kind} | {title} | {prose.random.randint(6, 10)}/10{markup.row_end}"
        )

        index = self._read(".agents/INDEX", markup.table_head + markup.table_end)
        self._save(".agents/INDEX", index.replace(markup.table_head, markup.table_head + row, 1))
        for ledger, entry in (
            (".agents/SESSIONS_HISTORY", self._paragraph()),
            (f".agents/archives/COMPLETED_TASKS_ARCHIVE_{day:%Y-%m}", self._tasks()),
        ):
            self._save(ledger, self._read(ledger) + self._heading(2, named) + dated + entry)
        story = self._heading(1, named) + dated + self._sections(prose.random.randint(3, 11))
        self._save(f".agents/sessions/{self.sessions:03}-{'-'.join(title.lower().split()[-2:])}", story)
        self._save("PROMPT_REPRISE", self._heading(1, f"Session {self.sessions + 1}") + self._tasks(" "))
        if self.sessions % Policy().cadence == 0:
            self._rotate()

    def _read(self, stem: str, start: str = "") -> str:
        text = self._live.get(f"{stem}.{self.markup.extension}", b"").decode()
        return text or self._heading(1, stem.rpartition("/")[2]) + start

    def _save(self, stem: str, text: str) -> None:
        path = f"{stem}.{self.markup.extension}"
        self._live[path] = text.encode()
        self._write(path, self._live[path])

    def _rotate(self) -> None:
        """With the product's planner, but not its careful writes: thousands of those would take minutes."""
        plan = plan_rotation(self._live, Surroundings(self._waves), Policy())
        if not (wave := plan.wave):
            return
        self._waves[wave.name] = wave_digest({path: sha256(data) for path, data in wave.files.items()})
        self._live = plan.apply(self._live)
        for path, content in wave.files.items():
            self._write(f"{wave.path}/{path}", content)
        for path, edited in plan.edits.items():
            if edited is None:
                (self.root / path).unlink()
            else:
                self._write(path, edited)


_PROJECTS = {
    LEDGER_PROJECT: (AgentsFolder, _ASCIIDOC),
    "beacon": (AgentsFolder, _ASCIIDOC),
    "cairn": (AgentsFolder, _MARKDOWN),
    "delta": (AgentsFolder, _MARKDOWN),
    LOG_PROJECT: (DailyLogs, _MARKDOWN),
    "fjord": (DailyLogs, _MARKDOWN),
}


def write_workspace(folder: Path, sessions: int, seed: int, last_day: date) -> dict[str, Project]:
    """By slug. Each can be given further sessions."""
    first_day = last_day - timedelta(days=sessions - 1)
    empty = [layout(folder / slug, markup, seed, first_day) for slug, (layout, markup) in _PROJECTS.items()]
    if sessions < _PARALLEL_FROM:
        return {project.root.name: _grown(project, sessions) for project in empty}
    with ProcessPoolExecutor() as pool:
        return dict(zip(_PROJECTS, pool.map(_grown, empty, repeat(sessions)), strict=True))


def write_long_logs(root: Path, days: int, seed: int, last_day: date) -> None:
    """Write one project of daily logs, of about 21 KB and 30 passages each."""
    _grown(_LongLogs(root, _MARKDOWN, seed, last_day - timedelta(days=days - 1)), days)


def _grown(project: Project, sessions: int) -> Project:
    for _ in range(sessions):
        project.add_session()
    return project
