"""Masses that are derived or shared out, against the mass of the gas that was seeded."""

import json

import h5py
import numpy as np
import pytest
from scipy.integrate import quad

from flash_files import SEDOV, usual_columns, write_dump, write_run

PC, SOLAR_MASS, RHO = 3.0856775815e18, 1.98841e33, 1e-24
BALL = 4 / 3 * np.pi


@pytest.fixture
def masses(iontrace, tmp_path):
    """The masses, by tag, of tracers at these places. Lengths are in pc, and densities in RHO."""
    def derive(place, density, *settings, geometry="cartesian", angles=(), ranks=None, size=1):
        unit = np.array([1 if axis in angles else PC for axis in range(place.shape[1])])
        lower = -size * PC if geometry == "cartesian" else 0
        domain = [(0, 7) if axis in angles else (-size * PC if axis else lower, size * PC)
                  for axis in range(3)]
        columns = usual_columns(np.arange(len(place)) + 1, 1e4, RHO * density, (place * unit).T)
        dump = write_dump(tmp_path / "dump", 0, columns, dimensions=place.shape[1],
                          geometry=geometry, domain=domain)
        iontrace("run", dump, "--out", tmp_path / "out", "--force", "--reducers", "stats",
                 *(f"--set={setting}" for setting in settings), ranks=ranks)
        with h5py.File(tmp_path / "out/final.h5") as result:
            return result["mass"][:] / (RHO * PC**3)
    return derive


def lattice(*axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))


def centres(lower, upper, count):
    return lower + (np.arange(count) + 0.5) * (upper - lower) / count


def radius(place):
    return np.linalg.norm(place, axis=1)


def at_radii(rng, radii):
    direction = rng.standard_normal((len(radii), 3))
    return direction * (radii / radius(direction))[:, None]


def core_and_envelope(r):
    return np.where(r < 0.3, 1, (np.maximum(r, 0.3) / 0.3)**-7)


def cloud(place):
    return np.where(radius(place) < 0.4, 100.0, 1.0)


EJECTA_MASS = quad(lambda r: 4 * np.pi * r**2 * core_and_envelope(r), 0, 1, points=[0.3])[0]
CLOUD_MASS = 8 + 99 * BALL * 0.4**3


def random_in_a_box(rng, count):
    place = rng.uniform(-1, 1, (count, 3))
    return place, 1 + 0.8 * place[:, 0] + place[:, 1]**2, 8 * 4 / 3


def weighted_by_a_cloud(rng, count):
    place = rng.uniform(-1, 1, (40 * count, 3))
    place = place[rng.random(len(place)) < cloud(place) / 100][:count]
    return place, cloud(place), CLOUD_MASS


def weighted_ejecta(rng, count):
    r = np.linspace(0, 1, 10000)
    enclosed = np.cumsum(r**2 * core_and_envelope(r))
    radii = np.interp(rng.random(count), enclosed / enclosed[-1], r)
    return at_radii(rng, radii), core_and_envelope(radii), EJECTA_MASS


def random_ejecta(rng, count):
    radii = 0.2 * rng.random(count)**(1 / 3)
    return at_radii(rng, radii), 2 - 5 * radii, BALL * 0.2**3 * 1.25


def random_shell(rng, count):
    return at_radii(rng, rng.uniform(0.6**3, 1, count)**(1 / 3)), 1, BALL * (1 - 0.6**3)


def lattice_ejecta(rng, count):
    place = lattice(*[centres(-0.2, 0.2, round((2 * count)**(1 / 3)))] * 3)
    return place[radius(place) < 0.2], 1, BALL * 0.2**3


def jittered_ejecta(rng, count):
    side = round((2 * count)**(1 / 3))
    place = lattice(*[centres(-1, 1, side)] * 3) + rng.uniform(-0.3, 0.3, (side**3, 3)) / side
    return place[radius(place) < 1], 1, BALL


def crowded_centre(rng, count):
    return at_radii(rng, rng.random(count)**0.6), 1, BALL


def two_levels(rng, count):
    outer = rng.uniform(-1, 1, (count // 2, 3))
    place = np.vstack([at_radii(rng, 0.4 * rng.random(count // 2)**(1 / 3)),
                       outer[radius(outer) > 0.4]])
    return place, cloud(place), CLOUD_MASS


USUAL = [random_in_a_box, weighted_by_a_cloud, weighted_ejecta, random_ejecta, lattice_ejecta]
HARDER = [random_shell, jittered_ejecta, crowded_centre, two_levels]


@pytest.mark.parametrize("seeding, count", [*((seeding, 5000) for seeding in USUAL),
                                            *((seeding, 30000) for seeding in USUAL + HARDER)])
def test_masses_sum_to_the_seeded_gas(masses, seeding, count):
    place, density, total = seeding(np.random.default_rng(count), count)
    assert masses(place, density).sum() == pytest.approx(total, rel=0.05)


def test_tracers_seeded_by_density_have_equal_masses(masses):
    mass = masses(*weighted_by_a_cloud(np.random.default_rng(1), 8000)[:2])
    assert mass == pytest.approx(mass[0], rel=1e-6)


def test_the_sample_remnant_has_the_mass_that_flash_counted(iontrace, tmp_path):
    iontrace("run", SEDOV / "snr_hdf5_part_0000", "--out", tmp_path, "--reducers", "stats")
    with h5py.File(tmp_path / "final.h5") as result:
        assert result["mass"][:].sum() == pytest.approx(1.132092e35, rel=0.02)  # its snr.dat
        total = json.loads((tmp_path / "summary.json").read_text())["mass"]["total"]
        assert total == pytest.approx(result["mass"][:].sum())


R, Z = centres(0, 1, 10), centres(-1, 1, 6)
THETA, PHI = centres(0, np.pi, 7), centres(0, 2 * np.pi, 5)


@pytest.mark.parametrize("geometry, axes, angles, inner, power", [
    ("spherical", [R], (), BALL, 3),
    ("spherical", [R, THETA], (1,), BALL, 3),
    ("spherical", [R, THETA, PHI], (1, 2), BALL, 3),
    ("cylindrical", [R, Z], (), 2 * np.pi, 2),
    ("cylindrical", [R, Z, PHI], (2,), 2 * np.pi, 2),
    ("polar", [R, PHI, Z], (1,), 2 * np.pi, 2),
])
def test_lattices_make_exact_shells_and_rings(masses, geometry, axes, angles, inner, power):
    mass = masses(lattice(*axes), 1, geometry=geometry, angles=angles).reshape(len(R), -1)
    assert mass.sum(1).cumsum() == pytest.approx(inner * (R + 0.05)**power, rel=1e-5)


def test_cells_end_at_the_domain(masses):
    assert masses(lattice(*[np.linspace(-1, 1, 5)] * 3), 1).sum() == pytest.approx(8, rel=1e-5)


@pytest.mark.parametrize("power", [1, 0.5])
def test_random_rings(masses, power):
    rng = np.random.default_rng(2)
    place = np.column_stack([rng.random(5000)**power, rng.uniform(-1, 1, 5000)])
    assert masses(place, 1, geometry="cylindrical").sum() == pytest.approx(2 * np.pi, rel=0.03)


@pytest.mark.parametrize("seeding", [weighted_ejecta, crowded_centre])
def test_masses_do_not_depend_on_ranks(masses, seeding):
    seeds = *seeding(np.random.default_rng(3), 20000)[:2], "mass.total=1.4 Msun"
    alone = masses(*seeds)
    assert alone.tobytes() == masses(*seeds, ranks=3).tobytes()
    assert alone.sum() * RHO * PC**3 == pytest.approx(1.4 * SOLAR_MASS, rel=1e-12)


def test_totals_are_shared_by_volume_or_equally(masses):
    shells, unit = R[:, None], RHO * PC**3
    totals = f"mass.total={10 * unit}", "region.core.where=r<0.2pc", f"region.core.mass={8 * unit}"
    volume = np.diff(np.linspace(0.2, 1, 9)**3)
    assert masses(shells, 1, *totals, geometry="spherical") == pytest.approx(
        [1, 7, *(2 * volume / volume.sum())], rel=1e-5)
    assert masses(shells, 1, *totals, "mass.source=equal") == pytest.approx([4, 4] + [0.25] * 8)


def test_tracers_without_a_volume_get_no_mass_unless_it_is_given(masses):
    line = np.column_stack([R, 0 * R, 0 * R])
    assert np.isnan(masses(line, 1)).all()
    assert masses(line, 1, f"mass.total={RHO * PC**3}") == pytest.approx(0.1)


@pytest.mark.parametrize("block", [1, 3])
def test_late_tracers_get_the_injected_mass(iontrace, tmp_path, block):
    temperature = np.full((3, 6), 1e4)
    temperature[0] = temperature[1, 4:] = np.nan
    position = np.broadcast_to(centres(0, 1, 6)[:, None], (3, 6, 1))
    run = write_run(tmp_path / "run", range(3), temperature, 6, position=position)
    iontrace("run", run, "--out", tmp_path, "--set", "mass.injected=5 kg", "--reducers", "stats",
             "--set", f"run.block_snapshots={block}", ranks=2)
    with h5py.File(tmp_path / "final.h5") as result:
        assert result["mass"][:] == pytest.approx([1] * 4 + [5000] * 2, rel=1e-5)


def box(count, corner=0, side=1):
    return lattice(*[centres(0, side, count)] * 3) + corner


def ball(rng, count, size=1, centre=0):
    return at_radii(rng, size * rng.random(count)**(1 / 3)) + centre


SQUARE = lattice(centres(0, 1, 8), centres(0, 1, 8))


@pytest.mark.parametrize("place, geometry, total", [
    (np.r_[SQUARE + [0, 5], SQUARE - [0, 5]], "cylindrical", 2 * np.pi),
    (np.r_[box(8), box(5, [5.13, 0.3, 0.7])], "cartesian", 2),
    (np.r_[box(4), box(2, [3, 0, 0])], "cartesian", 2),
    (np.r_[box(10), box(20, [0, 1.3, 0]), box(6, 2, 2)], "cartesian", 10),
    (np.r_[centres(0, 1, 20), centres(3, 4, 7)][:, None], "spherical", BALL * (1 + 64 - 27))])
def test_separate_lattices_leave_their_gaps_empty(masses, place, geometry, total):
    found = masses(place, 1, geometry=geometry, size=9, ranks=2 if total == 10 else None)
    assert found.sum() == pytest.approx(total, rel=1e-5)


def test_separate_clumps_are_weighed_one_by_one(masses):
    rng, sizes = np.random.default_rng(4), [1, 0.3, 0.05]
    place = np.vstack([ball(rng, 3000, size, 3 * k) for k, size in enumerate(sizes)])
    found = masses(place, 1, size=9).reshape(3, -1).sum(axis=1)
    assert found == pytest.approx(BALL * np.power(sizes, 3), rel=0.05)


def test_a_fine_lattice_inside_a_coarse_one(masses):
    coarse = box(16)
    place = np.r_[box(16, 0.25, 0.5), coarse[np.abs(coarse - 0.5).max(axis=1) > 0.25]]
    assert masses(place, 1).sum() == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("seeding", [
    lambda rng: (at_radii(rng, np.ones(96))[:, None] * centres(0, 1, 100)[:, None]).reshape(-1, 3),
    lambda rng: at_radii(rng, np.repeat([0.3, 0.6, 0.9], 1000)),
    lambda rng: np.r_[ball(rng, 3000, 0.3), at_radii(rng, rng.uniform(0.95, 1, 3000))],
    lambda rng: ball(rng, 100)], ids=["rays", "spheres", "thin shell", "few"])
def test_seeds_that_tell_no_volumes_get_no_masses(masses, seeding):
    assert np.isnan(masses(seeding(np.random.default_rng(5)), 1)).all()


@pytest.mark.parametrize("place, geometry, total", [
    (box(24), "cartesian", 1), (ball(np.random.default_rng(6), 30000), "cartesian", BALL),
    (centres(0, 1, 2000)[:, None], "spherical", BALL)])
def test_a_sample_weighs_as_much_as_all_tracers(masses, place, geometry, total):
    """Some 1400 tracers of the lattice are drawn, a number that varies by 3%."""
    found = masses(place, 1, "input.sample=0.1", geometry=geometry)
    assert len(found) < 0.12 * len(place) and found.sum() == pytest.approx(total, rel=0.08)


def test_a_sample_of_given_masses_and_of_the_remnant(iontrace, write_histories, tmp_path):
    given = write_histories(tmp_path / "in.h5", time=[0], temperature=np.full((1, 20000), 1e6),
                            density=np.full((1, 20000), RHO), mass=np.full(20000, 1e30))
    remnant = SEDOV / "snr_hdf5_part_0000"
    for source, total, scatter in (given, 2e34, 0.021), (remnant, 1.13e35, 0.1):
        iontrace("run", source, "--out", tmp_path / "out", "--force", "--reducers", "stats",
                 "--sample", 0.1)
        with h5py.File(tmp_path / "out/final.h5") as result:
            assert result["mass"][:].sum() == pytest.approx(total, rel=2 * scatter)


def test_one_dimension_needs_its_geometry(iontrace, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", time=[0], temperature=np.full((1, 10), 1e6),
                             density=np.full((1, 10), RHO), position=PC * R[None, :, None])
    iontrace("pack", source, "--out", tmp_path / "store")
    for each in source, tmp_path / "store":
        run = "run", each, "--out", tmp_path / "out", "--force", "--reducers", "stats"
        assert "input.geometry=spherical" in iontrace(*run).stdout
        with h5py.File(tmp_path / "out/final.h5") as result:
            assert "mass" not in result
        iontrace(*run, "--set", "input.geometry=spherical")
        with h5py.File(tmp_path / "out/final.h5") as result:
            assert result["mass"][:].sum() == pytest.approx(BALL * RHO * PC**3, rel=1e-5)


def test_two_dimensions_need_their_geometry(iontrace, write_histories, tmp_path):
    position = PC * np.stack(np.meshgrid(R, R), -1).reshape(1, -1, 2)
    source = write_histories(tmp_path / "in.h5", time=[0], temperature=np.full((1, 100), 1e7),
                             density=np.full((1, 100), RHO), position=position)
    run = "run", source, "--out", tmp_path / "out", "--force", "--elements", "O"
    assert "input.geometry=cylindrical" in iontrace(*run).stdout
    with h5py.File(tmp_path / "out/final.h5") as result:
        assert "mass" not in result
    for geometry, volume in ("cylindrical", np.pi * PC**3), ("cartesian", PC**2):
        summary = iontrace(*run, "--set", f"input.geometry={geometry}").stdout
        with h5py.File(tmp_path / "out/final.h5") as result:
            assert result["mass"][:].sum() == pytest.approx(RHO * volume, rel=1e-5)
        iontrace("spectrum", tmp_path / "out", "--out", tmp_path / "s.txt", "--force")
        for text in summary, (tmp_path / "s.txt").read_text():
            assert ("1 cm" in text) == (geometry == "cartesian")
