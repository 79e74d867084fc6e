package dev.twite;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/** A tensor of a session. Its package-private methods are called with the session's lock held. */
final class NativeTensor implements Tensor {
  private final Session session;
  private final long runner;
  private final long handle;
  private final String label;
  private final String typeName;
  private final DataType type; // This is null for a type that DataType lacks.

  // refresh() updates these cached values.
  private int layoutVersion;
  private long address;
  private int[] shape;
  private ByteBuffer memory;

  NativeTensor(Session session, long runner, long handle, String label) {
    this.session = session;
    this.runner = runner;
    this.handle = handle;
    this.label = label;
    typeName = Native.decode(Native.getTypeName(handle));
    type = Arrays.stream(DataType.values())
               .filter(known -> known.name().equalsIgnoreCase(typeName))
               .findAny()
               .orElse(null);
  }

  private void refresh() {
    session.checkOpen();
    long current = Native.getFixedAddress(handle);
    if (current != 0 && current == address && layoutVersion == session.layoutVersion) {
      return;
    }
    shape = Native.getShape(handle);
    ByteBuffer bytes = type == DataType.STRING ? null : Native.getMemory(handle);
    memory = bytes == null ? null : bytes.order(ByteOrder.nativeOrder());
    address = current;
    layoutVersion = session.layoutVersion;
  }

  @Override
  public DataType dataType() {
    synchronized (session) {
      session.checkOpen();
      if (type == null) {
        throw createError("has no DataType; use a ByteBuffer");
      }
      return type;
    }
  }

  @Override
  public int numDimensions() {
    return shape().length;
  }

  @Override
  public int numBytes() {
    synchronized (session) {
      refresh();
      if (type != DataType.STRING) {
        return Math.toIntExact(Native.getByteSize(handle));
      }
      byte[][] strings = Native.readStrings(handle);
      return strings == null ? 0 : Buffers.serializeStrings(strings).capacity();
    }
  }

  @Override
  public int numElements() {
    return Arrays.stream(shape()).reduce(1, Math::multiplyExact);
  }

  @Override
  public int[] shape() {
    synchronized (session) {
      refresh();
      return shape.clone();
    }
  }

  @Override
  public int[] shapeSignature() {
    synchronized (session) {
      int[] signature = Native.getShapeSignature(runner, index());
      return Arrays.stream(signature).anyMatch(size -> size == -1) ? signature : shape();
    }
  }

  @Override
  public int index() {
    synchronized (session) {
      session.checkOpen();
      return Native.getIndex(handle);
    }
  }

  @Override
  public String name() {
    synchronized (session) {
      session.checkOpen();
      return Native.decode(Native.getName(handle));
    }
  }

  @Override
  public QuantizationParams quantizationParams() {
    synchronized (session) {
      session.checkOpen();
      return Native.hasOneScale(handle)
          ? new QuantizationParams(Native.getScale(handle), Native.getZeroPoint(handle))
          : new QuantizationParams(0, 0);
    }
  }

  @Override
  public ByteBuffer asReadOnlyBuffer() {
    synchronized (session) {
      refresh();
      ByteBuffer bytes = getAllBytes();
      ByteBuffer copy = ByteBuffer.allocate(bytes.capacity()).put(bytes);
      copy.rewind();
      return copy.asReadOnlyBuffer().order(ByteOrder.nativeOrder());
    }
  }

  void checkMatchesSignature(int[] requestedShape) {
    int[] signature = shapeSignature();
    boolean matches = requestedShape.length == signature.length;
    for (int i = 0; matches && i < requestedShape.length; i++) {
      matches = signature[i] == -1 || signature[i] == requestedShape[i];
    }
    if (!matches) {
      throw createError(String.format(
          "cannot become %s: a strict resize changes only the -1s in %s",
          Arrays.toString(requestedShape), Arrays.toString(signature)));
    }
  }

  /** Returns the shape that this input needs for {@code value}, or null if it has that shape. */
  int[] getRequiredShape(Object value) {
    refresh();
    if (value == null) {
      throw createError("is missing");
    }
    checkType(value);
    if (value instanceof Buffer) {
      return null;
    }
    int[] requestedShape = NestedArrays.getShape(value, type, shape);
    boolean matches =
        requestedShape.length == 0 ? numElements() == 1 : Arrays.equals(requestedShape, shape);
    return matches ? null : requestedShape;
  }

  /** Copies in a value that {@link #getRequiredShape} has accepted. */
  void write(Object value) {
    refresh();
    if (value instanceof Buffer) {
      long size = (long) ((Buffer) value).capacity() * Buffers.getElementSize((Buffer) value);
      if (type == DataType.STRING) {
        throw createError("takes strings or arrays of bytes, not a buffer");
      }
      if (size != memory.capacity()) {
        throw createError("has " + memory.capacity() + " bytes, but the buffer has " + size);
      }
      Buffers.copyIn((Buffer) value, getAllBytes());
      return;
    }
    if (type == DataType.STRING) {
      List<byte[]> strings = new ArrayList<>();
      forEachRow(value, row -> NestedArrays.collectStrings(row, strings));
      Native.writeStrings(handle, strings.toArray(new byte[0][]));
    } else {
      forEachRow(value, NestedArrays.createWriter(type, getAllBytes()));
    }
  }

  /** Copies the tensor's value to {@code destination}, unless that is null. */
  void read(Object destination) {
    if (destination == null) {
      return;
    }
    refresh();
    checkType(destination);
    if (destination instanceof Buffer) {
      Buffer buffer = (Buffer) destination;
      ByteBuffer bytes = getAllBytes();
      long remainingBytes = (long) buffer.remaining() * Buffers.getElementSize(buffer);
      if (buffer.isReadOnly()) {
        throw createError("cannot be copied to a read-only buffer");
      }
      if (remainingBytes < bytes.capacity()) {
        throw createError(
            "has " + bytes.capacity() + " bytes, but the buffer has " + remainingBytes + " left");
      }
      Buffers.copyOut(bytes, buffer);
      return;
    }
    int rank = NestedArrays.getRank(destination, type);
    if (rank != Math.max(shape.length, 1)) {
      throw createError("does not fit " + destination.getClass().getSimpleName());
    }
    if (type == DataType.STRING) {
      Iterator<byte[]> strings = Arrays.asList(readStrings()).iterator();
      forEachRow(destination, row -> NestedArrays.fillStrings(strings, row));
    } else {
      forEachRow(destination, NestedArrays.createReader(type, getAllBytes()));
    }
  }

  private void forEachRow(Object value, NestedArrays.RowAction action) {
    if (!NestedArrays.forEachRow(value, type, shape, action)) {
      throw createError("does not have the shape of this " + value.getClass().getSimpleName());
    }
  }

  private void checkType(Object value) {
    if (!(value instanceof ByteBuffer) && !NestedArrays.hasElementType(value, type)) {
      throw createError("does not have the type of " + value.getClass().getSimpleName());
    }
  }

  /** Returns all of the tensor's bytes, from the start. */
  private ByteBuffer getAllBytes() {
    if (type == DataType.STRING) {
      return Buffers.serializeStrings(readStrings());
    }
    requireValue(memory).clear();
    return memory;
  }

  private byte[][] readStrings() {
    return requireValue(Native.readStrings(handle));
  }

  private <T> T requireValue(T value) {
    if (value == null) {
      throw new IllegalStateException(label + " has no value yet");
    }
    return value;
  }

  private IllegalArgumentException createError(String problem) {
    String dimensions = Arrays.toString(Native.getShape(handle));
    return new IllegalArgumentException(label + ", " + typeName + dimensions + ", " + problem);
  }
}
