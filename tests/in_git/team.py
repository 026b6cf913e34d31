"""Real repositories: a shared origin, its clones, and what git says of them."""

import subprocess

from memoryhub.agents.briefing import Budget
from memoryhub.agents.interface import Listener
from memoryhub.agents.operations.reading import brief
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import Scope
from tests.projects import commit_all, contents, git, ingested, write

MEMORY = ".agents/MEMORY.md"


def share(root):
    commit_all(root)
    git(root.parent, "clone", "-q", "--bare", root, origin := root.parent / "origin.git")
    git(root, "remote", "add", "origin", origin)
    git(root, "fetch", "-q")
    git(root, "branch", "-qu", "origin/main")
    return root


def clone(root, name="other"):
    git(root.parent, "clone", "-q", root.parent / "origin.git", name)
    return root.parent / name


def commit(root, files=None, push=False):
    commit_all(write(root, files or {}))
    if push:
        git(root, "push", "-q")


def briefing(root, loaded=()):
    return brief(Actor.shell(), ingested(root), Budget.of(None), Listener(loaded=loaded))["text"]


def succeeds(root, *arguments):
    try:
        git(root, *arguments)
    except subprocess.CalledProcessError:
        return False
    return True


def work_tree(root):
    return {path: data for path, data in contents(root).items() if not path.startswith(".git/")}


def changes(root):
    return git(root, "status", "--porcelain", "-uall").splitlines()


def committed(root, revision="HEAD"):
    return set(git(root, "ls-tree", "-r", "-z", "--name-only", revision).split("\0")) - {""}


def in_history(root):
    """Every name and every line that any commit or stash holds."""
    return git(root, "log", "--all", "--reflog", "-p", "-m", "--no-renames", "--format=%B")


def remember(text, slug="shop"):
    return create_entry(Actor.shell(), Draft(text, Scope.of(Project.objects.get(slug=slug)), "rule")).entry
