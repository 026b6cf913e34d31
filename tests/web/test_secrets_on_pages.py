"""A secret in every kind of place, and a reader who follows every link."""

import re
from html import unescape
from urllib.parse import urldefrag, urljoin

import pytest

from memoryhub.archive.models import Role
from tests.projects import ingested, numbered_sessions, rotate_checkout
from tests.web.browsing import client_of, owner_client, person

pytestmark = pytest.mark.django_db

SECRET = "Vq7" + "hT2mZk9w"
LINE = f"Password: {SECRET}"


@pytest.fixture
def project(tmp_path):
    """In titles, rows, bodies, an untitled log, two checkpoints, a wave and an edit of that wave."""
    root = tmp_path / "shop"
    files = {
        path: text.replace("work", f"{LINE} work").replace("task", f"{LINE} task")
        for path, text in numbered_sessions([1, 2, 3]).items()
    }
    files |= {
        "WORKING_MEMORY.md": f"# {LINE}\n\n## Decisions\n- {LINE} because `{LINE}`\n",
        "memory/2026-03-02.md": f"- We set it to this today. {LINE}\n",
    }
    checkout = ingested(root, files)
    checkout.project.window = 2
    checkout.project.save()
    wave = rotate_checkout(checkout, now=True).wave
    sealed = root / ".agents/backup" / wave / "INDEX.md"
    sealed.unlink()
    later = {
        sealed.relative_to(root): f"{LINE} edited\n",
        ".agents/sessions/004-more.md": f"# Session 4 — {LINE}\n",
        "WORKING_MEMORY.md": f"## Pending\n- [ ] {LINE}\n",
    }
    return ingested(root, later).project


def crawl(client):
    responses, waiting = {}, ["/", "/search/?q=password"]
    while waiting:
        if (url := waiting.pop()) in responses:
            continue
        response = responses[url] = client.get(url)
        if response.status_code == 200 and not response.streaming:
            links = re.findall(r'<a [^>]*href="([^"]*)"', response.text)
            links = [urldefrag(urljoin(url, unescape(link))).url for link in links]
            # Filters and marked lines multiply the addresses, and show no other text.
            waiting += [
                link
                for link in links
                if link.startswith("/projects/") and not re.search(r"[?&](lines|tier|show|unit|day)=", link)
            ]
    return responses


def test_no_link_leads_a_reader_to_a_secret(project):
    responses = crawl(client_of(person("reader", project, Role.READER)))
    downloads = {url for url in responses if "/download/" in url}
    served = [responses[url].getvalue() for url in downloads if responses[url].status_code != 403]
    assert len(served) == 1, "only the wave's checksums hold no secret"
    assert SECRET.encode() not in served[0]
    pages = {url: response for url, response in responses.items() if url not in downloads}
    assert [url for url, page in pages.items() if page.status_code != 200 or SECRET in page.text] == []
    masked = " ".join(url for url, page in pages.items() if "[redacted]" in page.text)
    for part in ("sessions/1/", "view=history", "view=source", "blobs/", "files/", "difference/", "rotate/"):
        assert part in masked


def test_the_owner_is_told_where_but_not_what(project):
    client = owner_client()
    for path in ("", "documents/WORKING_MEMORY.md"):
        html = client.get(f"/projects/shop/{path}").text
        assert "revoke them" in html.lower()
        assert SECRET not in html
