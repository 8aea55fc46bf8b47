#include "Bytecode.h"
#include "ShaderDialect/IR/ModuleAttributes.h"

#include <array>

using namespace mlir;
using namespace mlir::shader;

/// Entry N rewrites IR of version N + 1 as version N + 2; it runs before the
/// verifier. Any change that gives stored IR another meaning adds an entry,
/// and a sample to test/Formats.
static constexpr std::array<LogicalResult (*)(Operation *), 0> kUpgrades = {};

static_assert(kUpgrades.size() + 1 == kDialectVersion);

namespace {
struct StoredVersion : DialectVersion {
  explicit StoredVersion(uint64_t number) : number(number) {}
  uint64_t number;
};
} // namespace

void BytecodeVersioning::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(kDialectVersion);
}

std::unique_ptr<DialectVersion>
BytecodeVersioning::readVersion(DialectBytecodeReader &reader) const {
  uint64_t number = 0;
  if (failed(reader.readVarInt(number)))
    return nullptr;
  if (number >= 1 && number <= kDialectVersion)
    return std::make_unique<StoredVersion>(number);
  InFlightDiagnostic error = reader.emitError()
                             << "the bytecode has version " << number
                             << " of the shader dialect, but this build reads "
                             << "versions 1 to " << kDialectVersion;
  if (number > kDialectVersion)
    error.attachNote() << "use a newer release of ShaderDialect";
  return nullptr;
}

LogicalResult
BytecodeVersioning::upgradeFromVersion(Operation *topLevel,
                                       const DialectVersion &from) const {
  uint64_t number = static_cast<const StoredVersion &>(from).number;
  for (auto upgrade : llvm::drop_begin(kUpgrades, number - 1))
    if (failed(upgrade(topLevel)))
      return failure();
  return success();
}
