package dev.twite;

/**
 * Batches the short rows of a float or byte array into one bulk copy. An image has one row for each
 * pixel, and a buffer's bounds checks cost more than copying such a row.
 */
final class ShortRowCopier implements NestedArrays.RowAction {
  private static final int MIN_UNBATCHED_ROW_LENGTH = 64;

  private final NestedArrays.RowAction copy;
  private final boolean writing;
  private Object batch;

  ShortRowCopier(NestedArrays.RowAction copy, boolean writing) {
    this.copy = copy;
    this.writing = writing;
  }

  @Override
  public void apply(Object row) {
    copy.apply(row);
  }

  @Override
  public boolean applyToAll(Object[] rows, int length) {
    boolean floats = rows instanceof float[][];
    if (length >= MIN_UNBATCHED_ROW_LENGTH || rows.length == 1
        || !(floats || rows instanceof byte[][])) {
      return copy.applyToAll(rows, length);
    }
    if (batch == null) {
      batch = floats ? new float[rows.length * length] : new byte[rows.length * length];
    }
    if (!writing) {
      copy.apply(batch);
    }
    boolean matches = floats ? copyRows((float[][]) rows, length, (float[]) batch)
                             : copyRows((byte[][]) rows, length, (byte[]) batch);
    if (matches && writing) {
      copy.apply(batch);
    }
    return matches;
  }

  // There is an overload for each type, because System.arraycopy is fast only if the JIT compiler
  // knows the element type.
  private boolean copyRows(float[][] rows, int length, float[] batch) {
    int next = 0;
    for (float[] row : rows) {
      if (row == null || row.length != length) {
        return false;
      }
      if (writing) {
        System.arraycopy(row, 0, batch, next, length);
      } else {
        System.arraycopy(batch, next, row, 0, length);
      }
      next += length;
    }
    return true;
  }

  private boolean copyRows(byte[][] rows, int length, byte[] batch) {
    int next = 0;
    for (byte[] row : rows) {
      if (row == null || row.length != length) {
        return false;
      }
      if (writing) {
        System.arraycopy(row, 0, batch, next, length);
      } else {
        System.arraycopy(batch, next, row, 0, length);
      }
      next += length;
    }
    return true;
  }
}
