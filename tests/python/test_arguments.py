"""Values that ctypes would wrap round or cut short, and handles that have been closed."""

import inspect

import libsaccade as sc
import numpy as np
import pytest
from common import CAT, TINY, VIT

PIXELS = np.zeros((32, 32, 3), np.uint8)
DATA = np.zeros((4, 16, 16), np.uint8), [0, 1, 0, 1]


def trainer(folder, **options):
    return sc.Trainer(DATA, folder, layout="NHW", **{"threads": 1, **TINY, **options})


def digits():
    return sc.load("tdfn-mnist", threads=1)


def plan(**options):
    return sc.Trainer.plan(DATA, layout="NHW", **TINY, **options)


# Each succeeds with the number beside it, which is all that ctypes would keep of a larger one.
WITH_A_NUMBER = [
    (4, lambda n, _: sc.Image(PIXELS).resize(n, 4)),
    (4, lambda n, _: sc.draw_patches(PIXELS, [0], n)),
    (1, lambda n, _: sc.draw_patches(PIXELS, [n])),
    (16, lambda n, _: sc.draw_acuity(PIXELS, np.ones(4), n)),
    (1, lambda n, _: sc.Selector(threads=1).select(PIXELS, n)),
    (1, lambda n, _: sc.Selector(threads=1).select_map(np.ones((16, 16)), n)),
    (1, lambda n, _: sc.Context(threads=n)),
    (1, lambda n, _: sc.load(VIT).classify(PIXELS, patches=n)),
    (1, lambda n, _: sc.load(VIT).classify(PIXELS, patches=[n])),
    (1, lambda n, _: digits().classify(PIXELS).top(n)),
    (8, lambda n, _: digits().episode(PIXELS).fixate(n, 8)),
    (8, lambda n, _: digits().high_resolution_channel(PIXELS, 8, n)),
    (8, lambda n, _: digits().draw(PIXELS, [[8, n]])),
    (1, lambda n, _: sc.Dataset.from_arrays(*DATA, layout="NHW")[n]),
    (1, lambda n, _: plan(batch_size=n)),
    (0, lambda n, folder: trainer(folder, rank=n).close()),
    (1, lambda n, folder: trainer(folder, ranks=n).close()),
    (1, lambda n, folder: trainer(folder).backward([PIXELS], [n])),
]


@pytest.mark.parametrize(("good", "call"), WITH_A_NUMBER)
def test_a_large_number_does_not_wrap_round(good, call, tmp_path):
    call(good, tmp_path / "good")
    for index, step in enumerate((2**32, -(2**32), 2**64)):
        with pytest.raises((sc.Error, IndexError)):
            call(good + step, tmp_path / str(index))


def test_a_number_beyond_any_float_is_refused(tmp_path):
    with pytest.raises(sc.ArgumentError):
        sc.Image(PIXELS, value_range=(0, 10**400))
    with trainer(tmp_path) as run:
        run.backward()
        for rate in (10**400, 1e300, float("nan"), "0.1"):
            with pytest.raises(sc.ArgumentError):
                run.update(rate)
        run.update(np.float32(0.1))


WITH_A_PATH = [
    lambda tail, _: sc.Image(f"{CAT}{tail}"),
    lambda tail, _: sc.load(f"{VIT}{tail}"),
    lambda tail, _: sc.SMT(f"{VIT}{tail}"),
    lambda tail, _: sc.TDFN(f"tdfn-mnist{tail}"),
    lambda tail, _: sc.Context(backend=f"cpu{tail}"),
    lambda tail, _: sc.Trainer.plan(DATA, layout="NHW", start=f"{VIT}{tail}"),
    lambda tail, folder: trainer(f"{folder}/run{tail}").close(),
    lambda tail, folder: sc.load(VIT).calibrate([PIXELS] * 8, f"{folder}/c{tail}", budget=0.9),
]


@pytest.mark.parametrize("call", WITH_A_PATH)
def test_text_is_not_cut_at_a_nul(call, tmp_path):
    with pytest.raises(sc.Error):
        call("\0x", tmp_path)
    assert not any(tmp_path.iterdir())
    call("", tmp_path)


HANDLES = [
    lambda _: sc.Context(threads=1),
    lambda _: sc.Image(PIXELS),
    lambda _: sc.Saliency(threads=1),
    lambda _: sc.Selector(threads=1),
    lambda _: sc.load(VIT),
    lambda _: digits(),
    lambda _: digits().episode(PIXELS),
    lambda _: sc.Dataset.from_arrays(*DATA, layout="NHW"),
    trainer,
]


@pytest.mark.parametrize("make", HANDLES)
def test_a_closed_handle_says_so(make, tmp_path):
    """Every method that needs only a picture or numbers. A property may answer from memory."""
    handle = make(tmp_path)
    handle.close()
    given = dict.fromkeys(("image", "images", "overview", "region"), PIXELS)
    given |= dict.fromkeys(("x", "y", "count", "width", "height"), 4)
    refusals = []
    for name, member in inspect.getmembers(type(handle)):
        if name.startswith("_") or name == "close":
            continue
        try:
            if isinstance(member, property):
                getattr(handle, name)
            elif inspect.ismethod(method := getattr(handle, name)) and method.__self__ is handle:
                parameters = inspect.signature(method).parameters.values()
                needed = [
                    each.name
                    for each in parameters
                    if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
                ]
                if given.keys() >= set(needed):
                    method(*map(given.get, needed))
        except sc.ArgumentError as error:
            refusals.append(str(error))
    assert any("is closed" in message for message in refusals)
