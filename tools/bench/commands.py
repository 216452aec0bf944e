"""Time whole commands and measure their memory."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True, slots=True)
class Cost:
    wall: float  # seconds
    cpu: float  # seconds
    memory: float  # peak resident MB
    output: str


def run(command: Sequence[str | Path]) -> Cost:
    """Run a command in an empty folder, which is removed with whatever it wrote."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        memory = usage.ru_maxrss * 1024 / 1e6
        return Cost(wall, usage.ru_utime + usage.ru_stime, memory, output.read())


def compare(commands: Mapping[str, Sequence[str | Path]], repeats: int) -> dict[str, Cost]:
    """Run the commands in turn, several times over, and return the median cost of each."""
    rounds = [{name: run(command) for name, command in commands.items()} for _ in range(repeats)]
    return {
        name: Cost(
            median(costs[name].wall for costs in rounds),
            median(costs[name].cpu for costs in rounds),
            median(costs[name].memory for costs in rounds),
            rounds[0][name].output,
        )
        for name in commands
    }
