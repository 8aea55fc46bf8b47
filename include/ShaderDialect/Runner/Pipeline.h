// Pipelines, their arguments, and the commands that launch them.
//
// For the quickest launch, keep one Pipeline, Arguments and Commands: binding
// what is already bound costs nothing, and a recording can run again and again.

#ifndef SHADERDIALECT_RUNNER_PIPELINE_H
#define SHADERDIALECT_RUNNER_PIPELINE_H

#include "ShaderDialect/Runner/Device.h"

#include <array>
#include <map>
#include <utility>

namespace shaderdialect::runner {

/// A valid binary, reflected with the specialization that it will run with.
struct Shader {
  static Result<Shader> create(std::vector<uint32_t> binary,
                               reflection::Specialization specialization = {});

  std::vector<uint32_t> binary;
  reflection::Specialization specialization;
  reflection::Reflection reflection;
};

/// Asks spirv-val, allowing each layout that a device feature can allow.
Status validate(const std::vector<uint32_t> &binary);

/// An entry point of a shader. Both need only outlive `Pipeline::create`.
struct Stage {
  const Shader *shader = nullptr;
  const reflection::EntryPoint *entry = nullptr;
};

/// A vertex shader whose three vertices cover the image. It gives each float
/// input of `fragment` the value (x / width, y / height, 0, 1), and each
/// integer input zero.
Result<Shader> makeFullScreenShader(const Stage &fragment);

/// A descriptor set and a binding in it.
using Slot = std::pair<uint32_t, uint32_t>;

enum class Topology : uint8_t {
  Points,
  Lines,
  LineStrip,
  Triangles,
  TriangleStrip,
  TriangleFan,
};

struct PipelineOptions {
  /// The lengths of runtime descriptor arrays; 1 for any that is missing.
  std::map<Slot, uint32_t> descriptorCounts;
  /// A pipeline that tessellates draws patches of this primitive's vertices.
  Topology topology = Topology::Triangles;
  /// Overrides the number of vertices in a patch.
  std::optional<uint32_t> patchSize;
  /// Whether a fragment is kept only if it is no further than the one before.
  bool depthTest = false;
  /// What the shaders were given as `--binding-slot`.
  std::map<Slot, uint32_t> bindingSlots = {};
};

/// What a device must enable for a pipeline: what each stage needs, and what
/// follows only from their combination or from the options.
reflection::Requirements getRequirements(const std::vector<Stage> &stages,
                                         const PipelineOptions &options = {});

constexpr PixelFormat kDepthFormat{PixelFormat::Kind::Depth, 32, 1};

class Pipeline {
public:
  /// `stages` is one compute stage, or those of a draw.
  static Result<Pipeline> create(const Device &device,
                                 const std::vector<Stage> &stages,
                                 const PipelineOptions &options = {});

  /// The attachments that a draw needs, by location. Channels have 32 bits, so
  /// that they keep exactly what the fragment shader wrote.
  const std::map<uint32_t, PixelFormat> &colorFormats() const;
  /// The layers of its attachments that a draw uses, if they have as many. It
  /// is two if a stage chooses its layer, which is undefined where there is
  /// one.
  uint32_t layerCount() const;

  struct State;
  std::shared_ptr<State> state;
};

/// The descriptors of one pipeline. Changing one voids any recording that uses
/// these arguments, and must wait until it has finished.
///
/// If a shader reads the host's tables, the runner makes them from what is
/// bound and from the device's buffers, unless the caller binds its own.
class Arguments {
public:
  static Result<Arguments> create(const Pipeline &pipeline);

  /// Binds `size` bytes at `offset`, by default all the rest. An empty range is
  /// bound as one byte, in which no element of two or more bytes fits.
  Status bind(Slot slot, uint32_t element, const Buffer &buffer,
              uint64_t offset = 0, std::optional<uint64_t> size = {}) const;

  /// Binds an image, a sampler or both, as the descriptor requires.
  Status bind(Slot slot, uint32_t element, const Image *image,
              const Sampler *sampler) const;

  /// Until it is bound again, the check `descriptor` takes a bound element for
  /// one that was never written.
  Status markUnwritten(Slot slot, uint32_t element) const;

  /// What the check `race` could not judge in the launches that have finished,
  /// as a sentence; empty if there is nothing.
  Result<std::string> describeCoverage() const;

  struct State;
  std::shared_ptr<State> state;
};

using Groups = std::array<uint32_t, 3>;

struct Draw {
  Extent extent;
  /// By location. Attachments keep their contents wherever nothing is drawn.
  std::map<uint32_t, Image> colors;
  /// Of kDepthFormat; given exactly if the pipeline tests depth.
  std::optional<Image> depth;
  /// A tightly packed array for each input of the vertex shader, by location.
  std::map<uint32_t, Buffer> attributes;
  /// Of 32 bits each. The caller answers for their range.
  std::optional<Buffer> indices;
  /// The number of vertices or, given indices, of those.
  uint32_t vertexCount = 3;
  uint32_t instanceCount = 1;
  /// For a task or mesh shader.
  Groups groups{1, 1, 1};
};

/// A list of commands, each of which sees the results of those before it.
class Commands {
public:
  /// Starts an empty recording, with room for that many timestamps.
  static Result<Commands> create(const Device &device,
                                 uint32_t timestampCount = 0);

  /// Drops the recording and starts another.
  Status reset() const;

  /// Sets every word of the buffer.
  Status fill(const Buffer &buffer, uint32_t word) const;
  Status copy(const Buffer &from, uint64_t fromOffset, const Buffer &to,
              uint64_t toOffset, uint64_t size) const;
  Status dispatch(const Arguments &arguments, Groups groups,
                  std::string_view pushConstants = {}) const;
  Status draw(const Arguments &arguments, const Draw &draw,
              std::string_view pushConstants = {}) const;
  /// Notes the time at which the commands before it have finished.
  Status timestamp() const;

  /// Ends the recording and starts it on the device; `wait` awaits its end.
  Status submit() const;
  Status wait() const;
  Status run() const;

  /// The timestamps of the last run, in nanoseconds after the first.
  Result<std::vector<double>> readTimestamps() const;

  struct State;
  std::shared_ptr<State> state;
};

} // namespace shaderdialect::runner

#endif // SHADERDIALECT_RUNNER_PIPELINE_H
