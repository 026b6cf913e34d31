"""What the team's forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest, QueryDict

from memoryhub.accounts.attempts import TooManyAttemptsError, check_password
from memoryhub.accounts.models import User
from memoryhub.accounts.people import free_name
from memoryhub.archive.models import Role
from memoryhub.core.errors import HubError

MAX_TYPED_CHARACTERS = 1_000


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def hub_url(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


@contextmanager
def errors_on(form: forms.Form, field: str | None) -> Iterator[None]:
    """Show a refusal beside the field, and keep what was typed."""
    try:
        yield
    except HubError as error:
        form.add_error(field, str(error))


def name_field(help_text: str = "", autocomplete: str = "username") -> forms.CharField:
    attributes = {"autocomplete": autocomplete, "autocapitalize": "none", "spellcheck": "false"}
    return forms.CharField(
        label="Name", help_text=help_text, max_length=MAX_TYPED_CHARACTERS, widget=forms.TextInput(attributes)
    )


def password_field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(
        label=label, help_text=help_text, strip=False, max_length=MAX_TYPED_CHARACTERS, widget=widget
    )


def ask_for_current_password(form: forms.Form, user: User, label: str, help_text: str = "") -> None:
    """Add a field, `current`, that must hold the user's password, if they have one."""

    def check(typed: str) -> None:
        # One allowance for all their sessions, or one left open would allow guessing without end.
        try:
            if not check_password(user.username, typed, address="", known_browser="signed in"):
                raise forms.ValidationError("That is not your current password.")
        except TooManyAttemptsError as error:
            raise forms.ValidationError(str(error)) from error

    if user.has_usable_password():
        form.fields["current"] = password_field(label, "current-password", help_text)
        form.fields["current"].validators.append(check)


def role_field(label: str) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label,
        choices=[("", "No access"), *((role.name.lower(), role.label) for role in Role)],
        coerce=lambda name: Role[name.upper()],
        empty_value=None,
        required=False,
    )


class CredentialsForm(forms.Form):
    name = name_field("One word. You sign in with it, and the team sees it.")
    password = password_field("New password", "new-password", "At least 10 characters, and not a common one.")
    again = password_field("New password again", "new-password")

    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(data, initial={"name": user.username})
        self.user = user

    def clean_name(self) -> str:
        try:
            return free_name(self.cleaned_data["name"], self.user)
        except HubError as error:
            raise forms.ValidationError(str(error)) from error

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        if password:
            validate_password(password, User(username=self.cleaned_data.get("name", "")))
        return password

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "password" in given and "again" in given and given["password"] != given["again"]:
            self.add_error("again", "The two passwords differ.")
        return given
