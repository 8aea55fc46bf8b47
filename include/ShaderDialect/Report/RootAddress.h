// The two words by which a host gives a shader its root.

#ifndef SHADERDIALECT_REPORT_ROOTADDRESS_H
#define SHADERDIALECT_REPORT_ROOTADDRESS_H

#include <cstdint>

namespace shaderdialect::report {

/// A root is aligned to a word. The shader takes these bits out of its address,
/// and adds them to its command word. So four commands can share a root.
constexpr uint32_t kCommandMask = 3;

/// A host may spare a shader the search for the pointers in its push constants.
/// This many words then lie just before the root. Word N is the *room* of the
/// pointer at byte 8N: the bytes from there to the end of its live buffer, up
/// to kMostRoom. With a word of zero, each access takes the full check.
constexpr uint32_t kPushedRooms = 32;

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_ROOTADDRESS_H
