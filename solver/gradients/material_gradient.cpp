// With the nodal pressures p, and their changes q along the motion, the elements' virtual work is stationary in both:
//
//   sum over elements of  P(p) : grad motion + q theta - (sum over corners of L p q) / K
//
// So its derivative by a constant is that of each element's own term, with p and q held.

#include "solver/gradients/material_gradient.hpp"

#include "kernels/materials/catalogue.hpp"
#include "mesh/parallel.hpp"
#include "solver/contact/surface.hpp"

namespace tetfem::detail {
namespace {

constexpr double relative_change = 1e-5;
constexpr int elements_per_run = 1024;

class ElementWorks {
 public:
  ElementWorks(const ModelData& model, const Adjoint& adjoint) : model_(model), adjoint_(adjoint) {
    if (model.pressure_channels() > 0) find_pressures();
    if (!adjoint.works_by_stiffness.empty()) share_out_contact();
  }

  /// Per tetrahedron, J. `values` are the boundary values, for active stresses.
  [[nodiscard]] std::vector<double> under(const MaterialSet& materials, std::span<const Vec4<double>> values) const {
    MixedLaw<double> law = materials.law();
    law.table.boundary_values = values.data();
    const std::vector<RestModuli> moduli = of_contact_.empty() ? std::vector<RestModuli>() : rest_moduli(materials);
    std::vector<double> works(model_.mesh.tets.size());
    parallel_for(count_of(works), elements_per_run, [&](int tet) {
      if (!moduli.empty()) works[tet] = of_contact_[tet] * std::log(contact_modulus(moduli[tet]));
      for_each_point(tet, [&](const Point& at) { works[tet] += at.volume * work_at(law, tet, at); });
    });
    return works;
  }

 private:
  struct Point {
    ElementPlace place;
    double volume;
    Barycentric weights;
    Deformation<double> d;
    Mat3<double> motion;  // its gradient
  };

  void for_each_point(int tet, auto visit) const {
    const ElementPoints points(model_.mesh, tet, adjoint_.displacements);
    const ElementPoints moved(model_.mesh, tet, adjoint_.motions);
    for (int point = 0; point < points.count(); ++point) {
      const RestShape<double> shape = rest_shape(points.at(point));
      visit(Point{place_of(tet, point), shape.six_volumes / (6 * points.count()),
                  quadrature_point(point, points.count()), deformation_of(points.at(point), shape),
                  deformation_of(moved.at(point), shape).h});
    }
  }

  static double contract(const Mat3<double>& a, const Mat3<double>& b) {
    return dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
  }

  [[nodiscard]] std::size_t place_of_pressure(const MixedLaw<double>& law, int tet, int corner) const {
    return law.entry_at(place_of(tet)).channel * model_.mesh.nodes.size() + model_.mesh.tets[tet][corner];
  }

  void find_pressures() {
    const MixedLaw<double> law = model_.materials.law();
    std::vector<std::array<std::pair<double, double>, 4>> of_corners(model_.mesh.tets.size());
    parallel_for(count_of(of_corners), elements_per_run, [&](int tet) {
      for_each_point(tet, [&](const Point& at) {
        law.respond(at.d, at.place, [&](const Response<double>& response, double /*bulk*/) {
          const double change = contract(response.volume.gradient, at.motion);
          for (int corner = 0; corner < 4; ++corner) {
            of_corners[tet][corner].first += 4 * at.volume * at.weights[corner] * response.volume.value;
            of_corners[tet][corner].second += 4 * at.volume * at.weights[corner] * change;
          }
        });
      });
    });
    pressures_.resize(model_.compliances.size());
    for (int tet = 0; tet < count_of(of_corners); ++tet) {
      for (int corner = 0; corner < 4; ++corner) {
        const std::size_t place = place_of_pressure(law, tet, corner);
        pressures_[place].first += of_corners[tet][corner].first / model_.compliances[place];
        pressures_[place].second += of_corners[tet][corner].second / model_.compliances[place];
      }
    }
  }

  // A node has the stiffness of its stiffest element, and equals share that.
  void share_out_contact() {
    const std::vector<RestModuli> moduli = rest_moduli(model_.materials);
    std::vector<std::pair<double, int>> stiffest(model_.mesh.nodes.size());
    for (int tet = 0; tet < count_of(moduli); ++tet) {
      const double modulus = contact_modulus(moduli[tet]);
      for (const int node : nodes_of(model_.mesh, tet)) {
        if (modulus > stiffest[node].first) stiffest[node] = {modulus, 0};
        if (modulus == stiffest[node].first) ++stiffest[node].second;
      }
    }
    of_contact_.resize(moduli.size());
    for (int tet = 0; tet < count_of(moduli); ++tet) {
      for (const int node : nodes_of(model_.mesh, tet)) {
        if (contact_modulus(moduli[tet]) == stiffest[node].first)
          of_contact_[tet] += adjoint_.works_by_stiffness[node] / stiffest[node].second;
      }
    }
  }

  // For each unit of volume.
  [[nodiscard]] double work_at(const MixedLaw<double>& law, int tet, const Point& at) const {
    double p = 0;
    double q = 0;
    double products = 0;
    for (int corner = 0; corner < 4 && !pressures_.empty(); ++corner) {
      const auto [own_p, own_q] = pressures_[place_of_pressure(law, tet, corner)];
      p += at.weights[corner] * own_p;
      q += at.weights[corner] * own_q;
      products += at.weights[corner] * own_p * own_q;
    }
    const double kept = law.kept_share(at.place);
    double work =
        contract(law.stress(at.d, at.place, GivenPressure<double>{!pressures_.empty(), p, kept}, {0, 0}), at.motion);
    if (pressures_.empty()) return work;
    law.respond(at.d, at.place, [&](const Response<double>& response, double bulk) {
      work += q * response.volume.value - products / ((1 - kept) * law.scale_at<double>(at.place) * bulk);
    });
    return work;
  }

  const ModelData& model_;
  const Adjoint& adjoint_;
  std::vector<std::pair<double, double>> pressures_;  // p and q, as `ModelData::compliances`
  std::vector<double> of_contact_;                    // per tetrahedron; see `DeviceContact::work_by_stiffness`
};

// One number of one material.
struct Constant {
  std::string name;
  int index;
};

std::vector<Constant> constants_of(const Material& material) {
  std::vector<Constant> constants;
  if (!material.young_per_tet.empty()) constants.push_back({"young", 0});
  for (const auto& [name, values] : material.parameters) {
    for (int i = 0; i < count_of(values) && (name != "young" || material.young_per_tet.empty()); ++i)
      constants.push_back({name, i});
  }
  return constants;
}

// Returns the change that it has made, which is 0 at a bound of the constant. With a modulus for each element, that is
// a share of each.
double change_constant(const ModelData& model, int index, const Constant& constant, double side, Material& material) {
  if (constant.name == "young" && !material.young_per_tet.empty()) {
    for (double& young : material.young_per_tet) young *= 1 + side * relative_change;
    return side * relative_change;
  }
  const MaterialEntry<double>& entry = model.materials.arrays.entries[index];
  double& value = material.parameters.at(constant.name)[constant.index];
  const double scale = constant.name == "poisson" ? 0.5 - value
                       : is_shear_parameter(constant.name)
                           ? std::max(std::abs(value), 1e-3 * initial_moduli(entry).shear)
                           : std::max(std::abs(value), 0.1);
  const double before = std::exchange(value, value + side * relative_change * scale);
  auto values = material.parameters;
  if (!material.young_per_tet.empty()) values["young"] = {1};
  try {
    static_cast<void>(
        make_material<double>(entry.constants.model, {values, model.materials.parameters[index].fibre_families()}));
  } catch (const SettingError&) {
    value = before;
  }
  return value - before;
}

void add_active_stresses(const ModelData& model, const ElementWorks& works, Adjoint& adjoint) {
  const std::vector<Vec4<double>> none(adjoint.values.size());
  const double unit = rest_moduli(model.materials).front().young();  // Pa
  const std::vector<double> without = works.under(model.materials, none);
  const std::vector<double> with = works.under(model.materials, std::vector(none.size(), Vec4<double>{unit, 0, 0, 0}));
  const MixedLaw<double> law = model.materials.law();
  for (int tet = 0; tet < count_of(with); ++tet) {
    const int value = law.entry_at(place_of(tet)).active_value;
    if (value >= 0) adjoint.by_values[value].x += (with[tet] - without[tet]) / unit;
  }
}

}  // namespace

// Each round changes one constant of every material, so the cost does not grow with their number.
std::vector<MaterialGradient> material_gradients(const ModelData& model, Adjoint& adjoint) {
  const ElementWorks works(model, adjoint);
  if (model.materials.is_active()) add_active_stresses(model, works, adjoint);
  const std::vector<Material>& materials = model.setup.materials;
  std::vector<MaterialGradient> gradients(materials.size());
  std::vector<std::vector<Constant>> constants;
  std::ranges::transform(materials, std::back_inserter(constants), constants_of);
  const std::size_t rounds = std::ranges::max(constants, {}, &std::vector<Constant>::size).size();
  const MaterialTable<double> table = model.materials.law().table;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::vector<double> spans(materials.size());
    const auto works_at = [&](double side) {
      Setup changed{.materials = materials, .analysis = model.setup.analysis};
      for (int i = 0; i < count_of(materials); ++i) {
        if (round < constants[i].size())
          spans[i] += side * change_constant(model, i, constants[i][round], side, changed.materials[i]);
      }
      return works.under(model.materials_of(changed), adjoint.values);
    };
    const std::vector<double> above = works_at(1);
    const std::vector<double> below = works_at(-1);
    std::vector<double> sums(materials.size());
    for (int i = 0; i < count_of(materials); ++i) {
      if (round < constants[i].size() && constants[i][round].name == "young")
        gradients[i].young_per_tet.resize(model.input_tets);
    }
    for (int tet = 0; tet < count_of(above); ++tet) {
      const int i = table.entry_number(tet);
      if (round >= constants[i].size()) continue;
      const double slope = (above[tet] - below[tet]) / spans[i];
      sums[i] += slope;
      const int input = model.original_tet[tet];
      if (constants[i][round].name == "young")
        gradients[i].young_per_tet[input] =
            materials[i].young_per_tet.empty() ? slope : slope / materials[i].young_per_tet[input];
    }
    for (int i = 0; i < count_of(materials); ++i) {
      if (round < constants[i].size() && (round > 0 || materials[i].young_per_tet.empty()))
        gradients[i].parameters[constants[i][round].name].push_back(sums[i]);
    }
  }
  return gradients;
}

}  // namespace tetfem::detail
