"""Real folders, judged by a checker that shares no code with the product."""

import runpy

import pytest

from memoryhub.formats.registry import classify
from tests.generated_folders import generate_folder, rotate_in_memory, write_folder
from tests.samples import SAMPLES, SHARED, needs_samples

pytestmark = needs_samples

EXPECTED = {
    "agents/magic-stick-at-050": ("threshold", range(41, 51), "001-040", 39, 2087, 330),
    "agents/magic-stick": ("threshold", [63, 64, *range(68, 76)], "046-062", 9, 694, 275),
    "agents/plantuml-gradle": (
        "threshold",
        [*range(134, 138), 139, *range(141, 146)],
        "024-133",
        8,
        2674,
        315,
    ),
    "agents/bakery-gradle": ("cadence", range(12, 22), "001-011", 7, 391, 295),
    "agents/jhipster-gradle-plugins": (None, [*range(6), 7, 8], None, 0, 303, 303),
    "agents/planner-gradle": (None, range(9), None, 0, 182, 182),
    "markdown/plantuml-at-118": ("threshold", range(109, 119), "024-108", 23, 2130, 300),
}


def load(name):
    root = next((SAMPLES / name).rglob(".agents")).parent
    paths = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
    roles = {path: role for path in paths if (role := classify(path))}
    files = {path: (root / path).read_bytes() for path, role in roles.items() if not role.wave}
    return files, {role.wave: "" for role in roles.values() if role.wave}


def faults(folder, files, plan):
    write_folder(folder / "before", files)
    write_folder(folder / "after", plan.apply(files))
    if plan.wave:
        wave = write_folder(folder / "after" / plan.wave.path, plan.wave.files)
        for path in plan.wave.files:
            (wave / path).chmod(0o444)
    check = runpy.run_path(str(SHARED / "tools" / "check_rotation.py"))["check"]
    return check(folder / "before", folder / "after")


@pytest.mark.parametrize("name", EXPECTED)
def test_plain_rotation(name, tmp_path):
    trigger, window, wave, files_moved, lines_before, most_lines_after = EXPECTED[name]
    files, waves = load(name)
    plan, after = rotate_in_memory(files, waves)
    assert (plan.trigger, plan.window) == (trigger, tuple(window))
    assert (plan.wave and plan.wave.name) == (wave and f"Y2026-sessions-{wave}")
    assert sum("/sessions/" in path for path in plan.edits) == files_moved
    assert plan.before.lines == lines_before
    assert plan.after.lines <= most_lines_after
    assert faults(tmp_path, files, plan) == []
    assert rotate_in_memory(after, waves)[0].trigger is None


@pytest.mark.parametrize("name", EXPECTED)
def test_manual_rotation(name, tmp_path):
    files, waves = load(name)
    plan, after = rotate_in_memory(files, waves, manual=True)
    assert plan.trigger == (EXPECTED[name][0] and "manual")
    assert faults(tmp_path, files, plan) == []
    assert rotate_in_memory(after, waves, manual=True)[0].trigger is None


def test_dangling_pointers_are_named():
    first, second = map(str, rotate_in_memory(*load("agents/plantuml-gradle"))[0].notices)
    assert "Y2026-sessions-001-126" in first
    assert "Y2026-sessions-001-123" in second


@pytest.mark.parametrize("seed", range(20))
def test_the_checker_agrees_on_generated_folders(seed, tmp_path):
    files = generate_folder(seed)
    assert faults(tmp_path, files, rotate_in_memory(files, {}, manual=True)[0]) == []
