"""A review that is due is mentioned by `close`, and once by cron."""

from datetime import timedelta

from django.core.management import call_command
from django.utils import timezone

from memoryhub.archive.models import Project
from tests.projects import ingested


def added_days_ago(days):
    Project.objects.update(created_at=timezone.now() - timedelta(days))


def test_cron_mentions_each_due_review_once(shop, capsys):
    def cron():
        call_command("rotate")
        return capsys.readouterr().out

    assert cron() == ""
    added_days_ago(8)
    call_command("rotate", "--dry-run")
    assert "a review has been due" in capsys.readouterr().out
    due_on = shop.today() - timedelta(1)
    assert (
        cron() == f"shop: a review has been due since {due_on}: http://127.0.0.1:8000/review/?project=shop\n"
    )
    assert cron() == ""
    added_days_ago(7)
    assert f"due since {shop.today()}" in cron()


def test_close_mentions_it_every_time_and_still_closes(db, tmp_path, capsys):
    ingested(
        tmp_path / "notes", {f"memory/{timezone.localdate()}.md": "# Today\n\n- Shipped the importer.\n"}
    )
    call_command("close", "notes")
    assert "review" not in capsys.readouterr().out
    added_days_ago(8)
    for _ in range(2):
        call_command("close", "notes")
        assert "Closed.\nFor a person, a review has been due since" in capsys.readouterr().out
