"""Save pictures and sound that a program has made as a video."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from edgesport.output import staged, writing

SAMPLE_RATE = 24_000


def write_drawn(
    path: Path,
    pictures: Iterable[np.ndarray],
    sound: np.ndarray,
    *,
    rate: int,
    force: bool,
    threads: int,
) -> None:
    """Write BGR pictures and mono samples as MP4, with a keyframe each second as a camera has."""
    with (
        staged([path], overwrite=force) as temporary,
        writing(path),
        av.open(f"file:{temporary[path].absolute()}", "w", format="mp4") as output,
    ):
        video = output.add_stream("libx264", rate, {"preset": "superfast", "g": str(rate)})
        assert isinstance(video, av.VideoStream)
        video.codec_context.thread_count = threads
        audio = output.add_stream("aac", SAMPLE_RATE, layout="mono")
        for number, picture in enumerate(pictures):
            if number == 0:
                video.codec_context.height, video.codec_context.width = picture.shape[:2]
            samples = sound[number * SAMPLE_RATE // rate : (number + 1) * SAMPLE_RATE // rate]
            heard = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
            heard.sample_rate, heard.pts = SAMPLE_RATE, number * SAMPLE_RATE // rate
            output.mux(video.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            output.mux(audio.encode(heard))
        output.mux(video.encode())
        output.mux(audio.encode())
