package dev.twite;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/** Owns a native interpreter. Its monitor guards the interpreter, its runners and its tensors. */
final class Session {
  // Cancellation cannot wait for the monitor, which a run holds. This lock keeps close() from
  // freeing the interpreter during setCancelled().
  private final Object cancellationLock = new Object();
  private final AtomicBoolean inUse = new AtomicBoolean();
  private final boolean cancellable;
  private final Runner main;
  private final Map<String, Runner> signatures = new HashMap<>();
  private long handle;

  /** This counter changes whenever the shapes of tensors may have changed. */
  int layoutVersion;

  /** This is the duration of the last run, or negative if that did not finish. */
  long lastDurationNanos = -1;

  private Session(long handle, InterpreterApi.Options options) {
    this.handle = handle;
    cancellable = options.isCancellable();
    try {
      if (cancellable) {
        Native.enableCancellation(handle);
      }
      main = new Runner(this, Native.getMainRunner(handle));
      main.allocate();
    } catch (RuntimeException error) {
      close();
      throw error;
    }
  }

  static Session open(File file, InterpreterApi.Options options) {
    require(file != null, "the model's file is null");
    byte[] path = Native.encode(file.getAbsolutePath());
    long handle = Native.openFile(path, getThreadCount(options), options.getUseXNNPACK());
    return new Session(handle, options);
  }

  static Session open(ByteBuffer model, InterpreterApi.Options options) {
    require(model != null, "the model's buffer is null");
    ByteBuffer direct = model;
    if (!model.isDirect()) {
      direct = ByteBuffer.allocateDirect(model.capacity());
      Buffers.copyIn(model, direct);
    }
    long handle = Native.openBuffer(direct, getThreadCount(options), options.getUseXNNPACK());
    return new Session(handle, options);
  }

  private static int getThreadCount(InterpreterApi.Options options) {
    int threadCount = options.getNumThreads();
    return threadCount == -1 || threadCount == 0 ? 1 : threadCount;
  }

  static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  void checkOpen() {
    if (handle == 0) {
      throw new IllegalStateException("the interpreter is closed");
    }
  }

  /**
   * Runs an {@code action} that modifies tensors. Two concurrent ones would corrupt each other's
   * shapes and state, so the second throws. Read-only calls wait for the monitor instead.
   */
  void runExclusively(Runnable action) {
    if (inUse.getAndSet(true)) {
      throw new IllegalStateException("another thread is using this interpreter");
    }
    try {
      synchronized (this) {
        checkOpen();
        action.run();
      }
    } finally {
      inUse.set(false);
    }
  }

  synchronized Runner main() {
    checkOpen();
    return main;
  }

  synchronized Runner signature(String key) {
    checkOpen();
    return signatures.computeIfAbsent(
        key == null ? "" : key,
        name -> new Runner(this, Native.getSignatureRunner(handle, Native.encode(name))));
  }

  synchronized String[] signatureKeys() {
    checkOpen();
    return Native.decode(Native.getSignatureKeys(handle));
  }

  synchronized Long getLastDuration() {
    checkOpen();
    return lastDurationNanos < 0 ? null : lastDurationNanos;
  }

  void resetVariables() {
    runExclusively(() -> Native.resetVariables(handle));
  }

  void setTimeLimit(long nanoseconds) {
    require(nanoseconds > 0, "the time limit is " + nanoseconds + " ns, but should be positive");
    runExclusively(() -> Native.setTimeLimit(handle, nanoseconds));
  }

  void setCancelled(boolean cancelled) {
    synchronized (cancellationLock) {
      checkOpen();
      if (!cancellable) {
        throw new IllegalStateException("cancellation requires Options.setCancellable(true)");
      }
      Native.setCancelled(handle, cancelled);
    }
  }

  synchronized void close() {
    synchronized (cancellationLock) {
      if (handle != 0) {
        Native.close(handle);
      }
      handle = 0;
    }
  }

  // Apps written for TensorFlow Lite rely on this, and Android has had Cleaner only since 13.
  @Override
  protected void finalize() {
    close();
  }
}
