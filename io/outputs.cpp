#include "io/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "io/files.hpp"
#include "io/pieces.hpp"
#include "io/time_series.hpp"
#include "tetfem/error.hpp"

namespace tetfem::detail {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path found = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : found;  // a pipe has no place in the file system
}

void check_not_input(const std::vector<fs::path>& inputs, const fs::path& path) {
  std::error_code ignored;
  if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(path, input, ignored); })) {
    throw InputError(fmt::format("{}: this is the input, which is never overwritten", path.string()));
  }
}

bool is_piece_name(const fs::path& index, const fs::path& name) {
  return index_name_of(name) != name && index_name_of(name) == index_name_of(piece_path(index, 0).filename());
}

// The files beside a `.pvd` or a `.pvtu` that it is made of.
void check_members(const std::vector<fs::path>& inputs, const fs::path& index, const std::set<fs::path>& written) {
  const bool series = extension_of(index) == ".pvd";
  const auto is_member = series ? is_frame_name : is_piece_name;
  const char* member = series ? "frame" : "piece";
  const fs::path folder = resolved(fs::absolute(index).parent_path());
  for (const fs::path& path : written) {
    if (path.parent_path() == folder && is_member(index, path.filename())) {
      throw InputError(
          fmt::format("{}: named for two outputs, since it is a {} of {}", path.string(), member, index.string()));
    }
  }
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    if (!is_member(index, path.filename())) continue;
    try {
      check_not_input(inputs, path);
      check_writable(path);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: one of its {}s would be {}", index.string(), member, error.what()));
    }
  }
}

}  // namespace

Outputs choose_outputs(const Scene& scene, const std::vector<fs::path>& named, const fs::path& history) {
  const std::string stem = (extension_of(scene.path) == ".gz" ? scene.path.stem() : scene.path).stem().string();
  Outputs outputs{.history = history};
  for (const fs::path& path : named) {
    const std::string extension = extension_of(path);
    (extension == ".pvd" ? outputs.series : extension == ".pvtu" ? outputs.in_pieces : outputs.results).push_back(path);
  }
  if (named.empty()) outputs.results.emplace_back(stem + "_result.vtu");
  const Setup& setup = scene.setup;
  const bool expects_history =
      !setup.probes.empty() || !setup.tools.empty() || !setup.cables.empty() || !setup.springs.empty() ||
      std::ranges::any_of(setup.pressures, [](const Pressure& it) { return it.volume_change || it.gas; });
  if (history.empty() && expects_history) outputs.history = stem + "_history.csv";
  return outputs;
}

void check_outputs(const Scene& scene, const Outputs& outputs, const std::vector<fs::path>& others,
                   const fs::path& checkpoint, const fs::path& resume) {
  if (!outputs.history.empty() && extension_of(outputs.history) != ".csv") {
    throw InputError(fmt::format("{}: a history's name must end in .csv", outputs.history.string()));
  }
  std::vector<fs::path> inputs = scene.mesh_file.sources;
  inputs.insert(inputs.end(), {scene.path, scene.mesh_path});
  std::set<fs::path> written;
  const auto claim = [&](const fs::path& path, void (*check)(const fs::path&)) {
    check_not_input(inputs, path);
    check(path);
    if (!written.insert(resolved(path)).second)
      throw InputError(fmt::format("{}: named for two outputs", path.string()));
  };
  if (!checkpoint.empty()) claim(checkpoint, check_writable);
  inputs.push_back(resume);
  for (const fs::path& path : outputs.results) claim(path, check_result_path);
  std::vector<fs::path> indices = outputs.series;
  indices.insert(indices.end(), outputs.in_pieces.begin(), outputs.in_pieces.end());
  for (const fs::path& path : indices) claim(path, check_writable);
  if (!outputs.history.empty()) claim(outputs.history, check_writable);
  for (const fs::path& path : others) {
    if (!path.empty()) claim(path, check_writable);
  }
  for (const fs::path& index : indices) check_members(inputs, index, written);
}

std::list<OutputLock> lock_outputs(const Outputs& outputs, std::vector<fs::path> others) {
  others.push_back(outputs.history);
  for (const auto* paths : {&outputs.results, &outputs.series, &outputs.in_pieces}) {
    others.insert(others.end(), paths->begin(), paths->end());
  }
  std::erase(others, fs::path());
  // In one order, so that of two runs that start together one gets them all.
  std::ranges::sort(others, {}, [](const fs::path& path) { return resolved(path); });
  return {others.begin(), others.end()};
}

ResultFields fields_for(const Outputs& outputs) {
  const bool only_csv =
      std::ranges::all_of(outputs.results, [](const fs::path& path) { return extension_of(path) == ".csv"; });
  return only_csv ? ResultFields::displacements : ResultFields::all;
}

}  // namespace tetfem::detail
