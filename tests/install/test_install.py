#!/usr/bin/env python3
"""Installs to a temporary prefix, and uses the library from projects outside the checkout."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MODELS = ROOT / "tests/fixtures/models"
MODEL, PHOTO = MODELS / "hf-vit", MODELS / "photos/wide.png"
ENVIRONMENT = {"PATH": os.environ["PATH"]}


def run(*command, cwd, **environment):
    environment = ENVIRONMENT | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done


class Outside(unittest.TestCase):
    """Each test has a folder of its own, with the examples' sources in it."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        for name in ["classify.c", "batch.cpp", "counting_backend.c"]:
            shutil.copy(ROOT / "examples" / name, self.folder)
        self.expected = self.output(os.environ["CLASSIFY"], MODEL, PHOTO, "4")
        self.assertEqual(len(self.expected.splitlines()), 3)

    def output(self, *command, **environment):
        return run(*command, cwd=self.folder, **environment).stdout

    def assert_classifies(self, program, shared):
        self.assertEqual(self.output(program, MODEL, PHOTO, "4"), self.expected)
        self.assertEqual("libsaccade.so" in self.output("readelf", "-d", program), shared)


class Installed(Outside):
    @classmethod
    def setUpClass(cls):
        stage = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, stage)
        prefix = stage / "prefix"
        options = [f"--prefix={prefix}", "-Dtests=disabled"]
        # Unoptimised, to build quickly.
        run(
            "meson",
            "setup",
            "build",
            ROOT,
            *options,
            "-Doptimization=0",
            "-Dcuda=disabled",
            cwd=stage,
        )
        run("meson", "install", "-C", "build", cwd=stage)
        shutil.rmtree(stage / "build")
        cls.prefix = prefix.rename(stage / "moved")
        cls.libdir = next(cls.prefix.rglob("libsaccade.a")).parent

    def flags(self, *arguments):
        search = self.libdir / "pkgconfig"
        return self.output("pkg-config", *arguments, PKG_CONFIG_PATH=search).split()

    def link(self, source, package, *extra):
        flags = self.flags("--cflags", "--libs", *package.split())
        self.output("cc", source, "-o", "program", f"-Wl,-rpath,{self.libdir}", *flags, *extra)
        return self.folder / "program"

    def test_every_header_is_installed(self):
        public = [header.name for header in (ROOT / "include/saccade").glob("*.h")]
        self.assertCountEqual(os.listdir(self.prefix / "include/saccade"), [*public, "saccade.hpp"])

    def test_the_command_finds_its_library_and_a_module_beside_it(self):
        command = self.prefix / "bin/saccade"
        self.assertIn(f"libsaccade.so.0 => {self.prefix.parent}/", self.output("ldd", command))
        module = ["counting_backend.c", "-o", self.libdir / "libsaccade-counting.so"]
        self.output("cc", "-shared", "-fPIC", *module, *self.flags("--cflags", "saccade"))
        classify = [command, "classify", PHOTO, "--model", MODEL, "--patches", "4", "--json"]
        plain = json.loads(self.output(*classify))
        self.assertIn(plain["top"][0]["label"], self.expected.splitlines()[0])
        counted = run(*classify, "--backend", "counting", cwd=self.folder)
        self.assertEqual(json.loads(counted.stdout)["top"], plain["top"])
        self.assertRegex(counted.stderr, r"counted [1-9]\d* linear")

    def test_pkg_config_shared(self):
        self.assert_classifies(self.link("classify.c", "saccade"), shared=True)

    def test_pkg_config_static(self):
        self.assert_classifies(self.link("classify.c", "saccade-static"), shared=False)

    def test_pkg_config_wholly_static(self):
        self.assert_classifies(self.link("classify.c", "--static saccade", "-static"), shared=False)

    def test_cmake(self):
        shutil.copy(HERE / "cmake/CMakeLists.txt", self.folder)
        self.output("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.output("cmake", "--build", "build")
        self.assert_classifies("build/shared", shared=True)
        self.assert_classifies("build/static", shared=False)
        best = self.expected.splitlines()[0]
        self.assertEqual(self.output("build/batch", MODEL, "4", PHOTO), f"{PHOTO}: {best}\n")

    def test_a_hosts_own_fftw_and_openblas_are_untouched(self):
        shutil.copy(HERE / "host.c", self.folder)
        # DINOv2 has its position table resized, which is work for OpenBLAS.
        arguments = [MODELS / "hf-dinov2", PHOTO]
        shared = self.flags("--cflags", "--libs", "fftw3f", "openblas")
        archives = [*shared[:-2], "-l:libfftw3f.a", "-l:libopenblas.a", "-lm"]
        answers = set()
        for host in [shared, archives]:
            alone = self.output(
                self.link("host.c", "saccade", "-Wl,--as-needed", *host), *arguments
            )
            self.assertIn("threads at the end: 3\nproduct 22, sum 10\n", alone)
            for package in ["saccade", "saccade-static"]:
                with self.subTest(package=package, host=host):
                    program = self.link("host.c", package, "-DWITH_SACCADE", *host)
                    done = run(program, *arguments, cwd=self.folder)
                    self.assertEqual(done.stdout, alone)
                    answers.add(float.fromhex(done.stderr))
        self.assertEqual(len(answers), 1)


class Subproject(Outside):
    def test_in_a_debug_build_with_no_cpp_compiler(self):
        shutil.copy(HERE / "meson/meson.build", self.folder)
        (self.folder / "subprojects").mkdir()
        (self.folder / "subprojects/libsaccade").symlink_to(ROOT)
        options = ["--wrap-mode=forcefallback", "-Dlibsaccade:tests=enabled"]
        self.output("meson", "setup", "build", *options, CXX="false")
        self.output("ninja", "-C", "build", "shared", "static")
        self.assert_classifies("build/shared", shared=True)
        self.assert_classifies("build/static", shared=False)

        library = "build/subprojects/libsaccade/lib/libsaccade.so"
        units = self.output("readelf", "--debug-dump=info", "--dwarf-depth=1", library)
        compilers = [line for line in units.splitlines() if "DW_AT_producer" in line]
        levels = {[w for w in line.split() if w.startswith("-O")][-1] for line in compilers}
        self.assertEqual(levels, {"-O3"})


if __name__ == "__main__":
    unittest.main()
