"""The commands and scripts on the pages about maps, spectra and exports run as they are written."""

import re
import shlex

import pytest
from conftest import ROOT
from flash_files import SEDOV
from made_responses import write_telescope
from other_pythons import run_with

pytestmark = pytest.mark.xdist_group("manual")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text())


@pytest.fixture(scope="module")
def result(iontrace, tmp_path_factory):
    """The tutorial's."""
    out = tmp_path_factory.mktemp("manual") / "result"
    iontrace("run", SEDOV, "--out", out, "--elements", "O,Si,Fe", "--every", 200)
    return out


def follow(iontrace, page, result, folder):
    (folder / "result").symlink_to(result)
    (folder / "flash_run").mkdir()
    for path in sorted(SEDOV.iterdir())[:2]:
        (folder / "flash_run" / path.name).symlink_to(path)
    _, arf, _, rmf = write_telescope(folder)
    arf.rename(folder / "my.arf")
    rmf.rename(folder / "my.rmf")
    commands = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    assert len(commands) > 3
    for program, *words in map(shlex.split, commands):
        assert program == "iontrace"
        said = iontrace(*words, cwd=folder).stdout
        assert "could not" not in said and "is empty" not in said


@pytest.mark.parametrize("page", ["maps.md", "spectra.md", "export.md"])
@pytest.mark.lengthy
def test_commands(iontrace, result, tmp_path, page):
    follow(iontrace, page, result, tmp_path)


def test_scripts_for_yt(iontrace, result, tmp_path):
    run_with("yt", "pass", cwd=tmp_path)
    follow(iontrace, "export.md", result, tmp_path)
    for script in blocks("export.md", "python"):
        if "pyxsim" not in script:
            run_with("yt", script, cwd=tmp_path)
    assert len(list(tmp_path.glob("*.png"))) == 3
