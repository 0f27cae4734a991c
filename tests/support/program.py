"""Runs the built cudaup as a user would, in a home and a working folder of its own."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUDAUP_BUILD", ROOT / "build"))
PROGRAM = BUILD / "cudaup"
SHARED = ROOT.parent / "shared"
SANITIZED = PROGRAM.exists() and b"__asan_init" in PROGRAM.read_bytes()


class Cudaup:
    def __init__(self, folder):
        self.home = folder / "home"
        self.cwd = folder / "work"
        self.home.mkdir()
        self.cwd.mkdir()
        self.env = {
            "HOME": str(self.home),
            "CUDAUP_HOME": str(folder / "cudaup"),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        self.env.update({name: value for name, value in os.environ.items() if "SAN_OPT" in name})

    def __call__(self, *args, env=None, input="", status=None, timeout=120):
        """A None in `env` unsets that variable. With `status`, the exit status is asserted."""
        merged = {**self.env, **(env or {})}
        result = subprocess.run(
            [PROGRAM, *map(str, args)],
            env={name: str(value) for name, value in merged.items() if value is not None},
            cwd=self.cwd,
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )
        assert result.returncode >= 0 and "CRITICAL **" not in result.stderr, result.stderr
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    def json(self, command, *args, **options):
        answer = json.loads(self(command, "--json", *args, **options).stdout)
        assert answer["schema"] == 1
        return answer


def ids(answer, severity=None):
    """The ids of a JSON answer's findings, in order."""
    return [f["id"] for f in answer["findings"] if severity in (None, f["severity"])]
