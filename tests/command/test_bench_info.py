import json
import shutil
import unittest

from support import CAT, VIT, CommandTest


class Bench(CommandTest):
    def test_generated_picture(self):
        [line] = self.lines("bench", "--model", VIT, "--batch=3", "--patches=4", "--threads=1")
        self.assertEqual((line["batch"], line["patch_count"], line["threads"]), (3, 4, 1))
        self.assertGreater(line["selection_ms"], 0)
        self.assertAlmostEqual(line["images_per_second"] * line["model_ms"], 3000, places=2)
        [one] = self.lines("classify", CAT, "--model", VIT, "--patches", 4)
        self.assertEqual(line["macs"], one["macs"])

    def test_given_images(self):
        words = ("bench", CAT, self.photo("a.png"), "--model", VIT, "--batch=3", "--repeats=2")
        out, _ = self.saccade(*words)
        self.assertRegex(out, r"batch 3, median of 2 .*\n +whole model .* ms.*\n +saliency .* ms")
        (self.folder / "a.png").write_text("not a picture")
        self.assertIn("a.png", self.error(*words))


class Info(CommandTest):
    def test_without_a_model(self):
        [facts] = self.lines("info", "--threads", 3)
        self.assertEqual((facts["backend"], facts["threads"]), ("cpu", 3))
        self.assertEqual(self.saccade("--version")[0], f"saccade {facts['version']}\n")
        self.assertIn(facts["description"], self.saccade("info")[0])
        self.assertNotIn("model", facts)

    def test_with_a_model(self):
        config, facts = json.loads((VIT / "config.json").read_text()), self.facts()
        self.assertEqual(facts["patch_size"], config["patch_size"])
        self.assertEqual(facts["depth"], config["num_hidden_layers"])
        self.assertEqual(facts["heads"], config["num_attention_heads"])
        self.assertEqual(facts["classes"], len(config["id2label"]))
        self.assertRegex(self.saccade("info", "--model", VIT)[0], rf"depth +{facts['depth']}\n")

    def test_limits_on_the_model(self):
        config = shutil.copytree(VIT, self.folder / "deep") / "config.json"
        config.write_text('{"deep": ' + "[" * 99 + "]" * 99 + "," + config.read_text()[1:])
        self.assertRegex(self.error("info", "--model", "deep"), "config.json: .* max_nesting")
        self.saccade("info", "--model", "deep", "--max-nesting", 100)
        words = ("classify", CAT, "--model", "tdfn-mnist", "--max-parameters", 1000)
        self.assertIn("max_parameters (1000)", self.error(*words))

    def test_failures(self):
        self.assertIn("nonesuch", self.error("info", "--backend", "nonesuch"))
        self.assertIn("config.json", self.error("info", "--model", "."))


if __name__ == "__main__":
    unittest.main()
