#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tetfem/mesh_file.hpp"
#include "tetfem/meshing.hpp"
#include "tetfem/simulation.hpp"

namespace tetfem {

/// Reads a VTK, Gmsh, TetGen, Medit, Abaqus or FEBio mesh, or meshes a closed surface (STL, OBJ, PLY) or a label image
/// (NIfTI, NRRD, MetaImage). Throws `InputError`, naming the file, place and cause.
/// `scale` is the metres in a unit of the file: 0.001 for millimetres. It scales the nodes, and no other array.
[[nodiscard]] MeshFile read_mesh(const std::filesystem::path& path, double scale = 1);
/// A `meshing.size` is refused for a file that has its tetrahedra already.
[[nodiscard]] MeshFile read_mesh(const std::filesystem::path& path, double scale, const MeshingOptions& meshing);

/// `mesh_surfaces` of what `read_surface` reads. With several files, each region gets the name of its own.
[[nodiscard]] MeshFile mesh_surface_files(std::span<const std::filesystem::path> paths, double scale = 1,
                                          const MeshingOptions& meshing = {});

/// Writes the tetrahedra and their arrays as `.vtu` or `.vtk`, in metres. The file appears whole or not at all.
void write_mesh(const std::filesystem::path& path, const MeshFile& mesh_file);

/// Reads an STL, OBJ or PLY file, or takes the boundary of any mesh that `read_mesh` reads. Throws `InputError`.
[[nodiscard]] TriangleMesh read_surface(const std::filesystem::path& path, double scale = 1);

/// A problem as its files describe it. docs/scenes.md has the format.
struct Scene {
  std::filesystem::path path;  ///< What was read: a scene file, or a mesh alone.
  std::filesystem::path mesh_path{};
  MeshFile mesh_file{};  ///< Scaled to metres.
  Setup setup{};
  std::int64_t samples = 0;               ///< Equal intervals at which the run is recorded. 0 takes the default.
  bool default_material = false;          ///< The scene gave no material.
  bool stretch_test = false;              ///< The scene gave no supports, loads, tools or initial velocity.
  std::vector<std::string> selections{};  ///< What each selection took, for the user to see.
  /// For each `SettingError::setting()`, where it was given: `file:line`, or the flag of an override.
  std::map<std::string, std::string> origins{};
  std::vector<std::string> warnings{};  ///< Likely mistakes that the `setup` does not show, so that no model can.
};

/// Settings that replace a scene's. Messages call them by their flags in `fem_solve`.
struct SceneOverrides {
  std::optional<double> scale{};
  std::optional<Element> element{};
  std::optional<double> young{};  ///< This and the next two apply to every material.
  std::optional<double> poisson{};
  std::optional<double> density{};
  std::vector<std::string> fixed_sides{};  ///< Each, such as `zmin`, becomes a support of that name.
  std::optional<Vector> gravity{};
  std::optional<double> duration{};  ///< This or the next makes the analysis dynamic.
  std::optional<std::int64_t> steps{};
  std::optional<double> time_step{};
  std::optional<double> damping{};
  std::optional<double> max_added_mass{};
  std::optional<double> tolerance{};
  std::optional<std::int64_t> samples{};
  std::optional<Solver> solver{};
  std::optional<double> mesh_size{};
};

/// Reads a `.toml` scene and its mesh. Any other file is a mesh, with an empty scene. Throws `InputError`, naming the
/// file and the line.
[[nodiscard]] Scene read_scene(const std::filesystem::path& path, const SceneOverrides& overrides = {});

/// `Model::build`, with errors that say where the setting at fault was given.
[[nodiscard]] Model build_model(const Scene& scene);

/// A state of the body, in the order of the input mesh. Nodes that `Element::t10` added come last.
struct Result {
  std::vector<Vector> displacements;         ///< m.
  std::vector<Vector> velocities{};          ///< m/s. May be empty.
  std::vector<ElementResult> elements{};     ///< May be empty.
  Precision precision = Precision::float64;  ///< In which files hold `elements` and `stresses`.
  Stresses stresses{};                       ///< May be empty.
  /// For `Element::t10`: the nodes and tetrahedra as they were simulated, which files hold in place of the input's.
  TetMesh mesh{};
  /// Once the solid has been cut, `.vtu` and `.vtk` files hold this in place of all the above.
  std::optional<CutShape> cut{};
};

enum class ResultFields { displacements, all };

/// The simulation's present state. Mid-side nodes that are not simulated are interpolated.
[[nodiscard]] Result read_result(Simulation& simulation, const MeshFile& mesh_file,
                                 ResultFields fields = ResultFields::all);

/// Throws `InputError` if `write_result` would not take this path. Call it before a long run.
void check_result_path(const std::filesystem::path& path);

/// Writes the mesh with its own arrays and the result's (`.vtk`, `.vtu`), or the rows `node,ux,uy,uz` of the
/// input's nodes (`.csv`). The file appears whole or not at all.
void write_result(const std::filesystem::path& path, const MeshFile& mesh_file, const Result& result);

/// Saves a state in the format of docs/checkpoints.md. The file appears whole or not at all, and is on the disk when
/// this returns. Throws `SystemError`, or `InputError` for a state that is not finite.
void write_checkpoint(const std::filesystem::path& path, const State& state);

/// A state for `Simulation::restore_state`. Throws `InputError`, naming the file and the cause, if it is damaged or of
/// another problem than `model`. Where the model is `t10` only by default, a state that `anp` saved keeps that element.
[[nodiscard]] State read_checkpoint(const std::filesystem::path& path, const Model& model);

}  // namespace tetfem
