"""Packages that are built from their source: the real uv, and a backend in a compiler's place."""

import shutil
import subprocess

import pytest
from support.releases import RTX_3090, RTX_5090, paste, pure, read_lock, versions
from support.sources import EXTENSION, Source
from support.staged import H100 as STAGED_H100
from support.staged import Staged
from support.wheels import (
    H100,
    QUICK,
    TAGS,
    contents,
    dead_address,
    installed,
    on_linux,
    quick_venv,
    torch_wheel,
    wheel,
)

pytest_plugins = ["support.store_fixtures"]
pytestmark = [on_linux, pytest.mark.usefixtures("uv")]

PASCAL = ("--gpu", "GTX 1080 Ti", "--driver", "550.144.03")


@pytest.fixture
def machine(cudaup, indexes, site, tmp_path):
    """It has gcc and no toolkit, and NVIDIA's site has the one of PyPI's torch."""
    staged = Staged(tmp_path).with_gpu(STAGED_H100).with_driver().with_gcc("11.4.0")
    path = f"{staged.env['PATH']}:{cudaup.env['PATH']}"
    cudaup.env.update(staged.env, PATH=path, CUDAUP_NVIDIA_URL=site.add_toolkit("12.6.3").url)
    return staged


@pytest.fixture
def source(tmp_path, machine):
    return lambda **options: Source(tmp_path / "calls", **options)


def summaries(answer):
    return [step["summary"] for step in answer["steps"]]


@pytest.mark.parametrize("line", ["kernels", "./folder", "-e ./folder", "./kernels-1.0.tar.gz"])
def test_an_extension_is_compiled_after_torch_and_only_once(cudaup, indexes, source, line):
    package = source(requires=["einops"])
    if line == "kernels":
        indexes.on_pypi(package.archive)
    elif line.endswith(".gz"):
        (cudaup.cwd / line).write_bytes(package.archive[1])
    else:
        package.write(cudaup.cwd / "folder")
    if line.startswith("-e"):
        (cudaup.cwd / "folder/setup.py").write_text("import torch")
    (cudaup.cwd / "r.txt").write_text(line)
    request = ("-r", "r.txt", *H100)
    planned = summaries(cudaup.json("plan", *request, status=0))
    assert "from its source" in planned[-1] and package.calls == []

    cudaup("install", *request, *QUICK, status=0)
    venv = cudaup.cwd / ".venv"
    assert installed(venv) == {"kernels-1.0", "torch-2.7.1", "einops-0.8", "filelock-3.0"}
    assert package.calls[0]["sees"]["torch"] == "2.7.1"
    before = contents(venv)
    assert cudaup.json("install", *request, *QUICK, status=0)["steps"] == []
    assert contents(venv) == before

    cudaup("undo", "--yes", status=0)
    assert not venv.exists()
    assert "from its source" not in cudaup("install", *request, *QUICK, status=0).stdout
    assert "kernels-1.0" in installed(venv) and len(package.calls) == 1


def test_the_build_gets_torchs_toolkit_and_just_this_gpu(cudaup, indexes, source):
    package = source(targets="sm_86")
    indexes.on_pypi(package.archive)
    stale = {"TORCH_CUDA_ARCH_LIST": "7.0", "CUDA_HOME": "/nowhere"}
    answer = cudaup("install", "kernels", *RTX_3090, *QUICK, env=stale, status=0)
    assert answer.stdout.index("Install CUDA 12.6") < answer.stdout.index("Compile kernels 1.0")
    call = package.calls[0]
    toolkit = f"{cudaup.env['CUDAUP_HOME']}/store/cuda-12.6"
    assert (call["nvcc"], call["variables"]["CUDA_HOME"]) == (f"{toolkit}/bin/nvcc", toolkit)
    assert call["variables"]["TORCH_CUDA_ARCH_LIST"] == "8.6"
    assert call["variables"]["FORCE_CUDA"] == "1" and int(call["variables"]["MAX_JOBS"]) >= 1
    locked = {p["name"]: p for p in read_lock(cudaup)["solutions"][0]["packages"]}
    assert locked["kernels"]["file"] == "kernels-1.0.tar.gz"

    shutil.rmtree(cudaup.cwd / ".venv")
    cudaup("install", "--locked", *RTX_3090, *QUICK, status=0)
    assert "kernels-1.0" in installed(cudaup.cwd / ".venv")


@pytest.mark.parametrize(
    "version, used", [("12.4.131", True), ("12.9.41", False), ("13.0.88", False)]
)
def test_the_machines_toolkit_is_used_if_it_suits_torch(
    cudaup, indexes, machine, source, version, used
):
    machine.with_toolkit(version)
    indexes.on_pypi(source().archive)
    planned = summaries(cudaup.json("plan", "kernels", *H100, status=0))
    assert any("Install CUDA 12.6" in line for line in planned) != used


def test_conda_forge_stands_in_for_nvidias_site(cudaup, indexes, source):
    indexes.on_pypi(source().archive)
    env = {"CUDAUP_NVIDIA_URL": dead_address()}
    assert "cuda-version=12.6" in cudaup("plan", "kernels", *H100, env=env, status=0).stdout
    env["CUDAUP_SOURCE"] = "nvidia"
    answer = cudaup.json("install", "kernels", *H100, *QUICK, env=env, status=1)
    assert "compiled with CUDA 12.6" in answer["conflicts"][0]


@pytest.mark.parametrize(
    "fault, said",
    [
        ({"targets": None}, "holds no GPU code"),
        ({"targets": "sm_70"}, "not for sm_90"),
        ({"failure": "k.cu(3): error: identifier is undefined"}, "identifier is undefined"),
    ],
)
def test_a_bad_build_fails_and_leaves_only_its_log(cudaup, indexes, source, tmp_path, fault, said):
    indexes.on_pypi(source(**fault).archive)
    error = cudaup("install", "kernels", *H100, *QUICK, status=1).stderr
    [log] = (tmp_path / "cudaup/cache/builds").iterdir()
    assert said in error and str(log) in error and "nvcc k.cu" in log.read_text()
    assert list(cudaup.cwd.iterdir()) == []
    cudaup("clean", "--yes", status=0)
    assert not log.exists()


def test_an_edit_or_another_gpu_builds_again(cudaup, source):
    package = source(targets="sm_86 sm_90")
    folder = package.write(cudaup.cwd / "folder")
    (cudaup.cwd / "r.txt").write_text("./folder")
    cudaup("install", "-r", "r.txt", *H100, *QUICK, status=0)
    (folder / "notes.md").write_text("no source")
    cudaup("install", "-r", "r.txt", *H100, *QUICK, status=0)
    assert len(package.calls) == 1
    (folder / "k.cu").write_text("// edited")
    assert "as it was built" in cudaup("install", "-r", "r.txt", *H100, *QUICK, status=0).stdout
    cudaup("install", "-r", "r.txt", *RTX_3090, *QUICK, status=0)
    lists = [call["variables"]["TORCH_CUDA_ARCH_LIST"] for call in package.calls]
    assert lists == ["9.0", "9.0", "8.6"]
    cudaup("clean", "--yes", status=0)
    assert cudaup.json("install", "-r", "r.txt", *RTX_3090, *QUICK, status=0)["steps"] == []


def test_a_repository_is_read_before_the_question(cudaup, source, tmp_path):
    git = shutil.which("git") or pytest.skip("git is not installed")
    package = source()
    (tmp_path / "repository").mkdir()
    package.write(tmp_path / "repository/ext")
    for command in ("init -q -b trunk", "add .", "-c user.name=a -c user.email=a@b commit -qm a"):
        subprocess.run([git, *command.split()], cwd=tmp_path / "repository", check=True)
    cudaup.env["PATH"] += ":/usr/bin:/bin"
    line = f"git+file://{tmp_path}/repository@trunk#subdirectory=ext"
    assert "Compile" in summaries(cudaup.json("plan", line, *H100, status=0))[-1]
    assert package.calls == []
    cudaup("install", line, *H100, *QUICK, status=0)
    assert {"kernels-1.0", "torch-2.7.1"} <= installed(cudaup.cwd / ".venv")
    commit = (tmp_path / "repository/.git/refs/heads/trunk").read_text().strip()
    assert commit in str(read_lock(cudaup))


@pytest.mark.parametrize(
    "line", ["kernels==1.0 --hash=sha256:" + "0" * 64, "--require-hashes\nkernels==1.0"]
)
def test_a_source_without_the_right_hash_is_not_run(cudaup, indexes, source, line):
    package = source(script="")
    indexes.on_pypi(package.archive)
    (cudaup.cwd / "r.txt").write_text(line)
    assert cudaup("install", "-r", "r.txt", *H100, *QUICK).returncode != 0
    assert package.calls == []


def test_a_gpu_that_is_too_old_is_named_before_any_build(cudaup, indexes, source):
    package = source(name="flash_attn")
    indexes.on_pypi(package.archive)
    answer = cudaup.json("install", "flash-attn", *PASCAL, *QUICK, status=1)
    assert "sm_80 or newer" in str(answer["conflicts"]) and package.calls == []


def test_torch_is_one_whose_headers_take_the_scripts_standard(cudaup, indexes, source):
    indexes.on_pypi(torch_wheel("2.14.0", "cu130", labelled=False))
    indexes.on_pypi(source(script=EXTENSION + "flags = ['-std=c++17']").archive)
    assert versions(cudaup.json("plan", "kernels", *H100, status=0))["torch"] == "2.7.1"


@pytest.mark.parametrize("default, compiles", [("'0'", False), ("'1'", True)])
def test_kernels_that_are_off_by_default_take_no_toolkit(
    cudaup, indexes, source, default, compiles
):
    script = EXTENSION + f"if os.getenv('KERNELS_WITH_OPS', {default}) == '1': pass"
    indexes.on_pypi(source(script=script).archive)
    assert ("Install CUDA" in cudaup("plan", "kernels", *H100, status=0).stdout) == compiles


def test_pygs_extension_is_compiled_where_its_page_has_no_wheel(cudaup, indexes, source):
    indexes.on_pypi(source(name="torch_scatter").archive)
    assert "Compile" not in cudaup("plan", "torch-scatter", *H100, status=0).stdout
    env = {"CUDAUP_PYG_URL": dead_address()}
    indexes.on_pypi(torch_wheel("2.16.0", "cu132", labelled=False))
    cudaup("install", "torch-scatter", *H100, *QUICK, env=env, status=0)
    assert {"torch_scatter-1.0", "torch-2.7.1"} <= installed(cudaup.cwd / ".venv")
    assert cudaup.json("install", "torch-scatter", *H100, *QUICK, env=env, status=0)["steps"] == []


def test_an_old_package_is_built_with_the_tools_and_numpy_of_its_date(cudaup, indexes, source):
    for tool in ("builder", "numpy"):
        indexes.on_pypi(pure(tool, "1.26"), "2019-06-01")
        indexes.on_pypi(pure(tool, "2.1"), "2026-06-01")
    package = source(name="aged", script="import numpy", tools=["builder"], targets=None)
    indexes.on_pypi(package.archive, "2019-07-01")
    cudaup("install", "aged", *RTX_5090, *QUICK, status=0)
    assert (package.calls[0]["sees"]["builder"], package.calls[0]["sees"]["numpy"]) == ("1.26",) * 2
    assert installed(cudaup.cwd / ".venv") == {"aged-1.0", "numpy-1.26"}


def test_a_source_that_a_built_one_needs_is_built_too(cudaup, indexes, source, installer):
    quick_venv(cudaup.cwd / ".venv")
    indexes.on_pypi(source(name="outer", script="", requires=["inner"]).archive)
    indexes.on_pypi(source(name="inner", script="", requires=["filelock"]).archive)
    shown = cudaup("install", "outer", "--via", installer, *H100, *QUICK, status=0).stdout
    assert shown.count("Install outer") == 1
    locked = {one["name"]: one for one in read_lock(cudaup)["solutions"][0]["packages"]}
    assert "outer-1.0.tar.gz" in str(locked["outer"])
    assert installed(cudaup.cwd / ".venv") == {"outer-1.0", "inner-1.0", "filelock-3.0"}


def test_a_plan_from_the_catalog_shows_the_build_too(cudaup, source):
    source(script=EXTENSION + "import setuptools").write(cudaup.cwd / "folder")
    (cudaup.cwd / "r.txt").write_text("torch==1.13.1\n./folder")
    planned = summaries(cudaup.json("plan", "-r", "r.txt", "--offline", *RTX_3090, status=0))
    assert planned[-2:] == ["Install CUDA 11.7.1", "Compile folder from its source"]


@pytest.mark.parametrize("relax", [(), ("--relax",)])
def test_a_pinned_source_that_does_not_build_moves_to_a_wheel(cudaup, indexes, source, relax):
    indexes.on_pypi(source(name="video", script="", targets=None, failure="no libav").archive)
    indexes.on_pypi(wheel("video", "2.0", TAGS))
    for version in ("1.0", "2.0"):
        indexes.on_pypi(pure("speech", version, [f"video=={version}"]))
    (cudaup.cwd / "requirements.txt").write_text("speech==1.0")
    result = cudaup("install", ".", *H100, *QUICK, *relax, status=0 if relax else 1)
    assert "no libav" in result.stderr
    if not relax:
        assert not (cudaup.cwd / ".venv").exists()
        [way_out] = [line for line in result.stdout.splitlines() if "--relax" in line]
        assert paste(cudaup, way_out) == 0
    assert installed(cudaup.cwd / ".venv") == {"speech-2.0", "video-2.0"}
    cudaup("undo", "--yes", status=0)
    assert not (cudaup.cwd / ".venv").exists()


@pytest.fixture
def extension(cudaup, indexes, site, source):
    """Publishes its releases of 2023, of the time of torch 2.7.1, and of long after."""

    def publish(name, dated=True):
        cudaup.env["CUDAUP_NVIDIA_URL"] = site.add_toolkit("12.8.1").url
        cudaup.env["CUDAUP_PYG_URL"] = dead_address()
        indexes.on_pypi(torch_wheel("2.0.1", "cu117", labelled=False), "2023-05-08")
        for version, date in (("1.0", "2023-01-01"), ("2.0", "2025-06-10"), ("3.0", "2026-06-01")):
            failure = "Unsupported gpu architecture 'sm_35'" if version == "1.0" else None
            package = source(name=name, version=version, targets="sm_90 sm_120", failure=failure)
            indexes.on_pypi(package.archive, date if dated else None)
        return package

    return publish


@pytest.mark.parametrize("name", ["kernels", "torch_scatter"])
@pytest.mark.parametrize("dated, moved_to", [(True, "2.0"), (False, "3.0")])
def test_a_pinned_extension_moves_with_its_torch(cudaup, extension, name, dated, moved_to):
    package = extension(name, dated)
    (cudaup.cwd / "requirements.txt").write_text(f"torch==2.0.1\n{name}==1.0")
    way_out = cudaup.json("install", ".", *RTX_5090, *QUICK, status=1)["conflicts"][-1]
    assert f"==1.0 → {moved_to}" in way_out
    assert paste(cudaup, way_out) == 0
    assert {f"{name}-{moved_to}", "torch-2.7.1+cu128"} <= installed(cudaup.cwd / ".venv")
    assert cudaup.json("install", ".", *RTX_5090, *QUICK, "--relax", status=0)["steps"] == []
    assert len(package.calls) == 1


def test_an_extension_that_the_date_chose_moves_with_its_torch(cudaup, extension):
    extension("kernels")
    (cudaup.cwd / "requirements.txt").write_text("torch\nkernels")
    answer = cudaup.json("plan", ".", *RTX_5090, "--as-of", "2023-06-01", status=0)
    assert versions(answer)["kernels"] == "2.0"


def test_a_pinned_extension_stays_with_the_projects_own_torch(cudaup, indexes, extension):
    extension("kernels")
    indexes.on_pypi(pure("helper", "1.0", ["filelock<3"]))
    indexes.on_pypi(pure("helper", "2.0"))
    (cudaup.cwd / "requirements.txt").write_text("torch==2.7.1\nkernels==1.0\nhelper==1.0")
    chosen = versions(cudaup.json("plan", ".", *H100, "--relax", status=0))
    assert (chosen["helper"], chosen["kernels"]) == ("2.0", "1.0")


def test_an_old_extension_that_fails_with_an_open_torch_has_a_way_out(cudaup, extension):
    extension("kernels")
    (cudaup.cwd / "requirements.txt").write_text("torch\nkernels==1.0")
    result = cudaup("install", ".", *RTX_5090, *QUICK, status=1)
    assert "sm_35" in result.stderr and not (cudaup.cwd / ".venv").exists()
    [way_out] = [line for line in result.stdout.splitlines() if "--relax" in line]
    assert paste(cudaup, way_out) == 0
    assert "kernels-2.0" in installed(cudaup.cwd / ".venv")
