"""`cudaup fix` on Python packages: the real uv resolves on loopback indexes."""

import io
import subprocess
import zipfile

import pytest
from support.elf import elf, fatbin
from support.releases import RTX_3090, pure
from support.staged import Staged
from support.wheels import (
    H100,
    PYTHON,
    TAGS,
    UV,
    dead_address,
    installed,
    on_linux,
    site_of,
    torch_wheel,
    wheel,
)

pytestmark = [on_linux, pytest.mark.usefixtures("uv")]
PUBLISHED = TAGS.replace("linux", "manylinux_2_17")


def kernels(name, version, targets="sm_80 sm_90", requires=(), tags=PUBLISHED):
    core = elf(sections={".nv_fatbin": fatbin(targets, version=(8, 0))})
    return wheel(name, version, tags, requires, {f"{name}/__init__.py": "", f"{name}/_C.so": core})


@pytest.fixture
def environment(cudaup, indexes):
    venv = cudaup.cwd / ".venv"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", venv], check=True)

    def holding(*wheels):
        for name, data in wheels:
            indexes.on_pypi((name, data))
            command = [
                UV,
                "pip",
                "install",
                "-q",
                "--no-deps",
                "--link-mode=copy",
                "--python",
                venv,
            ]
            pin = "==".join(name.split("-")[:2])
            index = ("--index-url", indexes.env["PIP_INDEX_URL"])
            subprocess.run([*command, *index, pin], env=cudaup.env, check=True)
        return venv

    return holding


def test_a_requirement_is_met_and_undone(cudaup, indexes, environment):
    indexes.on_pypi(pure("arrays", "1.9"))
    venv = environment(kernels("fast", "1.0", requires=["arrays<2"]), pure("arrays", "2.1"))
    assert "replaces 2.1" in cudaup("fix", "--dry-run", *H100, status=0).stdout
    assert "arrays-2.1" in installed(venv)
    assert "activate" not in cudaup("fix", "--yes", *H100, status=0).stdout
    assert installed(venv) == {"fast-1.0", "arrays-1.9"}
    cudaup("undo", "--yes", status=0)
    assert installed(venv) == {"fast-1.0", "arrays-2.1"}


def test_a_repair_in_a_new_environment_says_how_to_use_it(cudaup, indexes):
    ask = [PYTHON, "-m", "site", "--user-site"]
    site = subprocess.run(ask, env=cudaup.env, capture_output=True, text=True).stdout.strip()
    zipfile.ZipFile(io.BytesIO(torch_wheel("2.7.1", "cpu")[1])).extractall(site)
    shown = cudaup("fix", "--yes", *H100, status=0).stdout
    assert any(name.startswith("torch-2.7.1") for name in installed(cudaup.cwd / ".venv"))
    assert f". {cudaup.cwd}/.venv/bin/activate" in shown


@pytest.mark.parametrize("arrays_code, fast_code", [("1 / 0", ""), ("", "from arrays import gone")])
def test_a_repair_that_does_not_import_is_no_success(
    cudaup, indexes, environment, arrays_code, fast_code
):
    indexes.on_pypi(pure("arrays", "1.9", code=arrays_code))
    venv = environment(kernels("fast", "1.0", requires=["arrays<2"]), pure("arrays", "2.1"))
    (site_of(venv) / "fast/__init__.py").write_text(fast_code)
    [problem] = cudaup.json("fix", "--yes", *H100, status=1)["problems"]
    assert problem.startswith(f"{'fast' if fast_code else 'arrays'} does not import")
    cudaup("undo", "--yes", status=0)
    assert installed(venv) == {"fast-1.0", "arrays-2.1"}
    assert "cudaup undo" in cudaup("fix", "--yes", *H100, status=1).stdout


def test_a_package_outside_the_catalog_gets_a_release_that_runs(cudaup, indexes, environment):
    indexes.on_pypi(kernels("fast", "1.0"))
    venv = environment(kernels("fast", "2.0", "sm_90"))
    [finding] = cudaup.json("doctor", *RTX_3090, status=1)["findings"][:1]
    assert "cudaup fix arch-missing" in finding["fix"][-1]
    cudaup("fix", "--yes", *RTX_3090, status=0)
    assert installed(venv) == {"fast-1.0"}


def test_a_build_of_the_users_own_is_left_alone(cudaup, indexes, environment):
    indexes.on_pypi(kernels("fast", "1.0"))
    venv = environment(kernels("fast", "2.0", "sm_90", tags=TAGS))
    assert cudaup.json("fix", "--yes", *RTX_3090, status=1)["steps"] == []
    assert installed(venv) == {"fast-2.0"}


def test_what_cannot_be_had_holds_up_nothing_else(cudaup, indexes, environment):
    indexes.on_pypi(pure("arrays", "1.9"))
    venv = environment(
        kernels("alone", "2.0", "sm_90"), kernels("fast", "1.0", requires=["arrays<2"])
    )
    result = cudaup("fix", "--yes", *RTX_3090, status=1)
    assert "alone is left out" in result.stderr and "--relax" not in result.stderr
    assert installed(venv) == {"alone-2.0", "fast-1.0", "arrays-1.9"}


def test_a_toolkit_out_of_reach_holds_up_nothing_else(cudaup, indexes, environment, tmp_path):
    indexes.on_pypi(pure("arrays", "1.9"))
    torch = torch_wheel("2.8.0", "cu128", labelled=False, requires=())
    venv = environment(torch, kernels("fast", "1.0", requires=["arrays<2"]))
    toolkit = Staged(tmp_path / "machine").with_toolkit().root / "usr/local/cuda-13.0"
    env = {"PATH": f"{toolkit}/bin:{cudaup.env['PATH']}", "CUDAUP_NVIDIA_URL": dead_address()}
    ids = ("toolkit-framework-mismatch", "requirement-unmet")
    assert "cuda@12" in cudaup("fix", *ids, "--yes", *H100, env=env).stderr
    assert "arrays-1.9" in installed(venv)


def test_torch_goes_back_for_the_package_that_pins_it(cudaup, environment):
    torch = torch_wheel("2.8.0", "cu128", labelled=False, requires=())
    venv = environment(torch, kernels("engine", "1.0", requires=["torch==2.7.1"]))
    cudaup("fix", "requirement-unmet", "--yes", *H100)
    assert {"torch-2.7.1", "engine-1.0"} <= installed(venv)


def test_torch_does_not_move_for_an_add_on(cudaup, indexes, environment):
    indexes.on_pypi(kernels("fast", "1.0", requires=["torch==2.7.1"]))
    torch = torch_wheel("2.8.0", "cu128", labelled=False, requires=())
    venv = environment(torch, kernels("fast", "2.0", "sm_90"))
    assert "fast is left out" in cudaup("fix", "arch-missing", "--yes", *RTX_3090, status=1).stderr
    assert installed(venv) == {"torch-2.8.0", "fast-2.0"}


def test_a_damaged_file_is_installed_again(cudaup, environment):
    venv = environment(kernels("fast_gpu", "1.0"))
    core = site_of(venv) / "fast_gpu/_C.so"
    whole = core.read_bytes()
    record = site_of(venv) / "fast_gpu-1.0.dist-info/RECORD"
    record.write_text(record.read_text().replace("_C.so,,", f"_C.so,,{len(whole)}"))
    core.write_bytes(whole[:100])
    cudaup("fix", "binary-damaged", "--yes", *H100, status=0)
    assert core.read_bytes() == whole


def test_builds_that_are_named_for_their_cuda_make_way(cudaup, indexes, environment):
    def builds(cuda):
        return kernels(f"libpool_cu{cuda}", "1.0"), kernels(
            f"pool_cu{cuda}", "1.0", requires=[f"libpool-cu{cuda}"]
        )

    for built in builds(12):
        indexes.on_pypi(built)
    venv = environment(*builds(13))
    cudaup("fix", "driver-too-old", "--yes", "--gpu", "H100", "--driver", "550.54.15", status=0)
    assert installed(venv) == {"pool_cu12-1.0", "libpool_cu12-1.0"}
    cudaup("undo", "--yes", status=0)
    assert installed(venv) == {"pool_cu13-1.0", "libpool_cu13-1.0"}
