#include "Job.h"
#include "ShaderDialect/Support/File.h"

#include <algorithm>

namespace shaderdialect::run {
namespace {

using PictureSource = std::function<Result<runner::Picture>()>;

Result<runner::Picture> readFirstLayer(const runner::Image &attachment) {
  SHADER_TRY_LET(picture, attachment.read());
  picture.bytes.resize(picture.bytes.size() / picture.extent.layers);
  picture.extent.layers = 1;
  return std::move(picture);
}

/// Vulkan leaves undefined the channels that a fragment shader does not write.
PictureSource readAttachment(const Job &job, uint32_t location,
                             uint32_t channels) {
  return [&job, location, channels]() -> Result<runner::Picture> {
    SHADER_TRY_LET(picture, readFirstLayer(job.draw.colors.at(location)));
    runner::PixelFormat written = picture.format;
    written.channels = channels;
    return picture.convert(written);
  };
}

/// By name and by location.
std::map<std::string, PictureSource> listAttachments(const Job &job) {
  std::map<std::string, PictureSource> attachments;
  if (job.pipelineOptions.depthTest && !job.isCompute())
    attachments["depth"] = [&job]() -> Result<runner::Picture> {
      return job.draw.depth ? readFirstLayer(*job.draw.depth)
                            : Error{"nothing was drawn"};
    };
  const runner::Stage *fragment = job.findStage(spv::ExecutionModel::Fragment);
  if (!fragment)
    return attachments;
  const std::vector<reflection::Type> &types =
      fragment->shader->reflection.types;
  std::map<uint32_t, uint32_t> channels;
  for (const reflection::InterfaceVariable &output : fragment->entry->outputs) {
    if (output.builtin)
      continue;
    const reflection::Type &type = types[output.type];
    bool isArray = type.kind == reflection::Type::Kind::Array;
    uint32_t width =
        std::max(isArray ? types[type.element].count : type.count, 1U);
    for (uint32_t i = 0; i < (isArray ? std::min(type.count, 64U) : 1); ++i) {
      uint32_t location = output.location + i;
      channels[location] =
          std::max(channels[location], output.component + width);
      PictureSource source = readAttachment(job, location, channels[location]);
      attachments[std::to_string(location)] = source;
      attachments[output.name +
                  (isArray ? '[' + std::to_string(i) + ']' : "")] = source;
    }
  }
  return attachments;
}

PictureSource readImage(const View &view) {
  return [&resource = *view.resource]() -> Result<runner::Picture> {
    return resource.image ? resource.image->read()
                          : Error{"the shader does not use it"};
  };
}

Result<PictureSource> findPicture(const Job &job, const std::string &name) {
  std::map<std::string, PictureSource> attachments = listAttachments(job);
  if (auto found = attachments.find(name); found != attachments.end())
    return found->second;
  if (auto view = job.findView(name, &View::isImage, "image"))
    return readImage(**view);
  std::set<std::string> names;
  for (const auto &attachment : attachments)
    names.insert(attachment.first);
  for (const View &view : job.views)
    if (view.isBuffer() || view.isImage())
      names.insert(view.name());
  names.erase("");
  std::string list;
  for (const std::string &known : names)
    list += (list.empty() ? "; it has " : ", ") + known;
  return Error{"the shader has no such buffer, image or attachment" + list};
}

/// The first colour attachment or, without one, the first image written.
Result<PictureSource> findMainPicture(const Job &job) {
  std::map<std::string, PictureSource> attachments = listAttachments(job);
  for (int location = 0; location < 64; ++location)
    if (auto found = attachments.find(std::to_string(location));
        found != attachments.end())
      return found->second;
  for (const View &view : job.views)
    if (view.isImage() && !view.isTexelBuffer() && view.resource->isWritten)
      return readImage(view);
  return Error{"the shader draws no picture; use --save for a buffer"};
}

Output savePicture(PictureSource source, std::string path) {
  return [source = std::move(source), path = std::move(path)]() -> Status {
    SHADER_TRY_LET(picture, source());
    if (hasExtension(path, ".npy"))
      return writeFile(path, encodeNpy(toArray(picture)));
    if (hasExtension(path, ".bin"))
      return writeFile(path, picture.bytes);
    SHADER_TRY_LET(png, runner::encodePng(picture));
    return writeFile(path, png);
  };
}

/// The data, in the shape that the user gave them.
Result<Array> gather(const View &view) {
  const Resource &resource = *view.resource;
  SHADER_TRY_LET(array, view.block().data().gather(resource.bytes));
  if (resource.shape.size() < 2)
    return std::move(array);
  Shape shape = resource.shape;
  if (product(shape) != array.size() && !array.shape.empty())
    shape.insert(shape.end(), array.shape.begin() + 1, array.shape.end());
  if (product(shape) == array.size())
    array.shape = shape;
  return std::move(array);
}

/// A texel buffer, in the shape (width[, channels]).
Result<Array> readTexels(const View &view) {
  SHADER_TRY_LET(picture, readImage(view)());
  Array array = toArray(picture);
  array.shape.erase(array.shape.begin());
  return array;
}

Output printTexels(Job &job, const View &view) {
  return [&job, &view]() -> Status {
    SHADER_TRY_LET(array, readTexels(view));
    job.outcome.text += view.name() + " = " + formatArray(array) + '\n';
    return Success{};
  };
}

Result<Output> planSave(const Job &job, const Assignment &given) {
  if (auto texels = job.findView(given.name, &View::isTexelBuffer, "buffer"))
    return Output([&view = **texels, path = given.value]() -> Status {
      SHADER_TRY_LET(array, readTexels(view));
      return writeFile(path, hasExtension(path, ".npy") ? encodeNpy(array)
                                                        : array.bytes);
    });
  auto found = job.findView(given.name, &View::isBuffer, "buffer");
  if (!found) {
    SHADER_TRY_LET(source, findPicture(job, given.name));
    return savePicture(source, given.value);
  }
  if (hasExtension(given.value, ".png"))
    return Error{"a buffer is saved as .npy or as raw bytes, not as a PNG"};
  return Output([&view = **found, given]() -> Status {
    if (!hasExtension(given.value, ".npy"))
      return writeFile(given.value, view.resource->bytes);
    SHADER_TRY_LET(array, gather(view).about(given.subject));
    return writeFile(given.value, encodeNpy(array));
  });
}

Output printBuffer(Job &job, const View &view, std::optional<ValueType> type) {
  return [&job, &view, type]() -> Status {
    const Resource &resource = *view.resource;
    Place block = view.block();
    bool isPlain = block.type().members.size() == 1;
    AddressNamer namer = [&](uint64_t bits) { return nameAddress(job, bits); };
    std::string text;
    if (type) {
      Array array{*type, resource.shape, resource.bytes};
      if (array.shape.empty() || product(array.shape) != array.size())
        array.shape = {array.size()};
      text = formatArray(array, namer);
    } else if (isPlain && resource.shape.size() > 1) {
      if (Result<Array> array = gather(view))
        text = formatArray(*array, namer);
    }
    if (text.empty())
      text = (isPlain ? block.part(0) : block).format(resource.bytes, namer);
    job.outcome.text += view.name() + " = " + text + '\n';
    return Success{};
  };
}

Result<Output> planPrint(Job &job, const std::string &text) {
  size_t equals = text.find('=');
  std::string name = text.substr(0, equals);
  if (auto view = job.findView(name, &View::isBuffer, "buffer")) {
    if (equals == std::string::npos)
      return printBuffer(job, **view, std::nullopt);
    SHADER_TRY_LET(type, parseType(text.substr(equals + 1)));
    return printBuffer(job, **view, type);
  }
  if (auto view = job.findView(text, &View::isTexelBuffer, "buffer"))
    return printTexels(job, **view);
  SHADER_TRY_LET(source, findPicture(job, text));
  return Output([&job, name, source = source]() -> Status {
    SHADER_TRY_LET(picture, source());
    job.outcome.text += name + " = " + formatArray(toArray(picture)) + '\n';
    return Success{};
  });
}

} // namespace

Result<std::vector<Output>> planOutputs(Job &job) {
  const Options &options = job.options;
  std::vector<Output> outputs;
  for (const std::string &text : options.prints) {
    if (text == "none")
      continue;
    SHADER_TRY_LET(output, planPrint(job, text).about("--print " + text));
    outputs.push_back(std::move(output));
  }
  for (const std::string &text : options.saves) {
    SHADER_TRY_LET(given, Assignment::parse("--save", text));
    SHADER_TRY_LET(output, planSave(job, given).about(given.subject));
    outputs.push_back(std::move(output));
  }
  if (!options.picturePath.empty()) {
    SHADER_TRY_LET(source, findMainPicture(job).about("-o"));
    outputs.push_back(savePicture(source, options.picturePath));
  }
  if (!outputs.empty() || !options.prints.empty())
    return outputs;

  std::set<const Resource *> printed;
  for (const View &view : job.views)
    if ((view.isBuffer() || view.isTexelBuffer()) && view.resource->isWritten &&
        printed.insert(view.resource).second)
      outputs.push_back(view.isBuffer() ? printBuffer(job, view, std::nullopt)
                                        : printTexels(job, view));
  if (outputs.empty() && findMainPicture(job))
    job.outcome.warnings.emplace_back(
        "the picture is not saved; give -o FILE.png");
  return outputs;
}

} // namespace shaderdialect::run
