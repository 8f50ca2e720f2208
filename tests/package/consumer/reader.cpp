// Prints how many tetrahedra a mesh file has, and that an error of the library can be caught by its type.

#include <tetfem/error.hpp>
#include <tetfem/io.hpp>

#include <cstdio>

int main(int /*argc*/, char** argv) try {
  std::printf("%ld tetrahedra\n", tetfem::build_model(tetfem::read_scene(argv[1])).tet_count());
} catch (const tetfem::InputError& error) {
  std::printf("refused: %s\n", error.what());
}
