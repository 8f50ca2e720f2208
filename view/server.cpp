#include "view/server.hpp"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/random.h>

#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

constexpr int most_header_bytes = 16384;
constexpr int most_body_bytes = 4096;
constexpr int idle_seconds = 10;
constexpr double requests_per_second = 300;
constexpr const char* plain_type = "text/plain; charset=utf-8";

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

[[noreturn]] void fail_to_serve(const std::string& what) {
  throw SystemError(fmt::format("the view cannot {}: {}", what, std::generic_category().message(errno)));
}

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes)) fail_to_serve("make a token");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

// It takes as long wherever they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < std::min(given.size(), secret.size()); ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

// With any port, since a tunnel may have another at its far end. A name that only resolves to us is refused.
bool is_local_host(std::string_view host) {
  if (const std::size_t colon = host.find_last_not_of("0123456789"); colon != host.npos && host[colon] == ':')
    host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace

class LocalServer::State {
 public:
  explicit State(int wanted_port) {
    if (wanted_port < 0 || wanted_port > UINT16_MAX)
      throw InputError(fmt::format("the view's port must be from 0 to {}, not {}", UINT16_MAX, wanted_port));
    if (!base_ || !http_) throw std::bad_alloc();
    listen(wanted_port);
    evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http_.get(), most_header_bytes);
    evhttp_set_max_body_size(http_.get(), most_body_bytes);
    evhttp_set_timeout(http_.get(), idle_seconds);
    // A client that sends without reading must not fill our memory.
    evhttp_set_bevcb(
        http_.get(),
        [](event_base* base, void* /*unused*/) {
          bufferevent* const connection = bufferevent_socket_new(base, -1, 0);
          if (connection != nullptr)
            bufferevent_setwatermark(connection, EV_READ, 0, 2 * (most_header_bytes + most_body_bytes));
          return connection;
        },
        nullptr);
    evhttp_set_gencb(
        http_.get(), [](evhttp_request* request, void* self) { static_cast<State*>(self)->serve(request); }, this);
  }

  void start(Handler handler) {
    handler_ = std::move(handler);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      sigset_t pipe;  // which a write to a closed page raises
      sigemptyset(&pipe);
      sigaddset(&pipe, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
      for (const timeval turn{0, 50'000}; !stop.stop_requested(); event_base_dispatch(base_.get()))
        event_base_loopexit(base_.get(), &turn);
    });
  }

  const std::string token = random_token();
  int port = 0;

 private:
  void listen(int wanted_port) {
    sockaddr_in address{AF_INET, htons(wanted_port), {htonl(INADDR_LOOPBACK)}, {}};
    auto* const any_address = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    evconnlistener* const listener = evconnlistener_new_bind(
        base_.get(), nullptr, nullptr, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, -1,
        any_address, size);
    if (listener == nullptr) fail_to_serve(fmt::format("listen on port {}", wanted_port));
    if (evhttp_bind_listener(http_.get(), listener) == nullptr) throw std::bad_alloc();
    // With no file descriptor left it would print, and try again at once.
    evconnlistener_set_error_cb(
        listener, [](evconnlistener*, void*) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); });
    const int on = 1;
    setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    getsockname(evconnlistener_get_fd(listener), any_address, &size);
    port = ntohs(address.sin_port);
  }

  static HttpRequest read_request(evhttp_request* request) {
    const evhttp_uri* const uri = evhttp_request_get_evhttp_uri(request);
    const char* const path = evhttp_uri_get_path(uri);
    evbuffer* const body = evhttp_request_get_input_buffer(request);
    HttpRequest own{evhttp_request_get_command(request) == EVHTTP_REQ_POST,
                    path != nullptr ? path : "",
                    {},
                    std::string(evbuffer_get_length(body), ' ')};
    evbuffer_copyout(body, own.body.data(), own.body.size());
    evkeyvalq pairs{};
    if (const char* const query = evhttp_uri_get_query(uri);
        query == nullptr || evhttp_parse_query_str(query, &pairs) != 0)
      return own;
    for (const evkeyval* pair = pairs.tqh_first; pair != nullptr; pair = pair->next.tqe_next)
      own.query[pair->key] = pair->value;
    evhttp_clear_headers(&pairs);
    return own;
  }

  // A bucket that holds a second's worth.
  bool is_within_rate() {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> passed = now - std::exchange(last_request_, now);
    allowance_ = std::min(allowance_ + requests_per_second * passed.count(), requests_per_second);
    return allowance_ >= 1 && (allowance_ -= 1) >= 0;
  }

  // Requests that are refused do not count against the rate, so that nobody without the token can use that up.
  HttpAnswer answer(evhttp_request* request) {
    const char* const host = evhttp_find_header(evhttp_request_get_input_headers(request), "Host");
    const char* const origin = evhttp_find_header(evhttp_request_get_input_headers(request), "Origin");
    if (host == nullptr || !is_local_host(host) || (origin != nullptr && origin != fmt::format("http://{}", host)))
      return {403, plain_type, "This view answers only its own page, at 127.0.0.1 or localhost."};
    HttpRequest own = read_request(request);
    if (!is_same_secret(own.query["token"], token))
      return {403, plain_type, "Use the whole address that was printed, with its token."};
    if (!is_within_rate()) return {429, plain_type, "Too many requests."};
    return handler_(own);
  }

  void serve(evhttp_request* request) {
    HttpAnswer reply;
    try {
      reply = answer(request);
    } catch (const std::exception& error) {
      reply = {dynamic_cast<const InputError*>(&error) != nullptr ? 400 : 500, plain_type, error.what()};
    }
    for (const auto& [name, value] : {std::pair{"Content-Type", reply.type},
                                      {"Cache-Control", "no-store"},
                                      {"Content-Security-Policy", "frame-ancestors 'none'"},
                                      {"Referrer-Policy", "same-origin"},
                                      {"X-Content-Type-Options", "nosniff"}})
      evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
    evbuffer_add(evhttp_request_get_output_buffer(request), reply.body.data(), reply.body.size());
    evhttp_send_reply(request, reply.status, nullptr, nullptr);
  }

  Owned<event_base> base_{event_base_new(), event_base_free};
  Owned<evhttp> http_{base_ ? evhttp_new(base_.get()) : nullptr, evhttp_free};
  Handler handler_;
  double allowance_ = requests_per_second;
  std::chrono::steady_clock::time_point last_request_;
  std::jthread thread_;  // last, so that it ends first
};

LocalServer::LocalServer(int port) : state_(std::make_unique<State>(port)) {}
LocalServer::~LocalServer() = default;

void LocalServer::start(Handler handler) { state_->start(std::move(handler)); }

std::string LocalServer::address() const {
  return fmt::format("http://127.0.0.1:{}/?token={}", state_->port, state_->token);
}

int LocalServer::port() const { return state_->port; }

}  // namespace tetfem::detail
