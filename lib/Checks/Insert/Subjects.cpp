#include "Subjects.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Findings.h"
#include "ShaderDialect/Transforms/Globals.h"
#include "ShaderDialect/Transforms/Options.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;

/// A longer chain of steps, as through a linked list, gives no useful name.
constexpr unsigned kLongestChain = 32;

/// A variable with more uses is not searched for what it copies.
constexpr unsigned kMostUses = 256;

/// The value that `value` is a part of, a copy of, or loaded from; else null.
static Value getSource(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<AccessOp, LoadOp, ExtractOp, CastOp>(op) ||
      (isOneOf(getOpcode(op), Opcode::CopyObject, Opcode::CopyLogical,
               Opcode::Image, Opcode::SampledImage, Opcode::Bitcast,
               Opcode::ConvertUToPtr, Opcode::ConvertPtrToU,
               Opcode::ImageTexelPointer, Opcode::PtrAccessChain,
               Opcode::InBoundsPtrAccessChain) &&
       op->getNumOperands() != 0))
    return op->getOperand(0);
  // Of an address and an offset, the offset is what has been scaled or widened.
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op) &&
      value.getType().isInteger(64))
    return op->getOperand(
        isa<arith::AddIOp>(op) &&
                isa_and_present<arith::ConstantOp, arith::MulIOp, arith::ShLIOp,
                                arith::ExtUIOp, arith::ExtSIOp>(
                    op->getOperand(0).getDefiningOp())
            ? 1
            : 0);
  return {};
}

/// What the user wrote of a variable's name.
static StringRef getOwnPart(StringRef name) {
  // glslang's copies, and the blocks that gather loose uniforms.
  if (llvm::is_contained({"indexable", "param", "arg", "tempArg", "flattenTemp",
                          "$Global", "$Globals", "globalParams",
                          "entryPointParams"},
                         name) ||
      name.starts_with("temp.var."))
    return {};
  // DXC's parameters and interface.
  for (StringRef prefix : {"param.var.", "in.var.", "out.var."})
    if (name.consume_front(prefix))
      return name;
  // What Slang and glslang call the result of an entry point.
  if (name.starts_with("entryPointParam_") ||
      name.starts_with("@entryPointOutput"))
    return name.split('.').second;
  return name;
}

static StringRef getTypeName(StructType type) {
  return type.getLabel() ? type.getLabel().getValue() : StringRef();
}

/// Whether a compiler has put `holder` around what the user declared.
static bool isWrapper(StructType holder) {
  if (holder.getMembers().size() != 1)
    return false;
  StringRef member = holder.getMemberNames().front().getValue();
  StringRef type = getTypeName(holder);
  return member == "@data" || member == "__member0" ||
         type.starts_with("_Array_") || type.starts_with("_MatrixStorage_");
}

/// The one value that a local variable without a name of the user's is given as
/// a whole.
static Value getCopied(Value root) {
  if (!root.getDefiningOp<VariableOp>() ||
      !getOwnPart(getNameOf(root.getLoc())).empty() ||
      root.hasNUsesOrMore(kMostUses))
    return {};
  Value copied;
  for (Operation *user : root.getUsers())
    if (auto store = dyn_cast<StoreOp>(user))
      if (std::exchange(copied, store.getValue()))
        return {};
  return copied;
}

Place::Place(Value value, const SymbolTable &symbols) {
  SmallVector<Operation *> steps;
  Value root = value;
  for (; steps.size() < kLongestChain;) {
    Value next = getSource(root);
    if (!next)
      next = getCopied(root);
    if (!next)
      break;
    steps.push_back(root.getDefiningOp());
    root = next;
  }
  start(root, symbols);
  auto enterAll = [&](Type type, ArrayRef<int64_t> indices) {
    for (int64_t index : indices) {
      enter(type, index);
      type = getPartType(type, index);
    }
  };
  for (Operation *step : llvm::reverse(steps)) {
    if (auto access = dyn_cast<AccessOp>(step)) {
      enterAll(access.getBase().getType().getPointee(),
               access.getStaticIndices());
    } else if (auto extract = dyn_cast<ExtractOp>(step)) {
      enterAll(extract.getComposite().getType(), extract.getPosition());
    } else if (auto pointer =
                   dyn_cast<PointerType>(step->getResult(0).getType());
               pointer &&
               (isa<LoadOp, VariableOp>(step) ||
                pointer.getStorage() == StorageClass::PhysicalStorageBuffer)) {
      // Neither a copy nor what a pointer leads to lies where its source does.
      global = {};
      storage = pointer.getStorage();
    }
  }
}

void Place::start(Value root, const SymbolTable &symbols) {
  if (auto pointer = dyn_cast<PointerType>(root.getType()))
    storage = pointer.getStorage();
  isConstant = isa_and_present<ConstantOp, arith::ConstantOp, GetOp>(
      root.getDefiningOp());
  if (root.getDefiningOp<AddressOfOp>())
    global = getRootGlobal(root, symbols);
  name =
      getOwnPart(global ? global.getDisplayName() : getNameOf(root.getLoc()));
  if (global && name.empty())
    name = getBuiltinName(global);
}

void Place::enter(Type holder, int64_t index) {
  auto structType = dyn_cast<StructType>(holder);
  if (!structType) {
    name += name.empty() ? "" : "[]";
    return;
  }
  StringRef member = structType.getMemberNames()[index].getValue();
  if (!member.empty() && !isWrapper(structType))
    name += ((name.empty() ? "" : ".") + member).str();
}

std::string Place::describe(StringRef noun, Location at,
                            bool namesBindings) const {
  if (isConstant)
    return ("a constant " + noun.split(' ').second).str();
  std::string text = name.empty() ? noun.str() : "`" + name + "`";
  if (!namesBindings && getInstructionNumber(at) == 0 &&
      (!name.empty() || !global))
    return text;
  if (std::optional<Binding> binding =
          global ? getBinding(global) : std::nullopt)
    return llvm::formatv("{0} (set {1}, binding {2})", text, binding->first,
                         binding->second);
  if (!name.empty())
    return text;
  return llvm::formatv(
      "{0} (storage class {1})", text,
      grammar::findEnumerant("StorageClass", static_cast<uint32_t>(storage))
          ->name);
}

/// Whether `index` is an address divided by `stride`, perhaps plus a constant.
static bool isDividedBy(Value index, uint32_t stride) {
  APInt number;
  Operation *op = index.getDefiningOp();
  for (unsigned step = 0;
       op && step < kLongestChain &&
       (isa<CastOp>(op) || (isa<arith::AddIOp>(op) &&
                            matchPattern(op->getOperand(1), m_Constant())));
       ++step)
    op = op->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::DivUIOp, arith::ShRUIOp>(op) ||
      !matchPattern(op->getOperand(1), m_ConstantInt(&number)))
    return false;
  return isa<arith::DivUIOp>(op)
             ? number == stride
             : llvm::isPowerOf2_32(stride) && number == llvm::Log2_32(stride);
}

Addressing mlir::shader::getAddressing(GlobalOp buffer, Value index) {
  Type type = buffer.getType().getPointee();
  while (auto descriptors = dyn_cast<ArrayType>(type))
    type = descriptors.getElement();
  auto block = dyn_cast<StructType>(type);
  auto array = block && block.getMembers().size() == 1
                   ? dyn_cast<ArrayType>(block.getMembers().front())
                   : nullptr;
  if (!array || array.getStride() < 2)
    return Addressing::Elements;
  StringRef name = getTypeName(block);
  auto declared =
      dyn_cast_if_present<StringAttr>(buffer.getDecoration("UserTypeGOOGLE"));
  if ((name.starts_with("type.") && name.ends_with("ByteAddressBuffer")) ||
      (declared && declared.getValue().ends_with("byteaddressbuffer")))
    return Addressing::Bytes;
  // Older versions of Slang give the member no name.
  bool isFromHlsl = isWrapper(block) || name == "StructuredBuffer" ||
                    name == "RWStructuredBuffer";
  return !declared && isFromHlsl && isDividedBy(index, array.getStride())
             ? Addressing::PerhapsBytes
             : Addressing::Elements;
}

Location mlir::shader::getAccessLocation(Operation *op) {
  if (getInstructionNumber(op->getLoc()) == 0)
    return op->getLoc();
  for (MemoryAccess access : getSemantics(op).accesses) {
    Value value = op->getOperand(access.operand);
    for (unsigned step = 0; step < kLongestChain && getSource(value);
         ++step, value = getSource(value))
      if (auto line = value.getLoc()->findInstanceOf<FileLineColLoc>();
          line && line.getLine() != 0)
        return value.getLoc();
  }
  return op->getLoc();
}
