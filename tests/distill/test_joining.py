import re
import shutil
from unittest.mock import patch

import pytest
from django.db import DatabaseError, transaction
from django.utils import timezone

from memoryhub.accounts.tokens import create_token
from memoryhub.agents.operations import searching, writing
from memoryhub.archive.access import Actor
from memoryhub.archive.blobs import store_blobs
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Blob, ColdWave, Forgetting, Project, Revision, Role, Rotation
from memoryhub.archive.recovery.copies import find_wave
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.core.errors import ForbiddenError, HubError, UsageError
from memoryhub.distill.entries.scope import visible_history
from memoryhub.distill.models import PublishedLine, Verdict
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.projects.joining import join_projects, plan_join
from memoryhub.projects.joining.merge import DERIVED, OWN_RULES
from memoryhub.projects.joining.rows import _unique_keys, references_to
from memoryhub.search.indexing import drop_index
from tests.distill.desk import DECISION, FIRST, LESSON, SHOP, lines, pass_over, remember, waits
from tests.projects import ingested, numbered_sessions, rotate_checkout
from tests.support.triggers import SEALED_TABLES
from tests.team.world import project_with_everything
from tests.web.browsing import client_of, person

pytestmark = pytest.mark.django_db

SHELL = Actor.shell()
WAVE = ".agents/backup/spring/001-a.md"


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")


@pytest.fixture
def twins(tmp_path):
    return ingested(tmp_path / "old", SHOP).project, ingested(tmp_path / "new", SHOP).project


def join(project, into, actor=SHELL):
    join_projects(actor, project, into, plan_join(actor, project, into).stamp)


def token_for(user, name, *projects):
    token, _ = create_token(user, name, can_write=True, all_projects=False)
    token.projects.set(projects)
    return token


def test_every_relation_to_a_project_is_handled():
    """A table that fails here needs a line in OWN_RULES or DERIVED."""
    relations = [each for each in Project._meta.get_fields(include_hidden=True) if each.auto_created]
    assert {each.field for each in relations if each.one_to_many or each.one_to_one} == {
        *references_to(Project)
    }
    others = [each for each in references_to(Project) if each.model not in {*DERIVED, *OWN_RULES}]
    assert [
        each
        for each in others
        if each.unique or None in _unique_keys(each) or each.model._meta.db_table in SEALED_TABLES
    ] == []


def test_everything_is_carried(tmp_path):
    old = project_with_everything(tmp_path / "vault", 16).project
    new = project_with_everything(tmp_path / "bazaar", 14).project
    old.released_blocks.create(block_hash="a", who="ana")
    old.uploads.create(blob_id=store_blobs([b"sent, never offered"])[0])
    refresh_desk()
    verdicts.skip_all(SHELL, old.candidates.filter(passage__text__contains="vault"))
    counted = [each.model for each in references_to(Project) if each.model not in DERIVED]
    counted = [model for model in (*counted, Blob, Revision, Rotation) if model.__name__ != "Session"]
    before = {model.__name__: model._base_manager.count() for model in counted}
    published = set(PublishedLine.objects.values_list("digest", flat=True))

    join(old, new)

    after = {model.__name__: model._base_manager.count() for model in counted}
    changed = {"Event": before["Event"] + 1, "Project": 1, "PublishedLine": len(published)}
    assert after == before | changed
    assert list(Project.objects.all()) == [new]
    assert {each.identity for each in new.checkouts.filter(path__endswith="vault")} == {old.identity}
    assert new.checkouts.get(is_primary=True).path.endswith("bazaar")
    assert not verify_project(new).is_damaged
    assert searching.search(SHELL, "upgrading kotlin", [new])["results"]
    assert [each.title for each in new.sessions.filter(number=14).order_by("key")] == [
        "vault 14",
        "bazaar 14",
    ]
    assert all(not ingest_checkout(each) for each in new.checkouts.all())
    assert list(Forgetting.objects.values_list("is_open", flat=True)) == [False]
    with pytest.raises(DatabaseError), transaction.atomic():
        ColdWave.objects.all().delete()


def test_what_both_hold_becomes_one(tmp_path):
    files = numbered_sessions(range(1, 15))
    old, new = (ingested(tmp_path / name, files) for name in ("old", "new"))
    rotate_checkout(old, now=True)
    assert "lacks the last wave" in plan_join(SHELL, old.project, new.project).effects[1]
    shutil.copytree(old.root, new.root, dirs_exist_ok=True)
    ingest_checkout(new)
    old, new = old.project, new.project
    path = ".agents/sessions/014-work.md"
    shared = remember("Both know this.", old, new, sources=[lines(old, path), lines(new, path)])
    for project in (old, new):
        project.released_blocks.create(block_hash="a", who="ana")

    join(old, new)

    assert (new.sessions.count(), new.released_blocks.count()) == (14, 1)
    assert Rotation.objects.get().wave == new.waves.get()
    assert (list(shared.projects.all()), shared.citations.count()) == ([new], 1)
    assert len({part.document.checkout_id for part in new.sessions.get(key="14").parts.all()}) == 2


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_the_survivors_seal_stays_the_one_that_is_shown(tmp_path, order):
    projects = {name: ingested(tmp_path / name, SHOP | {WAVE: f"Sealed {name}.\n"}).project for name in order}
    old, new = projects["old"], projects["new"]
    sealed_at = new.waves.get().sealed_at
    refresh_desk()
    assert any("differ on the wave spring" in line for line in plan_join(SHELL, old, new).effects)

    join(old, new)

    texts = [find_wave(new, "spring", seal).files.get().blob.content for seal in (None, 1)]
    assert texts == [b"Sealed new.\n", b"Sealed old.\n"]
    assert find_wave(new, "spring").sealed_at == sealed_at
    assert not new.passages.filter(occurrences=None).exists()
    assert not verify_project(new).is_damaged


def test_verdicts_hold_and_the_firmer_wins(twins):
    old, new = twins
    judges = {each: Actor(person(each.slug, each, Role.CURATOR)) for each in twins}
    refresh_desk()
    for project, words, verdict in [
        (old, LESSON, Verdict.SKIP),
        (new, LESSON, Verdict.LATER),
        (old, DECISION, Verdict.SKIP),
    ]:
        pass_over(judges[project], project, words, verdict)
    assert waits(judges[new], DECISION)

    join(old, new)

    assert list(new.reviews.values_list("verdict", flat=True)) == ["skip", "skip"]
    assert not waits(judges[new], DECISION)
    drop_index([new])
    assert not waits(judges[new], DECISION)


def test_an_entry_keeps_its_history_and_citations(twins):
    old, new = twins
    entry = remember("Handlers are idempotent.", old, sources=[lines(old, FIRST)])
    join(old, new)
    assert len(visible_history(Actor(person("ana", new, Role.READER)), entry)) == 1
    assert entry.citations.get().project == new


def test_every_widening_is_told_and_nobody_becomes_an_admin(twins):
    old, new = twins
    ana, ben, cy = (
        person("ana", old, Role.ADMIN),
        person("ben", new, Role.READER),
        person("cy", old, Role.ADMIN),
    )
    new.memberships.create(user=cy, role=Role.READER)
    laptop, lapsed = token_for(ana, "laptop", old), token_for(ben, "lapsed", old)
    token_for(ana, "asleep", new)
    token_for(ben, "desk", new)
    old.tokens.add(revoked := token_for(cy, "revoked"))
    revoked.revoked_at = timezone.now()
    revoked.save()
    new.agents_search_cold = True
    new.save()
    remember("Only old knew.", old)

    plan = plan_join(SHELL, old, new)
    assert plan.access == [
        "ben will newly read all of old, as a reader.",
        "cy, an admin of old, will be a reader of both.",
        "ana will newly read all of new, as a curator, and no longer as an admin.",
        "ana's token asleep will newly read and write old and new.",
        "ana's token laptop will newly read and write new.",
        "ben's token desk will newly read old.",
    ]
    assert plan.effects[1:] == [
        "1 entry of old will also be published into the folders of new.",
        "For what was old, “Agents may search cold waves” changes from off to on.",
    ]
    join(old, new)

    roles = dict(new.memberships.values_list("user__username", "role"))
    assert roles == {"ana": Role.CURATOR, "ben": Role.READER, "cy": Role.READER}
    assert Actor(ana, laptop).may(Role.CURATOR, new)
    assert not Actor(ben, lapsed).may(Role.READER, new)


def test_it_needs_an_admin_of_both_and_two_projects(twins):
    old, new = twins
    ana = person("ana", old, Role.ADMIN)
    url = "/projects/old/settings/join/?into=new"
    assert [client_of(ana).get(url).status_code, client_of(ana).post(url).status_code] == [404, 404]
    new.memberships.create(user=ana, role=Role.CURATOR)
    for pair in ((old, new), (new, old)):
        with pytest.raises(ForbiddenError):
            join_projects(Actor(ana), *pair, plan_join(SHELL, *pair).stamp)
    with pytest.raises(UsageError, match="two projects"):
        join(old, old)


def test_the_page_joins_only_what_it_showed(twins):
    old, new = twins
    owner, url = client_of(person("owner", is_owner=True)), "/projects/old/settings/join/?into=new"

    def stamp():
        return {"stamp": re.search(r'name="stamp" value="(\w+)"', owner.get(url).text)[1]}

    seen = stamp()
    person("latecomer", new, Role.READER)
    owner.post(url, seen)
    assert "latecomer will newly read all of old" in owner.get(url).text
    assert owner.post(url, stamp()).url == "/projects/new/"
    assert not Project.objects.filter(pk=old.pk).exists()


def test_a_failure_changes_nothing(tmp_path):
    old, new = (ingested(tmp_path / name, SHOP | {WAVE: name}).project for name in ("old", "new"))
    waves = list(ColdWave.objects.values_list("pk", "project"))
    with (
        patch("memoryhub.projects.joining.merge.assess_folders", side_effect=HubError),
        pytest.raises(HubError),
    ):
        join(old, new)
    assert list(ColdWave.objects.values_list("pk", "project")) == waves
    assert (old.checkouts.get().is_primary, Forgetting.objects.count()) == (True, 0)


def test_a_primary_that_is_gone_gives_way(twins):
    old, new = twins
    folder = old.checkouts.get()
    shutil.rmtree(new.checkouts.get().root)
    join(old, new)
    assert new.checkouts.get(is_primary=True) == folder == new.leading_checkout()


def test_a_remote_that_no_checkout_has_now_is_kept(twins):
    old, new = twins
    Project.objects.filter(pk=old.pk).update(identity="example.org/first#.")
    Project.objects.filter(pk=new.pk).update(identity="example.org/third#.", is_demo=True)
    old.checkouts.update(identity="example.org/second#.")
    join(old, new)
    assert {"example.org/first#.", "example.org/second#."} <= {each.identity for each in new.checkouts.all()}
    assert (new.identity, new.is_demo) == ("example.org/third#.", False)


@pytest.mark.parametrize("both_have_some", [False, True])
def test_evicted_messages_follow_and_leave_the_old_name_free(twins, tmp_path, both_have_some):
    old, new = twins
    messages = [{"role": "user", "content": "Hello."}]
    for project in twins[: 1 + both_have_some]:
        writing.archive_messages(SHELL, project, messages)
    join(old, new)
    namesake = ingested(tmp_path / "elsewhere/old", SHOP).project
    path = writing.archive_messages(SHELL, namesake, messages, "Private")["path"]
    assert (namesake.slug, namesake.documents.filter(path=path).count()) == ("old", 1)
    assert new.documents.filter(path__contains="evicted").count() == 1 + both_have_some
