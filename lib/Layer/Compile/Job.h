// What the layer asks of shader-sanitize-worker, and the answer. The bytes of a
// request are also its key in the cache, so it holds all that decides a reply.

#ifndef SHADERDIALECT_LIB_LAYER_COMPILE_JOB_H
#define SHADERDIALECT_LIB_LAYER_COMPILE_JOB_H

#include "Proof/Plan.h"

#include <cstdint>
#include <string>
#include <vector>

namespace shaderdialect::layer {

struct ConstantValue {
  uint32_t id = 0;
  std::string bytes;
};

struct LayoutBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t count = 0;
  /// Its place in the table of its set.
  uint32_t slot = 0;
};

struct Request {
  std::vector<uint32_t> code;
  std::string entryPoint;
  /// One of VkShaderStageFlagBits.
  uint32_t stage = 0;
  std::vector<ConstantValue> constants;
  std::vector<LayoutBinding> bindings;
  /// Options of shader-compile, as NAME=VALUE.
  std::vector<std::string> flags;
  /// The features, extensions and subgroup operations that checks may use.
  std::vector<std::string> granted;
  /// Whether a plan is wanted in place of code, if the shader has one.
  bool wantsPlan = false;
  /// Whether the shader's roots come with the rooms of pushed pointers.
  bool hasPushedRooms = false;
};

struct Reply {
  /// Why the shader must run unchanged; empty if it need not.
  std::string refusal;
  /// Empty if nothing in the shader can fail or print, or if it has a plan.
  std::vector<uint32_t> code = {};
  /// The instructions before the first function of the code that was compiled.
  /// Specializations differ in these, and in nothing after them.
  uint32_t declarations = 0;
  /// The accesses that have no check.
  std::vector<std::string> gaps = {};
  std::vector<std::string> warnings = {};
  /// The numbers of the host's tables that the code reads.
  std::vector<uint32_t> hostTables = {};
  proof::Plan plan = {};
};

template <typename Archive>
void fields(Archive &archive, ConstantValue &value) {
  archive(value.id, value.bytes);
}

template <typename Archive>
void fields(Archive &archive, LayoutBinding &binding) {
  archive(binding.set, binding.binding, binding.count, binding.slot);
}

template <typename Archive>
void fields(Archive &archive, Request &request) {
  archive(request.code, request.entryPoint, request.stage, request.constants,
          request.bindings, request.flags, request.granted, request.wantsPlan,
          request.hasPushedRooms);
}

template <typename Archive>
void fields(Archive &archive, Reply &reply) {
  archive(reply.refusal, reply.code, reply.declarations, reply.gaps,
          reply.warnings, reply.hostTables, reply.plan);
}

} // namespace shaderdialect::layer

#endif // SHADERDIALECT_LIB_LAYER_COMPILE_JOB_H
