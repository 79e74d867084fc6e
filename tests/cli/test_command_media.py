"""Truncated and corrupt media files are rejected, and resampling does not alias."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import small_files

IMAGES = small_files.make_image_files()
AUDIO_FILES = small_files.make_audio_files()
ANY_IMAGE = ("uint8", [-1, -1, 3])
ANY_AUDIO = ("float32", [-1])


def write_file(run, contents):
    (run.directory / "file").write_bytes(contents)
    return "file"


@pytest.mark.parametrize("name", ["L.jpg", "RGB.jpg", "RGB_progressive.jpg", "RGB.png"])
def test_image_truncated_anywhere_is_rejected(run, model, name):
    path, contents = model(x=ANY_IMAGE), IMAGES[name]
    last_scan = contents.rfind(b"\xff\xda") if name.endswith(".jpg") else 33
    for length in [*range(len(contents) - 1, 8, -53), last_scan]:
        assert "cannot decode the image" in run.expect_error(
            path, write_file(run, contents[:length])
        )


def test_truncated_jpeg_with_an_end_marker_is_rejected(run, model):
    contents = small_files.save_to_bytes(Image.fromarray(small_files.PIXELS).save, "jpeg")
    file = write_file(run, contents[:-30] + b"\xff\xd9")
    assert "premature end of data segment" in run.expect_error(model(x=ANY_IMAGE), file)


def test_corrupt_png_is_rejected(run, model):
    contents = bytearray(IMAGES["RGB.png"])
    contents[-40] ^= 1
    assert "wrong CRC" in run.expect_error(model(x=ANY_IMAGE), write_file(run, contents))


@pytest.mark.parametrize("source_mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_pixels_equal_pillows_despite_trailing_data(
    run, model, source_mode, mode, progressive
):
    image = Image.fromarray(small_files.PIXELS).convert(source_mode)
    contents = small_files.save_to_bytes(image.save, "jpeg", progressive=progressive) + b"trailer"
    expected = np.asarray(Image.open(io.BytesIO(contents)).convert(mode))
    saved = run.load_saved_output(
        model(x=("int32", list(expected.shape))), write_file(run, contents)
    )
    assert_allclose(saved, expected, atol=1)


def test_downscaling_averages_fine_stripes(run, model):
    stripes = np.tile(np.uint8([0, 255]), (200, 100))
    file = write_file(run, small_files.save_to_bytes(Image.fromarray(stripes).save, "png"))
    assert_allclose(
        run.load_saved_output(model(x=("int32", [23, 23])), file)[:, 1:-1], 127.5, atol=3
    )


@pytest.mark.parametrize("name", sorted(AUDIO_FILES.keys() - {"streamed.wav"}))
def test_truncated_wav_is_rejected(run, model, name):
    file = write_file(run, AUDIO_FILES[name][:-8])
    assert "it is truncated: the data chunk has" in run.expect_error(model(x=ANY_AUDIO), file)


def test_other_wav_chunks_are_skipped(run, model):
    contents = small_files.make_wav(data=np.int16([16384, -8192]))
    odd_chunk = b"LIST\3\0\0\0abc\0"
    file = write_file(run, contents[:12] + odd_chunk + contents[12:] + odd_chunk)
    assert run.load_saved_output(model(x=ANY_AUDIO), file).tolist() == [0.5, -0.25]


def make_tone(frequency, rate):
    return 0.5 * np.sin(2 * np.pi * frequency * np.arange(rate // 4) / rate)


@pytest.mark.parametrize(
    ("rate", "frequency"),
    [(44100, 1000), (44100, 6000), (44100, 8500), (48000, 10000), (48000, 20000), (8000, 3000)],
)
def test_resampling_keeps_the_passband_and_removes_the_rest(run, model, rate, frequency):
    samples = make_tone(frequency, rate).astype(np.float32)
    file = write_file(run, small_files.make_wav(3, bits=32, rate=rate, data=samples))
    resampled = run.load_saved_output(model(x=ANY_AUDIO), file, "--sample-rate", 16000)
    expected = make_tone(frequency, 16000) * (frequency < 8000)
    assert_allclose(resampled[200:-200], expected[200:-200], atol=1e-3)


def test_extreme_resampling_ratio_is_rejected(run, model):
    arguments = (
        model(x=ANY_AUDIO),
        write_file(run, small_files.make_wav(rate=10)),
        "--sample-rate",
        8000,
    )
    assert "cannot resample from 10 Hz to 8000 Hz" in run.expect_error(*arguments)
