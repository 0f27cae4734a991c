"""A project's folder and its files, as the readers see them."""

import shutil
import subprocess

import pytest
from support.readers import show, write
from support.wheels import PYTHON, UV, wheel

EXTENSION = {
    "ext/k.cu": "",
    "ext/setup.py": "from setuptools import setup\nimport torch\nopen('ran', 'w')\n"
    "setup(name='My_Ext', install_requires=['six'], ext_modules=[CUDAExtension('a', ['k.cu'])])",
}


def folder(cudaup, files, *arguments):
    write(cudaup.cwd, files)
    project = show(cudaup, "folder", *arguments)
    project["lines"] = [line.replace(str(cudaup.cwd), ".") for line in project.get("lines", [])]
    return project


PYPROJECT = """
[build-system]
requires = ["setuptools"]
[project]
name = "demo"
requires-python = ">=3.10"
dependencies = ["torch>=2", "lib"]
optional-dependencies = {gpu = ["cupy"], all = ["demo[gpu]", "rich"]}
[dependency-groups]
test = ["pytest"]
dev = [{include-group = "test"}]
[tool.uv]
constraint-dependencies = ["six<2"]
override-dependencies = ["numpy==2"]
sources = {lib = {git = "https://h.test/lib", tag = "v1"}, torch = {index = "pt"}}
index = [{name = "pt", url = "https://download.pytorch.org/whl/cu128", explicit = true}]
"""


def test_pyproject(cudaup):
    project = folder(cudaup, {"pyproject.toml": PYPROJECT, ".python-version": "3.11.4\r\n"})
    assert project["lines"] == ["torch>=2", "lib @ git+https://h.test/lib@v1", "cupy", "-e .[gpu]"]
    assert (project["python"], project["cuda"]) == (">=3.10,==3.11.*", "12.8")
    assert [project[key][0]["name"] for key in ("constraints", "overrides")] == ["six", "numpy"]
    itself = project["requirements"][-1]
    assert itself["name"] == "demo" and itself["dependencies_known"]
    lines = show(cudaup, "project", *"-r pyproject.toml --extra all --group dev".split())["lines"]
    assert lines[2:] == ["cupy", "rich", "pytest"]
    assert "it has: all, gpu" in show(cudaup, "folder", "--extra", "gup")["error"]


def test_poetry(cudaup):
    text = """[tool.poetry.dependencies]
python = "^3.9"
a = "^0.2.3"
b = {version = "~1.2.3", extras = ["x"], python = "<3.11"}
c = {version = "*", optional = true}
d = "1.0"
"""
    lock = '[[package]]\nname = "a"\nversion = "0.2.5"\n[metadata]\ncontent-hash = "0"'
    project = folder(cudaup, {"pyproject.toml": text, "poetry.lock": lock})
    b = "b[x]>=1.2.3,<1.3 ; python_version < '3.11'"
    assert project["lines"] == ["a>=0.2.3,<0.3", b, "d==1.0"]
    assert (project["python"], project["constraints"][0]["range"]) == (">=3.9,<4", "==0.2.5")


@pytest.mark.parametrize(
    "script, names, known",
    [
        ("setup(install_requires=['a', # 'x'\n 'b' '>1'])", "a b", True),
        ("NEEDS = ('a',)\nsetuptools.setup(\n install_requires=NEEDS,\n)", "a", True),
        ("N = ['a']\nif x:\n  N.append('b')\nsetup(install_requires=N)", "a", False),
        ("setup(install_requires=['a'] + more())", "a", False),
        ("setup(install_requires=['a' if x else 'b', 'c'])", "c", False),
        ("setup(install_requires=[x for x in open('f')])", "", False),
        ("setup(**options)", "", False),
        ("A = A\nsetup(install_requires=[[[[[[[[A, {:", "", False),
        ("setup(name='a')", "", True),
    ],
)
def test_setup_py(cudaup, script, names, known):
    itself = folder(cudaup, {"setup.py": f"import setuptools\n{script}\n"})["requirements"][-1]
    assert [need["name"] for need in itself.get("dependencies", [])] == names.split()
    assert itself.get("dependencies_known", False) == known


def test_setup_cfg(cudaup):
    text = "[options]\npython_requires = >=3.8\ninstall_requires =\n  a>1 # why\n  b; os_name=='nt'"
    assert folder(cudaup, {"setup.cfg": text})["lines"] == ["a>1", "b ; os_name=='nt'"]


def test_a_conda_environment(cudaup):
    text = """dependencies:
  - _libgcc_mutex=0.1=main
  - python=3.7.13=h12debd9_0
  - pytorch::pytorch=1.12.1=py3.7_cuda11.6_cudnn8.3.2_0
  - cudatoolkit=11.3
  - unheard-of=1.0=h5eee18b_0
  - libpng
  - librosa >= 0.9
  - numpy=1.21
  - opencv=4.5.1
  - tqdm=4.0.0
  - ffmpeg=4.3
  - pip:
      - tqdm==4.1
      - -e ./ext
"""
    project = folder(cudaup, {"environment.yml": text, **EXTENSION})
    pins = "torch==1.12.1 librosa>=0.9 numpy==1.21.* opencv-python==4.5.1.* tqdm==4.1"
    assert project["lines"] == [*pins.split(), "-e ./ext"]
    assert (project["python"], project["cuda"]) == ("==3.7.*", "11.6")
    assert project["conda_packages"] == ["ffmpeg=4.3"] and project["needs_toolkit"]
    extension = project["requirements"][-1]
    assert extension["name"] == "my-ext" and extension["dependencies"][0]["name"] == "six"
    assert extension["has_cuda_sources"] and extension["builds_with_torch"]
    assert not list(cudaup.cwd.rglob("ran"))


README = "```\n$ pip install torch \\\n tqdm -U # x\n"
README += "conda install -c pyg pyg\n```\n`pip install torch==1`"


@pytest.mark.parametrize(
    "files, lines",
    [
        ({"requirements.txt": "a", "requirements-dev.txt": "b", "README.md": README}, "a"),
        ({"requirements.txt": "a\nb", "requirements-gpu.txt": "a\nc"}, "a c"),
        ({"requirements.txt": "a", "requirements_cuda.txt": "c"}, "c a"),
        ({"inference/requirements.txt": "a", "docs/requirements.txt": "b"}, "a"),
        ({"environment_gpu.yml": "dependencies: [a]", "environment_cpu.yml": ""}, "a"),
        ({"requirements.txt": "# $ conda create --name <env>\na=1.0.0=pypi_0"}, "a==1.0.0"),
        (
            {"environment.yml": "dependencies: [b]", "setup.cfg": "[options]\ninstall_requires=a"},
            "a b",
        ),
        ({"requirements_inference.txt": "a", "requirements_training.txt": "b"}, "a b"),
        ({"README.md": README}, "torch tqdm torch-geometric"),
    ],
)
def test_which_files_count(cudaup, files, lines):
    assert folder(cudaup, files)["lines"] == lines.split()


@pytest.mark.parametrize(
    "files, message",
    [
        ({"a/requirements.txt": "", "b/requirements.txt": ""}, "a/requirements.txt, b/"),
        ({"requirements-train-v1.txt": "", "requirements-train-v2.txt": ""}, "several lists"),
        ({"Dockerfile": "FROM x"}, "Dockerfile builds a container"),
        ({"main.py": ""}, "nothing in"),
        ({"pyproject.toml": "[project\n"}, "pyproject.toml: line 1"),
        ({"environment.yml": "dependencies: a"}, "environment.yml: it lists no"),
    ],
)
def test_a_refusal(cudaup, files, message):
    assert message in folder(cudaup, files)["error"]


def test_what_only_the_readme_installs_is_pointed_out_if_the_code_imports_it(cudaup):
    readme = "`conda install -c conda-forge graph-tool=2.45`\n`pip install tqdm black maybe`"
    code = "import tqdm\nimport graph_tool as gt\ntry:\n    import maybe\n"
    project = folder(cudaup, {"requirements.txt": "tqdm", "README.md": readme, "main.py": code})
    assert project["lines"] == ["tqdm"]
    [note] = project["notes"]
    assert "also installs graph-tool, which" in note


GRAPH_CODE = (
    "import torch\nfrom torch_geometric.nn import GCNConv\nimport torch_sparse\nimport ogb\n"
)
GRAPH_README = "`pip install torch-sparse==0.6.12 torch-cluster torch-geometric==2.0.3`"
PYG = ["torch-geometric", "torch-sparse"]


@pytest.mark.parametrize(
    "files, lines",
    [
        ({}, ["torch", *PYG]),
        ({"requirements.txt": "tqdm"}, ["tqdm", "torch", *PYG]),
        ({"requirements.txt": "torch_sparse==0.6.12"}, ["torch-sparse==0.6.12", "torch", PYG[0]]),
        ({"torch_geometric/__init__.py": ""}, ["torch", "torch-sparse"]),
        ({"requirements.txt": "torch", "README.md": GRAPH_README}, ["torch", *PYG]),
        ({"requirements.txt": "torch"}, ["torch"]),
    ],
)
def test_the_add_ons_that_the_code_imports_are_added(cudaup, files, lines):
    project = folder(cudaup, {"src/train.py": GRAPH_CODE, **files})
    assert sorted(project["lines"]) == sorted(lines)
    assert ("No file lists" in str(project.get("notes"))) == ("requirements.txt" not in files)


@pytest.mark.parametrize(
    "name, text",
    [
        ("pyproject.toml", '[build-system]\n[project]\nname = "demo"\ndependencies = ["torch"]'),
        ("requirements.txt", "--require-hashes\ntqdm==4.0 --hash=sha256:" + "0" * 64),
    ],
)
def test_a_package_or_a_hashed_list_gets_no_add_ons(cudaup, name, text):
    project = folder(cudaup, {"train.py": GRAPH_CODE, "README.md": GRAPH_README, name: text})
    assert "torch-sparse" not in str(project["lines"])
    assert "also installs torch-sparse, torch-geometric" in str(project["notes"])


def test_cmake(cudaup):
    files = {"CMakeLists.txt": "project(a C)\n# enable_language(CUDA)\n"}
    assert "error" in folder(cudaup, files)
    assert folder(cudaup, {"gpu/CMakeLists.txt": "  enable_language(CUDA)\n"})["needs_toolkit"]


@pytest.mark.skipif(UV is None, reason="uv is not installed")
@pytest.mark.parametrize("name", ["uv.lock", "pylock.toml"])
def test_a_lock_that_uv_wrote(cudaup, indexes, name):
    indexes.on_pypi(wheel("top", "1", requires=["win; sys_platform == 'win32'", "x; extra == 'e'"]))
    for built in (wheel("win", "1", requires=["filelock"]), wheel("x", "1"), wheel("unused", "1")):
        indexes.on_pypi(built)
    text = "[project]\nname = 'demo'\nversion = '1'\ndependencies = ['top']\n"
    write(cudaup.cwd, {"pyproject.toml": text + "optional-dependencies = {more = ['unused']}"})
    command = [UV, "export", "-o", "pylock.toml", "-p", PYTHON, "-i", f"{indexes.url}/simple"]
    subprocess.run(command, cwd=cudaup.cwd, env=cudaup.env, check=True, capture_output=True)
    project = show(cudaup, "project", "-r", name)
    windows = " ; sys_platform == 'win32'"
    assert project["lines"] == [f"filelock==3.0{windows}", "top==1", f"win==1{windows}"]
    assert project["locked"] and all(one["hashes"] for one in project["requirements"])


@pytest.mark.skipif(not shutil.which("git"), reason="no git")
def test_the_date_is_the_last_commits(cudaup):
    assert "date" not in folder(cudaup, {"requirements.txt": "a"})
    env = {**cudaup.env, "GIT_COMMITTER_DATE": "2023-10-05T12:00:00Z"}
    commands = ["init -q", "add .", "-c user.name=a -c user.email=a@h.test commit -qm a"]
    for command in commands:
        subprocess.run(["git", *command.split()], cwd=cudaup.cwd, env=env, check=True)
    with open(cudaup.cwd / ".git/config", "a") as config:
        config.write("[core]\nfsmonitor = touch ran\npager = touch ran\n")
    assert show(cudaup, "folder")["date"] == "2023-10-05" and not (cudaup.cwd / "ran").exists()


SETUP = "from setuptools import setup\n{}\nsetup(name='demo', {})"


@pytest.mark.parametrize(
    "before, arguments, extra, needs, known",
    [
        ("e = {}\ne['ui'] = ['a']", "extras_require=e", "ui", [], False),
        ("e = {}\ne['ui'] = ['a']", "extras_require=e", None, [], True),
        ("", "extras_require={':os_name==\"nt\"': ['a']}", None, ['a ; os_name=="nt"'], True),
        ("", "extras_require={'ui:os_name==\"nt\"': ['a']}", "ui", ['a ; os_name=="nt"'], True),
        ("", "extras_require={'ui': 'a\\nb'}", "ui", ["a", "b"], True),
        ("e = {'x': []}\nif w: e['ui'] = ['a']", "extras_require=e", "ui", [], False),
        ("", "pbr=True", "ui", [], False),
        ("", "install_requires='''\n  a\n  b>1\n'''", None, ["a", "b>1"], True),
        (
            "if w:\n r = ['a', 'b']\nelse:\n r = ['a', 'c']",
            "install_requires=r",
            None,
            ["a"],
            False,
        ),
        ("r = ['a']\nif w: r = ['b']", "install_requires=r", None, [], False),
        ("r = ['a']\nif w: r.append('b')", "install_requires=r", None, ["a"], False),
        ("r = ['a']\nr = r + more", "install_requires=r", None, ["a"], False),
        ("r = ['a']", "install_requires=r, extras_require={'all': r}", None, ["a"], True),
    ],
)
def test_what_setup_py_says_for_sure(cudaup, before, arguments, extra, needs, known):
    chosen = ["--extra", extra] if extra else []
    project = folder(cudaup, {"setup.py": SETUP.format(before, arguments)}, *chosen)
    assert project["lines"][:-1] == needs
    assert project["requirements"][-1].get("dependencies_known", False) == known


def test_extras_in_files_and_in_setup_cfg(cudaup):
    dynamic = '[project]\ndependencies = ["a"]\ndynamic = ["optional-dependencies"]\n'
    dynamic += '[tool.setuptools.dynamic]\noptional-dependencies.ui = {file = "ui.in"}'
    files = {"pyproject.toml": dynamic, "ui.in": "b"}
    assert folder(cudaup, files, "--extra", "ui")["lines"] == ["a", "b"]
    (cudaup.cwd / "pyproject.toml").unlink()
    cfg = "[options.extras_require]\nui = a; b\nall =\n %(ui)s\n %(all)s\n c; os_name=='nt'"
    files = {"setup.cfg": cfg, "setup.py": SETUP.format("", "")}
    assert folder(cudaup, files, "--extra", "all")["lines"][:-1] == ["a", "b", "c ; os_name=='nt'"]
    assert "it has: all, ui" in folder(cudaup, {}, "--extra", "gui")["error"].replace(
        "ui, all", "all, ui"
    )


def test_default_groups_but_those_for_development(cudaup):
    text = '[dependency-groups]\ndev = ["a"]\ncu128 = ["b"]\nrocm = ["c"]\n'
    files = {"pyproject.toml": text + '[tool.uv]\ndefault-groups = ["dev", "cu128"]'}
    assert folder(cudaup, files)["lines"] == ["b"]
    assert folder(cudaup, files, "--group", "rocm")["lines"] == ["c"]


def test_an_export_from_powershell_on_windows(cudaup):
    text = (
        "dependencies:\r\n- six=1.16.0=py_0\r\n- pywin32=305=py39_0\r\n- pip:\r\n  - pywinpty\r\n"
    )
    lines = folder(cudaup, {"environment.yml": text.encode("utf-16")})["lines"]
    marker = ' ; sys_platform == "win32"'
    assert lines == ["six==1.16.0", f"pywin32==305.*{marker}", f"pywinpty{marker}"]


def test_a_command_in_a_readme_ends_where_the_shell_ends_it(cudaup):
    text = "pip install a -q; python x.py\ncd y; pip install 'b; os_name==\"nt\"' | tee log"
    text += "\n# once: cd z; pip install c"
    assert folder(cudaup, {"README.md": text})["lines"] == ["a", 'b ; os_name=="nt"']
