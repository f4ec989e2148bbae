import ctypes
import os
import re
import signal
import subprocess
import sys
import threading

import libsaccade as sc
import numpy as np
import pytest
from common import CAT, ROOT, VIT, hub_files, python
from libsaccade import _arrays, _episode, _image, _load, _native, _options, _smt, _tdfn, _trainer
from numpy.testing import assert_array_equal

HEADERS = "".join(
    re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)
    for path in (ROOT / "include/saccade").glob("*.h")
    if path.name != "backend.h"
)


def constants(prefix):
    found = re.findall(rf"SACCADE_{prefix}_(\w+) = (\d+)", HEADERS)
    return {name.lower(): int(number) for name, number in found}


def test_every_function_is_bound_as_its_header_declares():
    scalars = {"int32_t": "i", "saccade_status": "i", "int64_t": "l", "size_t": "L", "double": "d"}

    def declared(text):
        is_pointer = re.search(r"\*|saccade_progress|saccade_all_reduce", text)
        return "P" if is_pointer else scalars.get(text.split()[0])

    def bound(kind):
        code = kind and getattr(kind, "_type_", "P")
        return code if code in (None, *scalars.values()) else "P"

    functions = re.findall(r"SACCADE_API ([\w *]+?)saccade_(\w+)\(([^)]*)\);", HEADERS)
    needless = {"image_wrap", "options_parse", "loader_add_sample"}
    needless |= {f"options_get_{kind}" for kind in ("int", "float", "string")}
    assert {name for _, name, _ in functions} - needless == set(_native.SIGNATURES)
    for result, name, arguments in functions:
        if name not in needless:
            types = [result, *([] if arguments == "void" else arguments.split(","))]
            assert [*map(declared, types)] == [*map(bound, _native.SIGNATURES[name])], name


def test_constants_follow_the_headers():
    assert constants("STAGE") == {name: i for i, name in enumerate(sc.STAGES)}
    assert constants("SMT") == {name: i for i, name in enumerate(_smt._PROPERTIES)}
    assert constants("TDFN") == {name: i for i, name in enumerate(_tdfn._PROPERTIES)}
    assert constants("HEAD") == {name: i for i, name in enumerate(_episode.HEADS)}
    assert constants("METRIC") == {name: i for i, name in enumerate(_trainer._METRICS)}
    assert constants("KIND") == {kind.__name__.lower(): i for i, kind in _load._KINDS.items()}
    assert constants("SCOPE") == {name: 1 << i for i, name in enumerate(_options._SCOPE_NAMES)}
    assert constants("FORMAT") == {name: form for name, (form, _) in _arrays._FORMATS.items()}
    assert constants("FILTER") == _image._FILTERS
    statuses = {kind.status for kind in sc.Error.__subclasses__()}
    assert set(constants("ERROR").values()) == statuses | {constants("ERROR")["cancelled"]}
    assert _native.lib.saccade_option_at(0).contents.size == ctypes.sizeof(_native.OptionInfo)


def test_the_manual_names_every_option_and_export():
    manual = (ROOT / "docs/python.md").read_text()
    assert [name for name in (*sc.OPTIONS, *sc.__all__) if name not in manual] == []
    assert sc.OPTIONS["tau"].default == 0.3 and "grid" in sc.OPTIONS["selection"].choices


def test_import_needs_only_numpy_and_starts_no_thread():
    code = """
import numpy, os, sys
modules, threads = set(sys.modules), os.listdir("/proc/self/task")
import libsaccade
assert os.listdir("/proc/self/task") == threads
print(*({name.split(".")[0] for name in set(sys.modules) - modules} - sys.stdlib_module_names))
"""
    assert set(python("-c", code).split()) - {"numpy"} == {"_libsaccade_files", "libsaccade"}


def test_example(model, tmp_path):
    output = python(ROOT / "examples/classify.py", VIT, CAT, tmp_path / "seen.png")
    assert model.classify(CAT, 4).label in output.splitlines()[0]
    assert sc.Image(tmp_path / "seen.png").width == 224


@pytest.fixture
def hub(monkeypatch):
    from mock_hub import MockHub

    hub = MockHub(hub_files())
    monkeypatch.setenv("HF_ENDPOINT", hub.endpoint)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    yield hub
    hub.close()


def test_a_hub_id_is_fetched_once(hub, model, capfd):
    fetched = sc.load("owner/model")
    assert_array_equal(fetched.classify(CAT).logits, model.classify(CAT).logits)
    hub.requests.clear()
    assert sc.fetch("owner/model").samefile(fetched.folder) and hub.requests == []
    with pytest.raises(sc.FileError, match=r"owner/absent.*HTTP 401"):
        sc.load("owner/absent")
    with pytest.raises(sc.ArgumentError, match="not a hub id"):
        sc.fetch("--help")
    assert capfd.readouterr() == ("", "")


def test_a_broken_download_is_never_loaded(hub, monkeypatch):
    for fault in ("cut", "corrupt"):
        hub.faults["model.safetensors"] = fault
        with pytest.raises(sc.FileError, match=r"owner/model.*model\.safetensors"):
            sc.load("owner/model")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(sc.FileError, match="no complete copy"):
        sc.load("owner/model")


def test_training_spares_the_cache(hub):
    snapshot = sc.fetch("owner/model")
    data = np.zeros((2, 8, 8, 3), np.uint8), [0, 1]
    with pytest.raises(sc.FileError, match="Hugging Face's cache"):
        sc.train(data, snapshot, start="owner/model", resume=True)
    assert {path.name: path.read_bytes() for path in snapshot.iterdir()} == hub_files()


def test_a_download_shows_its_progress_on_a_terminal(hub, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    code = "import libsaccade; print(libsaccade.load('owner/model').class_count)"
    assert subprocess.check_output([sys.executable, "-c", code], stderr=terminal) == b"7\n"
    os.close(terminal)
    assert b"downloading" in os.read(screen, 4096)
    os.close(screen)


def test_ctrl_c_stops_a_download(hub):
    def interrupt():
        if hub.stalled.wait(60):
            os.kill(os.getpid(), signal.SIGINT)

    hub.faults["model.safetensors"] = "stall"
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        sc.load("owner/model")
    signal.signal(signal.SIGINT, previous)
    hub.faults.clear()
    assert sc.load("owner/model").class_count == 7


def test_the_command_is_told_of_certificates_away_from_debian(monkeypatch, tmp_path):
    import ssl

    import _libsaccade_files as files

    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    paths = ssl.get_default_verify_paths()._replace(cafile="/elsewhere/cert.pem")
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr(files, "_DEBIAN_CERTIFICATES", str(tmp_path))
    assert "SSL_CERT_FILE" not in files.command_environment()
    monkeypatch.setattr(files, "_DEBIAN_CERTIFICATES", str(tmp_path / "absent"))
    assert files.command_environment()["SSL_CERT_FILE"] == paths.cafile
