// What shader-run does once it has binaries: it reads their inputs as the
// command line gives them, runs them once, and prints or saves the results.
// docs/shader-run.md describes the syntax of each option.

#ifndef SHADERDIALECT_RUN_RUN_H
#define SHADERDIALECT_RUN_RUN_H

#include "ShaderDialect/Report/Report.h"
#include "ShaderDialect/Runner/Pipeline.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace shaderdialect::run {

struct Options {
  std::vector<std::string> entries;
  std::string device;
  runner::PipelineOptions pipeline;
  /// Empty for the default.
  std::string groups;

  /// Each is NAME=VALUE.
  std::vector<std::string> buffers;
  std::vector<std::string> shapes;
  std::vector<std::string> settings;
  std::vector<std::string> images;
  std::vector<std::string> samplers;
  std::vector<std::string> attributes;

  std::string size = "256x256";
  std::string clearColor = "0,0,0,1";
  std::string indices;
  std::optional<uint32_t> vertexCount;
  uint32_t instanceCount = 1;

  std::vector<std::string> prints;
  std::vector<std::string> saves;
  std::string picturePath;
  uint32_t reportBytes = 1 << 20;
  std::string reportPath;

  /// Each is NAME=VALUE.
  std::vector<std::string> memories = {};
  std::vector<std::string> ranges = {};
  std::vector<std::string> levels = {};
  std::vector<std::string> samples = {};

  /// Is told true just before the device runs the shader, and false after.
  std::function<void(bool)> onRunning = [](bool) {};
};

struct Outcome {
  /// The buffers that were to be printed, a line each.
  std::string text;
  std::vector<std::string> warnings;
  report::Report report;
};

/// The binaries must be valid.
Result<Outcome> run(std::vector<std::vector<uint32_t>> binaries,
                    const Options &options);

} // namespace shaderdialect::run

#endif // SHADERDIALECT_RUN_RUN_H
