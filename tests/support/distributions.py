"""A staged Linux distribution whose administration tools only record what they are asked to do."""

import marshal
import shlex
import sys

from support.staged import Gpu, Staged

SYSTEMS = {
    "ubuntu": ("debian", "24.04", "6.8.0-51-generic"),
    "debian": ("", "12", "6.1.0-18-amd64"),
    "fedora": ("", "43", "6.17.1-300.fc43.x86_64"),
    "rocky": ("rhel centos fedora", "9.5", "5.14.0-503.el9.x86_64"),
    "ol": ("fedora", "9.5", "5.15.0-302.167.6.el9uek.x86_64"),
    "amzn": ("fedora", "2023", "6.1.134-152.225.amzn2023.x86_64"),
    "opensuse-tumbleweed": ("opensuse suse", "20261201", "6.17.1-1-default"),
    "arch": ("", "", "6.12.8-1-lts"),
}

TOOLS = """sudo apt-get apt-cache dpkg-query dnf rpm zypper pacman mokutil kmodgenca akmods dracut
mkinitcpio update-initramfs nvidia-uninstall modprobe systemctl gpasswd sh install rm
dkms""".split()

# It starts thousands of times, and importing json would double its time.
STAND_IN = r"""
import marshal, os, sys
argv = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
argv = argv[1:] if argv[0] == "sudo" else argv
path = os.environ["STAND_IN_STATE"]
state = marshal.load(open(path, "rb"))
offered, installed = state["offered"], state["installed"]
QUERIES = {
    "apt-cache policy": (offered, "{0}:\n  Installed: (none)\n  Candidate: {1}-1"),
    "dnf -q": (offered, "{0} {1}\n"),
    "zypper --non-interactive --no-refresh": (offered, "   | {0}  | package | {1}-1 | x86_64 | r"),
    "pacman -Ss": (offered, "extra/{0} {1}-1\n    NVIDIA drivers"),
    "dpkg-query": (installed, "ii  {0} {1}-1"),
    "rpm": (installed, "{0} {1}"),
    "pacman -Q": (installed, "{0} {1}-1"),
}
line = " ".join(argv)
if ("policy" in argv or "repoquery" in argv) and argv[-1] in state["gone"]:
    sys.exit()
if line.startswith("apt-get --simulate"):
    answers = [answer for name, answer in state["simulated"].items() if name in argv]
    sys.exit(answers[0] if answers and answers[0].startswith("E:") else print(*answers))
for start, (packages, form) in QUERIES.items():
    if line.startswith(start):
        sys.exit(print("\n".join(form.format(*package) for package in packages.items())))
state["commands"].append(argv)
sys.stderr.write(os.environ.get("STAND_IN_SAYS", ""))
fails = os.environ.get("STAND_IN_FAILS", "\0") in line
fails |= os.environ.get("STAND_IN_FAILS_AT") == str(len(state["commands"]) - 1)
uninstaller = os.environ["CUDAUP_SYSROOT"] + "/usr/bin/nvidia-uninstall"
if argv[0] == "nvidia-uninstall" and not fails:
    fails = not os.path.exists(uninstaller) or bool(os.remove(uninstaller))
if "--dkms" in argv and not fails:
    os.makedirs(os.path.dirname(uninstaller), exist_ok=True)
    open(uninstaller, "w").close()
for name in [] if fails or "download" in line or "-Sw" in argv else argv[1:]:
    if name.endswith("-") or "remove" in argv or "-R" in argv:
        installed.pop(name.rstrip("-"), None)
    elif name in offered:
        installed[name] = offered[name]
marshal.dump(state, open(path, "wb"))
sys.exit(100 * fails)
"""


class Distribution(Staged):
    def __init__(self, cudaup, folder, name, pci_ids=(), offered=(), installed=(), **traits):
        super().__init__(folder)
        self.cudaup = cudaup
        like, version, kernel = SYSTEMS[name]
        self.write("etc/os-release", f'ID={name}\nID_LIKE="{like}"\nVERSION_ID="{version}"\n')
        if traits.get("inside") == "wsl":
            kernel = "5.15.167.4-microsoft-standard-WSL2"
        if traits.get("inside") == "docker":
            self.write(".dockerenv")
        self.write("proc/sys/kernel/osrelease", kernel + "\n")
        for pci_id in pci_ids:
            self.with_gpu(Gpu(None, None, pci_id))
        if traits.get("nouveau"):
            self.bind("nouveau")
        if traits.get("secure_boot"):
            variable = "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
            self.write(f"sys/firmware/efi/efivars/{variable}", b"\x06\0\0\0\x01")

        state = {"offered": dict(offered), "installed": dict(installed), "commands": []}
        # `gone` names packages that no source has; `simulated` is apt's answer for a package.
        state |= {"gone": traits.get("gone", []), "simulated": traits.get("simulated", {})}
        self.state = self.write("state", marshal.dumps(state))
        self.env["STAND_IN_STATE"] = str(self.state)
        for tool in TOOLS:
            self.write(f"tools/{tool}", f"#!{sys.executable} -S\n{STAND_IN}", 0o755)
        self.env["PATH"] = str(self.root / "tools")

    def run(self, *args, **options):
        return self.cudaup(*args, env=self.env, **options)

    def install(self, *args, status=0):
        return self.run("install", "driver", "--yes", *args, status=status)

    def installed(self):
        return marshal.loads(self.state.read_bytes())["installed"]

    def all_commands(self):
        return [shlex.join(argv) for argv in marshal.loads(self.state.read_bytes())["commands"]]

    def commands(self):
        """Without the check that the module was built, which changes nothing."""
        return [command for command in self.all_commands() if "modules.dep" not in command]
