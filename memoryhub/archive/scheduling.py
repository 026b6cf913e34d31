"""Keeps what the job last said in each folder and when cron last ran, and tells when either has stopped."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.timezone import localtime

from memoryhub.archive.models import Checkout, Membership, Role
from memoryhub.core.notices import Notice, NoticeKind, as_json

# Or twice the time between the last two runs, for a weekly schedule.
CRON_SILENCE = timedelta(days=1)
SYNC_SILENCE = timedelta(days=14)


def keep_job_notices(checkout: Checkout, notices: Sequence[Notice]) -> None:
    if checkout.job_notices != (fields := as_json(notices)):
        checkout.job_notices = fields
        Checkout.objects.filter(pk=checkout.pk).update(job_notices=fields)


def note_cron_run(checkouts: Sequence[Checkout]) -> None:
    """Note that cron ran for these checkouts, in one statement: an idle run flushes the database once."""
    now = timezone.now()
    for checkout in checkouts:
        checkout.cron_gap_seconds = max(0, int((now - (checkout.cron_ran_at or now)).total_seconds()))
        checkout.cron_ran_at = now
    Checkout.objects.bulk_update(checkouts, ["cron_ran_at", "cron_gap_seconds"])


def with_right_to_sync(checkouts: QuerySet[Checkout]) -> QuerySet[Checkout]:
    """Annotate `may_sync`, which `primary_notices` needs."""
    roles = Membership.objects.filter(
        project=OuterRef("project"), user=OuterRef("user"), role__gte=Role.CURATOR
    )
    allowed = Checkout.objects.filter(
        Q(user__is_owner=True) | Exists(roles), pk=OuterRef("pk"), user__is_active=True
    )
    return checkouts.annotate(may_sync=Exists(allowed))


def primary_notices(primary: Checkout, others: Sequence[Checkout]) -> Iterator[Notice]:
    """Tell of a primary checkout that no longer does its job, which no other will do for it."""
    now = timezone.now()
    heirs = [one for one in others if one.has_folder and not one.error]
    heir = max(heirs, key=lambda one: one.synced_at or one.project.created_at, default=None)
    place = shlex.quote(heir.location) if heir else "PATH"
    remedy = f"An admin can choose another, in Settings or with `memoryhub project primary {place}`"
    away = ""
    if not primary.is_local and not getattr(primary, "may_sync", True):
        away = "belongs to someone who can no longer sync it"
    elif not primary.is_local and primary.synced_at and now - primary.synced_at > SYNC_SILENCE:
        away = f"has not synced since {localtime(primary.synced_at):%F}"
    elif primary.error and heir:
        away = "cannot be read"
    if away:
        message = (
            f"Nothing is rotated or exported by itself: the primary checkout, {primary.location}, {away}"
        )
        yield Notice(NoticeKind.PRIMARY_AWAY, message, remedy)
    elif primary.cron_ran_at:
        allowed_silence = max(CRON_SILENCE, timedelta(seconds=2 * primary.cron_gap_seconds))
        if now - primary.cron_ran_at > allowed_silence:
            command, where = (
                ("rotate", "") if primary.is_local else ("sync --rotate", f" on {primary.machine}")
            )
            ran = localtime(primary.cron_ran_at)
            message = f"Cron seems to have stopped: `{command}` last ran on {ran:%F at %R}"
            yield Notice(NoticeKind.CRON_STOPPED, message, f"Check the crontab{where}")
