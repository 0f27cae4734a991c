"""The checks that need only the driver, against a stand-in that computes on the CPU."""

import pytest
from support.checks import DRIVER_CHECKS, computing_machine, outcomes, verify, with_fault
from support.program import ids
from support.staged import GTX_1080_TI, H100, LIBRARIES, RTX_4090, Gpu, Staged, stub


@pytest.fixture
def machine(tmp_path):
    return computing_machine(tmp_path, H100)


def faulty(machine, fault):
    return with_fault(machine.env, machine.root, machine.root / LIBRARIES / "libcuda.so.1", fault)


def test_a_healthy_gpu_passes_and_absent_software_is_skipped(cudaup, machine, tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    checks = verify(cudaup, env={**machine.env, "TMPDIR": scratch}, status=0)
    software = "nvcc cublas cudnn torch tensorflow jax pyg imports".split()
    software += "front-ends compile dataloader nccl ncu nsys burn".split()
    assert list(outcomes(checks).items()) == [(name, "pass") for name in DRIVER_CHECKS] + [
        (name, "skip") for name in software
    ]
    assert checks["device"]["metrics"]["name"] == H100.name
    assert all("installed" in checks[name]["summary"] for name in software[:-1])
    assert not list(scratch.iterdir()) and not list(cudaup.cwd.iterdir())


def test_the_text_says_what_the_json_does(cudaup, machine):
    text = cudaup("verify", "kernel", "jax", env=faulty(machine, "drop add"), status=1).stdout
    assert "✗ kernel" in text and "error[wrong-result]" in text and "skipped: JAX" in text
    assert text.endswith("0 passed, 1 failed, 1 skipped\n")


@pytest.mark.parametrize(
    "gpu, driver, module, types",
    [
        (H100, "580.178.04", "sm_90a", ["fp16", "bf16", "tf32"]),
        (H100, "470.256.02", "sm_80", ["fp16", "bf16", "tf32"]),
        (Gpu("NVIDIA Future", 150, "ffff"), "595.45.04", "sm_80", ["fp16", "bf16", "tf32"]),
        (Gpu("Tesla T4", 75, "1eb8"), "470.256.02", "sm_70", ["fp16"]),
        (Gpu("NVIDIA GeForce GTX 1650", 75, "1f82"), "550.54.14", None, []),
        (GTX_1080_TI, "470.256.02", None, []),
    ],
)
def test_each_gpu_gets_its_own_types(cudaup, tmp_path, gpu, driver, module, types):
    log = tmp_path / "log"
    env = {**computing_machine(tmp_path, gpu, driver=driver).env, "STANDIN_LOG": log}
    check = verify(cudaup, "tensor-core", env=env, status=0)["tensor-core"]
    assert check["status"] == ("pass" if types else "skip")
    assert [name[:4] for name in check["metrics"] if name.endswith("_tflops")] == types
    loaded = [line[5:] for line in log.read_text().splitlines() if line.startswith("load")]
    assert loaded == (["sm_50", module] if module else ["sm_50"])


def test_kepler_is_too_old_for_the_kernels_but_not_broken(cudaup, tmp_path):
    env = computing_machine(tmp_path, Gpu("Tesla K80", 37, "102d"), driver="470.256.02").env
    checks = verify(cudaup, "device", "kernel", "nbody", env=env, status=0)
    assert outcomes(checks) == {"device": "pass", "kernel": "skip", "nbody": "skip"}


@pytest.mark.parametrize("kind", ["wrong", "drop"])
@pytest.mark.parametrize(
    "kernel, name",
    [("add", "kernel"), ("copy", "memory"), ("nbody", "nbody"), ("tf32", "tensor-core")],
)
def test_a_wrong_answer_fails(cudaup, machine, kind, kernel, name):
    checks = verify(cudaup, name, env=faulty(machine, f"{kind} {kernel}"), status=1)
    assert outcomes(checks) == {name: "wrong-result"}


def test_checks_that_depend_on_a_failure_are_skipped_and_it_is_shown(cudaup, machine):
    checks = verify(cudaup, "memory", env=faulty(machine, "wrong add"), status=1)
    assert outcomes(checks) == {"kernel": "wrong-result", "memory": "skip"}
    assert "kernel" in checks["memory"]["summary"]


@pytest.mark.parametrize("kind, cause", [("hang", "check-timeout"), ("crash", "check-crashed")])
def test_the_ladder_goes_on_after_a_hang_or_a_crash(cudaup, machine, kind, cause):
    env = faulty(machine, f"{kind} copy")
    checks = verify(cudaup, "kernel", "memory", "nbody", "--timeout", 2, env=env, status=1)
    assert outcomes(checks) == {"kernel": "pass", "memory": cause, "nbody": "pass"}


def test_every_gpu_is_checked_with_a_peer(cudaup, tmp_path):
    machine = computing_machine(tmp_path, H100, RTX_4090)
    checks = cudaup.json("verify", "device", "memory", env=machine.env, status=0)["checks"]
    assert [check["metrics"].get("sm") for check in checks] == [90, 89, None, None]
    assert [(check["gpu"], check["metrics"]["peer"]) for check in checks[2:]] == [(0, 1), (1, 0)]
    check = verify(cudaup, "memory", env=faulty(machine, "peer"), status=1)["memory"]
    assert check["cause"] == "wrong-result" and "GPU 0" in check["summary"]


def test_a_nearly_full_card_is_left_most_of_what_is_free(cudaup, machine, tmp_path):
    log = tmp_path / "log"
    verify(cudaup, "memory", env={**machine.env, "STANDIN_LOG": log}, status=0)
    sizes = [int(line.split()[1]) for line in log.read_text().splitlines() if "allocate" in line]
    assert sum(sizes) < 0.4 * (16 << 20)


def test_a_full_card_is_out_of_memory(cudaup, machine):
    checks = verify(cudaup, "kernel", env={**machine.env, "STANDIN_FREE_MIB": 0}, status=1)
    assert outcomes(checks) == {"kernel": "out-of-memory"}


def test_a_slow_card_is_a_warning_with_its_reason(cudaup, machine):
    env = {**machine.env, "STANDIN_THROTTLE": 0x40}
    answer = cudaup.json("verify", "nbody", "--full", env=env, status=0)
    assert ids(answer, "warning") == ["gpu-slow"]
    assert answer["findings"][0]["evidence"] == ["it is throttled because it is too hot"]
    assert "░" * 20 in cudaup("verify", "nbody", "--full", env=env).stdout
    assert not cudaup.json("verify", "nbody", env=env)["findings"]


def test_without_a_gpu_nothing_passes(cudaup, tmp_path):
    env = computing_machine(tmp_path).env
    assert set(outcomes(verify(cudaup, env=env, status=0)).values()) == {"skip"}
    checks = verify(cudaup, "kernel", "--require-gpu", env=env, status=1)
    assert outcomes(checks) == {"device": "gpu-absent", "kernel": "skip"}


def test_a_hidden_gpu_gets_the_doctors_verdict(cudaup, machine):
    env = {**machine.env, "CUDA_VISIBLE_DEVICES": ""}
    checks = verify(cudaup, "kernel", "--require-gpu", env=env, status=1)
    assert outcomes(checks) == {"device": "gpu-hidden", "kernel": "skip"}
    status = cudaup("doctor", env=env).returncode
    device = verify(cudaup, "device", env=env, status=status)["device"]
    assert device["status"] != "pass" and device["cause"] == "gpu-hidden"


def test_a_stub_driver_is_named(cudaup, machine):
    machine.write("usr/local/cuda/lib64/stubs/libcuda.so.1", stub())
    machine.prepend("LD_LIBRARY_PATH", "usr/local/cuda/lib64/stubs")
    assert outcomes(verify(cudaup, "device", env=machine.env, status=1)) == {
        "device": "driver-stub"
    }


def test_a_gpu_without_a_driver_fails(cudaup, tmp_path):
    env = Staged(tmp_path).with_gpu(H100).env
    if cudaup.json("verify", "device", env=env)["checks"][0]["status"] == "pass":
        pytest.skip("this machine's own driver cannot be hidden")
    assert outcomes(verify(cudaup, "device", env=env, status=1)) == {"device": "driver-missing"}


def test_a_driver_that_hangs_at_the_start_fails(cudaup, machine):
    env = {**machine.env, "STANDIN_INIT": "hang"}
    checks = verify(cudaup, "kernel", "--timeout", 1, env=env, status=1)
    assert outcomes(checks) == {"device": "check-timeout", "kernel": "skip"}


def test_names_are_forgiving(cudaup, machine):
    checks = verify(
        cudaup, "PyTorch", "DEVICE", "torch_geometric", "device", env=machine.env, status=0
    )
    assert list(checks) == ["device", "torch", "pyg"]


@pytest.mark.parametrize(
    "args, message",
    [
        (["kernal"], 'did you mean "kernel"'),
        (["everything"], "choose from device, kernel"),
        (["--timeout", "0"], "whole seconds"),
        (["torch", "--python", "nowhere"], "nowhere"),
    ],
)
def test_wrong_usage(cudaup, args, message):
    assert message in cudaup("verify", *args, status=2).stderr


def test_burn_runs_only_by_name_on_all_gpus_and_draws_its_chart(cudaup, tmp_path):
    env = computing_machine(tmp_path, H100, GTX_1080_TI).env
    assert verify(cudaup, "--full", env=env, status=0)["burn"]["summary"] == "it runs only by name"
    text = cudaup("verify", "burn", "--duration", 1, env=env, status=0).stdout
    assert text.count("✓ burn") == text.count("41 to 41 °C") == 2
    assert "TFLOP/s" in text and "GB/s" in text and "warning" not in text


@pytest.mark.parametrize("fault, words", [("tire fp16", "product"), ("tire fill", "memory")])
def test_burn_sees_a_fault_that_comes_later(cudaup, machine, fault, words):
    env = {**faulty(machine, fault), "STANDIN_FREE_MIB": 8}
    answer = cudaup.json("verify", "burn", "--duration", 20, env=env, status=1)
    (finding,) = answer["findings"]
    assert finding["id"] == "wrong-result" and words in finding["summary"] and finding["fix"]


def test_burn_warns_of_heat(cudaup, machine):
    env = {**machine.env, "STANDIN_THROTTLE": 0x20, "STANDIN_FREE_MIB": 8}
    (finding,) = cudaup.json("verify", "burn", "--duration", 1, env=env, status=0)["findings"]
    assert finding["id"] == "gpu-slow" and "too hot" in finding["evidence"][0]
