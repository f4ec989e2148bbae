"""Classifies a photo from a quarter of its patches, and draws what the model looked at.

usage: python classify.py MODEL IMAGE PICTURE.png
"""

import sys
from pathlib import Path

import libsaccade as sc


def main(name: str, photo: str, picture: str) -> None:
    with sc.load(name) as model:
        if not isinstance(model, sc.SMT):
            sys.exit(f"{name} chooses fixations, not patches")
        result = model.classify(photo, patches=model.patch_count // 4)
    for prediction in result.top(3):
        print(f"{prediction.probability:6.1%}  {prediction.label}")
    print(f"{result.macs / model.dense_macs:.0%} of the dense model's work")
    Path(picture).write_bytes(result.draw().to_png())


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except sc.Error as error:
        sys.exit(str(error))
