"""Copy sound packet for packet."""

from collections.abc import Iterator

from edgesport.media.sound_packets import open_sound
from edgesport.media.writing.excerpts import Excerpt
from edgesport.media.writing.sources import NotCopyable, Readers, Sound, SoundPacket

# MP3 is not here because its packets borrow bytes from those before, which a join takes away.
COPIED_CODECS = frozenset({"aac", "ac3", "eac3", "opus"})
# The bits of an ADTS header that give profile, rate and channels, which a broadcast may change.
ADTS_SETUP = 0xFDC0


class CopiedSound:
    """Reads the packets of files whose sound is coded alike."""

    def __init__(self, excerpts: list[Excerpt]) -> None:
        self._recording = excerpts[0].recording
        self._readers = Readers(self._recording, open_sound)
        self._codings: set[tuple[object, ...]] = set()
        self._setups: set[int] = set()

    def close(self) -> None:
        self._readers.close()

    def read(self, excerpt: Excerpt, position: int) -> Sound:
        for part in reversed(excerpt.parts()):
            self._check(part.file)
        return Sound(self._readers[part.file].stream, self._packets(excerpt))

    def _check(self, file: int) -> None:
        if not self._recording.files[file].has_sound:
            raise NotCopyable
        decoder = self._readers[file].stream.codec_context
        codec = decoder.codec.canonical_name
        self._codings.add(
            (codec, decoder.profile, decoder.extradata, decoder.sample_rate, decoder.layout.name)
        )
        if codec not in COPIED_CODECS or len(self._codings) > 1:
            raise NotCopyable

    def _packets(self, excerpt: Excerpt) -> Iterator[SoundPacket]:
        for file, _, (start, end) in excerpt.parts():
            reader, offset = self._readers[file], self._recording.offsets[file]
            decoder, shift = reader.stream.codec_context, offset - excerpt.span.start
            size, in_band = decoder.frame_size, decoder.name == "aac" and not decoder.extradata
            samples_a_tick = float(reader.stream.time_base or 1) * decoder.sample_rate
            for count, (time, packet) in enumerate(reader.read(start - offset, end - offset)):
                samples = size or round((packet.duration or 0) * samples_a_tick)
                if in_band:
                    self._setups.add(int.from_bytes(memoryview(packet)[2:4], "big") & ADTS_SETUP)
                if packet.is_corrupt or not samples or len(self._setups) > 1:
                    raise NotCopyable
                yield SoundPacket(time + shift, samples, packet, count > 0)
