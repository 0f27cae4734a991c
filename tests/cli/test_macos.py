"""A Mac.

No Mac recorded machines/m1.json: it is the probe's reading of PyPI's real macOS wheels, with the
kernel's answers written in. The probe of macOS runs on Linux against support/mac's stand-in kernel.
"""

import json
import platform
import subprocess
import sys
from venv import EnvBuilder

import pytest
from support import program
from support.environments import Site, installation, venv, write
from support.macho import macho, universal
from support.program import BUILD, ROOT, ids

FALLBACK = "PYTORCH_ENABLE_MPS_FALLBACK"
INTEL = {"kern.osproductversion": "13.7", "machdep.cpu.brand_string": "Intel(R) Core(TM) i7"}
M1 = {
    "hw.optional.arm64": "1",
    "hw.memsize": str(16 << 30),
    "kern.osproductversion": "14.5",
    "machdep.cpu.brand_string": "Apple M1",
}
FILES = {
    "arm64": macho("arm64"),
    "x86_64": macho("x86_64"),
    "universal": universal(macho("x86_64"), macho("arm64")),
}


def m1(*packages, system=(), python=(), variables=()):
    """With `packages`, such as "tensorflow==2.18.1", in place of its own."""
    snapshot = json.loads((ROOT / "tests/machines/m1.json").read_text())
    machine = snapshot["machine"]
    machine["system"].update(system)
    machine["python"].update(python)
    machine["variables"] += [{"name": name, "value": v} for name, v in dict(variables).items()]
    if packages:
        pairs = (package.split("==") for package in packages)
        machine["python"]["packages"] = [{"name": name, "version": v} for name, v in pairs]
    return json.dumps(snapshot)


def judge(cudaup, snapshot, *args):
    return cudaup.json("doctor", "--from", "-", *args, input=snapshot)


def troubles(answer):
    return ids(answer, "error") + ids(answer, "warning")


def advice(answer):
    return "\n".join(answer["findings"][0]["evidence"] + answer["findings"][0]["fix"])


def test_an_m1_with_torch_and_pyg_is_healthy(cudaup):
    assert troubles(judge(cudaup, m1(), "--require-gpu")) == []
    text = cudaup("doctor", "--from", "-", input=m1(), status=0).stdout
    assert "Apple M1" in text and f"export {FALLBACK}=1" in text
    assert not any(word in text.lower() for word in ("nvidia", "driver", "cuda ", "toolkit"))


@pytest.mark.parametrize("value, noted", [("1", []), ("0", ["mps-unsupported-op"])])
def test_the_fallback_is_not_offered_twice(cudaup, value, noted):
    assert ids(judge(cudaup, m1(variables={FALLBACK: value}))) == noted


def test_the_fallback_does_not_give_extensions_mps(cudaup):
    packages = "torch==2.6.0", "torch-geometric==2.6.1", "torch-sparse==0.6.18"
    answer = judge(cudaup, m1(*packages, variables={FALLBACK: "1"}))
    assert ids(answer) == ids(answer, "note") == ["mps-unsupported-op"]
    assert "torch-sparse" in advice(answer) and FALLBACK not in advice(answer)


@pytest.mark.parametrize(
    "torch, too_old, enough",
    [("2.4.1", "12.2", "12.3"), ("2.6.0", "12.7", "13.0"), ("2.9.0", "13.7", "14.0")],
)
def test_each_torch_has_its_oldest_macos(cudaup, torch, too_old, enough):
    for macos, found in ((too_old, ["mps-unavailable"]), (enough, [])):
        assert ids(judge(cudaup, m1(f"torch=={torch}", system={"os_version": macos}))) == found


@pytest.mark.parametrize(
    "tensorflow, metal, found, install",
    [
        ("2.17.1", "1.1.0", [], None),
        ("2.18.1", "1.2.0", [], None),
        ("2.19.1", "1.2.0", [], None),
        ("2.18.0", "1.1.0", [("package-mismatch", "error")], "2.18.0"),
        ("2.20.0", "1.2.0", [("package-mismatch", "error")], "2.18.1"),
        ("2.17.1", None, [("mps-unavailable", "note")], "2.17.1"),
    ],
)
def test_tensorflow_and_its_plugin(cudaup, tensorflow, metal, found, install):
    plugin = [f"tensorflow-metal=={metal}"] if metal else []
    answer = judge(cudaup, m1(f"tensorflow=={tensorflow}", *plugin))
    assert [(f["id"], f["severity"]) for f in answer["findings"]] == found
    if install:
        assert f"cudaup install tensorflow=={install} tensorflow-metal==1.2.0" in advice(answer)


@pytest.mark.parametrize("macos, older_torch", [("12.2", False), ("13.7", True)])
def test_another_torch_is_advised_only_if_it_uses_the_gpu(cudaup, macos, older_torch):
    text = advice(judge(cudaup, m1("torch==2.9.0", system={"os_version": macos})))
    assert "update macOS to 14.0" in text and ("cudaup install" in text) == older_torch


def test_no_plugin_is_offered_to_a_python_that_has_none(cudaup):
    answer = judge(cudaup, m1("tensorflow==2.20.0", python={"version": "3.13.1"}), "--require-gpu")
    assert troubles(answer) == ["mps-unavailable"]
    assert "no build for Python 3.13.1" in advice(answer) and not answer["findings"][0]["fix"]


def test_a_stated_nvidia_gpu_is_of_no_use(cudaup):
    assert ids(judge(cudaup, m1(), "--gpu", "A100", "--require-gpu"), "error") == ["macos-no-cuda"]


@pytest.fixture
def mac(cudaup, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("the stand-in kernel is for Linux")
    monkeypatch.setattr(program, "PROGRAM", BUILD / "tests/support/mac/mac-cudaup")
    cudaup.env["PATH"] = str(cudaup.home / "python/bin")
    return cudaup


def add_python(mac, interpreter):
    site = installation(mac.home / "python")
    write(mac.home / "python/bin/python3.12", FILES[interpreter]).chmod(0o755)
    return site


def test_the_chip_and_the_release_are_read(mac):
    answer = mac.json("doctor", "--require-gpu", env=M1, status=0)
    machine = answer["machine"]
    assert (machine["system"]["platform"], machine["system"]["os_version"]) == (
        "macos-arm64",
        "14.5",
    )
    assert [(g["name"], g["memory_bytes"]) for g in machine["gpus"]] == [("Apple M1", 16 << 30)]
    assert answer["findings"] == []


def test_an_intel_cudaup_sees_the_mac_behind_rosetta(mac):
    seen = {"sysctl.proc_translated": "1", "machdep.cpu.brand_string": "VirtualApple @ 2.50GHz"}
    machine = mac.json("doctor", env=seen)["machine"]
    assert (machine["system"]["platform"], machine["gpus"][0]["name"]) == (
        "macos-arm64",
        "Apple silicon",
    )


def test_an_intel_mac_gets_no_word_of_nvidia(mac):
    assert ids(mac.json("doctor", env=INTEL, status=0)) == ["gpu-absent"]
    assert "NVIDIA" not in mac("doctor", env=INTEL).stdout


@pytest.mark.parametrize(
    "shell, interpreter, module, found",
    [
        ("native", "arm64", "arm64", []),
        ("native", "universal", "arm64", []),
        ("native", "arm64", "universal", []),
        ("native", "arm64", "x86_64", [("wheel-tag-mismatch", "error")]),
        ("native", "universal", "x86_64", [("wheel-tag-mismatch", "error")]),
        ("native", "x86_64", "x86_64", [("rosetta-python", "warning")]),
        ("native", "x86_64", "arm64", [("rosetta-python", "error")]),
        ("rosetta", "arm64", "arm64", []),
        ("rosetta", "universal", "x86_64", [("rosetta-python", "warning")]),
        ("rosetta", "universal", "arm64", [("rosetta-python", "error")]),
    ],
)
def test_the_files_decide_the_processor_and_not_the_tag(mac, shell, interpreter, module, found):
    torch = add_python(mac, interpreter).add_torch(
        "2.2.2", None, tag="cp312-none-macosx_11_0_x86_64"
    )
    write(torch / "_C.cpython-312-darwin.so", FILES[module])
    answer = mac.json(
        "doctor", env={**M1, "parent.translated": "1" if shell == "rosetta" else None}
    )
    assert [(f["id"], f["severity"]) for f in answer["findings"]] == found
    assert all(f["fix"] for f in answer["findings"])


def test_the_fallback_is_set_in_the_profile_and_undone(mac):
    site = add_python(mac, "arm64")
    site.add_torch("2.6.0", None)
    site.add("torch-geometric", "2.6.1")
    mac.env.update(M1, SHELL="/bin/zsh")
    profile = write(mac.home / ".zshrc", "# mine\n")
    mac("fix", "mps-unsupported-op", "--yes", status=0)
    assert f"export {FALLBACK}=1" in profile.read_text()
    mac("undo", "--yes", status=0)
    assert profile.read_text() == "# mine\n"


def test_a_plan_says_when_the_plugin_will_break_tensorflow(mac):
    add_python(mac, "arm64")
    site = venv(mac.cwd / ".venv", mac.home / "python")
    site.add("tensorflow", "2.18.1")
    site.add("tensorflow-metal", "1.2.0", module=False)
    for release, breaks in (("2.19.1", False), ("2.20.0", True)):
        plan = mac("plan", "--offline", f"tensorflow=={release}", env=M1, status=0).stdout
        assert ("tensorflow-metal will keep this TensorFlow" in plan) == breaks


@pytest.mark.parametrize("command", ["plan --offline", "install --yes"])
@pytest.mark.parametrize("spec", ["cuda", "cuda@12.4", "cudnn", "driver", "torch==2.6.0+cu124"])
def test_a_request_for_cuda_is_explained(mac, command, spec):
    result = mac(*command.split(), spec, env=M1, status=1)
    assert "macOS" in result.stdout + result.stderr and "MPS" in result.stdout + result.stderr


@pytest.mark.parametrize("command", ["list", "use 12.4", "run 12.4 -- nvcc"])
def test_nothing_advises_installing_cuda(mac, command):
    result = mac(*command.split(), env=M1)
    assert "no CUDA on a Mac" in result.stdout + result.stderr


@pytest.mark.skipif(sys.platform != "darwin", reason="asks a real Mac")
def test_the_probe_agrees_with_macos(cudaup):
    system = cudaup.json("doctor")["machine"]["system"]
    release = subprocess.check_output(["sw_vers", "-productVersion"], text=True).strip()
    assert (system["platform"], system["os_version"]) == (f"macos-{platform.machine()}", release)


def test_a_plan_does_not_call_a_macs_torch_a_cpu_build(cudaup):
    out = cudaup("plan", "torch@2.6", "--os", "macos-arm64", "--offline", status=0).stdout
    assert "2.6.0" in out and "+cpu" not in out


@pytest.mark.parametrize("name, fix", [("tensorflow", "tensorflow-metal"), ("jax", "Linux")])
def test_a_framework_on_the_cpu_does_not_pass_require_gpu(mac, name, fix):
    prefix = mac.cwd / ".venv"
    EnvBuilder(symlinks=True).create(prefix)
    site = Site(prefix / "lib/python{}.{}/site-packages".format(*sys.version_info))
    site.add(name, "2.18.0")
    answer = '{"outcome": "passed", "metrics": {"device": "cpu"}}'
    source = (
        f"import os, pathlib, sys; pathlib.Path(sys.argv[2]).write_text({answer!r}); os._exit(0)"
    )
    write(next(prefix.glob("lib/*/site-packages")) / name / "__init__.py", source.encode())
    mac("verify", name, env=M1, status=0)
    (finding,) = mac.json("verify", name, "--require-gpu", env=M1, status=1)["findings"]
    assert fix in finding["fix"][0]
