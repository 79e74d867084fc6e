"""Which errors come from allocate_tensors, and which only when the node runs."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import twite
from small_models import make_model, make_subgraph, make_tensor

RESOLVERS = [twite.OpResolverType.AUTO, twite.OpResolverType.BUILTIN_REF]


def create_interpreter(content, resolver=twite.OpResolverType.AUTO):
    interpreter = twite.Interpreter(model_content=content, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    return interpreter


def to_buffer(values):
    return np.array(values, np.int32).view(np.uint8)


def build_pair_reshape(shape, output_type="int32"):
    """Reshapes a vector to [-1, 2], which is invalid at the placeholder size 1."""
    tensors = [
        make_tensor("x", "int32", shape),
        make_tensor("shape", "int32", [2], buffer=1),
        make_tensor("y", output_type, [-1, 2]),
    ]
    main = make_subgraph(tensors, [0], [2], ("RESHAPE", [0, 1], [2]))
    return make_model(main, constants=[to_buffer([-1, 2])], signatures=["pairs"])


@pytest.mark.parametrize("resolver", RESOLVERS)
def test_error_at_the_stored_shape_is_deferred_to_invoke(resolver):
    interpreter = create_interpreter(build_pair_reshape([-1]), resolver)
    with pytest.raises(RuntimeError, match=r"node 0 \(RESHAPE"):
        interpreter.invoke()
    runner = interpreter.get_signature_runner()
    assert runner(X=np.int32([1, 2, 3, 4]))["Y"].tolist() == [[1, 2], [3, 4]]
    interpreter.resize_tensor_input(0, [3])
    with pytest.raises(RuntimeError, match=r"node 0 \(RESHAPE"):
        interpreter.allocate_tensors()


def test_error_in_a_static_model_is_reported_at_allocation():
    with pytest.raises(RuntimeError, match="RESHAPE"):
        create_interpreter(build_pair_reshape([1]))


def test_type_error_in_a_dynamic_model_is_reported_at_allocation():
    tensors = [make_tensor("x", "float32", [-1, 2]), make_tensor("y", "int32", [-1, 2])]
    with pytest.raises(RuntimeError, match="output 0 is int32"):
        create_interpreter(make_model(make_subgraph(tensors, [0], [1], ("NEG", [0], [1]))))


def build_invalid_subgraph(kind):
    """Takes a flag and int32[3]. Constants 1 to 3 are [7], 100 zeros and 100 sevens."""
    tensors = [
        make_tensor("flag", "bool", [1]),
        make_tensor("x", "int32", [3]),
        make_tensor("y", "int32", [3]),
    ]
    table = make_tensor("table", "int32", [1], buffer=1)
    if kind == "shape":
        tensors.append(make_tensor("zeros", "int32", [100], buffer=2))
        return make_subgraph(tensors, [0, 1], [0, 2], ("ADD", [1, 3], [2]))
    # The index is out of range. A small result is folded at once, and a large one on first use.
    size, buffer = (1, 1) if kind == "small_constant" else (100, 3)
    tensors += [
        table,
        make_tensor("indices", "int32", [size], buffer=buffer),
        make_tensor("gathered", "int32", [size]),
    ]
    gather = ("GATHER", [3, 4], [5], schema.GatherOptionsT())
    join = ("CONCATENATION", [1, 5], [2], schema.ConcatenationOptionsT())
    return make_subgraph(tensors, [0, 1], [0, 2], gather, join)


@pytest.mark.parametrize("resolver", RESOLVERS)
@pytest.mark.parametrize("kind", ["shape", "small_constant", "large_constant"])
@pytest.mark.parametrize("operator", ["IF", "WHILE"])
def test_invalid_subgraph_fails_only_when_it_runs(operator, kind, resolver):
    def make_operands():
        return [make_tensor("flag", "bool", [1]), make_tensor("x", "int32", [3])]

    if operator == "IF":
        node = ("IF", [0, 0, 1], [2, 3], schema.IfOptionsT(1, 2))
        other = make_subgraph(make_operands(), [0, 1], [0, 1])
    else:
        node = ("WHILE", [0, 1], [2, 3], schema.WhileOptionsT(2, 1))
        other = make_subgraph(make_operands(), [0, 1], [0])
    main = make_subgraph(make_operands() + make_operands(), [0, 1], [3], node)
    constants = [to_buffer([7]), to_buffer([0] * 100), to_buffer([7] * 100)]
    content = make_model(main, build_invalid_subgraph(kind), other, constants=constants)
    interpreter = create_interpreter(content, resolver)
    interpreter.set_tensor(1, np.int32([1, 2, 3]))
    for _ in range(2):
        interpreter.set_tensor(0, np.array([False]))
        interpreter.invoke()
        assert interpreter.get_tensor(3).tolist() == [1, 2, 3]
        interpreter.set_tensor(0, np.array([True]))
        with pytest.raises(RuntimeError, match="node 0 of subgraph 1"):
            interpreter.invoke()
