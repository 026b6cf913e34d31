"""Versions are stored as differences, and come back whole."""

import random

import pytest
from django.db import connection
from django.db.models import Sum
from django.db.models.functions import Length

from memoryhub.archive.access import Actor
from memoryhub.archive.blobs import BlobWriter
from memoryhub.archive.erasing import HOLDERS, forget_project
from memoryhub.archive.models import Blob, Findings, Hub
from memoryhub.archive.models.contents import DamagedContentError, load_chain
from memoryhub.core.text import sha256
from memoryhub.projects.joining.rows import references_to
from memoryhub.projects.rescanning import scan_again
from memoryhub.search.engine import search
from memoryhub.search.indexing import refresh_index
from memoryhub.search.models import Source
from tests.projects import ingested, warnings_of
from tests.support.triggers import create_triggers, drop_triggers

pytestmark = pytest.mark.django_db
NOTES = ".agents/NOTES.md"


def line(chance):
    return f"- {chance.randbytes(100).hex()}\n".encode()


def stored_bytes():
    return Blob.objects.aggregate(size=Sum(Length("data")))["size"]


@pytest.mark.parametrize("place", ["end", "top", "anywhere"])
def test_300_additions_take_room_in_proportion_and_all_come_back(place):
    chance, writer, lines, versions, former = random.Random(1), BlobWriter(), [], {}, None
    for n in range(300):
        lines.insert({"end": n, "top": 0, "anywhere": chance.randint(0, n)}[place], line(chance))
        former = writer.add(content := b"".join(lines), former)
        versions[former] = content
    writer.flush()
    assert stored_bytes() < 3 * len(content)
    assert {blob.pk: blob.content for blob in Blob.objects.all()} == versions
    assert max(len(load_chain(digest)) for digest in versions) <= 32


def test_a_version_that_only_grew_costs_the_index_nothing(tmp_path):
    for text in (
        "One pear.\n",
        "One pear.\n\nTwo plums.\n",
        "Zero figs.\n\nOne pear.\n\nTwo plums.\n",
        "Zero figs.\n",
    ):
        ingested(tmp_path, {NOTES: text})
    refresh_index()
    assert sorted(Source.objects.values_list("state", flat=True)) == ["current", "earlier"]
    assert search(Actor.shell(), "pear", mode="keyword").hits[0].place.source.state == "earlier"


def test_forgetting_a_project_keeps_whole_what_rested_on_its_contents(tmp_path):
    chance = random.Random(2)
    shared = b"".join(line(chance) for _ in range(20))
    ingested(tmp_path / "gone", {NOTES: shared + b"Between us.\n"})
    gone = ingested(tmp_path / "gone", {NOTES: shared}).project
    ingested(tmp_path / "stays", {NOTES: shared})
    ingested(tmp_path / "stays", {NOTES: shared + b"More.\n"})
    assert Blob.objects.get(pk=sha256(shared)).base_id
    forget_project(Actor.shell(), gone)
    connection.check_constraints()
    assert {blob.content for blob in Blob.objects.all()} == {shared, shared + b"More.\n"}


def test_new_text_does_not_rest_on_damage():
    writer, first = BlobWriter(), b"".join(line(random.Random(n)) for n in range(20))
    digest = writer.add(first)
    writer.flush()
    connection.check_constraints()
    drop_triggers(connection)
    Blob.objects.update(data=b"rot")
    create_triggers(connection)
    later = writer.add(first + b"More.\n", digest)
    writer.flush()
    assert Blob.objects.get(pk=later).content == first + b"More.\n"
    with pytest.raises(DamagedContentError):
        _ = Blob.objects.get(pk=digest).content


def test_every_table_that_holds_a_content_is_known_to_forget_and_redact():
    holders = {(field.model._meta.label, field.name) for field in references_to(Blob)}
    # These go with their blob, or with the index.
    assert holders - HOLDERS.keys() == {
        ("archive.Blob", "base"),
        ("archive.Findings", "blob"),
        ("search.Source", "blob"),
    }


def test_better_rules_reach_what_is_stored(tmp_path, monkeypatch):
    session = {".agents/sessions/001-db.md": "# Session 1 — mysql -u app -pTr0ub4dor-77\n\nIt works.\n"}
    with monkeypatch.context() as patch:
        patch.setattr("memoryhub.archive.blobs.find_secrets", lambda lines: [])
        project = ingested(tmp_path, session).project
    assert "Tr0ub4dor" in project.sessions.get().title
    assert search(Actor.shell(), "Tr0ub4dor", mode="exact").hits

    scan_again()
    assert "Tr0ub4dor" not in project.sessions.get().title
    assert not search(Actor.shell(), "Tr0ub4dor", mode="exact").hits
    assert (Findings.objects.count(), Hub.current().secret_rules > 0) == (1, True)
    assert "Secrets are masked" in warnings_of(ingested(tmp_path))[0]


def test_a_pasted_picture_is_one_passage_with_a_placeholder(tmp_path):
    text = (
        f"## Chart\n\nThe gauge overflowed ![g](data:image/png;base64,{'QUJD' * 30_000}) so we capped it.\n"
    )
    project = ingested(tmp_path, {"memory/2026-03-01.md": text}).project
    refresh_index()
    assert project.passages.get().text.endswith("base64,[90,000-bytes-of-data]) so we capped it.")
    assert project.documents.get().blob.content == text.encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"- Compared build \0c41.\n", "Holds the control character NUL"),
        (b"- caf\xe9 \0\n", "Not UTF-8"),
        ("- Saved without a mark.\n".encode("utf-16-le"), "Not UTF-8"),
    ],
)
def test_the_warning_names_what_is_wrong_with_the_bytes(tmp_path, content, cause):
    [warning] = warnings_of(ingested(tmp_path, {"memory/2026-03-01.md": content}))
    assert warning.startswith(cause)
