"""Small files in every format that the command reads.

Run as a script, this module writes them to the directory given as its argument.
"""

import io
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

import small_models

PIXELS = np.random.default_rng(0).integers(0, 256, (9, 10, 3), np.uint8)


def save_to_bytes(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def make_image_files():
    image = Image.fromarray(PIXELS)
    rotation_exif = Image.Exif()
    rotation_exif[0x112] = 6
    files = {
        f"{mode}.png": save_to_bytes(image.convert(mode).save, "png")
        for mode in ("1", "L", "LA", "P", "RGB", "RGBA")
    }
    files["deep.png"] = save_to_bytes(Image.fromarray(PIXELS[..., 0].astype(np.uint16)).save, "png")
    files["clear.png"] = save_to_bytes(
        image.quantize(4).save, "png", transparency=1, exif=rotation_exif
    )
    for mode in ("L", "RGB", "CMYK"):
        save = image.convert(mode).save
        files[f"{mode}.jpg"] = save_to_bytes(save, "jpeg", optimize=True, restart_marker_blocks=1)
        files[f"{mode}_progressive.jpg"] = save_to_bytes(
            save, "jpeg", progressive=True, exif=rotation_exif
        )
    return files


def make_wav(
    code=1, channels=1, bits=16, rate=8000, block=None, extra=b"", data=PIXELS.data, size=None
):
    """Returns a WAV file with the format tag `code` and the format extension bytes `extra`.

    `size` overrides the lengths declared in the RIFF and data chunk headers.
    """
    block = block or channels * bits // 8
    data = bytes(data)
    format_chunk = struct.pack(
        "<HHIIHHH", code, channels, rate, rate * block, block, bits, len(extra)
    )
    body = b"WAVEfmt " + struct.pack("<I", len(format_chunk + extra)) + format_chunk + extra
    body += b"data" + struct.pack("<I", size or len(data)) + data
    return b"RIFF" + struct.pack("<I", size or len(body)) + body


def make_audio_files():
    surround = struct.pack("<HI", 24, 0x3F) + bytes.fromhex("0100000000001000800000aa00389b71")
    adpcm_fields = {"bits": 4, "block": 32, "extra": b"\x32\0", "data": bytes(range(32)) * 3}
    return {
        "8.wav": make_wav(bits=8),
        "16.wav": make_wav(channels=2, rate=44100),
        "streamed.wav": make_wav(size=0xFFFFFFFF),
        "surround.wav": make_wav(0xFFFE, channels=6, bits=24, extra=surround),
        "float.wav": make_wav(3, bits=32, data=np.linspace(-1, 1, 50, dtype=np.float32)),
        "a_law.wav": make_wav(6, bits=8),
        "mu_law.wav": make_wav(7, bits=8),
        "microsoft_adpcm.wav": make_wav(2, **adpcm_fields),
        "ima_adpcm.wav": make_wav(17, **adpcm_fields),
    }


def make_array_files():
    values = PIXELS[:2, :2]
    files = {
        f"{i}.npy": save_to_bytes(np.save, np.asarray(values, dtype, "CF"[i % 2]))
        for i, dtype in enumerate(["f4", ">f8", "f2", "u1", ">i2", "i8", "?", ">c8", "S3", ">U3"])
    }
    files["plain.npz"] = save_to_bytes(np.savez, in0=values.astype(np.float32))
    files["compressed.npz"] = save_to_bytes(np.savez_compressed, in0=values.astype(np.float32), b=1)
    return files


def make_text_files():
    return {
        "labels.txt": "\ufeffcat\r\nsmall dog\r\n猫\r\n".encode(),
        "numbers.txt": b"1,-2.5e3,18446744073709551615",
        "spaced.txt": b"[-.5 +1 2. nan -inf]",
        "values.txt": b'true,"a\\u00e9",{"b":[null]}',
        "shape.txt": b"1x224x224x3",
    }


def make_labelled_model():
    """Returns a model with metadata and the label file that the metadata names."""
    metadata = small_models.make_metadata(mean=[1], std=[2], sample_rate=8000, labels="a")
    file = io.BytesIO(small_models.make_unary_model("NEG", [1, 2, 2, 3], metadata))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", "label\n" * 12)
    return file.getvalue()


if __name__ == "__main__":
    files = (
        make_image_files()
        | make_audio_files()
        | make_array_files()
        | make_text_files()
        | {"labelled.tflite": make_labelled_model()}
    )
    for name, contents in files.items():
        Path(sys.argv[1], name).write_bytes(contents)
