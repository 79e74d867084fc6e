package dev.twite;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The functions of libtwite_jni. Their handles are valid until the session is closed. */
final class Native {
  static {
    System.loadLibrary("twite_jni");
  }

  private Native() {}

  static byte[] encode(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static String decode(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  static String[] decode(byte[][] strings) {
    String[] texts = new String[strings.length];
    for (int i = 0; i < texts.length; i++) {
      texts[i] = decode(strings[i]);
    }
    return texts;
  }

  static native byte[] getVersion();

  static native long getMemoryLimit();

  static native void setMemoryLimit(long bytes);

  static native long openFile(byte[] path, int threadCount, boolean useXnnpack);

  /** The session holds a global reference to the buffer until it is closed. */
  static native long openBuffer(ByteBuffer direct, int threadCount, boolean useXnnpack);

  static native void close(long session);

  static native void enableCancellation(long session);

  static native void setCancelled(long session, boolean cancelled);

  static native void setTimeLimit(long session, long nanoseconds);

  static native void resetVariables(long session);

  static native byte[][] getSignatureKeys(long session);

  static native long getMainRunner(long session);

  static native long getSignatureRunner(long session, byte[] key);

  static native byte[][] getNames(long runner, boolean isOutput);

  static native long getTensor(long runner, boolean isOutput, int index);

  static native void resize(long runner, int index, int[] shape);

  /** Allocates tensors. Returns false if they were already allocated. */
  static native boolean allocate(long runner);

  static native void invoke(long runner);

  static native int[] getShapeSignature(long runner, int index);

  static native int getIndex(long tensor);

  static native byte[] getName(long tensor);

  static native byte[] getTypeName(long tensor);

  static native boolean hasOneScale(long tensor);

  static native float getScale(long tensor);

  static native int getZeroPoint(long tensor);

  static native int[] getShape(long tensor);

  static native long getByteSize(long tensor);

  /** Returns 0 if the tensor has no memory, or may have another shape after each run. */
  static native long getFixedAddress(long tensor);

  /** Returns null if the tensor has no value. */
  static native ByteBuffer getMemory(long tensor);

  /** Returns null if the tensor has no value. */
  static native byte[][] readStrings(long tensor);

  static native void writeStrings(long tensor, byte[][] elements);
}
