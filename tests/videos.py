"""Make videos whose frames carry their own number and whose sound clicks at known times.

`make_video` writes one; `watch` reads any video back with PyAV alone, as a player would show it.
"""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

ROWS, COLUMNS = 4, 5  # of the grid that spells a frame's number: 16 bits, then 4 that check them
DARK, LIGHT = 48, 208
CLICK_SECONDS = 0.004
CLICK_HERTZ = 2000
TICK = Fraction(1, 360_000)  # every usual rate is a whole number of these


@dataclass(frozen=True)
class Video:
    """What a file holds. Times are seconds from its first frame."""

    path: Path
    numbers: list  # of each frame; None where the picture spells none
    times: np.ndarray
    clicks: np.ndarray
    pictures: list = None  # upright and grey; from `watch` only


def numbered_picture(number, size=(160, 96)):
    """Return an upright BGR picture that spells a number."""
    bits = [*(number >> n & 1 for n in range(16)), *_check_bits(number)]
    grid = np.where(np.reshape(bits, (ROWS, COLUMNS)), LIGHT, DARK).astype(np.uint8)
    width, height = size
    grey = grid[np.arange(height) * ROWS // height][:, np.arange(width) * COLUMNS // width]
    return np.repeat(grey[..., None], 3, axis=2)


def picture_number(picture):
    """Return the number that an upright grey or BGR picture of any size spells, or None."""
    rows = ((np.arange(ROWS) + 0.5) * picture.shape[0] / ROWS).astype(int)
    columns = ((np.arange(COLUMNS) + 0.5) * picture.shape[1] / COLUMNS).astype(int)
    cells = picture[rows][:, columns].reshape(ROWS * COLUMNS, -1).mean(axis=1)
    bits = (cells > (DARK + LIGHT) / 2).tolist()
    number = sum(bit << n for n, bit in enumerate(bits[:16]))
    return number if bits[16:] == _check_bits(number) else None


def _check_bits(number):
    return [(number % 13 + 1) >> n & 1 for n in range(4)]


def make_video(
    path,
    seconds=4.0,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    size=(160, 96),  # as displayed
    rate=25,
    times=None,  # of each frame, from 0, for a variable rate
    start=0.0,  # the first timestamp; below zero, an MP4's edit list hides the frames before 0
    gop=25,
    b_frames=0,
    open_gop=False,
    interlaced=False,
    rotation=0,  # degrees anticlockwise that a player must turn the stored picture
    mirror=False,
    pixel_aspect=1,
    colour=None,  # FFmpeg's numbers for primaries, transfer and matrix
    first_number=0,
    draw=numbered_picture,  # (number, size) -> upright BGR picture
    sound="aac",  # None for no sound
    layout="mono",
    sample_rate=48_000,
    sound_spans=None,  # the (start, end) in which there is sound; by default, throughout
    container=None,  # by default, what the suffix says
    options=None,  # for the encoder
    metadata=None,
):
    """Write a video, and return what it holds."""
    rate = Fraction(rate)
    tick = 1 / rate if times is None else TICK
    if times is None:
        times = np.arange(round(seconds * rate)) / float(rate)
    times = np.asarray(times, float)
    seconds = times[-1] + float(1 / rate)
    numbers = list(range(first_number, first_number + len(times)))
    spans = [] if sound is None else sound_spans or [(0.0, seconds)]
    # Uneven, so that sound which is out by a whole number of clicks does not pass for right.
    clicks = np.array([0.21 + 0.3 * n + 0.03 * (n * n % 5) for n in range(int(seconds / 0.3))])
    clicks = clicks[[any(a <= t < b - 0.02 for a, b in spans) for t in clicks]]

    with av.open(f"file:{Path(path).absolute()}", "w", format=container) as output:
        output.metadata.update(metadata or {})
        settings = _encoder_options(codec, gop, b_frames, open_gop, interlaced) | (options or {})
        stream = output.add_stream(codec, rate, settings)
        encoder = stream.codec_context
        width, height = size[::-1] if rotation % 180 else size
        encoder.width, encoder.height = round(width / pixel_aspect), height
        encoder.pix_fmt, encoder.time_base, encoder.thread_count = pix_fmt, tick, 1
        encoder.gop_size, encoder.max_b_frames = gop, b_frames
        encoder.sample_aspect_ratio = Fraction(pixel_aspect)
        if colour:
            encoder.color_primaries, encoder.color_trc, encoder.colorspace = colour
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        packets = []
        if sound:
            track = output.add_stream(sound, sample_rate, layout=layout)
            packets += _sound_packets(track, spans, clicks, start)
        for number, time in zip(numbers, times, strict=True):
            picture = draw(number, size)
            stored = np.rot90(picture[:, ::-1] if mirror else picture, -rotation // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), "bgr24")
            frame = frame.reformat(encoder.width, encoder.height, pix_fmt, threads=1)
            frame.pts, frame.time_base = round((start + time) / tick), tick
            packets += stream.encode(frame)
        packets += stream.encode(None)
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            if packet.stream is stream:
                packet.duration = round(1 / rate / tick)
            output.mux(packet)
    return Video(Path(path), numbers, times, clicks)


def _encoder_options(codec, gop, b_frames, open_gop, interlaced):
    groups = f"keyint={gop}:scenecut=0:bframes={b_frames}:b-adapt=0:open-gop={int(open_gop)}"
    return {
        "libx264": {"preset": "veryfast", "x264-params": groups + ":tff=1" * interlaced},
        "libx265": {"preset": "ultrafast", "x265-params": f"{groups}:log-level=none:pools=none"},
        "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "keyint_min": str(gop)},
        "libsvtav1": {"preset": "8", "crf": "15", "svtav1-params": "lp=1"},
        "mpeg2video": {"qmax": "4", "flags": "+ildct+ilme" if interlaced else "0"},
    }.get(codec, {})


def _sound_packets(track, spans, clicks, start):
    rate, layout = track.codec_context.sample_rate, track.codec_context.layout
    wave = np.zeros(round(spans[-1][1] * rate), np.float32)
    burst = 0.8 * np.sin(2 * np.pi * CLICK_HERTZ * np.arange(round(CLICK_SECONDS * rate)) / rate)
    for at in np.round(clicks * rate).astype(int):
        wave[at : at + len(burst)] = burst
    packets = []
    for at in range(round(spans[0][0] * rate), len(wave), 1024):
        samples = np.tile(wave[at : at + 1024], (layout.nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(samples, "fltp", layout.name)
        frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
        frame.pts = at + round(start * rate)
        packets += track.encode(frame)
    packets += track.encode(None)
    return [
        packet
        for packet in packets
        if any(a - 0.05 <= packet.pts * packet.time_base - start < b for a, b in spans)
    ]


def watch(path):
    """Decode a whole file, failing on any error, and return what it holds."""
    pictures, times, sound = [], [], []
    with av.open(f"file:{Path(path).absolute()}") as container:
        streams = [container.streams.video[0], *container.streams.audio[:1]]
        for stream in streams:
            stream.codec_context.options = {"err_detect": "explode"}
            stream.codec_context.thread_count = 1
        for frame in container.decode(*streams):
            if isinstance(frame, av.AudioFrame):
                sound.append(frame)
                continue
            assert not frame.is_corrupt
            pictures.append(_upright(frame))
            times.append(frame.time)
    numbers = [picture_number(picture) for picture in pictures]
    return Video(
        Path(path), numbers, np.array(times) - times[0], _clicks(sound) - times[0], pictures
    )


def _upright(frame):
    frame.colorspace = frame.color_primaries = frame.color_trc = 2  # Grey needs none of them.
    picture = frame.to_ndarray(format="gray", threads=1)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return picture
    a, b, _, c, d = np.sign(np.frombuffer(bytes(matrix), np.int32)[:5])
    return picture.T[::b, ::c] if b else picture[::d, ::a]


def _clicks(frames):
    """Samples are played one after another, as a sound card does, whatever their timestamps."""
    if not frames:
        return np.empty(0)
    mono = av.AudioResampler("flt", "mono")
    wave = np.concatenate([out.to_ndarray()[0] for frame in frames for out in mono.resample(frame)])
    loud = np.flatnonzero(np.abs(wave) > 0.3) / frames[0].sample_rate
    return loud[np.diff(loud, prepend=-1.0) > 5 * CLICK_SECONDS] + frames[0].time
