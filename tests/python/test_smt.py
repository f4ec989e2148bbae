import gc
import io
import json
import pickle
import shutil
import weakref

import libsaccade as sc
import numpy as np
import PIL.Image
import pytest
from common import CAT, MODELS, PHOTOS, VIT
from libsaccade import _result
from libsaccade._native import lib
from numpy.testing import assert_allclose, assert_array_equal


@pytest.mark.parametrize("name", ["hf-vit", "hf-dinov2", "smt-linear"])
def test_answers_equal_transformers(name):
    cases = json.loads((MODELS / name / "expected.json").read_text())
    photos = [MODELS / "photos" / case["photo"] for case in cases]
    results = sc.load(MODELS / name).classify(photos, [case["patches"] for case in cases])
    for case, result in zip(cases, results, strict=True):
        assert_allclose(result.logits, case["logits"], atol=1e-3)
        assert_allclose(result.embedding, case["embedding"], atol=1e-3)
        assert result.patches.tolist() == case["patches"]


def test_limits_are_keywords(tmp_path):
    config = shutil.copytree(VIT, tmp_path / "deep") / "config.json"
    config.write_text('{"deep": ' + "[" * 99 + "]" * 99 + "," + config.read_text()[1:])
    with pytest.raises(sc.LimitError, match=r"config\.json: .* max_nesting"):
        sc.load(config.parent)
    assert sc.load(config.parent, max_nesting=100).labels == sc.load(VIT).labels
    with pytest.raises(sc.LimitError, match="max_parameters"):
        sc.load("tdfn-mnist", max_parameters=1000)
    digits = (np.zeros((4, 8, 8), np.uint8), [0, 1, 0, 1])
    with pytest.raises(sc.LimitError, match="max_parameters"):
        sc.train(digits, tmp_path / "run", max_parameters=1000)


def test_files_give_the_answers_of_their_whole_pictures():
    model = sc.load(MODELS / "hf-dinov2", threads=3)
    sources = [CAT, str(CAT), CAT.read_bytes(), np.asarray(sc.Image(CAT)), *PHOTOS]
    sources += [CAT, *PHOTOS] * 60  # more than are queued at once
    expected = model.classify([sc.Image(source) for source in sources], 5)
    for result, whole in zip(model.classify(sources, 5), expected, strict=True):
        assert_array_equal(result.embedding, whole.embedding)
    assert_array_equal(model.classify(CAT, 5).embedding, expected[0].embedding)


def test_the_first_bad_file_is_the_one_named(model):
    with pytest.raises(sc.Error, match=r"image 1: .*missing\.jpg"):
        model.classify([CAT, "missing.jpg", "nul\0.jpg", b""])
    with pytest.raises(sc.Error, match=r"image 1: .*NUL"):
        model.classify([CAT, "nul\0.jpg", "missing.jpg"])
    with pytest.raises(sc.Error, match=r"image 1: .*max_pixels"):
        model.classify([PHOTOS[1], CAT], max_pixels=100000)


def test_properties_and_labels(model):
    assert (model.input_width, model.input_height, model.patch_size) == (32, 32, 8)
    assert (model.patch_count, model.default_patches, model.class_count) == (16, 16, 7)
    assert (model.embedding_size, model.depth, model.heads) == (30, 2, 3)
    assert (model.threads, model.backend, model.labels[3]) == (2, "cpu", "猫")
    result = model.classify(CAT, patches=4)
    order = np.argsort(-result.logits)
    assert result.top(99) == [(i, model.labels[i], result.probabilities[i]) for i in order]
    assert (result.class_index, result.label, result.probability) == result.top(2)[0]
    assert 0 < result.macs < model.classify(CAT).macs <= model.dense_macs
    assert result.label in repr(result)


def test_a_model_without_a_classifier():
    result = sc.load(MODELS / "hf-dinov2").classify(CAT)
    assert result.logits.size == 0 and "embedding of 20" in repr(pickle.loads(pickle.dumps(result)))
    with pytest.raises(sc.UnsupportedError, match="embedding"):
        _ = result.label


def test_saliency_settings_come_from_the_checkpoint_unless_given():
    for given, used in (({}, 0.1), ({"tau": 900}, 900)):
        model = sc.load(MODELS / "smt-linear", **given)
        selector = sc.Selector(patch_size=4, sigma_surround=3, tau=used)
        assert_array_equal(model.classify(CAT).patches, selector.select(model.prepare(CAT), 8))
        for chain in (model.saliency(), pickle.loads(pickle.dumps(model.saliency()))):
            assert_array_equal(chain(CAT), sc.saliency(CAT, sigma_surround=3, tau=used))


def test_every_kind_of_input_agrees(model):
    array = np.asarray(sc.Image(CAT))
    expected = model.classify(str(CAT), patches=5).logits
    mixed = (CAT, CAT.read_bytes(), PIL.Image.open(CAT), array, sc.Image(CAT))
    results = model.classify(mixed, 5) + model.classify(np.stack([array, array]), 5)
    assert len(results) == 7 and model.classify([]) == []
    for result in results:
        assert_allclose(result.logits, expected, atol=1e-5)


def test_forms_of_patches(model, rgb):
    for count in (3, np.int64(3), np.array(3)):
        assert model.classify(rgb, count).patches.size == 3
    for own in ([3, 1], (3, 1), range(3, 0, -2), np.array([3, 0, 1], np.uint8)[::2], [[3, 1]]):
        assert model.classify(rgb, own).patches.tolist() == [3, 1]
    assert [r.patches.tolist() for r in model.classify([rgb] * 2, [3, 1])] == [[3, 1]] * 2
    assert [r.patches.tolist() for r in model.classify([rgb] * 2, np.array([[3], [1]]))] == [
        [3],
        [1],
    ]
    assert sorted(model.classify(rgb, 4, selection="center").patches) == [5, 6, 9, 10]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"patches": 0}, "patches must be from 1"),
        ({"patches": 17}, "from 1 to 16"),
        ({"patches": 0.25}, "whole number"),
        ({"patches": True}, "patches cannot be"),
        ({"patches": []}, "from 1 to 16"),
        ({"patches": [1, 1]}, "listed twice"),
        ({"patches": [2**32]}, "out of range"),
        ({"patches": [1.5]}, "whole numbers"),
        ({"patches": np.ones(16, bool)}, "flatnonzero"),
        ({"patches": [[1], [2]]}, "2 lists of patches for 1"),
        ({"patches": [1], "seed": 3}, "'seed' does not apply"),
        ({"tau": 0.1}, "'tau' does not apply to classify"),
        ({"selection": "best"}, "selection must be"),
    ],
)
def test_bad_calls(model, rgb, keywords, message):
    with pytest.raises(sc.ArgumentError, match=message):
        model.classify(rgb, **keywords)


def test_a_list_longer_than_max_batch_goes_in_parts(model, rgb):
    narrow = sc.load(VIT, max_batch=2)
    for batch in ([rgb] * 5, np.stack([rgb] * 5)):
        logits = [result.logits for result in narrow.classify(batch)]
        np.testing.assert_array_equal(logits, [model.classify(rgb).logits] * 5)
        assert len(sc.Selector(max_batch=2).select(batch, 1)) == 5


def test_a_long_batch_goes_in_parts(model, rgb):
    lists, steps = [[i % 13] for i in range(1100)], []
    results = model.classify([rgb] * 1100, lists, progress=lambda *step: steps.append(step))
    assert [result.patches.tolist() for result in results] == lists
    assert steps == sorted(set(steps)) and steps[-1] == (1100, 1100)
    lists[1050] = [99]
    with pytest.raises(sc.ArgumentError, match="image 1050: patch 99"):
        model.classify([rgb] * 1100, lists)
    with pytest.raises(sc.FormatError, match="image 1: "):
        model.classify([rgb, b"not an image"])


def test_load_failures_and_progress(tmp_path):
    with pytest.raises(sc.FileError, match=r"config\.json"):
        sc.load(tmp_path)
    with pytest.raises(sc.FileError, match="no such folder"):
        sc.load(str(tmp_path / "absent"))
    with pytest.raises(sc.OptionError, match="'patches' does not apply to load"):
        sc.load("owner/model", patches=4)
    steps = []
    sc.load(VIT, progress=lambda *step: steps.append(step))
    assert steps[-1][0] == steps[-1][1] > 0
    with pytest.raises(ZeroDivisionError):
        sc.load(VIT, progress=lambda *_: 1 / 0)


@pytest.mark.parametrize("size", [(32, 32), (451, 300)])
def test_a_result_draws_the_pixels_of_its_call(model, size):
    array = np.array(sc.Image(CAT).resize(*size))
    result = model.classify(array, 4)
    expected = sc.draw_patches(model.prepare(array).resize(224, 224), result.patches, 56)
    caller = weakref.ref(array)
    array[:] = 0
    del array
    model.close()
    assert caller() is None
    for each in (result, pickle.loads(pickle.dumps(result))):
        assert_array_equal(PIL.Image.open(io.BytesIO(each._repr_png_())), expected)


def test_a_batch_draws_without_resizing_again(model, monkeypatch):
    photos = PHOTOS * 10  # more than the library takes at once
    seen = model.prepare(photos[-1]).resize(224, 224)
    monkeypatch.setattr(lib, "saccade_smt_prepare", None)
    result = model.classify(photos, 4)[-1]
    assert_array_equal(result.draw(), sc.draw_patches(seen, result.patches, 56))


def test_old_results_let_go_of_their_pictures(model, rgb, monkeypatch):
    monkeypatch.setattr(_result, "_SMALL_INPUT", 0)  # as for an input of 224 x 224
    results = [model.classify(rgb, [0]) for _ in range(300)] + model.classify([rgb] * 17, [0])
    kept = [np.ptp(np.asarray(results[i].draw())[200]) > 0 for i in (0, 299, 300)]
    assert kept == [False, True, False]


def test_results_pickle_and_outlive_everything(model):
    results = model.classify(PHOTOS, 5)
    logits, copies = results[1].logits, pickle.loads(pickle.dumps(results))
    for result, copy in zip(results, pickle.loads(pickle.dumps(copies)), strict=True):
        assert (copy.top(7), copy.macs) == (result.top(7), result.macs)
        assert_array_equal(copy.embedding, result.embedding)
        assert_array_equal(copy.patches, result.patches)
    del results, result
    model.classify(PHOTOS[::-1], 2)
    assert_array_equal(logits, copies[1].logits)


def test_weights_are_freed_without_the_collector(rgb):
    gc.disable()
    try:
        with sc.load(VIT) as model:
            closed = weakref.ref(model._open())
            model.classify([rgb] * 2, progress=lambda *_: None)
        dropped = weakref.ref(sc.load(VIT)._open())
        assert closed() is None and dropped() is None
    finally:
        gc.enable()
    with pytest.raises(sc.ArgumentError, match="this SMT is closed"):
        model.classify(rgb)
