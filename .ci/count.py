"""Prints how many test cases passed, failed and were skipped in a Meson testlog.json."""

import json
import re
import sys
from pathlib import Path


def cases(test: dict[str, str]) -> tuple[int, int, int]:
    """A program that reports no cases of its own counts as one."""
    if test["result"] == "SKIP":
        return 0, 0, 1
    text = test.get("stdout", "") + test.get("stderr", "")
    total, failed, skipped = 1, 0, 0
    if check := re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", text):
        total, failed = int(check[1]), int(check[2]) + int(check[3])
    elif unittest := re.search(r"^Ran (\d+) tests? in .*\n\n(.*)", text, re.MULTILINE):
        counts = {name: int(n) for name, n in re.findall(r"(\w+)=(\d+)", unittest[2])}
        total, skipped = int(unittest[1]), counts.get("skipped", 0)
        failed = counts.get("failures", 0) + counts.get("errors", 0)
    elif pytest := re.search(r"^[= ]*((?:\d+ \w+,? )+)in [\d.]+s", text, re.MULTILINE):
        counts = {name: int(n) for n, name in re.findall(r"(\d+) (\w+)", pytest[1])}
        failed = sum(counts.get(name, 0) for name in ("failed", "error", "errors"))
        skipped = counts.get("skipped", 0)
        total = counts.get("passed", 0) + failed + skipped
    if test["result"] not in ("OK", "EXPECTEDFAIL"):
        failed = max(failed, 1)
    return max(total - failed - skipped, 0), failed, skipped


log = Path(sys.argv[1])
lines = log.read_text().splitlines() if log.exists() else []
print(*map(sum, zip((0, 0, 0), *(cases(json.loads(line)) for line in lines), strict=True)))
