import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver
from jsonschema import Draft202012Validator

from memoryhub.accounts.models import User
from memoryhub.accounts.tokens import create_token, revoke_token
from memoryhub.archive.models import Checkout, Role
from memoryhub.core.limits import MAX_REQUEST_BYTES
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.web.api.urls import routes
from tests.projects import contents, ingested, numbered_sessions

pytestmark = pytest.mark.django_db

# For each operation, a request that succeeds.
REQUESTS = {
    ("get", "/projects"): {},
    ("get", "/search"): {"q": "work"},
    ("get", "/projects/{slug}"): {},
    ("get", "/projects/{slug}/file"): {"path": ".agents/INDEX.md", "from": 2, "lines": 3},
    ("get", "/projects/{slug}/brief"): {"max_tokens": 200},
    ("get", "/projects/{slug}/session-status"): {"used_percentage": 91},
    ("post", "/projects/{slug}/notes"): {"text": "The cache was stale."},
    ("post", "/projects/{slug}/checkpoint"): {"sections": {"pending": "- retry"}},
    ("post", "/projects/{slug}/proposals"): {"text": "Clear the cache first."},
    ("post", "/projects/{slug}/messages"): {"messages": [{"role": "user", "content": "Hello."}]},
}
IN_A_PROJECT = [key for key in REQUESTS if "{slug}" in key[1]]
WRITES = [key for key in REQUESTS if key[0] == "post"]


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")


@pytest.fixture
def shop(tmp_path):
    return ingested(tmp_path / "shop", numbered_sessions(range(1, 9)))


@pytest.fixture
def api(client, shop):
    """Makes a caller: a new person with a role in the shop, or with none, and a token of theirs."""
    client.handler.enforce_csrf_checks = True

    def caller(role=Role.CURATOR, can_write=True, all_projects=True):
        user = User.objects.create(username=f"user{User.objects.count()}")
        if role:
            shop.project.memberships.create(user=user, role=role)
        token, secret = create_token(user, "agent", can_write=can_write, all_projects=all_projects)

        def call(method, route, data=None, secret=secret):
            data = REQUESTS[method, route] if data is None else data
            url = "/api/v1" + route.replace("{slug}", "shop")
            body = {} if method == "get" else {"content_type": "application/json"}
            return getattr(client, method)(url, data, headers={"Authorization": f"Bearer {secret}"}, **body)

        call.token = token
        return call

    return caller


def error_of(response):
    assert set(response.json()["error"]) == {"code", "message"}
    return response.status_code, response.json()["error"]["code"]


def test_the_description_matches_the_routes_and_their_answers(api, client):
    description = client.get("/api/v1/openapi.json").json()
    operations = {
        (method, route): op for route, item in description["paths"].items() for method, op in item.items()
    }
    assert set(REQUESTS) <= set(operations)
    assert len(operations) == len(routes)

    def check(value, described):
        schema = {
            **described["content"]["application/json"]["schema"],
            "components": description["components"],
        }
        Draft202012Validator(schema).validate(value)
        return description["components"]["schemas"][schema["$ref"].rpartition("/")[2]]

    call = api()
    for (method, route), data in REQUESTS.items():
        operation, response = operations[method, route], call(method, route)
        schema = check(response.json(), operation["responses"][str(response.status_code)])
        assert set(response.json()) <= set(schema["properties"])
        if method == "post":
            check(data, operation["requestBody"])
        else:
            assert set(data) <= {parameter["name"] for parameter in operation["parameters"]}
        check(call(method, route, secret="").json(), description["components"]["responses"]["Error"])
    [result, *_] = call("get", "/search").json()["results"]
    [exact, *_] = call("get", "/search", {"q": "work", "mode": "exact"}).json()["results"]
    snippet = description["components"]["schemas"]["Snippet"]
    assert (set(result), set(exact)) == (set(snippet["required"]), set(snippet["properties"]))


def test_every_route_states_its_rule():
    assert {route.callback.rule.who for route in routes} == {"token"}
    assert get_resolver().resolve("/api/v1/projects/shop/notes").func.rule.write == Role.CURATOR


def test_without_a_valid_token_nothing_answers(api, client):
    call = api()
    client.force_login(call.token.user)
    revoked = api()
    revoke_token(revoked.token)
    for key in REQUESTS:
        for response in call(*key, secret=""), call(*key, secret="mhub_wrong"), revoked(*key):
            assert error_of(response) == (401, "unauthenticated")
            assert response["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("who", [{"role": None}, {"all_projects": False}])
def test_outsiders_cannot_tell_that_a_project_exists(api, who):
    call = api(**who)
    for key in IN_A_PROJECT:
        assert error_of(call(*key)) == (404, "not_found")
    assert call("get", "/projects").json()["projects"] == []
    assert call("get", "/search").json()["results"] == []
    assert error_of(call("get", "/search", {"q": "work", "project": "shop"})) == (404, "not_found")


@pytest.mark.parametrize("who", [{"role": Role.READER}, {"can_write": False}])
def test_readers_and_read_tokens_write_nothing(api, shop, who):
    call, before = api(**who), contents(shop.root)
    assert {error_of(call(*key)) for key in WRITES} == {(403, "forbidden")}
    assert contents(shop.root) == before
    assert call("get", "/projects/{slug}").json()["role"] == "reader"


def test_a_reader_may_propose_for_the_team(api):
    answer = api(Role.READER)("post", "/projects/{slug}/proposals", {"text": "Pin versions.", "team": True})
    assert (answer.status_code, answer.json()["status"]) == (201, "proposed")


def test_errors_are_uniform(api, client):
    call = api()
    assert error_of(call("post", "/nothing/here", {})) == (404, "not_found")
    assert error_of(client.get("/api/v2/projects")) == (404, "not_found")
    wrong_method = call("delete", "/projects", {})
    assert (*error_of(wrong_method), wrong_method["Allow"]) == (405, "method_not_allowed", "GET")
    assert error_of(call("post", "/projects/{slug}/notes", "x" * (MAX_REQUEST_BYTES + 1))) == (
        413,
        "too_large",
    )
    for body in "", "{", "[]", b"\xff", '{"text": 3}', '{"text": "\\udc80"}', "[" * 100_000, {"text": " "}:
        assert error_of(call("post", "/projects/{slug}/notes", body)) == (400, "invalid")
    for query in (
        {},
        {"q": "x" * 1001},
        {"q": ["a", "b"]},
        {"q": "a", "limit": 0},
        {"q": "a", "offset": 401},
        {"q": "a", "min_score": "nan"},
    ):
        assert error_of(call("get", "/search", query)) == (400, "invalid")
    assert error_of(call("get", "/search", {"q": "a\0"})) == (400, "invalid")
    assert "The arguments are: " in call("get", "/search", {"q": "a", "limti": 1}).json()["error"]["message"]


def test_an_unexpected_failure_is_json_and_tells_nothing(api, monkeypatch):
    monkeypatch.setattr("memoryhub.web.api.views.project_statuses", lambda projects: {}["/srv/private"])
    response = api()("get", "/projects")
    assert error_of(response) == (500, "server_error")
    assert "private" not in response.text


def test_a_trailing_slash_changes_nothing(api):
    assert api()("post", "/projects/{slug}/notes/", {"text": "Kept."}).status_code == 201


@pytest.mark.parametrize(
    ("route", "key", "query"), [("/projects", "projects", {}), ("/search", "results", {"q": "work"})]
)
def test_pages_add_up_to_the_whole(api, tmp_path, route, key, query):
    call = api()
    for name in "abcd":
        ingested(tmp_path / name, numbered_sessions([1])).project.memberships.create(
            user=call.token.user, role=1
        )
    whole = call("get", route, {**query, "limit": 100}).json()
    page, seen = call("get", route, {**query, "limit": 2}).json(), []
    while page["next"]:
        seen += page[key]
        page = call("get", page["next"].removeprefix("/api/v1"), {}).json()
    assert len(seen) >= 4
    assert (seen + page[key], whole["next"]) == (whole[key], None)


def test_the_list_of_projects_takes_no_more_queries_for_more(api, tmp_path, django_assert_max_num_queries):
    call = api()
    with CaptureQueriesContext(connection) as for_one:
        call("get", "/projects")
    for name in "abcdefghijkl":
        ingested(tmp_path / name, numbered_sessions([1])).project.memberships.create(
            user=call.token.user, role=1
        )
    with django_assert_max_num_queries(len(for_one.captured_queries)):
        counted = call("get", "/projects").json()
    refresh_desk()
    with django_assert_max_num_queries(10):
        assert call("get", "/projects").json() == counted
    assert len(counted["projects"]) == 13


def test_a_project_on_another_machine_is_read_from_the_archive(api):
    Checkout.objects.update(machine="laptop")
    call = api()
    assert "Session 8" in call("get", "/projects/{slug}/brief", {}).json()["text"]
    assert call("get", "/projects/{slug}/file").json()["end_line"] == 4
    for name in "notes", "checkpoint":
        refusal = call("post", f"/projects/{{slug}}/{name}")
        assert error_of(refusal) == (409, "refused")
        assert "no folder on the hub's machine" in refusal.json()["error"]["message"]
    assert call("post", "/projects/{slug}/messages").status_code == 201
