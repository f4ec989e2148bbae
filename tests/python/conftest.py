import libsaccade as sc
import numpy as np
import pytest
from common import CAT, VIT


@pytest.fixture(autouse=True)
def away_from_the_real_hub(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_TOKEN", raising=False)


@pytest.fixture
def model():
    return sc.load(VIT, threads=2)


@pytest.fixture
def rgb():
    return np.array(sc.Image(CAT).resize(61, 45))
