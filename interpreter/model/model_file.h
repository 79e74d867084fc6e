#ifndef TWITE_INTERPRETER_MODEL_MODEL_FILE_H_
#define TWITE_INTERPRETER_MODEL_MODEL_FILE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "interpreter/model/model_structure.h"
#include "interpreter/platform/platform.h"
#include "twite/memory.h"

namespace twite {

// The bytes of a model: a copy of a small file, a mapping of a large one, or the caller's memory.
//
// A mapped file may be overwritten or truncated at any time. Reading it never traps, but may return
// any bytes. So only weights are read from the mapping, never offsets or indices, and a result that
// depends on them is valid only if CheckUnchanged succeeds afterwards.
class ModelFile {
 public:
  static absl::StatusOr<std::unique_ptr<ModelFile>> Map(const std::string& path);
  static absl::StatusOr<std::unique_ptr<ModelFile>> Map(int descriptor, int64_t offset,
                                                        int64_t length);

  // Copies `bytes` only if they are not aligned as a flatbuffer must be.
  static absl::StatusOr<std::unique_ptr<ModelFile>> Wrap(absl::Span<const uint8_t> bytes,
                                                         std::shared_ptr<const void> owner);

  ModelFile() = default;
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;
  ~ModelFile();

  absl::Span<const uint8_t> bytes() const { return bytes_; }

  // The flatbuffer, which never changes. The offsets of its buffers are relative to bytes().
  absl::Span<const uint8_t> flatbuffer() const {
    return is_mapped_ ? structure_.flatbuffer : bytes_;
  }

  // Whether `address` is within a mapped file, and so may change.
  bool IsMapped(const void* address) const { return is_mapped_ && Contains(address); }

  // Fails if the mapped file has been written since it was opened. The failure is permanent.
  absl::Status CheckUnchanged() const;

  // Calls `read`, and fails if the file changes before that returns.
  absl::Status GuardRead(absl::FunctionRef<absl::Status()> read) const;

  // Calls `run`. The file is checked, at the cost of two system calls, only after MarkReadByRuns.
  template <typename Run>
  absl::Status GuardRun(Run run) const {
    if (is_read_by_runs_) return GuardReadingRun(run);
    absl::Status status = run();
    // The run may have prepared a subgraph.
    if (is_read_by_runs_) status.Update(CheckUnchanged());
    return status;
  }

  // A kernel whose Run reads bytes() other than through an input tensor must call this.
  void MarkReadByRuns() const { is_read_by_runs_ = is_mapped_; }

  // Returns a copy of `range` that has the lifetime of this object. It is not thread-safe.
  absl::StatusOr<absl::Span<const uint8_t>> CopyRange(absl::Span<const uint8_t> range);

  // Returns whether Memory::kPadding readable bytes follow `range`, which is a buffer of the model.
  bool HasPaddingAfter(absl::Span<const uint8_t> range) const;

  // Records that `range` has been read. Once the total reaches release_interval(), the file's pages
  // are evicted from the resident set. A later read faults them in again.
  void Release(absl::Span<const uint8_t> range) const;

  // If the file is large and mapped, ReadUnmapped copies `range` without making its pages resident.
  bool can_read_unmapped() const;
  absl::Status ReadUnmapped(absl::Span<const uint8_t> range, uint8_t* destination) const;

 private:
  static absl::StatusOr<std::unique_ptr<ModelFile>> Load(platform::File file,
                                                         const platform::FileStatus& status,
                                                         int64_t offset, int64_t length);
  absl::Status ReadWholeFile(size_t size);
  absl::Status MapWholeFile(size_t size);

  bool Contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(bytes_.data()) <
           bytes_.size();
  }
  absl::Status GuardReadingRun(absl::FunctionRef<absl::Status()> run) const;
  absl::Status CheckFileStatus() const;
  uint64_t HashSampledWeights() const;

  // The number of bytes that may be read between two evictions of the file's pages.
  size_t release_interval() const;

  absl::Span<const uint8_t> bytes_;
  std::shared_ptr<const void> owner_;
  std::vector<Memory> copied_ranges_;

  platform::File file_;
  platform::FileStatus initial_status_;
  // The offset of the model within the file.
  int64_t offset_ = 0;
  platform::Mapping mapping_;
  bool is_mapped_ = false;
  ModelStructure structure_;
  uint64_t sampled_weights_hash_ = 0;
  // The status change time at which the file was last found to be unchanged.
  mutable std::atomic<uint64_t> checked_change_time_ = 0;
  mutable std::atomic<bool> has_changed_ = false;
  mutable std::atomic<bool> is_read_by_runs_ = false;
  mutable std::atomic<size_t> checked_run_count_ = 0;
  mutable std::atomic<bool> is_detached_ = false;
  mutable std::atomic<size_t> unreleased_size_ = 0;
};

}  // namespace twite

#endif  // TWITE_INTERPRETER_MODEL_MODEL_FILE_H_
