// The opcodes of the internal operators, which only passes create.
#ifndef TWITE_KERNELS_OPS_FUSED_OPCODES_H_
#define TWITE_KERNELS_OPS_FUSED_OPCODES_H_

#include "twite/registry.h"
#include "twite/schema/builtin_operator_generated.h"

namespace twite {

constexpr schema::BuiltinOperator MakeFusedOpcode(int index) {
  return static_cast<schema::BuiltinOperator>(schema::BuiltinOperator_MAX + 1 + index);
}

inline constexpr schema::BuiltinOperator kElementwiseGroup = MakeFusedOpcode(0);
inline constexpr schema::BuiltinOperator kMeanSquare = MakeFusedOpcode(1);
inline constexpr schema::BuiltinOperator kReadRow = MakeFusedOpcode(2);
inline constexpr schema::BuiltinOperator kWriteRow = MakeFusedOpcode(3);
inline constexpr schema::BuiltinOperator kLayerNorm = MakeFusedOpcode(4);
inline constexpr schema::BuiltinOperator kStridedCopy = MakeFusedOpcode(5);
inline constexpr schema::BuiltinOperator kSoftplus = MakeFusedOpcode(6);
inline constexpr int kFusedOpcodeEnd = MakeFusedOpcode(7);

}  // namespace twite

#endif  // TWITE_KERNELS_OPS_FUSED_OPCODES_H_
