#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tetfem/curve.hpp"
#include "tetfem/mesh.hpp"
#include "tetfem/tool.hpp"

namespace tetfem {

enum class Element {
  anp,        ///< Average nodal pressure: for nearly incompressible solids.
  t4,         ///< The plain tetrahedron: cheaper, but too stiff as Poisson's ratio nears 0.5.
  t10,        ///< The quadratic tetrahedron: far more accurate on a coarse mesh. Edges that have no node get one.
  automatic,  ///< `t10` for a mesh with `edge_nodes`, and otherwise `anp`. Scenes have it by default.
};

/// A share of the isochoric stiffness that relaxes.
struct PronyTerm {
  double share;  ///< Of the instantaneous stiffness. The shares add up to less than 1.
  double time;   ///< s.
};

/// Which stiffness the parameters of a material with Prony terms give. The bulk modulus is the same in both.
enum class Moduli {
  instantaneous,  ///< Before any relaxation.
  long_term,      ///< After all of it.
};

/// Adds `stress` f (x) f to the second Piola-Kirchhoff stress, where f is the first fibre family.
struct ActiveStress {
  double stress = 0;  ///< Pa.
  Curve curve{};
};

/// docs/materials.md gives each model's energy and parameters. The defaults are a soft tissue.
struct Material {
  std::string model = "neo-hookean";
  std::map<std::string, std::vector<double>> parameters{{"young", {3000}}, {"poisson", {0.45}}};
  double density = 1000;  ///< kg/m^3.
  /// The tetrahedra made of it. Empty means all that no other material names.
  std::vector<std::int32_t> tets{};
  /// In place of the parameter `young`: one value for each tetrahedron of the whole mesh, Pa.
  std::vector<double> young_per_tet{};
  /// For each fibre family, its direction at rest: one for all, or one for each tetrahedron of the whole mesh.
  std::vector<std::vector<Vector>> fibres{};
  std::vector<PronyTerm> prony{};
  std::string name{};
  Moduli moduli = Moduli::instantaneous;
  /// For each family, one direction for each node of the whole mesh. A family with none takes those of `fibres`.
  std::vector<std::vector<Vector>> nodal_fibres{};
  std::optional<ActiveStress> active{};
  std::optional<double> tear_stretch{};  ///< An element is taken away when its largest principal stretch passes this.
};

/// New constants for a `Material`. Those that it does not name keep their values.
struct MaterialChange {
  std::map<std::string, std::vector<double>> parameters{};
  std::vector<double> young_per_tet{};  ///< As in `Material`. A parameter `young` ends those.
};

/// Right-handed about `axis`. The curve scales the angle.
struct Rotation {
  Vector axis{0, 0, 1};
  Vector origin{};
  double degrees = 0;
};

/// Holds or moves nodes. Where supports overlap they must agree, and the first one gets the reaction.
struct Support {
  std::string name;
  std::vector<std::int32_t> nodes;
  /// Per axis, m, added to the rotation. An empty component is free.
  std::array<std::optional<double>, 3> displacement{0.0, 0.0, 0.0};
  std::optional<Rotation> rotation{};
  Curve curve{};
  std::optional<Vector> normal{};  ///< Makes it a roller, which holds only the component along this direction.
  /// One for each node of the whole mesh, m, added to `displacement`. Empty means zeros.
  std::vector<Vector> displacements{};
  std::optional<double> stiffness{};  ///< Makes it a bed of springs under its faces, Pa/m.
  std::optional<double> until{};      ///< It lets go at this time, s.
  std::vector<FaceNodes> faces{};     ///< As for a `Traction`. `nodes` may then be empty.
  std::string tool{};                 ///< The name of a tool that the nodes move with, and that feels their force.
};

/// Shared equally among its nodes. It keeps its direction.
struct Force {
  std::vector<std::int32_t> nodes;
  Vector total{};  ///< N.
  Curve curve{};
  std::string name{};
  std::optional<Vector> torque{};  ///< N m, about the present centre of the nodes. It adds no net force.
};

/// On the `faces` or, with none, on the boundary triangles whose three nodes are listed. It keeps its direction.
struct Traction {
  std::vector<std::int32_t> nodes;
  Vector value{};  ///< Pa, over the area at rest.
  Curve curve{};
  std::string name{};
  std::vector<FaceNodes> faces{};  ///< Inner ones too. `nodes` must then be empty, or hold all their corners.
  std::optional<Vector> total{};   ///< In place of `value`: N, spread by area at rest.
};

/// On the boundary's faces, which are given as for a `Traction`. It follows the deformed surface.
struct Pressure {
  std::vector<std::int32_t> nodes;
  double value = 0;  ///< Pa. Positive pushes on the solid.
  Curve curve{};
  std::string name{};
  std::vector<FaceNodes> faces{};
  std::optional<double> volume_change{};  ///< In place of `value`: the volume that the faces sweep, m^3.
  /// In place of `value`: a closed cavity holds a gas, at first at this absolute pressure, which also acts outside. Pa.
  std::optional<double> gas{};
};

/// Between two material points, or from one to a fixed point. Give one of `to` and `anchor`.
struct Spring {
  Vector from{};  ///< In the mesh, m.
  std::optional<Vector> to{};
  std::optional<Vector> anchor{};
  double stiffness = 0;                 ///< N/m.
  std::optional<double> rest_length{};  ///< m. By default, its length in the mesh.
  bool tension_only = false;
  std::string name{};
};

/// It runs without friction from the `anchor`, if it has one, through the material points, and is tied to the last. It
/// never pushes. Give one of `tension` and `pull`.
struct Cable {
  std::vector<Vector> points{};     ///< In the mesh, m.
  std::optional<Vector> anchor{};   ///< Fixed in space.
  std::optional<double> tension{};  ///< N.
  std::optional<double> pull{};     ///< How much shorter it is than in the mesh, m.
  Curve curve{};
  std::string name{};
};

/// A skin in plane stress, on faces that are given as for a `Traction`.
struct Membrane {
  std::vector<std::int32_t> nodes;
  double thickness = 0;  ///< m.
  double young = 0;      ///< Pa.
  double poisson = 0.45;
  double density = 1000;  ///< kg/m^3.
  std::string name{};
  std::vector<FaceNodes> faces{};
};

/// Makes the solid touch itself, and its bodies each other.
struct Contact {
  double friction = 0;  ///< Coulomb's coefficient.
};

/// Bonds nodes to the material points of other bodies in which, or on whose surface, they lie. Other nodes stay free.
struct Tie {
  std::vector<std::int32_t> nodes;
  std::string name{};
};

/// At that time the solid parts along a flat convex polygon.
struct Cut {
  std::vector<Vector> corners{};  ///< In the mesh, in their order round it, m.
  double time = 0;                ///< s.
  std::string name{};
};

struct Cutting {
  std::int64_t capacity = 0;  ///< The elements that cuts may affect. 0 is automatic; docs/cutting.md says how many.
};

/// A material point whose displacement and rotation `Simulation::measure` reports.
struct Probe {
  std::string name;
  Vector point{};  ///< At rest, m. In the body or on its surface.
};

enum class AnalysisType { statics, dynamics };

enum class Solver {
  automatic,        ///< In statics, whichever looks quicker, and the other if that does badly. In dynamics, explicit.
  explicit_solver,  ///< Central differences, and dynamic relaxation in statics.
  implicit_solver,  ///< Newton's method. Dynamics then takes steps of `time_step`, of any length.
};

struct Analysis {
  AnalysisType type = AnalysisType::statics;
  /// s. Dynamics with neither this nor `steps` is open-ended: it can only `advance`, and each ramp needs its own `end`.
  /// In statics time only moves along the curves, and 0 means 1.
  double duration = 0;

  // Dynamics.
  std::int64_t steps = 0;         ///< An exact number of steps.
  double time_step = 0;           ///< s. The longest step to take; 0 leaves it to stability alone.
  double damping = 0;             ///< Mass-proportional, 1/s.
  double max_added_mass = 0.001;  ///< The fraction of each body's mass that mass scaling may add.
  bool energy_balance = false;    ///< Sum up work and losses in every step, for `Energies::balance`.

  // Statics.
  double tolerance = 1e-5;                  ///< Out-of-balance force over loads and reactions, in 2-norms.
  std::int64_t max_iterations = 1'000'000;  ///< For each equilibrium.

  Solver solver = Solver::automatic;
};

/// Everything about a problem except its mesh. SI units.
struct Setup {
  Element element = Element::anp;
  std::vector<Material> materials{Material{}};
  std::vector<Support> supports{};
  std::vector<Force> forces{};
  std::vector<Traction> tractions{};
  std::vector<Pressure> pressures{};
  Vector gravity{};  ///< m/s^2.
  Curve gravity_curve{};
  std::vector<Vector> initial_velocities{};  ///< Per node, m/s. Empty means at rest.
  std::vector<Probe> probes{};
  Analysis analysis{};
  std::vector<Tool> tools{};
  std::vector<std::int32_t> leave_out{};  ///< Tetrahedra that are not simulated.
  double merge_nodes = 0;                 ///< Nodes nearer to each other than this are joined, m.
  std::optional<Contact> contact{};
  std::vector<Tie> ties{};
  std::vector<Spring> springs{};
  std::vector<Cable> cables{};
  std::vector<Membrane> membranes{};
  /// The mesh is already in equilibrium under the loads of time 0. Displacements count from it all the same.
  bool prestress = false;
  std::vector<Cut> cuts{};
  /// Lets a simulation be cut by calls. Cuts, tools that cut or remove, and a `tear_stretch` do so too.
  std::optional<Cutting> cutting{};
};

/// Supports for a stretch test along the longest side of the bounding box: "held" fixes the nodes in its lowest 5%,
/// and "pulled" moves those in its highest 5% by 5% of its length.
[[nodiscard]] std::vector<Support> stretch_test_supports(const TetMesh& mesh);

}  // namespace tetfem
