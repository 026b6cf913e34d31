"""Logbooks in each form that people and agents write, with what is standing text known beforehand."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from memoryhub.formats.logbook.rotation import LogbookUnit
from memoryhub.formats.plan import Surroundings
from memoryhub.formats.policy import Policy

START = datetime.fromisoformat("2025-11-20T08:00")
DATES = {
    "iso": "{at:%Y-%m-%d}",
    "bracketed": "[{at:%Y-%m-%d %H:%M} PDT]",
    "zoned": "{at:%Y-%m-%dT%H:%M:%S}+08:00",
    "run-in": "[{at:%Y-%m-%d-%H%M%S}]",
    "date(1)": "{at:%a %b} {at.day:2} {at:%H:%M:%S} UTC {at:%Y}",
    "american": "{at.month}/{at.day}/{at.year}, {at:%I:%M %p}",
    "european": "{at:%d/%m/%Y}",
    "dotted": "{at:%d.%m.%Y}",
    "words": "{at:%B} {at.day}, {at:%Y}",
    "chinese": "{at.year}年{at.month}月{at.day}日",
}
RULE = "=" * 40
FORMS = {
    "heading": "## {date} - work {n}\n\n{body}\n### Notes\n\nnote <{n}>\n\n",
    "ralph": "## {date} - US-{n:03}\n{body}---\n",
    "deep": "#### Work ({date})\n\n{body}\n",
    "asciidoc": "[[e{n}]]\n== {date} work\n\n{body}\n",
    "framed": "=== {date} work ===\n{body}\n",
    "banner": f"{RULE}\nWork\nDate: {{date}}\n{RULE}\n\n{{body}}\n",
    "label": "## Work\n\n- Status: done\n- Begonnen: {date}\n\n{body}\n",
    "session": "## Session {n}: work\n\n{body}\n",
    "plain": "Session {n} - {date}\n{body}\nSession {n} went well.\n\n",
    "bold": "**Session {n}**\n\n### Work {n}\n\n{body}\n",
    "after a rule": "---\nDate: {date}\n{body}\n",
    "other word": "## Étape {n}\n\n{body}\n",
    "siblings": "## Decision\n\n* {date} - choice\n\n## Rationale\n\n{body}\n"
    "## Implementation\n\nhow <{n}>\n\n",
    "item": "- {date}: work <{n}>\n  - more <{n}>\n",
    "line": "{date} - work <{n}>\n",
    "row": "| {date} | work <{n}> |\n",
}
PREAMBLE = """# Progress

Started: 2025-01-01

## Codebase Patterns

- Standing rule, learnt on 2025-02-02.

```markdown
## 2025-03-03 - the template's heading
```

"""


@dataclass
class Generated:
    path: str
    form: str
    # From the oldest to the newest. Each line of substance holds `<n>`.
    entries: list[str]
    is_newest_first: bool
    strays: int = 0

    def text(self):
        old, new = (
            self.entries[: len(self.entries) - self.strays],
            self.entries[len(self.entries) - self.strays :],
        )
        ordered = [*reversed(old), *new] if self.is_newest_first else [*reversed(new), *old]
        preamble = (
            PREAMBLE.replace("## Code", "== Code").replace("# Pro", "= Pro")
            if self.form == "asciidoc"
            else PREAMBLE
        )
        if self.form in ("item", "line", "row", "deep"):
            preamble += "## Log\n\n" + "| Date | What |\n|---|---|\n" * (self.form == "row")
        return preamble + "".join(ordered)


def entry(n, form="ralph", date="iso", lines=6, hours=29):
    body = "".join(f"- line {i} of <{n}>\n" for i in range(lines))
    return FORMS[form].format(n=n, date=DATES[date].format(at=START + timedelta(hours=hours * n)), body=body)


def generate(seed, form, date):
    chance = random.Random(f"{seed}{form}{date}")
    how_many = chance.randint(520, 560) if form in ("item", "line", "row") else chance.randint(90, 120)
    entries = [entry(n, form, date, chance.randint(3, 9)) for n in range(1, how_many + 1)]
    path = "DEVLOG.adoc" if form == "asciidoc" else chance.choice(["progress.txt", "docs/DEVLOG.md"])
    return Generated(path, form, entries, chance.random() < 0.5, chance.choice([0, 0, 1, 2]))


def ralph(first=1, last=80):
    """A progress.txt that is over the line limit."""
    return PREAMBLE + "".join(entry(n) for n in range(first, last + 1))


def plan(content, path="progress.txt", manual=False, **policy):
    data = content.encode() if isinstance(content, str) else content
    unit = LogbookUnit((path,), (path,), (path,), path)
    return unit.plan({path: data}, Surroundings({}), Policy(**policy), manual=manual)
