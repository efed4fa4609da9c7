// A user of libshaderlog that does what its one argument names, for tests/e2e/test_c_api.py.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <shaderlog.hpp>
#include <thread>
#include <vector>

namespace {

using shaderlog::Agent;
using shaderlog::Buffer;

// Programs that are already compiled rely on these.
static_assert(sizeof(void*) != 8 ||
              (offsetof(shaderlog_buffer, groups) == 32 && offsetof(shaderlog_buffer, name) == 56 &&
               offsetof(shaderlog_buffer, flags) == 72));

// Threads 5 and 6 wrote 50 and 60.
constexpr std::array<uint32_t, 5> kEntries{4, 5, 50, 6, 60};

Buffer Entries() { return {"append:x=%u", kEntries.data(), sizeof kEntries}; }

void Print(shaderlog_status status) {
  std::printf("%d %s\n", status, status == SHADERLOG_OK ? "" : shaderlog_last_error());
}

void Timeline() {
  Agent agent("abacus");
  agent.Message(SHADERLOG_WARN, "100% of tries=3");
  agent.Read(Entries().Groups(2, 2).GroupSize(2));
  agent.Read(Entries());  // Nothing is new.
  agent.EndFrame();
  agent.Read(Entries().Flags(SHADERLOG_WAS_RESET));
  const uint32_t count = 9;
  agent.Read(Buffer("text", "7 hello", 7).Name("words").Cursor(&count).Flags(SHADERLOG_SAME_DISPATCH));
  agent.Message(SHADERLOG_INFO, "done");
}

void Mistakes() {
  shaderlog_agent* agent = nullptr;
  Print(shaderlog_open(nullptr, nullptr));
  shaderlog_open(nullptr, &agent);
  const auto read = [&](const Buffer& buffer) { Print(shaderlog_read(agent, &buffer.fields())); };
  Print(shaderlog_read(nullptr, &Entries().fields()));
  const shaderlog_buffer unsized{};
  Print(shaderlog_read(agent, &unsized));
  Print(shaderlog_message(agent, 6, "text"));
  read({"text", nullptr, 4});
  read(Entries().Flags(4));
  read({"append:%s", kEntries.data(), 4});
  read({"slots", kEntries.data(), 4});
  read({"text", kEntries.data(), 3});
  const uint32_t garbage = 0xDEADBEEF;
  read(Entries().Cursor(&garbage));
  read(Entries());
  shaderlog_close(agent);
  shaderlog_close(nullptr);
  try {
    Agent().Read({"", nullptr, 0});
  } catch (const shaderlog::AgentError& error) {
    std::printf("%d %s\n", error.status(), error.what());
  }
}

void Threads() {
  Agent agent;
  std::vector<std::jthread> threads;
  for (const char* name : {"a", "b", "c", "d"}) {
    threads.emplace_back([&agent, name] {
      std::vector<uint32_t> words{0};
      for (uint32_t i = 0; i < 100; ++i) {
        words.insert(words.end(), {i, i});
        words[0] += 2;
        agent.Read(Buffer("append:%u", words.data(), words.size() * sizeof(uint32_t)).Name(name));
        agent.Message(SHADERLOG_DEBUG, name);
        agent.EndFrame();
      }
    });
  }
}

void Abandon(const std::function<void()>& end) {
  Agent agent;
  agent.Read(Entries());
  end();
}

void Fork() {
  shaderlog_agent* agent = nullptr;
  shaderlog_open(nullptr, &agent);
  if (fork() == 0) {
    Print(shaderlog_end_frame(agent));
    shaderlog_close(agent);
    std::exit(0);
  }
  wait(nullptr);
  shaderlog_read(agent, &Entries().fields());
  shaderlog_close(agent);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, std::function<void()>> scenes{
      {"timeline", Timeline},
      {"mistakes", Mistakes},
      {"threads", Threads},
      {"fork", Fork},
      {"exit", [] { Abandon([] { std::exit(0); }); }},
      {"kill", [] { Abandon([] { std::raise(SIGKILL); }); }}};
  scenes.at(argc == 2 ? argv[1] : "")();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
