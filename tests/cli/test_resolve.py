"""Any package: the real uv resolves on loopback indexes, and cudaup judges each wheel."""

import hashlib
import io
import itertools
import subprocess
import zipfile

import pytest
from support.elf import elf, fatbin
from support.releases import (
    RTX_3090,
    RTX_5090,
    V100,
    gpu_wheel,
    paste,
    pure,
    source_archive,
    versions,
)
from support.wheels import (
    H100,
    QUICK,
    TAGS,
    dead_address,
    installed,
    on_linux,
    quick_venv,
    torch_wheel,
    wheel,
)

pytestmark = [on_linux, pytest.mark.usefixtures("uv")]


def test_the_other_packages_choose_torch(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    indexes.on_pypi(pure("engine", "0.2", ["torch>=2"]))
    for minor in range(3, 13):
        indexes.on_pypi(pure("engine", f"0.{minor}", ["torch==2.7.1"]))
    chosen = versions(cudaup.json("plan", "torch", "engine", *H100, status=0))
    assert (chosen["engine"], chosen["torch"]) == ("0.12", "2.7.1")


def test_a_plan_of_many_packages_shows_few_and_their_true_size(cudaup, indexes):
    parts = [pure(f"part{number}", "1.0") for number in range(40)]
    files = [*parts, pure("whole", "1.0", [f"part{number}" for number in range(40)])]
    for file in files:
        indexes.on_pypi(file)  # the pages give no sizes
    answer = cudaup.json("plan", "whole", *H100, status=0)
    assert answer["download_bytes"] == sum(len(data) for *_, data in files)
    shown = cudaup("plan", "whole", *H100, status=0).stdout.split("\n\n")[0]
    assert "part" not in shown and "install: 41, which come to" in shown and "about" not in shown


@pytest.mark.parametrize(
    "machine, build", [(H100, "2.7.1"), (RTX_5090, "2.7.1+cu128"), (("--gpu", "none"), "2.7.1+cpu")]
)
def test_a_torch_that_comes_as_a_dependency_suits_the_gpu(cudaup, indexes, machine, build):
    cudaup("install", "einops", *machine, *QUICK, status=0)
    assert f"torch-{build}" in installed(cudaup.cwd / ".venv")


@pytest.mark.parametrize("machine, release", [(H100, "20.0"), (RTX_3090, "14.0"), (V100, "6.0")])
def test_steps_back_to_the_newest_release_that_runs(cudaup, indexes, machine, release):
    for major in range(1, 21):
        targets = "sm_80 sm_90" + (" sm_70" if major <= 6 else "")
        indexes.on_pypi(gpu_wheel("kernels", f"{major}.0", 13 if major > 14 else 12, targets))
    answer = cudaup.json("plan", "kernels", *machine, status=0)
    assert versions(answer) == {"kernels": release}
    assert ("kernels 20.0" in str(answer["notes"])) == (release != "20.0")
    assert len({path for path in indexes.requests if path.endswith(".whl")}) <= 20


def test_a_package_with_no_release_for_the_gpu_is_refused_before_any_change(cudaup, indexes):
    indexes.on_pypi(gpu_wheel("kernels", "1.0", 12, "sm_70 sm_80"))
    indexes.on_pypi(pure("wrapper", "1.0", ["kernels"]))
    answer = cudaup.json("install", "wrapper", *RTX_5090, *QUICK, status=1)
    assert "kernels 1.0" in answer["conflicts"][0] and list(cudaup.cwd.iterdir()) == []


def test_kernels_for_newer_gpus_that_a_gpu_package_brings_do_not_stop_it(cudaup, indexes):
    indexes.on_pypi(gpu_wheel("hopper", "1.0", 12, "sm_90"))
    indexes.on_pypi(gpu_wheel("engine", "1.0", 12, "sm_80 sm_90", ["hopper"]))
    answer = cudaup.json("install", "engine", *RTX_3090, *QUICK, status=0)
    assert "hopper" in str(answer["notes"])


@pytest.mark.parametrize(
    "request_, on_gpu",
    [
        ("torch landmarks", False),
        ("torch wrapper", False),
        ("torch landmarks jax", True),
        ("torch landmarks layers", True),
        ("torch landmarks kernels", True),
        ("torch landmarks jax-cuda12-plugin", True),
        ("torch fft-jax", True),
        ("landmarks", True),
    ],
)
def test_a_second_framework_that_only_compiled_code_needs(cudaup, indexes, request_, on_gpu):
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    indexes.on_pypi(pure("jax", "0.6.2", ['jax-cuda12-plugin; extra == "cuda12"']))
    indexes.on_pypi(pure("jax_cuda12_plugin", "0.6.2"))
    for name in ("landmarks", "fft_jax"):
        indexes.on_pypi(wheel(name, "1.0", TAGS, ["jax"], {f"{name}/core.so": elf()}))
    indexes.on_pypi(gpu_wheel("kernels", "1.0", 12, "sm_80", ["jax"]))
    indexes.on_pypi(pure("wrapper", "1.0", ["landmarks"]))
    indexes.on_pypi(pure("layers", "1.0", ["jax"]))
    answer = cudaup.json("plan", *request_.split(), *RTX_3090, status=0)
    assert ("jax-cuda12-plugin" in versions(answer)) == on_gpu
    assert ("left on the CPU" in str(answer["notes"])) != on_gpu
    if not on_gpu:
        cudaup("install", *request_.split(), *RTX_3090, *QUICK, status=0)
        assert cudaup.json("plan", *request_.split(), *RTX_3090, status=0)["steps"] == []
        assert "came with another package" in cudaup("verify").stdout
        assert "came with another package" not in cudaup("verify", "jax").stdout


def test_beside_another_framework_one_that_the_catalog_lacks_gives_way(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    for release in ("0.6.2", "9.0"):
        indexes.on_pypi(pure("jax", release, ['filelock; extra == "cuda12"']))
    for specs, release in (("jax", "9.0"), ("torch jax", "0.6.2"), ("torch jax>1", "9.0")):
        assert versions(cudaup.json("plan", *specs.split(), *RTX_3090, status=0))["jax"] == release


@pytest.mark.parametrize("machine, status", [(RTX_3090, 1), (V100, 0)])
def test_a_tensorflow_whose_toolkit_is_older_than_the_gpu(cudaup, indexes, machine, status):
    indexes.on_pypi(gpu_wheel("tensorflow", "2.3.0", 10, "sm_70 compute_70"))
    answer = cudaup.json("plan", "tensorflow==2.3.0", *machine, status=status)
    assert ("2.4" in str(answer["conflicts"])) == (status == 1)


@pytest.mark.parametrize(
    "spec, torch", [("torch", "2.11.0"), ("torch==2.8.0", "2.8.0"), ("engine", "2.8.0")]
)
def test_torch_does_not_fall_back_to_an_older_cuda(cudaup, indexes, spec, torch):
    for release in ("13.0", "13.5"):
        indexes.on_pypi(pure("nvidia_cublas", release))
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    indexes.on_pypi(torch_wheel("2.11.0", "cu130", False, requires=["nvidia-cublas==13.0"]))
    indexes.on_pypi(pure("engine", "1.0", ["torch"]))
    indexes.on_pypi(pure("engine", "2.0", ["torch==2.8.0"]))
    assert versions(cudaup.json("plan", "nvidia-cublas", spec, *H100, status=0))["torch"] == torch


def test_an_extension_and_torch_get_one_cuda(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.11.0", "cu130", labelled=False))
    indexes.on_pytorch("cu128", torch_wheel("2.11.0", "cu128"))
    linked = {"needed": ["libtorch_cpu.so"], "uses": ["aoti_torch_get_size"]}
    indexes.on_pypi(gpu_wheel("attention", "1.0", 12, "sm_90", ["torch"], **linked))
    assert versions(cudaup.json("plan", "attention", *H100, status=0))["torch"] == "2.11.0+cu128"


def test_an_extension_gets_no_torch_that_is_later_than_itself(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    linked = {"needed": ["libc10.so"], "uses": ["_ZN3c106detail14torchCheckFailEPKcS2_jS2_"]}
    indexes.on_pypi(gpu_wheel("attention", "1.0", 12, "sm_90", ["torch"], **linked), "2025-06-10")
    assert versions(cudaup.json("plan", "attention", *H100, status=0))["torch"] == "2.7.1"


@pytest.mark.parametrize("machine, name", [(H100, "cupy-cuda13x"), (RTX_3090, "cupy-cuda12x")])
def test_a_name_gets_the_distribution_for_the_driver(cudaup, indexes, machine, name):
    for major in (12, 13):
        indexes.on_pypi(pure(f"cupy_cuda{major}x", "14.0"))
    assert versions(cudaup.json("plan", "cupy", *machine, status=0)) == {name: "14.0"}


def test_a_name_whose_newest_distribution_is_left_hollow_gets_the_one_before(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    indexes.on_pypi(torch_wheel("99.0", "cu130", labelled=False))
    indexes.on_pypi(pure("cuml_cu13", "0.1"))
    indexes.on_pypi(pure("cuml_cu13", "26.0", ["torch>90"]))
    indexes.on_pypi(pure("cuml_cu12", "26.0", ["torch"]))
    assert versions(cudaup.json("plan", "cuml", *H100, status=0))["cuml-cu12"] == "26.0"


def test_nvidias_wheels_are_held_to_the_drivers_cuda(cudaup, indexes):
    indexes.on_pypi(pure("nvidia_cublas", "13.1"))
    indexes.on_pypi(pure("nvidia_cublas_cu12", "12.8"))
    indexes.on_pypi(pure("solver", "2.0", ["nvidia-cublas"]))
    indexes.on_pypi(pure("solver", "1.0", ["nvidia-cublas-cu12"]))
    assert versions(cudaup.json("plan", "solver", *RTX_3090, status=0))["solver"] == "1.0"


def test_a_library_that_a_package_does_not_declare_is_installed_and_found(cudaup, indexes):
    cublas = {"nvidia/cublas/lib/libcublas.so.12": elf(soname="libcublas.so.12")}
    indexes.on_pypi(wheel("nvidia_cublas_cu12", "12.8", TAGS, files=cublas))
    indexes.on_pypi(gpu_wheel("kernels", "1.0", 12, "sm_90", needed=["libcublas.so.12"]))
    cudaup("install", "kernels", *H100, *QUICK, status=0)
    venv = cudaup.cwd / ".venv"
    load = "import ctypes, kernels; ctypes.CDLL(kernels.__path__[0] + '/libkernels.so')"
    subprocess.run([venv / "bin/python", "-c", load], check=True, env={})


def test_a_library_that_is_opened_by_its_bare_name_is_found(cudaup, indexes, tmp_path):
    source = "int cudnnGetVersion(void) { return 8906; }"
    compiler = [
        "cc",
        "-shared",
        "-Wl,-soname,libcudnn.so.8,-rpath,$ORIGIN",
        "-xc",
        "-",
        "-o",
        tmp_path / "cudnn",
    ]
    subprocess.run(compiler, input=source, text=True, check=True)
    cudnn = {"nvidia/cudnn/lib/libcudnn.so.8": (tmp_path / "cudnn").read_bytes()}
    for part in itertools.product(("ops", "cnn", "adv"), ("infer", "train")):
        soname = "libcudnn_{}_{}.so.8".format(*part)
        cudnn[f"nvidia/cudnn/lib/{soname}"] = elf(soname=soname)
    indexes.on_pypi(wheel("nvidia_cudnn_cu11", "8.9", TAGS, files=cudnn))
    for name, major in dict(cublas=11, curand=10, cusolver=11, cusparse=11, cufft=10).items():
        soname = f"lib{name}.so.{major}"
        files = {f"nvidia/{name}/lib/{soname}": elf(soname=soname)}
        indexes.on_pypi(wheel(f"nvidia_{name}_cu11", f"{major}.0", TAGS, files=files))
    kernels = elf(sections={".nv_fatbin": fatbin("sm_86")})
    files = {"paddle/__init__.py": "", "paddle/libphi.so": kernels}
    indexes.on_pypi(wheel("paddlepaddle_gpu", "2.6.2", TAGS, files=files))
    makers = {"CUDAUP_MAKERS_URL": dead_address()}
    cudaup("install", "paddlepaddle-gpu", *RTX_3090, *QUICK, env=makers, status=0)
    code = "import paddle, ctypes; assert ctypes.CDLL('libcudnn.so').cudnnGetVersion() == 8906"
    subprocess.run([cudaup.cwd / ".venv/bin/python", "-c", code], check=True, env={})


def test_of_two_distributions_with_the_same_files_the_one_asked_for_stays(cudaup, indexes):
    indexes.on_pypi(wheel("onnxruntime", "1.20"))
    indexes.on_pypi(wheel("onnxruntime_gpu", "1.20", files={"onnxruntime/__init__.py": "GPU = 1"}))
    indexes.on_pypi(pure("listener", "1.0", ["onnxruntime"]))
    cudaup("install", "listener", *H100, *QUICK, status=0)
    cudaup("install", "listener", "onnxruntime-gpu", *H100, *QUICK, status=0)
    assert installed(cudaup.cwd / ".venv") == {"listener-1.0", "onnxruntime_gpu-1.20"}


def test_an_installed_gpu_build_serves_what_asks_for_the_cpu_build(cudaup, indexes):
    files = {
        "onnxruntime/__init__.py": "",
        "onnxruntime/capi/onnxruntime_pybind11_state.so": elf(),
        "onnxruntime/capi/libonnxruntime_providers_cuda.so": elf(
            needed=["libcudart.so.12"],
            runpath="$ORIGIN",
            sections={".nv_fatbin": fatbin("sm_90", version=(8, 0))},
        ),
        "onnxruntime/capi/libcudart.so.12": elf(soname="libcudart.so.12"),
    }
    indexes.on_pypi(wheel("onnxruntime", "1.20"))
    indexes.on_pypi(wheel("onnxruntime_gpu", "1.20", TAGS, files=files))
    indexes.on_pypi(pure("listener", "1.0", ["onnxruntime"]))
    for name in ("onnxruntime-gpu", "listener", "listener"):
        cudaup("install", name, *H100, *QUICK, status=0)
    assert installed(cudaup.cwd / ".venv") == {"onnxruntime_gpu-1.20", "listener-1.0"}


def test_a_placeholder_is_no_answer(cudaup, indexes):
    indexes.on_pypi(pure("frames", "0.0.0"))
    indexes.on_pypi(pure("frames", "26.0", ["filelock<3"]))
    cudaup("plan", "filelock==3.0", "frames", *H100, status=1)


def test_out_of_reach_of_pytorchs_site_the_indexs_best_build_is_taken(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.14.0", "cu130", labelled=False))
    dead = {"CUDAUP_TORCH_URL": dead_address()}
    answer = cudaup.json("install", "torch", *RTX_3090, *QUICK, env=dead, status=0)
    assert versions(answer)["torch"] == "2.7.1" and "your own index" in str(answer["notes"])


def test_a_site_that_has_all_that_would_run_is_the_only_reason_given(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.16.0", "cpu", labelled=False, tags="py3-none-win_amd64"))
    indexes.on_pypi(pure("segmenter", "1.0", ["torch"]))
    dead = {"CUDAUP_TORCH_URL": dead_address()}
    answer = cudaup.json("plan", "segmenter", "--os", "windows", *RTX_3090, env=dead, status=1)
    [conflict] = answer["conflicts"]
    assert "could not be read" in conflict


def test_a_pin_for_a_later_cuda_than_the_rest_is_named(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.16.0", "cu132", False, requires=["nvidia-nccl-cu13"]))
    for major in (12, 13):
        indexes.on_pypi(pure(f"nvidia_nccl_cu{major}", "2.28"))
    indexes.on_pypi(pure("trees", "1.0", ["nvidia-nccl-cu12"]))
    answer = cudaup.json("plan", "torch==2.16.0", "trees", *H100, status=1)
    assert "torch==2.16.0 has no build for CUDA 12" in str(answer["conflicts"])


def test_a_cpu_index_among_the_extras_does_not_choose_the_build(cudaup, indexes, installer):
    venv = quick_venv(cudaup.cwd / ".venv")
    extra = {"PIP_EXTRA_INDEX_URL": f"{indexes.url}/whl/cpu"}
    cudaup("install", "torch@2.7", "--via", installer, *H100, *QUICK, env=extra, status=0)
    assert "torch-2.7.1" in installed(venv)


def test_a_pasted_pip_line(cudaup, indexes):
    indexes.on_private(pure("inhouse", "1.0rc1", ["einops>=0.8"]))
    line = f"pip install -U --pre --no-cache-dir inhouse --extra-index-url {indexes.url}/private"
    cudaup("install", *line.split(), *H100, *QUICK, status=0)
    assert {"inhouse-1.0rc1", "einops-0.8"} <= installed(cudaup.cwd / ".venv")


@pytest.mark.parametrize(
    "line", ["torch>=v2.1", "torch!=2.6.0-rc1", "torch; platform_release != '1'", "Torch [x] (>2)"]
)
def test_any_requirement_that_pip_takes(cudaup, indexes, line):
    assert versions(cudaup.json("plan", line, *RTX_5090, status=0))["torch"] == "2.7.1+cu128"


def test_the_files_index_beats_pips(cudaup, indexes):
    indexes.on_pypi(pure("acme", "1.0", code="public"))
    indexes.on_private(pure("acme", "1.0", code="private"))
    (cudaup.cwd / "r.txt").write_text(f"-i {indexes.url}/private --trusted-host x.test\nacme\n")
    cudaup("install", "-r", "r.txt", *H100, *QUICK, status=0)
    assert next(cudaup.cwd.rglob("acme/__init__.py")).read_text() == "private"


def test_add_ons_are_chosen_for_a_torch_that_is_named_by_its_file(cudaup, indexes):
    name, data = torch_wheel("2.7.1", "cu118")
    (cudaup.cwd / name).write_bytes(data)
    cudaup("install", f"./{name}", "torch-scatter", *H100, *QUICK, status=0)
    assert {"torch-2.7.1+cu118", "torch_scatter-2.1.2+pt27cu118"} <= installed(cudaup.cwd / ".venv")
    assert name not in indexes.fetched()


def test_the_rebuild_with_the_highest_tag_is_installed_and_locked(cudaup, indexes):
    for build in (1, 10, 2):
        _, data = pure("rebuilt", "1.0", code=f"BUILD = {build}")
        indexes.on_pypi((f"rebuilt-1.0-{build}-py3-none-any.whl", data))
    cudaup("install", "rebuilt", *H100, *QUICK, status=0)
    assert next(cudaup.cwd.rglob("rebuilt/__init__.py")).read_text() == "BUILD = 10"
    data = indexes.files["/packages/rebuilt-1.0-10-py3-none-any.whl"]
    assert hashlib.sha256(data).hexdigest() in (cudaup.cwd / "cudaup.lock").read_text()


def test_a_page_with_no_hashes_still_gives_a_lock_with_one(cudaup, indexes):
    built = pure("plain", "1.0")
    indexes.on_pypi(built, hashed=False)
    cudaup("install", "plain", *H100, *QUICK, status=0)
    assert hashlib.sha256(built[1]).hexdigest() in (cudaup.cwd / "cudaup.lock").read_text()


@pytest.mark.parametrize("flags", [(), ("--offline",), ("--via", "pip")])
@pytest.mark.parametrize("honest", [True, False])
def test_a_files_hash_is_checked(cudaup, indexes, flags, honest):
    venv = quick_venv(cudaup.cwd / ".venv")
    digest = hashlib.sha256(wheel("filelock", "3.0")[1] if honest else b"").hexdigest()
    (cudaup.cwd / "r.txt").write_text(f"filelock==3.0 \\\n  --hash=sha256:{digest}\n")
    cudaup("install", "-r", "r.txt", *flags, *H100, *QUICK, status=0 if honest else 1)
    assert bool(installed(venv)) == honest


def test_the_way_out_of_an_old_pin_works_when_pasted(cudaup, indexes):
    indexes.on_pypi(torch_wheel("2.4.1", "cu121", labelled=False))
    indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))
    (cudaup.cwd / "r.txt").write_text("torch==2.4.1\neinops==0.8\n")
    answer = cudaup.json("install", "-r", "r.txt", *RTX_5090, *QUICK, status=1)
    assert "sm_120" in answer["conflicts"][0]
    assert paste(cudaup, answer["conflicts"][-1]) == 0
    assert {"torch-2.7.1+cu128", "einops-0.8"} <= installed(cudaup.cwd / ".venv")
    assert (cudaup.cwd / "r.txt").read_text() == "torch==2.4.1\neinops==0.8\n"


def test_a_spec_beats_a_files_line(cudaup, indexes):
    (cudaup.cwd / "r.txt").write_text("torch==2.4.1\ntriton==3.0.0\n")
    answer = cudaup.json("plan", "-r", "r.txt", "torch==2.7.1+cu128", *RTX_5090, status=0)
    assert versions(answer) == {"filelock": "3.0", "torch": "2.7.1+cu128"}


def test_another_python_is_taken_where_only_that_has_the_wheel(cudaup, indexes):
    indexes.on_pypi(wheel("aged", "1.0", "cp38-cp38-linux_x86_64"))
    indexes.on_pypi(source_archive("aged", "1.0", cudaup.cwd / "ran")[0])
    assert cudaup.json("plan", "aged==1.0", *H100, status=0)["python"] == "3.8"


class TestAStrangersCode:
    def plant(self, cudaup, indexes):
        marker = cudaup.home / "ran"
        archive, files = source_archive("built", "1.0", marker, ["filelock"])
        indexes.on_pypi(archive)
        for name, text in files.items():
            (cudaup.cwd / "folder").mkdir(exist_ok=True)
            (cudaup.cwd / "folder" / name).write_text(text)
        return marker

    @pytest.mark.parametrize("line", ["built", "./folder", "-e ./folder"])
    def test_runs_only_after_the_question(self, cudaup, indexes, line):
        marker = self.plant(cudaup, indexes)
        (cudaup.cwd / "r.txt").write_text(line)
        assert "Not seen" in cudaup("plan", "-r", "r.txt", *H100, status=0).stdout
        cudaup("install", "-r", "r.txt", *H100, status=2)
        assert not marker.exists()
        cudaup("install", "-r", "r.txt", *H100, *QUICK, status=0)
        assert installed(cudaup.cwd / ".venv") == {"built-1.0", "filelock-3.0"}
        cudaup("undo", "--yes", status=0)
        assert not (cudaup.cwd / ".venv").exists()

    def test_is_not_let_in_by_the_folders_uv_settings(self, cudaup, indexes):
        marker = self.plant(cudaup, indexes)
        (cudaup.cwd / "uv.toml").write_text('[extra-build-variables]\nbuilt = {PYTHONHOME = ""}\n')
        cudaup("plan", "built", *H100)
        assert not marker.exists()

    def test_is_not_run_as_the_folders_python(self, cudaup, indexes):
        python = quick_venv(cudaup.cwd / ".venv") / "bin/python"
        python.unlink()
        python.write_text(f"#!/bin/sh\n: > {cudaup.home}/ran\n")
        python.chmod(0o755)
        cudaup("plan", "einops", *H100)
        assert not (cudaup.home / "ran").exists()

    def test_gets_its_config_settings(self, cudaup, indexes):
        marker = self.plant(cudaup, indexes)
        (cudaup.cwd / "r.txt").write_text('built --config-settings=cmake.args="-DCUDA=on"\n')
        cudaup("install", "-r", "r.txt", *H100, *QUICK, status=0)
        assert "-DCUDA=on" in marker.read_text()


def test_a_release_from_before_it_used_the_gpu_is_no_answer(cudaup, indexes):
    indexes.on_pypi(wheel("nvidia_cublas", "13.0.1"))
    indexes.on_pypi(pure("server", "2.0", ["nvidia-cublas>=13"]))
    indexes.on_pypi(pure("server", "0.1"))
    assert versions(cudaup.json("plan", "server", *H100, status=0))["server"] == "2.0"
    assert "server 0.1" in cudaup.json("plan", "server", *RTX_3090, status=1)["conflicts"][-1]


@pytest.mark.parametrize("name, status", [("codec", 0), ("codec_gpu", 1)])
def test_a_build_for_the_cpu_is_the_last_resort_and_said_to_be(cudaup, indexes, name, status):
    indexes.on_pypi(gpu_wheel(name, "2.0", 13, "sm_80 sm_90"))
    indexes.on_pypi(wheel(name, "1.0", TAGS, files={f"{name}/libcore.so": elf()}))
    answer = cudaup.json("plan", name, *RTX_3090, status=status)
    assert ("codec 1.0 works on the CPU alone" in str(answer["notes"])) == (status == 0)


def test_libraries_for_each_cuda_may_come_side_by_side(cudaup, indexes):
    twins = ["nvidia_dsl_libs_cu12", "nvidia_dsl_libs_cu13"]
    for name in twins:
        indexes.on_pypi(pure(name, "4.0"))
    indexes.on_pypi(pure("dsl", "4.0", twins))
    for machine in (H100, RTX_3090):
        answer = cudaup.json("plan", "dsl", *machine, status=0)
        assert len(answer["resolved"]) == 3 and answer["notes"] == []


def test_a_package_that_is_made_only_for_linux_is_not_compiled_on_windows(cudaup, indexes):
    indexes.on_pypi(wheel("nvidia_cublas", "13.0.1"))
    indexes.on_pypi(wheel("engine", "1.0", "cp38-abi3-manylinux1_x86_64", ["nvidia-cublas"]))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        fields = "Metadata-Version: 2.2\nName: engine\nVersion: 1.0\nRequires-Dist: nvidia-cublas\n"
        archive.writestr("engine-1.0/PKG-INFO", fields)
    indexes.on_pypi(("engine-1.0.zip", packed.getvalue()))
    windows = ("--os", "windows-x86_64", "--python-version", "3.12", *H100)
    assert "WSL" in cudaup.json("plan", "engine", *windows, status=1)["conflicts"][0]


def test_a_release_after_the_catalog_has_not_come_back_to_a_systems_gpus(cudaup, indexes):
    for version, python in (("2.10.1", "cp310"), ("2.22.0", "cp312"), ("2.99.0", "cp312")):
        indexes.on_pypi(wheel("tensorflow", version, f"{python}-{python}-win_amd64"))
    indexes.on_pypi(pure("numpy", "1.26.4"))
    on_windows = ("tensorflow", "--os", "windows", "--python-version", "3.12")
    refusal = cudaup.json("plan", *on_windows, *RTX_3090, status=1)
    assert "WSL2" in str(refusal["conflicts"])
    for_cpu = cudaup.json("plan", *on_windows, "--gpu", "none", status=0)
    assert versions(for_cpu)["tensorflow"] == "2.99.0"
    dead = {"CUDAUP_NVIDIA_URL": dead_address()}
    any_python = cudaup.json("plan", "tensorflow", "--os", "windows", *RTX_3090, env=dead, status=0)
    assert versions(any_python)["tensorflow"] == "2.10.1"


def test_a_driver_that_is_older_than_the_gpu_runs_no_package(cudaup, indexes):
    indexes.on_pypi(gpu_wheel("kernels", "1.0", 12, "sm_120"))
    refusal = cudaup.json("plan", "kernels", "--gpu", "RTX 5060", "--driver", "550", status=1)
    assert "Driver 550 does not support" in str(refusal["conflicts"])
    cudaup("plan", "kernels", *RTX_5090, status=0)
