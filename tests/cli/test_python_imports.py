"""What imports will load, on miniature frameworks. tests/real does the same with the real ones."""

import json
import platform
import shutil
import sys

import pytest
from support.environments import cudnn, installation, library, write
from support.program import ids
from support.staged import Staged

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="builds ELF libraries")

NATIVE = "cp312-cp312-linux_" + platform.machine()
KNOWN = "void f() { _ZN3c105knownEv(); }"
UNKNOWN = "void f() { _ZN3c107unknownEv(); }"


class Bench:
    def __init__(self, cudaup, folder):
        self.cudaup, self.prefix, self.foreign = cudaup, folder / "python", folder / "foreign"
        self.site = installation(self.prefix)
        self.env = {**Staged(folder).env, "LD_LIBRARY_PATH": self.foreign}

    def doctor(self, gpu="H100"):
        stated = ["--gpu", gpu] + ["--driver", "580.178.04"] * (gpu != "none")
        return self.cudaup.json("doctor", "--python", self.prefix, *stated, env=self.env)

    def faults(self, gpu="H100"):
        found = self.doctor(gpu)["findings"]
        return [(f["id"], f["severity"]) for f in found if f["severity"] != "note"]

    def extension(self, **files):
        folder = self.site.add("quick", "1.0", tag=NATIVE, files=[f"quick/{n}.so" for n in files])
        for name, (source, *needs) in files.items():
            library(folder / f"{name}.so", source, ["libc10.so", *needs])


@pytest.fixture
def bare(cudaup, tmp_path):
    return Bench(cudaup, tmp_path)


@pytest.fixture
def bench(bare):
    bare.torch = bare.site.add_loadable_torch()
    return bare


def test_healthy_torch_and_a_foreign_copy_that_loses(bench):
    library(bench.foreign / "libcusparse.so.12")
    assert bench.faults() == []


def test_older_cudnn_parts_name_the_profile_line(bench):
    cudnn(bench.foreign, "9.0.0")
    write(bench.cudaup.home / ".bashrc", f"\nexport LD_LIBRARY_PATH={bench.foreign}\n")
    finding = bench.doctor()["findings"][0]
    assert (finding["id"], finding["severity"]) == ("library-shadowed", "error")
    assert "9.0.0 but was built for 9.1.0" in finding["summary"]
    assert any("~/.bashrc:2" in line for line in finding["evidence"])
    assert bench.faults("none") == [("library-shadowed", "warning")]


def test_every_folder_that_shadows_is_blamed(bench):
    second = bench.foreign.with_name("second")
    for folder in (bench.foreign, second):
        cudnn(folder, "9.0.0")
    bench.env["LD_LIBRARY_PATH"] = f"{bench.foreign}:/a:{second}"
    finding = bench.doctor()["findings"][0]
    assert finding["fix"][2:] == ["in this shell: export LD_LIBRARY_PATH=/a"]
    assert f"passed over is {bench.site.path}" in finding["evidence"][1]


def test_newer_cudnn_does_whole_but_not_in_part(bench):
    cudnn(bench.foreign, "9.5.0")
    assert bench.faults() == [] and "library-foreign" in ids(bench.doctor(), "note")
    (bench.foreign / "libcudnn_cnn.so.9").unlink()
    assert bench.faults() == [("library-shadowed", "error")]


def test_hollow_cudnn_part_is_blamed_and_not_what_it_lets_in(bench):
    cudnn(bench.site.path / "system", "9.5.0")
    bench.env["CUDAUP_SYSROOT"] = root = bench.prefix / "root"
    for name in ("engines_precompiled", "engines_runtime_compiled", "heuristic"):
        link = root / f"usr/lib/libcudnn_{name}.so.9"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(bench.site.path / "system" / link.name)
    own = bench.site.path / "nvidia/cudnn/lib"
    library(
        own / "libcudnn_ops.so.9",
        "extern int cudnn_graph_version; int f() { return cudnn_graph_version; }",
        ["libcudnn_graph.so.9"],
    )
    library(bench.foreign / "libcudnn_graph.so.9")
    assert bench.faults() == [("library-shadowed", "error")]


def test_indirect_library_is_shadowed_unless_preloaded(bench):
    library(bench.foreign / "libnvJitLink.so.12")
    assert bench.faults() == [("library-shadowed", "error")]
    script = (bench.torch / "__init__.py").read_text()
    routine = "open('/proc/self/maps'); _preload_cuda_deps()\n    except Exception: pass"
    write(bench.torch / "__init__.py", script.replace("pass", routine, 1))
    assert bench.faults() == []


def test_failed_first_open_is_rescued_by_preloads(bench):
    library(bench.torch / "lib/libtorch_global_deps.so", needs=["libcusparse.so.12"])
    assert bench.faults() == []
    shutil.rmtree(bench.site.path / "nvidia/cusparse")
    assert bench.faults() == [("library-missing", "error")]


def test_foreign_copy_of_torchs_own_library(bench):
    library(bench.torch / "lib/libtorch_cuda.so", KNOWN, ["libc10.so"], runpath="$ORIGIN")
    library(bench.foreign / "libc10.so")
    finding = bench.doctor()["findings"][0]
    assert finding["id"] == "library-shadowed" and str(bench.foreign) in finding["fix"][0]


def test_the_drivers_library_is_not_the_packages_fault(bench):
    library(bench.torch / "lib/libcaffe2_nvrtc.so", "void f() { cuInit(); }", ["libcuda.so.1"])
    bench.extension(ops=(KNOWN + "void g() { cuInit(); }", "libcuda.so.1"))
    assert bench.faults() == []
    library(bench.foreign / "libcuda.so.1")
    assert bench.faults() == []


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"ops": (KNOWN,)}, []),
        ({"ops": (UNKNOWN,)}, [("extension-torch-mismatch", "error")]),
        ({"ops": (UNKNOWN, "libcuda.so.1")}, [("extension-torch-mismatch", "error")]),
        ({"ops": (KNOWN, "libtorch_cuda_cu.so")}, [("extension-torch-mismatch", "error")]),
        ({"ops": (KNOWN, "libcudart.so.11.0")}, [("extension-cuda-mismatch", "error")]),
        ({"ops": (KNOWN, "libcublas.so.12")}, [("library-missing", "error")]),
        ({"ops": (KNOWN,), "more": (UNKNOWN,)}, [("extension-torch-mismatch", "warning")]),
        ({"video4": (KNOWN, "libavutil.so.56"), "video5": (KNOWN,)}, []),
    ],
)
def test_any_package_with_a_torch_extension(bench, files, expected):
    bench.extension(**files)
    assert bench.faults() == expected


def test_a_refusals_facts_are_evidence_and_not_fixes(bare):
    bare.site.add_torch("2.16.0+cu132", "13.2")
    bare.site.add("torch-geometric", "2.8.1")
    [finding] = [f for f in bare.doctor()["findings"] if f["id"] == "extension-torch-mismatch"]
    assert "cannot be imported" in str(finding["evidence"])
    assert "cudaup install torch==2.15.0" in str(finding["fix"])
    assert "cannot be imported" not in str(finding["fix"])


def test_pyg_extension_without_cuda(bench):
    library(bench.site.add("torch-scatter", "2.1.2") / "_scatter_cpu.so", KNOWN, ["libc10.so"])
    assert bench.faults() == [("extension-cpu-build", "error")]
    assert bench.faults("none") == []


@pytest.mark.parametrize("names, expected", [("core", ["numpy-abi"]), ("core _core", [])])
def test_numpy_abi_is_read_from_the_binary(bench, names, expected):
    strings = ", ".join(f'"numpy.{name}._multiarray_umath"' for name in names.split())
    library(bench.torch / "lib/libtorch_python.so", f"const char *names[] = {{{strings}}};")
    module = next(bench.torch.glob("_C.*"))
    library(module, needs=["libtorch_python.so"], rpath="$ORIGIN/lib")
    bench.site.add("numpy", "2.1.0")
    assert ids(bench.doctor(), "error") == expected


def test_an_old_jax_beside_a_cudnn_of_a_later_major_version(bare):
    bare.site.add("jax", "0.4.25", ['nvidia-cudnn-cu12>=8.9.2.26; extra == "cuda12"'])
    for name in ("jaxlib", "jax-cuda12-plugin"):
        bare.site.add(name, "0.4.25")
    bare.site.add("nvidia-cudnn-cu12", "9.3.0.75", module=False)
    cudnn(bare.site.path / "nvidia/cudnn/lib", "9.3.0")
    write(bare.site.path / "jax_plugins/xla_cuda12/__init__.py", "pass")
    library(bare.site.path / "jax_plugins/xla_cuda12/xla_cuda_plugin.so")
    names = "cudart.12 cublas.12 cublasLt.12 cufft.11 cusolver.11 cusparse.12 cupti.12"
    for name in names.split():
        library(bare.foreign / f"lib{name.replace('.', '.so.')}")
    finding = bare.doctor()["findings"][0]
    assert "libcudnn.so.8" in finding["summary"]
    assert "nvidia-cudnn-cu12>=8,<9" in finding["fix"][0]


def test_tensorflow_opens_its_libraries_only_for_a_gpu(bare):
    requires = ['nvidia-cudnn-cu12==9.3.0.75; extra == "and-cuda"']
    home = bare.site.add("tensorflow", "2.18.0", requires)
    write(
        home / "python/platform/build_info.py", "{'cuda_version': '12.5.1', 'is_cuda_build': True}"
    )
    library(home / "libtensorflow_framework.so.2", runpath="$ORIGIN/../nvidia/cudnn/lib")
    module = home / "python/_pywrap_tensorflow_internal.so"
    library(module, needs=["libtensorflow_framework.so.2"], runpath="$ORIGIN/..")
    assert bare.faults("none") == []
    finding = bare.doctor()["findings"][0]
    assert (
        finding["id"] == "library-missing" and "tensorflow[and-cuda]==2.18.0" in finding["fix"][0]
    )

    wheels = [bare.site.path / f"nvidia/{name}/lib" for name in ("cuda_runtime", "cublas", "cufft")]
    for folder, name in zip(wheels, ("cudart.so.12", "cublas.so.12", "cufft.so.11")):
        library(folder / f"lib{name}")
    advice = " ".join(bare.doctor()["findings"][0]["fix"])
    assert "cudaup fix library-missing" in advice and "LD_LIBRARY_PATH" not in advice

    for name in "cudart.12 cublas.12 cublasLt.12 cufft.11 cusolver.11 cusparse.12".split():
        library(bare.foreign / f"lib{name.replace('.', '.so.')}")
    cudnn(bare.foreign, "9.1.0")
    assert bare.faults() == [("cudnn-mismatch", "error")]
    cudnn(bare.site.path / "nvidia/cudnn/lib", "9.3.0")
    assert bare.faults() == [("library-shadowed", "error")]
    cudnn(bare.foreign, "9.3.0")
    assert bare.faults() == [("libdevice-missing", "warning")]
    write(bare.site.path / "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc")
    assert bare.faults() == []


def test_a_snapshot_gets_the_same_findings(bench):
    bench.extension(ops=(UNKNOWN,))
    cudnn(bench.foreign, "9.0.0")
    stated = ("--gpu", "H100", "--driver", "580.178.04")
    snapshot = bench.cudaup("snapshot", "--python", bench.prefix, env=bench.env, status=0).stdout
    path = write(bench.cudaup.cwd / "machine.json", snapshot)
    again = bench.cudaup.json("doctor", "--from", path, *stated)
    assert ids(again, "error") == ["library-shadowed", "extension-torch-mismatch"]


def without_each_field(value, kind, tried):
    """Yields while one of each kind of text field below `value` in turn is missing."""
    for key, child in list(value.items() if isinstance(value, dict) else enumerate(value)):
        if isinstance(child, (dict, list)):
            yield from without_each_field(child, key if isinstance(key, str) else kind, tried)
        elif isinstance(key, str) and (kind, key) not in tried:
            tried.add((kind, key))
            del value[key]
            yield kind, key
            value[key] = child


def test_no_missing_field_of_a_snapshot_crashes_the_rules(bench):
    library(bench.foreign / "libcudnn_graph.so.9", "const int cudnn_graph_version = 0x90500;")
    bench.extension(ops=(KNOWN, "libcublas.so.12"))
    snapshot = bench.cudaup.json("snapshot", "--python", bench.prefix, env=bench.env)
    for field in without_each_field(snapshot["machine"]["python"], "python", set()):
        path = write(bench.cudaup.cwd / "machine.json", json.dumps(snapshot))
        result = bench.cudaup("doctor", "--from", path, "--gpu", "H100")
        assert result.returncode in (0, 1, 2), field


def test_inspect_reads_an_environments_library_after_its_neighbours(cudaup, tmp_path):
    library(tmp_path / "env/lib/libcudnn_ops_infer.so.8")
    library(tmp_path / "env/lib/libcudnn_ops_train.so.8", needs=["libcudnn_ops_infer.so.8"])
    part = library(tmp_path / "env/lib/libcudnn_cnn_train.so.8", needs=["libcudnn_ops_train.so.8"])
    module = library(tmp_path / "env/lib/module.so", needs=["libcudnn_ops_infer.so.8"])

    def errors(file):
        return ids(cudaup.json("inspect", "--gpu", "none", file), "error")

    assert errors(part) == ["library-missing"]
    write(tmp_path / "env/conda-meta/history")
    assert (errors(part), errors(module)) == ([], ["library-missing"])
    (tmp_path / "env/lib/libcudnn_ops_infer.so.8").unlink()
    assert errors(part) == ["library-missing"]
