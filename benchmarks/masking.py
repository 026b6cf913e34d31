"""How many of other scanners' published examples the rules for secrets mask.

    python benchmarks/masking.py --credsweeper CLONE --gitleaks CLONE --detect-secrets CLONE

Each CLONE is a git repository, read at HEAD; none of its code is run. Bring your own, and commit
nothing from them. A checksum of its text puts each example in the tuning or the held-out half.
`--misses` lists only the first, so that the second stays fit to judge a change to the rules.
"""

import argparse
import ast
import json
import re
import subprocess
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from memoryhub.core.secrets import find_secrets

GO_STRING = r'`[^`]*`|"(?:[^"\\\n]|\\.)*"'


class Example(NamedTuple):
    group: str
    text: str
    secret: str | None = None  # what must be masked whole; without it, any finding counts
    harmless: bool = False

    @property
    def half(self) -> str:
        return "held-out" if zlib.crc32(self.text.encode()) % 2 else "tuning"

    def is_masked(self) -> bool:
        lines = self.text.split("\n")
        found = [lines[line - 1][start:end] for line, start, end, _ in find_secrets(lines)]
        return any((self.secret or "") in value for value in found)


def git(clone: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments], text=True)


def credsweeper(clone: Path) -> Iterator[Example]:
    """Read the one-line findings that CredSweeper's tests expect in its samples."""
    for name, group in (("doc", "CredSweeper, documents"), ("output", "CredSweeper, code")):
        for finding in json.loads(git(clone, "show", f"HEAD:tests/data/{name}.json")):
            place, *more = finding["line_data_list"]
            if not more and place["value"] and place["value"] in place["line"]:
                yield Example(group, place["line"], place["value"])


def gitleaks(clone: Path) -> Iterator[Example]:
    """Read the true and false positives that gitleaks' rules give as plain strings, not generated ones."""
    for path in git(clone, "ls-tree", "--name-only", "HEAD", "cmd/generate/config/rules/").split():
        group = {"curl": "curl", "generic": "generic"}.get(Path(path).stem, "services")
        lists = r"(?ms)^\t(tps|fps) :?= (?:\[\]string\{|append\(tps,)\n(.*?)^\t[})]$"
        for name, body in re.findall(lists, git(clone, "show", f"HEAD:{path}")):
            for literal in re.findall(rf"(?m)^\t\t({GO_STRING}),", body):
                text = literal[1:-1] if literal[0] == "`" else ast.literal_eval(literal)
                yield Example(f"gitleaks, {group}", text, harmless=name == "fps")


def detect_secrets(clone: Path) -> Iterator[Example]:
    """Read the pairs of a line and its secret in detect-secrets' keyword tests."""
    module = ast.parse(git(clone, "show", "HEAD:tests/plugins/keyword_test.py"))
    assigned = {
        ast.unparse(node.targets[0]): node.value for node in module.body if isinstance(node, ast.Assign)
    }

    def text(node: ast.expr) -> str | None:
        match node:
            case ast.Constant(value=str(value)):
                return value
            case ast.Name(id=name):
                return text(assigned[name])
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(form)), attr="format")):
                values = [text(argument) for argument in node.args]
                return form.format(*values) if all(values) else None
        return None

    for cases in assigned.values():
        for case in cases.elts if isinstance(cases, ast.List) else ():
            if isinstance(case, ast.Tuple) and (line := text(case.elts[0])):
                secret = text(case.elts[1])
                yield Example("detect-secrets, keywords", line, secret, harmless=secret is None)


def main() -> None:
    readers = {"credsweeper": credsweeper, "gitleaks": gitleaks, "detect_secrets": detect_secrets}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in readers:
        parser.add_argument("--" + name.replace("_", "-"), type=Path, metavar="CLONE")
    parser.add_argument("--misses", action="store_true", help="list what the tuning half gets wrong")
    options = vars(parser.parse_args())
    examples = {example for name, read in readers.items() if options[name] for example in read(options[name])}

    total: Counter[tuple[str, str]] = Counter()
    masked: Counter[tuple[str, str]] = Counter()
    for example in sorted(examples, key=lambda example: (example.group, example.text)):
        row = f"{example.group}: {'look-alikes' if example.harmless else 'secrets'}"
        found = example.is_masked()
        total[row, example.half] += 1
        masked[row, example.half] += found
        if options["misses"] and example.half == "tuning" and found == example.harmless:
            print(f"{row}: {example.text[:160]!r}")
    print(f"{'Masked':40}{'tuning':>12}{'held-out':>12}")
    for row in sorted({row for row, _ in total}):
        shares = (f"{masked[row, half]}/{total[row, half]}" for half in ("tuning", "held-out"))
        print(f"{row:40}" + "".join(f"{share:>12}" for share in shares))


if __name__ == "__main__":
    main()
