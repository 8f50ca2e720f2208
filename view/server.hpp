#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace tetfem::detail {

struct HttpRequest {
  bool is_post = false;
  std::string path;
  std::map<std::string, std::string> query;
  std::string body;
};

struct HttpAnswer {
  int status = 200;
  const char* type = "application/json";
  std::string body{};
};

/// Answers on 127.0.0.1 alone, on a thread of its own, and never waits for a client. Only a request that has the token
/// and comes from the server's own page reaches the handler. An `InputError` of that becomes the status 400.
class LocalServer {
 public:
  using Handler = std::function<HttpAnswer(const HttpRequest&)>;

  /// Port 0 takes any that is free. Throws `InputError` or `SystemError`. It answers nothing until `start`.
  explicit LocalServer(int port);
  LocalServer(const LocalServer&) = delete;
  LocalServer& operator=(const LocalServer&) = delete;
  ~LocalServer();

  void start(Handler handler);
  /// With the token.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] int port() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tetfem::detail
