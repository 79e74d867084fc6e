import dev.twite.DataType;
import dev.twite.Interpreter;
import dev.twite.Tensor;
import java.io.File;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;

/** Times the Java interface for time_calls.py, which describes the output. */
public final class TimeCalls {
  public static void main(String[] arguments) {
    try (Interpreter interpreter = new Interpreter(new File(arguments[0]))) {
      Tensor source = interpreter.getInputTensor(0);
      Tensor result = interpreter.getOutputTensor(0);
      ByteBuffer input = ByteBuffer.allocateDirect(source.numBytes());
      ByteBuffer output = ByteBuffer.allocateDirect(result.numBytes());
      measureAndPrint(
          "Java, direct buffers", interpreter, () -> interpreter.run(input, output.clear()));
      Object inputArray = createArray(source);
      Object outputArray = createArray(result);
      measureAndPrint(
          "Java, nested arrays", interpreter, () -> interpreter.run(inputArray, outputArray));
    }
  }

  private static Object createArray(Tensor tensor) {
    boolean floats = tensor.dataType() == DataType.FLOAT32;
    return Array.newInstance(floats ? float.class : byte.class, tensor.shape());
  }

  private static void measureAndPrint(String name, Interpreter interpreter, Runnable call) {
    // Only the last 201 calls are kept, by which time the JIT compiler has warmed up.
    double[] callTimes = new double[201];
    double[] copyTimes = new double[callTimes.length];
    long deadline = System.nanoTime() + 3_000_000_000L;
    for (int i = 0; i < callTimes.length || System.nanoTime() < deadline; i++) {
      long start = System.nanoTime();
      call.run();
      long time = System.nanoTime() - start;
      callTimes[i % callTimes.length] = time / 1e3;
      copyTimes[i % callTimes.length] =
          (time - interpreter.getLastNativeInferenceDurationNanoseconds()) / 1e3;
    }
    System.out.printf(
        Locale.ROOT, "%s\t%f\t%f%n", name, computeMedian(callTimes), computeMedian(copyTimes));
  }

  private static double computeMedian(double[] times) {
    Arrays.sort(times);
    return times[times.length / 2];
  }
}
