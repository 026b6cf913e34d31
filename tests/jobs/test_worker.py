import logging
import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from django.db import connection

from memoryhub.archive.claims import claim
from memoryhub.archive.models import Checkout, Document
from memoryhub.jobs import worker
from memoryhub.jobs.repeating import Job
from memoryhub.jobs.worker import Intake
from tests.projects import ingested, write

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-13.md"


def stored(path):
    return Document.objects.get(path=path).blob.content


def test_a_live_file_is_ingested_at_the_next_look(tmp_path):
    ingested(tmp_path, {LOG: "one\n"})
    intake = Intake()
    for text in ("one\ntwo\n", "one\ntwo\nthree\n"):
        write(tmp_path, {LOG: text})
        intake.take_in()
        assert stored(LOG) == text.encode()


def test_a_change_inside_an_old_wave_is_ingested_at_the_next_look(tmp_path):
    waves = [f".agents/backup/wave-{number:02}/notes.md" for number in range(25)]
    ingested(tmp_path, {LOG: "one\n"} | dict.fromkeys(waves, "old\n"))
    (intake := Intake()).take_in()
    write(tmp_path, {(late := waves[0].replace("notes", "late")): "late\n"})
    intake.take_in()
    assert stored(late) == b"late\n"


def test_a_write_that_no_event_tells_of_is_ingested_within_a_minute(tmp_path, monkeypatch):
    ingested(tmp_path / "shop", {LOG: "one\n"})
    (intake := Intake()).take_in()
    (tmp_path / "twin").hardlink_to(tmp_path / "shop" / LOG)
    (tmp_path / "twin").write_text("two\n")
    monkeypatch.setattr(worker, "THOROUGH_SECONDS", 0)
    intake.take_in()
    assert stored(LOG) == b"two\n"


def test_a_quiet_round_takes_two_queries(tmp_path, django_assert_num_queries):
    for name in "abc":
        ingested(tmp_path / name, {LOG: f"{name}\n"})
    (intake := Intake()).take_in()
    with django_assert_num_queries(2):
        intake.take_in()


def test_a_folder_that_goes_is_logged_once_and_forgiven_when_it_returns(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(worker, "SLOW_LOOK_SECONDS", 0)
    checkout = ingested(tmp_path / "shop", {LOG: "one\n"})
    (intake := Intake()).take_in()
    (tmp_path / "disk").mkdir()
    shutil.move(tmp_path / "shop", tmp_path / "disk/shop")
    with caplog.at_level(logging.WARNING):
        intake.take_in()
        intake.take_in()
    assert len(caplog.records) == 1
    shutil.move(tmp_path / "disk/shop", tmp_path / "shop")
    intake.take_in()
    checkout.refresh_from_db()
    assert not checkout.error


def test_a_folder_on_another_machine_is_neither_failed_nor_dropped(tmp_path):
    if connection.vendor == "sqlite":
        pytest.skip("its hub has one machine")
    project = ingested(tmp_path / "shop", {LOG: "one\n"}).project
    project.checkouts.create(path="/srv/elsewhere/spare")
    Checkout.objects.update(read_on="another-host")
    shutil.rmtree(tmp_path / "shop")
    Intake().take_in()
    assert list(Checkout.objects.values_list("machine", "error")) == [("", "")] * 2


def test_a_folder_that_another_worker_has_claimed_is_left_to_it(tmp_path):
    checkout = ingested(tmp_path, {LOG: "one\n"})
    write(tmp_path, {LOG: "two\n"})
    claimed, done = threading.Event(), threading.Event()

    def hold():
        with claim(f"ingest-{checkout.pk}"):
            claimed.set()
            done.wait(30)
        connection.close()

    (holder := threading.Thread(target=hold)).start()
    claimed.wait(30)
    (intake := Intake()).take_in()
    meanwhile = stored(LOG)
    done.set()
    holder.join()
    intake.take_in()
    assert (meanwhile, stored(LOG)) == (b"one\n", b"two\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only there has a thread a niceness")
def test_a_job_that_gives_way_does_so_with_its_own_threads_and_no_others():
    usual, seen = os.nice(0), Queue()

    def work():
        with ThreadPoolExecutor(1) as pool:
            seen.put((os.nice(0), pool.submit(os.nice, 0).result()))

    for gives_way, expected in ((True, min(19, usual + 10)), (False, usual)):
        (job := Job("asking", work, 3600, gives_way=gives_way)).thread.start()
        assert (seen.get(timeout=30), os.nice(0)) == ((expected, expected), usual)
        job.stop()
        job.thread.join()


def test_a_woken_job_answers_for_a_round_that_began_afterwards_and_outlives_a_fault(caplog):
    seen, news = [], ["first"]

    def work():
        latest = news[-1]
        time.sleep(0.05)
        seen.append(latest.upper())

    def answers(seconds):
        has_ended, deadline = job.wake(), time.monotonic() + seconds
        while not has_ended() and time.monotonic() < deadline:
            time.sleep(0.001)
        return has_ended()

    job = Job("shouting", work, 3600)
    job.thread.start()
    news.append("second")
    assert (answers(30), seen[-1]) == (True, "SECOND")
    news.append(None)
    assert not answers(0.5)
    news.append("third")
    assert (answers(30), seen[-1]) == (True, "THIRD")
    job.stop()
    job.thread.join()
    assert "The job of shouting failed" in caplog.text
