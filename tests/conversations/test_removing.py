"""What is removed, redacted or forgotten is nowhere in the hub, and does not come back."""

import pytest

from memoryhub.accounts.people import hub_owner
from memoryhub.archive.access import Actor
from memoryhub.archive.erasing import forget_project
from memoryhub.archive.models import Blob, Conversation, RecordChunk, Role
from memoryhub.conversations.local import ask_for_conversations, keep_current
from memoryhub.conversations.records import unpacked
from memoryhub.conversations.removing import remove_all, remove_conversation
from memoryhub.conversations.sharing import share, stop_keeping
from memoryhub.conversations.verifying import verify_records
from memoryhub.core.errors import UsageError
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.projects.redaction import redact, survey_text
from memoryhub.search.indexing import refresh_index
from tests.archive.test_redact import holders_in_database
from tests.conversations.machine import LOG, found, kept, parts_of, records_of
from tests.projects import ingested, write
from tests.support.index import is_in_keywords
from tests.web.browsing import person

SHELL = Actor.shell
PLAIN = 'kestrel "77" hovers'


def holders(text):
    chunks = {"a record" for chunk in RecordChunk.objects.all() if text.encode() in unpacked(chunk)}
    return holders_in_database(text) | chunks


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_removed_one_is_nowhere_and_does_not_come_back(
    machine, settings, is_shared, django_capture_on_commit_callbacks, monkeypatch
):
    monkeypatch.setattr("memoryhub.conversations.removing.purge_database", lambda: None)
    (machine.root / "inner").mkdir()
    talk = (
        machine.talk(cwd=machine.root / "inner").person("No, never use the kumquat queue.").title("Kumquat")
    )
    other = machine.talk().person("Quince.")
    machine.ask()
    talk.agent("No more kumquat.").side_file("tool-results/1.txt", "kumquat")
    machine.keep()
    share(SHELL(), kept(talk), is_shared)
    refresh_index()
    refresh_desk()
    with django_capture_on_commit_callbacks(execute=True):
        remove_conversation(SHELL(), kept(talk))
    assert holders("umquat") == set() and not is_in_keywords(settings.DATA_FOLDER, "kumquat")

    talk.person("Kumquat again.")
    machine.keep()
    ask_for_conversations(SHELL(), [ingested(machine.root / "inner", LOG).project])
    keep_current()
    assert holders("umquat") == set() and found(SHELL(), "quince") == [kept(other).path]


def test_a_fork_does_not_bring_a_removed_transcript_back(machine):
    talk = machine.talk().person("Kumquat.")
    machine.ask()
    remove_conversation(SHELL(), kept(talk))
    talk.fork().person("Quince.")
    machine.talk(cwd=machine.root / "src", key=talk.key).person("Kumquat, in a second file.")
    machine.keep()
    assert found(SHELL(), "quince") and not found(SHELL(), "kumquat")


def test_removing_all_takes_auto_memory_and_no_more_comes_until_asked(machine):
    talk = machine.talk().person("Kumquat.").auto_memory("MEMORY.md", "Kumquat.\n")
    machine.ask()
    assert remove_all(SHELL(), machine.project) == 1
    machine.talk().person("Quince.")
    assert machine.keep() is None and holders("umquat") == set()
    machine.ask()
    assert found(SHELL(), "quince") and kept(talk).is_removed
    stop_keeping(SHELL(), machine.project)
    assert found(SHELL(), "quince")


def test_forgetting_a_project_takes_them_along_and_they_can_be_taken_again(machine):
    machine.talk().person("Kumquat.").auto_memory("MEMORY.md", "Kumquat.\n")
    machine.ask()
    refresh_index()
    forget_project(SHELL(), machine.project)
    assert not (Blob.objects.exists() or RecordChunk.objects.exists() or Conversation.objects.exists())
    machine.checkout = ingested(machine.root)
    machine.ask()
    assert len(found(SHELL(), "kumquat")) == 2


def test_a_redaction_reaches_everyones_but_shows_an_admin_none_of_them(machine):
    talk = machine.talk().person(f"Log in with {PLAIN}").auto_memory("MEMORY.md", f"It is {PLAIN}\n")
    machine.ask()
    admin = Actor(person("admin", machine.project, Role.ADMIN))
    assert not survey_text(admin, machine.project, PLAIN).is_found
    own = survey_text(Actor(hub_owner()), machine.project, PLAIN)
    assert (own.conversations, len(own.files)) == (1, 2)

    write(machine.root, {"memory/2026-03-14.md": f"{PLAIN}\n"})
    survey = survey_text(admin, machine.project, PLAIN)
    assert ([file.path for file in survey.files], survey.conversations) == (["memory/2026-03-14.md"], 0)
    redact(admin, survey)
    assert holders("kestrel") == set()

    talk.agent(f"I used {PLAIN}.").auto_memory("MEMORY.md", f"Still {PLAIN}\n")
    machine.keep()
    assert holders("kestrel") == set()
    assert parts_of(talk)[0][6:] == [
        "Log in with [redacted]",
        "",
        parts_of(talk)[0][8],
        "",
        "I used [redacted].",
    ]
    assert list(records_of(talk).values()) == [
        talk.path.read_bytes().replace(rb"kestrel \"77\" hovers", b"[redacted]")
    ]


def test_a_word_of_the_records_own_is_not_redacted(machine):
    for _ in range(30):
        machine.talk().person("Hello.")
    machine.ask()
    with pytest.raises(UsageError, match="too common"):
        survey_text(SHELL(), machine.project, "parentUuid")


def test_verify_finds_a_damaged_record(machine):
    talk = machine.talk().person("Hello.")
    machine.ask()
    assert not list(verify_records(machine.project))
    RecordChunk.objects.update(sha256="0" * 64)
    [finding] = verify_records(machine.project)
    assert finding.is_damage and kept(talk).session_key in str(finding)
