#ifndef TWITE_INTERPRETER_PLATFORM_DENORMALS_H_
#define TWITE_INTERPRETER_PLATFORM_DENORMALS_H_

#include <cstdint>

namespace twite {

// If `is_enabled`, the calling thread flushes denormal floats to zero until the scope ends.
class ScopedDenormalFlush {
 public:
  explicit ScopedDenormalFlush(bool is_enabled)
      : is_enabled_(is_enabled), saved_control_(ReadControlRegister()) {
    if (is_enabled_) WriteControlRegister(saved_control_ | kFlushBits);
  }
  ScopedDenormalFlush(const ScopedDenormalFlush&) = delete;
  ScopedDenormalFlush& operator=(const ScopedDenormalFlush&) = delete;
  ~ScopedDenormalFlush() {
    if (is_enabled_) WriteControlRegister(saved_control_);
  }

 private:
#ifdef __SSE__
  // These are the FTZ and DAZ bits of MXCSR.
  static constexpr uintptr_t kFlushBits = (1 << 15) | (1 << 6);
  static uintptr_t ReadControlRegister() { return __builtin_ia32_stmxcsr(); }
  static void WriteControlRegister(uintptr_t value) { __builtin_ia32_ldmxcsr(value); }
#elif defined(__aarch64__)
  // These are the FZ and FZ16 bits of FPCR.
  static constexpr uintptr_t kFlushBits = (1 << 24) | (1 << 19);
  static uintptr_t ReadControlRegister() {
    uintptr_t value = 0;
    asm volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  static void WriteControlRegister(uintptr_t value) {
    asm volatile("msr fpcr, %0" : : "r"(value) : "memory");
  }
#elif defined(__arm__) && defined(__ARM_FP)
  // This is the FZ bit of FPSCR.
  static constexpr uintptr_t kFlushBits = 1 << 24;
  static uintptr_t ReadControlRegister() {
    uintptr_t value = 0;
    asm volatile("vmrs %0, fpscr" : "=r"(value));
    return value;
  }
  static void WriteControlRegister(uintptr_t value) {
    asm volatile("vmsr fpscr, %0" : : "r"(value) : "memory");
  }
#else
  static constexpr uintptr_t kFlushBits = 0;
  static uintptr_t ReadControlRegister() { return 0; }
  static void WriteControlRegister(uintptr_t /*value*/) {}
#endif

  bool is_enabled_;
  uintptr_t saved_control_;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_PLATFORM_DENORMALS_H_
