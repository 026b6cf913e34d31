"""What the hub asks of git. Files are named by their full paths, with links to folders resolved."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from memoryhub.core.git.program import GitError, run_git
from memoryhub.core.git.state import find_git_folders

_FALLBACK_AUTHOR = {"user.name": "memoryhub", "user.email": "memoryhub@localhost"}
_PATHS_ON_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")
# More paths than this are asked about by their folder, since a command line is limited.
_MOST_ARGUMENTS = 200


@dataclass(frozen=True)
class Repository:
    top: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        folders = find_git_folders(folder)
        return cls(folders.top) if folders and (folders.common / "objects").is_dir() else None

    def branch(self) -> str:
        """Name the current branch. Empty on a detached HEAD."""
        return self._text("symbolic-ref", "--quiet", "HEAD", statuses=(0, 1)).removeprefix("refs/heads/")

    def default_branch(self) -> str:
        """The remote's default branch, or else `main`, `master` or the only one. Empty if none of those."""
        listed = self._text("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
        targets = {name: target for name, _, target in (line.partition(" ") for line in listed.splitlines())}
        local = {name.split("/", 2)[2] for name in targets if name.startswith("refs/heads/")}
        remote = [name for name in targets if name.startswith("refs/remotes/")]
        heads = [name for name in remote if targets[name]]
        if heads:
            return targets[min(heads, key=lambda name: name != "refs/remotes/origin/HEAD")].split("/", 3)[-1]
        known = local | {name.split("/", 3)[-1] for name in remote}
        only = local.pop() if len(local) == 1 else "" if local else self.branch()
        return next((name for name in ("main", "master") if name in known), only)

    def behind(self, branch: str) -> tuple[int, str]:
        """How many commits the branch lacks of its upstream as last fetched, and that upstream's name."""
        configured = self._text("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")
        upstream = configured or f"refs/remotes/origin/{branch}"
        count = self._text("rev-list", "--count", "--ignore-missing", upstream, "^HEAD", "--")
        return int(count), upstream.split("/", 2)[-1]

    def has_conflicts(self) -> bool:
        """Whether files are left unmerged, as they also are after `stash pop` or a squash."""
        return bool(self._run("ls-files", "--unmerged"))

    def stashes(self) -> dict[str, set[Path]]:
        """Each stash's name, with the files to which it holds changes, staged and untracked ones too."""
        listed = self._text("log", "--walk-reflogs", "--format=%H %P", "--ignore-missing", "refs/stash", "--")
        stashes = {}
        for number, line in enumerate(listed.splitlines()):
            work, base, *others = line.split()
            pairs = [f"{work} {base}", *(f"{index} {base}" for index in others[:1]), *others[1:]]
            options = ("--stdin", "-r", "--root", "--no-commit-id", "--name-only", "-z")
            changed = self._run("diff-tree", *options, given="\n".join([*pairs, ""]).encode())
            stashes[f"stash@{{{number}}}"] = self._paths(changed)
        return stashes

    def ignore_rules(self, files: Collection[Path]) -> dict[Path, str]:
        """The files that git leaves out, existing or not, each with its rule. A tracked file has none."""
        rules = self._deciding_rules(files, negated=False)
        tracked = self.tracked(rules)
        return {file: rule for file, rule in rules.items() if file not in tracked}

    def keep_rules(self, files: Collection[Path]) -> dict[Path, str]:
        """The files that a rule with `!` keeps from being ignored, each with that rule."""
        return self._deciding_rules(files, negated=True)

    def filters(self, files: Collection[Path]) -> dict[Path, str]:
        """The files that pass through a filter, such as git-crypt's or LFS's, each with its name."""
        fields = iter(_fields(self._run("check-attr", "--stdin", "-z", "filter", given=self._listed(files))))
        found = zip(fields, fields, fields, strict=True)
        return {self.top / name: value for name, _, value in found if value not in ("unspecified", "unset")}

    def tracked(self, places: Collection[Path]) -> set[Path]:
        """The files in the index, at or below these paths."""
        return self._paths(self._run("ls-files", "-z", *self._scope(places))) if places else set()

    def untracked(self, places: Collection[Path]) -> set[Path]:
        """The files at or below these paths that git neither tracks nor ignores."""
        return self._paths(
            self._run("ls-files", "-z", "--others", "--exclude-standard", *self._scope(places))
        )

    def unwatched(self, files: Collection[Path]) -> set[Path]:
        """The tracked files whose changes git was told to pass over, by skip-worktree or assume-unchanged."""
        entries = _fields(self._run("ls-files", "-v", "-z", *self._scope(files)))
        return {self.top / entry[2:] for entry in entries if entry[0] == "S" or entry[0].islower()} & set(
            files
        )

    def committed(self, places: Collection[Path], commit: str = "HEAD") -> set[Path]:
        """The files in a commit, at or below these paths. There are none before the first commit."""
        if not places:
            return set()
        options = ("-r", "--name-only", "-z", commit)
        return self._paths(self._run("ls-tree", *options, *self._scope(places), statuses=(0, 128)))

    def committed_content(self, file: Path) -> bytes:
        """Read a file as the last commit has it. Empty for a file that the last commit lacks."""
        return self._run("cat-file", "blob", f"HEAD:{self._names([file])[0]}", statuses=(0, 128))

    def objects_in_common(self, one: str, other: str, files: Collection[Path]) -> dict[Path, str]:
        """Name each file's object in the last commit that two commits share."""
        if not (base := self._text("merge-base", one, other, statuses=(0, 1))):
            return {}
        entries = (
            entry.partition("\t")
            for entry in _fields(self._run("ls-tree", "-r", "-z", base, *self._scope(files)))
        )
        return {self.top / name: facts.split()[-1] for facts, _, name in entries}

    def changed(self, places: Collection[Path]) -> set[Path]:
        """The files at or below these paths that differ from the last commit, or are new and not ignored."""
        if not places:
            return set()
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
        entries = _fields(self._run("status", *options, *self._scope(places), reads_files=True))
        found = (self.top / entry[3:] for entry in entries)
        return {file for file in found if not {file, *file.parents}.isdisjoint(places)}

    def stage(self, files: Collection[Path]) -> None:
        """Add files to the index. Of one that needs a filter, only the intent to add it is recorded."""
        filtered = self._needing_filters(files)
        if plain := set(files) - filtered.keys():
            # Unlike `add`, this also takes paths outside a sparse checkout's patterns.
            self._run("update-index", "--add", "-z", "--stdin", given=self._listed(plain), reads_files=True)
        if filtered:
            self._write("add", "--intent-to-add", files=filtered)

    def unstage(self, files: Collection[Path]) -> None:
        """Take out of the index those of these files that the last commit lacks."""
        if added := (self.tracked(files) - self.committed(files)).intersection(files):
            options = ("--force-remove", "-z", "--stdin")
            self._run("update-index", *options, given=self._listed(added), reads_files=True)

    def commit(self, files: Collection[Path], message: str) -> str:
        """Commit these changed files and nothing else that is staged. Returns the commit's short name."""
        for file, name in self._needing_filters(files).items():
            raise GitError(f"{self._names([file])[0]} needs git's filter {name}, which memoryhub never runs")
        self.stage({file for file in files if os.path.lexists(file)} - self.tracked(files))
        author = {} if self._text("var", "GIT_COMMITTER_IDENT", statuses=(0, 128)) else _FALLBACK_AUTHOR
        options = ("--only", "--no-verify", "--quiet", "--cleanup=whitespace", f"--message={message}")
        self._write("commit", *options, files=files, settings=author)
        return self._text("rev-parse", "--short", "HEAD")

    def exclude(self, files: Collection[Path], label: str = "copies of ignored files") -> None:
        """Have git ignore these files on every branch, in this clone and its worktrees alone."""
        rules = self.top / self._text("rev-parse", "--git-path", "info/exclude")
        present = set(os.fsdecode(rules.read_bytes()).splitlines()) if rules.exists() else set()
        if new := [line for line in map(_ignore_pattern, self._names(files)) if line not in present]:
            rules.parent.mkdir(exist_ok=True)
            with rules.open("ab") as opened:
                opened.write(os.fsencode("\n".join(["", f"# memoryhub: {label}", *new, ""])))
                opened.flush()
                os.fsync(opened.fileno())

    def _deciding_rules(self, files: Collection[Path], *, negated: bool) -> dict[Path, str]:
        given = b"".join(b"./" + name + b"\0" for name in map(os.fsencode, self._names(files)))
        options = ("--no-index", "--verbose", "--stdin", "-z")
        fields = iter(_fields(self._run("check-ignore", *options, given=given, statuses=(0, 1))))
        return {
            self.top / name: f"`{pattern}` ({source}, line {line})"
            for source, line, pattern, name in zip(fields, fields, fields, fields, strict=True)
            if pattern.startswith("!") == negated
        }

    @cached_property
    def _configured_filters(self) -> set[str]:
        listed = self._run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", statuses=(0, 1))
        return {name.partition(".")[2].rpartition(".")[0] for name in _fields(listed)}

    def _needing_filters(self, files: Collection[Path]) -> dict[Path, str]:
        found = self.filters(files) if self._configured_filters else {}
        return {file: name for file, name in found.items() if name in self._configured_filters}

    def _write(self, *arguments: str, files: Iterable[Path], settings: dict[str, str] | None = None) -> None:
        given = b"".join(os.fsencode(f":(literal){name}\0") for name in self._names(files))
        self._run(*arguments, *_PATHS_ON_INPUT, given=given, settings=settings, reads_files=True)

    def _run(
        self,
        *arguments: str,
        given: bytes = b"",
        statuses: Collection[int] = (0,),
        settings: dict[str, str] | None = None,
        reads_files: bool = False,
    ) -> bytes:
        """Run git in this repository, with its filters turned off if `reads_files`.

        `reads_files` goes with whatever writes the index, which may compare any tracked file.
        """
        unfiltered = {
            f"filter.{name}.{key}": value
            for name in (self._configured_filters if reads_files else ())
            for key, value in {"clean": "", "smudge": "", "process": "", "required": "false"}.items()
        }
        settings = unfiltered | (settings or {})
        return run_git(self.top, *arguments, given=given, statuses=statuses, settings=settings)

    def _text(self, *arguments: str, statuses: Collection[int] = (0,)) -> str:
        return self._run(*arguments, statuses=statuses).decode(errors="replace").strip()

    def _scope(self, places: Collection[Path]) -> list[str]:
        asked = places if len(places) <= _MOST_ARGUMENTS else [Path(os.path.commonpath(list(places)))]
        return ["--", *(f":(literal){name}" for name in self._names(asked))]

    def _names(self, files: Iterable[Path]) -> list[str]:
        return sorted(file.relative_to(self.top).as_posix() for file in files)

    def _listed(self, files: Iterable[Path]) -> bytes:
        return b"".join(os.fsencode(f"{name}\0") for name in self._names(files))

    def _paths(self, output: bytes) -> set[Path]:
        return {self.top / name for name in _fields(output)}


def by_repository(root: Path, paths: Iterable[str]) -> dict[Repository, dict[Path, str]]:
    """Group a project's paths by the repository that holds them, each under the real file that it names.

    `.agents` may be a repository of its own. Paths outside git are left out.
    """
    around, real_folder = cache(Repository.around), cache(os.path.realpath)
    groups: dict[Repository, dict[Path, str]] = defaultdict(dict)
    for path in paths:
        named = root / path
        file = (
            Path(os.path.realpath(named))
            if named.is_symlink()
            else Path(real_folder(named.parent), named.name)
        )
        if repository := around(file.parent):
            groups[repository][file] = path
    return dict(groups)


def is_object_of(name: str, content: bytes) -> bool:
    """Tell whether this is git's name for a content."""
    method = "sha1" if len(name) == 40 else "sha256"
    return hashlib.new(method, b"blob %d\0%b" % (len(content), content)).hexdigest() == name


def ignored_paths(root: Path, paths: Collection[str]) -> dict[str, str]:
    """Those of a project's paths whose text git leaves out, each with the rule that says so."""
    rules: dict[Path, str] = {}
    for repository, files in by_repository(root, paths).items():
        rules |= repository.ignore_rules(files)
    # Not by the groups' own names: two paths may lead to one file.
    found = ((path, rules.get(Path(os.path.realpath(root / path)))) for path in (paths if rules else ()))
    return {path: rule for path, rule in found if rule}


def _ignore_pattern(path: str) -> str:
    """An ignore rule that matches this path from the top, and no other."""
    escaped = (f"\\{character}" if character in "\\*?[ " else character for character in path)
    return "/" + "".join(escaped).replace("\n", "?").replace("\r", "?")


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
