#!/usr/bin/env python3
"""Runs the example programs, and compares their answers with those of transformers."""

import json
import math
import os
import subprocess
import unittest
from pathlib import Path

MODELS = Path(__file__).resolve().parents[1] / "fixtures/models"
MODEL, PHOTOS = MODELS / "hf-vit", MODELS / "photos"
DIGIT = MODELS.parents[2] / "examples/digit.png"
LABELS = json.loads((MODEL / "config.json").read_bytes())["id2label"]


def run(name, *arguments):
    program = Path(os.environ["EXAMPLES"], name)
    return subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")


def expected_ranking(photo):
    """(probability, label) pairs from all 16 patches, likeliest first."""
    cases = json.loads((MODEL / "expected.json").read_bytes())
    logits = next(c["logits"] for c in cases if c["photo"] == photo and len(c["patches"]) == 16)
    total = sum(map(math.exp, logits))
    return sorted(((math.exp(x) / total, LABELS[str(i)]) for i, x in enumerate(logits)))[::-1]


class Examples(unittest.TestCase):
    def lines(self, name, *arguments):
        done = run(name, *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.splitlines()

    def assert_answer(self, text, expected):
        probability, label = text.split(" ", 1)
        self.assertAlmostEqual(float(probability), expected[0], delta=1e-3)
        self.assertEqual(label, expected[1])

    def assert_fails(self, done, cause):
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertRegex(done.stderr, rf"\A.*{cause}.*\n\Z")

    def test_classify(self):
        lines = self.lines("classify", MODEL, PHOTOS / "wide.png", "16")
        for line, expected in zip(lines, expected_ranking("wide.png")[:3], strict=True):
            self.assert_answer(line, expected)
        self.assertNotEqual(self.lines("classify", MODEL, PHOTOS / "wide.png", "4"), lines)
        self.assert_fails(run("classify", MODEL, "absent.png", "4"), "absent.png")

    def test_frames_follow_the_box(self):
        lines = self.lines("frames", MODEL)
        self.assertEqual(len(lines), 4)
        for i, line in enumerate(lines):
            place, label = line.rsplit(": ", 1)
            self.assertEqual(place, f"frame {i}: looked first at row {i}, column {i}")
            self.assertIn(label, LABELS.values())
        self.assert_fails(run("frames", "absent-model"), "absent-model")

    def test_camera_looks_until_it_is_sure(self):
        outputs = [self.lines("camera", scene) for scene in (DIGIT, PHOTOS / "wide.png")]
        self.assertNotEqual(*outputs)
        self.assertGreater(len(outputs[0] + outputs[1]), 2)
        for *looks, answer in outputs:
            self.assertRegex(answer, r"\A[01]\.\d+ \d\Z")
            self.assertTrue(float(answer.split()[0]) >= 0.99 or len(looks) == 16, answer)
            self.assertEqual(len(set(looks)), len(looks))
            for line in looks:
                self.assertRegex(line, r"\Alooking at \(\d+, \d+\)\Z")
        self.assert_fails(run("camera", "absent.png"), "absent.png")

    @unittest.skipUnless(os.environ["HAVE_CPP"] == "true", "there is no C++ compiler")
    def test_batch(self):
        photos = [PHOTOS / "wide.png", PHOTOS / "tall.png"]
        for line, photo in zip(self.lines("batch", MODEL, "16", *photos), photos, strict=True):
            self.assert_answer(line.removeprefix(f"{photo}: "), expected_ranking(photo.name)[0])
        self.assert_fails(run("batch", MODEL, "4", "absent.png"), "absent.png")


if __name__ == "__main__":
    unittest.main()
