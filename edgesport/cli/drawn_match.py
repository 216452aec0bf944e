"""The demo's match: one camera on a pitch, slow passing, and three breakaways that score."""

from collections.abc import Iterator

import cv2
import numpy as np

from edgesport.media.drawn import SAMPLE_RATE

WIDTH, HEIGHT, RATE, SECONDS = 640, 360, 25, 60
GOALS = (14.0, 33.0, 51.0)  # seconds; at the right, the left and the right
RUN_UP, CELEBRATION, WALK_BACK = 2.0, 2.0, 8.0  # seconds
PLAYERS = 12  # the even ones attack the right-hand goal
SHIRTS = ((50, 50, 225), (235, 130, 40))
WHITE, DARK, SKIN = (240, 240, 240), (35, 35, 35), (140, 175, 225)
STAND, CENTRE = 70, np.array([320.0, 215.0])  # pixels


def pictures() -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    ground = _ground(rng)
    homes = rng.uniform((170, 125), (470, 320), (PLAYERS, 2))
    phases = rng.uniform(0, 2 * np.pi, (PLAYERS, 2))
    for frame in range(SECONDS * RATE):
        time = frame / RATE
        places = homes + (16, 7) * np.sin(0.5 * time + phases)
        ball = CENTRE + (90, 45) * np.sin(np.array([0.3, 0.45]) * time)
        for number, goal in enumerate(GOALS):
            mouth = CENTRE + np.array([-290 if number % 2 else 290, 0])
            surge = np.interp(
                time - goal, (-RUN_UP, 0, CELEBRATION, CELEBRATION + WALK_BACK), (0, 1, 1, 0)
            )
            places += 0.5 * surge * (mouth - places)
            ball += surge * (mouth - ball)
            if 0 < time - goal < CELEBRATION:
                places[number % 2 :: 2, 1] -= 22 * abs(np.sin(np.pi * 2 * (time - goal)))
        picture = ground.copy()
        for player in np.argsort(places[:, 1]):
            stride = np.sin(places[player, 0] / 4)
            _draw_player(picture, places[player], SHIRTS[player % 2], stride)
        cv2.circle(picture, _point(ball), 4, WHITE, -1, cv2.LINE_AA)
        _draw_score(picture, sum(time >= goal for goal in GOALS))
        yield picture


def sound() -> np.ndarray:
    """Return a murmur that swells to a roar at each goal."""
    times = np.arange(SECONDS * SAMPLE_RATE) / SAMPLE_RATE
    noise = np.convolve(
        np.random.default_rng(0).normal(size=len(times)), np.hanning(15) / 3, "same"
    )
    roars = [np.interp(times - goal, (-RUN_UP, 0, 0.3, 3.5), (0, 0.2, 1, 0)) for goal in GOALS]
    return noise * (0.015 + 0.2 * np.sum(roars, axis=0))


def _ground(rng: np.random.Generator) -> np.ndarray:
    stripes = np.arange(WIDTH) // 40 % 2 * 10
    grass = stripes[None, :, None] + rng.normal(0, 2, (HEIGHT, WIDTH, 1)) + (55, 135, 60)
    ground = grass.astype(np.uint8)
    crowd = rng.integers(40, 190, (STAND // 5, WIDTH // 5, 3), np.uint8)
    ground[:STAND] = crowd.repeat(5, axis=0).repeat(5, axis=1)
    for corner, opposite in (
        ((40, 85), (320, 345)),
        ((320, 85), (600, 345)),
        ((40, 150), (120, 280)),
        ((520, 150), (600, 280)),
        ((20, 190), (40, 240)),
        ((600, 190), (620, 240)),
    ):
        cv2.rectangle(ground, corner, opposite, WHITE, 2)
    cv2.circle(ground, _point(CENTRE), 42, WHITE, 2, cv2.LINE_AA)
    return ground


def _draw_player(
    picture: np.ndarray, feet: np.ndarray, shirt: tuple[int, int, int], stride: float
) -> None:
    def at(right: float, up: float) -> tuple[int, int]:
        return _point(feet + np.array([right, -up]))

    for side in (-1, 1):
        cv2.line(picture, at(0, 12), at(5 * side * stride, 0), DARK, 3, cv2.LINE_AA)
    cv2.line(picture, at(0, 15), at(0, 22), shirt, 9, cv2.LINE_AA)
    cv2.circle(picture, at(0, 31), 4, SKIN, -1, cv2.LINE_AA)


def _draw_score(picture: np.ndarray, goals: int) -> None:
    cv2.rectangle(picture, (12, 10), (172, 36), DARK, -1)
    text = f"RED {(goals + 1) // 2} - {goals // 2} BLUE"
    cv2.putText(picture, text, (20, 29), cv2.FONT_HERSHEY_SIMPLEX, 0.55, WHITE, 1, cv2.LINE_AA)


def _point(place: np.ndarray) -> tuple[int, int]:
    return round(place[0]), round(place[1])
