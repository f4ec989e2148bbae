#!/usr/bin/env python3
"""Each public header compiles alone, and twice, under the warnings that a strict user sets."""

import shutil
import subprocess
import unittest

from abi import ROOT

STRICT = ["-Werror", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wsign-conversion"]
STRICT += ["-Wshadow", "-Wundef", "-Wcast-qual", "-Wredundant-decls", "-Wdouble-promotion"]
C = ["-xc", "-Wstrict-prototypes"]
CPP = ["-xc++", "-Wold-style-cast", "-Wzero-as-null-pointer-constant", "-Wextra-semi"]
C_HEADERS = sorted(header.name for header in (ROOT / "include/saccade").glob("*.h"))


class Headers(unittest.TestCase):
    def compile(self, compiler, flags, headers):
        if not shutil.which(compiler):
            self.skipTest(f"there is no {compiler}")
        self.assertTrue(headers)
        folders = [f"-I{ROOT}/include", f"-I{ROOT}/bindings/cpp"]
        for header in headers:
            done = subprocess.run(
                [compiler, *STRICT, *flags, *folders, "-fsyntax-only", "-"],
                input=f"#include <saccade/{header}>\n" * 2,
                capture_output=True,
                text=True,
            )
            self.assertEqual(done.returncode, 0, f"{header}: {done.stderr}")

    def test_c11_with_gcc(self):
        self.compile("gcc", [*C, "-std=c11"], C_HEADERS)

    def test_c11_with_clang(self):
        self.compile("clang", [*C, "-std=c11"], C_HEADERS)

    def test_cpp17_with_gcc(self):
        self.compile("g++", [*CPP, "-std=c++17"], [*C_HEADERS, "saccade.hpp"])

    def test_cpp17_with_clang(self):
        self.compile("clang++", [*CPP, "-std=c++17"], [*C_HEADERS, "saccade.hpp"])

    def test_cpp20(self):
        self.compile("g++", [*CPP, "-std=c++20"], ["saccade.hpp"])


if __name__ == "__main__":
    unittest.main()
