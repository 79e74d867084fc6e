"""Trains the demo's digit classifier, and writes it with its labels and an image to try."""

from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from export import Array, to_tflite
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from sklearn.datasets import load_digits

FOLDER = Path(__file__).parent
LABELS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
FILTERS = 32
HELD_OUT = 360
EPOCHS = 60
BATCH = 32
LEARNING_RATE = 0.005

Weights = dict[str, Array]


def forward(weights: Weights, images: Array) -> tuple[Array, Array, Array, Array]:
    """Returns the 3x3 patches, the 2x2 blocks of features, their maxima and the probabilities."""
    count = len(images)
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1)])
    patches = sliding_window_view(padded, (1, 3, 3)).reshape(-1, 9)
    features = np.maximum(patches @ weights["filters"].T + weights["filter_bias"], 0)
    blocks = features.reshape(count, 4, 2, 4, 2, FILTERS)
    pooled = blocks.max((2, 4), keepdims=True)
    logits = pooled.reshape(count, -1) @ weights["dense"].T + weights["dense_bias"]
    scores = np.exp(logits - logits.max(1, keepdims=True))
    return patches, blocks, pooled, scores / scores.sum(1, keepdims=True)


def gradients(weights: Weights, images: Array, digits: Array) -> Weights:
    """Returns the gradients of the mean cross-entropy."""
    patches, blocks, pooled, probabilities = forward(weights, images)
    d_logits = (probabilities - np.eye(len(LABELS))[digits]) / len(digits)
    d_pooled = (d_logits @ weights["dense"]).reshape(pooled.shape)
    d_features = (d_pooled * ((blocks == pooled) & (blocks > 0))).reshape(-1, FILTERS)
    return {
        "filters": d_features.T @ patches,
        "filter_bias": d_features.sum(0),
        "dense": d_logits.T @ pooled.reshape(len(digits), -1),
        "dense_bias": d_logits.sum(0),
    }


def train(images: Array, digits: Array) -> Weights:
    """Trains with Adam, and a learning rate that decays linearly to zero."""
    random = np.random.default_rng(0)
    weights = {
        "filters": random.normal(0, 0.4, (FILTERS, 9)),
        "filter_bias": np.zeros(FILTERS),
        "dense": random.normal(0, 0.04, (len(LABELS), 16 * FILTERS)),
        "dense_bias": np.zeros(len(LABELS)),
    }
    means = {name: np.zeros_like(value) for name, value in weights.items()}
    squares = {name: np.zeros_like(value) for name, value in weights.items()}
    steps = EPOCHS * len(digits) // BATCH
    for step in range(1, steps + 1):
        batch = random.choice(len(digits), BATCH, replace=False)
        noisy = images[batch] + random.normal(0, 0.1, (BATCH, 8, 8))
        rate = LEARNING_RATE * (1 - step / steps) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for name, gradient in gradients(weights, noisy, digits[batch]).items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.001 * (gradient**2 - squares[name])
            weights[name] -= rate * means[name] / (np.sqrt(squares[name]) + 1e-8)
    return weights


def run_in_litert(model: bytes, images: Array) -> Array:
    batch = images[..., None].astype(np.float32)
    runner = Interpreter(model_content=model).get_signature_runner()
    return np.asarray(runner(picture=batch)["probabilities"])


def main() -> None:
    data = load_digits()
    images, digits = 1 - data.images / 16, data.target  # Dark ink on white, from 0 to 1.
    weights = train(images[:-HELD_OUT], digits[:-HELD_OUT])
    model = to_tflite(**weights)

    images, digits = images[-HELD_OUT:], digits[-HELD_OUT:]
    probabilities = run_in_litert(model, images)
    np.testing.assert_allclose(probabilities, forward(weights, images)[-1], atol=1e-4)
    right = np.sum(probabilities.argmax(1) == digits)
    print(f"{right} of {HELD_OUT} held-out digits are right ({right / HELD_OUT:.1%})")

    (FOLDER / "digits.tflite").write_bytes(model)
    (FOLDER / "labels.txt").write_text("\n".join(LABELS) + "\n")
    seven = np.round(images[digits == 7][0] * 255).astype(np.uint8)
    Image.fromarray(seven).resize((128, 128), Image.Resampling.NEAREST).save(FOLDER / "seven.png")


if __name__ == "__main__":
    main()
