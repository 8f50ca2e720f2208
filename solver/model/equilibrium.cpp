#include "solver/model/equilibrium.hpp"

#include "solver/common/curve.hpp"
#include "solver/common/text.hpp"
#include "solver/model/actuators.hpp"
#include "solver/model/constraints.hpp"

namespace tetfem::detail {
namespace {

struct LoadedBody {
  int first_node = -1;
  HeldDirections held;
  bool was_let_go = false;
  int last_control = -1;  // of its loads
  Vec net{};              // of those, on the shape at rest
  double gross = 0;       // the sum of their sizes
};

std::vector<LoadedBody> sum_over_bodies(const ModelData& model, std::span<const std::int32_t> body_of_node,
                                        double time) {
  std::vector<LoadedBody> bodies(model.report.bodies);
  const auto hold = [&](const auto& row) {
    LoadedBody& body = bodies[body_of_node[row.nodes[0]]];
    if (holds_at(model.setup.supports[row.support], time)) {
      body.held.add(row.direction);
    } else {
      body.was_let_go = true;
    }
  };
  std::ranges::for_each(model.table(constraint_table), hold);
  std::ranges::for_each(model.table(bed_table), hold);
  // A body may hang on a line that leaves it.
  const std::span points = model.table(line_point_table);
  const auto body_of = [&](const LinePointRow& it) {
    return it.place.nodes.count > 0 ? body_of_node[it.place.nodes[0]] : -1;
  };
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i - 1].actuator != points[i].actuator || body_of(points[i - 1]) == body_of(points[i]) ||
        model.table(actuator_table)[points[i].actuator].law == ActuatorLaw::given)
      continue;
    for (const int body : {body_of(points[i - 1]), body_of(points[i])}) {
      for (const Vec& axis : {Vec{1, 0, 0}, Vec{0, 1, 0}, Vec{0, 0, 1}}) {
        if (body >= 0) bodies[body].held.add(axis);
      }
    }
  }

  const auto add = [&](int node, int index, const Vec& weight) {
    const Control& control = model.conditions.controls[index];
    const ControlValue& full = control.keys.back();
    const Vec force = evaluate(control.curve, time, duration_of(model.setup.analysis)).value *
                      Vec{weight.x * full[0], weight.y * full[1], weight.z * full[2]};
    LoadedBody& body = bodies[body_of_node[node]];
    body.last_control = index;
    body.net = body.net + force;
    body.gross += length_of(force);
  };
  for (int node = 0; node < count_of(body_of_node); ++node) {
    if (body_of_node[node] < 0) continue;
    if (int& first = bodies[body_of_node[node]].first_node; first < 0) first = node;
    if (model.setup.gravity != Vector{}) add(node, model.conditions.gravity_control, model.masses[node] * Vec{1, 1, 1});
  }
  for (const NodalLoad& load : model.table(load_table)) {
    if (load.control >= 0) add(load.nodes[0], load.control, load.weight);
  }
  return bodies;
}

void check_held(const ModelData& model, const std::vector<LoadedBody>& bodies) {
  for (const LoadedBody& body : bodies) {
    if (body.last_control < 0) continue;
    const std::string& key = model.conditions.controls[body.last_control].key;
    const Setting setting(key.substr(0, key.find('.')));
    std::string name = bodies.size() == 1
                           ? "the body"
                           : fmt::format("the body with node {} at {}, one of {} in the mesh", body.first_node,
                                         text_of(model.mesh.nodes[body.first_node]), bodies.size());
    if (body.was_let_go) name += " once a support has let go";
    const std::string advice =
        fmt::format("so a static load has no equilibrium; add a support, {}or make the analysis dynamic",
                    bodies.size() == 1 ? "" : "let it rest on another body with [contact], ");
    if (body.held.count() == 0) setting.refuse("nothing holds {}, {}", name, advice);
    const Vec unheld = body.held.free_part(body.net);
    for (const Vec& axis : {Vec{1, 0, 0}, Vec{0, 1, 0}, Vec{0, 0, 1}}) {
      if (!(std::abs(dot(unheld, axis)) > 1e-3 * body.gross)) continue;
      setting.refuse("along {}, nothing holds {}, {}", direction_text(body.held.free_part(axis)), name, advice);
    }
  }
}

}  // namespace

void check_loads_are_held(const ModelData& model, std::span<const std::int32_t> body_of_node) {
  constexpr int times = 13;  // a prime, which the zeros of a sine are unlikely to match
  for (int i = times; i > 0; --i) {
    const std::vector<LoadedBody> bodies =
        sum_over_bodies(model, body_of_node, duration_of(model.setup.analysis) * i / times);
    if (std::ranges::all_of(bodies,
                            [](const LoadedBody& body) { return body.held.count() == 3 || body.first_node < 0; }))
      return;
    check_held(model, bodies);
  }
}

}  // namespace tetfem::detail
