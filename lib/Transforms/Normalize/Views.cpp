#include "Views.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::shader;
using Values = Emitter::Values;

View View::withLayout(Value offset, ArrayRef<Value> sizes,
                      ArrayRef<Value> strides) const {
  View view{roots, choice, {offset}, false, nullptr};
  llvm::append_range(view.layout, sizes);
  llvm::append_range(view.layout, strides);
  return view;
}

SmallVector<int64_t> mlir::shader::getStaticLayout(MemRefType type) {
  auto [strides, offset] = type.getStridesAndOffset();
  SmallVector<int64_t> layout{offset};
  llvm::append_range(layout, type.getShape());
  llvm::append_range(layout, strides);
  return layout;
}

Values mlir::shader::getDenseStrides(Emitter &emit, ArrayRef<Value> sizes) {
  Values strides(sizes.size(), emit.index(1));
  for (size_t dim = sizes.size(); dim > 1; --dim)
    strides[dim - 2] = emit.mul(strides[dim - 1], sizes[dim - 1]);
  return strides;
}

FailureOr<uint32_t> mlir::shader::countElements(Location loc, MemRefType type) {
  uint64_t count = 1;
  for (uint64_t size : type.getShape())
    count = llvm::SaturatingMultiply(count, size);
  if (!llvm::isUInt<31>(count))
    return emitError(loc) << type
                          << " has more than the limit of 2^31 - 1 elements";
  return std::max<uint32_t>(count, 1);
}

FailureOr<Type> mlir::shader::getVariableType(Location loc, MemRefType type) {
  if (!type.hasStaticShape() || !type.getLayout().isIdentity())
    return emitError(loc) << "a shader can allocate only a static shape with "
                          << "the default layout, not " << type;
  if (isa<BaseMemRefType>(type.getElementType()))
    return emitError(loc, "a memref cannot hold memrefs in a shader");
  if (type.getRank() == 0)
    return type.getElementType();
  FailureOr<uint32_t> count = countElements(loc, type);
  if (failed(count))
    return failure();
  return Type(ArrayType::get(type.getElementType(), *count));
}

Value mlir::shader::createWholeView(Emitter &emit, Value variable,
                                    MemRefType type) {
  Values sizes = llvm::map_to_vector(type.getShape(),
                                     [&](int64_t n) { return emit.index(n); });
  Value offset = emit.index(0);
  View view = View().withLayout(offset, sizes, getDenseStrides(emit, sizes));
  // Clamping cannot keep an index within a size of zero.
  bool isExact = !llvm::is_contained(type.getShape(), 0);
  return ViewOp::create(emit, type, variable, view.layout, isExact);
}

static Values materialize(Emitter &emit, ArrayRef<OpFoldResult> parts) {
  return llvm::map_to_vector(parts, [&](OpFoldResult part) {
    auto value = dyn_cast<Value>(part);
    return value
               ? value
               : emit.index(cast<IntegerAttr>(cast<Attribute>(part)).getInt());
  });
}

static View deriveSubview(Emitter &emit, memref::SubViewOp op,
                          const View &source) {
  View::Origin origin{source, materialize(emit, op.getMixedOffsets()),
                      materialize(emit, op.getMixedStrides())};
  Values allSizes = materialize(emit, op.getMixedSizes());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Value offset = source.getOffset();
  Values sizes;
  Values strides;
  for (auto [dim, stride] : llvm::enumerate(source.getStrides())) {
    offset = emit.add(offset, emit.mul(origin.starts[dim], stride));
    if (dropped[dim]) {
      origin.steps[dim] = nullptr;
      continue;
    }
    sizes.push_back(allSizes[dim]);
    strides.push_back(emit.mul(stride, origin.steps[dim]));
  }
  View view = source.withLayout(offset, sizes, strides);
  view.origin = std::make_shared<View::Origin>(std::move(origin));
  return view;
}

static View deriveCollapsed(Emitter &emit, memref::CollapseShapeOp op,
                            const View &source) {
  Values sizes;
  Values strides;
  for (ArrayRef<int64_t> group : op.getReassociationIndices()) {
    // The stride of a dimension of size one means nothing.
    Value size = emit.index(1);
    Value stride = source.getStrides()[group.back()];
    for (int64_t dim : group) {
      size = emit.mul(size, source.getSizes()[dim]);
      if (op.getSrcType().getDimSize(dim) != 1)
        stride = source.getStrides()[dim];
    }
    sizes.push_back(size);
    strides.push_back(stride);
  }
  return source.withLayout(source.getOffset(), sizes, strides);
}

static View deriveExpanded(Emitter &emit, memref::ExpandShapeOp op,
                           const View &source) {
  Values sizes = materialize(emit, op.getMixedOutputShape());
  Values strides(sizes.size(), emit.index(1));
  for (auto [group, inner] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    Value stride = inner;
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = stride;
      stride = emit.mul(stride, sizes[dim]);
    }
  }
  return source.withLayout(source.getOffset(), sizes, strides);
}

std::optional<View> mlir::shader::deriveView(Emitter &emit, Operation *op,
                                             const View &source) {
  return TypeSwitch<Operation *, std::optional<View>>(op)
      .Case<memref::CastOp, memref::MemorySpaceCastOp,
            memref::AssumeAlignmentOp>([&](auto) { return source; })
      .Case(
          [&](memref::SubViewOp op) { return deriveSubview(emit, op, source); })
      .Case([&](memref::CollapseShapeOp op) {
        return deriveCollapsed(emit, op, source);
      })
      .Case([&](memref::ExpandShapeOp op) {
        return deriveExpanded(emit, op, source);
      })
      .Case([&](memref::ReinterpretCastOp op) {
        Value offset = materialize(emit, op.getMixedOffsets()).front();
        Values sizes = materialize(emit, op.getMixedSizes());
        return source.withLayout(offset, sizes,
                                 materialize(emit, op.getMixedStrides()));
      })
      .Case([&](memref::TransposeOp op) {
        AffineMap map = op.getPermutation();
        View view = source.withLayout(
            source.getOffset(), applyPermutationMap(map, source.getSizes()),
            applyPermutationMap(map, source.getStrides()));
        view.exact = source.exact;
        return view;
      })
      .Default([](Operation *) { return std::nullopt; });
}

static Values forRootFrom(Emitter &emit, const View &view, size_t first,
                          function_ref<Values(const Root &)> body) {
  if (first + 1 == view.roots.size())
    return body(view.roots[first]);
  return emit.ifElse(
      emit.equal(view.choice, emit.index(static_cast<int64_t>(first))),
      [&] { return body(view.roots[first]); },
      [&] { return forRootFrom(emit, view, first + 1, body); });
}

Values mlir::shader::forRoot(Emitter &emit, const View &view,
                             function_ref<Values(const Root &)> body) {
  return forRootFrom(emit, view, 0, body);
}

static Values subscript(Emitter &emit, const View &view, const Root &root,
                        ValueRange indices) {
  Values checked;
  for (auto [dim, index, size] : llvm::enumerate(indices, view.getSizes())) {
    std::string subject = llvm::formatv(
        "{0}`{1}`", view.origin ? "a subview of " : "", root.name.getValue());
    if (view.getRank() > 1)
      subject = llvm::formatv("dimension {0} of {1}", dim, subject);
    checked.push_back(SubscriptOp::create(emit, index, size, subject));
  }
  return checked;
}

Value mlir::shader::getElementPointer(Emitter &emit, const View &view,
                                      const Root &root, ValueRange indices) {
  const View *current = &view;
  Values checked = subscript(emit, view, root, indices);
  while (const View::Origin *origin = current->origin.get()) {
    Values outer;
    const Value *next = checked.begin();
    for (auto [start, step] : llvm::zip(origin->starts, origin->steps))
      outer.push_back(step ? emit.add(start, emit.mul(*next++, step)) : start);
    current = &origin->view;
    checked = subscript(emit, *current, root, outer);
  }
  Value flat = current->getOffset();
  for (auto [index, stride] : llvm::zip(checked, current->getStrides()))
    flat = emit.add(flat, emit.mul(index, stride));

  Value base = root.global ? emit.addressOf(root.global) : root.pointer;
  Type type = cast<PointerType>(base.getType()).getPointee();
  SmallVector<OpFoldResult> path;
  if (isa<StructType>(type)) {
    path.push_back(emit.getI64IntegerAttr(root.member.value_or(0)));
    type = getPartType(type, root.member.value_or(0));
  }
  if (isa<ArrayType>(type))
    path.push_back(flat);
  return path.empty() ? base
                      : AccessOp::create(emit, base, path, current->exact);
}
