// Typed access to the bytes of a block, by its reflected layout.

#ifndef SHADERDIALECT_TOOLS_SHADER_RUN_PLACE_H
#define SHADERDIALECT_TOOLS_SHADER_RUN_PLACE_H

#include "Array.h"
#include "ShaderDialect/Reflection/Reflection.h"

#include <functional>

namespace shaderdialect::run {

/// The buffers whose addresses stand in a block, by the byte at which each
/// does. Until the buffer exists, those eight bytes hold only the offset.
using Links = std::map<uint64_t, std::string>;

/// "&NAME+16" for an address in a known buffer, and otherwise nothing.
using AddressNamer = std::function<std::string(uint64_t)>;

/// A value at some offset in a block. A runtime array in it is as long as the
/// block's bytes allow.
class Place {
public:
  Place(const std::vector<reflection::Type> &types, reflection::TypeIndex index)
      : types(&types), index(index) {}

  const reflection::Type &type() const { return (*types)[index]; }

  /// A member, element, column or component.
  Place part(uint64_t partIndex) const;

  /// Follows a path such as `lights[2].color`, passing through unnamed members.
  std::optional<Place> find(std::string_view path, uint64_t blockBytes) const;

  /// What the values given for a whole block fill: its runtime array if it ends
  /// in one, or else its only member, or else all of it.
  Place data() const;

  /// Stores the values that `text` gives: a list, a generator or a file. If
  /// `mayResize`, a runtime array takes their length. Returns their shape.
  /// Given `links`, a list may hold addresses.
  Result<Shape> assign(std::string_view text, std::string &block,
                       bool mayResize, Links *links = nullptr) const;

  /// The scalars of one element of a runtime array.
  uint64_t scalarsPerElement() const { return part(0).scalarCount(0); }
  uint64_t partCount(uint64_t blockBytes) const;
  uint64_t scalarCount(uint64_t blockBytes) const;

  /// Fails unless all the scalars have one type.
  Result<Array> gather(std::string_view block) const;

  std::string format(std::string_view block,
                     const AddressNamer &nameAddress) const;

private:
  using Visitor = std::function<bool(uint64_t offset, ValueType type)>;

  /// Visits each scalar in order, until `visit` returns false.
  bool forEachScalar(uint64_t blockBytes, const Visitor &visit) const;
  Status resize(uint64_t scalars, std::string &block, bool mayResize) const;
  Result<Shape> assignFile(const std::string &path, std::string &block,
                           bool mayResize) const;
  Result<Shape> assignList(std::string_view text, std::string &block,
                           bool mayResize, Links *links) const;
  Result<Shape> generate(const std::vector<std::string_view> &words,
                         std::string &block, bool mayResize) const;

  const std::vector<reflection::Type> *types;
  reflection::TypeIndex index;
  reflection::MatrixLayout matrix;
  uint64_t offset = 0;
};

/// The file that a value names, as `@PATH`, `PATH.npy`, `PATH.bin` or
/// `PATH.png`.
std::optional<std::string> asPath(std::string_view value);

/// Nested lists, as NumPy prints them.
std::string formatArray(const Array &array,
                        const AddressNamer &nameAddress = {});

} // namespace shaderdialect::run

#endif // SHADERDIALECT_TOOLS_SHADER_RUN_PLACE_H
