"""Sealed waves. Their text comes from the seal, whatever has happened on disk since."""

from django.db.models import Count, F, Min, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import ColdWave, Project, Rotation, WaveFile
from memoryhub.archive.recovery.rewrite import undoable
from memoryhub.archive.recovery.wave_states import Copy, State, wave_standings
from memoryhub.core.errors import NotFoundError
from memoryhub.core.waves import WaveFolder
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.paging import in_reading_order, page_of
from memoryhub.web.reading.reader import Reader

WAVES_PER_PAGE = 25
FILES_PER_PAGE = 100


@project_role()
@require_safe
def waves(request: HubRequest, project: Project) -> HttpResponse:
    look = look_at_folders([project])
    names = project.waves.values("name").annotate(first=Min("pk")).order_by("-first")
    page = page_of(request, names.values_list("name", flat=True), WAVES_PER_PAGE)
    standings = wave_standings(project, list(page), look.unread)
    sized = project.waves.annotate(file_count=Count("files"), size=Sum("files__blob__size"))
    seals = sized.in_bulk([standing.seal.pk for standing in standings.values()])
    rows = [(seals[standings[name].seal.pk], standings[name]) for name in page]
    return render(request, "waves/list.html", {"project": project, "look": look, "page": page, "rows": rows})


@project_role()
@require_safe
def wave(request: HubRequest, project: Project, name: str) -> HttpResponse:
    wave = chosen_seal(request, project, name)
    look = look_at_folders([project])
    standing = wave_standings(project, [name], look.unread)[name]
    wave = wave if request.GET.get("seal") else standing.seal
    copy = next((each for each in standing.copies if each.difference.seal == wave), None)
    files = sorted(wave.files.annotate(size=F("blob__size")), key=lambda file: in_reading_order(file.path))
    page = page_of(request, files, FILES_PER_PAGE)
    rotations = Rotation.objects.filter(wave=wave).select_related("wave", "checkout")
    context = {
        "project": project,
        "look": look,
        "wave": wave,
        "folder": WaveFolder(name).path,
        "standing": standing,
        "copy": copy,
        "state": copy.state if copy else "replaced" if standing.copies else State.ABSENT,
        "size": sum(file.size for file in files),
        "page": page,
        "rows": [(file, _file_state(file, copy)) for file in page],
        "rotation": rotations.first(),
        "undoable": undoable(rotations),
        "sessions": project.sessions.filter(parts__document__wave=name).distinct().count(),
    }
    return render(request, "waves/wave.html", context)


@project_role()
def wave_file(request: HubRequest, project: Project, name: str, path: str) -> HttpResponse:
    files = WaveFile.objects.filter(wave__in=_seals(request, project, name), path=path)
    if not (file := files.select_related("wave", "blob").order_by("wave").last()):
        raise NotFoundError(f"No wave of {project} by that name holds {path}.")
    reader = Reader(request, project, path, file.blob)
    context = {"project": project, "wave": file.wave, "reader": reader, "view": reader.view}
    return render(request, "waves/file.html", context)


def chosen_seal(request: HubRequest, project: Project, name: str) -> ColdWave:
    if wave := _seals(request, project, name).last():
        return wave
    raise NotFoundError(f"{project} has no such wave.")


def _seals(request: HubRequest, project: Project, name: str) -> QuerySet[ColdWave]:
    """List a wave's seals, oldest first. `?seal=` picks one by the start of its digest."""
    return project.waves.filter(name=name, digest__startswith=request.GET.get("seal", ""))


def _file_state(file: WaveFile, copy: Copy | None) -> str:
    if copy is None or copy.state is not State.CHANGED or file.path in copy.difference.absent:
        return ""
    found = copy.difference.found.get(file.path)
    return "" if found == file.blob_id else "changed" if found else "missing"
