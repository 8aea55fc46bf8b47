#include "ShaderDialect/Checks/Registry.h"
#include "ShaderDialect/Checks/Passes.h"
#include "ShaderDialect/IR/Findings.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::shader;

ArrayRef<CheckKind> mlir::shader::getCheckKinds() {
  static constexpr std::array kinds{
#define SHADER_CHECK(Name) CheckKind::Name,
#include "ShaderDialect/Checks/Kinds.def"
  };
  return kinds;
}

const Check &mlir::shader::getCheck(CheckKind kind) {
  static constexpr std::array all{
#define SHADER_CHECK(Name) &checks::k##Name,
#include "ShaderDialect/Checks/Kinds.def"
  };
  assert(static_cast<size_t>(kind) < all.size() && "not a kind of check");
  return *all[static_cast<size_t>(kind)];
}

std::optional<CheckKind> mlir::shader::findCheckKind(StringRef name) {
  for (CheckKind kind : getCheckKinds())
    if (getCheck(kind).name == name)
      return kind;
  return std::nullopt;
}

std::string mlir::shader::listCheckNames() {
  return llvm::join(llvm::map_range(getCheckKinds(),
                                    [](CheckKind kind) -> StringRef {
                                      return getCheck(kind).name;
                                    }),
                    ", ");
}

void mlir::shader::classify(AssertOp assertion, StringRef kind, bool goesOn) {
  if (!goesOn)
    return setFindingKind(assertion, kind);
  Emitter emit(assertion);
  setFindingKind(ExpectOp::create(emit, assertion.getCondition(),
                                  assertion.getMessage(),
                                  assertion.getValues()),
                 kind);
  assertion.erase();
}

void mlir::shader::addChecks(OpPassManager &passes, CheckPlace place,
                             const CheckOptions &options) {
  SmallVector<CheckKind> byOp;
  for (CheckKind kind : getCheckKinds()) {
    const Check &check = getCheck(kind);
    if (check.place != place)
      continue;
    if ((check.instrument || check.prepare) &&
        llvm::is_contained(options.kinds, kind))
      byOp.push_back(kind);
    if (std::unique_ptr<Pass> pass =
            check.createPass ? check.createPass(options) : nullptr)
      passes.addPass(std::move(pass));
  }
  if (!byOp.empty())
    passes.addPass(
        createInsertChecks({byOp, options.onFailure == OnFailure::Continue}));
}

llvm::cl::ValuesClass mlir::shader::getCheckKindValues() {
  return {
#define SHADER_CHECK(Name)                                                     \
  clEnumValN(CheckKind::Name, checks::k##Name.name, checks::k##Name.summary),
#include "ShaderDialect/Checks/Kinds.def"
  };
}

bool llvm::cl::parser<CheckKind>::parse(Option &option, StringRef,
                                        StringRef text, CheckKind &kind) {
  std::optional<CheckKind> found = findCheckKind(text);
  if (!found)
    return option.error("'" + text + "' is not one of " + listCheckNames());
  kind = *found;
  return false;
}

void llvm::cl::parser<CheckKind>::print(raw_ostream &stream, CheckKind kind) {
  stream << getCheck(kind).name;
}
