"""Small project folders, and the quickest way to get one into the archive."""

import subprocess

from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.projects import register_folder
from memoryhub.core.notices import sentences
from memoryhub.jobs.upkeep import EXPORT, run_in
from memoryhub.rotation.result import Request


def write(root, files):
    """`files` maps paths to text or bytes."""
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def ingested(root, files=None):
    """The checkout of a folder, after writing `files` there and ingesting it."""
    checkout = register_folder(write(root, files or {}).resolve())
    ingest_checkout(checkout)
    return checkout


def warnings_of(checkout):
    return sentences(checkout.folder_notices)


def run_job(checkout, **request):
    """What cron would do there, or what the request asks instead."""
    return run_in(checkout, Request(**request))


def rotate_checkout(checkout, **request):
    """The job without its export. A failure is raised."""
    result = run_job(checkout, export=False, **request)
    if result.failure:
        raise result.failure
    return result


def export_checkout(checkout):
    return run_in(checkout, EXPORT)


def numbered_sessions(numbers, topic="work"):
    """The files of a Markdown `.agents` folder that tells each session four ways."""
    rows = "".join(f"| {n} | 2026-03-{n % 28 + 1:02} | feat | {topic} {n} |\n" for n in numbers)
    history = "".join(f"## Session {n} — {topic} {n}\n\nHistory of {n}.\n\n" for n in numbers)
    tasks = "".join(f"## Session {n}\n\n- [x] task {n}\n\n" for n in numbers)
    return {
        ".agents/INDEX.md": f"# Index\n\n| # | Date | Type | Title |\n|---|---|---|---|\n{rows}",
        ".agents/SESSIONS_HISTORY.md": f"# History\n\n{history}",
        ".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-03.md": f"# Tasks\n\n{tasks}",
        **{
            f".agents/sessions/{n:03}-{topic}.md": f"# Session {n} — {topic} {n}\n\nNotes.\n" for n in numbers
        },
    }


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "init.defaultBranch=main"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=root, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit_all(root):
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "memory")


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}
