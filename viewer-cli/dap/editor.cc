#include "viewer-cli/dap/editor.h"

#include <cerrno>
#include <utility>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli::dap {
namespace {

Json ResponseTo(const Request& request, bool success) {
  return {
      {"type", "response"}, {"request_seq", request.seq}, {"command", request.command}, {"success", success}};
}

}  // namespace

void Editor::Initialize(const Arguments& arguments) {
  if (arguments.Text("pathFormat", "path") != "path") Fail("'pathFormat' must be 'path'");
  first_line_ = arguments.Flag("linesStartAt1", true) ? 1 : 0;
  first_column_ = arguments.Flag("columnsStartAt1", true) ? 1 : 0;
}

void Editor::Respond(const Request& request, Json body) {
  Json response = ResponseTo(request, true);
  if (!body.is_null()) response["body"] = std::move(body);
  Send(std::move(response));
  Flush();
}

void Editor::Refuse(const Request& request, std::string_view reason) {
  Json response = ResponseTo(request, false);
  response["message"] = Printable(reason);
  response["body"]["error"] = {{"id", 1}, {"format", Printable(reason)}};
  Send(std::move(response));
  Flush();
}

void Editor::Notify(std::string_view event, Json body) {
  Json message{{"type", "event"}, {"event", event}};
  if (!body.is_null()) message["body"] = std::move(body);
  events_.push_back(std::move(message));
}

void Editor::Print(std::string_view category, std::string_view text) {
  if (!text.empty()) Notify("output", {{"category", category}, {"output", text}});
}

void Editor::PrintLine(std::string_view text) { Print("console", Printable(text) + '\n'); }

void Editor::Flush() {
  for (Json& event : std::exchange(events_, {})) Send(std::move(event));
}

void Editor::Send(Json message) {
  message["seq"] = ++seq_;
  const std::string content = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  try {
    WriteAll(fd_, fmt::format("Content-Length: {}\r\n\r\n{}", content.size(), content));
  } catch (const SystemError& error) {
    if (error.code() == EPIPE || error.code() == ECONNRESET) throw OutputClosed();
    throw;
  }
}

}  // namespace shaderlog::cli::dap
