// Integer division that rounds up. The arguments must not be negative.
#ifndef TWITE_INTERPRETER_BASE_DIVISION_H_
#define TWITE_INTERPRETER_BASE_DIVISION_H_

#include <cstdint>

namespace twite {

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

}  // namespace twite

#endif  // TWITE_INTERPRETER_BASE_DIVISION_H_
