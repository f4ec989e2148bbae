import copy
import gc
import multiprocessing
import pickle
import shutil
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import libsaccade as sc
import numpy as np
import pytest
from common import CAT, ROOT, TINY, VIT
from numpy.testing import assert_allclose, assert_array_equal

DIGIT = ROOT / "examples/digit.png"


@pytest.fixture
def tdfn():
    return sc.load("tdfn-mnist", threads=2)


@pytest.fixture
def digits():
    return np.random.default_rng(0).integers(0, 256, (6, 32, 32), np.uint8)


def assert_same(result, expected):
    assert_array_equal(result.fixations, expected.fixations)
    assert_allclose(result.logits, expected.logits, atol=1e-4)


def test_the_checkpoint_says_which_kind_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(VIT, "tdfn-mnist")
    shutil.copytree(ROOT / "lib/tdfn/mnist", "saved")
    kinds = [type(sc.load(name)) for name in ("tdfn-mnist", "./tdfn-mnist", "saved")]
    assert kinds == [sc.TDFN, sc.SMT, sc.TDFN]
    with pytest.raises(sc.OptionError, match="'tau' does not apply"):
        sc.load("tdfn-mnist", tau=1)


def test_properties_and_stopping(tdfn):
    assert (tdfn.image_size, tdfn.channels, tdfn.overview_size, tdfn.region_size) == (32, 1, 4, 8)
    assert tdfn.labels == tuple("0123456789") and tdfn.folder == "tdfn-mnist"
    result = tdfn.classify(DIGIT, fixations=3)
    assert result.fixations.shape == (3, 2) and result.patches.size == 0
    assert result.label == str(result.logits.argmax()) and "3 fixations" in repr(result)
    assert tdfn.classify(DIGIT, threshold=0).fixations.shape == (0, 2)
    assert len(tdfn.classify(CAT, threshold=1, max_fixations=1).fixations) == 1
    paths = [tdfn.classify(DIGIT, 6, policy="random", seed=seed).fixations for seed in (1, 1, 2)]
    assert paths[0].tolist() == paths[1].tolist() != paths[2].tolist()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"fixations": 2, "threshold": 0.5}, "cannot go with threshold"),
        ({"fixations": 65}, "0 to 64"),
        ({"fixations": True}, "fixations cannot be"),
        ({"threshold": True}, "threshold cannot be"),
        ({"patches": 3}, "'patches' does not apply"),
    ],
)
def test_bad_calls(tdfn, keywords, message):
    with pytest.raises(sc.ArgumentError, match=message):
        tdfn.classify(DIGIT, **keywords)


def test_every_form_of_batch_agrees(tdfn, digits):
    expected = [tdfn.classify(digit, 2) for digit in digits]
    for results in (
        tdfn.classify(digits, 2),
        tdfn.classify(list(digits), 2),
        tdfn.classify(digits[::-1], 2)[::-1],
        tdfn.classify(digits[:, None] / 255, 2, value_range=(0, 1)),
        tdfn.classify(np.stack([digits] * 3, -1), 2),
    ):
        for result, wanted in zip(results, expected, strict=True):
            assert_same(result, wanted)
    assert tdfn.classify(digits[:0]) == tdfn.classify([]) == []
    with pytest.raises(sc.ArgumentError, match='layout="CHW" or layout="NHW"'):
        tdfn.classify(digits[:3])


def test_a_long_array_goes_in_parts(tdfn, digits):
    batch, steps = np.tile(digits, (180, 1, 1)).astype(np.float32), []
    results = tdfn.classify(batch, 0, value_range=(0, 255), progress=lambda *at: steps.append(at))
    assert steps == [(1024, 1080), (1080, 1080)]
    assert_same(results[1079], tdfn.classify(digits[5], 0))
    assert results[1079].draw().to_png() == tdfn.draw(digits[5], []).to_png()
    batch[1050, 3, 2] = np.nan
    with pytest.raises(sc.NumericError, match=r"image 1050: pixel \(2, 3\)"):
        tdfn.classify(batch, 0, value_range=(0, 255))


def test_a_result_draws_after_its_image_and_model_are_gone(digits):
    gc.disable()
    try:
        with sc.load("tdfn-mnist") as tdfn:
            weights, result = weakref.ref(tdfn._open()), tdfn.classify(digits, 2)[4]
            expected = tdfn.draw(digits[4], result.fixations).to_png()
            with pytest.raises(sc.OptionError, match="rows of whole x and y"):
                tdfn.draw(digits[4], [4, 4])
        digits[:] = 0
        assert result._repr_png_() == expected
        pickled = pickle.dumps(result)
        del result
        assert weights() is None and len(pickled) < 4000
    finally:
        gc.enable()
    assert pickle.loads(pickled)._repr_png_() == expected


def test_an_episode_retraces_classify(tdfn, digits):
    expected, episode = tdfn.classify(digits[0], 3), tdfn.episode(fixations=3)
    tdfn.close()
    assert episode.done and "not begun" in repr(episode)
    with pytest.raises(sc.ArgumentError, match="not begun"):
        _ = episode.probabilities
    episode.begin(digits[0])
    first, before = episode.result, episode.probabilities
    while not episode.done:
        chances = episode.fixation_map
        row, column = np.unravel_index(chances.argmax(), chances.shape)
        x, y = episode.propose()
        assert (x, y) == (column * tdfn.fixation_stride + 4, row * tdfn.fixation_stride + 4)
        episode.fixate(x, y)
        assert episode.fixation_map[row, column] == 0
    assert_same(episode.result, expected)
    assert_array_equal(episode.fixations, expected.fixations)
    assert_array_equal(first.probabilities, before)
    grey = np.asarray(episode.reconstruct())[..., 0]
    assert_allclose(grey, 255 * episode.reconstruction.clip(0, 1), atol=0.501)
    assert first._repr_png_() is None
    with pytest.raises(sc.ArgumentError, match=r"model\.draw"):
        first.draw()
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.copy(episode)


def test_regions_on_demand_and_the_parts_give_the_same(tdfn, digits):
    image, path = digits[0], [(5, 20), (28, 4)]
    overview = ((image.reshape(4, 8, 4, 8).sum((1, 3)) + 32) // 64).astype(np.uint8)
    whole, camera = tdfn.episode(image), tdfn.episode(overview=overview)
    memory = [tdfn.low_resolution_channel(overview)]
    for x, y in path:
        region = image[y - 4 : y + 4, x - 4 : x + 4]
        whole.fixate(x, y)
        camera.fixate(x, y, region / 255, value_range=(0, 1))
        memory.append(tdfn.high_resolution_channel(region, x, y))
    assert_same(camera.result, whole.result)
    pair = tdfn.hybrid_encoder(memory)
    assert_allclose(tdfn.classifier(pair), whole.probabilities, atol=1e-5)
    assert_allclose(tdfn.reconstructor(pair), whole.reconstruction, atol=1e-4)
    assert tdfn.generator(pair).shape == whole.fixation_map.shape == (tdfn.grid_size,) * 2
    for call, message in (
        (lambda: camera.fixate(8, 8), "needs its region"),
        (lambda: whole.fixate(0, 8), "leaves the picture"),
        (lambda: whole.fixate(8.5, 8), "whole number"),
        (lambda: whole.begin(image, overview=overview), "either"),
        (lambda: tdfn.hybrid_encoder(pair), "work memory is N x 2 x"),
        (lambda: tdfn.classifier(pair[0]), "a pair is 2 x"),
    ):
        with pytest.raises(sc.ArgumentError, match=message):
            call()


def test_a_large_colour_model_keeps_only_recent_inputs(tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (17, 80, 80, 3), np.uint8)
    shape = {**TINY, "image_size": 80, "channels": 3, "downscale": 40}
    tdfn = sc.train((images, np.arange(17) % 2), tmp_path, epochs=1, **shape)
    assert tdfn.episode(images[0]).reconstruction.shape == (80, 80, 3)
    result = tdfn.classify(images[:2], 1)[1]
    assert result._repr_png_() == tdfn.draw(images[1], result.fixations).to_png()
    assert tdfn.classify(images, 1)[1]._repr_png_() is None


def test_threads_share_a_model_and_take_turns_at_an_episode(tdfn, digits):
    expected, episode = tdfn.classify(digits, 2) * 10, tdfn.episode(digits[0])
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda digit: tdfn.classify(digit, 2), [*digits] * 10)
        list(pool.map(lambda x: episode.fixate(x, 4), range(4, 28)))
    for result, wanted in zip(results, expected, strict=True):
        assert_same(result, wanted)
    assert sorted(episode.fixations[:, 0]) == list(range(4, 28))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers(tdfn, digits, method):
    expected = tdfn.classify(digits[0])
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        result = pool.submit(tdfn.classify, digits[0]).result(60)
    assert_same(result, expected)
    assert result.draw().to_png() == expected.draw().to_png()


def test_a_part_that_overflows_says_so():
    model = sc.load("tdfn-mnist")
    pair = np.resize([3e38, -3e38, 3e38], (2, model.width))
    for part, tokens in ((model.hybrid_encoder, [pair]), (model.generator, pair)):
        with pytest.raises(sc.NumericError, match="overflowed"):
            part(tokens)


def test_grey_with_alpha_is_not_taken_for_a_batch():
    model, pixels = sc.load("tdfn-mnist"), np.zeros((5, 28, 2), np.uint8)
    with pytest.raises(sc.ArgumentError, match="grey with alpha"):
        model.classify(pixels)
    assert len(model.classify(pixels, 0, layout="NHW")) == 5
