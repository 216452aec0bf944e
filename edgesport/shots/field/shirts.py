"""Read shirt colours as people type them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from edgesport.errors import ArgumentError
from edgesport.kernels import FieldColour
from edgesport.shots.field.pitch import to_hsi

Shirts: TypeAlias = str | Sequence[str | FieldColour]

MOST_SHIRTS = 8  # each costs a pass over every frame
# Filmed cloth is duller and darker than its swatch, and shaded.
FILMED_SATURATION, FILMED_INTENSITY = 0.75, 0.8  # shares of the swatch's
SHIRT_TOLERANCE = 0.3
# As kits are dyed, which is not as CSS has them: its blue is nearly violet.
SWATCHES = {
    "black": "111",
    "blue": "0060e0",
    "brown": "853",
    "gold": "fb0",
    "gray": "999",
    "green": "094",
    "grey": "999",
    "maroon": "812",
    "navy": "126",
    "orange": "f60",
    "pink": "f5b",
    "purple": "72b",
    "red": "e01",
    "sky": "5bf",
    "white": "fff",
    "yellow": "fe0",
}
_HEX = re.compile(r"#?([0-9a-f]{3}|[0-9a-f]{6})")


def parse_shirts(shirts: Shirts) -> tuple[FieldColour, ...]:
    """Return shirt colours, given a text such as "red,white" or "#c00,#ffffff", or a list.

    A `FieldColour` in the list, as `kernels.field_colour` gives for a patch of a shirt, is kept.
    """
    parts = re.findall(r"[^,;]+", shirts.strip()) if isinstance(shirts, str) else shirts
    if not isinstance(parts, Sequence) or not 0 < len(parts) <= MOST_SHIRTS:
        raise ArgumentError(
            f"shirts is {shirts!r}; give 1 to {MOST_SHIRTS} colours, such as red,white."
        )
    return tuple(part if isinstance(part, FieldColour) else _filmed(part) for part in parts)


def _filmed(colour: object) -> FieldColour:
    name = colour.strip().lower() if isinstance(colour, str) else ""
    match = _HEX.fullmatch(SWATCHES.get(name, name))
    if not match:
        raise ArgumentError(
            f"shirts has {colour!r}; give colours with commas between, "
            f"each like #c00 or #cc0000, or one of {', '.join(SWATCHES)}."
        )
    digits = match[1] if len(match[1]) == 6 else "".join(2 * digit for digit in match[1])
    red, green, blue = bytes.fromhex(digits)
    swatch = to_hsi(blue, green, red, SHIRT_TOLERANCE)
    return replace(
        swatch,
        saturation=FILMED_SATURATION * swatch.saturation,
        intensity=FILMED_INTENSITY * swatch.intensity,
    )
