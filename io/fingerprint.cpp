#include "io/fingerprint.hpp"

#include <algorithm>

#include "io/record_stream.hpp"
#include "solver/api/access.hpp"

namespace tetfem::detail {
namespace {

// One part of a problem, as a stream of records. Each names a setting, and an empty one is left out.
class CanonicalForm {
 public:
  void number(const std::string& name, double value) { list(name, std::array{value}); }
  void choice(const std::string& name, const std::string& chosen) { number(name + "." + chosen, 1); }

  void list(const std::string& name, const auto& values) {
    rows(name, values, [](auto value) { return std::array{value}; });
  }

  void set(const std::string& name, std::vector<std::int32_t> members) {
    std::ranges::sort(members);
    list(name, members);
  }

  // `row_of` gives an item's numbers, as an array.
  template <class Items, class RowOf = std::identity>
  void rows(const std::string& name, const Items& items, RowOf row_of = {}) {
    if (items.empty()) return;
    constexpr std::size_t width = std::tuple_size_v<std::remove_cvref_t<decltype(row_of(items[0]))>>;
    stream_.begin_record(name, width * items.size());
    for (const auto& item : items) {
      std::array<double, width> row{};
      std::ranges::transform(row_of(item), row.begin(), [](double value) { return value == 0 ? 0.0 : value; });  // -0
      stream_.numbers(row);
    }
  }

  [[nodiscard]] std::uint64_t hash() const { return stream_.hash(); }

 private:
  RecordStream stream_;
};

std::string item_name(const std::string& list, std::size_t index) { return list + "." + std::to_string(index); }

// Spelt out here, so that neither the enumeration nor the scene's words can change a fingerprint.
const char* canonical_name(CurveShape shape) {
  switch (shape) {
    case CurveShape::automatic:
      break;
    case CurveShape::step:
      return "step";
    case CurveShape::linear:
      return "linear";
    case CurveShape::smooth:
      return "smooth";
    case CurveShape::sine:
      return "sine";
    case CurveShape::table:
      return "table";
  }
  return "automatic";
}

void describe_curve(const std::string& owner, const Curve& curve, CanonicalForm& form) {
  form.choice(owner + ".shape", canonical_name(curve.shape));
  form.number(owner + ".start", curve.start);
  if (curve.end) form.number(owner + ".end", *curve.end);
  form.number(owner + ".frequency", curve.frequency);
  form.rows(owner + ".points", curve.points);
}

void describe_mesh(const ModelData& model, CanonicalForm& form) {
  form.rows("nodes", model.mesh.nodes);
  form.rows("tets", model.mesh.tets, [](Tet tet) {
    std::ranges::sort(tet);
    return tet;
  });
}

void describe_materials(const ModelData& model, CanonicalForm& form) {
  for (std::size_t i = 0; i < model.setup.materials.size(); ++i) {
    const Material& material = model.setup.materials[i];
    const std::string name = item_name("material", i);
    form.choice(name + ".model", material.model);
    const std::string parameters = name + ".parameter.";
    for (const auto& [parameter, values] : material.parameters) form.list(parameters + parameter, values);
    form.number(name + ".density", material.density);
    form.set(name + ".tets", material.tets);
    form.list(name + ".young_per_tet", material.young_per_tet);
    for (std::size_t family = 0; family < material.fibres.size(); ++family) {
      form.rows(item_name(name + ".fibres", family), material.fibres[family]);
    }
    form.rows(name + ".prony", material.prony, [](const PronyTerm& term) { return std::array{term.share, term.time}; });
  }
}

void describe_supports(const ModelData& model, CanonicalForm& form) {
  for (std::size_t i = 0; i < model.setup.supports.size(); ++i) {
    const Support& support = model.setup.supports[i];
    const std::string name = item_name("support", i);
    form.set(name + ".nodes", support.nodes);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (const auto& part = support.displacement[axis]) form.number(item_name(name + ".displacement", axis), *part);
    }
    if (support.rotation) {
      form.list(name + ".axis", support.rotation->axis);
      form.list(name + ".origin", support.rotation->origin);
      form.number(name + ".degrees", support.rotation->degrees);
    }
    describe_curve(name, support.curve, form);
  }
}

void describe_loads(const ModelData& model, CanonicalForm& form) {
  const Setup& setup = model.setup;
  const auto describe_each = [&](const char* kind, const auto& loads, auto value_of) {
    for (std::size_t i = 0; i < loads.size(); ++i) {
      const std::string name = item_name(kind, i);
      form.set(name + ".nodes", loads[i].nodes);
      form.list(name + ".value", value_of(loads[i]));
      describe_curve(name, loads[i].curve, form);
    }
  };
  describe_each("force", setup.forces, [](const Force& force) { return force.total; });
  describe_each("traction", setup.tractions, [](const Traction& traction) { return traction.value; });
  describe_each("pressure", setup.pressures, [](const Pressure& pressure) { return std::array{pressure.value}; });
  if (setup.gravity != Vector{}) {
    form.list("gravity.value", setup.gravity);
    describe_curve("gravity", setup.gravity_curve, form);
  }
  if (model.is_dynamic()) form.rows("initial_velocities", setup.initial_velocities);
}

// By position, so that neither the order in which a reader lists a surface nor its winding matters.
void describe_facets(const std::string& name, const TriangleMesh& surface, CanonicalForm& form) {
  std::vector<std::array<Vector, 3>> facets;
  facets.reserve(surface.triangles.size());
  for (const auto& [a, b, c] : surface.triangles) {
    facets.push_back({surface.vertices[a], surface.vertices[b], surface.vertices[c]});
    std::ranges::sort(facets.back());
  }
  std::ranges::sort(facets);
  std::vector<Vector> corners;
  for (const auto& facet : facets) corners.insert(corners.end(), facet.begin(), facet.end());
  form.rows(name, corners);
}

void describe_tools(const ModelData& model, CanonicalForm& form) {
  constexpr std::array shapes{std::pair{ToolShape::plane, "plane"}, std::pair{ToolShape::sphere, "sphere"},
                              std::pair{ToolShape::capsule, "capsule"}, std::pair{ToolShape::box, "box"},
                              std::pair{ToolShape::mesh, "mesh"}};
  for (std::size_t i = 0; i < model.setup.tools.size(); ++i) {
    const Tool& tool = model.setup.tools[i];
    const std::string name = item_name("tool", i);
    form.choice(name + ".shape", std::ranges::find(shapes, tool.shape, &decltype(shapes)::value_type::first)->second);
    form.number(name + ".radius", tool.radius);
    form.number(name + ".length", tool.length);
    form.list(name + ".size", tool.size);
    if (tool.shape == ToolShape::mesh) {
      describe_facets(name + ".facets", tool.surface, form);
      form.number(name + ".resolution", tool.resolution);
    }
    form.number(name + ".friction", tool.friction);
    form.number(name + ".stiffness", tool.stiffness);
    form.rows(name + ".positions", tool.path, [](const Pose& pose) { return pose.position; });
    form.rows(name + ".orientations", tool.path, [](const Pose& pose) { return pose.orientation; });
    describe_curve(name + ".curve", tool.curve, form);
  }
}

void describe_analysis(const ModelData& model, CanonicalForm& form) {
  const Analysis& analysis = model.setup.analysis;
  form.choice("element", model.setup.element == Element::anp ? "anp" : "t4");
  form.choice("type", model.is_dynamic() ? "dynamic" : "static");
  form.number("duration", analysis.duration);
  if (!model.is_dynamic()) return;
  form.number("steps", static_cast<double>(analysis.steps));
  form.number("time_step", analysis.time_step);
  form.number("damping", analysis.damping);
  form.number("max_added_mass", analysis.max_added_mass);
  form.number("energy_balance", analysis.energy_balance ? 1 : 0);
}

}  // namespace

std::map<std::string, std::uint64_t> fingerprints_of(const Model& model) {
  std::map<std::string, std::uint64_t> fingerprints;
  for (const auto& [part, describe_part] : {std::pair{"mesh", &describe_mesh},
                                            {"materials", &describe_materials},
                                            {"supports", &describe_supports},
                                            {"loads", &describe_loads},
                                            {"tools", &describe_tools},
                                            {"analysis", &describe_analysis}}) {
    CanonicalForm form;
    describe_part(Access::data(model), form);
    if (form.hash() != CanonicalForm().hash()) fingerprints[part] = form.hash();
  }
  return fingerprints;
}

}  // namespace tetfem::detail
