"""The package as a user gets it: built from the sdist, installed alone, and run outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from memoryhub import __version__
from tests.projects import numbered_sessions, write
from tests.support.commands import Hub

ROOT = Path(__file__).parents[1]
MAX_INSTALLED_MIB = 450


@pytest.fixture(scope="module")
def environment(pytestconfig, tmp_path_factory):
    if not pytestconfig.option.wheel:
        pytest.skip("downloads every dependency again; run it with --wheel")
    dist, venv = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "build", "--outdir", dist, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    [wheel] = dist.glob("*.whl")
    subprocess.run(
        [venv / "bin/pip", "install", "--constraint", ROOT / "requirements.txt", wheel], check=True
    )
    return venv


@pytest.fixture
def installed(environment, tmp_path):
    return Hub(tmp_path / "home", program=(environment / "bin/memoryhub",))


def test_it_is_small_enough(environment):
    # A folder takes a block on a disk, and none in memory.
    size = sum(max(file.lstat().st_blocks * 512, 4096 * file.is_dir()) for file in environment.rglob("*"))
    assert size < MAX_INSTALLED_MIB * 2**20


def test_it_carries_every_template_and_data_file(environment):
    [package] = environment.glob("lib/*/site-packages/memoryhub")
    tracked = subprocess.check_output(
        ["git", "ls-files", "memoryhub", "static", "templates"], cwd=ROOT, text=True
    )
    assert [
        path for path in tracked.splitlines() if not (package / path.removeprefix("memoryhub/")).exists()
    ] == []


def test_it_knows_its_version(installed):
    assert __version__ in installed.run("--version").stdout


def test_it_rotates_and_searches(installed, tmp_path):
    project = tmp_path / "shop"
    write(
        project, numbered_sessions(range(1, 21)) | {".agents/NOTES.md": "Refunds need an idempotency key.\n"}
    )

    [rotation] = installed.json("rotate", project)["projects"]
    assert (project / ".agents/backup" / rotation["wave"] / "SHA256SUMS").is_file()
    assert installed.json("search", "idempotency", "--keyword")["results"][0]["path"] == ".agents/NOTES.md"


def test_it_serves_the_demo_with_its_styles(installed, browser):
    with installed.serving("--demo") as link, browser.new_page() as page:
        answers = {}
        page.on("response", lambda response: answers.update({response.url: response.status}))
        page.goto(link)
        page.get_by_role("link", name="tillbook").first.wait_for()
        assert page.evaluate("document.styleSheets[0].cssRules.length") > 0
        assert {url: status for url, status in answers.items() if status >= 400} == {}
