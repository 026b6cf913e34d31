from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from benchmarks.scale.inside import pages, prepare
from benchmarks.scale.workspace import write_workspace
from memoryhub.search.freshness import THOROUGH


def test_no_page_takes_more_queries_as_the_archive_grows(db, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")
    monkeypatch.setattr("memoryhub.search.engine.HURRIED", THOROUGH)
    # Each step then ends in a rotation that the hub did not make, so both show the same warning.
    projects = write_workspace(tmp_path, 19, 1, timezone.localdate() - timedelta(days=30))
    call_command("ingest", tmp_path)

    def counts_after(sessions):
        for project in projects.values():
            for _ in range(sessions):
                project.add_session()
        call_command("ingest", tmp_path)
        prepare.desk()
        prepare.entries()
        return {name: count for name, (_, count) in pages.query_counts(prepare.headers()).items()}

    few, many = counts_after(1), counts_after(10)
    assert {"portfolio", "project", "review", "themes", "activity", "publish-all"} <= few.keys()
    assert {name: (few[name], count) for name, count in many.items() if count > few[name]} == {}
