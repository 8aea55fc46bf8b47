#include "ShaderDialect-c/Tables.h"
#include "ShaderDialect/Report/TableWriter.h"
#include "Wrap.h"

using namespace shaderdialect;

struct SdTables {
  report::TableWriter writer;
  std::vector<uint32_t> words;
};

static uint32_t unwrap(const SdDescriptor &descriptor) {
  if (descriptor.state == SdDescriptorNeverWritten)
    return report::kNeverWritten;
  if (descriptor.state == SdDescriptorDestroyed)
    return report::kDestroyed;
  if (descriptor.state == SdDescriptorNull)
    return report::kNullDescriptor;
  return descriptor.range == 0 ? report::kUsable
                               : report::getRangeState(descriptor.range);
}

SdTables *sdTablesCreate() { return new SdTables; }
void sdTablesDestroy(SdTables *tables) { delete tables; }

void sdTablesAddBuffer(SdTables *tables, uint64_t address, uint64_t size,
                       const char *name) {
  tables->writer.addBuffer(address, size, name ? name : "");
}

bool sdTablesSetDescriptors(SdTables *tables, uint32_t set, uint32_t binding,
                            const SdDescriptor *elements, size_t count) {
  std::vector<uint32_t> states(count);
  for (size_t i = 0; i < count; ++i)
    states[i] = unwrap(elements[i]);
  return static_cast<bool>(
      tables->writer.setDescriptors(set, binding, std::move(states)));
}

void sdTablesSetShadow(SdTables *tables, uint64_t bytes, uint32_t stamp) {
  constexpr uint64_t kLeastBytes = uint64_t{64} << 10;
  tables->writer.setShadow(
      bytes < kLeastBytes ? 0 : report::getShadowWords(bytes), stamp);
}

const uint32_t *sdTablesGetWords(SdTables *tables, size_t *count) {
  tables->words = tables->writer.write();
  *count = tables->words.size();
  return tables->words.data();
}

SdReport *sdTablesNameBuffers(const SdTables *tables, const SdReport *report) {
  Result<report::Report> named = unwrap(*report);
  if (named)
    tables->writer.nameBuffers(*named);
  return wrap(std::move(named));
}
