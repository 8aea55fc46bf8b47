#include "ShaderDialect/IR/Printf.h"
#include "ShaderDialect/IR/ShaderOps.h"
#include "ShaderDialect/Transforms/Legalize.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

namespace mlir::shader {
#define GEN_PASS_DEF_LOWERGPUMODULES
#include "ShaderDialect/Transforms/Legalize.h.inc"
} // namespace mlir::shader

using namespace mlir;
using namespace mlir::shader;

using Size = SmallVector<int32_t, 3>;

static ParamAttr getParam(MLIRContext *context, ParamKind kind,
                          const Twine &label, ArrayRef<uint32_t> numbers = {}) {
  StringAttr name = StringAttr::get(context, label);
  return ParamAttr::get(context, kind, numbers,
                        kind == ParamKind::Builtin ? name : StringAttr(),
                        Qualifiers::None, Attribute(), name);
}

/// Empty unless all three are constants.
static Size getBlockSize(gpu::LaunchFuncOp launch) {
  Size size;
  for (Value value : {launch.getBlockSizeX(), launch.getBlockSizeY(),
                      launch.getBlockSizeZ()}) {
    APInt constant;
    if (!matchPattern(value, m_ConstantInt(&constant)) || !constant.isIntN(31))
      return {};
    size.push_back(static_cast<int32_t>(constant.getZExtValue()));
  }
  return size;
}

static FailureOr<Size> findWorkgroupSize(gpu::GPUFuncOp kernel,
                                         ArrayRef<gpu::LaunchFuncOp> launches) {
  if (DenseI32ArrayAttr known = kernel.getKnownBlockSizeAttr())
    return Size(known.asArrayRef());
  if (DenseI32ArrayAttr known = spirv::lookupLocalWorkGroupSize(kernel))
    return Size(known.asArrayRef());
  SmallVector<Size> sizes = llvm::map_to_vector(launches, getBlockSize);
  if (!sizes.empty() && !sizes.front().empty() && llvm::all_equal(sizes))
    return sizes.front();
  InFlightDiagnostic error = emitError(kernel.getLoc())
                             << "kernel '" << kernel.getName()
                             << "' has no one block size, which Vulkan needs";
  error.attachNote() << "give it known_block_size = array<i32: X, Y, Z>";
  return error;
}

/// Memory that the host gives is a buffer, which every workgroup shares.
static LogicalResult verifyArguments(gpu::GPUFuncOp kernel) {
  for (BlockArgument argument : kernel.getArguments().take_front(
           kernel.getFirstWorkgroupAttributionIndex())) {
    auto type = dyn_cast<BaseMemRefType>(argument.getType());
    Attribute space = type ? type.getMemorySpace() : nullptr;
    auto named = dyn_cast_if_present<gpu::AddressSpaceAttr>(space);
    auto storage = dyn_cast_if_present<spirv::StorageClassAttr>(space);
    auto number = dyn_cast_if_present<IntegerAttr>(space);
    // 3 and 5 are workgroup and private memory to LLVM's GPU targets.
    if ((named && named.getValue() != gpu::AddressSpace::Global) ||
        (storage && llvm::is_contained({spirv::StorageClass::Workgroup,
                                        spirv::StorageClass::Private,
                                        spirv::StorageClass::Function},
                                       storage.getValue())) ||
        (number && (number.getValue() == 3 || number.getValue() == 5)))
      return emitError(argument.getLoc(),
                       "a kernel's argument cannot be workgroup or private "
                       "memory; make it an attribution");
  }
  return success();
}

/// Our allocations are private without saying so.
static Value allocatePrivate(OpBuilder &builder, Location loc, MemRefType type,
                             ValueRange sizes = {}, ValueRange symbols = {}) {
  MemRefType plain = MemRefType::Builder(type).setMemorySpace({});
  Value memory = memref::AllocaOp::create(builder, loc, plain, sizes, symbols);
  if (plain == type)
    return memory;
  return memref::MemorySpaceCastOp::create(builder, loc, type, memory);
}

/// What stands in `entry` for an argument or attribution of `kernel`.
static Value declare(EntryOp entry, gpu::GPUFuncOp kernel,
                     BlockArgument argument, uint32_t &buffers) {
  auto builder = OpBuilder::atBlockEnd(&entry.front());
  unsigned index = argument.getArgNumber();
  Location loc = argument.getLoc();
  Type type = argument.getType();
  std::string label = getNameOf(loc).str();
  if (label.empty())
    label = "arg" + std::to_string(index);
  auto add = [&](Type stored, ParamKind kind, ArrayRef<uint32_t> numbers = {}) {
    return entry.addParam(
        stored, getParam(entry.getContext(), kind, label, numbers), loc);
  };

  if (index >= kernel.getFirstPrivateAttributionIndex())
    return allocatePrivate(builder, loc, cast<MemRefType>(type));
  if (index >= kernel.getFirstWorkgroupAttributionIndex())
    return add(type, ParamKind::Workgroup);
  if (isa<BaseMemRefType>(type)) {
    uint32_t binding = buffers++;
    if (auto abi = kernel.getArgAttrOfType<spirv::InterfaceVarABIAttr>(
            index, spirv::getInterfaceVarABIAttrName()))
      return add(type, ParamKind::Storage,
                 {abi.getDescriptorSet(), abi.getBinding()});
    return add(type, ParamKind::Storage, {0, binding});
  }
  if (!type.isSignlessInteger(1))
    return add(type, ParamKind::PushConstant);
  // A boolean has no layout in memory, so the host pushes a VkBool32.
  Value word = add(builder.getI32Type(), ParamKind::PushConstant);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, word,
                               createZero(builder, loc, word.getType()));
}

static void replaceKernel(gpu::GPUFuncOp kernel, StringRef name,
                          ArrayRef<int32_t> size) {
  IRRewriter rewriter(kernel);
  auto entry =
      EntryOp::create(rewriter, kernel.getLoc(), Stage::Compute, name, size);
  uint32_t buffers = 0;
  SmallVector<Value> values;
  for (BlockArgument argument : kernel.getBody().getArguments())
    values.push_back(declare(entry, kernel, argument, buffers));
  Block *first = &kernel.front();
  rewriter.inlineRegionBefore(kernel.getBody(), entry.getBody(), entry.end());
  rewriter.mergeBlocks(first, &entry.front(), values);
  kernel.erase();
}

namespace {
/// Only an entry point can take a builtin, so other functions get the ones that
/// they need as further arguments.
class Builtins {
public:
  explicit Builtins(ModuleOp module) {
    module.walk([&](func::CallOp call) {
      calls[call.getCalleeAttr().getAttr()].push_back(call);
    });
  }

  /// Replaces `op` with a builtin, or with one of its three components.
  void replace(Operation *op, StringRef name,
               std::optional<gpu::Dimension> dimension = std::nullopt) {
    IRRewriter rewriter(op);
    Type type = rewriter.getI32Type();
    Value value = get(op, name, dimension ? VectorType::get(3, type) : type);
    while (!waiting.empty()) {
      func::CallOp call = waiting.front();
      waiting.pop_front();
      call.getOperandsMutable().append(get(call, name, value.getType()));
    }
    if (dimension)
      value = vector::ExtractOp::create(rewriter, op->getLoc(), value,
                                        static_cast<int64_t>(*dimension));
    rewriter.replaceOpWithNewOp<arith::IndexCastUIOp>(
        op, rewriter.getIndexType(), value);
  }

private:
  Value get(Operation *user, StringRef name, Type type) {
    auto function = user->getParentOfType<FunctionOpInterface>();
    Value &value = values[{function, name}];
    if (value)
      return value;
    if (auto entry = dyn_cast<EntryOp>(*function)) {
      ParamAttr param = getParam(user->getContext(), ParamKind::Builtin, name);
      return value = entry.addParam(type, param, user->getLoc());
    }
    unsigned index = function.getNumArguments();
    (void)function.insertArgument(index, type, {}, user->getLoc());
    llvm::append_range(waiting, calls[SymbolTable::getSymbolName(function)]);
    return value = function.getArgument(index);
  }

  DenseMap<StringAttr, SmallVector<func::CallOp>> calls;
  DenseMap<std::pair<Operation *, StringRef>, Value> values;
  /// The calls that lack the argument that their callee has just gained.
  std::deque<func::CallOp> waiting;
};
} // namespace

static LogicalResult replacePrintf(gpu::PrintfOp op) {
  SmallVector<PrintfArgument> arguments;
  for (Value value : op.getArgs())
    arguments.push_back({value, std::nullopt});
  TranslatedMessage message =
      translatePrintf(op.getLoc(), op.getFormat(), arguments);
  IRRewriter rewriter(op);
  return verify(
      rewriter.replaceOpWithNewOp<PrintOp>(op, message.text, message.values));
}

static LogicalResult replaceOps(ModuleOp module) {
  Builtins builtins(module);
  WalkResult result = module.walk([&](Operation *op) -> WalkResult {
    if (!op->getParentOfType<FunctionOpInterface>())
      return success();
    if (auto print = dyn_cast<gpu::PrintfOp>(op))
      return replacePrintf(print);
    auto component = [&](StringRef name, auto id) {
      builtins.replace(op, name, id.getDimension());
    };
    TypeSwitch<Operation *>(op)
        .Case([&](gpu::ThreadIdOp id) { component("LocalInvocationId", id); })
        .Case([&](gpu::GlobalIdOp id) { component("GlobalInvocationId", id); })
        .Case([&](gpu::BlockIdOp id) { component("WorkgroupId", id); })
        .Case([&](gpu::BlockDimOp id) { component("WorkgroupSize", id); })
        .Case([&](gpu::GridDimOp id) { component("NumWorkgroups", id); })
        .Case([&](gpu::SubgroupIdOp) { builtins.replace(op, "SubgroupId"); })
        .Case(
            [&](gpu::NumSubgroupsOp) { builtins.replace(op, "NumSubgroups"); })
        .Case([&](gpu::ReturnOp) {
          IRRewriter(op).replaceOpWithNewOp<ReturnOp>(op);
        })
        .Case([&](memref::AllocaOp alloca) {
          auto space = dyn_cast_if_present<gpu::AddressSpaceAttr>(
              alloca.getType().getMemorySpace());
          if (!space || space.getValue() != gpu::AddressSpace::Private)
            return;
          IRRewriter rewriter(op);
          rewriter.replaceOp(op, allocatePrivate(rewriter, op->getLoc(),
                                                 alloca.getType(),
                                                 alloca.getDynamicSizes(),
                                                 alloca.getSymbolOperands()));
        });
    return success();
  });
  return failure(result.wasInterrupted());
}

/// Moves the symbols of `from` to `module`, under names that are not `taken`.
static void hoist(gpu::GPUModuleOp from, ModuleOp module,
                  llvm::StringSet<> &taken) {
  SymbolTableCollection tables;
  SymbolUserMap users(tables, from);
  // A new name must not be one that a later symbol of this module has.
  llvm::StringSet<> own;
  for (auto symbol : from.getOps<SymbolOpInterface>())
    own.insert(symbol.getName());
  for (auto symbol : from.getOps<SymbolOpInterface>()) {
    if (isa<EntryOp>(*symbol) || taken.insert(symbol.getName()).second)
      continue;
    std::string name = (from.getName() + "." + symbol.getName()).str();
    while (own.contains(name) || !taken.insert(name).second)
      name += '_';
    // Backtraces keep the name that the user wrote.
    if (getNameOf(symbol.getLoc()).empty())
      symbol->setLoc(NameLoc::get(symbol.getNameAttr(), symbol.getLoc()));
    auto renamed = StringAttr::get(module.getContext(), name);
    users.replaceAllUsesWith(symbol, renamed);
    symbol.setName(renamed);
  }
  module.getBody()->getOperations().splice(from->getIterator(),
                                           from.getBody()->getOperations());
  from.erase();
}

static LogicalResult verifyLaunchesAreOutlined(ModuleOp module) {
  if (!module.getOps<EntryOp>().empty())
    return success();
  WalkResult result = module.walk([](gpu::LaunchOp launch) -> WalkResult {
    return emitError(
        launch.getLoc(),
        "a gpu.launch must become a kernel first; run --gpu-kernel-outlining");
  });
  return failure(result.wasInterrupted());
}

LogicalResult shader::lowerGPUModules(ModuleOp module) {
  auto gpuModules = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  if (gpuModules.empty())
    return verifyLaunchesAreOutlined(module);
  if (auto entries = module.getOps<EntryOp>(); !entries.empty())
    return emitError((*entries.begin()).getLoc())
           << "a shader.entry cannot stand beside a gpu.module, since all "
              "that does is host code";
  module.getContext()
      ->loadDialect<memref::MemRefDialect, ShaderDialect,
                    vector::VectorDialect>();

  SymbolTableCollection tables;
  DenseMap<Operation *, SmallVector<gpu::LaunchFuncOp>> launches;
  module.walk([&](gpu::LaunchFuncOp launch) {
    launches[tables.lookupSymbolIn(module, launch.getKernel())].push_back(
        launch);
  });
  SmallVector<gpu::GPUFuncOp> kernels;
  llvm::StringMap<unsigned> namesakes;
  for (gpu::GPUModuleOp gpuModule : gpuModules) {
    for (auto function :
         llvm::make_early_inc_range(gpuModule.getOps<gpu::GPUFuncOp>())) {
      // No op can call a gpu.func that is not a kernel.
      if (!function.isKernel()) {
        function.erase();
        continue;
      }
      kernels.push_back(function);
      ++namesakes[function.getName()];
    }
  }
  if (kernels.empty())
    return emitError(gpuModules.front().getLoc(),
                     "there is no 'gpu.func ... kernel' to compile");

  llvm::StringSet<> taken;
  for (gpu::GPUFuncOp kernel : kernels) {
    FailureOr<Size> size = findWorkgroupSize(kernel, launches.lookup(kernel));
    if (failed(size) || failed(verifyArguments(kernel)))
      return failure();
    std::string name = kernel.getName().str();
    if (namesakes[name] > 1)
      name =
          (kernel->getParentOfType<gpu::GPUModuleOp>().getName() + "." + name)
              .str();
    taken.insert(name);
    replaceKernel(kernel, name, *size);
  }

  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    if (isa<gpu::GPUModuleOp>(op))
      continue;
    op.dropAllUses();
    op.erase();
  }
  for (gpu::GPUModuleOp gpuModule : gpuModules)
    hoist(gpuModule, module, taken);
  module->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
  // The rules for an entry point's parameters are those of its verifier.
  return failure(failed(replaceOps(module)) || failed(verify(module)));
}

namespace {
struct LowerGPUModulesPass
    : shader::impl::LowerGPUModulesBase<LowerGPUModulesPass> {
  void runOnOperation() override {
    if (failed(lowerGPUModules(getOperation())))
      signalPassFailure();
  }
};
} // namespace
