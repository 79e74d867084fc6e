"""Case generators for recurrent operators with float or dynamic-range weights."""

import numpy as np
from case_generator import RUN_COUNT, apply_activation, make_options, register_generator
from graphs import Tensor, TypeSpec
from neural_cases import generate_weights

TANH = 4


class CellBuilder:
    """Generates the operands of recurrent cells that share one input."""

    def __init__(self, gen, is_sequence):
        self.gen = gen
        self.type_name = gen.choice(["float32", "float32", "qint8", "qint4"])
        self.batch = gen.random_int(1, 3)
        self.depth = gen.random_length()
        self.units = gen.random_length(20)
        self.time_major = gen.random_bool()
        self.outer = [self.batch]
        if is_sequence:
            self.outer.insert(0 if self.time_major else 1, gen.random_int(1, 4))
        self.input = gen.random_tensor(
            "float32", [*self.outer, self.depth], -0.5, 0.5, role="input"
        )
        gen.extra_tolerance = 1e-4 if self.type_name == "float32" else 0.08

    def make_weights(self, *shape):
        return generate_weights(self.gen, self.type_name, shape, None)

    def make_vector(self, length):
        return self.gen.random_tensor("float32", [length], -1, 1, role="constant")

    def make_state(self, width):
        return Tensor(TypeSpec("float32"), np.zeros([self.batch, width], np.float32), "variable")

    def make_placeholder_result(self, width):
        """Returns zeros of the output shape, for an operator that has no NumPy implementation."""
        self.gen.has_expected_values = False
        return np.zeros([*self.outer, width])

    def add_node(self, op, operands, results, options):
        options.timeMajor = self.time_major
        options.asymmetricQuantizeInputs = self.gen.random_bool()
        results = [(TypeSpec("float32"), result) for result in results]
        self.gen.add_node(op, [self.input, *operands], results, options)


def run_rnn_sequence(builder, operands, activation, direction):
    """Returns the hidden states of a basic RNN cell in the last of RUN_COUNT runs."""
    weights, recurrent, bias, state = (operand.dequantized for operand in operands)
    steps = (
        builder.input.dequantized
        if builder.time_major
        else builder.input.dequantized.swapaxes(0, -2)
    )
    for _ in range(RUN_COUNT):
        states = []
        for x in steps.reshape(-1, builder.batch, builder.depth)[::direction]:
            accumulators = x @ weights.T + state @ recurrent.T + bias
            state = (
                np.tanh(accumulators)
                if activation == TANH
                else apply_activation(accumulators, activation)
            )
            states.append(state)
    states = np.reshape(states[::direction], (*steps.shape[:-1], builder.units))
    return states if builder.time_major else states.swapaxes(0, -2)


@register_generator("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE_RNN")
def generate_rnn(gen, op):
    builder, activation = CellBuilder(gen, "SEQUENCE" in op), gen.choice([0, 1, TANH])
    units, operands, results = builder.units, [], []
    table = {"R": "RNN", "U": "SequenceRNN", "B": "BidirectionalSequenceRNN"}[op[0]]
    options = make_options(table, fusedActivationFunction=activation)
    for direction in (1, -1) if op.startswith("BI") else (1,):
        operands += [builder.make_weights(units, builder.depth), builder.make_weights(units, units)]
        operands += [builder.make_vector(units), builder.make_state(units)]
        results.append(run_rnn_sequence(builder, operands[-4:], activation, direction))
    if op.startswith("BI"):
        operands += [None] * 3
        options.mergeOutputs = gen.random_bool()
        results = [np.concatenate(results, -1)] if options.mergeOutputs else results
    builder.add_node(op, operands, results, options)


@register_generator("LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_LSTM")
def generate_lstm(gen, op):
    builder = CellBuilder(gen, "SEQUENCE" in op)
    units, has_input_gate = builder.units, gen.random_bool()
    has_peepholes, has_projection = gen.random_bool(), gen.random_bool()
    width = gen.random_length(12) if has_projection else units

    def make_gates(make, *shape, count=4):
        return [make(*shape) if gate or has_input_gate else None for gate in range(count)]

    def make_cell_weights():
        return [
            *make_gates(builder.make_weights, units, builder.depth),
            *make_gates(builder.make_weights, units, width),
            *(make_gates(builder.make_weights, units, count=3) if has_peepholes else [None] * 3),
            *make_gates(builder.make_vector, units),
            *(
                [builder.make_weights(width, units), builder.make_vector(width)]
                if has_projection
                else [None] * 2
            ),
        ]

    def make_states():
        return [builder.make_state(width), builder.make_state(units)]

    table = op.title().replace("_", "").replace("Lstm", "LSTM")
    options = make_options(table, fusedActivationFunction=TANH)
    options.cellClip, options.projClip = gen.choice([0, 0.5]), gen.choice([0, 0.75])
    if not op.startswith("BI"):
        layer_norm_weights = (
            make_gates(builder.make_vector, units)
            if units > 4 and gen.random_bool()
            else [None] * 4
        )
        builder.add_node(
            op,
            make_cell_weights() + make_states() + layer_norm_weights,
            [builder.make_placeholder_result(width)],
            options,
        )
        return
    # LiteRT overruns its state buffers with merge_outputs, batch-major data and a batch above 1.
    options.mergeOutputs = gen.random_bool() and (builder.time_major or builder.batch == 1)
    results = (
        [builder.make_placeholder_result(2 * width)]
        if options.mergeOutputs
        else [builder.make_placeholder_result(width)] * 2
    )
    builder.add_node(
        op,
        make_cell_weights() + make_cell_weights() + make_states() + make_states() + [None] * 9,
        results,
        options,
    )


@register_generator("SVDF")
def generate_svdf(gen, op):
    builder = CellBuilder(gen, is_sequence=False)
    rank = gen.random_int(1, 3)
    memory_size = gen.random_int(1, 9)
    filters = builder.units * rank
    operands = [
        builder.make_weights(filters, builder.depth),
        builder.make_weights(filters, memory_size),
    ]
    operands += [
        builder.make_vector(builder.units) if gen.random_bool() else None,
        builder.make_state(filters * memory_size),
    ]
    options = make_options("SVDF", rank=rank, fusedActivationFunction=gen.choice([0, 1]))
    builder.add_node(op, operands, [builder.make_placeholder_result(builder.units)], options)
