"""Redaction in the browser. The text travels only in the body of a POST, and a masked one not at all."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from memoryhub.archive.models import Project, Role
from memoryhub.core.errors import UsageError
from memoryhub.core.redacting import MAX_CHARACTERS, MIN_CHARACTERS
from memoryhub.projects.redaction import OUT_OF_REACH, masked_secrets, redact, secret_at, survey_text
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.forms.facts import project_facts
from memoryhub.web.forms.once import carried_out


@project_role(Role.ADMIN)
@never_cache
@sensitive_post_parameters()
def redaction(request: HubRequest, project: Project) -> HttpResponse:
    context = {
        "project": project,
        "out_of_reach": OUT_OF_REACH,
        "least": MIN_CHARACTERS,
        "most": MAX_CHARACTERS,
    }
    if request.method == "POST":
        project_facts(project).require(request)
        given = {name: request.POST.get(name, "") for name in ("secret", "text")}
        try:
            text = secret_at(project, given["secret"]) if given["secret"] else given["text"]
            survey = survey_text(request.actor, project, text)
        except UsageError as error:
            context["problem"] = str(error)
        else:
            if not survey.is_found:
                context["problem"] = survey.denial
            elif "confirmed" in request.POST:
                done = redact(request.actor, survey)
                context |= {"done": done, "survey": survey}
                return carried_out(render(request, "redaction/done.html", context))
            else:
                return render(request, "redaction/confirm.html", context | {"survey": survey, "given": given})
    context["secrets"] = masked_secrets(project, request.GET.get("blob", ""))
    return render(request, "redaction/ask.html", context)
