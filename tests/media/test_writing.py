"""Clips and reels hold the source's frames and clicks, whether copied or encoded."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from edgesport.media.recording import Recording
from edgesport.media.writing import LONGEST_PADDING, can_copy, copy_points, write_highlights
from edgesport.results import Span
from tests.videos import DARK, LIGHT, Video, make_video, picture_number, watch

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
    "odd-tags.mp4": {"colour": (3, 3, 10)},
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
    stated, derived = durations(path)
    assert stated == pytest.approx(starts[-1], abs=1e-5)
    assert stated - 0.002 < derived < stated + 1e-6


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
        sounds = [stream.codec_context for stream in container.streams.audio]
        names = "name codec_tag profile pix_fmt width height sample_aspect_ratio color_range"
        return {name: getattr(decoder, name) for name in names.split()} | {
            "colour": (decoder.color_primaries, decoder.color_trc, decoder.colorspace),
            "sound": [(sound.name, sound.layout.name) for sound in sounds],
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


def test_copy_points_are_keyframes_and_ends_with_no_open_reference(source):
    starts, ends = copy_points(Recording(source("b-frames.mp4").path))
    assert starts == pytest.approx([0, 1, 2, 3])
    # Each group is I, then six times BBBP.
    assert ends * 25 == pytest.approx([25 * g + n for g in range(4) for n in range(1, 26, 4)])


def test_copy_points_leave_out_open_groups_and_codecs_that_mp4_players_lack(source):
    assert copy_points(Recording(source("open-groups.mp4").path)).starts.tolist() == [0]
    starts, ends = copy_points(Recording(source("mpeg2.mpg").path))
    assert len(starts) == len(ends) == 0


def test_a_copy_needs_near_keyframes_no_overlap_and_room_for_its_padding(source, tmp_path):
    recording = Recording(source("plain.mp4").path)
    assert can_copy(recording, [Span(1.6, 2.0)], length=1.0)
    assert not can_copy(recording, [Span(1.6, 2.0)], length=0.99)
    assert can_copy(recording, [Span(1.2, 2.0), Span(2.4, 3.0)])
    assert not can_copy(recording, [Span(1.2, 2.2), Span(2.4, 3.0)])
    sparse = Recording(make_video(tmp_path / "sparse.mp4", 5, gop=250, sound=None).path)
    assert can_copy(sparse, [Span(LONGEST_PADDING, 5)])
    assert not can_copy(sparse, [Span(LONGEST_PADDING + 0.1, 5)])


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("name", ["reel-source.mp4", "reel-source.ts"])
def test_sound_is_within_a_frame_after_sixty_joins(name, exact, tmp_path):
    rate = Fraction(60000, 1001)
    video = make_video(tmp_path / name, 31, rate=rate, gop=30, b_frames=2, size=(40, 32))
    starts = np.random.default_rng(0).permutation(61) * float(30 / rate)
    spans = [Span(start, start + 0.36) for start in starts]
    recording, reel = Recording(video.path), tmp_path / "reel.mp4"
    stages = set()
    written = write_highlights(
        recording,
        spans,
        reel=reel,
        clips=None,
        exact=exact,
        threads=1,
        progress=lambda stage, _: stages.add(stage),
    )
    assert stages == {"Encoding clips" if exact else "Copying clips"}
    check(reel, [video], [0.0], written, CLICK_ONSET if exact else recording.period)


@pytest.mark.parametrize("length", [1.2, 1.2001, 1.23, 2.0, 2.5])
@pytest.mark.parametrize("name", ["ntsc.mp4", "variable-b.mp4", "vp9.webm"])
def test_the_reel_never_exceeds_its_length(name, length, source, tmp_path):
    write([source(name)], [Span(1.31, 1.91), Span(2.51, 3.11)], tmp_path, length=length)
    assert max(durations(tmp_path / "reel.mp4")) <= length


@pytest.mark.parametrize("exact", [False, True])
def test_a_clip_may_span_chapters(exact, tmp_path):
    videos = [make_video(tmp_path / f"{n}.mp4", 2, b_frames=2, first_number=50 * n) for n in (0, 1)]
    spans = [Span(1.2, 2.8), Span(3.2, 4.0)]
    assert can_copy(Recording([video.path for video in videos]), spans)
    write(videos, spans, tmp_path, exact=exact)


def test_chapters_whose_sound_differs_keep_their_pictures(tmp_path):
    sounds = [{"sound": None}, {"sample_rate": 44100, "layout": "stereo"}, {"sound": "ac3"}]
    videos = [
        make_video(tmp_path / f"{n}.mp4", 2, first_number=50 * n, **sound)
        for n, sound in enumerate(sounds)
    ]
    assert write(videos, [Span(1.2, 5.0)], tmp_path) == [Span(1.0, 5.0)]
    assert coding(tmp_path / "reel.mp4")["sound"] == [("aac", "stereo")]


def test_unlike_files_share_the_format_of_the_one_that_gives_most(tmp_path):
    kinds = {
        "a.webm": {"codec": "libvpx-vp9", "sound": "libopus", "size": (320, 192), "rate": 50},
        "b.mp4": {"rotation": 90, "sound": None, "colour": (1, 1, 1)},
        "c.mov": {"codec": "libx265", "pix_fmt": "yuv420p10le", "colour": (9, 14, 9), "rate": 30},
        "d.ts": {"size": (144, 96), "pixel_aspect": Fraction(3, 2), "colour": (5, 6, 5)},
    }
    videos = [
        make_video(tmp_path / name, 2 if name == "b.mp4" else 1, first_number=100 * n, **kind)
        for n, (name, kind) in enumerate(kinds.items())
    ]
    write(videos, [Span(0.4, 3.5), Span(3.6, 4.8)], tmp_path)
    found = coding(tmp_path / "reel.mp4")
    assert (found["width"], found["height"], found["profile"]) == (160, 96, "High")
    assert found["colour"] == (1, 1, 1)


def test_a_narrower_picture_gets_bars_and_keeps_its_shape(tmp_path):
    wide = make_video(tmp_path / "wide.mp4", 2, size=(192, 96))
    tall = make_video(tmp_path / "tall.mp4", 1, size=(96, 192), rotation=270, first_number=77)
    recording, reel = Recording([wide.path, tall.path]), tmp_path / "reel.mp4"
    write_highlights(recording, [Span(0, 2.04)], reel=reel, clips=None, threads=1)
    last = watch(reel).pictures[-1]
    assert picture_number(last[:, 72:120]) == 77
    assert max(last[:, :68].max(), last[:, 124:].max()) < 10


def test_a_stream_that_changes_its_format_and_restarts_its_clock(tmp_path):
    first = make_video(tmp_path / "a.ts", 2, codec="libx265", start=50.0)
    second = make_video(tmp_path / "b.ts", 2, codec="libx265", size=(320, 192), first_number=50)
    joined = tmp_path / "joined.ts"
    joined.write_bytes(first.path.read_bytes() + second.path.read_bytes())
    reel = tmp_path / "reel.mp4"
    recording, spans = Recording(joined), [Span(1.2, 1.8), Span(2.2, 3.6)]
    assert can_copy(recording, spans[:1]) and not can_copy(recording, spans)
    written = write_highlights(recording, spans, reel=reel, clips=None, threads=1)
    check(reel, [first, second], [0.0, 2.0], written, CLICK_ONSET)


def test_frames_that_an_edit_list_hides_stay_hidden(tmp_path):
    made = make_video(tmp_path / "trimmed.mp4", start=-0.4, b_frames=2)
    video = Video(made.path, made.numbers[10:], made.times[10:] - 0.4, made.clicks - 0.4)
    assert not can_copy(Recording(video.path), [Span(0.0, 1.0)])
    write([video], [Span(0.0, 1.0)], tmp_path)
    assert can_copy(Recording(video.path), [Span(0.8, 2.0)])
    write([video], [Span(0.8, 2.0)], tmp_path, overwrite=True)


def test_damage_is_encoded_around_and_later_times_hold(source, tmp_path):
    video = source("plain.mp4")
    data = bytearray(video.path.read_bytes())
    for position in Recording(video.path).files[0].index.positions[30:33]:
        data[position : position + 4] = b"\xff" * 4
    (damaged := tmp_path / "damaged.mp4").write_bytes(data)
    recording, reel = Recording(damaged), tmp_path / "reel.mp4"
    assert can_copy(recording, [Span(0.0, 1.2), Span(2.0, 3.0)])
    assert not can_copy(recording, [Span(1.0, 3.0)])
    write_highlights(recording, [Span(1.0, 3.0)], reel=reel, clips=None, threads=1)
    seen = watch(reel)
    assert seen.numbers[:5] + seen.numbers[25:] == [*range(25, 30), *range(50, 75)]


def test_a_clip_whose_first_frames_are_lost_starts_after_them(tmp_path):
    video = make_video(tmp_path / "intra.mp4", 2, gop=1)
    data = bytearray(video.path.read_bytes())
    for position in Recording(video.path).files[0].index.positions[10:15]:
        data[position : position + 4] = b"\xff" * 4
    video.path.write_bytes(data)
    assert write([video], [Span(0.4, 1.2), Span(1.6, 2.0)], tmp_path)[0] == pytest.approx(
        (0.6, 1.2)
    )


def test_single_frames_shared_times_and_long_holds(tmp_path):
    video = make_video(tmp_path / "odd.mkv", times=[0, 0.04, 0.0801, 0.0802, 0.12, 9.0, 9.04])
    spans = [Span(0.0, 0.04), Span(0.04, 1.0), Span(9.04, 9.08)]
    assert np.allclose(write([video], spans, tmp_path), spans)


@pytest.mark.parametrize("exact", [False, True])
def test_hdr_keeps_its_depth_and_colour_tags(exact, source, tmp_path):
    write([source("hevc-10.mp4")], SPANS[:1], tmp_path, exact=exact)
    found = coding(tmp_path / "reel.mp4")
    assert (found["codec_tag"], found["pix_fmt"]) == ("hvc1", "yuv420p10le")
    assert found["colour"] == (9, 18, 9)


def test_encoded_hdr10_keeps_its_light_levels(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x265-params": f"log-level=none:master-display={display}:max-cll=900,300"}
    hdr10 = {"codec": "libx265", "pix_fmt": "yuv420p10le", "colour": (9, 16, 9)}
    video = make_video(tmp_path / "hdr10.mp4", 1, options=options, **hdr10)
    write([video], [Span(0.4, 0.8)], tmp_path, exact=True)

    def levels(path):
        with av.open(str(path)) as container:
            data = next(container.decode(video=0)).side_data
            return bytes(data["MASTERING_DISPLAY_METADATA"]), bytes(data["CONTENT_LIGHT_LEVEL"])

    assert levels(tmp_path / "reel.mp4") == levels(video.path)


@pytest.mark.parametrize("name", ["422.mov", "full-range.mp4", "anamorphic.mp4", "rgb.mov"])
def test_ordinary_sources_are_encoded_to_what_every_player_shows(name, source, tmp_path):
    video = source(name)
    write([video], SPANS[:1], tmp_path, exact=True)
    found = coding(tmp_path / "reel.mp4")
    assert (found["name"], found["profile"], found["pix_fmt"]) == ("h264", "High", "yuv420p")
    assert (found["width"], found["height"], found["sample_aspect_ratio"]) == (160, 96, 1)
    picture = watch(tmp_path / "reel.mp4").pictures[0]
    assert np.percentile(picture, [20, 95]) == pytest.approx([DARK, LIGHT], abs=3)


def test_interlaced_pictures_are_encoded_without_combing(tmp_path):
    def moving_bar(number, size):
        picture = np.zeros((size[1], size[0], 3), np.uint8)
        picture[0::2, 16 * number : 16 * number + 24] = 200
        picture[1::2, 16 * number + 8 : 16 * number + 32] = 200
        return picture

    video = make_video(tmp_path / "fields.ts", 0.32, interlaced=True, draw=moving_bar)
    reel = tmp_path / "reel.mp4"
    write_highlights(Recording(video.path), SPANS[:1], reel=reel, clips=None, exact=True, threads=1)

    def combing(path):
        return np.abs(np.diff(watch(path).pictures[2].astype(int), axis=0)).mean()

    assert combing(reel) < combing(video.path) / 10


@pytest.mark.parametrize("name", ["anamorphic.mp4", "full-range.mp4", "interlaced.ts", "vp9.webm"])
def test_a_copy_keeps_the_format_of_pictures_and_sound(name, source, tmp_path):
    write([source(name)], SPANS, tmp_path)
    untagged = {"codec_tag": None}
    assert coding(tmp_path / "reel.mp4") | untagged == coding(source(name).path) | untagged


@pytest.mark.parametrize("exact", [False, True])
def test_the_cameras_location_is_left_behind(exact, tmp_path):
    metadata = {"location": "+48.8577+002.2950/", "title": "Our garden"}
    video = make_video(tmp_path / "phone.mp4", 1, metadata=metadata)
    write([video], SPANS[:1], tmp_path, exact=exact)
    for path, expected in (video.path, set(metadata)), (tmp_path / "reel.mp4", set()):
        with av.open(str(path)) as container:
            assert set(metadata) & set(container.metadata) == expected


@pytest.mark.slow
def test_hdr_is_tone_mapped_into_a_plain_reel(tmp_path):
    plain = make_video(tmp_path / "plain.mp4", 2, colour=(1, 1, 1))
    hdr10 = {"codec": "libx265", "pix_fmt": "yuv420p10le", "colour": (9, 16, 9)}
    write([plain, make_video(tmp_path / "hdr.mp4", 1, **hdr10)], [Span(1.0, 2.4)], tmp_path)
    assert coding(tmp_path / "reel.mp4")["colour"] == (1, 1, 1)
    # PQ gives this code under one nit, which is darker than the same code in BT.709.
    assert watch(tmp_path / "reel.mp4").pictures[-1][40, 80] < DARK - 10


def test_a_change_of_format_inside_a_clip_is_found_while_copying(tmp_path):
    parts = [
        make_video(tmp_path / f"{n}.hevc", 1, codec="libx265", sound=None, **options)
        for n, options in enumerate([{}, {"size": (320, 192), "first_number": 25}])
    ]
    (joined := tmp_path / "joined.hevc").write_bytes(b"".join(p.path.read_bytes() for p in parts))
    recording, reel = Recording(joined), tmp_path / "reel.mp4"
    assert can_copy(recording, [Span(0.4, 1.6)])
    written = write_highlights(recording, [Span(0.4, 1.6)], reel=reel, clips=None, threads=1)
    assert watch(reel).numbers == list(range(10, 40))
    assert np.allclose(written, [Span(0.4, 1.6)])


def test_b_frames_stamped_in_decoding_order_come_out_in_display_order(source, tmp_path):
    video, path = source("b-frames.mp4"), tmp_path / "unordered.mp4"
    with av.open(str(video.path)) as original, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(original.streams.video[0])
        for number, packet in enumerate(original.demux(video=0)):
            if packet.size:
                packet.stream, packet.pts = stream, number * packet.duration
                packet.dts = packet.pts
                output.mux(packet)
    write([Video(path, video.numbers, video.times, np.empty(0))], SPANS, tmp_path)


def test_colours_survive_files_of_different_matrices(tmp_path):
    def red(number, size):
        return np.full((size[1], size[0], 3), (40, 60, 200), np.uint8)

    bt601 = {"colour": (6, 6, 6)}
    kinds = [{"codec": "png", "pix_fmt": "rgb24"}, bt601, bt601 | {"pix_fmt": "yuvj420p"}]
    paths = [
        make_video(tmp_path / f"{n}.mov", 0.2, draw=red, sound=None, **kind).path
        for n, kind in enumerate(kinds)
    ]
    reel = tmp_path / "reel.mp4"
    write_highlights(Recording(paths), [Span(0, 0.52)], reel=reel, clips=None, threads=1)
    with av.open(str(reel)) as container:
        for frame in container.decode(video=0):
            assert frame.colorspace == 1
            assert frame.to_ndarray(format="bgr24")[9, 9] == pytest.approx((40, 60, 200), abs=7)
