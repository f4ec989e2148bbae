"""The package with PyTorch. It uses unittest, since the peers' Python need not have pytest."""

import copy
import unittest

import libsaccade as sc
import torch
from common import CAT, VIT, check_import_order
from numpy.testing import assert_allclose, assert_array_equal


class Selected(torch.utils.data.Dataset):
    def __init__(self, images):
        self.images, self.selector = images, sc.Selector(threads=2)

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        return self.selector.select(self.images[index], 5)


class TorchTest(unittest.TestCase):
    def setUp(self):
        self.rgb = sc.Image(CAT).to_array()
        self.planar = torch.tensor(self.rgb).permute(2, 0, 1).contiguous()
        self.batch = torch.stack([self.planar, self.planar.flip(1), self.planar.flip(2)])

    def test_import_order(self):
        check_import_order("torch")

    def test_tensors_are_borrowed(self):
        image = sc.Image(self.planar[:, 7::2, 3:])
        self.planar.bitwise_not_()
        assert_array_equal(image, ~self.rgb[7::2, 3:])

    def test_floats(self):
        floats = (self.planar / 255).requires_grad_()
        assert_array_equal(sc.Image(floats, value_range=(0, 1)), self.rgb)
        with self.assertRaisesRegex(sc.ArgumentError, "value_range"):
            sc.Image(floats)
        with self.assertRaisesRegex(sc.ArgumentError, "float32"):
            sc.Image(floats.bfloat16(), value_range=(0, 1))

    def test_batches_maps_and_patch_lists(self):
        model, selector = sc.load(VIT), sc.Selector()
        lists = torch.tensor([[0, 5], [7, 1], [2, 3]])
        for batch in (self.batch, self.batch.contiguous(memory_format=torch.channels_last)):
            for image, own, result in zip(batch, lists, model.classify(batch, lists), strict=True):
                expected = model.classify(image.permute(1, 2, 0).numpy(), own.tolist())
                assert_allclose(result.logits, expected.logits, atol=1e-5)
        assert_array_equal(model.classify(self.batch, list(lists))[1].patches, [7, 1])
        values = torch.from_numpy(sc.saliency(self.planar))
        assert_array_equal(selector.select_map(values, 9), selector.select(self.rgb, 9))

    def test_data_loader_workers(self):
        data = Selected(self.batch)
        expected = copy.deepcopy(data.selector).select(self.batch, 5)
        assert_array_equal(data[0], expected[0])
        for method in ("fork", "spawn"):
            loader = torch.utils.data.DataLoader(
                data, 3, num_workers=1, multiprocessing_context=method
            )
            assert_array_equal(next(iter(loader)), expected)


if __name__ == "__main__":
    unittest.main()
