"""Source packages whose own backend stands in for a compiler, and tells how it was called."""

import json

from support.archives import tar
from support.elf import elf, fatbin
from support.wheels import TAGS, wheel

EXTENSION = "import torch\nfrom torch.utils.cpp_extension import CUDAExtension\n"

BACKEND = """
import importlib.metadata as metadata, json, os, pathlib, shutil, sys
def build_wheel(folder, config_settings=None, metadata_directory=None):
    seen = {{d.name: d.version for d in reversed(list(metadata.distributions()))}}
    call = {{"variables": dict(os.environ), "nvcc": shutil.which("nvcc"), "sees": seen}}
    with open({calls!r}, "a") as file:
        print(json.dumps(call), file=file)
    print("[1/2] nvcc k.cu")
    if {failure!r}:
        sys.exit({failure!r})
    pathlib.Path(folder, {file!r}).write_bytes({data!r})
    return {file!r}
build_editable = build_wheel
"""


class Source:
    """`targets` is the GPU code that its build makes, whatever it is asked for."""

    def __init__(self, calls, name="kernels", targets="sm_90", script=EXTENSION, **more):
        self.calls_file, self.name, self.version = calls, name, more.get("version", "1.0")
        files = {f"{name}/__init__.py": ""}
        if targets:
            files[f"{name}/libkernels.so"] = elf(sections={".nv_fatbin": fatbin(targets)})
        file, data = wheel(name, self.version, TAGS, more.get("requires", ()), files)
        failure, tools = more.get("failure"), list(more.get("tools", ()))
        self.files = {
            "backend.py": BACKEND.format(calls=str(calls), file=file, data=data, failure=failure),
            "pyproject.toml": f"[build-system]\nrequires = {tools!r}\n"
            'build-backend = "backend"\nbackend-path = ["."]\n',
            "setup.py": script,
            "k.cu": "__global__ void k() {}\n",
            "PKG-INFO": f"Metadata-Version: 1.1\nName: {name}\nVersion: {self.version}\n",
        }

    @property
    def archive(self):
        stem = f"{self.name}-{self.version}"
        return f"{stem}.tar.gz", tar(self.files, top=stem + "/")

    def write(self, folder):
        folder.mkdir()
        for name, text in self.files.items():
            (folder / name).write_text(text)
        return folder

    @property
    def calls(self):
        lines = self.calls_file.read_text().splitlines() if self.calls_file.exists() else []
        return [json.loads(line) for line in lines]
