"""Spectra as an observer gets them: distance, redshift, absorption, responses and noise."""

import gzip
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from conftest import ROOT
from made_responses import fold, telescope, write_telescope
from made_results import PC
from made_spectra import write_ions
from numpy.testing import assert_allclose
from PIL import Image
from scipy import special, stats

SPHERE = 4 * np.pi * (3000 * PC)**2
FAR = "--distance", "3kpc"
LOOK = *FAR, "--exposure", "100ks"
ERG_PER_KEV = units.keV.to("erg")


def shared(name):
    if "IONTRACE_DATA" not in os.environ:
        pytest.skip("IONTRACE_DATA names no folder of outside data")
    return Path(os.environ["IONTRACE_DATA"]).resolve() / name


@pytest.fixture(scope="module")
def gas(tmp_path_factory):
    ions = {"H": [0, 1e57], "O": np.r_[[0] * 6, 1, 2, 4] * 1e53,
            "Fe": np.r_[[0] * 23, 1, 3, 1, 1] * 1e52}
    return write_ions(tmp_path_factory.mktemp("gas") / "gas.h5", 3e7, ions)


@pytest.fixture(scope="module")
def emitted(iontrace, gas):
    """Edges that resolve the lines, and the photons/s between them."""
    edges = np.geomspace(0.04, 25, 150001)
    iontrace("spectrum", gas, "--band", "0.04:25", "--bins", 150000, "--log-bins",
             "--out", gas.with_suffix(".txt"))
    return edges, np.loadtxt(gas.with_suffix(".txt"))[:, 1] * np.diff(edges)


def below(edges, photons):
    return lambda kev: np.interp(kev, edges, np.r_[0, np.cumsum(photons)])


@pytest.fixture
def counts(iontrace, gas, tmp_path):
    def make(*options):
        iontrace("spectrum", gas, *LOOK, *options, "--out", tmp_path / "x.pha", "--force")
        return np.array(fits.getdata(tmp_path / "x.pha", "SPECTRUM")["COUNTS"])
    return make


def test_distance_redshift_and_energy(spectrum, gas, emitted, tmp_path):
    edges, photons = emitted
    bins, flux = spectrum(gas, 0.3, 8, 50, "all", *FAR, "--redshift", 0.5)
    assert "photons/s/cm^2/keV" in (tmp_path / "s.txt").read_text()
    assert_allclose(flux, np.diff(below(edges, photons)(1.5 * bins)) * 1.5 / SPHERE, rtol=1e-3)
    # The luminosity distance is that which keeps the flux of energy L / (4 pi d^2).
    erg = photons * (edges[1:] + edges[:-1]) / 2 * ERG_PER_KEV
    bins, flux = spectrum(gas, 0.3, 8, 3, "all", *FAR, "--redshift", 0.5, "--units", "energy")
    assert_allclose(flux, np.diff(below(edges, erg)(1.5 * bins)) / SPHERE, rtol=1e-3)


def test_absorption_is_that_of_tbabs(spectrum, gas):
    """At 1 keV its cross section is 1.738e-22 cm^2. Wide bins are the sums of narrow ones."""
    (_, bare), (_, dimmed) = (spectrum(gas, 0.999, 1.001, 1, "all", "--nh", nh) for nh in (0, 1e22))
    assert np.log(bare / dimmed) == pytest.approx(1.738, rel=2e-3)
    (_, wide), (_, narrow) = (spectrum(gas, 0.3, 3, bins, "all", "--nh", "5e21cm^-2")
                              for bins in (2, 20000))
    assert_allclose(wide, narrow.reshape(2, -1).sum(axis=1), rtol=1e-3)


def test_the_absorption_table_is_what_its_importer_makes():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/import_absorption.py",
                                    shared("absorption/xsect_tbabs_wilm.fits")], text=True)
    assert made == (ROOT / "analysis/observer/cross_sections.inc").read_text()


@pytest.mark.parametrize("first, area_in_matrix", [(0, False), (1, True)])
def test_folding(counts, emitted, tmp_path, first, area_in_matrix):
    _, arf, _, rmf = write_telescope(tmp_path, telescope(first, area_in_matrix))
    arf = None if area_in_matrix else arf
    expected = fold(below(*emitted), arf, rmf) * 1e5 / SPHERE
    packed = tmp_path / "toy[1].rmf.gz"
    packed.write_bytes(gzip.compress(rmf.read_bytes()))
    assert_allclose(counts("--rmf", packed, *["--arf", arf] * bool(arf)), expected, rtol=1e-3)
    assert fits.getdata(tmp_path / "x.pha")["CHANNEL"][0] == first


@pytest.fixture(scope="module")
def missions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("responses")
    with tarfile.open(shared("responses/responses.tar.xz")) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def absorbed(emitted):
    """Gives the photons/cm^2 below any energies, in 100 ks from 3 kpc behind 5e21 atoms/cm^2."""
    edges, photons = emitted
    cross = fits.getdata(shared("absorption/xsect_tbabs_wilm.fits"), 1)
    sigma = np.interp((edges[1:] + edges[:-1]) / 2, cross["ENERGY"], cross["SIGMA"])
    return below(edges, photons * np.exp(-0.5 * sigma) * 1e5 / SPHERE)


def assert_same_counts(found, expected):
    """Cross sections are kept to 5e-4, and weigh photons in steps of 1e-3 in energy. A calorimeter
    resolves those steps at the edges, where the depth changes by 1 in a few eV."""
    bright = expected > 1e-3 * np.median(expected[expected > 0])
    error = abs(found / np.where(bright, expected, np.nan) - 1)
    assert np.nanpercentile(error, 99) < 0.005 and np.nanmax(error) < 0.05
    assert found.sum() == pytest.approx(expected.sum(), rel=1e-3)


@pytest.mark.parametrize("arf, rmf", [
    ("acisi_aimpt_cy0.arf", "acisi_aimpt_cy0.rmf"),
    ("acisi_aimpt_cy19.arf", "acisi_aimpt_cy19.rmf"),
    ("q1127_src1.warf", "q1127_src1.wrmf"), ("xmm_PN.arf", "xmm_PN.rmf"), ("sis0.arf", "sis0.rmf"),
    ("xrs_mucal_3x10.arf", "xrs_mucal.rmf")])
def test_folding_through_real_responses(counts, absorbed, missions, arf, rmf):
    found = counts("--nh", 5e21, "--arf", missions / arf, "--rmf", missions / rmf)
    assert_same_counts(found, fold(absorbed, missions / arf, missions / rmf))


def test_a_real_arf_that_starts_at_zero_and_has_no_rmf(counts, absorbed, missions):
    arf = missions / "resolve_pnt_heasim_noGV_20190701.arf"
    rows = fits.getdata(arf, "SPECRESP")
    caught = (absorbed(rows["ENERG_HI"]) - absorbed(rows["ENERG_LO"])) * rows["SPECRESP"]
    spread = np.diff(special.ndtr((np.arange(-30, 32) - 0.5) * 0.5 / (5 / 2.35482)))
    assert_same_counts(counts("--nh", 5e21, "--arf", arf, "--resolution", "5eV"),
                       np.convolve(caught, spread, "same"))


def test_a_gaussian_matrix_is_written_beside_the_spectrum(counts, emitted, tmp_path):
    _, arf, *_ = write_telescope(tmp_path)
    found = counts("--arf", arf, "--resolution", "0.1keV")
    assert fits.getval(tmp_path / "x.pha", "RESPFILE", 1) == "x.pha.rmf"
    assert_allclose(found, fold(below(*emitted), arf, tmp_path / "x.pha.rmf") * 1e5 / SPHERE,
                    rtol=1e-3)


def test_a_pha_file_has_what_the_standard_demands(counts, tmp_path):
    counts(*write_telescope(tmp_path), "--seed", 1)
    with fits.open(tmp_path / "x.pha") as file:
        file.verify("exception")
        header = file["SPECTRUM"].header
    wanted = dict(TELESCOP="TOY", INSTRUME="CCD", FILTER="NONE", EXPOSURE=1e5, BACKFILE="none",
                  CORRFILE="none", CORRSCAL=1, RESPFILE="toy.rmf", ANCRFILE="toy.arf", AREASCAL=1,
                  BACKSCAL=1, HDUCLASS="OGIP", HDUCLAS1="SPECTRUM", HDUVERS="1.2.1", POISSERR=True,
                  CHANTYPE="PHA", DETCHANS=256, TLMIN1=0, TLMAX1=255, TFORM2="J")
    assert {key: header[key] for key in wanted} == wanted


def test_noise_is_poisson_and_follows_its_seed(counts, tmp_path):
    """Means from under one to many thousands. A randomized Poisson quantile is uniform."""
    options = write_telescope(tmp_path)
    quantiles = []
    for exposure in 1, 30, 1e3, 1e5:
        mean = counts(*options, "--exposure", exposure)
        for seed in 0, 1, 2:
            drawn = counts(*options, "--exposure", exposure, "--seed", seed + exposure)
            along = np.random.default_rng(seed).uniform(size=256)
            assert not drawn[mean == 0].any()
            quantiles += [stats.poisson.cdf(drawn, mean) - along * stats.poisson.pmf(drawn, mean)]
    assert stats.kstest(np.ravel(quantiles), "uniform").pvalue > 0.01
    assert (drawn == counts(*options, "--seed", 100002)).all()
    assert (drawn != counts(*options, "--seed", 7)).any()


def test_text_and_plots_show_the_channels_of_the_band(iontrace, counts, gas, tmp_path):
    options = *write_telescope(tmp_path), "--band", "500eV,8keV"
    rates = counts(*options)[10:160] / 1e5
    iontrace("spectrum", gas, *FAR, *options, "--out", tmp_path / "s.txt")
    assert_allclose(np.loadtxt(tmp_path / "s.txt"),
                    np.c_[np.arange(0.525, 8, 0.05), rates / 0.05], rtol=1e-4)
    counts(*options, "--seed", 1)
    iontrace("spectrum", gas, *FAR, *options, "--observed", tmp_path / "x.pha",
             "--out", tmp_path / "s.png")
    red = (abs(np.int16(Image.open(tmp_path / "s.png").convert("RGB")) - [204, 51, 17]) < 30).all(2)
    assert red[:len(red) // 2].sum() > 500 and red[len(red) // 2:].sum() > 500


def spoil(part, column, row, value):
    def change(tables):
        tables[part].data[column][row] = value
    return change


def shift_the_arf(tables):
    for column in "ENERG_LO", "ENERG_HI":
        tables["area"].data[column] *= 1.005


@pytest.mark.parametrize("change, words", [
    (shift_the_arf, "their energy bins differ"),
    (lambda t: t.update(area=fits.BinTableHDU(t["area"].data[:200], name="SPECRESP")),
     "it has 200 from 0.2"),
    (lambda t: t.update(area=t["matrix"].copy()), "is an RMF, where an ARF is needed"),
    (lambda t: t.pop("channels"), "lacks the EBOUNDS table"),
    (lambda t: t.update(telescope(area_in_matrix=True)), "holds the effective area already"),
    (lambda t: t["matrix"].header.update(DETCHANS=1024), "DETCHANS is 1024"),
    (lambda t: t["matrix"].header.update(TLMIN4=1), "do not fit in channels 1 to 256"),
    (lambda t: t["matrix"].columns.change_name("N_GRP", "X"), "has no column N_GRP"),
    (lambda t: t["area"].columns.change_unit("SPECRESP", "m2"), 'is in "m2"'),
    (lambda t: t["area"].columns.change_unit("ENERG_LO", "eV"), 'is in "eV"'),
    (spoil("area", "SPECRESP", 6, np.nan), "row 7 of SPECRESP: SPECRESP is not a finite"),
    (spoil("area", "SPECRESP", 6, -1), "row 7 of SPECRESP: the area is negative"),
    (spoil("area", "ENERG_HI", 6, 5), "without gaps"),
    (spoil("matrix", "ENERG_HI", 0, 0.1), "0.2 to 0.1 keV is no bin"),
    (spoil("matrix", "MATRIX", 9, np.inf), "row 10 of MATRIX: MATRIX holds inf"),
    (spoil("matrix", "MATRIX", slice(None), 0), "only zeros"),
    (spoil("matrix", "N_GRP", 9, 4), "F_CHAN has 3 values, where 4 are needed"),
    (spoil("matrix", "N_GRP", 9, -1), "N_GRP is -1"),
    (spoil("matrix", "N_CHAN", 9, 6), "MATRIX has 7 values, where 12 are needed"),
    (spoil("matrix", "F_CHAN", 9, 255), "do not fit"),
    (spoil("channels", "CHANNEL", 9, 3), "channel 3 breaks the sequence"),
    (spoil("channels", "E_MIN", 9, 0), "out of order")])
def test_bad_responses_are_refused_by_cause(refusal, gas, tmp_path, change, words):
    tables = telescope()
    change(tables)
    message = refusal("spectrum", gas, *LOOK, *write_telescope(tmp_path, tables),
                      "--out", tmp_path / "x.pha")
    assert words in message and "toy." in message and not (tmp_path / "x.pha").exists()


@pytest.mark.parametrize("options, status, words", [
    ("--arf toy.arf --rmf toy.rmf", 2, "--distance: is missing"),
    ("--distance 3", 2, "have a unit"),
    ("--distance 1e-300cm", 2, "from 1 cm"),
    ("--nh 0.5", 2, "not in XSPEC's units"),
    ("--distance 3kpc --rmf toy.rmf", 1, "give its ARF too"),
    ("--distance 3kpc --arf absent.arf", 1, "absent.arf"),
    ("--distance 3kpc --arf text.arf", 1, "cannot be read as a FITS file"),
    ("--distance 3kpc --arf toy.arf --rmf short.rmf", 1, "cut short"),
    ("--distance 3kpc --arf toy.arf --band 20:30", 1, "span 0.2 to 12 keV"),
    ("--distance 3kpc --arf toy.arf --seed 1", 2, "needs an exposure"),
    ("--distance 3kpc --arf toy.arf --units energy", 2, "counts photons"),
    ("--distance 3kpc --arf toy.arf --rmf toy.rmf --resolution 5eV", 2, "in place of an RMF"),
    ("--distance 3kpc --arf toy.arf --out s.fits", 2, "name a .pha file"),
    ("--distance 3kpc --arf toy.arf --out s.pha", 2, "--exposure"),
    ("--distance 3kpc --arf toy.arf --observed toy.arf", 1, "is an ARF, where a PHA file"),
    ("--exposure 1ks", 2, "needs a telescope"),
    ("--observed x.pha", 2, "needs the observation's")])
def test_bad_options(refusal, gas, tmp_path, options, status, words):
    write_telescope(tmp_path)
    (tmp_path / "text.arf").write_text("1 2 3\n")
    (tmp_path / "short.rmf").write_bytes((tmp_path / "toy.rmf").read_bytes()[:12000])
    assert words in refusal("spectrum", gas, "--out", "s.png", *options.split(), status=status,
                            cwd=tmp_path)
