"""Lets a person see at once what their change to an entry does to the inbox and the themes."""

from functools import wraps
from typing import Any

from django.http import HttpResponseBase

from memoryhub.distill.review.known import set_aside_known
from memoryhub.web.access import HubRequest, View


def changes_entries(view: View) -> View:
    """After a POST, set aside the cards that the entries now say, and bring back those that they do not."""

    @wraps(view)
    def then_sift(request: HubRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        if request.method == "POST":
            set_aside_known()
        return response

    return then_sift
