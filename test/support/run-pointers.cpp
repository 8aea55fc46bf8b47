// run-pointers POOL START STRIDE COUNT TEXEL: the host of the programs in
// pointers/, which describes its requests. Each answer is JSON, then a line
// with "END".
//
// All buffers are ranges of one pool of POOL bytes. Binding 0 is the bytes up
// to START, and the COUNT buffers of binding 1 follow, STRIDE bytes apart.
// Binding 2 has COUNT textures, which hold TEXEL, TEXEL + 1 and so on.

#include "ShaderDialect/Report/SiteFile.h"
#include "ShaderDialect/Report/TableWriter.h"
#include "ShaderDialect/Runner/Pipeline.h"
#include "ShaderDialect/Support/File.h"

#include <charconv>
#include <iostream>

using namespace shaderdialect;
using namespace shaderdialect::runner;

namespace {

constexpr Slot kCells{0, 0}, kBlocks{0, 1}, kTextures{0, 2};
constexpr uint32_t kReportBytes = 1 << 16;

template <typename T = uint64_t>
T next() {
  T value{};
  std::cin >> value;
  return value;
}

template <typename List>
std::string_view asBytes(const List &list) {
  return {reinterpret_cast<const char *>(list.data()),
          list.size() * sizeof(list[0])};
}

void answer(const std::string &members) {
  std::cout << '{' << members << "}\nEND\n" << std::flush;
}

class Host {
public:
  explicit Host(char **words)
      : poolBytes(std::stoul(words[0])), start(std::stoul(words[1])),
        stride(std::stoul(words[2])), count(std::stoul(words[3])),
        texel(std::stoul(words[4])) {}

  Status serve() {
    SHADER_TRY(open());
    for (std::string request; std::cin >> request;)
      SHADER_TRY(request == "load" ? load() : launch());
    return Success{};
  }

private:
  Status open() {
    SHADER_TRY_LET(opened, Device::open());
    device = opened;
    SHADER_TRY_LET(memory, Buffer::create(device, poolBytes, Memory::Host));
    pool = memory;
    for (uint32_t i = 0; i < count; ++i) {
      Picture picture = Picture::filled({PixelFormat::Kind::Unsigned, 32, 1},
                                        {}, {static_cast<double>(texel + i)});
      SHADER_TRY_LET(image, Image::create(device, picture, {}));
      textures.push_back(image);
    }
    SHADER_TRY_LET(address, pool.address());
    answer("\"address\": " + std::to_string(address));
    return Success{};
  }

  Status load() {
    std::string path;
    std::getline(std::cin >> std::ws, path);
    SHADER_TRY_LET(bytes, readFile(path, /*limitInMiB=*/256));
    SHADER_TRY_LET(binary, report::readSpirvWords(bytes));
    SHADER_TRY_LET(reflected, Shader::create(binary));
    shader = std::move(reflected);
    PipelineOptions options;
    options.descriptorCounts = {{kBlocks, count}, {kTextures, count}};
    Stage stage{&shader, &shader.reflection.entryPoints.front()};
    SHADER_TRY_LET(made, Pipeline::create(device, {stage}, options));
    pipeline = made;
    answer("");
    return Success{};
  }

  /// Reads the states of an array, and returns the bytes that each element has.
  Result<std::vector<uint64_t>> readArray(report::TableWriter &tables,
                                          Slot slot) const {
    std::vector<uint64_t> sizes(count, stride);
    std::vector<uint32_t> states(next());
    for (size_t i = 0; i < states.size(); ++i) {
      states[i] = next<uint32_t>();
      sizes[i] = next();
      if (states[i] == report::kUsable && slot == kBlocks)
        states[i] = report::getRangeState(sizes[i]);
    }
    SHADER_TRY(tables.setDescriptors(slot.first, slot.second, states));
    return sizes;
  }

  Status bind(const Arguments &arguments, const reflection::Binding &binding,
              const std::vector<uint64_t> &sizes) const {
    Slot slot{binding.set, binding.binding};
    if (slot == kCells)
      return arguments.bind(slot, 0, pool, 0, start);
    for (uint32_t i = 0; i < count; ++i)
      SHADER_TRY(
          slot == kBlocks
              ? arguments.bind(slot, i, pool, start + i * stride, sizes[i])
              : arguments.bind(slot, i, &textures[i], nullptr));
    return Success{};
  }

  Status launch() const {
    auto hex = next<std::string>();
    for (size_t i = 0; i < poolBytes; ++i)
      std::from_chars(&hex[2 * i], &hex[2 * i + 2],
                      reinterpret_cast<uint8_t &>(pool.data()[i]), 16);
    std::array<uint64_t, 3> push{next(), next(), next()};
    report::TableWriter tables;
    for (uint64_t left = next(); left != 0; --left) {
      auto name = next<std::string>();
      uint64_t address = next();
      tables.addBuffer(address, next(), name);
    }
    SHADER_TRY_LET(sizes, readArray(tables, kBlocks));
    SHADER_TRY(readArray(tables, kTextures));

    SHADER_TRY_LET(
        words, Buffer::create(device, asBytes(tables.write()), Memory::Host));
    SHADER_TRY_LET(dump, Buffer::create(device, std::string(kReportBytes, '\0'),
                                        Memory::Host));
    SHADER_TRY_LET(arguments, Arguments::create(pipeline));
    for (uint32_t index : shader.reflection.entryPoints.front().bindings) {
      const reflection::Binding &binding = shader.reflection.bindings[index];
      SHADER_TRY(binding.isReport || binding.isTables
                     ? arguments.bind({binding.set, binding.binding}, 0,
                                      binding.isReport ? dump : words)
                     : bind(arguments, binding, sizes));
    }
    SHADER_TRY_LET(commands, Commands::create(device));
    SHADER_TRY(commands.dispatch(arguments, {1, 1, 1}, asBytes(push)));
    SHADER_TRY(commands.run());

    SHADER_TRY_LET(decoded, report::decode({dump.data(), dump.size()},
                                           shader.reflection.siteTables));
    tables.nameBuffers(decoded);
    for (size_t i = 0; i < hex.size(); ++i)
      hex[i] = "0123456789abcdef"[pool.data()[i / 2] >> (i % 2 ? 0 : 4) & 15];
    answer(R"("pool": ")" + hex + R"(", "report": )" + formatJson(decoded));
    return Success{};
  }

  uint64_t poolBytes, start, stride;
  uint32_t count, texel;
  Device device;
  Buffer pool;
  std::vector<Image> textures;
  Shader shader;
  Pipeline pipeline;
};

} // namespace

int main(int argc, char **argv) {
  Status status =
      argc == 6 ? Host(argv + 1).serve() : Error{"expected five numbers"};
  if (!status)
    std::cout << "error: " << status.error().message << '\n';
  return status ? 0 : 1;
}
