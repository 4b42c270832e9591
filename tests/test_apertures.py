"""Spectra of regions on the sky, against geometry and against gas that is revolved by hand."""

import numpy as np
import pytest
from made_results import PC
from made_spectra import write_gas
from numpy.testing import assert_allclose
from spectrum_fixtures import LIGHT

SPEED = 0.01 * LIGHT


def write(path, geometry, position, velocity):
    """Bare and H-like oxygen, whose Lyman alpha is at 0.6536 keV."""
    each = np.ones(len(position))
    return write_gas(path, {
        "position": np.multiply(position, PC), "velocity": np.multiply(velocity, SPEED),
        "mass": 1e30 * each / len(each), "electron_temperature": 3e7 * each,
        "mass_fractions/O": each, "ions/O": np.outer(each, np.r_[[0] * 7, 0.5, 0.5])}, geometry)


@pytest.fixture
def line(spectrum):
    return lambda path, *options: spectrum(path, 0.644, 0.664, 20, "lines", *options)[1]


@pytest.mark.parametrize("region, share", [
    (("--circle", "1.2pc"), 0.2), (("--annulus", "1.2pc,1.6pc"), 0.2),
    (("--circle", "0,0,3pc"), 1), (("--box", "1.5pc,0,1pc,5pc"), 0.25),
    (("--box", "1pc,5pc,30"), 0.25), (("--distance", "1kpc", "--circle", "247.518arcsec"), 0.2)])
def test_the_share_of_a_shell(line, tmp_path, region, share):
    """A slab holds a share of a sphere in proportion to its thickness (Archimedes)."""
    shell = write(tmp_path / "shell.h5", "spherical", [[2]], [[1]])
    whole = line(shell, *region[:-2]).sum()
    assert line(shell, *region).sum() / whole == pytest.approx(share, rel=1e-3)


def lumps_of_a_shell():
    toward = (np.arange(40000) + 0.5) / 20000 - 1
    around, level = np.arange(40000) * np.pi * (3 - 5**0.5), np.sqrt(1 - toward**2)
    out = np.c_[level * np.cos(around), level * np.sin(around), toward]
    return 2 * out, out


def lumps_of_a_ring():
    """It has a radius of 2 pc and lies at z = 0.5 pc. It expands, rises and spins."""
    around = (np.arange(8000) + 0.5) * np.pi / 4000
    out, up = np.c_[np.cos(around), np.sin(around), 0 * around], np.array([0, 0, 1])
    return 2 * out + 0.5 * up, 0.7 * out + 0.2 * up + 0.5 * np.cross(up, out)


@pytest.mark.parametrize("region", [
    ("--circle", "1pc,0.6pc,1.3pc"), ("--annulus", "1.3pc,1.9pc"),
    ("--box", "-1.2pc,0.5pc,3pc,1pc,50deg")])
@pytest.mark.parametrize("geometry, position, velocity, lumps", [
    ("spherical", [[2]], [[1]], lumps_of_a_shell),
    ("cylindrical", [[2, 0.5]], [[0.7, 0.2, 0.5]], lumps_of_a_ring)])
def test_a_cut_ring_or_shell_has_the_shifts_of_its_part(line, tmp_path, region, geometry, position,
                                                        velocity, lumps):
    place, motion = lumps()
    inclination, azimuth = np.radians([60, 20])
    toward = np.r_[np.sin(inclination) * np.array([np.cos(azimuth), np.sin(azimuth)]),
                   np.cos(inclination)]
    right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    sky = place @ right + 1j * place @ np.cross(toward, right)
    turned = (sky + 1.2 - 0.5j) / np.exp(1j * np.radians(50))
    inside = {"--circle": abs(sky - 1 - 0.6j) < 1.3, "--annulus": abs(abs(sky) - 1.6) < 0.3,
              "--box": (abs(turned.real) < 1.5) & (abs(turned.imag) < 0.5)}[region[0]]
    seen = "--project", "60,20"
    expected = inside.mean() * line(
        write(tmp_path / "part.h5", "cartesian", place[inside], motion[inside]), *seen)
    for result in (write(tmp_path / "one.h5", geometry, position, velocity),
                   write(tmp_path / "lumps.h5", "cartesian", place, motion)):
        assert_allclose(line(result, *seen, *region), expected, atol=0.02 * expected.max())


@pytest.mark.parametrize("options, status, words", [
    ("--circle 30arcsec", 2, "needs a distance"), ("--circle 1pc,1pc", 2, "[X,Y,]RADIUS"),
    ("--annulus 2pc,1pc", 2, "has no area"), ("--box 1pc,1pc,1pc", 2, "WIDTH,HEIGHT"),
    ("--circle 1pc --box 1pc,1pc", 2, "only one"), ("--circle 9pc,0,1pc", 1, "no chosen tracer")])
def test_bad_regions(refusal, tmp_path, options, status, words):
    shell = write(tmp_path / "shell.h5", "spherical", [[2]], [[1]])
    assert words in refusal("spectrum", shell, *options.split(), "--out", tmp_path / "s.txt",
                            status=status)
