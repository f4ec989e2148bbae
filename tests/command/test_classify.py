import json
import math
import os
import shutil
import unittest

from support import CAT, MODELS, VIT, CommandTest, png_size, write_png


class Classify(CommandTest):
    def classify(self, *words, model=VIT, status=0):
        return self.lines("classify", "--model", model, *words, status=status)

    def test_json(self):
        facts = self.facts()
        labels = json.loads((VIT / "config.json").read_text())["id2label"]
        [line] = self.classify(CAT, "--top", 9999, "--logits", "--embedding")
        self.assertEqual(line["file"], str(CAT))
        self.assertEqual(sorted(line["patches"]), list(range(facts["patch_count"])))
        self.assertEqual(len(line["embedding"]), facts["embedding_size"])
        logits = line["logits"]
        ranked = sorted(range(facts["classes"]), key=lambda index: -logits[index])
        self.assertEqual([entry["class"] for entry in line["top"]], ranked)
        for entry in line["top"]:
            self.assertEqual(entry["label"], labels[str(entry["class"])])
            softmax = math.exp(logits[entry["class"]]) / sum(map(math.exp, logits))
            self.assertAlmostEqual(entry["probability"], softmax, places=5)

        [few] = self.classify(CAT, "--patches", 3, "--top", 2)
        self.assertEqual((few["patches"], len(few["top"])), (line["patches"][:3], 2))
        self.assertLess(few["macs"], line["macs"])
        self.assertFalse({"logits", "embedding"} & few.keys())

    def test_files_go_in_batches_of_at_most_max_batch(self):
        self.assertEqual(len(self.classify(CAT, CAT, CAT, "--max-batch", 2)), 3)
        _, err = self.saccade("bench", "--model", VIT, "--batch", 3, "--max-batch", 2, status=1)
        self.assertIn("3 images is more than max_batch (2)", err)

    def test_text(self):
        best = self.classify(CAT, "--patches", 3)[0]["top"][0]
        out, err = self.saccade("classify", CAT, "--model", VIT, "--patches", 3)
        self.assertRegex(out, r"cat.jpg: 3 of \d+ patches, .* ms\n")
        self.assertIn(f"{100 * best['probability']:.1f}%  {best['label']}\n", out)
        self.assertEqual(err, "")

    def test_selection_flags_reach_the_model(self):
        flags = [
            [],
            ["--selection=random"],
            ["--selection=random", "--seed=1"],
            ["--bandwidth=.03"],
        ]
        orders = {tuple(self.classify(CAT, *each)[0]["patches"]) for each in flags}
        self.assertEqual(len(orders), len(flags))

    def test_too_many_patches(self):
        count = self.facts()["patch_count"]
        for patches in (count + 1, f"{count + 1}.0", "1e3"):
            message = self.error("classify", CAT, "--model", VIT, "--patches", patches, status=2)
            self.assertIn(f"from 1 to {count}", message)

    def test_checkpoints_own_patch_count(self):
        model = MODELS / "smt-linear"
        [line] = self.classify(CAT, model=model)
        self.assertEqual(len(line["patches"]), self.facts(model)["default_patches"])

    def test_model_without_classifier(self):
        model = MODELS / "hf-dinov2"
        [line] = self.classify(CAT, model=model)
        self.assertEqual(line["top"], [])
        self.assertEqual(len(line["embedding"]), self.facts(model)["embedding_size"])
        self.assertIn("embedding:", self.saccade("classify", CAT, "--model", model)[0])
        message = self.error("classify", CAT, "--model", model, "--logits", status=2)
        self.assertIn("no classifier", message)

    def test_folder_gives_the_same_as_single_files(self):
        names = [f"photos/{i:02}.{'PNG' if i % 2 else 'jpg'}" for i in range(19)]
        for seed, name in enumerate(names):
            self.photo(name, seed)
        self.photo("photos/inner.png/ignored.png")
        (self.folder / "photos/notes.txt").write_text("not a photo")
        (self.folder / "photos/._00.jpg").write_text("macOS metadata")
        lines = self.classify("photos/", "--logits", "--patches", 5)
        self.assertEqual([line["file"] for line in lines], names)
        for index in (0, 15, 18):
            [alone] = self.classify(names[index], "--logits", "--patches", 5)
            self.assertEqual(alone["patches"], lines[index]["patches"])
            self.assertLess(math.dist(alone["logits"], lines[index]["logits"]), 1e-3)

    def test_a_folder_with_no_photos_stands_for_those_below_it(self):
        names = ["pets/cat/2024/a.png", "pets/cat/b.png", "pets/dog/a.png"]
        for name in [*names, "pets/.hidden/a.png", "pets/cat/@eaDir/b.png/thumbnail.jpg"]:
            self.photo(name)
        (self.folder / "pets/labels.txt").write_text("not a photo")
        (self.folder / "pets/cat/loop").symlink_to("..")
        self.assertEqual([line["file"] for line in self.classify("pets")], names)
        (self.folder / "pets/emu").symlink_to("unmounted")
        out, err = self.saccade("classify", "pets", "--model", VIT, "--json", status=1)
        self.assertEqual(len(out.splitlines()), len(names))
        self.assertIn("pets/emu: No such", err)

    def test_large_photos_do_not_pile_up_in_memory(self):
        write_png(self.folder / "large.png", 4000, 3000, [bytes(3 * 4000)] * 3000)
        self.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"

        def peak_megabytes(count):
            process = self.start("classify", "--model", VIT, *["large.png"] * count)
            _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss / 1024

        self.assertLess(peak_megabytes(6), peak_megabytes(1) + 20)  # each photo takes 34

    def test_bad_files_do_not_stop_the_others(self):
        (self.folder / "cut.jpg").write_bytes(CAT.read_bytes()[:9000])
        (self.folder / "text.png").write_text("not a picture")
        (self.folder / "empty").mkdir()
        self.photo("a.png")
        for bad in ("cut.jpg", "text.png", "missing.jpg", "empty"):
            words = ("classify", CAT, bad, "a.png", "--model", VIT, "--json")
            out, err = self.saccade(*words, status=1)
            files = [json.loads(line)["file"] for line in out.splitlines()]
            self.assertEqual(files, [str(CAT), "a.png"])
            total = "saccade: 1 of 3 photos were not classified\n" * (
                bad in ("cut.jpg", "text.png")
            )
            self.assertRegex(err, rf"^saccade: {bad}: .+\n{total}$")

    def test_nothing_is_fetched_for_a_run_that_cannot_succeed(self):
        self.assertIn("HF_HUB_OFFLINE", self.error("classify", CAT))
        for words in (["missing.jpg"], [CAT, "--picture", "no/p.png"], [CAT, "--backend", "none"]):
            self.assertNotIn("HF_HUB_OFFLINE", self.error("classify", *words))

    def test_picture(self):
        facts = self.facts()
        for patches in (2, 5):
            self.classify(CAT, "--patches", patches, "--picture", f"{patches}.png")
        width, height = png_size(self.folder / "2.png")
        self.assertGreaterEqual(max(width // 2, height), 448)
        self.assertAlmostEqual(width / height, 2 * facts["input_width"] / facts["input_height"], 1)
        self.assertEqual(len({path.read_bytes() for path in self.folder.iterdir()}), 2)

    def test_picture_follows_the_checkpoints_saliency(self):
        def picture(*flags):
            words = (CAT, "--selection=center", "--picture=p.png", *flags)
            self.classify(*words, model=MODELS / "smt-linear")
            return (self.folder / "p.png").read_bytes()

        self.assertEqual(picture(), picture("--sigma-surround=3", "--tau=0.1"))
        self.assertNotEqual(picture(), picture("--sigma-surround=8", "--tau=0.3"))

    def test_numbered_pictures(self):
        self.photo("a.png")
        self.classify("a.png", "--picture", "alone.png")
        lines = self.classify(CAT, "a.png", "--picture", "seen.png")
        self.assertEqual([line["picture"] for line in lines], ["seen-1.png", "seen-2.png"])
        second = (self.folder / "seen-2.png").read_bytes()
        self.assertEqual(second, (self.folder / "alone.png").read_bytes())
        for words in (["a.png", "--picture=a.png"], ["seen-2.png", CAT, "--picture=seen.png"]):
            self.assertIn("input", self.error("classify", "--model", VIT, *words, status=2))
        self.assertEqual(second, (self.folder / "seen-2.png").read_bytes())

    def test_names_and_labels_stay_text(self):
        text = 'é 猫 "%s\\ \033[2J\n\x9b\u202e'
        shown = 'é 猫 "%s\\ \\x1b[2J\\x0a\\xc2\\x9b\\xe2\\x80\\xae'
        name = text + os.fsdecode(b"\xff\xed\xa0\x80.png")
        self.photo(name)
        model = shutil.copytree(VIT, self.folder / "model")
        config = json.loads((model / "config.json").read_text())
        config["id2label"] = {index: text + index for index in config["id2label"]}
        (model / "config.json").write_text(json.dumps(config))

        [line] = self.classify(name, model=model)
        self.assertEqual(line["file"], text + "\\xff\\xed\\xa0\\x80.png")
        self.assertEqual(line["top"][0]["label"], f"{text}{line['top'][0]['class']}")
        out, err = self.saccade("classify", name, "x" + name, "--model", model, "--top=1", status=1)
        self.assertEqual((out.count(shown), err.count(shown)), (2, 1))

    def test_progress_on_a_terminal(self):
        shown = self.on_terminal("classify", CAT, CAT, "--model", VIT)
        self.assertRegex(shown, r"\rloading \[.*\rclassifying \[.*0/2")
        self.assertTrue(shown.endswith("\r\033[K"))


if __name__ == "__main__":
    unittest.main()
