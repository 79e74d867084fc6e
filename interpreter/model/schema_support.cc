#include "interpreter/model/schema_support.h"

#include <algorithm>
#include <cstdint>

#include "twite/schema/model_generated.h"
#include "twite_field_layout.h"

namespace twite {
namespace {

using enum schema::BuiltinOperator;

// Every generated table type has flatbuffers::Table as its only, private, base class.
const flatbuffers::Table& AsTable(const void* table) {
  return *static_cast<const flatbuffers::Table*>(table);
}

// One out-of-line function for most messages keeps this file small, since every build links it.
[[gnu::cold, gnu::noinline]] absl::Status MakeUnknownError(const char* kind, int value,
                                                           const char* owner) {
  return Invalid(kind, value, " of its ", owner, " is unknown");
}

absl::Status CheckFieldsAreKnown(const void* table, int field_count, const char* table_name) {
  if (table == nullptr) return absl::OkStatus();
  constexpr int kEntrySize = sizeof(flatbuffers::voffset_t);
  const int vtable_size =
      flatbuffers::ReadScalar<flatbuffers::voffset_t>(AsTable(table).GetVTable());
  // A vtable starts with its own size and the table's size.
  for (int id = field_count; (id + 3) * kEntrySize <= vtable_size; ++id) {
    if (AsTable(table).CheckField(flatbuffers::FieldIndexToOffset(id))) {
      return MakeUnknownError("field ", id, table_name);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOptionsTable(const char* union_name, int type, const void* table,
                               absl::Span<const schema::OptionsLayout> layouts) {
  if (type > std::ssize(layouts)) return MakeUnknownError("type ", type, union_name);
  if (type == 0 || table == nullptr) return absl::OkStatus();
  const schema::OptionsLayout& layout = layouts[type - 1];
  for (int i = layout.enum_begin; i < layout.enum_end; ++i) {
    const schema::EnumField& field = schema::kEnumFields[i];
    const flatbuffers::voffset_t offset = flatbuffers::FieldIndexToOffset(field.id);
    const int32_t value = field.byte_size == 1 ? AsTable(table).GetField<int8_t>(offset, 0)
                                               : AsTable(table).GetField<int32_t>(offset, 0);
    TWITE_REQUIRE(value >= 0 && value <= field.max_value, "enum value ", value, " in field ",
                  int{field.id}, " of its options is unknown");
  }
  return CheckFieldsAreKnown(table, layout.field_count, union_name);
}

// Identifies a member of either options union. Zero is none.
constexpr int GetOptionsId(schema::BuiltinOptions type) { return type; }
constexpr int GetOptionsId(schema::BuiltinOptions2 type) {
  return type == schema::BuiltinOptions2_NONE ? 0 : int{schema::BuiltinOptions_MAX} + type;
}

// Returns the ID of the options type that LiteRT requires for `code`, or 0. For other operators,
// both LiteRT and Twite treat options of the wrong type as absent.
int GetRequiredOptionsId(schema::BuiltinOperator code) {
  switch (code) {
    case BuiltinOperator_AVERAGE_POOL_2D:
    case BuiltinOperator_L2_POOL_2D:
    case BuiltinOperator_MAX_POOL_2D:
      return GetOptionsId(schema::BuiltinOptions_Pool2DOptions);
    case BuiltinOperator_CONV_2D:
      return GetOptionsId(schema::BuiltinOptions_Conv2DOptions);
    case BuiltinOperator_CONV_3D:
    case BuiltinOperator_CONV_3D_TRANSPOSE:
      return GetOptionsId(schema::BuiltinOptions_Conv3DOptions);
    case BuiltinOperator_DEPTHWISE_CONV_2D:
      return GetOptionsId(schema::BuiltinOptions_DepthwiseConv2DOptions);
    case BuiltinOperator_LSTM:
      return GetOptionsId(schema::BuiltinOptions_LSTMOptions);
    case BuiltinOperator_TRANSPOSE_CONV:
      return GetOptionsId(schema::BuiltinOptions_TransposeConvOptions);
    case BuiltinOperator_STABLEHLO_CASE:
      return GetOptionsId(schema::BuiltinOptions2_StablehloCaseOptions);
    case BuiltinOperator_STABLEHLO_COMPOSITE:
      return GetOptionsId(schema::BuiltinOptions2_StableHLOCompositeOptions);
    case BuiltinOperator_STABLEHLO_PAD:
      return GetOptionsId(schema::BuiltinOptions2_StablehloPadOptions);
    case BuiltinOperator_STABLEHLO_REDUCE_WINDOW:
      return GetOptionsId(schema::BuiltinOptions2_StablehloReduceWindowOptions);
    default:
      return 0;
  }
}

absl::Status CheckQuantizationSupport(const schema::QuantizationParameters& quantization,
                                      DataType type, bool allows_opaque_quantization) {
  switch (quantization.details_type()) {
    case schema::QuantizationDetails_NONE:
      break;
    case schema::QuantizationDetails_BlockwiseQuantization:
      TWITE_REQUIRE(quantization.details() != nullptr, "its BlockwiseQuantization is missing");
      TWITE_REQUIRE((kIntegerTypes | kSubByteTypes).contains(type),
                    "BlockwiseQuantization requires an integer type, not ", type);
      TWITE_TRY(CheckFieldsAreKnown(quantization.details(),
                                    schema::kBlockwiseQuantizationFieldCount,
                                    "BlockwiseQuantization"));
      break;
    case schema::QuantizationDetails_CustomQuantization:
      TWITE_REQUIRE(allows_opaque_quantization, "CustomQuantization is not supported");
      break;
    case schema::QuantizationDetails_MultiAxisQuantization:
      TWITE_REQUIRE(allows_opaque_quantization, "MultiAxisQuantization is not supported");
      break;
    default:
      return MakeUnknownError("type ", quantization.details_type(), "quantization details");
  }
  return CheckFieldsAreKnown(&quantization, schema::kQuantizationParametersFieldCount,
                             "QuantizationParameters");
}

absl::Status CheckSparsitySupport(const schema::SparsityParameters& sparsity) {
  for (uint32_t i = 0; i < flatbuffers::VectorLength(sparsity.dim_metadata()); ++i) {
    const schema::DimensionMetadata& level = *sparsity.dim_metadata()->Get(i);
    if (level.format() != schema::DimensionType_DENSE &&
        level.format() != schema::DimensionType_SPARSE_CSR) {
      return MakeUnknownError("format ", level.format(), "DimensionMetadata");
    }
    const int vector_type = std::max(level.array_segments_type(), level.array_indices_type());
    if (vector_type > schema::SparseIndexVector_MAX) {
      return MakeUnknownError("index vector type ", vector_type, "DimensionMetadata");
    }
    TWITE_TRY(
        CheckFieldsAreKnown(&level, schema::kDimensionMetadataFieldCount, "DimensionMetadata"));
  }
  return CheckFieldsAreKnown(&sparsity, schema::kSparsityParametersFieldCount,
                             "SparsityParameters");
}

}  // namespace

absl::Status CheckOptionsSupport(const OperatorInfo& op) {
  // A custom operator reads its own options, and an unknown builtin one is reported as missing.
  if (op.code == BuiltinOperator_CUSTOM || op.name.empty()) return absl::OkStatus();
  const schema::Operator& stored = *op.source;
  TWITE_TRY(CheckOptionsTable("builtin_options", stored.builtin_options_type(),
                              stored.builtin_options(), schema::kBuiltinOptionsLayouts));
  TWITE_TRY(CheckOptionsTable("builtin_options_2", stored.builtin_options_2_type(),
                              stored.builtin_options_2(), schema::kBuiltinOptions2Layouts));
  const int required_id = GetRequiredOptionsId(op.code);
  const int first_id = GetOptionsId(stored.builtin_options_type());
  const int second_id = GetOptionsId(stored.builtin_options_2_type());
  TWITE_REQUIRE(required_id == 0 || required_id == first_id || required_id == second_id ||
                    (first_id == 0 && second_id == 0),
                "its options belong to another operator (builtin_options type ", first_id,
                ", builtin_options_2 type ", int{stored.builtin_options_2_type()}, ")");
  return absl::OkStatus();
}

absl::Status CheckTensorSupport(const schema::Tensor& tensor, bool allows_opaque_quantization) {
  TWITE_REQUIRE(tensor.external_buffer() == 0,
                "its bytes are in a separate file, which Twite "
                "does not read; export the model with its weights inside");
  if (const auto* quantization = tensor.quantization()) {
    TWITE_TRY(CheckQuantizationSupport(*quantization, static_cast<DataType>(tensor.type()),
                                       allows_opaque_quantization));
  }
  return tensor.sparsity() == nullptr ? absl::OkStatus() : CheckSparsitySupport(*tensor.sparsity());
}

}  // namespace twite
