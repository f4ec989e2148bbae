import io
import json
import math
import os
import pickle
import re
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import libsaccade as sc
import numpy as np
import PIL.Image
import pytest
from common import ROOT, TINY, python
from numpy.testing import assert_array_equal

RUN = {**TINY, "epochs": 2, "batch_size": 8, "validation": 0.2, "threads": 2}
IMAGES = np.random.default_rng(0).integers(0, 256, (40, 12, 10), np.uint8)
DATA = IMAGES, np.arange(40) % 3


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([7, 0, 7], ["7", "0", "7"]),
        (np.array([[2], [1], [0]], np.uint8), ["2", "1", "0"]),
        (np.array([-1.0, 1.0, 2.0**40]), ["-1", "1", str(2**40)]),
        (["oak", "猫", "oak"], ["oak", "猫", "oak"]),
        (np.array([b"a", b"b", b"a"]), ["a", "b", "a"]),
        (np.array(["a", 3, "b"], object), ["a", "3", "b"]),
    ],
)
def test_forms_of_labels(labels, expected):
    assert sc.Dataset.from_arrays(IMAGES[:3], labels).labels == expected


def test_arrays_are_copied_in_any_layout_and_pickle():
    rgb = np.stack([IMAGES[:5], IMAGES[5:10], IMAGES[10:15]], -1)
    for images, keywords, expected in (
        (IMAGES[:5].copy(), {}, np.stack([IMAGES[:5]] * 3, -1)),
        (rgb.copy()[::-1], {"channels": "bgr"}, rgb[::-1, ..., ::-1]),
        (rgb.transpose(0, 3, 1, 2) / 255, {"value_range": (0, 1)}, rgb),
    ):
        data = sc.Dataset.from_arrays(images, list("abcde"), **keywords)
        images[:] = 0
        for each in (data, pickle.loads(pickle.dumps(data))):
            assert_array_equal([np.asarray(image) for image in each.images], expected)
            assert each[4][1] == "e" and "from arrays, 5 images" in repr(each)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "LA", "1"])
def test_a_list_of_pillow_images_has_the_pixels_that_classify_sees(mode):
    pictures = [PIL.Image.fromarray(np.dstack(IMAGES[i : i + 3])).convert(mode) for i in (0, 3)]
    data = sc.Dataset.from_arrays(pictures, [0, 1])
    for kept, picture in zip(data.images, pictures, strict=True):
        assert_array_equal(kept.to_array(), sc.Image(picture).to_array())


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (IMAGES[:3], [1, 2], "2 labels for 3 images"),
        (IMAGES[:3], np.eye(3), "argmax"),
        (IMAGES[:2], [0.5, 1], "not 0.5"),
        (IMAGES[:2], ["a", math.nan], "not nan"),
        (IMAGES[:2], ["a", "b\0"], "NUL"),
        ([IMAGES[0], IMAGES[1, 1:]], [0, 1], "one size"),
        (IMAGES[:0], [], "at least one"),
        (IMAGES.reshape(40, -1), DATA[1], "N x H x W"),
        (IMAGES / 255, DATA[1], "value_range"),
    ],
)
def test_bad_arrays(images, labels, message):
    with pytest.raises(sc.ArgumentError, match=message):
        sc.Dataset.from_arrays(images, labels)


def test_training_reports_its_metrics_and_gives_the_model(tmp_path, capfd):
    heard = []
    model = sc.train(DATA, tmp_path, progress=heard.append, **RUN)
    assert (model.labels, model.width, model.threads) == (("0", "1", "2"), 8, 2)
    assert_array_equal(
        model.classify(IMAGES[0]).logits, sc.load(tmp_path).classify(IMAGES[0]).logits
    )
    assert [(each.step, each.epoch) for each in heard] == [(i, i // 4) for i in range(1, 9)]
    last, line = heard[-1], json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[-1])
    assert (last.steps, last.epochs, last.training_samples, last.validation_samples) == (
        8,
        2,
        32,
        8,
    )
    assert line == pytest.approx({name: getattr(last, name) for name in line}, rel=1e-4)
    assert math.isnan(heard[0].accuracy) and last.seconds_left == 0
    assert capfd.readouterr() == ("", "")
    with pytest.raises(sc.FileError, match="already holds"):
        sc.train(DATA, tmp_path, **RUN)
    tuned = sc.train(DATA, tmp_path / "tuned", start=model, epochs=1)
    assert tuned.width == 8 and weights(tmp_path / "tuned") != weights(tmp_path)


def test_a_path_to_start_from_is_always_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sc.train(DATA, "tdfn-mnist", **RUN)
    assert sc.train(DATA, "tuned", start=Path("tdfn-mnist"), epochs=1).width == 8


def test_a_folder_of_idx_files_gives_its_training_pair(tmp_path):
    for name, array in (("images-idx3", IMAGES), ("labels-idx1", DATA[1].astype(np.uint8))):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / f"train-{name}-ubyte").write_bytes(header + array.tobytes())
    sc.train(tmp_path, tmp_path / "files", **RUN)
    sc.train((IMAGES / 255, DATA[1]), tmp_path / "arrays", value_range=(0, 1), **RUN)
    assert weights(tmp_path / "files") == weights(tmp_path / "arrays")


def test_ctrl_c_saves_and_resuming_changes_nothing(tmp_path):
    def interrupt(metrics):
        if metrics.step == 3:
            os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as kept:  # as a notebook keeps the traceback
        sc.train(DATA, tmp_path / "broken", progress=interrupt, **RUN)
    signal.signal(signal.SIGINT, previous)
    heard = []
    sc.train(DATA, tmp_path / "broken", resume=True, progress=heard.append)
    sc.train(DATA, tmp_path / "whole", **RUN)
    assert heard[0].step == 4 and kept.value.__context__ is None
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_a_trainer_stops_and_goes_on(tmp_path):
    with sc.Trainer(DATA, tmp_path, **RUN) as trainer:
        assert trainer.metrics.step == 0 and "epoch 1/2  0%" in repr(trainer)
        with pytest.raises(sc.FileError, match="another run"):
            sc.Trainer(DATA, tmp_path, resume=True)
        with pytest.raises(ZeroDivisionError):
            trainer.run(lambda metrics: 1 / (metrics.step - 2))
        assert trainer.metrics.step == 2
        with pytest.raises(sc.ArgumentError, match="already running"):
            trainer.run(lambda _: trainer.run())
        model = trainer.run()
    assert trainer.metrics.step == 8 and model.classify(IMAGES[0]).logits.size == 3


def test_failures(tmp_path):
    def lose_the_folder(_):
        shutil.rmtree(tmp_path / "lost")
        raise KeyboardInterrupt

    with pytest.raises(sc.FileError, match="lost"):
        sc.train(DATA, tmp_path / "lost", progress=lose_the_folder, **RUN)
    with pytest.raises(sc.NumericError, match="last good checkpoint") as kept:
        sc.train(DATA, tmp_path / "wild", learning_rate=1e30, **RUN)
    sc.Trainer(DATA, tmp_path / "wild", resume=True).close()
    del kept
    with pytest.raises(sc.OptionError, match="epochs"):
        sc.train(DATA, tmp_path / "typo", epoch=1)
    assert not (tmp_path / "typo").exists()


def test_a_terminal_shows_a_line_with_an_eta_and_erases_it(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    sc.train(DATA, tmp_path, **RUN)
    assert re.search(r"\repoch 1/2  12%  ETA \d+:\d\d  loss \d", screen.getvalue())
    assert re.search(r"\r +\r\Z", screen.getvalue()) and "\n" not in screen.getvalue()


def test_example(tmp_path):
    output = python(ROOT / "examples/train_arrays.py", tmp_path)
    blurred, sharp = map(int, re.findall(r"(\d+)%", output))
    assert blurred < 70 and sharp >= 95


SMT = {"arch": "smt", "image_size": 8, "patch_size": 2, "patches": 6, "width": 16, "depth": 1}


def test_an_smt_is_trained_and_fine_tuned(tmp_path):
    model = sc.train(DATA, tmp_path / "new", epochs=1, flip=True, tau=0.1, **SMT)
    assert isinstance(model, sc.SMT) and len(model.classify(IMAGES[0]).patches) == 6
    tuned = sc.train(DATA, tmp_path / "tuned", start=model, patches=3, distill=1, steps=2)
    assert isinstance(tuned, sc.SMT) and len(tuned.classify(IMAGES[0]).patches) == 3
    with pytest.raises(sc.OptionError, match="'patches' does not apply to a TDFN"):
        sc.train(DATA, tmp_path / "tdfn", patches=3, **RUN)
    assert not (tmp_path / "tdfn").exists()
    small, large = (sc.Trainer.plan(DATA, arch="smt", size=size)[0] for size in ("tiny", "base"))
    assert 5 * small < 16 * 85e6 < large


@pytest.mark.parametrize("shape", [TINY, SMT, {**SMT, "crop": 0.3, "flip": True}])
def test_photos_that_shrink_as_they_are_read_teach_what_whole_ones_do(tmp_path, shape):
    paths = [
        tmp_path / f"data/{index // 4}/{index}.{('jpg', 'png')[index % 2]}" for index in range(8)
    ]
    for path, pixels in zip(paths, IMAGES, strict=False):
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(pixels).resize((90, 60)).save(path)
    whole = np.stack([PIL.Image.open(path) for path in paths]), np.arange(8) // 4
    sc.train(tmp_path / "data", tmp_path / "files", steps=3, **shape)
    sc.train(whole, tmp_path / "arrays", steps=3, **shape)
    assert weights(tmp_path / "files") == weights(tmp_path / "arrays")


def test_an_unreadable_photo_is_a_warning(tmp_path):
    for index in range(12):
        (tmp_path / f"data/{index % 2}").mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(IMAGES[index]).save(tmp_path / f"data/{index % 2}/{index}.png")
    (tmp_path / "data/1/5.png").write_text("not a picture")
    with sc.Trainer(tmp_path / "data", tmp_path / "run", epochs=2, **SMT) as trainer:
        with pytest.warns(UserWarning, match="left out: .*1/5.png") as heard:
            trainer.run()
        assert len(heard) == len(trainer.unreadable) == 1


def test_names_cannot_act_on_a_terminal(tmp_path):
    name = os.fsdecode(b"\xff\033[2J\n\xe2\x80\xae\xc3\xa9.png")
    shown = re.escape("\\xff\\x1b[2J\\x0a\\xe2\\x80\\xaeé.png")
    for index in range(4):
        (tmp_path / f"data/{index % 2}").mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(IMAGES[index]).save(tmp_path / f"data/{index % 2}/{index}.png")
    (tmp_path / "data/1" / name).write_text("not a picture")
    for fail in (lambda: sc.Image(tmp_path / "data/1" / name), lambda: sc.load(name)):
        with pytest.raises(sc.Error, match=shown):
            fail()
    with pytest.warns(UserWarning, match=shown):
        sc.train(tmp_path / "data", tmp_path / "run", steps=1, **TINY)


def test_labels_do_not_depend_on_the_locale(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    labels = ["été", "猫"]
    program = f"""
import sys, numpy, libsaccade as sc
data = sc.Dataset.from_arrays(numpy.eye(8, dtype="uint8").reshape(2, 4, 8), {labels!a})
with sc.Trainer(data, sys.argv[1], steps=1, **{TINY}) as trainer:
    found = data.labels, trainer.labels, list(trainer.run().labels)
print(sys.getfilesystemencoding(), ascii(found), data.match({labels[::-1]!a}))
"""
    assert python("-c", program, tmp_path) == f"ascii {(labels,) * 3!a} [1 0]\n"


@pytest.mark.parametrize("shape", [TINY, SMT])
def test_a_loop_of_ones_own(tmp_path, shape):
    with sc.Trainer(DATA, tmp_path, steps=30, augment=0 if shape is TINY else None, **shape) as run:
        assert run.labels == ["0", "1", "2"]
        losses = []
        for _ in range(30):
            losses.append(run.backward(IMAGES[:6], DATA[1][:6]))
            gradient = run.gradient
            sizes = [np.square(gradient[place]).sum() for place in run.parameters.values()]
            assert sum(sizes) == pytest.approx(np.square(gradient).sum(), rel=1e-4)
            run.update(0.01)
        assert losses[-1] < 0.7 * losses[0] and run.metrics.step == 30
        with pytest.raises(sc.ArgumentError, match="6 integers"):
            run.backward(IMAGES[:6], ["a"] * 6)
        run.save()
    assert np.isfinite(gradient).all()  # which has kept its memory
    assert sc.load(tmp_path).class_count == 3


def test_ranks_share_a_run(tmp_path):
    barrier, arrays = threading.Barrier(2, timeout=60), {}

    def take_part(rank):
        def all_reduce(values):
            arrays[rank] = values.copy()
            barrier.wait()
            values[:] = arrays[0] + arrays[1]
            barrier.wait()

        return sc.train(DATA, tmp_path / "two", all_reduce=all_reduce, rank=rank, ranks=2, **SMT)

    with ThreadPoolExecutor(2) as pool:
        models = [*pool.map(take_part, range(2)), sc.train(DATA, tmp_path / "one", **SMT)]
    logits = [model.classify(IMAGES[0]).logits for model in models]
    assert_array_equal(logits[0], logits[1])
    np.testing.assert_allclose(logits[0], logits[2], atol=1e-4)
    with pytest.raises(ZeroDivisionError) as failure:
        sc.train(DATA, tmp_path / "failed", all_reduce=lambda _: 1 / 0, ranks=2, **SMT)
    assert failure.traceback[-1].name == "<lambda>" and not failure.traceback[-1].locals
