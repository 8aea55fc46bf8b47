// What single instructions ask of the device, beyond their capabilities.

#ifndef SHADERDIALECT_LIB_REFLECTION_USAGE_H
#define SHADERDIALECT_LIB_REFLECTION_USAGE_H

#include "Module.h"

#include "spirv-tools/libspirv.h"

#include <unordered_set>

namespace shaderdialect::reflection {

/// The first word of an operand, result type and result included; 0 past the
/// last.
inline uint32_t getOperand(const spv_parsed_instruction_t &instruction,
                           size_t index) {
  return index < instruction.num_operands
             ? instruction.words[instruction.operands[index].offset]
             : 0;
}

/// Adds the property that allows `mode` for floats of that width.
void addFloatControl(spv::ExecutionMode mode, uint32_t width,
                     Requirements &needs);

/// Adds what arithmetic on `type` needs, given the liberties in `flags`.
void addFastMath(const Type &type, uint64_t flags, Requirements &needs);

/// Fills in the `needs` and `usages` of a module as it is parsed.
class UsageFinder {
public:
  explicit UsageFinder(Module &module) : module(module) {}

  /// Takes each instruction once the module has it. Outside of any function,
  /// `owner` is 0.
  void note(const spv_parsed_instruction_t &parsed, Id owner);

private:
  uint32_t operand(size_t index) const {
    return getOperand(*instruction, index);
  }
  const Type &typeOfValue(Id value) const;
  void need(std::string feature) {
    module.needs.features.insert(std::move(feature));
  }
  void use(Use kind) { module.usages[function].set(kind); }

  void noteOperands(spv::Op opcode);
  void noteVariable(bool isTyped);
  void noteAtomic(spv::Op opcode);
  void noteSubgroupOperation(spv::Op opcode);
  void noteFastMath();
  void noteAccessChain();
  bool isPointSize(Id id, uint32_t member = kWhole) const;

  Module &module;
  const spv_parsed_instruction_t *instruction = nullptr;
  Id function = 0;
  /// Pointers to the output PointSize, or to something that contains it.
  std::unordered_set<Id> pointSizes;
  std::unordered_set<Id> cooperativeMatrixTypes;
};

} // namespace shaderdialect::reflection

#endif // SHADERDIALECT_LIB_REFLECTION_USAGE_H
