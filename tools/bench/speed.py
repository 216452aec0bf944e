"""Time edgesport's commands on a video beside PySceneDetect, in one run on the same cores."""

import argparse
import json
import sys
from pathlib import Path

from tools.bench.commands import compare

PEER = "scenedetect detect-adaptive"
API = (
    "import sys, edgesport; "
    "summary = edgesport.find_highlights(sys.argv[1], length=sys.argv[2] or None); "
    "summary.highlights and summary.write_reel('reel.mp4')"
)


def actions_kept(video: Path, result: str) -> str | None:
    """Check a result against the actions listed in VIDEO.json, if there are any."""
    truth = Path(f"{video}.json")
    actions = json.loads(truth.read_text()).get("actions") if truth.exists() else None
    if not actions:
        return None
    highlights = json.loads(result)["highlights"]
    holds = [
        [each["start"] <= action["start"] and action["end"] <= each["end"] for action in actions]
        for each in highlights
    ]
    whole, spare = sum(map(any, zip(*holds, strict=True))), sum(not any(row) for row in holds)
    return f"{whole} of {len(actions)} actions kept whole; {spare} other highlights."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--length", default="", help="of the reel")
    parser.add_argument("--scenedetect", type=Path, default=Path(".venv-peers/bin/scenedetect"))
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    video, edgesport = args.video.resolve(), [sys.executable, "-m", "edgesport"]
    length = ["--length", args.length] if args.length else []
    costs = compare(
        {
            PEER: [args.scenedetect.absolute(), "--quiet", "-i", video, "detect-adaptive"],
            "edgesport highlights": [*edgesport, "highlights", video, *length, "--json"],
            "find_highlights, write_reel": [sys.executable, "-c", API, video, args.length],
            "edgesport shots": [*edgesport, "shots", video, "--json"],
        },
        args.repeats,
    )
    print("| Command | Wall s | CPU s | Peak MB | Times faster |\n|---|---|---|---|---|")
    for name, cost in costs.items():
        ratio = costs[PEER].wall / cost.wall
        print(f"| `{name}` | {cost.wall:.2f} | {cost.cpu:.1f} | {cost.memory:.0f} | {ratio:.1f} |")
    if verdict := actions_kept(video, costs["edgesport highlights"].output):
        print(f"\n{verdict}")


if __name__ == "__main__":
    main()
