"""Clips and reels hold the source's frames and clicks, whether copied or encoded."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from edgesport.media.recording import Recording
from edgesport.media.writing import LONGEST_PADDING, can_copy, copy_points, write_highlights
from edgesport.results import Span
from tests.videos import make_video, watch

SPANS = [Span(0.1, 0.7), Span(1.3, 1.9), Span(3.2, 4.0)]
CLICK_ONSET = 0.002  # seconds within which a click is found
SOURCES = {
    "plain.mp4": {},
    "b-frames.mp4": {"b_frames": 3},
    "ntsc.mp4": {"rate": Fraction(30000, 1001), "b_frames": 2, "sample_rate": 44100},
    "late-clock.mp4": {"start": 7.0, "b_frames": 2},
    "variable.mp4": {"times": np.cumsum([0, *[0.02, 0.05, 0.03] * 20, 0.6, *[0.03] * 50])},
    "variable-b.mp4": {"times": np.cumsum([0, *[0.02, 0.06] * 40, 0.6, 0.2]), "b_frames": 3},
    "hevc.mp4": {"codec": "libx265", "b_frames": 3},
    "hevc-10.mp4": {"codec": "libx265", "pix_fmt": "yuv420p10le", "colour": (9, 18, 9)},
    "422.mov": {"pix_fmt": "yuv422p", "sound": "pcm_s16le", "layout": "stereo"},
    "full-range.mp4": {"pix_fmt": "yuvj420p", "sound": None},
    "interlaced.ts": {"interlaced": True, "sound": "ac3", "layout": "5.1"},
    "turned.mp4": {"rotation": 90, "size": (96, 160)},
    "mirrored.mov": {"rotation": 270, "mirror": True},
    "upside-down.mp4": {"rotation": 180},
    "anamorphic.mp4": {"pixel_aspect": Fraction(4, 3)},
    "h264.mkv": {"b_frames": 2, "rate": Fraction(24000, 1001)},
    "vp9.webm": {"codec": "libvpx-vp9", "sound": "libopus"},
    "av1.mkv": {"codec": "libsvtav1", "sound": "libopus"},
    "h264.ts": {"b_frames": 2, "start": 100.0},
    "hevc.ts": {"codec": "libx265", "b_frames": 2, "sound": "mp2"},
    "h264.flv": {"b_frames": 2, "start": 1.0, "sample_rate": 44100},
    "mpeg4.avi": {"codec": "mpeg4", "sound": "pcm_s16le"},
    "coarse-sound.mp4": {"sample_rate": 8000},
    "late-sound.mp4": {"sound_spans": [(1.5, 4.0)]},
    "short-sound.mp4": {"sound_spans": [(0.0, 1.6)]},
    "broken-sound.mkv": {"sound_spans": [(0.0, 1.2), (1.6, 4.0)]},
}
NEVER_COPIED = {
    "open-groups.mp4": {"b_frames": 3, "open_gop": True, "gop": 10},
    "open-hevc.mp4": {"codec": "libx265", "b_frames": 3, "open_gop": True, "gop": 10},
    "hevc-cra.mp4": {"codec": "libx265", "open_gop": True},
    "mpeg2.mpg": {"codec": "mpeg2video", "b_frames": 2, "sound": "mp2", "interlaced": True},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj422p", "sound": "pcm_u8"},
    "rgb.mov": {"codec": "png", "pix_fmt": "rgb24", "size": (161, 97), "sound": "libmp3lame"},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le", "sound": "pcm_s24le"},
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("sources"), {}

    def get(name):
        if name not in made:
            made[name] = make_video(folder / name, **(SOURCES | NEVER_COPIED)[name])
        return made[name]

    return get


def write(videos, spans, folder, **options):
    """Write a reel and clips, and check them against the sources. Return the ranges."""
    recording = Recording([video.path for video in videos])
    clips = [folder / "clips" / f"{n}.mp4" for n in range(len(spans))]
    reel = folder / "reel.mp4"
    written = write_highlights(recording, spans, reel=reel, clips=clips, threads=2, **options)
    for clip, span in zip(clips, written, strict=True):
        check(clip, videos, recording.offsets, [span], CLICK_ONSET)
    check(reel, videos, recording.offsets, written, recording.period)
    return written


def check(path, videos, offsets, spans, sync):
    placed = list(zip(videos, offsets, strict=True))
    numbers = np.concatenate([video.numbers for video in videos])
    times = np.concatenate([video.times + offset for video, offset in placed])
    clicks = np.concatenate([video.clicks + offset for video, offset in placed])
    if len(videos) > 1:
        sync = max(sync, 0.02)  # Copied sound has a join wherever the file changes.
    starts = np.cumsum([0, *(span.length for span in spans)])
    shown = [(times > start - 1e-3) & (times < end - 1e-3) for start, end in spans]
    seen = watch(path)
    assert seen.numbers == np.concatenate([numbers[part] for part in shown]).tolist()
    moved = list(zip(spans, starts, shown, strict=False))
    expected = np.concatenate([times[part] - span.start + at for span, at, part in moved])
    np.testing.assert_allclose(seen.times, expected, atol=1e-3)

    def away_from_joins(moments, margin):
        return moments[np.abs(moments[:, None] - starts).min(axis=1, initial=9) > margin]

    due = np.concatenate([clicks[(clicks >= a) & (clicks < b)] - a + at for (a, b), at, _ in moved])
    for click in away_from_joins(due, 0.06):
        assert np.abs(seen.clicks - click).min(initial=9) < sync
    for click in away_from_joins(seen.clicks[seen.clicks < starts[-1]], 0.06):
        assert np.abs(due - click).min(initial=9) < sync
    assert durations(path) == pytest.approx([starts[-1]] * 2, abs=2e-4)


def durations(path):
    """Return the seconds that the movie's header states, and that FFmpeg makes of its tracks."""
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    scale, ticks = struct.unpack_from(">II", data, data.index(b"mvhd") + 16)
    with av.open(f"file:{path}") as container:
        return [ticks / scale, container.duration / av.time_base]


def coding(path):
    with av.open(str(path)) as container:
        decoder = container.streams.video[0].codec_context
        names = "name codec_tag profile pix_fmt width height sample_aspect_ratio color_range"
        return {name: getattr(decoder, name) for name in names.split()} | {
            "colour": (decoder.color_primaries, decoder.color_trc, decoder.colorspace),
            "sound": [(s.codec_context.name, s.layout.name) for s in container.streams.audio],
        }


def is_copy(path, video):
    originals = dict(zip(video.numbers, watch(video.path).pictures, strict=True))
    seen = watch(path)
    pairs = zip(seen.numbers, seen.pictures, strict=True)
    return all(np.array_equal(originals[number], picture) for number, picture in pairs)


@pytest.mark.parametrize("name", SOURCES)
def test_a_copy_holds_the_very_frames_of_the_ranges_reported(name, source, tmp_path):
    video = source(name)
    assert can_copy(Recording(video.path), SPANS)
    written = write([video], SPANS, tmp_path)
    for asked, held in zip(SPANS, written, strict=True):
        assert asked.start - LONGEST_PADDING <= held.start <= asked.start + 0.06
        assert held.end >= min(asked.end, video.times[-1])
    assert is_copy(tmp_path / "reel.mp4", video)


@pytest.mark.parametrize("name", SOURCES)
def test_an_exact_cut_has_no_frame_of_its_neighbours(name, source, tmp_path):
    video = source(name)
    written = write([video], SPANS[1:], tmp_path, exact=True)
    assert len(written) == 2
    wanted = [
        number
        for number, time in zip(video.numbers, video.times, strict=True)
        if any(start - 1e-4 <= time < end - 1e-4 for start, end in SPANS[1:])
    ]
    assert watch(tmp_path / "reel.mp4").numbers == wanted


@pytest.mark.parametrize("name", NEVER_COPIED)
def test_what_cannot_be_joined_safely_is_encoded(name, source, tmp_path):
    video = source(name)
    spans = [Span(1.2, 1.8), Span(3.2, 3.8)]
    assert not can_copy(Recording(video.path), spans)
    assert np.allclose(write([video], spans, tmp_path), spans)
