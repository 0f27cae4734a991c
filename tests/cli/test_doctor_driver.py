"""The driver's ladder, on staged machines: each is healthy until its one fault is put in."""

import sys

import pytest
from support.program import ids
from support.staged import (
    GTX_1080_TI,
    H100,
    KERNEL,
    LIBRARIES,
    RTX_4090,
    RTX_5090,
    STANDIN,
    Staged,
    compile_library,
    standin,
    stub,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="stages a Linux machine")

VERSION = "580.178.04"
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
FAULTS = []


def fault(cause, says, gpu=H100, version=VERSION, twin=None):
    """Registers a change that leads to `cause`. `twin` is a harmless change made before it."""

    def register(change):
        FAULTS.append(pytest.param(change, cause, says, gpu, version, twin, id=change.__name__))

    return register


def fails(machine, cuda, nvml=0):
    machine.env.update(STANDIN_INIT=cuda, STANDIN_NVML=nvml)


def unload(machine):
    machine.remove("proc/driver", "sys/module/nvidia", "sys/module/nvidia_uvm", "dev")
    machine.bind(None)
    fails(machine, 100, 9)


def uninstall(machine):
    unload(machine)
    machine.remove(LIBRARIES, "lib/modules", "usr/src")


def in_docker(machine):
    machine.write(".dockerenv")


def in_wsl(machine):
    uninstall(machine)
    machine.remove("sys/bus")
    machine.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n")
    machine.write("dev/dxg")
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        machine.write(f"usr/lib/wsl/lib/{name}", standin())
    machine.prepend("LD_LIBRARY_PATH", "usr/lib/wsl/lib")
    fails(machine, 0)


def with_compat(machine):
    machine.with_libraries("595.58.03", "usr/local/cuda/compat", ["libcuda"])


def with_secure_boot(machine):
    machine.write(SECURE_BOOT, b"\6\0\0\0\1")


def with_fabric_manager(machine, version=VERSION):
    machine.write("usr/bin/nv-fabricmanager")
    package = (
        "Package: nvidia-fabricmanager-580\nStatus: install ok installed\nPriority: optional\n"
    )
    machine.write("var/lib/dpkg/status", f"{package}Version: {version}-1\n")


@fault("driver-missing", "No NVIDIA driver")
def nothing_installed(machine):
    uninstall(machine)


@fault("driver-missing", "runs on nouveau")
def fresh_desktop(machine):
    uninstall(machine)
    machine.bind("nouveau")


@fault("driver-missing", "CUDA library is not installed")
def module_without_libcuda(machine):
    machine.remove(f"{LIBRARIES}/libcuda.so.1")


@fault("driver-nouveau", "blacklist nouveau")
def nouveau_came_first(machine):
    unload(machine)
    machine.bind("nouveau")


@fault("driver-not-loaded", "without this kernel's headers", twin=with_secure_boot)
def kernel_upgraded(machine):
    unload(machine)
    machine.write("proc/sys/kernel/osrelease", "6.11.0-17-generic\n")
    machine.write("lib/modules/6.11.0-17-generic/modules.dep", "kernel/nvidiafb.ko.zst:\n")


@fault("driver-not-loaded", "dkms autoinstall")
def dkms_did_not_run(machine):
    unload(machine)
    machine.write(f"lib/modules/{KERNEL}/modules.dep", "kernel/nvidia-wmi-ec-backlight.ko:\n")
    machine.write(f"lib/modules/{KERNEL}/build/Makefile")


@fault("driver-not-loaded", "blacklist-nvidia.conf", twin=with_secure_boot)
def switched_off_by_prime(machine):
    unload(machine)
    machine.write("lib/modprobe.d/blacklist-nvidia.conf", "blacklist nvidia\nalias nvidia off\n")


@fault("driver-not-loaded", "module is not loaded", twin=with_secure_boot)
def signed_module_not_loaded(machine):
    unload(machine)
    machine.write(f"lib/modules/{KERNEL}/modules.dep", "kernel/nvidia-580-open/nvidia.ko:\n")


@fault("driver-secure-boot", "most likely", twin=with_secure_boot)
def key_not_enrolled(machine):
    unload(machine)


@fault("driver-secure-boot", "unavailable key is rejected", twin=with_secure_boot)
def refused_and_fell_back_on_nouveau(machine):
    unload(machine)
    machine.bind("nouveau")
    machine.write("dev/kmsg", "5,1,9,-;Loading of module with unavailable key is rejected\n")


@fault("driver-mismatch", "module is 580.95.05, and the library is 580.178.04")
def updated_without_restart(machine):
    machine.with_module("580.95.05")
    fails(machine, 803, 18)


@fault("driver-mismatch", "Restart", gpu=RTX_4090)
def updated_geforce_says_804(machine):
    machine.with_module("570.86.10")
    fails(machine, 804, 18)


@fault("driver-mismatch", "opt/old off LD_LIBRARY_PATH")
def stray_old_libcuda(machine):
    machine.with_libraries("535.54.03", "opt/old", ["libcuda"])
    fails(machine, 803)


@fault("driver-compat", "compat off LD_LIBRARY_PATH", gpu=RTX_4090, twin=with_compat)
def compat_on_a_geforce(machine):
    fails(machine, 804)


@fault("driver-uvm", "after suspend", twin=with_compat)
def compat_is_not_blamed_for_another_fault(machine):
    fails(machine, 999)


@fault("driver-mismatch", "out of the image", twin=in_docker)
def driver_baked_into_the_image(machine):
    machine.with_libraries("535.54.03", "image/lib")
    fails(machine, 803, 18)


@fault("driver-stub", "stubs off LD_LIBRARY_PATH")
def stub_first(machine):
    machine.write("usr/local/cuda/lib64/stubs/libcuda.so.1", stub())
    machine.prepend("LD_LIBRARY_PATH", "usr/local/cuda/lib64/stubs")


@fault("driver-stub", "env/lib off LD_LIBRARY_PATH")
def stub_in_a_conda_environment(machine):
    machine.write("env/conda-meta/history")
    machine.write("env/lib/libcuda.so.1", stub())
    machine.prepend("LD_LIBRARY_PATH", "env/lib")


@fault("library-shadowed", "junk off LD_LIBRARY_PATH")
def empty_libcuda_first(machine):
    machine.write("junk/libcuda.so.1")
    machine.prepend("LD_LIBRARY_PATH", "junk")


@fault("driver-needs-open-module", "RTX 5090", gpu=RTX_5090)
def blackwell_on_proprietary(machine):
    machine.with_module(VERSION, open_modules=False)
    machine.env["STANDIN_GPUS"] = ""


@fault("driver-needs-proprietary-module", "GTX 1080 Ti", gpu=GTX_1080_TI)
def pascal_on_open(machine):
    unload(machine)
    machine.write("var/lib/dpkg/info/nvidia-dkms-580-open.md5sums")


@fault("gpu-too-old", "last branch that does is 580", gpu=GTX_1080_TI)
def pascal_after_its_last_branch(machine):
    unload(machine)
    machine.with_libraries("595.58.03")


@fault("driver-too-old", "needs 570", gpu=RTX_5090)
def blackwell_before_its_first_branch(machine):
    unload(machine)
    machine.with_libraries("550.54.15")


@fault("driver-too-old", "needs 570", gpu=RTX_5090)
def blackwell_on_an_old_driver_that_loads(machine):
    machine.with_driver("550.54.15")
    machine.env.update(STANDIN_GPUS="", STANDIN_INIT="100", STANDIN_VERSION="550.54.15")


@fault("driver-uvm", "not loaded")
def uvm_missing(machine):
    machine.remove("sys/module/nvidia_uvm")
    fails(machine, 999)


@fault("driver-uvm", "after suspend")
def uvm_stuck(machine):
    fails(machine, 999)


@fault("fabric-manager", "nvidia-fabricmanager", twin=with_fabric_manager)
def fabric_manager_stopped(machine):
    fails(machine, 802)


@fault("fabric-manager", "manager is 580.95.05", twin=with_fabric_manager)
def fabric_manager_of_another_version(machine):
    with_fabric_manager(machine, "580.95.05")
    fails(machine, 802)


@fault("gpu-lost", "0000:01:00.0 does not answer")
def off_the_bus(machine):
    machine.write("sys/bus/pci/devices/0000:01:00.0/config", b"\xff" * 64)
    fails(machine, 999, 999)


@fault("gpu-lost", "Xid")
def off_the_bus_in_the_log(machine):
    xid = "4,1,9,-;NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.\n"
    machine.write("dev/kmsg", xid + "4,2,9,-;NVRM: GPU Board Serial Number: 1650000000000\n")
    fails(machine, 999)


@fault("device-permission", "may not open")
def nvml_has_no_permission(machine):
    fails(machine, 100, 4)


@fault("container-no-gpu", "--gpus all", twin=in_docker)
def started_without_gpus(machine):
    machine.remove(LIBRARIES, "dev")


@fault("container-no-gpu", "host runs no NVIDIA driver", twin=in_docker)
def host_without_driver(machine):
    uninstall(machine)


@fault("container-no-gpu", "NVIDIA_DRIVER_CAPABILITIES", twin=in_docker)
def given_only_the_utilities(machine):
    machine.remove(f"{LIBRARIES}/libcuda.so.1")


@fault("wsl-linux-driver", "usr/lib/wsl/lib", twin=in_wsl)
def linux_driver_inside_wsl(machine):
    machine.with_libraries("535.54.03")
    fails(machine, 100, 9)


@fault("gpu-hidden", "vfio-pci")
def reserved_for_a_virtual_machine(machine):
    uninstall(machine)
    machine.bind("vfio-pci")


@fault("driver-unresponsive", "crashed with signal 9")
def cuinit_crashes(machine):
    fails(machine, "crash")


@fault("driver-failed", "cuInit returns 304")
def some_other_error(machine):
    fails(machine, 304)


def troubles(answer):
    return [f["id"] for f in answer["findings"] if f["severity"] != "note"]


@pytest.mark.parametrize("change, cause, says, gpu, version, twin", FAULTS)
def test_one_fault_gives_one_finding(cudaup, tmp_path, change, cause, says, gpu, version, twin):
    machine = Staged(tmp_path).with_gpu(gpu).with_driver(version, open_modules=gpu.sm >= 75)
    if twin is not None:
        twin(machine)
    assert troubles(cudaup.json("doctor", "--require-gpu", env=machine.env, status=0)) == []

    change(machine)
    answer = cudaup.json("doctor", "--require-gpu", env=machine.env, status=1)
    assert troubles(answer) == [cause]
    finding = answer["findings"][0]
    assert says in "\n".join([finding["summary"], *finding["evidence"], *finding["fix"]])
    assert finding["fix"]
    assert "1650000000000" not in str(answer)


@pytest.fixture
def server(tmp_path):
    return Staged(tmp_path).with_gpu(H100).with_gpu(RTX_4090).with_driver()


def test_a_healthy_driver_is_described(cudaup, server):
    found = cudaup.json("doctor", env=server.env, status=0)["machine"]
    assert [(gpu["name"], gpu["sm"], gpu["pci_id"]) for gpu in found["gpus"]] == [H100, RTX_4090]
    assert (found["gpus"][0]["temperature"], found["gpus"][0]["memory_used_bytes"]) == (41, 2 << 30)
    expected = {"version": VERSION, "cuda": "13.0", "open_modules": "yes", "works": "yes"}
    assert expected.items() <= found["driver"].items()


def test_gpus_are_named_without_a_driver(cudaup, tmp_path):
    answer = cudaup.json("doctor", env=Staged(tmp_path).with_gpu(GTX_1080_TI).env, status=0)
    assert [(gpu["name"], gpu["sm"]) for gpu in answer["machine"]["gpus"]] == [GTX_1080_TI[:2]]
    assert ids(answer, "warning") == ["driver-missing"]


def test_no_gpu_is_calm_unless_one_is_required(cudaup, tmp_path):
    machine = Staged(tmp_path).with_toolkit().with_gcc()
    assert "13.0.88" in cudaup("doctor", env=machine.env, status=0).stdout
    answer = cudaup.json("doctor", env=machine.env)
    assert (ids(answer), troubles(answer)) == (["gpu-absent"], [])
    assert ids(cudaup.json("doctor", "--require-gpu", env=machine.env, status=1)) == ["gpu-absent"]


def test_a_login_node_says_how_to_describe_the_gpus(cudaup, tmp_path):
    machine = Staged(tmp_path).with_libraries(VERSION)
    machine.write("usr/bin/sbatch", mode=0o755)
    fails(machine, 100, 9)
    text = cudaup("doctor", env=machine.env, status=0).stdout
    assert "login node" in text and "--gpu" in text
    assert troubles(cudaup.json("doctor", "--gpu", "A100", env=machine.env, status=0)) == []


def test_a_container_lists_only_its_own_gpus(cudaup, server):
    in_docker(server)
    server.env["STANDIN_GPUS"] = server.env["STANDIN_GPUS"].split(",")[0]
    assert [gpu["sm"] for gpu in cudaup.json("doctor", env=server.env)["machine"]["gpus"]] == [90]


@pytest.mark.parametrize(
    "mask, hidden, severity",
    [
        ("", [True, True], "warning"),
        ("-1", [True, True], "warning"),
        ("2", [True, True], "warning"),
        ("bash", [True, True], "warning"),
        ("0,5", [False, True], "note"),
        ("1", [True, False], None),
        ("1,0", [False, False], None),
    ],
)
def test_visible_devices(cudaup, server, mask, hidden, severity):
    env = {**server.env, "CUDA_VISIBLE_DEVICES": mask}
    answer = cudaup.json("doctor", env=env, status=0)
    assert [gpu.get("hidden", False) for gpu in answer["machine"]["gpus"]] == hidden
    assert [(f["id"], f["severity"]) for f in answer["findings"]] == (
        [("gpu-hidden", severity)] if severity else []
    )
    cudaup("doctor", "--require-gpu", env=env, status=int(all(hidden)))
    stated = ["--gpu", "H100", "--gpu", "L4", "--driver", VERSION]
    cudaup("doctor", "--require-gpu", *stated, env=env, status=int(all(hidden)))


def test_a_hang_costs_one_finding_and_one_deadline(cudaup, server):
    fails(server.with_toolkit().with_gcc(), "hang", "late")
    answer = cudaup.json("doctor", env=server.env, status=0)
    assert "no answer" in answer["machine"]["driver"]["nvml"]["problem"]
    assert troubles(answer) == ["driver-unresponsive"]
    assert len(answer["machine"]["gpus"]) == 2 and len(answer["machine"]["toolkits"]) == 1


@pytest.mark.parametrize("nvml, cause", [("crash", "driver-unresponsive"), (18, "driver-mismatch")])
def test_trouble_in_nvml_alone_is_a_warning(cudaup, server, nvml, cause):
    fails(server, 0, nvml)
    answer = cudaup.json("doctor", "--require-gpu", env=server.env, status=0)
    assert troubles(answer) == [cause]
    assert [gpu["sm"] for gpu in answer["machine"]["gpus"]] == [90, 89]


@pytest.mark.parametrize("entry", ["", ".", "lib", "{cwd}", "{cwd}/.venv/lib"])
def test_a_strangers_libcuda_is_reported_and_not_loaded(cudaup, tmp_path, entry):
    (cudaup.cwd / ".venv").mkdir()
    (cudaup.cwd / ".venv/pyvenv.cfg").touch()
    entry = entry.format(cwd=cudaup.cwd)
    (cudaup.cwd / entry).mkdir(exist_ok=True)
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        (cudaup.cwd / entry / name).write_bytes(standin())
    mark = tmp_path / "loaded"
    answer = cudaup.json("doctor", env={"LD_LIBRARY_PATH": f"{entry}:/opt", "STANDIN_MARK": mark})
    assert "search-path-relative" in ids(answer, "warning")
    assert not mark.exists()


@pytest.mark.parametrize(
    "second, version, open_modules, cause",
    [
        (GTX_1080_TI, "595.58.03", True, "gpu-too-old"),
        (GTX_1080_TI, VERSION, True, "driver-needs-proprietary-module"),
        (RTX_5090, VERSION, False, "driver-needs-open-module"),
        (RTX_5090, "550.54.15", False, "driver-too-old"),
    ],
)
def test_a_second_gpu_that_the_driver_leaves_out(
    cudaup, tmp_path, second, version, open_modules, cause
):
    machine = Staged(tmp_path).with_gpu(RTX_4090).with_gpu(second)
    machine.with_driver(version, open_modules)
    machine.env["STANDIN_GPUS"] = machine.env["STANDIN_GPUS"].split(",")[0]
    assert troubles(cudaup.json("doctor", env=machine.env, status=0)) == [cause]
    unload(machine)
    assert ids(cudaup.json("doctor", env=machine.env), "error") == ["driver-not-loaded"]


def test_an_image_build_on_a_gpu_host_may_use_the_stub(cudaup, server):
    in_docker(server)
    server.remove(LIBRARIES, "dev")
    server.write(f"{LIBRARIES}/libcuda.so.1", stub())
    assert troubles(cudaup.json("doctor", env=server.env, status=0)) == ["driver-stub"]


def test_a_preloaded_driver_wins_over_a_stub(cudaup, server):
    server.write("usr/local/cuda/lib64/stubs/libcuda.so.1", stub())
    server.prepend("LD_LIBRARY_PATH", "usr/local/cuda/lib64/stubs")
    driver = compile_library(STANDIN.read_text(), "-Wl,-soname,libcuda.so.1")
    server.env["LD_PRELOAD"] = server.write("opt/driver/libcuda.so.1", driver)
    server.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    assert troubles(cudaup.json("doctor", env=server.env, status=0)) == []


def test_a_described_machine_may_have_more_gpus(cudaup):
    described = ("--gpu", "H100", "--driver", VERSION)
    answer = cudaup.json("doctor", *described, env={"CUDA_VISIBLE_DEVICES": "3"})
    [finding] = [f for f in answer["findings"] if f["id"] == "gpu-hidden"]
    assert (finding["severity"], finding["fix"]) == ("note", [])
