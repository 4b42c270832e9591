"""Seeded histories like those of three kinds of simulation, and the files that hold them."""

from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from flash_files import write_run

ELECTRONS_PER_G = 5.2e23  # fully ionized solar gas
YEAR_S = 3.156e7


class Histories(NamedTuple):
    time: np.ndarray  # [snapshot], s
    temperature: np.ndarray  # [snapshot, tracer], K
    density: np.ndarray  # [snapshot, tracer], g/cm^3

    def first(self, tracers: int) -> "Histories":
        return Histories(self.time, self.temperature[:, :tracers], self.density[:, :tracers])

    def write(self, path: Path, electrons_given: bool = False) -> Path:
        with h5py.File(path, "w") as file:
            file["time"], file["temperature"] = self.time, self.temperature
            if electrons_given:
                file["electron_density"] = self.density * np.float32(ELECTRONS_PER_G)
            else:
                file["density"] = self.density
        return path

    def write_flash(self, folder: Path, rng: Generator, steps: int = 1) -> Path:
        """A particle file for each snapshot, each with its rows in a new random order."""
        position = 1e19 * rng.random((self.temperature.shape[1], 3))
        return write_run(folder, *self, seed=rng, steps=steps,
                         position=np.broadcast_to(position, (len(self.time), *position.shape)))


def histories_of(time: np.ndarray, temperature: np.ndarray, electrons: np.ndarray) -> Histories:
    """Temperatures are kept within the table of the eigenvector baseline."""
    return Histories(time, temperature.clip(1e4, 1e9).astype("f4"),
                     (electrons / ELECTRONS_PER_G).astype("f4"))


def log_uniform(rng: Generator, least: float, most: float, count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(least), np.log(most), count))


def wander(rng: Generator, snapshots: int, tracers: int, memory: float) -> np.ndarray:
    """Noise of unit variance that is smooth over `memory`, a fraction of the run."""
    noise = gaussian_filter1d(rng.standard_normal((snapshots, tracers), np.float32),
                              memory * snapshots, axis=0, mode="wrap")
    return noise / noise.std()


def remnant(rng: Generator, snapshots: int, tracers: int) -> Histories:
    """Gas at 1e4 K is swept up by a Sedov blast, whose shock is smeared over 1% of the run. It then
    expands adiabatically, crossed by sound waves and, for a third of it, a reflected shock."""
    phase = np.linspace(0, 1, snapshots)[:, None]
    arrival = rng.uniform(0.1, 0.8, tracers)
    shocked = expit((phase - arrival) / 0.0025)
    echo = np.where(rng.random(tracers) < 1 / 3, arrival + rng.uniform(0.05, 0.4, tracers), 2)
    compression = (np.maximum(phase / arrival, 1)**-1.3 * (1 + expit((phase - echo) / 0.005))
                   * np.exp(0.02 * wander(rng, snapshots, tracers, 0.01)))
    shock_k = log_uniform(rng, 5e6, 4e7, tracers) * arrival**-1.2
    return histories_of(2000 * YEAR_S * phase[:, 0], 1e4 + shocked * shock_k * compression**(2 / 3),
                        log_uniform(rng, 0.5, 10, tracers) * (1 + shocked * (4 * compression - 1)))


def flare(rng: Generator, snapshots: int, tracers: int) -> Histories:
    """Coronal loops are heated within seconds, fill with dense gas, and cool: a stiff problem."""
    time = np.linspace(0, 1200, snapshots)
    elapsed = (time[:, None] - rng.uniform(20, 700, tracers)).clip(0)

    def pulse(rise_s: np.ndarray, decay_s: float) -> np.ndarray:
        return np.tanh(elapsed / rise_s) * np.exp(-elapsed / decay_s)

    heating = log_uniform(rng, 4e6, 4e7, tracers) * pulse(rng.uniform(3, 40, tracers), 350)
    filling = log_uniform(rng, 2e9, 1e11, tracers) * pulse(rng.uniform(60, 150, tracers), 700)
    return histories_of(time, 6e5 + heating, 2e8 + filling)


def turbulent(rng: Generator, snapshots: int, tracers: int) -> Histories:
    """A mixing layer at constant pressure, whose temperatures scatter by half a decade."""
    temperature = (2e6 * 10**(0.5 * wander(rng, snapshots, tracers, 0.01))).clip(1e4, 2e8)
    pressure = log_uniform(rng, 3e4, 5e6, tracers)  # K/cm^3
    return histories_of(np.linspace(0, 1e5 * YEAR_S, snapshots), temperature,
                        pressure / temperature)


WORKLOADS = {"remnant": remnant, "flare": flare, "turbulent": turbulent}
