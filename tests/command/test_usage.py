import os
import re
import unittest

from support import CAT, VIT, CommandTest, room_for

VERBS = ["saliency", "classify", "eval", "calibrate", "train", "bench", "fetch", "info"]


class Usage(CommandTest):
    def test_version(self):
        self.assertRegex(self.saccade("--version")[0], r"^saccade \d+\.\d+\.\d+\n$")

    def test_help(self):
        overview, _ = self.saccade("--help")
        for verb in VERBS:
            self.assertRegex(overview, rf"\n  {verb} +\w")
            page, err = self.saccade(verb, "--help")
            self.assertEqual(err, "")
            self.assertEqual(page, self.saccade("help", verb)[0])
            self.assertRegex(page, re.compile("USAGE.*FLAGS.*EXAMPLES.*EXIT STATUS", re.S))
            self.assertLessEqual(max(map(len, (overview + page).splitlines())), 80)

    def test_flags_come_from_the_librarys_options(self):
        page, _ = self.saccade("classify", "-h")
        self.assertRegex(page, r"--sigma-surround X .*default: 8\)")
        self.assertIn("--selection saliency|random|center|grid (default: saliency)", page)
        self.assertRegex(page, r"\(TDFN\)\n  --fixations N \(0 to 64\)\n")
        self.assertEqual(page.count("--seed N"), 1)
        self.assertNotIn("--split", page)
        self.assertNotIn("--patches", self.saccade("saliency", "-h")[0])

    def test_mistakes_are_found_before_any_model_is_needed(self):
        for words, message in [
            ([], "a verb is needed"),
            (["clasify"], "did you mean 'classify'"),
            (["--verison"], "did you mean '--version'"),
            (["classify"], "needs an image"),
            (["classify", CAT, "--pacthes", 4], "did you mean '--patches'"),
            (["classify", CAT, "--sigma_center=1"], "did you mean '--sigma-center'"),
            (["classify", CAT, "-top", 1], "did you mean '--top'"),
            (["classify", CAT, "--top"], "--top needs a value"),
            (["classify", CAT, "--model", "--json"], "--model needs a value"),
            (["classify", CAT, "--top", 0], "--top must be"),
            (["classify", CAT, "--top", "3x"], "--top must be"),
            (["classify", CAT, "--patches", 0], "--patches"),
            (["classify", CAT, "--tau", -1], "--tau"),
            (["classify", CAT, "--tau", "nan"], "--tau"),
            (["classify", CAT, "--order", 3], "even"),
            (["classify", CAT, "--selection", "best"], "saliency|random"),
            (["classify", CAT, "--json=yes"], "takes no value"),
            (["classify", CAT, "--picture", "out.jpg"], ".png"),
            (["saliency", CAT], "-o OUT"),
            (["saliency", CAT, "-o", "map.jpg"], ".png or .npy"),
            (["saliency", CAT, "-o", "map.png", "--stage", "last"], "luminance|contrast"),
            (["saliency", CAT, CAT, "-o", "map.png"], "unexpected operand"),
            (["eval", ".", "--limit", -5], "--limit"),
            (["eval", CAT.parent, "--policy", "best"], "learned|sampled|random"),
            (["classify", CAT, "--fixations", 4], "--fixations is for a TDFN"),
            (["classify", CAT, "--fixations", 4, "--threshold", 0.9], "cannot go with"),
            (["bench", "--fixations", 4, "--max-fixations", 8], "cannot go with"),
            (["fetch", "tdfn-mnist"], "built in"),
            (["train", "-o", "out"], "needs a folder"),
            (["train", "data", "--arch", "tdfn"], "-o DIR"),
            (["train", "data", "-o", "out", "--arch", "smt", "--crop", 0], "--crop"),
            (["train", "data", "-o", "out", "--arch", "cnn"], "not 'cnn'"),
            (["train", "data", "-o", "out", "--start", "a"], "no flag '--start'"),
            (["train", "data", "-o", "out", "--split", "test"], "no flag '--split'"),
            (["train", "data", "-o", "out", "--resume=1"], "takes no value"),
            (["train", "data", "-o", "out", "--channels", 2], "1 or 3"),
            (["bench", "--batch", 10**30], "--batch"),
            (["info", "extra"], "unexpected operand"),
        ]:
            with self.subTest(words):
                self.assertIn(message, self.error(*words, status=2))
        self.assertEqual(self.names(), [])

    def test_forms_of_flags(self):
        self.photo("--odd.png")
        out, _ = self.saccade("classify", "--top=1", "--model", VIT, "--", "--odd.png")
        self.assertRegex(out, r"^--odd.png: .*\n.*%.*\n$")

    def test_failed_write_to_standard_output(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        with open("/dev/full", "w") as full:
            for cause, settings in {
                "No space left": {"stdout": full},
                "Broken pipe": {"stdout": writer},
                "Bad file descriptor": {"preexec_fn": lambda: os.close(1)},
            }.items():
                for words in (["--help"], ["info"], ["classify", CAT, "--model", VIT, "--json"]):
                    message = self.error(*words, **settings)
                    self.assertRegex(message, f"^saccade: .* standard output: {cause}.*\n$")

    def test_full_disk_keeps_an_old_picture_or_calibration(self):
        photos = [self.photo(f"{seed}.png", seed) for seed in range(8)]
        for name, words in {
            "seen.png": ("classify", photos[0], "--model", VIT, "--picture"),
            "fit.json": ("calibrate", *photos, "--model", VIT, "--budget=0.8", "-o"),
        }.items():
            self.saccade(*words, name)
            before = (self.folder / name).read_bytes(), self.names()
            _, message = self.saccade(*words, name, status=1, preexec_fn=room_for(50))
            self.assertIn(f"{name}: File too large", message)
            self.assertEqual(((self.folder / name).read_bytes(), self.names()), before)


if __name__ == "__main__":
    unittest.main()
