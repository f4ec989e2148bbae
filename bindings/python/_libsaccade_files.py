"""Where libsaccade's binaries are. Outside the package, so the command starts without NumPy."""

import os
import sys

_BINARIES = ".libsaccade.mesonpy.libs"
_DEBIAN_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def _find(name: str, build_folder: str) -> str:
    site = os.path.dirname(os.path.abspath(__file__))
    build = os.environ.get("SACCADE_BUILD_DIR")
    if build:
        places = [os.path.join(os.path.abspath(build), build_folder)]
    else:
        # Some distributions keep Python files under lib and binaries under lib64.
        twin = f"/{sys.platlibdir}/".join(site.rsplit("/lib/", 1))
        places = [os.path.join(folder, _BINARIES) for folder in (site, twin)]
    for place in places:
        if os.path.isfile(path := os.path.join(place, name)):
            return path
    raise ImportError(
        f"{name} is not in {places[0]}. Install libsaccade with pip (not in editable mode), "
        "or set SACCADE_BUILD_DIR to a Meson build folder."
    )


def library_path() -> str:
    return _find("libsaccade.so.0", "lib")


def command_path() -> str:
    return _find("saccade", "src")


def command_environment() -> dict[str, str]:
    """A wheel's own libcurl looks for certificates where Debian keeps them; elsewhere, tell it."""
    environment = dict(os.environ)
    if not environment.get("SSL_CERT_FILE") and not os.path.exists(_DEBIAN_CERTIFICATES):
        import ssl

        if certificates := ssl.get_default_verify_paths().cafile:
            environment["SSL_CERT_FILE"] = certificates
    return environment


def run_command() -> None:
    """Becomes the `saccade` command."""
    os.execve(command_path(), ["saccade", *sys.argv[1:]], command_environment())
