// Pixels on the host.

#ifndef SHADERDIALECT_RUNNER_PICTURE_H
#define SHADERDIALECT_RUNNER_PICTURE_H

#include "ShaderDialect/Support/Result.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace shaderdialect::runner {

struct PixelFormat {
  enum class Kind : uint8_t { Unorm, Snorm, Unsigned, Signed, Float, Depth };
  Kind kind = Kind::Unorm;
  /// Of each channel: 8, 16 or 32.
  uint32_t bits = 8;
  uint32_t channels = 4;

  size_t pixelBytes() const { return size_t{bits} / 8 * channels; }
  bool isInteger() const {
    return kind == Kind::Unsigned || kind == Kind::Signed;
  }
  bool operator==(const PixelFormat &other) const {
    return kind == other.kind && bits == other.bits &&
           channels == other.channels;
  }
};

struct Extent {
  uint32_t width = 1;
  uint32_t height = 1;
  /// The layers of an array or cube, or the slices of a volume.
  uint32_t layers = 1;

  size_t pixelCount() const { return size_t{width} * height * layers; }
};

using Color = std::array<double, 4>;

/// Rows lie back to back, the top one first.
struct Picture {
  PixelFormat format;
  Extent extent;
  std::string bytes;

  static Picture filled(PixelFormat format, Extent extent, const Color &color);

  /// As a shader sees it: channels that the format lacks are (0, 0, 0, 1).
  Color get(size_t pixel) const;
  /// Rounds and clamps to what the format holds.
  void set(size_t pixel, const Color &color);

  /// Keeps each value, except that a normalized channel meets an integer one
  /// as its stored number, so that a PNG's 255 is 255 to an integer image.
  Picture convert(PixelFormat target) const;
};

/// PNG files are 8-bit RGBA, in the file's own colour encoding. These two give
/// an error in a build without libpng.
Result<Picture> decodePng(std::string_view bytes);
Result<std::string> encodePng(const Picture &picture);

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_RUNNER_PICTURE_H
