"""Keeps out of the archive what it must not hold: a redacted text, and a token in a file's name."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from memoryhub.archive.blobs import BlobWriter
from memoryhub.archive.models import Project, Redaction, Replacement
from memoryhub.archive.reading import batches
from memoryhub.core.notices import Notice, NoticeKind, Place
from memoryhub.core.redacting import Scrubber, Trace, numbered_apart
from memoryhub.core.secrets import mask_path
from memoryhub.core.text import sha256
from memoryhub.core.waves import locate_in_wave
from memoryhub.folders.snapshot import SeenFile, Snapshot


def scrubber_of(projects: Iterable[Project]) -> Scrubber:
    """Build a scrubber of all that was redacted in these projects."""
    homes = [project.parent_id or project.pk for project in projects]
    rows = Redaction.objects.filter(project__in=homes).values_list("traces", flat=True)
    return Scrubber(Trace(*trace) for traces in rows for trace in traces)


def masked_name(path: str) -> str:
    """Mask the tokens in a path. A few digits of its hash keep two such files apart."""
    if mask_path(path) == path:
        return path
    parts = ((part, mask_path(part)) for part in path.split("/"))
    return "/".join(part if masked == part else numbered_apart(masked, part) for part, masked in parts)


class Screen:
    """The way into one project's archive, for contents and for the snapshots that name them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._writer = BlobWriter()
        self._new: dict[str, str] = {}

    @cached_property
    def scrubber(self) -> Scrubber:
        return scrubber_of([self.project])

    def add(self, data: bytes, former: str | None = None) -> str:
        """Store a content, or a replacement if it holds redacted text. Returns the given one's hash."""
        if not self.scrubber:
            return self._writer.add(data, former)
        if (digest := sha256(data)) not in self.replacements([digest]):
            former = former and self.replacements([former]).get(former, former)
            if (stored := self._writer.add(self.scrubber.content(data), former)) != digest:
                self._new[digest] = stored
        return digest

    def flush(self) -> None:
        self._writer.flush()
        Replacement.objects.bulk_create(
            Replacement(project=self.project, digest=digest, blob_id=stored)
            for digest, stored in self._new.items()
        )
        self._new = {}

    def replacements(self, digests: Collection[str]) -> dict[str, str]:
        """Map those of these hashes that hold redacted text to the contents that stand in for them."""
        if not (digests and self.scrubber):
            return {}
        rows = self.project.replacements.values_list("digest", "blob")
        stored = dict(row for batch in batches(digests) for row in rows.filter(digest__in=batch))
        return stored | {digest: self._new[digest] for digest in digests if digest in self._new}

    def name(self, path: str) -> str:
        return masked_name(self.scrubber.text(path))

    def snapshot(self, seen: Snapshot, known: Mapping[str, SeenFile], known_branch: str) -> Snapshot:
        """Give a folder as it is stored. A file that differs from that counts as skipped, and so stays put.

        What is known was screened before.
        """
        names = {path: path if path in known else self.name(path) for path in seen.files}
        stored = {file.sha256 for file in known.values()}
        replaced = self.replacements({file.sha256 for file in seen.files.values()} - stored)
        files, redacted, masked = {}, [], {}
        for path, file in seen.files.items():
            name = names[path]
            if name != path and (name in names or name in files):
                name = numbered_apart(name, path)
            if file.sha256 in replaced or (name != path and self.scrubber.text(path) != path):
                redacted.append(name)
                # Without a signature it is read, and reported, each time.
                file = file._replace(sha256=replaced.get(file.sha256, file.sha256), signature="")
            elif name != path:
                masked[name] = path
            files[name] = file
        self._remember(masked)
        notices = [*map(self.notice, seen.notices), *self._notices(redacted, list(masked))]
        git = seen.git
        if git.branch != known_branch:
            git = replace(git, branch=self.scrubber.text(git.branch))
        return Snapshot(files, [*map(self.name, seen.skipped), *redacted, *masked], notices, git, seen.switch)

    def notice(self, notice: Notice) -> Notice:
        places = tuple(Place(self.name(place.path), place.line) for place in notice.places)
        message = notice.message
        for given, shown in zip(notice.places, places, strict=True):
            message = message.replace(given.path, shown.path)
        return replace(notice, message=self.scrubber.text(message), places=places)

    def _remember(self, masked: dict[str, str]) -> None:
        if not masked.items() <= self.project.masked_names.items():
            self.project.refresh_from_db(fields=["masked_names"])
            self.project.masked_names |= masked
            self.project.save(update_fields=["masked_names"])

    def _notices(self, redacted: list[str], masked: list[str]) -> list[Notice]:
        notices = []
        if redacted:
            lead = "Text that was redacted is still in this folder. The hub stores a marker in its place"
            remedy = (
                "Pull the redacted files, or run `memoryhub redact .` in the folder and give it that text"
            )
            notices.append(Notice.listing(NoticeKind.REDACTED, lead, sorted(map(Place, redacted)), remedy))
        if live := sorted(Place(name) for name in masked if not locate_in_wave(name)):
            lead = "A token in a file's name is masked in the hub, and that file is not rotated"
            notices.append(
                Notice.listing(NoticeKind.SECRET, lead, live, "Revoke the token, and rename the file")
            )
        return notices
