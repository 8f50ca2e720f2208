#pragma once

#include <string>

#include "tetfem/error.hpp"
#include "tetfem/io.hpp"

namespace tetfem::detail {

/// The nearest of the setting and its parents that was given somewhere.
[[nodiscard]] inline std::string origin_of(const Scene& scene, std::string setting) {
  while (!setting.empty()) {
    if (const auto found = scene.origins.find(setting); found != scene.origins.end()) return found->second;
    const std::size_t parent_end = setting.find_last_of(".[");
    setting.resize(parent_end == std::string::npos ? 0 : parent_end);
  }
  return scene.path.string();
}

/// Runs `action`, and puts before its error where the setting was given, or else the mesh's name.
template <class Action>
auto with_origin(const Scene& scene, Action action) {
  try {
    return action();
  } catch (const SettingError& error) {
    throw SettingError(error.setting(), origin_of(scene, error.setting()) + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(scene.mesh_path.string() + ": " + error.what());
  }
}

}  // namespace tetfem::detail
