"""The tutorial's commands run as they are written."""

import re
import shlex

import numpy as np
from astropy.io import fits
from conftest import ROOT
from made_results import read_csv
from PIL import Image


def test_the_tutorial(iontrace, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for command in re.findall(r"(?m)^iontrace (.*)", (ROOT / "docs/tutorial.md").read_text()):
        iontrace(*shlex.split(command), cwd=tmp_path)
    made = tmp_path / "tutorial"
    for name in ("plane", "seen", "profile", "em", "spectrum", "track"):
        assert np.asarray(Image.open(made / f"{name}.png")).std() > 10, name
    assert 1e14 < np.nanmax(fits.getdata(made / "fe25.fits")) < 1e16
    recombining = read_csv(made / "recombining.csv")
    assert (recombining["di/Fe"] > 1).all() and (recombining["position/1 (cm)"] > 0).all()
