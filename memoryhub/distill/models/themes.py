"""What spares themes from reading every mention. Each row is one project's, and goes with its index."""

from django.db import models

from memoryhub.distill.models.ranking import Mention, RankState


class Term(models.Model):
    """A word of a project's mentions."""

    state = models.ForeignKey(RankState, models.CASCADE, related_name="terms", db_index=False)
    key = models.BigIntegerField()  # its hash
    # How many different wordings hold it.
    spread = models.PositiveIntegerField()
    # The ids of the last mentions that hold it, separated by spaces.
    holders = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint("key", "state", name="one_term_a_project")]


class CountedMention(models.Model):
    """What a mention added to the terms and to a theme. It outlives the mention until that is taken back."""

    id = models.BigIntegerField(primary_key=True)  # the mention's
    mention = models.OneToOneField(Mention, models.SET_NULL, null=True, related_name="counted")
    state = models.ForeignKey(RankState, models.CASCADE, related_name="counted", db_index=False)
    terms = models.TextField()
    wording = models.BigIntegerField()  # a hash of the terms
    theme = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "wording"], name="counted_by_wording"),
            models.Index(fields=["state"], condition=models.Q(mention=None), name="gone_mentions"),
        ]


class ThemeShare(models.Model):
    """The sums over one project's mentions in a theme. A reader adds up the shares that they may read."""

    state = models.ForeignKey(RankState, models.CASCADE, related_name="shares", db_index=False)
    theme = models.BigIntegerField()
    told = models.PositiveIntegerField()
    # How many of those wait for review, and how many the agents have.
    waiting = models.PositiveIntegerField()
    known = models.PositiveIntegerField()
    weight = models.FloatField()
    closeness = models.FloatField()
    occasions = models.JSONField()
    # How many of the mentions hold each term.
    terms = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint("theme", "state", name="one_share_a_project")]
        # The sums are read from this alone, without paging through the terms.
        indexes = [
            models.Index(
                fields=["state", "theme", "told", "waiting", "known", "weight", "closeness"],
                name="sums_of_shares",
            )
        ]


class StaleTheme(models.Model):
    """A note that a theme's shares are out of date. Readers count it themselves until the worker has."""

    # Unchecked, so that a verdict never waits for an index that is being dropped.
    state = models.ForeignKey(RankState, models.CASCADE, related_name="stale_themes", db_constraint=False)
    theme = models.BigIntegerField()
