"""Conversion between units of measurement.

A compound unit is split here, and pint only looks up single symbols, since its own parser evaluates
arbitrary expressions. A symbol that pint does not know, such as "CFU", converts only to itself.
"""

import math
import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from typing import Any, NamedTuple

from vrmfuzzy.tables.parsing.numbers import CURRENCY_SIGNS

CURRENCY_PATTERN = re.compile(
    rf"[A-Z]{{0,2}}[{CURRENCY_SIGNS}]"
    r"|(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|HKD|SGD|KRW|BRL|MXN|SEK|NOK|DKK|PLN|ZAR)\b"
)
_SYNONYMS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "RMB": "CNY"}
_SYMBOL_NAMES = {"%": "percent", "‰": "permille", "°": "degree", "°C": "degC", "°F": "degF", "°K": "K"}
# These ratios convert to % and ppm, but not to each other.
_RATIOS = {"wt%": "cg/g", "wt.%": "cg/g", "vol%": "cL/L", "vol.%": "cL/L", "mol%": "cmol/mol"}
_DEFINITIONS = "ppb = 1e-9", "mag = [magnitude]", "Jy = 1e-26 W / m**2 / Hz"
_MISREAD_SYMBOLS = {"ppt", "gr", "mil", "am"}  # pint reads picopint, grain, an angle and attometer.
_FACTOR = re.compile(r"(10{0,6})? ?([^\W\d_]++|°[CFK]?|[%‰])(?:(?:\^|\*\*)?([-+]?[1-4])(?!\d))?[ .*·]?")
_MAX_UNIT_LENGTH = 40  # In characters. "erg s^-1 cm^-2 angstrom^-1 arcsec^-2" has 36.
_CACHE_SIZE = 1024  # More symbols than any real table has.


class Conversion(NamedTuple):
    """The map `value * factor + offset`. Only temperatures have an offset."""

    factor: float
    offset: float = 0.0


class _Definition(NamedTuple):
    """A unit in base units: its scale, its zero point, and the exponents above and below its fraction bar."""

    scale: float
    zero: float
    numerator: Counter[str]
    denominator: Counter[str]


def normalize_unit(unit: str) -> str:
    """Return one spelling for the two micro signs, and for a currency's sign and code."""
    return _SYNONYMS.get(unit, unit.replace("µ", "μ"))


@cache
def load_registry() -> Any:
    """Return the pint registry, with the units that pint lacks."""
    import pint  # The registry takes half a second to load, and only a table with two units needs it.

    registry = pint.UnitRegistry()
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


@lru_cache(_CACHE_SIZE)
def _look_up_symbol(symbol: str) -> tuple[float, float, dict[str, int]]:
    """Return the scale, the zero point and the exponents of the base units of `symbol`."""
    registry, unknown = load_registry(), (1.0, 0.0, {symbol: 1})
    try:
        name = registry.get_name(_SYMBOL_NAMES.get(symbol, symbol))
        zero, scale = registry.Quantity(0.0, name).to_root_units(), registry.get_root_units(name)[0]
    except Exception:  # pint raises many types of exception for text that is not a unit.
        return unknown
    is_logarithmic = zero.magnitude != 0 and zero.units != "kelvin"
    if is_logarithmic or symbol in _MISREAD_SYMBOLS:
        return unknown
    return float(scale), float(zero.magnitude), dict(zero.unit_items())


def _parse_unit(unit: str) -> _Definition | None:
    """Parse a product of symbols with exponents. All factors after a slash are in the denominator."""
    text = unicodedata.normalize("NFKC", _RATIOS.get(unit.replace(" ", ""), unit)).replace("\u2212", "-")
    parts = [part.strip() for part in re.sub(r"[(){}]|^1(?=/)", "", text.replace("° ", "°")).split("/")]
    if any(_FACTOR.sub("", part) for part in parts) or re.search(r"/ ?\([^()]*/", text):  # As in a/(b/c).
        return None
    factors = [(-1 if i else 1, *factor) for i, part in enumerate(parts) for factor in _FACTOR.findall(part)]
    scale, zero, numerator, denominator = 1.0, 0.0, Counter[str](), Counter[str]()
    for sign, coefficient, symbol, exponent in factors:
        power = sign * int(exponent or 1)
        symbol_scale, symbol_zero, bases = _look_up_symbol(symbol)
        scale *= int(coefficient or 1) ** sign * symbol_scale**power
        zero = symbol_zero if len(factors) == power == 1 else 0.0  # °C/min is a rate of difference.
        for base, base_power in bases.items():
            (numerator if base_power * power > 0 else denominator)[base] += abs(base_power * power)
    return _Definition(scale, zero, numerator, denominator) if factors and 0 < scale < math.inf else None


def find_conversion(source: str, destination: str) -> Conversion | None:
    """Return the conversion of a value from the unit `source` to `destination`, or None if there is none."""
    if normalize_unit(source) == normalize_unit(destination):
        return Conversion(1.0)
    if not all(0 < len(unit) <= _MAX_UNIT_LENGTH for unit in (source, destination)):
        return None
    if not ((old := _parse_unit(source)) and (new := _parse_unit(destination))):
        return None
    if old.numerator + new.denominator != new.numerator + old.denominator:
        return None
    if old.numerator == old.denominator and old.numerator and new.numerator not in (Counter(), old.numerator):
        return None  # mg/kg and mmol/mol are both dimensionless, but are different quantities.
    # Rounding removes the error of pint's arithmetic, so that 1 L is exactly 1000 mL.
    return Conversion(*(float(f"{x / new.scale:.14g}") for x in (old.scale, old.zero - new.zero)))


def find_conversion_factor(source: str, destination: str) -> float | None:
    """Return the factor that converts a difference from the unit `source` to `destination`, or None."""
    conversion = find_conversion(source, destination)
    return conversion.factor if conversion else None
