from django.db import models

from memoryhub.accounts.models import User
from memoryhub.archive.models.projects import Project


class Keeper(models.Model):
    """A person who has asked for their conversations about a project to be kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="keepers")
    person = models.ForeignKey(User, models.PROTECT, related_name="keepers")
    # Whether new conversations are shared as they come.
    shares_all = models.BooleanField(default=False)
    # They have said that no more are to be taken, from any machine.
    is_stopped = models.BooleanField(default=False)
    # Where each tool keeps them on the hub's own machine, as it was when they asked: cron has another
    # environment. Empty if they come only by `sync`.
    places = models.JSONField(default=dict)
    # The project's folders and worktrees on that machine, with those that have gone since.
    folders = models.JSONField(default=list)
    # Of those places, when all in them was last kept.
    stamp = models.TextField(blank=True)
    # What could not be read then, in sentences.
    problems = models.JSONField(default=list)
    # Those of them that cron has mentioned. A hook or the worker may have met them first, and tells no one.
    told = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint("project", "person", name="one_keeper_a_person")]


class Conversation(models.Model):
    """A conversation with a tool. Its transcript is a session of one of the project's companions."""

    keeper = models.ForeignKey(Keeper, models.CASCADE, related_name="conversations")
    tool = models.CharField(max_length=16)
    key = models.CharField(max_length=200)  # the tool's own id
    title = models.TextField(blank=True)
    started_at = models.DateTimeField()
    last_at = models.DateTimeField()
    # How often the person and the agent spoke.
    turns = models.PositiveIntegerField(default=0)
    # The transcript's first part, and how many it has. None while nothing has been said.
    path = models.TextField(blank=True)
    parts = models.PositiveIntegerField(default=0)
    is_shared = models.BooleanField(default=False)
    is_cold = models.BooleanField(default=False)
    # Only the tool and the key are left, so that it is not taken again.
    is_removed = models.BooleanField(default=False)
    # Why the transcript may not be all that was said.
    problem = models.TextField(blank=True)
    # Of the tool's files, when they were last kept whole.
    signature = models.TextField(blank=True)
    reading = models.JSONField(default=dict)  # the state of a tool's Reading

    class Meta:
        ordering = ["-last_at", "-id"]
        constraints = [models.UniqueConstraint("keeper", "tool", "key", name="one_conversation_a_key")]
        indexes = [
            models.Index(fields=["last_at"], condition=models.Q(is_cold=False), name="recent_conversations")
        ]

    @property
    def session_key(self) -> str:
        return f"{self.tool}-{self.pk}"


class RecordLog(models.Model):
    """A file of a conversation's exact records. If the tool rewrites the file, another version begins."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="logs", db_index=False)
    name = models.CharField(max_length=500)
    version = models.PositiveIntegerField(default=1)
    path = models.TextField()  # from the top of the tool's folder
    cursor = models.TextField(blank=True)  # how far it has been read

    class Meta:
        constraints = [models.UniqueConstraint("conversation", "name", "version", name="one_log_a_version")]


class RecordChunk(models.Model):
    """Some of a log's bytes, compressed. They follow in the order of their ids, and hold unmasked secrets."""

    log = models.ForeignKey(RecordLog, models.CASCADE, related_name="chunks")
    # False for the start of a line whose end has not come yet.
    is_whole = models.BooleanField()
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    data = models.BinaryField()


class SeenTurn(models.Model):
    """A turn that is in a transcript, or was. The tools copy turns when they resume, fork or compact."""

    keeper = models.ForeignKey(Keeper, models.CASCADE, related_name="seen_turns", db_index=False)
    digest = models.BigIntegerField(db_index=True)  # of its id
