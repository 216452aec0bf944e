import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent

# Loads the extension by its path, because an editable install would supply the ordinary one.
RUN_TESTS = """
import importlib.util, sys, pytest
spec = importlib.util.spec_from_file_location("edgesport._native", sys.argv[1])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
sys.exit(pytest.main([sys.argv[2], "-q", "-s", "-m", "not slow", "-p", "no:cacheprovider"]))
"""


def run(*command, **environment):
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.slow
def test_kernels_pass_under_asan_and_ubsan(tmp_path):
    install = "-m", "pip", "install", "--no-deps", "--target", tmp_path, TESTS.parents[1]
    run(sys.executable, *install, "-Ccmake.define.EDGESPORT_SANITIZE=ON", CXX="g++")
    (extension,) = tmp_path.glob("edgesport/_native.*so")
    assert b"__asan_report" in extension.read_bytes()
    assert b"__ubsan_handle" in extension.read_bytes()

    # ASan must load first, and needs the C++ library by then to follow exceptions.
    libraries = [run("g++", f"-print-file-name={name}.so") for name in ("libasan", "libstdc++")]
    environment = {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}
    assert " passed" in run(sys.executable, "-c", RUN_TESTS, extension, TESTS, **environment)
