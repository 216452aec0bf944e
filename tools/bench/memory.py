"""Peak memory of `edgesport highlights` on a video, and on the same video ten times over."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import av

from tools.bench.commands import run

TIMES = 10


def repeat_video(video: Path, longer: Path, times: int) -> None:
    """Copy a video's packets into one file several times, end to end."""
    with av.open(longer, "w") as output:
        with av.open(video) as source:
            streams = [output.add_stream_from_template(stream) for stream in source.streams]
            seconds = (source.duration or 0) / av.time_base + 0.05  # so that no sound overlaps
        for turn in range(times):
            with av.open(video) as source:
                for packet in source.demux():
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(turn * seconds / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream_index]
                        output.mux(packet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="an MP4 file whose streams can be copied")
    video = parser.parse_args().video.resolve()
    print("| Minutes | Highlights | Wall s | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        longer = Path(folder) / "longer.mp4"
        repeat_video(video, longer, TIMES)
        peaks = []
        for file in (video, longer):
            cost = run([sys.executable, "-m", "edgesport", "highlights", file, "--json"])
            result = json.loads(cost.output)
            minutes, found = result["duration"] / 60, len(result["highlights"])
            print(f"| {minutes:.0f} | {found} | {cost.wall:.1f} | {cost.memory:.0f} |", flush=True)
            peaks.append(cost.memory)
    print(f"\n{TIMES} times as long takes {peaks[1] / peaks[0] - 1:+.1%} memory.")


if __name__ == "__main__":
    main()
