from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

DEMO = Path(__file__).parents[2] / "examples/demo"
PIXELS = np.random.default_rng(0).integers(0, 256, (6, 5, 3), np.uint8)


@pytest.fixture
def image(tmp_path):
    def write(pixels=PIXELS, name="image.png"):
        Image.fromarray(pixels).save(tmp_path / name, quality=100)
        return name

    return write


@pytest.mark.parametrize("kernels", ["all", "no-delegates", "reference"])
def test_demo_classifies_a_seven(run, kernels):
    files = [DEMO / "digits.tflite", DEMO / "seven.png", "--labels", DEMO / "labels.txt"]
    score, label = run(*files, "--kernels", kernels, "--threads", 2).splitlines()[1].split()
    assert label == "seven"
    assert float(score) > 0.9


@pytest.mark.parametrize(
    ("spec", "flags", "expected"),
    [
        (("float32", [1, 6, 5, 3]), [], PIXELS[None] / 255),
        (("float32", [1, 3, 6, 5]), [], PIXELS.transpose(2, 0, 1)[None] / 255),
        (("float32", [6, 5, 3]), ["--pixel-range", "-1,1"], PIXELS / 127.5 - 1),
        (("float32", [6, 5, 3]), ["--mean", "1,2,3", "--std", "4"], (PIXELS - [1, 2, 3]) / 4),
        (("float32", [1, -1, -1, 3]), [], PIXELS[None] / 255),
        (("float32", [1, 3, -1, -1]), [], PIXELS.transpose(2, 0, 1)[None] / 255),
        (("uint8", [6, 5, 3]), [], PIXELS),
        (("int32", [6, 5, 3]), [], PIXELS),
        (("uint8", [6, 5, 3], 1 / 128, 128), [], PIXELS),
        (("int8", [6, 5, 3], 0.0173, -14), [], PIXELS.astype(int) - 128),
        (("int16", [6, 5, 3], 0.5, 0), ["--pixel-range", "0,255"], PIXELS.astype(int) * 2),
    ],
)
def test_pixels_are_converted_for_the_input(run, model, image, spec, flags, expected):
    assert_allclose(
        run.load_saved_output(model(x=spec), *flags, image(), "--raw"), expected, atol=1e-6
    )


@pytest.mark.parametrize("size", [(4, 2), (12, 9)])
def test_resizing_is_bilinear(run, model, image, size):
    framed = np.pad(PIXELS, [(2, 2), (2, 2), (0, 0)], "edge")
    expected = Image.fromarray(framed).resize(size[::-1], Image.Resampling.BILINEAR, (2, 2, 7, 8))
    saved = run.load_saved_output(model(x=("uint8", [*size, 3])), image())
    assert_allclose(saved.astype(int), np.asarray(expected), atol=1)


def test_jpeg_grayscale_and_alpha(run, model, image):
    grayscale = np.full((16, 16), 90, np.uint8)
    color = model(x=("uint8", [1, 6, 5, 3]))
    assert_array_equal(run.load_saved_output(color, image(grayscale, "grayscale.jpg")), 90)
    opaque = np.dstack([PIXELS, np.full((6, 5), 255, np.uint8)])
    assert_array_equal(run.load_saved_output(color, image(opaque))[0], PIXELS)
    assert_array_equal(
        run.load_saved_output(model(x=("uint8", [1, 6, 5])), image(np.dstack([grayscale] * 3))), 90
    )


def test_inputs_that_are_not_images(run, model, image):
    assert "float32[1,640], but an image" in run.expect_error(
        model(x=("float32", [1, 640])), image()
    )
    assert "cannot hold an image" in run.expect_error(model(x=("string", [6, 5])), image())


@pytest.mark.parametrize("name", ["truncated.png", "truncated.jpg"])
def test_truncated_image(run, model, image, name):
    path = run.directory / image(name=name)
    path.write_bytes(path.read_bytes()[:60])
    assert "cannot decode the image: " in run.expect_error(model(x=("uint8", [6, 5, 3])), name)


@pytest.mark.parametrize("name", ["rotated.png", "rotated.jpg"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(run, model, name, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x112] = orientation
    Image.fromarray(PIXELS).save(run.directory / name, exif=exif, quality=100, subsampling=0)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(run.directory / name)))
    saved = run.load_saved_output(model(x=("int32", [-1, -1, 3])), name)
    assert_allclose(saved, expected, atol=3 if name.endswith(".jpg") else 0)


def test_metadata_normalizes_unless_flags_do(run, model, image):
    metadata = {"mean": [100], "std": [2, 4, 8]}
    path = model(metadata=metadata, x=("float32", [6, 5, 3]))
    assert_allclose(run.load_saved_output(path, image()), (PIXELS - 100.0) / [2, 4, 8])
    assert_allclose(run.load_saved_output(path, image(), "--pixel-range", "0,255"), PIXELS)
    path = model(metadata=metadata, x=("uint8", [6, 5, 3], 1 / 128, 128))
    assert_array_equal(run.load_saved_output(path, image(), "--raw"), PIXELS)


def test_default_normalization_is_reported_and_a_wrong_one_rejected(run, model, image):
    arguments = model(x=("float32", [6, 5, 3])), image()
    assert "pixels are from 0 to 1" in run.execute("run", *arguments).stderr
    assert "2 values of the mean" in run.expect_error(*arguments, "--mean", "1,2", "--std", "1")
    assert "a std of 0" in run.expect_error(*arguments, "--mean", "1", "--std", "0")
