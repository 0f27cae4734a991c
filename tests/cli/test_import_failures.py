"""An unmet requirement is an error just where the import fails. A real Python gives the truth."""

import subprocess
import sys

import pytest
from support.environments import installation, write
from support.gpu_packages import ALL_GPUS, Bench, binary

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="builds ELF libraries")

VERSION_CHECK = b"import tokenizers\nassert tokenizers.release >= 2\n"


@pytest.fixture
def bench(cudaup, tmp_path):
    bench = Bench(cudaup, tmp_path / "python", installation(tmp_path / "python"))
    for standard in ("os.py", "argparse.py"):
        write(bench.site.path.parent / standard)
    return bench


def add(bench, name, script, requires=(), gpu=False, **scripts):
    files = {f"{name}/{stem}.py": text for stem, text in {"__init__": script, **scripts}.items()}
    if gpu:
        files[f"{name}/kernels.so"] = binary(ALL_GPUS)
    bench.add(name, files, requires, module=False)


def severity_by_python(bench, module):
    code = f"import sys; sys.path.append(sys.argv[1]); import {module}"
    command = [sys.executable, "-ISB", "-c", code, bench.site.path]
    return "error" if subprocess.run(command, capture_output=True).returncode else "warning"


@pytest.mark.parametrize(
    "requirement, script, severity",
    [
        ("absent", b"import absent\n", "error"),
        ("absent", b"import os, absent.part as part\r\n", "error"),
        ("absent", b"from .inner import *\n", "error"),
        ("PyYAML>=5", b"import yaml\n", "error"),
        ("opencv-python-headless", b"import cv2\n", "error"),
        ("ml_dtypes", b"from ml_dtypes import bfloat16\n", "error"),
        ("absent", b"try:\n    import absent\nexcept ImportError:\n    pass\n", "warning"),
        ("absent", b"def later():\n    from . import inner\n", "warning"),
        ("absent", b'"""\nimport absent\n"""\n', "warning"),
        ("time-machine", b"import time\n", "warning"),
        ("argparse", b"import argparse\n", "warning"),
        ("pyplain", b"import plain\n", "warning"),
        ("plain>=2", b"from plain import new\n", "error"),
        ("plain>=2", b"import plain.new\n", "error"),
        ("plain>=2", b"from plain.part import (\n    old,\n    new,\n)\n", "error"),
        ("plain>=2", b"from plain import old, part, __file__\n", "warning"),
        ("plain>=2", b"from plain.starred import old\n", "warning"),
        ("plain>=2", b"from plain.lazy import new\n", "warning"),
        ("plain>=2", b"import plain\nplain.new = plain.old\nfrom plain import new\n", "warning"),
        ("plain>=2", b"import plain\nsetattr(plain, 'new', 1)\nfrom plain import new\n", "warning"),
        ("plain>=2", b"import sys\nsys.modules['plain.new'] = sys\nimport plain.new\n", "warning"),
        ("plain>=2", b"__all__ = ['new']\nfrom plain import new\n", "error"),
        (
            "absent",
            b"import sys\nsys.modules.setdefault('absent', sys)\nimport absent\n",
            "warning",
        ),
    ],
)
def test_what_the_scripts_ask_for(bench, requirement, script, severity):
    add(bench, "fast", script, [requirement], gpu=True, inner=b"import absent\n")
    parts = {"starred": b"from .part import *\n", "lazy": b"def __getattr__(_): return 1\n"}
    add(bench, "plain", b"old = 1\n", part=b"old = 1\n", **parts)
    assert severity_by_python(bench, "fast") == severity
    assert bench.faults() == [("fast", "requirement-unmet", severity)]


@pytest.mark.parametrize("script", [b"import helper\n", b""])
def test_what_a_need_lacks_counts_where_that_need_is_imported(bench, script):
    add(bench, "fast", script, ["helper"], gpu=True)
    add(bench, "helper", b"import absent\n", ["absent"])
    assert bench.faults() == [("helper", "requirement-unmet", severity_by_python(bench, "fast"))]


def test_a_package_that_checks_versions_and_has_torch_as_an_extra(bench):
    add(bench, "transformers", VERSION_CHECK, ["tokenizers>=2", 'torch>=2; extra == "torch"'])
    add(bench, "tokenizers", b"release = 1\n")
    assert bench.faults() == []
    bench.site.add_loadable_torch()
    add(bench, "adapters", b"import transformers\n", ["torch", "transformers"])
    assert severity_by_python(bench, "transformers") == "error"
    assert bench.faults() == [("transformers", "requirement-unmet", "error")]


def test_one_absent_package_is_one_finding_with_a_range_for_all(bench):
    add(bench, "fast", b"", ["arrays>=1.17"], gpu=True)
    add(bench, "quick", b"import arrays\n", ["arrays>1.20.0", "frames"], gpu=True)
    add(bench, "swift", b"import arrays\n", ["arrays>=1.17,<3"], gpu=True)
    add(bench, "frames", b"", ["arrays<2.7,>=1.26.4"])
    [finding] = bench.findings()
    assert finding["severity"] == "error"
    assert finding["fix"][0].endswith(" install 'arrays<2.7,>=1.26.4'")
    report = bench.run("doctor").stdout
    assert "✗ quick" in report and "✗ swift" in report
