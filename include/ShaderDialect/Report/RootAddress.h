// The two words by which a host gives a shader its root.

#ifndef SHADERDIALECT_REPORT_ROOTADDRESS_H
#define SHADERDIALECT_REPORT_ROOTADDRESS_H

#include <cstdint>

namespace shaderdialect::report {

/// A root is aligned to a word. The shader takes these bits out of its address,
/// and adds them to its command word. So four commands can share a root.
constexpr uint32_t kCommandMask = 3;

} // namespace shaderdialect::report

#endif // SHADERDIALECT_REPORT_ROOTADDRESS_H
