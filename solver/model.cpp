#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "mesh/csr.hpp"
#include "mesh/repair.hpp"
#include "solver/model_data.hpp"
#include "tetfem/error.hpp"

namespace tetfem {
namespace {

using detail::count_of;

void require_positive(double value, const char* name) {
  if (!(value > 0) || std::isinf(value)) throw InputError(fmt::format("{} must be above 0, not {}", name, value));
}

void require_not_negative(double value, const char* name) {
  if (!(value >= 0) || std::isinf(value)) throw InputError(fmt::format("{} must be 0 or more, not {}", name, value));
}

detail::NeoHookean<double> moduli_of(const Material& material) {
  require_positive(material.young, "Young's modulus");
  require_positive(material.density, "the density");
  if (!(material.poisson > -1 && material.poisson < 0.5)) {
    throw InputError(fmt::format("Poisson's ratio must lie above -1 and below 0.5, not {}", material.poisson));
  }
  return {.shear = material.young / (2 * (1 + material.poisson)),
          .bulk = material.young / (3 * (1 - 2 * material.poisson))};
}

void check_analysis(const Analysis& analysis) {
  require_not_negative(analysis.duration, "the duration");
  require_not_negative(static_cast<double>(analysis.steps), "the number of steps");
  require_not_negative(analysis.time_step, "the time step");
  require_not_negative(analysis.damping, "the damping");
  require_positive(analysis.tolerance, "the tolerance");
  require_positive(static_cast<double>(analysis.max_iterations), "the limit on iterations");
  if (analysis.type == AnalysisType::dynamics && (analysis.duration > 0) == (analysis.steps > 0)) {
    throw InputError("a dynamic analysis needs either a duration or a number of steps");
  }
}

void check_support(const Support& support, const std::vector<double>& node_volumes) {
  for (const int node : support.nodes) {
    if (node < 0 || node >= count_of(node_volumes)) {
      throw InputError(fmt::format("support \"{}\" refers to node {}, but there are {} nodes, numbered from 0",
                                   support.name, node, node_volumes.size()));
    }
  }
  if (std::ranges::none_of(support.nodes, [&](int node) { return node_volumes[node] > 0; })) {
    throw InputError(fmt::format("support \"{}\" holds no node of any tetrahedron", support.name));
  }
  if (!std::ranges::all_of(support.displacement, [](const auto& value) { return std::isfinite(value.value_or(0)); })) {
    throw InputError(fmt::format("support \"{}\" has a displacement that is not finite", support.name));
  }
}

std::vector<detail::Holders> assign_holders(const std::vector<Support>& supports,
                                            const std::vector<double>& node_volumes) {
  constexpr int most = std::numeric_limits<std::uint16_t>::max();
  if (supports.size() > most) throw InputError(fmt::format("there are more than {} supports", most));
  std::vector<detail::Holders> holders(node_volumes.size());
  for (int index = 0; index < count_of(supports); ++index) {
    const Support& support = supports[index];
    check_support(support, node_volumes);
    for (int axis = 0; axis < 3; ++axis) {
      if (!support.displacement[axis]) continue;
      for (const int node : support.nodes) {
        std::uint16_t& holder = holders[node].of_axis[axis];
        if (holder == 0) holder = static_cast<std::uint16_t>(index + 1);
        if (supports[holder - 1].displacement[axis] != support.displacement[axis]) {
          throw InputError(fmt::format(R"(supports "{}" and "{}" move node {} differently along {})",
                                       supports[holder - 1].name, support.name, node, "xyz"[axis]));
        }
      }
    }
  }
  return holders;
}

std::vector<double> lump_volumes(const TetMesh& mesh) {
  std::vector<double> volumes(mesh.nodes.size());
  for (const Tet& tet : mesh.tets) {
    const double quarter = detail::signed_volume(mesh.nodes, tet) / 4;
    for (const int node : tet) volumes[node] += quarter;
  }
  return volumes;
}

}  // namespace

Model::Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}

Model Model::build(TetMesh mesh, Setup setup) {
  auto data = std::make_shared<detail::ModelData>();
  data->material = moduli_of(setup.material);
  check_analysis(setup.analysis);
  if (!std::ranges::all_of(setup.gravity, [](double g) { return std::isfinite(g); })) {
    throw InputError("gravity is not finite");
  }
  data->report = detail::repair(mesh);
  data->node_volumes = lump_volumes(mesh);
  data->holders = assign_holders(setup.supports, data->node_volumes);
  data->mesh = std::move(mesh);
  data->setup = std::move(setup);
  return Model(std::move(data));
}

const MeshReport& Model::report() const { return data_->report; }

const Setup& Model::setup() const { return data_->setup; }

}  // namespace tetfem
