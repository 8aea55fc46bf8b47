#include "ShaderDialect/Runner/Picture.h"

#include "ShaderDialect/Support/Scalar.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#if SHADER_HAS_PNG
#include <png.h>
#endif

namespace shaderdialect::runner {
namespace {

using Kind = PixelFormat::Kind;

bool isFloat(PixelFormat format) {
  return format.kind == Kind::Float || format.kind == Kind::Depth;
}

bool isSigned(PixelFormat format) {
  return format.kind == Kind::Snorm || format.kind == Kind::Signed;
}

double largestInteger(PixelFormat format) {
  return std::ldexp(1, static_cast<int>(format.bits) - isSigned(format)) - 1;
}

/// The stored number that stands for 1.
double unit(PixelFormat format) {
  return isFloat(format) || format.isInteger() ? 1 : largestInteger(format);
}

} // namespace

Picture Picture::filled(PixelFormat format, Extent extent, const Color &color) {
  size_t pixelBytes = format.pixelBytes();
  Picture picture{format, extent, std::string(pixelBytes, '\0')};
  picture.set(0, color);
  std::string pixel = picture.bytes;
  picture.bytes.resize(extent.pixelCount() * pixelBytes);
  for (size_t at = 0; at < picture.bytes.size(); at += pixelBytes)
    std::memcpy(&picture.bytes[at], pixel.data(), pixelBytes);
  return picture;
}

Color Picture::get(size_t pixel) const {
  Color color{0, 0, 0, 1};
  size_t size = format.bits / 8;
  for (size_t channel = 0; channel < format.channels; ++channel) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[(pixel * format.channels + channel) * size],
                size);
    if (isFloat(format))
      color[channel] = decodeFloat(bits, format.bits);
    else if (isSigned(format))
      color[channel] =
          static_cast<double>(signExtend(bits, format.bits)) / unit(format);
    else
      color[channel] = static_cast<double>(bits) / unit(format);
  }
  return color;
}

void Picture::set(size_t pixel, const Color &color) {
  size_t size = format.bits / 8;
  double largest = largestInteger(format);
  for (size_t channel = 0; channel < format.channels; ++channel) {
    uint64_t bits = 0;
    if (isFloat(format))
      bits = encodeFloat(color[channel], format.bits);
    else if (!std::isnan(color[channel]))
      bits = std::llround(std::clamp(color[channel] * unit(format),
                                     isSigned(format) ? -largest - 1 : 0,
                                     largest));
    std::memcpy(&bytes[(pixel * format.channels + channel) * size], &bits,
                size);
  }
}

Picture Picture::convert(PixelFormat target) const {
  if (target == format)
    return *this;
  double scale = format.isInteger() != target.isInteger()
                     ? unit(format) / unit(target)
                     : 1;
  Picture result = filled(target, extent, {});
  for (size_t pixel = 0; pixel < extent.pixelCount(); ++pixel) {
    Color color = get(pixel);
    for (size_t channel = 0; channel < format.channels; ++channel)
      color[channel] *= scale;
    result.set(pixel, color);
  }
  return result;
}

#if SHADER_HAS_PNG

Result<Picture> decodePng(std::string_view bytes) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  auto failure = [&] {
    return Error{std::string("cannot read it as a PNG: ") + image.message};
  };
  if (!png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()))
    return failure();
  if (std::max(image.width, image.height) > 16384) {
    png_image_free(&image);
    return Error{"the PNG is past the limit of 16384 pixels a side"};
  }
  image.format = PNG_FORMAT_RGBA;
  // Otherwise libpng takes 16 bits for linear, and encodes them anew.
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Picture picture = Picture::filled({}, {image.width, image.height}, {});
  if (!png_image_finish_read(&image, nullptr, picture.bytes.data(), 0, nullptr))
    return failure();
  return picture;
}

Result<std::string> encodePng(const Picture &picture) {
  Picture pixels = picture.convert({});
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = PNG_FORMAT_RGBA;
  image.width = picture.extent.width;
  image.height = picture.extent.height * picture.extent.layers;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (!png_image_write_to_memory(&image, bytes.data(), &size, 0,
                                 pixels.bytes.data(), 0, nullptr))
    return Error{std::string("cannot encode a PNG: ") + image.message};
  bytes.resize(size);
  return bytes;
}

#else

static Error noPng() {
  return {"this build has no PNG support; install libpng and configure again, "
          "or use a .npy file"};
}

Result<Picture> decodePng(std::string_view) { return noPng(); }
Result<std::string> encodePng(const Picture &) { return noPng(); }

#endif

} // namespace shaderdialect::runner
