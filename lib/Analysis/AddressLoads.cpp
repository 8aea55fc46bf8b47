#include "ShaderDialect/Analysis/AddressLoads.h"
#include "ShaderDialect/Analysis/ByteLayout.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/IR/Findings.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

static bool anyMember(Type type, function_ref<bool(DictionaryAttr)> matches) {
  return type
      .walk([&](StructType part) {
        return WalkResult(
            success(llvm::none_of(part.getMemberDecorations(), matches)));
      })
      .wasInterrupted();
}

bool mlir::shader::isPlainAddressLoad(LoadOp load) {
  if (load.getPointer().getType().getStorage() !=
          StorageClass::PhysicalStorageBuffer ||
      getCoherence(load.getMemoryAttr()) != Coherence::Plain)
    return false;
  // Any other pointer may lead into a member whose decorations are not seen.
  Value base = BytePlace::find(load.getPointer()).base;
  Operation *source = base.getDefiningOp();
  auto pointer = dyn_cast<PointerType>(base.getType());
  auto block = pointer ? dyn_cast<StructType>(pointer.getPointee()) : nullptr;
  if (!(block && block.getDecorations().contains("Block")) &&
      !(source && (isa<LoadOp>(source) || getFindingKind(source) == "address" ||
                   getOpcode(source) == Opcode::ConvertUToPtr)))
    return false;
  auto synchronizes = [](DictionaryAttr member) {
    return member.contains("Coherent") || member.contains("Volatile");
  };
  return !anyMember(base.getType(), synchronizes) &&
         !anyMember(getRootPointer(load.getPointer()).getType(), synchronizes);
}

bool mlir::shader::isReadOnlyAddressLoad(LoadOp load) {
  auto root =
      dyn_cast<PointerType>(getRootPointer(load.getPointer()).getType());
  auto block = root ? dyn_cast<StructType>(root.getPointee()) : nullptr;
  return block && isPlainAddressLoad(load) &&
         llvm::all_of(block.getMemberDecorations(), [](DictionaryAttr member) {
           return member.contains("NonWritable");
         });
}
