"""Names stay text in what every verb prints and saves. Run it through locale/with-locales.sh."""

import json
import locale
import os
import re
import shutil
import unittest

from support import VIT, CommandTest

LABEL = 'é 猫 "%s\\ \033[2J\n\x9b\u202e\u200f'
NAME = LABEL + os.fsdecode(b"\xff")
SHOWN = 'é 猫 "%s\\ \\x1b[2J\\x0a\\xc2\\x9b\\xe2\\x80\\xae\\xe2\\x80\\x8f\\xff'
TRAIN = ("--model", VIT, "--steps=1", "--threads=1", "--learning-rate=0.25")


class Text(CommandTest):
    def test_every_verb(self):
        model = shutil.copytree(VIT, self.folder / f"model{NAME}")
        for seed in range(8):
            self.photo(f"data{NAME}/{'kite' if seed else 'oak'}/{NAME}{seed}.png", seed)
        data, kites = f"data{NAME}", f"data{NAME}/kite"
        photo = f"{kites}/{NAME}1.png"
        (self.folder / kites / f"{NAME}.png").write_text("not a picture")
        runs = [
            (0, "saliency", photo, "-o", f"{NAME}.npy"),
            (1, "classify", kites, "--model", model, "--picture", f"{NAME}.png"),
            (1, "eval", data, "--model", model),
            (1, "calibrate", kites, photo, "--model", model, "--budget=0.75", "-o", NAME),
            (0, "train", data, "-o", f"run{NAME}", "--resume", *TRAIN),
            (0, "bench", "--model", model, "--repeats=1"),
            (0, "info", "--model", model),
            (1, "info", "--model", f"./gone{NAME}"),
            (2, "fetch", NAME),
            (2, "classify", photo, f"--{NAME}"),
            (2, "classify", photo, f"--precision={NAME}"),
            (2, NAME),
        ]
        for status, *words in runs:
            with self.subTest(words[0]):
                both = "".join(self.saccade(*words, status=status))
                self.assertIn(SHOWN, both)
                self.assertTrue(both.replace("\n", "").isprintable(), both)
                out, _ = self.saccade(*words, "--json", status=status)
                self.assertTrue(out.isascii() and out.replace("\n", "").isprintable(), out)
                for line in out.splitlines():
                    self.assertIsInstance(json.loads(line), dict)

    def test_saved_labels(self):
        for label in (LABEL, "oak"):
            self.photo(f"data/{label}/a.png")
        self.saccade("train", "data", "-o", "run", *TRAIN)
        text = (self.folder / "run/config.json").read_text(encoding="ascii")
        self.assertEqual(json.loads(text)["id2label"], {"0": "oak", "1": LABEL})

    def test_a_pipe_in_a_folder_is_not_waited_for(self):
        self.photo("photos/b.png")
        os.mkfifo(self.folder / "photos/a.png")
        out, err = self.saccade("classify", "photos", "--model", VIT, status=1)
        self.assertIn("b.png", out)
        self.assertIn("a.png: not a regular file", err)

    def test_the_locale_changes_nothing(self):
        for seed, name in enumerate(["KITE/Z.JFIF", "KITE/a.png", "CAFÉ_AU_LAIT/b.png"]):
            self.photo(f"data/{name}", seed)

        # With LOCPATH set, glibc leaks a few bytes when libcurl's p11-kit is loaded.
        self.env["ASAN_OPTIONS"] += ":detect_leaks=0"

        def outcome(name):
            self.env.update(LC_ALL=name, LOCPATH=os.environ["LOCPATH"])
            words = ("--model", VIT, "--patches=4", "--tau=0.25")
            out = self.saccade("classify", "data/KITE", *words)[0]
            out += self.saccade("eval", "data", *words, "--json")[0]
            self.saccade("train", "data", "-o", name, *TRAIN)
            saved = [self.folder / name / file for file in ("config.json", "model.safetensors")]
            untimed = re.sub(r'[\d.]+ ms|"seconds": [^}]+', "", out)
            return untimed, [path.read_bytes() for path in saved]

        self.addCleanup(locale.setlocale, locale.LC_NUMERIC, "C")
        locale.setlocale(locale.LC_NUMERIC, "tr_TR")  # which fails unless it was built
        self.assertEqual(outcome("tr_TR"), outcome("C"))


if __name__ == "__main__":
    unittest.main()
