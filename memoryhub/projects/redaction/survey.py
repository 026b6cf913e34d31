"""Finds where a text stands in a project, before it is removed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Q, QuerySet

from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import held_contents
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Commit, Document, Project, Revision, Role, WaveFile
from memoryhub.archive.reading import load_blobs
from memoryhub.archive.screening import scrubber_of
from memoryhub.conversations.scrubbing import count_holding
from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.redacting import Scrubber, lines_to_redact, traces_of
from memoryhub.core.secrets import MASK, mask_text
from memoryhub.core.text import count, read_lines
from memoryhub.core.waves import WaveFolder, locate_in_wave
from memoryhub.distill.models import EntryChange, MemoryEntry
from memoryhub.formats.registry import classify

OUT_OF_REACH = [
    "git's history and index",
    "earlier backups, and copies made with thaw or restore",
    "files that the hub does not read, such as code or a worktree that was never ingested",
    "other machines, and the agent tools' own folders",
    "PostgreSQL's own logs, if the hub uses it",
]
# On more different lines than this, it is a word of the project's. One of letters alone is so sooner.
_MOST_LINES, _MOST_LINES_OF_A_WORD = 25, 5
_SHOWN_CHARACTERS = 160


class Holder(NamedTuple):
    """A file that holds the text. `line` is the first place, in the latest version that does."""

    path: str
    line: int
    excerpt: str
    versions: int
    is_current: bool


@dataclass
class Survey:
    project: Project
    scrubber: Scrubber
    # Lines of the typed text that are too short to be removed.
    short_lines: int
    files: list[Holder] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)
    entries: int = 0
    # Those of the actor's own whose exact records hold it.
    conversations: int = 0
    # Contents that no file names, such as an upload that was cut short.
    others: int = 0
    # What holds it too and is not this redaction's to change.
    elsewhere: list[str] = field(default_factory=list)
    was_redacted: bool = False

    @property
    def is_found(self) -> bool:
        found = (self.files, self.commits, self.branches, self.entries, self.conversations, self.others)
        return any(found) or self.was_redacted

    @property
    def denial(self) -> str:
        return (
            f"{self.project} does not hold that text. Letter case and spaces count. "
            "The hub knows git's history only as far as it has read it, and does not look in teammates' "
            "private conversations for you."
        )


def survey_text(actor: Actor, project: Project, typed: str) -> Survey:
    """Find a text in a project. Raises UsageError if it is too short or too common to be a secret."""
    actor.require(Role.ADMIN, project)
    lines, short_lines = lines_to_redact(typed)
    for checkout in project.checkouts.local():
        with suppress(HubError):
            ingest_checkout(checkout)
    # An earlier redaction may have taken a part of it.
    left = set(map(scrubber_of([project]).text, lines))
    survey = Survey(project, Scrubber(traces_of({*lines, *left} - {MASK})), short_lines)
    survey.was_redacted = MASK in left
    # Teammates' private conversations are cleared too, but not surveyed: that would test guesses at them.
    sources = list(actor.sources(of=[project]).order_by("pk"))
    marked, different, is_masked = _marked_lines(sources, survey.scrubber)
    survey.conversations = count_holding(
        actor.own_conversations().filter(keeper__project=project), survey.scrubber
    )
    if mask_text(typed) == typed:
        different = max(different, survey.conversations)
    most = (
        _MOST_LINES_OF_A_WORD if all(line.isalpha() and line[1:].islower() for line in lines) else _MOST_LINES
    )
    if different > most * len(lines) and not is_masked:
        raise UsageError(
            f"That is too common to be a secret: it stands on {count(different, 'different line')}."
        )
    _place(survey, sources, marked)
    survey.entries = _count_holding(entries_within_reach(actor, project), survey.scrubber)
    survey.elsewhere = list(_elsewhere(actor, survey))
    return survey


def entries_within_reach(actor: Actor, project: Project) -> QuerySet[MemoryEntry]:
    """Give the entries that an admin of this project may reword: its own and, for some, the team's."""
    reach = Q(projects=project)
    if actor.approves_team_memory:
        reach |= Q(is_team=True)
    return MemoryEntry.objects.filter(pk__in=MemoryEntry.objects.filter(reach).values("pk"))


def _marked_lines(
    sources: Sequence[Project], scrubber: Scrubber
) -> tuple[dict[str, tuple[int, str]], int, bool]:
    """Find each content's first line with the text, how many lines differ, and whether it is masked."""
    first: dict[str, tuple[int, str]] = {}
    different: set[str] = set()
    is_masked = False
    for blob in load_blobs(digest for each in sources for digest in held_contents(each)):
        if (scrubbed := scrubber.content(blob.content)) == blob.content:
            continue
        before, after = read_lines(blob.content), read_lines(scrubbed)
        pairs = enumerate(zip(before, after, strict=False), 1)
        marked = [(number, new) for number, (old, new) in pairs if old != new and MASK in new]
        first[blob.pk] = marked[0] if marked else (0, "")
        different.update(line for _, line in marked)
        is_masked |= any(
            scrubber.text(before[line - 1][start:end]) == MASK for line, start, end, _ in blob.secrets
        )
    return first, len(different), is_masked


def _place(survey: Survey, sources: Sequence[Project], marked: dict[str, tuple[int, str]]) -> None:
    project, scrub = survey.project, survey.scrubber.text
    versions: dict[str, dict[str, None]] = defaultdict(dict)
    revisions = Revision.with_past.filter(document__project__in=sources).exclude(blob=None).in_time()
    sealed = WaveFile.objects.filter(wave__project=project).values_list("wave__name", "path", "blob")
    for path, digest in (
        *revisions.values_list("document__path", "blob"),
        *((WaveFolder(wave).file(path), digest) for wave, path, digest in sealed),
    ):
        versions[path][digest] = None
    present = set(Document.objects.filter(project__in=sources).present().values_list("path", "blob"))
    for path, digests in sorted(versions.items()):
        name = scrub(real := project.masked_names.get(path, path))
        if name != real:
            _refuse_name_of_structure(real, name)
        if holding := [digest for digest in digests if digest in marked or name != real]:
            line, text = marked.get(holding[0], (0, ""))
            is_current = any((path, digest) in present for digest in holding)
            shown = name if name != real else path
            survey.files.append(Holder(shown, line, around_marker(mask_text(text)), len(holding), is_current))
    survey.files.sort(key=lambda file: (bool(locate_in_wave(file.path)), not file.is_current))
    messages = dict(Commit.objects.filter(checkout__project=project).values_list("sha", "message"))
    survey.commits = sorted(sha[:7] for sha, digest in messages.items() if digest in marked)
    branches = {
        *revisions.values_list("branch", flat=True),
        *project.checkouts.values_list("branch", flat=True),
    }
    survey.branches = sorted(scrub(branch) for branch in branches if scrub(branch) != branch)
    survey.others = len(marked.keys() - {*messages.values()}.union(*versions.values()))


def _refuse_name_of_structure(path: str, scrubbed: str) -> None:
    before, after = classify(path), classify(scrubbed)
    if (before and (before.kind, before.wave)) != (after and (after.kind, after.wave)):
        raise UsageError(f"That is too common to be a secret: it is part of what makes {path} memory.")


def around_marker(line: str) -> str:
    line = line.strip()
    start = max(line.find(MASK) - _SHOWN_CHARACTERS // 2, 0)
    return line[start : start + _SHOWN_CHARACTERS]


def _count_holding(entries: QuerySet[MemoryEntry], scrubber: Scrubber) -> int:
    wordings = EntryChange.objects.filter(entry__in=entries).values_list("entry", "text")
    return len(
        {pk for pk, text in (*entries.values_list("pk", "text"), *wordings) if scrubber.text(text) != text}
    )


def _elsewhere(actor: Actor, survey: Survey) -> Iterator[str]:
    scrubber = survey.scrubber
    if not actor.approves_team_memory and _count_holding(MemoryEntry.objects.filter(is_team=True), scrubber):
        yield "the team's entries"
    # Only where the actor could look anyway, so that this tests no guess against another's secrets.
    for project in actor.projects(Role.ADMIN).exclude(pk=survey.project.pk):
        if holds_text(project, scrubber):
            yield f"the project {project}"


def holds_text(project: Project, scrubber: Scrubber) -> bool:
    paths = Document.with_past.filter(project=project).values_list("path", flat=True)
    return bool(scrubber) and (
        bool(_count_holding(project.entries.all(), scrubber))
        or any(scrubber.text(path) != path for path in paths)
        or any(scrubber.content(blob.content) != blob.content for blob in load_blobs(held_contents(project)))
    )
