// What each generic instruction does. The grammar's class answers for most; the
// table in `lookUp` has the exceptions. What neither knows is assumed to do
// the worst.

#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/ShaderOps.h"

using namespace mlir;
using namespace mlir::shader;

/// A scope that is not a plain number may be any, and so counts as the widest.
static Convergence getScope(Attribute scope) {
  auto number = dyn_cast_if_present<IntegerAttr>(scope);
  return number && number.getValue() ==
                       static_cast<uint64_t>(spv::Scope::Subgroup)
             ? Convergence::Subgroup
             : Convergence::Workgroup;
}

/// The widest scope among the cooperative matrices that `op` takes or gives.
static Convergence getMatrixScope(Operation *op) {
  Convergence widest = Convergence::None;
  auto note = [&](Type type) {
    if (!isOneOf(getOpcode(type), Opcode::TypeCooperativeMatrixKHR,
                 Opcode::TypeCooperativeMatrixNV))
      return;
    widest =
        std::max(widest, getScope(cast<GenericType>(type).getOperands()[1]));
  };
  llvm::for_each(op->getOperandTypes(), note);
  llvm::for_each(op->getResultTypes(), note);
  return widest;
}

namespace {
/// Puts a description together from the phrases of the table.
class Description {
public:
  explicit Description(InstrOp op) : op(op) {}

  Description &reads(unsigned operand) { return access(operand, true, false); }
  Description &writes(unsigned operand) { return access(operand, false, true); }
  Description &atomically() {
    for (MemoryAccess &access : result.accesses)
      access.coherence = Coherence::Atomic;
    return *this;
  }
  Description &access(unsigned operand, bool reads, bool writes) {
    // An operand that the list gives as a symbol has no SSA value to name.
    ArrayAttr list = op.getLayoutAttr();
    if (operand < op->getNumOperands() &&
        (!list || llvm::all_of(list.getValue().take_front(operand + 1),
                               llvm::IsaPred<UnitAttr>)))
      result.accesses.push_back(
          {operand, reads, writes, getCoherence(op.getLayoutAttr())});
    else
      result.hasOtherEffects = true;
    return *this;
  }
  Description &among(Convergence scope) {
    result.convergence = scope;
    return *this;
  }
  Description &amongAll(Convergence scope) {
    result.needsWholeScope = true;
    return among(scope);
  }
  Description &fences() {
    result.fences = true;
    return *this;
  }
  Description &hasOtherEffects() {
    result.hasOtherEffects = true;
    return *this;
  }
  Description &isDelicateInLastOperand() {
    if (op->getNumOperands() != 0)
      result.delicateOperand = op->getNumOperands() - 1;
    return *this;
  }

  /// `mobility` holds only if nothing else that was said pins the op.
  Semantics finish(Mobility mobility = Mobility::Movable) {
    if (!result.isConvergent())
      result.convergence = getMatrixScope(op);
    if (result.onlyReads())
      result.mobility = mobility;
    return std::move(result);
  }

private:
  InstrOp op;
  Semantics result;
};
} // namespace

static bool isDerivative(const grammar::Instruction &info) {
  return info.category == "Derivative" ||
         isOneOf(info.code, Opcode::ImageQueryLod,
                 Opcode::ImageSampleImplicitLod,
                 Opcode::ImageSampleDrefImplicitLod,
                 Opcode::ImageSampleProjImplicitLod,
                 Opcode::ImageSampleProjDrefImplicitLod,
                 Opcode::ImageSparseSampleImplicitLod,
                 Opcode::ImageSparseSampleDrefImplicitLod,
                 Opcode::ImageSparseSampleProjImplicitLod,
                 Opcode::ImageSparseSampleProjDrefImplicitLod);
}

static Semantics describeByClass(InstrOp op, const grammar::Instruction &info) {
  auto isIn = [&](std::initializer_list<StringRef> classes) {
    return llvm::is_contained(classes, info.category);
  };
  Description it(op);
  if (isDerivative(info))
    return (isIn({"Image"}) ? it.reads(0) : it)
        .amongAll(Convergence::Quad)
        .finish();
  if (isIn({"Atomic"}))
    return it.access(0, true, true).atomically().finish();
  if (!op.getResult())
    return Semantics::unknown(op);
  if (isIn({"Non-Uniform", "Group"}) || info.set == "SPV_AMD_shader_ballot")
    return it.among(Convergence::Subgroup).finish();
  // These take a pointer as a value, and do not follow it.
  if (isIn({"Conversion", "Composite", "Relational_and_Logical"}))
    return it.finish(Mobility::Speculatable);
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<PointerType>))
    return Semantics::unknown(op);
  if (isIn({"Image"}))
    return it.reads(0).finish();
  if (isIn({"Arithmetic", "Bit"}) || info.set == "GLSL.std.450" ||
      info.set == "SPV_AMD_shader_trinary_minmax")
    return it.finish(Mobility::Speculatable);
  return Semantics::unknown(op);
}

static Semantics lookUp(InstrOp op, const grammar::Instruction &info) {
  Description it(op);
  switch (info.code) {
  case Opcode::UDiv:
  case Opcode::SDiv:
  case Opcode::UMod:
  case Opcode::SMod:
  case Opcode::SRem:
  case Opcode::VectorExtractDynamic:
  case Opcode::VectorInsertDynamic:
    return it.isDelicateInLastOperand().finish();

  // They compute an address or a length, and touch no memory.
  case Opcode::AccessChain:
  case Opcode::InBoundsAccessChain:
  case Opcode::PtrAccessChain:
  case Opcode::InBoundsPtrAccessChain:
  case Opcode::UntypedAccessChainKHR:
  case Opcode::UntypedInBoundsAccessChainKHR:
  case Opcode::UntypedPtrAccessChainKHR:
  case Opcode::UntypedInBoundsPtrAccessChainKHR:
  case Opcode::ImageTexelPointer:
  case Opcode::PtrEqual:
  case Opcode::PtrNotEqual:
  case Opcode::PtrDiff:
  case Opcode::CooperativeMatrixLengthKHR:
  case Opcode::CooperativeMatrixLengthNV:
    return it.finish();

  case Opcode::Load:
  case Opcode::CooperativeVectorLoadNV:
    return it.reads(0).finish();
  case Opcode::Store:
  case Opcode::ImageWrite:
  case Opcode::CooperativeVectorStoreNV:
    return it.writes(0).finish();
  case Opcode::CopyMemory:
  case Opcode::CopyMemorySized:
    return it.writes(0).reads(1).finish();
  case Opcode::GlslModf:
  case Opcode::GlslFrexp:
    return it.writes(1).finish();
  case Opcode::AtomicLoad:
    return it.reads(0).atomically().finish();
  case Opcode::AtomicStore:
    return it.writes(0).atomically().finish();

  case Opcode::MemoryBarrier:
    return it.fences().finish();
  case Opcode::ControlBarrier: {
    ArrayAttr list = op.getLayoutAttr();
    Convergence scope = getScope(list ? list[0] : Attribute());
    // A subgroup's barrier waits only for its active invocations.
    return (scope == Convergence::Subgroup ? it.among(scope)
                                           : it.amongAll(scope))
        .fences()
        .finish();
  }
  case Opcode::BeginInvocationInterlockEXT:
  case Opcode::EndInvocationInterlockEXT:
    return it.amongAll(Convergence::Interlock).hasOtherEffects().finish();
  case Opcode::SetMeshOutputsEXT:
    return it.amongAll(Convergence::Workgroup).hasOtherEffects().finish();
  case Opcode::GroupNonUniformQuadBroadcast:
  case Opcode::GroupNonUniformQuadSwap:
  case Opcode::GroupNonUniformQuadAllKHR:
  case Opcode::GroupNonUniformQuadAnyKHR:
    return it.among(Convergence::Quad).finish();

  case Opcode::CooperativeMatrixLoadKHR:
  case Opcode::CooperativeMatrixLoadNV:
  case Opcode::CooperativeMatrixLoadTensorNV:
    return it.reads(0).amongAll(getMatrixScope(op)).finish();
  case Opcode::CooperativeMatrixStoreKHR:
  case Opcode::CooperativeMatrixStoreNV:
  case Opcode::CooperativeMatrixStoreTensorNV:
    return it.writes(0).amongAll(getMatrixScope(op)).finish();
  case Opcode::CooperativeMatrixMulAddKHR:
  case Opcode::CooperativeMatrixMulAddNV:
  case Opcode::CooperativeMatrixReduceNV:
  case Opcode::CooperativeMatrixConvertNV:
  case Opcode::CooperativeMatrixTransposeNV:
    return it.amongAll(getMatrixScope(op)).finish();
  case Opcode::CooperativeMatrixPerElementOpNV:
    return it.amongAll(getMatrixScope(op)).hasOtherEffects().finish();
  // Another component type may spread the elements over the invocations in
  // another way.
  case Opcode::FConvert:
  case Opcode::SConvert:
  case Opcode::UConvert:
  case Opcode::ConvertFToS:
  case Opcode::ConvertFToU:
  case Opcode::ConvertSToF:
  case Opcode::ConvertUToF:
    if (Convergence scope = getMatrixScope(op); scope != Convergence::None)
      return it.amongAll(scope).finish();
    return describeByClass(op, info);
  default:
    return describeByClass(op, info);
  }
}

Semantics InstrOp::describe() {
  const grammar::Instruction *info = grammar::findInstruction(getOpcode());
  return info ? lookUp(*this, *info) : Semantics::unknown(*this);
}

bool InstrOp::takesDerivative() { return shader::takesDerivative(*this); }

Behavior InstrOp::getBehavior() {
  Semantics semantics = describe();
  if (semantics.onlyReads())
    return semantics.accesses.empty() ? Behavior::Pure : Behavior::Reads;
  return semantics.isConvergent() && !semantics.writes() && !semantics.fences &&
                 !semantics.hasOtherEffects
             ? Behavior::Convergent
             : Behavior::Unknown;
}

void InstrOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  Semantics semantics = describe();
  if (!semantics.isPure())
    effects.emplace_back(MemoryEffects::Read::get());
  // The write keeps a convergent op from being merged with an equal one that
  // other invocations run.
  if (!semantics.onlyReads())
    effects.emplace_back(MemoryEffects::Write::get());
}
