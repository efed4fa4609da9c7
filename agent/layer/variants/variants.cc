#include "agent/layer/variants/variants.h"

#include "agent/layer/variants/change_runner.h"
#include "agent/layer/variants/recipe_writer.h"

namespace shaderlog::agent {
namespace {

// The device's part.
struct Variants {
  Variants(Device& device, const AgentOptions& options)
      : plan({options.probes, Filter::Parse(options.filter), options.probes.RewriteShaders()}),
        recipes(device, plan),
        builder(device, "shaderlog-build"),
        substituter(device, plan, builder),
        changes(device, plan, builder, substituter) {}

  CurrentPlan plan;
  RecipeWriter recipes;
  TaskThread builder;
  Substituter substituter;
  ChangeRunner changes;
  PFN_vkQueuePresentKHR present = nullptr;  // The core's hook.
};

// A program must be ready for this result at any present, which still takes place. Most then make their
// swapchain again, and record their commands again.
VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR* info) {
  auto& variants = Device::Of(queue).part<Variants>();
  const VkResult result = variants.present(queue, info);
  if (result < 0 || !variants.changes.TakeSwapchainRequest()) return result;
  if (info->pResults != nullptr) std::fill_n(info->pResults, info->swapchainCount, VK_ERROR_OUT_OF_DATE_KHR);
  return VK_ERROR_OUT_OF_DATE_KHR;
}

}  // namespace

void InstallVariants(Device& device, const AgentOptions& options) {
  Variants& variants = device.AddPart<Variants>(device, options);
  device.AddObserver<CreationObserver>(variants.recipes);
  device.AddObserver<PipelineObserver>(variants.recipes);
  device.AddObserver<BindingObserver>(variants.substituter);
  device.AddObserver<SubmitObserver>(variants.changes);
  variants.present =
      reinterpret_cast<PFN_vkQueuePresentKHR>(device.ReplaceHook(SHADERLOG_HOOK(QueuePresentKHR)));

  ChangeReceiver& receiver = device.capture().changes();
  // A compile must not outlast the device, nor run into the driver's exit handlers.
  device.capture().BeforeEnd([&] {
    receiver.SetHandler([](const FilterChange&) { Fail("its capture has ended"); });
    variants.builder.Stop();
  });
  receiver.SetHandler([&](FilterChange request) { variants.changes.Take(std::move(request)); });
}

}  // namespace shaderlog::agent
