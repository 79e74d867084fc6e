import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import small_models
import twite

ROOT = Path(__file__).parents[2]
DUPLICATES = [copy.copy, copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))]


class Labelled(twite.Interpreter):
    def __init__(self, path, label):
        super().__init__(path, experimental_preserve_all_tensors=True)
        self.label = label


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_duplicate_has_the_model_options_and_shapes(tmp_path, duplicate):
    path = tmp_path / "model.tflite"
    path.write_bytes(small_models.make_arithmetic_model())
    original = Labelled(path, "mine")
    original.resize_tensor_input(0, [3, 2])
    original.allocate_tensors()
    path.unlink()

    duplicated = duplicate(original)
    duplicated.set_tensor(0, np.ones((3, 2), np.float32))
    duplicated.invoke()
    assert (type(duplicated), duplicated.label) == (Labelled, "mine")
    assert duplicated.get_tensor(1).tolist() == [[2, 3]] * 3
    assert not original.get_tensor(0).any()


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_duplicate_runner_has_its_own_interpreter(duplicate):
    interpreter = twite.Interpreter(model_content=small_models.make_arithmetic_model())
    original = interpreter.get_signature_runner("minus")
    assert duplicate(original)(A=np.int32([3, 4]), B=np.int32([1]))["C"].tolist() == [2, 3]
    assert original.get_input_details()["A"]["shape"].tolist() == [1]


def test_dask_workers_score_a_data_set(tmp_path):
    model = ROOT / "examples/demo/digits.tflite"
    images = np.random.default_rng(0).random((2500, 8, 8, 1), np.float32)
    np.save(tmp_path / "images.npy", images)
    subprocess.run(
        [sys.executable, ROOT / "examples/dask/score.py", model, "images.npy", "scores.npy"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(Path(twite.__file__).parents[1])},
        check=True,
        timeout=300,
    )
    classify = twite.Interpreter(model).get_signature_runner()
    expected = [classify(picture=image[None])["probabilities"][0] for image in images]
    np.testing.assert_array_equal(np.load(tmp_path / "scores.npy"), expected)
