#!/usr/bin/env python3
"""Renews the record of the binary interface in tests/abi/baseline, unless that would hide a break.

docs/abi.md has the policy.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BASELINE = ROOT / "tests/abi/baseline"
DECLARATION = re.compile(r"^SACCADE_API ([^;]*?\b(saccade_\w+)\([^;]*);", re.MULTILINE)


def output(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def code(header):
    return re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)


def stable_code(root):
    headers = sorted((root / "include/saccade").glob("*.h"))
    return "".join(code(header) for header in headers if header.name != "backend.h")


def functions(root):
    return sorted(name for _, name in DECLARATION.findall(stable_code(root)))


def constants(root):
    enums = re.findall(r"\benum\b[^{;]*\{(.*?)\}", stable_code(root), flags=re.DOTALL)
    return list(dict.fromkeys(re.findall(r"\bSACCADE_\w+", ",".join(enums))))


def record_types(root, folder):
    """From a library of empty functions built on the public headers, where nothing is private."""
    bodies = "".join(f"{head} {{}}\n" for head, _ in DECLARATION.findall(stable_code(root)))
    (folder / "public.c").write_text("#include <saccade/saccade.h>\n" + bodies)
    soversion = re.search(r"soversion: (\d+)", (root / "lib/meson.build").read_text())[1]
    build = ["-g", "-w", "-shared", "-fPIC", f"-Wl,-soname,libsaccade.so.{soversion}"]
    output("gcc", *build, f"-I{root}/include", "public.c", "-o", "public.so", cwd=folder)
    omit = ["--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-architecture"]
    return output("abidw", *omit, "--type-id-style", "hash", "public.so", cwd=folder)


def record_constants(root, folder):
    """Anonymous enums belong to no function's type, so abidiff does not see them."""
    prints = "".join(f'printf("{name} %lld\\n", (long long){name});' for name in constants(root))
    source = f"#include <saccade/saccade.h>\n#include <stdio.h>\nint main(void) {{{prints}}}"
    (folder / "constants.c").write_text(source)
    output("gcc", f"-I{root}/include", "constants.c", "-o", "constants", cwd=folder)
    return output(folder / "constants")


def record_backend(root):
    """The version, and a digest of the header without its comments and layout."""
    text = code(root / "include/saccade/backend.h")
    version = re.search(r"#define SACCADE_BACKEND_VERSION (\d+)", text)[1]
    digest = hashlib.sha256(" ".join(re.findall(r"\w+|\S", text)).encode()).hexdigest()
    return f"{version} {digest}\n"


def record(root, folder):
    with tempfile.TemporaryDirectory() as scratch:
        (folder / "types.xml").write_text(record_types(root, Path(scratch)))
        (folder / "constants.txt").write_text(record_constants(root, Path(scratch)))
    (folder / "exports.txt").write_text("".join(f"{name}\n" for name in functions(root)))
    (folder / "backend.txt").write_text(record_backend(root))


def abidiff(old, new, *flags):
    """The report, or "" where nothing differs."""
    command = ["abidiff", "--no-default-suppression", "--no-architecture", *flags, old, new]
    done = subprocess.run(command, capture_output=True, text=True)
    return f"abidiff: {done.stdout}{done.stderr}" if done.returncode else ""


def without_appended_members(old, new):
    """Cuts each struct that starts with its size back to the members that it had before."""
    before = {s.get("name"): s for s in ElementTree.parse(old).iter("class-decl") if len(s)}
    tree = ElementTree.parse(new)
    for struct in tree.iter("class-decl"):
        earlier = before.get(struct.get("name"))
        if earlier is None or earlier[0][0].get("name") != "size":
            continue
        size = earlier.get("size-in-bits")
        appended = struct[len(earlier) :]
        # A member in the old padding would not change `size`, so its presence could not be told.
        if appended and int(appended[0].get("layout-offset-in-bits")) >= int(size):
            del struct[len(earlier) :]
            struct.set("size-in-bits", size)
    return ElementTree.tostring(tree.getroot(), encoding="unicode").replace('"', "'")


def stable_breaks(old, new):
    with tempfile.TemporaryDirectory() as scratch:
        trimmed = Path(scratch, "types.xml")
        trimmed.write_text(without_appended_members(old / "types.xml", new / "types.xml"))
        report = abidiff(old / "types.xml", trimmed, "--no-added-syms")
    kept = (new / "constants.txt").read_text().splitlines()
    lost = [line for line in (old / "constants.txt").read_text().splitlines() if line not in kept]
    return [report] * bool(report) + [f"no longer defined as: {line}" for line in lost]


def breaks(old, new):
    """What separates two records and is not announced by a new version."""
    found = []
    (old_version, old_digest), (version, digest) = (
        (folder / "backend.txt").read_text().split() for folder in (old, new)
    )
    if digest != old_digest and int(version) <= int(old_version):
        found.append("backend.h changed without a higher SACCADE_BACKEND_VERSION")
    sonames = {ElementTree.parse(f / "types.xml").getroot().get("soname") for f in (old, new)}
    return found + (stable_breaks(old, new) if len(sonames) == 1 else [])


def renew(root, baseline):
    """Returns the breaks, and changes nothing if there are any."""
    with tempfile.TemporaryDirectory() as scratch:
        record(root, Path(scratch))
        found = breaks(baseline, Path(scratch)) if baseline.exists() else []
        if not found:
            baseline.mkdir(exist_ok=True)
            for file in Path(scratch).iterdir():
                shutil.copyfile(file, baseline / file.name)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["renew"])
    parser.parse_args()
    if refused := renew(ROOT, BASELINE):
        sys.exit("\n".join([*refused, "This breaks existing programs; see docs/abi.md."]))
