#include "agent/layer/dispatch/registry.h"

#include <gtest/gtest.h>

#include "agent/layer/commands/commands.h"
#include "agent/layer/commands/unsupported_commands.h"
#include "agent/layer/dispatch/extensions.h"

namespace shaderlog::agent {
namespace {

// If a newer vk.xml fails this, hook the command, or list it as harmless or its extension as unsupported.
TEST(Registry, EveryCommandThatMayRunShadersOrPushIsAccountedFor) {
  HookTable hooks;
  for (const Hooks& some : {StateCommandHooks(), WorkCommandHooks(), GeneratedCommandHooks()})
    hooks.Add(some);
  int hooked = 0;
  for (const RegisteredCommand& command : RegisteredCommands()) {
    if (!MayRunShadersOrPush(command.name)) continue;
    if (hooks.Find(command.name) != nullptr) {
      ++hooked;
    } else {
      EXPECT_TRUE(IsRegisteredExtension(command.provider) && IsUnsupportedExtension(command.provider))
          << command.name << " of " << command.provider;
    }
  }
  EXPECT_GT(hooked, 30);
}

TEST(Registry, ACommandNewerThanTheBuildIsJudgedByItsName) {
  EXPECT_TRUE(MayRunShadersOrPush("vkCmdDrawFutureEXT"));
  EXPECT_FALSE(MayRunShadersOrPush("vkCmdSetFutureEXT"));
  EXPECT_EQ(CanonicalName("vkCmdDrawFutureEXT"), "vkCmdDrawFutureEXT");
}

TEST(Registry, AnAliasLeadsToItsCommand) {
  EXPECT_EQ(CanonicalName("vkCmdEndRendering2EXT"), "vkCmdEndRendering2KHR");
  EXPECT_EQ(CanonicalName("vkCmdDrawIndirectCountAMD"), "vkCmdDrawIndirectCount");
}

TEST(Registry, HidingWhatIsUnsupportedHidesWhatIsUnknownToo) {
  const std::vector<std::string> hidden{"unsupported"};
  EXPECT_TRUE(IsHiddenExtension("VK_EXT_future", hidden));
  EXPECT_TRUE(IsHiddenExtension(VK_NV_MESH_SHADER_EXTENSION_NAME, hidden));
  EXPECT_FALSE(IsHiddenExtension(VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME, hidden));
}

}  // namespace
}  // namespace shaderlog::agent
