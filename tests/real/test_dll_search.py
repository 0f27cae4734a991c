"""The simulated DLL search against Wine's loader, on random graphs of DLLs."""

import os
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support.elf import write
from support.pe import dll
from support.replay import replay
from support.wine import COMPILER, WINE

pytestmark = pytest.mark.skipif(
    not (shutil.which("wine") and shutil.which(COMPILER)), reason="needs Wine and MinGW"
)

GRAPHS = 100
# LoadLibraryEx's flags for each CupDllSearch. The last are what Python passes from 3.8 on.
FLAGS_FOR_PATH = [0, 0x8, 0x1100]
FLAGS_FOR_NAME = [0, None, 0x1000]


@pytest.fixture
def wine(tmp_path):
    env = {
        **os.environ,
        "WINEPREFIX": str(tmp_path / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=",
    }

    def run(*command, input=""):
        options = {"env": env, "cwd": tmp_path, "text": True, "timeout": 600}
        return subprocess.run(
            [*WINE, *command], input=input, capture_output=True, check=True, **options
        ).stdout

    run("wineboot", "--init")
    yield run
    subprocess.run(["wineserver", "--wait"], env=env)
    shutil.rmtree(tmp_path)


def on_windows(drive, path):
    return "C:\\" + str(path.relative_to(drive)).replace("/", "\\")


def make_dll(rng, others):
    roll = rng.random()
    if roll < 0.03:
        return b"not a DLL" * 20
    imports = {}
    for name in others:
        if rng.random() < 0.4:
            spelling = rng.choice([name, name.upper(), name.removesuffix(".dll")])
            imports[spelling] = [rng.choice(["f", "#1"])]
    if rng.random() < 0.3:
        imports[rng.choice(["KERNEL32.dll", "api-ms-win-core-synch-l1-2-0.dll"])] = ["Sleep"]
    return dll(exports=["f"], imports=imports, delayed={"absent.dll": ["f"]}, wide=roll > 0.12)


def make_process(drive, seed):
    """DLLs with names of their own, so that one real process serves for all the graphs."""
    rng = random.Random(seed)
    names = [f"g{seed}{letter}.dll" for letter in "abcd"]
    own, added, *path = (drive / str(seed) / name for name in ["own", "added", "first", "second"])
    shared = [drive / name for name in ["app", "windows/system32", "windows/system", "windows"]]
    added.mkdir(parents=True)
    for index, name in enumerate(names):
        for folder in [own, added, *path, *shared]:
            if rng.random() < 0.25 or (folder == own and index < 2):
                write(folder / rng.choice([name, name.upper()]), make_dll(rng, names[index + 1 :]))
    calls = [(own / names[1], rng.randrange(3))] * (rng.random() < 0.4)
    calls += [(Path(rng.choice(names)), rng.choice([0, 2])), (own / names[0], rng.randrange(3))]
    rng.shuffle(calls)
    return names, added, path, calls


def error_codes(outcome):
    """The errors that the faults in an outcome can give."""
    for entry in [outcome.get("fact", {}), *outcome.get("libraries", [])]:
        if "problem" in entry:
            # Wine gives 126 for a bad file that is needed indirectly.
            yield from (126, 193)
        elif "name" in entry and "path" not in entry and not entry.get("optional"):
            yield 126


def test_dlls_load_as_with_wine(tmp_path, wine):
    drive = tmp_path / "prefix/drive_c"
    program = drive / "app/opener.exe"
    program.parent.mkdir()
    subprocess.run(
        [COMPILER, Path(__file__).parents[1] / "support/opener-windows.c", "-o", program],
        check=True,
    )

    script, lines, starts = [], [], []
    for seed in range(GRAPHS):
        names, added, path, calls = make_process(drive, seed)
        variables = [f"SYSTEMROOT={drive}/windows", "Path=" + ":".join(map(str, path))]
        script.append(
            [str(program), *variables, str(added), [[str(file), search] for file, search in calls]]
        )
        folders = [";".join(on_windows(drive, folder) for folder in path), on_windows(drive, added)]
        for index, (file, search) in enumerate(calls):
            name = on_windows(drive, file) if file.is_absolute() else file.name
            flags = (FLAGS_FOR_PATH if file.is_absolute() else FLAGS_FOR_NAME)[search]
            lines.append("|".join([str(flags), name, *folders, *names]) + "\n")
            starts.append(index == 0)
    answers = wine(program, input="".join(lines)).splitlines()
    assert len(answers) == len(lines)

    codes = Counter()
    for line, start, answer, outcome in zip(
        lines, starts, answers, replay(tmp_path, "windows", script)
    ):
        if start:
            loaded, comparable = {}, True
        if not comparable:
            continue
        code, *modules = answer.lower().split("|")
        codes[code] += 1
        assert outcome["succeeds"] == (code == "0"), (line, answer, outcome)
        if not outcome["succeeds"]:
            assert int(code) in error_codes(outcome), (line, answer, outcome)
            # Wine keeps some of what a failed call loaded, so the rest of this process may differ.
            comparable = False
            continue
        for entry in [outcome, *outcome.get("libraries", [])]:
            path = Path(entry.get("path", ""))
            if path.name.lower().startswith("g"):
                loaded.setdefault(path.name.lower(), on_windows(drive, path).lower())
        assert sorted(loaded.values()) == sorted(modules), (line, answer, outcome)
    assert min(codes[code] for code in ["0", "126", "193"]) >= 3, codes
