"""Importing installed packages, and telling whose fault a failure is."""

import json
import subprocess
import sys
import venv

import pytest
from support.checks import verify
from support.elf import elf, fatbin
from support.program import BUILD


@pytest.fixture
def install(cudaup):
    venv.create(cudaup.cwd / ".venv", symlinks=True)
    site = cudaup.cwd / ".venv/lib/python{}.{}/site-packages".format(*sys.version_info)

    def install(name, source="", module=None, files=()):
        info = f"{name.replace('-', '_')}-1.0.dist-info"
        files = {
            f"{module or name}/__init__.py": source.encode(),
            f"{info}/METADATA": f"Name: {name}\nVersion: 1.0\n".encode(),
            **dict(files),
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in files).encode()
        for path, data in files.items():
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            (site / path).write_bytes(data)

    return install


@pytest.fixture
def failures(cudaup):
    def failures(*names):
        command = [BUILD / "try-imports", cudaup.cwd / ".venv/bin/python", *names]
        env = {**cudaup.env, "CUDA_VISIBLE_DEVICES": ""}
        listed = json.loads(subprocess.check_output(command, env=env, cwd=cudaup.cwd))
        return {failure["package"]: failure for failure in listed}

    return failures


def core(name, *needed, targets="sm_80"):
    return {f"{name}/_C.so": elf(needed=needed, sections={".nv_fatbin": fatbin(targets)})}


def test_drift_names_the_packages_on_the_way(install, failures):
    install("numbers-two", module="numeric")
    install("helper", "import numeric as np\nreal = np.float\n")
    install(
        "model",
        "try:\n import helper\nexcept Exception as e:\n raise RuntimeError('no helper') from e",
    )
    failure = failures("Model")["model"]
    assert failure["message"].startswith("AttributeError: module 'numeric' has no attribute")
    assert failure["frames"] == ["model", "helper"] and failure["named"][0] == "numbers-two"
    assert "Traceback" in failure["output"] and "File" not in failure["message"]


@pytest.mark.parametrize(
    "source, fields",
    [
        ("import absent.part", {"missing_module": "absent"}),
        ("try:\n import new\nexcept ImportError:\n import old", {"missing_module": "old"}),
        ("import ctypes; ctypes.CDLL('libgone.so.1')", {"missing_library": "libgone.so.1"}),
        ("raise RuntimeError('Found no NVIDIA driver on your system')", {"needs_gpu": True}),
        ("raise SystemExit('no')", {"message": "SystemExit: no", "needs_gpu": None}),
        ("import os; os._exit(0)", {"crashed": True}),
        ("import ctypes; ctypes.string_at(0)", {"crashed": True, "frames": ["broken"]}),
    ],
)
def test_kinds_of_failure(install, failures, source, fields):
    install("broken", source)
    failure = failures("broken")["broken"]
    assert {name: failure.get(name) for name in fields} == fields


@pytest.mark.parametrize("needed, excused", [("libcuda.so.1", True), ("libother.so.1", None)])
def test_a_library_that_waits_for_the_driver_is_no_fault(install, failures, needed, excused):
    install("kernels", files={"kernels/lib/libown.so": elf(needed=[needed])})
    install("wrapper", "import ctypes; ctypes.CDLL('libown.so')")
    assert failures("wrapper")["wrapper"].get("needs_gpu") == excused


def test_an_abort_gives_its_message_and_the_others_go_on(install, failures):
    frames = "".join(f"frame #{number}: f() + 0x1 in lib.so\\n" for number in range(20))
    install("a", f"import os; os.write(2, b'what(): bad value\\n{frames}'); os.abort()")
    install("b")
    install("c", "1 / 0")
    found = failures("a", "b", "c", "not-installed")
    assert list(found) == ["a", "c"]
    assert found["a"]["message"].startswith("what(): bad value\n")
    assert "frame #" not in found["a"]["message"]


def test_one_start_for_all_and_a_clash_is_tried_alone(install, failures, cudaup):
    log = cudaup.cwd / "starts"
    noting = f"import os, sys; print(os.getpid(), file=open({str(log)!r}, 'a'))\n"
    for name in "abc":
        install(name, noting)
    (cudaup.cwd / "a.py").write_text("1 / 0")
    assert failures(*"abc") == {} and len(set(log.read_text().split())) == 1
    install("c", "import sys; assert 'a' not in sys.modules")
    assert failures(*"abc") == {}


def test_a_core_that_loads_late_is_loaded(install, failures):
    install("lazy", files=core("lazy", "libcublas.so.99"))
    install("extra", files=core("extra", "libcublas.so.99", targets="sm_90a"))
    install("driven", files=core("driven", "libcuda.so.1"))
    found = failures("lazy", "extra", "driven")
    assert list(found) == ["lazy"]
    assert (found["lazy"]["module"], found["lazy"]["missing_library"]) == (
        "lazy._C",
        "libcublas.so.99",
    )


def test_an_abort_is_not_blamed_on_another_packages_fault(install, cudaup):
    install("lacking", files=core("lacking", "libabsent.so.1"))
    install("quits", "import os; os.write(2, b'odd words'); os._exit(1)", files=core("quits"))
    findings = cudaup.json("verify", "imports", status=1)["findings"]
    assert sorted(finding["id"] for finding in findings) == ["check-crashed", "library-missing"]


def test_the_check_names_the_dependency_that_moved_on(install, cudaup):
    install("numbers-two", module="numeric")
    install("old", "import numeric\nnumeric.stack", files=core("old"))
    [finding] = cudaup.json("verify", "imports", status=1)["findings"]
    assert "old expects another release of numbers-two" in finding["fix"][0]


def test_the_check_names_each_broken_package(install, cudaup):
    install("plain", "1 / 0")
    install("good", files=core("good"))
    check = verify(cudaup, "imports", status=0)["imports"]
    assert check["status"] == "pass" and check["metrics"]["imported"] == ["good"]

    install("first", "raise ValueError('one')", files=core("first"))
    install("second", "import os; os.abort()", files=core("second"))
    answer = cudaup.json("verify", "imports", status=1)
    assert answer["checks"][-1]["metrics"]["failed"] == ["first", "second"]
    assert [finding["summary"] for finding in answer["findings"]] == [
        "first: ValueError: one",
        "second: Python crashed with signal 6",
    ]


def test_front_ends_are_imported_by_name_or_under_full(install, cudaup):
    def front_end(name, source, requirement="torch", files=()):
        metadata = f"Name: {name}\nVersion: 1.0\nRequires-Dist: {requirement}\n".encode()
        install(name, source, files={f"{name}-1.0.dist-info/METADATA": metadata, **dict(files)})

    cudaup.env["CUDAUP_SYSROOT"] = str(cudaup.home)  # which holds no toolkit to check
    install("torch")
    install("plain", "1 / 0")
    assert verify(cudaup, "front-ends", status=0)["front-ends"]["status"] == "skip"
    front_end("models", "", 'torch; extra == "torch"')
    front_end("mine", "1 / 0", files={"mine-1.0.dist-info/direct_url.json": b"{}"})
    front_end("kernels", "1 / 0", files=core("kernels"))
    front_end("plugin", "1 / 0", files={"plugin/ops.so": elf()})
    assert verify(cudaup, "front-ends", status=0)["front-ends"]["metrics"]["imported"] == ["models"]

    front_end("adapters", "from models import Cache")
    assert verify(cudaup, status=1)["front-ends"]["status"] == "skip"
    assert verify(cudaup, "--full", status=1)["front-ends"]["metrics"]["failed"] == ["adapters"]
    [finding] = cudaup.json("verify", "front-ends", status=1)["findings"]
    assert "Cache" in finding["summary"] and finding["fix"]
