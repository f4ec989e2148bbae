#!/bin/sh
# Runs pytest with the first Python that has what the tests need. The one on PATH may be a version
# manager's, which does not see the distribution's packages.
for python in ${SACCADE_TEST_PYTHON:-/usr/bin/python3 python3}; do
    if "$python" -c 'import numpy, PIL, pytest' 2>/dev/null; then
        exec "$python" -m pytest -q -p no:cacheprovider "$@"
    fi
done
echo 'No Python has NumPy, Pillow and pytest. On Debian or Ubuntu:' \
    'sudo apt-get install python3-numpy python3-pil python3-pytest' >&2
exit 1
