#include "interpreter/model/model_structure.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "interpreter/model/model_parser.h"
#include "interpreter/platform/tuning.h"
#include "twite/memory.h"
#include "twite/schema/model_generated.h"
#include "twite/status.h"

namespace twite {
namespace {

using Bytes = absl::Span<const uint8_t>;

struct Range {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
};

// Reads a flatbuffer that another process may be writing. The generated accessors cannot, because
// they read an offset again after it was verified. Here each value is loaded once, and each
// position is checked as it is used. A position that is not valid reads as 0.
class VolatileReader {
 public:
  explicit VolatileReader(Bytes bytes) : bytes_(bytes) {}

  bool has_failed() const { return has_failed_; }

  Range CheckRange(uint64_t position, uint64_t size) {
    if (position <= bytes_.size() && size <= bytes_.size() - position) {
      return {static_cast<uint32_t>(position), static_cast<uint32_t>(position + size)};
    }
    has_failed_ = true;
    return {};
  }

  template <typename T>
  T ReadScalar(uint64_t position) {
    has_failed_ |= position % sizeof(T) != 0;
    CheckRange(position, sizeof(T));
    return has_failed_ ? 0 : *reinterpret_cast<const volatile T*>(bytes_.data() + position);
  }

  uint64_t FollowOffset(uint64_t position) { return position + ReadScalar<uint32_t>(position); }
  uint64_t FindVtable(uint64_t table) { return table - ReadScalar<int32_t>(table); }

  // Returns the position of a table's field, or 0 if the field is absent.
  uint64_t FindField(uint64_t table, uint16_t field) {
    const uint64_t vtable = FindVtable(table);
    const uint16_t offset =
        field < ReadScalar<uint16_t>(vtable) ? ReadScalar<uint16_t>(vtable + field) : 0;
    return offset == 0 ? 0 : table + offset;
  }

  uint64_t ReadUInt64Field(uint64_t table, uint16_t field) {
    const uint64_t position = FindField(table, field);
    if (position == 0) return 0;
    return ReadScalar<uint32_t>(position) | (uint64_t{ReadScalar<uint32_t>(position + 4)} << 32);
  }

  // Returns the range of a vector's elements, which is empty if the field is absent.
  Range ReadVectorField(uint64_t table, uint16_t field, uint64_t element_size) {
    const uint64_t position = FindField(table, field);
    if (position == 0) return {};
    const uint64_t vector = FollowOffset(position);
    return CheckRange(vector + sizeof(uint32_t), ReadScalar<uint32_t>(vector) * element_size);
  }

 private:
  Bytes bytes_;
  bool has_failed_ = false;
};

// The wire format of a Buffer table and its vtable. The `data` vector's elements follow it.
struct alignas(16) BufferRecord {
  uint16_t vtable[6] = {10, 28, 12, 4, 20};
  int32_t vtable_offset = 12;
  uint64_t offset = 0;
  uint32_t data_offset = 20;
  uint32_t padding = 0;
  uint64_t size = 0;
  uint32_t more_padding = 0;
  uint32_t data_size = 0;
};
static_assert(sizeof(BufferRecord) == 48);

size_t GetRecordSize(size_t data_size) {
  return sizeof(BufferRecord) + ((data_size + alignof(BufferRecord) - 1) & -alignof(BufferRecord));
}

struct StoredBuffer {
  Range copied_data;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Describes how to rewrite the buffers. If `buffers` is empty, the flatbuffer is copied unchanged.
struct CopyPlan {
  // The elements of the model's vector of buffers.
  Range buffer_offsets;
  std::vector<StoredBuffer> buffers;
  // The tables and the data of the buffers, sorted by position.
  std::vector<Range> omitted_ranges;
  // The new tables are written over the data of the largest buffer.
  size_t records_position = 0;
  // The lowest offset of a buffer that is stored after the flatbuffer.
  uint64_t external_data_offset = UINT64_MAX;
};

CopyPlan PlanCopy(Bytes flatbuffer) {
  // Each of many offsets may refer to the same table, so the file's size is a poor bound.
  constexpr size_t kMaxBufferCount = 1 << 18;
  VolatileReader reader(flatbuffer);
  CopyPlan plan;
  const Range offsets =
      reader.ReadVectorField(reader.FollowOffset(0), schema::Model::VT_BUFFERS, sizeof(uint32_t));
  const size_t buffer_count = offsets.size() / sizeof(uint32_t);
  if (buffer_count > kMaxBufferCount) return {};
  plan.buffer_offsets = offsets;
  plan.buffers = std::vector<StoredBuffer>(buffer_count);
  plan.omitted_ranges = std::vector<Range>(2 * buffer_count);
  Range largest_data;
  size_t records_size = alignof(BufferRecord);
  for (size_t i = 0; i < buffer_count; ++i) {
    const uint64_t table = reader.FollowOffset(offsets.begin + (i * sizeof(uint32_t)));
    const Range data = reader.ReadVectorField(table, schema::Buffer::VT_DATA, 1);
    // A flatbuffer is written back to front, so this order is usually sorted already.
    Range* omitted = &plan.omitted_ranges[2 * (buffer_count - 1 - i)];
    omitted[0] =
        reader.CheckRange(table, reader.ReadScalar<uint16_t>(reader.FindVtable(table) + 2));
    omitted[1] = data.begin == 0 ? omitted[0] : Range{data.begin - 4, data.end};
    StoredBuffer& buffer = plan.buffers[i];
    if (const uint64_t offset = reader.ReadUInt64Field(table, schema::Buffer::VT_OFFSET);
        offset > 1) {
      buffer = {.offset = offset, .size = reader.ReadUInt64Field(table, schema::Buffer::VT_SIZE)};
      plan.external_data_offset = std::min(plan.external_data_offset, offset);
    } else if (data.size() > ModelStructure::kMaxCopiedBufferSize) {
      buffer = {.offset = data.begin, .size = data.size()};
    } else {
      buffer.copied_data = data;
    }
    records_size += GetRecordSize(buffer.copied_data.size());
    if (data.size() > largest_data.size()) largest_data = data;
  }
  if (reader.has_failed()) return {};
  if (largest_data.size() < records_size || largest_data.begin < offsets.end) {
    return {.external_data_offset = plan.external_data_offset};
  }
  plan.records_position = GetRecordSize(largest_data.begin) - sizeof(BufferRecord);
  // Unlike std::sort, qsort adds no code to the library.
  std::qsort(plan.omitted_ranges.data(), plan.omitted_ranges.size(), sizeof(Range),
             [](const void* left, const void* right) {
               return static_cast<int>(static_cast<const Range*>(left)->begin -
                                       static_cast<const Range*>(right)->begin);
             });
  return plan;
}

void WriteBufferRecords(const CopyPlan& plan, Bytes file, uint8_t* copy) {
  size_t record_position = plan.records_position;
  size_t element_position = plan.buffer_offsets.begin;
  for (const StoredBuffer& buffer : plan.buffers) {
    const Range data = buffer.copied_data;
    const BufferRecord record = {
        .offset = buffer.offset, .size = buffer.size, .data_size = data.size()};
    std::memcpy(copy + record_position, &record, sizeof(record));
    std::memcpy(copy + record_position + sizeof(record), file.data() + data.begin, data.size());
    const auto table_offset =
        static_cast<uint32_t>(record_position + sizeof(record.vtable) - element_position);
    std::memcpy(copy + element_position, &table_offset, sizeof(table_offset));
    record_position += GetRecordSize(data.size());
    element_position += sizeof(table_offset);
  }
}

}  // namespace

absl::StatusOr<ModelStructure> CopyModelStructure(
    Bytes file, absl::FunctionRef<absl::Status(size_t, absl::Span<uint8_t>)> read_file) {
  constexpr size_t kInitialTailSize = 4 << 20;
  const size_t max_size = std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  const bool is_model = schema::ModelBufferHasIdentifier(file.data());
  const CopyPlan plan = is_model ? PlanCopy(file.first(max_size)) : CopyPlan();
  ModelStructure structure;
  TWITE_ASSIGN(structure.memory, platform::Mapping::MapAnonymous(max_size + Memory::kPadding));
  if (max_size >= tuning::kMinSparseStructureBytes) {
    platform::AdvisePages(structure.memory.bytes(), platform::Advice::kSparse);
  }
  uint8_t* const copy = structure.memory.bytes().data();

  size_t position = 0;
  const auto copy_until = [&](size_t end) {
    if (end <= position) return absl::OkStatus();
    const size_t begin = std::exchange(position, end);
    const absl::Span<uint8_t> destination(copy + begin, end - begin);
    if (destination.size() >= tuning::kMinStructureReadBytes) {
      platform::AdvisePages(destination, platform::Advice::kPopulate);
      return read_file(begin, destination);
    }
    // Copying the zeros that align the buffers would allocate a page for each buffer.
    for (size_t i = begin; i < end; ++i) {
      if (const uint8_t byte = file[i]; byte != 0) copy[i] = byte;
    }
    return absl::OkStatus();
  };
  for (const Range& omitted : plan.omitted_ranges) {
    TWITE_TRY(copy_until(omitted.begin));
    position = std::max<size_t>(position, omitted.end);
  }
  TWITE_TRY(copy_until(plan.buffer_offsets.end));
  WriteBufferRecords(plan, file, copy);

  // A flatbuffer does not record its size, and gigabytes of other data may follow it. The copy
  // grows until it is complete, which the first attempt nearly always is.
  uint64_t end = std::min<uint64_t>(position + kInitialTailSize, plan.external_data_offset);
  while (true) {
    TWITE_TRY(copy_until(std::min<uint64_t>(end, max_size)));
    structure.flatbuffer = {copy, position};
    if (position == max_size || !is_model || IsValidFlatbuffer(structure.flatbuffer)) break;
    end = (uint64_t{position} * 2) + tuning::kMinStructureReadBytes;
  }
  for (const StoredBuffer& buffer : plan.buffers) {
    if (buffer.size > 0 && buffer.offset < plan.external_data_offset) {
      structure.omitted_buffer_offsets.push_back(buffer.offset);
    }
  }
  return structure;
}

}  // namespace twite
