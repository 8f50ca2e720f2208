#include "solver/model/material_set.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bitset>
#include <limits>
#include <map>

#include "kernels/materials/catalogue.hpp"
#include "mesh/csr.hpp"
#include "solver/common/setting.hpp"
#include "solver/common/shape_functions.hpp"
#include "solver/common/spelling.hpp"
#include "solver/model/fibres.hpp"

namespace tetfem::detail {
namespace {

constexpr int no_material = std::numeric_limits<std::uint16_t>::max();
constexpr int most_prony_terms = 16;

// Per simulated tetrahedron.
std::vector<std::uint16_t> share_out(const std::vector<Material>& materials, std::span<const std::int32_t> original_tet,
                                     int input_tets) {
  std::vector<std::uint16_t> of_input(input_tets, no_material);
  int of_the_rest = no_material;
  for (int index = 0; index < count_of(materials); ++index) {
    const Setting region = Setting("material", index) / "region";
    if (materials[index].tets.empty() && std::exchange(of_the_rest, index) != no_material) {
      region.refuse("two materials have no region; only one can fill the rest of the mesh");
    }
    for (const int tet : materials[index].tets) {
      region.require_index(tet, of_input.size(), "a material", "tetrahedron");
      const int earlier = std::exchange(of_input[tet], static_cast<std::uint16_t>(index));
      if (earlier != no_material && earlier != index) {
        region.refuse("tetrahedron {} is given two materials, numbers {} and {}", tet, earlier + 1, index + 1);
      }
    }
  }
  std::vector<std::uint16_t> of_tet;
  of_tet.reserve(original_tet.size());
  for (const int tet : original_tet) of_tet.push_back(of_input[tet] == no_material ? of_the_rest : of_input[tet]);
  if (const auto bare = std::ranges::find(of_tet, no_material); bare != of_tet.end()) {
    Setting("material")
        .refuse("{} tetrahedra have no material, the first being number {}; add one for them, or one with no region",
                std::ranges::count(of_tet, no_material), original_tet[bare - of_tet.begin()]);
  }
  return of_tet;
}

int find_model(const Material& material, const Setting& setting) {
  std::vector<std::string> names;
  for (const MaterialKind& kind : material_kinds()) names.push_back(kind.name);
  const auto model = std::ranges::find(names, material.model) - names.begin();
  if (model == std::ssize(names)) {
    (setting / "model")
        .refuse(R"(there is no material model "{}"; {})", material.model, nearest_of(material.model, names));
  }
  const MaterialKind& kind = material_kinds()[model];
  const auto require_parameter = [&](const std::string& key) {
    if (std::ranges::count(kind.parameter_names, key) > 0) return;
    (setting / key).refuse(R"({} has no parameter "{}"; {})", kind.name, key, nearest_of(key, kind.parameter_names));
  };
  for (const auto& parameter : material.parameters) require_parameter(parameter.first);
  if (!material.young_per_tet.empty()) require_parameter("young");
  if (!kind.takes_fibres && !material.active && fibre_families(material) > 0)
    (setting / "fibres").refuse("{} has no fibres, unless it has an active stress", kind.name);
  if (material.active && fibre_families(material) == 0)
    (setting / "active").refuse("an active stress acts along fibres; give the material some");
  if (!kind.isochoric && !material.prony.empty()) {
    (setting / "prony").refuse("{} has no isochoric part for Prony terms to relax; neo-hookean has", kind.name);
  }
  return static_cast<int>(model);
}

// Returns the share of the stiffness that never relaxes.
double check_prony(const std::vector<PronyTerm>& terms, const Setting& setting) {
  if (terms.size() > most_prony_terms) setting.refuse("there are more than {} Prony terms", most_prony_terms);
  double left = 1;
  for (const PronyTerm& term : terms) {
    setting.require_positive(term.share, "a Prony term's share");
    setting.require_positive(term.time, "a Prony term's time");
    left -= term.share;
  }
  if (left < 1e-9) setting.refuse("the Prony terms' shares must add up to less than 1, not {:g}", 1 - left);
  return left;
}

// The parameters before relaxation, from those after it, when the share `relaxed` of the isochoric stiffness is left.
MaterialParameters before_relaxation(const MaterialParameters& long_term, double relaxed) {
  auto values = long_term.values();
  if (values.contains("young")) {  // it and Poisson's ratio both change, since the bulk modulus does not
    const ElasticModuli moduli = long_term.elastic_moduli();
    const double shear = moduli.shear / relaxed;
    values["young"] = {9 * moduli.bulk * shear / (3 * moduli.bulk + shear)};
    values["poisson"] = {(3 * moduli.bulk - 2 * shear) / (6 * moduli.bulk + 2 * shear)};
  }
  for (auto& [name, numbers] : values) {
    for (double& value : numbers) value /= is_shear_parameter(name) ? relaxed : 1;
  }
  return {std::move(values), long_term.fibre_families()};
}

// Each material in turn takes the channel that the fewest of its nodes have in use. Where more materials meet than
// there are channels, some share one.
void assign_channels(const TetMesh& mesh, MaterialSet& set) {
  const std::vector<std::uint16_t>& entry_of_tet = set.arrays.entry_of_unit;
  const Csr tets_of =
      group_by_key(std::vector<std::int32_t>(entry_of_tet.begin(), entry_of_tet.end()), count_of(set.arrays.entries));
  std::vector<std::bitset<most_pressure_channels>> in_use(mesh.nodes.size());
  for (int index = 0; index < tets_of.rows(); ++index) {
    std::array<std::int64_t, most_pressure_channels> clashes{};
    for (const int tet : tets_of[index]) {
      for (const int node : mesh.tets[tet]) {
        for (int channel = 0; channel < most_pressure_channels; ++channel)
          clashes[channel] += in_use[node][channel] ? 1 : 0;
      }
    }
    const auto channel = static_cast<int>(std::ranges::min_element(clashes) - clashes.begin());
    for (const int tet : tets_of[index]) {
      for (const int node : mesh.tets[tet]) in_use[node].set(channel);
    }
    set.arrays.entries[index].channel = channel;
    set.channels = std::max(set.channels, channel + 1);
  }
}

void assign_zones(MaterialSet& set) {
  constexpr std::size_t most_zones_of_a_material = 16;
  const MixedLaw<double> law = set.law();
  std::vector<std::map<double, int>> zones(set.arrays.entries.size());  // of each material, by scale
  if (zones.size() > 1 || !set.arrays.scales.empty()) set.zone_of_tet.resize(set.tet_count);
  for (int tet = 0; tet < count_of(set.zone_of_tet); ++tet) {
    std::map<double, int>& own = zones[law.table.entry_number(tet)];
    if (own.size() <= most_zones_of_a_material) own.try_emplace(law.scale_at<double>(place_of(tet)));
  }
  for (int material = 0; material < count_of(zones); ++material) {
    std::map<double, int>& own = zones[material];
    if (own.empty() || own.size() > most_zones_of_a_material) own = {{std::numeric_limits<double>::infinity(), 0}};
    for (auto& [scale, zone] : own) {
      zone = count_of(set.material_of_zone);
      set.material_of_zone.push_back(material);
    }
  }
  for (int tet = 0; tet < count_of(set.zone_of_tet); ++tet)
    set.zone_of_tet[tet] = zones[law.table.entry_number(tet)].lower_bound(law.scale_at<double>(place_of(tet)))->second;
}

// With all of the bulk modulus lumped, a beam that is one element thick is a quarter too soft at a Poisson's ratio of
// 0.3. Twice the shear modulus at the points cures that, and is too little to lock.
void spread_over_points(MaterialSet& set) {
  for (MaterialEntry<double>& entry : set.arrays.entries) {
    double bulk = 0;
    visit_material(entry.constants, [&](const auto& model) { bulk = model.bulk; });
    entry.kept = std::min(2 * entry.relaxed * initial_moduli(entry).shear / bulk, 0.99);
  }
  const std::vector<double> scales = set.arrays.scales;
  for (int point = 1; point < set.points; ++point) std::ranges::copy(scales, std::back_inserter(set.arrays.scales));
}

class Assigner {
 public:
  Assigner(const Setup& setup, const TetMesh& mesh, int given_nodes, std::span<const std::int32_t> original_tet,
           int input_tets)
      : setup_(setup), mesh_(mesh), given_nodes_(given_nodes), original_tet_(original_tet), input_tets_(input_tets) {
    if (setup.materials.size() >= no_material)
      Setting("material").refuse("there are {} or more materials", no_material);
    set_.tet_count = count_of(original_tet);
    set_.points = points_per_tet(mesh);
    set_.arrays.entry_of_unit = share_out(setup.materials, original_tet, input_tets);
  }

  MaterialSet assign() && {
    for (int index = 0; index < count_of(setup_.materials); ++index) add(index);
    const MaterialEntry<double>& first = set_.arrays.entries.front();
    if (setup_.materials.size() == 1) set_.arrays.entry_of_unit = {};
    set_.uniform = setup_.materials.size() == 1 && first.constants.model == 0 && !first.own_scales &&
                   first.term_count == 0 && !setup_.materials.front().active;
    return std::move(set_);
  }

 private:
  void add(int index) {
    const Material& material = setup_.materials[index];
    const Setting setting("material", index);
    const int model = find_model(material, setting);

    MaterialEntry<double> entry{};
    auto values = material.parameters;
    entry.own_scales = !material.young_per_tet.empty();
    if (entry.own_scales) values["young"] = {scale_elements(index, setting / "young")};
    if (material_kinds()[model].takes_fibres || material.active) lay_fibres(index, entry, setting / "fibres");
    entry.relaxed = check_prony(material.prony, setting / "prony");
    MaterialParameters& parameters = set_.parameters.emplace_back(std::move(values), fibre_families(material));
    try {
      entry.constants = make_material<double>(model, parameters);  // so that errors quote the user's numbers
      if (material.moduli == Moduli::long_term && !material.prony.empty()) {
        parameters = before_relaxation(parameters, entry.relaxed);
        entry.constants = make_material<double>(model, parameters);
      }
    } catch (const SettingError& error) {
      (setting / error.setting()).refuse("{}", error.what());
    }

    entry.instant = entry.relaxed;
    entry.first_term = count_of(set_.arrays.terms);
    if (setup_.analysis.type == AnalysisType::dynamics) {
      entry.instant = 1;
      entry.term_count = count_of(material.prony);
      for (const PronyTerm& term : material.prony)
        set_.arrays.terms.push_back({term.share, std::min(1 / term.time, 1e15)});
    }
    set_.history_terms = std::max(set_.history_terms, entry.term_count);
    set_.own_volume_strains |= has_own_volume_strain(entry);
    set_.arrays.entries.push_back(entry);
  }

  static bool has_own_volume_strain(const MaterialEntry<double>& entry) {
    const Deformation<double> d = deformation_from(Mat3<double>{{0.5, 0.25, 0}, {0, -0.25, 0}, {0, 0, 0.125}});
    double strain = 0;
    visit_material(entry.constants, [&](const auto& model) { strain = model.respond(d, entry.fibres).volume.value; });
    return strain != d.dilatation;
  }

  // Calls `visit` with each of the material's tetrahedra: its simulated number, and its number in the input.
  template <class Visit>
  void for_each_tet(int index, Visit visit) const {
    for (int tet = 0; tet < set_.tet_count; ++tet) {
      if (set_.arrays.entry_of_unit[tet] == index) visit(tet, original_tet_[tet]);
    }
  }

  // Returns the modulus that the scales multiply.
  double scale_elements(int index, const Setting& setting) {
    const std::vector<double>& young = setup_.materials[index].young_per_tet;
    if (count_of(young) != input_tets_) {
      setting.refuse("there are {} Young's moduli for {} tetrahedra", young.size(), input_tets_);
    }
    double largest = 1;
    for_each_tet(index, [&](int /*tet*/, int input) {
      if (!(young[input] > 0) || std::isinf(young[input])) {
        setting.refuse("Young's modulus must be above 0, but is {} in tetrahedron {}", young[input], input);
      }
      largest = std::max(largest, young[input]);
    });
    set_.arrays.scales.resize(set_.tet_count);
    for_each_tet(index, [&](int tet, int input) { set_.arrays.scales[tet] = young[input] / largest; });
    return largest;
  }

  void lay_fibres(int index, MaterialEntry<double>& entry, const Setting& setting) {
    const FibreField fibres(setup_.materials[index], mesh_, given_nodes_, input_tets_, setting);
    entry.own_fibres = !fibres.is_even() || setup_.prestress;  // which turns each in its own way
    if (!entry.own_fibres) {
      entry.fibres = fibres.at(0, 0, 0);
      return;
    }
    set_.arrays.fibres.resize(std::size_t{6} * set_.points * set_.tet_count);
    for_each_tet(index, [&](int tet, int input) {
      for (int point = 0; point < set_.points; ++point) set_.set_fibres(tet, point, fibres.at(tet, input, point));
    });
  }

  const Setup& setup_;
  const TetMesh& mesh_;
  int given_nodes_;
  std::span<const std::int32_t> original_tet_;
  int input_tets_;
  MaterialSet set_;
};

}  // namespace

MixedLaw<double> MaterialSet::law(double* history) const {  // NOLINT(readability-non-const-parameter)
  return {{.entries = arrays.entries.data(),
           .terms = arrays.terms.data(),
           .entry_of_unit = arrays.entry_of_unit.empty() ? nullptr : arrays.entry_of_unit.data(),
           .scales = arrays.scales.data(),
           .fibres = arrays.fibres.data(),
           .history = history,
           .saved_history = nullptr,
           .own_volume_strains = own_volume_strains,
           .unit_count = tet_count,
           .field_size = std::ptrdiff_t{points} * tet_count}};
}

void MaterialSet::set_fibres(int tet, int point, const Fibres<double>& fibres) {
  const std::array both{array_of(fibres.first), array_of(fibres.second)};
  const MaterialTable<double> table = law().table;
  for (int field = 0; field < 6; ++field)
    arrays.fibres[table.offset(place_of(tet, point), field)] = both[field / 3][field % 3];
}

bool MaterialSet::is_active() const {
  return std::ranges::any_of(arrays.entries, [](const MaterialEntry<double>& it) { return it.active_value >= 0; });
}

MaterialSet assign_materials(const Setup& setup, const TetMesh& mesh, int given_nodes,
                             std::span<const std::int32_t> original_tet, int input_tets) {
  MaterialSet set = Assigner(setup, mesh, given_nodes, original_tet, input_tets).assign();
  if (setup.materials.size() > 1) assign_channels(mesh, set);
  if (!mesh.edge_nodes.empty()) spread_over_points(set);
  assign_zones(set);
  return set;
}

void apply_change(const MaterialChange& change, int index, Material& material) {
  const bool has_young = change.parameters.contains("young");
  if (has_young && !change.young_per_tet.empty())
    (Setting("material", index) / "young").refuse("give either young or a modulus for each element, not both");
  for (const auto& [name, values] : change.parameters) material.parameters[name] = values;
  if (has_young || !change.young_per_tet.empty()) material.young_per_tet = change.young_per_tet;
}

bool is_shear_parameter(std::string_view name) {
  return std::ranges::count(std::array{"c", "c10", "c01", "c20", "c30", "mu", "k1"}, name) > 0;
}

std::vector<ElasticModuli> MaterialSet::initial_moduli_of_entries() const {
  std::vector<ElasticModuli> moduli(arrays.entries.size());
  std::ranges::transform(arrays.entries, moduli.begin(), initial_moduli);
  return moduli;
}

ElasticModuli initial_moduli(const MaterialEntry<double>& entry) {
  constexpr double strain = 1e-6;
  ElasticModuli moduli{};
  visit_material(entry.constants, [&](const auto& model) {
    const auto stress_under = [&](const Mat3<double>& h) {
      return model.respond(deformation_from(h), Fibres<double>{{0, 0, 1}, {0, 0, 1}}).stress;
    };
    moduli.shear = stress_under({{0, strain, 0}, {}, {}}).x.y / strain;
    moduli.bulk = model.bulk + stress_under({{-strain, 0, 0}, {0, -strain, 0}, {0, 0, -strain}}).x.x / (-3 * strain);
  });
  return moduli;
}

std::vector<RestModuli> rest_moduli(const MaterialSet& materials) {
  const MixedLaw<double> law = materials.law();
  const auto before_scale = [&](int tet) {
    RestModuli moduli{};
    law.respond(deformation_from(Mat3<double>{}), place_of(tet), [&](const Response<double>& response, double bulk) {
      moduli = {bulk, modulus_bound(response, bulk, 0.0)};
    });
    return moduli;
  };
  std::vector<RestModuli> of_entry(materials.arrays.entries.size());
  std::vector<RestModuli> of_tet(materials.tet_count);
  for (int tet = 0; tet < materials.tet_count; ++tet) {
    RestModuli& known = of_entry[law.table.entry_number(tet)];
    if (known.bound == 0 || law.entry_at(place_of(tet)).own_fibres) known = before_scale(tet);
    const auto scale = law.scale_at<double>(place_of(tet));
    of_tet[tet] = {scale * known.bulk, scale * known.bound};
  }
  return of_tet;
}

}  // namespace tetfem::detail
