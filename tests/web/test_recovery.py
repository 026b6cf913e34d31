import re
import zipfile
from html import unescape
from io import BytesIO

import pytest
from django.urls import reverse

from memoryhub.accounts.models import User
from memoryhub.archive.models import ColdWave, Membership, Project, Revision, Role, Rotation
from memoryhub.core.layout import COPY_MARKER
from memoryhub.web.links import document_url
from tests.archive.rotating import DUE, HISTORY, INDEX, WAVE, WAVE_FOLDER, append, due_folder, run
from tests.projects import contents, write

SECRET = "hunter2-Xk91mQ"


@pytest.fixture
def root(tmp_path, db):
    root = due_folder(tmp_path)
    run("rotate", root)
    return root


@pytest.fixture
def join(client, root):
    def join(role):
        user = User.objects.create(username=f"person-{role}")
        if role:
            Membership.objects.create(user=user, project=Project.objects.get(slug="shop"), role=role)
        client.force_login(user)

    return join


def wave_url(route):
    return reverse(route, args=["shop", WAVE])


def tamper(root, text="<script>An afterthought.</script>\n"):
    append(root / WAVE_FOLDER / "INDEX.md", text)
    write(root / WAVE_FOLDER, {"photo.png": b"\x89PNG\xff"})
    (root / WAVE_FOLDER / "sessions/001-work.md").unlink(missing_ok=True)
    run("ingest")


def submit(client, page, action):
    """Posts the form on a page whose address ends in `action`, as a browser would."""
    form = re.search(rf'action="([^"]*/{action}/[^"]*)"(.*?)</form>', page.text, re.DOTALL)
    # Without the CSRF token, a second POST counts as coming from another tab.
    fields = {
        name: unescape(value) for name, value in re.findall(r'name="(?!csrf)(\w+)" value="([^"]*)"', form[2])
    }
    return client.post(form[1], fields, follow=True)


def test_a_reader_downloads_the_wave_as_sealed(client, join, root):
    sealed = contents(root / WAVE_FOLDER)
    tamper(root)
    join(Role.READER)
    assert wave_url("wave-download") in client.get(wave_url("wave")).text
    archive = zipfile.ZipFile(BytesIO(client.get(wave_url("wave-download")).getvalue()))
    files = {name.removeprefix(f"{WAVE}/"): archive.read(name) for name in archive.namelist()}
    assert files.pop(COPY_MARKER)
    assert files == sealed


@pytest.mark.parametrize(("role", "status"), [(Role.CURATOR, 403), (Role.ADMIN, 200)])
def test_only_an_admin_downloads_a_secret_and_no_one_sees_it(client, join, root, role, status):
    tamper(root, f"Password: {SECRET}\n")
    join(role)
    assert SECRET not in client.get(wave_url("wave-difference")).text
    run("verify", "shop", "--accept", WAVE)
    revision = Revision.objects.filter(document__path=f"{WAVE_FOLDER}/INDEX.md").first()
    for url in (wave_url("wave-download"), reverse("revision-download", args=["shop", revision.pk])):
        response = client.get(url)
        assert (response.status_code, bool(response.getvalue())) == (status, True)


def test_the_difference_is_shown_as_text_and_repaired(client, join, root):
    sealed = contents(root)
    tamper(root)
    join(Role.ADMIN)
    page = client.get(wave_url("wave-difference"))
    assert "1 changed, 1 missing, 1 extra" in page.text
    assert "&lt;script&gt;An afterthought." in page.text
    assert "matches disk" in submit(client, page, "repair").text
    assert contents(root) == sealed


def test_what_is_accepted_is_what_was_seen(client, join, root):
    tamper(root)
    join(Role.ADMIN)
    stale = client.get(wave_url("wave-difference"))
    append(root / WAVE_FOLDER / "INDEX.md", "And another.\n")
    assert "changed again meanwhile" in submit(client, stale, "accept").text
    assert ColdWave.objects.count() == 1
    assert "matches disk" in submit(client, client.get(wave_url("wave-difference")), "accept").text
    assert ColdWave.objects.count() == 2


def test_a_revision_and_a_lost_file_are_restored_from_their_pages(client, join, root):
    history = (root / HISTORY).read_bytes()
    (root / HISTORY).unlink()
    run("ingest")
    join(Role.ADMIN)
    first = Revision.objects.filter(document__path=INDEX).last()

    submit(
        client, client.get(document_url("shop", INDEX), {"view": "history", "revision": first.pk}), "restore"
    )
    submit(client, client.get(document_url("shop", HISTORY)), "restore")

    assert ((root / INDEX).read_bytes(), (root / HISTORY).read_bytes()) == (DUE[INDEX], history)
    assert client.get(reverse("revision-download", args=["shop", first.pk])).getvalue() == DUE[INDEX]


def test_undo_sent_twice_undoes_one_rotation(client, join, root):
    Project.objects.update(window=5)
    before = contents(root)
    run("rotate", "--now")
    join(Role.ADMIN)
    page = client.get(reverse("project", args=["shop"]))
    assert "Rotation is paused" in submit(client, page, "undo").text
    assert "undone already" in submit(client, page, "undo").text
    assert before.items() < contents(root).items()


@pytest.mark.parametrize(("role", "status"), [(None, 404), (Role.READER, 403), (Role.CURATOR, 403)])
def test_only_an_admin_changes_files(client, join, root, role, status):
    tamper(root)
    files = contents(root)
    join(role)
    urls = [
        wave_url("wave-repair"),
        wave_url("wave-accept"),
        reverse("revision-restore", args=["shop", Revision.objects.last().pk]),
        reverse("rotation-undo", args=["shop", Rotation.objects.get().pk]),
    ]
    assert [client.post(url).status_code for url in urls] == [status] * 4
    assert "Repair the folder" not in client.get(wave_url("wave-difference")).text
    assert contents(root) == files


def test_another_projects_rows_are_out_of_reach(client, join, tmp_path):
    run("rotate", due_folder(tmp_path, "other"))
    join(Role.ADMIN)
    revision, rotation = Revision.objects.exclude(blob=None).first(), Rotation.objects.first()
    answers = [
        client.get(reverse("revision-download", args=["shop", revision.pk])),
        client.post(reverse("revision-restore", args=["shop", revision.pk])),
        client.post(reverse("rotation-undo", args=["shop", rotation.pk])),
        client.get(wave_url("wave-difference"), {"checkout": rotation.checkout_id}),
    ]
    assert [answer.status_code for answer in answers] == [404] * 4
