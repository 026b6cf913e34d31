"""What a teammate's machine and the hub say to each other. Each side checks what it hears against this.

A machine offers the hashes of its files. The hub names those that the project lacks, the machine uploads
what they add to the versions before and offers again, and the hub then stores the whole offer at once.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import accumulate
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, Base64Bytes, Field, model_validator
from typing_extensions import TypedDict

from memoryhub.agents.arguments import Arguments
from memoryhub.core.checksums import wave_digest
from memoryhub.core.entry_traits import EntryKind, Route
from memoryhub.core.limits import MAX_DEPTH, MAX_ENTRY_CHARACTERS, MAX_FILES_PER_PROJECT
from memoryhub.core.notices import Notice, NoticeKind, Severity
from memoryhub.core.waves import WaveFolder
from memoryhub.folders.named_files import MAX_NAMES, Whereabouts
from memoryhub.folders.past_reading import MAX_AUTHOR_CHARACTERS, MAX_COMMITS_A_BATCH
from memoryhub.formats.plan import Trigger
from memoryhub.formats.registry import classify, may_be_logbook, may_hold_memory
from memoryhub.sync.patching import Outline
from memoryhub.tools.registry import OTHER_TOOL, TOOLS

MAX_PATH_CHARACTERS = 500
MAX_MACHINE_CHARACTERS = 40
MAX_SLUG_CHARACTERS, SLUG_PATTERN = 100, r"[-\w]+"
MAX_NOTICES, MAX_NOTICE_CHARACTERS = 2_000, 2_000
MAX_CONTENTS = 500
MAX_REPORTS = 100


def check_memory_path(path: str) -> str:
    """Check a memory file's path.

    It passes only what a listing of a real folder could give, and what is safe to write out on any system.
    """
    *folders, _ = path.split("/")
    names = set(path.lower().replace("\\", "/").split("/"))
    if len(path) > MAX_PATH_CHARACTERS or len(folders) > MAX_DEPTH:
        raise ValueError("its path is too long")
    if "\0" in path or names & {"", ".", "..", ".git"}:
        raise ValueError("its path leads out of the project, or into git's own folder")
    if not (all(map(may_hold_memory, _folders_of(path))) if classify(path) else may_be_logbook(path)):
        raise ValueError("it is not a memory file")
    return path


def _check_tree(paths: Mapping[str, object]) -> None:
    if not paths.keys().isdisjoint(folder for path in paths for folder in _folders_of(path)):
        raise ValueError("a path names both a file and a folder")


def _folders_of(path: str) -> list[str]:
    return list(accumulate(path.split("/")[:-1], "{}/{}".format))


def sendable(text: str) -> str:
    return text.encode(errors="replace").decode()[:MAX_NOTICE_CHARACTERS]


def digest_of(files: Mapping[str, str]) -> str:
    """One hash for a checkout's paths and the hashes of their contents."""
    return wave_digest(files)


Text = Annotated[str, Field(max_length=MAX_PATH_CHARACTERS, pattern=r"^[^\x00]*$")]
Sentence = Annotated[str, Field(max_length=MAX_NOTICE_CHARACTERS, pattern=r"^[^\x00]*$")]
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
MemoryPath = Annotated[str, AfterValidator(check_memory_path)]
Slug = Annotated[str, Field(max_length=MAX_SLUG_CHARACTERS, pattern=f"^{SLUG_PATTERN}$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]
FirstSync = Literal["created", "joined"] | None
Positive = Annotated[int, Field(ge=1, lt=2**31)]


class Folder(Arguments):
    machine: str = Field(
        max_length=MAX_MACHINE_CHARACTERS,
        pattern=r"^\w[\w.-]*$",
        description="The machine's name. The hub puts the token's user before it.",
    )
    path: Text = Field(min_length=1, description="Where the project's root is on that machine.")
    identity: Text = Field("", description="The git remote and sub-path, which make clones one project.")
    moved_from: Text = Field("", description="Where the same folder was when it last synced.")


def _known_tool(name: str) -> str:
    return name if name in TOOLS else OTHER_TOOL


ToolName = Annotated[str, AfterValidator(_known_tool)]
TOOL_ASKING = f"The tool that asks for a briefing, as the project's page shows: {', '.join(TOOLS)}."


class AskingFolder(Folder):
    tool: ToolName | None = Field(None, description=TOOL_ASKING)


class NamedPlace(Arguments):
    path: Sentence
    line: Count


class SentNotice(Arguments):
    kind: NoticeKind
    severity: Severity
    message: Sentence
    remedy: Sentence
    places: list[NamedPlace] = Field(max_length=20)

    @classmethod
    def of(cls, notice: Notice) -> Self:
        places = [NamedPlace(path=sendable(place.path), line=place.line) for place in notice.places]
        texts = {"message": sendable(notice.message), "remedy": sendable(notice.remedy)}
        return cls(kind=notice.kind, severity=notice.severity, places=places, **texts)

    def received(self) -> Notice:
        return Notice.from_json(self.model_dump())


class File(Arguments):
    sha256: Hash
    mode: int = Field(0o644, ge=0, le=0o777)


class Figures(Arguments):
    trigger: Trigger
    hot_lines_before: Count
    hot_lines_after: Count
    hot_tokens_before: Count
    hot_tokens_after: Count


class RotationReport(Arguments):
    run: UUID = Field(description="A run that is reported again is recorded once.")
    began: AwareDatetime = Field(ge=datetime(1970, 1, 1, tzinfo=UTC))
    wave: Text = Field(pattern=r"^[^/\x00]+$")
    figures: Figures
    sealed: dict[str, Hash] = Field(min_length=1, description="By path in the wave.")
    before: dict[MemoryPath, Hash]
    after: dict[MemoryPath, Hash | None] = Field(description="Null for a file that left.")

    @model_validator(mode="after")
    def _check_wave(self) -> Self:
        for path in self.sealed:
            check_memory_path(WaveFolder(self.wave).file(path))
        _check_tree(self.sealed)
        return self

    def hashes(self) -> set[str]:
        return {*self.sealed.values(), *self.before.values(), *filter(None, self.after.values())}


class Offer(Folder):
    project: Slug | None = Field(None, description="For a new folder, the project to join or to start.")
    may_create: bool = Field(False, description="Start a project if there is none to join.")
    refuse_copy: bool = Field(False, description="Start none if the folder looks like a copy of a project.")
    branch: Text = ""
    commit: str = Field("", pattern=r"^[0-9a-f]{0,64}$")
    is_new_branch: bool = Field(False, description="The branch was made where the last one stood.")
    parted: dict[Text, Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]] = Field(
        {},
        max_length=MAX_FILES_PER_PROJECT,
        description="After a change of branch, git's name for each changed file where the two parted.",
    )
    cause: Literal["edit", "export"] = "edit"
    choose: list[MemoryPath] = Field(
        [], max_length=MAX_REPORTS, description="Logbooks to rotate from now on."
    )
    files: dict[MemoryPath, File] = Field(max_length=MAX_FILES_PER_PROJECT)
    since: Hash | None = Field(
        None, description="The last confirmed digest, if `files` are only the changes."
    )
    gone: list[Text] = Field(
        [], max_length=MAX_FILES_PER_PROJECT, description="The paths that went since then."
    )
    skipped: list[Sentence] = Field(
        [], max_length=MAX_FILES_PER_PROJECT, description="There, but not read: not gone."
    )
    notices: list[SentNotice] = Field([], max_length=MAX_NOTICES)
    rotations: list[RotationReport] = Field([], max_length=MAX_REPORTS, description="Oldest first.")

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        _check_tree(self.files)
        if not all(path in self.files and may_be_logbook(path) for path in self.choose):
            raise ValueError("only a document among the files can be chosen")
        return self

    def completed(self, known: Mapping[str, str]) -> Self | None:
        """Give the offer with all its files. None if the hub's are not those that it starts from."""
        if self.since is None:
            return self
        if self.since != digest_of(known):
            return None
        files = {path: File(sha256=known[path], mode=0o644) for path in known.keys() - self.gone} | self.files
        with suppress(ValueError):
            _check_tree(files)
            if len(files) <= MAX_FILES_PER_PROJECT:
                return self.model_copy(update={"files": files, "since": None})
        return None


class SentSighting(Arguments):
    """What became of a file that an entry names."""

    digest: str = Field(pattern=r"^[0-9a-f]{16}$", description="Of its name.")
    whereabouts: Whereabouts
    commit: str = Field("", pattern=r"^[0-9a-f]{0,64}$", description="The one that deleted it.")
    day: date | None = None


class JobReport(Folder):
    named_files: list[SentSighting] = Field([], max_length=MAX_NAMES, description="If any may have changed.")
    notices: list[SentNotice] = Field([], max_length=MAX_NOTICES, description="What the job had to say.")
    exported: list[MemoryPath] = Field([], max_length=MAX_NOTICES, description="Where it wrote the block.")
    is_scheduled: bool = Field(False, description="The run was cron's, and would rotate what is due.")
    is_gone: bool = Field(False, description="The folder no longer exists.")


class Reported(TypedDict):
    """A spare checkout that is gone is dropped. The primary one stays until an admin chooses another."""

    is_dropped: bool


class Patch(Arguments):
    packed: Base64Bytes = Field(description="A Zstandard frame whose prefix is the shared bytes, in base 64.")
    base: Hash | None = Field(None, description="The version before, which the project holds.")
    shared: list[tuple[Count, Count]] = Field([], description="Ranges of the base's bytes, in their order.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if (edges := [edge for pair in self.shared for edge in pair]) != sorted(edges):
            raise ValueError("the shared ranges overlap")
        return self


class Contents(Arguments):
    contents: list[Patch] = Field(max_length=MAX_CONTENTS)


class Stored(TypedDict):
    """The hash of each content, as the hub worked it out. Null for one whose base the project lacks."""

    hashes: list[Hash | None]


class SentVersion(Arguments):
    path: MemoryPath
    sha256: Hash | None = Field(description="Null for a file that the commit removed.")
    mode: int = Field(ge=0, le=0o777)
    renamed_from: Text


class SentCommit(Arguments):
    sha: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    author: str = Field(max_length=MAX_AUTHOR_CHARACTERS, pattern=r"^[^\x00]*$")
    at: AwareDatetime = Field(ge=datetime(1970, 1, 1, tzinfo=UTC))
    message: Hash
    is_mainline: bool
    files: list[SentVersion] = Field(max_length=2 * MAX_FILES_PER_PROJECT)


class PastOffer(Folder):
    commits: list[SentCommit] = Field([], max_length=MAX_COMMITS_A_BATCH, description="Oldest first.")
    gaps: list[Sentence] | None = Field(None, max_length=MAX_REPORTS, description="Given once all is sent.")
    mainline: list[str] | None = Field(None, description="With `gaps`: the commits that are on it now.")


class PastReceipt(TypedDict):
    """Until `missing` is empty, none of the commits is stored."""

    missing: list[Hash]


class KnownCommits(TypedDict):
    """The commits that the hub holds of a folder, each with the number of files that were read from it."""

    changes: dict[str, int]


class MemoryItem(TypedDict):
    id: int
    kind: EntryKind
    text: Annotated[str, Field(max_length=MAX_ENTRY_CHARACTERS)]
    route: Route
    pinned: bool
    stated_at: float


class Memory(TypedDict):
    """The active entries, for the block in the memory files."""

    hub: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    items: list[MemoryItem]
    max_lines: Count
    max_bytes: Count
    released: list[str]
    published: list[str]
    logbooks: list[str]
    spares_instructions: bool


class RotationPolicy(TypedDict):
    window: Positive
    session_files_kept: Positive | None
    cadence: Count
    max_hot_lines: Count
    max_hot_tokens: Count
    target_percent: Count
    task_sessions_kept: Count
    min_cut_percent: Count


class SharedProject(TypedDict):
    """What a folder needs of its project to brief an agent and to export memory."""

    project: Slug
    time_zone: str
    memory: Memory


class GitSettings(TypedDict):
    rotation_branches: str
    auto_commit: bool
    waves_in_git: bool


class ToldPlace(TypedDict):
    path: str
    line: int


class ToldNotice(TypedDict):
    kind: NoticeKind
    severity: Severity
    message: str
    remedy: str
    places: list[ToldPlace]


class Terms(TypedDict):
    """What the job needs to know of a folder's project. `behind` holds back rotation."""

    project: Slug
    is_primary: bool
    policy: RotationPolicy
    git: GitSettings
    paused: bool
    behind: dict[str, str]
    chosen: dict[str, str | None]
    seals: dict[str, list[Hash]]


class SyncedFolder(SharedProject):
    """`digest` covers the offered files as stored. Those in `screened` are stored otherwise, and stay put."""

    terms: Terms
    checkout: int
    digest: Hash
    screened: list[str]
    due: list[str]
    hot_lines: Count
    changed: Count
    notices: list[ToldNotice]
    review_due_on: date | None
    named_files: list[str]


class Receipt(TypedDict):
    """Until `missing` is empty, nothing of the offer is stored, and `synced` is null.

    If both are empty, the hub wants the offer with all its files. `outlines` go by missing hash.
    """

    project: Slug
    first_sync: FirstSync
    missing: list[Hash]
    outlines: dict[str, Outline]
    synced: SyncedFolder | None
