"""What the inbox and the themes are read from. It is derived from the search index, and goes with it."""

from django.db import models

from memoryhub.accounts.models import User
from memoryhub.archive.models import Project
from memoryhub.search.models import IndexState, Passage


class RankState(models.Model):
    index = models.OneToOneField(IndexState, models.CASCADE, primary_key=True, related_name="rank_state")
    version = models.PositiveIntegerField()  # cards.RANK_VERSION
    # The index's, when all its passages were last ranked.
    build = models.UUIDField(null=True)
    passages_stamp = models.UUIDField(null=True)
    # The passages of the index's sources up to this id have their cards.
    ranked_up_to = models.BigIntegerField(default=0)
    # How many different wordings its mentions have.
    wordings = models.PositiveIntegerField(default=0)
    # What agents were known to load when the candidates up to that id were compared with it: see `known`.
    known_stamp = models.CharField(max_length=64, blank=True)
    known_keys = models.JSONField(default=list)
    known_up_to = models.BigIntegerField(default=0)
    # How far the passages and the hub's entries had got when that stamp was last found to hold.
    known_passages = models.UUIDField(null=True)
    known_entries = models.CharField(max_length=100, blank=True)


class Candidate(models.Model):
    """A card of the inbox: one statement of a passage, or the whole of a passage that has none."""

    passage = models.ForeignKey(Passage, models.CASCADE, related_name="candidates")
    project = models.ForeignKey(Project, models.CASCADE, related_name="candidates", db_index=False)
    text = models.TextField(blank=True)  # empty for a whole passage
    text_hash = models.CharField(max_length=64)  # what a verdict on it is stored under
    # Its lines, counted from 0 at the passage's first.
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    score = models.FloatField()  # 0 for noise
    reasons = models.JSONField()
    # Its session's or, for text that was added to a document while the hub watched, that day.
    date = models.DateField(null=True)
    # A hash of its words alone. Cards that differ only in figures or markup share it.
    shape = models.BigIntegerField()
    # It is in a file that agents always load, or was copied out of one: never offered for review.
    is_memory = models.BooleanField()
    # Only earlier versions and hand-offs hold it, which its score allows for.
    is_passing = models.BooleanField(default=False)
    # The key of a loaded line or an entry that says the same. It is not offered while that stands.
    said_by = models.BigIntegerField(null=True)

    # These three repeat its Review, so that the inbox is read from one index.
    is_open = models.BooleanField()
    was_put_off = models.BooleanField(default=False)
    held_until = models.DateTimeField(null=True)
    # Who has it on screen, so that nobody else is given it. Nobody, when it was put off.
    held_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="held_candidates")

    class Meta:
        indexes = [
            # SQLite counts from an index alone only if that also holds the columns of its condition.
            models.Index(
                fields=[
                    *("project", "-score", "-passage", "id", "date", "was_put_off", "shape"),
                    *("held_until", "held_by", "is_open", "said_by"),
                ],
                condition=models.Q(is_open=True, said_by=None),
                name="open_candidates",
            ),
            models.Index(fields=["project"], condition=models.Q(was_put_off=True), name="put_off_candidates"),
            models.Index(fields=["project", "shape"], name="candidates_by_shape"),
            models.Index(fields=["project", "text_hash"], name="candidates_by_hash"),
            models.Index(
                fields=["said_by"], condition=models.Q(said_by__isnull=False), name="known_candidates"
            ),
        ]


class Mention(models.Model):
    """A telling statement. Those that say much the same in different sessions share a theme.

    A companion's are never compared for that, since every reader sees what comes of it: see `repeats`.
    """

    candidate = models.OneToOneField(Candidate, models.CASCADE, primary_key=True, related_name="mention")
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="mentions")
    project = models.ForeignKey(Project, models.CASCADE, related_name="mentions", db_index=False)
    # Names its session, if it is in one.
    occasion = models.CharField(max_length=64, blank=True)
    text = models.TextField()
    terms = models.TextField()  # separated by spaces
    demand = models.TextField(blank=True)  # if a person said it in a conversation: see `demands`
    weight = models.FloatField()  # its statement's score, by its wording alone
    # Its card's score, before it is weighed against other tellings.
    own_score = models.FloatField(default=0)
    # Another mention in its project says it better.
    is_retold = models.BooleanField(default=False)
    is_compared = models.BooleanField(default=False)
    theme = models.BigIntegerField(null=True)  # the id of the mention that the others gathered around
    # How closely it matches the mention that brought it into the theme.
    closeness = models.FloatField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["project", "candidate"], name="mentions_by_project"),
            models.Index(fields=["candidate"], condition=models.Q(is_compared=False), name="new_mentions"),
            models.Index(fields=["project"], condition=models.Q(is_compared=False), name="new_by_project"),
            models.Index(
                fields=["theme", "project"], condition=models.Q(theme__isnull=False), name="themed_mentions"
            ),
        ]


class DroppedList(models.Model):
    """A project's dropped text. Finding it reads the whole project, so it is done only when a page asks."""

    state = models.OneToOneField(RankState, models.CASCADE, primary_key=True, related_name="dropped")
    is_wanted = models.BooleanField()
    # The index's, when the list was made.
    passages_stamp = models.UUIDField(null=True)
    items = models.JSONField(default=list)  # the fields of each `dropped.Dropped`
