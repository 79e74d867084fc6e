#include "interpreter/model/builtin_options.h"

#include <array>
#include <cstdint>

#include "twite/schema/model_generated.h"

namespace twite::internal {

const void* FindOptions(const schema::Operator* op, schema::BuiltinOptions type,
                        schema::BuiltinOptions2 second_type) {
  const void* table = nullptr;
  if (op != nullptr) {
    if (type != schema::BuiltinOptions_NONE && op->builtin_options_type() == type) {
      table = op->builtin_options();
    } else if (second_type != schema::BuiltinOptions2_NONE &&
               op->builtin_options_2_type() == second_type) {
      table = op->builtin_options_2();
    }
  }
  // These bytes are a vtable without fields, followed by a table that refers to it.
  alignas(uint32_t) static constexpr std::array<uint8_t, 8> kEmptyTable = {4, 0, 4, 0, 4, 0, 0, 0};
  return table != nullptr ? table : &kEmptyTable[4];
}

}  // namespace twite::internal
