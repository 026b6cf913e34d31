"""Lines of the archive, as an entry cites them."""

from collections.abc import Iterable
from dataclasses import dataclass

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Blob, Project, Revision, Role, WaveFile
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.core.waves import WaveFolder, locate_in_wave
from memoryhub.distill.models import Citation, MemoryEntry
from memoryhub.formats.conversation.transcript import is_transcript
from memoryhub.search.models import Occurrence


@dataclass(frozen=True)
class Lines:
    project: Project
    blob_id: str
    path: str
    start: int
    end: int

    @classmethod
    def of(cls, place: Occurrence) -> "Lines":
        source = place.source
        return cls(source.project, source.blob_id, source.path, place.start_line, place.end_line)

    @property
    def is_conversation(self) -> bool:
        return self.project.parent_id is not None and is_transcript(self.path)


def locate_lines(
    actor: Actor, project: Project, path: str, start: int = 1, end: int | None = None, blob_id: str = ""
) -> Lines:
    """Lines of a content that the project has held at `path`: by default its latest, to the end."""
    actor.require(Role.READER, project)
    found = None if "\0" in path + blob_id else _held_blob(project, path, blob_id)
    if found is None:
        raise NotFoundError(f"{project} has no such file as {path}.")
    line_count = Blob.objects.values_list("line_count", flat=True).get(pk=found)
    end = line_count if end is None else end
    if not 1 <= start <= end <= line_count:
        raise UsageError(f"{path} has {line_count} lines, so lines {start} to {end} cannot be cited.")
    return Lines(project, found, path, start, end)


def locate_blob_lines(actor: Actor, project: Project, blob_id: str, start: int, end: int) -> Lines:
    """Locate lines as `locate_lines` does, in a content known by its hash.

    Its path is where it lies now, if anywhere.
    """
    seen = Revision.with_past.filter(document__project=project, blob=blob_id).order_by(
        "document__absence", "-pk"
    )
    sealed = WaveFile.objects.filter(wave__project=project, blob=blob_id)
    present = project.documents.present().filter(blob=blob_id).order_by("wave", "pk")
    path = present.values_list("path", flat=True).first()
    if not path and (file := sealed.select_related("wave").first()):
        path = WaveFolder(file.wave.name).file(file.path)
    if not (path := path or seen.values_list("document__path", flat=True).first()):
        raise NotFoundError(f"{project} holds no such content.")
    return locate_lines(actor, project, path, start, end, blob_id)


def add_citations(actor: Actor, entry: MemoryEntry, sources: Iterable[Lines]) -> list[Citation]:
    """Cite these lines for an entry, and return the citations that it did not have yet."""
    added = []
    for lines in sources:
        actor.require(Role.READER, lines.project)
        citation, is_new = entry.citations.get_or_create(
            project=lines.project,
            blob_id=lines.blob_id,
            start_line=lines.start,
            end_line=lines.end,
            defaults={"path": lines.path},
        )
        if is_new:
            added.append(citation)
    return added


def _held_blob(project: Project, path: str, blob_id: str) -> str | None:
    folder, inner = locate_in_wave(path) or (WaveFolder(""), "")
    sealed = WaveFile.objects.filter(wave__project=project, wave__name=folder.name, path=inner).order_by(
        "-pk"
    )
    revisions = Revision.with_past if blob_id else Revision.objects
    seen = revisions.filter(document__project=project, document__path=path, blob__isnull=False)
    for holders in (seen.order_by("-document__checkout__is_leading", "-pk"), sealed):
        if found := (holders.filter(blob=blob_id) if blob_id else holders).values_list("blob").first():
            return str(found[0])
    return None
