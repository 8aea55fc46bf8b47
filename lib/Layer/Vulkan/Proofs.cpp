#include "Vulkan/CommandBuffer.h"

namespace shaderdialect::layer {

using Source = proof::Input::Source;

void Proofs::bind(Call &call, std::shared_ptr<Twin> chosen) {
  twin = std::move(chosen);
  bound = twin ? twin->original.handle : VK_NULL_HANDLE;
  if (call.device.hasUnknownActions)
    choose(call, nullptr);
}

void Proofs::execute(const Proofs &secondary) {
  twin = nullptr;

  for (Dispatch dispatch : secondary.dispatches) {
    dispatch.end += premises.size();
    dispatches.push_back(std::move(dispatch));
  }
  premises.insert(premises.end(), secondary.premises.begin(),
                  secondary.premises.end());
}

/// Adds the premises too, whether or not it succeeds.
bool Proofs::prove(Call &call, const uint32_t *workgroups) {
  const std::vector<BoundSet> &sets =
      call.state.bound[static_cast<size_t>(Action::Dispatch)].descriptorSets;
  const Layout &layout = twin->layout;
  inputs.clear();
  std::shared_lock lock(call.device.resources.mutex);
  for (const proof::Input &input : twin->shader->plan.inputs) {
    uint32_t &word = inputs.emplace_back();
    if (input.source == Source::Workgroups) {
      word = workgroups[input.index];
    } else if (input.source == Source::Pushed) {
      std::optional<uint32_t> pushed =
          call.state.pushed.read(*layout.push, input.index);
      if (!pushed)
        return false;
      word = *pushed;
    } else if (input.source == Source::Descriptor) {
      if (input.set >= std::min(sets.size(), layout.sets.size()))
        return false;
      const BoundSet &own = sets[input.set];
      const SetLayout *wanted = layout.sets[input.set].get();
      if (!own.set || !wanted || own.set->layout->shape != wanted->shape ||
          input.index >= wanted->bindings.size())
        return false;
      word = own.set->getBoundState(input.index, own.offsets);
      if (!own.set->isPushed)
        premises.push_back({own.set, &input,
                            own.offsets.empty()
                                ? word
                                : own.set->getBoundState(input.index, {})});
    }
  }
  lock.unlock();
  return twin->verdicts.proves(inputs);
}

void Proofs::choose(Call &call, const uint32_t *workgroups) {
  if (!twin)
    return;
  Device &device = call.device;
  size_t earlier = premises.size();
  bool isProven = workgroups && !device.hasUnknownActions &&
                  !device.changesDescriptorsLate && prove(call, workgroups);

  if (isProven) {
    const RecordingState::Level &level = call.state.levels.back();
    uint32_t number = level.counts[static_cast<size_t>(Action::Dispatch)] + 1;
    dispatches.push_back({twin->shader,
                          twin->name,
                          {Action::Dispatch, number, level.scope},
                          premises.size()});
  } else {
    premises.resize(earlier);
  }
  const Twin::Version &wanted =
      isProven ? twin->original : twin->getInstrumented();
  if (std::exchange(bound, wanted.handle) == wanted.handle)
    return;
  device.next.CmdBindPipeline(call.handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                              bound);
  call.bind(Action::Dispatch, 0, wanted.program);
}

void Proofs::review(Device &device) const {
  std::vector<std::pair<const Dispatch *, const proof::Input *>> destroyed;
  bool hasChanged = false;
  if (!premises.empty()) {
    std::shared_lock lock(device.resources.mutex);
    size_t next = 0;
    for (const Dispatch &dispatch : dispatches) {
      for (; next < dispatch.end; ++next) {
        const Premise &premise = premises[next];
        uint32_t state = premise.set->getBoundState(premise.input->index, {});
        if (state == premise.state)
          continue;
        hasChanged = true;
        if (state == report::kDestroyed && !premise.input->message.empty())
          destroyed.emplace_back(&dispatch, premise.input);
      }
    }
  }
  if (!hasChanged)
    return;
  device.changesDescriptorsLate = true;
  device.instance.session.fallShort("some dispatches ran without checks: they "
                                    "were proven safe when they were "
                                    "recorded, but their descriptors changed "
                                    "afterwards, which Vulkan forbids; "
                                    "--no-proofs checks them");
  for (auto [dispatch, input] : destroyed)
    device.tracker.addDestroyed(*dispatch->shader, *input, dispatch->position,
                                dispatch->pipeline->get());
}

} // namespace shaderdialect::layer
