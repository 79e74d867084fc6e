package dev.twite;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.Map;

/**
 * Runs the main subgraph of a model. Only one thread at a time may run or resize it.
 *
 * <p>A bad model or argument, and a run that fails, throw {@link IllegalArgumentException}. Shapes
 * that the model cannot take, an unsupported operator and a closed interpreter throw {@link
 * IllegalStateException}.
 */
public interface InterpreterApi extends AutoCloseable {
  /** The settings of an interpreter, which are read once, when it is made. */
  class Options {
    /** Where TensorFlow Lite looks for its runtime. Twite is always part of the application. */
    public enum TfLiteRuntime {
      FROM_APPLICATION_ONLY,
      FROM_SYSTEM_ONLY,
      PREFER_SYSTEM_OVER_APPLICATION
    }

    private int numThreads = -1;
    private boolean useXnnpack = true;
    private boolean useNnapi;
    private boolean cancellable;
    private boolean compressZeroPoints;
    private TfLiteRuntime runtime = TfLiteRuntime.FROM_APPLICATION_ONLY;

    public Options() {}

    public Options(Options other) {
      numThreads = other.numThreads;
      useXnnpack = other.useXnnpack;
      useNnapi = other.useNnapi;
      cancellable = other.cancellable;
      compressZeroPoints = other.compressZeroPoints;
      runtime = other.runtime;
    }

    /** Sets how many threads a run may use. -1, the default, and 0 mean one. */
    public Options setNumThreads(int numThreads) {
      this.numThreads = numThreads;
      return this;
    }

    public int getNumThreads() {
      return numThreads;
    }

    /** If {@code useXnnpack} is false, only Twite's own kernels run. */
    public Options setUseXNNPACK(boolean useXnnpack) {
      this.useXnnpack = useXnnpack;
      return this;
    }

    public boolean getUseXNNPACK() {
      return useXnnpack;
    }

    /** Allows {@link Interpreter#setCancelled}. */
    public Options setCancellable(boolean cancellable) {
      this.cancellable = cancellable;
      return this;
    }

    public boolean isCancellable() {
      return cancellable;
    }

    /** Has no effect: the model runs on the CPU. */
    public Options setUseNNAPI(boolean useNnapi) {
      this.useNnapi = useNnapi;
      return this;
    }

    public boolean getUseNNAPI() {
      return useNnapi;
    }

    /** Has no effect: equal zero points are always stored once. */
    public Options setCompressQuantizationZeroPoints(boolean compress) {
      compressZeroPoints = compress;
      return this;
    }

    public boolean getCompressQuantizationZeroPoints() {
      return compressZeroPoints;
    }

    /** Has no effect. */
    public Options setRuntime(TfLiteRuntime runtime) {
      this.runtime = runtime;
      return this;
    }

    public TfLiteRuntime getRuntime() {
      return runtime;
    }
  }

  static InterpreterApi create(File modelFile, Options options) {
    return new Interpreter(modelFile, options == null ? null : new Interpreter.Options(options));
  }

  static InterpreterApi create(ByteBuffer model, Options options) {
    return new Interpreter(model, options == null ? null : new Interpreter.Options(options));
  }

  /** Runs a model with one input, and copies out its first output. */
  void run(Object input, Object output);

  /**
   * Copies in every input, runs the model, and copies out the outputs at the map's indices.
   *
   * <p>An input is a nested array, to whose shape the tensor is resized; a boxed scalar or a
   * string; or a {@link java.nio.Buffer} whose capacity is the tensor's size. An output is a nested
   * array of the tensor's shape; a buffer, which is written at its position; or null.
   */
  void runForMultipleInputsOutputs(Object[] inputs, Map<Integer, Object> outputs);

  /** Computes the output shapes after a resize. Otherwise the next run does that. */
  void allocateTensors();

  void resizeInput(int index, int[] shape);

  /** With {@code strict}, only dimensions that are -1 in the shape signature may change. */
  void resizeInput(int index, int[] shape, boolean strict);

  int getInputTensorCount();

  /** Returns the index of the input called {@code name}. */
  int getInputIndex(String name);

  Tensor getInputTensor(int index);

  int getOutputTensorCount();

  /** Returns the index of the output called {@code name}. */
  int getOutputIndex(String name);

  Tensor getOutputTensor(int index);

  /** Returns the duration of the last run, excluding its copies, or null if it did not finish. */
  Long getLastNativeInferenceDurationNanoseconds();

  /** Frees the interpreter, after any run in progress. Closing it again does nothing. */
  @Override void close();
}
