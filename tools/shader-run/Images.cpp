// The inputs of a job that are pixels or vertices.

#include "Job.h"
#include "ShaderDialect/Support/File.h"

#include <algorithm>

namespace shaderdialect::run {
namespace {

using reflection::Type;
using runner::Extent;
using runner::Picture;
using runner::PixelFormat;
using Channel = PixelFormat::Kind;

/// The most that a picture on the host may take.
constexpr uint64_t kMaximumPixels = uint64_t{1} << 27;
/// Every device supports this many for a texture of floats.
constexpr uint32_t kDefaultSamples = 4;

/// Reads a format's name, such as Rgba8, Rg16f, R8Snorm or R32ui.
Result<PixelFormat> toPixelFormat(spv::ImageFormat declared) {
  std::string_view name = spv::ImageFormatToString(declared);
  size_t digits = name.find_first_of("0123456789");
  size_t suffix =
      std::min(name.find_first_not_of("0123456789", digits), name.size());
  uint64_t bits = parseCount(name.substr(digits, suffix - digits)).value_or(0);
  constexpr std::array<std::string_view, 5> suffixes{"", "Snorm", "ui", "i",
                                                     "f"};
  const auto *kind =
      std::find(suffixes.begin(), suffixes.end(), name.substr(suffix));
  if (kind == suffixes.end() || (bits != 8 && bits != 16 && bits != 32))
    return Error{"its format, " + std::string(name) +
                 ", needs a host of your own"};
  return PixelFormat{static_cast<Channel>(kind - suffixes.begin()),
                     static_cast<uint32_t>(bits),
                     static_cast<uint32_t>(digits)};
}

/// The shader's own format if it names one, and otherwise one that loses
/// nothing of `given`.
Result<PixelFormat> chooseFormat(const Type &type, PixelFormat given) {
  if (type.image.depth)
    return Error{"a depth image needs a host of your own"};
  if (type.image.format != spv::ImageFormat::Unknown)
    return toPixelFormat(type.image.format);
  // Atomics need a single channel.
  uint32_t channels =
      type.image.dim == spv::Dim::Buffer && given.channels == 1 ? 1 : 4;
  if (type.scalar.kind == ValueType::Kind::Float)
    return given == PixelFormat() && !type.image.storage
               ? given
               : PixelFormat{Channel::Float, 32, channels};
  bool isSigned = type.scalar.kind == ValueType::Kind::Signed;
  return PixelFormat{isSigned ? Channel::Signed : Channel::Unsigned, 32,
                     channels};
}

Result<Extent> toExtent(Shape sizes) {
  if (sizes.size() > 3 || product(sizes) == 0 ||
      product(sizes) > kMaximumPixels)
    return Error{"expected WIDTHxHEIGHT, of 1 to 2^27 pixels in all"};
  sizes.resize(3, 1);
  return Extent{static_cast<uint32_t>(sizes[0]),
                static_cast<uint32_t>(sizes[1]),
                static_cast<uint32_t>(sizes[2])};
}

Result<Extent> parseExtent(std::string_view text) {
  SHADER_TRY_LET(sizes, parseShape(text));
  return toExtent(sizes);
}

bool isLayered(const reflection::ImageType &image) {
  return image.arrayed || image.dim == spv::Dim::Dim3D ||
         image.dim == spv::Dim::Cube;
}

Result<Picture> fromArray(Array array, const Type &type) {
  if (type.image.dim == spv::Dim::Buffer)
    array.shape.insert(array.shape.begin(), 1);
  size_t rank = isLayered(type.image) ? 3 : 2;
  uint64_t channels = array.shape.size() == rank + 1 ? array.shape.back() : 1;
  if (array.shape.size() - rank > 1 || channels == 0 || channels > 4)
    return Error{std::string("expected the shape (") +
                 (rank == 3 ? "layers, " : "") +
                 (type.image.dim == spv::Dim::Buffer ? "" : "height, ") +
                 "width), then perhaps 1 to 4 channels"};
  array.shape.resize(rank);
  SHADER_TRY_LET(extent, toExtent({array.shape.rbegin(), array.shape.rend()}));
  bool isFloatImage = type.scalar.kind == ValueType::Kind::Float;
  bool isFloatArray = array.type.kind == ValueType::Kind::Float;
  bool isSigned = array.type.kind == ValueType::Kind::Signed;
  bool isBytes = array.type.bits == 8 && !isSigned;
  if (array.type.bits > 32 || (isFloatImage != isFloatArray && !isBytes))
    return Error{"it holds " + numpyName(array.type) +
                 ", but the image takes " +
                 (isFloatImage ? "uint8, float16 or float32"
                               : "integers of up to 32 bits")};
  Channel kind = isSigned ? Channel::Signed : Channel::Unsigned;
  if (isFloatImage)
    kind = isFloatArray ? Channel::Float : Channel::Unorm;
  return Picture{{kind, array.type.bits, static_cast<uint32_t>(channels)},
                 extent,
                 std::move(array.bytes)};
}

Result<Picture> loadPicture(const std::string &value, const Type &type) {
  std::optional<std::string> path = asPath(value);
  if (!path) {
    Result<Extent> extent = parseExtent(value);
    if (!extent)
      return Error{"expected a .png or .npy file, or a size such as 64x64"};
    return Picture::filled({}, *extent, {});
  }
  SHADER_TRY_LET(bytes, readFile(*path, 4096));
  if (isNpy(bytes)) {
    SHADER_TRY_LET(array, decodeNpy(bytes).about(*path));
    return fromArray(std::move(array), type).about(*path);
  }
  SHADER_TRY_LET(picture, runner::decodePng(bytes).about(*path));
  // A PNG stacks its layers, each of them a square.
  Extent &extent = picture.extent;
  if (isLayered(type.image) && extent.height % extent.width == 0)
    extent = {extent.width, extent.width, extent.height / extent.width};
  return std::move(picture);
}

Status finishImage(const Job &job, const View &view) {
  const Type &type = view.block().type();
  Resource &resource = *view.resource;
  if (!resource.picture) {
    Extent extent = type.image.storage ? job.draw.extent : Extent();
    if (type.image.dim == spv::Dim::Dim1D)
      extent.height = 1;
    if (type.image.dim == spv::Dim::Cube)
      extent = {extent.width, extent.width, 6};
    if (view.isTexelBuffer())
      extent = {kDefaultElements};
    double value = type.image.storage || view.isTexelBuffer() ? 0 : 1;
    resource.picture =
        Picture::filled({}, extent, {value, value, value, value});
  }
  SHADER_TRY_LET(format, chooseFormat(type, resource.picture->format));
  resource.picture = resource.picture->convert(format);
  using Usage = runner::ImageOptions::Usage;
  runner::ImageOptions &options = resource.imageOptions;
  options.usage = type.image.storage ? Usage::Storage : Usage::Sampled;
  options.dim = type.image.dim;
  options.arrayed = type.image.arrayed;
  if (type.image.multisampled && options.samples == 1)
    options.samples = kDefaultSamples;
  return Success{};
}

Status assignLevels(const Job &job, const Assignment &given) {
  SHADER_TRY_LET(view, job.findView(given.name, &View::isImage, "image"));
  uint64_t levels = parseCount(given.value).value_or(0);
  if (given.value != "all" && (levels == 0 || levels > UINT32_MAX))
    return Error{"expected a number from 1 up, or 'all'"};
  view->resource->imageOptions.levels = static_cast<uint32_t>(levels);
  return Success{};
}

Status assignSamples(const Job &job, const Assignment &given) {
  SHADER_TRY_LET(view, job.findView(given.name, &View::isImage, "image"));
  if (!view->block().type().image.multisampled)
    return Error{"the shader does not declare it as multisampled"};
  uint64_t samples = parseCount(given.value).value_or(0);
  if (samples < 2 || samples > 64)
    return Error{"expected a number from 2 to 64"};
  view->resource->imageOptions.samples = static_cast<uint32_t>(samples);
  return Success{};
}

Status assignImage(const Job &job, const Assignment &given) {
  SHADER_TRY_LET(view, job.findView(given.name, &View::isImage, "image"));
  view->resource->isUnwritten = given.value == "unwritten";
  if (view->resource->isUnwritten)
    return Success{};
  SHADER_TRY_LET(picture, loadPicture(given.value, view->block().type()));
  view->resource->picture = std::move(picture);
  return Success{};
}

Status assignSampler(const Job &job, const Assignment &given) {
  using Address = runner::SamplerOptions::Address;
  SHADER_TRY_LET(view, job.findView(given.name, &View::hasSampler, "sampler"));
  runner::SamplerOptions &sampler = view->resource->sampler.emplace();
  for (std::string_view word : split(given.value, ",")) {
    if (word == "nearest" || word == "linear")
      sampler.linear = word == "linear";
    else if (word == "repeat")
      sampler.address = Address::Repeat;
    else if (word == "mirror")
      sampler.address = Address::Mirror;
    else if (word == "clamp")
      sampler.address = Address::Clamp;
    else
      return Error{"'" + std::string(word) +
                   "' is not nearest, linear, repeat, mirror or clamp"};
  }
  return Success{};
}

/// Reads a tightly packed array of vectors, and returns how many there are.
Result<uint64_t> readPacked(std::string_view text, ValueType scalar,
                            uint32_t components, std::string &bytes) {
  std::vector<Type> types(3);
  types[0].kind = Type::Kind::Scalar;
  types[1].kind = Type::Kind::Vector;
  types[0].scalar = types[1].scalar = scalar;
  types[1].count = components;
  types[2].kind = Type::Kind::RuntimeArray;
  types[2].element = 1;
  types[2].stride = static_cast<uint32_t>(components * byteSize(scalar));
  SHADER_TRY(Place(types, 2).assign(text, bytes, true));
  return bytes.size() / types[2].stride;
}

Result<uint64_t> assignAttribute(Job &job, const runner::Stage &vertex,
                                 const Assignment &given) {
  std::string list;
  for (const reflection::InterfaceVariable &input : vertex.entry->inputs) {
    if (input.builtin)
      continue;
    std::string location = std::to_string(input.location);
    list += (list.empty() ? "; it has " : ", ") + input.name + " (" + location +
            ')';
    const Type &type = vertex.shader->reflection.types[input.type];
    if (given.name == input.name || given.name == location)
      return readPacked(given.value, type.scalar,
                        std::clamp(type.count, 1U, 4U),
                        job.attributes[input.location]);
  }
  return Error{"the vertex shader has no such input" + list};
}

/// Returns the number of vertices that the indices reach.
Result<uint64_t> readIndices(Job &job) {
  ValueType word{ValueType::Kind::Unsigned, 32, 1};
  std::string &bytes = job.indices.emplace();
  SHADER_TRY_LET(count, readPacked(job.options.indices, word, 1, bytes));
  job.draw.vertexCount = job.options.vertexCount.value_or(count);
  uint64_t reached = 0;
  for (uint64_t i = 0; i < std::min<uint64_t>(count, job.draw.vertexCount); ++i)
    reached = std::max(reached, load(bytes, i * 4, word) + 1);
  return reached;
}

} // namespace

Status assignTexels(const View &view, const std::string &values) {
  const Type &type = view.block().type();
  if (values == "unwritten") {
    view.resource->isUnwritten = true;
    return Success{};
  }
  SHADER_TRY_LET(format, chooseFormat(type, {Channel::Float, 32, 1}));
  uint32_t channels =
      type.image.format == spv::ImageFormat::Unknown ? 1 : format.channels;
  Array array{{type.scalar.kind, 32, 1}, {}, {}};
  SHADER_TRY_LET(count, readPacked(values, array.type, channels, array.bytes));
  if (count == 0)
    return Error{"Vulkan cannot bind an empty texel buffer"};
  array.shape = {count, channels};
  SHADER_TRY_LET(picture, fromArray(std::move(array), type));
  view.resource->picture = std::move(picture);
  return Success{};
}

Status readImages(Job &job) {
  SHADER_TRY_LET(extent, parseExtent(job.options.size).about("--size"));
  if (job.options.size.find_first_of("x,") == std::string::npos ||
      extent.layers != 1)
    return Error{"--size: expected WIDTHxHEIGHT"};
  job.draw.extent = extent;
  std::string color;
  SHADER_TRY_LET(count, readPacked(job.options.clearColor,
                                   {ValueType::Kind::Float, 64, 1}, 4, color)
                            .about("--clear"));
  if (count != 1)
    return Error{"--clear: expected R,G,B,A"};
  std::memcpy(job.clearColor.data(), color.data(), sizeof(job.clearColor));

  for (const std::string &text : job.options.images) {
    SHADER_TRY_LET(given, Assignment::parse("--image", text));
    SHADER_TRY(assignImage(job, given).about(given.subject));
  }
  for (const std::string &text : job.options.levels) {
    SHADER_TRY_LET(given, Assignment::parse("--levels", text));
    SHADER_TRY(assignLevels(job, given).about(given.subject));
  }
  for (const std::string &text : job.options.samples) {
    SHADER_TRY_LET(given, Assignment::parse("--samples", text));
    SHADER_TRY(assignSamples(job, given).about(given.subject));
  }
  for (const std::string &text : job.options.samplers) {
    SHADER_TRY_LET(given, Assignment::parse("--sampler", text));
    SHADER_TRY(assignSampler(job, given).about(given.subject));
  }
  // Vulkan cannot filter integers, and a lone sampler may meet any image.
  auto isIntegerTexture = [](const View &view) {
    const Type &type = view.block().type();
    return view.isImage() && !type.image.storage && !view.isTexelBuffer() &&
           type.scalar.kind != ValueType::Kind::Float;
  };
  bool anyIntegers =
      std::any_of(job.views.begin(), job.views.end(), isIntegerTexture);
  for (const View &view : job.views) {
    if (view.isImage() && view.resource->isUsed)
      SHADER_TRY(
          finishImage(job, view).about("the image '" + view.name() + "'"));
    std::optional<runner::SamplerOptions> &sampler = view.resource->sampler;
    if (view.hasSampler() && !sampler)
      sampler.emplace().linear = view.isImage() || !anyIntegers;
    if (sampler && isIntegerTexture(view))
      sampler->linear = false;
  }
  return Success{};
}

Status readVertices(Job &job) {
  const Options &options = job.options;
  const runner::Stage *vertex = job.findStage(spv::ExecutionModel::Vertex);
  if (!vertex) {
    if (!options.attributes.empty() || !options.indices.empty() ||
        options.vertexCount)
      return Error{"--vertex, --indices and --vertices need a vertex shader"};
    return Success{};
  }
  std::optional<uint64_t> available;
  for (const std::string &text : options.attributes) {
    SHADER_TRY_LET(given, Assignment::parse("--vertex", text));
    SHADER_TRY_LET(count,
                   assignAttribute(job, *vertex, given).about(given.subject));
    if (available && *available != count)
      return Error{given.subject + ": it has " + std::to_string(count) +
                   " vertices, but the input before it has " +
                   std::to_string(*available)};
    available = count;
  }
  job.draw.instanceCount = options.instanceCount;
  job.draw.vertexCount = options.vertexCount.value_or(available.value_or(3));
  uint64_t needed = job.draw.vertexCount;
  if (!options.indices.empty()) {
    SHADER_TRY_LET(reached, readIndices(job).about("--indices"));
    needed = reached;
  }
  if (available && needed > *available)
    return Error{"the draw reads vertex " + std::to_string(needed - 1) +
                 ", but --vertex gives only " + std::to_string(*available)};
  for (const reflection::InterfaceVariable &input : vertex->entry->inputs) {
    if (input.builtin || job.attributes.count(input.location) != 0)
      continue;
    const Type &type = vertex->shader->reflection.types[input.type];
    job.outcome.warnings.push_back("the vertex input '" + input.name +
                                   "' is zero; give it with --vertex");
    SHADER_TRY(readPacked("zeros:" + std::to_string(needed), type.scalar,
                          std::clamp(type.count, 1U, 4U),
                          job.attributes[input.location]));
  }
  return Success{};
}

Array toArray(const Picture &picture) {
  PixelFormat format = picture.format;
  Array array{{ValueType::Kind::Float, format.bits, 1},
              {picture.extent.height, picture.extent.width},
              picture.bytes};
  if (format.kind == Channel::Unorm || format.kind == Channel::Unsigned)
    array.type.kind = ValueType::Kind::Unsigned;
  if (format.kind == Channel::Snorm || format.kind == Channel::Signed)
    array.type.kind = ValueType::Kind::Signed;
  if (picture.extent.layers != 1)
    array.shape.insert(array.shape.begin(), picture.extent.layers);
  if (format.channels != 1)
    array.shape.push_back(format.channels);
  return array;
}

} // namespace shaderdialect::run
