"""Tiny wheels, served on loopback in the shapes of PyPI's, PyTorch's and PyG's pages."""

import atexit
import contextlib
import hashlib
import io
import os
import platform
import shutil
import socket
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

PYTHON = Path(sys.executable).resolve()
SERIES = "{}.{}".format(*sys.version_info)
TAGS = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)
UV = shutil.which("uv")
H100 = ("--gpu", "H100", "--driver", "580.178.04")
QUICK = ("--yes", "--no-verify", "--ignore-space")

# The wheels are those of torch 2.7, which the catalog must know for this Python.
on_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or sys.version_info >= (3, 14),
    reason="the wheels are for Python 3.9 to 3.13 on Linux x86-64",
)


def wheel(name, version, tags="py3-none-any", requires=(), files=None):
    """Returns the file's name and its bytes."""
    info = f"{name}-{version}.dist-info"
    files = {
        **(files or {f"{name}/__init__.py": ""}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + "".join(f"Requires-Dist: {requirement}\n" for requirement in requires),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tags}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return f"{name}-{version}-{tags}.whl", data.getvalue()


def torch_wheel(version, variant, labelled=True, tags=TAGS, requires=("filelock",)):
    cuda = None if variant == "cpu" else f"{variant[2:-1]}.{variant[-1]}"
    files = {
        "torch/__init__.py": "",
        "torch/version.py": f"__version__ = '{version}+{variant}'\ncuda = {cuda!r}\n",
    }
    return wheel("torch", f"{version}+{variant}" if labelled else version, tags, requires, files)


def dead_address():
    """The port stays taken, or a server of another test could get it."""
    unused = socket.socket()
    atexit.register(unused.close)
    unused.bind(("127.0.0.1", 0))
    return f"http://127.0.0.1:{unused.getsockname()[1]}"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body = self.answer()
        path = unquote(self.path)
        self.server.requests.append(path)
        if path in self.server.cut_once:
            self.server.cut_once.remove(path)
            body = body[: len(body) // 2]
        with contextlib.suppress(ConnectionError):  # uv hangs up once it has the metadata
            self.wfile.write(body)

    def answer(self):
        path = unquote(self.path.partition("?")[0])
        body = self.server.files.get(path)
        self.send_response(404 if body is None else 200)
        is_page = path.endswith(("/", ".html"))
        self.send_header("Content-Type", "text/html" if is_page else "application/octet-stream")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def log_message(self, *args):
        pass


class Indexes(ThreadingHTTPServer):
    request_queue_size = 64  # uv asks for many pages at once

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.cut_once = {}, [], set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def link(self, page, path, href, data, hashed=True, date=None):
        self.files[path] = data
        fragment = f"#sha256={hashlib.sha256(data).hexdigest()}" if hashed else ""
        dated = f' data-upload-time="{date}T12:00:00Z" data-size="{len(data)}"' if date else ""
        anchor = f'<a href="{quote(href)}{fragment}"{dated}>{path.rpartition("/")[2]}</a><br/>\n'
        self.files[page] = (
            self.files.get(page, b"<!DOCTYPE html>\n<html><body>\n") + anchor.encode()
        )

    def on_pypi(self, built, date=None, hashed=True):
        name, data = built
        package = name.split("-")[0].replace("_", "-")
        path = f"/packages/{name}"
        self.link(f"/simple/{package}/", path, f"../..{path}", data, hashed, date)

    def on_private(self, built):
        name, data = built
        path = f"/private-files/{name}"
        self.link(f"/private/{name.split('-')[0]}/", path, path, data)

    def on_pytorch(self, variant, built):
        name, data = built
        path = f"/whl/{variant}/{name}"
        self.link(f"/whl/{variant}/{name.split('-')[0]}/", path, path, data)

    def on_pyg(self, page, built):
        name, data = built
        self.link(f"/pyg/{page}.html", f"/pyg/{page}/{name}", f"{page}/{name}", data, hashed=False)

    def release(self, path, data):
        self.files[path] = data
        self.files[path + ".sha256"] = hashlib.sha256(data).hexdigest().encode()

    def stock(self):
        """torch 2.7.1 in four builds, PyPI's being cu126, with torch-scatter for each."""
        self.on_pypi(wheel("filelock", "3.0"))
        self.on_pypi(wheel("einops", "0.8", requires=["torch"]))
        self.on_pypi(wheel("torch_geometric", "2.6.1"))
        self.on_pypi(torch_wheel("2.7.1", "cu126", labelled=False))
        for variant in ("cpu", "cu118", "cu126", "cu128"):
            self.on_pytorch(variant, torch_wheel("2.7.1", variant))
            scatter = wheel("torch_scatter", f"2.1.2+pt27{variant}", TAGS)
            self.on_pyg(f"torch-2.7.0+{variant}", scatter)
        return self

    def fetched(self):
        """The PyTorch and PyG files that were asked for since the last call."""
        names = {path.rpartition("/")[2] for path in self.requests if path.endswith(".whl")}
        self.requests.clear()
        return {name for name in names if name.startswith("torch")}

    @property
    def env(self):
        """Sends every download here."""
        return {
            "PIP_INDEX_URL": f"{self.url}/simple",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_RETRIES": "0",
            "UV_HTTP_RETRIES": "0",
            "CUDAUP_TORCH_URL": f"{self.url}/whl",
            "CUDAUP_PYG_URL": f"{self.url}/pyg",
            "CUDAUP_MAKERS_URL": f"{self.url}/makers",
            "CUDAUP_PYTHON_URL": f"{self.url}/python",
            "CUDAUP_UV_URL": f"{self.url}/uv",
            "CUDAUP_MICROMAMBA_URL": f"{self.url}/micromamba",
            "CUDAUP_NVIDIA_URL": f"{self.url}/nvidia",
        }


def only_tools(folder, *programs):
    """A PATH with just these programs."""
    folder.mkdir(exist_ok=True)
    for program in programs:
        name = "python3" if program == PYTHON else Path(program).name
        (folder / name).symlink_to(program)
    return str(folder)


def site_of(venv):
    return venv / "lib" / f"python{SERIES}" / "site-packages"


def quick_venv(folder):
    """A venv that borrows this Python's pip, which saves the seconds of installing one."""
    pip = pytest.importorskip("pip")
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", folder], check=True)
    (site_of(folder) / "pip").symlink_to(Path(pip.__file__).parent)
    return folder


def installed(venv):
    """As in {"torch-2.7.1+cpu", "filelock-3.0"}."""
    names = {info.name.removesuffix(".dist-info") for info in site_of(venv).glob("*.dist-info")}
    return {name for name in names if not name.startswith(("pip-", "setuptools-"))}


def contents(folder):
    """Each file's size and time, for telling that nothing changed."""
    found = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in found}
