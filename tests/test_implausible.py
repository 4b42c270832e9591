"""Numbers that cannot be in the units that they are taken for are refused until a unit is given."""

import h5py
import numpy as np
import pytest

from flash_files import RESTART, read_run, write_dump

YEAR, PC, EV, PROTON, SUN = 31557600, 3.0856775815e18, 11604.51812, 1.67262192e-24, 1.98841e33
OXYGEN = "--elements", "O"


def shocked():
    """Three tracers in cgs, which start at rest."""
    time = np.linspace(0, 1000 * YEAR, 11)
    behind = (time > 0)[:, None] * np.ones(3)
    return dict(time=time, temperature=1e4 + 2e7 * behind, density=2e-24 + 6e-24 * behind,
                tele=1e4 + 1e7 * behind, mass=np.array([1, 2, 3]) * 1e30,
                position=np.broadcast_to(PC * np.eye(3), (11, 3, 3)),
                velocity=1e8 * behind[:, :, None] * np.eye(3))


def final(out):
    with h5py.File(out / "final.h5") as file:
        return {name: file[name][:] for name in ("ions/O", "mass", "position", "velocity")}


@pytest.mark.parametrize("name, size, setting, unit", [
    ("time", YEAR, "time_unit", "yr"),
    ("temperature", EV, "temperature_unit", "eV"),
    ("temperature", 1e3 * EV, "temperature_unit", "keV"),
    ("tele", EV, "electron_temperature_unit", "eV"),
    ("density", PROTON, "density_unit", "mp/cm^3"),
    ("position", PC, "length_unit", "pc"),
    ("velocity", 1e5, "velocity_unit", "km/s"),
    ("mass", SUN, "mass_unit", "Msun")])
def test_other_units_are_refused_until_they_are_given(iontrace, refusal, write_histories, tmp_path,
                                                      name, size, setting, unit):
    histories, out = shocked(), tmp_path / "out"
    run = "run", write_histories(tmp_path / "in.h5", **histories), "--out", out, "--force", *OXYGEN
    iontrace(*run)
    expected = final(out)
    write_histories(run[1], **{**histories, name: histories[name] / size})
    for command in run, ("pack", run[1], "--out", tmp_path / "store"), ("plan", run[1]):
        assert f"--set input.{setting}={unit}," in refusal(*command)
    keep_electrons = ["--set", "input.electron_temperature_unit=K"] * (name == "temperature")
    iontrace(*run, "--set", f"input.{setting}={unit}", *keep_electrons)
    for dataset, values in final(out).items():
        assert values == pytest.approx(expected[dataset], rel=1e-6, abs=1e-5), dataset


def test_stating_kelvin_settles_it(iontrace, refusal, tmp_path):
    run = "run", tmp_path / "cold", "--out", tmp_path / "out", "--force", *OXYGEN
    rows = "\n0 50 1e-24\n1e10 80 1e-24\n"
    run[1].write_text("time temperature density" + rows)
    assert "is never above 80 K" in refusal(*run, ranks=2)
    iontrace(*run, "--set", "input.temperature_unit=K")
    iontrace("pack", run[1], "--out", tmp_path / "store", "--set", "input.temperature_unit=K")
    iontrace("run", tmp_path / "store", *run[2:])
    run[1].write_text("time temperature[K] density" + rows)
    iontrace(*run)


def test_electronvolts_are_refused_in_the_sample_remnant(refusal, tmp_path):
    """Its centre is above 1e6 eV, so the largest value alone would pass for kelvin."""
    for number, (time, columns) in enumerate(read_run(RESTART)):
        write_dump(tmp_path / f"a_hdf5_part_{number:04d}", time,
                   {**columns, "temp": columns["temp"] / EV}, step=number + 1)
    message = refusal("run", tmp_path, "--out", tmp_path / "out", ranks=2)
    assert "input.temperature_unit=eV" in message


def test_cold_ejecta_and_a_brief_pulse_are_believed(iontrace, write_histories, tmp_path):
    ejecta, pulse = np.full((200, 10), 0.5), np.full((200, 10), 300.)
    ejecta[150:, :5], ejecta[:, 9], pulse[77, 3] = 3e8, 1e4, 1e7
    for temperature in ejecta, pulse:
        source = write_histories(tmp_path / "in.h5", time=1e8 * np.arange(200),
                                 temperature=temperature, density=np.full((200, 10), 1e-24))
        iontrace("run", source, "--out", tmp_path / "out", "--force", *OXYGEN)


def test_an_explosion_may_be_packed_but_not_ionized(iontrace, refusal, write_histories, tmp_path):
    source = write_histories(tmp_path / "in.h5", time=[0, 0.1], temperature=[[3e9], [2e9]],
                             density=[[1e7], [1e6]])
    iontrace("pack", source, "--out", tmp_path / "store")
    assert "input.density_unit" in refusal("run", source, "--out", tmp_path / "out")


def test_a_tables_masses_need_a_unit_too(iontrace, refusal, write_histories, tmp_path):
    run = ("run", write_histories(tmp_path / "in.h5", **shocked()), "--out", tmp_path / "out",
           *OXYGEN, "--set", f"composition.table={tmp_path}/table")
    (tmp_path / "table").write_text("tag mass\n1 1e-3\n2 2e-3\n3 3e-3\n")
    assert "mass_Msun" in refusal(*run, ranks=2)
    (tmp_path / "table").write_text("tag mass_Msun\n1 1e-3\n2 2e-3\n3 3e-3\n")
    iontrace(*run)
    assert final(tmp_path / "out")["mass"] == pytest.approx(SUN * np.array([1e-3, 2e-3, 3e-3]))


def test_quiet_hides_no_warning(iontrace, write_histories, tmp_path):
    histories = shocked()
    histories["density"][:, 1] = -1e-25
    done = iontrace("run", write_histories(tmp_path / "in.h5", **histories), "--out",
                    tmp_path / "out", "--quiet", "--reducers", "stats")
    assert "density of 1 tracer was never positive" in done.stderr and not done.stdout
