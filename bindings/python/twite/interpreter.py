"""The interpreter, with the arguments, methods and errors of `ai_edge_litert.interpreter`."""

from __future__ import annotations

import copy
import enum
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from twite import _native
from twite._dtypes import Array
from twite._subgraph import Details, Subgraph


@enum.unique
class OpResolverType(enum.Enum):
    """Which kernels an interpreter may use."""

    AUTO = 0
    """Graph passes, Twite's SIMD kernels and XNNPACK."""
    BUILTIN = 1
    """Equivalent to AUTO."""
    BUILTIN_REF = 2
    """Reference kernels, without graph passes."""
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3
    """Graph passes and Twite's SIMD kernels, without XNNPACK."""


# The values are those of twite::KernelSet.
_KERNEL_SETS = {
    OpResolverType.AUTO: 0,
    OpResolverType.BUILTIN: 0,
    OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES: 1,
    OpResolverType.BUILTIN_REF: 2,
}
_MAX_THREADS = 1024
_PICKLE_VERSION = 2
# The tuple has the attributes, the main inputs' shapes by tensor index, and is_allocated.
_Version1Pickle = tuple[dict[str, Any], dict[int, tuple[int, ...]], bool]
_NO_DELEGATES = "Twite runs on the CPU, and does not support LiteRT's delegates"


def _load_model(
    path: str | os.PathLike[str] | None, content: bytes | bytearray | memoryview | None
) -> _native.Model:
    if path and content is None:
        return _native.Model.from_file(os.fsencode(path))
    if isinstance(content, bytes | bytearray | memoryview) and not path:
        return _native.Model.from_bytes(bytes(content))
    raise ValueError("give either a `model_path` or the bytes of a model as `model_content`")


def _validate_thread_count(num_threads: int | None) -> int:
    if num_threads is None:
        return 1
    if not isinstance(num_threads, int | np.integer) or not 1 <= num_threads <= _MAX_THREADS:
        raise ValueError(
            f"num_threads should be an integer from 1 to {_MAX_THREADS}, not {num_threads!r}"
        )
    return operator.index(num_threads)


def load_delegate(library: str, options: Mapping[str, object] | None = None) -> NoReturn:
    """Raises ValueError, as LiteRT does for a delegate that does not load."""
    raise ValueError(f"cannot load the delegate {library}: {_NO_DELEGATES}")


class Interpreter:
    """Runs a .tflite model. One thread may use it at a time; the GIL is released while it runs.

    Loading, resizing and reading or writing tensors raise ValueError. Allocating and running raise
    RuntimeError, after which the interpreter is still usable.

    A copy or a pickle has the model, the options, the inputs and the variables, so it continues
    as the original would. A copy shares the model's memory, packed weights included.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | bytearray | memoryview | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
    ) -> None:
        """Loads and verifies a model. The last five arguments tune LiteRT, and have no effect."""
        if experimental_delegates:
            raise ValueError(_NO_DELEGATES)
        if experimental_op_resolver_type not in _KERNEL_SETS:
            raise ValueError(f"{experimental_op_resolver_type!r} is not a twite.OpResolverType")
        self._options = (
            _KERNEL_SETS[experimental_op_resolver_type],
            _validate_thread_count(num_threads),
            bool(experimental_preserve_all_tensors),
        )
        self._model = _load_model(model_path, model_content)
        self._create_native_interpreter()

    def _create_native_interpreter(self) -> None:
        self._native = _native.Subgraph.create(self._model, *self._options)
        self._main = Subgraph(self._model, 0, self._native)

    def __getstate__(self) -> dict[str, Any]:
        attributes = dict(vars(self))
        del attributes["_native"], attributes["_main"]
        state = self._native.save_state()
        return {"version": _PICKLE_VERSION, "attributes": attributes, "state": state}

    def __setstate__(self, pickled: dict[str, Any] | _Version1Pickle) -> None:
        if isinstance(pickled, tuple):
            self._restore_version_1(pickled)
            return
        if pickled.get("version") != _PICKLE_VERSION:
            raise ValueError(
                f"the pickle has format version {pickled.get('version')!r}, "
                f"but Twite {_native.version} reads versions 1 to {_PICKLE_VERSION}"
            )
        vars(self).update(pickled["attributes"])
        self._create_native_interpreter()
        self._native.restore_state(pickled["state"])

    def _restore_version_1(self, pickled: _Version1Pickle) -> None:
        attributes, shapes, is_allocated = pickled
        vars(self).update(attributes)
        self._create_native_interpreter()
        for index, shape in shapes.items():
            self._native.resize(index, shape)
        if is_allocated:
            self._native.allocate()

    def allocate_tensors(self) -> None:
        """Prepares the model for its inputs' shapes. Call it first, and again after a resize."""
        self._native.allocate()

    def invoke(self) -> None:
        """Runs the model on the inputs that were set."""
        self._native.invoke()

    def cancel(self) -> None:
        """Makes a run on another thread raise RuntimeError. This is a Twite extension."""
        self._native.cancel()

    def set_time_limit(self, seconds: float | None) -> None:
        """Makes each later run raise RuntimeError after `seconds`. This is a Twite extension."""
        self._native.set_time_limit(float("inf") if seconds is None else seconds)

    def get_input_details(self) -> list[Details]:
        """Returns the name, index, shape, type and quantization of each input."""
        return [self._main.get_details(index) for index in self._model.inputs(0)]

    def get_output_details(self) -> list[Details]:
        """Returns the name, index, shape, type and quantization of each output."""
        return [self._main.get_details(index) for index in self._model.outputs(0)]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        """Returns the details of every tensor of a subgraph."""
        subgraph = self._main.get_sibling(subgraph_index)
        return [
            subgraph.get_details(index) for index in range(self._model.num_tensors(subgraph_index))
        ]

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        """Copies `value`, which must have exactly the tensor's type and shape, into the tensor."""
        self._main.write(tensor_index, value)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """Returns a copy. An intermediate tensor requires `experimental_preserve_all_tensors`."""
        subgraph = self._main if subgraph_index == 0 else self._main.get_sibling(subgraph_index)
        return subgraph.read(tensor_index)

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """Returns a function that returns a view. The model cannot run while a view exists."""
        return lambda: self._main.view(tensor_index)

    def resize_tensor_input(
        self, input_index: int, tensor_size: ArrayLike, strict: bool = False
    ) -> None:
        """Changes the shape of the input that is tensor `input_index`.

        An output or an intermediate tensor is accepted too; allocating recomputes its shape.
        With `strict`, only dimensions that are -1 in its shape signature may change.
        """
        self._main.resize(input_index, tensor_size, strict=strict)

    def reset_all_variables(self) -> None:
        """Resets the state of recurrent operators to zero."""
        self._native.reset_variables()

    def num_subgraphs(self) -> int:
        """Returns the number of subgraphs in the model."""
        return self._model.num_subgraphs()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """Returns the names of the inputs and outputs of each signature."""
        return {
            key: {role: list(indices) for role, indices in signature.items()}
            for key, signature in self._get_full_signature_list().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """Returns a callable for a signature. `signature_key` is optional if there is only one."""
        keys = list(self._model.signatures())
        if signature_key is None and len(keys) == 1:
            signature_key = keys[0]
        return SignatureRunner(self, signature_key)

    def experimental_compress_quantization_zero_points(self) -> bool:
        """Returns False, because details list a zero point for every scale."""
        return False

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {"inputs": dict(sorted(inputs.items())), "outputs": dict(sorted(outputs.items()))}
            for key, (_, inputs, outputs) in self._model.signatures().items()
        }

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int = 0) -> Details:
        return self._main.get_sibling(subgraph_index).get_details(tensor_index)

    def _get_ops_details(self) -> list[Details]:
        def get_types(indices: list[int]) -> list[type[np.generic]]:
            return [self._main.get_scalar_type(index) for index in indices if index >= 0]

        return [
            {
                "index": index,
                "op_name": name,
                "inputs": np.array(inputs, np.int32),
                "outputs": np.array(outputs, np.int32),
                "operand_types": get_types(inputs),
                "result_types": get_types(outputs),
            }
            for index, (name, inputs, outputs) in enumerate(self._model.operators(0))
        ]


class InterpreterWithCustomOps(Interpreter):
    """An Interpreter. Twite cannot load operators that were written for LiteRT."""

    def __init__(
        self, custom_op_registerers: Sequence[object] | None = None, **kwargs: Any
    ) -> None:
        if custom_op_registerers:
            raise ValueError(f"Twite cannot load LiteRT's custom operators {custom_op_registerers}")
        super().__init__(**kwargs)


class SignatureRunner:
    """Runs one signature of a model: `runner(x=array)` gives a dictionary of outputs."""

    def __init__(
        self, interpreter: Interpreter | None = None, signature_key: str | None = None
    ) -> None:
        if interpreter is None:
            raise ValueError("a SignatureRunner needs an interpreter")
        signatures = interpreter._model.signatures()
        if signature_key is None or signature_key not in signatures:
            raise ValueError(
                f"the signature key is {signature_key!r}, but the model has {list(signatures)}"
            )
        index, self._inputs, self._outputs = signatures[signature_key]
        self._subgraph = interpreter._main.get_sibling(index)
        self._interpreter = interpreter
        self._key = signature_key

    def __reduce__(self) -> tuple[type[SignatureRunner], tuple[Interpreter, str]]:
        return type(self), (self._interpreter, self._key)

    def __copy__(self) -> SignatureRunner:
        """Returns a runner on a copy of the interpreter, for use in another thread."""
        return type(self)(copy.copy(self._interpreter), self._key)

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        """Resizes the inputs to the given arrays, runs, and returns copies of the outputs."""
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the inputs are {sorted(self._inputs)}, not {sorted(inputs)}")
        native = self._subgraph.native
        for name, value in inputs.items():
            native.resize(self._inputs[name], np.shape(value))
        native.allocate()
        for name, value in inputs.items():
            self._subgraph.write(self._inputs[name], value)
        native.invoke()
        return {name: self._subgraph.read(index) for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        """Returns the details of each input, by its name in the signature."""
        return {name: self._subgraph.get_details(index) for name, index in self._inputs.items()}

    def get_output_details(self) -> dict[str, Details]:
        """Returns the details of each output, by its name in the signature."""
        return {name: self._subgraph.get_details(index) for name, index in self._outputs.items()}
