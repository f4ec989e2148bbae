import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import libsaccade as sc
import numpy as np
import pytest
from common import CAT, PHOTOS, VIT, check_import_order
from libsaccade._native import lib
from numpy.testing import assert_array_equal


def work(model, selector, photo):
    return model.classify(photo, 5), selector.scores(photo), sc.saliency(photo, threads=2)


def assert_same_work(outcomes, expected):
    for (result, *arrays), (wanted, *wanted_arrays) in zip(outcomes, expected, strict=True):
        assert_array_equal(result.logits, wanted.logits)
        for ours, theirs in zip(arrays, wanted_arrays, strict=True):
            assert_array_equal(ours, theirs)


def test_four_threads_share_a_model_and_a_selector(model):
    selector = sc.Selector(patch_size=4)
    expected = [work(model, selector, photo) for photo in PHOTOS] * 100
    with ThreadPoolExecutor(4) as pool:
        assert_same_work(pool.map(lambda each: work(model, selector, each), PHOTOS * 100), expected)


def test_each_thread_gets_its_own_error(tmp_path):
    def fail(number):
        with pytest.raises(sc.FileError, match=f"/{number}.png"):
            sc.Image(tmp_path / f"{number}.png")

    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(fail, range(1000)))) == 1000


def test_the_gil_is_released_and_close_waits_for_the_call(model, monkeypatch):
    image = np.broadcast_to(np.uint8(90), (6000, 6000, 3))
    expected, classify = model.classify(image).logits, lib.saccade_smt_classify
    entering, events = threading.Event(), []

    def watched(*arguments):
        entering.set()
        status = classify(*arguments)
        events.append("returned")
        return status

    monkeypatch.setattr(lib, "saccade_smt_classify", watched)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so this thread runs only if the other gives up the GIL
    try:
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(model.classify, image)
            entering.wait()
            model.close()
            events.append("closed")
    finally:
        sys.setswitchinterval(interval)
    assert events == ["closed", "returned"]
    assert_array_equal(call.result().logits, expected)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers(method, monkeypatch, tmp_path):
    monkeypatch.chdir(VIT.parent)
    model, selector = sc.load(VIT.name, threads=2, tau=5), sc.Selector(patch_size=4, tau=0.1)
    monkeypatch.chdir(tmp_path)
    expected = [work(model, selector, photo) for photo in PHOTOS]
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert_same_work(pool.map(work, [model] * 4, [selector] * 4, PHOTOS, timeout=60), expected)
        with pytest.raises(sc.FileError, match=r"absent\.png"):
            pool.submit(model.classify, "absent.png").result(60)


def test_a_spawned_worker_loads_once_and_a_forked_one_never(tmp_path):
    model = sc.load(shutil.copytree(VIT, tmp_path / "model"))
    expected = model.classify(CAT).top()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(model.classify, CAT).result(60).top() == expected
        shutil.rmtree(model.folder)
        assert pool.submit(model.classify, CAT).result(60).top() == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(model.classify, CAT).result(60).top() == expected


def test_closing_a_copy_leaves_the_original(model):
    pickle.loads(pickle.dumps(model)).close()
    assert model.classify(CAT).logits.size == 7


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_fork_while_another_thread_is_working(model):
    selector, stop = sc.Selector(patch_size=4), threading.Event()
    expected = work(model, selector, CAT)

    def keep_busy():
        while not stop.is_set():
            work(model, selector, CAT)

    def child():
        signal.alarm(60)
        assert_same_work([work(model, selector, CAT)], [expected])

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            for _ in range(10):
                process = multiprocessing.get_context("fork").Process(target=child)
                process.start()
                process.join()
                assert process.exitcode == 0
        finally:
            stop.set()
        busy.result()


@pytest.fixture
def ctrl_c(capfd):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *_: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, previous)
    assert capfd.readouterr().err == ""


def test_ctrl_c_stops_a_batch_inside_the_library(model, ctrl_c, monkeypatch):
    classify, statuses = lib.saccade_smt_classify, []

    def interrupted(*arguments):
        ctrl_c()
        statuses.append(classify(*arguments))
        return statuses[-1]

    monkeypatch.setattr(model, "dense_macs", 17_600_000_000)  # as slow as ViT-B
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as caught:
        patch.setattr(lib, "saccade_smt_classify", interrupted)
        model.classify(np.broadcast_to(np.uint8(9), (1000, 250, 250, 3)))
    assert statuses == [7] and caught.value.__context__ is None
    assert model.classify(CAT).logits.size == 7


def test_ctrl_c_stops_a_load(ctrl_c, monkeypatch):
    statuses = []

    def interrupted(*arguments):
        ctrl_c()
        time.sleep(0.5)  # the tiny model would load before the signal is handled
        statuses.append(lib.saccade_smt_load(*arguments))
        return statuses[-1]

    monkeypatch.setattr(sc.SMT, "_load", staticmethod(interrupted))
    with pytest.raises(KeyboardInterrupt):
        sc.load(VIT)
    assert statuses == [7]


def test_ctrl_c_is_never_lost_in_a_loop_of_short_calls(model, rgb, ctrl_c):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for attempt in range(300):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 1e-3 + 7e-6 * attempt)
                for _ in range(20000):
                    model.classify(rgb, 1)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_import_order_with_numpy():
    check_import_order("numpy")
