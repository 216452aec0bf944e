"""Read a file's sound packets by their time."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Protocol

import av
import numpy as np

from edgesport.media.container import demux, read_only, sound_stream, video_stream
from edgesport.media.index import NO_TIME
from edgesport.media.packets import SEEK_MARGINS
from edgesport.media.video import VideoFile

RUN_UP = 0.2  # seconds of earlier sound from which a decoder gets its bearings
SHORTEST_SEEK = 5.0  # seconds; nearer sound is reached sooner by reading on


class SoundReader(Protocol):
    """Reads a file that has sound. Times are seconds from the file's first frame."""

    stream: av.AudioStream  # describes the packets

    def read(self, start: float, end: float, stride: int = 1) -> Iterator[tuple[float, av.Packet]]:
        """Yield every `stride`th packet that begins in a range or its run-up, with its time."""

    def close(self) -> None: ...


def open_sound(video: VideoFile) -> "closing[SoundReader]":
    return closing(_TableReader(video) if video.tables else _SeekingReader(video))


class _TableReader:
    def __init__(self, video: VideoFile) -> None:
        assert video.tables is not None
        self._tables, self._file = video.tables, video.open_tables()
        self._first_time = video.tables.sound_start + video.index.clock_shift(None)
        self.stream = self._file.container.streams.audio[0]

    def close(self) -> None:
        self._file.close()

    def read(self, start: float, end: float, stride: int = 1) -> Iterator[tuple[float, av.Packet]]:
        tables = self._tables
        ticks = (np.array([start - RUN_UP, end]) - self._first_time) / tables.sound_tick
        first, stop = (bisect_left(tables.sound_ticks, tick) for tick in ticks)
        columns = tables.sound_ticks, tables.sound_positions, tables.sound_sizes
        for tick, position, size in zip(*(c[first:stop:stride].data for c in columns), strict=True):
            if size:
                packet = self._file.packet(position, size)
                packet.is_keyframe = True
                yield self._first_time + tick * tables.sound_tick, packet


class _SeekingReader:
    def __init__(self, video: VideoFile) -> None:
        self._video = video
        self._reached: float  # the time of the packet that was read last
        self._open()

    def close(self) -> None:
        self._container.close()

    def read(self, start: float, end: float, stride: int = 1) -> Iterator[tuple[float, av.Packet]]:
        return islice(self._read(start - RUN_UP, end), 0, None, stride)

    def _read(self, start: float, end: float) -> Iterator[tuple[float, av.Packet]]:
        if not self._reached <= start <= max(0.0, self._reached) + SHORTEST_SEEK:
            self._seek(start)
            self._reached = start
        late = 0
        for time, packet in self._packets:
            self._reached = max(start, time)
            late = late + 1 if time >= end else 0
            if late > 1:  # One alone may have a stray timestamp.
                return
            if start <= time < end:
                yield time, packet

    def _open(self) -> None:
        self._container = self._video.open()
        stream = sound_stream(self._container)
        assert stream is not None
        self.stream = stream
        self._packets = self._timed_packets()
        self._reached = -math.inf

    def _seek(self, time: float) -> None:
        index = self._video.index
        if len(index.clock_shifts) == 1 and index.stamps[index.shown[0]] != NO_TIME:
            for margin in SEEK_MARGINS:
                # If even the widest margin finds no sound by then, there is none.
                by = math.inf if margin == SEEK_MARGINS[-1] else time
                if time - margin > 0 and self._land(time - margin, by):
                    return
        elif time > self._reached:
            return
        self.close()
        self._open()

    def _land(self, time: float, by: float) -> bool:
        """Seek by the pictures, since some formats index nothing else."""
        pictures = video_stream(self._container, self._video.name)
        stamp = (time - self._video.index.clock_shift(None)) / float(pictures.time_base or 1)
        read_only(self._container, pictures, self.stream)
        try:
            self._container.seek(int(stamp), stream=pictures)
        except av.FFmpegError:
            return False
        packets = self._timed_packets()
        first = list(islice(packets, 1))
        self._packets = chain(first, packets)
        return (first[0][0] if first else math.inf) <= by

    def _timed_packets(self) -> Iterator[tuple[float, av.Packet]]:
        read_only(self._container, self.stream)
        index, tick = self._video.index, float(self.stream.time_base or 1)
        shift, following = index.clock_shift(None), None
        for packet in demux(self._container, self.stream):
            stamp, position = packet.pts, packet.pos
            if stamp is None and (stamp := following) is None:
                continue
            following = stamp + (packet.duration or 0)
            if position is not None:
                shift = index.clock_shift(position)
            yield stamp * tick + shift, packet
