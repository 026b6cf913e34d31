"""What the browser says of a project that lives only on a laptop."""

from django.urls import reverse

from memoryhub.archive.models import Event, Rotation
from tests.distill.desk import MEMORY, remember
from tests.projects import numbered_sessions, write


def test_pages_say_where_the_folder_is_and_refuse_what_needs_it(ana, client):
    ana.sync(root := ana.clone(numbered_sessions(range(1, 21))))
    client.force_login(ana.user)
    preview = client.get("/projects/shop/rotate/").text
    assert "memoryhub sync --now ." in preview
    assert 'name="plan"' not in preview
    assert "on ana@laptop" in client.post("/projects/shop/rotate/", {"plan": "x"}, follow=True).text

    wave = ana.sync(root, rotate=True).wave
    overview = client.get("/projects/shop/").text
    assert all(text in overview for text in ("on ana@laptop", "synced ", "Undo on its machine"))
    undo = reverse("rotation-undo", args=["shop", Rotation.objects.get().pk])
    assert "cannot write" in client.post(undo, follow=True).text

    ana.sync(write(root, {f".agents/backup/{wave}/extra.md": "Added later.\n"}))
    difference = client.get(reverse("wave-difference", args=["shop", wave])).text
    assert "The hub cannot write to ana@laptop" in difference
    assert "cannot write" in client.post(reverse("wave-repair", args=["shop", wave]), follow=True).text
    client.post(reverse("wave-accept", args=["shop", wave]))
    assert ana.sync(root).warnings == []


def test_the_feed_records_what_a_sync_publishes_and_pages_flag_its_edited_block(ana, client):
    ana.sync(root := ana.clone(numbered_sessions([1])))
    remember("Use HS256")
    ana.sync(root)
    ana.sync(root)
    [event] = Event.objects.filter(verb="published")
    assert (event.who.startswith("ana"), event.subject) == (True, f"{MEMORY}, by sync on ana@laptop")

    ana.sync(write(root, {MEMORY: (root / MEMORY).read_text().replace("HS256", "RS256")}))
    client.force_login(ana.user)
    assert "Memory block on hold" in client.get("/").text
    assert client.get("/projects/shop/").text.count("its memory block was edited") == 1
