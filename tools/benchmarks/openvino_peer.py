"""Runs OpenVINO in float32 behind the subset of LiteRT's Interpreter API that benchmarks use."""

import numpy as np
import openvino


class Interpreter:
    def __init__(self, model_path, num_threads):
        self._core = openvino.Core()
        self._model = self._core.read_model(model_path)
        self._settings = {"INFERENCE_NUM_THREADS": num_threads, "INFERENCE_PRECISION_HINT": "f32"}

    def get_input_details(self):
        return [
            {"index": index, "shape": np.array(port.partial_shape.get_max_shape())}
            for index, port in enumerate(self._model.inputs)
        ]

    def get_output_details(self):
        return [{"index": index} for index in range(len(self._model.outputs))]

    def resize_tensor_input(self, index, shape):
        self._model.reshape({index: shape})

    def allocate_tensors(self):
        compiled = self._core.compile_model(self._model, "CPU", self._settings)
        self._request = compiled.create_infer_request()

    def set_tensor(self, index, value):
        self._request.get_input_tensor(index).data[...] = value

    def invoke(self):
        self._request.infer(share_outputs=True)

    def get_tensor(self, index):
        return self._request.get_output_tensor(index).data.copy()
