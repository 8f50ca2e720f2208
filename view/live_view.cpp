// The page asks for `/frame`, and posts to `/command`.

#include "view/live_view.hpp"

#include <charconv>
#include <sstream>

#include "report/page_file.hpp"
#include "tetfem/error.hpp"
#include "view/frames.hpp"
#include "view/server.hpp"
#include "view/session.hpp"

namespace tetfem::detail {
namespace {

std::int64_t number_in_query(const HttpRequest& request, const std::string& key) {
  std::int64_t number = -1;
  if (const auto found = request.query.find(key); found != request.query.end())
    std::from_chars(found->second.data(), found->second.data() + found->second.size(), number);
  return number;
}

Aim aim_of(const Json& command, const HandTools& hand) {
  const std::map<std::string, HandAction> actions{
      {"push", HandAction::push}, {"grasp", HandAction::grasp}, {"cut", HandAction::cut}};
  const auto action = actions.find(command.at("action").get<std::string>());
  if (action == actions.end() || (action->second == HandAction::cut && !hand.blade))
    throw InputError("the hand cannot do that");
  const auto vector = [&](const char* key) { return vec_of(command.at(key).get<Vector>()); };
  const Aim aim{action->second, unit_along(vector("direction")), vector("start"), vector("target")};
  const auto is_near = [&](const Vec& point) { return length_of(point - hand.centre) < 20 * hand.size; };
  if (!(std::abs(length_of(aim.direction) - 1) < 1e-6) || !is_near(aim.start) || !is_near(aim.target))
    throw InputError("the hand is aimed too far from the solid");
  return aim;
}

}  // namespace

struct LiveView::State {
  State(const MeshFile& mesh_file, const Setup& setup, const Options& options, int port)
      : server(std::in_place, port),
        regions(mesh_file.regions),
        live(make_live(mesh_file.mesh, setup, options)),
        frames(live.model, regions),
        session(live, options) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { server.reset(); }

  void make_page(const std::string& title) {
    const MeshReport& mesh = live.model.report();
    warnings.insert(warnings.end(), live.model.warnings().begin(), live.model.warnings().end());
    const auto slider_json = [](const Slider& it) {
      return Json{{"label", it.label}, {"unit", it.unit}, {"low", it.low}, {"high", it.high}};
    };
    Json data{
        {"version", TETFEM_VERSION},
        {"summary",
         {{"mesh", {{"tets", mesh.tets}, {"bounds", {mesh.bounds.low, mesh.bounds.high}}}}, {"warnings", warnings}}},
        {"settings", scene_json(live.model.setup(), regions)},
        {"live",
         {{"ball", live.hand.ball},
          {"why_no_blade", live.why_no_blade},
          {"device", session.device_name()},
          {"sliders", list_json(live.sliders, slider_json)}}},
        {"frames", Json::array()},
        {"rows", Json::array()}};
    data["settings"]["input"] = title;
    data.update(frames.first_shape());
    std::ostringstream text;
    write_page(text, json_text(data));
    page = text.str();
  }

  std::string frame(const HttpRequest& request) {
    const SessionStatus status = session.status(number_in_query(request, "row"));
    const auto row_json = [](const ForceRow& row) {
      return Json{{"serial", row.serial}, {"time", row.time}, {"tool_forces", row.tools}};
    };
    Json json{{"is_paused", status.is_paused},
              {"fault", status.fault},
              {"real_time_factor", status.real_time_factor},
              {"loop_rate", status.frames_per_second},
              {"tool_in_use", status.tool_in_use.value_or(-1)},
              {"sliders", status.sliders},
              {"resets", resets},
              {"rows", list_json(status.rows, row_json)}};
    const std::int64_t known = number_in_query(request, "shape");
    if (const Snapshot* snapshot = session.snapshot()) {
      json["frame"] = frames.of_snapshot(*snapshot, status.given_pressures, known);
    } else {
      if (!paused_frame) paused_frame = frames.of_state(*session.paused_simulation());
      if (paused_frame->at("shape") != known) json["frame"] = *paused_frame;
    }
    return json_text(json);
  }

  void obey(const Json& command) {
    const auto name = command.at("do").get<std::string>();
    if (name == "aim") return session.aim(command.at("stroke").get<std::int64_t>(), aim_of(command, live.hand));
    if (name == "let_go") return session.let_go();
    if (name == "pause") return session.pause();
    if (name == "slide") {
      const auto slider = command.at("slider").get<std::size_t>();
      if (slider >= live.sliders.size()) throw InputError("there is no such slider");
      return session.set_slider(static_cast<int>(slider), command.at("value").get<double>());
    }
    if (name != "resume" && name != "reset") throw InputError("there is no such command");
    paused_frame.reset();
    if (name == "resume") return session.resume();
    session.reset();
    ++resets;
  }

  HttpAnswer answer(const HttpRequest& request) {
    if (!request.is_post && request.path == "/") return {200, "text/html; charset=utf-8", page};
    if (!request.is_post && request.path == "/frame") return {.body = frame(request)};
    if (!request.is_post || request.path != "/command") return {404, "text/plain", "There is no such page."};
    try {
      const Json command = Json::parse(request.body);
      for (const char* key : {"stroke", "slider"}) {
        if (command.contains(key) && !command[key].is_number_integer()) throw InputError("that must be a whole number");
      }
      obey(command);
    } catch (const Json::exception&) {
      throw InputError("the command is malformed");
    }
    return {.body = "{}"};
  }

  std::optional<LocalServer> server;  // first, so that a port in use fails before the model is built
  const std::vector<Group> regions;
  const LiveModel live;
  LiveFrames frames;
  Session session;
  std::vector<std::string> warnings;
  std::string page;
  std::optional<Json> paused_frame;
  std::int64_t resets = 0;
};

LiveView::LiveView(const MeshFile& mesh_file, const Setup& setup, const Options& options, int port,
                   const std::string& title, std::vector<std::string> warnings)
    : state_(std::make_unique<State>(mesh_file, setup, options, port)) {
  warnings.insert(warnings.end(), mesh_file.warnings.begin(), mesh_file.warnings.end());
  state_->warnings = std::move(warnings);
  state_->make_page(title);
  state_->server->start([&state = *state_](const HttpRequest& request) { return state.answer(request); });
}

LiveView::~LiveView() = default;

std::string LiveView::address() const { return state_->server->address(); }

int LiveView::port() const { return state_->server->port(); }

const Model& LiveView::model() const { return state_->live.model; }

const std::vector<std::string>& LiveView::warnings() const { return state_->warnings; }

const std::string& LiveView::device_name() const { return state_->session.device_name(); }

}  // namespace tetfem::detail
