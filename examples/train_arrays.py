"""Trains a tiny TDFN on arrays, to tell stripes that its blurred overview cannot tell apart.

usage: python train_arrays.py NEW_FOLDER
"""

import sys

import libsaccade as sc
import numpy as np
from numpy.typing import NDArray


def stripes(count: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.str_]]:
    random = np.random.default_rng(seed)
    labels = random.choice(["across", "down"], count)
    images = random.integers(0, 100, (count, 16, 16), np.uint8)
    images[labels == "across", ::2, :] += 150
    images[labels == "down", :, ::2] += 150
    return images, labels


def main(folder: str) -> None:
    data = stripes(400, seed=0)
    model = sc.train(
        data, folder, image_size=16, width=8, depth=1, heads=2, epochs=8, batch_size=16, augment=0
    )
    images, labels = stripes(200, seed=1)
    for fixations in (0, 1):
        results = model.classify(images, fixations, layout="NHW")
        accuracy = np.mean(labels == [result.label for result in results])
        print(f"fixations: {fixations}, accuracy: {accuracy:.0%}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except sc.Error as error:
        sys.exit(str(error))
