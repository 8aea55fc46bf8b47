#include "ShaderDialect/Transforms/OtherPlaces.h"
#include "ShaderDialect/Analysis/CallGraph.h"
#include "ShaderDialect/Report/SiteTable.h"
#include "ShaderDialect/Transforms/Emitter.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::shader;

uint32_t OtherPlaces::add(const Twine &label, Location loc,
                          StringRef function) {
  places.push_back(
      NameLoc::get(builder.getStringAttr(label),
                   NameLoc::get(builder.getStringAttr(function), loc)));
  return places.size() - 1;
}

uint32_t OtherPlaces::add(const Twine &label, Operation *op) {
  if (!op)
    return add(label, builder.getUnknownLoc(), "");
  auto function = op->getParentOfType<FunctionOpInterface>();
  return add(label, op->getLoc(), function ? getFunctionName(function) : "");
}

void OtherPlaces::attach(Operation *check, Value which, Value invocation) {
  assert(!places.empty() && "there is no place to name");
  if (!list || list.size() != places.size())
    list = builder.getArrayAttr(places);
  SmallVector<Value, 2> values;
  if (which || invocation)
    values.push_back(which ? which : Emitter(check).i32(0));
  if (invocation)
    values.push_back(invocation);
  TypeSwitch<Operation *>(check)
      .Case<AssertOp, ExpectOp, AbortOp>([&](auto typed) {
        typed.setMessage(
            typed.getMessage().str() +
            std::string(shaderdialect::report::kOtherEndings[values.size()]));
        typed.getValuesMutable().append(values);
      })
      .DefaultUnreachable("not a check");
  Location own = check->getLoc();
  check->setLoc(FusedLoc::get(
      builder.getContext(), ArrayRef(own),
      builder.getArrayAttr(
          {list, builder.getIndexAttr(static_cast<int64_t>(values.size()))})));
}

std::optional<OtherPlaces::Attached> OtherPlaces::find(Location loc) {
  auto fused = loc->findInstanceOf<FusedLocWith<ArrayAttr>>();
  if (!fused || fused.getLocations().size() != 1 ||
      fused.getMetadata().size() != 2)
    return std::nullopt;
  // A user's own location may have any metadata.
  auto list = dyn_cast<ArrayAttr>(fused.getMetadata()[0]);
  auto count = dyn_cast<IntegerAttr>(fused.getMetadata()[1]);
  if (!list || list.empty() || !count ||
      count.getValue().uge(shaderdialect::report::kOtherEndings.size()))
    return std::nullopt;
  return Attached{list, static_cast<uint32_t>(list.size()),
                  static_cast<uint32_t>(count.getValue().getZExtValue()),
                  fused.getLocations().front()};
}

SmallVector<OtherPlaces::Place> OtherPlaces::Attached::getPlaces() const {
  return llvm::map_to_vector(cast<ArrayAttr>(identity), [](Attribute entry) {
    auto label = dyn_cast<NameLoc>(entry);
    auto function = label ? dyn_cast<NameLoc>(label.getChildLoc()) : nullptr;
    if (!function)
      return Place{"", UnknownLoc::get(entry.getContext()), ""};
    return Place{label.getName(), function.getChildLoc(), function.getName()};
  });
}
