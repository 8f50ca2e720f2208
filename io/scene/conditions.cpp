#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/scene/parts.hpp"
#include "io/scene/selector.hpp"
#include "io/text.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

Rotation read_rotation(const Entry& entry) {
  entry.allow_only({"axis", "origin", "degrees"});
  Rotation rotation{.axis = entry.at("axis").vector(), .degrees = entry.at("degrees").number()};
  if (const auto origin = entry.find("origin")) rotation.origin = origin->vector();
  return rotation;
}

class ConditionReader {
 public:
  ConditionReader(Scene& scene, double scale) : scene_(scene), setup_(scene.setup), scale_(scale) {}

  void read_supports(const Entry& root) {
    const std::vector<Entry> tables = root.tables("support");
    const Words names = read_names(tables, "support");
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const Entry& table = tables[i];
      table.allow_only(with_selection_keys({"name", "displacement", "rotation", "curve"}));
      Support support{.name = names[i], .nodes = keep(selector().select(table), support_title(names[i]))};
      if (const auto displacement = table.find("displacement")) support.displacement = read_displacement(*displacement);
      if (const auto rotation = table.find("rotation")) support.rotation = read_rotation(*rotation);
      support.curve = read_curve(table.find("curve"));
      setup_.supports.push_back(std::move(support));
    }
  }

  void fix_side(const std::string& name) {
    const Names<Side> sides = side_names();
    const auto side = std::ranges::find(sides, name, &Names<Side>::value_type::first);
    if (side == sides.end())
      throw InputError(fmt::format("--fix: {} is not xmin, xmax, ymin, ymax, zmin or zmax", name));
    // It replaces a support of the same name.
    const auto index = std::ranges::find(setup_.supports, name, &Support::name) - setup_.supports.begin();
    if (index == std::ssize(setup_.supports)) setup_.supports.emplace_back();
    const std::string title = support_title(name);
    std::erase_if(scene_.selections, [&](const std::string& line) { return line.starts_with(title); });
    setup_.supports[index] = {.name = name, .nodes = keep(selector().on_side(side->second), title)};
    const std::string setting = fmt::format("support[{}]", index);
    std::erase_if(scene_.origins, [&](const auto& origin) { return origin.first.starts_with(setting); });
    scene_.origins[setting] = "--fix " + name;
  }

  template <class Load, class Value>
  std::vector<Load> read_loads(const Entry& root, std::string_view kind, const std::string& value_key,
                               Value (Entry::*read_value)() const) {
    std::vector<Load> loads;
    for (const Entry& table : root.tables(kind)) {
      table.allow_only(with_selection_keys({value_key, "curve"}));
      loads.push_back({keep(selector().select(table), fmt::format("{} {}", kind, loads.size() + 1)),
                       (table.at(value_key).*read_value)(), read_curve(table.find("curve"))});
    }
    return loads;
  }

  void read_initial_velocities(const Entry& root) {
    int count = 0;
    for (const Entry& table : root.tables("initial_velocity")) {
      table.allow_only(with_selection_keys({"value"}));
      const Vector value = table.at("value").vector();
      setup_.initial_velocities.resize(scene_.mesh_file.mesh.nodes.size());
      const std::string title = fmt::format("initial velocity {}", ++count);
      for (const int node : keep(selector().select(table, /*all_by_default=*/true), title)) {
        setup_.initial_velocities[node] = value;
      }
    }
  }

 private:
  static std::string support_title(const std::string& name) { return fmt::format(R"(support "{}")", name); }

  // It measures every element, which a scene with no selections is spared.
  const Selector& selector() {
    try {
      return selector_ ? *selector_ : selector_.emplace(scene_.mesh_file, scale_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", scene_.mesh_path.string(), error.what()));
    }
  }

  std::vector<std::int32_t> keep(Selection selection, const std::string& title) {
    scene_.selections.push_back(
        fmt::format("{}: {} {}", title, counted(std::ssize(selection.nodes), "node"), selection.how));
    return std::move(selection.nodes);
  }

  Scene& scene_;
  Setup& setup_;
  double scale_;
  std::optional<Selector> selector_;
};

std::vector<Probe> read_probes(const Entry& root, const TetMesh& mesh) {
  const std::vector<Entry> tables = root.tables("probe");
  std::vector<Probe> probes;
  for (const std::string& name : read_names(tables, "probe")) {
    const Entry& table = tables[probes.size()];
    table.allow_only({"name", "point", "node"});
    const std::optional<std::string> kind = table.which_of({"point", "node"});
    if (!kind) table.refuse(R"(a probe needs a "point" or a "node")");
    probes.push_back(
        {name, kind == "point" ? table.at("point").vector() : mesh.nodes[read_node(table.at("node"), mesh)]});
  }
  return probes;
}

}  // namespace

std::array<std::optional<double>, 3> read_displacement(const Entry& entry) {
  if (!entry.is_table()) {
    const Vector all = entry.vector();
    return {all[0], all[1], all[2]};
  }
  const Words axes{"x", "y", "z"};
  entry.allow_only(axes);
  if (entry.keys().empty()) entry.refuse("this displacement is empty; give x, y or z, or leave it out");
  std::array<std::optional<double>, 3> components;
  for (int axis = 0; axis < 3; ++axis) {
    if (const auto component = entry.find(axes[axis])) components[axis] = component->number();
  }
  return components;
}

Words read_names(const std::vector<Entry>& tables, std::string_view kind) {
  Words names(tables.size());
  std::set<std::string> taken;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const std::optional<Entry> name = tables[i].find("name");
    if (!name) continue;
    names[i] = name->text();
    if (names[i].empty()) name->refuse("a name cannot be empty");
    if (!taken.insert(names[i]).second) name->refuse(fmt::format(R"(another {} is named "{}" too)", kind, names[i]));
  }
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (!names[i].empty()) continue;
    names[i] = fmt::format("{}_{}", kind, i + 1);
    while (!taken.insert(names[i]).second) names[i] += '_';
  }
  return names;
}

void read_conditions(const Entry& root, const std::vector<std::string>& fixed_sides, double scale, Scene& scene) {
  Setup& setup = scene.setup;
  ConditionReader reader(scene, scale);
  reader.read_supports(root);
  for (const std::string& side : fixed_sides) reader.fix_side(side);
  setup.forces = reader.read_loads<Force>(root, "force", "total", &Entry::vector);
  setup.tractions = reader.read_loads<Traction>(root, "traction", "value", &Entry::vector);
  setup.pressures = reader.read_loads<Pressure>(root, "pressure", "value", &Entry::number);
  reader.read_initial_velocities(root);
  if (const auto gravity = root.find("gravity")) setup.gravity = gravity->vector();
  setup.gravity_curve = read_curve(root.find("gravity_curve"));
  setup.probes = read_probes(root, scene.mesh_file.mesh);
}

}  // namespace tetfem::detail
