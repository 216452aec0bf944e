"""Read a file's sound packets by their time."""

import math
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice

import av

from edgesport.media.container import read_only, sound_stream, video_stream
from edgesport.media.index import NO_TIME, demux
from edgesport.media.recording import Recording
from edgesport.media.video import VideoFile
from edgesport.media.writing.sources import Readers

RUN_UP = 0.2  # seconds of earlier sound from which a decoder gets its bearings
SHORTEST_SEEK = 5.0  # seconds; nearer sound is reached sooner by reading on
SEEK_MARGINS = (0.0, 2.0, 20.0)  # seconds early to aim, in turn, as streams are stored out of step


class SoundReader:
    """Reads a file that has sound. Times are seconds from the file's first frame."""

    def __init__(self, video: VideoFile) -> None:
        self._video = video
        self._reached: float  # the time of the packet that was read last
        self._open()

    def close(self) -> None:
        self._container.close()

    def read(self, start: float, end: float) -> Iterator[tuple[float, av.Packet]]:
        """Yield the packets that begin in a range or in the run-up to it, with their times."""
        start -= RUN_UP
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


def sound_readers(recording: Recording) -> Readers[SoundReader]:
    return Readers(recording, lambda video: closing(SoundReader(video)))
