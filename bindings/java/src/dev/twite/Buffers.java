package dev.twite;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Copies between a tensor's bytes and the buffers of bytes, shorts, ints, longs and floats. */
final class Buffers {
  private Buffers() {}

  static int getElementSize(Buffer buffer) {
    if (buffer instanceof ByteBuffer) {
      return Byte.BYTES;
    }
    if (buffer instanceof ShortBuffer) {
      return Short.BYTES;
    }
    return buffer instanceof LongBuffer ? Long.BYTES : Integer.BYTES;
  }

  /**
   * Copies the whole capacity of {@code source} to {@code bytes}, without changing its position.
   */
  static void copyIn(Buffer source, ByteBuffer bytes) {
    if (source instanceof ByteBuffer) {
      bytes.put(clearBuffer(((ByteBuffer) source).duplicate()));
    } else if (source instanceof FloatBuffer) {
      bytes.asFloatBuffer().put(clearBuffer(((FloatBuffer) source).duplicate()));
    } else if (source instanceof IntBuffer) {
      bytes.asIntBuffer().put(clearBuffer(((IntBuffer) source).duplicate()));
    } else if (source instanceof LongBuffer) {
      bytes.asLongBuffer().put(clearBuffer(((LongBuffer) source).duplicate()));
    } else {
      bytes.asShortBuffer().put(clearBuffer(((ShortBuffer) source).duplicate()));
    }
  }

  /** Writes at the position of {@code destination}, and advances it. */
  static void copyOut(ByteBuffer bytes, Buffer destination) {
    if (destination instanceof ByteBuffer) {
      ((ByteBuffer) destination).put(bytes);
    } else if (destination instanceof FloatBuffer) {
      ((FloatBuffer) destination).put(bytes.asFloatBuffer());
    } else if (destination instanceof IntBuffer) {
      ((IntBuffer) destination).put(bytes.asIntBuffer());
    } else if (destination instanceof LongBuffer) {
      ((LongBuffer) destination).put(bytes.asLongBuffer());
    } else {
      ((ShortBuffer) destination).put(bytes.asShortBuffer());
    }
  }

  /**
   * Serializes {@code strings} as TensorFlow Lite does: a count, count + 1 offsets, and the
   * characters.
   */
  static ByteBuffer serializeStrings(byte[][] strings) {
    int offset = Math.multiplyExact(strings.length + 2, Integer.BYTES);
    int size = offset;
    for (byte[] string : strings) {
      size = Math.addExact(size, string.length);
    }
    ByteBuffer bytes = ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
    bytes.putInt(strings.length).putInt(offset);
    for (byte[] string : strings) {
      offset += string.length;
      bytes.putInt(offset);
    }
    for (byte[] string : strings) {
      bytes.put(string);
    }
    return clearBuffer(bytes);
  }

  private static <T extends Buffer> T clearBuffer(T buffer) {
    buffer.clear();
    return buffer;
  }
}
