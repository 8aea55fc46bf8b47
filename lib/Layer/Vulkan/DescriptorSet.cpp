#include "Vulkan/DescriptorSet.h"
#include "ShaderDialect/Report/SiteTable.h"

#include <algorithm>
#include <utility>

namespace shaderdialect::layer {

constexpr uint32_t kPageElements = 256;
/// A copy of a table leaves out the states of a longer array.
constexpr uint32_t kMaximumCopiedElements = 1024;

static bool isDynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo &info) {
  const auto *flags = findInChain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext,
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  for (uint32_t index = 0; index < info.bindingCount; ++index) {
    const VkDescriptorSetLayoutBinding &given = info.pBindings[index];
    VkDescriptorType type = given.descriptorType;
    if (given.descriptorCount == 0)
      continue;
    bindings.push_back(
        {given.binding, type, given.descriptorCount,
         flags && index < flags->bindingCount ? flags->pBindingFlags[index] : 0,
         (type == VK_DESCRIPTOR_TYPE_SAMPLER ||
          type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
             given.pImmutableSamplers != nullptr});
    if (isDynamic(type))
      dynamicCount += given.descriptorCount;
  }
  std::sort(
      bindings.begin(), bindings.end(),
      [](const Binding &a, const Binding &b) { return a.number < b.number; });

  if (info.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PER_STAGE_BIT_NV)
    hiddenBy = "has bindings for each stage";
  else if ((info.flags &
            VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) &&
           !(info.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT))
    hiddenBy = "is in a descriptor buffer";
  std::vector<uint32_t> words;
  for (const Binding &binding : bindings)
    words.insert(words.end(),
                 {binding.number, static_cast<uint32_t>(binding.type),
                  binding.count, binding.hasImmutableSamplers});
  shape = report::hashShader(words.data(), words.size());
}

//===----------------------------------------------------------------------===//
// Descriptions
//===----------------------------------------------------------------------===//

namespace {
/// The structure or handle that describes a descriptor.
enum class Form : uint8_t { Image, Buffer, BufferView, Structure, Unknown };
} // namespace

static Form getForm(VkDescriptorType type) {
  switch (type) {
  case VK_DESCRIPTOR_TYPE_SAMPLER:
  case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
  case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
  case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
  case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
    return Form::Image;
  case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
  case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
  case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
  case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
    return Form::Buffer;
  case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
  case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    return Form::BufferView;
  case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
    return Form::Structure;
  default:
    return Form::Unknown;
  }
}

Update::Update(const VkWriteDescriptorSet &write)
    : binding(write.dstBinding), element(write.dstArrayElement),
      count(write.descriptorCount), type(write.descriptorType) {
  auto take = [&](const auto *array) {
    data = array;
    stride = sizeof(*array); // NOLINT(bugprone-sizeof-expression): a handle.
  };
  Form form = getForm(type);
  if (form == Form::Image)
    take(write.pImageInfo);
  else if (form == Form::Buffer)
    take(write.pBufferInfo);
  else if (form == Form::BufferView)
    take(write.pTexelBufferView);
  else if (
      const auto *structures = findInChain<
          VkWriteDescriptorSetAccelerationStructureKHR>(
          write.pNext,
          VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR))
    take(structures->pAccelerationStructures);
}

Update::Update(const VkDescriptorUpdateTemplateEntry &entry, const void *data)
    : binding(entry.dstBinding), element(entry.dstArrayElement),
      count(entry.descriptorCount), type(entry.descriptorType),
      data(static_cast<const char *>(data) + entry.offset),
      stride(entry.stride) {}

/// Whatever the layer does not know is usable.
DescriptorSet::Contents DescriptorSet::read(const Update &update,
                                            uint32_t index, bool takesSampler,
                                            Resources &resources,
                                            bool allowsNull) {
  Contents contents;
  contents.state = report::kUsable;
  if (!update.data)
    return contents;
  // A template's data need not be aligned.
  auto as = [&](auto value) {
    std::memcpy(&value,
                static_cast<const char *>(update.data) + index * update.stride,
                sizeof(decltype(value)));
    return value;
  };
  auto find = [&](ResourceKey key) {
    if (key.handle == 0)
      contents.state =
          allowsNull ? report::kNullDescriptor : report::kNeverWritten;
    Resource *resource = resources.find(key);
    return resource && resource->hasEnded ? Part{nullptr, true}
                                          : Part{resource, false};
  };
  switch (getForm(update.type)) {
  case Form::Image: {
    VkDescriptorImageInfo info = as(VkDescriptorImageInfo());
    bool isSampler = update.type == VK_DESCRIPTOR_TYPE_SAMPLER;
    if (!isSampler)
      contents.main = find({VK_OBJECT_TYPE_IMAGE_VIEW, info.imageView});
    if (takesSampler && info.sampler &&
        (isSampler || update.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER))
      contents.sampler = find({VK_OBJECT_TYPE_SAMPLER, info.sampler});
    break;
  }
  case Form::Buffer: {
    VkDescriptorBufferInfo info = as(VkDescriptorBufferInfo());
    contents.main = find({VK_OBJECT_TYPE_BUFFER, info.buffer});
    if (const Resource *buffer = contents.main.resource) {
      contents.available = buffer->size - std::min(buffer->size, info.offset);
      contents.state =
          report::getRangeState(std::min(info.range, contents.available));
    }
    break;
  }
  case Form::BufferView:
    contents.main = find({VK_OBJECT_TYPE_BUFFER_VIEW, as(VkBufferView())});
    break;
  case Form::Structure:
    contents.main = find({VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR,
                          as(VkAccelerationStructureKHR())});
    break;
  case Form::Unknown:
    break;
  }
  return contents;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

DescriptorSet::DescriptorSet(std::shared_ptr<const SetLayout> given,
                             uint32_t variableCount, bool isPushed)
    : layout(std::move(given)), isPushed(isPushed) {
  slots.reserve(layout->bindings.size());
  for (const SetLayout::Binding &binding : layout->bindings) {
    Slot &slot = slots.emplace_back();
    slot.first = elementCount;
    slot.count =
        binding.flags & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT
            ? std::min(variableCount, binding.count)
            : binding.count;
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
      slot.fixedState = report::getRangeState(std::exchange(slot.count, 1));
    else if (binding.type == VK_DESCRIPTOR_TYPE_SAMPLER &&
             binding.hasImmutableSamplers)
      slot.fixedState = report::kUsable;
    slot.fallback = slot.fixedState && slot.count != 0;
    elementCount += slot.count;
  }
  pages.resize((elementCount + kPageElements - 1) / kPageElements);
}

/// Visits consecutive descriptors, which go on in the next binding at the end
/// of one. `visit` takes the slot, the element and the number so far.
template <typename Visit>
void DescriptorSet::walk(uint32_t binding, uint32_t element, uint32_t count,
                         Visit visit) const {
  const std::vector<SetLayout::Binding> &bindings = layout->bindings;
  uint32_t slot = std::partition_point(bindings.begin(), bindings.end(),
                                       [&](const SetLayout::Binding &other) {
                                         return other.number < binding;
                                       }) -
                  bindings.begin();
  for (uint32_t done = 0; done < count && slot < slots.size();) {
    // Its counts are of bytes, and it is followed only by its like.
    if (bindings[slot].type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
      return;
    if (element < slots[slot].count)
      visit(slot, element++, done++);
    else
      element -= slots[slot++].count;
  }
}

DescriptorSet::Contents DescriptorSet::getContents(uint32_t slot,
                                                   uint32_t element) const {
  uint32_t index = slots[slot].first + element;
  Contents contents;
  if (std::optional<uint32_t> fixed = slots[slot].fixedState)
    contents.state = *fixed;
  else if (const auto &page = pages[index / kPageElements]; !page.empty())
    return page[index % kPageElements];
  return contents;
}

uint32_t DescriptorSet::getState(uint32_t slot, uint32_t element) const {
  Contents contents = getContents(slot, element);
  return contents.main.hasEnded || contents.sampler.hasEnded
             ? report::kDestroyed
             : contents.state;
}

/// The state under a dynamic offset.
uint32_t DescriptorSet::getState(uint32_t slot, uint32_t element,
                                 uint32_t offset) const {
  uint32_t state = getState(slot, element);
  if (state < report::kEmptyRange)
    return state;
  VkDeviceSize available = getContents(slot, element).available;
  available -= std::min<VkDeviceSize>(available, offset);
  return report::getRangeState(
      std::min<VkDeviceSize>(state - report::kEmptyRange, available));
}

uint32_t
DescriptorSet::getBoundState(uint32_t slot,
                             const std::vector<uint32_t> &offsets) const {
  if (slots[slot].count == 0)
    return report::kNeverWritten;
  if (offsets.empty() || !isDynamic(layout->bindings[slot].type))
    return getState(slot, 0);
  size_t index = 0;
  for (uint32_t earlier = 0; earlier < slot; ++earlier)
    index +=
        isDynamic(layout->bindings[earlier].type) ? slots[earlier].count : 0;
  return getState(slot, 0, offsets[index]);
}

void DescriptorSet::store(uint32_t slot, uint32_t element, Contents contents) {
  if (slots[slot].fixedState || isReleased)
    return;
  if (layout->bindings[slot].hasImmutableSamplers)
    contents.sampler = {};
  // A resource that ends makes the command buffer that pushed it invalid.
  if (isPushed)
    contents.main.resource = contents.sampler.resource = nullptr;
  uint32_t before = getState(slot, element);
  uint32_t index = slots[slot].first + element;
  std::vector<Element> &page = pages[index / kPageElements];
  if (page.empty())
    page.resize(std::min(kPageElements,
                         elementCount - index / kPageElements * kPageElements));
  Element &stored = page[index % kPageElements];
  auto move = [&](std::list<Holder>::iterator &holder, Resource *from,
                  Resource *to) {
    if (from && to)
      to->holders.splice(to->holders.end(), from->holders, holder);
    else if (from)
      from->holders.erase(holder);
    else if (to)
      holder = to->holders.insert(to->holders.end(), {this, slot, element});
  };
  move(stored.mainHolder, stored.main.resource, contents.main.resource);
  move(stored.samplerHolder, stored.sampler.resource,
       contents.sampler.resource);
  static_cast<Contents &>(stored) = contents;
  noteChange(slot, element, before);
}

void DescriptorSet::write(const Update &update, Resources &resources,
                          bool allowsNull) {
  walk(update.binding, update.element, update.count,
       [&](uint32_t slot, uint32_t element, uint32_t index) {
         // A write to immutable samplers may point at anything.
         if (!slots[slot].fixedState)
           store(slot, element,
                 read(update, index,
                      !layout->bindings[slot].hasImmutableSamplers, resources,
                      allowsNull));
       });
}

void DescriptorSet::copy(const DescriptorSet &source,
                         const VkCopyDescriptorSet &info) {
  std::vector<Contents> copied;
  source.walk(info.srcBinding, info.srcArrayElement, info.descriptorCount,
              [&](uint32_t slot, uint32_t element, uint32_t) {
                copied.push_back(source.getContents(slot, element));
              });
  walk(info.dstBinding, info.dstArrayElement, copied.size(),
       [&](uint32_t slot, uint32_t element, uint32_t index) {
         store(slot, element, copied[index]);
       });
}

void DescriptorSet::lose(Holder holder, const Resource &resource) {
  Contents contents = getContents(holder.slot, holder.element);
  for (Part *part : {&contents.main, &contents.sampler})
    if (part->resource == &resource)
      *part = {nullptr, true};
  store(holder.slot, holder.element, contents);
}

void DescriptorSet::release(BlockPool &pool) {
  for (std::vector<Element> &page : pages) {
    for (const Element &element : std::exchange(page, {})) {
      if (element.main.resource)
        element.main.resource->holders.erase(element.mainHolder);
      if (element.sampler.resource)
        element.sampler.resource->holders.erase(element.samplerHolder);
    }
  }
  pool.giveBack(std::exchange(table, {}));
  isReleased = true;
}

//===----------------------------------------------------------------------===//
// Tables
//===----------------------------------------------------------------------===//

static bool isUsable(uint32_t state) {
  return state != report::kNeverWritten && state != report::kDestroyed;
}

void DescriptorSet::noteChange(uint32_t index, uint32_t element,
                               uint32_t before) {
  uint32_t state = getState(index, element);
  if (state == before)
    return;
  Slot &slot = slots[index];
  slot.usableCount += isUsable(state) - isUsable(before);
  if (slot.usableCount == 0)
    slot.fallback = 0;
  else if (slot.fallback == 0)
    slot.fallback = element + 1;
  while (slot.fallback != 0 && !isUsable(getState(index, slot.fallback - 1)))
    slot.fallback = slot.fallback % slot.count + 1;
  if (!table)
    return;
  uint32_t *header = table.words + size_t{index} * report::kSlotSize;
  header[report::kSlotFallback] = slot.fallback;
  if (element == 0)
    header[report::kSlotState] = state;
  table.words[slots.size() * report::kSlotSize + slot.first + element] = state;
}

/// A copy would miss the later writes that these flags allow.
bool DescriptorSet::isLeftOutOfCopies(uint32_t slot) const {
  return slots[slot].count > kMaximumCopiedElements ||
         layout->bindings[slot].flags &
             (VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
              VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT);
}

uint32_t DescriptorSet::countWords(bool isCopy) const {
  uint32_t count = slots.size() * report::kSlotSize;
  for (uint32_t slot = 0; slot < slots.size(); ++slot)
    if (!isCopy || !isLeftOutOfCopies(slot))
      count += slots[slot].count;
  return count;
}

void DescriptorSet::fill(Block block, const uint32_t *offsets,
                         bool isCopy) const {
  uint32_t next = slots.size() * report::kSlotSize;
  for (uint32_t index = 0; index < slots.size(); ++index) {
    const Slot &slot = slots[index];
    bool hasOffsets = offsets && isDynamic(layout->bindings[index].type);
    std::array<uint32_t, report::kSlotSize> header{};
    header[report::kSlotCount] = slot.count + 1;
    if (!isCopy || !isLeftOutOfCopies(index)) {
      header[report::kSlotState] = report::kNeverWritten;
      header[report::kSlotElements] = next;
      header[report::kSlotFallback] = slot.fallback;
      for (uint32_t element = 0; element < slot.count; ++element) {
        uint32_t state = hasOffsets ? getState(index, element, offsets[element])
                                    : getState(index, element);
        block.words[next++] = state;
        if (element == 0)
          header[report::kSlotState] = state;
      }
    }
    std::copy(header.begin(), header.end(),
              block.words + size_t{index} * report::kSlotSize);
    if (hasOffsets)
      offsets += slot.count;
  }
}

Block DescriptorSet::makeTable(BlockPool &pool) {
  if (table || isReleased)
    return table;
  table = pool.borrow(countWords(/*isCopy=*/false));
  if (table)
    fill(table, nullptr, /*isCopy=*/false);
  return table;
}

Block DescriptorSet::copyTable(Recording &recording,
                               const uint32_t *offsets) const {
  Block block = recording.takeWords(countWords(/*isCopy=*/true));
  if (block)
    fill(block, offsets, /*isCopy=*/true);
  return block;
}

bool DescriptorSet::isShortenedBy(const uint32_t *offsets) const {
  for (uint32_t slot = 0; slot < slots.size(); ++slot)
    if (isDynamic(layout->bindings[slot].type))
      for (uint32_t element = 0; element < slots[slot].count; ++element)
        if (getState(slot, element, *offsets++) != getState(slot, element))
          return true;
  return false;
}

} // namespace shaderdialect::layer
