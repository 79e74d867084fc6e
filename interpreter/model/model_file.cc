#include "interpreter/model/model_file.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "absl/hash/hash.h"
#include "interpreter/platform/tuning.h"
#include "twite/status.h"

namespace twite {
namespace {

using Bytes = absl::Span<const uint8_t>;
using platform::Advice;
using platform::AdvisePages;

constinit std::atomic<int> mapped_file_count = 0;

// Android guarantees only 4-byte alignment for an asset. Constants that need more are copied
// individually.
bool IsAligned(uint64_t address) { return address % alignof(uint32_t) == 0; }

absl::Status MakeFileChangedError() {
  return Error(absl::StatusCode::kFailedPrecondition,
               "the model's file was modified or became unreadable after it was opened; load the "
               "model again, and update a file in use by renaming a new one over it");
}

}  // namespace

absl::StatusOr<std::unique_ptr<ModelFile>> ModelFile::Map(const std::string& path) {
  TWITE_ASSIGN(platform::File file, platform::File::Open(path));
  TWITE_ASSIGN(const platform::FileStatus status, file.GetStatus());
  return Load(std::move(file), status, 0, status.size);
}

absl::StatusOr<std::unique_ptr<ModelFile>> ModelFile::Map(int descriptor, int64_t offset,
                                                          int64_t length) {
  TWITE_ASSIGN(platform::File file, platform::File::Duplicate(descriptor));
  TWITE_ASSIGN(const platform::FileStatus status, file.GetStatus());
  return Load(std::move(file), status, offset, length);
}

absl::StatusOr<std::unique_ptr<ModelFile>> ModelFile::Load(platform::File file,
                                                           const platform::FileStatus& status,
                                                           int64_t offset, int64_t length) {
  TWITE_REQUIRE(status.size > 0, "the file is empty");
  TWITE_REQUIRE(offset >= 0 && length > 0 && length <= status.size - offset, "a model of ", length,
                " bytes at offset ", offset, " does not lie within the file's ", status.size,
                " bytes");
  TWITE_REQUIRE(std::in_range<ptrdiff_t>(length), "a model of ", length,
                " bytes is too large for the address space");
  const auto size = static_cast<size_t>(length);
  auto result = std::make_unique<ModelFile>();
  result->file_ = std::move(file);
  result->initial_status_ = status;
  result->checked_change_time_ = status.status_change_time;
  result->offset_ = offset;
  const bool is_copied =
      size <= tuning::kMaxCopiedFileBytes || !IsAligned(offset) ||
      (size < tuning::kMinLargeFileBytes && mapped_file_count >= tuning::kMaxMappedFileCount);
  const absl::Status load_status =
      is_copied ? result->ReadWholeFile(size) : result->MapWholeFile(size);
  TWITE_TRY(result->CheckFileStatus());
  TWITE_TRY(load_status);
  if (is_copied) result->file_ = platform::File();
  return result;
}

absl::Status ModelFile::ReadWholeFile(size_t size) {
  TWITE_ASSIGN(mapping_, platform::Mapping::MapAnonymous(size));
  bytes_ = mapping_.bytes();
  AdvisePages(bytes_, Advice::kPopulate);
  return file_.ReadAt(offset_, mapping_.bytes());
}

absl::Status ModelFile::MapWholeFile(size_t size) {
  platform::WaitForNextTimestamp(initial_status_);
  const size_t page_offset = offset_ % platform::GetPageSize();
  TWITE_ASSIGN(mapping_,
               platform::Mapping::MapFile(file_, offset_ - static_cast<int64_t>(page_offset),
                                          page_offset + size));
  const Bytes pages = mapping_.bytes();
  bytes_ = pages.subspan(page_offset);
  is_mapped_ = true;
  ++mapped_file_count;
  // Isolating alternate intervals bounds how much of the file one page fault makes resident.
  const size_t interval = release_interval();
  for (size_t i = interval; i < pages.size() && interval < tuning::kHugePageBytes;
       i += 2 * interval) {
    AdvisePages(pages.subspan(i, interval), Advice::kIsolate);
  }
  TWITE_ASSIGN(structure_,
               CopyModelStructure(bytes_, [this](size_t offset, absl::Span<uint8_t> destination) {
                 return ReadUnmapped(bytes_.subspan(offset, destination.size()),
                                     destination.data());
               }));
  sampled_weights_hash_ = HashSampledWeights();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<ModelFile>> ModelFile::Wrap(Bytes bytes,
                                                           std::shared_ptr<const void> owner) {
  auto file = std::make_unique<ModelFile>();
  if (IsAligned(reinterpret_cast<uintptr_t>(bytes.data()))) {
    file->bytes_ = bytes;
    file->owner_ = std::move(owner);
  } else {
    TWITE_ASSIGN(file->bytes_, file->CopyRange(bytes));
  }
  return file;
}

ModelFile::~ModelFile() {
  if (is_mapped_) --mapped_file_count;
}

absl::StatusOr<Bytes> ModelFile::CopyRange(Bytes range) {
  TWITE_ASSIGN(Memory copy, Memory::Allocate(range.size()));
  std::copy(range.begin(), range.end(), copy.data<uint8_t>());
  return Bytes(copied_ranges_.emplace_back(std::move(copy)).data<uint8_t>(), range.size());
}

// Hashes the first bytes of each buffer. They follow its size field, which loading has already
// read.
uint64_t ModelFile::HashSampledWeights() const {
  constexpr size_t kSampleSize = 32;
  static_assert(kSampleSize <= ModelStructure::kMaxCopiedBufferSize);
  uint64_t hash = 0;
  for (const uint32_t offset : structure_.omitted_buffer_offsets) {
    hash = absl::HashOf(hash, bytes_.subspan(offset, kSampleSize));
  }
  return hash;
}

absl::Status ModelFile::CheckUnchanged() const {
  return is_mapped_ && !is_detached_ ? CheckFileStatus() : absl::OkStatus();
}

absl::Status ModelFile::GuardRead(absl::FunctionRef<absl::Status()> read) const {
  TWITE_TRY(CheckUnchanged());
  absl::Status status = read();
  TWITE_TRY(CheckUnchanged());
  return status;
}

absl::Status ModelFile::GuardReadingRun(absl::FunctionRef<absl::Status()> run) const {
  if (is_detached_) return run();
  if (bytes_.size() <= tuning::kMaxDetachedFileBytes &&
      ++checked_run_count_ == bytes_.size() / tuning::kDetachedBytesPerCheckedRun &&
      mapping_.DetachFromFile(file_, offset_ - (bytes_.data() - mapping_.bytes().data()))) {
    // This check also covers what other threads read before the pages were replaced.
    is_detached_ = CheckFileStatus().ok();
  }
  return GuardRead(run);
}

absl::Status ModelFile::CheckFileStatus() const {
  const absl::StatusOr<platform::FileStatus> status = file_.GetStatus();
  bool is_unchanged = status.ok() && status->size == initial_status_.size &&
                      status->inode == initial_status_.inode &&
                      status->modification_time == initial_status_.modification_time;
  // Renaming, unlinking and chmod set only the status change time. So does a writer that restores
  // the modification time, as `cp -p` may, and only the content tells the two apart.
  if (is_unchanged && !has_changed_ && status->status_change_time != checked_change_time_) {
    is_unchanged = HashSampledWeights() == sampled_weights_hash_;
    if (is_unchanged) checked_change_time_ = status->status_change_time;
  }
  if (!is_unchanged || mapping_.has_faulted()) has_changed_ = true;
  return has_changed_ ? MakeFileChangedError() : absl::OkStatus();
}

size_t ModelFile::release_interval() const {
  // For a small file, frequent eviction would cost page faults and save little next to the code and
  // the heap.
  if (bytes_.size() <= tuning::kHugePageBytes) return tuning::kHugePageBytes / 2;
  return std::bit_floor(std::clamp(bytes_.size() / tuning::kFileReleaseDivisor,
                                   tuning::kMinFileReleaseBytes, tuning::kHugePageBytes));
}

bool ModelFile::can_read_unmapped() const {
  return is_mapped_ && bytes_.size() >= tuning::kMinLargeFileBytes;
}

absl::Status ModelFile::ReadUnmapped(Bytes range, uint8_t* destination) const {
  if (IsMapped(range.data())) {
    return file_.ReadAt(offset_ + (range.data() - bytes_.data()), {destination, range.size()});
  }
  std::copy(range.begin(), range.end(), destination);
  return absl::OkStatus();
}

bool ModelFile::HasPaddingAfter(Bytes range) const {
  // The structure and the copied ranges are padded.
  return !Contains(range.data()) ||
         static_cast<size_t>(bytes_.end() - range.end()) >= Memory::kPadding;
}

void ModelFile::Release(Bytes range) const {
  // A page fault also maps neighbouring pages, even evicted ones, so the entire file is evicted
  // periodically.
  if (!is_mapped_ || unreleased_size_.fetch_add(range.size()) + range.size() < release_interval())
    return;
  unreleased_size_ = 0;
  AdvisePages(bytes_, Advice::kEvict);
}

}  // namespace twite
