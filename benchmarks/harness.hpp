#pragma once

// What the benchmark programs share: their command line, meshes, clock and output.

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "tetfem/options.hpp"
#include "tetfem/setup.hpp"

namespace tetfem::bench {

struct Arguments {
  Options options;                 // `automatic` assembly or layout means all of them, where a benchmark compares them
  std::vector<int> cubes;          // cells along an edge
  std::vector<std::string> files;  // meshes
  std::vector<Element> elements{Element::t4, Element::anp, Element::t10};
  std::vector<int> scenes;  // of each batch
  int repeats = 7;
  int frames = 10'000;
  bool only_cutting = false;
  std::int64_t most_tets_for_materials = 1'100'000;
};

/// Calls `visit` with each cube and file in turn, and its name.
void for_each_mesh(const Arguments& arguments, const std::function<void(const std::string&, const TetMesh&)>& visit);

[[nodiscard]] double seconds_of(const std::function<void()>& work);

struct Timing {
  double median;
  double spread;  // the range over the median
};

[[nodiscard]] Timing summarize(std::vector<double> samples);

using Value = std::variant<std::string, std::int64_t, double>;
using Row = std::vector<std::pair<std::string, Value>>;

/// Prints rows as a table while they come, and keeps them for the JSON file.
class Results {
 public:
  void note(const std::string& key, const Value& value);
  void add(const Row& row);
  void write_json(const std::string& path) const;

 private:
  Row notes_;
  std::vector<Row> rows_;
};

/// The whole of a benchmark's `main`. The device is resolved, and the hardware noted, before `measure` is called.
int run(int argc, char** argv, const std::string& purpose, const std::vector<int>& default_cubes,
        const std::function<void(const Arguments&, Results&)>& measure);

}  // namespace tetfem::bench
