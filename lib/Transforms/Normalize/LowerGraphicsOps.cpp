#include "Interface/Handles.h"
#include "ShaderDialect/Analysis/Pointers.h"
#include "ShaderDialect/Grammar/Grammar.h"
#include "ShaderDialect/IR/Interface.h"
#include "ShaderDialect/Transforms/CorePasses.h"
#include "ShaderDialect/Transforms/RequireSteps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::shader {
#define GEN_PASS_DEF_LOWERGRAPHICSOPS
#include "ShaderDialect/Transforms/CorePasses.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;
using spv::StorageClass;
using Values = Emitter::Values;

static bool isHandle(Type type) {
  return isa<ImageType, SamplerType, SampledImageType>(type);
}

//===----------------------------------------------------------------------===//
// Descriptor arrays
//===----------------------------------------------------------------------===//

/// Vulkan takes an unmarked index for the same in the whole draw, and a device
/// may then read another invocation's descriptor. So only an index that is
/// certainly uniform goes unmarked.
static void markDescriptorAccesses(ModuleOp module,
                                   const SymbolTable &symbols) {
  DenseSet<Value> uniform;
  auto areUniform = [&](ValueRange values) {
    return llvm::all_of(values,
                        [&](Value value) { return uniform.contains(value); });
  };
  auto choosesDescriptor = [&](AccessOp access) {
    GlobalOp global = getRootGlobal(access.getBase(), symbols);
    return global && getBinding(global) &&
           access.getBase().getType() == global.getType() &&
           isa<ArrayType>(global.getType().getPointee()) &&
           !access.getStaticIndices().empty() &&
           ShapedType::isDynamic(access.getStaticIndices().front());
  };
  module.walk([&](Operation *op) {
    auto load = dyn_cast<LoadOp>(op);
    bool isFixed = op->getNumRegions() == 0 && isMemoryEffectFree(op);
    if (load)
      isFixed =
          load.getPointer().getType().getStorage() != StorageClass::Input &&
          readsImmutableMemory(load, symbols);
    if (isFixed && areUniform(op->getOperands()))
      uniform.insert_range(op->getResults());

    auto access = dyn_cast<AccessOp>(op);
    if (access && choosesDescriptor(access)) {
      if (!uniform.contains(access.getDynamicIndices().front()))
        markNonUniform(op);
    } else if (access ? isNonUniform(access.getBase())
                      : isa<LoadOp, WithSamplerOp>(op) &&
                            isHandle(op->getResult(0).getType()) &&
                            llvm::any_of(op->getOperands(), isNonUniform)) {
      markNonUniform(op);
    }
  });
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

namespace {
/// The operands of an image instruction. Optional ones must be added in the
/// order of their bits in the mask.
struct ImageOperands {
  void add(StringRef name, ValueRange parameters) {
    if (!parameters.front())
      return;
    mask.push_back(name);
    llvm::append_range(optional, parameters);
  }

  Values fixed;
  Values optional = {};
  SmallVector<StringRef> mask = {};
};

class OpLowering {
public:
  OpLowering(Operation *op, const SymbolTable &symbols)
      : op(op), emit(op), symbols(symbols) {}

  LogicalResult run() {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case<WithSamplerOp, SampleOp, GatherOp, FetchOp, WriteOp, ImageSizeOp,
              DiscardOp, SetMeshOutputsOp, EmitMeshTasksOp, MatMulOp, GlslOp,
              AtomicOp>([&](auto known) { return lower(known); })
        .Case([&](ImageLevelsOp) { return query(Opcode::ImageQueryLevels); })
        .Case([&](ImageSamplesOp) { return query(Opcode::ImageQuerySamples); })
        .Case([&](DPdxOp known) {
          return derive(known, Opcode::DPdx, Opcode::DPdxFine,
                        Opcode::DPdxCoarse);
        })
        .Case([&](DPdyOp known) {
          return derive(known, Opcode::DPdy, Opcode::DPdyFine,
                        Opcode::DPdyCoarse);
        })
        .Case([&](FwidthOp known) {
          return derive(known, Opcode::Fwidth, Opcode::FwidthFine,
                        Opcode::FwidthCoarse);
        })
        .Default([](Operation *) { return success(); });
  }

private:
  Type getResultType() const { return op->getResult(0).getType(); }

  Value instr(Type type, Opcode name, ValueRange values,
              ArrayAttr layout = {}) {
    auto created = InstrOp::create(emit, type, name, values, layout);
    created->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    return created.getResult();
  }

  LogicalResult replace(ValueRange values) {
    op->replaceAllUsesWith(values);
    op->erase();
    return success();
  }

  LogicalResult replaceBy(Opcode name, ValueRange values) {
    return replace(instr(getResultType(), name, values));
  }

  /// The result has the image's own channel type, and is then made signless.
  LogicalResult replaceBy(Opcode name, const ImageOperands &operands) {
    Values values = operands.fixed;
    ArrayAttr layout;
    if (!operands.mask.empty()) {
      SmallVector<Attribute> list(values.size(), emit.getUnitAttr());
      list.push_back(emit.getStringAttr(llvm::join(operands.mask, "|")));
      list.append(operands.optional.size(), emit.getUnitAttr());
      layout = emit.getArrayAttr(list);
      llvm::append_range(values, operands.optional);
    }
    if (op->getNumResults() == 0) {
      instr(Type(), name, values, layout);
      return replace({});
    }
    return replace(emit.signless(
        instr(withChannel(getResultType()), name, values, layout)));
  }

  ImageType getImageType() const {
    return getImageOf(op->getOperand(0).getType());
  }

  Type withChannel(Type shape) const {
    Type channel = getImageType().getChannel();
    return channel.isSignedInteger() ? getShapedLike(shape, channel) : shape;
  }

  /// The first operand without its sampler.
  Value getImage() {
    Value image = op->getOperand(0);
    if (isa<ImageType>(image.getType()))
      return image;
    Value alone = emit.instr(getImageType(), Opcode::Image, image);
    if (isNonUniform(image))
      markNonUniform(alone.getDefiningOp());
    return alone;
  }

  Value getOffset(ArrayAttr offset) {
    if (!offset)
      return {};
    SmallVector<int32_t> steps;
    for (const APInt &step : offset.getAsValueRange<IntegerAttr>())
      steps.push_back(static_cast<int32_t>(step.getSExtValue()));
    Type scalar = emit.getIntegerType(32, /*isSigned=*/true);
    if (steps.size() == 1)
      return emit.constant(scalar, steps.front());
    auto type = VectorType::get(llvm::size(steps), scalar);
    return createConstant(emit, emit.getLoc(), type,
                          DenseElementsAttr::get(type, ArrayRef(steps)));
  }

  LogicalResult verifyTexelAccess(bool writes) {
    auto load = op->getOperand(0).getDefiningOp<LoadOp>();
    GlobalOp global =
        load ? getRootGlobal(load.getPointer(), symbols) : nullptr;
    if (global && global.getDecoration(writes ? "NonWritable" : "NonReadable"))
      return refuseAccess(op, writes, global.getDisplayName(), global.getLoc());
    return success();
  }

  LogicalResult lower(WithSamplerOp) {
    return replaceBy(Opcode::SampledImage, op->getOperands());
  }

  LogicalResult lower(SampleOp sample) {
    ImageOperands operands{{sample.getImage(), sample.getCoordinate()}};
    if (sample.getReference())
      operands.fixed.push_back(sample.getReference());
    operands.add("Bias", Values{sample.getBias()});
    operands.add("Lod", Values{sample.getLod()});
    operands.add("Grad", Values{sample.getDx(), sample.getDy()});
    operands.add("ConstOffset", Values{getOffset(sample.getOffsetAttr())});
    if (sample.takesDerivative())
      return replaceBy(sample.getReference()
                           ? Opcode::ImageSampleDrefImplicitLod
                           : Opcode::ImageSampleImplicitLod,
                       operands);
    return replaceBy(sample.getReference() ? Opcode::ImageSampleDrefExplicitLod
                                           : Opcode::ImageSampleExplicitLod,
                     operands);
  }

  LogicalResult lower(GatherOp gather) {
    Value reference = gather.getReference();
    ImageOperands operands{
        {gather.getImage(), gather.getCoordinate(),
         reference ? reference : emit.i32(gather.getComponent().value_or(0))}};
    operands.add("ConstOffset", Values{getOffset(gather.getOffsetAttr())});
    return replaceBy(reference ? Opcode::ImageDrefGather : Opcode::ImageGather,
                     operands);
  }

  LogicalResult lower(FetchOp fetch) {
    if (failed(verifyTexelAccess(false)))
      return failure();
    ImageOperands operands{{getImage(), fetch.getCoordinate()}};
    if (getImageType().hasLevels())
      operands.add("Lod",
                   Values{fetch.getLod() ? fetch.getLod() : emit.i32(0)});
    operands.add("Sample", Values{fetch.getSample()});
    return replaceBy(getImageType().isStorage() ? Opcode::ImageRead
                                                : Opcode::ImageFetch,
                     operands);
  }

  LogicalResult lower(WriteOp write) {
    if (failed(verifyTexelAccess(true)))
      return failure();
    Value texel = write.getTexel();
    ImageOperands operands{
        {write.getImage(), write.getCoordinate(),
         emit.reinterpret(texel, withChannel(texel.getType()))}};
    operands.add("Sample", Values{write.getSample()});
    return replaceBy(Opcode::ImageWrite, operands);
  }

  LogicalResult lower(ImageSizeOp size) {
    Value image = getImage();
    if (!getImageType().hasLevels())
      return replaceBy(Opcode::ImageQuerySize, image);
    return replaceBy(
        Opcode::ImageQuerySizeLod,
        Values{image, size.getLod() ? size.getLod() : emit.i32(0)});
  }

  LogicalResult query(Opcode name) {
    Value image = getImage();
    return replaceBy(name, image);
  }

  template <typename Op>
  LogicalResult derive(Op derivative, Opcode any, Opcode fine, Opcode coarse) {
    std::optional<Precision> precision = derivative.getPrecision();
    if (!precision)
      return replaceBy(any, op->getOperands());
    return replaceBy(precision == Precision::Fine ? fine : coarse,
                     op->getOperands());
  }

  /// naga reads no other way to end a fragment.
  LogicalResult lower(DiscardOp) {
    TerminateOp::create(emit, Opcode::Kill);
    return replace({});
  }

  /// Other counts than constants are left to --shader-insert-bounds-checks.
  LogicalResult verifyCount(Value count, int64_t limit, StringRef what) {
    if (APInt known;
        matchPattern(count, m_ConstantInt(&known)) && known.ugt(limit))
      return op->emitError()
             << known.getZExtValue() << " " << what
             << " are more than the shader's limit of " << limit;
    return success();
  }

  LogicalResult lower(SetMeshOutputsOp set) {
    auto entry = op->getParentOfType<EntryOp>();
    std::optional<MeshLimits> limits =
        entry ? getMeshLimits(entry) : std::nullopt;
    if (!limits)
      return op->emitOpError("must stand in the entry point of a mesh shader");
    if (failed(verifyCount(set.getVertices(), limits->vertices, "vertices")) ||
        failed(
            verifyCount(set.getPrimitives(), limits->primitives, "primitives")))
      return failure();
    instr(Type(), Opcode::SetMeshOutputsEXT, op->getOperands());
    return replace({});
  }

  LogicalResult lower(EmitMeshTasksOp) {
    auto entry = op->getParentOfType<EntryOp>();
    if (!entry)
      return op->emitOpError("must stand in the entry point of a task shader");
    Values operands(op->getOperands());
    if (ArrayAttr listed = entry.getInterfaceAttr())
      for (auto name : listed.getAsRange<FlatSymbolRefAttr>())
        if (auto global = symbols.lookup<GlobalOp>(name.getAttr());
            global && global.getType().getStorage() ==
                          StorageClass::TaskPayloadWorkgroupEXT)
          operands.push_back(emit.addressOf(global));
    TerminateOp::create(emit, Opcode::EmitMeshTasksEXT, operands, ArrayAttr());
    return replace({});
  }

  LogicalResult lower(MatMulOp product) {
    Type right = product.getRhs().getType();
    Opcode code = Opcode::MatrixTimesScalar;
    if (isa<VectorType>(product.getLhs().getType()))
      code = isa<VectorType>(right) ? Opcode::OuterProduct
                                    : Opcode::VectorTimesMatrix;
    else if (isa<MatrixType>(right))
      code = Opcode::MatrixTimesMatrix;
    else if (isa<VectorType>(right))
      code = Opcode::MatrixTimesVector;
    return replaceBy(code, op->getOperands());
  }

  LogicalResult lower(GlslOp call) {
    Values operands(op->getOperands());
    if (call.interpolates()) {
      auto load = operands.front().getDefiningOp<LoadOp>();
      if (!load)
        return op->emitError("run --shader-lower-interface first");
      operands.front() = load.getPointer();
    }
    if (op->getNumResults() == 1)
      return replaceBy(grammar::findOpcode(call.getInstruction()), operands);
    // An exponent is signed.
    Type second = op->getResult(1).getType();
    if (getElementTypeOrSelf(second).isInteger())
      second =
          getShapedLike(second, emit.getIntegerType(32, /*isSigned=*/true));
    Value both =
        instr(StructType::get(op->getContext(), {getResultType(), second}),
              grammar::findOpcode(call.getInstruction()), operands);
    Values parts;
    for (int64_t part : {0, 1})
      parts.push_back(emit.signless(ExtractOp::create(emit, both, part)));
    return replace(parts);
  }

  LogicalResult lower(AtomicOp atomic) {
    return replace(emit.atomic(grammar::findOpcode(atomic.getInstruction()),
                               atomic.getPointer(), atomic.getValue()));
  }

  Operation *op;
  Emitter emit;
  const SymbolTable &symbols;
};
} // namespace

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static Type getGenericImage(ImageType image) {
  Builder builder(image.getContext());
  Type channel = image.getChannel();
  return GenericType::get(
      image.getContext(), "OpTypeImage",
      {TypeAttr::get(channel.isUnsignedInteger() ? getSignless(channel)
                                                 : channel),
       builder.getStringAttr(
           grammar::findEnumerant("Dim", static_cast<uint32_t>(image.getDim()))
               ->name),
       builder.getI64IntegerAttr(image.getDepth()),
       builder.getI64IntegerAttr(image.getArrayed()),
       builder.getI64IntegerAttr(image.getMultisampled()),
       builder.getI64IntegerAttr(image.isStorage() ? 2 : 1),
       image.isStorage() ? image.getFormat()
                         : builder.getStringAttr("Unknown")});
}

static void lowerTypes(ModuleOp module) {
  MLIRContext *context = module.getContext();
  AttrTypeReplacer replacer;
  replacer.addReplacement([](ImageType type) { return getGenericImage(type); });
  replacer.addReplacement([&](SamplerType) -> Type {
    return GenericType::get(context, "OpTypeSampler", ArrayRef<Attribute>());
  });
  replacer.addReplacement([&](SampledImageType type) -> Type {
    return GenericType::get(
        context, "OpTypeSampledImage",
        ArrayRef<Attribute>(TypeAttr::get(getGenericImage(type.getImage()))));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// Refuses an image or sampler that comes from anywhere but its descriptor.
static LogicalResult verifyHandles(Operation *op, AttrTypeWalker &finder) {
  auto holdsHandle = [&](Type type) {
    auto pointer = dyn_cast<PointerType>(type);
    return !(pointer &&
             pointer.getStorage() == StorageClass::UniformConstant) &&
           finder.walk(type).wasInterrupted();
  };
  if (isa<LoadOp, WithSamplerOp, InstrOp>(op) ||
      llvm::none_of(op->getResultTypes(), holdsHandle))
    return success();
  InFlightDiagnostic error = emitError(
      op->getLoc(),
      "an image or sampler cannot be stored, returned or chosen at run time");
  error.attachNote() << "index an array of descriptors instead";
  return error;
}

namespace {
struct LowerGraphicsOps : shader::impl::LowerGraphicsOpsBase<LowerGraphicsOps> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(requireSteps(module, Step::LowerInterface)))
      return signalPassFailure();
    SymbolTable symbols(module);
    AttrTypeWalker finder;
    finder.addWalk([](Type type) {
      return isHandle(type) ? WalkResult::interrupt() : WalkResult::advance();
    });
    bool hasHandles = false;
    bool hasDescriptorArrays = false;
    for (auto global : module.getOps<GlobalOp>()) {
      hasHandles |= finder.walk(global.getType()).wasInterrupted();
      hasDescriptorArrays |=
          getBinding(global) && isa<ArrayType>(global.getType().getPointee());
    }
    if (hasDescriptorArrays && !isImported(module))
      markDescriptorAccesses(module, symbols);
    WalkResult result = module.walk([&](Operation *op) {
      return WalkResult(failure(failed(verifyHandles(op, finder)) ||
                                failed(OpLowering(op, symbols).run())));
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    if (hasHandles)
      lowerTypes(module);
  }
};
} // namespace
