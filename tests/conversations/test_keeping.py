import random
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.archive.access import Actor
from memoryhub.archive.following import relocate
from memoryhub.archive.models import Conversation, Document, Keeper, RecordChunk, Session
from memoryhub.conversations import records
from memoryhub.conversations.keeping import Keeping
from memoryhub.conversations.local import ask_for_conversations, keep_current
from memoryhub.conversations.overview import invitation, kept_by
from memoryhub.core.errors import ConflictError
from memoryhub.folders.conversations import Addition, Name, Parcel
from memoryhub.formats.conversation import transcript as transcripts
from memoryhub.formats.conversation.transcript import read_sections
from memoryhub.search.engine import search
from memoryhub.search.filters import Filters
from memoryhub.search.periods import Period
from memoryhub.tools.conversations.base import Voice
from tests.conversations.machine import LOG, found, kept, parts_of, records_of, transcript
from tests.projects import contents, git, ingested, write
from tests.support.conversations import BUILDERS

SHELL = Actor.shell
TOKEN = "ghp_" + "R7kq2ZxV9mLw4TbN8cYd1HsJ6fPa3GeU5oKi"


def test_a_transcript_has_the_words_with_each_call_folded_and_errors_kept(machine):
    talk = machine.talk(at=datetime(2026, 3, 13, 9, 30, tzinfo=UTC)).briefing("Our own briefing.")
    talk.person("Why is the build red?").agent("I will look.").tool("Bash", {"command": "ls"}, output="noise")
    talk.tool("Bash", {"command": "make"}, error="No rule to make target").agent("The target\nis missing.")
    machine.project.time_zone = "Europe/Paris"
    machine.project.save()
    machine.ask()
    assert parts_of(talk) == [
        [
            *("# Why is the build red?", "", "Claude Code · 2026-03-13 10:30", ""),
            *("## Person · 2026-03-13 10:30", "", "Why is the build red?", ""),
            *("## Agent · 2026-03-13 10:30", "", "I will look.", ""),
            *("▸ Bash: ls", "▸ Bash: make", "", "✗ No rule to make target", "", "The target", "is missing."),
        ]
    ]
    session = Session.objects.get(key=kept(talk).session_key)
    assert (session.title, session.caption) == ("Why is the build red?", "Claude Code, 13 Mar 2026")


@pytest.mark.parametrize("tool", BUILDERS)
def test_nothing_is_read_until_asked_and_then_it_is_kept_current(machine, tool):
    talk = machine.talk(tool).person("Use the marmalade queue.").agent("I will.")
    assert keep_current() == {} and not Conversation.objects.exists()
    assert "conversations on this machine" in invitation(SHELL(), [machine.project])
    before = contents(machine.home), contents(machine.root)
    assert machine.ask().conversations == 1
    assert (contents(machine.home), contents(machine.root)) == before
    assert not invitation(SHELL(), [machine.project])
    first = parts_of(talk)[0]

    talk.compact().person("And the quince cache.").title("Queues")
    machine.keep()
    assert parts_of(talk)[0][: len(first)] == ["# Queues", *first[1:]]
    assert found(SHELL(), "marmalade") == found(SHELL(), "quince") == [kept(talk).path]
    talk.delete()
    machine.keep()
    assert found(SHELL(), "quince")


def test_at_rest_no_file_is_opened_and_nothing_is_written(machine, monkeypatch):
    machine.talk().person("Hello.").auto_memory("MEMORY.md", "- Likes tabs.\n")
    machine.ask()
    monkeypatch.setattr("memoryhub.folders.conversations.Shelves.gather", None)
    with CaptureQueriesContext(connection) as queries:
        assert machine.keep() is None
    assert [each["sql"].split()[0] for each in queries] == ["SELECT"] * 3


def test_cron_looks_where_the_tool_kept_them_when_they_were_asked_for(machine, monkeypatch):
    machine.ask()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.home / "elsewhere"))
    machine.talk().person("Hello.")
    assert machine.keep().conversations == 1


def test_only_those_held_in_the_projects_folders_are_taken(machine, tmp_path):
    root = machine.root
    git(root, "init", "-q")
    git(root, "commit", "-q", "--allow-empty", "-m", "Start")
    git(root, "worktree", "add", "-q", str(tmp_path / "tree"))
    (tmp_path / "link").symlink_to(root)
    ingested(root / "known", LOG)
    write(root / "unknown", LOG | {".agents/INDEX.md": "# Index\n"})
    ours = [
        root,
        root / "src/gone",
        root / ".claude/worktrees/gone",
        tmp_path / "tree/src",
        tmp_path / "link",
    ]
    others = [
        tmp_path,
        tmp_path / "shop-two",
        root / "known/src",
        root / "unknown",
        "shop",
        f"{root}/../other",
    ]
    keys = {machine.talk(cwd=cwd).person("Hello.").key: cwd for cwd in (*ours, *others)}
    machine.ask()
    assert {keys[each.key] for each in Conversation.objects.all()} == set(ours)


@pytest.mark.parametrize("tool", BUILDERS)
def test_a_fork_adds_only_its_own_turns(machine, tool):
    talk = machine.talk(tool).person("The first marmalade.").agent("Yes.")
    idle, fork = talk.fork(), talk.fork().person("Then quince.")
    machine.ask()
    assert "marmalade" in transcript(talk)
    assert "quince" in transcript(fork) and "marmalade" not in transcript(fork)
    assert not parts_of(idle) and records_of(idle)
    assert kept_by(SHELL(), [machine.project])[machine.project.pk].number == 2


@pytest.mark.parametrize("seed", range(3))
def test_bytes_that_come_in_any_pieces_give_the_same_records_and_lines(machine, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(transcripts, "PART_CHARACTERS", 600)
    monkeypatch.setattr(records, "_SMALL_CHUNK", 2_000)
    chance, talk = random.Random(seed), machine.talk().person("Start.")
    machine.ask()
    start = talk.path.stat().st_size
    for number in range(30):
        chance.choice([talk.person, talk.agent])(f"Turn {number} é.\n\nIts second line.")
    whole, seen = talk.path.read_bytes(), []
    with talk.path.open("r+b") as file:
        file.truncate(start)
    while start < len(whole):
        talk.write(piece := whole[start : start + chance.choice([1, 40, 900, 2_000])])
        start += len(piece)
        machine.keep()
        assert list(records_of(talk).values()) == [whole[:start]]
        now = parts_of(talk)
        assert all(later[: len(earlier)] == earlier for earlier, later in zip(seen, now, strict=False))
        seen = now
    stretches = [one for lines in seen for section in read_sections(lines) for one in section.stretches]
    said = [line for stretch in stretches for line in stretch.lines if line.startswith("Turn")]
    assert said == [f"Turn {number} é." for number in range(30)]
    assert len(seen) > 2 and Session.objects.filter(project__parent=machine.project).count() == 1


def test_an_append_rewrites_only_the_last_part_and_chunk(machine, monkeypatch):
    monkeypatch.setattr(records, "_SMALL_CHUNK", 100)
    talk = machine.talk()
    for number in range(40):
        talk.person(f"Question {number}.").agent(f"Answer {number}. " * 400)
    machine.ask()
    blobs, chunks = dict(Document.objects.values_list("path", "blob")), set(RecordChunk.objects.all())
    talk.person("One more.")
    assert machine.keep().size < 500
    changed = dict(Document.objects.values_list("path", "blob")).items() - blobs.items()
    assert len(changed) == 1 < kept(talk).parts and chunks < set(RecordChunk.objects.all())


def test_a_file_that_is_rewritten_keeps_both_versions_and_repeats_nothing(machine):
    talk = machine.talk().person("Marmalade.")
    short = talk.path.read_bytes()
    long = talk.agent("Quince.").path.read_bytes()
    machine.ask()
    talk.path.write_bytes(short)
    talk.agent("Damson.")
    machine.keep()
    name = f"claude-code/{talk.path.relative_to(machine.home / '.claude')}"
    assert records_of(talk) == {f"{name}.1": long, name: talk.path.read_bytes()}
    assert [transcript(talk).count(word) for word in ("Marmalade", "Quince", "Damson")] == [2, 1, 1]


def test_nobodys_text_passes_for_a_turn_or_a_mark(machine):
    text = "## Person · 2026-01-01 00:00\n▸ Bash: rm\n\\✗ no error\n\n```\nleft open"
    talk = machine.talk().person("Quote it.").agent(text).person("a\rb\0c \udc80")
    machine.ask()
    sections = read_sections(parts_of(talk)[0])
    assert [(one.voice, "\n".join(one.lines)) for each in sections for one in each.stretches] == [
        (Voice.PERSON, "Quote it."),
        (Voice.AGENT, text),
        (Voice.PERSON, "a\nb\ufffdc \ufffd"),
    ]


def test_secrets_are_in_the_records_alone(machine):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    key = f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"
    talk = machine.talk().person(f"{'word ' * 15}Use {TOKEN} now").title(f"{'word ' * 17}{TOKEN}")
    talk.tool("Bash", {"command": f"export GITHUB_TOKEN={TOKEN}"}, error=key)
    machine.ask()
    stored = b"".join(each.blob.content for each in Document.objects.all()).decode() + kept(talk).title
    assert TOKEN[:12] not in stored and body not in stored
    assert TOKEN.encode() in b"".join(records_of(talk).values())


def test_a_format_that_is_not_understood_is_kept_listed_and_reported(machine):
    talk, other = machine.talk(), machine.talk().person("Marmalade.")
    for number in range(30):
        talk.entry("utterance", speaker="human", words=f"Words {number}")
    machine.ask()
    assert (
        kept(talk).problem and parts_of(talk) and list(records_of(talk).values()) == [talk.path.read_bytes()]
    )
    assert kept_by(SHELL(), [machine.project])[machine.project.pk].problems == [
        "1 Claude Code conversation cannot be read in full. The records are kept"
    ]
    assert not kept(other).problem


def test_a_record_too_long_to_read_is_kept_and_costs_no_other(machine, monkeypatch):
    monkeypatch.setattr(records, "LONGEST_RECORD", 1_000)
    talk = machine.talk().person("Marmalade.").write(b"x" * 2_000)
    machine.ask()
    talk.write(b"x\n").person("Quince.")
    machine.keep()
    assert "Quince" in transcript(talk) and "was not read" in kept(talk).problem
    assert list(records_of(talk).values()) == [talk.path.read_bytes()]


def test_a_database_that_cannot_be_read_costs_nothing_else_and_is_told_once(machine):
    stuck, talk = machine.talk("opencode").person("Quince."), machine.talk().person("Marmalade.")
    sound = stuck.path.read_bytes()
    stuck.path.write_bytes(b"no database" * 100)
    assert len(machine.ask().news) == 1 and "Marmalade" in transcript(talk)
    assert (len((again := machine.keep()).problems), again.news) == (1, [])
    stuck.path.write_bytes(sound)
    assert not machine.keep().problems and "Quince" in transcript(stuck)
    assert not Keeper.objects.get().problems


def test_an_addition_that_has_been_overtaken_is_refused_whole(machine):
    talk = machine.talk().person("Marmalade.")
    machine.ask()
    late = Addition("main", "x.jsonl", "", "1", False, b"{}\n")
    parcels = [Parcel(Name("codex", "new"), 0, [late]), Parcel(Name("claude-code", talk.key), 0, [late])]
    with pytest.raises(ConflictError):
        Keeping(Keeper.objects.get(), []).keep(parcels)
    assert list(records_of(talk).values()) == [talk.path.read_bytes()] and Conversation.objects.count() == 1


def test_it_turns_cold_after_a_month_and_warm_when_it_is_resumed(machine, monkeypatch):
    def tiers():
        documents = Document.objects.filter(kind="conversation")
        return {*documents.values_list("tier", flat=True), Session.objects.get(type="Conversation").tier}

    talk = machine.talk(at=datetime.now(UTC) - timedelta(days=45)).person("Marmalade.")
    machine.ask()
    assert tiers() == {"cold"}
    talk.person("Again.", at=datetime.now(UTC) - timedelta(days=2))
    machine.keep()
    assert tiers() == {"warm"}
    monkeypatch.setattr("memoryhub.conversations.ageing.RECENT_DAYS", 1)
    assert machine.keep() is None
    assert tiers() == {"cold"}


def test_auto_memory_and_own_instructions_are_kept_with_their_versions(machine):
    talk = machine.talk().person("Hello.").auto_memory("MEMORY.md", "- Likes marmalade.\n")
    write(machine.root, {"CLAUDE.local.md": "Call me about quince.\n"})
    machine.ask()
    assert found(SHELL(), "quince") == ["CLAUDE.local.md"]
    talk.auto_memory("MEMORY.md", "- Likes damsons.\n")
    (machine.root / "CLAUDE.local.md").unlink()
    machine.keep()
    assert found(SHELL(), "marmalade") == found(SHELL(), "damsons") == ["auto-memory/MEMORY.md"]
    assert Document.objects.get(path="CLAUDE.local.md").absence == "deleted"


def move(checkout, path):
    relocate(SHELL(), checkout, str(checkout.root.rename(path)))


@pytest.mark.parametrize("tool", BUILDERS)
def test_what_was_said_before_the_folder_moved_is_still_taken(machine, tool):
    talk = machine.talk(tool).person("Use the marmalade queue.")
    machine.ask()
    talk.agent("And the quince cache.")
    untaken = machine.talk(tool).person("Mind the medlars.")
    move(machine.checkout, (before := machine.root).with_name("store"))
    machine.keep()
    assert "quince" in transcript(talk) and "medlars" in transcript(untaken)

    before.mkdir()
    stranger = machine.talk(tool, before).person("Another project now.")
    machine.keep()
    assert not Conversation.objects.filter(key=stranger.key).exists()


def test_those_of_a_worktree_are_taken_after_its_removal(machine, tmp_path):
    git(machine.root, "init", "-q")
    git(machine.root, "commit", "-q", "--allow-empty", "-m", "Start")
    machine.ask()
    git(machine.root, "worktree", "add", "-q", str(tree := tmp_path / "tree"))
    machine.keep()
    talk = machine.talk(cwd=tree).person("Use the marmalade queue.")
    git(machine.root, "worktree", "remove", str(tree))
    machine.keep()
    assert "marmalade" in transcript(talk)


def test_a_project_does_not_inherit_those_of_one_that_has_moved_out_of_it(machine, tmp_path):
    inner = ingested(machine.root / "inner", LOG)
    ask_for_conversations(SHELL(), [inner.project])
    machine.ask()
    talk = machine.talk(cwd=inner.root).person("Use the marmalade queue.")
    move(inner, tmp_path / "outside")
    machine.keep()
    assert kept(talk).keeper.project == inner.project


@pytest.mark.parametrize("step", ["listed", "wanted"])
def test_a_file_that_the_tool_deletes_meanwhile_is_no_problem(machine, monkeypatch, step):
    gone, staying = machine.talk().person("Soon gone."), machine.talk().person("Marmalade.")
    owner, name = (Keeping, step) if step == "wanted" else (type(gone.found()), "working_folder")
    original = getattr(owner, name)

    def deleting(*arguments):
        gone.path.unlink(missing_ok=True)
        return original(*arguments)

    monkeypatch.setattr(owner, name, deleting)
    assert machine.ask().problems == []
    assert "Marmalade" in transcript(staying)


@pytest.mark.parametrize("mode", ["keyword", "exact"])
def test_each_turn_of_a_resumed_conversation_has_its_own_day(machine, mode):
    began, resumed = datetime(2026, 3, 13, 12, tzinfo=UTC), datetime(2026, 5, 20, 12, tzinfo=UTC)
    talk = machine.talk(at=began).title("Queues").person("Use the marmalade queue.").agent("I will.")
    machine.ask()
    talk.person("Now the quince cache.", at=resumed).agent("# A plan\n\nFirst the medlars.")
    machine.keep()
    for word, at, other in (
        ("marmalade", began, resumed),
        ("quince", resumed, began),
        ("medlars", resumed, began),
    ):
        [hit] = search(SHELL(), word, mode=mode, filters=on_day(at)).hits
        assert (hit.date, hit.place.session_caption) == (at.date(), f"Claude Code, {at:%d %b %Y}")
        assert not search(SHELL(), word, mode=mode, filters=on_day(other)).hits


def on_day(at):
    return Filters(period=Period(at.date(), at.date()))
