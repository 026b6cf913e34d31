from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from memoryhub.accounts.attempts import check_password
from memoryhub.accounts.models import User
from memoryhub.accounts.people import set_password
from memoryhub.archive.team import rename
from memoryhub.core.errors import UsageError
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.forms.shown import merge_edits, starting_values
from memoryhub.web.team.forms import CredentialsForm, errors_on, password_field, posted
from memoryhub.web.team.sign_in import remember_browser


class AccountForm(CredentialsForm):
    current = password_field("Current password", "current-password", "Needed for either change.")
    field_order = ["name", "current"]

    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(user, data)
        self.fields["password"].required = self.fields["again"].required = False
        if not user.has_usable_password():
            del self.fields["current"]

    def clean_current(self) -> None:
        # One allowance for all their sessions, or one left open would allow guessing without end.
        user, typed = self.user, self.cleaned_data["current"]
        with errors_on(self, "current"):
            if not check_password(user.username, typed, address="", known_browser=f"signed in as {user.pk}"):
                raise UsageError("That is not your current password.")


@signed_in
@sensitive_post_parameters()
def account(request: HubRequest) -> HttpResponse:
    user = request.user
    form = AccountForm(user, posted(request))
    merge_edits(request, form)
    if form.is_valid():
        rename(user, form.cleaned_data["name"])
        if password := form.cleaned_data["password"]:
            set_password(user, password)
            update_session_auth_hash(request, user)
        messages.success(request, "Password set. Other browsers are signed out." if password else "Saved.")
        return remember_browser(redirect("account"), user)
    memberships = user.memberships.select_related("project").order_by("project__slug")
    context = {"form": form, "shown": starting_values(form), "memberships": memberships}
    return render(request, "team/account.html", context)
