"""Keeps what a tool holds for one person: auto memory, and `CLAUDE.local.md`. These are never shared."""

from collections.abc import Mapping

from django.db.models import Q

from memoryhub.archive.blobs import BlobWriter
from memoryhub.archive.companions import Version, companion_of, find_companion, record_versions
from memoryhub.archive.models import Checkout, Document, Hub, Keeper, Project
from memoryhub.archive.models.documents import DocumentQuerySet
from memoryhub.archive.screening import masked_name, scrubber_of
from memoryhub.core.text import sha256
from memoryhub.formats.registry import PERSONAL_KIND

_ELSEWHERE = "checkout-"


def personal_documents(companion: Project) -> DocumentQuerySet:
    return Document.with_past.filter(project=companion, kind=PERSONAL_KIND.name)


def keep_personal_files(keeper: Keeper, checkout: Checkout, files: Mapping[str, bytes | None]) -> None:
    """Store each version of one folder's files. One that has gone keeps its last."""
    if not files and not find_companion(keeper.project, keeper.person_id):
        return
    companion, scrubber = companion_of(keeper.project, keeper.person_id), scrubber_of([keeper.project])
    prefix, present = _prefix(keeper, checkout), personal_documents(companion).present()
    own = present.filter(path__startswith=prefix) if prefix else present.exclude(path__startswith=_ELSEWHERE)
    known = dict(own.values_list("path", "blob"))
    named = {prefix + masked_name(scrubber.text(name)): data for name, data in files.items()}
    writer, versions = BlobWriter(), dict.fromkeys(known.keys() - named.keys(), Version(None))
    for path, data in named.items():
        if data is not None and sha256(content := scrubber.content(data)) != known.get(path):
            versions[path] = Version(writer.add(content, known.get(path)))
    writer.flush()
    if versions:
        record_versions(companion, PERSONAL_KIND, versions)


def elsewhere(checkout: Checkout) -> str:
    """Give the folder under which the personal files of a second clone or machine are shown."""
    return f"{_ELSEWHERE}{checkout.pk}/"


def _prefix(keeper: Keeper, checkout: Checkout) -> str:
    theirs = Q(user=keeper.person_id)
    if Hub.objects.filter(local_person=keeper.person_id).exists():
        theirs |= Q(machine="")
    first = keeper.project.checkouts.with_folder().filter(theirs).order_by("pk").first()
    return "" if checkout == first else elsewhere(checkout)
