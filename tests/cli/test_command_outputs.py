import numpy as np
import pytest

SCORES = ("float32", [1, 3])
LABELS = "cat\nsea lion\ncafé\n"


@pytest.fixture
def labels(tmp_path):
    def write(text=LABELS, encoding="utf-8"):
        (tmp_path / "labels.txt").write_bytes(text.encode(encoding))
        return "--labels", "labels.txt"

    return write


def test_values_are_printed_in_their_shortest_form(run, model, npy):
    assert run(model(x=SCORES), npy([[0.2, 0.5, -3]])) == "x: float32[1,3]\n0.2,0.5,-3\n"


def test_long_outputs_are_truncated(run, model, npy):
    arguments = model(x=("int32", [1])), npy(range(1000))
    assert run(*arguments).endswith(",98,99,... (900 more; see --all)\n")
    assert run(*arguments, "--all").splitlines()[1] == ",".join(map(str, range(1000)))


def test_quantized_outputs_are_dequantized_unless_raw(run, model, npy):
    arguments = model(x=("uint8", [2], 0.25, 10)), npy([10, 13], np.uint8)
    assert run(*arguments) == "x: uint8[2], dequantized\n0,0.75\n"
    assert run(*arguments, "--raw") == "x: uint8[2]\n10,13\n"
    assert run.load_saved_output(*arguments).tolist() == [0, 0.75]


def test_saving_names_each_file(run, model):
    printed = run(model(a=SCORES, b=("bool", [])), "--save", "new/directory")
    assert printed.splitlines() == [
        "a: float32[1,3], saved as new/directory/output_0.npy",
        "b: bool[], saved as new/directory/output_1.npy",
    ]
    assert "cannot create the directory" in run.expect_error(
        "model.tflite", "--save", "model.tflite"
    )


def test_full_disk_is_an_error(run, model):
    with open("/dev/full", "w") as full:
        assert run.execute("run", model(x=SCORES), stdout=full).returncode == 1


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", " \r"),
        LABELS + "\n\n",
        LABELS[:-1],
    ],
)
def test_top_labels_with_any_line_endings(run, model, npy, labels, text):
    printed = run(model(x=SCORES), npy([[0.25, np.nan, 0.75]]), *labels(text), "--top", 2)
    assert printed == "x: float32[1,3]\n    0.7500  café\n    0.2500  cat\n"


def test_top_labels_of_a_batch(run, model, npy, labels):
    printed = run(model(x=SCORES), npy([[1.0, 2, 0], [0, 0, 3]]), *labels(), "--top", 1)
    assert printed.splitlines()[1:] == [
        "sample 0",
        "    2.0000  sea lion",
        "sample 1",
        "    3.0000  café",
    ]


def test_invalid_labels(run, model, labels):
    path = model(x=SCORES)
    assert "2 labels, but the outputs are float32[1,3]" in run.expect_error(path, *labels("a\nb\n"))
    assert "labels.txt: it is UTF-16" in run.expect_error(path, *labels(encoding="utf-16"))
    assert "it has no labels" in run.expect_error(path, *labels("\n"))


def test_one_line_per_sample(run, model, npy):
    arguments = model(x=("int32", [1, 2])), npy(np.arange(10).reshape(5, 2)), "--per-sample"
    assert run(*arguments) == "0,1\n2,3\n4,5\n6,7\n8,9\n"
    assert run(*arguments, "--row-offsets", "0,2,5") == "0,1,2,3\n4,5,6,7,8,9\n"
    assert run(*arguments, "--row-offsets", "0,0,5") == "\n0,1,2,3,4,5,6,7,8,9\n"
    for offsets in ["0,2,6", "1,5", "0,3,2,5"]:
        assert "output 'x'" in run.expect_error(*arguments, "--row-offsets", offsets)


def test_outputs_share_a_line_and_must_agree_on_the_batch(run, model, npy):
    path = model(rows=("int32", [1, 1]), totals=("int32", [1, 1]))
    files = npy([[1], [2], [3]], name="rows.npy"), npy([[1], [5]], name="totals.npy")
    assert run(path, *files, "--per-sample", "--row-offsets", "0,1,3") == "1\t1\n2,3\t5\n"
    assert "output 'totals'" in run.expect_error(path, *files, "--per-sample")


def test_top_indices_need_no_labels(run, model):
    assert run(model(x=SCORES), "1,3,2", "--top", 1) == "x: float32[1,3]\n    3.0000  1\n"


def test_packed_labels(run, model, labels):
    packed = {"other.txt": "a", "names.txt": LABELS.replace("\n", "\r\n")}
    path = model(metadata={"labels": "names.txt"}, packed=packed, x=SCORES)
    assert run(path, "1,3,2").splitlines()[1] == "    3.0000  sea lion"
    assert run(path, "1,3,2", *labels("a\nb\nc")).splitlines()[1] == "    3.0000  b"
    assert run(path, "1,3,2", "--all").splitlines()[1] == "1,3,2"
    path = model(metadata={"labels": "names.txt", "label_kind": 3}, packed=packed, x=SCORES)
    assert run(path, "2,0,9").splitlines()[1:] == ["2,0,9", "café, cat, 9"]


@pytest.mark.parametrize("metadata", [{"labels": "absent.txt"}, b"not a flatbuffer"])
def test_corrupt_metadata_disables_only_the_labels(run, model, metadata):
    result = run.execute("run", model(metadata=metadata, x=SCORES), "1,3,2")
    assert (result.returncode, result.stdout) == (0, "x: float32[1,3]\n1,3,2\n")
    assert result.stderr.startswith("No labels: ")


def test_json(run, model, npy, labels):
    path = model(x=SCORES, text=("string", [1]))
    arguments = npy([[0.2, np.nan, -np.inf]]), r'"\"\n"', *labels(), "--top", 1
    scores, text = run.json(path, *arguments)["outputs"]
    assert scores == {
        "name": "x",
        "type": "float32",
        "shape": [1, 3],
        "dequantized": False,
        "top": [[{"index": 0, "label": "cat", "score": 0.2}]],
        "values": [0.2, "nan", "-inf"],
    }
    assert text["values"] == ['"\n']
