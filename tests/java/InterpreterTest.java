import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import dev.twite.DataType;
import dev.twite.Interpreter;
import dev.twite.InterpreterApi;
import dev.twite.Tensor;
import dev.twite.TensorFlowLite;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.After;
import org.junit.Test;
import org.junit.function.ThrowingRunnable;

/** Runs in a directory where test_java.py has written the models of small_models.py. */
public final class InterpreterTest {
  private static final File ARITHMETIC = new File("arithmetic.tflite");

  private final Interpreter scale = new Interpreter(ARITHMETIC);

  @After
  public void close() {
    scale.close();
  }

  private static Interpreter open(String name) {
    return new Interpreter(new File(name + ".tflite"));
  }

  private static void assertScales(InterpreterApi interpreter) {
    float[][] output = new float[1][2];
    interpreter.run(new float[][] {{1, -2}}, output);
    assertArrayEquals(new float[] {-2, 6}, output[0], 0);
  }

  private static void assertFails(
      Class<? extends Throwable> type, String message, ThrowingRunnable call) {
    String actual = assertThrows(type, call).getMessage();
    assertTrue(actual, actual.contains(message));
  }

  private static void assertRejected(String message, ThrowingRunnable call) {
    assertFails(IllegalArgumentException.class, message, call);
  }

  @Test
  public void holdsTheModelBufferUntilClosed() throws IOException {
    byte[] bytes = Files.readAllBytes(ARITHMETIC.toPath());
    ByteBuffer buffer = ByteBuffer.allocateDirect(bytes.length).put(bytes);
    WeakReference<ByteBuffer> reference = new WeakReference<>(buffer);
    try (Interpreter interpreter = new Interpreter(buffer)) {
      buffer = null;
      System.gc();
      assertNotNull(reference.get());
      assertScales(interpreter);
    }
    System.gc();
    assertNull(reference.get());
  }

  @Test
  public void loadsFromEveryKindOfBuffer() throws IOException {
    byte[] bytes = Files.readAllBytes(ARITHMETIC.toPath());
    ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length).put(bytes);
    try (FileChannel file = FileChannel.open(ARITHMETIC.toPath())) {
      ByteBuffer mapped = file.map(FileChannel.MapMode.READ_ONLY, 0, file.size());
      for (ByteBuffer model : List.of(mapped, direct, ByteBuffer.wrap(bytes))) {
        InterpreterApi.Options options = new InterpreterApi.Options().setNumThreads(2);
        try (InterpreterApi interpreter = InterpreterApi.create(model, options)) {
          assertScales(interpreter);
        }
      }
    }
  }

  @Test
  public void usesADirectBufferInPlace() throws IOException {
    byte[] bytes = Files.readAllBytes(ARITHMETIC.toPath());
    ByteBuffer model = ByteBuffer.allocateDirect(bytes.length).put(bytes);
    try (Interpreter interpreter = new Interpreter(model)) {
      String name = "\1\0\0\0x\0";
      model.put(new String(bytes, "ISO-8859-1").indexOf(name) + name.indexOf('x'), (byte) 'z');
      assertEquals("z", interpreter.getInputTensor(0).name());
    }
  }

  @Test
  public void describesTensors() {
    Tensor input = scale.getInputTensor(scale.getInputIndex("x"));
    Tensor output = scale.getOutputTensor(scale.getOutputIndex("y"));
    scale.resizeInput(0, new int[] {3, 2}, true);
    scale.allocateTensors();
    assertEquals(DataType.FLOAT32, input.dataType());
    assertArrayEquals(new int[] {-1, 2}, input.shapeSignature());
    assertArrayEquals(new int[] {3, 2}, output.shape());
    assertEquals(
        List.of(2, 6, 24, 2),
        List.of(output.numDimensions(), output.numElements(), output.numBytes(), output.index()));
    assertEquals(0, output.quantizationParams().getScale(), 0);
    try (Interpreter quantized = open("int8")) {
      assertEquals(0.5, quantized.getInputTensor(0).quantizationParams().getScale(), 0);
      assertEquals(-3, quantized.getInputTensor(0).quantizationParams().getZeroPoint());
    }
    assertTrue(TensorFlowLite.runtimeVersion().matches("\\d+\\.\\d+\\.\\d+"));
  }

  @Test
  public void resizesToAnArray() {
    assertNull(scale.getLastNativeInferenceDurationNanoseconds());
    float[][] output = new float[2][2];
    scale.run(new float[][] {{1, 1}, {2, 2}}, output);
    assertArrayEquals(new float[][] {{-2, -3}, {-4, -6}}, output);
    assertTrue(scale.getLastNativeInferenceDurationNanoseconds() >= 0);
    scale.run(new float[0][2], new float[0][2]);
    assertArrayEquals(new int[] {0, 2}, scale.getOutputTensor(0).shape());
    assertScales(scale);
  }

  @Test
  public void copiesArraysOfEveryType() {
    List<Map.Entry<String, Object>> cases = List.of(
        Map.entry("int8", new byte[] {-1, 2}), Map.entry("int16", new short[] {-300, 2}),
        Map.entry("int32", new int[] {-70000, 2}), Map.entry("int64", new long[] {1L << 40, 2}),
        Map.entry("bool", new boolean[] {true, false}),
        Map.entry("string", new String[] {"é\0", "😀"}),
        Map.entry("string", new byte[][] {{-1, 0}, {}}));
    for (Map.Entry<String, Object> entry : cases) {
      try (Interpreter identity = open(entry.getKey())) {
        Object output = Array.newInstance(entry.getValue().getClass().getComponentType(), 2);
        identity.run(entry.getValue(), output);
        assertArrayEquals(entry.getKey(), new Object[] {entry.getValue()}, new Object[] {output});
      }
    }
  }

  @Test
  public void copiesImagesWithShortRows() {
    byte[][][] image = {{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
    byte[][][] copy = new byte[2][2][2];
    try (Interpreter identity = open("image")) {
      identity.run(image, copy);
      assertArrayEquals(image, copy);
      assertEquals(6, identity.getOutputTensor(0).asReadOnlyBuffer().get(5));
      image[1][1] = new byte[3];
      assertRejected("the shape of", () -> identity.run(image, copy));
    }
  }

  @Test
  public void copiesBuffers() {
    ByteBuffer input = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder());
    FloatBuffer output = FloatBuffer.allocate(4);
    scale.run(input.putFloat(1).putFloat(2), output);
    scale.run(FloatBuffer.wrap(new float[] {3, 4}), output);
    assertArrayEquals(new float[] {-2, -6, -6, -12}, output.array(), 0);
    assertEquals(8, input.position());

    try (Interpreter shorts = open("int16"); Interpreter ints = open("int32");
         Interpreter longs = open("int64"); Interpreter halves = open("float16")) {
      ShortBuffer s = ShortBuffer.allocate(2);
      IntBuffer i = IntBuffer.allocate(2);
      LongBuffer l = LongBuffer.allocate(2);
      ByteBuffer b = ByteBuffer.allocate(4);
      shorts.run(ShortBuffer.wrap(new short[] {1, 2}), s);
      ints.run(IntBuffer.wrap(new int[] {1, 3}), i);
      longs.run(LongBuffer.wrap(new long[] {1, 4}), l);
      halves.run(ByteBuffer.wrap(new byte[] {0, 0, 0, 5}), b);
      assertArrayEquals(
          new long[] {2, 3, 4, 5}, new long[] {s.get(1), i.get(1), l.get(1), b.get(3)});
      assertRejected("float16[2], has no DataType", () -> halves.getInputTensor(0).dataType());
    }
  }

  @Test
  public void returnsStringsAsBytes() {
    try (Interpreter identity = open("string")) {
      identity.run(new String[] {"a", "bc"}, null);
      ByteBuffer bytes = identity.getOutputTensor(0).asReadOnlyBuffer();
      assertEquals(
          List.of(2, 16, 17, 19), IntStream.range(0, 4).mapToObj(i -> bytes.getInt()).toList());
      assertEquals('a', bytes.get());
      assertEquals(19, identity.getOutputTensor(0).numBytes());
    }
  }

  @Test
  public void updatesAnOutputWithADynamicShape() {
    try (Interpreter where = open("where")) {
      Tensor output = where.getOutputTensor(0);
      where.run(new boolean[] {true, false, true}, null);
      assertArrayEquals(new int[] {2, 1}, output.shape());
      long[][] indices = new long[1][1];
      where.run(new boolean[] {false, true, false}, indices);
      assertEquals(1, indices[0][0]);
    }
  }

  @Test
  public void runsASignatureByNames() {
    assertArrayEquals(new String[] {"scale", "minus"}, scale.getSignatureKeys());
    assertArrayEquals(new String[] {"A", "B"}, scale.getSignatureInputs("minus"));
    assertArrayEquals(new String[] {"C"}, scale.getSignatureOutputs("minus"));
    int[] difference = new int[2];
    scale.runSignature(Map.of("A", new int[] {5, 7}, "B", 1), Map.of("C", difference), "minus");
    assertArrayEquals(new int[] {4, 6}, difference);
    assertArrayEquals(new int[] {2}, scale.getOutputTensorFromSignature("C", "minus").shape());
    assertEquals("b", scale.getInputTensorFromSignature("B", "minus").name());
  }

  @Test
  public void resetsVariables() {
    try (Interpreter sum = open("running_sum")) {
      float[][] total = new float[1][1];
      sum.run(2f, total);
      sum.run(3f, total);
      assertEquals(5, total[0][0], 0);
      sum.resetVariableTensors();
      sum.run(3f, total);
      assertEquals(3, total[0][0], 0);
    }
  }

  @Test(timeout = 60_000)
  public void cancelsAnInfiniteLoop() throws InterruptedException {
    Interpreter.Options options = new Interpreter.Options().setCancellable(true);
    try (Interpreter loop = new Interpreter(new File("loop.tflite"), options)) {
      CompletableFuture<Void> run = CompletableFuture.runAsync(() -> loop.run(true, null));
      Thread.sleep(50);
      loop.setCancelled(true);
      assertFails(ExecutionException.class, "the run was cancelled", run::get);
      assertRejected("cancelled", () -> loop.run(false, null));
      loop.setCancelled(false);
      loop.run(false, null);
    }
    assertFails(IllegalStateException.class, "setCancellable", () -> scale.setCancelled(true));
  }

  @Test
  public void enforcesTheMemoryLimitAndStaysUsable() {
    long limit = TensorFlowLite.memoryLimit();
    TensorFlowLite.setMemoryLimit(1 << 24);
    try {
      assertEquals(1 << 24, TensorFlowLite.memoryLimit());
      scale.resizeInput(0, new int[] {1 << 24, 2});
      assertFails(IllegalStateException.class, "the memory limit is", scale::allocateTensors);
      float[][] output = new float[1][2];
      scale.run(new float[][] {{1, 2}}, output);
      assertEquals(-6, output[0][1], 0);
    } finally {
      TensorFlowLite.setMemoryLimit(limit);
    }
    assertRejected("negative", () -> TensorFlowLite.setMemoryLimit(-1));
  }

  @Test(timeout = 60_000)
  public void enforcesATimeLimit() {
    try (Interpreter loop = new Interpreter(new File("loop.tflite"))) {
      assertRejected("positive", () -> loop.setTimeLimit(0, TimeUnit.SECONDS));
      loop.setTimeLimit(10, TimeUnit.MILLISECONDS);
      assertRejected("time limit of 0.01 s", () -> loop.run(true, null));
      loop.setTimeLimit(Long.MAX_VALUE, TimeUnit.DAYS);
      loop.run(false, null);
    }
  }

  @Test(timeout = 60_000)
  public void rejectsASecondThread() {
    Interpreter.Options options = new Interpreter.Options().setCancellable(true);
    try (Interpreter loop = new Interpreter(new File("loop.tflite"), options)) {
      Runnable runForever = () -> loop.run(true, null);
      CompletableFuture<Object> firstToEnd = CompletableFuture.anyOf(
          CompletableFuture.runAsync(runForever), CompletableFuture.runAsync(runForever));
      assertFails(ExecutionException.class, "another thread", firstToEnd::get);
      assertFails(IllegalStateException.class, "another thread", loop::allocateTensors);
      loop.setCancelled(true);
    }
  }

  @Test
  public void concurrentCallsGetAnErrorOrTheirOwnResult() {
    IntStream.range(1, 2000).parallel().forEach(n -> {
      float[][] input = new float[n % 3 + 1][2];
      float[][] output = new float[input.length][2];
      input[0][0] = n;
      try {
        scale.run(input, output);
        assertEquals(-2 * n, output[0][0], 0);
      } catch (IllegalStateException error) {
        assertEquals("another thread is using this interpreter", error.getMessage());
      }
    });
  }

  @Test
  public void reportsEachInvalidCallAndStaysUsable() {
    float[][] row = {{1, 2}};
    assertRejected("8 bytes, but the buffer has 4", () -> scale.run(ByteBuffer.allocate(4), null));
    assertRejected("the buffer has 4 left", () -> scale.run(row, FloatBuffer.allocate(1)));
    assertRejected("read-only", () -> scale.run(row, ByteBuffer.allocate(8).asReadOnlyBuffer()));
    assertRejected("float32[1, 2], does not have the type", () -> scale.run(new int[1][2], null));
    assertRejected("the type of double[][]", () -> scale.run(row, new double[1][2]));
    assertRejected("does not fit float[]", () -> scale.run(row, new float[2]));
    assertRejected("the shape of", () -> scale.run(row, new float[1][3]));
    assertRejected("the shape of", () -> scale.run(new float[][] {{1, 2}, {3}}, null));
    assertRejected("the shape of", () -> scale.run(new float[][] {{1, 2}, null}, null));
    assertRejected("is missing", () -> scale.run(null, null));
    assertRejected(
        "1 inputs, not 0", () -> scale.runForMultipleInputsOutputs(new Object[0], Map.of()));
    assertRejected("no output 1", () -> scale.getOutputTensor(1));
    assertRejected("no input 'z'", () -> scale.getInputIndex("z"));
    assertRejected("-1", () -> scale.resizeInput(0, new int[] {-1, 2}));
    assertRejected("strict", () -> scale.resizeInput(0, new int[] {1, 3}, true));
    assertRejected("'scale', 'minus'", () -> scale.runSignature(Map.of(), Map.of()));
    assertRejected("'B'", () -> scale.runSignature(Map.of("A", 1), Map.of(), "minus"));
    assertFails(IllegalStateException.class, "MUL", () -> scale.run(new float[1][3], null));
    assertScales(scale);
  }

  @Test
  public void reportsAnInvalidModel() {
    assertRejected("absent 😀.tflite: cannot open", () -> open("absent 😀"));
    assertRejected("tflite", () -> new Interpreter(ByteBuffer.allocateDirect(0)));
    assertRejected("null", () -> new Interpreter((File) null));
    assertRejected(
        "-2", () -> new Interpreter(ARITHMETIC, new Interpreter.Options().setNumThreads(-2)));
    assertFails(IllegalStateException.class, "Mystery", () -> open("unsupported"));
  }

  @Test
  public void callsThrowAfterClose() {
    assertScales(scale);
    Tensor output = scale.getOutputTensor(0);
    ByteBuffer bytes = output.asReadOnlyBuffer();
    scale.close();
    assertEquals(-2, bytes.getFloat(), 0);
    List<ThrowingRunnable> calls = List.of(
        output::shape, output::shapeSignature, output::name, output::numBytes,
        output::asReadOnlyBuffer, output::quantizationParams, scale::allocateTensors,
        scale::getSignatureKeys, scale::resetVariableTensors,
        () -> scale.setCancelled(true), () -> assertScales(scale));
    calls.forEach(call -> assertFails(IllegalStateException.class, "closed", call));
  }
}
