"""Installing toolkits, cuDNN, Nsight and samples into the store, and removing them."""

import json
import os
import platform
import shutil

import pytest
from support.archives import tar
from support.nvidia_site import RUNFILE, contents
from support.program import SHARED

pytest_plugins = ["support.store_fixtures"]

MANIFESTS = sorted(SHARED.glob("facts/redist/*/redistrib_*.json"))

CONDA = """#!/bin/sh
echo "$@" >> "$HOME/conda-arguments"
to=$4 below=$4/targets/x86_64-linux
mkdir -p "$to/bin" "$to/lib" "$to/include" "$to/conda-meta" "$below/lib" "$below/include"
echo own > "$to/lib/libstdc++.so.6"
program() { printf '#!/bin/sh\\necho %s\\n' "$2" > "$to/bin/$1"; chmod +x "$to/bin/$1"; }
case "$*" in
*cuda-nvcc*) program nvcc 'release 12.4, V12.4.131'; echo blas > "$below/lib/libcublas.so" ;;
*cudnn*) cd "$to"; touch lib/libcudnn.so.9 include/cudnn.h conda-meta/cudnn-9.8.0.87-h1_0.json ;;
*nsight*) program ncu 'ncu of conda' ;;
*gxx*) program x86_64-conda-linux-gnu-g++ 'g++ of conda'; program x86_64-conda-linux-gnu-gcc gcc ;;
esac
"""


def parts(store, entry="cuda-12.4"):
    receipt = json.loads((store.path(entry) / "cudaup.json").read_text())
    return {part["name"] for part in receipt["parts"]}


def test_toolkits_go_side_by_side_in_nvidias_layout(store):
    store.install("cuda@12.4", "cudnn", "nsight-compute")
    store.install("cuda@13.0")
    listed = store.toolkits()
    assert list(listed) == ["12.4.1", "13.0.2"]
    assert listed["12.4.1"]["path"] == str(store.path())
    assert listed["12.4.1"]["cudnn"] == "9.10.2.21" and listed["13.0.2"]["cudnn"] is None
    assert (store.path() / "lib64/libcudart.so").read_text() == "12.4.1"
    assert (store.path() / "for").read_text() == "cuda12"
    assert (store.path() / "LICENSE-cuda_nvcc").read_text() == "nvcc's"
    assert parts(store) == {"cuda_nvcc", "cuda_cudart", "libcublas", "libcufft", "cudnn"}
    assert store.cudaup("run", "--", "ncu").stdout == "ncu 2024\n"
    assert os.listdir(store.cudaup.home) == []


def test_a_second_install_changes_nothing(store, site):
    store.install("cuda@12.4", "cudnn")
    before = contents(store.home)
    site.requests.clear()
    store.install("cuda@12.4", "cudnn")
    assert contents(store.home) == before and site.requests == []


def test_size_space_and_licence_come_before_the_question(store, site):
    shown = store.cudaup("install", "cuda@12.4", "cudnn", status=2)
    for words in ("kB to download", "free", "cuda/eula", "cudnn/latest/reference/eula"):
        assert words in shown.stdout
    assert "--yes" in shown.stderr and site.asked("archive") == [] and not store.home.exists()


def test_components_choose_and_can_be_added_later(store):
    store.install("cuda@12.4", "--components", "cuBLAS")
    assert parts(store) == {"cuda_nvcc", "cuda_cudart", "libcublas"}
    (store.path() / "include/mine.h").write_text("mine")
    store.install("cuda@12.4", "--components", "libnpp, nvcc", "--components", "cudart")
    assert parts(store) == {"cuda_nvcc", "cuda_cudart", "libcublas", "libnpp"}
    assert (store.path() / "include/mine.h").read_text() == "mine"
    assert (store.path() / "bin/nvcc.profile").read_text().count("LD_RUN_PATH +=") == 1


@pytest.mark.parametrize("name, message", [("cublass", '"cublas"'), ("nvidia_driver", "no part")])
def test_a_wrong_component_is_refused(store, name, message):
    assert message in store.install("cuda@12.4", "--components", name, status=2).stderr


def test_another_release_of_the_same_toolkit_replaces_it_and_undo_brings_it_back(store, site):
    site.add_toolkit("12.4.0", libcufft={"lib/only-old": "x"})
    store.install("cuda==12.4.0", "cudnn")
    before = contents(store.path())
    store.install("cuda==12.4.1")
    assert list(store.toolkits()) == ["12.4.1"] and "cudnn" in parts(store)
    assert not (store.path() / "lib/only-old").exists()
    store.cudaup("undo", "--yes", status=0)
    assert list(store.toolkits()) == ["12.4.0"]
    assert {**contents(store.path()), "cudaup.json": 0} == {**before, "cudaup.json": 0}


def test_cudnn_is_replaced_and_removed_without_a_trace(store, site):
    site.add_cudnn("8.9.7")
    store.install("cuda@12.4")
    bare = contents(store.path())
    store.install("cuda@12.4", "cudnn@8")
    store.install("cuda@12.4", "cudnn@9")
    assert [path.name for path in store.path().glob("lib/libcudnn*")] == ["libcudnn.so.9"]
    store.cudaup("uninstall", "cudnn", "--yes", status=0)
    assert contents(store.path()) == bare


def test_a_release_that_was_named_is_never_swapped_for_another(store):
    store.install("cuda==13.0.3", status=1)
    store.install("cuda@12.4", "cudnn@9.14", status=1)
    assert store.toolkits() == {}


def test_cudnn_goes_beside_a_toolkit_that_is_not_ours(store):
    store.cudaup.env["PATH"] = store.machine.with_toolkit("13.0.88").env["PATH"] + ":/usr/bin:/bin"
    before = contents(store.machine.root)
    store.install("cudnn")
    assert contents(store.machine.root) == before and store.toolkits() == {}
    variables = store.cudaup.json("env", "13.0")["variables"]
    assert variables["CPATH"] == str(store.path("cudnn-13.0/include"))
    assert variables["CUDAUP_LIBRARY_FOLDERS"].startswith(str(store.path("cudnn-13.0/lib")))


@pytest.mark.parametrize("how", ["download", "manifest"])
def test_nsight_fails_alone(store, site, how):
    if how == "download":
        site.faults["nsight_compute"] = ["corrupt"]
    else:
        site.add_toolkit(nsight_compute=None)
    assert "nsight_compute" in store.install("nsight-compute", "cuda@12.4", status=1).stderr
    assert os.listdir(store.home / "store") == ["cuda-12.4"]
    assert "12.4" in store.cudaup("run", "cuda@12.4", "--", "nvcc").stdout


def test_a_downloaded_installer_must_be_nvidias(store, site):
    site.files["cuda/11.1.1/local_installers/cuda_11.1.1_455.32.00_linux.run"] = RUNFILE.encode()
    store.machine.with_gcc("10.5.0", default=False)
    result = store.install("cuda@11.1", "--gpu", "A100", status=1)
    assert "SHA-256" in result.stderr and "no checksum" not in result.stdout
    assert not (store.cudaup.home / "installer-arguments").exists()


def test_an_old_release_comes_from_its_installer(store, site):
    name = "cuda_11.1.1_455.32.00_linux.run"
    store.machine.with_gcc("10.5.0", default=False).link("usr/local/cuda", "cuda-13.0")
    (store.cudaup.cwd / name).write_text(RUNFILE)
    cudnn = store.cudaup.cwd / "cudnn-11.1-linux-x64-v8.0.5.39.tgz"
    cudnn.write_bytes(tar({"include/cudnn.h": "8", "lib64/libcudnn.so.8": "8"}, top="cuda/"))

    result = store.install(name, cudnn, "--gpu", "A100")
    assert "no checksum is known" in result.stdout and site.requests == []
    arguments = (store.cudaup.home / "installer-arguments").read_text().split()
    assert "--toolkit" in arguments and "--driver" not in arguments
    assert sorted(os.listdir(store.path("cuda-11.1/lib64"))) == ["libcudart.so", "libcudnn.so.8"]
    assert store.path("cuda-11.1/targets/x86_64-linux/include/cudnn.h").exists()
    assert os.readlink(store.machine.root / "usr/local/cuda") == "cuda-13.0"
    assert "10.5.0" in store.cudaup("run", "cuda@11.1", "--", "gcc").stdout


def test_a_cudnn_archive_for_another_cuda_is_refused(store):
    archive = store.cudaup.cwd / "cudnn-linux-x86_64-8.9.7.29_cuda11-archive.tar.xz"
    archive.write_bytes(tar({"include/cudnn.h": "8"}))
    result = store.install("cuda@12.4", archive, status=1)
    assert "is for CUDA 11" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "name",
    [
        "cudnn-linux-sbsa-9.1.0.70_cuda12-archive.tar.xz",
        "cudnn-windows-x86_64-9.1.0.70_cuda12-archive.zip",
        "cuda_12.4.1_550.54.15_linux_sbsa.run",
        "cuda_12.4.1_551.78_windows.exe",
    ],
)
def test_a_file_for_another_system_is_refused(store, name):
    (store.cudaup.cwd / name).write_text("")
    assert "is for another system" in store.install("cuda@12.4", name, status=1).stdout


def test_a_cudnn_from_before_the_archives_is_left_to_the_user(store, site):
    assert (
        "cudaup install cuda@10.2.89 FILE"
        in store.install("cudnn", "--gpu=GTX 680", "--driver=470", status=1).stdout
    )
    refused = store.install("cuda@11.8", "cudnn@7", status=1).stdout
    assert "cudnn@8.5.0" in refused


def test_cuda_11_5_gets_gcc_10_although_it_accepts_11(store):
    store.machine.with_gcc("10.5.0", default=False)
    for cuda, gcc in ("11.5", "10"), ("11.6", "11"):
        plan = store.cudaup.json("plan", f"cuda@{cuda}", "--gpu=A100", "--offline", status=0)
        assert plan["packages"][-1]["version"] == gcc
        assert ("gcc 10" in plan["steps"][-1]["summary"]) == (gcc == "10")


def test_another_release_keeps_the_components_and_the_users_files(store, site):
    site.add_toolkit("12.4.0")
    store.install("cuda@12.4", "--components", "npp")
    assert "you added" not in store.cudaup("undo", "--dry-run").stdout
    (store.path() / "include/nccl.h").write_text("mine")
    store.install("cuda@12.4.0")
    assert (store.path() / "lib/libnppc.so").read_text() == "12.4.0"
    assert not (store.path() / "lib/libcudart.so.12.4.1").exists()
    shown = store.cudaup("uninstall", "cuda@12.4", "--dry-run", status=0).stdout
    assert "you added or changed (1), such as include/nccl.h" in shown


def test_a_users_file_is_saved_when_a_component_brings_one_of_its_name(store):
    store.install("cuda@12.4", "--components", "npp")
    (store.path() / "include/cublas_v2.h").write_text("mine")
    store.install("cuda@12.4", "--components", "cublas")
    assert (store.path() / "include/cublas_v2.h").read_text() != "mine"
    assert (store.path() / "include/cublas_v2.h.yours").read_text() == "mine"


def test_a_release_that_needs_an_older_gcc_gets_it(store, site):
    site.add_toolkit("11.6.2", 11).add_toolkit("11.6.1", 11)
    store.machine.with_gcc("10.5.0", default=False).with_gcc("13.3.0")
    for release, gcc in ("11.6.2", "11.4.0"), ("11.6.1", "10.5.0"):
        store.install(f"cuda=={release}", "--gpu=A100")
        assert gcc in store.cudaup("run", "cuda@11.6", "--", "g++", "--version").stdout


def test_conda_gives_the_same_store(store, site):
    store.machine.write("usr/bin/mamba", CONDA, 0o755)
    store.install("cuda@12.4", "cudnn", "nsight-compute", "--source", "conda")
    assert site.requests == []
    assert store.toolkits()["12.4"]["cudnn"] == "9.8.0.87"
    assert sorted(os.listdir(store.path() / "lib64")) == ["libcublas.so", "libcudnn.so.9"]
    assert store.cudaup("run", "cuda@12.4", "--", "ncu").stdout == "ncu of conda\n"
    asked = (store.cudaup.home / "conda-arguments").read_text()
    store.install("cuda@12.4", "cudnn")
    assert (store.cudaup.home / "conda-arguments").read_text() == asked
    store.cudaup("uninstall", "cuda@12.4", "nsight-compute", "--yes", status=0)
    assert contents(store.home / "store") == {}


def test_a_compiler_comes_from_conda_when_none_here_will_do(store):
    store.machine.remove("usr/bin/gcc-11", "usr/bin/g++-11")
    store.machine.with_gcc("14.2.0").write("usr/bin/mamba", CONDA, 0o755)
    tools = store.cudaup.home / "tools"
    tools.mkdir()
    for name in ("mkdir", "chmod"):
        (tools / name).symlink_to(shutil.which(name))
    store.cudaup.env["PATH"] = f"{store.machine.env['PATH']}:{tools}"
    store.install("cuda@12.4")
    store.install("cuda@13.0")
    assert "=13 " in (store.cudaup.home / "conda-arguments").read_text()
    assert store.cudaup("run", "cuda@12.4", "--", "c++").stdout == "g++ of conda\n"
    assert "14.2.0" in store.cudaup("run", "cuda@13.0", "--", "g++").stdout
    store.cudaup("uninstall", "12.4", "--yes", status=0)
    assert {path.split("/")[0] for path in contents(store.home / "store")} == {"cuda-13.0"}


def test_a_compiler_that_is_too_old_gives_way(store):
    store.machine.with_gcc("4.8.5")
    assert "Make gcc 11" in store.install("cuda@12.4").stdout
    for name in ("g++", f"{platform.machine()}-linux-gnu-g++"):
        assert ") 11." in store.cudaup("run", "cuda@12.4", "--", name).stdout


@pytest.mark.parametrize(
    "gcc, torch, kept",
    [
        ("8.5.0", "", True),
        ("8.5.0", "2.6.0", False),
        ("9.4.0", "2.6.0", True),
        ("9.4.0", "2.14.1", False),
        ("5.4.0", "", False),
    ],
)
def test_the_compiler_is_new_enough_for_torchs_extensions(store, gcc, torch, kept):
    store.machine.remove("usr/bin/gcc-11", "usr/bin/g++-11")
    store.machine.with_gcc(gcc)
    specs = [f"torch=={torch}", "cuda", "--python-version", "3.12"] if torch else ["cuda@12.4"]
    plan = store.cudaup.json("plan", *specs, "--offline", "--gpu", "A100", "--driver", "550.54.14")
    assert [package["kept"] for package in plan["packages"] if package["name"] == "gcc"] == [kept]
    assert ("from conda-forge, as the compiler" in json.dumps(plan["steps"])) != kept


def test_samples_match_the_toolkit_and_are_never_overwritten(store, site):
    site.files["v12.4.1.tar.gz"] = tar({"Makefile": "all:"}, top="cuda-samples-12.4.1/")
    assert "make" in store.install("cuda@12.4", "samples").stdout
    makefile = store.cudaup.cwd / "cuda-samples-12.4.1/Makefile"
    assert makefile.read_text() == "all:"
    makefile.write_text("mine")
    store.install("cuda@12.4", "samples")
    assert "stays" in store.cudaup("undo", "--yes", status=0).stdout
    assert makefile.read_text() == "mine" and store.toolkits() == {}


def test_uninstall_shows_what_it_frees_and_can_be_undone(store):
    store.install("cuda@12.4")
    store.cudaup("use", "12.4", "--yes", status=0)
    before = contents(store.path()), contents(store.cudaup.home)
    assert "frees 200." in store.cudaup("uninstall", "cuda@12.4", "--dry-run", status=0).stdout
    store.cudaup("uninstall", "cuda@12.4", "--yes", status=0)
    assert os.listdir(store.home / "store") == [] and store.shell("echo $CUDA_HOME") == "\n"
    store.cudaup("undo", "--yes", status=0)
    assert (contents(store.path()), contents(store.cudaup.home)) == before
    assert "12.4" in store.shell("nvcc")


def test_uninstall_stays_inside_the_store(store):
    store.machine.with_toolkit("12.8.93")
    store.install("cuda@12.4", "cudnn")
    mine = store.cudaup.home / "mine"
    mine.write_text("mine")
    (store.path() / "home").symlink_to(store.cudaup.home)
    (store.path() / ".files/cudnn").write_text(f"../../../home/mine\nhome/mine\n{mine}")
    store.cudaup("uninstall", "cudnn", "--yes", status=0)
    store.cudaup("uninstall", "cuda@12.4", "--yes", status=0)
    assert mine.read_text() == "mine"
    assert (
        "not in cudaup's store" in store.cudaup("uninstall", "cuda@12.8", "--yes", status=1).stderr
    )
    store.cudaup("uninstall", "cuda@../..", "--yes", status=2)


def test_a_newer_format_is_left_alone(store):
    store.install("cuda@12.4")
    receipt = store.path() / "cudaup.json"
    receipt.write_text(receipt.read_text().replace('"format": 1', '"format": 2'))
    before = contents(store.path())
    result = store.install("cuda@12.4", status=1)
    assert "newer" in result.stdout + result.stderr and contents(store.path()) == before


def test_clean_removes_only_its_own_files_and_those_named(store):
    store.install("cuda@12.4")
    runfile = store.cudaup.home / "cuda_11.1.1_455.32.00_linux.run"
    runfile.write_text("12345")
    shown = store.cudaup.json("clean", "--dry-run")
    assert shown["bytes"] > 200_000 and shown["leftovers"] == [{"path": str(runfile), "bytes": 5}]
    store.cudaup("clean", "--yes", status=0)
    assert runfile.exists() and contents(store.home / "cache") == {} and store.toolkits()
    store.cudaup("clean", store.cudaup.cwd, "--yes", status=2)
    store.cudaup("clean", runfile, "--yes", status=0)
    assert not runfile.exists()


@pytest.mark.skipif(not MANIFESTS, reason="no copies of NVIDIA's manifests lie beside the checkout")
@pytest.mark.parametrize("system", ["linux-x86_64", "windows-x86_64"])
@pytest.mark.parametrize("path", MANIFESTS, ids=[f"{m.parent.name}-{m.stem}" for m in MANIFESTS])
def test_nvidias_own_manifests_give_complete_plans(cudaup, site, path, system):
    for known in MANIFESTS:
        site.files[f"{known.parent.name}/redist/{known.name}"] = known.read_bytes()
    label = path.stem.partition("_")[2]
    toolkit = path.parent.name == "cuda"
    specs = [f"cuda=={label}", "nsight-compute"] if toolkit else ["cuda@12.4", f"cudnn=={label}"]
    machine = ["--os", system, "--gpu", "A100", "--driver", "621.01"]
    plan = cudaup.json("plan", *specs, *machine, env={"CUDAUP_NVIDIA_URL": site.url}, status=0)
    lines = [line for step in plan["steps"] for line in step["preview"]]
    chosen = set(next(x for x in lines if x.startswith("components:")).replace(",", "").split())

    needed = {"cuda_nvcc", "cuda_cudart", "libcublas", "libcufft", "libcurand", "libcusolver"}
    needed |= {"libcusparse", "cuda_nvrtc"} | (set() if toolkit else {"cudnn"})
    offered = {n for n, c in json.loads(path.read_text()).items() if system in c}
    needed |= offered & {"cuda_cccl", "cccl", "cuda_crt", "libnvvm", "cuda_culibos", "libnvjitlink"}
    assert needed <= chosen
    assert not chosen & {"nvidia_driver", "cuda_compat", "nsight_compute", "fabricmanager"}
    assert not toolkit or any("Nsight Compute 20" in step["summary"] for step in plan["steps"])


def test_cudnn_and_samples_go_with_the_chosen_toolkit(store):
    store.install("cuda@12.4")
    store.install("cuda@13.0")
    store.cudaup("use", "12.4", "--project", "--yes", status=0)
    assert "cuda-samples 12.4.1" in store.install("samples", "--dry-run").stdout
    store.install("cudnn")
    assert "cudnn" in parts(store) and "cudnn" not in parts(store, "cuda-13.0")


def test_undo_downloads_from_the_site_of_the_settings(store, site):
    store.install("cuda@12.4")
    store.cudaup("uninstall", "12.4", "--yes", status=0)
    shutil.rmtree(next(store.home.rglob("downloads")))
    # With this proxy, a request for any other site would end here too.
    store.cudaup("undo", "--yes", env={"https_proxy": site.url}, status=0)
    assert site.asked("libcublas") == [0, 0] and list(store.toolkits()) == ["12.4.1"]


def test_a_toolkit_from_conda_shows_its_size_first(store):
    def size(*args):
        answer = store.cudaup.json("install", "cuda@12.4", "--source", "conda", "--dry-run", *args)
        return next(line for line in answer["steps"][-1]["preview"] if line.startswith("size:"))

    assert "GB unpacked" in size() and size("--components", "cublas") != size()


def test_clean_removes_fetched_programs_only_by_name(store):
    for name in ("tools/uv", "tools/uv.cudaup-part/program", "pythons/3.12/bin/python3"):
        (store.home / name).parent.mkdir(parents=True, exist_ok=True)
        (store.home / name).write_text("x")
    listed = [program["path"] for program in store.cudaup.json("clean", "--yes")["programs"]]
    assert listed == [str(store.home / "tools/uv"), str(store.home / "pythons/3.12")]
    store.cudaup("clean", listed[1], listed[1], "--yes", status=0)
    assert [*store.home.glob("tools/*"), *store.home.glob("pythons/*")] == [store.home / "tools/uv"]


@pytest.mark.parametrize(
    "cuda, tag", [("10.1", "10.1"), ("11.7", "11.6"), ("13.2", "13.2update"), ("13.3", "13.3")]
)
def test_samples_come_from_a_tag_that_exists(store, cuda, tag):
    answer = store.cudaup.json("plan", f"cuda@{cuda}", "samples", "--offline", "--gpu", "none")
    assert any(f"cuda-samples {tag} " in step["summary"] for step in answer["steps"])


@pytest.mark.parametrize(
    "words, status, said",
    [
        (["cuda@12.4", "cuda@13.0"], 1, "one toolkit at a time"),
        (["cuda@12.4", "--from", "."], 1, "cudaup fetch"),
        (["./NVIDIA-Linux-x86_64-580.95.05.run"], 2, "--runfile"),
        (["cuda@12.4", "--offline"], 0, "cudaup use 12.4"),
    ],
)
def test_install_as_users_type_it(store, words, status, said):
    result = store.install(*words, status=status)
    assert said in result.stdout + result.stderr


def test_a_toolkit_that_is_named_in_several_ways_is_removed_once(store):
    store.install("cuda@12.4", "cudnn")
    assert store.cudaup("env", "cuda12.4").stdout == store.cudaup("env", "v12.4", status=0).stdout
    answer = store.cudaup.json("uninstall", store.path(), "cuda", "12.4", "cudnn", "--yes")
    assert len(answer["steps"]) == 1 and store.toolkits() == {}


def test_a_damaged_receipt_names_the_way_out(store):
    store.install("cuda@12.4")
    (store.path() / "cudaup.json").write_text("")
    assert f"delete {store.path()} " in store.install("cuda@12.4", status=1).stdout
    assert f"delete {store.path()} " in store.cudaup("uninstall", "12.4", "-y", status=1).stderr


def test_the_samples_name_the_libraries_that_they_still_need(store, site):
    site.add_toolkit("12.4.1", libnvjpeg={"lib/libnvjpeg.so": ""})
    site.files["v12.4.1.tar.gz"] = tar({"Makefile": ""})
    adding = "cuda@12.4 --components npp,nvjpeg"
    assert f"cudaup install {adding}" in store.install("cuda@12.4", "samples").stdout
    store.install(*adding.split())
    assert "--components" not in store.install("cuda@12.4", "samples").stdout


def test_install_notices_files_that_were_deleted(store):
    store.install("cuda@12.4", "cudnn")
    assert "deleted" not in store.install("cuda@12.4").stdout
    (store.path() / "lib/libcublas.so").unlink()
    assert "libcublas.so have been deleted" in store.install("cuda@12.4").stdout


def test_what_an_installer_prints_on_either_stream_is_shown(store):
    store.machine.write("usr/bin/mamba", "#!/bin/sh\necho one; echo two >&2; exit 1\n", 0o755)
    result = store.install("cuda@12.4", "--source", "conda", "--json", status=1)
    assert "one\ntwo\n" in result.stderr and not json.loads(result.stdout)["ok"]
