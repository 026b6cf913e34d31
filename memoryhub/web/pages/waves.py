"""Sealed waves. Their text comes from the seal, whatever has happened on disk since."""

from django.db.models import Count, F, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import render

from memoryhub.archive.models import ColdWave, Project, WaveFile
from memoryhub.archive.recovery.seals import Difference, allow_for_git
from memoryhub.archive.waves import waves_on_disk
from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import NotFoundError
from memoryhub.core.waves import WaveFolder
from memoryhub.web.access import HubRequest, project_role
from memoryhub.web.paging import in_reading_order, page_of
from memoryhub.web.reading.reader import Reader

WAVES_PER_PAGE = 25
FILES_PER_PAGE = 100


@project_role()
def waves(request: HubRequest, project: Project) -> HttpResponse:
    sized = project.waves.annotate(file_count=Count("files"), size=Sum("files__blob__size"))
    page = page_of(request, sized.order_by("-id"), WAVES_PER_PAGE)
    on_disk = _on_disk(project, [wave.name for wave in page])
    rows = [(wave, _state(wave, on_disk.get(wave.name))) for wave in page]
    return render(request, "waves/list.html", {"project": project, "page": page, "rows": rows})


@project_role()
def wave(request: HubRequest, project: Project, name: str) -> HttpResponse:
    wave = chosen_seal(request, project, name)
    on_disk = _on_disk(project, [name]).get(name)
    state = _state(wave, on_disk)
    files = sorted(wave.files.annotate(size=F("blob__size")), key=lambda file: in_reading_order(file.path))
    page = page_of(request, files, FILES_PER_PAGE)
    context = {
        "project": project,
        "wave": wave,
        "folder": WaveFolder(name).path,
        "state": state,
        "size": sum(file.size for file in files),
        "page": page,
        "rows": [(file, _file_state(file, on_disk) if state == "changed" else "") for file in page],
        "added": sorted(set(on_disk or ()) - {file.path for file in files}),
        "seals": project.waves.filter(name=name),
        "rotation": wave.rotations.first(),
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


def _on_disk(project: Project, names: list[str]) -> dict[str, dict[str, str]]:
    checkout = project.checkouts.first()
    return waves_on_disk(checkout, names) if checkout else {}


def _state(wave: ColdWave, on_disk: dict[str, str] | None) -> str:
    if on_disk is None:
        return "absent"
    if wave_digest(on_disk) == wave.digest:
        return "intact"
    sealed = dict(wave.files.values_list("path", "blob"))
    difference = allow_for_git(wave.project.checkouts.all()[0], Difference(wave, sealed, on_disk))
    return "changed" if difference.paths else "partly"


def _file_state(file: WaveFile, on_disk: dict[str, str] | None) -> str:
    if on_disk is None or on_disk.get(file.path) == file.blob_id:
        return ""
    return "changed" if file.path in on_disk else "missing"
