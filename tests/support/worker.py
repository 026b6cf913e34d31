"""The worker's work, done in the test's own thread and transaction."""

from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.jobs.worker import Intake


def take_in():
    """Ingest what changed and index it, as a worker does when a request wakes it."""
    Intake().take_in()


def work_once():
    """Ingest what changed, index it and rank it."""
    take_in()
    refresh_desk()
