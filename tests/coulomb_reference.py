"""Ions and temperatures, integrated in time by SciPy for a flow that is given by formulas. It
follows the electrons' energy and not their share, and has only the rate table from the program."""

import h5py
import numpy as np
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

WEIGHTS = {"H": 1.008, "He": 4.0026, "O": 15.999, "Si": 28.085, "Fe": 55.845}
AMU_G, BOLTZMANN, KELVIN_PER_EV = 1.66053907e-24, 1.380649e-16, 11604.518


def shocked_temperature(symbol, z, speed):
    """Behind a strong shock of this speed in cm/s, in fully ionized gas."""
    return 3 / 16 * WEIGHTS[symbol] * AMU_G / (z + 1) * speed ** 2 / BOLTZMANN


def share_of(ratio, electrons, z=1):
    """The rise of T_e for each degree of shock heat, given T_e / T_i, the electrons for each
    nucleus, and the mean atomic number."""
    return ratio * (1 + z) / (1 + ratio * electrons)


def count(ions):
    """The free electrons and the mean atomic number."""
    return (max(sum(np.arange(len(y)) @ y for y in ions.values()), 1e-3),
            sum((len(y) - 1) * np.sum(y) for y in ions.values()))


def electrons_behind(ions, temperature, rest, ratio):
    """T_e behind a sharp shock. Compression alone would have given the temperature `rest`."""
    return rest + share_of(ratio, *count(ions)) * (temperature - rest)


def integrate(rates, symbol, flow, span, fractions, electron_temperature, **options):
    """integrate_mixture for a pure element."""
    ions, electron_temperature = integrate_mixture(rates, {symbol: fractions}, flow, span,
                                                   electron_temperature, **options)
    return ions[symbol], electron_temperature


def integrate_mixture(rates, ions, flow, span, electron_temperature, shock_ratio=0, rest=1,
                      stays_ionized=False, ion_temperatures=None):
    """`ions` has each element's ions as shares of all nuclei. flow(t) gives the gas temperature and
    the nuclei/cm^3, and must take complex times, which yield its derivatives. `rest` is the first
    f, and any rise of the entropy is a shock's. Returns the last ions and electron temperature.
    A dictionary of `ion_temperatures` is advanced in place."""
    with h5py.File(rates) as file:
        # The elements form one chain, with a row of zeros where two meet.
        up, down = (CubicSpline(file["logT"][:], np.log(np.vstack(
            [np.pad(file[symbol][kind][:], ((0, 1), (0, 0))) for symbol in ions]
        )[:-1].clip(1e-300)), axis=1) for kind in ("ionization", "recombination"))
    charge = np.concatenate([np.arange(len(shares)) for shares in ions.values()])
    weight = np.concatenate([[WEIGHTS[symbol]] * len(ions[symbol]) for symbol in ions])
    starts, z = np.flatnonzero(charge == 0), count(ions)[1]
    recombines = charge[:-1] > 0 if stays_ionized else 1
    t_0, n_0 = np.real(flow(span[0]))
    own = list((ion_temperatures or {}).values())

    def level(t_ions, t_e, y, nuclei, electrons, coulomb_log):
        """Spitzer's (1962) rate for each pair of elements, and for the electrons."""
        shares, mass = np.add.reduceat(y, starts), weight[starts]
        squares = np.add.reduceat(y * charge ** 2, starts) / shares
        ion_log = 23 - np.log(shares @ squares * np.sqrt(electrons * nuclei * KELVIN_PER_EV / t_e)
                              * KELVIN_PER_EV / (shares @ t_ions))
        pairs = (nuclei * shares * np.outer(squares / mass, squares / mass) * ion_log
                 / (5.87 * np.add.outer(t_ions / mass, t_ions / mass) ** 1.5))
        drag = electrons * nuclei * squares / mass * coulomb_log / (252.7 * t_e ** 1.5)
        return pairs @ t_ions - pairs.sum(axis=1) * t_ions + drag * (t_e - t_ions)

    def change(time, state):
        y, t_e, t_ions = state[:len(charge)], np.exp(state[-1]), np.exp(state[len(charge):-1])
        values = np.array(flow(time + 1e-20j))
        (t_gas, nuclei), (warming, compression) = values.real, values.imag * 1e20 / values.real
        t_rest = rest * t_0 * (nuclei / n_0) ** (2 / 3)
        electrons = max(charge @ y, 1e-3)
        squares = charge ** 2 / weight @ y + (electrons - charge @ y) / (weight @ y)
        log_t = min(np.log10(t_e), up.x[-1])
        flux = electrons * nuclei * (np.exp(up(log_t)) * y[:-1]
                                     - recombines * np.exp(down(log_t)) * y[1:])
        t_i = (1 + electrons) * t_rest + (1 + z) * (t_gas - t_rest) - electrons * t_e
        coulomb_log = 24 - np.log(np.sqrt(electrons * nuclei) / (t_e / KELVIN_PER_EV))
        collisions = (t_i - t_e) * nuclei * squares * coulomb_log / (252.7 * t_e ** 1.5)
        shock = share_of(shock_ratio, electrons, z) * t_gas * (warming - 2 / 3 * compression)
        dilution = (t_e - t_rest) * flux.sum() / electrons if charge @ y > 1e-3 else 0
        to_ions = (1 + z) * t_gas * (warming - 2 / 3 * compression) - electrons * shock
        levelling = (level(t_ions, t_e, y, nuclei, electrons, coulomb_log)
                     + to_ions * weight[starts] / (weight @ y)) / t_ions if own else []
        return np.concatenate([-np.diff(np.pad(flux, 1)), np.add(
            [*levelling, (collisions + shock - dilution) / t_e], 2 / 3 * compression)])

    first = np.concatenate([*ions.values(), np.log([*own, electron_temperature])])
    solution = solve_ivp(change, span, first, "LSODA", rtol=1e-9, atol=1e-12,
                         max_step=(span[1] - span[0]) / 30)
    assert solution.success
    last = solution.y[:, -1]
    if own:
        ion_temperatures.update(zip(ions, np.exp(last[len(charge):-1])))
    return dict(zip(ions, np.split(last[:len(charge)], starts[1:]))), np.exp(last[-1])
