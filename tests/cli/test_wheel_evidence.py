"""Reading a remote wheel by range requests, and judging it."""

import hashlib
import io
import json
import random
import re
import shutil
import subprocess
import threading
import zipfile
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.elf import elf, fatbin
from support.pe import dll
from support.program import BUILD
from support.staged import compile_library

NOISE = random.Random(1).randbytes(6 << 20)
V100, A100, H100, B200, RTX_5090 = 70, 80, 90, 100, 120


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, body = self.server, self.server.body
        server.clients.add(self.client_address)
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"])
        self.send_response(server.status)
        if server.status == 206:
            start, end = int(asked[1]), min(int(asked[2]) + 1, len(body))
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{len(body)}")
            body = body[start:end]
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if server.cuts > 0 and len(body) > 100:
            server.cuts -= 1
            body, self.close_connection = body[:100], True
        server.sent += len(body)
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.sent, server.cuts, server.clients = 206, 0, 0, set()
        server.handle_error = lambda *args: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def examine(server, cudaup):
    def examine(data, sm=H100, driver="580.178.04", cuda=0, url=None, size=None, keep=True):
        server.body = data
        known = {"state": "known"}
        machine = {
            "system": {"platform": "linux-x86_64"},
            "gpus_fact": known,
            "gpus": [{"sm": sm}],
            "driver": {"fact": known, "version": driver},
        }
        arguments = [
            json.dumps(machine),
            cuda,
            url or f"http://127.0.0.1:{server.server_port}/ext.whl",
            hashlib.sha256(data).hexdigest() if keep else "",
            len(data) if size is None else size,
        ]
        command = [BUILD / "examine-wheels", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=cudaup.env, timeout=60))

    return examine


def wheel(members, metadata="", method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method, compresslevel=1) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
        archive.writestr("ext-1.0.dist-info/METADATA", f"Name: ext\nVersion: 1.0\n{metadata}")
    return data.getvalue()


def module(*containers, cuda=12, needed=(), version=(8, 4), **more):
    code = {".nv_fatbin": fatbin(*containers, version=version)}
    return elf(needed=[f"libcudart.so.{cuda}", *needed], sections=code, **more)


def compiled(tmp_path, constants, source="", *options):
    """A library as the linker really lays one out, with `constants` in its read-only data."""
    (tmp_path / "constants").write_bytes(constants)
    included = f'.section .rodata\\n.balign 8\\n.incbin \\"{tmp_path}/constants\\"\\n.text'
    source += f'\n#include <stdio.h>\n__asm__("{included}");\nint f(void) {{ return puts(""); }}'
    return compile_library(source, *options)


def linking(tmp_path, *sonames):
    for soname in sonames:
        (tmp_path / soname).write_bytes(compile_library("", f"-Wl,-soname,{soname}"))
    return ["-Wl,--no-as-needed", *(tmp_path / soname for soname in sonames)]


FOR_GPU = "Classifier: Environment :: GPU :: NVIDIA CUDA\n"


@pytest.mark.parametrize(
    "members, sm, findings",
    [
        ({"_C.so": module("sm_80 sm_90")}, H100, []),
        ({"_C.so": module("sm_80 sm_90")}, V100, ["arch-missing"]),
        ({"_C.so": module("sm_80 sm_90a sm_120a")}, B200, ["arch-missing"]),
        ({"_C.so": module("sm_70 sm_80 compute_80")}, RTX_5090, ["gpu-code-jit"]),
        ({"_C.so": module(*["sm_80"] * 9, "sm_80 sm_120")}, RTX_5090, ["arch-missing"]),
        ({"_C.so": module("sm_120 compute_120")}, H100, ["arch-missing"]),
        ({"_90a.so": module("sm_90a"), "_fp8.so": module("sm_100 compute_120")}, A100, []),
        ({"_C.so": module("sm_80"), "_90a.so": module("sm_90a")}, H100, []),
        ({"_C.so": module("sm_80"), "sub/_fa.so": module("compute_80")}, H100, ["arch-missing"]),
        ({"_C.so": module("sm_80"), "libcublas.so.12": module("sm_90")}, H100, ["arch-missing"]),
        ({"_C.pyd": dll(gpu_code=fatbin("sm_80"))}, H100, ["arch-missing"]),
    ],
)
def test_code_for_the_gpu(examine, members, sm, findings):
    members = {f"ext/{name}": data for name, data in members.items()}
    assert examine(wheel(members), sm)["findings"] == findings


@pytest.mark.parametrize("order", [1, -1])
def test_relocatable_code_does_not_outvote_what_is_linked(examine, order):
    """As in xgboost 1.5, which has NCCL linked in."""
    own = fatbin(*["sm_70 sm_75 compute_75"] * 5)
    relocatable = fatbin(*["sm_60 sm_70 compute_70"] * 30, options=b"--compile-only  ")
    for parts, findings in (([own, relocatable], "gpu-code-jit"), ([relocatable], "arch-missing")):
        library = elf(needed=["libcudart.so.12"], sections={".nv_fatbin": b"".join(parts[::order])})
        assert examine(wheel({"ext/_C.so": library}), A100)["findings"] == [findings]


def test_what_the_driver_cannot_run(examine):
    new_ptx = wheel({"ext/_C.so": module("compute_80", version=(8, 8))})
    assert examine(new_ptx, driver="535.54.03")["findings"] == ["ptx-too-new"]
    cuda_13 = wheel({"ext/_C.so": module("sm_80 sm_90", cuda=13)})
    assert examine(cuda_13, driver="535.54.03")["findings"] == ["driver-too-old"]
    extra = examine(wheel({"ext/_C.so": module("sm_90a", cuda=13)}), driver="535.54.03")
    assert extra["findings"] == [] and "libraries" not in extra


def test_one_of_several_builds_is_enough(examine):
    data = wheel(
        {
            "ext/lib_cuda128.so": module("sm_70 sm_90", needed=["libcublas.so.12"]),
            "ext/lib_cuda130.so": module("sm_90", "sm_80 sm_90", cuda=13),
        }
    )
    for sm, driver, cuda in [
        (H100, "580.65", "13"),
        (H100, "535.54", "12"),
        (V100, "580.65", "12"),
    ]:
        evidence = examine(data, sm, driver)
        assert (evidence["cuda"], evidence["findings"]) == (cuda, [])
        assert evidence["cudas"] == ["13", "12"] and "libraries" not in evidence
    assert examine(data, cuda=12)["libraries"] == ["libcublas.so.12", "libcudart.so.12"]


def test_ties_to_torch(examine):
    def tied(symbol, name="_C.so"):
        return examine(wheel({f"ext/{name}": elf(needed=["libtorch_cpu.so"], uses=[symbol])}))

    assert tied("aoti_torch_get_dim")["stable_abi"]
    classes = tied("_ZN3c106detail14torchCheckFailEPKcS2_jS2_", "libops_pytorch_2.2.1.so")
    assert classes["links_torch"] and "stable_abi" not in classes
    assert classes["torches"] == ["2.2.1"]


def test_libraries_are_those_of_the_main_job(examine, tmp_path):
    names = b"\0libcublas.so.12\0libnccl.so.2\0libcuda.so.1\0libcurand.so.10\0GLIBC_2.2\0"
    members = {
        "ext/_C.so": compiled(
            tmp_path, names + fatbin("sm_90 sm_80"), "", *linking(tmp_path, "libcudnn.so.9")
        ),
        "ext/stubs.so": compiled(tmp_path, b"\0libcufft.so.11\0"),
        "ext.libs/libcurand-0a1b2c3d.so.10.3": elf(),
    }
    assert examine(wheel(members))["libraries"] == ["libcublas.so.12", "libcudnn.so.9"]


def test_a_dll_and_its_imports(examine):
    imports = {"cudart64_12.dll": ["cudaMalloc"], "torch_cpu.dll": ["aoti_torch_get_dim"]}
    evidence = examine(wheel({"ext/_C.pyd": dll(imports=imports, gpu_code=fatbin("sm_80 sm_90"))}))
    assert evidence["libraries"] == ["libcudart.so.12"] and evidence["cuda"] == "12"
    assert evidence["code"]["sass"] == ["sm_80", "sm_90"]


@pytest.mark.skipif(not shutil.which("patchelf"), reason="needs patchelf")
def test_imports_that_patchelf_moved_to_the_end(examine, tmp_path):
    path = tmp_path / "moved.so"
    code = fatbin(*["sm_80 sm_90"] * 5) + NOISE[: 1 << 20]
    path.write_bytes(compiled(tmp_path, code, "", *linking(tmp_path, "libcudnn.so.8")))
    subprocess.run(["patchelf", "--set-rpath", "$ORIGIN/" + "far/" * 99, path], check=True)
    evidence = examine(wheel({"ext/_C.so": path.read_bytes()}, FOR_GPU))
    assert evidence["libraries"] == ["libcudnn.so.8"]


def test_it_reads_on_only_while_a_gpu_is_not_covered(examine, server, tmp_path):
    code = fatbin(*["sm_80 sm_90"] * 4) + NOISE + fatbin(*["sm_80 sm_90 sm_120"] * 9)
    data = wheel({"ext/_C.so": compiled(tmp_path, code)})
    early = examine(data, H100)
    assert early["findings"] == [] and "whole" not in early and server.sent < len(data) / 10
    assert examine(data, RTX_5090)["findings"] == []
    assert examine(data, B200)["findings"] == ["arch-missing"]
    server.sent = 0
    assert examine(data, V100)["findings"] == ["arch-missing"] and server.sent == 0


def test_a_large_module_is_searched_only_if_something_points_to_a_gpu(examine, server, tmp_path):
    members = {"ext/_C.so": compiled(tmp_path, NOISE + fatbin("sm_80"))}
    plain = wheel(members, "Requires-Dist: cupy-cuda12x; extra == 'all'\n\nBuild it for CUDA.")
    evidence = examine(plain)
    assert evidence["skimmed"] and "uses_gpu" not in evidence
    assert server.sent < len(plain) / 10 and len(server.clients) == 1
    assert examine(wheel(members, FOR_GPU))["findings"] == ["arch-missing"]


def test_a_huge_module_is_searched_for_its_size_alone(examine, server, tmp_path):
    """As in xgboost 2.0, whose metadata names no GPU and whose imports lie at its end."""
    library = compiled(tmp_path, NOISE + fatbin(*["sm_80 sm_90"] * 9))
    data = wheel({"ext/_C.so": library + random.Random(0).randbytes(81 << 20)})
    assert examine(data)["uses_gpu"] and server.sent < len(data) / 4


MISFIT = {"ext/_C.so": module("sm_80"), "ext/data": NOISE[: 300 << 10]}


@pytest.mark.parametrize(
    "status, size, cuts", [(206, 0, 0), (200, None, 0), (200, 0, 0), (206, 0, 2)]
)
def test_servers_of_every_kind(examine, server, cudaup, status, size, cuts):
    server.status, server.cuts = status, cuts
    assert examine(wheel(MISFIT), size=size)["findings"] == ["arch-missing"]
    assert not list(cudaup.home.parent.glob("cudaup/**/wheel-??????"))


def test_a_path_and_other_packings(examine, tmp_path, monkeypatch):
    path = tmp_path / "a b.whl"
    path.write_bytes(wheel(MISFIT, method=zipfile.ZIP_STORED))
    for url in (path, path.as_uri()):
        assert examine(b"", url=url, keep=False)["findings"] == ["arch-missing"]
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    zip64 = wheel({f"ext/{number}.py": "" for number in range(3000)} | MISFIT)
    assert b"PK\6\6" in zip64 and examine(zip64)["findings"] == ["arch-missing"]


def test_what_cannot_be_read_is_neither_judged_nor_kept(examine, server):
    data = wheel(MISFIT)
    server.status = 403
    evidence = examine(data)
    assert "403" in evidence["fact"]["problem"] and evidence["findings"] == []
    server.status = 206
    assert examine(data)["findings"] == ["arch-missing"]
    for damaged in (data[:-30], b"<html>log in</html>", wheel(MISFIT, method=zipfile.ZIP_BZIP2)):
        assert examine(damaged)["fact"]["state"] == "unreadable"


def test_damage_anywhere_is_survived(examine):
    generator = random.Random(2)
    members = {"ext/_C.so": module("sm_80", "sm_80"), "ext/_D.pyd": dll(gpu_code=fatbin("sm_80"))}
    data = wheel(members, method=zipfile.ZIP_STORED)
    for _ in range(40):
        damaged = bytearray(data)
        for _ in range(30):
            damaged[generator.randrange(len(data))] = generator.choice([0, 255, 128])
        assert examine(bytes(damaged), keep=False)["fact"]["state"] in ("known", "unreadable")


def test_a_damaged_or_foreign_cache_is_read_again(examine, cudaup):
    data = wheel(MISFIT)
    examine(data)
    (kept,) = cudaup.home.parent.glob("cudaup/**/wheel-evidence/*")
    for text in ("{", '{"format": 999}', "{}"):
        kept.write_text(text)
        assert examine(data)["findings"] == ["arch-missing"]
