"""Drawn views of a field, at 320×180, whose players' places and colours are known."""

import numpy as np

GRASS, CLAY, ICE = (50, 140, 80), (50, 100, 190), (235, 235, 235)
RED, BLUE = (25, 20, 170), (190, 80, 20)
KITS = (BLUE, (150, 20, 170))  # far from every field here, as red is not from clay
STANDS = 40  # rows


def crowd(seed=0):
    """Return dim speckles, unlike any field or shirt here."""
    speckles = np.random.default_rng(seed).integers(0, 30, (180, 320, 3), np.uint8)
    return speckles + np.array([45, 25, 45], np.uint8)


def view(height, count, field=GRASS, shirts=(RED, BLUE), seed=0):
    """Return a field under stands, with `count` players of this height in a row across it."""
    random, picture = np.random.default_rng(seed), crowd(seed)
    picture[STANDS:] = field
    width = round(0.4 * height)
    for index in range(count):
        left = round((index + 0.5) * 320 / count - width / 2)
        top = random.integers(STANDS + 2, 178 - height) if height < 130 else 180 - height
        picture[top : top + height, left : left + width] = shirts[index % len(shirts)]
    return picture


def close_up_off_the_field(shirt=RED, seed=0):
    picture = crowd(seed)
    picture[60:, 90:230] = shirt
    return picture


def match(field=GRASS, seed=0):
    """Return a frame of each view, and a second close-up, with the views' names."""
    return [
        ("long", view(14 + seed % 4, 12, field, KITS, seed)),
        ("medium", view(80 + seed, 3, field, KITS, seed)),
        ("close_up", view(170 + seed, 1, field, KITS, seed)),
        ("close_up", close_up_off_the_field(KITS[0], seed)),
        ("out_of_field", crowd(seed)),
    ]
