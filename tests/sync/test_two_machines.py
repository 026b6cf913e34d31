"""A whole team: a real server on PostgreSQL, two machines, and a person at the web forms."""

import re
from html import unescape
from http.cookiejar import CookieJar
from urllib.parse import urlencode, urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from tests.projects import commit_all, git, numbered_sessions, write
from tests.support.commands import Hub

PROJECTS = ["billing", "checkout", "docs-site", "gateway", "mobile", "warehouse"]
SESSION = """\
# Session 21 — Double charges

Lesson: never retry a payment without its idempotency key, because the gateway charges twice.
"""
ENTRY = "Never retry a payment without its idempotency key."


class Person:
    """Follows links and fills in forms, with cookies and CSRF tokens, as a browser without scripts does."""

    def __init__(self, link):
        self.url, self.opener = link, build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))
        self.visit(link)

    def visit(self, address, data=None):
        with self.opener.open(urljoin(self.url, unescape(address)), data, 60) as response:
            self.url, self.page = response.url, response.read().decode()
        return self.page

    def submit(self, **fields):
        hidden = re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', self.page)
        return self.visit(urlsplit(self.url).path, urlencode(dict(hidden) | fields).encode())


def test_a_session_from_one_machine_becomes_team_memory_on_both(make_hub, tmp_path):
    hub = make_hub("postgresql")
    for name in PROJECTS:
        commit_all(write(tmp_path / "origin" / name, numbered_sessions(range(1, 21), name)))
        for person in ("ana", "ben"):
            git(tmp_path, "clone", "-q", f"origin/{name}", f"{person}/src/{name}")

    with hub.serving() as link:
        address, owner = f"http://{urlsplit(link).netloc}", Person(link)

        def machine(name):
            token = hub.run("account", "token", "laptop", "--user", name, "--write", "--all-projects").stdout
            settings = (
                f"MEMORYHUB_HUB={address}",
                f"MEMORYHUB_TOKEN={token.strip()}",
                "MEMORYHUB_MACHINE=laptop",
            )
            return Hub(tmp_path / name / "data", program=("env", *settings, *Hub.program))

        def invite(name, **rights):
            owner.visit("/people/")
            person = Person(re.search(r"http://[^\s\"<]+/join/[\w-]+/", owner.submit(name=name, **rights))[0])
            password = "correct horse battery staple"
            person.submit(name=name, password=password, again=password)
            return person

        invite("ana")
        anas = machine("ana")
        assert {one["first_sync"] for one in anas.json("sync", tmp_path / "ana/src")["projects"]} == {
            "created"
        }
        roles = dict.fromkeys(re.findall(r'name="(role-\d+)"', owner.visit("/people/")), "curator")
        ben, bens = invite("ben", approves="on", **roles), machine("ben")
        joined = bens.json("sync", tmp_path / "ben/src")["projects"]
        assert [(one["slug"], one["first_sync"], one["uploaded"]) for one in joined] == [
            (name, "joined", 0) for name in PROJECTS
        ]

        write(tmp_path / "ana/src/billing", {".agents/sessions/021-double-charges.md": SESSION})
        assert all(one["rotated"] for one in anas.json("sync", "--rotate")["projects"])

        review = ben.visit("/review/?project=billing")
        assert "idempotency key" in review
        ben.visit(re.search(r'id="keep" href="([^"]+)"', review)[1])
        assert "021-double-charges.md" in ben.submit(text=ENTRY, kind="lesson", reach="team")

        assert anas.run("sync", "--rotate").stdout.count("exported memory") == len(PROJECTS)
        assert "exported memory" not in bens.run("sync", "--rotate").stdout
        for project in PROJECTS:
            assert (
                f"- Lesson: {ENTRY}\n" in (tmp_path / "ana/src" / project / ".agents/MEMORY.md").read_text()
            )
            assert f"- Lesson: {ENTRY}\n" in bens.run("brief", tmp_path / "ben/src" / project).stdout
        for shell in (anas, bens):
            idle = shell.run("sync", "--rotate")
            assert idle.stdout + idle.stderr == ""
            assert not list(shell.home.glob("*.sqlite3"))

        overview = ben.visit("/projects/billing/")
        assert all(text in overview for text in ("ana@laptop", "ben@laptop", "Y2026-sessions-001-011"))

    cron = hub.run("rotate")
    assert cron.stdout + cron.stderr == ""
    assert hub.run("verify").stdout.count(": ok (waves: 1") == len(PROJECTS)
    assert [one["sessions"] for one in hub.json("status")["projects"]] == [21, 20, 20, 20, 20, 20]
    hub.run("restore", "billing", tmp_path / "restored")
    assert (tmp_path / "restored/.agents/sessions/021-double-charges.md").read_text() == SESSION
