#ifndef TWITE_TOOLS_TWITE_FORMATS_EXIF_H_
#define TWITE_TOOLS_TWITE_FORMATS_EXIF_H_

#include <string_view>

namespace twite::cli {

// The transformation from stored to upright pixels: first the flips, then the transposition.
struct Orientation {
  bool flips_columns = false;
  bool flips_rows = false;
  bool transposes = false;
};

// Reads the EXIF orientation of a JPEG or PNG `file`. Malformed data is ignored, as in a viewer.
Orientation ReadOrientation(std::string_view file);

}  // namespace twite::cli

#endif  // TWITE_TOOLS_TWITE_FORMATS_EXIF_H_
