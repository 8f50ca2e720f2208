// Products with the tangent, and the factorisation that stands for its inverse.

#include "solver/api/access.hpp"
#include "solver/implicit/linear_solver.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/sample_material.hpp"

namespace tetfem::testing {
namespace {

class TangentProduct : public OnEachDevice {
 protected:
  struct Trial {
    Trial(const TetMesh& mesh, const tetfem::Setup& setup, const Field& shape, const Options& options)
        : model(Model::build(mesh, setup)),
          data(detail::Access::data(model)),
          simulation(model, options),
          controls(data),
          equations(data, controls, detail::Access::engine(simulation)),
          algebra(equations.algebra()),
          in(algebra.make_vector(algebra.nodes())),
          out(algebra.make_vector(algebra.nodes())) {
      algebra.upload(shape, equations.displacements());
      equations.set_factors(std::vector<double>(controls.size(), 1));
      equations.evaluate();
    }

    Field times(const Field& direction) {
      algebra.upload(direction, in);
      equations.multiply(in, algebra.reach(in), out);
      return algebra.download(out, direction.size());
    }

    Model model;
    const detail::ModelData& data;
    Simulation simulation;
    detail::Controls controls;
    detail::Equations equations;
    const detail::DeviceAlgebra& algebra;
    detail::Triple *in, *out;
  };

  static TetMesh mesh_for(Element element) {
    return element == Element::t10 ? with_edge_nodes(box_of(2, 2, 1), 0.01) : box_of(3, 3, 2);
  }

  // By central differences, with a far longer step than the product's own.
  static Field slope_of(const std::function<Field(const Field&)>& forces, const Field& shape, const Field& direction) {
    constexpr double step = 1e-4;
    std::array<Field, 2> ends{shape, shape};
    for (std::size_t i = 0; i < 3 * shape.size(); ++i) {
      ends[0][i / 3][i % 3] += step * direction[i / 3][i % 3];
      ends[1][i / 3][i % 3] -= step * direction[i / 3][i % 3];
    }
    Field slope = forces(ends[0]);
    const Field behind = forces(ends[1]);
    for (std::size_t i = 0; i < 3 * shape.size(); ++i)
      slope[i / 3][i % 3] = (slope[i / 3][i % 3] - behind[i / 3][i % 3]) / (2 * step);
    return slope;
  }
};

TEST_P(TangentProduct, MatchesTheOracleWithEveryElementAndStrategy) {
  for (const Element element : {Element::t4, Element::anp, Element::t10}) {
    const TetMesh mesh = mesh_for(element);
    const tetfem::Setup setup = dynamic_setup(1, element);
    const Oracle oracle(mesh, setup);
    const Field shape = wavy_field(mesh, 0.15);
    const Field direction = wavy_field(mesh, 1, 2);
    const Field wanted = slope_of([&](const Field& u) { return oracle.internal_forces(u); }, shape, direction);
    for (const Assembly assembly : {Assembly::gather, Assembly::atomic, Assembly::colored}) {
      Options options = in_double();
      options.assembly = assembly;
      EXPECT_LT(relative_error(Trial(mesh, setup, shape, options).times(direction), wanted), 1e-5);
    }
  }
}

// An even stretch along one axis repeats the other two, and an even swelling all three.
TEST_P(TangentProduct, HoldsForEveryMaterialAtRepeatedStretchesAndTheFactorisationInvertsIt) {
  for (const detail::MaterialKind& kind : detail::material_kinds()) {
    for (const Vector& strain : {Vector{0.2, -0.05, -0.05}, Vector{0.03, 0.03, 0.03}}) {
      if (kind.takes_fibres && strain[0] == strain[1]) continue;  // fibres turn taut just there
      const TetMesh mesh = mesh_for(Element::t10);
      tetfem::Setup setup{.element = Element::t10, .materials = {sample_material(kind)}};
      const Field shape = field_of(mesh, [&](const Vector& x) {
        return Vector{strain[0] * x[0], strain[1] * x[1], strain[2] * x[2]};
      });
      const Field direction = wavy_field(mesh, 1, 2);
      Trial trial(mesh, setup, shape, in_double());
      const Field product = trial.times(direction);
      const auto forces = [&](const Field& u) {
        trial.simulation.set_state(u);
        return forces_of(trial.simulation, mesh);
      };
      EXPECT_LT(relative_error(product, slope_of(forces, shape, direction)), 1e-4) << kind.name;

      const detail::Target target = detail::choose_target(in_double(), {});
      detail::LinearSolver solver(trial.data, trial.equations, target, [] { return false; });
      trial.equations.set_mass_term(1e4, trial.equations.displacements());
      trial.equations.evaluate();
      trial.algebra.upload(trial.times(direction), trial.in);
      ASSERT_TRUE(solver.estimate(trial.in, trial.out));
      EXPECT_LT(relative_error(trial.algebra.download(trial.out, shape.size()), direction), 1e-3) << kind.name;
    }
  }
}

RUN_ON_EACH_DEVICE(TangentProduct);

}  // namespace
}  // namespace tetfem::testing
