// The runner's images and samplers.

#include "Native.h"
#include "ShaderDialect/Runner/Device.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <map>

using namespace native;
using namespace shaderdialect::runner;

/// `format` is the kind of channel, its bits, and the number of channels.
/// `sizes` starts with the width.
static Image
createImage(const Device &device,
            const std::tuple<std::string, uint32_t, uint32_t> &format,
            std::vector<uint32_t> sizes, bool hasMipmaps, nb::handle texels) {
  using Kind = PixelFormat::Kind;
  const std::map<std::string, Kind> kinds{{"unorm", Kind::Unorm},
                                          {"float", Kind::Float},
                                          {"signed", Kind::Signed},
                                          {"unsigned", Kind::Unsigned}};
  constexpr std::array kDims{spv::Dim::Dim1D, spv::Dim::Dim2D, spv::Dim::Dim3D};
  ImageOptions options;
  options.usage =
      hasMipmaps ? ImageOptions::Usage::Sampled : ImageOptions::Usage::Either;
  options.dim = kDims.at(sizes.size() - 1);
  options.levels = hasMipmaps ? 0 : 1;
  sizes.resize(kDims.size(), 1);
  const auto &[kind, bits, channels] = format;
  Bytes bytes(texels, false);
  Picture picture{{kinds.at(kind), bits, channels},
                  {sizes[0], sizes[1], sizes[2]},
                  {bytes.data(), bytes.size()}};
  return callDevice([&] { return Image::create(device, picture, options); });
}

static nb::bytes readImage(const Image &image) {
  Picture picture = callDevice([&] { return image.read(); });
  return nb::bytes(picture.bytes.data(), picture.bytes.size());
}

static void writeImage(const Image &image, nb::handle texels) {
  Bytes bytes(texels, false);
  callDevice([&] { return image.write({bytes.data(), bytes.size()}); });
}

static Sampler createSampler(const Device &device, bool isLinear,
                             uint8_t address) {
  SamplerOptions options{isLinear,
                         static_cast<SamplerOptions::Address>(address)};
  return callDevice([&] { return Sampler::create(device, options); });
}

void native::bindImages(nb::module_ &module) {
  nb::class_<Image>(module, "Image")
      .def("read", readImage)
      .def("write", writeImage);
  [[maybe_unused]] nb::class_<Sampler> sampler(module, "Sampler");
  module.def("create_image", createImage);
  module.def("create_sampler", createSampler);
}
