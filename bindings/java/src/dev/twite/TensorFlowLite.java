package dev.twite;

/** Loads the native library, reports its version, and limits its memory. */
public final class TensorFlowLite {
  private TensorFlowLite() {}

  /**
   * Loads libtwite_jni, which otherwise happens on first use.
   *
   * @throws UnsatisfiedLinkError if it is not in {@code java.library.path}
   */
  public static void init() {
    runtimeVersion();
  }

  /** Returns Twite's version, such as "0.2.0". */
  public static String runtimeVersion() {
    return Native.decode(Native.getVersion());
  }

  /** Returns the version of the model format. */
  public static String schemaVersion() {
    return "3";
  }

  /** Returns {@link #schemaVersion}. */
  public static String version() {
    return schemaVersion();
  }

  /** Returns the limit of {@link #setMemoryLimit}, which starts as the machine's memory. */
  public static long memoryLimit() {
    return Native.getMemoryLimit();
  }

  /**
   * Limits the bytes of tensors, packed weights and scratch space of all interpreters in the
   * process. A call that would need more throws, and its interpreter stays usable.
   */
  public static void setMemoryLimit(long bytes) {
    Session.require(bytes >= 0, "the memory limit is " + bytes + ", which is negative");
    Native.setMemoryLimit(bytes);
  }
}
