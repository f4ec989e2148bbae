"""Several ranks give what one gives."""

import json
import os
import shutil
import unittest
from pathlib import Path

from launch import ARCHITECTURES, RanksTest, messages, needs_mpi
from mock_hub import MODEL, MockHub
from support import VIT, write_idx
from test_train import FILES, SIDE, TINY, TINY_SMT, samples


def untimed(line):
    return {key: value for key, value in line.items() if key not in ("seconds", "output")}


@needs_mpi
class Training(RanksTest):
    def test_ranks_give_the_weights_of_one(self):
        # Two batches of 48, and a last one of one sample.
        write_idx(self.folder / "data", "train", SIDE, *samples(107))
        run = ("--epochs=2", "--batch-size=48", "--validation=.1")
        for name, shape in ARCHITECTURES.items():
            train = ("train", "data", *shape, *run)
            [alone] = self.lines(*train, "-o", name)
            self.assertEqual(alone["training_samples"], 97)
            for count in (2, 3):
                with self.subTest(name, ranks=count):
                    output = f"{name}-{count}"
                    out, err = self.on_ranks(count, *train, "-o", output, "--json")
                    self.assert_close(output, name)
                    self.assertEqual(
                        [line[:9] for line in err.splitlines()],
                        ["training ", "classes  ", "epoch 1/2", "epoch 2/2"],
                    )
                    shared = untimed(json.loads(out))
                    self.assertAlmostEqual(shared["loss"], alone["loss"], places=4)
                    self.assertEqual(shared | {"loss": 0}, untimed(alone) | {"loss": 0})
                    self.assertLessEqual(set(FILES), set(os.listdir(self.folder / output)))

    def test_a_bad_photo_is_named_and_counted_once(self):
        photos = self.write_photos("photos/{name}/{index}.png")
        for path, _ in photos[:2]:
            path.write_bytes(path.read_bytes()[:40])
        train = ("train", "photos", *TINY_SMT, "--epochs=4", "-o", "out", "--json")
        out, err = self.on_ranks(3, *train)
        self.assertEqual(json.loads(out)["unreadable"], 2)
        self.assertEqual(len(messages(err)), 2, err)
        for path, _ in photos[:2]:
            self.assertRegex(err, rf"saccade: rank \d: left out: .*/{path.name}")

    def test_the_plan_is_for_a_rank_and_printed_once(self):
        plan = ("train", "data", *TINY_SMT, "--plan")
        [alone] = self.lines(*plan)
        self.assertLess(self.line_of(2, *plan)["backend_bytes"], alone["backend_bytes"])


@needs_mpi
class Evaluation(RanksTest):
    def test_ranks_print_the_line_of_one(self):
        write_idx(self.folder / "data", "t10k", SIDE, *samples(61, seed=1))
        cases = {
            "tdfn": [(3, "--threshold=.5"), (3, "--limit=2")],
            "smt": [(2, "--selection=random", "--patches=3")],
        }
        for name, shape in ARCHITECTURES.items():
            self.saccade("train", "data", *shape, "--epochs=3", "-o", name)
            for count, *flags in cases[name]:
                words = ("eval", "data", "--model", name, *flags)
                [alone] = self.lines(*words)
                self.assertEqual(untimed(self.line_of(count, *words)), untimed(alone))

    def test_a_bad_photo_fails_the_job_after_the_scores(self):
        photos = self.write_photos("photos/{name}/{index}.png")
        self.train("--epochs=1", data="photos")
        (self.folder / "photos/left/12.png").write_bytes(photos[0][0].read_bytes()[:40])
        words = ("eval", "photos", "--model=out")
        [alone] = self.lines(*words, status=1)
        out, err = self.on_ranks(2, *words, "--json", status=1)
        self.assertEqual(untimed(json.loads(out)), untimed(alone))
        summary, cause = messages(err)
        self.assertEqual(summary, "saccade: rank 0: photos: 1 of 90 images failed")
        self.assertRegex(cause, r"rank 1: .*left/12\.png")

    def test_ranks_download_each_file_once(self):
        names = ["config.json", "model.safetensors", "preprocessor_config.json"]
        hub = MockHub({name: (VIT / name).read_bytes() for name in names})
        self.addCleanup(hub.close)
        del self.env["HF_HUB_OFFLINE"]
        self.env["HF_ENDPOINT"] = hub.endpoint
        for index in range(4):
            self.photo(f"photos/{index % 2}/{index}.png", seed=index)
        [alone] = self.lines("eval", "photos", "--model", VIT)
        shared = self.line_of(3, "eval", "photos", "--model", MODEL)
        self.assertEqual(untimed(shared), untimed(alone))
        self.assertEqual(sorted(hub.downloads()), names)


@unittest.skipUnless("FAKE_NCCL" in os.environ, "the build has no MPI or no CUDA stand-in")
class OnTheStandIn(RanksTest):
    def setUp(self):
        super().setUp()
        modules = self.folder / "modules"
        modules.mkdir()
        self.nccl = Path(shutil.copy(os.environ["FAKE_NCCL"], modules))
        self.env["LD_LIBRARY_PATH"] = f"{modules}:{self.env.get('LD_LIBRARY_PATH', modules)}"
        self.short = ("--steps=2", "--batch-size=4", "--validation=.02", "--optimizer=adamw")
        self.words = ("train", "data", *TINY_SMT, *self.short, "--warmup=0")
        self.on_gpu = ("--backend", os.environ["STAND_IN"], "--precision=f32")

    def test_each_rank_takes_a_gpu_and_sums_on_its_stream(self):
        self.saccade(*self.words, *self.on_gpu, "-o", "out")
        self.on_ranks(2, *self.words, *self.on_gpu, "-o", "two")
        self.assert_close("two")

    def test_too_few_gpus(self):
        _, err = self.on_ranks(3, *self.words, *self.on_gpu, "-o", "out", status=1)
        [message] = messages(err)
        self.assertRegex(message, "rank 2: .*there is no device 2")

    def test_a_refusal_from_nccl_ends_the_job(self):
        self.env["CUDA_VISIBLE_DEVICES"] = "1"
        _, err = self.on_ranks(2, *self.words, *self.on_gpu, "-o", "out", status=1)
        self.assertIn("rank 1: NCCL: invalid usage", err)

    def test_only_gpus_need_nccl(self):
        self.nccl.write_bytes(b"")
        self.on_ranks(2, "train", "data", *TINY, "--steps=1", "-o", "out")
        _, err = self.on_ranks(2, *self.words, *self.on_gpu, "-o", "two", status=1)
        self.assertIn("needs a build with NCCL", err)

    def test_ranks_cannot_mix_backends(self):
        words = (*self.words, "-o", "out")
        _, err = self.on_two(words, (*words, *self.on_gpu))
        self.assertIn("rank 1: this rank and rank 0 differ in their --backend", err)


if __name__ == "__main__":
    unittest.main()
