"""Prints the best class for an image: classify.py MODEL.tflite IMAGE

The model takes float32 [1, height, width, 1 or 3], from 0 to 1, and returns float32 scores.
"""

import sys

import numpy as np
from PIL import Image

import twite

interpreter = twite.Interpreter(sys.argv[1])
interpreter.allocate_tensors()
source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
_, height, width, channels = source["shape"]

image = Image.open(sys.argv[2]).convert("L" if channels == 1 else "RGB")
pixels = np.asarray(image.resize((width, height), Image.Resampling.NEAREST), np.float32) / 255
interpreter.set_tensor(source["index"], pixels.reshape(source["shape"]))
interpreter.invoke()
scores = interpreter.get_tensor(result["index"])
print(f"class {scores.argmax()}, score {scores.max():.2f}")
