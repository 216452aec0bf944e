"""Encode sound anew as AAC, with silence wherever the recording has none."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np
from av.codec.context import Flags

from edgesport.media.sound import decode_sound
from edgesport.media.sound_packets import SoundReader, open_sound
from edgesport.media.writing.excerpts import CLOCK_RATE, Excerpt
from edgesport.media.writing.sources import Readers, Sound, SoundPacket, files_of, sync_tolerance

SAMPLE_RATE = 48_000
SAMPLE = Fraction(1, SAMPLE_RATE)
PACKET_SAMPLES = 1024
BIT_RATE = 96_000  # a channel
LAYOUTS = {1: "mono", 6: "5.1"}  # by number of channels; any other is mixed to stereo

Block = tuple[int, np.ndarray]  # the number of its first sample, and a row of samples a channel


class EncodedSound:
    """Encodes each excerpt's sound, to the sample."""

    def __init__(self, excerpts: list[Excerpt]) -> None:
        self._recording = excerpts[0].recording
        self._readers = Readers(self._recording, open_sound)
        self._stack = ExitStack()
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        files = [file for file in files_of(excerpts) if self._recording.files[file].has_sound]
        channels = max(self._readers[file].stream.codec_context.channels for file in files)
        self._layout = av.AudioLayout(LAYOUTS.get(channels, "stereo"))

    def close(self) -> None:
        self._stack.close()
        self._readers.close()
        self._resamplers.clear()
        gc.collect()  # A resampler refers to itself, and would keep its threads.

    def read(self, excerpt: Excerpt, position: int) -> Sound:
        """The excerpt starts `position` ticks into the reel, whose packets its own fall in with."""
        self._stack.close()
        container = self._stack.enter_context(av.open("", "w", format="null"))
        stream = container.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"})
        encoder = stream.codec_context
        encoder.layout, encoder.bit_rate = self._layout, BIT_RATE * self._layout.nb_channels
        encoder.flags |= Flags.global_header
        container.start_encoding()
        lead = round(position * SAMPLE_RATE / CLOCK_RATE) % PACKET_SAMPLES
        return Sound(stream, self._packets(stream, excerpt, lead))

    def _packets(
        self, stream: av.AudioStream, excerpt: Excerpt, lead: int
    ) -> Iterator[SoundPacket]:
        end = excerpt.span.length * SAMPLE_RATE
        for count, packet in enumerate(self._encode(stream, excerpt, lead)):
            if (first := (packet.pts or 0) - lead) < end:
                yield SoundPacket(first / SAMPLE_RATE, PACKET_SAMPLES, packet, count > 0)

    def _encode(self, stream: av.AudioStream, excerpt: Excerpt, lead: int) -> Iterator[av.Packet]:
        done = 0
        for samples in self._samples(excerpt, lead):
            rows = np.ascontiguousarray(samples)
            frame = av.AudioFrame.from_ndarray(rows, "fltp", self._layout.name)
            frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, SAMPLE, done
            done += frame.samples
            yield from stream.encode(frame)
        yield from stream.encode(None)

    def _samples(self, excerpt: Excerpt, lead: int) -> Iterator[np.ndarray]:
        """Yield unbroken sound, from `lead` samples before the excerpt to its end."""
        origin, done = excerpt.span.start - lead / SAMPLE_RATE, 0
        tolerance = sync_tolerance(self._recording) * SAMPLE_RATE
        for file, _, (_, end) in excerpt.parts():
            stop, offset = round((end - origin) * SAMPLE_RATE), self._recording.offsets[file]
            blocks: Iterator[Block] = iter(())
            if self._recording.files[file].has_sound:
                start = origin + done / SAMPLE_RATE
                blocks = self._decode(self._readers[file], start - offset, end - offset)
            yield from self._unbroken(blocks, stop - done, tolerance)
            done = stop

    def _unbroken(
        self, blocks: Iterator[Block], count: int, tolerance: float
    ) -> Iterator[np.ndarray]:
        """Yield `count` samples. Timestamps jitter, so only a real gap or overlap is mended."""
        done = 0
        for first, samples in blocks:
            if not done or abs(first - done) > tolerance:
                yield from self._silence(min(first, count) - done)
                samples, done = samples[:, max(0, done - first) :], max(done, min(first, count))
            if (samples := samples[:, : count - done]).size:
                done += samples.shape[1]
                yield samples
        yield from self._silence(count - done)

    def _silence(self, count: int) -> Iterator[np.ndarray]:
        for done in range(0, count, SAMPLE_RATE):
            yield np.zeros((self._layout.nb_channels, min(SAMPLE_RATE, count - done)), np.float32)

    def _decode(self, reader: SoundReader, start: float, end: float) -> Iterator[Block]:
        """Samples are numbered from `start`."""
        for time, frame in decode_sound(reader, start, end):
            rate = frame.sample_rate
            frame.time_base, frame.pts = Fraction(1, rate), round((time - start) * rate)
            kind = frame.format.name, frame.layout.name, rate
            if kind not in self._resamplers:
                self._resamplers[kind] = av.AudioResampler("fltp", self._layout, SAMPLE_RATE)
            for block in self._resamplers[kind].resample(frame):
                yield round((block.time or 0) * SAMPLE_RATE), block.to_ndarray()
