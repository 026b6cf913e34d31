"""The form of the API's errors, by which a client also tells them from a proxy's."""

import json

from memoryhub.core.limits import MAX_REQUEST_BYTES

ERROR_CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "refused",
    413: "too_large",
    431: "too_large",
    500: "server_error",
    503: "busy",
    507: "disk_full",
}
TOO_LARGE = f"A request holds at most {MAX_REQUEST_BYTES >> 20} MiB."
UNEXPECTED = "The hub met an error that it did not expect. Its log has the details."
NO_TOKEN = "The request has no token. Send a valid token, as `Authorization: Bearer TOKEN`."
BAD_TOKEN = "Send a valid token, as `Authorization: Bearer TOKEN`."


def error_body(status: int, message: str) -> bytes:
    return json.dumps({"error": {"code": ERROR_CODES[status], "message": message}}).encode()


def hubs_message(status: int, body: bytes) -> str | None:
    """Give an error's message if a hub wrote it. Gateways answer in JSON too, so all of it must match."""
    try:
        answer = json.loads(body)
        message = answer["error"]["message"]
        is_hubs = answer == {"error": {"code": ERROR_CODES[status], "message": str(message)}}
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return str(message) if is_hubs else None
