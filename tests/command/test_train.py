"""Trains tiny models to tell which half of a noisy square is the bright one."""

import json
import os
import random
import re
import shutil
import signal
import time
import unittest

from support import DIGIT, VIT, CommandTest, png_size, room_for, write_idx, write_png

SIDE = 8
TINY = (
    *("--arch=tdfn", f"--image-size={SIDE}", "--downscale=4", "--region-size=4"),
    *("--fixation-stride=2", "--width=8", "--depth=1", "--heads=1", "--mlp-width=8"),
    *("--train-fixations=2", "--batch-size=16", "--threads=1"),
)
TINY_SMT = (
    *("--arch=smt", f"--image-size={SIDE}", "--patch-size=2", "--patches=8", "--width=16"),
    *("--depth=1", "--heads=2", "--batch-size=16", "--threads=1"),
)
NAMES = ["left", "right", "töp"]
FILES = ["config.json", "metrics.jsonl", "model.safetensors", "training.safetensors"]
LONG = "--epochs=60"  # long enough to interrupt


def samples(count, seed=0):
    noise = random.Random(seed)
    labels = [i % 3 for i in range(count)]
    pictures = [
        bytes(
            noise.randrange(96) + 159 * (x < 4, x >= 4, y < 4)[label]
            for y in range(SIDE)
            for x in range(SIDE)
        )
        for label in labels
    ]
    return pictures, labels


class Training(CommandTest):
    def setUp(self):
        super().setUp()
        write_idx(self.folder / "data", "train", SIDE, *samples(200))

    def train(self, *words, data="data", output="out"):
        [summary] = self.lines("train", data, "-o", output, *TINY, *words)
        return summary

    def weights(self, output="out"):
        return (self.folder / output / "model.safetensors").read_bytes()

    def contents(self):
        return {path.name: path.read_bytes() for path in (self.folder / "out").iterdir()}

    def metrics(self, output="out"):
        lines = (self.folder / output / "metrics.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def write_photos(self, pattern):
        """Gives each photo's path and class name."""
        photos = []
        for index, (picture, label) in enumerate(zip(*samples(90), strict=True)):
            rgb = bytes(level for level in picture for _ in range(3))
            rows = [rgb[3 * SIDE * y :][: 3 * SIDE] for y in range(SIDE)]
            path = self.folder / pattern.format(name=NAMES[label], index=index)
            photos.append((write_png(path, SIDE, SIDE, rows), NAMES[label]))
        return photos


class Data(Training):
    def test_idx(self):
        write_idx(self.folder / "data", "t10k", SIDE, *samples(60, seed=1))
        summary = self.train("--epochs=12", "--validation=.1")
        counts = ("output", "epochs", "steps", "training_samples", "validation_samples")
        self.assertEqual([summary[key] for key in counts], ["out", 12, 12 * 12, 180, 20])
        self.assertEqual(sorted(self.contents()), FILES)
        for key in ("loss", "accuracy"):
            self.assertAlmostEqual(summary[key], self.metrics()[-1][key], places=4)
        [scores] = self.lines("eval", "data", "--model=out", "--fixations=2")
        self.assertEqual((scores["count"], scores["coverage"]), (60, 0.5))
        self.assertGreater(scores["accuracy"], 0.9)

    def test_weights_follow_the_seed_but_not_gzip_or_threads(self):
        write_idx(self.folder / "packed", "train", SIDE, *samples(200), suffix=".gz")
        self.train("--epochs=1")
        self.train("--epochs=1", "--threads=2", data="packed", output="same")
        self.train("--epochs=1", "--seed=1", output="other")
        self.assertEqual(self.weights(), self.weights("same"))
        self.assertNotEqual(self.weights(), self.weights("other"))

    def assert_learns(self, photos):
        self.train("--epochs=25", data="photos")
        lines = self.lines("classify", *[path for path, _ in photos[:3]], "--model=out")
        self.assertEqual([line["top"][0]["label"] for line in lines], NAMES)

    def test_class_folders(self):
        self.assert_learns(self.write_photos("photos/{name}/{index}.png"))

    def test_labels_csv(self):
        photos = self.write_photos("photos/{index}.png")
        table = "file,label\n" + "".join(f"{path.name},{name}\n" for path, name in photos)
        (self.folder / "photos/labels.csv").write_text(table, encoding="utf-8")
        self.assert_learns(photos)

    def test_unusable_data(self):
        self.assertIn("nowhere", self.error("train", "nowhere", "-o", "out"))
        write_idx(self.folder / "tests", "t10k", SIDE, *samples(9))
        self.assertIn("train-images", self.error("train", "tests", "-o", "out"))
        self.write_photos("photos/{name}/{index}.png")
        self.assertIn(".png", self.error("train", "photos", "-o", "out", "--max-pixels=9"))
        self.assertEqual(list(self.folder.glob("out/*")), [])

    def test_an_unreadable_photo_is_named_and_left_out(self):
        self.write_photos("photos/{name}/{index}.png")
        (self.folder / "photos/left/3.png").write_text("not a picture")
        for name, words in {"tdfn": TINY, "smt": TINY_SMT}.items():
            out, err = self.saccade("train", "photos", "-o", name, *words, "--epochs=2", "--json")
            self.assertEqual(json.loads(out)["unreadable"], 1)
            self.assertEqual(len(re.findall(r"left out: .*left/3.png: not a JPEG", err)), 1)


class Settings(Training):
    def test_shape(self):
        self.train("--epochs=1", "--image-size=64", "--channels=3", "--downscale=16", "--classes=5")
        facts = self.facts("out")
        keys = ("input_width", "channels", "overview_size", "classes", "embedding_size", "depth")
        self.assertEqual([facts[key] for key in keys], [64, 3, 4, 5, 8, 1])
        self.lines("classify", DIGIT, "--model=out", "--fixations=1", "--picture=scan.png")
        self.assertEqual(png_size(self.folder / "scan.png")[0], 8 + 2 * (3 * 64 + 8))

    def test_impossible_settings(self):
        for flags, message in [
            (["--downscale=5"], "multiple of downscale"),
            (["--heads=5"], "multiple of heads"),
            (["--region-size=40"], "larger than"),
            (["--image-size=64", "--downscale=1"], "patches across"),
            (["--classes=2"], "3 labels"),
            (["--recipe=policy"], "a model to start from"),
            (["--model=tdfn-mnist", "--width=8"], "cannot become 8"),
            (["--arch=tdfn", f"--model={VIT}"], "is an SMT"),
            (["--arch=smt", "--model=tdfn-mnist"], "is a TDFN"),
            (["--patches=4"], "--patches does not apply to a TDFN"),
            (["--flip"], "flip does not apply to a TDFN"),
            (["--arch=smt", "--downscale=4"], "downscale does not apply to an SMT"),
        ]:
            with self.subTest(flags):
                self.assertIn(message, self.error("train", "data", "-o", "out", *flags, status=2))
        self.assertEqual(list(self.folder.glob("out/*")), [])

    def test_start(self):
        self.train("--epochs=1", output="first")
        self.train("--epochs=1", "--model=first", "--learning-rate=0")
        self.assertEqual(self.weights(), self.weights("first"))

    def test_start_from_the_built_in_model(self):
        write_idx(self.folder / "few", "train", SIDE, *samples(6))
        words = ("train", "few", "-o", "tdfn-mnist", "--model=tdfn-mnist", "--epochs=1")
        [summary] = self.lines(*words)
        self.assertEqual((summary["output"], summary["accuracy"]), ("./tdfn-mnist", None))
        self.assertEqual(self.facts(summary["output"])["classes"], 10)

    def test_a_model_is_never_overwritten(self):
        self.train("--epochs=1")
        before, words = self.contents(), ("train", "data", "-o", "out", *TINY)
        self.assertIn("already holds", self.error(*words))
        self.assertIn("already holds", self.error(*words, "--model=out"))
        self.assertIn("epochs is 1", self.error(*words, "--resume", "--epochs=2", status=2))
        write_idx(self.folder / "data", "train", SIDE, *samples(200, seed=1))
        self.assertIn("other data", self.error(*words, "--resume", status=2))
        self.assertEqual(self.contents(), before)
        (self.folder / "out/training.safetensors").unlink()
        self.assertIn("no run to resume", self.error(*words, "--resume"))
        self.assertEqual(self.weights(), before["model.safetensors"])

    def test_the_start_model_and_the_teacher_are_never_overwritten(self):
        before = {path.name: path.read_bytes() for path in VIT.iterdir()}
        shutil.copytree(VIT, self.folder / "out")
        (self.folder / "link").symlink_to("out")
        taught = [f"--model={VIT}", "--teacher=./out", "--distill=1", "--head=keep"]
        for flags in (["--model=./out"], taught):
            for output in (["link/"], ["data/../out", "--resume"]):
                self.assertIn("already holds", self.error("train", "data", *flags, "-o", *output))
        self.assertEqual(self.contents(), before)

    def test_full_disk(self):
        words = ("train", "data", "-o", "out", *TINY, "--epochs=1", "--resume")
        message = self.error(*words, preexec_fn=room_for(5000))
        self.assertIn("out/training.safetensors: File too large", message)
        self.assertNotIn("epoch", message)
        self.assertEqual(self.names(), ["data"])
        self.saccade(*words)
        before = self.contents()
        self.assertIn("File too large", self.error(*words, preexec_fn=room_for(5000)))
        self.assertEqual(self.contents(), before)

    def test_nan_loss_leaves_a_model_that_classifies(self):
        message = self.error("train", "data", "-o", "out", *TINY, "--learning-rate=1e30")
        self.assertIn("keeps the last good checkpoint", message)
        [line] = self.lines("classify", DIGIT, "--model=out")
        self.assertAlmostEqual(sum(entry["probability"] for entry in line["top"]), 1, places=5)


class Smt(Training):
    def test_from_scratch(self):
        write_idx(self.folder / "data", "t10k", SIDE, *samples(60, seed=1))
        out, _ = self.saccade("train", "data", "-o", "out", *TINY_SMT, "--epochs=4", "--tau=0.2")
        self.assertRegex(out, r"accuracy .* at 8 patches, on 10 held-out")
        self.assertEqual(sorted(self.contents()), sorted([*FILES, "preprocessor_config.json"]))
        own = json.loads(self.contents()["config.json"])["saccade"]
        self.assertEqual((own["patches"], own["saliency"]["tau"]), (8, 0.2))
        [scores] = self.lines("eval", "data", "--model=out")
        self.assertGreater(scores["accuracy"], 0.9)

    def test_the_model_keeps_its_selection(self):
        photo = self.write_photos("photos/{name}/{index}.png")[0][0]
        self.lines("train", "data", "-o", "out", *TINY_SMT, "--steps=1", "--selection=center")
        self.lines("train", "data", "-o", "tuned", "--model=./out", "--steps=1")
        for model in ("--model=./out", "--model=./tuned"):
            default, center, salient = (
                self.lines("classify", photo, model, *flags)[0]["patches"]
                for flags in ([], ["--selection=center"], ["--selection=saliency"])
            )
            self.assertEqual(default, center)
            self.assertNotEqual(default, salient)

    def test_fine_tuning_follows_the_start_model(self):
        photos = self.write_photos("photos/{name}/{index}.png")
        self.lines("train", "photos", "-o", "out", f"--model={VIT}", "--learning-rate=.003")
        lines = self.lines("classify", *[path for path, _ in photos[:3]], "--model=out")
        self.assertEqual([line["top"][0]["label"] for line in lines], NAMES)

    def test_a_multi_label_start_is_saved_with_one_label_a_picture(self):
        config = shutil.copytree(VIT, self.folder / "start") / "config.json"
        kind = {"problem_type": "multi_label_classification"}
        config.write_text(json.dumps(json.loads(config.read_text()) | kind))
        self.lines("train", "data", "-o", "out", "--model=./start", "--steps=1")
        self.assertNotIn("problem_type", json.loads(self.contents()["config.json"]))

    def test_large_photos_do_not_pile_up_in_memory(self):
        write_png(self.folder / "large.png", 4000, 3000, [bytes(3 * 4000)] * 3000)
        (self.folder / "twin.png").symlink_to("large.png")
        rows = "large.png,0\ntwin.png,1\nlarge.png,0\n"
        (self.folder / "labels.csv").write_text("file,label\n" + rows)
        self.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"

        def peak_megabytes(threads):
            words = (*TINY_SMT, "--image-size=160", "--patch-size=16", "--steps=1", "--crop=0.5")
            process = self.start(
                "train", ".", "-o", f"out{threads}", *words, f"--threads={threads}"
            )
            _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss / 1024

        self.assertLess(peak_megabytes(3), peak_megabytes(1) + 25)  # each photo takes 34

    def test_a_plan_makes_nothing(self):
        words = ("train", "data", "-o", "out", "--arch=smt", "--recipe=paper", "--plan")
        [plan] = self.lines(*words)
        self.assertAlmostEqual(plan["backend_bytes"] / (4 * 4 * 85.6e6), 1.1, delta=0.1)
        self.assertRegex(self.saccade(*words)[0], r"^memory +1\d\d\d MiB on the cpu backend")
        self.assertFalse((self.folder / "out").exists())

    def test_killed_at_any_moment(self):
        """An epoch is one step here, so most kills fall within a save."""
        words = (*TINY_SMT, "--batch-size=200", "--epochs=40", "--min-patches=3", "--resume")
        words += ("--dropout=0.1", "--flip", "--crop=0.5")
        self.lines("train", "data", "-o", "alone", *words)
        for attempt in range(8):
            process = self.start("train", "data", "-o", "out", *words)
            next((line for line in process.stderr if line.startswith("epoch")), None)
            time.sleep(attempt * 0.002)
            process.kill()
            process.communicate()
            self.lines("classify", DIGIT, "--model=out")
        self.assertLess(len(self.metrics()), 40)
        self.lines("train", "data", "-o", "out", "--resume", "--threads=2")
        self.assertEqual(self.weights(), self.weights("alone"))


class Progress(Training):
    def test_a_line_for_each_epoch(self):
        out, err = self.saccade("train", "data", "-o", "out", *TINY, "--epochs=5", "--recipe=paper")
        line = r"epoch (\d)/5  (\w+)  loss [\d.]+  accuracy [\d.]+%  ETA \d+:\d\d"
        job, classes, *epochs = err.splitlines()
        self.assertRegex(job, r"^training a new TDFN for \d+ steps on 190 samples, with 10 held")
        self.assertRegex(classes, r"^classes  0 \| 1 ")
        shown = [re.fullmatch(line, text).groups() for text in epochs]
        self.assertEqual(shown, [(str(m["epoch"]), m["phase"]) for m in self.metrics()])
        self.assertEqual((len(shown), shown[0][1], shown[-1][1]), (5, "task", "policy"))
        self.assertRegex(out, r"^model +out\nepochs +5, .*\nloss .*\naccuracy .* 10 held.*\ntime ")

    def test_a_bar_on_a_terminal(self):
        shown = self.on_terminal("train", "data", "-o", "out", *TINY, "--epochs=2")
        self.assertRegex(shown, r"\r\w+ \[[#-]+\] +\d+%  epoch 1/2  loss [\d.]+  ETA \d+:\d\d")
        self.assertRegex(shown, r"\r\033\[Kepoch 2/2 .*\n$")


class Interruptions(Training):
    def stop(self, signal_number, *words, reader_dies=False):
        """Signals a run once it has finished two more epochs. Gives its status and last words."""

        def hear_signals():  # which the children of a background job, or of nohup, do not
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, signal.SIG_DFL)

        process = self.start("train", "data", "-o", "out", *words, preexec_fn=hear_signals)
        for _ in range(2):
            next(line for line in process.stderr if line.startswith("epoch"))
        process.send_signal(signal_number)
        if reader_dies:
            process.stderr.close()
        self.assertEqual(process.stdout.read(), "")
        return process.wait(), "" if reader_dies else process.stderr.read()

    def assert_resumes_exactly(self):
        self.assertLess(len(self.metrics()), 60)
        self.saccade("train", "data", "-o", "out", "--resume")
        self.train(LONG, output="alone")
        self.assertEqual(self.weights(), self.weights("alone"))
        losses = [[line["loss"] for line in self.metrics(name)] for name in ("out", "alone")]
        self.assertEqual(*losses)

    def test_killed(self):
        for _ in range(2):
            self.assertEqual(self.stop(signal.SIGKILL, *TINY, LONG, "--resume")[0], -signal.SIGKILL)
            self.lines("classify", DIGIT, "--model=out")
        self.assert_resumes_exactly()

    def test_ctrl_c_and_termination_save_the_run(self):
        words = (*TINY, LONG)
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            status, message = self.stop(signal_number, *words)
            self.assertEqual(status, 1)
            self.assertRegex(message, r"interrupted after step \d+ of 720, .* in out.* --resume")
            words = ("--resume", "--threads=1")
        self.assertEqual(self.stop(signal.SIGINT, *words, reader_dies=True)[0], 1)
        self.assert_resumes_exactly()


if __name__ == "__main__":
    unittest.main()
