"""Two clones and a hub, through some hundreds of random steps with real git."""

import random
import re
from collections import Counter

import pytest

from memoryhub.archive.models import Blob, Project, Role, Rotation
from tests.archive.rotating import HISTORY, INDEX
from tests.in_git.team import MEMORY, changes, clone, remember, share, succeeds, work_tree
from tests.projects import git, ingested, run_job, write

STEPS = 150
PUBLIC, PRIVATE = re.compile(r"said-\d+-\w+"), re.compile(r"hidden-\d+")
START = {
    INDEX: "# Index\n\n| # | Date | Type | Title |\n|---|---|---|---|\n",
    HISTORY: "# History\n",
    MEMORY: "# Memory\n",
    ".gitignore": "/.agents/sessions/*hidden*\n",
}


class Team:
    """Each step is what a person, an agent or cron does in one clone. Nobody ever deletes text."""

    def __init__(self, seed, roots, cron):
        self.random, self.roots, self.cron = random.Random(seed), roots, cron
        self.sessions, self.written, self.checked, self.done = 0, set(), {}, Counter()

    def step(self):
        weights = {
            self.session: 7,
            self.run_cron: 6,
            self.commit: 3,
            self.commit_a: 2,
            self.branch: 1,
            self.merge: 3,
            self.rebase: 1,
            self.stash: 2,
            self.pull_and_push: 4,
            self.fetch: 1,
            self.clean: 1,
            self.new_entry: 1,
        }
        [action] = self.random.choices(list(weights), weights.values())
        action(self.random.choices(self.roots, [2, 1])[0])
        self.done[action.__name__] += 1
        self.check()

    def session(self, root):
        self.sessions = n = self.sessions + 1
        name, said = (
            (f"hidden-{n}", f"hidden-{n}") if self.random.random() < 0.25 else ("work", f"said-{n}-file")
        )
        lines = (root / INDEX).read_text().splitlines(keepends=True)
        last_row = max(number for number, line in enumerate(lines) if line.startswith("|"))
        lines.insert(last_row + 1, f"| {n} | 2026-03-01 | feat | said-{n}-row |\n")
        history = f"{(root / HISTORY).read_text()}\n## Session {n}\n\nsaid-{n}-history\n"
        write(
            root, {INDEX: "".join(lines), HISTORY: history, f".agents/sessions/{n:03}-{name}.md": f"{said}\n"}
        )
        self.written |= {said, f"said-{n}-row", f"said-{n}-history"}

    def run_cron(self, root):
        before, branch = (
            (work_tree(root), git(root, "rev-parse", "HEAD")),
            git(root, "branch", "--show-current"),
        )
        result = self.cron(root, self.random.random() < 0.3)
        assert result.error is None or "merge conflict" in result.error
        if root != self.roots[0] or branch != "main":
            assert (work_tree(root), git(root, "rev-parse", "HEAD")) == before

    def commit(self, root):
        git(root, "add", "-A")
        git(root, "commit", "-qm", "work", "--allow-empty")

    def commit_a(self, root):
        git(root, "commit", "-qam", "work", "--allow-empty")

    def branch(self, root):
        git(root, "switch", "-qc", f"fix-{self.done.total()}")

    def merge(self, root):
        if (branch := git(root, "branch", "--show-current")) != "main":
            self.commit(root)
            git(root, "switch", "-q", "main")
            self.combine(root, "merge", "--no-edit", branch)

    def rebase(self, root):
        self.commit(root)
        git(root, "fetch", "-q")
        self.combine(root, "rebase", "origin/main")

    def stash(self, root):
        before = work_tree(root)
        if any(not line.startswith("??") for line in changes(root)):
            git(root, "stash", "-q", *self.random.choice([[], ["-u"]]))
            self.cron(root, False)
            self.check()
            git(root, "stash", "pop", "-q")
            assert tokens_in(before) <= tokens_in(work_tree(root))

    def fetch(self, root):
        git(root, "fetch", "-q")

    def pull_and_push(self, root):
        self.merge(root)
        self.commit(root)
        self.combine(root, "pull", "--no-rebase", "--no-edit")
        git(root, "push", "-q")

    def clean(self, root):
        # Git would delete a session that was never added, with or without the hub.
        doomed = {
            line[3:]: (root / line[3:]).read_bytes()
            for line in changes(root)
            if "?? .agents/sessions/" in line
        }
        self.written -= tokens_in(doomed)
        git(root, "clean", "-qfd")

    def new_entry(self, root):
        remember(f"Rule number {self.done.total()}")

    def combine(self, root, *command):
        """Cron runs in the middle of a conflict, which a person then resolves by keeping both sides."""
        is_done = succeeds(root, *command)
        while not is_done:
            conflicts = git(root, "diff", "--name-only", "--diff-filter=U").splitlines()
            assert conflicts, f"git {command} was refused"
            assert MEMORY not in conflicts or root == self.roots[0]
            before = work_tree(root)
            self.cron(root, True)
            assert work_tree(root) == before
            for path in conflicts:
                if path in before:
                    write(root, {path: re.sub(rb"(?m)^(<{7} .*|={7}|>{7} .*)\n", b"", before[path])})
            git(root, "add", "-A")
            next_step = ["rebase", "--continue"] if command[0] == "rebase" else ["commit", "--no-edit"]
            is_done = succeeds(root, "-c", "core.editor=true", *next_step)

    def check(self):
        found = set()
        for root in self.roots:
            found |= tokens_in(work_tree(root))
            assert not PRIVATE.search(git(root, "ls-files", "--cached", "--others", "--exclude-standard"))
            stashed = git(
                root, "log", "--walk-reflogs", "--format=%H %P", "--ignore-missing", "refs/stash", "--"
            )
            tips = git(root, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
            found.update(*(self.tokens_of(root, commit) for commit in (*tips.split(), *stashed.split())))
            for line in git(root, "rev-list", "--parents", "--branches").splitlines():
                commit, *parents = line.split()
                held = self.tokens_of(root, commit)
                assert all(self.tokens_of(root, parent) <= held for parent in parents), (
                    "cuts without their wave"
                )
        assert self.written <= found, "text was lost"

    def tokens_of(self, root, commit):
        if commit not in self.checked:
            # With each line comes its file's name.
            text = git(root, "grep", "-e", "", commit) if git(root, "ls-tree", commit) else ""
            assert not PRIVATE.search(text), "private text was committed"
            self.checked[commit] = set(PUBLIC.findall(text))
        return self.checked[commit]


def tokens_in(files):
    text = b"\n".join(
        data for path, data in files.items() if not path.endswith(("SUMS", ".gitignore"))
    ).decode()
    return {*PUBLIC.findall(text), *PRIVATE.findall(text)}


def play(seed, roots, cron):
    for root in roots:
        assert cron(root, False).error is None
    Project.objects.update(window=3, cadence=2)
    team = Team(seed, roots, cron)
    for _ in range(STEPS):
        team.step()
    assert len(team.done) == 12
    assert Rotation.objects.count() >= 3


@pytest.mark.parametrize("seed", [1, 2])
def test_on_the_hubs_own_machine(tmp_path, db, seed):
    first = share(write(tmp_path / "shop", START))
    play(
        seed,
        [first, clone(first)],
        lambda root, commit: run_job(ingested(root), commit=commit, is_scheduled=True),
    )


@pytest.mark.parametrize("seed", [3])
def test_on_two_laptops(ana, ben, tmp_path, seed):
    first = share(write(tmp_path / "shop", START))
    ana.sync(first)
    laptops = {first: ana, clone(first): ben.join(Role.CURATOR)}
    play(seed, list(laptops), lambda root, commit: laptops[root].sync(root, rotate=True, commit=commit))
    assert not any(b"hidden" in blob.content for blob in Blob.objects.all())
