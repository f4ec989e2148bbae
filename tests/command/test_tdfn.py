"""classify, eval, bench and info with the built-in TDFN, whose exact answers are never assumed."""

import math
import random
import shutil
import unittest

from mock_hub import MockHub
from support import CAT, DIGIT, ROOT, VIT, CommandTest, png_size, write_idx

MODEL = ("--model", "tdfn-mnist")


class Classify(CommandTest):
    def classify(self, *words):
        [line] = self.lines("classify", DIGIT, *MODEL, *words)
        return line

    def test_json(self):
        lines = [self.classify("--fixations", count, "--logits") for count in (0, 2, 16)]
        path = lines[2]["fixations"]
        self.assertEqual([line["fixations"] for line in lines], [[], path[:2], path])
        self.assertEqual(len({(x, y) for x, y in path if 4 <= x <= 28 and 4 <= y <= 28}), 16)
        self.assertLess(lines[0]["macs"], lines[1]["macs"])
        for line in lines:
            self.assertNotIn("patches", line)
            best = line["logits"].index(max(line["logits"]))
            self.assertEqual((line["top"][0]["class"], line["top"][0]["label"]), (best, str(best)))

    def test_text(self):
        line = self.classify("--fixations", 2)
        out, err = self.saccade("classify", DIGIT, *MODEL, "--fixations", 2)
        self.assertRegex(out, r"digit.png: 2 fixations, [\d.]+ M multiply-adds, [\d.]+ ms\n")
        self.assertIn("  fixations: {} {}\n".format(*map(tuple, line["fixations"])), out)
        self.assertEqual(err, "")

    def test_threshold_stops_at_the_first_sure_look(self):
        sureness = [self.classify("--fixations", n)["top"][0]["probability"] for n in range(4)]
        for threshold in [0, 1] + [value - 1e-6 for value in sureness]:
            expected = next((n for n in range(3) if sureness[n] >= threshold), 3)
            line = self.classify("--threshold", threshold, "--max-fixations", 3)
            self.assertEqual(len(line["fixations"]), expected)

    def test_policy_and_seed(self):
        def path(*flags):
            return str(self.classify("--fixations", 16, *flags)["fixations"])

        self.assertEqual(path(), path("--policy=learned", "--seed=1"))
        others = [path(f"--policy={p}", "--seed", s) for p in ("sampled", "random") for s in (0, 1)]
        self.assertEqual(len({path(), *others}), 5)

    def test_a_batch_gives_the_same_as_single_files(self):
        names = [self.photo(f"photos/{i:02}.png", i) for i in range(40)]
        words = (*MODEL, "--logits", "--fixations=3", "--policy=random")
        lines = self.lines("classify", "photos", *words)
        self.assertEqual(len({line["milliseconds"] for line in lines}), 1)  # one call
        for index in (0, 39):
            [alone] = self.lines("classify", names[index], *words)
            self.assertEqual(alone["fixations"], lines[index]["fixations"])
            self.assertLess(math.dist(alone["logits"], lines[index]["logits"]), 1e-3)

    def test_picture_has_a_column_for_each_look(self):
        for count in (0, 3):
            line = self.classify("--fixations", count, "--picture", "scan.png")
            self.assertEqual(png_size(self.folder / line["picture"])[0] // 168, count + 1)

    def test_flags_of_the_other_kind(self):
        self.photo("data/0/a.png")
        for verb in (["classify", CAT], ["eval", "data"], ["bench"]):
            for flag in ("--patches=4", "--selection=grid", "--tau=1"):
                message = self.error(*verb, *MODEL, flag, status=2)
                self.assertIn(f"{flag.split('=')[0]} is for an SMT, but tdfn-mnist is a", message)
            for flag in ("--fixations=4", "--threshold=.9", "--max-fixations=2", "--policy=random"):
                message = self.error(*verb, "--model", VIT, flag, status=2)
                self.assertIn(f"{flag.split('=')[0]} is for a TDFN", message)

    def test_the_name_means_neither_a_hub_model_nor_a_folder(self):
        hub = MockHub({})
        self.addCleanup(hub.close)
        self.env |= {"HF_ENDPOINT": hub.endpoint, "HF_HUB_OFFLINE": "0"}
        self.classify()
        self.assertEqual((hub.requests, self.names()), ([], []))
        shutil.copytree(VIT, self.folder / "tdfn-mnist")
        self.assertEqual(self.facts("tdfn-mnist")["kind"], "tdfn")
        self.assertEqual(self.facts("./tdfn-mnist")["kind"], "smt")


class OtherVerbs(CommandTest):
    def test_eval_agrees_with_classify(self):
        for seed in range(7):
            self.photo(f"data/{seed}.png", seed)
        shutil.copy(DIGIT, self.folder / "data/7.png")
        words = (*MODEL, "--threshold=.8", "--max-fixations=5")
        lines = self.lines("classify", "data", *words)
        rows = [f"{i}.png,{line['top'][i < 2]['label']}\n" for i, line in enumerate(lines)]
        (self.folder / "data/labels.csv").write_text("file,label\n" + "".join(rows))
        [scores] = self.lines("eval", "data", *words)
        mean = sum(len(line["fixations"]) for line in lines) / 8
        self.assertEqual((scores["accuracy"], scores["mean_fixations"]), (0.75, mean))
        self.assertEqual(scores["coverage"], mean * 8**2 / 32**2)
        self.assertAlmostEqual(scores["mean_macs"], sum(x["macs"] for x in lines) / 8, delta=1)
        out, _ = self.saccade("eval", "data", *MODEL, "--fixations=2")
        self.assertIn("2.00 on average, covering 12.5% of the input", out)

    def test_eval_over_several_calls(self):
        noise = random.Random(0)
        pictures = [noise.randbytes(64) for _ in range(10)]
        write_idx(self.folder / "data", "t10k", 8, sorted(pictures * 110), [*range(10)] * 110)
        [scores] = self.lines("eval", "data", *MODEL, "--fixations=0")
        # Each picture comes with every label equally often.
        self.assertEqual((scores["count"], scores["correct"], scores["coverage"]), (1100, 110, 0))

    def test_bench(self):
        [line] = self.lines("bench", *MODEL, "--fixations=2", "--batch=3", "--repeats=2")
        [one] = self.lines("classify", DIGIT, *MODEL, "--fixations=2")
        self.assertEqual((line["mean_fixations"], line["macs"]), (2, one["macs"]))
        self.assertAlmostEqual(line["images_per_second"] * line["model_ms"], 3000, places=2)
        self.assertFalse({"patch_count", "selection_ms"} & line.keys())
        out, _ = self.saccade("bench", DIGIT, *MODEL, "--fixations=1", "--repeats=2")
        self.assertRegex(out, r"^tdfn-mnist: 1 fixation, .*\n.*\n +whole model .*\n$")

    def test_info(self):
        built_in, saved = self.facts("tdfn-mnist"), self.facts(ROOT / "lib/tdfn/mnist")
        keys = ("kind", "input_width", "overview_size", "region_size", "classes")
        self.assertEqual([built_in[key] for key in keys], ["tdfn", 32, 4, 8, 10])
        self.assertEqual(
            {key for key in saved if saved[key] != built_in.get(key)}, {"model", "folder"}
        )


if __name__ == "__main__":
    unittest.main()
