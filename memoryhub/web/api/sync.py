"""The routes that `sync`, and agents on a teammate's machine, use."""

from django.urls import path

from memoryhub.archive.models import BriefingRequest, Project, Role
from memoryhub.sync.conversations import ConversationOffer, Kept, Parcels, PersonalFiles, Wanted
from memoryhub.sync.hub.contents import receive_contents
from memoryhub.sync.hub.conversations import answer_offer, receive_parcels, receive_personal_files
from memoryhub.sync.hub.joining import own_checkout, project_of
from memoryhub.sync.hub.past import receive_past, stored_past
from memoryhub.sync.hub.receiving import (
    describe_project,
    receive_offer,
    receive_report,
    terms_for,
)
from memoryhub.sync.protocol import (
    AskingFolder,
    Contents,
    Folder,
    JobReport,
    KnownCommits,
    Offer,
    PastOffer,
    PastReceipt,
    Receipt,
    Reported,
    SharedProject,
    Stored,
    Terms,
)
from memoryhub.web.access import HubRequest
from memoryhub.web.api.endpoint import endpoint


@endpoint("POST", Role.CURATOR)
def offer_files(request: HubRequest, given: Offer) -> Receipt:
    """Offer a folder's files by hash. They are stored as its checkout once the project holds them all."""
    return receive_offer(request.actor, given)


@endpoint("POST", Role.CURATOR)
def upload_contents(request: HubRequest, project: Project, given: Contents) -> Stored:
    """Upload the contents that an offer was missing."""
    return {"hashes": receive_contents(request.actor, project, given)}


@endpoint("GET")
def find_project(request: HubRequest, given: AskingFolder) -> SharedProject:
    """Find a folder's project, with its active entries."""
    project = project_of(request.actor, given)
    if given.tool:
        BriefingRequest.record(project, given.tool)
    return describe_project(project)


@endpoint("GET")
def find_terms(request: HubRequest, given: Folder) -> Terms:
    """Find the settings under which a folder would be rotated. Nothing is stored."""
    return terms_for(project_of(request.actor, given), own_checkout(request.actor, given))


@endpoint("POST", Role.CURATOR)
def report_job(request: HubRequest, given: JobReport) -> Reported:
    """Tell how the job ended in a folder."""
    return receive_report(request.actor, given)


@endpoint("GET", Role.CURATOR)
def list_commits(request: HubRequest, given: Folder) -> KnownCommits:
    """List the commits that the hub holds of a folder's history."""
    return {"changes": stored_past(request.actor, given).known()}


@endpoint("POST", Role.CURATOR)
def offer_history(request: HubRequest, given: PastOffer) -> PastReceipt:
    """Offer commits, with their files by hash. They are stored once the project holds them all."""
    return receive_past(request.actor, given)


@endpoint("POST", Role.CURATOR)
def offer_conversations(request: HubRequest, given: ConversationOffer) -> Wanted:
    """Offer a folder's conversations, and learn how far the hub holds those that have changed."""
    return answer_offer(request.actor, given)


@endpoint("POST", Role.CURATOR)
def upload_records(request: HubRequest, given: Parcels) -> Kept:
    """Upload what is new of conversations. They are private to the token's user."""
    return receive_parcels(request.actor, given)


@endpoint("POST", Role.CURATOR)
def upload_personal_files(request: HubRequest, given: PersonalFiles) -> Kept:
    """Upload a folder's auto memory and CLAUDE.local.md. They are private to the token's user."""
    return receive_personal_files(request.actor, given)


routes = [
    path("sync/conversations", offer_conversations, name="api-sync-conversations"),
    path("sync/records", upload_records, name="api-sync-records"),
    path("sync/personal", upload_personal_files, name="api-sync-personal"),
    path("sync/commits", list_commits, name="api-sync-commits"),
    path("sync/history", offer_history, name="api-sync-history"),
    path("sync/offer", offer_files, name="api-sync-offer"),
    path("sync/project", find_project, name="api-sync-project"),
    path("sync/terms", find_terms, name="api-sync-terms"),
    path("sync/report", report_job, name="api-sync-report"),
    path("projects/<slug>/sync/contents", upload_contents, name="api-sync-contents"),
]
