package dev.twite;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Runs a .tflite model, with the methods of {@code org.tensorflow.lite.Interpreter}.
 *
 * <pre>{@code
 * try (Interpreter interpreter = new Interpreter(new File("model.tflite"))) {
 *   interpreter.run(input, output);
 * }
 * }</pre>
 */
public final class Interpreter implements InterpreterApi {
  /** The options of {@link InterpreterApi}, with setters that chain to this subclass. */
  public static class Options extends InterpreterApi.Options {
    public Options() {}

    public Options(InterpreterApi.Options other) {
      super(other);
    }

    @Override
    public Options setNumThreads(int numThreads) {
      super.setNumThreads(numThreads);
      return this;
    }

    @Override
    public Options setUseXNNPACK(boolean useXnnpack) {
      super.setUseXNNPACK(useXnnpack);
      return this;
    }

    @Override
    public Options setCancellable(boolean cancellable) {
      super.setCancellable(cancellable);
      return this;
    }

    @Override
    public Options setUseNNAPI(boolean useNnapi) {
      super.setUseNNAPI(useNnapi);
      return this;
    }

    @Override
    public Options setCompressQuantizationZeroPoints(boolean compress) {
      super.setCompressQuantizationZeroPoints(compress);
      return this;
    }

    @Override
    public Options setRuntime(TfLiteRuntime runtime) {
      super.setRuntime(runtime);
      return this;
    }

    /** Has no effect: float32 stays float32. */
    public Options setAllowFp16PrecisionForFp32(boolean allow) {
      return this;
    }

    /** Has no effect: outputs are always in the CPU's memory. */
    public Options setAllowBufferHandleOutput(boolean allow) {
      return this;
    }
  }

  private final Session session;

  public Interpreter(File modelFile) {
    this(modelFile, null);
  }

  /** Maps a file, which must not change while the interpreter is open. Options may be null. */
  public Interpreter(File modelFile, Options options) {
    session = Session.open(modelFile, options == null ? new Options() : options);
  }

  public Interpreter(ByteBuffer model) {
    this(model, null);
  }

  /**
   * Loads a model from the whole capacity of a buffer. A mapped or direct one is used in place, and
   * must not change while the interpreter is open. Options may be null.
   */
  public Interpreter(ByteBuffer model, Options options) {
    session = Session.open(model, options == null ? new Options() : options);
  }

  @Override
  public void run(Object input, Object output) {
    runForMultipleInputsOutputs(new Object[] {input}, Collections.singletonMap(0, output));
  }

  @Override
  public void runForMultipleInputsOutputs(Object[] inputs, Map<Integer, Object> outputs) {
    session.runExclusively(() -> session.main().run(inputs, outputs));
  }

  /** Runs the model's only signature. */
  public void runSignature(Map<String, Object> inputs, Map<String, Object> outputs) {
    runSignature(inputs, outputs, null);
  }

  /** Runs the signature {@code key}, with inputs and outputs that are identified by name. */
  public void runSignature(Map<String, Object> inputs, Map<String, Object> outputs, String key) {
    session.runExclusively(() -> session.signature(key).runByName(inputs, outputs));
  }

  @Override
  public void allocateTensors() {
    session.runExclusively(() -> session.main().allocate());
  }

  @Override
  public void resizeInput(int index, int[] shape) {
    resizeInput(index, shape, false);
  }

  @Override
  public void resizeInput(int index, int[] shape, boolean strict) {
    session.runExclusively(() -> session.main().resize(index, shape, strict));
  }

  @Override
  public int getInputTensorCount() {
    return session.main().inputs.count();
  }

  @Override
  public int getInputIndex(String name) {
    return session.main().inputs.getIndex(name);
  }

  @Override
  public Tensor getInputTensor(int index) {
    return session.main().inputs.get(index);
  }

  @Override
  public int getOutputTensorCount() {
    return session.main().outputs.count();
  }

  @Override
  public int getOutputIndex(String name) {
    return session.main().outputs.getIndex(name);
  }

  @Override
  public Tensor getOutputTensor(int index) {
    return session.main().outputs.get(index);
  }

  public String[] getSignatureKeys() {
    return session.signatureKeys();
  }

  /** Returns the names in alphabetical order. The key of a model's only signature may be null. */
  public String[] getSignatureInputs(String key) {
    return session.signature(key).inputs.getSortedNames();
  }

  /** Returns the names in alphabetical order. The key of a model's only signature may be null. */
  public String[] getSignatureOutputs(String key) {
    return session.signature(key).outputs.getSortedNames();
  }

  public Tensor getInputTensorFromSignature(String name, String key) {
    return session.signature(key).inputs.getByName(name);
  }

  public Tensor getOutputTensorFromSignature(String name, String key) {
    return session.signature(key).outputs.getByName(name);
  }

  @Override
  public Long getLastNativeInferenceDurationNanoseconds() {
    return session.getLastDuration();
  }

  /** Resets the state of recurrent operators to zero. */
  public void resetVariableTensors() {
    session.resetVariables();
  }

  /**
   * If {@code cancelled} is true, the run in progress and all later ones throw {@link
   * IllegalArgumentException} until this is called with false. It does not wait for the run to
   * stop.
   *
   * @throws IllegalStateException unless the options made the interpreter cancellable
   */
  public void setCancelled(boolean cancelled) {
    session.setCancelled(cancelled);
  }

  /**
   * Makes each later run throw {@link IllegalArgumentException} once it exceeds {@code limit}.
   * {@code Long.MAX_VALUE} removes the limit. This is a Twite extension.
   */
  public void setTimeLimit(long limit, TimeUnit unit) {
    session.setTimeLimit(unit.toNanos(limit));
  }

  @Override
  public void close() {
    session.close();
  }
}
