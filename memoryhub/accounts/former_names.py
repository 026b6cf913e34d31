"""Tells who stands behind a name in a record. Records keep `ada` or `ada (laptop)`, as it was then."""

from datetime import datetime

from django.db.models import Case, F, Q, TextField, Value, When

from memoryhub.accounts.models import FormerName


def person_in(who: str) -> str:
    """Take the token's name off a record's `who`."""
    return who.partition(" (")[0]


def named(field: str, name: str) -> Q:
    """Match the records of a name, those of its tokens too."""
    return Q(**{field: name}) | Q(**{f"{field}__startswith": f"{name} ("})


class FormerNames:
    def __init__(self) -> None:
        self._given_up = list(FormerName.objects.values_list("name", "until", "user__username"))

    def present_name(self, who: str, at: datetime) -> str:
        then = person_in(who)
        return next((now for name, until, now in self._given_up if name == then and at < until), then)

    def present_who(self) -> Case:
        """Give the same for a query on `who` and `at`. A name that was never given up stays as it is."""
        renamed = (
            When(named("who", name) & Q(at__lt=until), then=Value(now)) for name, until, now in self._given_up
        )
        return Case(*renamed, default=F("who"), output_field=TextField())
