package dev.twite;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Iterator;
import java.util.List;

/**
 * Copies between tensors and nested Java arrays. A row is an innermost array of elements, and an
 * element of a string tensor is a String or a byte[].
 */
final class NestedArrays {
  interface RowAction {
    void apply(Object row);

    /** Applies the action to {@code rows}. Returns false at the first of another {@code length}. */
    default boolean applyToAll(Object[] rows, int length) {
      for (Object row : rows) {
        if (row == null || Array.getLength(row) != length) {
          return false;
        }
        apply(row);
      }
      return true;
    }
  }

  private NestedArrays() {}

  /** Returns whether an array, a scalar or a typed buffer has elements of this type. */
  static boolean hasElementType(Object value, DataType type) {
    if (type == null) {
      return false;
    }
    Class<?> element = getElementClass(value);
    switch (type) {
      case FLOAT32:
        return element == float.class || value instanceof Float || value instanceof FloatBuffer;
      case INT16:
        return element == short.class || value instanceof Short || value instanceof ShortBuffer;
      case INT32:
        return element == int.class || value instanceof Integer || value instanceof IntBuffer;
      case INT64:
        return element == long.class || value instanceof Long || value instanceof LongBuffer;
      case BOOL:
        return element == boolean.class || value instanceof Boolean;
      case STRING:
        return element == String.class || element == byte.class;
      default:
        return element == byte.class || value instanceof Byte;
    }
  }

  private static Class<?> getElementClass(Object value) {
    Class<?> element = value.getClass();
    while (element.isArray()) {
      element = element.getComponentType();
    }
    return element;
  }

  static int getRank(Object value, DataType type) {
    int rank = type == DataType.STRING && getElementClass(value) == byte.class ? -1 : 0;
    for (Class<?> level = value.getClass(); level.isArray(); level = level.getComponentType()) {
      rank++;
    }
    return rank;
  }

  /**
   * Infers the shape of {@code value} from the first array at each depth. Dimensions inside an
   * empty array are taken from {@code current}.
   */
  static int[] getShape(Object value, DataType type, int[] current) {
    int[] shape = new int[getRank(value, type)];
    Object level = value;
    for (int axis = 0; axis < shape.length; axis++) {
      if (level == null) {
        shape[axis] = shape.length == current.length ? current[axis] : 0;
      } else {
        shape[axis] = Array.getLength(level);
        level = level instanceof Object[] && shape[axis] > 0 ? ((Object[]) level)[0] : null;
      }
    }
    return shape;
  }

  /**
   * Applies {@code action} to the rows of {@code value} in order. Returns false at the first array
   * that does not match {@code shape}.
   */
  static boolean forEachRow(Object value, DataType type, int[] shape, RowAction action) {
    if (getRank(value, type) == 0) {
      Class<?> element = type == DataType.STRING ? value.getClass() : getPrimitiveClass(type);
      Object row = Array.newInstance(element, 1);
      Array.set(row, 0, value);
      action.apply(row);
      return true;
    }
    return visit(value, shape.length == 0 ? new int[] {1} : shape, 0, action);
  }

  private static boolean visit(Object array, int[] shape, int axis, RowAction action) {
    if (array == null || Array.getLength(array) != shape[axis]) {
      return false;
    }
    if (axis == shape.length - 1) {
      action.apply(array);
      return true;
    }
    if (axis == shape.length - 2) {
      return action.applyToAll((Object[]) array, shape[axis + 1]);
    }
    for (Object inner : (Object[]) array) {
      if (!visit(inner, shape, axis + 1, action)) {
        return false;
      }
    }
    return true;
  }

  private static Class<?> getPrimitiveClass(DataType type) {
    switch (type) {
      case FLOAT32:
        return float.class;
      case INT16:
        return short.class;
      case INT32:
        return int.class;
      case INT64:
        return long.class;
      case BOOL:
        return boolean.class;
      default:
        return byte.class;
    }
  }

  static RowAction createWriter(DataType type, ByteBuffer bytes) {
    return new ShortRowCopier(createRowWriter(type, bytes), true);
  }

  static RowAction createReader(DataType type, ByteBuffer bytes) {
    return new ShortRowCopier(createRowReader(type, bytes), false);
  }

  private static RowAction createRowWriter(DataType type, ByteBuffer bytes) {
    switch (type) {
      case FLOAT32:
        FloatBuffer floats = bytes.asFloatBuffer();
        return row -> floats.put((float[]) row);
      case INT16:
        ShortBuffer shorts = bytes.asShortBuffer();
        return row -> shorts.put((short[]) row);
      case INT32:
        IntBuffer ints = bytes.asIntBuffer();
        return row -> ints.put((int[]) row);
      case INT64:
        LongBuffer longs = bytes.asLongBuffer();
        return row -> longs.put((long[]) row);
      case BOOL:
        return row -> {
          for (boolean element : (boolean[]) row) {
            bytes.put((byte) (element ? 1 : 0));
          }
        };
      default:
        return row -> bytes.put((byte[]) row);
    }
  }

  private static RowAction createRowReader(DataType type, ByteBuffer bytes) {
    switch (type) {
      case FLOAT32:
        FloatBuffer floats = bytes.asFloatBuffer();
        return row -> floats.get((float[]) row);
      case INT16:
        ShortBuffer shorts = bytes.asShortBuffer();
        return row -> shorts.get((short[]) row);
      case INT32:
        IntBuffer ints = bytes.asIntBuffer();
        return row -> ints.get((int[]) row);
      case INT64:
        LongBuffer longs = bytes.asLongBuffer();
        return row -> longs.get((long[]) row);
      case BOOL:
        return row -> {
          boolean[] elements = (boolean[]) row;
          for (int i = 0; i < elements.length; i++) {
            elements[i] = bytes.get() != 0;
          }
        };
      default:
        return row -> bytes.get((byte[]) row);
    }
  }

  static void collectStrings(Object row, List<byte[]> strings) {
    for (Object element : (Object[]) row) {
      Session.require(element != null, "a string of an input is null");
      strings.add(element instanceof String ? Native.encode((String) element) : (byte[]) element);
    }
  }

  static void fillStrings(Iterator<byte[]> strings, Object row) {
    Object[] elements = (Object[]) row;
    for (int i = 0; i < elements.length; i++) {
      elements[i] = row instanceof String[] ? Native.decode(strings.next()) : strings.next();
    }
  }
}
