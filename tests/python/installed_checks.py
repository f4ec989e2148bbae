"""Run by check_install.sh with the Python of a new environment, whose name is the argument."""

import importlib.metadata
import json
import os
import re
import shlex
import ssl
import subprocess
import sys
from pathlib import Path

import libsaccade as sc
from _libsaccade_files import command_path, library_path
from common import CAT, ROOT, VIT, hub_files

HOME = Path(sys.prefix).resolve()


def saccade(*words, **environment):
    command = [HOME / "bin/saccade", *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def check_contents():
    assert Path(sc.__file__).resolve().is_relative_to(HOME)
    installed = {each.name for each in importlib.metadata.distributions()}
    assert installed == {"libsaccade", "numpy"}, installed
    package = importlib.metadata.distribution("libsaccade")
    assert package.version == sc.__version__
    assert re.search(r"Tag: py3-none-\w*linux", package.read_text("WHEEL"))
    names = [file.name for file in package.files]
    assert "py.typed" in names
    assert not [name for name in names if name.endswith((".a", ".pc", ".cmake"))]


def check_answers():
    result = sc.load(VIT).classify(CAT, patches=4)
    done = saccade("classify", CAT, "--model", VIT, "--patches", "4", "--json")
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    assert (answer["top"][0]["label"], answer["patches"]) == (result.label, result.patches.tolist())
    assert result._repr_png_().startswith(b"\x89PNG") and sc.saliency(CAT).max() > 0
    assert saccade("classify", "--no-such-flag").returncode == 2


def check_embedding():
    flags = subprocess.check_output([sys.executable, "-m", "libsaccade"], text=True)
    program = HOME / "classify"
    build = ["cc", ROOT / "examples/classify.c", "-o", program, *shlex.split(flags)]
    subprocess.run(build, check=True)
    lines = subprocess.check_output([program, VIT, CAT, "4"], text=True).splitlines()
    assert lines[0].endswith(sc.load(VIT).classify(CAT, patches=4).label), lines


def check_https():
    """Against a hub on this machine, with a certificate made for the occasion."""
    import mock_hub

    key, certificate = HOME / "key.pem", HOME / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -days 1 -addext"
    request += " subjectAltName=IP:127.0.0.1 -keyout"
    subprocess.run([*request.split(), key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    class SecureServer(mock_hub.Server):
        def get_request(self):
            connection, address = super().get_request()
            return tls.wrap_socket(connection, server_side=True), address

    hub = mock_hub.MockHub(hub_files())
    hub.redirects = False
    for name in ("HF_HUB_OFFLINE", "HF_TOKEN", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE"):
        os.environ.pop(name, None)
    endpoint = f"https://127.0.0.1:{SecureServer(hub).server_port}"
    os.environ.update(HF_ENDPOINT=endpoint, HF_HUB_CACHE=str(HOME / "hub"), no_proxy="*")

    # libcurl gets as far as judging the certificate only once it has read its authorities.
    assert re.search("self.signed", saccade("fetch", mock_hub.MODEL).stderr)
    unreadable = saccade("fetch", mock_hub.MODEL, SSL_CERT_FILE=str(HOME / "absent.pem"))
    assert unreadable.returncode == 1 and not re.search("self.signed", unreadable.stderr)
    os.environ["SSL_CERT_FILE"] = str(certificate)
    assert sc.load(mock_hub.MODEL).class_count == 7


def check_libraries(repaired):
    """A repaired wheel leaves to the system only what every manylinux system has."""
    system = r"lib(c|m|dl|rt|pthread|resolv|z|gcc_s)\.so"
    listing = subprocess.check_output(["ldd", library_path(), command_path()], text=True)
    assert "not found" not in listing, listing
    paths = {Path(path).resolve() for path in re.findall(r"=> (/.*) \(", listing)}
    inside = " ".join(path.name for path in paths if path.is_relative_to(HOME))
    assert "libsaccade" in inside
    if repaired:
        outside = [path for path in paths if not path.is_relative_to(HOME)]
        assert all(re.match(system, path.name) for path in outside), outside
        for name in ("jpeg", "png", "webp", "jansson", "curl"):
            assert f"lib{name}" in inside, name
        loaded = re.findall(
            r"/.*lib(?:jpeg|png|webp|jansson).*", Path("/proc/self/maps").read_text()
        )
        assert loaded and all(Path(path).is_relative_to(HOME) for path in loaded), loaded


check_contents()
check_answers()
check_embedding()
check_https()
check_libraries(repaired=sys.argv[1] == "repaired")
