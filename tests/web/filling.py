"""Reads a page's forms, and sends them as a browser without scripts would."""

import json
from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    page: str
    action: str
    values: dict = field(default_factory=dict)
    # The name and value that each button adds, by its text and label.
    buttons: dict = field(default_factory=dict)

    def send(self, client, **headers):
        return client.post(self.action, self.values, headers={"Referer": self.page, **headers})


class _Reader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.page, self.forms = page, []
        self.form = self.select = self.area = self.button = None

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        name, value = given.get("name"), given.get("value", "")
        if tag == "form" and given.get("method") == "post" and "hidden" not in given:
            self.form = self._start(given.get("action", ""))
        elif tag == "button":
            form = self.form
            if "hx-post" in given:
                form = self._start(given["hx-post"], json.loads(given.get("hx-vals", "{}")))
            self.button = form and [form, given.get("aria-label", ""), {name: value} if name else {}]
        elif not self.form:
            return
        elif tag == "input" and name:
            is_box = given.get("type") in ("checkbox", "radio")
            if not is_box or "checked" in given:
                self.form.values.setdefault(name, []).append(value or ("on" if is_box else ""))
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.select and ("selected" in given or self.select not in self.form.values):
            self.form.values[self.select] = [value]
        elif tag == "textarea":
            self.area, self.form.values[name] = name, [""]

    def handle_data(self, data):
        if self.button:
            self.button[1] += data
        elif self.area:
            self.form.values[self.area][0] += data

    def handle_endtag(self, tag):
        if tag == "button" and self.button:
            form, text, values = self.button
            form.buttons.setdefault(text.strip(), values)
        if tag in ("button", "select", "textarea"):
            self.select = self.area = self.button = None
        if tag == "form":
            self.form = None

    def _start(self, action, values=None):
        self.forms.append(Form(self.page, urljoin(self.page, action), values or {}))
        return self.forms[-1]


def forms_in(response):
    reader = _Reader(response.wsgi_request.get_full_path())
    reader.feed(response.text)
    return reader.forms


def fill(response, button, typed=None):
    """The first form with a button whose label or text starts so, filled in. None unticks a box."""
    for form in forms_in(response):
        for text, values in form.buttons.items():
            if text.startswith(button):
                merged = form.values | values | (typed or {})
                form.values = {name: value for name, value in merged.items() if value is not None}
                return form
    raise AssertionError(f"no {button!r} among {[list(form.buttons) for form in forms_in(response)]}")


def landing(client, response):
    """The text of the page that the person ends on."""
    page = client.get(response.url, follow=True) if response.status_code == 302 else response
    return unescape(page.text)
