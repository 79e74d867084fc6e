"""Runs the built `twite` command on models that the tests make."""

import json
import subprocess
import zipfile
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from small_models import make_metadata

TWITE = Path(__file__).parents[2] / "build/dev/bin/twite"


class Command:
    """One subcommand of `twite`, which runs in a temporary directory."""

    def __init__(self, name, directory):
        self.name = name
        self.directory = directory

    def execute(self, *arguments, **options):
        options.setdefault("stdout", subprocess.PIPE)
        options.setdefault("stderr", subprocess.PIPE)
        command = [TWITE, *map(str, arguments)]
        return subprocess.run(command, cwd=self.directory, text=True, timeout=120, **options)

    def __call__(self, *arguments, exit_code=0):
        result = self.execute(self.name, *arguments)
        assert result.returncode == exit_code, result.stdout + result.stderr
        return result.stdout

    def json(self, *arguments, exit_code=0):
        return json.loads(self(*arguments, "--json", exit_code=exit_code))

    def load_saved_output(self, *arguments, output=0):
        self(*arguments, "--save", "out", "--overwrite")
        return np.load(self.directory / f"out/output_{output}.npy")

    def start(self, *arguments, **options):
        return subprocess.Popen([TWITE, self.name, *arguments], cwd=self.directory, **options)

    def expect_error(self, *arguments, exit_code=1, **options):
        result = self.execute(self.name, *arguments, **options)
        assert (result.returncode, result.stdout) == (exit_code, "")
        (line,) = result.stderr.splitlines()
        assert line.startswith("twite: ")
        return line


def make_tensor(name, dtype, shape, scale=None, zero_point=0):
    tensor = schema.TensorT(name=name, type=getattr(schema.TensorType, dtype.upper()))
    tensor.shape, tensor.shapeSignature = [1 if size < 0 else size for size in shape], shape
    if scale is not None:
        tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
    return tensor


def make_command_fixture(name):
    return pytest.fixture(lambda tmp_path: Command(name, tmp_path), name=name)


bench, check, inspect, profile, run = map(
    make_command_fixture, ["bench", "check", "inspect", "profile", "run"]
)


@pytest.fixture(params=["bench", "check", "inspect", "profile", "run"])
def each_command(request, tmp_path):
    return Command(request.param, tmp_path)


@pytest.fixture
def demo():
    return Path(__file__).parents[2] / "examples/demo/digits.tflite"


@pytest.fixture
def model(tmp_path):
    """Writes a model with the given inputs, each (dtype, shape[, scale, zero point]).

    They are also its outputs, unless `op` is given: an operator and its output, which it computes
    from all of them. The signature "serve" has the tensors' names in upper case. `metadata` is
    bytes or the arguments of make_metadata, and `packed` maps the names of files to their text.
    """

    def write(op=None, metadata=None, packed=None, result_name="result", **inputs):
        tensors = [make_tensor(name, *spec) for name, spec in inputs.items()]
        indices = list(range(len(tensors)))
        graph = schema.SubGraphT(tensors=tensors, inputs=indices, outputs=indices)
        file = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])
        if op:
            graph.outputs = [len(tensors)]
            tensors.append(make_tensor(result_name, *op[1:]))
            graph.operators = [schema.OperatorT(inputs=indices, outputs=graph.outputs)]
            code = getattr(schema.BuiltinOperator, op[0], schema.BuiltinOperator.CUSTOM)
            file.operatorCodes = [schema.OperatorCodeT(builtinCode=code, customCode=op[0])]
        named = [
            [schema.TensorMapT(name=tensors[i].name.upper(), tensorIndex=i) for i in tensor_indices]
            for tensor_indices in (graph.inputs, graph.outputs)
        ]
        file.signatureDefs = [schema.SignatureDefT(*named, signatureKey="serve")]
        if metadata:
            data = metadata if isinstance(metadata, bytes) else make_metadata(**metadata)
            file.buffers.append(schema.BufferT(data=np.frombuffer(data, np.uint8)))
            file.metadata = [schema.MetadataT(name="TFLITE_METADATA", buffer=1)]
        builder = flatbuffers.Builder()
        builder.Finish(file.Pack(builder), b"TFL3")
        (tmp_path / "model.tflite").write_bytes(builder.Output())
        for name, text in (packed or {}).items():
            with zipfile.ZipFile(tmp_path / "model.tflite", "a", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(name, text)
        return "model.tflite"

    return write


@pytest.fixture
def npy(tmp_path):
    def write(values, dtype=None, name="x.npy", version=None):
        with open(tmp_path / name, "wb") as file:
            np.lib.format.write_array(file, np.asarray(values, dtype), version)
        return name

    return write
