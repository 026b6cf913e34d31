"""Generated `.agents` folders, with the truth about them built in.

A line that belongs to session 12 holds `<of 12>`. No other line holds such a tag.
"""

import random
import re
from datetime import date, timedelta

from memoryhub.core.checksums import wave_digest
from memoryhub.core.text import sha256
from memoryhub.formats.numbered.rotation.planner import plan_rotation
from memoryhub.formats.plan import Surroundings
from memoryhub.formats.policy import Policy

TAG = re.compile(r"<of (-?\d+)>")
_FRENCH_MONTHS = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"


def day_of(number):
    return date(2026, 1, 20) + timedelta(days=number)


def generate_folder(seed):
    """Files by path, in a random mix of the forms that agents write."""
    rng = random.Random(seed)
    first = rng.choice([0, 1, 1, 95])
    numbers = [n for n in range(first, first + rng.randint(1, 45)) if n == first or rng.random() > 0.1]
    return _Writer(rng.choice(["adoc", "md"]), rng).folder(numbers)


def tidy_folder(last, extension="adoc", task_lines=3):
    """Sessions 1 to `last`, each told once in every ledger and in a file of its own."""
    return _Writer(extension, None, task_lines).folder(list(range(1, last + 1)))


def close_session(files, number, extension="adoc", task_lines=3):
    """The files after an agent has ended one more session in a tidy folder."""
    writer = _Writer(extension, None, task_lines)
    files = files | writer.session_file(number)
    for name in ("INDEX", "SESSIONS_HISTORY"):
        path = f".agents/{name}.{extension}"
        header = _bytes(writer.header())
        files[path] = files[path].replace(header, header + _bytes(writer.row(number)), 1)
    archive = max(path for path in files if "COMPLETED" in path)
    files[archive] += _bytes(writer.section(number))
    return files


def write_folder(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    return root


def rotate_in_memory(files, waves, policy=None, *, manual=False):
    """The plan and the files afterwards. A new wave is added to `waves`."""
    plan = plan_rotation(files, Surroundings(waves), policy or Policy(), manual=manual)
    if plan.wave:
        waves[plan.wave.name] = wave_digest({path: sha256(data) for path, data in plan.wave.files.items()})
    return plan, plan.apply(files)


def _bytes(lines):
    return "".join(f"{line}\n" for line in lines).encode()


class _Writer:
    """Without `rng`, every choice falls on its first option."""

    def __init__(self, extension, rng, task_lines=3):
        self.extension = extension
        self.asciidoc = extension == "adoc"
        self.rng = rng
        self.task_lines = self.pick(task_lines, 10, 40)

    def pick(self, *options):
        return self.rng.choice(options) if self.rng else options[0]

    def heading(self, level, text):
        return [f"{('=' if self.asciidoc else '#') * level} {text}", ""]

    def label(self, number):
        return self.pick(f"{number:03}", str(number), str(number), f"{number}bis")

    def date(self, number):
        day = day_of(number)
        french = f"{day.day} {_FRENCH_MONTHS.split()[day.month - 1]} {day.year}"
        return self.pick(day.isoformat(), french, f"{day:%B} {day.day}, {day.year}")

    def cells(self, *cells):
        return "| " + " | ".join(cells) + ("" if self.asciidoc else " |")

    def header(self, *names):
        names = names or ("#", "Date", "Type", "Sujet", "Score")
        return (
            ["|===", self.cells(*names)] if self.asciidoc else [self.cells(*names), "|---" * len(names) + "|"]
        )

    def table(self, header, rows):
        return [*header, *rows, *(["|==="] if self.asciidoc else []), ""]

    def row(self, number):
        tag = f"<of {number}>"
        subject = self.pick(f"Corrigé {tag}", f"Corrigé {tag}", f"Wrapped {tag}\nover lines {tag}")
        prefix = self.pick("", "", ".1+^.^") if self.asciidoc else ""
        return [prefix + self.cells(self.label(number), self.date(number), "fix", subject, "8/10")]

    def line(self, number):
        mark = self.pick("_", "**")
        line = f"{mark}Session {self.label(number)}{mark} ({self.date(number)}) : Réglé <of {number}>"
        return [line, *self.pick([], [""], [f"- a detail <of {number}>"])]

    def section(self, number):
        tag, fence = f"<of {number}>", "----" if self.asciidoc else "```"
        title = self.pick(f"Session {self.label(number)} — Work {tag}", f"Work {tag} (Session {number})")
        extra = self.pick(
            [],
            [
                *self.heading(3, f"Prochaine session ({number + 1}) {tag}"),
                f"* Session {number + 1} : {tag}",
                "",
            ],
            [fence, *self.heading(2, f"Session 999 — quoted {tag}"), fence, ""],
        )
        tasks = [f"* [x] Task {i} {tag}" for i in range(self.task_lines)]
        rule = self.pick([], ["'''" if self.asciidoc else "---", ""])
        return [
            *self.heading(2, title),
            f"**Date** : {self.date(number)} {tag}",
            "",
            *tasks,
            "",
            *extra,
            *rule,
        ]

    def session_file(self, number):
        lines = [
            *self.heading(1, f"Session {number} — Work <of {number}>"),
            f"**Date** : {self.date(number)}",
        ]
        return {f".agents/sessions/{self.label(number)}-work.{self.extension}": _bytes(lines)}

    def some(self, numbers, write):
        """Most of the sessions, in some order, a few of them twice."""
        chosen = [n for n in numbers for _ in range(self.pick(1, 1, 1, 1, 1, 1, 0, 2))]
        shuffled = self.rng.sample(chosen, len(chosen)) if self.rng else chosen
        return [line for n in self.pick(chosen, chosen[::-1], shuffled) for line in write(n)]

    def index(self, numbers):
        return [
            *self.heading(1, "Index"),
            f"_Session en cours_ : {numbers[-1] + 1}",
            *self.pick([], ["_Localisation active_ : tout est ici"]),
            "",
            *self.heading(2, "Rules"),
            "_Lecon Session 2_ : never overwrite a config file.",
            "",
            *self.heading(2, "Sessions"),
            *self.table(
                self.header(), [*self.some(numbers, self.row), *self.pick([], ["| EPIC A | — | x |"])]
            ),
            *self.heading(2, "Roadmap"),
            *self.table(self.header("#", "Epic", "State"), [self.cells("1", "Boot", "done")]),
            *self.heading(2, "Other projects"),
            *self.table(
                self.header("Project", "Session", "Updated"), [self.cells("kiln", "3", "2026-01-05")]
            ),
            *self.pick([], self.row(numbers[0])),
        ]

    def history(self, numbers):
        table = self.table(self.header(), self.some(numbers, self.row))
        body = self.pick(table, self.some(numbers, self.line), self.some(numbers, self.section))
        return [*self.heading(1, "History"), *body]

    def folder(self, numbers):
        files = {
            f".agents/INDEX.{self.extension}": _bytes(self.index(numbers)),
            f".agents/SESSIONS_HISTORY.{self.extension}": _bytes(self.history(numbers)),
            f"PROMPT_REPRISE.{self.extension}": _bytes([*self.heading(1, "Next"), "Carry on."]),
        }
        for month in sorted({f"{day_of(n):%Y-%m}" for n in numbers}):
            sections = self.some([n for n in numbers if f"{day_of(n):%Y-%m}" == month], self.section)
            path = f".agents/archives/COMPLETED_TASKS_ARCHIVE_{month}.{self.extension}"
            files[path] = _bytes([*self.heading(1, "Tasks"), *sections])
        for number in numbers:
            files |= self.pick(self.session_file(number), self.session_file(number), {})
        return files
