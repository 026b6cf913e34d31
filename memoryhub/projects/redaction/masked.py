"""The secrets that the hub has masked, so that an admin can redact one without seeing or typing it."""

import re
from typing import NamedTuple

from memoryhub.archive.models import Blob, Commit, Project, Revision, WaveFile
from memoryhub.archive.reading import shown_lines
from memoryhub.core.errors import UsageError
from memoryhub.core.redacting import MIN_CHARACTERS
from memoryhub.core.secrets import Secret
from memoryhub.core.text import read_lines
from memoryhub.core.waves import WaveFolder
from memoryhub.projects.redaction.survey import around_marker

_MOST_CONTENTS, _MOST_SECRETS = 500, 100
_KEY = re.compile(r"([0-9a-f]{64}):([0-9]{1,9})")


class MaskedSecret(NamedTuple):
    """`key` names it by its content and its rank there."""

    key: str
    kind: str
    path: str
    line: int
    excerpt: str


def masked_secrets(project: Project, digest: str = "") -> list[MaskedSecret]:
    """List the different secrets in one content or, given none, in the project's latest."""
    paths = _holders(project)
    wanted = [digest] if digest in paths else list(paths)[:_MOST_CONTENTS]
    found: dict[str, MaskedSecret] = {}
    for digest in wanted:
        blob = Blob.objects.get(pk=digest)
        shown = shown_lines(blob)
        for rank, (first, text) in enumerate(_secrets_of(blob)):
            excerpt = around_marker(shown[first.line - 1])
            found.setdefault(
                text, MaskedSecret(f"{digest}:{rank}", first.kind, paths[digest], first.line, excerpt)
            )
    return list(found.values())[:_MOST_SECRETS]


def secret_at(project: Project, key: str) -> str:
    if (named := _KEY.fullmatch(key)) and named[1] in _holders(project):
        for _, text in _secrets_of(Blob.objects.get(pk=named[1]))[int(named[2]) :]:
            return text
    raise UsageError("That secret is no longer there. It may have been redacted already.")


def _holders(project: Project) -> dict[str, str]:
    """Map each content with a secret to its path, the latest first."""
    revisions = Revision.with_past.filter(document__project=project, blob__findings__isnull=False)
    sealed = WaveFile.objects.filter(wave__project=project, blob__findings__isnull=False)
    commits = Commit.objects.filter(checkout__project=project, message__findings__isnull=False)
    paths: dict[str, str] = {}
    for digest, path in (
        *revisions.order_by("document__wave", "-seen_at", "-pk").values_list("blob", "document__path"),
        *(
            (blob, WaveFolder(wave).file(path))
            for blob, wave, path in sealed.values_list("blob", "wave__name", "path")
        ),
        *((blob, f"commit {sha[:7]}") for blob, sha in commits.values_list("message", "sha")),
    ):
        paths.setdefault(digest, path)
    return paths


def _secrets_of(blob: Blob) -> list[tuple[Secret, str]]:
    """Give each secret's start and text. A key's lines are one secret, and a short one takes its label."""
    lines, previous = read_lines(blob.content), None
    found: list[tuple[Secret, str]] = []
    for secret in blob.secrets:
        line = lines[secret.line - 1]
        text = line[secret.start : secret.end]
        if previous and secret.kind == previous.kind == "private key" and secret.line == previous.line + 1:
            found[-1] = found[-1][0], f"{found[-1][1]}\n{text}"
        elif len(text) < MIN_CHARACTERS:
            found.append((secret, line[max(secret.start - MIN_CHARACTERS, 0) : secret.end]))
        else:
            found.append((secret, text))
        previous = secret
    return found
