#!/usr/bin/env python3
"""The libraries and headers equal the committed baseline, and a break would be noticed."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import abi
from abi import BASELINE, ROOT

SHARED, STATIC = os.environ["SHARED_LIBRARY"], os.environ["STATIC_LIBRARY"]


def defined_symbols(*arguments):
    listing = abi.output("nm", "--defined-only", "--portability", "--print-file-name", *arguments)
    return sorted(line.rsplit(": ", 1)[1].split()[0] for line in listing.splitlines())


class Baseline(unittest.TestCase):
    def test_the_headers_equal_it(self):
        with tempfile.TemporaryDirectory() as scratch:
            now, advice = Path(scratch), "run tests/abi/abi.py renew"
            abi.record(ROOT, now)
            self.assertEqual(abi.breaks(BASELINE, now), [])
            self.assertEqual(abi.abidiff(BASELINE / "types.xml", now / "types.xml"), "", advice)
            for name in ["exports.txt", "constants.txt", "backend.txt"]:
                self.assertEqual((BASELINE / name).read_text(), (now / name).read_text(), advice)

    def test_the_shared_library_equals_it(self):
        """Types are compared where the build has debug information; symbols and soname always."""
        self.assertEqual(abi.abidiff(BASELINE / "types.xml", SHARED), "")

    def test_both_libraries_export_the_list_and_nothing_else(self):
        exports = (BASELINE / "exports.txt").read_text().split()
        self.assertEqual(defined_symbols("--dynamic", SHARED), exports)
        self.assertEqual(defined_symbols("--extern-only", STATIC), exports)

    def test_it_holds_no_path_and_no_private_struct(self):
        types = (BASELINE / "types.xml").read_text()
        self.assertNotRegex(types, r"='[^']*/")
        defined = re.findall(r"<class-decl name='(\w+)' size-in-bits", types)
        public = re.findall(r"struct (\w+) \{", abi.stable_code(ROOT))
        self.assertCountEqual(defined, public)

    def test_cpp_covers_every_function_and_the_manual_names_it(self):
        for file in ["bindings/cpp/saccade/saccade.hpp", "docs/c.md"]:
            words = set(re.findall(r"\w+", (ROOT / file).read_text()))
            self.assertEqual([name for name in abi.functions(ROOT) if name not in words], [], file)


class Changes(unittest.TestCase):
    """Each test edits a copy of the headers, then tries to renew a copy of the baseline."""

    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        shutil.copytree(ROOT / "include", self.root / "include")
        shutil.copytree(BASELINE, self.root / "baseline")
        (self.root / "lib").mkdir()
        shutil.copy(ROOT / "lib/meson.build", self.root / "lib")

    def edit(self, name, pattern, replacement):
        file = self.root / (name if "/" in name else f"include/saccade/{name}")
        text, count = re.subn(pattern, replacement, file.read_text(), count=1)
        self.assertEqual(count, 1, pattern)
        file.write_text(text)

    def renew(self):
        return "\n".join(abi.renew(self.root, self.root / "baseline"))

    def assert_refused(self, text):
        self.assertIn(text, self.renew())
        for file in BASELINE.iterdir():
            self.assertEqual((self.root / "baseline" / file.name).read_text(), file.read_text())

    def test_a_wider_parameter_needs_a_new_soname(self):
        self.edit("smt.h", "int32_t class_index", "int64_t class_index")
        self.assert_refused("saccade_smt_label")
        self.edit("lib/meson.build", "soversion: ", "soversion: 9")
        self.assertEqual(self.renew(), "")

    def test_a_removed_function(self):
        self.edit("base.h", r"SACCADE_API .*saccade_version.*", "")
        self.assert_refused("saccade_version")

    def test_swapped_members_even_beside_an_appended_one(self):
        self.edit("image.h", "int32_t width, height;", "int32_t height, width;")
        self.edit("image.h", "} saccade_view;", "int64_t extra; } saccade_view;")
        self.assert_refused("width")

    def test_an_inserted_member(self):
        self.edit("image.h", "int32_t width, height;", "int64_t extra; int32_t width, height;")
        self.assert_refused("saccade_view")

    def test_a_changed_callback(self):
        self.edit("options.h", "int64_t done", "int32_t done")
        self.assert_refused("saccade_progress")

    def test_a_renumbered_constant(self):
        self.edit("base.h", "SACCADE_ERROR_IO = 3", "SACCADE_ERROR_IO = 30")
        self.assert_refused("SACCADE_ERROR_IO 3")

    def test_a_backend_change_needs_a_new_backend_version(self):
        self.edit("backend.h", "int32_t rows, activation;", "int32_t activation, rows;")
        self.assert_refused("SACCADE_BACKEND_VERSION")
        self.edit("backend.h", "#define SACCADE_BACKEND_VERSION ", r"\g<0>9")
        self.assertEqual(self.renew(), "")

    def test_additions_and_comments_are_accepted(self):
        self.edit("image.h", "} saccade_view;", "int64_t extra; } saccade_view;")
        self.edit("smt.h", "#endif", "SACCADE_API void saccade_extra(void);\n#endif")
        self.edit("smt.h", "#endif", "enum { SACCADE_EXTRA = 5 };\n#endif")
        self.edit("backend.h", "#endif", "/* A remark. */\n#endif")
        self.assertEqual(self.renew(), "")
        baseline = self.root / "baseline"
        self.assertIn("saccade_extra\n", (baseline / "exports.txt").read_text())
        self.assertIn("SACCADE_EXTRA 5\n", (baseline / "constants.txt").read_text())


if __name__ == "__main__":
    unittest.main()
