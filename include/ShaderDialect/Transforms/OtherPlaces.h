// The second place that a finding names: the other access of a race, or the
// declaration of a variable.
//
// A check has a list of such places, and picks one at run time. The list
// travels in its location. The choice, and the invocation that was there, are
// its last values.

#ifndef SHADERDIALECT_TRANSFORMS_OTHERPLACES_H
#define SHADERDIALECT_TRANSFORMS_OTHERPLACES_H

#include "mlir/IR/Builders.h"

namespace mlir::shader {

class OtherPlaces {
public:
  struct Place {
    /// A line of the report, which the place's frames follow.
    StringRef label;
    Location loc;
    /// The name of the outermost frame.
    StringRef function;
  };

  /// What `attach` has left in a location.
  struct Attached {
    /// Equal for checks that share their list.
    Attribute identity;
    uint32_t count;
    /// How many of the check's last values are the choice and the invocation.
    uint32_t valueCount;
    /// The location that the check had before.
    Location own;

    SmallVector<Place> getPlaces() const;
  };

  explicit OtherPlaces(MLIRContext *context) : builder(context) {}

  /// Both return the place's number. A null `op` gives a label without frames.
  uint32_t add(const Twine &label, Location loc, StringRef function);
  uint32_t add(const Twine &label, Operation *op);

  /// `check` is a shader.assert, expect or abort. `which` is an i32, or null
  /// for place 0. `invocation` is a vector<3xi32>, or null.
  void attach(Operation *check, Value which = {}, Value invocation = {});

  static std::optional<Attached> find(Location loc);

private:
  Builder builder;
  SmallVector<Attribute> places;
  /// `places` as it was at the last `attach`.
  ArrayAttr list;
};

} // namespace mlir::shader

#endif // SHADERDIALECT_TRANSFORMS_OTHERPLACES_H
