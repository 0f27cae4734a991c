"""What an install keeps, how it heals drift, and what it leaves when nothing works."""

import os
import pty
import subprocess

import pytest
from support.elf import elf, fatbin
from support.program import PROGRAM
from support.releases import PROVE, RTX_5090, paste, pure, read_lock, source_archive, versions
from support.wheels import (
    H100,
    QUICK,
    TAGS,
    dead_address,
    installed,
    on_linux,
    quick_venv,
    site_of,
    torch_wheel,
    wheel,
)

pytestmark = [on_linux, pytest.mark.usefixtures("uv")]
NO_GPU = ("--gpu", "none")


def stage_drift(indexes, dated=True, breaking=("2.6",)):
    """`frame` uses a name that the latest releases of `arrays` have removed, and still mention."""
    date = (lambda day: day) if dated else (lambda day: None)
    indexes.on_pypi(pure("arrays", "2.5", code="old_name = 1"), date("2026-06-01"))
    code = "import arrays\narrays.old_name"
    indexes.on_pypi(pure("frame", "1.0", ["arrays", "filelock"], code), date("2026-07-01"))
    indexes.on_pypi(pure("filelock", "3.1"), date("2026-01-01"))
    for version in breaking:
        indexes.on_pypi(pure("arrays", version, code="# old_name is gone"), date("2026-12-28"))


@pytest.mark.parametrize("dated", [True, False])
def test_a_breaking_release_is_stepped_over(cudaup, indexes, dated):
    stage_drift(indexes, dated)
    answer = cudaup.json("install", "frame", *NO_GPU, *PROVE, status=0)
    assert versions(answer)["arrays"] == "2.5"
    [arrays] = [package for package in answer["resolved"] if package["name"] == "arrays"]
    assert answer["download_bytes"] == arrays["bytes"] > 0
    [attempt] = answer["attempts"]
    assert versions(attempt)["arrays"] == "2.6" and "old_name" in attempt["problems"][0]
    [solution] = read_lock(cudaup)["solutions"]
    assert {"arrays": "2.5"}.items() <= {
        p["name"]: p["version"] for p in solution["packages"]
    }.items()
    cudaup("undo", "--yes", status=0)
    assert list(cudaup.cwd.iterdir()) == []


def test_a_binary_for_numpy_1_gets_it_at_the_first_retry(cudaup, indexes):
    for release in ("1.26.4", "2.0.2", "2.1.3", "2.2.6", "2.3.5"):
        indexes.on_pypi(pure("numpy", release))
    indexes.on_pypi(pure("jaxlib", "0.4.25", ["numpy"]))
    answer = cudaup.json("install", "jaxlib", *NO_GPU, *PROVE, status=0)
    assert versions(answer)["numpy"] == "1.26.4" and len(answer["attempts"]) == 1


def test_a_framework_that_the_catalog_lacks_gets_its_check(cudaup, indexes):
    indexes.on_pypi(pure("jax", "0.4.25"))
    answer = cudaup.json("install", "jax", *NO_GPU, *PROVE, status=1)
    assert {check["id"]: check["status"] for check in answer["checks"]}["jax"] == "fail"


def test_several_breaking_releases_are_stepped_over_by_date(cudaup, indexes):
    stage_drift(indexes, breaking=("2.6", "2.7", "2.8", "2.9"))
    answer = cudaup.json("install", "frame", *NO_GPU, *PROVE, status=0)
    assert (versions(answer)["arrays"], answer["as_of"]) == ("2.5", "2026-07-01")


@pytest.mark.parametrize(
    "code, names",
    [
        ("import arrays\narrays.old", "arrays.old"),
        ("from arrays import (kept,\n  older, old)", "arrays.old, arrays.older"),
        ("from arrays import old, older", "arrays.old, arrays.older"),
        ("import arrays.legacy", "arrays.legacy"),
    ],
)
def test_a_lost_name_leads_straight_to_the_last_release_that_has_it(cudaup, indexes, code, names):
    def arrays(version, text, *modules):
        files = {f"arrays/{name}.py": "pass" for name in modules}
        indexes.on_pypi(wheel("arrays", version, files={"arrays/__init__.py": text, **files}))

    for version in ("1.0", "1.1"):
        arrays(version, "kept = old = older = 1", "legacy")
    arrays("1.2", "kept = old = 1", "legacy_tools")
    for version in ("1.3", "1.4", "2.0", "2.1"):
        arrays(version, "kept = oldest = 1")
    indexes.on_pypi(pure("frame", "1.0", ["arrays"], code))
    answer = cudaup.json("install", "frame", *NO_GPU, *PROVE, status=0)
    last = "1.2" if names == "arrays.old" else "1.1"
    assert (versions(answer)["arrays"], len(answer["attempts"])) == (last, 1)
    assert f"arrays {last} is the last release that has {names}." in answer["notes"]


def test_the_dates_are_still_known_after_a_source_was_built(cudaup, indexes, tmp_path):
    stage_drift(indexes, breaking=("2.6", "2.7", "2.8", "2.9"))
    indexes.on_pypi(source_archive("plain", "1.0", tmp_path / "built")[0], "2020-01-01")
    answer = cudaup.json("install", "frame", "plain", *NO_GPU, *PROVE, status=0)
    assert (versions(answer)["arrays"], answer["as_of"]) == ("2.5", "2026-07-01")


@pytest.mark.parametrize("more", ["", "plain"])
def test_an_add_on_follows_a_torch_that_moved_on_for_the_gpu(cudaup, indexes, tmp_path, more):
    indexes.on_pypi(torch_wheel("2.4.1", "cu121", labelled=False), "2024-09-04")
    indexes.on_pypi(pure("filelock", "3.1"), "2024-01-01")
    indexes.on_pypi(source_archive("plain", "1.0", tmp_path / "built")[0], "2020-01-01")
    indexes.on_pypi(pure("trainer", "1.0", ["torch"], "from torch import old_name"), "2024-09-10")
    indexes.on_pypi(pure("trainer", "1.1", ["torch"], "from torch import old_name"), "2024-09-20")
    indexes.on_pypi(pure("trainer", "2.0", ["torch"]), "2025-05-01")
    indexes.on_pypi(pure("trainer", "3.0", ["torch"], "from torch import new_name"), "2026-05-01")
    (cudaup.cwd / "requirements.txt").write_text(f"torch==2.4.1\ntrainer==1.0\n{more}")
    answer = cudaup.json("install", ".", "--relax", *RTX_5090, *PROVE)
    assert versions(answer)["trainer"] == "2.0" and answer["problems"] == []
    assert len(answer["attempts"]) == 1


def test_an_add_on_goes_back_to_the_time_of_a_torch_that_cannot_move(cudaup, indexes):
    del indexes.files["/simple/torch/"]
    indexes.on_pypi(torch_wheel("2.7.1", "cu126", labelled=False), "2025-06-04")
    indexes.on_pypi(pure("filelock", "3.1"), "2025-01-01")
    indexes.on_pypi(pure("codec", "0.4", ["torch"], "import torch"), "2025-06-06")
    for minor in range(5, 10):
        newer = pure("codec", f"0.{minor}", ["torch"], "from torch import stable")
        indexes.on_pypi(newer, f"2026-0{minor}-01")
    answer = cudaup.json("install", "codec", *H100, *PROVE)
    assert versions(answer)["codec"] == "0.4" and answer["problems"] == []


def test_yes_covers_two_retries_and_the_way_on_works_when_pasted(cudaup, indexes):
    stage_drift(indexes, dated=False, breaking=("2.6", "2.7", "2.8"))
    result = cudaup("install", "frame", *NO_GPU, *PROVE, status=1)
    assert result.stdout.count("For linux") == 3 and list(cudaup.cwd.iterdir()) == []
    assert "does not import" in result.stderr and "cudaup install" not in result.stderr
    assert paste(cudaup, result.stdout) == 0
    assert "arrays-2.5" in installed(cudaup.cwd / ".venv")


@pytest.mark.parametrize("second, status", [("y", 0), ("n", 1)])
def test_a_retry_asks_again(cudaup, indexes, second, status):
    stage_drift(indexes)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"y\n{second}\n".encode())
    command = [PROGRAM, "install", "frame", *NO_GPU]
    result = subprocess.run(
        command, stdin=terminal, cwd=cudaup.cwd, env=cudaup.env, capture_output=True, text=True
    )
    os.close(keyboard)
    os.close(terminal)
    assert (result.returncode, result.stderr.count("Go ahead?")) == (status, 2)
    assert (cudaup.cwd / ".venv").exists() == (status == 0)


def test_yes_downgrades_nothing_that_was_there(cudaup, indexes):
    stage_drift(indexes)
    cudaup("install", "arrays", *NO_GPU, *PROVE, status=0)
    result = cudaup("install", "frame", *NO_GPU, *PROVE, status=1)
    assert installed(cudaup.cwd / ".venv") == {"arrays-2.6"}
    assert paste(cudaup, result.stdout) == 0
    assert {"arrays-2.5", "frame-1.0"} <= installed(cudaup.cwd / ".venv")


def test_locked_never_retries(cudaup, indexes):
    stage_drift(indexes)
    cudaup("install", "frame", "--python", "first", *NO_GPU, *QUICK, status=0)
    answer = cudaup.json("install", "--locked", *NO_GPU, *PROVE, status=1)
    assert answer["attempts"] == [] and not (cudaup.cwd / ".venv").exists()


def test_when_nothing_works_the_environment_is_as_it_was(cudaup, indexes, installer):
    quick_venv(cudaup.cwd / ".venv")
    indexes.on_pypi(pure("filelock", "4.0"))
    indexes.on_pypi(pure("hopeless", "1.0", ["filelock>=4"], "raise RuntimeError('never')"))
    cudaup("install", "filelock<4", "--via", installer, *NO_GPU, *QUICK, status=0)
    lock = read_lock(cudaup)
    result = cudaup("install", "hopeless", "--via", installer, *NO_GPU, *PROVE, status=1)
    assert "RuntimeError: never" in result.stdout + result.stderr
    assert installed(cudaup.cwd / ".venv") == {"filelock-3.0"} and read_lock(cudaup) == lock


@pytest.mark.parametrize("code", ["raise RuntimeError('never')", "from filelock import gone"])
def test_the_way_to_keep_what_never_imports_works_when_pasted(cudaup, indexes, code):
    stage_drift(indexes)
    indexes.on_pypi(pure("hopeless", "1.0", ["filelock"], code), "2026-08-01")
    request = ("frame", "hopeless==1.0", "filelock==3.1")
    result = cudaup("install", *request, *NO_GPU, *PROVE, status=1)
    assert "with which these import" in result.stdout and list(cudaup.cwd.iterdir()) == []
    assert paste(cudaup, result.stdout) == 0
    assert {"hopeless-1.0", "frame-1.0"} <= installed(cudaup.cwd / ".venv")


def test_a_download_that_fails_in_an_import_is_no_drift(cudaup, indexes):
    code = f"import urllib.request; urllib.request.urlopen({dead_address()!r})"
    indexes.on_pypi(pure("models", "1.0", ["filelock"], code), "2026-08-01")
    answer = cudaup.json("install", "models", *NO_GPU, *PROVE, status=1)
    assert "Connection refused" in answer["problems"][0] and answer["attempts"] == []
    assert "models-1.0" in installed(cudaup.cwd / ".venv")


@pytest.mark.parametrize(
    "code",
    [
        "import ctypes; ctypes.CDLL('libGone.so.1')",
        "raise RuntimeError('Advice\\n' * 20 + 'libGone.so.1: cannot open shared object file')",
    ],
)
def test_a_missing_system_library_is_named_and_is_no_drift(cudaup, indexes, code):
    indexes.on_pypi(pure("viewer", "1.0", ["filelock"], code), "2026-08-01")
    answer = cudaup.json("install", "viewer", *NO_GPU, *PROVE, status=1)
    assert "libGone.so.1" in answer["problems"][0] and answer["attempts"] == []


def test_a_module_that_an_old_package_takes_for_granted_is_added(cudaup, indexes):
    indexes.on_pypi(pure("six", "1.0"))
    indexes.on_pypi(pure("aged", "1.0", code="import six"))
    assert "six" in versions(cudaup.json("install", "aged", *NO_GPU, *PROVE, status=0))


def test_an_index_with_no_dates_resolves_undated_and_says_so(cudaup, indexes):
    answer = cudaup.json("plan", "einops", "--as-of", "2024-02-01", *H100, status=0)
    assert answer["as_of"] is None and "no dates" in str(answer["notes"])


def test_as_of_keeps_certifi_current(cudaup, indexes):
    for name in ("certifi", "arrays"):
        indexes.on_pypi(pure(name, "1.0"), "2020-01-01")
        indexes.on_pypi(pure(name, "2.0"), "2026-01-01")
    answer = cudaup.json("plan", "certifi", "arrays", "--as-of", "2021-01-01", *H100, status=0)
    assert versions(answer) == {"arrays": "1.0", "certifi": "2.0"}
    assert "security" in str(answer["notes"])


class TestWhatIsInstalled:
    @pytest.fixture(autouse=True)
    def stocked(self, cudaup, indexes, uv):
        for version in ("1.0", "2.0", "3.0"):
            indexes.on_pypi(pure("arrays", version))
        indexes.on_pypi(pure("mine", "1.0", ["arrays<3"]))
        cudaup("install", "torch@2.7", "mine", "arrays==1.0", *H100, *QUICK, status=0)
        indexes.on_pypi(torch_wheel("2.8.0", "cu128", labelled=False))

    def test_stays_where_the_request_can_be_met_with_it(self, cudaup, indexes):
        indexes.on_pypi(pure("engine", "1.0", ["torch", "arrays"]))
        indexes.on_pypi(pure("engine", "2.0", ["torch==2.8.0"]))
        answer = cudaup.json("plan", "engine", *H100, status=0)
        assert [p["name"] for p in answer["resolved"] if not p["kept"]] == ["engine"]

    def test_binds_what_is_replaced_and_each_replacement_is_listed(self, cudaup, indexes):
        indexes.on_pypi(pure("engine", "1.0", ["arrays>1", "torch"]))
        assert "replaces 1.0" in cudaup("install", "engine", *H100, *QUICK, status=0).stdout
        assert {"arrays-2.0", "torch-2.7.1"} <= installed(cudaup.cwd / ".venv")

    def test_torch_goes_only_if_it_must_and_undo_brings_it_back(self, cudaup, indexes):
        indexes.on_pypi(pure("engine", "2.0", ["torch==2.8.0"]))
        before = installed(cudaup.cwd / ".venv")
        cudaup("install", "engine", *H100, *QUICK, status=0)
        assert {"arrays-1.0", "torch-2.8.0"} <= installed(cudaup.cwd / ".venv")
        cudaup("undo", "--yes", status=0)
        assert installed(cudaup.cwd / ".venv") == before

    def test_is_not_broken_for_a_request_and_the_way_out_works(self, cudaup):
        answer = cudaup.json("install", "arrays==3.0", *H100, *QUICK, status=1)
        assert "mine" in answer["conflicts"][0] and paste(cudaup, answer["conflicts"][-1]) == 0
        assert "arrays-1.0" in installed(cudaup.cwd / ".venv")

    def test_is_not_replaced_if_undo_could_not_restore_it(self, cudaup, indexes):
        info = site_of(cudaup.cwd / ".venv") / "arrays-1.0.dist-info"
        (info / "direct_url.json").write_text('{"url": "file:///gone", "dir_info": {}}')
        indexes.on_pypi(pure("engine", "1.0", ["arrays>1"]))
        answer = cudaup.json("install", "engine", *H100, *QUICK, status=1)
        assert "--force-reinstall" in str(answer["conflicts"])

    def test_needs_no_index_when_there_is_nothing_to_do(self, cudaup, indexes):
        indexes.requests.clear()
        assert cudaup.json("install", "torch@2.7", "mine", *H100, *QUICK, status=0)["steps"] == []
        assert indexes.requests == []

    def test_is_upgraded_on_request(self, cudaup):
        assert versions(cudaup.json("plan", "-U", "arrays", *H100, status=0))["arrays"] == "2.0"


def nvidia_wheel(library, version, soname, **options):
    code = elf(soname=soname, runpath="$ORIGIN/../../cublas/lib", **options)
    files = {f"nvidia/{library}/lib/{soname}": code}
    return wheel(f"nvidia_{library}_cu12", version, TAGS, files=files)


def stage_libraries_out_of_step(indexes, needs):
    blas, solver, runtime = "libcublas.so.12", "libcusolver.so.11", "libcudart.so.12"
    indexes.on_pypi(
        nvidia_wheel("cublas", "12.8.4.1", blas, versions=[blas], defines=[f"cublasOld@@{blas}"])
    )
    for version, symbol in (("11.7.3.90", "cublasOld"), ("11.7.4.40", "cublasNew")):
        indexes.on_pypi(
            nvidia_wheel("cusolver", version, solver, needed=[blas], uses=[(symbol, blas, blas)])
        )
    core = elf(
        needed=[solver, runtime],
        runpath="$ORIGIN:$ORIGIN/../nvidia/cusolver/lib",
        sections={".nv_fatbin": fatbin("sm_90")},
    )
    files = {"algebra/__init__.py": "", "algebra/_core.so": core}
    files[f"algebra/{runtime}"] = elf(soname=runtime)
    indexes.on_pypi(wheel("algebra", "1.0", TAGS, needs, files))


def test_a_library_that_is_out_of_step_is_found_outside_the_plan(cudaup, indexes):
    stage_libraries_out_of_step(indexes, [])
    cudaup("install", "nvidia-cublas-cu12", "nvidia-cusolver-cu12", *H100, *QUICK, status=0)
    answer = cudaup.json("install", "algebra", *H100, *QUICK)
    assert "nvidia-cusolver-cu12 11.7.4.40 is too new" in answer["attempts"][0]["retry"]


def test_one_of_nvidias_libraries_goes_back_to_suit_another(cudaup, indexes):
    stage_libraries_out_of_step(indexes, ["nvidia-cublas-cu12<12.9", "nvidia-cusolver-cu12"])
    answer = cudaup.json("install", "algebra", *H100, *QUICK, status=0)
    assert versions(answer)["nvidia-cusolver-cu12"] == "11.7.3.90"
    assert "cudaup install 'nvidia-cusolver-cu12<11.7.4'" in answer["attempts"][0]["problems"][0]


@pytest.mark.parametrize("pinned", [False, True])
def test_an_installed_dependency_that_is_too_old_is_not_taken_further_back(cudaup, indexes, pinned):
    for version, date, code in (
        ("0.9", "2023", ""),
        ("1.0", "2024", ""),
        ("2.0", "2026", "new = 1"),
    ):
        indexes.on_pypi(pure("arrays", version, code=code), f"{date}-01-01")
    indexes.on_pypi(pure("frame", "1.0", ["arrays"]), "2024-01-02")
    indexes.on_pypi(pure("frame", "2.0", ["arrays"], "from arrays import new"), "2026-01-02")
    cudaup("install", "frame", *NO_GPU, *PROVE, status=0)
    broken = cudaup.json("install", "arrays==1.0", *NO_GPU, *PROVE, status=1)
    assert "fix: cudaup install frame arrays==1.0" in broken["problems"][0]
    result = cudaup("install", "frame", *["arrays==1.0"] * pinned, *NO_GPU, *PROVE, status=pinned)
    assert not pinned or paste(cudaup, result.stdout) == 0
    release = "1.0" if pinned else "2.0"
    assert installed(cudaup.cwd / ".venv") == {f"frame-{release}", f"arrays-{release}"}
