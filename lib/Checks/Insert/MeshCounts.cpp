#include "Bounds.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Checks/Registry.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::shader;

bool bounds::checkMeshCounts(ModuleOp module, BoundsMode mode, bool goesOn) {
  auto entries = module.getOps<EntryOp>();
  if (mode == BoundsMode::Off || llvm::none_of(entries, [](EntryOp entry) {
        return entry.getStage() == Stage::Mesh;
      }))
    return false;
  // A function that several entry points share gets the widest limits.
  shader::CallGraph graph(module);
  DenseMap<Operation *, std::array<uint32_t, 2>> limits;
  constexpr std::array<StringLiteral, 2> kModes{"OutputVertices",
                                                "OutputPrimitivesEXT"};
  for (EntryOp entry : entries)
    for (auto [index, name] : llvm::enumerate(kModes))
      if (auto most = entry.getModes()
                          ? entry.getModesAttr().getAs<IntegerAttr>(name)
                          : IntegerAttr())
        for (Operation *function : graph.findReachable(entry))
          limits[function][index] = std::max<uint32_t>(
              limits[function][index], most.getValue().getZExtValue());

  bool changed = false;
  module.walk([&](InstrOp instr) {
    auto found = limits.find(instr->getParentOfType<FunctionOpInterface>());
    if (getOpcode(instr) != Opcode::SetMeshOutputsEXT || found == limits.end())
      return;
    Emitter emit(instr);
    for (auto [count, most, what] :
         llvm::zip(instr->getOpOperands(), found->second,
                   std::array{"vertices", "primitives"})) {
      if (APInt known;
          matchPattern(count.get(), m_ConstantInt(&known)) && known.ule(most))
        continue;
      changed = true;
      Value value = emit.signless(count.get());
      if (mode != BoundsMode::Clamp)
        classify(AssertOp::create(
                     emit, emit.atMost(value, emit.like(value, most)),
                     (Twine("{:u} ") + what +
                      " are more than the shader's limit of " + Twine(most))
                         .str(),
                     value),
                 "bounds", goesOn);
      if (mode == BoundsMode::Clamp || goesOn)
        count.set(emit.min(value, emit.like(value, most)));
    }
  });
  return changed;
}
