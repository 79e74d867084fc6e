#include "tools/twite/formats/exif.h"

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace twite::cli {
namespace {

using std::string_view_literals::operator""sv;

// Reads an unsigned integer of `size` bytes at `offset`. Returns 0 if that is out of bounds.
uint64_t ReadNumber(std::string_view bytes, uint64_t offset, size_t size, bool big_endian = true) {
  if (offset + size > bytes.size()) return 0;
  uint64_t number = 0;
  for (size_t i = 0; i < size; ++i) {
    number = (number << 8U) | static_cast<uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return number;
}

// A JPEG segment starts with 0xFF, a marker and a length. EXIF data precedes the image data.
std::string_view FindInJpeg(std::string_view file) {
  for (uint64_t offset = 2; offset + 4 <= file.size() && file[offset] == '\xFF';
       offset += 2 + ReadNumber(file, offset + 2, 2)) {
    const std::string_view segment = file.substr(offset + 4, ReadNumber(file, offset + 2, 2));
    if (file[offset + 1] == '\xE1' && segment.starts_with("Exif\0\0"sv)) return segment.substr(6);
  }
  return {};
}

// A PNG chunk consists of a length, a type, the data and a checksum.
std::string_view FindInPng(std::string_view file) {
  for (uint64_t offset = 8; offset + 8 <= file.size(); offset += 12 + ReadNumber(file, offset, 4)) {
    if (file.substr(offset + 4, 4) == "eXIf")
      return file.substr(offset + 8, ReadNumber(file, offset, 4));
  }
  return {};
}

// EXIF data is a TIFF file, whose first directory is a count and then entries of 12 bytes.
uint64_t ReadOrientationTag(std::string_view tiff) {
  constexpr uint64_t kOrientationTag = 0x112;
  const auto read = [&](uint64_t offset, size_t size) {
    return ReadNumber(tiff, offset, size, tiff.starts_with("MM"));
  };
  const uint64_t directory = read(4, 4);
  for (uint64_t i = 0; i < read(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + (12 * i);
    if (read(entry, 2) == kOrientationTag) return read(entry + 8, 2);
  }
  return 1;
}

}  // namespace

Orientation ReadOrientation(std::string_view file) {
  const uint64_t tag =
      ReadOrientationTag(file.starts_with("\xFF\xD8") ? FindInJpeg(file) : FindInPng(file));
  return {.flips_columns = tag == 2 || tag == 3 || tag == 7 || tag == 8,
          .flips_rows = tag == 3 || tag == 4 || tag == 6 || tag == 7,
          .transposes = tag >= 5 && tag <= 8};
}

}  // namespace twite::cli
