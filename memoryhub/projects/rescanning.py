"""Brings better rules for secrets to what is already stored."""

from django.db import transaction

from memoryhub.archive.changes import note_change
from memoryhub.archive.erasing import erasing, held_contents
from memoryhub.archive.models import Blob, Document, Findings, Hub, Project, SessionPart, WaveFile
from memoryhub.archive.models.contents import DamagedContentError
from memoryhub.archive.reading import load_blobs
from memoryhub.archive.rewriting import replace_in_project, reword
from memoryhub.archive.screening import masked_name
from memoryhub.archive.sessions import read_parts_again
from memoryhub.core.secrets import RULES_VERSION, find_secrets, mask_path
from memoryhub.core.text import read_lines
from memoryhub.core.waves import WaveFolder
from memoryhub.search.indexing import drop_index


@transaction.atomic
def scan_again() -> None:
    """Scan every stored content by today's rules, and work out again what was shown of those that differ."""
    changed = set()
    for blob in load_blobs(Blob.objects.values_list("pk", flat=True)):
        try:
            secrets = find_secrets(read_lines(blob.content))
        except DamagedContentError:
            continue  # `verify` reports it
        if secrets != blob.secrets:
            changed.add(blob.pk)
            Findings.objects.filter(blob=blob).delete()
            if secrets:
                Findings.objects.create(blob=blob, secrets=secrets)
    for project in Project.objects.all():
        own, names = changed.intersection(held_contents(project)), _names_with_tokens(project)
        if own or names:
            drop_index([project])
            if names:
                _mask_names(project, names)
            read_parts_again(project, own)
            note_change(project)
    Hub.objects.filter(pk=Hub.current().pk).update(secret_rules=RULES_VERSION)


def _names_with_tokens(project: Project) -> dict[str, str]:
    sealed = WaveFile.objects.filter(wave__project=project).values_list("wave__name", "path")
    paths = {
        *Document.with_past.filter(project=project).values_list("path", flat=True),
        *(WaveFolder(wave).file(path) for wave, path in sealed),
    }
    return {name: path for path in paths if (name := masked_name(path)) != path}


def _mask_names(project: Project, names: dict[str, str]) -> None:
    with erasing("an upgrade", project):
        replace_in_project(project, {}, masked_name)
        reword(SessionPart.objects.filter(session__project=project), ["title"], mask_path)
        reword(project.sessions.all(), ["title"], mask_path)
    project.masked_names |= names
    project.save(update_fields=["masked_names"])
