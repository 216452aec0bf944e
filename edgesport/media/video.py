"""One video file: what it holds, and its packets by number."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType

import av
import numpy as np
from av.container import InputContainer

from edgesport.errors import MediaError
from edgesport.media.container import open_container, read_only, sound_stream, video_stream
from edgesport.media.display import Display
from edgesport.media.index import NO_TIME, PacketIndex, build_index, demux

LARGEST_PICTURE = 8192 * 8192  # pixels
LONGEST_VIDEO = 48 * 3600.0  # seconds
MOST_PROBE_PACKETS = 2000  # read in search of a first picture
SHORTEST_SEEK = 1 << 20  # bytes; nearer packets are reached sooner by reading on
SEEK_MARGINS = (0.0, 2.0, 20.0)  # seconds early to aim, in turn, as some formats overshoot


@dataclass(frozen=True, slots=True, eq=False)
class VideoFile:
    """A file that has been indexed. It holds nothing open."""

    name: str  # as the user gave it
    path: str  # absolute
    size: int  # bytes
    codec: str  # of the pictures, by FFmpeg's name
    display: Display
    index: PacketIndex
    has_sound: bool

    @classmethod
    def read(cls, given: str | os.PathLike[str]) -> "VideoFile":
        name = os.fspath(given)
        with open_container(name) as container:
            display = _read_display(container, video_stream(container, name), name)
            has_sound = sound_stream(container) is not None
        with open_container(name) as container:
            stream = video_stream(container, name)
            read_only(container, stream)
            index = build_index(container, stream, name)
            codec = stream.codec_context.codec.canonical_name
        if index.duration > LONGEST_VIDEO:
            raise MediaError(
                f"{name} lasts {index.duration / 3600:.0f} hours, and the limit is "
                f"{LONGEST_VIDEO / 3600:.0f}."
            )
        file = Path(name).absolute()
        return cls(name, os.fspath(file), file.stat().st_size, codec, display, index, has_sound)

    def open(self) -> InputContainer:
        container = open_container(self.path, name=self.name)
        if Path(self.path).stat().st_size < self.size:
            container.close()
            raise MediaError(f"{self.name} has changed since it was read.")
        return container


def _read_display(container: InputContainer, stream: av.VideoStream, name: str) -> Display:
    decoder = stream.codec_context
    if decoder.width * decoder.height > LARGEST_PICTURE:
        raise MediaError(
            f"{name} is {decoder.width}×{decoder.height} pixels, and the limit is 8192×8192."
        )
    decoder.thread_count = 1
    for _, packet in zip(range(MOST_PROBE_PACKETS), demux(container, stream), strict=False):
        try:
            frames = decoder.decode(packet)
            if packet.is_keyframe and not packet.is_discard and not frames:
                frames = decoder.decode(None)
                decoder.flush_buffers()
        except av.FFmpegError:
            continue
        if frames:
            return Display.of(frames[0], stream.sample_aspect_ratio)
    for frame in decoder.decode(None):
        return Display.of(frame, stream.sample_aspect_ratio)
    raise MediaError(f"{name} holds no picture that can be decoded.")


class PacketReader:
    """Reads a file's video packets by their number in its index.

    With `on_sound`, it never seeks, and hands over each sound packet that it passes.
    """

    def __init__(
        self, video: VideoFile, on_sound: Callable[[av.Packet], None] | None = None
    ) -> None:
        self._video, self._on_sound = video, on_sound
        self._open()

    def __enter__(self) -> "PacketReader":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.container.close()

    def read(self, first: int, stop: int) -> Iterator[tuple[int, av.Packet]]:
        """Yield the packets numbered from `first`, a keyframe, up to `stop`."""
        positions = self._video.index.positions
        if first < self._next or (
            self._on_sound is None and positions[first] - positions[self._next] > SHORTEST_SEEK
        ):
            self._seek(first)
        while self._next < stop and (packet := self._take()) is not None:
            if self._next > first:
                yield self._next - 1, packet

    def finish(self) -> None:
        """Read on to the end of the file, for the sake of its sound."""
        while self._take() is not None:
            pass

    def _open(self) -> None:
        self.container = self._video.open()
        self.stream = video_stream(self.container, self._video.name)
        sound = sound_stream(self.container) if self._on_sound else None
        self._streams = [self.stream, sound] if sound else [self.stream]
        read_only(self.container, *self._streams)
        self._packets = demux(self.container, *self._streams)
        self._held: av.Packet | None = None
        self._next = 0

    def _take(self) -> av.Packet | None:
        if self._held is not None:
            held, self._held = self._held, None
            self._next += 1
            return held
        video = self.stream.index
        for packet in self._packets:
            if packet.stream_index == video:
                self._next += 1
                return packet
            if self._on_sound:
                self._on_sound(packet)
        return None

    def _seek(self, target: int) -> None:
        """Go to the target or a little before it. The index confirms where a seek has landed."""
        index, was = self._video.index, self._next
        stamp, tick = int(index.stamps[target]), float(self.stream.time_base or 1)
        if stamp == NO_TIME or len(index.clock_shifts) > 1:
            if target >= was:
                return
        else:
            for margin in SEEK_MARGINS:
                landed = self._land(stamp - round(margin / tick))
                if landed is not None and landed <= target:
                    self._next = landed
                    return
        self.container.close()
        self._open()

    def _land(self, stamp: int) -> int | None:
        try:
            self.container.seek(stamp, stream=self.stream)
        except av.FFmpegError:
            return None
        self._packets = demux(self.container, self.stream)
        index = self._video.index
        # A format without an index may land inside a frame, and yield a scrap of it first.
        for _, packet in zip(range(3), self._packets, strict=False):
            if packet.pos is None:
                continue
            at = int(np.searchsorted(index.positions, packet.pos))
            for number in range(max(0, at - 1), min(at + 1, len(index.sizes))):
                if (index.stamps[number], index.sizes[number]) == (packet.pts, packet.size):
                    self._held = packet
                    return number
        return None
