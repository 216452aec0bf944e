import json
import subprocess
import venv
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_plain_install_runs_with_no_torch_and_no_other_program(tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env/bin"
    subprocess.run([programs / "pip", "install", "--quiet", Path(__file__).parents[1]], check=True)

    def run(*words):
        return subprocess.check_output(words, cwd=tmp_path, env={"PATH": str(programs)}, text=True)

    assert "torch" not in run("pip", "list")
    assert len(json.loads(run("edgesport", "demo", "--json"))["highlights"]) == 3
    match = "edgesport-demo/drawn-match.mp4"
    assert len(json.loads(run("edgesport", "shots", match, "--json"))["shots"]) == 1
    assert "soccer" in run("edgesport", "highlights", match, "--model", "broadcast")
