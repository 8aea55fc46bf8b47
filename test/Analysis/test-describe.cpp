// Prints what the passes are told about each op of a program's functions.

#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/Pipeline/Compiler.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::shader;

static void describe(Operation *op, const SymbolTable &symbols) {
  constexpr std::array kCoherences{"", " coherently", " as volatile",
                                   " atomically"};
  constexpr std::array kScopes{"",          "quad",      "subgroup",
                               "workgroup", "interlock", "unknown"};
  constexpr std::array kMobilities{"speculatable", "movable", "fixed"};
  raw_ostream &os = llvm::outs();
  if (Opcode code = getOpcode(op); code != Opcode::None)
    os << grammar::getInstruction(code).name;
  else
    os << op->getName();
  Semantics semantics = getSemantics(op);
  os << ": " << kMobilities[llvm::to_underlying(semantics.mobility)];
  for (MemoryAccess access : semantics.accesses)
    os << ", " << (access.reads ? "r" : "") << (access.writes ? "w" : "") << " "
       << access.operand
       << kCoherences[llvm::to_underlying(getCoherence(op, access, symbols))];
  if (semantics.isConvergent())
    os << (semantics.needsWholeScope ? ", whole " : ", in ")
       << kScopes[llvm::to_underlying(semantics.convergence)];
  os << (semantics.fences ? ", fences" : "")
     << (semantics.hasOtherEffects ? ", effects" : "")
     << (isHarmlessAnywhere(op, symbols) ? ", harmless" : "") << "\n";
}

int main() {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::ExitOnError()(llvm::errorOrToExpected(
                                 llvm::MemoryBuffer::getSTDIN())),
                             llvm::SMLoc());
  OwningOpRef<ModuleOp> module = parseInput(sources, context);
  if (!module)
    return 1;
  SymbolTable symbols(*module);
  for (auto function : module->getOps<FunctionOpInterface>())
    function.getFunctionBody().walk(
        [&](Operation *op) { describe(op, symbols); });
}
