"""A TDFN's accuracy by fixation count and by threshold, as Markdown tables.

usage: tdfn_tables.py MODEL DATA [--best-fixed N]
"""

import argparse

import numpy as np
from ours import sc


def score(model, pictures, classes, **options):
    results = model.classify(pictures, layout="NHWC", **options)
    right = classes == [result.class_index for result in results]
    return 100 * right.mean(), np.mean([len(result.fixations) for result in results])


def read(model, folder, split, limit=None):
    data = sc.Dataset(folder, split=split)
    count = min(len(data), limit or len(data))
    pictures = [model.prepare(data[i][0]).to_array()[..., : model.channels] for i in range(count)]
    return np.stack(pictures), data.match(model.labels)[:count]


def pair_at(model, picture, x, y):
    left, top, size = x - model.region_size // 2, y - model.region_size // 2, model.region_size
    region = sc.Image(picture[top : top + size, left : left + size], layout="HWC")
    return model.high_resolution_channel(region, x, y)


def overview_pair(model, picture):
    return model.low_resolution_channel(sc.Image(picture, layout="HWC"))


def best_fixed_sequence(model, pictures, classes, length):
    """Adds, one at a time, the position that most raises the right class's mean probability."""
    places = np.arange(model.grid_size) * model.fixation_stride + model.region_size // 2
    pairs = {(x, y): [pair_at(model, p, x, y) for p in pictures] for x in places for y in places}
    overviews = [overview_pair(model, picture) for picture in pictures]

    def worth(sequence):
        memories = zip(overviews, *(pairs[place] for place in sequence), strict=True)
        answers = np.stack([model.classifier(model.hybrid_encoder(m)) for m in memories])
        return answers[np.arange(len(classes)), classes].mean()

    sequence = []
    for _ in range(length):
        others = [place for place in pairs if place not in sequence]
        sequence.append(max(others, key=lambda place: worth([*sequence, place])))
    return sequence


def score_sequence(model, pictures, classes, sequence):
    right = 0
    for picture, wanted in zip(pictures, classes, strict=True):
        memory = [overview_pair(model, picture), *(pair_at(model, picture, *at) for at in sequence)]
        right += model.classifier(model.hybrid_encoder(memory)).argmax() == wanted
    return 100 * right / len(classes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--counts", type=int, nargs="*", default=[0, 2, 4, 8, 12, 16])
    thresholds = [0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.96, 0.97, 0.98, 0.99]
    parser.add_argument("--thresholds", type=float, nargs="*", default=thresholds)
    parser.add_argument(
        "--best-fixed", type=int, help="search 400 training pictures for a sequence"
    )
    arguments = parser.parse_args()
    model = sc.load(arguments.model)
    test = read(model, arguments.data, "test")

    print("| Fixations | Random | Learned |\n|---|---|---|")
    for count in arguments.counts:
        row = [score(model, *test, fixations=count, policy=p)[0] for p in ("random", "learned")]
        print(f"| {count} | {row[0]:.2f} | {row[1]:.2f} |", flush=True)
    print("\n| Threshold | Mean fixations | Accuracy |\n|---|---|---|")
    for threshold in arguments.thresholds:
        accuracy, fixations = score(model, *test, threshold=threshold)
        print(f"| {threshold} | {fixations:.2f} | {accuracy:.2f} |", flush=True)
    if arguments.best_fixed:
        train = read(model, arguments.data, "train", 400)
        sequence = best_fixed_sequence(model, *train, arguments.best_fixed)
        accuracy = score_sequence(model, *test, sequence)
        print(f"\nBest fixed sequence {np.array(sequence).tolist()}: {accuracy:.2f}")


if __name__ == "__main__":
    main()
