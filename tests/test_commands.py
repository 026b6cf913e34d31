import os
import shutil
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing

from tests.projects import contents, git, numbered_sessions, write
from tests.samples import copy_sample, needs_samples


def test_one_failing_project_does_not_stop_the_others(hub, tmp_path):
    for name in ("a", "b"):
        write(tmp_path / "work" / name, numbered_sessions([1, 2]))
    assert "a: 5 documents (5 new), 2 sessions" in hub.run("ingest", tmp_path / "work").stdout
    shutil.rmtree(tmp_path / "work/a")
    write(tmp_path / "work/b", numbered_sessions([1, 2, 3]))

    done = hub.run("ingest", status=1)

    assert done.stdout == "b: 6 documents (1 new, 3 changed), 3 sessions\n"
    assert done.stderr.startswith("a: ") and "Traceback" not in done.stderr


def test_wrong_usage_exits_with_2(hub):
    assert "Did you mean status?" in hub.run("statsu", status=2).stderr
    assert "neither a project nor a folder" in hub.run("status", "nope", status=2).stderr


def test_help_lists_our_commands_first(hub):
    assert hub.run("--help").stdout.split("Everyday:\n")[1].startswith("  serve ")
    assert hub.run("--version").stdout.startswith("memoryhub 0.")


def test_a_terminal_that_lacks_a_character_gets_its_escape(hub, tmp_path):
    hub.run("ingest", write(tmp_path / "app", {"memory/2026-03-13.md": "# Notes\n\nLe café 東京\n"}))
    shown = hub.run("search", "cafe", "--keyword", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert r"Le caf\xe9 \u6771\u4eac" in shown


def test_a_reader_that_stops_early_causes_no_traceback(hub):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        done = subprocess.run(
            hub.command("status"), env=hub.environment(), stdout=pipe, stderr=subprocess.PIPE, check=False
        )
    assert (done.returncode, done.stderr) == (1, b"")


def test_forget_asks_first(hub, tmp_path):
    hub.run("ingest", write(tmp_path / "app", numbered_sessions([1])))
    hub.run("forget", "app", input="\n", status=1)
    assert len(hub.json("status")["projects"]) == 1
    hub.run("forget", "app", input="yes\n")
    assert hub.json("status") == {"projects": []}


@needs_samples
def test_the_real_samples_are_ingested_and_left_as_they_were(hub, tmp_path):
    root = copy_sample("agents", tmp_path / "agents")
    before = contents(root)
    first, second = hub.json("ingest", root)["projects"], hub.json("ingest")["projects"]
    assert [(each["error"], each["warnings"]) for each in first] == [(None, [])] * 6
    assert [each["added"] + each["changed"] for each in second] == [0] * 6
    assert contents(root) == before


def test_another_programs_database_is_left_alone(hub, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.execute("CREATE TABLE orders (id)")
        done = hub.run("status", env={"DATABASE_URL": f"sqlite:///{tmp_path}/shop.db"}, status=1)
        assert "another program's tables" in done.stderr
        assert shop.execute("SELECT name FROM sqlite_master").fetchall() == [("orders",)]


def test_status_says_what_is_due_and_what_blocks_it(hub, tmp_path):
    write(tmp_path / "work/due", numbered_sessions(range(1, 21)))
    write(tmp_path / "work/early", numbered_sessions(range(1, 13)))
    write(tmp_path / "work/merged", {".agents/INDEX.md": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"})
    due, early, merged = hub.run("status", tmp_path / "work").stdout.split("\n\n")
    assert "hot      106 of 500 lines" in due and "rotation due now (cadence)" in due
    assert "rotation at session 20" in early
    assert "rotation blocked" in merged and "conflict" in merged


@needs_samples
def test_status_names_pointers_to_waves_that_do_not_exist(hub, tmp_path):
    (project,) = hub.json("status", copy_sample("agents/plantuml-gradle", tmp_path / "app"))["projects"]
    assert (project["hot_lines"], project["due"]) == (2674, "threshold")
    assert len([warning for warning in project["warnings"] if "does not exist" in warning]) == 2


def test_a_mistyped_project_gets_a_suggestion_and_nothing_else(hub, tmp_path):
    hub.run("ingest", write(tmp_path / "planner", numbered_sessions([1])))
    done = hub.run("rotate", "--resume", "planer", status=2)
    assert done.stdout == ""
    assert done.stderr == "Error: planer is neither a project nor a folder. Did you mean planner?\n"


def test_a_dry_run_says_whose_each_diff_is(hub, tmp_path):
    roots = [write(tmp_path / "work" / name, numbered_sessions(range(1, 21))) for name in ("a", "b")]
    shown = hub.run("rotate", "--dry-run", tmp_path / "work").stdout
    for root in roots:
        assert f"# {root.name}, in {root}\n--- a/" in shown


def test_a_port_in_use_is_told_before_anything_is_ingested(hub, tmp_path):
    root = write(tmp_path / "app", numbered_sessions([1]))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = hub.run("serve", root, "--port", port, status=1)
    assert done.stdout == ""
    assert f"Port {port} is in use" in done.stderr


def test_forgetting_a_demo_that_is_not_there_says_so(hub):
    assert hub.run("forget", "--demo").stdout == "The hub holds no demo project.\n"


def test_ctrl_c_causes_no_traceback(hub, tmp_path):
    hub.run("ingest", write(tmp_path / "app", numbered_sessions([1])))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(hub.command("forget", "app"), env=hub.environment(), **pipes) as asking:
        assert asking.stdout.readline().startswith(b"app: ")
        asking.send_signal(signal.SIGINT)
        assert (asking.wait(), asking.stderr.read()) == (130, b"\n")


def test_connecting_a_project_in_a_subfolder_makes_no_project_of_its_repository(hub, tmp_path):
    git(top := write(tmp_path / "mono", {"shop/memory/2026-03-13.md": "Opened.\n"}), "init", "-q")
    hub.run("connect", "claude-code", top / "shop")
    assert [row["slug"] for row in hub.json("ingest", top)["projects"]] == ["shop"]
