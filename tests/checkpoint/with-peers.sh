#!/bin/sh
# Runs a script in the Python that has torch, transformers and timm, or reports a skipped test.
if [ -z "${SACCADE_PEER_PYTHON:-}" ]; then
    echo "skipped: set SACCADE_PEER_PYTHON to a Python with torch, transformers, timm and Pillow"
    exit 77
fi
exec "$SACCADE_PEER_PYTHON" "$@"
