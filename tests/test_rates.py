"""`iontrace rates`: the CHIANTI importer, the built-in table and rate files.

The comparisons with the real database run only if $CHIANTI_DIR names one."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import constants
from scipy.integrate import quad
from scipy.interpolate import CubicSpline
from scipy.special import exp1
from atomic_data import CHIANTI_DIR, needs_chianti

PACKED = Path(__file__).parent.parent / "data/rates.bin"
KINDS = ("ionization", "recombination")
EV_PER_K = constants.k / constants.e
T = np.logspace(1, 9, 321)

# Invented fits for H, He and Li, with every type of fit and the real files' irregularities.
MADE_UP = {
    "h_1.diparams": "1 1 2 1 0\n2 0 1\n10 3 3\n -1 \nnotes: 1 2 3",
    "h_1.easplups": "not declared, so not read",
    "h_2.rrparams": "3\r\n1 2 4e-13 0.7\r\n-1\r\n",
    "he_1.diparams": "2 1 2 2 0\n2 0 1\n20 3 3\n3 0 1\n50 5 5\n-1",
    "he_2.diparams": "2 2 3 1 0\n1.6 0 0.1 0.25 0.5 0.75\n60 0 1 2 4 4.5\n-1",
    "he_2.rrparams": "1\n2 2 1 5e-11 0.7 7 4e6\n-1",
    "he_2.drparams": "1\n2 2 4e5 6e5 0\n2 2 2e-3 -1e-4 0\n%file: he_2.drparams, é\n",
    "he_3.rrparams": "2\n2 3 1 2e-10 0.6 10 3e6 0.1 1e5\n-1",
    "li_1.diparams": "3 1 2 1 2\n2 0 1\n5 0 0\n1 2 3 4\n-1",
    "li_1.easplups": "".join(f"3 1 1 2 {kind} 0 2 1.5 1 1.5 2 2.5 3\n" for kind in range(1, 5))
                     + "-1",
    "li_2.diparams": "3 2 2 1 1\n2 0 1\n70 0 0\n0.5\n-1",
    "li_2.easplups": "3 2 1 2 2 0 6 1 1 1 1 1 1\n3 2 1 3 2 0 6 1 2 2 2 2 2\n-1",
    "li_2.trparams": "3\n10 1e-10\n1e5 1e-12\n1e9 1e-14\n-1",
    "li_2.rrparams": "replaced by the total",
    "li_3.diparams": "3 3 2 1 0\n2 0 1\n120 3 3\n-1",
    "li_3.rrparams": "3\n3 3 1e-12 0.5\n-1",
    "li_3.drparams": "2\n3 3 3e-4 0.1 8e5 2e5\n-1",
    "li_4.rrparams": "3\n3 4 3e-12 0.5\n-1",
}


def write_database(folder, changes=None):
    for name, text in {**MADE_UP, **(changes or {})}.items():
        path = folder / name.split("_")[0] / name.split(".")[0] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            path.write_bytes(text.encode("latin-1"))
    (folder / "VERSION").write_text("0.5\n")
    return folder


def export(iontrace, path, *arguments):
    """The table that `iontrace rates` writes, by (element, kind)."""
    iontrace("rates", *arguments, "--out", path)
    with h5py.File(path) as file:
        return {(symbol, kind): file[symbol][kind][:]
                for symbol in file if symbol != "logT" for kind in KINDS}


def equilibrium(iontrace, temperatures, *arguments):
    """The printed fractions by (element, charge), and mean charges by (element, "mean")."""
    printed = iontrace("rates", "--temperature", ",".join(map(str, temperatures)), *arguments)
    rows = [line.split() for line in printed.stdout.partition("\n\n")[2].splitlines() if line]
    return {(row[0], row[1]): np.array(row[-len(temperatures):], float) for row in rows}


def mean_speed(t):
    return 100 * np.sqrt(8 * constants.k * t / (np.pi * constants.m_e))


def flat_shell(threshold, value):
    """A constant scaled cross section has a closed Maxwellian average."""
    b = threshold / (EV_PER_K * T)
    return mean_speed(T) * 1e-14 * value / threshold**2 * b * (np.exp(-b) + exp1(b))


def excitation(energy_ry, strength):
    e = EV_PER_K * T / (13.605693 * energy_ry)
    return 8.63e-6 * strength(e) * np.exp(-1 / e) / np.sqrt(T)


@pytest.fixture(scope="module")
def made_up(iontrace, tmp_path_factory):
    parent = tmp_path_factory.mktemp("atomic")
    write_database(parent / "chianti")
    return export(iontrace, parent / "rates.h5", parent, "--elements", "H,He,Li")


@pytest.fixture(scope="module")
def builtin(iontrace, tmp_path_factory):
    return export(iontrace, tmp_path_factory.mktemp("builtin") / "rates.h5")


def test_direct_ionization_has_its_closed_form(made_up):
    for symbol, exact in ("H", flat_shell(10, 3)), ("He", flat_shell(20, 3) + flat_shell(50, 5)):
        rate, cool = made_up[symbol, "ionization"][0], T < 1e5
        # The 12-point quadrature is all but exact below the threshold, and rough far above it.
        assert_allclose(rate[cool], exact[cool], rtol=2e-6, atol=1e-290)
        assert_allclose(rate, exact, rtol=0.02, atol=1e-290)


@pytest.mark.parametrize("node", [140, 160, 180])
def test_direct_ionization_follows_a_natural_spline(made_up, node):
    spline = CubicSpline([0, 0.1, 0.25, 0.5, 0.75], [0, 1, 2, 4, 4.5], bc_type="natural")
    b = 60 / (EV_PER_K * T[node])

    def integrand(t):
        u = 1 + t / b
        return spline(1 - np.log(1.6) / np.log(u + 0.6)) * (1 + np.log(u)) * np.exp(-t)

    exact = mean_speed(T[node]) * 1e-14 / 60**2 * b * np.exp(-b) * quad(integrand, 0, 50)[0]
    # The tolerance is the error of the 12-point quadrature at 3e5 K.
    assert made_up["He", "ionization"][1, node] == pytest.approx(exact, rel=5e-3, abs=0)


def test_autoionization_of_every_type(made_up):
    def strength(e):
        logarithmic, rational = 3 - 2 * np.log(1.5) / np.log(e + 1.5), 1 + 2 * e / (e + 1.5)
        return (logarithmic * (np.log(e + np.e) + 4 * np.log(e + 1.5))
                + rational * (2 + 3 / (e + 1)))

    expected = [excitation(2, strength), excitation(6, lambda e: 0.5 * (1 + 2))]
    assert_allclose(made_up["Li", "ionization"][:2], expected, rtol=1e-6, atol=1e-290)


def test_recombination_of_every_type(made_up):
    def badnell(a, b, t0, t1):
        r0, r1 = np.sqrt(T / t0), np.sqrt(T / t1)
        return a / (r0 * (1 + r0)**(1 - b) * (1 + r1)**(1 + b))

    resonances = T**-1.5 * (2e-3 * np.exp(-4e5 / T) - 1e-4 * np.exp(-6e5 / T))
    two_terms = 3e-4 * T**-1.5 * np.exp(-8e5 / T) * (1 + 0.1 * np.exp(-2e5 / T))
    expected = {"H": [4e-13 * (T / 1e4)**-0.7],
                "He": [badnell(5e-11, 0.7, 7, 4e6) + resonances,
                       badnell(2e-10, 0.6 + 0.1 * np.exp(-1e5 / T), 10, 3e6)],
                "Li": [1e-10 * (T / 10)**-0.5, 1e-10 / np.sqrt(T) + two_terms, 3e-10 / np.sqrt(T)]}
    for symbol, rates in expected.items():
        assert_allclose(made_up[symbol, "recombination"], rates, rtol=1e-12)


@pytest.mark.parametrize("name, text, cause", [
    ("he_2.drparams", None, "No such file"),
    ("h_1.diparams", "1 1 2 1 0\n2 0 1\n10 3 3", "cut off"),
    ("h_1.diparams", "1 1 2 2 0\n2 0 1\n10 3 3\n-1", "too few rows"),
    ("h_1.diparams", "1 1 2 1 0\n2 0 1\n10 3\n-1", ":3: has 2 numbers"),
    ("h_1.diparams", "1 1 2 1 0\n2 1 0\n10 3 3\n-1", ":2: needs a scale above 1, then rising"),
    ("h_2.rrparams", "3\n1 2 4e-13 NaN\n-1", ':2: "NaN" is not a finite number'),
    ("h_2.rrparams", "4\n1 2 4e-13 0.7\n-1", ":1: unknown type"),
    ("li_1.diparams", "3 1 2 1 2\n2 0 1\n5 0 0\n1 2\n-1", ":4: needs one factor"),
    ("li_2.easplups", "3 2 1 2 5 0 6 1 1 1 1 1 1\n-1", ":1: needs a type from 1 to 4"),
    ("li_2.trparams", "2\n10 1e-10\n1e5 1e-12\n-1", "span 10 K to 1e+09 K"),
])
def test_a_damaged_database_is_refused(refusal, tmp_path, name, text, cause):
    database, out = write_database(tmp_path, {name: text}), tmp_path / "rates.h5"
    message = refusal("rates", database, "--elements", "H,He,Li", "--out", out)
    assert name in message and cause in message
    assert not list(tmp_path.glob("rates*"))


@pytest.mark.parametrize("symbol, charge, ionization, recombination", [
    ("H", 0, 2.2048e-08, 4.4039e-16),
    ("O", 6, 8.0260e-11, 2.1361e-13 + 1.0051e-12),
    ("Si", 12, 1.2365e-12, 1.1199e-12 + 7.8795e-13),
    ("Fe", 10, 1.4234e-09 + 1.4803e-10, 4.9681e-13 + 1.2761e-11),
    ("Fe", 14, 1.8004e-10 + 3.1189e-10, 9.5083e-13 + 1.5843e-11),
    ("Fe", 16, 6.9590e-11, 1.3857e-12 + 2.7431e-11),
    ("Fe", 24, 6.1798e-17, 6.0936e-12 + 2.9140e-14),
])
def test_builtin_rates_at_1e7_k(builtin, symbol, charge, ionization, recombination):
    """Against a separate evaluation of CHIANTI 10.1's fits, to five digits."""
    rates = [builtin[symbol, kind][charge, 240] for kind in KINDS]
    assert_allclose(rates, [ionization, recombination], rtol=5e-5)


def test_builtin_rates_are_plausible_everywhere(builtin):
    assert len(builtin) == 2 * 30
    for (_, kind), rates in builtin.items():
        assert rates.max() < 1e-6
        if kind == "recombination":
            assert rates.min() > 1e-19
        else:
            assert rates[:, -1].min() > 1e-13 and (np.diff(rates[:, T < 2e4]) >= 0).all()


def test_builtin_equilibrium_is_the_published_one(iontrace):
    """Entries of CHIANTI 10.1's chianti.ioneq, which has four digits."""
    printed = equilibrium(iontrace, [10**4.2, 1e6, 1e7], "--elements", "H,O,Fe")
    published = [(("H", "0"), 0, 0.4909), (("O", "6"), 1, 0.9864), (("O", "8"), 2, 0.9857),
                 (("Fe", "9"), 1, 0.3152), (("Fe", "19"), 2, 0.2262)]
    for ion, column, fraction in published:
        assert printed[ion][column] == pytest.approx(fraction, abs=1e-3)
    assert_allclose(printed["Fe", "mean"], sum(q * printed["Fe", str(q)] for q in range(27)),
                    atol=2e-3)


def write_table(path, **changes):
    """Helium with rates in the ratios 2 and 3 at every temperature."""
    datasets = {"logT": np.linspace(4, 8, 41, dtype="f4"),
                "ionization": np.outer([2e-9, 3e-9], np.ones(41)),
                "recombination": np.full((2, 41), 1e-9), **changes}
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            if values is not None:
                file[name if name == "logT" else f"He/{name}"] = values
    return path


def test_equilibrium_from_a_users_table(iontrace, tmp_path):
    printed = equilibrium(iontrace, [1e4, 3e6], "--rates", write_table(tmp_path / "mine.h5"))
    assert_allclose([printed["He", q][1] for q in "012"], np.array([1, 2, 6]) / 9, rtol=1e-4)


@pytest.mark.parametrize("changes, cause", [
    ({"logT": None}, 'no dataset "logT"'),
    ({"logT": [4, 5, 6]}, "4 to 100000 numbers"),
    ({"logT": np.geomspace(4, 8, 41)}, "evenly spaced"),
    ({"logT": np.linspace(8, 4, 41)}, "must rise"),
    ({"logT": np.linspace(1e4, 1e8, 41)}, "between -2 and 14"),
    ({"recombination": None}, 'no dataset "He/recombination"'),
    ({"ionization": np.ones((41, 2))}, "shape [2, 41]"),
    ({"ionization": np.full((2, 41), b"x")}, 'cannot read "He/ionization"'),
    ({"ionization": np.full((2, 41), -20.0)}, "ionization rate of He between charges 0 and 1"),
    ({"recombination": np.full((2, 41), np.nan)}, "is nan at log T = 4"),
])
def test_a_bad_table_is_refused(refusal, tmp_path, changes, cause):
    message = refusal("rates", "--rates", write_table(tmp_path / "mine.h5", **changes))
    assert "mine.h5" in message and cause in message


def test_missing_things_are_named(refusal, tmp_path):
    table = write_table(tmp_path / "mine.h5")
    assert "mine.h5: has no rates for Fe" in refusal("rates", "--rates", table, "--elements", "Fe")
    assert "not a CHIANTI database" in refusal("rates", tmp_path)
    assert "cannot be written" in refusal("rates", "--out", tmp_path / "absent" / "rates.h5")


@pytest.mark.parametrize("arguments, cause", [
    (["--elements", "O,Xx"], '"Xx"'),
    (["--temperature", "6.5"], "kelvin from 10 to 1e+09"),
    (["--temperature", "hot"], '"hot"'),
    ([".", "--spacing", "0"], "--spacing"),
    (["--spacing", "0.1"], "needs a CHIANTI directory"),
    (["--packed"], "needs --out"),
])
def test_bad_usage(refusal, arguments, cause):
    assert cause in refusal("rates", *arguments, status=2)


def test_a_table_is_replaced_only_by_force(iontrace, refusal, tmp_path):
    table = write_table(tmp_path / "mine.h5")
    assert "--force" in refusal("rates", "--out", table)
    iontrace("rates", "--out", table, "--force", "--elements", "O")
    described = iontrace("rates", "--rates", table, ranks=2).stdout
    assert described.count("CHIANTI 10.1") == 1 and described.split()[-2:] == ["Elements", "O"]


def test_the_packed_table_survives_a_round_trip(iontrace, tmp_path):
    iontrace("rates", "--out", tmp_path / "rates.h5")
    iontrace("rates", "--rates", tmp_path / "rates.h5", "--packed", "--out", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == PACKED.read_bytes()


@needs_chianti
def test_equilibrium_of_every_ion_matches_chianti(iontrace):
    lines = next(Path(CHIANTI_DIR).rglob("chianti.ioneq")).read_text("latin-1").splitlines()
    printed = equilibrium(iontrace, 10**np.array(lines[1].split(), float))
    ours = [values for (_, row), values in printed.items() if row.isdigit()]
    theirs = np.genfromtxt(lines[2:2 + 495], delimiter=[3, 3] + [10] * len(ours[0]))[:, 2:]
    assert_allclose(ours, theirs, rtol=0, atol=0.003)


@needs_chianti
def test_the_builtin_table_is_the_importers(iontrace, tmp_path):
    iontrace("rates", CHIANTI_DIR, "--packed", "--out", tmp_path / "rates.bin")
    assert (tmp_path / "rates.bin").read_bytes() == PACKED.read_bytes()
