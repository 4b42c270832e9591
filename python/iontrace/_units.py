"""Astropy's quantities, in and out. Astropy is needed only by those who use them."""

from __future__ import annotations

import sys
from typing import Any

# What the library is given, as astropy and as it spells them. Photon energies and temperatures may
# both be in keV.
_SPELLINGS = ("s", "K", "keV", "g", "cm", "cm/s", "g/cm^3", "cm^-3", "cm^-2", "s/cm^3", "deg", "")


def is_quantity(value: object) -> bool:
    """True for astropy's quantities, and for its table columns that have a unit."""
    units = sys.modules.get("astropy.units")
    if hasattr(value, "units"):
        raise TypeError(f"a {type(value).__name__} has units that iontrace cannot read; give an "
                        "astropy quantity, or plain numbers in cgs")
    return units is not None and isinstance(getattr(value, "unit", None), units.UnitBase)


def convert(quantity: Any, name: str) -> tuple[Any, str]:
    """A quantity's numbers in a unit that the library reads, and that unit."""
    from astropy import units

    if not isinstance(quantity, units.Quantity):
        quantity = quantity.quantity if hasattr(quantity, "quantity") else units.Quantity(quantity)
    for spelling in _SPELLINGS:
        if quantity.unit.is_equivalent(spelling, units.temperature()):
            return quantity.to_value(spelling, units.temperature()), spelling
    raise TypeError(f"{name} is in {quantity.unit}, which iontrace has no use for")


def attach(values: Any, unit: str) -> Any:
    from astropy import units

    above, *below = unit.replace("photons", "photon").replace("counts", "count").split("/")
    return values << units.Unit(f"{above}/({' '.join(below)})" if below else above)
