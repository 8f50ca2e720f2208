#include "solver/terms/loads.hpp"

#include <map>

#include "solver/common/curve.hpp"

namespace tetfem::detail {
namespace {

std::vector<bool> chosen_nodes(const ModelData& model, const std::vector<std::int32_t>& nodes, const Setting& setting,
                               std::string_view owner) {
  std::vector<bool> chosen(model.masses.size());
  for (const int node : nodes) {
    setting.require_index(node, chosen.size(), owner, "node");
    chosen[node] = model.masses[node] > 0;
  }
  return chosen;
}

NodalLoad nodal_force(const ModelData& model, const Force& force, const Setting& setting) {
  (setting / "total").require_finite(force.total, "the force");
  const std::vector<bool> chosen = chosen_nodes(model, force.nodes, setting, "a force");
  NodalLoad load{force.total, {}, {}, {}};
  for (int node = 0; node < count_of(chosen); ++node) {
    if (chosen[node]) load.nodes.push_back(node);
  }
  if (load.nodes.empty()) setting.refuse("a force acts on no node of any tetrahedron");
  load.weights.assign(load.nodes.size(), 1.0 / count_of(load.nodes));
  return load;
}

NodalLoad surface_load(const ModelData& model, const std::vector<std::int32_t>& nodes, const Vector& value,
                       bool follows, const Setting& setting) {
  const std::string name = follows ? "a pressure" : "a traction";
  (setting / "value").require_finite(value, name);
  std::vector<Triangle> faces = boundary_triangles(model.mesh, chosen_nodes(model, nodes, setting, name));
  if (faces.empty()) setting.refuse("{} acts on no surface: no boundary triangle has all its nodes selected", name);
  std::map<std::int32_t, double> areas;
  for (const Triangle& face : faces) {
    for (const int node : face) areas[node] += length_of(area_of(model.mesh, face)) / 3;
  }
  NodalLoad load{value, {}, {}, {}};
  for (const auto& [node, area] : areas) {
    load.nodes.push_back(node);
    if (!follows) load.weights.push_back(area);
  }
  if (follows) load.follower_faces = std::move(faces);
  return load;
}

// Load number `index`, counted as in `ModelData::loads`; then gravity.
Setting setting_of(const Setup& setup, int index) {
  for (const auto& [list, count] : {std::pair{"force", count_of(setup.forces)},
                                    {"traction", count_of(setup.tractions)},
                                    {"pressure", count_of(setup.pressures)}}) {
    if (index < count) return {list, index};
    index -= count;
  }
  return Setting("gravity");
}

struct Body {
  int first_node = -1;
  std::array<bool, 3> held{};
  int last_load = -1;
  Vec net{};         // of the loads, on the shape at rest
  double gross = 0;  // the sum of their sizes
};

std::vector<Body> sum_over_bodies(const ModelData& model, std::span<const std::int32_t> body_of_node, double time) {
  std::vector<Body> bodies(model.report.bodies);
  const double end = duration_of(model.setup.analysis);
  const auto add = [&](int load, int node, const Vec& full_force) {
    Body& body = bodies[body_of_node[node]];
    const Vec force = evaluate(model.curves[model.setup.supports.size() + load], time, end).value * full_force;
    body = {body.first_node, body.held, load, body.net + force, body.gross + length_of(force)};
  };
  for (int node = 0; node < count_of(body_of_node); ++node) {
    if (body_of_node[node] < 0) continue;
    Body& body = bodies[body_of_node[node]];
    if (body.first_node < 0) body.first_node = node;
    for (int axis = 0; axis < 3; ++axis) body.held[axis] |= model.constraint_map[node].of_axis[axis] != 0;
    if (model.setup.gravity != Vector{})
      add(count_of(model.loads), node, model.masses[node] * vec_of(model.setup.gravity));
  }
  for (int index = 0; index < count_of(model.loads); ++index) {
    const NodalLoad& load = model.loads[index];
    for (int i = 0; i < count_of(load.nodes); ++i) {
      add(index, load.nodes[i], (load.weights.empty() ? 0 : load.weights[i]) * vec_of(load.value));
    }
    for (const Triangle& face : load.follower_faces) add(index, face[0], -load.value[0] * area_of(model.mesh, face));
  }
  return bodies;
}

void check_held(const ModelData& model, const std::vector<Body>& bodies) {
  for (const Body& body : bodies) {
    if (body.last_load < 0) continue;
    const Setting setting = setting_of(model.setup, body.last_load);
    const std::string name = bodies.size() == 1 ? "the body"
                                                : fmt::format("the body with node {}, one of {} in the mesh",
                                                              body.first_node, bodies.size());
    constexpr const char* advice = "so a static load has no equilibrium; add a support, or make the analysis dynamic";
    if (body.held == std::array<bool, 3>{}) setting.refuse("nothing holds {}, {}", name, advice);
    for (int axis = 0; axis < 3; ++axis) {
      if (!body.held[axis] && std::abs(array_of(body.net)[axis]) > 1e-3 * body.gross) {
        setting.refuse("along {}, nothing holds {}, {}", "xyz"[axis], name, advice);
      }
    }
  }
}

}  // namespace

void assign_loads(ModelData& model) {
  const Setup& setup = model.setup;
  const auto next = [&] { return setting_of(setup, count_of(model.loads)); };
  const auto add = [&](NodalLoad load, const Curve& curve) {
    model.curves.push_back(resolved(curve, CurveShape::step, setup.analysis, next() / "curve"));
    model.loads.push_back(std::move(load));
  };
  for (const Force& force : setup.forces) add(nodal_force(model, force, next()), force.curve);
  for (const Traction& traction : setup.tractions) {
    add(surface_load(model, traction.nodes, traction.value, /*follows=*/false, next()), traction.curve);
  }
  for (const Pressure& pressure : setup.pressures) {
    const double value = pressure.value;
    add(surface_load(model, pressure.nodes, {value, value, value}, /*follows=*/true, next()), pressure.curve);
  }
  Setting("gravity").require_finite(setup.gravity, "gravity");
  model.curves.push_back(resolved(setup.gravity_curve, CurveShape::step, setup.analysis, Setting("gravity_curve")));
}

void check_loads_are_held(const ModelData& model, std::span<const std::int32_t> body_of_node) {
  constexpr int times = 13;  // a prime, which the zeros of a sine are unlikely to match
  for (int i = times; i > 0; --i) {
    const std::vector<Body> bodies =
        sum_over_bodies(model, body_of_node, duration_of(model.setup.analysis) * i / times);
    if (std::ranges::all_of(bodies, [](const Body& body) { return body.held == std::array{true, true, true}; })) return;
    check_held(model, bodies);
  }
}

}  // namespace tetfem::detail
