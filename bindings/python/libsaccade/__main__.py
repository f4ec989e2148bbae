"""Prints the flags that compile and link a C or C++ program against this package's library.

cc app.c $(python -m libsaccade)
"""

import shlex
import sys
from pathlib import Path

from _libsaccade_files import library_path


def main() -> None:
    if sys.argv[1:]:
        sys.exit(__doc__)
    headers, library = Path(__file__).resolve().parent / "include", Path(library_path())
    if not headers.is_dir():
        sys.exit(f"{headers} is missing: only a package that pip installed has the headers")
    print(shlex.join([f"-I{headers}", str(library), f"-Wl,-rpath,{library.parent}"]))


if __name__ == "__main__":
    main()
