import os
import subprocess

import libsaccade as sc
import numpy as np
import pytest
from _libsaccade_files import command_path
from common import CAT
from numpy.testing import assert_allclose, assert_array_equal


def test_map_equals_the_commands(tmp_path):
    output = tmp_path / "map.npy"
    flags = ["--tau", "0.1", "--order", "4", "--sigma-surround", "5"]
    subprocess.run([command_path(), "saliency", CAT, "-o", output, *flags], check=True)
    ours = sc.saliency(CAT, tau=0.1, order=np.int64(4), sigma_surround=5)
    assert ours.dtype == np.float32
    assert_array_equal(ours, np.load(output))
    assert not np.allclose(ours, sc.saliency(CAT))


def test_stages(rgb):
    with sc.Saliency() as chain:
        stages = chain.stages(rgb)
    assert tuple(stages) == sc.STAGES
    assert_allclose(stages["eccentricity"], np.hypot(stages["cosine"], stages["sine"]), atol=1e-6)
    curvature = np.abs(stages["laplace"] ** 2 - stages["eccentricity"] ** 2)
    assert_allclose(stages["map"], curvature, atol=1e-5 * curvature.max())
    assert_array_equal(sc.saliency(rgb, stage="contrast"), stages["contrast"])


def test_repeated_calls_keep_their_threads_and_chain(monkeypatch):
    sc.saliency(CAT, tau=0.3, threads=3)
    threads = set(os.listdir("/proc/self/task"))
    sc.saliency(CAT, tau=0.2, threads=3)
    monkeypatch.setattr(sc.Saliency, "__init__", None)
    first, second = (sc.saliency(CAT, tau=0.3, threads=3) for _ in range(2))
    assert set(os.listdir("/proc/self/task")) == threads
    assert not np.shares_memory(first, second)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"tao": 1}, "did you mean 'tau'"),
        ({"patches": 4}, "'patches' does not apply to saliency"),
        ({"tau": -1}, "tau must be from"),
        ({"tau": float("nan")}, "tau must be from"),
        ({"tau": "0.3"}, "tau must be a number"),
        ({"tau": [0.3]}, "tau cannot be"),
        ({"order": 2.0}, "whole number"),
        ({"threads": True}, "threads cannot be"),
        ({"threads": 2**64 + 1}, "threads must be from"),
        ({"stage": "edges"}, "stage must be one of"),
    ],
)
def test_bad_keywords(rgb, keywords, message):
    sc.saliency(rgb, order=2), sc.saliency(rgb, threads=1)  # equal values must not share a cache
    with pytest.raises(sc.ArgumentError, match=message):
        sc.saliency(rgb, **keywords)


def test_selector_ranks_the_sums_of_the_map(rgb):
    selector, values = sc.Selector(patch_size=8, tau=0.2), sc.saliency(rgb, tau=0.2)
    sums = values[:40, :56].reshape(5, 8, 7, 8).sum(axis=(1, 3))
    best = np.argsort(-sums.ravel())[:6]
    assert_allclose(selector.scores(rgb), sums, rtol=1e-4)
    assert_allclose(selector.score_map(values), sums, rtol=1e-4)
    assert_array_equal(selector.select(rgb, 6), best)
    for same in (values, values.astype(float), np.asfortranarray(values)):
        assert_array_equal(selector.select_map(same, 6), best)


def test_selector_batches(rgb):
    selector, batch = sc.Selector(patch_size=8), np.stack([rgb, rgb[::-1], rgb[:, ::-1]])
    expected = [selector.select(image, 4) for image in batch]
    planar = batch.transpose(0, 3, 1, 2) / 255
    assert_array_equal(selector.select(batch, 4), expected)
    assert_array_equal(selector.select(list(batch), 4), expected)
    assert_array_equal(selector.select(planar, 4, value_range=(0, 1)), expected)
    assert_array_equal(selector.select_map([sc.saliency(each) for each in batch], 4), expected)
    assert selector.select(batch[..., 0], 4, layout="NHW").shape == (3, 4)
    assert selector.select([], 4).shape == (0, 4)
    assert selector.scores(batch).shape == (3, 5, 7)


def test_selector_baselines_and_refusals(rgb):
    assert sc.Selector(patch_size=8, selection="center").select(rgb, 1).tolist() == [17]
    draws = [sc.Selector(selection="random", seed=seed).select(CAT, 9) for seed in (1, 1, 2)]
    assert draws[0].tolist() == draws[1].tolist() != draws[2].tolist()
    for count in (0, -1, 7, 2**32 + 1, 1.5):
        with pytest.raises(sc.ArgumentError):
            sc.Selector().select(rgb, count)
    with pytest.raises(sc.NumericError):
        sc.Selector().select_map(np.full((32, 32), np.inf), 1)
    with pytest.raises(sc.OptionError, match="'tau' does not apply"):
        sc.Selector().select(rgb, 1, tau=0.1)


def test_contexts(rgb):
    with sc.Context(threads=3, isa="portable") as context:
        assert (context.threads, context.backend) == (3, "cpu")
        assert "portable" in context.description
        selector = sc.Selector(context=context)
        with pytest.raises(sc.OptionError, match="pass threads to the Context"):
            sc.Selector(context=context, threads=1)
    assert_array_equal(selector.select(rgb, 2), sc.Selector().select(rgb, 2))
    with pytest.raises(sc.BackendError, match="absent"):
        sc.Context(backend="absent")


def test_drawing(rgb):
    drawn = np.asarray(sc.draw_patches(rgb, [1]))
    assert_array_equal(drawn[4:12, 20:28], rgb[4:12, 20:28])
    assert drawn[20:, :].mean() < 0.7 * rgb[20:, :].mean()
    spot = np.zeros((45, 61))
    spot[10:20, 30:40] = 1
    heat = np.asarray(sc.draw_heat_map(rgb, np.asfortranarray(spot)))
    assert heat[10:20, 30:40].mean() > 2 * heat[25:].mean()
    with pytest.raises(sc.ArgumentError, match="shape"):
        sc.draw_heat_map(rgb, spot.T)
