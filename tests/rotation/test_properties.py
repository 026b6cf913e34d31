"""What holds for every folder, every policy and every way of saving a file."""

import random

import pytest

from memoryhub.core.text import read_lines
from memoryhub.formats.policy import Policy
from tests.generated_folders import TAG, close_session, generate_folder, rotate_in_memory, tidy_folder

POINTERS = ("_Localisation active_", "_Active location_")


def random_policy(rng):
    return Policy(
        window=rng.choice([1, 3, 10, 10]),
        session_files_kept=rng.choice([None, None, 0, 2]),
        cadence=rng.choice([0, 5, 10]),
        max_hot_lines=rng.choice([60, 200, 500]),
        max_hot_tokens=rng.choice([1_000, 12_000]),
        target_percent=rng.choice([30, 60, 100]),
        task_sessions_kept=rng.choice([0, 2, 2]),
        min_cut_percent=rng.choice([0, 20]),
    )


def session_of(line):
    return int(tag[1]) if (tag := TAG.search(line)) else None


def text_of(content):
    spacing = ("", "'''", "---")
    return [line for line in read_lines(content) if line not in spacing and not line.startswith(POINTERS)]


@pytest.mark.parametrize("seed", range(80))
def test_nothing_is_lost_other_text_stays_and_a_second_run_changes_nothing(seed):
    files, waves, policy, manual = (
        generate_folder(seed),
        {},
        random_policy(random.Random(seed)),
        seed % 2 == 0,
    )
    plan, after = rotate_in_memory(files, waves, policy, manual=manual)

    told = {session_of(line) for content in files.values() for line in read_lines(content)} - {None}
    assert plan.window == tuple(sorted(told)[-policy.window :])
    assert rotate_in_memory(after, waves, policy, manual=manual)[0].edits == {}
    if not plan.trigger:
        assert after == files
        assert not manual or len(told) <= policy.window
        return
    for path, old in files.items():
        if after.get(path) != old:
            assert plan.wave.files[path.removeprefix(".agents/")] == old
        if path in after:
            trimmed = plan.moved if "COMPLETED" in path else ()
            staying = {None, *plan.window}.difference(trimmed)
            optional = ("----", "```")
            found = [line for line in text_of(after[path]) if line not in optional]
            wanted = [line for line in text_of(old) if line not in optional]
            assert [line for line in found if session_of(line) in staying] == [
                line for line in wanted if session_of(line) in staying
            ]
            assert {session_of(line) for line in found} <= {None, *plan.window}


@pytest.mark.parametrize("seed", range(60))
def test_a_mangled_folder_loses_nothing_and_gains_only_a_pointer(seed):
    rng = random.Random(seed)
    files = generate_folder(seed)
    for path in [path for path in files if "/sessions/" not in path]:
        lines = files[path].splitlines(keepends=True)
        for _ in range(3):
            lines.insert(rng.randrange(len(lines)), lines.pop(rng.randrange(len(lines))))
        files[path] = b"".join(lines)
    waves = {}
    plan, after = rotate_in_memory(files, waves, manual=True)
    for path in plan.edits.keys() & files.keys():
        assert plan.wave.files[path.removeprefix(".agents/")] == files[path]
        remaining = iter(text_of(files[path]))
        assert all(line in remaining for line in text_of(after.get(path, b"")))
    assert rotate_in_memory(after, waves, manual=True)[0].edits == {}


@pytest.mark.parametrize("extension", ["adoc", "md"])
def test_a_folder_grown_to_forty_sessions_gets_three_waves(extension):
    files, waves, rotated_at = tidy_folder(1, extension), {}, {}
    expected_next = 20
    for number in range(2, 41):
        plan, files = rotate_in_memory(close_session(files, number, extension), waves)
        assert bool(plan.wave) == (number == expected_next)
        expected_next = plan.next_cadence
        if plan.wave:
            rotated_at[number] = plan.wave.name.removeprefix("Y2026-sessions-")
    assert rotated_at == {20: "001-010", 30: "011-020", 40: "021-030"}
    assert sum(line.startswith(POINTERS) for line in read_lines(files[f".agents/INDEX.{extension}"])) == 1


def mix_line_ends(text):
    return "".join(line + ("\r\n", "\n")[i % 2] for i, line in enumerate(text.splitlines())).encode()


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed ends": mix_line_ends,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "upper case": lambda text: text.upper().encode(),
    "blank rows": lambda text: text.replace("8/10\n", "8/10\n\n").replace("8/10 |\n", "8/10 |\n\n").encode(),
}


@pytest.mark.parametrize("seed", [0, 5, 9, 11])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_result(form, seed):
    def save(content):
        return SAVED_AS[form](content.decode())

    def comparable(content):
        lines = (line.strip().lower() for line in read_lines(content))
        return [line for line in lines if line and "y2026" not in line and line not in ("'''", "---")]

    policy = Policy(window=3, max_hot_lines=10_000, max_hot_tokens=100_000)
    files = generate_folder(seed)
    clean, clean_after = rotate_in_memory(files, {}, policy, manual=True)
    plan, after = rotate_in_memory(
        {path: save(data) for path, data in files.items()}, {}, policy, manual=True
    )
    assert (plan.window, plan.wave.name, plan.edits.keys()) == (
        clean.window,
        clean.wave.name,
        clean.edits.keys(),
    )
    for path, content in after.items():
        assert comparable(content) == comparable(save(clean_after[path]))


@pytest.mark.parametrize("form", ["crlf", "cr", "byte-order mark", "utf-16", "windows-1252"])
@pytest.mark.parametrize("extension", ["adoc", "md"])
def test_the_way_a_file_was_saved_survives_byte_for_byte(form, extension):
    def save(files):
        return {path: SAVED_AS[form](content.decode()) for path, content in files.items()}

    files = tidy_folder(20, extension)
    assert rotate_in_memory(save(files), {})[1] == save(rotate_in_memory(files, {})[1])


def test_letter_case_and_order_of_paths_do_not_matter():
    files = tidy_folder(20)
    clean = rotate_in_memory(files, {})[1]
    swapped = {path.swapcase(): files[path] for path in reversed(files)}
    plan, after = rotate_in_memory(swapped, {})
    assert plan.wave.path == ".AGENTS/backup/Y2026-sessions-001-010"
    assert {path.swapcase() for path in after} == clean.keys()
