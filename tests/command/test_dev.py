"""The dev script, in a copy of its own whose PATH holds stand-ins for the tools that it calls."""

import os
import re
import shutil
import subprocess
import unittest

from support import CAT, COMMAND, ROOT, CommandTest, png_size


class Dev(CommandTest):
    def setUp(self):
        super().setUp()
        self.root, self.tools = self.folder / "a project", self.folder / "bin"
        for path in (self.root / "tests/bench", self.tools):
            path.mkdir(parents=True)
        shutil.copy(ROOT / "dev", self.root)
        for name in ("bash", "cat", "cmp", "cp", "dirname", "env", "mkdir", "readlink", "rm"):
            (self.tools / name).symlink_to(shutil.which(name))
        self.env |= {"PATH": str(self.tools), "LOG": str(self.folder / "log")}
        for name in ("apt-get", "ninja", "peer"):
            self.stand_in(self.tools / name)
        self.stand_in(self.tools / "sudo", '"$@"')
        self.stand_in(self.tools / "meson", 'echo "peers=$SACCADE_PEER_PYTHON"')
        self.stand_in(
            self.tools / "dpkg-query", '[ "$4" = "$MISSING" ] || echo install ok installed'
        )

    def stand_in(self, path, action=""):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "{path.name} $*" >>"$LOG"\n{action}\n')
        path.chmod(0o755)

    def dev(self, *words, status=0):
        """Gives standard output and the calls that were made."""
        log = self.folder / "log"
        log.write_text("")
        run = subprocess.run(
            [self.root / "dev", *words],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stdout, log.read_text()

    def test_installs_only_what_is_missing(self):
        self.assertNotRegex(self.dev("build")[1], "apt-get|sudo")
        self.env["MISSING"] = "check"
        _, calls = self.dev("build")
        self.assertRegex(calls, r"apt-get install( -\S+)* check\nmeson setup .*\nninja ")
        self.assertEqual("sudo" in calls, os.geteuid() != 0)

    def test_knows_every_package_that_meson_asks_for(self):
        packages = re.findall(r"': '([\w.+-]+-dev)'", (ROOT / "meson.build").read_text())
        self.assertIn("libfftw3-dev", packages)
        _, calls = self.dev("build")
        for package in packages:
            self.assertIn(f" {package}\n", calls)

    def test_passes_arguments_on(self):
        self.assertIn(
            "--print-errorlogs --suite command\n", self.dev("test", "--suite", "command")[1]
        )
        self.env["SACCADE_PEER_PYTHON"] = "peer"
        self.assertIn(f"peer {self.root}/tests/bench/compare.py -x\n", self.dev("bench", "-x")[1])
        self.assertEqual(self.dev("dmeo", status=2), ("", ""))

    def test_peers_are_installed_once(self):
        python = self.root / "build-peers/bin/python"
        self.stand_in(self.tools / "python3")
        self.stand_in(python)
        (self.root / "tests/bench/requirements.txt").write_text("numpy\n")
        self.assertNotIn("pip install", self.dev("test")[1])
        out, calls = self.dev("test", "--suite", "real")
        self.assertIn(f"peers={python}\n", out)
        self.assertIn("pip install", calls)
        self.assertNotIn("pip install", self.dev("bench")[1])

    def test_offline_demo_still_reads_the_digit_and_draws_the_map(self):
        for place, target in (("build/src/saccade", COMMAND), ("examples", CAT.parent)):
            (self.root / place).parent.mkdir(parents=True, exist_ok=True)
            (self.root / place).symlink_to(target)
        out, _ = self.dev("demo")
        self.assertIn("Could not fetch google/vit-base-patch16-224", out)
        self.assertEqual(png_size(self.root / "build/demo/saliency.png"), (451, 300))
        self.assertRegex(out, r"digit.png: 4 fixations, .* ms\n( .*%  \d\n){3}  fixations: \(")
        self.assertGreater(png_size(self.root / "build/demo/fixations.png")[0], 5 * 160)


if __name__ == "__main__":
    unittest.main()
