"""A second opinion on plans. It shares only the tables with the solver: it lists every build, tries
every combination against the rules as NVIDIA and the projects state them, and ranks nothing."""

import functools
import itertools
import random
import re
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Optional

from support.catalog import PLATFORMS, allows, items, number, pythons, release, rows, torch_builds

EXTENSIONS = ["pyg-lib", "torch-scatter", "torch-sparse", "torch-cluster", "torch-spline-conv"]
FRAMEWORKS = ["torch", "tensorflow", "jax"]


class Machine(NamedTuple):
    platform: str
    gpus: tuple
    driver: Optional[str]
    python: str
    glibc: Optional[str]

    def flags(self):
        flags = ["--os", PLATFORMS[self.platform], "--python-version", self.python]
        flags += [f"--gpu=sm_{sm}" for sm in self.gpus] or ["--gpu=none"] * (self.platform != "mac")
        flags += ["--driver", self.driver] * bool(self.driver)
        return flags + ["--glibc", self.glibc] * bool(self.glibc)


class Build(NamedTuple):
    name: str
    version: str
    variant: Optional[str] = None
    pythons: str = "-"
    glibc: str = "-"
    cuda: Optional[str] = None
    sass: str = "-"
    ptx: str = "-"
    needs: str = "-"
    shares: str = "-"
    same_cuda: str = "minor"
    cudnn: str = "-"
    min_sm: int = 0


def cuda_of(variant):
    return None if variant == "cpu" else f"{variant[2:-1]}.{variant[-1]}"


def code(found):
    return {c: found[0].get(c, "-") for c in ("sass", "ptx", "cudnn")} if found else {}


def list_torch(platform):
    for version, variant, row in torch_builds(platform):
        found = rows("torch-code", platforms=platform, variants=variant, releases=release(version))
        cells = row["pythons"], row["min_os"], cuda_of(variant)
        yield Build("torch", version, variant, *cells, **code(found))


def list_companion(name, platform):
    for row in rows("companions", name=name, platforms=platform):
        needs = "torch" + (row["accepts"] if row["accepts"] != "-" else "==" + row["built_with"])
        for torch in list_torch(platform):
            if torch.version in items(row["built_with"]):
                cells = torch.variant, row["pythons"], torch.glibc, torch.cuda
                yield Build(name, row["version"], *cells, needs=needs, same_cuda=row["same_cuda"])


def list_extension(name, platform):
    for row in rows("pyg-extensions", platforms=platform):
        version = dict(w.split("=") for w in items(row["wheels"])).get(name.replace("torch-", ""))
        needs = f"torch=={row['torch']}.*" + " torch-scatter" * (name == "torch-sparse")
        for variant in items(row["variants"]) if version else []:
            found = rows("pyg-code", platforms=platform, variants=variant) * (name != "pyg-lib")
            limits = [
                limit
                for limit in rows("pyg-limits", names=name)
                if allows(limit["versions"].strip("-"), version)
                and allows(limit["torch"].strip("-"), row["torch"])
                and (limit["variants"] == "-" or variant in items(limit["variants"]))
            ]
            glibc = max(
                (r["min_glibc"] for r in [row, *limits]), key=lambda v: number(v.replace("-", "0"))
            )
            min_sm = max((int(r["min_sm"].replace("-", "0")) for r in limits), default=0)
            cells = row["pythons"], glibc, cuda_of(variant)
            yield Build(name, version, variant, *cells, needs=needs, min_sm=min_sm, **code(found))


def list_framework(name, platform):
    for row in rows(name, platforms=platform):
        for version in items(row["versions"]):
            cpu = Build(name, version, "cpu", row["pythons"], row["min_os"])
            yield cpu
            for gpu in rows(f"{name}-gpu", platforms=platform):
                if allows(gpu["releases"], version):
                    cells = {c: gpu[c] for c in Build._fields if gpu.get(c, "-") != "-"}
                    yield cpu._replace(**cells)


def list_others(name, platform):
    if name == "torch-geometric":
        for row in rows("pyg"):
            needs = f"{row['needs']} torch<{row['broken_by']}"
            yield from (
                Build(name, v, None, row["pythons"], needs=needs) for v in items(row["versions"])
            )
    elif name == "tensorflow-metal":
        yield from (
            Build(name, r["versions"], None, r["pythons"]) for r in rows(name, platforms=platform)
        )
    elif name == "cuda" and "mac" not in platform:
        for version in (row["version"] for row in rows("toolkits")):
            if platform != "arm" or number(version) >= (11,):
                glibc = "2.27" if number(version) >= (12, 8) else "-"
                yield Build(name, version, glibc=glibc, cuda=release(version))
    elif name == "cudnn" and "mac" not in platform:
        for row in rows("cudnn"):
            for version, cuda in itertools.product(items(row["versions"]), items(row["cudas"])):
                cells = {"cuda": cuda, "needs": f"cuda=={cuda}.*", "sass": row["min_sm"]}
                yield Build(name, version, f"cuda{cuda[:2]}", glibc=row["min_glibc"], **cells)


@functools.cache
def builds(name, platform):
    if name == "torch":
        return list(list_torch(platform))
    for names, lister in [
        (["torchvision", "torchaudio"], list_companion),
        (EXTENSIONS, list_extension),
        (FRAMEWORKS, list_framework),
    ]:
        if name in names:
            return list(lister(name, platform))
    return list(list_others(name, platform))


def has_cubin(build, sm):
    return any(int(s) // 10 == sm // 10 and int(s) <= sm for s in items(build.sass))


def shipped_driver(cuda, platform):
    column = "driver_windows" if platform == "windows" else "driver_linux"
    return next(r[column] for r in rows("toolkits") if r["version"].startswith(cuda + "."))


def runs_on(build, sm, machine, asked):
    (architecture,) = rows("architectures", sm=str(sm))
    first, last = architecture["first_driver"], architecture["last_driver"]
    driver = number(machine.driver)
    if (first != "-" and driver[0] < int(first)) or (last != "-" and driver[0] > int(last) + 4):
        return False
    floors = {11: ((450, 80, 2), (452, 39)), 12: ((525, 60, 13), (527, 41)), 13: ((580,), (580,))}
    own = number(shipped_driver(build.cuda, machine.platform))
    if driver < min(
        own, floors.get(number(build.cuda)[0], (own, own))[machine.platform == "windows"]
    ):
        return False

    if build.name == "cuda":
        if "tensorflow" in asked and "cuda" not in asked and sm < 100:  # only its libraries count
            (architecture,) = rows("architectures", sm=str(sm // 10 * 10 if sm >= 80 else sm))
        newest = architecture["last_cuda"].replace("-", "99")
        return number(architecture["first_cuda"]) <= number(build.cuda) <= number(newest)
    if build.name == "cudnn":
        return sm >= int(build.sass)
    if build.sass == "-" or has_cubin(build, sm):
        return sm >= build.min_sm
    return any(int(ptx) <= sm for ptx in items(build.ptx)) and driver >= own


def suits(build, machine, asked):
    if build.pythons != "-" and machine.python not in pythons(build.pythons):
        return False
    if machine.glibc and build.glibc != "-" and number(machine.glibc) < number(build.glibc):
        return False
    if build.cuda is None:
        return not (machine.gpus and build.name in FRAMEWORKS)
    return all(runs_on(build, sm, machine, asked) for sm in machine.gpus)


@functools.cache
def requirements(text):
    return re.findall(r"([a-z-]{3,})([<>=!]\S*)?", text)


def major(build):
    return number(build.cuda)[0] if build.cuda else None


def admits(build, other):
    return any(n == other.name and allows(r, other.version) for n, r in requirements(build.shares))


@functools.cache
def shared_needs(name, version, platform):
    found = [r["needs"] for r in rows("shared-needs", name=name) if allows(r["releases"], version)]
    if name == "torch":
        own = [r for r in rows("torch-limits", platforms=platform) if allows(r["torch"], version)]
    else:
        own = rows(name, platforms=platform, versions=version)
    return requirements(" ".join(found[:1] + [row["pins"] for row in own[:1]]))


def agree(build, other, platform):
    floors, ceilings = (shared_needs(b.name, b.version, platform) for b in (build, other))
    return all(
        allows(ceiling, floor[2:])
        for (a, floor), (b, ceiling) in itertools.product(floors, ceilings)
        if a == b and floor[0] == ">" and ceiling[0] == "<"
    )


def goes_with(build, other, machine, asked):
    if any(n == other.name and not allows(r, other.version) for n, r in requirements(build.needs)):
        return False
    if other.name == "torch" and build.name in ["torchvision", "torchaudio", *EXTENSIONS]:
        loose = build.same_cuda == "major" and build.cuda and major(build) == major(other)
        return build.variant == other.variant or loose
    if other.name == "torch" and build.name == "cuda" and "cuda" in asked and other.cuda:
        return major(build) == major(other)
    both = build.name in FRAMEWORKS and other.name in FRAMEWORKS
    if both and not agree(build, other, machine.platform):
        return False
    if both and build.cuda and other.cuda and machine.platform in ("linux", "arm"):
        return major(build) == major(other) and (admits(build, other) or admits(other, build))
    return True


def candidates(name, machine, asked):
    clauses, _, variant = asked.get(name, "").partition("+")
    wanted = [b for b in builds(name, machine.platform) if allows(clauses, b.version)]
    return [b for b in wanted if variant in ("", b.variant) and suits(b, machine, asked)]


def plans(machine, asked, may_take=lambda build: True):
    """Every set of builds that works, out of those that it may take."""
    listed = functools.cache(lambda name: list(filter(may_take, candidates(name, machine, asked))))

    def extend(plan):
        needed = [*asked, *(name for b in plan for name, _ in requirements(b.needs))]
        name = next((n for n in needed if n not in [b.name for b in plan]), None)
        if name is None:
            yield plan
            return
        for build in listed(name):
            pairs = [pair for other in plan for pair in ((build, other), (other, build))]
            if all(goes_with(a, b, machine, asked) for a, b in pairs):
                yield from extend([*plan, build])

    return extend([])


def is_native(plan, machine):
    frameworks = [build for build in plan if build.name in FRAMEWORKS]
    return all(has_cubin(build, sm) for build in frameworks for sm in machine.gpus)


def convolves(plan, machine):
    """Whether each framework's own cuDNN knows every GPU."""
    cudnns = [number(b.cudnn) for b in plan if b.name in FRAMEWORKS and b.cudnn != "-"]
    since = [(number(items(row["versions"])[0])[:2], int(row["min_sm"])) for row in rows("cudnn")]
    floors = [sm for first, sm in since for cudnn in cudnns if first <= cudnn]
    return all(sm >= floor for sm in machine.gpus for floor in floors)


def fault(machine, request, answer):
    """What is wrong with cudaup's answer, or None."""
    asked = dict(requirements(request))
    if not answer["ok"]:
        plan = next(plans(machine, asked), None)
        return (
            f"refused, but this works: {plan}" if plan else None if answer["conflicts"] else "mute"
        )

    choices = {(p["name"], p["version"], p.get("variant")) for p in answer["packages"]}
    plan = next(plans(machine, asked, lambda b: (b.name, b.version, b.variant) in choices), None)
    if plan is None:
        return f"cannot run: {sorted(choices)}"
    first = plan[0]
    if machine.gpus and first.name in FRAMEWORKS:

        def rank(plan):
            return convolves(plan, machine), number(plan[0].version)

        floor = rank(plan) if is_native(plan, machine) else ()

        def may_beat_it(build):
            """A plan ranks no higher than its first build would alone."""
            return is_native([build], machine) and (
                build.name != first.name or rank([build]) > floor
            )

        others = plans(machine, asked, may_beat_it)
        better = next((other for other in others if rank(other) > floor), None)
        return better and f"chose {sorted(choices)}, but this is newer or runs better: {better}"
    return None


GPUS = [(sm,) for sm in (30, 35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120, 121)]
GPUS += [(), (), (37, 70), (61, 86), (70, 120), (75, 120), (52, 90), (80, 90, 100)]
LINUX_DRIVERS = "440.33.01 450.80.02 470.256.02 515.105.01 525.60.13 535.309.01 550.163.01".split()
LINUX_DRIVERS += "560.35.05 570.211.01 575.57.08 580.178.04 580.65.06 595.91.07 620.70.06".split()
WINDOWS_DRIVERS = (
    "442.19 456.71 474.30 516.94 528.33 537.13 552.22 566.36 572.61 581.15 595.71".split()
)
PYTHONS = "3.7 3.8 3.9 3.10 3.10 3.11 3.11 3.12 3.12 3.13 3.13t 3.14 3.15".split()
REQUESTS = [
    "torch",
    "torch torchvision torchaudio",
    "torch torch-geometric",
    "torch torch-scatter",
    "torch torch-geometric pyg-lib torch-sparse",
    "torch torch-cluster torch-spline-conv torchvision",
    "torch==1.12.0+cu113 torch-scatter",
    "torch==2.6.* torchaudio",
    "torch>=1.13,<2.3 torch-geometric==2.2.0",
    "torch==2.9.1+cu128 pyg-lib",
    "torchvision==0.22.1",
    "torch cuda",
    "torch cuda==12.4.*",
    "cuda",
    "cuda==13.*",
    "cuda==11.8.* cudnn",
    "cudnn==9.*",
    "tensorflow",
    "tensorflow==2.20.0",
    "tensorflow<2.16",
    "jax",
    "torch tensorflow",
    "torch jax",
    "tensorflow jax",
]


def grid(count, seed):
    """`count` different machines, each with a request."""
    pick = random.Random(seed).choice
    cases = {}
    while len(cases) < count:
        platform = pick(["linux"] * 6 + ["windows"] * 3 + ["arm", "arm", "mac", "intel-mac"])
        gpus = () if "mac" in platform else pick(GPUS)
        driver = pick(WINDOWS_DRIVERS if platform == "windows" else LINUX_DRIVERS) if gpus else None
        glibc = (
            pick(["2.17", "2.27", "2.28", "2.35", "2.39"]) if platform in ("linux", "arm") else None
        )
        cases[Machine(platform, gpus, driver, pick(PYTHONS), glibc), pick(REQUESTS)] = None
    return list(cases)


def check_grid(cudaup, count, seed):
    """Returns the faults, and how many of the answers were plans."""

    def ask(case):
        return cudaup.json(
            "plan", "--offline", *case[0].flags(), *case[1].split(), env={"PATH": ""}
        )

    cases = grid(count, seed)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, cases))
    found = [(case, fault(*case, answer)) for case, answer in zip(cases, answers)]
    faults = [f"{request} {' '.join(m.flags())}: {text}" for (m, request), text in found if text]
    return faults, sum(answer["ok"] for answer in answers)
