from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.archive.models import (
    Blob,
    Checkout,
    ColdWave,
    Conversation,
    Document,
    Hub,
    Keeper,
    Project,
    RecordChunk,
    Rotation,
    Session,
)
from memoryhub.conversations.local import keep_current
from memoryhub.demo import load_demo
from memoryhub.demo.story import read_stories
from memoryhub.demo.talk import read_talks
from memoryhub.distill.models import MemoryEntry
from tests.projects import ingested, numbered_sessions, warnings_of

pytestmark = pytest.mark.django_db


def test_the_demo_has_something_for_every_page(settings):
    load_demo()

    checkouts = {checkout.project.slug: checkout for checkout in Checkout.objects.local()}
    assert len(checkouts) == Project.objects.filter(is_demo=True).count() == 8
    assert all(checkout.root.is_relative_to(settings.DATA_FOLDER) for checkout in checkouts.values())
    assert [warning for checkout in checkouts.values() for warning in warnings_of(checkout)] == []
    due = {slug: checkout.due for slug, checkout in checkouts.items() if checkout.due}
    assert due == {"harbour-board": "cadence", "serre-pilote": "threshold"}
    for story in read_stories():
        titles = Session.objects.filter(project__slug=story.name).values_list("title", flat=True)
        assert sorted(titles) == sorted(session["title"] for session in story.data["sessions"])
    assert Session.objects.latest("date").date == timezone.localdate()
    assert Document.objects.get(path="WORKING_MEMORY.md").revisions.count() == 3
    assert set(MemoryEntry.objects.values_list("status", flat=True)) == {"active", "proposed"}

    assert [(each.logbook, each.rotates) for each in checkouts["fareledger"].logbooks] == [
        ("progress.txt", True)
    ]
    assert checkouts["fareledger"].rotations.count() == 1
    rotation = Rotation.objects.exclude(checkout=checkouts["fareledger"]).get()
    assert rotation.wave.origin == ColdWave.Origin.ROTATION
    assert rotation.wave.sealed_at == rotation.at < timezone.now() - timedelta(days=7)
    sizes = rotation.checkout.hot_sizes.values_list("at", flat=True)
    assert sizes.first() < rotation.at < sizes.last()


def test_its_conversations_are_whole_and_ask_for_no_real_one():
    load_demo()

    [talks] = read_talks()
    spoken = {
        each["title"]: sum("tool" not in turn for turn in each["turns"]) for each in talks.conversations
    }
    assert dict(Conversation.objects.filter(problem="").values_list("title", "turns")) == spoken
    assert (Hub.current().local_person, Keeper.objects.get().places, keep_current()) == (None, {}, {})


def test_once_forgotten_it_leaves_nothing_and_does_not_come_back():
    for project in load_demo():
        forget_project(Actor.shell(), project)

    assert load_demo() == []
    assert [model.objects.count() for model in (Project, Blob, MemoryEntry, Keeper, RecordChunk)] == [0] * 5


def test_a_hub_in_use_gets_no_demo(tmp_path, settings):
    ingested(tmp_path, numbered_sessions([1]))

    assert load_demo() == []
    assert not (settings.DATA_FOLDER / "demo").exists()


def test_an_interrupted_load_starts_afresh():
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load_demo(interrupt)

    assert len(load_demo()) == 8
    assert Session.objects.filter(project__parent=None).count() == sum(
        len(story.data["sessions"]) for story in read_stories()
    )
