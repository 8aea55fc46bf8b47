// One run, in three steps: read the inputs on the host, where mistakes are
// cheap to find; run on the device; write the outputs.

#ifndef SHADERDIALECT_TOOLS_SHADER_RUN_JOB_H
#define SHADERDIALECT_TOOLS_SHADER_RUN_JOB_H

#include "Place.h"
#include "ShaderDialect/Run/Run.h"

#include <deque>

namespace shaderdialect::run {

/// An option's NAME=VALUE.
struct Assignment {
  static Result<Assignment> parse(const char *flag, const std::string &text);

  std::string name;
  std::string value;
  /// Starts an error about it.
  std::string subject;
};

/// The contents of one descriptor.
struct Resource {
  bool isUsed = false;
  bool isWritten = false;
  bool isGiven = false;
  /// Whether the shader is told that nothing was bound.
  bool isUnwritten = false;

  std::string bytes;
  Links links;
  /// The bytes that are bound, if not all.
  std::optional<uint64_t> range;
  /// Of the data, if the user gave one.
  Shape shape;
  std::optional<runner::Buffer> buffer;

  std::optional<runner::Picture> picture;
  runner::ImageOptions imageOptions;
  std::optional<runner::Image> image;
  std::optional<runner::SamplerOptions> sampler;
};

/// A descriptor as one variable of one shader sees it. Stages and aliases have
/// their own views of one resource.
struct View {
  bool isBuffer() const;
  /// Also a texel buffer.
  bool isImage() const;
  bool isTexelBuffer() const;
  bool hasSampler() const;
  Place block() const { return {shader->reflection.types, binding->type}; }
  /// The variable's name, or SET:BINDING if it has none; then any `[element]`.
  std::string name() const;
  /// What follows this view's name, block name or SET:BINDING in `text`.
  std::optional<std::string_view> match(std::string_view text) const;

  const runner::Shader *shader = nullptr;
  const reflection::Binding *binding = nullptr;
  uint32_t element = 0;
  Resource *resource = nullptr;
  bool hasDescriptor = true;
};

/// A buffer without a descriptor. It is viewed as if it had one.
struct LooseBuffer {
  /// Only its types are of use.
  runner::Shader shader;
  reflection::Binding binding;
  Resource resource;
};

/// The elements of a buffer whose length nobody gave.
constexpr uint32_t kDefaultElements = 256;

struct Job {
  explicit Job(const Options &options)
      : options(options), pipelineOptions(options.pipeline) {}

  bool isCompute() const {
    return stages.front().entry->stage == spv::ExecutionModel::GLCompute;
  }
  const runner::Stage *findStage(spv::ExecutionModel model) const;

  /// The first view of that name for which `is` holds; `kind` describes those.
  Result<const View *> findView(std::string_view name, bool (View::*is)() const,
                                const char *kind) const;

  const Options &options;
  runner::PipelineOptions pipelineOptions;
  std::deque<runner::Shader> shaders;
  std::vector<runner::Stage> stages;
  /// The settings that specialized a constant.
  std::set<std::string> specialized;

  std::map<std::pair<runner::Slot, uint32_t>, Resource> resources;
  std::vector<View> views;
  std::set<runner::Slot> reportSlots;
  std::deque<LooseBuffer> memories;
  std::string pushConstants;
  Links pushLinks;
  /// The buffers that some address names, and by those addresses once known.
  std::map<std::string, const View *> targets;
  std::map<uint64_t, const View *> addressed;
  std::string reportBytes;

  /// The draw, whose buffers and images appear when it runs.
  runner::Draw draw;
  runner::Color clearColor{};
  std::map<uint32_t, std::string> attributes;
  std::optional<std::string> indices;

  Outcome outcome;
};

/// Lists the descriptors of the stages, and fills the buffers among them.
Status readBuffers(Job &job);

/// Adds a view for each `--memory`, and fills it.
Status readMemories(Job &job);

/// Finds the buffer of each address among the inputs.
Status resolveLinks(Job &job);

/// Makes the buffers that have an address, and completes those addresses.
Status placeAddresses(Job &job, const runner::Device &device);

/// An AddressNamer for a job that has run.
std::string nameAddress(const Job &job, uint64_t address);

/// Fills the push constants, and applies `--set` to them and to the buffers.
Status readSettings(Job &job);

/// Fills a texel buffer from values as `--buffer` takes them.
Status assignTexels(const View &view, const std::string &values);

Status readImages(Job &job);
Status readVertices(Job &job);

/// Work that writes one output once the job has run.
using Output = std::function<Status()>;

/// Resolves `--print`, `--save` and `-o`, so that a wrong name costs no run.
Result<std::vector<Output>> planOutputs(Job &job);

/// Pixels as an array of shape ([layers,] height, width[, channels]).
Array toArray(const runner::Picture &picture);

} // namespace shaderdialect::run

#endif // SHADERDIALECT_TOOLS_SHADER_RUN_JOB_H
