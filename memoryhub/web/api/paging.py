from django.http import HttpRequest
from pydantic import Field

from memoryhub.agents.arguments import Arguments

MAX_PAGE = 100


class Paged(Arguments):
    limit: int = Field(50, ge=1, le=MAX_PAGE, description="How many results a page holds.")
    offset: int = Field(0, ge=0, le=10**9, description="How many results to pass over.")


def next_page(request: HttpRequest, given: Paged, has_more: bool) -> str | None:
    """Return the next page's address, if there is one, without the host, which a proxy may have changed."""
    query = request.GET.copy()
    query["offset"] = str(given.offset + given.limit)
    return f"{request.path}?{query.urlencode()}" if has_more else None
