"""Installs the programs that the benchmark needs from Debian."""

import os
import shutil
import subprocess
import sys

PACKAGES = {
    "task": "taskwarrior",
    "sqlite3": "sqlite3",
    "time": "time",
    "rg": "ripgrep",
    "xmllint": "libxml2-utils",
    "ctags": "universal-ctags",
}


def install_missing() -> None:
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program)]
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install {', '.join(missing)}, then run the benchmark again.")
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    for step in (["update"], ["install", "-y", "--no-install-recommends", *missing]):
        subprocess.run([*apt, *step], check=True, stdout=sys.stderr)
