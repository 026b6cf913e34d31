from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from memoryhub.accounts.models import User
from memoryhub.accounts.people import set_password
from memoryhub.archive.team import rename
from memoryhub.web.access import HubRequest, signed_in
from memoryhub.web.forms.shown import merge_edits, starting_values
from memoryhub.web.team.forms import CredentialsForm, ask_for_current_password, posted
from memoryhub.web.team.sign_in import remember_browser


class AccountForm(CredentialsForm):
    def __init__(self, user: User, data: QueryDict | None) -> None:
        super().__init__(user, data)
        self.fields["password"].required = self.fields["again"].required = False
        ask_for_current_password(self, user, "Current password", "Needed for either change.")
        self.order_fields(["name", "current"])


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
