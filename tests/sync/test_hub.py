"""The hub, spoken to directly by a client that may be wrong."""

from base64 import b64encode
from uuid import uuid4

import pytest

from memoryhub.accounts.models import User
from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.archive.models import Blob, Checkout, ColdWave, Document, Project, Revision, Role
from memoryhub.core.limits import MAX_FILE_BYTES, MAX_LOGBOOK_BYTES
from memoryhub.core.packing import pack
from memoryhub.core.text import sha256

LOG, TEXT = "memory/2026-03-13.md", b"The merger is on Friday.\n"


class Caller:
    def __init__(self, client, name, **reach):
        self.client, self.user = client, User.objects.create(username=name)
        self.token, self.secret = create_token(
            self.user, "t", **{"can_write": True, "all_projects": True} | reach
        )

    def post(self, route, body, status=200):
        headers = {"Authorization": f"Bearer {self.secret}"}
        response = self.client.post(f"/api/v1/{route}", body, "application/json", headers=headers)
        assert response.status_code == status, response.json()
        return response.json()

    def offer(self, files=None, status=200, **given):
        files = {name: {"sha256": sha256(content)} for name, content in (files or {LOG: TEXT}).items()}
        body = {"machine": "laptop", "path": "/src/shop", "may_create": True, "files": files}
        return self.post("sync/offer", body | given, status)

    def upload(self, slug, *contents, status=200):
        body = {"contents": [{"packed": b64encode(pack(content)).decode()} for content in contents]}
        return self.post(f"projects/{slug}/sync/contents", body, status)

    def sync(self, **given):
        self.upload(self.offer(**given)["project"], TEXT)
        return self.offer(**given)


@pytest.fixture
def caller(db, client):
    return lambda name, **reach: Caller(client, name, **reach)


def test_an_offer_is_stored_only_once_every_content_has_come(caller):
    ana, files = caller("ana"), {LOG: TEXT, "MEMORY.md": b"Tabs.\n"}
    assert set(ana.offer(files)["missing"]) == set(map(sha256, files.values()))
    assert ana.upload("shop", TEXT, b"Spaces.\n")["hashes"] == [sha256(TEXT), sha256(b"Spaces.\n")]
    receipt = ana.offer(files)
    assert (receipt["missing"], receipt["synced"]) == ([sha256(b"Tabs.\n")], None)
    assert not Document.objects.exists()

    ana.upload("shop", b"Tabs.\n")
    assert ana.offer(files)["synced"]["changed"] == 2
    assert {document.path: document.blob.content for document in Document.objects.all()} == files
    assert Project.objects.get().memberships.get(user=ana.user).role == Role.ADMIN


def test_a_hash_neither_reveals_nor_obtains_another_projects_content(caller):
    caller("ana").sync()
    ben = caller("ben")
    for _ in range(2):
        receipt = ben.offer({LOG: TEXT, "MEMORY.md": b"never sent"}, path="/src/mine")
        assert set(receipt["missing"]) == {sha256(TEXT), sha256(b"never sent")}
    ben.upload("mine", b"mine")
    receipt = ben.offer({LOG: b"mine"}, path="/src/mine", rotations=[report({"INDEX.md": sha256(TEXT)})])
    assert receipt["missing"] == [sha256(TEXT)]
    assert not ColdWave.objects.exists()
    assert not Document.objects.filter(project__slug="mine").exists()
    ben.upload("shop", TEXT, status=404)


def report(sealed, wave="Y2026-sessions-001-002"):
    sizes = {f"hot_{unit}_{when}": 1 for unit in ("lines", "tokens") for when in ("before", "after")}
    run = {"run": str(uuid4()), "began": "2026-03-13T10:00:00Z", "figures": {"trigger": "manual", **sizes}}
    return {**run, "wave": wave, "sealed": sealed, "before": {}, "after": {}}


@pytest.mark.parametrize(
    "given",
    [
        *(
            {"files": {path: TEXT}}
            for path in [
                *("../MEMORY.md", "/MEMORY.md", "memory/../../x.md", "memory//x.md", "memory/x\0.md"),
                *("src/main.py", ".agents/skills/x.md", "memory/node_modules/x.md", "memory/..\\..\\x.md"),
                *(".agents/backup/w/.git/config", f"memory/{'x' * 500}.md", f"memory/{'x/' * 20}x.md"),
            ]
        ),
        {"files": {"memory/a.md": TEXT, "memory/a.md/b.md": TEXT}},
        *({"machine": name} for name in ("", "(evicted messages)", "ana@laptop", "x" * 41)),
        *({name: "a\0b"} for name in ("path", "identity", "branch", "commit", "project")),
        {"warnings": ["\0"]},
        {"rotations": [report({"INDEX.md": sha256(TEXT)}, wave="..")]},
        {"rotations": [report({"../../INDEX.md": sha256(TEXT)})]},
        {"rotations": [report({"INDEX.md": "not a hash"})]},
        {"rotations": [report({"INDEX.md": sha256(TEXT)}) | {"began": "0001-01-01T00:00:00+14:00"}]},
    ],
    ids=lambda given: repr(given)[:50] if "rotations" not in given else "rotations",
)
def test_a_bad_offer_is_refused_and_leaves_nothing(caller, given):
    caller("ben").offer(status=400, **given)
    assert not Project.objects.exists()


def test_a_checkout_of_another_project_cannot_be_read_through_ones_own(caller, client):
    theirs = caller("ana").sync()["synced"]["checkout"]
    own = (ben := caller("ben")).sync(path="/src/mine")["synced"]["checkout"]
    headers = {"Authorization": f"Bearer {ben.secret}"}
    for checkout, status in ((own, 200), (theirs, 404)):
        given = {"path": LOG, "checkout": checkout}
        assert client.get("/api/v1/projects/mine/file", given, headers=headers).status_code == status


def test_a_content_over_the_limit_is_refused(caller):
    ana = caller("ana")
    ana.offer()
    assert "50 MiB" in ana.upload("shop", b"x" * (MAX_LOGBOOK_BYTES + 1), status=400)["error"]["message"]
    assert not Blob.objects.exists()

    # Only its path tells whether a content is a logbook's.
    ana.upload("shop", large := b"x" * (MAX_FILE_BYTES + 1))
    assert "10 MiB" in ana.offer({LOG: large}, status=400)["error"]["message"]
    assert not Revision.objects.exists()


def test_a_git_remote_finds_a_project_and_gives_no_right_in_it(caller):
    identity = "example.org/team/shop#."
    caller("ana").sync(identity=identity)
    ben, project = caller("ben"), Project.objects.get()
    for claim in ({"identity": identity}, {"project": "shop"}):
        assert "shop" not in ben.offer(status=404, **claim)["error"]["message"]
    membership = project.memberships.create(user=ben.user, role=Role.READER)
    assert "curator" in ben.offer(status=403, identity=identity)["error"]["message"]
    assert Checkout.objects.count() == 1

    membership.role = Role.CURATOR
    membership.save()
    receipt = ben.offer(identity=identity, may_create=False)
    assert (receipt["project"], receipt["first_sync"], receipt["missing"]) == ("shop", "joined", [])
    membership.delete()
    ben.offer(status=404, identity=identity)


def test_starting_a_project_takes_a_persons_say_and_a_write_token_for_all_projects(caller):
    caller("ana", can_write=False).offer(status=403)
    caller("ben", all_projects=False).offer(status=403)
    caller("eva").offer(status=404, may_create=False)
    assert not Project.objects.exists()


def test_a_folder_without_a_remote_joins_by_name_and_stays_in_its_project(caller):
    ana = caller("ana")
    assert ana.sync(project="store")["project"] == "store"
    assert ana.offer(machine="desk", project="store")["first_sync"] == "joined"
    assert ana.offer(machine="tablet")["project"] == "shop"
    assert "already a checkout of store" in ana.offer(project="shop", status=400)["error"]["message"]


def test_a_machine_belongs_to_its_user_whatever_the_names(caller):
    ana, ben = caller("ana"), caller("ben")
    ana.sync()
    Project.objects.get().memberships.create(user=ben.user, role=Role.ADMIN)
    ben.offer(project="shop")
    assert [one.machine for one in Checkout.objects.all()] == ["ana@laptop", "ben@laptop"]

    User.objects.filter(username="ana").update(username="anna")
    assert ana.offer()["first_sync"] is None
    namesake = caller("ana")
    Project.objects.get().memberships.create(user=namesake.user, role=Role.ADMIN)
    namesake.offer(project="shop", status=409)


def test_forgetting_a_project_removes_what_was_uploaded_and_never_offered_again(caller):
    ana = caller("ana")
    ana.offer()
    ana.upload("shop", TEXT)
    forget_project(Actor.shell(), Project.objects.get())
    assert not Blob.objects.exists()
    ana.offer(may_create=False, status=404)
