"""Fixtures that drive the system's Chromium."""

import pytest

from tests.support.programs import require_program

OTHER_CHROMIUMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Without a graphics card, Chromium would emulate one.
ARGUMENTS = ["--disable-quic", "--disable-gpu", "--disable-software-rasterizer"]
TIMEOUT_MILLISECONDS = 15_000


def assert_accessible(page):
    """Checks the page, as it is now, against all of axe's default rules."""
    from axe_playwright_python.sync_playwright import Axe

    results = Axe().run(page)
    assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"


@pytest.fixture(scope="module")
def browser(django_db_setup, django_db_blocker):
    """One a module: Playwright keeps an event loop running, which would stop tests that start their own."""
    from django.db import connections
    from playwright.sync_api import expect, sync_playwright

    # The shell is the same engine without a window's furniture, and takes a quarter less processor time.
    chromium = require_program("chromium-headless-shell", *OTHER_CHROMIUMS)
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes that loop for async code: it refuses queries, and opens connections of its own.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        with playwright.chromium.launch(executable_path=chromium, args=ARGUMENTS) as launched:
            yield launched
        with django_db_blocker.unblock():
            connections.close_all()


@pytest.fixture
def console_errors():
    """What the page has logged so far. A test that expects an error checks it here and clears it."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(browser, live_server, console_errors):
    """A new tab, signed out, in which `page.goto("/")` opens the live server."""

    def note_error(message):
        if message.type == "error":
            console_errors.append(f"{message.text} ({message.location['url']})")

    with browser.new_context(base_url=live_server.url, viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(TIMEOUT_MILLISECONDS)
        context.on("console", note_error)
        context.on("weberror", lambda event: console_errors.append(str(event.error)))
        yield context.new_page()


@pytest.fixture
def sign_in(page, live_server, client, settings):
    """`sign_in(user)` gives the page that user's session."""

    def sign_in(user):
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        page.context.add_cookies(
            [{"name": name, "value": client.cookies[name].value, "url": live_server.url}]
        )

    return sign_in
