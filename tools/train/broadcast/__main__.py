"""Train the `broadcast` pack: python -m tools.train.broadcast DATA"""

import argparse
from pathlib import Path

import torch

from edgesport.highlights.broadcast import SIGNALS, TASK
from edgesport.models.pack import SHIPPED, write_pack
from tools.soccernet import read_matches
from tools.train.broadcast.examples import CELL, KINDS
from tools.train.broadcast.network import REACH, export, fit
from tools.train.broadcast.settings import SETTINGS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED / "broadcast")
    parser.add_argument("--members", type=int, default=3, help="networks in the ensemble")
    parser.add_argument("--batches", type=int, default=900, help="for each network")
    args = parser.parse_args()
    torch.set_num_threads(1)
    matches = read_matches(args.data, "train")
    members = [fit(matches, args.batches, seed) for seed in range(args.members)]
    write_pack(
        args.output,
        name="broadcast",
        task=TASK,
        labels=list(KINDS),
        graphs={"float": export(members)},
        input={"cell": CELL, "reach": REACH},
        signals=SIGNALS,
        settings=SETTINGS,
        training={
            "data": f"The camera shots and events of {len(matches)} SoccerNet-v2 matches",
            "labelled_by": "SoccerNet-v2's annotators (Deliège et al., 2021)",
            "terms": "Published for research use",
            "members": args.members,
            "batches": args.batches,
        },
        results={},
    )
    print(f"Wrote {args.output}")


if __name__ == "__main__":
    main()
