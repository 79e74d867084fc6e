"""twite.Interpreter, checked against LiteRT where the two should agree."""

import gc
import inspect
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from ai_edge_litert import interpreter as litert

import small_models
import twite

DIGITS = Path(__file__).parents[2] / "examples/demo/digits.tflite"
X, PRODUCT, Y, FACTORS = range(4)  # The tensors of small_models.make_arithmetic_model().
ROW = np.array([[1, -2]], np.float32)


def create_interpreter(model, runtime=twite, **options):
    interpreter = runtime.Interpreter(model_content=model, **options)
    interpreter.allocate_tensors()
    return interpreter


def run_once(interpreter, value):
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], value)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


@pytest.fixture
def scale():
    return create_interpreter(small_models.make_arithmetic_model())


@pytest.mark.parametrize("name", ["Interpreter", "InterpreterWithCustomOps", "SignatureRunner"])
def test_every_method_has_litert_parameters(name):
    def list_parameters(function):
        return [
            (p.name, getattr(p.default, "name", p.default))
            for p in inspect.signature(function).parameters.values()
            if p.kind != p.VAR_KEYWORD
        ]

    for method, function in inspect.getmembers(getattr(litert, name), inspect.isfunction):
        if method == "__init__" or not method.startswith("_"):
            actual = getattr(getattr(twite.interpreter, name), method)
            assert list_parameters(actual) == list_parameters(function), method


@pytest.mark.parametrize(
    "model",
    [
        DIGITS.read_bytes(),
        small_models.make_arithmetic_model(),
        small_models.make_identity_model("int8", scale=0.5, zero_point=-3),
        small_models.make_identity_model("string"),
    ],
    ids=["digits", "arithmetic", "quantized", "strings"],
)
@pytest.mark.parametrize(
    "method",
    [
        "get_input_details",
        "get_output_details",
        "get_tensor_details",
        "get_signature_list",
        "num_subgraphs",
        "_get_full_signature_list",
        "_get_ops_details",
    ],
)
def test_descriptions_equal_litert(model, method):
    actual, expected = (
        getattr(m.Interpreter(model_content=model), method)() for m in (twite, litert)
    )
    np.testing.assert_equal(actual, expected)


@pytest.mark.parametrize("kernels", twite.OpResolverType)
@pytest.mark.parametrize("threads", [None, 2])
def test_results_equal_litert(kernels, threads):
    image = np.random.default_rng(0).random((1, 8, 8, 1), np.float32)
    actual = twite.Interpreter(DIGITS, num_threads=threads, experimental_op_resolver_type=kernels)
    actual.allocate_tensors()
    expected = run_once(create_interpreter(DIGITS.read_bytes(), litert), image)
    np.testing.assert_allclose(run_once(actual, image), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either a `model_path`"),
        ({"model_path": DIGITS, "model_content": b"x"}, "either a `model_path`"),
        ({"model_path": "absent é.tflite"}, "absent é.tflite: cannot open"),
        ({"model_path": DIGITS.parent}, "it is a directory"),
        ({"model_path": f"{DIGITS}\0.txt"}, "null"),
        ({"model_content": b""}, "tflite"),
        ({"model_content": DIGITS.read_bytes()[:999]}, "truncated"),
        ({"model_path": DIGITS, "num_threads": 0}, "from 1 to 1024, not 0"),
        ({"model_path": DIGITS, "num_threads": 1.5}, "not 1.5"),
        ({"model_path": DIGITS, "experimental_delegates": [object()]}, "delegates"),
        ({"model_path": DIGITS, "experimental_op_resolver_type": 2}, "OpResolverType"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        twite.Interpreter(**arguments)


def test_litert_extensions_are_rejected():
    with pytest.raises(ValueError, match="libedgetpu.so.1"):
        twite.load_delegate("libedgetpu.so.1")
    with pytest.raises(ValueError, match="AddMyOp"):
        twite.InterpreterWithCustomOps(["AddMyOp"], model_path=DIGITS)
    assert twite.InterpreterWithCustomOps(model_path=DIGITS).num_subgraphs() == 1


def test_changing_the_content_does_not_change_the_model():
    content = bytearray(small_models.make_arithmetic_model())
    interpreter = twite.Interpreter(model_content=content)
    content[:] = bytes(len(content))
    interpreter.allocate_tensors()
    assert run_once(interpreter, ROW).tolist() == [[-2, 6]]


@pytest.mark.parametrize(
    "dtype",
    [
        "float16",
        "float32",
        "float64",
        "bfloat16",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint32",
        "bool",
        "complex64",
    ],
)
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_types_round_trip(dtype, shape):
    value = np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(getattr(ml_dtypes, dtype, dtype))
    np.testing.assert_array_equal(
        run_once(create_interpreter(small_models.make_identity_model(dtype, shape)), value),
        value,
        strict=True,
    )


def test_strings_keep_every_byte():
    result = run_once(create_interpreter(small_models.make_identity_model("string")), ["é", b"a\0"])
    assert result.tolist() == ["é".encode(), b"a\0"]


@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        lambda a: a.repeat(2, axis=1)[:, ::2],
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    ],
    ids=["column-major", "strided", "byte-swapped", "unaligned"],
)
def test_any_memory_layout_is_accepted(arrange):
    value = np.arange(6, dtype=np.float32).reshape(2, 3)
    result = run_once(
        create_interpreter(small_models.make_identity_model("float32", (2, 3))), arrange(value)
    )
    np.testing.assert_array_equal(result, value)


@pytest.mark.parametrize(
    ("invalid_call", "error", "message"),
    [
        (lambda i: i.set_tensor(X, ROW.astype(float)), ValueError, "takes float32, not float64"),
        (lambda i: i.set_tensor(X, ROW.astype("i4")), ValueError, "takes float32, not int32"),
        (lambda i: i.set_tensor(X, ROW.T), ValueError, r"\[1, 2\], not \[2, 1\]"),
        (lambda i: i.set_tensor(FACTORS, ROW[0]), ValueError, "is a constant"),
        (lambda i: i.set_tensor(-1, ROW), ValueError, "no tensor -1"),
        (lambda i: i.get_tensor(99), ValueError, "no tensor 99"),
        (lambda i: i.get_tensor(0, 2), ValueError, "no subgraph 2"),
        (lambda i: i.get_tensor(0, 1), ValueError, "call allocate_tensors"),
        (lambda i: i.resize_tensor_input(FACTORS, [1, 2]), ValueError, "is a constant"),
        (lambda i: i.resize_tensor_input(X, [-1, 2]), ValueError, "-1"),
        (lambda i: i.resize_tensor_input(X, [1.5, 2]), ValueError, "list of integers"),
        (lambda i: i.resize_tensor_input(X, [1, 3], strict=True), RuntimeError, "strict"),
        (lambda i: i.get_signature_runner(), ValueError, "'scale', 'minus'"),
        (lambda i: i.get_signature_runner("plus"), ValueError, "'plus'"),
        (lambda i: i.get_signature_runner("scale")(Z=ROW), ValueError, r"\['X'\], not \['Z'\]"),
    ],
)
def test_invalid_call_raises_and_leaves_the_interpreter_usable(scale, invalid_call, error, message):
    with pytest.raises(error, match=message):
        invalid_call(scale)
    assert run_once(scale, ROW).tolist() == [[-2, 6]]


def test_shape_that_fails_can_be_replaced(scale):
    scale.resize_tensor_input(X, [1, 3])
    with pytest.raises(RuntimeError, match="call allocate_tensors"):
        scale.invoke()
    with pytest.raises(RuntimeError, match=r"MUL.*\[1,3\]"):
        scale.allocate_tensors()
    scale.resize_tensor_input(X, np.array([3, 2]), strict=True)
    scale.allocate_tensors()
    assert scale.get_output_details()[0]["shape"].tolist() == [3, 2]
    assert run_once(scale, ROW.repeat(3, axis=0)).tolist() == [[-2, 6]] * 3


def test_unsupported_operator_is_named():
    with pytest.raises(RuntimeError, match="Mystery"):
        create_interpreter(small_models.make_unsupported_model())


def test_get_tensor_copies():
    interpreter = create_interpreter(small_models.make_where_model())
    first = run_once(interpreter, np.array([True, False, True]))
    assert run_once(interpreter, np.array([False, False, False])).shape == (0, 1)
    assert first.tolist() == [[0], [2]]


def test_all_tensors_can_be_preserved():
    interpreter = create_interpreter(
        small_models.make_arithmetic_model(), experimental_preserve_all_tensors=True
    )
    run_once(interpreter, ROW)
    assert interpreter.get_tensor(PRODUCT).tolist() == [[2, -6]]


def test_variables_persist_until_a_reset():
    interpreter = create_interpreter(small_models.make_running_sum_model())
    one = np.ones((1, 1), np.float32)
    assert [run_once(interpreter, one).item() for _ in range(3)] == [1, 2, 3]
    interpreter.reset_all_variables()
    assert run_once(interpreter, one).item() == 1


def test_signatures_resize_their_inputs(scale):
    minus = scale.get_signature_runner("minus")
    assert minus(A=np.int32([5, 7]), B=np.int32([1]))["C"].tolist() == [4, 6]
    assert minus.get_output_details()["C"]["shape"].tolist() == [2]
    assert scale.get_signature_runner("scale")(X=np.zeros((0, 2), "f"))["Y"].shape == (0, 2)


def test_views_share_the_tensors_memory(scale):
    scale.tensor(X)()[:] = ROW
    scale.invoke()
    assert scale.tensor(Y)().tolist() == [[-2, 6]]
    with pytest.raises(ValueError, match="read-only"):
        scale.tensor(FACTORS)()[0] = 0


@pytest.mark.parametrize(
    "reallocate",
    [
        lambda i: i.invoke(),
        lambda i: i.allocate_tensors(),
        lambda i: i.resize_tensor_input(X, [9, 2]),
        lambda i: i.get_signature_runner("scale")(X=ROW),
    ],
)
def test_any_part_of_a_view_pins_the_memory(scale, reallocate):
    part = memoryview(scale.tensor(X)()[0, 1:])
    with pytest.raises(RuntimeError, match="still views"):
        reallocate(scale)
    del part
    reallocate(scale)


def test_view_outlives_its_interpreter():
    interpreter = create_interpreter(small_models.make_arithmetic_model())
    run_once(interpreter, ROW)
    views = interpreter.tensor(Y)(), interpreter.tensor(FACTORS)()
    del interpreter
    gc.collect()
    run_once(create_interpreter(small_models.make_arithmetic_model()), -ROW)
    assert [view.tolist() for view in views] == [[[-2, 6]], [2, 3]]


def test_other_threads_continue_during_a_run_and_can_cancel_it():
    interpreter = create_interpreter(small_models.make_loop_model())
    interpreter.set_tensor(0, np.array([True]))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(interpreter.invoke)
        with pytest.raises(RuntimeError, match="another thread is running"):
            while not running.done():
                interpreter.get_tensor(0)
        while not running.done():
            interpreter.cancel()
            threading.Event().wait(0.001)
    with pytest.raises(RuntimeError, match="cancelled"):
        running.result()
    assert run_once(interpreter, np.array([False])).tolist() == [False]


def test_time_limit_stops_an_infinite_loop():
    interpreter = create_interpreter(small_models.make_loop_model())
    with pytest.raises(ValueError, match="should be positive"):
        interpreter.set_time_limit(0)
    interpreter.set_time_limit(0.01)
    with pytest.raises(RuntimeError, match=r"time limit of 0\.01 s"):
        run_once(interpreter, np.array([True]))
    interpreter.set_time_limit(None)
    assert run_once(interpreter, np.array([False])).tolist() == [False]


def interrupt_run(interpreter):
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        interpreter.invoke()
    signal.signal(signal.SIGVTALRM, previous)


def test_ctrl_c_stops_a_long_run_at_a_node():
    nodes = 5000  # After the resize, a run takes tens of seconds.
    tensors = [small_models.make_tensor(f"x{i}", "float32", [-1]) for i in range(nodes + 1)]
    chain = small_models.make_subgraph(
        tensors, [0], [nodes], *[("COS", [i], [i + 1]) for i in range(nodes)]
    )
    reference = twite.OpResolverType.BUILTIN_REF
    interpreter = create_interpreter(
        small_models.make_model(chain), experimental_op_resolver_type=reference
    )
    interpreter.invoke()
    interpreter.resize_tensor_input(0, [1 << 20])
    interpreter.allocate_tensors()
    before = time.process_time()
    interrupt_run(interpreter)
    assert time.process_time() - before < 3


def test_ctrl_c_stops_an_infinite_loop():
    interpreter = create_interpreter(small_models.make_loop_model())
    interpreter.set_tensor(0, np.array([True]))
    interrupt_run(interpreter)
    assert run_once(interpreter, np.array([False])).tolist() == [False]


def test_memory_limit_rejects_a_large_input(scale):
    limit = twite.memory_limit()
    scale.resize_tensor_input(X, [1 << 28, 2])
    twite.set_memory_limit(1 << 30)
    try:
        with pytest.raises(RuntimeError, match=f"the memory limit is {1 << 30}"):
            scale.allocate_tensors()
    finally:
        twite.set_memory_limit(limit)


def test_importing_does_not_load_ml_dtypes():
    script = "import sys, twite; assert 'ml_dtypes' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=Path(twite.__file__).parents[1], check=True)
