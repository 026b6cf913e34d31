"""The API's errors as responses, for its views and for what refuses a request before them."""

from django.http import HttpRequest, HttpResponse

from memoryhub.core.api_errors import error_body


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def error_response(status: int, message: str, headers: dict[str, str] | None = None) -> HttpResponse:
    headers = {"Retry-After": "1"} if status == 503 else headers
    return HttpResponse(error_body(status, message), "application/json", status, headers=headers)
