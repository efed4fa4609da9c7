#include "tests/workloads/vkplay/player.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "tests/workloads/vkplay/more_bindings.h"

namespace vkplay {
namespace {

// The child calls exit rather than _exit, so that every library's exit handlers run in it.
void ForkAndReap() {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) Fail("the forked child failed");
}

bool HasInputEnded() {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

Player::Player(const Device& device, Queue& queue)
    : device_(device),
      plan_(device.plan()),
      queue_(queue),
      submitter_(device, queue),
      slots_(plan_.in_flight) {
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
  if (plan_.descriptors_in_memory() || plan_.push_address) usage |= kAddressed;
  if (plan_.more) usage |= MoreBindings::kBufferUsage;
  if (plan_.clear) usage |= VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  const VkDeviceSize bytes = plan_.words * sizeof(uint32_t);
  buffers_[0] = Buffer(device, {bytes, usage});
  buffers_[1] = Buffer(device, {.bytes = bytes, .usage = usage, .device_local = plan_.device_local});
  std::iota(buffers_[0].data<uint32_t>(), buffers_[0].data<uint32_t>() + plan_.words, 0);
  if (plan_.first_word != 0) *buffers_[1].data<uint32_t>() = plan_.first_word;

  if (plan_.traces()) scene_.emplace(device, queue);
  if (plan_.present) window_.emplace(device.instance(), device.gpu(), device);
  const std::shared_ptr<const Work> work = MakeWork();
  for (Slot& slot : slots_) {
    Equip(slot, work);
    slot.ticket = submitter_.MakeTicket();
  }
}

void Player::Play() {
  uint32_t frames_to_await = plan_.frames - (plan_.no_last_wait ? 1 : 0);
  uint32_t awaited = 0;
  const Clock::time_point start = Clock::now();
  for (uint32_t frame = 0; frame < plan_.frames; ++frame) {
    if (plan_.fps != 0)
      std::this_thread::sleep_until(start + frame * std::chrono::microseconds(1'000'000) / plan_.fps);
    const Clock::time_point frame_start = Clock::now();
    Submit(frame);
    if (plan_.fork && frame == 0) ForkAndReap();
    if (frame + 1 >= plan_.in_flight && awaited < frames_to_await) Await(awaited++);
    frame_times_.emplace_back(Clock::now() - frame_start);
    if (plan_.wait_for_input) std::getchar();
    if (plan_.until_eof && HasInputEnded()) {
      frames_to_await = frame + 1;
      std::printf("played=%u\n", frames_to_await);
      break;
    }
  }
  while (awaited < frames_to_await) Await(awaited++);
  submitter_.ReleaseAll();
}

uint32_t Player::Checksum() const {
  uint32_t checksum = 2166136261;
  for (const Buffer& buffer : std::span(buffers_).first(plan_.device_local ? 1 : 2)) {
    checksum =
        std::accumulate(buffer.data<uint32_t>(), buffer.data<uint32_t>() + plan_.words, checksum, Fold);
  }
  return checksum;
}

std::shared_ptr<const Work> Player::MakeWork() const {
  return std::make_shared<Work>(device_, buffers_,
                                scene_               ? scene_->address()
                                : plan_.push_address ? buffers_[1].address()
                                                     : 0);
}

void Player::Equip(Slot& slot, std::shared_ptr<const Work> work) const {
  slot.recordings.clear();
  slot.work = std::move(work);
  slot.recordings.emplace_back(device_);
  if (plan_.present && !plan_.pending_twice) slot.recordings.emplace_back(device_);
}

void Player::Submit(uint32_t frame) {
  if (frame == plan_.name_at) {
    device_.Name(VK_OBJECT_TYPE_BUFFER, buffers_[0], plan_.source_name);
    device_.Name(VK_OBJECT_TYPE_BUFFER, buffers_[1], plan_.name);
  }
  if (plan_.clear == Clear::kHost) std::fill_n(buffers_[1].data<uint32_t>(), plan_.words, 0);
  Buffer bystander;
  if (!plan_.bystander.empty()) {
    bystander = Buffer(device_, {1024, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | kAddressed});
    device_.Name(VK_OBJECT_TYPE_BUFFER, bystander, plan_.bystander);
  }
  Slot& slot = SlotOf(frame);
  if (plan_.churn && frame > 0 && frame % plan_.churn_every == 0) Equip(slot, MakeWork());
  if (frame < slots_.size() || !plan_.resubmit) {
    for (Recording& recording : slot.recordings) recording.Record(*slot.work, frame);
  }
  if (plan_.update_after_bind) slot.work->UpdateAfterBind();

  if (plan_.present || plan_.pending_twice) submitter_.Submit(slot.recordings.front().primaries(), nullptr);
  const std::span<const VkCommandBuffer> last = slot.recordings.back().primaries();
  if (!window_) return submitter_.Submit(last, &slot.ticket);

  const Window::Turn turn = window_->Acquire();
  std::vector<VkCommandBuffer> commands(last.begin(), last.end());
  if (turn.prepare) commands.push_back(turn.prepare);
  submitter_.Submit(commands, &slot.ticket, turn.ready);
  submitter_.ReleaseAll();  // A present may not depend on a signal that is yet to come.
  const std::scoped_lock lock(queue_.mutex);
  window_->Present(queue_.handle);
}

void Player::Await(uint32_t frame) {
  submitter_.Await(SlotOf(frame).ticket);
  if (!plan_.mark_waits) return;
  std::printf("waited: frame=%u\n", frame);
  std::fflush(stdout);
}

}  // namespace vkplay
