// Builds a block of tissue from arrays, pushes a ball into it, and reads the force and the surface.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tetfem/tetfem.h>

enum { cells = 6, row = cells + 1, node_count = row * row * row, tet_count = 6 * cells * cells * cells };
static const double side = 0.06, radius = 0.02;  // m

static void check(tetfem_error error) {
  if (error == TETFEM_OK) return;
  fprintf(stderr, "%s\n", tetfem_last_error());
  exit(1);
}

// A cube. Each cell has six tetrahedra, one for each order of the axes from its lowest corner to its highest.
static tetfem_setup* make_block(void) {
  static double nodes[3 * node_count];
  static int32_t tets[4 * tet_count];
  const int strides[3] = {1, row, row * row};
  int32_t* next = tets;
  for (int node = 0; node < node_count; ++node) {
    const int at[3] = {node % row, node / row % row, node / (row * row)};
    for (int axis = 0; axis < 3; ++axis) nodes[3 * node + axis] = at[axis] * side / cells;
    if (at[0] == cells || at[1] == cells || at[2] == cells) continue;
    for (int order = 0; order < 6; ++order) {
      const int first = order / 2, second = (first + 1 + order % 2) % 3;
      *next++ = node;
      *next++ = node + strides[first];
      *next++ = node + strides[first] + strides[second];
      *next++ = node + 1 + row + row * row;
    }
  }
  tetfem_setup* setup;
  check(tetfem_setup_create(nodes, node_count, tets, tet_count, &setup));
  return setup;
}

static tetfem_pose ball_at(double depth) {
  return (tetfem_pose){{side / 2, side / 2, side + radius - depth}, {1, 0, 0, 0}};
}

static tetfem_model* make_model(void) {
  tetfem_setup* setup = make_block();
  check(tetfem_setup_set_analysis(setup, TETFEM_ANALYSIS_DYNAMICS, 0));
  check(tetfem_setup_set_number(setup, TETFEM_SETTING_DAMPING, 60));

  int32_t tissue, ball, bottom[row * row];
  const double young = 3000, poisson = 0.45;
  check(tetfem_setup_add_material(setup, "neo-hookean", 1000, NULL, 0, &tissue));
  check(tetfem_setup_set_parameter(setup, tissue, "young", &young, 1));
  check(tetfem_setup_set_parameter(setup, tissue, "poisson", &poisson, 1));

  for (int node = 0; node < row * row; ++node) bottom[node] = node;
  check(tetfem_setup_add_support(setup, bottom, row * row, TETFEM_AXIS_ALL, NULL, NULL));

  const tetfem_pose start = ball_at(0);
  check(tetfem_setup_add_tool(setup, TETFEM_SHAPE_SPHERE, &radius, 1, &ball));
  check(tetfem_setup_set_tool_contact(setup, ball, 0.3, 1));
  check(tetfem_setup_set_tool_path(setup, ball, &start, 1));

  tetfem_model* model;
  check(tetfem_model_build(setup, &model));
  tetfem_setup_destroy(setup);
  return model;
}

// Gets what a renderer needs, and returns how far the surface has sunk, m.
static double measure_dent(const tetfem_model* model, tetfem_simulation* simulation) {
  tetfem_skin* skin;
  const double* rest;
  const int32_t* triangles;
  int32_t vertex_count, triangle_count;
  check(tetfem_skin_create(model, &skin));
  check(tetfem_skin_get_mesh(skin, &rest, &vertex_count, &triangles, &triangle_count));

  static double displacements[3 * node_count];
  static float positions[3 * node_count], normals[3 * node_count];  // the boundary has fewer vertices than that
  check(tetfem_simulation_read_field(simulation, TETFEM_FIELD_DISPLACEMENT, displacements, node_count));
  check(tetfem_skin_deform(skin, displacements, node_count, positions, normals, vertex_count));
  double dent = 0;
  for (int z = 2; z < 3 * vertex_count; z += 3) {
    if (rest[z] - positions[z] > dent) dent = rest[z] - positions[z];
  }
  printf("The surface has %d triangles, and a dent of %.1f mm\n", triangle_count, 1000 * dent);
  tetfem_skin_destroy(skin);
  return dent;
}

int main(void) {
  tetfem_model* model = make_model();
  tetfem_simulation* simulation;
  check(tetfem_simulation_create(model, NULL, &simulation));

  // In by 8 mm over 20 frames of 10 ms, and then still until the block is at rest.
  tetfem_wrench on_ball;
  for (int frame = 1; frame <= 60; ++frame) {
    const double depth = 0.008 * (frame < 20 ? frame / 20.0 : 1);
    const tetfem_pose pose = ball_at(depth);
    tetfem_step_report report = {.size = sizeof report};
    check(tetfem_simulation_move_tool(simulation, 0, &pose));
    check(tetfem_simulation_advance(simulation, 0.01, &report));
    if (report.status != TETFEM_STATUS_COMPLETED) {
      fputs("The simulation diverged\n", stderr);
      return 1;
    }
    check(tetfem_simulation_get_tool_wrench(simulation, 0, &on_ball));
    if (frame % 10 == 0) printf("%.0f mm: %.4f N\n", 1000 * depth, on_ball.force[2]);
  }
  const double dent = measure_dent(model, simulation);

  double from_table[3];
  check(tetfem_simulation_read_reactions(simulation, from_table, NULL, 1));
  printf("The ball feels %.4f N, and the table carries %.4f N\n", on_ball.force[2], from_table[2]);
  tetfem_simulation_destroy(simulation);
  tetfem_model_destroy(model);
  return fabs(on_ball.force[2] - from_table[2]) < 0.01 * on_ball.force[2] && fabs(dent - 0.008) < 0.001 ? 0 : 1;
}
