import gc
import io
import pickle
import shutil

import libsaccade as sc
import numpy as np
import PIL.Image
import pytest
from common import CAT, PHOTOS
from numpy.testing import assert_array_equal


def pixels(source, **keywords):
    return sc.Image(source, **keywords).to_array()


class Tensor:
    """Offers its memory through DLPack alone."""

    def __init__(self, array, device=1):
        self._array, self._device = array, device

    def __dlpack__(self, **request):
        return self._array.__dlpack__(**request)

    def __dlpack_device__(self):
        return self._device, 0


def test_every_way_to_name_a_file(tmp_path):
    path = tmp_path / "café \udcff.PNG"
    shutil.copy(CAT, path)
    data = path.read_bytes()
    expected = np.asarray(PIL.Image.open(CAT))
    for source in (path, str(path), data, bytearray(data), memoryview(data), io.BytesIO(data)):
        assert_array_equal(pixels(source), expected)


@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        lambda a: a[::-1, ::-1],
        lambda a: a[3:40:2, 5::3, ::-1],
        lambda a: a.transpose(1, 0, 2),
        lambda a: a.transpose(2, 0, 1),
    ],
)
def test_any_strides_are_borrowed(rgb, view, wrap):
    array = view(rgb)
    image = sc.Image(wrap(array))
    rgb ^= 255
    assert_array_equal(image, array.transpose(1, 2, 0) if len(array) == 3 else array)


def test_borrowed_pixels_stay_alive(rgb):
    image = sc.Image(np.tile(rgb, (20, 20, 1)))
    gc.collect()
    np.zeros((900, 1220, 3), np.uint8).fill(7)
    assert_array_equal(image.to_array()[:45, :61], rgb)


def test_channel_orders(rgb):
    clear = np.dstack([rgb, np.zeros_like(rgb[..., 0])])
    assert_array_equal(pixels(rgb, channels="bgr"), rgb[..., ::-1])
    assert_array_equal(pixels(clear, channels="rgbx"), rgb)
    assert_array_equal(pixels(clear, channels="bgrx"), rgb[..., ::-1])
    assert (pixels(clear) == 255).all()
    grey = np.broadcast_to(rgb[..., :1], rgb.shape)  # read-only, with a stride of zero
    for source in (rgb[..., 0], rgb[..., :1], rgb[None, ..., 0], grey):
        assert_array_equal(pixels(source), grey)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [("f4", 0, 1), ("f8", -1, 1), ("f2", 0, 1), ("u2", 0, 65535), (">u2", 0, 4080), ("i8", 0, 255)],
)
def test_stated_ranges(rgb, dtype, black, white):
    array = (black + rgb.astype(float) * (white - black) / 255).astype(dtype)
    assert_array_equal(pixels(array, value_range=(black, white)), rgb)
    with pytest.raises(sc.ArgumentError, match=r"value_range=\(0, "):
        sc.Image(array)


def test_masks_and_narrow_bytes(rgb):
    mask = rgb > 128
    assert_array_equal(pixels(mask), 255 * mask)
    assert_array_equal(pixels(mask.astype(np.uint8), value_range=(0, 1)), 255 * mask)


@pytest.mark.parametrize(
    ("shape", "keywords", "message"),
    [
        ((3, 20, 3), {}, 'layout="CHW" or layout="HWC"'),
        ((2, 3, 20, 4), {}, 'layout="NCHW" or layout="NHWC"'),
        ((8, 28, 28), {}, 'layout="NHW"'),
        ((4, 28, 28), {}, 'layout="NHW", or layout="CHW"'),
        ((2, 9, 9, 3), {}, "not a batch"),
        ((2, 9, 9, 9), {}, "no axis of 1, 3 or 4"),
        ((100,), {}, "as bytes"),
        ((0, 9, 3), {}, "0"),
        ((9, 9, 2), {"layout": "HWC"}, "not 2"),
        ((9, 9, 3), {"layout": "HW"}, "does not fit"),
        ((9, 9, 3), {"layout": "WHC"}, "must be one of"),
        ((9, 9, 3), {"channels": "rgba"}, "does not fit"),
        ((9, 9, 3), {"value_range": 255}, r"\(black, white\)"),
        ((9, 9, 3), {"value_range": (1, 2)}, "outside the range"),
        ((9, 9, 3), {"max_pixels": 5}, "does not apply to an array"),
    ],
)
def test_unclear_arrays(shape, keywords, message):
    with pytest.raises(sc.ArgumentError, match=message):
        sc.Image(np.zeros(shape, np.uint8), **keywords)


def test_layout_settles_a_doubt(rgb):
    corner = rgb[:3, :5]
    assert_array_equal(pixels(corner, layout="HWC"), corner)
    assert_array_equal(pixels(corner, layout="CHW"), corner.transpose(1, 2, 0))


def test_bad_sources(rgb, tmp_path):
    for source, keywords, kind, message in [
        (tmp_path / "absent.png", {}, OSError, "absent.png"),
        (CAT.read_bytes()[:3000], {}, sc.FormatError, "cut short"),
        (f"{CAT}\0.txt", {}, ValueError, "NUL"),
        (CAT, {"max_pixels": 100}, sc.LimitError, "cat.jpg"),
        (CAT, {"channels": "bgr"}, TypeError, "does not apply to a file"),
        (io.StringIO("text"), {}, TypeError, '"rb"'),
        (None, {}, TypeError, "NoneType is not an image"),
        (rgb * np.nan, {"value_range": (0, 1)}, sc.NumericError, "NaN"),
        (rgb * 1j, {"value_range": (0, 1)}, TypeError, "real numbers"),
        (Tensor(rgb, device=10), {}, ValueError, r"cpu\(\)"),
    ]:
        with pytest.raises(kind, match=message) as caught:
            sc.Image(source, **keywords)
        copy = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(copy, sc.Error)
        assert (type(copy), str(copy)) == (caught.type, str(caught.value))


def assert_same_as_file(image, form, **saving):
    file = io.BytesIO()
    image.save(file, form, **saving)
    assert_array_equal(pixels(PIL.Image.open(file)), pixels(file.getvalue()))


@pytest.mark.parametrize(
    ("mode", "form"),
    [(mode, "PNG") for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    + [(mode, "JPEG") for mode in ("L", "RGB", "CMYK")]
    + [("RGBA", "WEBP")],
)
def test_pillow_modes_equal_their_files(rgb, mode, form):
    image = PIL.Image.fromarray(np.dstack([rgb, rgb[::-1, :, 0]]))
    assert_same_as_file(image.convert(mode), form)


def test_pillow_wide_and_keyed_images(rgb):
    wide = PIL.Image.fromarray(rgb[..., 0].astype(np.uint16) * 251)
    assert_same_as_file(wide, "PNG")
    if PIL.__version__.startswith("9."):  # writes a 16-bit key only from this mode
        wide = wide.convert("I")
    colour = PIL.Image.fromarray(rgb)
    for image in (wide, colour, colour.convert("L"), colour.convert("P")):
        assert_same_as_file(image, "PNG", transparency=image.getpixel((9, 9)))
    floats = PIL.Image.fromarray(rgb[..., 0].astype(np.float32))
    assert_array_equal(pixels(floats, value_range=(0, 255)), pixels(rgb[..., 0]))
    with pytest.raises(sc.ArgumentError, match="value_range"):
        sc.Image(floats)


@pytest.mark.parametrize("mode", ["RGBX", "RGBa", "YCbCr", "HSV"])
def test_pillow_modes_that_files_lack(rgb, mode):
    image = PIL.Image.fromarray(rgb).convert("RGBA" if mode == "RGBa" else "RGB").convert(mode)
    assert np.abs(pixels(image).astype(int) - rgb).max() <= 4


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_pillow_images_are_turned_upright(rgb, form, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    assert_same_as_file(PIL.Image.fromarray(rgb), form, exif=exif.tobytes())


def test_damaged_exif_is_ignored(rgb):
    assert_same_as_file(PIL.Image.fromarray(rgb), "JPEG", exif=b"Exif\0\0nonsense here")


def test_drawn_resizings_equal_pillows():
    draw = np.random.default_rng(9)
    for case in range(200):
        height, width, *size = (int(side) for side in np.exp(draw.uniform(0, 5.3, 4)))
        pixels = draw.integers(0, 256, (height, width, 3), np.uint8)
        name = ("bilinear", "bicubic", "lanczos")[case % 3]
        picture, kind = PIL.Image.fromarray(pixels), PIL.Image.Resampling[name.upper()]
        # A pass at a time, since Pillow's versions differ in which comes first.
        down_first = height - size[1] > max(0, 2 * (width - size[0]))
        between = (width, size[1]) if down_first else (size[0], height)
        expected = picture.resize(between, kind).resize(size, kind)
        assert_array_equal(sc.Image(picture).resize(*size, name), expected, f"case {case}")


def test_resize_encode_pickle_and_close(rgb):
    with sc.Image(rgb) as image:
        assert (image.width, image.height) == (61, 45)
        for name in ("bilinear", "bicubic", "lanczos"):
            expected = PIL.Image.fromarray(rgb).resize((20, 70), PIL.Image.Resampling[name.upper()])
            assert_array_equal(image.resize(20, 70, name), expected)
        assert_array_equal(PIL.Image.open(io.BytesIO(image._repr_png_())), rgb)
        assert_array_equal(pickle.loads(pickle.dumps(image)), rgb)
        with pytest.raises(sc.ArgumentError, match="width is out of range"):
            image.resize(2**32 + 5, 5)
    with pytest.raises(sc.ArgumentError, match="closed"):
        image.to_array()


def test_dataset(model, tmp_path):
    names = ["buoy", "kite", "oak", "猫"]
    for name, photo in zip(names, PHOTOS, strict=True):
        (tmp_path / name).mkdir()
        shutil.copy(photo, tmp_path / name)
    data = pickle.loads(pickle.dumps(sc.Dataset(tmp_path)))
    assert len(data) == 4 and data.labels == [label for _, label in data] == names
    assert_array_equal(data[-1][0], pixels(PHOTOS[-1]))
    assert data.match(model.labels).tolist() == [6, 4, 5, 3]
    for ours, theirs in zip(
        model.classify(data.images[1:]), model.classify(PHOTOS[1:]), strict=True
    ):
        assert_array_equal(ours.logits, theirs.logits)
    with pytest.raises(sc.Error, match="buoy"):
        data.match(["kite"])
    with pytest.raises(sc.LimitError):
        sc.Dataset(tmp_path, max_pixels=4)[0]
