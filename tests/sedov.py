"""Sedov's blast for gamma = 5/3, with energy 1 in gas of density 1, from its closed form in the
scaled velocity V = 5 t v / (2 r)."""

import numpy as np

GAMMA, RADIUS, AMBIENT_PRESSURE = 5 / 3, 1.1517, 1e-5

# These make it a remnant of 1e51 erg in gas with one hydrogen atom in a cubic centimetre.
LENGTH, DENSITY, TIME, MU = 1.85142e19, 2.34e-24, 7.13461e10, 0.61
KELVIN = MU * 1.66053907e-24 / 1.380649e-16 * (LENGTH / TIME) ** 2
UNITS = (
    "--set",
    f"input.length_unit={LENGTH}",
    "--set",
    f"input.density_unit={DENSITY}",
    "--set",
    f"input.time_unit={TIME}",
)


def _profile():
    """r / R, and there: V, rho, p / rho over (2 R / 5 t)^2, and the share of the mass inside."""
    g = GAMMA
    inner = np.geomspace(1e-22, 1, 6000)
    excess = inner * (g - 1) / (g + 1)  # gamma V - 1
    v = (1 + excess) / g
    outer = (g + 1) / (7 - g) * (5 - (3 * g - 1) * v)
    power = -(13 * g * g - 7 * g + 12) / ((3 * g - 1) * (2 * g + 1))
    xi = (((g + 1) * v / 2) ** -2 * outer**power * inner ** (5 * (g - 1) / (2 * g + 1))) ** 0.2
    density = (
        (g + 1)
        / (g - 1)
        * inner ** (3 / (2 * g + 1))
        * outer ** (-power / (2 - g))
        * ((g + 1) / (g - 1) * (1 - v)) ** (-2 / (2 - g))
    )
    return (
        xi,
        v,
        density,
        xi**2 * (g - 1) * (1 - v) * v * v / (2 * excess),
        xi**3 * density * (1 - v),
    )


XI, V, RHO, HEAT, MASS = _profile()


def shock_radius(time):
    return RADIUS * np.asarray(time) ** 0.4


def state(time, r):
    """Density, pressure and radial velocity."""
    time = np.maximum(time, 1e-30)
    xi, speed = r / shock_radius(time), 0.4 * shock_radius(time) / time
    inside = xi < 1
    return (
        np.where(inside, np.interp(xi, XI, RHO), 1),
        np.where(inside, np.interp(xi, XI, RHO * HEAT) * speed**2, AMBIENT_PRESSURE),
        np.where(inside, np.interp(xi, XI, V) * xi * speed, 0),
    )


def blast(time, x):
    """The gas at Cartesian places [axis, ...]. At time 0 the energy is heat within r = 0.05."""
    r = np.linalg.norm(x, axis=0)
    density, pressure, speed = state(time, r)
    if time == 0:
        pressure = np.where(r < 0.05, 1 / (2 * np.pi * 0.05**3), pressure)
    return {"rho": density, "p": pressure, "v": x * speed / r}


def origin(time, r):
    """Where the gas that is at r was before the blast."""
    xi = r / shock_radius(time)
    return np.where(xi < 1, shock_radius(time) * np.cbrt(np.interp(xi, XI, MASS)), r)


def radius(time, r0):
    """Where that gas is at another time."""
    front = shock_radius(np.maximum(time, 1e-30))
    return np.where(r0 < front, front * np.interp((r0 / front) ** 3, MASS, XI), r0)


def histories(end, r, snapshots=1000):
    """The datasets of a histories file, in cgs, for the gas that ends at these radii."""
    time = (np.linspace(0, 1, snapshots) ** 2 * end)[:, None]
    density, pressure, _ = state(time, radius(time, origin(end, r)))
    return {
        "time": time[:, 0] * TIME,
        "density": density * DENSITY,
        "temperature": pressure / density * KELVIN,
    }
