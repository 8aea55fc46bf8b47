#include "ShaderDialect/Transforms/CorePasses.h"

#include <set>

using namespace mlir;
using namespace mlir::shader;

llvm::cl::ValuesClass mlir::shader::getAbortModeValues() {
  return llvm::cl::values(
      clEnumValN(AbortMode::Exit, "exit", "Leave the entry point"),
      clEnumValN(AbortMode::Report, "report", "Record it in a storage buffer"),
      clEnumValN(AbortMode::Printf, "printf", "Print it through DebugPrintf"),
      clEnumValN(AbortMode::Native, "native", "OpAbortKHR; the device is lost"),
      clEnumValN(AbortMode::Assume, "assume", "Assume that none happens"));
}

llvm::cl::ValuesClass mlir::shader::getBoundsModeValues() {
  return llvm::cl::values(
      clEnumValN(BoundsMode::Abort, "abort", "Abort the invocation"),
      clEnumValN(BoundsMode::Clamp, "clamp", "Keep it in bounds and go on"),
      clEnumValN(BoundsMode::Off, "off", "Check nothing"));
}

Binding mlir::shader::chooseReportBinding(ArrayRef<Binding> used) {
  std::set<Binding> taken(used.begin(), used.end());
  Binding binding(taken.empty() ? 0 : taken.rbegin()->first, 0);
  while (taken.count(binding))
    ++binding.second;
  return binding;
}

std::optional<Binding> mlir::shader::parseBinding(StringRef text) {
  auto [set, number] = text.split(':');
  Binding binding;
  if (set.getAsInteger(10, binding.first) ||
      number.getAsInteger(10, binding.second))
    return std::nullopt;
  return binding;
}

std::optional<DescriptorCount>
mlir::shader::parseDescriptorCount(StringRef text) {
  auto [place, number] = text.split('=');
  std::optional<Binding> binding = parseBinding(place);
  uint32_t count = 0;
  if (!binding || number.getAsInteger(10, count))
    return std::nullopt;
  return DescriptorCount{*binding, count};
}

std::optional<ReportAddress> mlir::shader::parseReportAddress(StringRef text) {
  auto [source, number] = text.split(':');
  ReportAddress address;
  if (number.getAsInteger(10, address.number))
    return std::nullopt;
  if (source == "push" && address.number % 4 == 0 &&
      address.number <= UINT32_MAX - 8)
    return address;
  address.source = ReportAddress::Source::Spec;
  if (source == "spec" && address.number != UINT32_MAX)
    return address;
  return std::nullopt;
}
