"""The OpenAPI description, made from the routes themselves so that it cannot fall behind them."""

import re
from collections.abc import Iterable
from typing import Any

from django.urls import URLPattern
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from memoryhub import __version__
from memoryhub.core.api_errors import ERROR_CODES
from memoryhub.web.api.endpoint import Endpoint

Json = dict[str, Any]

_PATH_PART = re.compile(r"<(?:\w+:)?(\w+)>")


class Problem(TypedDict):
    code: str
    message: str


class Error(TypedDict):
    error: Problem


def describe_api(routes: Iterable[URLPattern]) -> Json:
    schemas: Json = {}
    codes = ", ".join(f"{status} {code}" for status, code in ERROR_CODES.items())
    error = {"description": f"An error, with one of these codes: {codes}.", **_content(Error, schemas)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "memoryhub", "version": __version__},
        "servers": [{"url": "/api/v1"}],
        "security": [{"token": []}],
        "paths": {
            "/" + _PATH_PART.sub(r"{\1}", str(route.pattern)): _describe_route(route, schemas)
            for route in routes
        },
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Error": error},
            "schemas": schemas,
        },
    }


def _describe_route(route: URLPattern, schemas: Json) -> Json:
    own: Endpoint = route.callback.endpoint  # type: ignore[attr-defined]
    needs = "a token" if own.method == "GET" else "a write token"
    operation: Json = {
        "operationId": route.callback.__name__,
        "summary": str(route.callback.__doc__).partition("\n")[0],
        "description": f"Needs {needs} with the {own.role.label.lower()} role.",
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in _PATH_PART.findall(str(route.pattern))
        ],
        "responses": {
            str(own.status): {"description": "Done.", **_content(own.answer, schemas)},
            "default": {"$ref": "#/components/responses/Error"},
        },
    }
    if own.method == "GET":
        query = own.arguments.model_json_schema()
        operation["parameters"] += [
            {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    else:
        operation["requestBody"] = {"required": True, **_content(own.arguments, schemas)}
    return {own.method.lower(): operation}


def _content(kind: Any, schemas: Json) -> Json:
    """Describe a JSON body of this type. Adds the type, and those that it uses, to `schemas`."""
    # As the item of a list, the type itself is given by reference too.
    schema = TypeAdapter(list[kind]).json_schema(ref_template="#/components/schemas/{model}")
    schemas.update(schema.get("$defs", {}))
    return {"content": {"application/json": {"schema": schema["items"]}}}
