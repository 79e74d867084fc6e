package dev.twite;

import java.nio.ByteBuffer;

/**
 * An input or output of a model. It follows the interpreter's resizes and runs, and its methods
 * throw {@link IllegalStateException} once that is closed.
 */
public interface Tensor {
  /**
   * Defines {@code realValue = scale * (quantizedValue - zeroPoint)}. Both parameters are 0 unless
   * the tensor has exactly one scale.
   */
  final class QuantizationParams {
    private final float scale;
    private final int zeroPoint;

    public QuantizationParams(float scale, int zeroPoint) {
      this.scale = scale;
      this.zeroPoint = zeroPoint;
    }

    public float getScale() {
      return scale;
    }

    public int getZeroPoint() {
      return zeroPoint;
    }
  }

  /**
   * Returns the type of the elements.
   *
   * @throws IllegalArgumentException if {@link DataType} lacks it. Such a tensor still takes and
   *     fills a {@link ByteBuffer}.
   */
  DataType dataType();

  int numDimensions();

  int numBytes();

  int numElements();

  int[] shape();

  /** Returns the shape, with -1 for each dimension that is meant to be resized. */
  int[] shapeSignature();

  /** Returns the tensor's index in its subgraph. */
  int index();

  String name();

  QuantizationParams quantizationParams();

  /** Returns a copy of the tensor's bytes, in native order. */
  ByteBuffer asReadOnlyBuffer();
}
