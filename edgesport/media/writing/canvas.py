"""Bring frames of any shape and colour to the one upright picture format of a reel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

import av
from av.filter import Graph

from edgesport.media.display import Display, Frame

# Code points of ITU-T H.273, which FFmpeg shares.
RGB, BT709, UNSPECIFIED = 0, 1, 2
HDR_TRANSFERS = (16, 18)  # PQ and HLG
SMALLEST_SIDE = 16  # pixels; encoders refuse less

Filter = tuple[str, str]  # its name and its arguments


@dataclass(frozen=True, slots=True)
class Canvas:
    """Progressive 4:2:0 in limited range, with square pixels and even sides."""

    width: int
    height: int
    deep: bool  # ten bits, not eight
    primaries: int
    transfer: int
    matrix: int

    @classmethod
    def like(cls, frame: Frame) -> "Canvas":
        stored, display = frame.stored, frame.display
        is_rgb = stored.format.is_rgb or stored.format.has_palette or stored.colorspace == RGB
        return cls(
            width=max(SMALLEST_SIDE, _even(display.width)),
            height=max(SMALLEST_SIDE, _even(display.height)),
            deep=stored.format.components[0].bits > 8,
            primaries=stored.color_primaries or UNSPECIFIED,
            transfer=stored.color_trc or UNSPECIFIED,
            matrix=BT709 if is_rgb else stored.colorspace,
        )

    @property
    def pix_fmt(self) -> str:
        return "yuv420p10le" if self.deep else "yuv420p"

    def paint(self, frames: Iterable[Frame], threads: int) -> Iterator[av.VideoFrame]:
        """Yield one picture for each frame."""
        for _, alike in groupby(frames, _format):
            first = next(alike)
            graph = Graph()
            graph.threads = threads
            graph.link_nodes(*(graph.add(*each) for each in self._filters(first))).configure()
            for count, frame in enumerate(chain([first], alike)):
                frame.stored.pts = count
                graph.vpush(frame.stored)
                yield from _ready(graph)
            graph.vpush(None)
            yield from _ready(graph)

    def _filters(self, frame: Frame) -> Iterator[Filter]:
        stored, display = frame.stored, frame.display
        yield (
            "buffer",
            f"video_size={stored.width}x{stored.height}:pix_fmt={stored.format.name}:time_base=1"
            f":colorspace={stored.colorspace}:range={stored.color_range}",
        )
        if stored.interlaced_frame:
            yield "bwdif", "mode=send_frame"
        # An odd side loses one line, which keeps the others sharp.
        zoom = min(self.width / _even(display.width), self.height / _even(display.height))
        size = [max(2, round(side * zoom)) for side in (display.width, display.height)]
        across, down = size[::-1] if display.transpose else size
        yield "scale", f"{across}:{down}:out_range=tv{self._colour_change(stored)}"
        yield "format", self.pix_fmt
        yield "crop", f"{_even(across)}:{_even(down)}:0:0"
        yield from _turns(display)
        yield "crop", f"min(iw,{self.width}):min(ih,{self.height})"
        if (_even(size[0]), _even(size[1])) != (self.width, self.height):
            yield "pad", f"{self.width}:{self.height}:-1:-1"
        yield "setsar", "1"
        yield "buffersink", ""

    def _colour_change(self, stored: av.VideoFrame) -> str:
        """Return the scaler's arguments. Untagged colour is taken to be like the rest."""
        change = ""
        if UNSPECIFIED not in (self.matrix, stored.colorspace) or stored.format.is_rgb:
            change += f":out_color_matrix={self.matrix}"
        transfers = {stored.color_trc, self.transfer}
        if len(transfers) > 1 and not transfers.isdisjoint(HDR_TRANSFERS):
            change += (
                f":in_transfer={_or_bt709(stored.color_trc)}"
                f":in_primaries={_or_bt709(stored.color_primaries)}"
                f":out_transfer={_or_bt709(self.transfer)}"
                f":out_primaries={_or_bt709(self.primaries)}:intent=perceptual"
            )
        return change


def _format(frame: Frame) -> tuple[object, ...]:
    stored = frame.stored
    colour = stored.colorspace, stored.color_range, stored.color_trc
    shape = stored.width, stored.height, stored.format.name, stored.interlaced_frame
    return frame.display, shape, colour


def _turns(display: Display) -> Iterator[Filter]:
    if display.transpose:
        yield "transpose", "cclock_flip"
    if display.flip_x:
        yield "hflip", ""
    if display.flip_y:
        yield "vflip", ""


def _ready(graph: Graph) -> Iterator[av.VideoFrame]:
    while True:
        try:
            picture = graph.vpull()
        except (BlockingIOError, EOFError):
            return
        yield picture


def _even(side: int) -> int:
    return max(2, side - side % 2)


def _or_bt709(tag: int) -> int:
    return BT709 if tag == UNSPECIFIED else tag
