// The C API. docs/c-api.md has the rules in full. In short:
// - Units are SI, and indices count from 0. Arrays have no gaps, and a count is of rows: nodes, not numbers.
// - What a call is given is copied. A pointer may be null only where that is said, or where its count is 0.
// - Handles may be destroyed in any order. Destroying null does nothing.
// - A struct that begins with `size` may gain members. Set that to its `sizeof` before a call reads or fills it.
// - Functions and constants are added, but never changed. Take an error, status or freshness that is new as a failure.

#ifndef TETFEM_TETFEM_H
#define TETFEM_TETFEM_H

// NOLINTBEGIN(modernize-*): this is C
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Errors ----------------------------------------------------------------------------------------------------------

typedef int32_t tetfem_error;
enum {
  TETFEM_OK = 0,
  TETFEM_ERROR_INPUT = 1,     ///< An argument, a setting or a file's content is wrong.
  TETFEM_ERROR_SYSTEM = 2,    ///< The GPU, the file system or a library failed.
  TETFEM_ERROR_MEMORY = 3,    ///< The host has too little.
  TETFEM_ERROR_INTERNAL = 4,  ///< A defect in tetfem.
};

/// Why this thread's last failed call failed. It stays until the next one fails.
const char* tetfem_last_error(void);
/// Of the library that is loaded: major, minor and patch, as in "0.1.0".
const char* tetfem_version(void);

// Describing a problem ---------------------------------------------------------------------------------------------

/// A mesh, and all that acts on it. `tetfem_model_build` checks the values. Use it from one thread at a time.
typedef struct tetfem_setup tetfem_setup;

/// Takes a tool's own frame into the world's.
typedef struct tetfem_pose {
  double position[3];
  double orientation[4];  ///< A quaternion, w first, of any length but 0.
} tetfem_pose;

/// What a problem has lists of.
enum {
  TETFEM_ITEM_NODE = 0,
  TETFEM_ITEM_TET = 1,
  TETFEM_ITEM_SUPPORT = 2,
  TETFEM_ITEM_FORCE = 3,
  TETFEM_ITEM_TRACTION = 4,
  TETFEM_ITEM_PRESSURE = 5,
  TETFEM_ITEM_GRAVITY = 6,  ///< Always one.
  TETFEM_ITEM_TOOL = 7,
  TETFEM_ITEM_WARNING = 8,
  TETFEM_ITEM_PROBE = 9,
  TETFEM_ITEM_CABLE = 10,
  TETFEM_ITEM_SPRING = 11,
  TETFEM_ITEM_MEMBRANE = 12,
};
enum { TETFEM_ANALYSIS_STATICS = 0, TETFEM_ANALYSIS_DYNAMICS = 1 };
/// `AUTO` is `T10` for a mesh with nodes on its edges, and otherwise `ANP`.
enum { TETFEM_ELEMENT_ANP = 0, TETFEM_ELEMENT_T4 = 1, TETFEM_ELEMENT_T10 = 2, TETFEM_ELEMENT_AUTO = 3 };
enum {
  TETFEM_SETTING_TIME_STEP = 0,       ///< The longest step to take. 0, the default, leaves it to stability.
  TETFEM_SETTING_DAMPING = 1,         ///< Mass-proportional, 1/s. Default 0.
  TETFEM_SETTING_MAX_ADDED_MASS = 2,  ///< The fraction of a body's mass that scaling may add. Default 0.001.
  TETFEM_SETTING_TOLERANCE = 3,       ///< Statics: out-of-balance force over loads and reactions. Default 1e-5.
  TETFEM_SETTING_MAX_ITERATIONS = 4,  ///< Statics: for each equilibrium. Default 1e6.
};
enum { TETFEM_AXIS_X = 1, TETFEM_AXIS_Y = 2, TETFEM_AXIS_Z = 4, TETFEM_AXIS_ALL = 7 };
enum {
  TETFEM_SHAPE_PLANE = 0,    ///< All that lies below z = 0. No dimensions.
  TETFEM_SHAPE_SPHERE = 1,   ///< The radius.
  TETFEM_SHAPE_CAPSULE = 2,  ///< The radius, and the length of its axis, which is along z.
  TETFEM_SHAPE_BOX = 3,      ///< Three sides.
};
enum {
  TETFEM_CURVE_STEP = 0,    ///< One number: the time from which it is 1.
  TETFEM_CURVE_LINEAR = 1,  ///< Two numbers: the times at which it leaves 0 and reaches 1.
  TETFEM_CURVE_SMOOTH = 2,  ///< The same, with no speed or acceleration at either end.
  TETFEM_CURVE_SINE = 3,    ///< Two numbers: the time at which it starts, and the frequency.
  TETFEM_CURVE_TABLE = 4,   ///< Pairs of numbers: a rising time, and the factor.
};

/// `nodes` is [node_count][3], and `tets` [tet_count][4]. It starts as a static analysis with the `ANP` element.
tetfem_error tetfem_setup_create(const double* nodes, int32_t node_count, const int32_t* tets, int32_t tet_count,
                                 tetfem_setup** setup);
/// These two mesh a shape, as docs/meshing.md describes. A `mesh_size` of 0 is automatic. With `quadratic` the edges
/// get nodes, and the element is `T10`.
tetfem_error tetfem_setup_mesh_surface(const double* vertices, int32_t vertex_count, const int32_t* triangles,
                                       int32_t triangle_count, double mesh_size, int32_t quadratic,
                                       tetfem_setup** setup);
/// The first index of `labels` runs fastest. `steps` is [3][3]: from a voxel to the next along each index, m.
tetfem_error tetfem_setup_mesh_labels(const uint16_t* labels, const int32_t shape[3], const double origin[3],
                                      const double steps[9], double mesh_size, int32_t quadratic, tetfem_setup** setup);
void tetfem_setup_destroy(tetfem_setup* setup);
/// The rest positions, [count][3], which last as long as the set-up.
tetfem_error tetfem_setup_get_nodes(const tetfem_setup* setup, const double** nodes, int32_t* count);
/// Likewise the tetrahedra, [count][4].
tetfem_error tetfem_setup_get_tets(const tetfem_setup* setup, const int32_t** tets, int32_t* count);
/// What reading or meshing found that may make the answer wrong. `text` is null past the last.
tetfem_error tetfem_setup_get_warning(const tetfem_setup* setup, int32_t index, const char** text);
/// For `T10`: [tet_count][6] nodes on the edges 01, 12, 20, 03, 13 and 23. An edge with -1 gets a new node.
tetfem_error tetfem_setup_set_edge_nodes(tetfem_setup* setup, const int32_t* edge_nodes, int32_t tet_count);

/// A `duration` of 0 leaves dynamics open-ended, for `tetfem_simulation_advance` and loops. In statics it means 1.
tetfem_error tetfem_setup_set_analysis(tetfem_setup* setup, int32_t analysis, double duration);
tetfem_error tetfem_setup_set_element(tetfem_setup* setup, int32_t element);
tetfem_error tetfem_setup_set_number(tetfem_setup* setup, int32_t setting, double value);

// A function with an `index` adds an item to the end of its list, and says where. `index` may be null.

/// `model` is one of docs/materials.md. No `tets` means all that no other material names. A set-up with no material is
/// of a soft tissue.
tetfem_error tetfem_setup_add_material(tetfem_setup* setup, const char* model, double density, const int32_t* tets,
                                       int32_t count, int32_t* index);
tetfem_error tetfem_setup_set_parameter(tetfem_setup* setup, int32_t material, const char* name, const double* values,
                                        int32_t count);
/// In place of the parameter "young": one value for each tetrahedron of the mesh.
tetfem_error tetfem_setup_set_young_per_tet(tetfem_setup* setup, int32_t material, const double* values, int32_t count);
/// A family of fibres. `directions` is [count][3]: one for all, or one for each tetrahedron of the mesh.
tetfem_error tetfem_setup_add_fibres(tetfem_setup* setup, int32_t material, const double* directions, int32_t count);
/// A `share` of the isochoric stiffness that relaxes with this `time` constant.
tetfem_error tetfem_setup_add_prony_term(tetfem_setup* setup, int32_t material, double share, double time);

/// Holds the `axes` (a sum of `TETFEM_AXIS_`) of the nodes at `displacement`, which may be null for zeros.
tetfem_error tetfem_setup_add_support(tetfem_setup* setup, const int32_t* nodes, int32_t count, int32_t axes,
                                      const double displacement[3], int32_t* index);
tetfem_error tetfem_setup_set_support_rotation(tetfem_setup* setup, int32_t support, const double axis[3],
                                               const double origin[3], double degrees);
/// Shared equally among the nodes.
tetfem_error tetfem_setup_add_force(tetfem_setup* setup, const int32_t* nodes, int32_t count, const double total[3],
                                    int32_t* index);
/// These two act on the boundary triangles whose three nodes are listed. A pressure follows the surface.
tetfem_error tetfem_setup_add_traction(tetfem_setup* setup, const int32_t* nodes, int32_t count, const double value[3],
                                       int32_t* index);
tetfem_error tetfem_setup_add_pressure(tetfem_setup* setup, const int32_t* nodes, int32_t count, double value,
                                       int32_t* index);
tetfem_error tetfem_setup_set_gravity(tetfem_setup* setup, const double gravity[3]);

/// A tool starts at the origin, with no friction.
tetfem_error tetfem_setup_add_tool(tetfem_setup* setup, int32_t shape, const double* dimensions, int32_t count,
                                   int32_t* index);
/// Inside a closed surface, for which a grid of distances with `resolution` cells along its longest side stands.
tetfem_error tetfem_setup_add_mesh_tool(tetfem_setup* setup, const double* vertices, int32_t vertex_count,
                                        const int32_t* triangles, int32_t triangle_count, int32_t resolution,
                                        int32_t* index);
/// Coulomb's coefficient, and a factor on the contact's automatic stiffness, which is 1 by default.
tetfem_error tetfem_setup_set_tool_contact(tetfem_setup* setup, int32_t tool, double friction, double stiffness);
/// It passes through the poses at equal intervals as its curve goes from 0 to 1. One pose is where it starts.
tetfem_error tetfem_setup_set_tool_path(tetfem_setup* setup, int32_t tool, const tetfem_pose* poses, int32_t count);

/// The factor against time on a support, a load or a tool's path. `item` is a `TETFEM_ITEM_`.
tetfem_error tetfem_setup_set_curve(tetfem_setup* setup, int32_t item, int32_t index, int32_t curve,
                                    const double* numbers, int32_t count);

// These three set anything by its key, such as "support[0].normal" or "pressure[1].cavity". An index one past the end
// of a list adds an item. `count` is of numbers, and none unsets what is optional. docs/c-api.md has the keys.

tetfem_error tetfem_setup_set_numbers(tetfem_setup* setup, const char* key, const double* numbers, int32_t count);
tetfem_error tetfem_setup_set_integers(tetfem_setup* setup, const char* key, const int32_t* integers, int32_t count);
tetfem_error tetfem_setup_set_text(tetfem_setup* setup, const char* key, const char* text);

// Models -----------------------------------------------------------------------------------------------------------

/// A checked problem. It is immutable, and may be shared between threads.
typedef struct tetfem_model tetfem_model;

tetfem_error tetfem_model_build(const tetfem_setup* setup, tetfem_model** model);
void tetfem_model_destroy(tetfem_model* model);
tetfem_error tetfem_model_get_count(const tetfem_model* model, int32_t item, int32_t* count);
/// The rest positions, [count][3], which last as long as the model. The nodes that `T10` added come last.
tetfem_error tetfem_model_get_nodes(const tetfem_model* model, const double** nodes, int32_t* count);
/// The same with no loads. They differ only with the key `prestress`.
tetfem_error tetfem_model_get_unloaded_nodes(const tetfem_model* model, const double** nodes, int32_t* count);
/// What looks like a mistake, but can be solved. The text lasts as long as the model.
tetfem_error tetfem_model_get_warning(const tetfem_model* model, int32_t index, const char** text);
/// The automatic step at rest, and the fraction of the total mass that scaling added for it.
tetfem_error tetfem_model_get_time_step(const tetfem_model* model, double* time_step, double* added_mass);

// Simulations ------------------------------------------------------------------------------------------------------

/// The state of one model on one device. Use it from one thread at a time, except where noted.
typedef struct tetfem_simulation tetfem_simulation;
/// A copy of all that changes in a simulation. It is immutable.
typedef struct tetfem_state tetfem_state;

enum { TETFEM_DEVICE_AUTOMATIC = 0, TETFEM_DEVICE_CPU = 1, TETFEM_DEVICE_CUDA = 2 };
enum {
  TETFEM_ASSEMBLY_AUTOMATIC = 0,
  TETFEM_ASSEMBLY_ATOMIC = 1,
  TETFEM_ASSEMBLY_COLORED = 2,
  TETFEM_ASSEMBLY_GATHER = 3,
};
enum { TETFEM_LAYOUT_AUTOMATIC = 0, TETFEM_LAYOUT_FLAT = 1, TETFEM_LAYOUT_TILED = 2 };
enum { TETFEM_PRECISION_FLOAT32 = 0, TETFEM_PRECISION_FLOAT64 = 1 };
enum { TETFEM_FIELD_DISPLACEMENT = 0, TETFEM_FIELD_VELOCITY = 1, TETFEM_FIELD_INTERNAL_FORCE = 2 };
enum {
  TETFEM_STATUS_COMPLETED = 0,
  TETFEM_STATUS_CONVERGED = 1,
  TETFEM_STATUS_NOT_CONVERGED = 2,
  TETFEM_STATUS_DIVERGED = 3,
  TETFEM_STATUS_INTERRUPTED = 4,
};

/// Zeros are the defaults.
typedef struct tetfem_options {
  int64_t size;
  int32_t device;
  int32_t gpu;  ///< CUDA device number.
  int32_t precision;
  int32_t assembly;
  int32_t layout;
  int32_t threads;  ///< Of the CPU.
  void* stream;     ///< A `cudaStream_t` that outlives the simulation. Null makes a new one.
} tetfem_options;

typedef struct tetfem_step_report {
  int64_t size;
  int32_t status;             ///< Divergence is no error: it shows only here.
  int32_t failing_element;    ///< After `DIVERGED` or `NOT_CONVERGED`, the most distorted tetrahedron; else -1.
  int64_t steps;              ///< Or static iterations, since the simulation began.
  int64_t inverted_elements;  ///< Now.
  double time;                ///< Simulated.
  double time_step;           ///< The longest allowed now. 0 in statics.
  double residual;            ///< Statics: what was compared with the tolerance.
} tetfem_step_report;

/// How the last `advance` or `run_to` went about it.
typedef struct tetfem_solver_report {
  int64_t size;
  int32_t is_implicit;        ///< 1 if the implicit solver took the last step.
  int32_t in_double;          ///< 1 if float was asked for, but its rounding stood in the way of the right answer.
  int64_t force_evaluations;  ///< Force passes and products with the tangent, since the simulation began.
  int64_t bucklings;          ///< Statics: how often the body has buckled or snapped through.
} tetfem_solver_report;

/// Of the body on a tool.
typedef struct tetfem_wrench {
  double force[3];
  double torque[3];  ///< About `position`.
  double position[3];
} tetfem_wrench;

/// How deep one surface is inside another.
typedef struct tetfem_penetration {
  int64_t size;
  double depth;            ///< Now.
  double peak;             ///< Of all time steps so far.
  int32_t is_large;        ///< 1 if it has been over a twentieth of a face's size.
  int32_t passed_through;  ///< For the solid: 1 if `run_to` has seen its surface pass through itself.
} tetfem_penetration;

/// [nodes][3] numbers in the memory of the device that runs a simulation.
typedef struct tetfem_device_array {
  int64_t size;
  const void* data;
  int32_t nodes;
  int32_t precision;
  int32_t device;
  int32_t gpu;
} tetfem_device_array;

/// `options` may be null.
tetfem_error tetfem_simulation_create(const tetfem_model* model, const tetfem_options* options,
                                      tetfem_simulation** simulation);
void tetfem_simulation_destroy(tetfem_simulation* simulation);
/// Those in force, with nothing left automatic.
tetfem_error tetfem_simulation_get_options(const tetfem_simulation* simulation, tetfem_options* options);
/// Why `TETFEM_DEVICE_AUTOMATIC` took the CPU, or else an empty text. It lasts as long as the simulation.
tetfem_error tetfem_simulation_get_fallback_reason(const tetfem_simulation* simulation, const char** text);

/// By exactly `seconds`: in as many steps as stability needs or, in statics, to the equilibrium of that time.
tetfem_error tetfem_simulation_advance(tetfem_simulation* simulation, double seconds, tetfem_step_report* report);
/// Up to this `fraction` of the analysis. 1 is all of it.
tetfem_error tetfem_simulation_run_to(tetfem_simulation* simulation, double fraction, tetfem_step_report* report);
tetfem_error tetfem_simulation_get_solver_report(const tetfem_simulation* simulation, tetfem_solver_report* report);
/// Steps finished, and the fraction of the current call. Safe from any thread.
tetfem_error tetfem_simulation_get_progress(const tetfem_simulation* simulation, int64_t* steps, double* fraction);
/// Makes the current run, or else the next, end as `INTERRUPTED`. It can be run on. Safe from any thread.
tetfem_error tetfem_simulation_cancel(tetfem_simulation* simulation);

// Each of these takes its item off its curve for good. A move is spread over the next run; a load acts at once.

tetfem_error tetfem_simulation_move_tool(tetfem_simulation* simulation, int32_t tool, const tetfem_pose* pose);
/// `degrees` is for a support that has a rotation.
tetfem_error tetfem_simulation_move_support(tetfem_simulation* simulation, int32_t support,
                                            const double displacement[3], double degrees);
tetfem_error tetfem_simulation_set_force(tetfem_simulation* simulation, int32_t force, const double total[3]);
tetfem_error tetfem_simulation_set_traction(tetfem_simulation* simulation, int32_t traction, const double value[3]);
tetfem_error tetfem_simulation_set_pressure(tetfem_simulation* simulation, int32_t pressure, double value);
tetfem_error tetfem_simulation_set_gravity(tetfem_simulation* simulation, const double gravity[3]);
/// Any load, by a key such as "force[0].torque". `count` is of numbers.
tetfem_error tetfem_simulation_set_load(tetfem_simulation* simulation, const char* key, const double* numbers,
                                        int32_t count);

/// Ties to the tool the patch of the surface within `reach`. `held`, which may be null, gets how many nodes it holds.
tetfem_error tetfem_simulation_grasp(tetfem_simulation* simulation, int32_t tool, double reach, int32_t* held);
tetfem_error tetfem_simulation_release(tetfem_simulation* simulation, int32_t tool);

/// From the last step. It costs nothing.
tetfem_error tetfem_simulation_get_tool_wrench(const tetfem_simulation* simulation, int32_t tool,
                                               tetfem_wrench* wrench);
tetfem_error tetfem_simulation_get_tool_pose(const tetfem_simulation* simulation, int32_t tool, tetfem_pose* pose);
/// Of a tool into the solid or, if `tool` is -1, of the solid into itself. It allocates.
tetfem_error tetfem_simulation_read_penetration(tetfem_simulation* simulation, int32_t tool,
                                                tetfem_penetration* penetration);
/// One for each node. It allocates, and takes as long as recovering the stresses.
tetfem_error tetfem_simulation_read_contact_pressures(tetfem_simulation* simulation, double* pressures, int32_t count);
/// Of each support on the body, [count][3]. `torques` may be null. It allocates, and takes as long as three steps.
tetfem_error tetfem_simulation_read_reactions(tetfem_simulation* simulation, double* forces, double* torques,
                                              int32_t count);
// These four take as long, and allocate too.

/// Both are [count][3]. A rotation lies along its axis, and is as long as its angle in degrees.
tetfem_error tetfem_simulation_read_probes(tetfem_simulation* simulation, double* displacements, double* rotations,
                                           int32_t count);
/// Pa, and the volumes that they have swept, m^3.
tetfem_error tetfem_simulation_read_pressures(tetfem_simulation* simulation, double* values, double* volume_changes,
                                              int32_t count);
/// m and N.
tetfem_error tetfem_simulation_read_cables(tetfem_simulation* simulation, double* lengths, double* tensions,
                                           int32_t count);
tetfem_error tetfem_simulation_read_springs(tetfem_simulation* simulation, double* lengths, double* tensions,
                                            int32_t count);

/// `values` is [count][3], for all nodes.
tetfem_error tetfem_simulation_read_field(tetfem_simulation* simulation, int32_t field, double* values, int32_t count);
/// Cauchy's, [count][6], for all tetrahedra: xx, yy, zz, xy, yz, xz. It allocates.
tetfem_error tetfem_simulation_read_stresses(tetfem_simulation* simulation, double* stresses, int32_t count);
/// The smooth Cauchy stress at all nodes, [count][6], and the mesh's relative error in the energy norm. Either may be
/// null.
tetfem_error tetfem_simulation_recover_stresses(tetfem_simulation* simulation, double* stresses, int32_t count,
                                                double* error_estimate);
/// Complete on return. Each field has one array, which its first call allocates and the simulation owns.
tetfem_error tetfem_simulation_get_device_array(tetfem_simulation* simulation, int32_t field,
                                                tetfem_device_array* array);

/// Both are [count][3], for all nodes, or null for zeros. Prony terms and contacts forget their past.
tetfem_error tetfem_simulation_set_state(tetfem_simulation* simulation, const double* displacements,
                                         const double* velocities, int32_t count);
tetfem_error tetfem_simulation_save_state(tetfem_simulation* simulation, tetfem_state** state);
/// From any simulation of the same model, whatever its options.
tetfem_error tetfem_simulation_restore_state(tetfem_simulation* simulation, const tetfem_state* state);
void tetfem_state_destroy(tetfem_state* state);

// Skins ------------------------------------------------------------------------------------------------------------

/// Triangles that move with a solid, for drawing. It is immutable, and may be shared between threads.
typedef struct tetfem_skin tetfem_skin;

/// The solid's own boundary, wound anticlockwise from outside.
tetfem_error tetfem_skin_create(const tetfem_model* model, tetfem_skin** skin);
/// Ties each vertex of a visual mesh to the tetrahedron that it lies in, or else to the nearest.
tetfem_error tetfem_skin_bind(const tetfem_model* model, const double* vertices, int32_t vertex_count,
                              const int32_t* triangles, int32_t triangle_count, tetfem_skin** skin);
void tetfem_skin_destroy(tetfem_skin* skin);
/// At rest. Both are [count][3], and last as long as the skin.
tetfem_error tetfem_skin_get_mesh(const tetfem_skin* skin, const double** vertices, int32_t* vertex_count,
                                  const int32_t** triangles, int32_t* triangle_count);
/// From the displacements of all nodes, [vertex_count][3] positions and unit normals. `normals` may be null.
tetfem_error tetfem_skin_deform(const tetfem_skin* skin, const double* displacements, int32_t node_count,
                                float* positions, float* normals, int32_t vertex_count);

// Cutting ----------------------------------------------------------------------------------------------------------

// For a model that can be cut. `had_room`, which may be null, gets 0 if the capacity for cuts is used up.

/// Parts the solid along a flat convex polygon of [count][3] corners, which are given in the mesh.
tetfem_error tetfem_simulation_cut(tetfem_simulation* simulation, const double* corners, int32_t count,
                                   int32_t* had_room);
/// Takes away the tetrahedra of the input whose entry is not 0.
tetfem_error tetfem_simulation_remove(tetfem_simulation* simulation, const uint8_t* mask, int32_t count,
                                      int32_t* had_room);
/// The number of parts that hang together by faces.
tetfem_error tetfem_simulation_count_pieces(tetfem_simulation* simulation, int64_t* pieces);

/// What a skin needs to know of the cuts so far.
typedef struct tetfem_cut_record tetfem_cut_record;
/// The record stays as it is until the next such call. `cutting_stopped`, which may be null, gets 1 if the capacity is
/// used up.
tetfem_error tetfem_simulation_get_cuts(tetfem_simulation* simulation, const tetfem_cut_record** record,
                                        int32_t* cutting_stopped);

/// A skin that is parted along cuts, and gains the faces that they lay bare. Use it from one thread at a time.
typedef struct tetfem_cut_skin tetfem_cut_skin;

/// A vertex is `share` of the way between two of the visual mesh. `from` is -1 if it is on no edge of that.
typedef struct tetfem_vertex_source {
  int32_t from, to;
  float share;
} tetfem_vertex_source;

/// Its arrays stay as they are until the skin is updated again.
typedef struct tetfem_drawing {
  int64_t size;
  const float* positions;  ///< These three are [vertex_count][3].
  const float* normals;
  const float* rest_positions;
  const int32_t* triangles;  ///< [triangle_count][3].
  const tetfem_vertex_source* sources;
  int32_t vertex_count;
  int32_t triangle_count;
  int32_t first_cut_triangle;  ///< Those from here on have been laid bare.
  int32_t has_changed;         ///< 1 if the triangles are not those of the last update.
} tetfem_drawing;

/// As `tetfem_skin_bind`. With no vertices and no triangles, it is the solid's own boundary.
tetfem_error tetfem_cut_skin_create(const tetfem_model* model, const double* vertices, int32_t vertex_count,
                                    const int32_t* triangles, int32_t triangle_count, tetfem_cut_skin** skin);
void tetfem_cut_skin_destroy(tetfem_cut_skin* skin);
/// The displacements and the record are of one moment. It allocates nothing.
tetfem_error tetfem_cut_skin_update(tetfem_cut_skin* skin, const double* displacements, int32_t node_count,
                                    const tetfem_cut_record* record, tetfem_drawing* drawing);

// The real-time loop -----------------------------------------------------------------------------------------------

/// Runs a dynamic simulation on a thread of its own. Posting and reading never lock, wait, allocate or call CUDA.
typedef struct tetfem_loop tetfem_loop;

/// Called on the loop's thread ahead of each frame, to change loads and supports through a handle that is valid only
/// during the call. Anything but 0 faults the loop.
typedef int32_t (*tetfem_frame_callback)(tetfem_simulation* simulation, void* context);

/// Zeros are the defaults.
typedef struct tetfem_loop_options {
  int64_t size;
  double period;                       ///< A frame starts this often, and advances by as much. Default 0.001.
  double snapshot_period;              ///< Default 1/60. Less than `period` takes every frame.
  double stale_periods;                ///< What is overdue by this many periods is stale. Default 3.
  tetfem_frame_callback before_frame;  ///< May be null.
  void* context;
} tetfem_loop_options;

enum {
  TETFEM_FRESHNESS_FRESH = 0,
  TETFEM_FRESHNESS_STALE = 1,    ///< The loop has fallen behind, or has stopped.
  TETFEM_FRESHNESS_FAULTED = 2,  ///< The loop has ended on a fault. This is the last sound one.
};

typedef struct tetfem_force_sample {
  int64_t size;
  tetfem_wrench wrench;
  int32_t freshness;
  int32_t grasped_nodes;
  int64_t frame;  ///< Frames finished.
  int64_t pose;   ///< The `number` of the pose that it answers; 0 before the first.
  double time;    ///< Simulated.
  double age;     ///< Since it was published.
} tetfem_force_sample;

/// All of one frame.
typedef struct tetfem_snapshot {
  int64_t size;
  const double* displacements;  ///< [nodes][3].
  const tetfem_pose* tools;     ///< [tools].
  int64_t frame;
  int64_t freshness;
  double time;  ///< Simulated.
  // These three are null unless the set-up has a cable, a spring, or a pressure with `volume_change` or `gas`.
  const double* pressures;  ///< [pressures][2]: the value, and the volume that it has swept.
  const double* cables;     ///< [cables][2]: the length and the tension.
  const double* springs;    ///< Likewise.
  const tetfem_cut_record* cuts;
  int64_t cutting_stopped;
} tetfem_snapshot;

typedef struct tetfem_loop_statistics {
  int64_t size;
  int64_t frames;
  int64_t steps;
  int64_t missed_deadlines;
  double median, p90, p99, p999, worst;  ///< Latencies, from taking a frame's poses to publishing its forces.
} tetfem_loop_statistics;

/// `options` may be null. Until the loop is stopped, the simulation refuses all calls but the one for its progress.
tetfem_error tetfem_loop_start(tetfem_simulation* simulation, const tetfem_loop_options* options, tetfem_loop** loop);
/// Waits for the loop's thread. All that is below can still be read.
tetfem_error tetfem_loop_stop(tetfem_loop* loop);
/// Stops it too.
void tetfem_loop_destroy(tetfem_loop* loop);

// For each tool, from one thread at a time. A frame takes the latest pose, and the latest grasp or release.

/// `number`, which may be null, gets the count of poses posted for this tool.
tetfem_error tetfem_loop_post_pose(tetfem_loop* loop, int32_t tool, const tetfem_pose* pose, int64_t* number);
tetfem_error tetfem_loop_post_grasp(tetfem_loop* loop, int32_t tool, double reach);
tetfem_error tetfem_loop_post_release(tetfem_loop* loop, int32_t tool);
tetfem_error tetfem_loop_get_force(tetfem_loop* loop, int32_t tool, tetfem_force_sample* sample);

/// `tetfem_simulation_set_load`, at the start of the next frame. For each key, from one thread at a time.
tetfem_error tetfem_loop_post_load(tetfem_loop* loop, const char* key, const double* numbers, int32_t count);

/// From one thread at a time. Its arrays stay as they are until the next call.
tetfem_error tetfem_loop_get_snapshot(tetfem_loop* loop, tetfem_snapshot* snapshot);
/// Safe from any thread.
tetfem_error tetfem_loop_get_statistics(const tetfem_loop* loop, tetfem_loop_statistics* statistics);
/// Why the loop ended by itself, or else "". The text lasts as long as the loop. Safe from any thread.
tetfem_error tetfem_loop_get_fault(const tetfem_loop* loop, const char** text);

// Parameters and gradients -----------------------------------------------------------------------------------------

/// A material's constant, such as "poisson", or else "young_per_tet". `count` is of numbers.
typedef struct tetfem_parameter {
  const char* name;
  const double* values;
  int32_t count;
} tetfem_parameter;

/// The derivatives of a number by the results. Each is [count][3] for all of its items, or null for zeros.
typedef struct tetfem_result_weights {
  int64_t size;
  const double* displacements;
  const double* probes;
  const double* reactions;
  const double* tool_forces;
} tetfem_result_weights;

/// The derivatives of that number by all that its equilibrium depends on. It is immutable.
typedef struct tetfem_gradient tetfem_gradient;

/// Changes those constants, and keeps the others and the state. No other thread may call meanwhile.
tetfem_error tetfem_simulation_set_material(tetfem_simulation* simulation, int32_t material,
                                            const tetfem_parameter* parameters, int32_t count);
/// At a static equilibrium. It fails for what is not differentiated.
tetfem_error tetfem_simulation_find_gradient(tetfem_simulation* simulation, const tetfem_result_weights* weights,
                                             tetfem_gradient** gradient);
void tetfem_gradient_destroy(tetfem_gradient* gradient);
/// By a key such as "material[0].young"; docs/gradients.md lists them. The numbers last as long as the gradient.
tetfem_error tetfem_gradient_get(const tetfem_gradient* gradient, const char* key, const double** numbers,
                                 int32_t* count);

// Batches ----------------------------------------------------------------------------------------------------------

/// Many scenes of one model of explicit dynamics. Use it from one thread at a time. With a stream in its options, calls
/// only put their work on that stream.
typedef struct tetfem_batch tetfem_batch;

enum {
  TETFEM_SCENE_RUNNING = 0,
  TETFEM_SCENE_DIVERGED = 1,
  TETFEM_SCENE_TOO_MANY_CONTACTS = 2,
  TETFEM_SCENE_BAD_COMMAND = 3,
};
/// docs/batches.md has their shapes and units.
enum {
  TETFEM_BATCH_DISPLACEMENT = 0,
  TETFEM_BATCH_VELOCITY = 1,
  TETFEM_BATCH_PROBES = 2,
  TETFEM_BATCH_WRENCHES = 3,
  TETFEM_BATCH_TOOL_POSITIONS = 4,
  TETFEM_BATCH_TOOL_ROTATIONS = 5,
  TETFEM_BATCH_PRESSURES = 6,
  TETFEM_BATCH_CABLES = 7,
  TETFEM_BATCH_SPRINGS = 8,
  TETFEM_BATCH_TIME = 9,
  TETFEM_BATCH_STEPS = 10,
  TETFEM_BATCH_INVERTED_ELEMENTS = 11,
};

/// Numbers for all scenes, the first scene's first. With `TETFEM_DEVICE_CUDA` they are on the batch's GPU, and are read
/// in the order of its stream.
typedef struct tetfem_batch_input {
  int64_t size;
  const void* data;
  int64_t count;  ///< Of numbers.
  int32_t precision;
  int32_t device;
} tetfem_batch_input;

/// In the memory of the device that runs a batch.
typedef struct tetfem_batch_array {
  int64_t size;
  const void* data;
  int64_t shape[3];  ///< The scenes come first.
  int32_t precision;
  int32_t device;
  int32_t gpu;
} tetfem_batch_array;

/// `options` may be null. `contact_room` is a factor on the contacts that a scene can have, and is usually 1.
tetfem_error tetfem_batch_create(const tetfem_model* model, int32_t count, const tetfem_options* options,
                                 double contact_room, tetfem_batch** batch);
void tetfem_batch_destroy(tetfem_batch* batch);
tetfem_error tetfem_batch_advance(tetfem_batch* batch, double seconds);
/// The scenes whose byte is not 0, or all if `mask` is null. `device` says where it is.
tetfem_error tetfem_batch_reset(tetfem_batch* batch, const uint8_t* mask, int32_t count, int32_t device);
/// [scenes][3], and quaternions as [scenes][4] or null.
tetfem_error tetfem_batch_move_tool(tetfem_batch* batch, int32_t tool, const tetfem_batch_input* positions,
                                    const tetfem_batch_input* orientations);
/// [scenes][3], and [scenes] or null.
tetfem_error tetfem_batch_move_support(tetfem_batch* batch, int32_t support, const tetfem_batch_input* displacements,
                                       const tetfem_batch_input* degrees);
tetfem_error tetfem_batch_set_load(tetfem_batch* batch, const char* key, const tetfem_batch_input* values);
/// For one scene, which keeps its state. It waits for the device.
tetfem_error tetfem_batch_set_material(tetfem_batch* batch, int32_t scene, int32_t material,
                                       const tetfem_parameter* parameters, int32_t count);
/// Each field has one array, which its first call allocates, each call fills, and the batch owns.
tetfem_error tetfem_batch_get_device_array(tetfem_batch* batch, int32_t field, tetfem_batch_array* array);
/// The same for the `TETFEM_SCENE_` of each scene.
tetfem_error tetfem_batch_get_device_statuses(tetfem_batch* batch, const int32_t** statuses);
/// These two wait for the device, and copy to the host. `count` is of numbers.
tetfem_error tetfem_batch_read(tetfem_batch* batch, int32_t field, double* numbers, int64_t count);
tetfem_error tetfem_batch_read_statuses(tetfem_batch* batch, int32_t* statuses, int32_t count);

// Files. These are in tetfem::io, and all the others in tetfem::core ----------------------------------------------

/// A mesh with nothing on it. `scale` is the metres in a unit of the file.
tetfem_error tetfem_setup_read_mesh(const char* path, double scale, tetfem_setup** setup);
/// The same for a surface or a label image, with the last arguments of `tetfem_setup_mesh_surface`.
tetfem_error tetfem_setup_mesh_file(const char* path, double scale, double mesh_size, int32_t quadratic,
                                    tetfem_setup** setup);
/// As `.vtu` or `.vtk`, in metres.
tetfem_error tetfem_setup_write_mesh(const tetfem_setup* setup, const char* path);
/// A scene as `fem_solve` reads it, to which more can be added.
tetfem_error tetfem_setup_read_scene(const char* path, tetfem_setup** setup);
tetfem_error tetfem_state_write_checkpoint(const tetfem_state* state, const char* path);
tetfem_error tetfem_state_read_checkpoint(const char* path, const tetfem_model* model, tetfem_state** state);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*)

#endif
