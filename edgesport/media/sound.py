"""A file's sound, as samples at their times on the recording's timeline."""

from collections.abc import Callable
from dataclasses import dataclass

import av
import numpy as np

from edgesport.media.video import VideoFile

# Codecs whose packets keep their level when the packets before them are left out.
SKIPPABLE = frozenset({"aac", "ac3", "eac3", "mp2"})


@dataclass(frozen=True, slots=True)
class Listener:
    """Who gets the sound, and how much of it they need."""

    # Called with a time, the seconds covered, and all channels' float32 samples, from -1 to 1.
    hear: Callable[[float, float, np.ndarray], None]
    gap: float = 0.0  # seconds that may pass between the packets that are heard


class SoundDecoder:
    """Turns one file's sound packets into calls to a listener."""

    def __init__(self, video: VideoFile, offset: float, listener: Listener) -> None:
        self._index, self._offset, self._listener = video.index, offset, listener
        self._decoder: av.AudioCodecContext | None = None
        self._tick = 1.0
        self._stride = 1
        self._countdown = 0
        self._end = offset  # of the samples heard last

    def __call__(self, packet: av.Packet) -> None:
        if self._countdown:
            self._countdown -= 1
            return
        decoder = self._decoder or self._start(packet)
        self._countdown = self._stride - 1
        if packet.pts is not None:
            self._end = packet.pts * self._tick + self._index.clock_shift(packet.pos) + self._offset
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            return  # Spoilt sound counts as missing sound.
        for frame in frames:
            seconds = frame.samples / frame.sample_rate
            self._listener.hear(self._end, seconds, _to_float(frame.to_ndarray()))
            self._end += seconds

    def _start(self, packet: av.Packet) -> av.AudioCodecContext:
        decoder = packet.stream.codec_context
        assert isinstance(decoder, av.AudioCodecContext)
        decoder.thread_count = 1
        self._decoder, self._tick = decoder, float(packet.time_base)
        if decoder.name in SKIPPABLE and decoder.frame_size:
            seconds = decoder.frame_size / decoder.sample_rate
            self._stride = max(1, int(self._listener.gap / seconds))
        return decoder


def _to_float(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    full_scale = np.float32(2.0 ** (8 * samples.itemsize - 1))
    return samples.astype(np.float32) / full_scale - np.float32(samples.dtype.kind == "u")
