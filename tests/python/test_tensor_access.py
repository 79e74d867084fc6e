"""Reading and resizing tensors that are not ordinary inputs and outputs."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import small_models
import twite
from small_models import make_model, make_subgraph, make_tensor

X, PRODUCT, Y, FACTORS = range(4)  # The tensors of small_models.make_arithmetic_model().
OPTION = "experimental_preserve_all_tensors"


def test_constant_is_readable_before_allocation():
    interpreter = twite.Interpreter(model_content=small_models.make_arithmetic_model())
    assert interpreter.get_tensor(FACTORS).tolist() == [2, 3]
    assert interpreter.tensor(FACTORS)().tolist() == [2, 3]


@pytest.mark.parametrize("index", [PRODUCT, Y])
def test_resizing_a_computed_tensor_is_accepted(index):
    interpreter = twite.Interpreter(model_content=small_models.make_arithmetic_model())
    interpreter.resize_tensor_input(X, [2, 2])
    interpreter.resize_tensor_input(index, [7, 2])
    assert interpreter.get_tensor_details()[index]["shape"].tolist() == [7, 2]
    interpreter.allocate_tensors()
    interpreter.set_tensor(X, np.ones((2, 2), np.float32))
    interpreter.invoke()
    assert interpreter.get_tensor(Y).tolist() == [[-2, -3]] * 2


@pytest.mark.parametrize("resolver", twite.OpResolverType)
def test_intermediate_tensor_is_an_error_that_names_the_option(resolver):
    interpreter = twite.Interpreter(
        model_content=small_models.make_arithmetic_model(), experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    interpreter.invoke()
    with pytest.raises(ValueError, match=OPTION):
        interpreter.get_tensor(PRODUCT)
    with pytest.raises(ValueError, match=OPTION):
        interpreter.tensor(PRODUCT)()
    assert interpreter.get_tensor_details()[PRODUCT]["shape"].tolist() == [1, 2]


def test_signature_may_output_an_intermediate_tensor():
    file = schema.ModelT.InitFromPackedBuf(small_models.make_arithmetic_model())
    file.signatureDefs[0].outputs.append(schema.TensorMapT("PRODUCT", PRODUCT))
    builder = flatbuffers.Builder()
    builder.Finish(file.Pack(builder), b"TFL3")
    interpreter = twite.Interpreter(model_content=bytes(builder.Output()))
    outputs = interpreter.get_signature_runner("scale")(X=np.float32([[1, 1]]))
    assert (outputs["PRODUCT"].tolist(), outputs["Y"].tolist()) == ([[2, 3]], [[-2, -3]])


@pytest.mark.parametrize("preserves", [False, True])
def test_tensors_of_a_called_subgraph_need_the_option(preserves):
    vectors = [make_tensor(name, "float32", [1]) for name in ("x", "negated", "y")]
    branch = make_subgraph(vectors, [0], [2], ("NEG", [0], [1]), ("SQUARE", [1], [2]))
    tensors = [make_tensor("flag", "bool", [1]), vectors[0], vectors[2]]
    main = make_subgraph(tensors, [0, 1], [2], ("IF", [0, 1], [2], schema.IfOptionsT(1, 1)))
    interpreter = twite.Interpreter(model_content=make_model(main, branch), **{OPTION: preserves})
    interpreter.allocate_tensors()
    interpreter.set_tensor(1, np.float32([3]))
    interpreter.invoke()
    for index, expected in enumerate([3, -3, 9]):
        if preserves:
            assert interpreter.get_tensor(index, 1).tolist() == [expected]
        else:
            with pytest.raises(ValueError, match=OPTION):
                interpreter.get_tensor(index, 1)


def build_negation(**fields):
    tensors = [make_tensor("x", "int32", [2], buffer=1, **fields), make_tensor("y", "int32", [2])]
    inputs = [] if fields else [0]
    stored = np.int32([4, 5]).view(np.uint8)
    return make_model(make_subgraph(tensors, inputs, [1], ("NEG", [0], [1])), constants=[stored])


def test_input_starts_with_its_stored_data_or_with_zeros():
    interpreter = twite.Interpreter(model_content=build_negation())
    assert interpreter.get_tensor(0).tolist() == [4, 5]
    for expected in ([-4, -5], [0], [-4, -5]):
        interpreter.resize_tensor_input(0, [len(expected)])
        interpreter.allocate_tensors()
        interpreter.invoke()
        assert interpreter.get_tensor(1).tolist() == expected
        interpreter.set_tensor(0, np.full(len(expected), 9, np.int32))
        interpreter.invoke()
        assert interpreter.get_tensor(1).tolist() == [-9] * len(expected)


def test_variable_with_stored_data_is_rejected():
    interpreter = twite.Interpreter(model_content=build_negation(isVariable=True))
    with pytest.raises(RuntimeError, match=r"variable tensor 0 .* stored data"):
        interpreter.allocate_tensors()
