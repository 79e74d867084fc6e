package dev.twite;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The main subgraph or a signature of a model. Modify it only within Session.runExclusively. */
final class Runner {
  /** The input tensors or the output tensors of the runner. */
  final class TensorList {
    private final String kind;
    private final String[] names;
    private final NativeTensor[] tensors;

    private TensorList(boolean isOutput) {
      kind = isOutput ? "output" : "input";
      names = Native.decode(Native.getNames(handle, isOutput));
      tensors = new NativeTensor[names.length];
      for (int i = 0; i < tensors.length; i++) {
        String label = kind + " '" + names[i] + "'";
        tensors[i] =
            new NativeTensor(session, handle, Native.getTensor(handle, isOutput, i), label);
      }
    }

    int count() {
      return tensors.length;
    }

    String[] getSortedNames() {
      String[] sorted = names.clone();
      Arrays.sort(sorted);
      return sorted;
    }

    int getIndex(String name) {
      int index = Arrays.asList(names).indexOf(name);
      if (index < 0) {
        throw new IllegalArgumentException(
            "there is no " + kind + " '" + name + "'; the model has " + Arrays.toString(names));
      }
      return index;
    }

    NativeTensor getByName(String name) {
      return tensors[getIndex(name)];
    }

    NativeTensor get(int index) {
      if (index < 0 || index >= tensors.length) {
        throw new IllegalArgumentException(
            "there is no " + kind + " " + index + "; the model has " + tensors.length);
      }
      return tensors[index];
    }
  }

  private final Session session;
  private final long handle;
  final TensorList inputs;
  final TensorList outputs;

  Runner(Session session, long handle) {
    this.session = session;
    this.handle = handle;
    inputs = new TensorList(false);
    outputs = new TensorList(true);
  }

  void resize(int index, int[] shape, boolean strict) {
    Session.require(shape != null, "the shape is null");
    NativeTensor input = inputs.get(index);
    if (strict) {
      input.checkMatchesSignature(shape);
    }
    session.layoutVersion++;
    Native.resize(handle, index, shape);
  }

  void allocate() {
    int previousVersion =
        session.layoutVersion++; // The version stays incremented if allocation throws.
    if (!Native.allocate(handle)) {
      session.layoutVersion = previousVersion;
    }
  }

  void runByName(Map<String, Object> values, Map<String, Object> results) {
    Session.require(values != null && results != null, "the inputs or the outputs are null");
    Object[] ordered = new Object[inputs.count()];
    values.forEach((name, value) -> ordered[inputs.getIndex(name)] = value);
    Map<Integer, Object> resultsByIndex = new HashMap<>();
    results.forEach((name, result) -> resultsByIndex.put(outputs.getIndex(name), result));
    run(ordered, resultsByIndex);
  }

  void run(Object[] values, Map<Integer, Object> results) {
    Session.require(values != null && results != null, "the inputs or the outputs are null");
    if (values.length != inputs.count()) {
      throw new IllegalArgumentException(
          "the model takes " + inputs.count() + " inputs, not " + values.length);
    }
    session.lastDurationNanos = -1;
    for (int i = 0; i < values.length; i++) {
      int[] shape = inputs.get(i).getRequiredShape(values[i]);
      if (shape != null) {
        resize(i, shape, false);
      }
    }
    allocate();
    for (int i = 0; i < values.length; i++) {
      inputs.get(i).write(values[i]);
    }
    long start = System.nanoTime();
    Native.invoke(handle);
    session.lastDurationNanos = System.nanoTime() - start;
    results.forEach((index, result) -> outputs.get(index).read(result));
  }
}
